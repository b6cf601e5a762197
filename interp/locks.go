package interp

import (
	"iter"
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
)

// HeldLock is a lock that a compiled activation holds.
type HeldLock struct {
	// Object is null if the compiler has removed it.
	Object  core.Ref
	Keeping Keeping
}

// Keeping says how the holding of a lock is known.
type Keeping uint8

// The ways of keeping a lock.
const (
	Recorded   Keeping = iota // on the lock stack
	Unrecorded                // only to the frame, because the object is biased
	Elided                    // it was never taken: the object is removed, or the same frame holds it already
)

// StackWithLocks is like [Machine.Stack], and gives the objects that each activation has locked, oldest
// first. The slice is reused.
func (m *Machine) StackWithLocks(t *threads.Thread) iter.Seq2[Activation, []core.Ref] {
	return func(yield func(Activation, []core.Ref) bool) {
		var objects []core.Ref
		records := t.Locks()
		yieldObjects := func(a Activation) bool {
			more := yield(a, slices.DeleteFunc(objects, func(r core.Ref) bool { return r == core.Null }))
			objects = objects[:0]
			return more
		}
		compiled := func(a Activation, locks []HeldLock) bool {
			for _, lock := range locks {
				if objects = append(objects, lock.Object); lock.Keeping == Recorded && len(records) > 0 {
					records = records[:len(records)-1]
				}
			}
			return yieldObjects(a)
		}
		for f := Top(t); f != nil && core.AddrOf(f) != t.StackBase; {
			if f.Type == Compiled {
				f = m.compiler.Holders(f, compiled)
				continue
			}
			if f.Type != Entry {
				first := min(len(records), f.firstLock())
				for _, record := range records[first:] {
					objects = append(objects, record.Object)
				}
				if records = records[:first]; !yieldObjects(m.activation(f)) {
					return
				}
			}
			f = f.caller()
		}
	}
}

func (f *Frame) firstLock() int { return int(f.Locks / core.LockRecordSize) }

// UnrecordedLocks implements [monitor.Frames].
func (m *Machine) UnrecordedLocks(t *threads.Thread, visit func(core.Ref)) {
	compiled := func(_ Activation, locks []HeldLock) bool {
		for _, lock := range locks {
			if lock.Keeping == Unrecorded {
				visit(lock.Object)
			}
		}
		return true
	}
	for f := Top(t); f != nil && core.AddrOf(f) != t.StackBase; {
		if f.Type == Compiled {
			f = m.compiler.Holders(f, compiled)
		} else {
			f = f.caller()
		}
	}
}

// HoldsUnrecorded implements [monitor.Frames].
func (m *Machine) HoldsUnrecorded(t *threads.Thread, obj core.Ref) (holds bool) {
	for f := Top(t); !holds && core.AddrOf(f) != t.StackBase; {
		if f.Type == Compiled {
			f, holds = m.compiler.FindUnrecorded(f, obj)
		} else {
			f = f.caller()
		}
	}
	return holds
}

// RecordLocks implements [monitor.Frames]. Each record goes where the acquisition would have put it, and
// those of newer frames move up.
func (m *Machine) RecordLocks(t *threads.Thread, obj core.Ref) {
	missing := 0
	m.UnrecordedLocks(t, func(held core.Ref) {
		if held == obj {
			missing++
		}
	})
	unmoved := len(t.Locks())
	records := t.ExtendLocks(missing)
	moveFrom := func(first int) {
		first = max(0, min(first, unmoved)) // native code may have locked and unlocked across frames
		copy(records[first+missing:], records[first:unmoved])
		unmoved = first
	}
	compiled := func(_ Activation, locks []HeldLock) bool {
		for _, lock := range slices.Backward(locks) {
			if lock.Keeping == Recorded {
				moveFrom(unmoved - 1)
			} else if lock == (HeldLock{obj, Unrecorded}) {
				missing--
				records[unmoved+missing] = core.LockRecord{Object: obj}
			}
		}
		return missing > 0
	}
	for f := Top(t); missing > 0; {
		if f.Type == Compiled {
			f = m.compiler.Holders(f, compiled)
			continue
		}
		moveFrom(f.firstLock())
		f.Locks += uint32(missing) * core.LockRecordSize
		f = f.caller()
	}
}
