package heap

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
)

var small = Config{MaxSize: 16 * mb, YoungSize: 1 * mb, Verify: true}

func TestSurvivorsAgeAndArePromoted(t *testing.T) {
	f := newFixture(t, small)
	node := f.hold(f.newNode(f.main, 7))
	for age := range uint8(defaultTenuringAge) {
		f.collectYoung()
		require.True(t, f.isYoung(node.Ref()))
		require.Equal(t, age+1, f.markOf(node.Ref()).Age())
	}
	f.collectYoung()
	assert.False(t, f.isYoung(node.Ref()))
	assert.EqualValues(t, 7, f.stamp(node.Ref()))
}

func TestCrowdedSurvivorsArePromotedSooner(t *testing.T) {
	f := newFixture(t, small)
	crowd := f.hold(f.newBytes(f.sizing.survivors() * 3 / 4))
	f.collectYoung()
	require.True(t, f.isYoung(crowd.Ref()))
	f.collectYoung()
	assert.False(t, f.isYoung(crowd.Ref()))
}

func TestLockedObjectsArePromotedWithTheirMarks(t *testing.T) {
	for _, mark := range []Mark{LightMark(5), InflatedMark(9)} {
		f := newFixture(t, small)
		node := f.hold(f.newNode(f.main, 0))
		MarkOf(f.Memory, node.Ref()).Store(uint64(mark))
		f.collectYoung()
		f.collectYoung()
		assert.False(t, f.isYoung(node.Ref()))
		assert.Equal(t, mark, f.markOf(node.Ref()))
	}
}

func TestLongListNeedsNoRecursion(t *testing.T) {
	const length = 30_000
	underEachCollector(t, Config{MaxSize: 64 * mb}, func(t *testing.T, f *fixture, collect func()) {
		head := f.hold(core.Null)
		for i := range int32(length) {
			node := f.newNode(f.main, i)
			f.StoreRef(node, leftAt, head.Ref())
			head.Set(node)
		}
		collect()
		want := int32(length - 1)
		for node := head.Ref(); node != core.Null && f.stamp(node) == want; node = f.LoadRef(node, leftAt) {
			want--
		}
		assert.EqualValues(t, -1, want)
	})
}

func TestLargeArrayIsScannedByCard(t *testing.T) {
	const length = 1 << 20
	f := newFixture(t, small)
	array := f.hold(f.newArray(f.objects, length))
	require.False(t, f.isYoung(array.Ref()))
	indexes := []int{0, 123, 124, 125, length / 2, length - 1}
	for _, i := range indexes {
		node := f.newNode(f.main, int32(i))
		f.StoreRef(array.Ref(), element(i), node)
	}
	for range defaultTenuringAge + 1 {
		f.collectYoung()
		require.LessOrEqual(t, len(f.evacuation.cards), len(indexes))
		for _, i := range indexes {
			require.EqualValues(t, i, f.stamp(f.LoadRef(array.Ref(), element(i))))
		}
	}
	assert.NotContains(t, cardTable(f.Memory)[:f.generations().old.top>>cardRefShift+1], byte(core.DirtyCard))
}

// visitCounter counts how often each thread's frames are walked.
type visitCounter map[*threads.Thread]int

func (v visitCounter) VisitFrames(t *threads.Thread, _ func(*core.Ref)) { v[t]++ }

func TestYoungCollectionsSkipSettledThreads(t *testing.T) {
	underEachPlan(t, Config{MaxSize: 16 * mb}, skipSettledThreads)
}

func skipSettledThreads(t *testing.T, f *fixture) {
	visits := visitCounter{}
	f.SetFrameRoots(visits)
	blocked, release := make(chan struct{}), make(chan struct{})
	sleeper, join := f.spawn(func(thread *threads.Thread) {
		node := thread.NewHandle(f.newNode(thread, 42))
		assert.NoError(t, thread.Blocking(func() { close(blocked); <-release }))
		assert.EqualValues(t, 42, f.stamp(node.Ref()))
	})
	require.NoError(t, f.main.Blocking(func() { <-blocked }))

	for range 20 {
		f.collectYoung()
	}
	assert.Equal(t, defaultTenuringAge+1, visits[sleeper], "until its object is promoted")
	f.collectFull()
	assert.Greater(t, visits[sleeper], defaultTenuringAge+1)
	assert.NoError(t, f.Verify(f.main))
	close(release)
	join()
}

