package monitor

import (
	"math"
	"time"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/threads"
)

// Wait is Object.wait; a timeout of zero means none. It never wakes spuriously. A thread that is both
// notified and interrupted returns normally with its flag set, so that no notification is lost.
//
// The thread's lock records stay where they are meanwhile, which is all that restoring the depth of
// recursion takes.
func (m *Monitors) Wait(t *threads.Thread, obj core.Ref, timeout time.Duration) error {
	return t.Finish(m.BeginWait(t, obj, timeout))
}

// BeginWait is the first [threads.Step] of [Monitors.Wait].
func (m *Monitors) BeginWait(t *threads.Thread, obj core.Ref, timeout time.Duration) error {
	if m.front != nil {
		return m.front.Wait(t, obj, timeout)
	}
	return m.beginWait(t, obj, timeout)
}

func (m *Monitors) wait(t *threads.Thread, obj core.Ref, timeout time.Duration) error {
	return t.Finish(m.beginWait(t, obj, timeout))
}

// waitSteps are the later steps of a wait or an entry, bound once so that waiting allocates nothing.
type waitSteps struct {
	// inWaitSet follows a wait for a notification, and the others a wait for the monitor.
	inWaitSet, notified, unnotified, entering threads.Step
}

func (m *Monitors) bindWaitSteps() {
	m.steps = waitSteps{m.waitStep(m.wakeInWaitSet), m.waitStep(m.reenterNotified), m.waitStep(m.reenterUnnotified), m.waitStep(m.enterQueued)}
}

// waitStep makes a step of a function that is called with the lock of the awaited monitor, and releases it.
func (m *Monitors) waitStep(step func(*threads.Thread, *monitor) error) threads.Step {
	return func(t *threads.Thread, err error) error {
		mon := m.table.at(m.mark(t.Awaited))
		if mon.lock.Lock(); err != nil {
			err = mon.giveUp(t, err)
		} else if err = step(t, mon); threads.IsUnwinding(err) {
			return err
		}
		t.Awaited = core.Null
		return err
	}
}

func (m *Monitors) beginWait(t *threads.Thread, obj core.Ref, timeout time.Duration) error {
	switch {
	case timeout < 0:
		return core.IllegalArgumentException.Errorf("timeout value is negative")
	case !m.Holds(t, obj):
		return errNotOwner()
	case t.Interrupted(true):
		return core.InterruptedException.New()
	}
	t.Awaited = obj
	mon, err := m.inflateHeld(t, core.HandleAt(&t.Awaited))
	if err != nil {
		t.Awaited = core.Null
		return err
	}
	deadline, status := threads.Never, threads.Waiting
	if timeout > 0 {
		deadline, status = m.registry.After(timeout), threads.TimedWaiting
	}
	t.SetStatus(status)
	mon.lock.Lock()
	mon.waiters.Push(t)
	mon.MayHaveWaiters = 1
	if m.config.Detail >= Acquisitions && !mon.entry.Empty() {
		m.config.Observer.Released(t, *outermostRecord(t, t.Awaited))
	}
	mon.Owner.Store(0)
	mon.unlockAndWake(t)
	return t.AwaitSignalOrInterruptThen(deadline, m.steps.inWaitSet)
}

func (m *Monitors) wakeInWaitSet(t *threads.Thread, mon *monitor) error {
	switch {
	case !mon.waiters.Contains(t):
		return m.reenterNotified(t, mon)
	case t.Interrupted(false) || m.registry.Expired(t.Deadline()):
		mon.waiters.Remove(t)
		mon.entry.Push(t)
		return m.reenterUnnotified(t, mon)
	default:
		mon.lock.Unlock()
		return t.AwaitSignalOrInterruptThen(t.Deadline(), m.steps.inWaitSet)
	}
}

func (m *Monitors) reenterNotified(t *threads.Thread, mon *monitor) error {
	if m.claim(t, mon) {
		return nil
	}
	return t.AwaitSignalThen(m.steps.notified)
}

func (m *Monitors) reenterUnnotified(t *threads.Thread, mon *monitor) error {
	switch {
	case !m.claim(t, mon):
		return t.AwaitSignalThen(m.steps.unnotified)
	case t.Interrupted(true):
		return core.InterruptedException.New()
	default:
		return nil
	}
}

// inflateHeld returns the monitor, with its displaced mark, of an object that t has locked. Since the
// lock is t's own, that takes no handshake.
func (m *Monitors) inflateHeld(t *threads.Thread, obj core.Handle) (*monitor, error) {
	m.revokeOwn(t, obj.Ref())
	for m.mark(obj.Ref()).State() != heap.Inflated {
		if err := m.inflate(t, obj, InflatingToWait); err != nil {
			return nil, err
		}
	}
	m.deposit(t, obj.Ref())
	return m.table.at(m.mark(obj.Ref())), nil
}

// Notify is Object.notify. It picks the thread that has waited longest, and neither blocks nor polls.
func (m *Monitors) Notify(t *threads.Thread, obj core.Ref) error { return m.notify(t, obj, 1) }

// NotifyAll is Object.notifyAll. It neither blocks nor polls.
func (m *Monitors) NotifyAll(t *threads.Thread, obj core.Ref) error {
	return m.notify(t, obj, math.MaxInt)
}

func (m *Monitors) notify(t *threads.Thread, obj core.Ref, count int) error {
	if m.front != nil {
		return m.front.Notify(t, obj, count)
	}
	return m.notifyWaiters(t, obj, count)
}

// notifyWaiters moves waiters to the entry queue. Waking them now would only have them find the monitor taken.
func (m *Monitors) notifyWaiters(t *threads.Thread, obj core.Ref, count int) error {
	if !m.Holds(t, obj) {
		return errNotOwner()
	}
	mark := m.mark(obj)
	if mark.State() != heap.Inflated {
		return nil
	}
	mon := m.table.at(mark)
	mon.lock.Lock()
	defer mon.lock.Unlock()
	for ; count > 0 && !mon.waiters.Empty(); count-- {
		waiter := mon.waiters.Pop()
		waiter.SetStatus(threads.Blocked)
		mon.entry.Push(waiter)
	}
	if mon.waiters.Empty() {
		mon.MayHaveWaiters = 0
	}
	mon.updateNeedsWake()
	return nil
}
