package monitor

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/atomic"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/threads"
)

func TestFirstLockTakesTheConfiguredForm(t *testing.T) {
	for name, want := range map[string]heap.State{"default": heap.Biased, "no biasing": heap.Light, "heavy": heap.Inflated} {
		f := newFixture(t, configs[name], threads.Config{})
		obj := f.newObject()
		f.run(func(self *threads.Thread) {
			f.synchronized(self, obj, func() { assert.Equal(t, want, f.state(obj), name) })
		})
	}
}

func TestDeadOwnersBiasPassesOn(t *testing.T) {
	f := newFixture(t, Config{}, threads.Config{})
	obj, first, second := f.newObject(), f.newActor(), f.newActor()
	f.lockOnce(first, obj)
	first.end()
	f.lockOnce(second, obj)
	assert.Equal(t, heap.Biased, f.state(obj))
	assert.Equal(t, second.ID, f.mark(obj.Ref()).Owner())
}

func TestHandOverRebiasesThenRevokesInBulk(t *testing.T) {
	f := newFixture(t, Config{}, threads.Config{})
	var stops atomic.Int32
	f.registry.OnStop(func(s threads.Stop) {
		if s.Cause != "check" {
			stops.Inc()
		}
	})
	objects, held := f.newObjects(100), f.newObject()
	maker, sorter, reader := f.newActor(), f.newActor(), f.newActor()
	require.NoError(t, maker.do(f.enterBy(maker, held)))
	require.NoError(t, maker.do(f.enterBy(maker, held)))
	f.lockOnce(maker, objects...)

	f.lockOnce(sorter, objects...)
	assert.EqualValues(t, 20, f.class.Bias.Revocations.Load())
	assert.Equal(t, heap.Unlocked, f.state(objects[18]))
	assert.Equal(t, sorter.ID, f.mark(objects[99].Ref()).Owner())
	assert.Equal(t, heap.Biased, f.state(held))
	assert.False(t, f.TryEnter(sorter.Thread, held.Ref()), "a locked object keeps its bias in the new epoch")
	f.check()

	for range 20 {
		obj := f.newObject()
		f.lockOnce(maker, obj)
		f.lockOnce(reader, obj)
	}
	assert.Equal(t, heap.Unlocked, f.state(f.newObject()))
	f.lockOnce(reader, objects...)
	assert.Equal(t, heap.Unlocked, f.state(objects[99]))
	assert.True(t, f.Holds(maker.Thread, held.Ref()))
	assert.Zero(t, stops.Load(), "no revocation stops the world")
	f.check()
}

func TestHandingOverInBatchesKeepsBiasing(t *testing.T) {
	f := newFixture(t, Config{}, threads.Config{})
	maker, reader := f.newActor(), f.newActor()
	lockAll := func(a *actor, objects []core.Handle) {
		require.NoError(t, a.do(func() error {
			for _, obj := range objects {
				f.synchronized(a.Thread, obj, func() {})
			}
			return nil
		}))
	}
	for range 60 {
		batch := f.newObjects(2 * worthwhileInheritance)
		lockAll(maker, batch)
		lockAll(reader, batch)
		require.Equal(t, heap.BiasedMark(reader.ID, 0), f.mark(batch[len(batch)-1].Ref()))
	}
}

func TestBiasesAreRevokedSinglyOnceEpochsRunOut(t *testing.T) {
	f := newFixture(t, configs["ever rebias"], threads.Config{})
	objects, maker, reader := f.newObjects(3), f.newActor(), f.newActor()
	maker.Bias = uint64(heap.BiasedMark(maker.ID, heap.MaxEpoch-1) | heap.AgeMask)
	maker.BiasEpoch.Store(heap.MaxEpoch - 1)
	f.lockOnce(maker, objects...)
	f.lockOnce(reader, objects[:2]...)
	assert.Equal(t, heap.Unlocked, f.state(objects[1]))
	assert.True(t, isOwnBias(maker.Thread, f.mark(objects[2].Ref())))
}

// skippingClock is the system's clock, plus the time that a test has skipped.
type skippingClock struct {
	threads.Clock
	skipped atomic.Duration
}

func (c *skippingClock) Nanos() int64 { return c.Clock.Nanos() + int64(c.skipped.Load()) }

func TestRareHandOversKeepBiasing(t *testing.T) {
	clock := &skippingClock{Clock: threads.SystemClock()}
	f := newFixture(t, Config{BiasDecayTime: time.Hour}, threads.Config{Clock: clock})
	maker, reader := f.newActor(), f.newActor()
	for range 6 {
		objects := f.newObjects(30)
		f.lockOnce(maker, objects...)
		f.lockOnce(reader, objects...)
		assert.Equal(t, heap.Biased, f.state(objects[29]))
		clock.skipped.Add(time.Hour)
	}
}

func TestOwnerWaitsAndHashesWithoutCountingARevocation(t *testing.T) {
	f := newFixture(t, Config{}, threads.Config{})
	waited, hashed := f.newObject(), f.newObject()
	f.run(func(self *threads.Thread) {
		f.synchronized(self, waited, func() { assert.NoError(t, f.Wait(self, waited.Ref(), time.Millisecond)) })
		f.synchronized(self, hashed, func() {
			assert.NoError(t, f.NotifyAll(self, hashed.Ref()))
			assert.Equal(t, heap.Biased, f.state(hashed))
			_, err := f.Hash(self, hashed.Ref())
			assert.NoError(t, err)
			assert.Equal(t, heap.Light, f.state(hashed))
		})
	})
	assert.Zero(t, f.class.Bias.Revocations.Load())
}

