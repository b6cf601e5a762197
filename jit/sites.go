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

// record is the part of a version that running code needs. Like sites and scopes it lives in the arena.
type record struct {
	frameSize uint32
	midLoop   bool
	invalid   atomic.Bool
	trapsLeft atomic.Int32
	constants core.Array[core.Slot]
}

// site describes a compiled frame that stands at a call or a slow path.
type site struct {
	record core.Ptr[record]
	// scope is the innermost activation, or nil where the frame can neither collect nor deoptimise.
	scope core.Ptr[scope]
	// values has an entry for each live register of each scope, innermost first.
	values   core.Array[source]
	removed  core.Array[removed]
	elided   core.Array[elided]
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
	locks  uint16
	bci    uint16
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

	sourceKind   source = 7 << 13
	sourceNarrow source = 1 << 12
	sourceIndex  source = 1<<12 - 1
)

type siteWriter struct {
	arena     *core.Arena
	scopes    map[*ssa.State]*scope
	constants []core.Slot
	// virtuals are those of the current site.
	virtuals []*ssa.Value
}

func (c *Compiler) describeSites(v *version, generated *amd64.Code) error {
	w := siteWriter{arena: c.machine.Arena, scopes: map[*ssa.State]*scope{}}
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
	v.record.constants.Fill(w.arena, w.constants)
	return nil
}

func (w *siteWriter) site(step *regalloc.Step) *site {
	s := core.New[site](w.arena)
	if s.op = step.Value.Op; s.op != ssa.Call {
		s.detail = uint8(step.Value.Aux)
	}
	if step.Site == nil {
		return s
	}
	s.scope.Set(w.scope(step.Value.State.Activation()))
	w.describeRemoved(s, step.Value.State)
	s.refRegs = step.Site.RefRegs
	for i, slots := 0, s.refSlots.Make(w.arena, len(step.Site.RefSlots)); i < len(slots); i++ {
		slots[i] = uint16(step.Site.RefSlots[i])
	}
	values, next := s.values.Make(w.arena, len(step.Site.Values)), 0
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
	if len(w.virtuals) == 0 {
		return
	}
	for i, all := 0, s.removed.Make(w.arena, len(w.virtuals)); i < len(all); i, state = i+1, state.Outer {
		class := state.Object.Type.Class
		if all[i].class, all[i].length = class.ID(), -1; class.IsArray() {
			all[i].length = state.Object.Args[1].Bits().Int()
		}
		for j, parts := 0, all[i].parts.Make(w.arena, len(state.Parts)); j < len(parts); j++ {
			if class.IsArray() {
				parts[j] = part{uint32(heap.ElementOffset(class.Element, int32(state.Parts[j]))), class.Element}
			} else {
				field := w.arena.Field(core.FieldID(state.Parts[j]))
				parts[j] = part{field.Offset, field.Kind}
			}
		}
	}
	var held []*ssa.Value
	for ; state != nil; state = state.Outer {
		held = slices.Concat(state.Locks, held)
	}
	var locks []elided
	for depth, object := range held {
		if i := slices.Index(w.virtuals, object); i >= 0 {
			locks = append(locks, elided{uint16(depth), uint16(i)})
		}
	}
	s.elided.Fill(w.arena, locks)
}

func (w *siteWriter) scope(state *ssa.State) *scope {
	if state == nil || w.scopes[state] != nil {
		return w.scopes[state]
	}
	s, outer, body := core.New[scope](w.arena), w.scope(state.Outer), code.BodyOf(state.Method)
	s.outer.Set(outer)
	s.method, s.at, s.locks, s.bci = state.Method.ID(), state.At, uint16(len(state.Locks)), body.BCIs.All()[state.At]
	s.involved = len(state.Locks) > 0 || body.IsGuarded(state.At) || outer != nil && outer.involved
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
