package sim

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/threads"
)

// field reads a reference field by name. It gives null if the object is null or has no such field.
func (w *Worker) field(object core.Ref, name string) core.Ref {
	if object == core.Null {
		return core.Null
	}
	// From the top down, so that a subclass's field of the same name does not stand in for the library's.
	var found *core.Field
	for c := w.vm.Arena.ClassOf(object); c != nil; c = c.Super.Get() {
		if f := loader.FindField(c, name); f != nil {
			found = f
		}
	}
	if found == nil || found.Kind != core.Reference || found.IsStatic() {
		return core.Null
	}
	return w.vm.Heap.LoadRef(object, int64(found.Offset))
}

func (w *Worker) threadName(a *actor) string { return w.nameOf(a.thread.Object) }

// nameOf names a java.lang.Thread.
func (w *Worker) nameOf(thread core.Ref) string {
	if w.field(thread, "name") == core.Null {
		return "main"
	}
	return w.vm.ThreadName(thread)
}

func (w *Worker) actorOf(thread core.Ref) *actor {
	if i := slices.IndexFunc(w.live, func(a *actor) bool { return a.thread.Object == thread }); i >= 0 && thread != core.Null {
		return w.live[i]
	}
	return nil
}

// holder returns the one thread that can end a's wait, or nil if there is no such thread.
func (w *Worker) holder(a *actor) *actor {
	switch {
	case a.state == entering:
		return a.lock.owner
	case a.state != awaiting || a.deadline != threads.Never || a.wait.Over():
		return nil
	case a.thread.AwaitedClass() != 0:
		id := core.ThreadID(w.vm.Arena.Class(a.thread.AwaitedClass()).Initializer.Load())
		if i := slices.IndexFunc(w.live, func(other *actor) bool { return other.thread.ID == id }); i >= 0 {
			return w.live[i]
		}
		return nil
	case w.calledByApplication(a.thread, "java.util.concurrent.locks.") && w.inUninterruptibleLock(a):
		return w.actorOf(w.field(w.field(a.thread.Object, "parkBlocker"), "exclusiveOwnerThread"))
	default:
		return nil
	}
}

// inUninterruptibleLock reports whether a parked thread is in a lock method, which no interrupt ends.
func (w *Worker) inUninterruptibleLock(a *actor) bool {
	_, called := w.applicationSite(a.thread)
	return called != nil && strings.HasSuffix(called.method, ".lock")
}

// reportLockCycle fails the run if threads wait for each other in a cycle, whatever the others still do.
func (w *Worker) reportLockCycle() bool {
	for _, first := range w.live {
		var cycle []*actor
		for a := first; a != nil && len(cycle) < len(w.live); {
			cycle = append(cycle, a)
			if a = w.holder(a); a == first {
				w.reportStuck(Deadlock, "these threads wait for each other", cycle)
				return true
			}
		}
	}
	return false
}

// reportHang fails a run in which no thread can run, and no deadline is to come.
func (w *Worker) reportHang() {
	if w.reportLockCycle() {
		return
	}
	stuck := w.threadsOfNote()
	if slices.ContainsFunc(w.live, func(a *actor) bool { return a.state == spinning }) {
		w.reportStuck(Livelock, "a loop can never end", stuck)
	} else {
		w.reportStuck(Deadlock, "every thread waits, and nothing is left to wake one", stuck)
	}
}

// threadsOfNote leaves out the daemons that run none of the application's code.
func (w *Worker) threadsOfNote() []*actor {
	return slices.DeleteFunc(slices.Clone(w.live), func(a *actor) bool {
		own, _ := w.applicationSite(a.thread)
		return a.thread.IsDaemon() && own == nil
	})
}

func (w *Worker) reportStuck(kind FailureKind, headline string, stuck []*actor) {
	_ = w.fail(Failure{Kind: kind, Message: headline + ":" + w.describeThreads(stuck)}) // the caller looks at the verdict
}

// giveUp ends a run as inconclusive.
func (w *Worker) giveUp() {
	const mostListed = 12
	if w.verdict == 0 {
		listed := w.threadsOfNote()
		w.unfinished = w.describeThreads(listed[:min(len(listed), mostListed)])
		w.stop(Inconclusive)
	}
}

func (w *Worker) describeThreads(actors []*actor) (text string) {
	for _, a := range actors {
		text += fmt.Sprintf("\n  %q %s", w.threadName(a), w.describeHindrance(a, a.hindrance))
		if holder := w.holder(a); holder != nil {
			text += fmt.Sprintf(", which %q holds", w.threadName(holder))
		}
		if own, _ := w.applicationSite(a.thread); own != nil {
			text += "\n      at " + own.String()
		}
	}
	return text
}

func (w *Worker) describeHindrance(a *actor, h hindrance) string {
	t := a.thread
	_, called := w.applicationSite(t)
	switch {
	case h.state == ready:
		return "runs"
	case h.state == spinning && a.sticky.site != nil:
		return a.sticky.account
	case h.state == spinning:
		return "loops, and nothing that it reads can change"
	case h.state == entering:
		return "waits to lock " + w.show(core.RefSlot(t.Awaited), core.Reference)
	case h.state == waiting && called != nil && called.method == "java.lang.Thread.join":
		return "joins " + w.nameOf(t.Awaited)
	case h.state == waiting:
		return "waits on " + w.show(core.RefSlot(t.Awaited), core.Reference)
	case t.AwaitedClass() != 0:
		return fmt.Sprintf("waits for the initialiser of %v", w.vm.Arena.Class(t.AwaitedClass()))
	case t.Status() == threads.Sleeping:
		return "sleeps"
	case called != nil:
		return "waits in " + shortMethod(called.method)
	default:
		return "waits"
	}
}
