package ssa

import (
	"slices"

	"github.com/weft-jvm/weft/core"
)

// Escape analysis removes an allocation that is only ever read, written and locked by the function
// itself. Its fields become values, its locks disappear, and the states that mention it describe how to
// make it should the code deoptimise. Paths that never ran are traps, so an object may escape on those.

const (
	// longestVirtualArray bounds the arrays that are taken apart. It admits the buffer of a new StringBuilder.
	longestVirtualArray = 64
	// escapeRounds is how deeply nested objects are removed: each round frees those held by the last.
	escapeRounds = 4
)

// contents is what the fields of a removed object hold. It is never changed, only replaced.
type contents []*Value

type scalarReplacer struct {
	*Func
	// objects are being removed; number has, by value ID, one more than each one's index.
	objects []*Value
	number  []int32
	// parts lists what each object's accesses touch: a field's id, or an index.
	parts [][]int64
	// atExit has, by block, the contents of each object that exists at the block's end.
	atExit  [][]contents
	current []contents
	// described caches the last state that was given descriptions, until some contents change.
	bare, described *State
}

func replaceScalars(f *Func) {
	for round := 0; round < escapeRounds && f.RemoveObjects; round++ {
		r := &scalarReplacer{Func: f, number: make([]int32, f.values)}
		if r.findObjects(); len(r.objects) == 0 {
			return
		}
		r.rewrite()
		removeTrivialPhis(f)
		simplifyAll(f)
	}
}

func isCandidate(v *Value) bool {
	switch v.Op {
	case New:
		return v.Type.Class.Shape == core.ShapeInstance
	case NewArray:
		return v.Type.Exact && v.Args[1].IsConst() && v.Args[1].Bits() <= longestVirtualArray
	default:
		return false
	}
}

// partOf returns what an operation touches of its first operand, if it lets that stay virtual.
func partOf(f *Func, use *Value) (part int64, harmless bool) {
	switch object := use.Args[0]; use.Op {
	case LoadField, StoreField:
		field := f.Memory.Field(core.FieldID(use.Aux))
		return use.Aux, object.Op == New && object.Type.Class.IsSubtypeOf(field.Class.Get())
	case LoadElement, StoreElement:
		index := use.Args[1]
		return index.Aux, object.Op == NewArray && index.IsConst() && index.Bits() < object.Args[1].Bits() &&
			use.Access.Size() == object.Access.Size()
	default:
		return 0, false
	}
}

func (r *scalarReplacer) findObjects() {
	const candidate, escapes = 1, 2
	status, found := make([]uint8, r.values), false
	for _, b := range r.Blocks {
		for _, v := range b.Values {
			if isCandidate(v) {
				status[v.ID], found = candidate, true
			}
		}
	}
	if !found {
		return
	}
	for _, b := range r.Blocks {
		b.Each(func(use *Value) {
			for i, arg := range use.Args {
				if status[arg.ID] != candidate || use.Op == Probe || r.RemoveLocks && (use.Op == Lock || use.Op == Unlock) {
					continue
				}
				if _, harmless := partOf(r.Func, use); i != 0 || !harmless {
					status[arg.ID] = escapes
				}
			}
		})
	}
	for _, b := range r.Blocks {
		for _, v := range b.Values {
			if status[v.ID] == candidate {
				r.objects, r.parts = append(r.objects, v), append(r.parts, nil)
				r.number[v.ID] = int32(len(r.objects))
			} else if i := r.accessed(v); i >= 0 && v.Op != Lock && v.Op != Unlock && v.Op != Probe {
				if part, _ := partOf(r.Func, v); !slices.Contains(r.parts[i], part) {
					r.parts[i] = append(r.parts[i], part)
				}
			}
		}
	}
}

// indexOf returns an object's index among those being removed, or -1.
func (r *scalarReplacer) indexOf(v *Value) int {
	if v == nil || int(v.ID) >= len(r.number) {
		return -1
	}
	return int(r.number[v.ID]) - 1
}

func (r *scalarReplacer) accessed(use *Value) int {
	if len(use.Args) == 0 {
		return -1
	}
	return r.indexOf(use.Args[0])
}

