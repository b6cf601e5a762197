package loader

import (
	"math/bits"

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

// symbolTable chains symbols through their Next fields.
type symbolTable struct {
	buckets core.Array[core.Offset]
	count   uint32
}

// initialSymbolBuckets suits the 30,000 symbols that booting makes.
const initialSymbolBuckets = 1 << 15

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
	return findSymbol(l, s, hashText(s))
}

func internLocked[T text](l *Loader, s T) *core.Symbol {
	hash := hashText(s)
	if found := findSymbol(l, s, hash); found != nil {
		return found
	}
	if l.symbols.count++; l.symbols.count > 2*l.symbols.buckets.Len {
		l.symbols.grow(l.arena)
	}
	header := core.SizeOf[core.Symbol]()
	at := l.arena.Allocate(header + len(s))
	copy(core.SliceAt[byte](at+core.Addr(header), len(s)), s)
	symbol := core.At[core.Symbol](at)
	symbol.Hash, symbol.Len = hash, uint32(len(s))
	l.symbols.link(symbol)
	return symbol
}

func findSymbol[T text](l *Loader, s T, hash uint32) *core.Symbol {
	for next := *l.symbols.bucket(hash); next != 0; {
		symbol := core.At[core.Symbol](l.arena.Addr(next))
		if symbol.Hash == hash && symbol.String() == string(s) {
			return symbol
		}
		next = symbol.Next
	}
	return nil
}

func (t *symbolTable) bucket(hash uint32) *core.Offset {
	return &t.buckets.All()[hash&(t.buckets.Len-1)]
}

func (t *symbolTable) link(s *core.Symbol) {
	bucket := t.bucket(s.Hash)
	s.Next, *bucket = *bucket, core.OffsetOf(s)
}

func (t *symbolTable) grow(a *core.Arena) {
	old := t.buckets.All()
	t.buckets.Make(a, 8*len(old))
	for _, next := range old {
		for next != 0 {
			symbol := core.At[core.Symbol](a.Addr(next))
			next = symbol.Next
			t.link(symbol)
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
