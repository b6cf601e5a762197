package jit

import (
	"github.com/weft-jvm/weft/core"
	bc "github.com/weft-jvm/weft/core/bytecode"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/interp"
	"github.com/weft-jvm/weft/interp/code"
	"github.com/weft-jvm/weft/jit/amd64"
	"github.com/weft-jvm/weft/jit/regalloc"
	"github.com/weft-jvm/weft/jit/ssa"
	"github.com/weft-jvm/weft/threads"
)

// Call implements [interp.Compiler].
func (c *Compiler) Call(t *threads.Thread, method *core.Method) interp.Transfer {
	saved := c.prepareEntry(t, method.Entry.Load())
	saved.Regs[amd64.Second] = core.Slot(method.ID())
	convention := regalloc.Convention{Target: amd64.Target}
	for slot, kind := range method.Args.All() {
		if r, inReg := convention.NextReg(kind); inReg {
			saved.Regs[r] = t.Args[slot]
		}
	}
	return c.run(t, c.stubs.Call)
}

// collectArguments is the inverse of what Call does.
func collectArguments(t *threads.Thread, saved *amd64.Saved, method *core.Method) {
	convention := regalloc.Convention{Target: amd64.Target}
	for slot, kind := range method.Args.All() {
		if r, inReg := convention.NextReg(kind); inReg {
			t.Args[slot] = saved.Regs[r]
		}
		if kind == core.Float {
			t.Args[slot] = core.IntSlot(t.Args[slot].Int())
		}
	}
}

func (c *Compiler) prepareEntry(t *threads.Thread, entry uint32) *amd64.Saved {
	t.SP -= amd64.SavedSize
	saved := core.At[amd64.Saved](t.SP)
	saved.Regs[amd64.First] = core.Slot(c.address(entry))
	return saved
}

// EnterLoop implements [interp.Compiler].
func (c *Compiler) EnterLoop(t *threads.Thread, f *interp.Frame) interp.Transfer {
	loop, method := f.Insn(), c.Method(f.Method)
	entry := loop.Y
	if entry == 0 || interp.LocksHeld(t)-f.Locks != uint32(loop.C)*core.LockRecordSize {
		f.Complete(0)
		return interp.Transfer{Action: interp.Interpret}
	}
	code.BodyOf(method).Fuel -= c.fuel / 4 // a method that keeps coming here needs code of its own
	next, registers := 0, f.Slots()
	for r := range code.FlowOf(c.machine.Arena, method).Live(code.BodyOf(method).IndexOf(loop)).All() {
		t.Args[next] = registers[r]
		next++
	}
	for i, record := range t.Locks()[f.Locks/core.LockRecordSize:] {
		t.Args[next+i] = core.RefSlot(record.Object)
	}
	c.dropRecords(t, int(loop.C))
	interp.Pop(t)
	c.prepareEntry(t, entry)
	return c.run(t, c.stubs.Call)
}

// Return implements [interp.Compiler].
func (c *Compiler) Return(t *threads.Thread, result core.Slot) interp.Transfer {
	core.At[amd64.Saved](t.SP).Regs[amd64.First] = result
	return c.run(t, c.stubs.Resume)
}

// FinishLock implements [interp.Compiler].
func (c *Compiler) FinishLock(t *threads.Thread, outcome error) (next interp.Transfer) {
	if c.finishSite(t, c.newest(interp.Top(t)), 0, outcome, &next) {
		return c.run(t, c.stubs.Resume)
	}
	return next
}

// run executes compiled code until its segment returns or needs the interpreter.
func (c *Compiler) run(t *threads.Thread, start uint32) (next interp.Transfer) {
	server := amd64.Server{Serve: func() core.Addr {
		if resume := c.serve(t, &next); resume != 0 {
			return c.address(resume)
		}
		return 0
	}}
	t.Stub = c.address(c.stubs.Invalidated)
	if amd64.Run(t.Block, c.Memory, c.address(start), &server) {
		return interp.Outcome(t.Args[0], t.Interject(nil))
	}
	return next
}

// serve does what compiled code has left for. It returns the stub with which to go on, or else zero
// and sets next.
func (c *Compiler) serve(t *threads.Thread, next *interp.Transfer) uint32 {
	saved := core.At[amd64.Saved](t.SP)
	if saved.Method == 0 {
		if t.Fault.Signal != 0 {
			c.serveFault(t)
			return c.stubs.Continue
		}
		if c.serveSite(t, c.newest(&saved.Frame), next) {
			return c.stubs.Continue
		}
		return 0
	}
	callee := c.Method(saved.Method)
	if collectArguments(t, saved, callee); callee.Native.Load() == 0 {
		*next = interp.Calling(callee)
		return 0
	}
	result, err := c.machine.CallNative(t, callee)
	if err != nil {
		*next = interp.Throwing(err)
		return 0
	}
	saved.Regs[amd64.First] = result
	return c.stubs.Deliver
}

