package sim

import (
	"slices"
	"time"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/jmm"
	"github.com/weft-jvm/weft/stress/schedule"
	"github.com/weft-jvm/weft/threads"
)

// lock is an object's monitor. Mark words play no part in it.
type lock struct {
	owner   *actor
	depth   int
	waiters []*actor
	// released is what every exit has published.
	released jmm.Clock
	// subject is the lock's number in a trace, or zero.
	subject int
}

// locks implements [monitor.Front]. Any thread that wants a free monitor may be the next to get it.
type locks struct{ *Worker }

func (w *Worker) lockOf(object core.Ref) *lock {
	l := w.locks[object]
	if l == nil {
		l = new(lock)
		w.locks[object] = l
	}
	return l
}

func (w locks) Enter(t *threads.Thread, object core.Ref) error {
	if t.LockTop >= t.LockLimit {
		return core.StackOverflowError.New()
	}
	a, l := w.current, w.lockOf(object)
	if l.owner == a {
		l.depth++
	} else {
		t.Awaited = object
		err := w.contend(a, l)
		if object, t.Awaited = t.Awaited, core.Null; err != nil {
			return err
		}
	}
	*core.At[core.LockRecord](t.LockTop) = core.LockRecord{Object: object}
	t.LockTop += core.LockRecordSize
	return nil
}

// contend takes the lock of the thread's Awaited object.
func (w *Worker) contend(a *actor, l *lock) error {
	t := a.thread
	if w.simulates() {
		if err := w.synchronize(a, w.here(t), uint64(locationOf(t.Awaited, 0))); err != nil {
			return err
		}
	}
	if err := w.acquire(a, l, 1); err != nil {
		return err
	}
	w.tellLock(a, l, t.Awaited, "locks")
	return nil
}

func (w *Worker) acquire(a *actor, l *lock, depth int) error {
	if l.owner != nil {
		a.thread.SetStatus(threads.Blocked)
		a.hindrance = hindrance{state: entering, lock: l}
		w.tellLock(a, l, a.thread.Awaited, "blocks on")
		if w.reportLockCycle() {
			return threads.ErrAbandoned
		}
		if err := w.block(a, a.hindrance); err != nil {
			return err
		}
	}
	if a.thread.Status() != threads.Runnable {
		a.thread.SetStatus(threads.Runnable)
	}
	l.owner, l.depth = a, depth
	if w.simulates() {
		a.view.Acquire(l.released)
		a.view.Drain()
		w.trySolo(a)
	}
	return nil
}

func (w *Worker) release(a *actor, l *lock) {
	if l.owner = nil; w.simulates() {
		a.view.Release(&l.released)
	}
}

func (w locks) Exit(t *threads.Thread, object core.Ref) error {
	records := t.Locks()
	i := len(records) - 1
	for i >= 0 && records[i].Object != object {
		i--
	}
	if i < 0 {
		return notOwner()
	}
	copy(records[i:], records[i+1:])
	t.LockTop -= core.LockRecordSize
	// A thread that was abandoned in wait has its records, but not the monitor.
	if l := w.locks[object]; l.owner == w.current {
		if l.depth--; l.depth == 0 {
			w.tellLock(w.current, l, object, "unlocks")
			w.release(w.current, l)
		}
	}
	return nil
}

func notOwner() error { return core.IllegalMonitorStateException.Errorf("current thread is not owner") }

func (w locks) Holds(_ *threads.Thread, object core.Ref) bool {
	l := w.locks[object]
	return l != nil && l.owner == w.current
}

func (w locks) Wait(t *threads.Thread, object core.Ref, timeout time.Duration) error {
	switch {
	case timeout < 0:
		return core.IllegalArgumentException.Errorf("timeout value is negative")
	case !w.Holds(t, object):
		return notOwner()
	case t.Interrupted(true):
		return core.InterruptedException.New()
	}
	a, l := w.current, w.locks[object]
	h, status := hindrance{state: waiting, lock: l, deadline: threads.Never}, threads.Waiting
	if timeout > 0 {
		h.deadline, status = w.vm.Threads.After(timeout), threads.TimedWaiting
		h.stalls = w.isShort(h.deadline)
	}
	t.Awaited, a.interruptedInWait = object, false
	defer func() { t.Awaited = core.Null }()
	t.SetStatus(status)
	w.arrive(a, w.here(t))
	w.tellWait(a, h)
	if w.simulates() && w.calledByApplication(t, "java.lang.Object.wait") && w.decide(a, schedule.Spurious, 1) != 0 {
		w.tell(a, Spurious, "wakes spuriously")
		h.deadline, h.stalls = 0, false
	}
	depth := l.depth
	l.waiters = append(l.waiters, a)
	w.release(a, l)
	if err := w.block(a, h); err != nil {
		return err
	}
	notified := !slices.Contains(l.waiters, a)
	l.waiters = slices.DeleteFunc(l.waiters, func(waiter *actor) bool { return waiter == a })
	if err := w.acquire(a, l, depth); err != nil {
		return err
	}
	w.tell(a, Wait, "wakes")
	if !notified && t.Interrupted(true) {
		return core.InterruptedException.New()
	}
	return nil
}

func (w locks) Notify(t *threads.Thread, object core.Ref, count int) error {
	if !w.Holds(t, object) {
		return notOwner()
	}
	a, l := w.current, w.locks[object]
	woken := l.waiters
	if count < len(l.waiters) {
		chosen := 0
		if w.simulates() {
			w.arrive(a, w.here(t))
			chosen = w.decide(a, schedule.Notify, len(l.waiters)-1)
		}
		woken = []*actor{l.waiters[chosen]}
		l.waiters = slices.Delete(l.waiters, chosen, chosen+1)
	} else {
		l.waiters = nil
	}
	w.tellNotify(a, object, woken)
	for _, waiter := range woken {
		waiter.hindrance = hindrance{state: entering, lock: l}
		waiter.thread.SetStatus(threads.Blocked)
		w.changes++
	}
	return nil
}
