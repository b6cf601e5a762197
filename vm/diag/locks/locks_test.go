package locks

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft-jvm/weft/core"
)

func TestTimelineKeepsEveryTickInBoundedSpace(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var tl timeline
		var want, got Span
		var now int64
		lengths := rapid.SliceOfN(rapid.Int64Range(0, 1000*finestResolution), 1, 9).Draw(t, "lengths")
		for i := range rapid.IntRange(1, 100*fewestSpans).Draw(t, "changes") {
			state, length := State(i)%stateCount, lengths[i%len(lengths)]
			now += length
			tl.add(state, length, now, fewestSpans)
			want[state] += length
		}
		for _, span := range tl.all() {
			for state, ticks := range span {
				got[state] += ticks
			}
		}
		require.Equal(t, want, got)
		require.LessOrEqual(t, len(tl.spans), 3*fewestSpans)
	})
}

func TestALongStayKeepsItsOwnSpan(t *testing.T) {
	var tl timeline
	var now int64
	stay := func(state State, length int64) { now += length; tl.add(state, length, now, mostSpans) }
	stay(Runnable, 5)
	stay(Blocked, 1e12)
	for i := range 100_000 {
		stay(State(i%2), 1e8)
	}
	assert.Equal(t, []Span{{Runnable: 5}, {Blocked: 1e12}}, tl.all()[:2])
}

func chargesBySite(c *counts) map[core.LockSite]int64 {
	charges := map[core.LockSite]int64{}
	for _, h := range c.holders {
		charges[h.site] += h.ticks
	}
	return charges
}

// The model lists the holder of every tick.
func TestHistoryMatchesModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h, holders := new(history), []core.LockSite{}
		for range rapid.IntRange(1, maxTenures).Draw(t, "releases") {
			site := core.LockSite(rapid.IntRange(1, 3).Draw(t, "site"))
			holders = append(holders, slices.Repeat([]core.LockSite{site}, rapid.IntRange(1, 9).Draw(t, "length"))...)
			h.note(holder{site: site}, int64(len(holders)), 0)
		}
		from := rapid.IntRange(0, len(holders)-1).Draw(t, "from")
		to := rapid.IntRange(from+1, len(holders)).Draw(t, "to")
		want, c := map[core.LockSite]int64{}, new(counts)
		for _, site := range holders[from:to] {
			want[site] += 2
		}
		h.shareOut(c, 2*int64(to-from), int64(from), int64(to))
		require.Equal(t, want, chargesBySite(c))
	})
}

func TestHistoryRemembersALongHoldThroughManyShortOnes(t *testing.T) {
	h, c, now := new(history), new(counts), int64(1e9)
	h.note(holder{site: 9}, now, 0)
	for i := range core.LockSite(5000) {
		now += 1000
		h.note(holder{site: 1 + i%2}, now, 0)
	}
	h.shareOut(c, now, 0, now)
	assert.LessOrEqual(t, len(h.tenures), maxTenures)
	assert.EqualValues(t, 1e9, chargesBySite(c)[9])
}

func TestSamplerKeepsTotalsProportionsAndLongWaits(t *testing.T) {
	const waits, pace = 4_000_000, 500
	var s sampler
	var bySite [2]delay
	var now, samples int64
	random := rand.New(rand.NewPCG(1, 2))
	for range waits {
		now += pace
		site := random.IntN(2)
		if sample, isChosen := s.offer(blockedDelay, delay{1, 1000 + 2000*int64(site)}, now); isChosen {
			s.pools[blockedDelay].lastSite = 1
			bySite[site].add(sample)
			samples++
		}
	}
	assert.EqualValues(t, waits, bySite[0].count+bySite[1].count+s.pools[blockedDelay].count)
	assert.InEpsilon(t, 3*bySite[0].ticks, bySite[1].ticks, 0.1)
	assert.Less(t, samples, 2*windowSamples*now/windowTicks)

	sample, _ := s.offer(blockedDelay, delay{1, 1e9}, now)
	assert.Equal(t, delay{1, 1e9}, sample)
	sample, _ = s.offer(blockedDelay, delay{1, 5}, now+100*windowTicks)
	assert.Equal(t, delay{1, 5}, sample, "a calm core is exact again")
}

func TestManyHoldersAndThreadsStayBounded(t *testing.T) {
	var c counts
	var list trackList
	for i := range int64(5 * maxTracks) {
		c.charge(holder{&Identity{ID: i}, 1}, 1)
		list.add(&track{blockedTicks: i})
	}
	list.trim()
	assert.Equal(t, []charge{{holder{site: 1}, 5*maxTracks - maxHolders}}, c.holders[maxHolders:])
	assert.Equal(t, 4*maxTracks, list.omitted)
	assert.EqualValues(t, 4*maxTracks, list.tracks[maxTracks-1].blockedTicks)
}
