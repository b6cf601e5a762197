package sim

import (
	"slices"
	"strings"
	"time"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/interp/code"
	"github.com/weft-jvm/weft/jmm"
	"github.com/weft-jvm/weft/loader"
)

// A periodic timer keeps a run alive after a lost wake-up. That is a deadlock if every timer has come round
// several times without an effect: the threads that it wakes go back to sleep with the stacks that they had,
// and the application's code changes nothing but counters that it does not otherwise read. Then they will do
// the same for ever. Whatever cannot be followed counts as an effect, so that a report is a proof.

// lull follows a stretch of a run in which only timers may be firing.
type lull struct {
	// watched is set while accesses are examined. There has been no effect from the time since on.
	watched bool
	since   int64
	// moving holds the locations that have changed since then.
	moving map[location]bool
	// period is the longest between two firings of any timer, and due the time by which each has had its first.
	period, due int64
}

const (
	// A lull is looked for at every lullJumps-th jump of the clock, and has to last for lullPeriods.
	lullJumps, lullPeriods = 16, 4
	// farthest keeps sums of times from overflowing.
	farthest = int64(50 * 365 * 24 * time.Hour)
)

// reportBehindTimers fails the run if only timers keep it alive. No thread can run.
func (w *Worker) reportBehindTimers() bool {
	l := &w.lull
	if !l.watched {
		if l.watched = w.jumps%lullJumps == lullJumps-1; l.watched {
			l.since, l.moving = w.now, make(map[location]bool)
			for _, a := range w.live {
				a.napped = 0
				w.noteBlocking(a)
			}
		}
		return false
	}
	if (w.now-max(l.since, l.due))/lullPeriods <= l.period {
		return false
	}
	var stuck []*actor
	for _, a := range w.live {
		own, called := w.applicationSite(a.thread)
		switch {
		case a.state == spinning, called != nil && strings.HasPrefix(called.method, "java.lang.ref."):
			return false
		case own != nil && !a.thread.IsDaemon():
			stuck = append(stuck, a)
		}
	}
	switch {
	case len(stuck) == 0:
		return false
	case slices.ContainsFunc(stuck, func(a *actor) bool { return !a.isTimed() }):
		w.reportStuck(Deadlock, "only periodic timers are left, and they do nothing that could end a wait", w.threadsOfNote())
	default:
		w.reportStuck(Livelock, "threads wake up and wait again for ever, since nothing that they read can change", w.threadsOfNote())
	}
	return true
}

func (w *Worker) noteEffect() { w.lull.watched = false }

// noteOpaque is for what the simulation cannot see into, or what differs each time. Only the library's timers may do that.
func (w *Worker) noteOpaque() {
	if w.lull.watched && w.current.atomic == 0 && w.isInApplication() {
		w.noteEffect()
	}
}

// isInApplication counts hidden frames too, since a method reference has no other.
func (w *Worker) isInApplication() bool {
	for f := range framesOf(w.current.thread) {
		if w.instructionAt(f.Site()).tier == jmm.Application {
			return true
		}
	}
	return false
}

// noteChange follows a store that gives a location another value.
func (w *Worker) noteChange(x *jmm.Access) {
	if w.changes++; w.lull.watched && w.current.atomic == 0 && !w.current.isScratch(w.vm.Arena.Object(x.Object.Ref())) {
		w.lull.moving[locationOf(x.Object.Ref(), x.Offset)] = true
		w.watchLoad(x)
	}
}

// isScratch reports whether the thread has made an object since it last waited. Only an effect can pass that on.
func (a *actor) isScratch(object core.Addr) bool {
	return a.thread.TLABEnd == a.scratchEnd && a.scratch <= object && object < a.thread.TLABTop
}

func (w *Worker) watchLoad(x *jmm.Access) {
	if w.current.atomic == 0 && w.lull.moving[locationOf(x.Object.Ref(), x.Offset)] && !w.isCounting(x) {
		w.noteOpaque()
	}
}

// isCounting reports whether an access is part of an addition to a counter whose value the thread does not use.
func (w *Worker) isCounting(x *jmm.Access) bool {
	var called string
	for f := range framesOf(w.current.thread) {
		s := w.instructionAt(f.Site()).site
		if s.tier != jmm.Application {
			called = s.method
			continue
		}
		method := w.vm.Arena.Method(f.Method)
		body, flow := code.BodyOf(method), code.FlowOf(w.vm.Arena, method)
		at := body.IndexOf(f.Insn())
		if called != "" {
			return isAddition(called) && (!f.Insn().Writes() || !flow.Live(at+1).Has(f.Insn().A))
		}
		return isIncrement(body, at, x.Field, func(at code.Index, r code.Reg) bool { return flow.Live(at).Has(r) })
	}
	return false
}

