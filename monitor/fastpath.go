package monitor

// The fast paths, as generated code and TryEnter and TryExit perform them. A fast path succeeds or
// declines; it never blocks, and no safepoint lies inside one. "slow" means Enter or Exit, with nothing
// changed. Every step that is left out of an implementation may be replaced by "slow".
//
// Enter, of an object that is not null:
//
//	if t.LockTop >= t.LockLimit: slow
//	mark = obj.mark
//	if mark | age bits == t.Bias: push {obj, 0}                     biased to this thread
//	if mark&0b111 == 0b101:                                         biased to nobody, or lapsed
//	    if class.Prototype & t.Bias & 0b100 == 0: slow
//	    if mark's owner is neither 0 nor t:
//	        if it is not t.Lapsed's owner, or mark >= t.Lapsed: slow
//	        t.Inherited++
//	    CAS(obj.mark, mark, t.Bias with mark's age) or slow; push {obj, 0}
//	if mark&0b111 == 0b001:                                         unlocked; with HeavyMonitors, slow
//	    CAS(obj.mark, mark, t.OwnerBits) or slow; push {obj, mark}
//	if mark == t.OwnerBits: push {obj, 0}                           lightweight, recursive
//	if mark&0b11 == 0b10:                                           inflated
//	    monitor = origin + core.MonitorsStart + (mark>>IndexShift)<<RecordShift
//	    if monitor.Owner == t.OwnerBits: push {obj, 0}
//	    else: CAS(monitor.Owner, 0, t.OwnerBits) or slow; push {obj, OwnsMonitor}
//	otherwise slow
//
// Exit. Only the record decides, so a biased or recursive exit does not read the mark word:
//
//	if t.LockTop == t.LockBase or top.Object != obj: slow
//	if top.Displaced == 0: pop                                      biased, or recursive in any state
//	if top.Displaced == OwnsMonitor:
//	    pop; XCHG(monitor.Owner, 0); if monitor.NeedsWake != 0: WakeSuccessor
//	otherwise CAS(obj.mark, t.OwnerBits, top.Displaced) or slow; pop
//
// Compiled code leaves out the record of a biased object, and with it the test of LockLimit. Its exit does
// nothing if the mark still has bit 0b100. If it has not, the revocation has made the record from the
// frame's state (see Frames). An object never becomes biased again, so the two always agree.
//
// The exchange is a full fence. Its partner is the store to NeedsWake by a thread that is about to
// block, which then tries Owner once more: one of the two sees the other.
//
// Revocation and inflation rewrite the Displaced word of a stopped thread's records, so it must be
// read afresh after every safepoint.
//
// An observer may rule out these fast paths; see Detail.

import (
	"sync/atomic"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/threads"
)

// Record holds the words of an inflated monitor that lie outside Go's heap. It fills a cache line.
type Record struct {
	// Owner is the OwnerBits of the thread that holds the monitor, or zero.
	Owner atomic.Uint64
	// NeedsWake is not zero while threads are blocked on entry and none has been woken to try again.
	NeedsWake atomic.Uint32
	// Object is whose monitor this is. It is weak.
	Object core.Ref
	// Displaced is the object's unlocked mark, or zero while that is still in Owner's lock record.
	Displaced atomic.Uint64

	// MayHaveWaiters is zero only if the wait set is empty. It is the owner's.
	MayHaveWaiters uint64

	spin spinHistory
	_    [16]byte
}

// The layout that generated code relies on.
const (
	// IndexShift is where an inflated mark holds its monitor's index.
	IndexShift = heap.MonitorShift
	// RecordShift is the base-two logarithm of the size of a Record.
	RecordShift = 6
	// OwnerOffset and NeedsWakeOffset locate a Record's 64-bit Owner and 32-bit NeedsWake.
	OwnerOffset     = 0
	NeedsWakeOffset = 8
	// MayHaveWaitersOffset locates that 64-bit word.
	MayHaveWaitersOffset = 24

	// OwnsMonitor is the Displaced word of the outermost acquisition of an inflated monitor. It is
	// even, and every mark that can be displaced is odd.
	OwnsMonitor = 0b10
)

// TryEnter locks obj if that takes no waiting and no other thread's help. No observer is told.
func (m *Monitors) TryEnter(t *threads.Thread, obj core.Ref) bool {
	return m.tryEnter(t, obj, m.mark(obj))
}

// tryEnter is TryEnter once the mark has been read.
func (m *Monitors) tryEnter(t *threads.Thread, obj core.Ref, mark heap.Mark) bool {
	if t.LockTop >= t.LockLimit {
		return false
	}
	var displaced uint64
	switch mark.State() {
	case heap.Biased:
		if !isOwnBias(t, mark) && !m.takeBias(t, obj, mark) {
			return false
		}
	case heap.Unlocked:
		if m.config.HeavyMonitors || !m.replaceMark(obj, mark, heap.LightMark(t.ID)) {
			return false
		}
		displaced = uint64(mark)
	case heap.Light:
		if mark != heap.LightMark(t.ID) {
			return false
		}
	default:
		if record := m.table.record(mark); record.Owner.Load() != t.OwnerBits {
			if !record.tryAcquire(t) {
				return false
			}
			displaced = OwnsMonitor
		}
	}
	push(t, obj, displaced)
	return true
}

// TryExit unlocks obj if its record is the newest on the lock stack. No observer is told.
func (m *Monitors) TryExit(t *threads.Thread, obj core.Ref) bool {
	top := core.At[core.LockRecord](t.LockTop - core.LockRecordSize)
	if t.LockTop == t.LockBase || top.Object != obj {
		return false
	}
	t.LockTop -= core.LockRecordSize
	if top.Displaced != 0 {
		m.unlock(t, *top)
	}
	return true
}

// WakeSuccessor finishes an exit that has just popped its record and found NeedsWake set. It neither
// blocks nor polls.
func (m *Monitors) WakeSuccessor(t *threads.Thread) {
	record := *core.At[core.LockRecord](t.LockTop)
	if mark := m.mark(record.Object); mark.State() == heap.Inflated {
		m.wakeAfter(t, record, m.table.at(mark))
	}
}

func push(t *threads.Thread, obj core.Ref, displaced uint64) {
	*core.At[core.LockRecord](t.LockTop) = core.LockRecord{Object: obj, Displaced: displaced}
	t.LockTop += core.LockRecordSize
}

func (r *Record) tryAcquire(t *threads.Thread) bool {
	return r.Owner.Load() == 0 && r.Owner.CompareAndSwap(0, uint64(heap.LightMark(t.ID))) // t may be waiting, and its block moving
}

func (r *Record) ownerID() core.ThreadID { return core.ThreadID(r.Owner.Load() >> threads.OwnerShift) }
