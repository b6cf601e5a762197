// Package code is the register form of a method, which the interpreter runs and the compiler reads.
//
// A frame is a row of registers: the method's local variables under their own numbers, then one
// register for each depth of the operand stack. Loads, stores and stack shuffles mostly vanish into
// the operands of their neighbours, and subroutines are copied into their callers.
//
// An instruction keeps the opcode of its bytecode where the meaning is the same. It writes register
// A and reads B, then C, then (an array or field store) A. One that names a constant-pool entry is
// quickened when it first runs: its X and Y receive the resolved operands, and then its opcode changes.
//
// Invariants:
//   - Every cycle of control passes through a [Loop].
//   - Quickening changes neither the registers that an instruction touches nor whether it may throw.
//   - Profile counters are updated without synchronisation, so they are only ever hints.
package code

import (
	"sync/atomic"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/bytecode"
	"github.com/weft-jvm/weft/jmm"
)

// Op is an opcode of the register form: a bytecode's, or one of those below.
type Op = bytecode.Op

// The opcodes that no bytecode has.
const (
	Move     Op = bytecode.OpCount + iota // A = B
	Const                                 // A = X | Y<<32
	AddConst                              // A = B + X
	AndConst                              // A = B & X
	Caught                                // A = the pending exception; X is set once it has run
	Loop                                  // poll; X counts passes; Y is code compiled from here, for C locks held
	Switch                                // on B; X is a Table
	Freeze                                // a constructor has written its final fields
	Finalize                              // register B if its class has a finalizer
	Unlock                                // release a synchronized method's lock

	LoadRoot // A = root X

	// A field access has the field's offset in X and its id in Y.
	Get32
	Get64
	GetAny // narrow, volatile or a referent
	Put32
	Put64
	PutRef
	PutAny
	GetStatic
	PutStatic

	// A call has its Call in X. B repeats the receiver's register.
	CallStatic
	CallDirect
	CallVirtual

	// These have a class id in X. A type test has a TypeProfile in Y.
	NewObject
	NewArray // of length B
	Cast
	InstanceOf

	// These call the VM's observer, and exist only if it has one. A field access has the operands of
	// the ones above; an element access has its bytecode's, and that opcode in Y.
	ObservedGet
	ObservedPut
	ObservedGetStatic
	ObservedPutStatic
	ObservedLoad
	ObservedStore
	ObservedFreeze
	ObservedEntry
	ObservedLoop // follows a Loop
)

// Reg is the number of a register.
type Reg uint16

// Index is the position of an instruction in its method.
type Index int32

// Insn is an instruction.
//
// A branch has the distance to its target in X and a [BranchProfile] in Y; ifeq to ifle compare B
// with the signed constant in C. An unquickened instruction has its pool index in C.
type Insn struct {
	Op      Op
	Kind    core.Kind // of the result, or of the field; Void if there is neither
	A, B, C Reg
	X       int32
	Y       uint32
}

// InsnSize is the distance between two instructions.
const InsnSize = 16

// BranchProfile counts the times that a branch fell through and the times that it was taken.
type BranchProfile [2]uint16

// TypeProfile is the one class that a type test has seen, zero for none, or [ManyTypes].
type TypeProfile = core.ClassID

// ManyTypes says that a test has seen two classes, or null. It is no class's id.
const ManyTypes TypeProfile = 1

// Jump returns the instruction that lies distance instructions on.
func (in *Insn) Jump(distance int32) *Insn {
	return core.At[Insn](core.AddrOf(in) + core.Addr(distance)*InsnSize)
}

// Profile views a branch's counters.
func (in *Insn) Profile() *BranchProfile { return core.At[BranchProfile](core.AddrOf(&in.Y)) }

// Bits is the value of a Const.
func (in *Insn) Bits() core.Slot { return core.IntSlot(in.X) | core.Slot(in.Y)<<32 }

// Pool is the constant-pool entry that the instruction names.
func (in *Insn) Pool() core.PoolIndex { return core.PoolIndex(in.C) }

// Call returns the record of a call or a multianewarray.
func (in *Insn) Call() *Call { return core.At[Call](core.MemoryOf(in).Addr(core.Offset(in.X))) }

// Table returns the cases of a Switch.
func (in *Insn) Table() *Table { return core.At[Table](core.MemoryOf(in).Addr(core.Offset(in.X))) }

