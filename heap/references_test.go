package heap

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
)

// refer does what the constructor of a Reference does.
func (f *fixture) refer(c *core.Class, referent core.Handle) core.Handle {
	r := f.must(f.NewObject(f.main, c))
	f.StoreRef(r, referentAt, referent.Ref())
	f.touch(r)
	return f.hold(r)
}

// touch does what SoftReference.get does.
func (f *fixture) touch(soft core.Ref) {
	f.Store(soft, timestampAt, core.Long, f.Load(f.Root(f.owner.Mirror), clockAt, core.Long))
}

func (f *fixture) referentOf(reference core.Handle) core.Ref {
	return f.LoadRef(reference.Ref(), referentAt)
}

// takePending takes the pending list apart as the Reference Handler does.
func (f *fixture) takePending() (got []core.Ref) {
	for r := f.TakePendingReferences(); r != core.Null; {
		got = append(got, r)
		next := f.LoadRef(r, discoveredAt)
		f.StoreRef(r, discoveredAt, core.Null)
		r = next
	}
	return got
}

func (f *fixture) assertPending(want ...core.Handle) {
	assert.Equal(f.t, len(want) > 0, f.HasPendingReferences())
	var wanted []core.Ref
	for _, reference := range want {
		wanted = append(wanted, reference.Ref())
	}
	assert.ElementsMatch(f.t, wanted, f.takePending())
}

func TestWeakAndPhantomAreClearedOnce(t *testing.T) {
	underEachCollector(t, small, func(t *testing.T, f *fixture, collect func()) {
		target := f.hold(f.newNode(f.main, 1))
		weak, phantom := f.refer(f.weak, target), f.refer(f.phantom, target)
		f.refer(f.weak, target).Set(core.Null) // a dead reference is never enqueued
		collect()
		assert.Equal(t, target.Ref(), f.referentOf(weak))
		assert.Equal(t, target.Ref(), f.referentOf(phantom))
		f.assertPending()

		target.Set(core.Null)
		collect()
		assert.Zero(t, f.referentOf(weak))
		assert.Zero(t, f.referentOf(phantom))
		collect() // the list survives until the handler comes
		f.assertPending(weak, phantom)
		collect()
		f.assertPending()
	})
}

func TestFinalizationComesBetweenWeakAndPhantom(t *testing.T) {
	underEachCollector(t, small, func(t *testing.T, f *fixture, collect func()) {
		target, inner := f.hold(f.growTree(f.main, 3)), f.hold(core.Null)
		inner.Set(f.LoadRef(target.Ref(), leftAt))
		weak, phantom := f.refer(f.weak, target), f.refer(f.phantom, inner)
		outerFinal, innerFinal := f.refer(f.final, target), f.refer(f.final, inner)
		table := &watcher{objects: []core.Ref{target.Ref()}}
		f.AddWeakTable(table)
		target.Set(core.Null)
		inner.Set(core.Null)

		collect()
		f.assertPending(weak, outerFinal, innerFinal)
		collect()
		f.assertPending()
		assert.True(t, f.isTree(f.referentOf(outerFinal), 3))
		assert.Equal(t, f.referentOf(innerFinal), f.referentOf(phantom))
		assert.Equal(t, f.referentOf(outerFinal), table.objects[0])

		f.StoreRef(outerFinal.Ref(), referentAt, core.Null)
		f.StoreRef(innerFinal.Ref(), referentAt, core.Null)
		collect()
		f.assertPending(phantom)
	})
}

func TestSoftReferencesGoLeastRecentlyUsedFirst(t *testing.T) {
	underEachCollector(t, small, func(t *testing.T, f *fixture, collect func()) {
		target := f.hold(f.newNode(f.main, 1))
		idle, behindIdle := f.refer(f.soft, target), f.refer(f.weak, target)
		target.Set(f.newNode(f.main, 2))
		used := f.refer(f.soft, target)
		target.Set(core.Null)

		f.clock.skip(time.Hour)
		collect()
		f.assertPending()
		f.touch(used.Ref())
		collect()
		f.assertPending(idle, behindIdle)
		assert.EqualValues(t, 2, f.stamp(f.referentOf(used)))
	})
}

func TestSoftReferencesAreClearedBeforeOutOfMemory(t *testing.T) {
	f := newFixture(t, Config{MaxSize: 4 * mb, Verify: true})
	target := f.hold(core.Null)
	var last core.Handle
	for range 100 {
		target.Set(f.newBytes(100 * kb))
		last = f.refer(f.soft, target)
	}
	target.Set(core.Null)
	f.collectFull()
	require.NotZero(t, f.referentOf(last))
	f.exhaust(target, 1000)
	assert.Zero(t, f.referentOf(last))
}

func TestPromotedReferenceFollowsYoungReferent(t *testing.T) {
	f := newFixture(t, small)
	target := f.hold(f.newNode(f.main, 5))
	weak := f.refer(f.weak, target)
	MarkOf(f.Memory, weak.Ref()).Store(uint64(UnlockedMark.WithAge(MaxAge)))
	for range 3 {
		f.collectYoung()
		require.True(t, f.isYoung(target.Ref()) && !f.isYoung(weak.Ref()))
		require.Equal(t, target.Ref(), f.referentOf(weak))
	}
	target.Set(core.Null)
	f.collectFull()
	f.assertPending(weak)
}

func TestHandlerIsWoken(t *testing.T) {
	f := newFixture(t, small)
	target := f.hold(f.newNode(f.main, 0))
	weak := f.refer(f.weak, target)
	_, join := f.spawn(func(handler *threads.Thread) {
		assert.NoError(t, f.AwaitPendingReferences(handler))
		assert.True(t, f.HasPendingReferences())
	})
	f.collectFull()
	target.Set(core.Null)
	f.collectFull()
	join()
	f.assertPending(weak)

	handler, join := f.spawn(func(handler *threads.Thread) {
		assert.ErrorIs(t, f.AwaitPendingReferences(handler), threads.ErrAbandoned)
	})
	handler.Abandon()
	join()
}
