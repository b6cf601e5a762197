package monitor

import (
	"sync"

	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/threads"
)

// maxLosses is how many times in a row a woken thread may find the monitor taken before an exit hands
// it over. Barging keeps the monitor busy, but alone it lets a thread that re-enters at once starve
// the others for ever.
const maxLosses = 8

// monitor is an inflated lock.
//
// An exit frees the monitor and wakes at most one thread of the entry queue, the successor, which then
// competes with any running thread. While a successor is on its way no other is woken, and exits stay
// on the fast path. In return the successor must not leave without setting NeedsWake anew and then
// either trying Owner or waking another.
type monitor struct {
	*Record
	mark heap.Mark // what the object's mark word holds

	lock           sync.Mutex // guards the rest, and stores to NeedsWake
	entry, waiters threads.Queue
	successor      *threads.Thread
	losses         int
}

// isIdle is for a stopper of the world. A thread that is inside one of the monitor's slow paths stops
// only as its owner, its successor or a member of a queue.
func (mon *monitor) isIdle() bool {
	return mon.Owner.Load() == 0 && mon.successor == nil && mon.entry.Empty() && mon.waiters.Empty()
}

// updateNeedsWake follows every change to the entry queue or the successor. The lock is held.
func (mon *monitor) updateNeedsWake() {
	var needed uint32
	if mon.successor == nil && !mon.entry.Empty() {
		needed = 1
	}
	if mon.NeedsWake.Load() != needed {
		mon.NeedsWake.Store(needed)
	}
}

// wakeSuccessor follows a release of the monitor.
func (mon *monitor) wakeSuccessor(t *threads.Thread) {
	mon.lock.Lock()
	mon.unlockAndWake(t)
}

// unlockAndWake releases the lock, and wakes a successor if one is needed. If another thread has taken
// the monitor meanwhile, that falls to its exit.
func (mon *monitor) unlockAndWake(t *threads.Thread) {
	var next *threads.Thread
	if mon.successor == nil && mon.Owner.Load() == 0 {
		next = mon.entry.Pop()
		mon.successor = next
		if next != nil && mon.losses >= maxLosses {
			mon.tryAcquire(next)
		}
		mon.updateNeedsWake()
	}
	mon.lock.Unlock()
	if next != nil {
		t.SignalNext(next)
	}
}

// contend is a [threads.Step] that gets t the monitor of t.Awaited, and a record. t is in none of its queues.
func (m *Monitors) contend(t *threads.Thread, mon *monitor) error {
	if m.spin(t, mon.Record) {
		push(t, t.Awaited, OwnsMonitor)
		return nil
	}
	mon.lock.Lock()
	mon.entry.Push(t)
	return m.enterQueued(t, mon)
}

func (m *Monitors) enterQueued(t *threads.Thread, mon *monitor) error {
	if !m.claim(t, mon) {
		return t.AwaitSignalThen(m.steps.entering)
	}
	push(t, t.Awaited, OwnsMonitor)
	return nil
}

// claim tries to get the monitor for t, which is in the entry queue or the successor. If it fails, t is to
// wait for a signal and try again. It is called with the monitor's lock, and releases it.
func (m *Monitors) claim(t *threads.Thread, mon *monitor) bool {
	if mon.successor == t && mon.Owner.Load() != t.OwnerBits && !mon.tryAcquire(t) {
		mon.lock.Unlock()
		won := m.spin(t, mon.Record)
		mon.lock.Lock()
		if !won {
			mon.successor = nil
			mon.losses++
			mon.entry.PushFront(t)
		}
	}
	if mon.Owner.Load() != t.OwnerBits {
		mon.updateNeedsWake()
		if !mon.tryAcquire(t) { // the owner may have left before it could see NeedsWake
			mon.lock.Unlock()
			t.SetStatus(threads.Blocked)
			return false
		}
	}
	mon.losses = 0
	mon.withdraw(t)
	mon.lock.Unlock()
	t.SetStatus(threads.Runnable)
	return true
}

// withdraw takes t out of every role but the owner's. The lock is held.
func (mon *monitor) withdraw(t *threads.Thread) {
	if mon.successor == t {
		mon.successor = nil
	}
	mon.entry.Remove(t)
	mon.waiters.Remove(t)
	mon.updateNeedsWake()
}

// giveUp lets an abandoned thread leave, passing on its turn or the monitor that it was handed. It is
// called with the lock, releases it, and returns the error.
func (mon *monitor) giveUp(t *threads.Thread, err error) error {
	mon.withdraw(t)
	mon.Owner.CompareAndSwap(t.OwnerBits, 0)
	mon.unlockAndWake(t)
	t.SetStatus(threads.Runnable)
	return err
}