// Quicken publishes an instruction's resolved form. Callers exclude each other.
func (in *Insn) Quicken(op Op, x int32, y uint32) {
	in.X, in.Y = x, y
	head := core.At[atomic.Uint32](core.AddrOf(in))
	head.Store(head.Load()&^0xff | uint32(op))
}

// Opcode reads the Op of an instruction that another thread may be quickening. The operands that are read
// afterwards are at least as new.
func (in *Insn) Opcode() Op {
	if jmm.TotalStoreOrder {
		return in.Op
	}
	return Op(core.At[atomic.Uint32](core.AddrOf(in)).Load())
}

// Snapshot copies an instruction that another thread may be quickening.
func (in *Insn) Snapshot() Insn {
	op := Op(core.At[atomic.Uint32](core.AddrOf(in)).Load())
	snapshot := *in
	snapshot.Op = op
	return snapshot
}

// role is a set of facts about an opcode.
type role uint8

const (
	readsA role = 1 << iota
	readsB
	readsC
	readsArgs
	writesA // unless Kind is Void
	throws
	jumps
	ends // control does not fall through
)

var roles = func() (table [256]role) {
	for op := range bytecode.OpCount {
		pops, pushes, _ := op.Effect()
		if len(pops) <= 3 {
			table[op] = [...]role{0, readsB, readsB | readsC, readsB | readsC | readsA}[len(pops)]
		}
		if pushes != "" {
			table[op] |= writesA
		}
		if op.IsJump() {
			table[op] |= jumps
		} else if op < bytecode.Iadd || op > bytecode.Dcmpg {
			table[op] |= throws
		}
		if !op.FallsThrough() {
			table[op] |= ends
		}
	}
	set := func(r role, ops ...Op) {
		for _, op := range ops {
			table[op] = r
		}
	}
	set(writesA, Const, Caught)
	set(writesA|readsB, Move, AddConst, AndConst)
	set(writesA|readsB|readsC|throws, bytecode.Idiv, bytecode.Irem, bytecode.Ldiv, bytecode.Lrem)
	set(readsB|ends, Switch)
	set(throws, Unlock, Loop) // a poll throws what Thread.stop or a fault has left
	set(writesA|readsB|readsC|throws, ObservedLoad)
	set(readsA|readsB|readsC|throws, ObservedStore)
	set(writesA|throws, bytecode.Ldc, LoadRoot, bytecode.Getstatic, GetStatic, NewObject, ObservedGetStatic)
	set(writesA|readsB|throws, bytecode.Getfield, Get32, Get64, GetAny, NewArray, InstanceOf, ObservedGet)
	set(readsA|throws, bytecode.Putstatic, PutStatic, ObservedPutStatic)
	set(readsA|readsB|throws, bytecode.Putfield, Put32, Put64, PutRef, PutAny, ObservedPut)
	set(readsB|throws, bytecode.Checkcast, Cast, Finalize)
	set(writesA|readsArgs|throws, bytecode.Invokevirtual, bytecode.Invokespecial, bytecode.Invokestatic,
		bytecode.Invokeinterface, bytecode.Invokedynamic, bytecode.Multianewarray, CallStatic, CallDirect, CallVirtual)
	return table
}()

// Writes reports whether the instruction writes register A.
func (in *Insn) Writes() bool { return roles[in.Op]&writesA != 0 && in.Kind != core.Void }

// Jumps reports whether the instruction has a target in X.
func (in *Insn) Jumps() bool { return roles[in.Op]&jumps != 0 }

// FallsThrough reports whether control can pass to the next instruction.
func (in *Insn) FallsThrough() bool { return roles[in.Op]&ends == 0 }

// Reads calls use with each register that the instruction, which must lie in its Body, reads.
func (in *Insn) Reads(use func(Reg)) {
	r := roles[in.Op]
	if r&readsA != 0 {
		use(in.A)
	}
	if r&readsB != 0 {
		use(in.B)
	}
	if r&readsC != 0 {
		use(in.C)
	}
	if r&readsArgs != 0 {
		for _, reg := range in.Call().Args.All() {
			use(reg)
		}
	}
}

// MayThrow reports whether a handler can be reached from the instruction.
func (in *Insn) MayThrow() bool { return roles[in.Op]&throws != 0 }
