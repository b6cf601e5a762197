// Package interp runs Java methods: it owns frames, calls, exceptions and the stack walker, and
// interprets the register form of package code.
//
// All of a thread's frames, interpreted and compiled, lie on its Java stack, and a call between them
// nests no Go frame. One loop, [Machine.Invoke], moves control among them by [Transfer]s; only a call
// from Go into Java starts another such loop.
//
// Invariants:
//   - Block.SP is the newest frame whenever the thread may poll, block or allocate, and every
//     interpreted frame's PC is the instruction that it is executing.
//   - An instruction writes its result last, so the collector's map for it holds throughout.
//   - Block.Args is filled and emptied with no safepoint in between.
package interp

import (
	"math"
	"sync"

	"go.uber.org/atomic"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/interp/code"
	"github.com/weft-jvm/weft/jmm"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/monitor"
	"github.com/weft-jvm/weft/threads"
)

// Machine executes the Java code of one VM.
type Machine struct {
	core.Memory
	Arena    *core.Arena
	Heap     *heap.Heap
	Monitors *monitor.Monitors
	Loader   *loader.Loader

	natives Natives
	bound   atomic.Pointer[[]Native]
	// linking guards quickening and binding. It is never held across a safepoint.
	linking sync.Mutex

	observer jmm.Observer
	compiler Compiler
	fuel     int32

	spareOutOfMemory, spareStackOverflow core.Root
	registerFinalizer                    atomic.Pointer[core.Method]
}

// New returns a machine that only interprets, until it is given a compiler.
func New(a *core.Arena, h *heap.Heap, monitors *monitor.Monitors, l *loader.Loader, natives Natives) *Machine {
	m := &Machine{Memory: a.Memory, Arena: a, Heap: h, Monitors: monitors, Loader: l, natives: natives, fuel: math.MaxInt32}
	m.bound.Store(new([]Native))
	l.SetInvoker(m)
	h.SetFrameRoots(m)
	h.AddRecordUser(m)
	return m
}

// What one call and one pass of a loop take from a method's fuel.
const (
	CallFuel = 8
	LoopFuel = 1
)

// Compiler is the machine's view of the compiler, which owns the frames of the code that it makes. A
// run of them, together with the [Compiled] frame on top, is a segment.
type Compiler interface {
	// Hot tells of a method whose fuel is spent, at a Loop or, if loop is nil, on entry. The method's
	// frame is the newest. Hot refuels the method, and may block.
	Hot(t *threads.Thread, method *core.Method, loop *code.Insn) error
	// Call runs a method's compiled code on the arguments in Block.Args.
	Call(t *threads.Thread, method *core.Method) Transfer
	// EnterLoop replaces the newest frame, which stands at a Loop that has compiled code.
	EnterLoop(t *threads.Thread, frame *Frame) Transfer
	// Return hands a result to the segment on top of the stack.
	Return(t *threads.Thread, result core.Slot) Transfer
	// FinishLock goes on with the segment on top of the stack, which has waited for a lock.
	FinishLock(t *threads.Thread, outcome error) Transfer
	// Unwind removes frames of the segment on top of the stack until one may catch the pending
	// exception or holds a lock. If that one has code for the exception, it gives the Return that runs
	// it; if not, it rebuilds the frame for the interpreter and throws on.
	Unwind(t *threads.Thread) Transfer
	// Activations yields a segment's activations and returns the frame under it, or nil if told to stop.
	Activations(segment *Frame, yield func(Activation) bool) *Frame
	// Holders is like Activations, and gives each activation's locks, oldest first, in a slice that it reuses.
	Holders(segment *Frame, yield func(Activation, []HeldLock) bool) *Frame
	// FindUnrecorded reports whether a segment holds an object's lock without a record or, if not, gives the
	// frame under it.
	FindUnrecorded(segment *Frame, object core.Ref) (under *Frame, found bool)
	// VisitRoots visits a segment's references and returns the frame under it.
	VisitRoots(segment *Frame, visit func(*core.Ref)) *Frame
}

// SetCompiler attaches the compiler, which is told of each method that has burnt the given fuel. It is
// called before any Java code runs.
func (m *Machine) SetCompiler(c Compiler, fuel int32) {
	m.compiler, m.fuel = c, fuel
	m.Monitors.SetFrames(m)
}

// Action is what a [Transfer] does.
type Action uint8

// The actions. Each applies to the newest frame.
const (
	Interpret Action = iota // run its current instruction
	Call                    // call Method from it, on Block.Args
	Return                  // hand it Value as the result of its call
	Throw                   // throw Err in it
)