// serveSite reports whether the frame can go on.
func (c *Compiler) serveSite(t *threads.Thread, f frame, next *interp.Transfer) bool {
	s, regs := f.site, &f.saved().Regs
	switch s.op {
	case ssa.Guard, ssa.Trap:
		*next = c.trap(t, f)
		return false
	case ssa.Probe:
		c.probe(t, s, regs[amd64.First], regs[amd64.Second])
		return true
	case ssa.Unwind:
		// If a compiled frame catches it, the top of the stack is ready to go on there.
		*next = c.Unwind(t)
		return next.Action == interp.Return
	case ssa.Call: // has returned into code that is invalid
		*next = c.deoptimize(t, f, 0, interp.Outcome(regs[amd64.First], nil))
		return false
	case ssa.Enter:
		if !s.record.Get().midLoop && c.machine.Overflows(t, f.slotsStart()) {
			c.caller(f).makeNewest(t)
			*next = interp.Throwing(core.StackOverflowError.New())
			return false
		}
	}
	result, err := c.slowPath(t, s, regs[amd64.First], regs[amd64.Second])
	return c.finishSite(t, f, result, err, next)
}

// finishSite takes the outcome of a slow path, and reports whether the frame can go on.
func (c *Compiler) finishSite(t *threads.Thread, f frame, result core.Slot, err error, next *interp.Transfer) bool {
	s, regs := f.site, &f.saved().Regs
	if err != nil {
		if s.op == ssa.Enter && !s.record.Get().midLoop {
			c.caller(f).makeNewest(t) // the method has not begun, so its handlers do not apply
		}
		*next = interp.Throwing(err)
		return false
	}
	if regs[amd64.First] = result; s.op == ssa.Unlock || !s.record.Get().invalid.Load() {
		if s.op == ssa.Lock {
			c.dropRecords(t, 1)
		}
		return true
	}
	// A poll or an allocation can be done again. The other slow paths are whole instructions, now complete.
	switch s.op {
	case ssa.Lock:
		*next = c.deoptimize(t, f, 1, interp.Outcome(0, nil))
	case ssa.Runtime:
		*next = c.deoptimize(t, f, 0, interp.Outcome(result, nil))
	default:
		*next = c.deoptimize(t, f, 0, interp.Transfer{Action: interp.Interpret})
	}
	return false
}

func (c *Compiler) trap(t *threads.Thread, f frame) interp.Transfer {
	cause := ssa.Cause(f.site.detail)
	switch cause {
	case ssa.Speculation:
		c.noteFailure(f.site, code.FailedSpeculation)
	case ssa.Gamble:
		c.noteFailure(f.site, code.FailedGamble)
	case ssa.LongLoop:
		c.noteFailure(f.site, code.FailedShortness)
	case ssa.Unforeseen, ssa.Rethrow:
		c.countTrap(f.site.record.Get())
	case ssa.Fault:
	}
	if cause == ssa.Rethrow {
		return c.deoptimize(t, f, 0, interp.Throwing(core.ErrPending))
	}
	return c.deoptimize(t, f, 0, interp.Transfer{Action: interp.Interpret})
}

func (c *Compiler) slowPath(t *threads.Thread, s *site, first, second core.Slot) (core.Slot, error) {
	m := c.machine
	switch s.op {
	case ssa.New:
		class := c.Class(core.ClassID(first))
		object, err := m.Heap.NewObject(t, class)
		if err == nil { // it may be old, and the code stores into it as if it were young
			heap.MarkCards(c.Memory, c.Object(object), int(class.InstanceSize))
		}
		return core.RefSlot(object), err
	case ssa.NewArray:
		array, err := m.Heap.NewArray(t, c.Class(core.ClassID(first)), second.Int())
		return core.RefSlot(array), err
	case ssa.Lock:
		return 0, t.UnwindOrFinish(m.Monitors.BeginEnter(t, first.Ref()))
	case ssa.Unlock:
		if second == 0 {
			m.Monitors.WakeSuccessor(t)
			return 0, nil
		}
		return 0, m.Monitors.Exit(t, first.Ref())
	case ssa.Runtime:
		return c.service(t, ssa.Service(s.detail), first, second)
	default:
		return 0, t.PollJava()
	}
}

func (c *Compiler) service(t *threads.Thread, service ssa.Service, first, second core.Slot) (core.Slot, error) {
	switch service {
	case ssa.FloatRemainder:
		return code.Evaluate(bc.Frem, first, second), nil
	case ssa.DoubleRemainder:
		return code.Evaluate(bc.Drem, first, second), nil
	case ssa.RegisterFinalizer:
		return 0, c.machine.RegisterFinalizer(t, first.Ref())
	default:
		lengths := make([]int32, 0, 4)
		for _, length := range t.Args[:second] {
			lengths = append(lengths, length.Int())
		}
		array, err := c.machine.NewMultiArray(t, c.Class(core.ClassID(first)), lengths)
		return core.RefSlot(array), err
	}
}
