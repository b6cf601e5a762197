package jit

import (
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/interp"
	"github.com/weft-jvm/weft/threads"
)

// A compiled frame has a record on the lock stack only for a lock that it has really taken, of an object
// that is not biased. Its site says where the object of every lock is.

// omitsRecord reports whether compiled code holds an object's lock without a record.
func (c *Compiler) omitsRecord(object core.Ref) bool {
	return c.omitsRecords && heap.Mark(heap.MarkOf(c.Memory, object).Load()).State() == heap.Biased
}

// dropRecords removes, of the newest n lock records, those that compiled code does without.
func (c *Compiler) dropRecords(t *threads.Thread, n int) {
	all := t.Locks()
	kept := slices.DeleteFunc(all[len(all)-n:], func(r core.LockRecord) bool { return c.omitsRecord(r.Object) })
	t.LockTop -= core.Addr(n-len(kept)) * core.LockRecordSize
}

// appendLocks appends the sources of a site's locks, oldest first.
func (s *site) appendLocks(locks []source) []source {
	if innermost := s.scope.Get(); innermost != nil && innermost.involved {
		return innermost.appendLocks(locks, s.values.All()[int(s.values.Len)-innermost.allValues():])
	}
	return locks
}

// allValues counts the values of a scope and of those around it.
func (s *scope) allValues() (n int) {
	for ; s != nil; s = s.outer.Get() {
		n += int(s.values)
	}
	return n
}

func (s *scope) appendLocks(locks, values []source) []source {
	if outer := s.outer.Get(); outer != nil {
		locks = outer.appendLocks(locks, values[s.values:])
	}
	return append(locks, values[s.values-s.locks:s.values]...)
}

// appendHeld appends what each of a frame's locks stands for to an empty slice.
func (c *Compiler) appendHeld(held []interp.HeldLock, f frame, locks []source) []interp.HeldLock {
	for _, from := range locks {
		lock := interp.HeldLock{Keeping: interp.Elided}
		switch from & sourceKind {
		case fromRemoved:
		case fromLock:
			lock.Object = held[from&sourceIndex].Object
		default:
			if lock = (interp.HeldLock{Object: c.fetch(f, from).Ref()}); c.omitsRecord(lock.Object) {
				lock.Keeping = interp.Unrecorded
			}
		}
		held = append(held, lock)
	}
	return held
}

// Holders implements [interp.Compiler].
func (c *Compiler) Holders(segment *interp.Frame, yield func(interp.Activation, []interp.HeldLock) bool) *interp.Frame {
	var few [16]source
	var held []interp.HeldLock
	f := c.newest(segment)
	for ; f.site != nil; f = c.caller(f) {
		held = c.appendHeld(held[:0], f, f.site.appendLocks(few[:0]))
		for s := f.site.scope.Get(); s != nil; s = s.outer.Get() {
			first := len(held) - int(s.locks)
			if !yield(interp.Activation{Method: c.Method(s.method), BCI: int(s.bci)}, held[first:]) {
				return nil
			}
			held = held[:first]
		}
	}
	return f.under()
}

// FindUnrecorded implements [interp.Compiler]. Unlike Holders it allocates nothing, and so suits a notify.
func (c *Compiler) FindUnrecorded(segment *interp.Frame, object core.Ref) (under *interp.Frame, found bool) {
	var few [16]source
	f := c.newest(segment)
	for ; f.site != nil; f = c.caller(f) {
		for _, from := range f.site.appendLocks(few[:0]) {
			if kind := from & sourceKind; kind != fromRemoved && kind != fromLock && c.fetch(f, from).Ref() == object && c.omitsRecord(object) {
				return nil, true
			}
		}
	}
	return f.under(), false
}

// recordLocks gives every lock of a frame that is being deoptimised a record, under the newest acquired
// ones, and returns their sources. The record of a removed object is blank.
func (c *Compiler) recordLocks(t *threads.Thread, f frame, acquired int) []source {
	locks := f.site.appendLocks(nil)
	held, missing := c.appendHeld(nil, f, locks), 0
	for _, lock := range held {
		if lock.Keeping != interp.Recorded {
			missing++
		}
	}
	if missing == 0 {
		return locks
	}
	unmoved := len(t.Locks()) - acquired
	records := t.ExtendLocks(missing)
	copy(records[unmoved+missing:], records[unmoved:])
	for _, lock := range slices.Backward(held) {
		if lock.Keeping == interp.Recorded {
			unmoved--
			records[unmoved+missing] = records[unmoved]
		} else {
			missing--
			records[unmoved+missing] = core.LockRecord{Object: lock.Object}
		}
	}
	return locks
}
