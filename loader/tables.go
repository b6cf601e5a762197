package loader

import (
	"iter"
	"slices"

	"github.com/weft-jvm/weft/core"
)

// key is a pair of records, such as a loader and a name.
type key struct{ first, second core.Offset }

func keyOf[A, B any](first *A, second *B) key {
	return key{core.OffsetOf(first), core.OffsetOf(second)}
}

const goldenRatio = 0x9e3779b97f4a7c15

func (k key) hash() int { return int((uint64(k.first)<<32 | uint64(k.second)) * goldenRatio >> 33) }

// table maps keys to records. It lives in the arena, probes linearly and is at most half full.
type table[V any] struct {
	slots core.Array[tableSlot]
	count uint32
}

type tableSlot struct {
	key   key
	value core.Offset
}

func (t *table[V]) get(k key) *V {
	if t.count == 0 {
		return nil
	}
	return recordAt[V](core.MemoryOf(t), t.slot(k).value)
}

func (t *table[V]) put(a *core.Arena, k key, value *V) {
	if old := t.slots.All(); 2*int(t.count) >= len(old) {
		t.slots.Make(a, max(4*len(old), 256))
		for _, s := range old {
			if s.value != 0 {
				*t.slot(s.key) = s
			}
		}
	}
	s := t.slot(k)
	if s.value == 0 {
		t.count++
	}
	*s = tableSlot{k, core.OffsetOf(value)}
}

// values yields the records, in no order.
func (t *table[V]) values() iter.Seq[*V] {
	return func(yield func(*V) bool) {
		for _, s := range t.slots.All() {
			if s.value != 0 && !yield(recordAt[V](core.MemoryOf(t), s.value)) {
				return
			}
		}
	}
}

func (t *table[V]) clear() {
	clear(t.slots.All())
	t.count = 0
}

func (t *table[V]) copyFrom(a *core.Arena, other *table[V]) {
	if t.slots.Len < other.slots.Len {
		t.slots.Make(a, int(other.slots.Len))
	}
	t.slots.Len, t.count = other.slots.Len, other.count
	copy(t.slots.All(), other.slots.All())
}

// purge removes each entry that names a dead record.
func (t *table[V]) purge(isDead func(core.Offset) bool) {
	t.retain(func(s tableSlot) bool { return !isDead(s.key.first) && !isDead(s.key.second) && !isDead(s.value) })
}

func (t *table[V]) retain(wanted func(tableSlot) bool) {
	kept := slices.DeleteFunc(slices.Clone(t.slots.All()), func(s tableSlot) bool { return s.value == 0 || !wanted(s) })
	if len(kept) == int(t.count) {
		return
	}
	clear(t.slots.All())
	for _, s := range kept {
		*t.slot(s.key) = s
	}
	t.count = uint32(len(kept))
}

func (t *table[V]) slot(k key) *tableSlot {
	slots := t.slots.All()
	for i := k.hash(); ; i++ {
		if s := &slots[i&(len(slots)-1)]; s.key == k || s.value == 0 {
			return s
		}
	}
}

// recordAt returns the record at an offset, or nil for zero.
func recordAt[V any](m core.Memory, offset core.Offset) *V {
	if offset == 0 {
		return nil
	}
	return core.At[V](m.Addr(offset))
}
