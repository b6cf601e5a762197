package locks

import (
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
		now := int64(7)
		lengths := rapid.SliceOfN(rapid.Int64Range(0, 1000*firstResolution), 1, 9).Draw(t, "lengths")
		for i := range rapid.IntRange(1, 4*maxSpans).Draw(t, "changes") {
			state, length := State(i)%stateCount, lengths[i%len(lengths)]
			tl.add(state, now, now+length)
			want[state] += length
			now += length
		}
		for _, span := range tl.spans {
			for state, ticks := range span {
				got[state] += ticks
			}
		}
		require.Equal(t, want, got)
		require.EqualValues(t, 7, tl.start)
		require.LessOrEqual(t, len(tl.spans), maxSpans)
	})
}

func TestALongStayKeepsItsOwnSpan(t *testing.T) {
	var tl timeline
	now := int64(0)
	stay := func(state State, length int64) { tl.add(state, now, now+length); now += length }
	stay(Runnable, 5)
	stay(Blocked, 1e12)
	for i := range 100_000 {
		stay(State(i%2), firstResolution)
	}
	assert.Equal(t, []Span{{Runnable: 5}, {Blocked: 1e12}}, tl.spans[:2])
}

// The model charges each blocked thread's every tick to whoever holds the monitor then.
func TestQueueMatchesModel(t *testing.T) {
	type debt struct{ blockedAt, heldAt core.LockSite }
	rapid.Check(t, func(t *rapid.T) {
		q, ty, site := new(queue), new(tally), rapid.Map(rapid.Uint32Range(1, 3), func(n uint32) core.LockSite { return core.LockSite(n) })
		var now int64
		var heldAt core.LockSite
		var blocked []core.LockSite
		want, got := map[debt]int64{}, map[debt]int64{}
		t.Repeat(map[string]func(*rapid.T){
			"tick": func(*rapid.T) {
				now++
				for _, at := range blocked {
					want[debt{at, heldAt}]++
				}
			},
			"block": func(t *rapid.T) {
				blocked = append(blocked, site.Draw(t, "site"))
				q.join(blocked[len(blocked)-1], now)
			},
			"barge": func(t *rapid.T) {
				heldAt = site.Draw(t, "site")
				q.pass(holder{site: heldAt}, ty, func() int64 { return now })
			},
			"enter": func(*rapid.T) {
				if len(blocked) > 0 {
					heldAt, blocked = blocked[0], blocked[1:]
					q.leave(heldAt, holder{site: heldAt}, ty, now)
				}
			},
		})
		q.advance(now)
		q.settle(ty)
		for at := range core.LockSite(4) {
			for _, c := range ty.at(at).holders {
				got[debt{at, c.site}] = c.ticks
			}
		}
		require.Equal(t, want, got)
	})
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
