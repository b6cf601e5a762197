package ssa

import (
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/jmm"
)

// alias names a set of locations that no access to another set can touch: one field of every object,
// or the elements of every array of one kind.
type alias int64

func aliasOf(access *Value) alias {
	if access.Op == LoadField || access.Op == StoreField {
		return alias(access.Aux)
	}
	return -alias(access.Access)
}

// cell says that a location holds a value.
type cell struct {
	alias         alias
	object, index *Value
	value         *Value
	// stored is set if the value came from a store, which may have cut it down.
	stored bool
	// lasting is set for a final field that nothing but its constructor writes.
	lasting bool
}

// memory is what is known of the heap at a point, oldest first.
type memory []cell

// memoryCells bounds the time that an access takes to compile, and how long values are kept alive.
const memoryCells = 40

func cellOf(f *Func, access *Value) cell {
	c := cell{alias: aliasOf(access), object: access.Args[0]}
	if c.alias < 0 {
		c.index = access.Args[1]
	} else {
		c.lasting = IsTrustedFinal(f.Memory.Field(core.FieldID(access.Aux)))
	}
	return c
}

// IsTrustedFinal reports whether an instance field keeps the value that its constructor gave it.
func IsTrustedFinal(field *core.Field) bool {
	return field.Access.Has(core.AccFinal) && !field.IsStatic() && field.Class.Get().Is(core.TrustedFinals)
}

func (c cell) isAt(other cell) bool {
	return c.alias == other.alias && c.object == other.object && c.index == other.index
}

func (c cell) mayOverlap(other cell) bool {
	return c.alias == other.alias && !areDistinct(c.object, other.object) &&
		(c.index == nil || c.index == other.index || !c.index.IsConst() || !other.index.IsConst())
}

func (m *memory) remember(c cell) {
	if len(*m) == memoryCells {
		*m = slices.Delete(*m, 0, 1)
	}
	*m = append(*m, c)
}

// apply accounts for a value that has just been placed.
func (m *memory) apply(f *Func, v *Value) {
	var did effects
	if did.add(v); did.everything || did.elements {
		*m = slices.DeleteFunc(*m, did.changes)
	}
	if v.Op == StoreField || v.Op == StoreElement {
		c := cellOf(f, v)
		c.value, c.stored = v.Args[len(v.Args)-1], true
		if *m = slices.DeleteFunc(*m, c.mayOverlap); mayReuse(v.Mode) {
			m.remember(c)
		}
	}
}

func (m memory) surviving(e *effects) memory { return slices.DeleteFunc(slices.Clone(m), e.changes) }

func mergeMemory(preds []*Block) memory {
	merged := slices.Clone(preds[0].memory)
	for _, p := range preds[1:] {
		merged = slices.DeleteFunc(merged, func(c cell) bool { return !slices.Contains(p.memory, c) })
	}
	return merged
}

func (e *Emitter) addLoad(v *Value) *Value {
	m := &e.Block.memory
	if !mayReuse(v.Mode) {
		m.apply(e.Func, v)
		return e.place(v)
	}
	c := cellOf(e.Func, v)
	if i := slices.IndexFunc(*m, c.isAt); i >= 0 && (*m)[i].stored {
		return e.Narrow((*m)[i].value, v.Access)
	} else if i >= 0 {
		return (*m)[i].value
	}
	c.value = v
	m.remember(c)
	return e.place(v)
}

// effects is what some code may write, or make visible.
type effects struct {
	everything bool
	elements   bool // of every kind
	aliases    []alias
}

func (e *effects) add(v *Value) {
	switch {
	case v.Op.is(clobbers) || !v.Mode.Rules().Movable || v.Op == Fence && jmm.Fence(v.Aux) != jmm.StoreStoreFence,
		v.Op == Routine && Subroutine(v.Aux) == CopyMemory:
		e.everything = true
	case v.Op == Routine && Subroutine(v.Aux).writesArrays():
		e.elements = true
	}
}

func (e *effects) changes(c cell) bool {
	return e.everything && !c.lasting || e.elements && c.alias < 0 || slices.Contains(e.aliases, c.alias)
}

func (s Subroutine) writesArrays() bool { return s == CopyArray || s >= CopyBytes }

// writes returns the effects of a loop. A loop that is still being built, a nil one, may do anything.
func (l *Loop) writes() *effects {
	if l == nil {
		return &effects{everything: true}
	}
	if l.effects == nil {
		l.effects = new(effects)
		for _, b := range l.Blocks {
			for _, v := range b.Values {
				l.effects.add(v)
				if (v.Op == StoreField || v.Op == StoreElement) && !slices.Contains(l.effects.aliases, aliasOf(v)) {
					l.effects.aliases = append(l.effects.aliases, aliasOf(v))
				}
			}
		}
	}
	return l.effects
}

// mayReuse reports whether a load may take the value of an earlier access instead of reading memory.
func mayReuse(mode jmm.Mode) bool { return mode.Rules().Reusable }

// Remember says what a final field of an object holds, where the graph does not show it.
func (e *Emitter) Remember(object *Value, field *core.Field, value *Value) {
	e.Block.memory.remember(cell{alias: alias(field.ID()), object: object, value: value, lasting: true})
}

// removeOverwrittenStores drops a store to a field that its block writes again before anything could look.
func removeOverwrittenStores(f *Func) {
	var overwritten []cell
	for _, b := range f.Blocks {
		overwritten = overwritten[:0]
		for _, v := range slices.Backward(b.Values) {
			switch {
			case v.Op.is(pure):
			case v.Op == StoreField && mayReuse(v.Mode) && slices.ContainsFunc(overwritten, cellOf(f, v).isAt):
				v.Op = Invalid
			case v.Op == StoreField && mayReuse(v.Mode):
				overwritten = append(overwritten, cellOf(f, v))
			case v.Op == LoadField && mayReuse(v.Mode):
				overwritten = slices.DeleteFunc(overwritten, cellOf(f, v).mayOverlap)
			default:
				overwritten = overwritten[:0]
			}
		}
		b.dropInvalid()
	}
}

func (b *Block) dropInvalid() {
	b.Values = slices.DeleteFunc(b.Values, func(v *Value) bool { return v.Op == Invalid })
}