func (r *scalarReplacer) kindOf(object int, part int64) core.Kind {
	if r.objects[object].Op == NewArray {
		return r.objects[object].Access
	}
	return r.Memory.Field(core.FieldID(part)).Kind
}

func (r *scalarReplacer) rewrite() {
	r.atExit = make([][]contents, len(r.Blocks))
	atEntry := make([][]contents, len(r.Blocks))
	for _, b := range r.Blocks {
		r.enter(b)
		if len(b.Preds) > 1 {
			atEntry[b.ID] = slices.Clone(r.current)
		}
		b.Values = slices.DeleteFunc(b.Values, r.absorb)
		r.describe(b.Control)
		r.atExit[b.ID] = r.current
	}
	for _, l := range r.Loops {
		for i, phis := range atEntry[l.Header.ID] {
			for j, phi := range phis {
				for _, latch := range l.Header.Preds[1:] {
					phi.Args = append(phi.Args, r.atExit[latch.ID][i][j])
				}
			}
		}
	}
	for _, object := range r.objects {
		object.Op, object.Block = Virtual, nil
	}
}

// enter merges the contents of the objects whose allocation dominates a block.
func (r *scalarReplacer) enter(b *Block) {
	r.current, r.bare = make([]contents, len(r.objects)), nil
	if len(b.Preds) == 1 {
		copy(r.current, r.atExit[b.Preds[0].ID])
		return
	}
	preds := b.Preds
	if b.IsHeader() {
		preds = preds[:1]
	}
	for i, object := range r.objects {
		if object.Block == b || !object.Block.Dominates(b) {
			continue
		}
		r.current[i] = make(contents, len(r.parts[i]))
		inputs := make([]*Value, len(preds))
		for j := range r.current[i] {
			for k, p := range preds {
				inputs[k] = r.atExit[p.ID][i][j]
			}
			r.current[i][j] = inputs[0]
			if b.IsHeader() || slices.ContainsFunc(inputs, func(v *Value) bool { return v != inputs[0] }) {
				if r.current[i][j] = r.NewPhi(b, inputs[0].Kind, inputs...); b.IsHeader() {
					r.current[i][j].Aux = Carries
				}
			}
		}
	}
}

// absorb reports whether a value's work has been taken over by the contents.
func (r *scalarReplacer) absorb(v *Value) bool {
	if i := r.indexOf(v); i >= 0 {
		r.current[i], r.bare = make(contents, len(r.parts[i])), nil
		for j, part := range r.parts[i] {
			r.current[i][j] = r.Const(r.kindOf(i, part), 0)
		}
		return true
	}
	i := r.accessed(v)
	if i < 0 {
		r.describe(v)
		return false
	}
	if v.Op == Lock {
		return r.removeLock(v)
	}
	if v.Op == Unlock || v.Op == Probe {
		return true
	}
	part, _ := partOf(r.Func, v)
	j := slices.Index(r.parts[i], part)
	if v.Op == StoreField || v.Op == StoreElement {
		r.current[i], r.bare = slices.Clone(r.current[i]), nil
		r.current[i][j] = v.Args[len(v.Args)-1]
		return true
	}
	if narrowing, isNarrow := narrowings[v.Access]; isNarrow {
		*v = Value{ID: v.ID, Op: Convert, Kind: core.Int, Aux: int64(narrowing), Args: []*Value{r.current[i][j]}, Block: v.Block}
		return false
	}
	v.forward = r.current[i][j]
	return true
}

// describe puts in front of a value's state the contents of each removed object that it mentions.
func (r *scalarReplacer) describe(v *Value) {
	if v.State == nil {
		return
	}
	if v.State != r.bare {
		r.bare, r.described = v.State, v.State
		var seen []int
		mention := func(value *Value) {
			if i := r.indexOf(value); i >= 0 && !slices.Contains(seen, i) {
				seen = append(seen, i)
				r.described = &State{Outer: r.described, Object: r.objects[i], Parts: r.parts[i], Values: slices.Clone(r.current[i])}
			}
		}
		for s := v.State; s != nil; s = s.Outer {
			for _, value := range s.Values {
				mention(value)
			}
		}
	}
	v.State = r.described
}
