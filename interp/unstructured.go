package interp

import (
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
)

// Native code may take a lock in one call and release it in another. In between, its record lies at the
// bottom of the lock stack, where it belongs to no frame.

// DetachLocks puts there the locks that the native method on top of the stack has taken and not released.
func (m *Machine) DetachLocks(t *threads.Thread) {
	first := Top(t).firstLock()
	if m.Method(Top(t).Method).Access.Has(core.AccSynchronized) {
		first++
	}
	for records := t.Locks(); first < len(records); first++ {
		newest := records[len(records)-1]
		copy(records[1:], records)
		records[0] = newest
		keepDisplacedOldest(records, newest.Object)
		m.shiftFrames(t, 0, 1)
	}
}

// ReattachLock gives such a lock on obj, if there is one, to the native method that is about to release it.
func (m *Machine) ReattachLock(t *threads.Thread, obj core.Ref) {
	if t.SP == t.StackBase {
		return
	}
	records, isOfObject := t.Locks(), func(r core.LockRecord) bool { return r.Object == obj }
	oldest := slices.IndexFunc(records, isOfObject)
	if oldest < 0 || slices.ContainsFunc(records[Top(t).firstLock():], isOfObject) {
		return
	}
	lifted := records[oldest]
	copy(records[oldest:], records[oldest+1:])
	records[len(records)-1] = lifted
	keepDisplacedOldest(records, obj)
	m.shiftFrames(t, oldest+1, -1)
}

// keepDisplacedOldest restores the rule that only the oldest record of an object has something to undo.
func keepDisplacedOldest(records []core.LockRecord, obj core.Ref) {
	var oldest *core.LockRecord
	for i := range records {
		if r := &records[i]; r.Object == obj && oldest == nil {
			oldest = r
		} else if r.Object == obj && r.Displaced != 0 {
			oldest.Displaced, r.Displaced = r.Displaced, 0
		}
	}
}

// shiftFrames tells the frames whose locks start at or after an index that these have moved.
func (m *Machine) shiftFrames(t *threads.Thread, from, by int) {
	for f := Top(t); core.AddrOf(f) != t.StackBase; {
		if f.Type == Compiled {
			f = m.compiler.Activations(f, func(Activation) bool { return true })
			continue
		}
		if f.firstLock() >= from {
			f.Locks += uint32(by * core.LockRecordSize)
		}
		f = f.caller()
	}
}
