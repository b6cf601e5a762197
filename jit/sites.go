package jit

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/interp/code"
	"github.com/weft-jvm/weft/jit/amd64"
	"github.com/weft-jvm/weft/jit/front"
	"github.com/weft-jvm/weft/jit/regalloc"
	"github.com/weft-jvm/weft/jit/ssa"
)

// record is the part of a version that running code needs. It lives in the arena, because writing next
// to code is slow; sites and scopes follow the code.
type record struct {
	frameSize uint32
	midLoop   bool
	invalid   atomic.Bool
	trapsLeft atomic.Int32
	// pins counts the threads that still read a site of a frame which they have removed.
	pins      atomic.Int32
	constants core.Array[core.Slot]
}

// site describes a compiled frame that stands at a call or a slow path.
type site struct {
	record core.Ptr[record]
	// scope is the innermost activation, or nil where the frame can neither collect nor deoptimise.
	scope core.Ptr[scope]
	// values has an entry for each live register and then each lock of each scope, innermost first.
	values   core.Array[source]
	removed  core.Array[removed]
	refSlots core.Array[uint16]
	refRegs  regalloc.RegSet
	// landing, unless zero, is the position of the code for an exception.
	landing uint32
	op      ssa.Op
	// detail is a trap's ssa.Cause, or an ssa.Service.
	detail uint8
}

// scope is an activation within a compiled frame. Sites share their outer ones.
type scope struct {
	outer  core.Ptr[scope]
	method core.MethodID
	at     code.Index
	// values counts the scope's entries among a site's, of which the last are its locks.
	values, locks uint16
	bci           uint16
	// involved is set if an exception cannot simply pass this activation and those around it.
	involved bool
}

// source says where a value of a deoptimising frame comes from.
//
//	15-13 kind | 12 only the low half counts | 11-0 index
type source uint16

const (
	fromNowhere source = iota << 13
	fromReg
	fromSlot
	fromConstant
	fromRoot // which is a constant
	fromRemoved
	fromLock // the object of the frame's lock at that depth

	sourceKind   source = 7 << 13
	sourceNarrow source = 1 << 12
	sourceIndex  source = 1<<12 - 1
)

type siteWriter struct {
	core.Memory
	// next is where the next record goes.
	next      core.Addr
	scopes    map[*ssa.State]*scope
	constants []core.Slot
	// virtuals are those of the current site.
	virtuals []*ssa.Value
}

func carve[T any](w *siteWriter, n int) []T {
	start := w.next
	w.next += core.Addr(core.AlignUp(n*core.SizeOf[T](), 4))
	return core.SliceAt[T](start, n)
}

func makeArray[T any](w *siteWriter, array *core.Array[T], n int) []T {
	array.Start, array.Len = w.Offset(w.next), uint32(n)
	return carve[T](w, n)
}

// sitesSize bounds the room that describeSites takes.
func sitesSize(f *ssa.Func, generated *amd64.Code) int {
	const padding = 4
	size, stamp, constants := 2*padding, f.NewStamp(), map[*ssa.Value]bool{}
	for _, exit := range generated.Exits {
		if size += core.SizeOf[site](); exit.Step.Site == nil {
			continue
		}
		size += 2*(len(exit.Step.Site.Values)+len(exit.Step.Site.RefSlots)) + padding
		for state := exit.Step.Value.State; state != nil; state = state.Outer {
			if state.Object != nil {
				size += core.SizeOf[removed]() + len(state.Parts)*core.SizeOf[part]()
			}
		}
		exit.Step.Value.State.Unvisited(stamp, func(state *ssa.State) {
			size += core.SizeOf[scope]()
			for _, value := range state.Values {
				if value != nil && value.IsFloating() {
					constants[value] = true
				}
			}
		})
	}
	return size + 8*len(constants)
}

