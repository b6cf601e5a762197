package monitor

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/threads"
)

// InitClass sets the Prototype and BiasPattern of a class that has no instance yet.
func (m *Monitors) InitClass(c *core.Class) {
	if m.config.NoBiasing {
		stopBiasing(c)
	} else if m.delay == nil || !m.delay.holdsBack(c) {
		setEpoch(c, 0)
	}
}

func setEpoch(c *core.Class, epoch uint8) {
	pattern := heap.BiasedMark(0, epoch)
	c.Prototype.Store(uint64(pattern))
	c.BiasPattern.Store(uint64(pattern))
}

func stopBiasing(c *core.Class) {
	c.Prototype.Store(uint64(heap.UnlockedMark))
	c.BiasPattern.Store(NoBias)
}

// isBiasHeld reports whether a biased mark binds the object to a thread. If not, the object is unlocked
// and anyone may replace the mark by a CAS.
func isBiasHeld(mark, pattern heap.Mark) bool {
	return pattern != NoBias && mark.Owner() != 0 && mark.Epoch() == pattern.Epoch()
}

// isBiasFree reports whether a biased mark may be taken for another thread.
func isBiasFree(mark, pattern heap.Mark) bool { return pattern != NoBias && !isBiasHeld(mark, pattern) }

func withoutBias(mark heap.Mark) heap.Mark { return heap.UnlockedMark.WithAge(mark.Age()) }

// revoke takes a step towards an object that is not biased, or whose bias is free. Other threads race
// with it and it may block, so callers read the mark again.
func (m *Monitors) revoke(t *threads.Thread, obj core.Handle) {
	mark, class := m.mark(obj.Ref()), m.memory.ClassOf(obj.Ref())
	if mark.State() != heap.Biased {
		return
	}
	if !isBiasHeld(mark, heap.Mark(class.BiasPattern.Load())) {
		m.rewrite(t, obj.Ref(), mark, withoutBias(mark), RevokingFree)
		return
	}
	if mark.Owner() == t.ID {
		m.unbias(t, t, obj.Ref())
		return
	}
	m.countRevocation(t, class)
	// A bulk operation may have freed the bias. A rebias does not if the object is locked.
	mark = m.mark(obj.Ref())
	if mark.State() != heap.Biased || !isBiasHeld(mark, heap.Mark(class.BiasPattern.Load())) {
		return
	}
	if owner := m.registry.Lookup(mark.Owner()); owner != nil {
		m.registry.Handshake(t, owner, func() { m.unbias(t, owner, obj.Ref()) })
	} else {
		m.rewrite(t, obj.Ref(), mark, heap.BiasedMark(0, mark.Epoch()).WithAge(mark.Age()), RevokingEnded)
	}
}

// unbias revokes obj's bias for t, if it is still towards owner, which is the caller or stopped. A lock
// that owner holds becomes lightweight.
func (m *Monitors) unbias(t, owner *threads.Thread, obj core.Ref) {
	mark := m.mark(obj)
	if mark.State() != heap.Biased || mark.Owner() != owner.ID {
		return
	}
	cause := Revoking
	if t == owner {
		cause = RevokingOwn
	}
	if record := outermostRecord(owner, obj); record != nil {
		m.lighten(t, owner, record, cause)
	} else {
		m.rewrite(t, obj, mark, withoutBias(mark), cause) // loses only if the epoch has moved on
	}
}

// lighten turns the biased lock of which record is the outermost into a lightweight one. No other
// thread writes the mark of a bias that is held.
func (m *Monitors) lighten(t, owner *threads.Thread, record *core.LockRecord, cause Cause) {
	mark := m.mark(record.Object)
	record.Displaced = uint64(withoutBias(mark))
	m.rewrite(t, record.Object, mark, heap.LightMark(owner.ID), cause)
}

// countRevocation records that an instance of c changes hands. When that has happened often it deals
// with all instances at once.
func (m *Monitors) countRevocation(t *threads.Thread, c *core.Class) {
	history, now := &c.Bias, m.registry.Clock().Nanos()
	if last := history.LastBulk.Load(); last != 0 && now-last >= int64(m.config.BiasDecayTime) &&
		history.LastBulk.CompareAndSwap(last, 0) {
		history.Revocations.Store(0) // the last rebias has paid off, so another may follow
	}
	switch count := int(history.Revocations.Add(1)); {
	case count >= m.config.BulkRevokeThreshold:
		m.registry.StopTheWorld(t, "bulk revoke bias", func(w *threads.World) { m.bulkRevoke(t, w, c) })
	case count == m.config.BulkRebiasThreshold:
		history.LastBulk.Store(now)
		m.registry.StopTheWorld(t, "bulk rebias", func(w *threads.World) { m.bulkRebias(t, w, c) })
	}
}

// bulkRebias frees the bias of every instance of c that is not locked, by starting a new epoch. When
// the epoch wraps round, an old bias comes back to life, which costs no more than a revocation.
func (m *Monitors) bulkRebias(t *threads.Thread, w *threads.World, c *core.Class) {
	pattern := heap.Mark(c.BiasPattern.Load())
	if pattern == NoBias {
		return
	}
	epoch := pattern.Epoch() + 1
	setEpoch(c, epoch)
	m.announceBulk(t, c, BulkRebias)
	m.eachBiasedLock(w, c, func(owner *threads.Thread, record *core.LockRecord) {
		mark := m.mark(record.Object)
		if renewed := heap.BiasedMark(owner.ID, epoch).WithAge(mark.Age()); renewed != mark {
			m.rewrite(t, record.Object, mark, renewed, BulkRebias)
		}
	})
}

// bulkRevoke ends biasing for c. Instances that are not locked lose their bias when next touched.
func (m *Monitors) bulkRevoke(t *threads.Thread, w *threads.World, c *core.Class) {
	if c.BiasPattern.Load() != NoBias {
		stopBiasing(c)
		m.announceBulk(t, c, BulkRevoke)
		m.eachBiasedLock(w, c, func(owner *threads.Thread, record *core.LockRecord) { m.lighten(t, owner, record, BulkRevoke) })
	}
}

func (m *Monitors) announceBulk(t *threads.Thread, c *core.Class, cause Cause) {
	if observer := m.config.Observer; observer != nil {
		observer.Bulk(t, c, cause)
	}
}

// eachBiasedLock visits each thread's records, oldest first, for instances of c that are still biased.
func (m *Monitors) eachBiasedLock(w *threads.World, c *core.Class, visit func(*threads.Thread, *core.LockRecord)) {
	for t := range w.All() {
		locks := t.Locks()
		for i := range locks {
			if obj := locks[i].Object; m.memory.ClassOf(obj) == c && m.mark(obj).State() == heap.Biased {
				visit(t, &locks[i])
			}
		}
	}
}
