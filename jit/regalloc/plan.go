// Package regalloc assigns registers and stack slots to a function's values, and turns its phis into moves.
//
// It walks the blocks once, in order, and keeps track of where each value is. When it needs a register
// it takes that of the value whose next use is furthest away. A value is stored to its slot only on the
// paths that evict it, so a rare call costs the common path nothing. Where paths meet, the most frequent
// one decides, and the others move their values to suit.
//
// No register survives a call. A slow path saves them all, so to the allocator it is no call.
package regalloc

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/jit/ssa"
)

// Reg is a machine register. The back end chooses the numbers, below 32.
type Reg uint8

// RegSet is a set of registers.
type RegSet uint32

// Has reports whether r is in the set.
func (s RegSet) Has(r Reg) bool { return s>>r&1 != 0 }

// Place is the kind of a [Loc].
type Place uint8

// The places.
const (
	Nowhere Place = iota
	InReg
	InSlot  // of the frame
	InArg   // a slot of Block.Args
	InValue // a constant, which needs no place
)

// Loc is where a value is.
type Loc struct {
	Place Place
	Index int32
}

// RegLoc is the location of a register.
func RegLoc(r Reg) Loc { return Loc{InReg, int32(r)} }

// Reg is the register of a location that is one.
func (l Loc) Reg() Reg { return Reg(l.Index) }

// Freedom says where, apart from a register, an operand may be.
type Freedom uint8

// The freedoms.
const (
	MayBeConst Freedom = 1 << iota
	MayBeInSlot
)

// Target describes the machine.
type Target struct {
	// General and Floating are the registers that may be allocated.
	General, Floating RegSet
	// GeneralArgs and FloatingArgs carry the first arguments of a call. The rest stay in Block.Args.
	GeneralArgs, FloatingArgs []Reg
	// Callee carries the id of the method that an indirect call calls.
	Callee Reg
	// Spare, which is not allocated, breaks a cycle of moves. It holds a value of any kind.
	Spare Reg
	// Operand says where an operand of an operation that is not a call may be.
	Operand func(v *ssa.Value, i int) Freedom
}

// Convention hands out the locations of a call's arguments.
type Convention struct {
	Target                  *Target
	general, floating, slot int
}

// NextReg returns the register of the next argument, if it has one. Void stands for no argument.
func (c *Convention) NextReg(kind core.Kind) (r Reg, inReg bool) {
	if kind.IsFloating() && c.floating < len(c.Target.FloatingArgs) {
		c.floating++
		return c.Target.FloatingArgs[c.floating-1], true
	}
	if !kind.IsFloating() && kind != core.Void && c.general < len(c.Target.GeneralArgs) {
		c.general++
		return c.Target.GeneralArgs[c.general-1], true
	}
	return 0, false
}

// Next returns where the next argument goes, and its slot.
func (c *Convention) Next(kind core.Kind) (loc Loc, slot int) {
	slot = c.slot
	if c.slot++; kind.IsWide() {
		c.slot++
	}
	if r, inReg := c.NextReg(kind); inReg {
		return RegLoc(r), slot
	}
	return Loc{InArg, int32(slot)}, slot
}

// Step is an operation with its locations or, if Move is set, a copy of Value from In[0] to Out.
//
// Out may be the register of any operand that is not used again. So an operation reads all its
// operands, and takes any slow path, before it writes its result.
type Step struct {
	Value *ssa.Value
	Move  bool
	Out   Loc
	In    [4]Loc
	Site  *Site
}

// Site says where things are at an operation that can leave compiled code.
type Site struct {
	// Values has a location for each entry of the operation's states, innermost first.
	Values []Loc
	// RefRegs and RefSlots hold the references that are live. They are left out where no collection can happen.
	RefRegs  RegSet
	RefSlots []int32
}

// Plan is the allocation of a function.
type Plan struct {
	// Steps has each block's steps, by block ID. The last is the block's control.
	Steps [][]Step
	// Slots is the number of 8-byte slots in the frame.
	Slots int
}
