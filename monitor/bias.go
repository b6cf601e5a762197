package monitor

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/threads"
)

// A bias names a thread and one of that thread's epochs. A thread can give up all its biases at once by
// starting a new epoch: they lapse, and whoever comes next takes each with one CAS. So no decision about
// a class needs more than a handshake with the owner of the object in hand, and the owner's fast path
// compares the mark with a word of its own. Epochs never repeat, so what has lapsed stays so.

// worthwhileInheritance is how many lapsed biases a thread must have taken to repay a handshake.
const worthwhileInheritance = 256

// ownPerForeign is how many revocations by the owner, each a walk of its stack, count as one with a handshake.
const ownPerForeign = 100

// Frames knows the locks that have no record: those of biased objects in compiled frames. The thread is
// the caller, or is stopped.
type Frames interface {
	// UnrecordedLocks visits the object of each such lock.
	UnrecordedLocks(t *threads.Thread, visit func(core.Ref))
	// HoldsUnrecorded reports whether there is such a lock of obj.
	HoldsUnrecorded(t *threads.Thread, obj core.Ref) bool
	// RecordLocks gives each such lock of obj a record with no displaced word.
	RecordLocks(t *threads.Thread, obj core.Ref)
}

// SetFrames is called before compiled code runs.
func (m *Monitors) SetFrames(f Frames) { m.frames = f }

// OmitsRecords reports whether compiled code keeps no record of the biased locks that it holds.
func (c Config) OmitsRecords() bool { return c.Detail < Acquisitions }

// InitClass sets the Prototype of a class that has no instance yet.
func (m *Monitors) InitClass(c *core.Class) {
	if m.config.NoBiasing {
		stopBiasing(c)
	} else if m.delay == nil || !m.delay.holdsBack(c) {
		startBiasing(c)
	}
}

func startBiasing(c *core.Class) { c.Prototype.Store(uint64(heap.BiasedMark(0, 0))) }

// stopBiasing reports whether the class had been biasing. Its instances lose their bias one by one.
func stopBiasing(c *core.Class) bool {
	return heap.Mark(c.Prototype.Swap(uint64(heap.UnlockedMark))) != heap.UnlockedMark
}

// isOwnBias reports whether a mark is biased to t in its present epoch.
func isOwnBias(t *threads.Thread, mark heap.Mark) bool { return uint64(mark|heap.AgeMask) == t.Bias }

// isKnownFree reports whether t knows that a biased mark, which is not its own bias, binds the object
// to nobody. The object is then unlocked, and anyone may replace the mark by a CAS.
func isKnownFree(t *threads.Thread, mark heap.Mark) bool {
	return mark.Owner() == 0 || mark.Owner() == t.ID || isInheritance(t, mark)
}

func isInheritance(t *threads.Thread, mark heap.Mark) bool {
	lapsed := heap.Mark(t.Lapsed)
	return mark.Owner() == lapsed.Owner() && mark.Epoch() < lapsed.Epoch()
}

// takeBias tries to bias to t an object whose bias is not t's own.
func (m *Monitors) takeBias(t *threads.Thread, obj core.Ref, mark heap.Mark) bool {
	if !isKnownFree(t, mark) || !m.mayBias(t, obj) {
		return false
	}
	if t.Bias == 0 {
		t.Bias = uint64(heap.BiasedMark(t.ID, 0) | heap.AgeMask)
	}
	if isInheritance(t, mark) {
		t.Inherited++
	}
	return m.replaceMark(obj, mark, heap.Mark(t.Bias).WithAge(mark.Age()))
}

func (m *Monitors) mayBias(t *threads.Thread, obj core.Ref) bool {
	return t.ID <= heap.MaxBiasOwner && heap.Mark(m.memory.ClassOf(obj).Prototype.Load()) != heap.UnlockedMark
}

func withoutBias(mark heap.Mark) heap.Mark { return heap.UnlockedMark.WithAge(mark.Age()) }

// revoke takes a step towards an object that is not biased, or whose bias is free. Other threads race
// with it and it may block, so callers read the mark again.
func (m *Monitors) revoke(t *threads.Thread, obj core.Handle) {
	mark := m.mark(obj.Ref())
	switch {
	case mark.State() != heap.Biased:
	case isOwnBias(t, mark):
		m.revokeOwn(t, obj.Ref())
	case isKnownFree(t, mark):
		m.rewrite(t, obj.Ref(), mark, withoutBias(mark), RevokingFree)
	default:
		m.revokeForeign(t, obj, mark)
	}
}

// revokeOwn revokes obj's bias if that is t's. A class stops biasing if this befalls its instances all the time.
func (m *Monitors) revokeOwn(t *threads.Thread, obj core.Ref) {
	if !m.unbias(t, t, obj) {
		return
	}
	class := m.memory.ClassOf(obj)
	history := &class.Bias
	switch count := int(history.OwnRevocations.Add(1)); {
	case count == 1:
		history.FirstOwn.Store(m.registry.Clock().Nanos())
	case count/ownPerForeign >= m.config.BulkRevokeThreshold:
		history.OwnRevocations.Store(0)
		if m.registry.Clock().Nanos()-history.FirstOwn.Load() < int64(m.config.BiasDecayTime) && stopBiasing(class) {
			m.announceBulk(t, class, BulkRevoke)
		}
	}
}

