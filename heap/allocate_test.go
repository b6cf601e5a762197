package heap

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
)

const heapSpace = "java.lang.OutOfMemoryError: Java heap space"

func TestImpossibleArrays(t *testing.T) {
	f := newFixture(t, small)
	for n, want := range map[int32]string{
		-1:                "java.lang.NegativeArraySizeException: -1",
		math.MinInt32:     "java.lang.NegativeArraySizeException: -2147483648",
		math.MaxInt32 - 1: "java.lang.OutOfMemoryError: Requested array size exceeds VM limit",
		math.MaxInt32 - 2: heapSpace,
		1<<29 + 1:         heapSpace,
	} {
		for _, c := range []*core.Class{f.primitives[core.Byte], f.primitives[core.Long], f.objects} {
			_, err := f.NewArray(f.main, c, n)
			assert.EqualError(t, err, want)
		}
	}
	assert.Zero(t, f.Length(f.newBytes(0)))
}

// exhaust links arrays of a length into a list until no more fit, and returns their total size.
func (f *fixture) exhaust(list core.Handle, length int32) (total int) {
	for {
		link, err := f.NewArray(f.main, f.objects, length)
		if err != nil {
			require.EqualError(f.t, err, heapSpace)
			return total
		}
		f.StoreRef(link, element(0), list.Ref())
		list.Set(link)
		total += SizeOf(f.Memory, link)
	}
}

func TestWholeHeapIsUsableAndRecovers(t *testing.T) {
	for _, c := range []Config{{}, {YoungSize: 256 * kb}, {YoungSize: 8 * mb}, {Collector: CMS, NoCompactionAtFull: true}} {
		c.MaxSize = 8 * mb
		f := newFixture(t, c)
		tree, list := f.hold(f.growTree(f.main, 8)), f.hold(core.Null)
		for _, length := range []int32{30, 2000, 50_000} {
			total := f.exhaust(list, length)
			assert.Greater(t, total, 8*mb*95/100)
			assert.Less(t, total, 8*mb)
			f.newBytes(kb) // a handler has room to work
			require.NoError(t, f.Verify(f.main))
			list.Set(core.Null)
		}
		f.fillBytes(f.newBytes(8*mb*97/100), 1)
		assert.True(t, f.isTree(tree.Ref(), 8))
		assert.NoError(t, f.Verify(f.main))
	}
}

func TestAllocationFailsOnlyWhenTheHeapIsFull(t *testing.T) {
	const heapSize, slack = 2 * mb, 2 * mb / 60
	rapid.Check(t, func(t *rapid.T) {
		young := rapid.SampledFrom([]int{0, 64 * kb, heapSize}).Draw(t, "young")
		collector := rapid.SampledFrom([]Collector{Serial, Parallel, CMS}).Draw(t, "collector")
		f := newFixture(t, Config{Collector: collector, MaxSize: heapSize, YoungSize: young, Verify: true})
		held, sizes, live := f.hold(f.newArray(f.objects, 16)), [16]int{}, 0
		for range 60 {
			slot := rapid.IntRange(0, len(sizes)-1).Draw(t, "slot")
			size := rapid.IntRange(1, 100).Draw(t, "size") << rapid.SampledFrom([]int{13, 11, 9, 5}).Draw(t, "scale")
			array, err := f.NewArray(f.main, f.primitives[core.Byte], int32(size))
			if err != nil {
				require.Greater(t, live+size, heapSize-slack)
				size = 0
			} else {
				require.Less(t, live+size, heapSize)
				f.fillBytes(array, 0xff)
			}
			f.StoreRef(held.Ref(), element(slot), array)
			live, sizes[slot] = live+size-sizes[slot], size
			s := f.Stats()
			require.True(t, live <= s.Used && s.Used <= s.Committed && s.Committed <= s.Max, "%+v", s)
		}
	})
}

func TestBootAllocatesWithoutCollecting(t *testing.T) {
	f := newUnbootedFixture(t, Config{MaxSize: 4 * mb, YoungSize: 64 * kb})
	first := f.newNode(f.main, 9)
	for range 100 {
		f.newBytes(4 * kb)
	}
	require.NoError(t, f.Collect(f.main, "test"))
	assert.Zero(t, f.collections())
	kept := f.hold(first)
	f.boot()
	f.collectFull()
	assert.EqualValues(t, 9, f.stamp(kept.Ref()))
}

func TestBuffersStartTinyAndGrow(t *testing.T) {
	f := newFixture(t, Config{MaxSize: 64 * mb})
	before := f.Stats().Used
	f.inParallel(100, func(thread *threads.Thread, _ int) { f.newNode(thread, 0) })
	assert.Equal(t, 100*smallestTLAB, f.Stats().Used-before)

	for range 30_000 {
		f.newNode(f.main, 0)
	}
	assert.Equal(t, largestTLAB, *core.At[int](f.main.TLABEnd)&^trailerTag)
}

func TestYoungGenerationFollowsSurvival(t *testing.T) {
	f := newFixture(t, Config{MaxSize: 64 * mb, MinYoungSize: 2 * mb, MaxYoungSize: 8 * mb})
	f.collectFull()
	churn := func(kept core.Handle) {
		for start := f.collections(); f.collections() < start+3; {
			kept.Set(f.newBytes(100 * kb))
		}
	}
	kept := f.hold(core.Null)
	churn(kept)
	assert.Equal(t, 8*mb, f.sizing.young)
	kept.Set(core.Null)
	churn(core.HandleAt(new(core.Ref)))
	assert.Equal(t, 2*mb, f.sizing.young)
}

func TestMemoryIsReturnedAndReadsAsZero(t *testing.T) {
	f := newFixture(t, Config{MaxSize: 128 * mb})
	f.fillBytes(f.newBytes(48*mb), 0xff)
	grown := f.Stats().Committed
	f.collectFull()
	assert.Less(t, f.Stats().Committed, grown)
	assert.Less(t, bytesIn(f.generations().old.stale), 48*mb)
	assert.True(t, allAre(Elements[byte](f.Heap, f.newBytes(48*mb)), 0))
}

func TestLargestHeapStaysWithinReach(t *testing.T) {
	underEachPlan(t, Config{MaxSize: largestMax, Verify: true}, func(t *testing.T, f *fixture) {
		tree := f.hold(f.growTree(f.main, 10))
		f.collectYoung()
		f.collectYoung()
		f.collectFull()
		assert.True(t, f.isTree(tree.Ref(), 10))
	})
	for _, collector := range everyCollector {
		c, err := Config{Collector: collector, MaxSize: largestMax, MaxYoungSize: reach - largestMax}.WithDefaults()
		require.NoError(t, err)
		assert.Less(t, c.addresses().heads, core.MaxHeapSize)
	}
}

func TestShortLivedLargeArraysEndUpInEden(t *testing.T) {
	f := newFixture(t, Config{MaxSize: 64 * mb, MinYoungSize: 1 * mb})
	require.False(t, f.isYoung(f.newBytes(mb)))
	for f.Stats().FullCollections == 0 {
		f.newBytes(mb)
	}
	assert.True(t, f.isYoung(f.newBytes(mb)))
}