func isAddition(method string) bool {
	class, name, _ := strings.Cut(strings.TrimPrefix(method, "java.util.concurrent.atomic."), ".")
	return slices.Contains([]string{"AtomicInteger", "AtomicLong", "LongAdder"}, class) &&
		slices.Contains([]string{"incrementAndGet", "getAndIncrement", "decrementAndGet", "getAndDecrement", "addAndGet", "getAndAdd", "increment", "add"}, name)
}

// isIncrement reports whether an instruction is either end of: load a field, compute, store that field, and
// forget every register that this wrote.
func isIncrement(body *code.Body, at code.Index, field core.FieldID, isLive func(code.Index, code.Reg) bool) bool {
	load, store := at, at
	if body.At(at).Writes() {
		for store++; isPure(body.At(store).Op); store++ {
		}
	} else {
		for load--; load > 0 && isPure(body.At(load).Op); load-- {
		}
	}
	if load < 0 {
		return false
	}
	first, last := body.At(load), body.At(store)
	if !isFieldAccess(first.Op) || !isFieldAccess(last.Op) || !first.Writes() || last.Writes() ||
		core.FieldID(first.Y) != field || core.FieldID(last.Y) != field {
		return false
	}
	for i := load; i < store; i++ {
		if isLive(store+1, body.At(i).A) {
			return false
		}
	}
	return true
}

// servesTimers stands for the stack of a thread that waits in one of the library's schedulers. Their tasks are
// accounted for as they are scheduled.
const servesTimers = 1

// noteBlocking follows the start of a wait.
func (w *Worker) noteBlocking(a *actor) {
	if !w.lull.watched {
		return
	}
	stack, isTimer, isOwn := uint64(1), false, false
	for f := range framesOf(a.thread) {
		s := w.instructionAt(f.Site()).site
		isOwn = isOwn || s.tier == jmm.Application
		isTimer = isTimer || hasAnyPrefix(s.method, "java.util.TimerThread.", "java.util.concurrent.ScheduledThreadPoolExecutor$")
		stack = digest(stack+uint64(f.Site().Insn), f, w.liveIn(f))
	}
	if isTimer && !isOwn {
		stack = servesTimers
	} else if a.isTimed() {
		w.lull.period = max(w.lull.period, min(int64(a.deadline)-w.now, farthest))
	}
	if a.napped != 0 && a.napped != stack || a.isTimed() && !isTimer && !isOwn {
		w.noteEffect()
	}
	a.napped, a.scratch, a.scratchEnd = stack, a.thread.TLABTop, a.thread.TLABEnd
}

// noteWaking precedes the end of a wait.
func (w *Worker) noteWaking(a *actor) {
	if a.napped != servesTimers && (!a.isTimed() || int64(a.deadline) > w.now) {
		w.noteEffect()
	}
}

func (l *lull) expect(due, period int64) {
	l.due, l.period = max(l.due, due), max(l.period, period, -period)
}

// schedulingTask is the hook of ScheduledThreadPoolExecutor.delayedExecute.
func (w *Worker) schedulingTask(args []core.Slot) error {
	task := args[1].Ref()
	class := w.vm.Arena.ClassOf(task)
	if class.Name.Get().String() != "java/util/concurrent/ScheduledThreadPoolExecutor$ScheduledFutureTask" {
		w.lull.expect(farthest, 0)
		return nil
	}
	read := func(name string) int64 {
		value := w.vm.Heap.Load(task, int64(loader.FindField(class, name).Offset), core.Long).Long()
		if value < -farthest {
			return farthest
		}
		return min(value, farthest)
	}
	w.lull.expect(read("time"), read("period"))
	return nil
}

// schedulingTimerTask is the hook of Timer.sched, whose times are in milliseconds.
func (w *Worker) schedulingTimerTask(args []core.Slot) error {
	nanos := func(millis int64) int64 { return max(min(millis, farthest/1e6), -farthest/1e6) * 1e6 }
	w.lull.expect(nanos(args[2].Long()-wallNanos/1e6), nanos(args[4].Long()))
	return nil
}