func (m *Monitors) revokeForeign(t *threads.Thread, obj core.Handle, mark heap.Mark) {
	class := m.memory.ClassOf(obj.Ref())
	inBulk := m.countRevocation(t, class)
	owner := m.registry.Lookup(mark.Owner())
	if owner == nil {
		t.Lapsed = uint64(heap.BiasedMark(mark.Owner(), heap.MaxEpoch))
		m.rewrite(t, obj.Ref(), mark, heap.BiasedMark(0, 0).WithAge(mark.Age()), RevokingEnded)
		return
	}
	if uint32(mark.Epoch()) >= owner.BiasEpoch.Load() {
		var renewed bool
		m.registry.Handshake(t, owner, func() { renewed = m.unbias(t, owner, obj.Ref()) && inBulk && m.renew(t, owner) })
		if renewed {
			m.announceBulk(t, class, BulkRebias)
		}
	}
	t.Lapsed = uint64(heap.BiasedMark(owner.ID, uint16(owner.BiasEpoch.Load())))
}

// unbias revokes obj's bias for t, and reports whether it was still that of owner, which is the caller
// or stopped. A lock that owner holds becomes lightweight. No other thread writes the mark of a bias
// that has not lapsed.
func (m *Monitors) unbias(t, owner *threads.Thread, obj core.Ref) bool {
	mark := m.mark(obj)
	if !isOwnBias(owner, mark) {
		return false
	}
	cause, updated := Revoking, withoutBias(mark)
	if t == owner {
		cause = RevokingOwn
	}
	if m.frames != nil && m.frames.HoldsUnrecorded(owner, obj) {
		m.frames.RecordLocks(owner, obj)
	}
	if record := outermostRecord(owner, obj); record != nil {
		record.Displaced, updated = uint64(updated), heap.LightMark(owner.ID)
	}
	return m.rewrite(t, obj, mark, updated, cause)
}

// renew starts a new epoch for owner, which is stopped, unless it has used them all. The objects that it
// has locked move to that epoch before anyone can learn that the last has lapsed.
func (m *Monitors) renew(t, owner *threads.Thread) bool {
	epoch := heap.Mark(owner.Bias).Epoch() + 1
	if epoch == heap.MaxEpoch { // kept for saying that every bias of an ended thread has lapsed
		return false
	}
	renewed := heap.BiasedMark(owner.ID, epoch)
	keep := func(obj core.Ref) {
		if mark := m.mark(obj); isOwnBias(owner, mark) {
			m.rewrite(t, obj, mark, renewed.WithAge(mark.Age()), BulkRebias)
		}
	}
	for _, record := range owner.Locks() {
		keep(record.Object)
	}
	if m.frames != nil {
		m.frames.UnrecordedLocks(owner, keep)
	}
	owner.Bias = uint64(renewed | heap.AgeMask)
	owner.BiasEpoch.Store(uint32(epoch))
	return true
}

// holdsBiased reports whether t has locked an object that is biased to it.
func (m *Monitors) holdsBiased(t *threads.Thread, obj core.Ref) bool {
	return newestRecord(t.Locks(), obj) >= 0 || m.frames != nil && m.frames.HoldsUnrecorded(t, obj)
}

// countRevocation records that an instance of c changes hands, and reports whether that has happened so
// often that its owner had better give up all its biases. If even that does not pay, c stops biasing.
func (m *Monitors) countRevocation(t *threads.Thread, c *core.Class) (inBulk bool) {
	history, now := &c.Bias, m.registry.Clock().Nanos()
	if last := history.LastBulk.Load(); last != 0 && now-last >= int64(m.config.BiasDecayTime) &&
		history.LastBulk.CompareAndSwap(last, 0) {
		history.Revocations.Store(0) // the last rebias has lasted, so start afresh
	}
	rebiasAt := uint32(m.config.BulkRebiasThreshold)
	if t.Inherited >= worthwhileInheritance && history.Revocations.Load() >= rebiasAt {
		history.Revocations.Store(rebiasAt - 1)
	}
	t.Inherited = 0
	count := history.Revocations.Add(1)
	if count == rebiasAt {
		history.LastBulk.Store(now)
	}
	if count < uint32(m.config.BulkRevokeThreshold) {
		return count >= rebiasAt
	}
	if stopBiasing(c) {
		m.announceBulk(t, c, BulkRevoke)
	}
	return true
}

func (m *Monitors) announceBulk(t *threads.Thread, c *core.Class, cause Cause) {
	if observer := m.config.Observer; observer != nil {
		observer.Bulk(t, c, cause)
	}
}
