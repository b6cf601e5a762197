package loader

import (
	"math/bits"

	"github.com/weft-jvm/weft/core"
)

// A symbol that only realms have asked for counts them, and is freed with the last. Any other lasts.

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

func slotFor(s *core.Symbol, hash uint32) symbolSlot {
	return symbolSlot(hash)&^slotOffsetMask | symbolSlot(core.OffsetOf(s)/symbolAlignment)
}

func (s symbolSlot) symbol(m core.Memory) *core.Symbol {
	return recordAt[core.Symbol](m, core.Offset(s&slotOffsetMask)*symbolAlignment)
}

// text is a name in either of the forms in which Go holds one.
type text interface{ ~string | ~[]byte }

// Intern returns the symbol of some modified UTF-8, which lasts as long as the VM.
func (l *Loader) Intern(s string) *core.Symbol { return intern(l, nil, s) }

// InternFor is like [Loader.Intern] for a symbol that need last only as long as a record.
func (l *Loader) InternFor(record core.Offset, s string) *core.Symbol {
	return intern(l, l.arena.RealmOf(record), s)
}

// intern returns a symbol that lasts as long as user or, if that is nil, the VM.
func intern[T text](l *Loader, user *core.Realm, s T) *core.Symbol {
	l.symbolsLock.Lock()
	defer l.symbolsLock.Unlock()
	return internLocked(l, user, s)
}

// symbol returns the symbol of s if there is one. If not, nothing can have that name.
func (l *Loader) symbol(s string) *core.Symbol {
	l.symbolsLock.Lock()
	defer l.symbolsLock.Unlock()
	return findSlot(&l.symbols, s, hashText(s)).symbol(l.arena.Memory)
}

func internLocked[T text](l *Loader, user *core.Realm, s T) *core.Symbol {
	hash := hashText(s)
	slot := findSlot(&l.symbols, s, hash)
	if *slot != 0 {
		symbol := slot.symbol(l.arena.Memory)
		switch {
		case symbol.Users == 0:
		case user == nil:
			symbol.Users = 0
		default:
			l.leases.lease(user, symbol)
		}
		return symbol
	}
	var symbol *core.Symbol
	if user == nil {
		symbol = newSymbol(l.arena, s)
	} else {
		symbol = writeSymbol(l.leases.allocate(l.arena, len(s)), s)
		l.leases.lease(user, symbol)
	}
	*slot = slotFor(symbol, hash)
	if l.symbols.count++; l.symbols.count > l.symbols.slots.Len/4*3 {
		l.symbols.grow(l.arena)
	}
	return symbol
}

// newSymbol makes a symbol that is in no table.
func newSymbol[T text](home core.Allocator, s T) *core.Symbol {
	return writeSymbol(home.Allocate(core.SizeOf[core.Symbol]()+len(s)), s)
}

func writeSymbol[T text](at core.Addr, s T) *core.Symbol {
	copy(core.SliceAt[byte](at+core.Addr(core.SizeOf[core.Symbol]()), len(s)), s)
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
		if slot != 0 {
			*t.slotOf(slot.symbol(a.Memory)) = slot
		}
	}
}

func (t *symbolTable) slotOf(symbol *core.Symbol) *symbolSlot {
	return findSlot(t, symbol.String(), hashText(symbol.String()))
}

// remove places the rest of the symbol's run again, so that no search stops at the hole.
func (t *symbolTable) remove(symbol *core.Symbol) {
	slots, hole := t.slots.All(), t.slotOf(symbol)
	*hole = 0
	t.count--
	for i := int(core.OffsetOf(hole)-t.slots.Start)/core.SizeOf[symbolSlot]() + 1; slots[i&(len(slots)-1)] != 0; i++ {
		moved := slots[i&(len(slots)-1)]
		slots[i&(len(slots)-1)] = 0
		*t.slotOf(moved.symbol(core.MemoryOf(t))) = moved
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

// symbolLeases is the account of the symbols that can be freed. The lock of the symbols guards it.
type symbolLeases struct {
	held map[*core.Realm]map[core.Offset]struct{}
	// dying has the symbols that have left the table, oldest first. A reader may still see each batch
	// until its realm is freed. Then they become spare, by the room that they have.
	dying []dyingSymbols
	spare map[int][]core.Offset
}

func newSymbolLeases() symbolLeases {
	return symbolLeases{held: map[*core.Realm]map[core.Offset]struct{}{}, spare: map[int][]core.Offset{}}
}

type dyingSymbols struct {
	realm   *core.Realm
	symbols []core.Offset
}

// roomFor rounds the size of a symbol up to one of few, so that another can take its place.
func roomFor(length int) int {
	size := core.SizeOf[core.Symbol]() + length
	return core.AlignUp(size, max(symbolAlignment, 1<<bits.Len(uint(size))>>3))
}

// lease counts a realm among the users of a symbol that can be freed.
func (s *symbolLeases) lease(user *core.Realm, symbol *core.Symbol) {
	held := s.held[user]
	if held == nil {
		held = map[core.Offset]struct{}{}
		s.held[user] = held
	}
	before := len(held)
	held[core.OffsetOf(symbol)] = struct{}{}
	symbol.Users += uint32(len(held) - before)
}

// allocate finds room for a symbol that can be freed.
func (s *symbolLeases) allocate(a *core.Arena, length int) core.Addr {
	for len(s.dying) > 0 && s.dying[0].realm.IsFreed() {
		for _, offset := range s.dying[0].symbols {
			room := roomFor(int(recordAt[core.Symbol](a.Memory, offset).Len))
			s.spare[room] = append(s.spare[room], offset)
		}
		s.dying[0], s.dying = dyingSymbols{}, s.dying[1:]
	}
	room := roomFor(length)
	spare := s.spare[room]
	if len(spare) == 0 {
		return a.Allocate(room)
	}
	s.spare[room] = spare[:len(spare)-1]
	a.CountSpare(-room)
	return a.Addr(spare[len(spare)-1])
}

// purgeSymbols ends the leases of the realms that a collection has not reached.
func (l *Loader) purgeSymbols() {
	l.symbolsLock.Lock()
	defer l.symbolsLock.Unlock()
	var batch dyingSymbols
	for realm, held := range l.leases.held {
		if realm.IsReached() {
			continue
		}
		delete(l.leases.held, realm)
		for offset := range held {
			symbol := recordAt[core.Symbol](l.arena.Memory, offset)
			if symbol.Users == 0 {
				continue // it has been made to last since
			}
			if symbol.Users--; symbol.Users == 0 {
				l.symbols.remove(symbol)
				l.arena.CountSpare(roomFor(int(symbol.Len)))
				batch = dyingSymbols{realm, append(batch.symbols, offset)}
			}
		}
	}
	if batch.realm != nil {
		l.leases.dying = append(l.leases.dying, batch)
	}
}