// Transfer says where control goes next. At four words, Go keeps it in registers.
type Transfer struct {
	Action Action
	Method core.MethodID
	Value  core.Slot
	Err    error
}

// Outcome is the transfer that delivers a call's result or error.
func Outcome(value core.Slot, err error) Transfer {
	if err != nil {
		return Throwing(err)
	}
	return Transfer{Action: Return, Value: value}
}

// Calling is the transfer that calls a method on Block.Args.
func Calling(method *core.Method) Transfer { return Transfer{Action: Call, Method: method.ID()} }

// Throwing is the transfer that throws err.
func Throwing(err error) Transfer { return Transfer{Action: Throw, Err: err} }

const (
	// entryFrameSize charges an upcall against -Xss for the Go stack that it uses.
	entryFrameSize = 256
	// maxUpcalls keeps the Go stack, whose overflow is fatal, well under its limit of 1 GB.
	maxUpcalls = 100_000
)

// Invoke runs exactly the given method: it neither dispatches nor initialises the class. A Java
// exception comes back as [core.ErrPending].
func (m *Machine) Invoke(t *threads.Thread, method *core.Method, args ...core.Slot) (core.Slot, error) {
	caller := t.SP
	if err := m.pushEntry(t, method, args); err != nil {
		return 0, err
	}
	return m.transfer(t, caller, Calling(method))
}

// BeginOutermost is [Machine.Invoke] of a void method on a thread that has no frame yet. If it returns
// [threads.ErrUnwinding], the frames stay, and [Machine.Resume] goes on with them.
func (m *Machine) BeginOutermost(t *threads.Thread, method *core.Method, args ...core.Slot) error {
	if err := m.pushEntry(t, method, args); err != nil {
		return err
	}
	t.Unwinds = m.observer == nil // which wraps the natives that wait
	return m.transferOutermost(t, Calling(method))
}

// Resume completes the native method, or the compiled lock, in which a thread has waited, and goes on as
// [Machine.BeginOutermost] does. If the method has a result, the last step has left it in the first of Block.Args.
func (m *Machine) Resume(t *threads.Thread, outcome error) error {
	if Top(t).Type == Compiled {
		return m.transferOutermost(t, m.compiler.FinishLock(t, outcome))
	}
	if outcome = t.Interject(outcome); outcome != nil {
		outcome = m.raise(t, outcome)
	}
	Pop(t)
	return m.transferOutermost(t, Outcome(t.Args[0], outcome))
}

func (m *Machine) transferOutermost(t *threads.Thread, next Transfer) error {
	_, err := m.transfer(t, t.StackBase, next)
	t.Unwinds = threads.IsUnwinding(err)
	return err
}

func (m *Machine) pushEntry(t *threads.Thread, method *core.Method, args []core.Slot) error {
	if len(args) != int(method.Args.Len) {
		return wrongArgumentCount(method, len(args))
	}
	if m.Overflows(t, t.SP-entryFrameSize) || t.Upcalls == maxUpcalls {
		return m.raise(t, core.StackOverflowError.New())
	}
	size := uint32(entryFrameSize)
	if t.Upcalls == 0 {
		size = FrameHeaderSize // there is only one of these, and it is copied with a waiting thread
	}
	push(t, Entry, size, 0)
	t.Current = t.Object
	copy(t.Args[:], args)
	t.Upcalls++
	return nil
}

// transfer runs until control comes back to the entry frame above caller.
func (m *Machine) transfer(t *threads.Thread, caller core.Addr, next Transfer) (core.Slot, error) {
	for {
		switch top := Top(t); {
		case next.Action == Interpret:
			next = m.interpret(t)
		case next.Action == Call:
			next = m.call(t, m.Method(next.Method))
		case next.Action == Throw && threads.IsUnwinding(next.Err):
			return 0, next.Err
		case next.Action == Throw:
			if next = m.unwind(t, next.Err); next.Action != Throw {
				continue
			}
			t.SP = caller
			t.Upcalls--
			return 0, next.Err
		case top.Type == Interpreted:
			top.Complete(next.Value)
			next.Action = Interpret
		case top.Type == Compiled:
			next = m.compiler.Return(t, next.Value)
		default:
			t.SP = caller
			t.Upcalls--
			return next.Value, nil
		}
	}
}

func wrongArgumentCount(method *core.Method, slots int) error {
	return core.InternalError.Errorf("the VM called %v with %d argument slots", method, slots)
}
