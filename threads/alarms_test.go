package threads

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestAlarmsFireOnceAndNeverEarly(t *testing.T) {
	clock := newSystemClock()
	defer clock.close()
	rapid.Check(t, func(t *rapid.T) {
		type firing struct {
			id int
			at int64
		}
		delays := rapid.SliceOfN(rapid.Int64Range(0, int64(time.Millisecond)), 1, 20).Draw(t, "delays")
		fired, earliest := make(chan firing, 2*len(delays)), map[int]int64{}
		for id, delay := range delays {
			timer := clock.AfterFunc(time.Hour, func() { fired <- firing{id, clock.Nanos()} })
			if rapid.Bool().Draw(t, "stopped") {
				require.True(t, timer.Stop())
				require.False(t, timer.Stop())
				continue
			}
			earliest[id] = clock.Nanos() + delay
			require.True(t, timer.Reset(time.Duration(delay)))
		}
		var seen []int
		for range earliest {
			f := <-fired
			require.Contains(t, earliest, f.id)
			require.GreaterOrEqual(t, f.at, earliest[f.id])
			require.False(t, slices.Contains(seen, f.id))
			seen = append(seen, f.id)
		}
	})
}
