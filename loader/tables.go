package loader

import (
	"math/bits"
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

// purge removes each entry that names a dead record.
func (t *table[V]) purge(isDead func(core.Offset) bool) {
	kept := slices.DeleteFunc(slices.Clone(t.slots.All()), func(s tableSlot) bool {
		return s.value == 0 || isDead(s.key.first) || isDead(s.key.second) || isDead(s.value)
	})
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

// symbolTable is a set of symbols. It probes linearly and is at most three quarters full.
type symbolTable struct {
	slots core.Array[symbolSlot]
	count uint32
}

// symbolSlot holds a symbol's offset divided by eight, under the top bits of its hash. Those spare most
// probes the cache miss of looking at a symbol that is not the one.
type symbolSlot uint32

const (
	symbolAlignment            = 8
	slotOffsetMask  symbolSlot = core.ArenaSize/symbolAlignment - 1

	// initialSymbolSlots leaves room to spare after boot.
	initialSymbolSlots = 1 << 16
)

func slotFor(s *core.Symbol) symbolSlot {
	return symbolSlot(s.Hash)&^slotOffsetMask | symbolSlot(core.OffsetOf(s)/symbolAlignment)
}

func (s symbolSlot) symbol(m core.Memory) *core.Symbol {
	return recordAt[core.Symbol](m, core.Offset(s&slotOffsetMask)*symbolAlignment)
}

// text is a name in either of the forms in which Go holds one.
type text interface{ ~string | ~[]byte }

// Intern returns the symbol of some modified UTF-8.
func (l *Loader) Intern(s string) *core.Symbol { return intern(l, s) }

func intern[T text](l *Loader, s T) *core.Symbol {
	l.symbolsLock.Lock()
	defer l.symbolsLock.Unlock()
	return internLocked(l, s)
}

// symbol returns the symbol of s if there is one. If not, nothing can have that name.
func (l *Loader) symbol(s string) *core.Symbol {
	l.symbolsLock.Lock()
	defer l.symbolsLock.Unlock()
	return findSlot(&l.symbols, s, hashText(s)).symbol(l.arena.Memory)
}

func internLocked[T text](l *Loader, s T) *core.Symbol {
	hash := hashText(s)
	slot := findSlot(&l.symbols, s, hash)
	if *slot != 0 {
		return slot.symbol(l.arena.Memory)
	}
	symbol := newSymbol(l.arena, s)
	symbol.Hash = hash
	*slot = slotFor(symbol)
	if l.symbols.count++; l.symbols.count > l.symbols.slots.Len/4*3 {
		l.symbols.grow(l.arena)
	}
	return symbol
}

// newSymbol makes a symbol that is in no table.
func newSymbol[T text](home core.Allocator, s T) *core.Symbol {
	header := core.SizeOf[core.Symbol]()
	at := home.Allocate(header + len(s))
	copy(core.SliceAt[byte](at+core.Addr(header), len(s)), s)
	symbol := core.At[core.Symbol](at)
	symbol.Len = uint32(len(s))
	return symbol
}

// findSlot returns the slot that holds the symbol of s, or the empty one that would.
func findSlot[T text](t *symbolTable, s T, hash uint32) *symbolSlot {
	slots := t.slots.All()
	for i := int(hash); ; i++ {
		slot := &slots[i&(len(slots)-1)]
		if *slot == 0 || *slot^symbolSlot(hash) <= slotOffsetMask && slot.symbol(core.MemoryOf(t)).String() == string(s) {
			return slot
		}
	}
}

func (t *symbolTable) grow(a *core.Arena) {
	old := t.slots.All()
	t.slots.Make(a, 4*len(old))
	for _, slot := range old {
		if symbol := slot.symbol(a.Memory); symbol != nil {
			*findSlot(t, symbol.String(), symbol.Hash) = slot
		}
	}
}

// hashText takes eight bytes at a time. Unlike Go's own hashes it is the same in every process, as an
// image of the arena needs.
func hashText[T text](s T) uint32 {
	mix := func(h, word uint64) uint64 {
		high, low := bits.Mul64(h^word, goldenRatio)
		return high ^ low
	}
	word := func(s T) uint64 {
		_ = s[7]
		return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
			uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
	}
	h := uint64(len(s))
	if len(s) < 8 {
		for i := range len(s) {
			h = h<<8 | uint64(s[i])
		}
		return uint32(mix(h, 0))
	}
	for rest := s; len(rest) > 8; rest = rest[8:] {
		h = mix(h, word(rest))
	}
	return uint32(mix(h, word(s[len(s)-8:])))
}