func TestManyMutators(t *testing.T) {
	const mutators, slots = 6, 16
	for name, c := range map[string]Config{
		"adaptive": {MaxSize: 3 * mb, PretenureSize: 100 * kb},
		"verified": {MaxSize: 2 * mb, YoungSize: 512 * kb, PretenureSize: 100 * kb, Verify: true},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, c)
			shared := f.Handle(f.arena.NewRoot(f.newArray(f.objects, mutators*slots)))
			f.inParallel(mutators, func(thread *threads.Thread, id int) {
				for round := range 12 * slots {
					slot := element(round%slots*mutators + id)
					if round >= slots && !assert.True(t, f.isTree(f.LoadRef(shared.Ref(), slot), int32((round-slots)%9))) {
						return
					}
					tree := f.growTree(thread, int32(round%9))
					f.StoreRef(shared.Ref(), slot, tree)
					if round%64 == 8*id {
						f.fillBytes(f.must(f.NewArray(thread, f.primitives[core.Byte], 150*kb)), 0xff)
					}
					assert.NoError(t, thread.Poll())
				}
			})
			assert.NoError(t, f.Verify(f.main))
			assert.Positive(t, f.Stats().YoungCollections)
			assert.Positive(t, f.Stats().FullCollections)
		})
	}
}

func TestInspectKeepsCollectionsOut(t *testing.T) {
	f := newFixture(t, Config{MaxSize: 16 * mb})
	root := f.arena.NewRoot(f.growTree(f.main, 6))
	var inspector sync.WaitGroup
	inspector.Go(func() {
		for range 2000 {
			f.Inspect(func() { assert.True(t, f.isTree(f.Root(root), 6)) })
		}
	})
	for range 200 {
		f.collectYoung()
		f.fillBytes(f.newBytes(8*kb), 0xff)
	}
	inspector.Wait()
}

func TestPlainGoroutineCollects(t *testing.T) {
	f := newFixture(t, small)
	node := f.hold(f.newNode(f.main, 3))
	require.NoError(t, f.main.Blocking(func() { assert.NoError(t, f.Collect(nil, "test")) }))
	assert.False(t, f.isYoung(node.Ref()))
	assert.EqualValues(t, 3, f.stamp(node.Ref()))
}

// watcher is a weak table of a few objects.
type watcher struct {
	objects []core.Ref
	warned  int
}

func (w *watcher) BeforeCollection() { w.warned++ }

func (w *watcher) Sweep(forward func(core.Ref) core.Ref) {
	for i, r := range w.objects {
		w.objects[i] = forward(r)
	}
}

func TestWeakTablesFollowAndForget(t *testing.T) {
	underEachCollector(t, small, func(t *testing.T, f *fixture, collect func()) {
		dead, kept := f.newNode(f.main, 1), f.hold(f.newNode(f.main, 2))
		table := &watcher{objects: []core.Ref{dead, kept.Ref(), core.Null}}
		f.AddWeakTable(table)
		collect()
		assert.Equal(t, []core.Ref{core.Null, kept.Ref(), core.Null}, table.objects)
		assert.Positive(t, table.warned)
	})
}

func TestCollectEvery(t *testing.T) {
	f := newFixture(t, Config{MaxSize: 16 * mb, CollectEvery: 2, Verify: true})
	for range 4*fullEvery - 1 { // the fixture has allocated once
		f.newNode(f.main, 0)
	}
	assert.Equal(t, 2*fullEvery-2, f.Stats().YoungCollections)
	assert.Equal(t, 2, f.Stats().FullCollections)
}

func TestVerifierFindsCorruption(t *testing.T) {
	rawStore := func(f *fixture, holder, v core.Ref) { *refField(f.Memory, holder, leftAt) = v }
	for want, corrupt := range map[string]func(f *fixture, old, young core.Ref){
		"the card is clean":   rawStore,
		"is in no space":      func(f *fixture, _, young core.Ref) { rawStore(f, young, f.generations().reserve.start) },
		"middle of an object": func(f *fixture, old, young core.Ref) { rawStore(f, young, old+1) },
		"no valid class":      func(f *fixture, _, young core.Ref) { f.Store(young, core.ClassOffset, core.Int, 3) },
		"still forwarded":     func(f *fixture, old, young core.Ref) { MarkOf(f.Memory, old).Store(uint64(forwardedMark(young))) },
	} {
		t.Run(want, func(t *testing.T) {
			f := newFixture(t, small)
			old := f.hold(f.newNode(f.main, 0))
			f.collectFull()
			young := f.hold(f.newNode(f.main, 0))
			require.NoError(t, f.Verify(f.main))
			corrupt(f, old.Ref(), young.Ref())
			assert.ErrorContains(t, f.Verify(f.main), want)
			assert.Panics(t, f.collectYoung)
		})
	}
}
