package heap

import (
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
)

// stamps lists those of all the nodes that a walk meets.
func (f *fixture) stamps(onlyLive bool) (stamps []int32) {
	require.NoError(f.t, f.Walk(f.main, "test", onlyLive, func(s Snapshot) {
		assert.Equal(f.t, "test", f.Pausing())
		for object := range s.Objects() {
			if f.ClassOf(object) == f.node {
				stamps = append(stamps, f.stamp(object))
			}
		}
	}))
	slices.Sort(stamps)
	return stamps
}

func TestWalkMeetsEveryObjectOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := newFixture(t, Config{MaxSize: 32 * mb, YoungSize: 10 * mb})
		var all, live []int32
		for stamp := range int32(rapid.IntRange(0, 60).Draw(t, "steps")) {
			switch rapid.IntRange(0, 5).Draw(t, "step") {
			case 0:
				f.newBytes(rapid.IntRange(0, 2*largestInTLAB).Draw(t, "bytes"))
			case 1: // leaves a buffer that is hardly used
				_, join := f.spawn(func(other *threads.Thread) { f.newNode(other, stamp) })
				join()
				all = append(all, stamp)
			case 2:
				f.collectYoung()
				all = slices.Clone(live)
			default:
				node := f.hold(f.newNode(f.main, stamp))
				// A light mark looks like the size of a buffer.
				MarkOf(f.Memory, node.Ref()).Store(uint64(LightMark(f.main.ID)))
				all, live = append(all, stamp), append(live, stamp)
			}
		}
		assert.ElementsMatch(t, all, f.stamps(false))
		assert.Equal(t, live, f.stamps(true))
		assert.Empty(t, f.Pausing())
	})
}

func TestStatsFollowTheSpaces(t *testing.T) {
	f := newFixture(t, Config{MaxSize: 32 * mb, YoungSize: 10 * mb})
	f.collectFull()
	old := f.Stats().Old.Used
	f.hold(f.newBytes(64*kb - core.DataOffset))
	assert.Equal(t, Usage{64 * kb, 8 * mb, 8 * mb}, f.Stats().Eden)

	f.collectYoung()
	first := f.Stats()
	assert.ElementsMatch(t, []Usage{{64 * kb, mb, mb}, {0, mb, mb}}, first.Survivors)
	f.collectYoung()
	assert.Equal(t, first.Survivors[0], f.Stats().Survivors[1])

	require.NoError(t, f.Collect(f.main, "last"))
	assert.Equal(t, "last", f.Stats().LastCause)
	assert.Equal(t, old+64*kb, f.PoolStats(OldPool).Collected.Used)
	assert.Equal(t, 64*kb, f.PoolStats(EdenPool).Peak.Used)
	f.ResetPeak(EdenPool)
	assert.Zero(t, f.PoolStats(EdenPool).Peak.Used)
}

func TestExhaustionIsReportedWhileTheHeapIsStillFull(t *testing.T) {
	f := newFixture(t, Config{MaxSize: 4 * mb})
	verdict, seen := errors.New("enough"), 0
	f.OnExhausted(func(s Snapshot, _ error) error {
		for object := range s.Objects() {
			seen += SizeOf(f.Memory, object)
		}
		return verdict
	})
	var err error
	for err == nil {
		var array core.Ref
		array, err = f.NewArray(f.main, f.primitives[core.Byte], 8*kb)
		f.hold(array)
	}
	assert.Equal(t, verdict, err)
	assert.InEpsilon(t, 4*mb, seen, 0.05)
}

func TestPercentagesSizeTheHeap(t *testing.T) {
	c, err := Config{InitialPercent: 12.5, MaxPercent: 75}.withDefaults(4 * gb)
	require.NoError(t, err)
	assert.Equal(t, []int{512 * mb, 3 * gb}, []int{c.InitialSize, c.MaxSize})
}
