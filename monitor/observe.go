package monitor

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/threads"
)

// Detail is how much an [Observer] is told. Each level includes those before it.
type Detail uint8

// The levels of detail.
const (
	// SlowPaths is what happens in Go anyway, so generated code is as it is with no observer.
	SlowPaths Detail = iota
	// Acquisitions obliges the compiler to use a [Counter] or call Enter for each, and to count those that it removes.
	Acquisitions
	// Marks obliges it to remove none, to call Enter for each, and Exit for each record that has a displaced word.
	Marks
)

// Observer is told what locks do. No method may block, poll or allocate in the Java heap. The thread in
// a call is the one whose instruction is the cause, and its stack stands still.
type Observer interface {
	// Entering precedes an acquisition. What it returns goes into the lock record.
	Entering(t *threads.Thread, obj core.Ref) core.LockSite
	// Entered follows one that succeeded.
	Entered(t *threads.Thread, record *core.LockRecord, form Form)
	// CounterAt is asked by the compiler, on any goroutine, for the index of an instruction's Counter.
	CounterAt(method *core.Method, bci int) int
	// CounterOfRemoved is like CounterAt for acquisitions that the code leaves out, of instances of c or of
	// a subclass. The code adds one to that Counter's first count for each.
	CounterOfRemoved(method *core.Method, bci int, c *core.Class) int
	// Released tells that t has given up a monitor, whose outermost record this is, and is about to wake a
	// thread that is blocked on it.
	Released(t *threads.Thread, record core.LockRecord)
	// Spun tells how a running thread's spinning for t.Awaited ended, and how many pauses it took.
	Spun(t *threads.Thread, won bool, pauses int)
	// Changed tells of a write to a mark word. Unless the object is followed, those that a fast path
	// makes are left out, and two may be told in the wrong order.
	Changed(Change)
	// Bulk tells that the revocations of a class have led to a BulkRebias or a BulkRevoke.
	Bulk(t *threads.Thread, c *core.Class, cause Cause)
	// Follows reports whether every change to an object's mark is wanted, in order. It may be true
	// only at the detail of Marks.
	Follows(obj core.Ref) bool
}

// Form is the way in which an acquisition got its lock.
type Form uint8

// The forms.
const (
	OwnBias   Form = iota // the object was biased to the thread already
	FirstBias             // it was biased to nobody
	Rebias                // its bias was of an earlier epoch
	Lightweight
	Monitor
	FormCount
)

// Change is a write to a mark word.
type Change struct {
	// Thread is nil for a deflation.
	Thread   *threads.Thread
	Object   core.Ref
	From, To heap.Mark
	Cause    Cause
}

// Cause is the reason for a [Change].
type Cause uint8

// The causes.
const (
	Locking Cause = iota
	Unlocking
	Hashing
	Revoking      // a bias that another thread held, by a handshake with it
	RevokingOwn   // for wait or a hash
	RevokingEnded // the bias of a thread that has ended
	RevokingFree  // a bias that nobody held
	BulkRebias
	BulkRevoke
	InflatingToEnter
	InflatingToWait
	InflatingToHash
	Deflating
)

var causes = [...]string{
	Locking: "enter", Unlocking: "exit", Hashing: "hash",
	Revoking: "revoke by handshake", RevokingOwn: "revoke own bias", RevokingEnded: "revoke from ended thread",
	RevokingFree: "drop unheld bias", BulkRebias: "bulk rebias", BulkRevoke: "bulk revoke",
	InflatingToEnter: "inflate to enter", InflatingToWait: "inflate to wait", InflatingToHash: "inflate to hash",
	Deflating: "deflate",
}

func (c Cause) String() string { return causes[c] }

// rewrite is the CAS on a mark word of every path but the fast ones.
func (m *Monitors) rewrite(t *threads.Thread, obj core.Ref, old, updated heap.Mark, cause Cause) bool {
	observer := m.config.Observer
	if observer == nil {
		return m.replaceMark(obj, old, updated)
	}
	if observer.Follows(obj) {
		m.order.Lock()
		defer m.order.Unlock()
	}
	replaced := m.replaceMark(obj, old, updated)
	if replaced {
		observer.Changed(Change{t, obj, old, updated, cause})
	}
	return replaced
}

// enterObserved is Enter at the detail of Acquisitions.
func (m *Monitors) enterObserved(t *threads.Thread, obj core.Ref) error {
	site := m.config.Observer.Entering(t, obj)
	mark, entered := m.tryEnterObserved(t, obj)
	if !entered {
		var err error
		mark, err = m.enterSlowly(t, obj)
		if err = t.Finish(err); err != nil {
			return err
		}
	}
	record := core.At[core.LockRecord](t.LockTop - core.LockRecordSize)
	record.Site = site
	m.config.Observer.Entered(t, record, m.formOf(t, record.Object, mark))
	return nil
}

// tryEnterObserved is TryEnter for a slow path or an observer. It also returns the mark that it found.
func (m *Monitors) tryEnterObserved(t *threads.Thread, obj core.Ref) (found heap.Mark, entered bool) {
	if m.config.Detail < Marks || !m.config.Observer.Follows(obj) {
		found = m.mark(obj)
		return found, m.tryEnter(t, obj, found)
	}
	m.order.Lock()
	defer m.order.Unlock()
	found = m.mark(obj)
	entered = m.tryEnter(t, obj, found)
	if updated := m.mark(obj); updated != found {
		m.config.Observer.Changed(Change{t, obj, found, updated, Locking})
	}
	return found, entered
}

// formOf names the acquisition that t has just made of an object that had the given mark.
func (m *Monitors) formOf(t *threads.Thread, obj core.Ref, found heap.Mark) Form {
	switch state := found.State(); {
	case state == heap.Inflated:
		return Monitor
	case state != heap.Biased:
		return Lightweight
	case found.Owner() == 0:
		return FirstBias
	case found.Owner() == t.ID && found == m.mark(obj):
		return OwnBias
	default:
		return Rebias
	}
}

// unlockObserved is unlock at the detail of Marks.
func (m *Monitors) unlockObserved(t *threads.Thread, record core.LockRecord) {
	if record.Displaced == OwnsMonitor || !m.rewrite(t, record.Object, heap.LightMark(t.ID), heap.Mark(record.Displaced), Unlocking) {
		m.unlock(t, record)
	}
}

// wakeAfter follows the release of a monitor that needs a wake.
func (m *Monitors) wakeAfter(t *threads.Thread, record core.LockRecord, mon *monitor) {
	if m.config.Detail >= Acquisitions {
		m.config.Observer.Released(t, record)
	}
	mon.wakeSuccessor(t)
}