func TestAClassWhoseOwnersKeepHashingStopsBiasing(t *testing.T) {
	for decay, want := range map[time.Duration]heap.State{time.Hour: heap.Unlocked, 1: heap.Biased} {
		f := newFixture(t, Config{BulkRevokeThreshold: 2, BiasDecayTime: decay}, threads.Config{})
		for range 2 * ownPerForeign {
			object := f.newObject()
			require.Equal(t, heap.Biased, f.state(object))
			f.run(func(self *threads.Thread) {
				f.synchronized(self, object, func() {
					_, err := f.Hash(self, object.Ref())
					assert.NoError(t, err)
				})
			})
		}
		assert.Equal(t, want, f.state(f.newObject()))
	}
}

func TestWaitChecksItsArgumentsInHotSpotsOrder(t *testing.T) {
	f := newFixture(t, Config{}, threads.Config{})
	obj := f.newObject()
	f.run(func(self *threads.Thread) {
		self.Interrupt()
		assert.EqualError(t, f.Wait(self, obj.Ref(), -1), "java.lang.IllegalArgumentException: timeout value is negative")
		assert.EqualError(t, f.Wait(self, obj.Ref(), 0), notOwner)
		f.synchronized(self, obj, func() {
			assert.EqualError(t, f.Wait(self, obj.Ref(), 0), "java.lang.InterruptedException")
		})
		assert.False(t, self.Interrupted(false))
		assert.EqualError(t, f.Notify(self, obj.Ref()), notOwner, "a bias is not ownership")
	})
}

func TestFullLockStackOverflows(t *testing.T) {
	f := newFixture(t, Config{}, threads.Config{})
	obj := f.newObject()
	f.run(func(self *threads.Thread) {
		var err error
		for err == nil {
			err = f.Enter(self, obj.Ref())
		}
		assert.EqualError(t, err, "java.lang.StackOverflowError")
		assert.Equal(t, self.LockLimit, self.LockTop)
		assert.Greater(t, len(self.Locks()), 16_000)

		self.SetStackLimit(self.StackLimit - core.StackReserve/2)
		assert.NoError(t, f.Enter(self, obj.Ref()), "fillInStackTrace is synchronized")
	})
}

func TestIdleMonitorsDeflate(t *testing.T) {
	f := newFixture(t, Config{HeavyMonitors: true}, threads.Config{})
	held, holder := f.newObject(), f.newActor()
	require.NoError(t, holder.do(f.enterBy(holder, held)))
	objects := f.newObjects(3 * minCrowd)
	f.run(func(self *threads.Thread) {
		for _, obj := range objects {
			f.synchronized(self, obj, func() {})
		}
	})
	assert.Len(t, *f.table.byIndex.Load(), minCrowd, "the table is reused without a collection")

	before := held.Ref()
	f.collect()
	assert.NotEqual(t, before, held.Ref())
	assert.Len(t, f.table.used, 1)
	assert.Equal(t, heap.Inflated, f.state(held))
	assert.Equal(t, heap.Unlocked, f.state(objects[len(objects)-1]))
	f.check()
}

func TestHashesAreSpreadOverThirtyOneBits(t *testing.T) {
	f := newFixture(t, Config{}, threads.Config{})
	seen, ones := make(map[int32]bool), [31]int{}
	for range 4 {
		f.run(func(self *threads.Thread) {
			for range 1000 {
				hash, err := f.Hash(self, f.allocate(self).Ref())
				require.NoError(t, err)
				require.Positive(t, hash)
				seen[hash] = true
				for bit := range ones {
					ones[bit] += int(hash >> bit & 1)
				}
			}
		})
	}
	assert.Len(t, seen, 4000)
	for _, count := range ones {
		assert.InDelta(t, 2000, count, 200)
	}
}

func TestAbandonedThreadsLeaveTheMonitorUsable(t *testing.T) {
	f := newFixture(t, Config{}, threads.Config{})
	obj := f.newObject()
	waiter, owner, doomed, survivor := f.newActor(), f.newActor(), f.newActor(), f.newActor()
	require.NoError(t, waiter.do(f.enterBy(waiter, obj)))
	waiter.begin(func() error { return f.Wait(waiter.Thread, obj.Ref(), 0) })
	require.NoError(t, owner.do(f.enterBy(owner, obj)))
	for _, a := range []*actor{doomed, survivor} {
		a.begin(f.enterBy(a, obj))
		a.reaches(threads.Blocked)
	}
	for _, a := range []*actor{waiter, doomed} {
		a.Abandon()
		require.ErrorIs(t, a.result(), threads.ErrAbandoned)
		a.reaches(threads.Terminated)
	}
	assert.True(t, f.Holds(owner.Thread, obj.Ref()))
	require.NoError(t, owner.do(f.exitBy(owner, obj)))
	require.NoError(t, survivor.result())
	f.check()
}

func TestBargingDoesNotStarveABlockedThread(t *testing.T) {
	f := newFixture(t, Config{}, threads.Config{Cores: 1})
	obj, rounds := f.newObject(), 0
	f.run(func(self *threads.Thread) {
		f.spawn(func(other *threads.Thread) { f.synchronized(other, obj, func() { *f.counter(obj) = 1 }) })
		for ; *f.counter(obj) == 0 && rounds < 1000; rounds++ {
			f.synchronized(self, obj, func() { must(t, self.Yield()) })
		}
	})
	assert.Less(t, rounds, 4*maxLosses)
}

func TestCheckFindsABrokenLock(t *testing.T) {
	f := newFixture(t, Config{NoBiasing: true}, threads.Config{})
	obj := f.newObject()
	f.run(func(self *threads.Thread) {
		require.NoError(t, f.Enter(self, obj.Ref()))
		self.Locks()[0].Displaced = 0
		f.registry.StopTheWorld(self, "check", func(w *threads.World) {
			assert.ErrorContains(t, f.Check(w), "lost its displaced mark")
		})
	})
}