func (c *Compiler) describeSites(v *version, generated *amd64.Code) error {
	w := &siteWriter{Memory: c.Memory, next: core.AlignUp(c.address(v.start)+core.Addr(v.size), 4), scopes: map[*ssa.State]*scope{}}
	v.record.frameSize, v.record.midLoop = uint32(generated.FrameSize), v.loop != nil
	for _, exit := range generated.Exits {
		s := w.site(exit.Step)
		s.record.Set(v.record)
		if exit.Landing != 0 {
			s.landing = v.start + uint32(exit.Landing)
		}
		position := v.start + uint32(exit.Return)
		if amd64.SetSite(c.address(position), core.OffsetOf(s)); s.op == ssa.Call {
			v.returns = append(v.returns, position)
		}
	}
	if len(w.constants) > int(sourceIndex) {
		return fmt.Errorf("%w: too many constants", front.ErrUnsuitable)
	}
	copy(makeArray(w, &v.record.constants, len(w.constants)), w.constants)
	return nil
}

func (w *siteWriter) site(step *regalloc.Step) *site {
	s := &carve[site](w, 1)[0]
	if s.op = step.Value.Op; s.op != ssa.Call {
		s.detail = uint8(step.Value.Aux)
	}
	if step.Site == nil {
		return s
	}
	s.scope.Set(w.scope(step.Value.State.Activation()))
	w.describeRemoved(s, step.Value.State)
	s.refRegs = step.Site.RefRegs
	for i, slots := 0, makeArray(w, &s.refSlots, len(step.Site.RefSlots)); i < len(slots); i++ {
		slots[i] = uint16(step.Site.RefSlots[i])
	}
	values, next := makeArray(w, &s.values, len(step.Site.Values)), 0
	for state := step.Value.State; state != nil; state = state.Outer {
		for _, value := range state.Values {
			values[next] = w.source(value, step.Site.Values[next])
			next++
		}
	}
	return s
}

func (w *siteWriter) describeRemoved(s *site, state *ssa.State) {
	w.virtuals = w.virtuals[:0]
	for inner := state; inner.Object != nil; inner = inner.Outer {
		w.virtuals = append(w.virtuals, inner.Object)
	}
	for i, all := 0, makeArray(w, &s.removed, len(w.virtuals)); i < len(all); i, state = i+1, state.Outer {
		class := state.Object.Type.Class
		if all[i].class, all[i].length = class.ID(), -1; class.IsArray() {
			all[i].length = state.Object.Args[1].Bits().Int()
		}
		for j, parts := 0, makeArray(w, &all[i].parts, len(state.Parts)); j < len(parts); j++ {
			if class.IsArray() {
				parts[j] = part{uint32(heap.ElementOffset(class.Element, int32(state.Parts[j]))), class.Element}
			} else {
				field := w.Field(core.FieldID(state.Parts[j]))
				parts[j] = part{field.Offset, field.Kind}
			}
		}
	}
}

func (w *siteWriter) scope(state *ssa.State) *scope {
	if state == nil || w.scopes[state] != nil {
		return w.scopes[state]
	}
	s, outer, body := &carve[scope](w, 1)[0], w.scope(state.Outer), code.BodyOf(state.Method)
	s.outer.Set(outer)
	s.method, s.at, s.bci = state.Method.ID(), state.At, body.BCIs.All()[state.At]
	s.values, s.locks = uint16(len(state.Values)), uint16(state.Locks)
	s.involved = state.Locks > 0 || body.IsGuarded(state.At) || outer != nil && outer.involved
	w.scopes[state] = s
	return s
}

func (w *siteWriter) source(v *ssa.Value, loc regalloc.Loc) source {
	var s source
	switch {
	case v == nil || v.IsConst() && v.Aux == 0:
		return fromNowhere
	case v.Op == ssa.Virtual:
		return fromRemoved | source(slices.Index(w.virtuals, v))
	case v.Op == ssa.Nested:
		return fromLock | source(v.Aux)
	case v.Op == ssa.Object:
		return fromRoot | w.constant(v.Bits())
	case v.IsConst():
		return fromConstant | w.constant(v.Bits())
	case loc.Place == regalloc.InReg:
		s = fromReg
	default:
		s = fromSlot
	}
	if !v.Kind.IsWide() {
		s |= sourceNarrow
	}
	return s | source(loc.Index)
}

func (w *siteWriter) constant(bits core.Slot) source {
	i := slices.Index(w.constants, bits)
	if i < 0 {
		i, w.constants = len(w.constants), append(w.constants, bits)
	}
	return source(i) & sourceIndex
}
