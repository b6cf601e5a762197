package sim

import (
	"fmt"
	"time"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/interp"
	"github.com/weft-jvm/weft/jmm"
	"github.com/weft-jvm/weft/monitor"
	"github.com/weft-jvm/weft/threads"
)

// controller is a worker as its VM sees it. It implements [vm.Controller]. The thread that calls a
// method is always the current one.
type controller struct{ *Worker }

// Watch implements [jmm.Observer].
func (w controller) Watch(m *core.Method) jmm.Events {
	events := jmm.Accesses | jmm.Loops
	if !jmm.IsJDK(m.Class.Get()) || hookOf(m) != nil {
		events |= jmm.Entries
	}
	return events
}

// WatchField implements [jmm.Observer]. A final field is never stale, so it matters only for what it
// refers to, and as a use of its class.
func (w controller) WatchField(m *core.Method, f *core.Field) bool {
	switch {
	case !f.Access.Has(core.AccFinal):
		return true
	case m.Name.Get().String() == core.InitializerName && m.Class.Get() == f.Class.Get():
		return false
	case f.IsStatic():
		return !jmm.IsJDK(f.Class.Get())
	default:
		return f.Kind == core.Reference
	}
}

// The worker keeps locks and threads itself, so it learns nothing from these.

// Locked implements [jmm.Observer].
func (controller) Locked(*threads.Thread, core.Ref) {}

// Unlocking implements [jmm.Observer].
func (controller) Unlocking(*threads.Thread, core.Ref) {}

// Starting implements [jmm.Observer].
func (controller) Starting(_, _ *threads.Thread) {}

// Ending implements [jmm.Observer].
func (controller) Ending(*threads.Thread) {}

// Entered implements [jmm.Observer].
func (w controller) Entered(t *threads.Thread, m *core.Method) error {
	if !m.Class.Get().Loader().IsBoot() {
		if w.simulates() && len(w.inits) > 0 && (m.IsStatic() || m.Name.Get().String() == core.ConstructorName) {
			w.use(w.current, m.Class.Get())
		}
		return w.spend(0) // a recursion can last for hours without a loop
	}
	frame := interp.Top(t)
	in := w.instructionAt(frame.Site())
	if in.hook == nil {
		in.hook = hookOf(m)
	}
	return in.hook(w.Worker, frame.Slots())
}

// Start implements [threads.Director].
func (w controller) Start(t *threads.Thread, body func()) {
	child := w.admit(w.current, t, body)
	w.nameForTrace(child)
	w.tell(w.current, Thread, "starts %s", child.name)
}

// Await implements [threads.Director].
func (w controller) Await(t *threads.Thread, wait threads.Wait) error {
	a := w.current
	h := hindrance{state: awaiting, wait: wait, deadline: wait.Deadline}
	h.stalls = t.Status() == threads.Sleeping || w.isShort(wait.Deadline)
	a.site = w.here(t)
	w.tellWait(a, h)
	err := w.block(a, h)
	w.tell(a, Wait, "wakes")
	return err
}

func (w *Worker) isShort(d threads.Deadline) bool { return int64(d)-w.now < int64(longestStall)-1e6 }

// Yield implements [threads.Director].
func (w controller) Yield(t *threads.Thread) error {
	const yieldNanos = 1000
	w.now += yieldNanos
	if err := w.spend(pointSteps); err != nil || w.solo {
		return err
	}
	w.arrive(w.current, w.here(t))
	return w.yield(w.current)
}

// Halt implements [lang.Host].
func (w controller) Halt(status int) {
	w.exited = true
	if status == 0 {
		w.stop(Finished)
		return
	}
	message := fmt.Sprint("the program exits with status ", status)
	w.tell(w.current, End, "exits with status %d", status)
	_ = w.fail(Failure{Kind: Exit, Message: message, Signature: message}) // the thread finds that it is abandoned
}

// Fail implements [lang.Host].
func (w controller) Fail(err error) { w.abort(err) }

// Clock implements [vm.Controller].
func (w controller) Clock() threads.Clock { return virtualClock(w) }

// Locks implements [vm.Controller].
func (w controller) Locks() monitor.Front { return locks(w) }

const (
	// firstNanos is System.nanoTime before a run's own origin is added.
	firstNanos = int64(1000 * time.Second)
	// wallNanos is the time of day, counted from 1970, at which nanoTime would be zero: early in 2025.
	wallNanos = int64(1_735_700_000 * time.Second)
)

// virtualClock is time as the simulation makes it pass.
type virtualClock struct{ *Worker }

// Nanos implements [threads.Clock].
func (c virtualClock) Nanos() int64 { return max(c.now, firstNanos) }

// Now implements [threads.Clock].
func (c virtualClock) Now() time.Time { return time.Unix(0, wallNanos+c.Nanos()) }

// AfterFunc implements [threads.Clock]. No thread's wait uses it, as each passes through the director.
func (virtualClock) AfterFunc(d time.Duration, fire func()) threads.Timer {
	return time.AfterFunc(d, fire)
}
