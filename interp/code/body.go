package code

import (
	"slices"
	"sync/atomic"

	"github.com/weft-jvm/weft/core"
)

// Body is a decoded method.
type Body struct {
	Insns     core.Array[Insn]
	Registers uint32
	Locals    uint32

	// Fuel runs down as the interpreter works in the method; when it is spent the compiler is asked.
	Fuel int32
	// Fueled is the second of the VM's life in which the compiler last gave it fuel.
	Fueled uint32
	// Calls counts the interpreted invocations.
	Calls uint32
	// CodeSize is the size of the hot part of the method's compiled code, once it has some.
	CodeSize uint32
	// Uncompilable is set once the compiler has refused the method.
	Uncompilable bool
	// Shelved is the compiler's record of the code that the start-up cache has for the method, or zero.
	Shelved core.Offset

	// BCIs gives the bytecode offset of each instruction.
	BCIs core.Array[uint16]
	// Catches lists the handlers; those of one instruction stand in the order in which they are tried.
	Catches core.Array[Catch]
	// Failed marks the instructions at which an assumption of compiled code has proved false.
	Failed core.Array[Failures]

	flow core.Ptr[Flow]
}

// Failures is a set of the kinds of guess that have been wrong.
type Failures uint8

// The kinds, which package ssa explains.
const (
	FailedSpeculation Failures = 1 << iota
	FailedGamble
	FailedShortness
)

// Catch sends exceptions of a type from the instructions in [From, To) to a Caught.
type Catch struct {
	From, To, Target Index
	Type             core.PoolIndex // zero for any
}

// Covers reports whether the handler guards an instruction.
func (c Catch) Covers(at Index) bool { return c.From <= at && at < c.To }

// BodyOf returns a method's decoded form, or nil if it has none yet.
func BodyOf(m *core.Method) *Body {
	offset := m.Body.Load()
	if offset == 0 {
		return nil
	}
	return core.At[Body](core.MemoryOf(m).Addr(core.Offset(offset)))
}

// At returns an instruction.
func (b *Body) At(i Index) *Insn { return &b.Insns.All()[i] }

// IndexOf is the inverse of [Body.At].
func (b *Body) IndexOf(in *Insn) Index { return Index(core.OffsetOf(in)-b.Insns.Start) / InsnSize }

// IsGuarded reports whether any handler guards an instruction.
func (b *Body) IsGuarded(at Index) bool {
	return slices.ContainsFunc(b.Catches.All(), func(c Catch) bool { return c.Covers(at) })
}

// ForgetClasses removes some classes from the inline caches and type profiles. No thread may be running.
func (b *Body) ForgetClasses(isDead func(core.ClassID) bool) {
	for insns, i := b.Insns.All(), 0; i < len(insns); i++ {
		switch in := &insns[i]; in.Op {
		case Cast, InstanceOf:
			if isDead(TypeProfile(in.Y)) {
				in.Y = 0
			}
		case CallVirtual:
			call := in.Call()
			if isDead(Selection(call.Seen[1].Load()).Class()) {
				call.Seen[1].Store(0)
				call.Hits[1] = 0
			}
			if isDead(Selection(call.Seen[0].Load()).Class()) {
				call.Seen[0].Store(call.Seen[1].Swap(0))
				call.Hits[0], call.Hits[1] = call.Hits[1], 0
			}
		}
	}
}

// Call holds what a call instruction has no room for.
type Call struct {
	// Args has one register for each argument slot; that of a long or double stands twice.
	Args core.Array[Reg]

	Target core.MethodID
	// Named is the interface that the receiver must implement, or zero.
	Named core.ClassID
	// Appendix, unless zero, is passed after the arguments.
	Appendix core.Root
	// Failure, unless zero, holds the error with which an invokedynamic failed to link.
	Failure core.Root

	// Seen is the inline cache: two receiver classes and what each selected. Hits counts the uses
	// of each entry and, last, the calls that missed both. A call with no dispatch counts in Hits[0].
	Seen [2]atomic.Uint64
	Hits [3]uint16
}

// ForgetReceivers empties the inline cache.
func (c *Call) ForgetReceivers() {
	c.Seen[0].Store(0)
	c.Seen[1].Store(0)
	c.Hits = [len(c.Hits)]uint16{}
}

// Selection is an entry of an inline cache.
type Selection uint64

// Selects pairs a receiver class with the method that it runs.
func Selects(class core.ClassID, method core.MethodID) Selection {
	return Selection(class) | Selection(method)<<32
}

// Class is the receiver's class, or zero in an unused entry.
func (s Selection) Class() core.ClassID { return core.ClassID(s) }

// Method is what the class selected.
func (s Selection) Method() core.MethodID { return core.MethodID(s >> 32) }

// Count adds one to a profile counter. A full counter is left alone, so that threads stop sharing its line.
func Count(counter *uint16) {
	if n := *counter + 1; n != 0 {
		*counter = n
	}
}

// Reconsider follows a call that missed both entries. Each time that the misses have doubled, it replaces
// an entry that they far outnumber: the first receivers may only have been those of start-up.
func (c *Call) Reconsider(missed Selection) {
	const fewest, factor = 16, 4
	weakest, misses := 0, c.Hits[len(c.Seen)]
	if c.Hits[1] <= c.Hits[0] {
		weakest = 1
	}
	if misses >= fewest && misses&(misses-1) == 0 && misses/factor >= c.Hits[weakest] {
		c.Seen[weakest].Store(uint64(missed))
		c.Hits[weakest] = 1
	}
}

// Table holds the cases of a switch in order of key, and last the default.
type Table struct {
	Cases core.Array[Case]
}

// Case is an arm of a switch.
type Case struct {
	Key    int32
	Target Index
	Hits   uint16
}

// Find returns the arm that a key takes.
func (t *Table) Find(key int32) *Case {
	cases := t.Cases.All()
	keyed := cases[:len(cases)-1]
	if guess := int(key) - int(cases[0].Key); guess >= 0 && guess < len(keyed) && keyed[guess].Key == key {
		return &keyed[guess]
	}
	if i, found := slices.BinarySearchFunc(keyed, key, func(c Case, key int32) int { return int(c.Key) - int(key) }); found {
		return &keyed[i]
	}
	return &cases[len(keyed)]
}
