package sim

import (
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/interp"
	"github.com/weft-jvm/weft/interp/code"
	"github.com/weft-jvm/weft/jmm"
	"github.com/weft-jvm/weft/threads"
)

// A thread spins if it comes round a loop to the same state while nothing has changed: then it will do
// so for ever, and need not run again until something does change. The state is its stack, less the
// variables of the loop that feed nothing but themselves, such as a count of passes. That is a proof, so
// a spinning thread that nothing can help is a livelock.

// spinWatch is the state in which a thread last passed the head of a loop.
type spinWatch struct {
	changes uint64
	frame   core.Addr
	at      core.Offset
	// own is a digest of the loop's frame. callers is one of the others, or zero until own has repeated.
	own, callers uint64
	// inner counts the passes of other loops since.
	inner int
}

// innerPasses is how long a watch stays on a loop that may have ended.
const innerPasses = 64

// Looping implements [jmm.Observer].
func (w controller) Looping(t *threads.Thread, at jmm.Site) error {
	a := w.current
	if a.atomic > 0 {
		return w.spend(0)
	}
	if err := w.spend(1); err != nil {
		return err
	}
	if w.collected {
		if err := w.startServices(t); err != nil {
			return err
		}
	}
	in := w.instructionAt(at)
	if w.spins(a, in) {
		a.site, a.sticky.uses = in.site, 0
		w.tell(a, Wait, "spins")
		return w.block(a, hindrance{state: spinning, spunAt: w.changes})
	}
	if w.solo = w.solo && !w.anyOther(a, w.canRun); w.solo {
		return nil
	}
	if w.passes++; w.passes%turnPasses != 0 {
		return nil
	}
	w.arrive(a, w.sites.blocking(in.site))
	if w.guide == nil {
		w.plan.Policy.Demote(&a.Contender)
	}
	return w.yield(a)
}

func (w *Worker) spins(a *actor, in *instruction) bool {
	watch, frame := &a.spin, interp.Top(a.thread)
	now := spinWatch{changes: w.changes, frame: core.AddrOf(frame), at: in.at}
	switch {
	case watch.changes != now.changes:
		*watch = now
		return false
	case watch.frame != now.frame || watch.at != now.at:
		if watch.inner++; watch.inner > innerPasses || now.frame > watch.frame {
			*watch = now
		}
		return false
	}
	if in.exits == nil {
		in.exits = w.feedingExits(frame)
	}
	if now.own = digest(1, frame, in.exits); now.own == watch.own {
		// A loop that allocates will bring on a collection, which may clear a reference that it is watching.
		now.callers = uint64(a.thread.TLABTop) + uint64(w.vm.Heap.Stats().Used) + 1
		for f := range framesOf(a.thread) {
			if f != frame {
				now.callers = digest(now.callers+uint64(f.Site().Insn), f, w.liveIn(f))
			}
		}
	}
	proved := now.callers != 0 && now.callers == watch.callers
	*watch = now
	return proved
}

func digest(hash uint64, f *interp.Frame, registers []code.Reg) uint64 {
	const odd = 0x9e3779b97f4a7c15
	for _, r := range registers {
		hash = (hash ^ uint64(f.Slots()[r])) * odd
		hash ^= hash >> 29
	}
	return hash * odd
}

func (w *Worker) liveIn(f *interp.Frame) []code.Reg {
	method := w.vm.Arena.Method(f.Method)
	return slices.AppendSeq([]code.Reg{}, code.FlowOf(w.vm.Arena, method).Live(code.BodyOf(method).IndexOf(f.Insn())).All())
}

// feedingExits returns the registers whose values at the head of a frame's loop can affect what the loop
// does. One that only arithmetic reads, to compute others like it, cannot.
func (w *Worker) feedingExits(f *interp.Frame) []code.Reg {
	const mostRegisters = 64
	body := code.BodyOf(w.vm.Arena.Method(f.Method))
	if body.Registers > mostRegisters {
		return w.liveIn(f)
	}
	head := body.IndexOf(f.Insn())
	// needed holds, for each instruction from which the head can be reached, the registers that matter before it.
	needed := map[code.Index]uint64{head: 0}
	for changed := true; changed; {
		changed = false
		for at := code.Index(body.Insns.Len) - 1; at >= 0; at-- {
			var after, caught uint64
			inLoop := false
			eachSuccessor(body, at, func(next code.Index, isHandler bool) {
				registers, reaches := needed[next]
				if inLoop, after = inLoop || reaches, after|registers; isHandler {
					caught |= registers
				}
			})
			before := neededBefore(body.At(at), after) | caught
			if old, known := needed[at]; inLoop && (!known || old != before) {
				needed[at], changed = before, true
			}
		}
	}
	return slices.DeleteFunc(w.liveIn(f), func(r code.Reg) bool { return needed[head]>>r&1 == 0 })
}

func neededBefore(in *code.Insn, after uint64) uint64 {
	before := after
	if in.Writes() {
		before &^= 1 << in.A
	}
	if !isPure(in.Op) || before != after {
		in.Reads(func(r code.Reg) { before |= 1 << r })
	}
	return before
}

// isPure reports whether an instruction only computes a register from others.
func isPure(op code.Op) bool {
	return op == code.Move || op == code.Const || op == code.AddConst || op == code.AndConst || op == code.LoadRoot ||
		code.IsArithmetic(op) && !code.IsDivision(op)
}

func eachSuccessor(body *code.Body, at code.Index, visit func(next code.Index, isHandler bool)) {
	in := body.At(at)
	if in.FallsThrough() {
		visit(at+1, false)
	}
	if in.Jumps() {
		visit(at+code.Index(in.X), false)
	}
	if in.Op == code.Switch {
		for _, arm := range in.Table().Cases.All() {
			visit(arm.Target, false)
		}
	}
	for _, catch := range body.Catches.All() {
		if catch.Covers(at) && in.MayThrow() {
			visit(catch.Target, true)
		}
	}
}

// pollWatch follows a thread's readings of the clock.
type pollWatch struct {
	// idle counts those since the count of changes became changes. The first of them was at since.
	idle    int
	changes uint64
	since   int64
	total   int64
}

// idlePolls is how many readings with no change between them show that a thread only waits for time.
const idlePolls = 16

func (w *Worker) isPolling(a *actor) bool {
	return a.polls.changes == w.changes && a.polls.idle > idlePolls
}

// readClock lets time pass before a thread reads it. The more often it does, the faster that goes.
func (w *Worker) readClock(a *actor) error {
	const readNanos, longestRead = 50, 100_000
	p := &a.polls
	if p.changes != w.changes {
		p.idle, p.changes, p.since = 0, w.changes, w.now
	}
	p.idle, p.total, a.spin = p.idle+1, p.total+1, spinWatch{}
	w.now += min(readNanos+p.total, longestRead)
	if !w.isPolling(a) {
		return nil
	}
	if !w.anyOther(a, func(other *actor) bool { return w.canRun(other) && !w.isPolling(other) }) {
		until := w.now + (w.now-p.since)/32
		if sleeper := w.nextSleeper(); sleeper != nil {
			until = min(until, int64(sleeper.deadline))
		}
		w.now = until
	}
	return controller{w}.Yield(a.thread)
}

// holdsReference reports whether the collector keeps a frame's register up to date.
func (w *Worker) holdsReference(f *interp.Frame, register int) bool {
	method := w.vm.Arena.Method(f.Method)
	return code.FlowOf(w.vm.Arena, method).Roots(code.BodyOf(method).IndexOf(f.Insn())).Has(code.Reg(register))
}
