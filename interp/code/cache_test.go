package code

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestInlineCacheGivesWayOnlyToFarMoreMisses(t *testing.T) {
	call := Call{Hits: [3]uint16{1000, 10, 0}}
	call.Seen[0].Store(1)
	call.Seen[1].Store(2)
	miss := func(times int) {
		for range times {
			Count(&call.Hits[2])
			call.Reconsider(3)
		}
	}
	miss(63)
	assert.EqualValues(t, 2, call.Seen[1].Load())
	miss(1)
	assert.Equal(t, []uint64{1, 3}, []uint64{call.Seen[0].Load(), call.Seen[1].Load()})
	assert.Equal(t, [3]uint16{1000, 1, 64}, call.Hits, "the compiler must still see that other classes have come")
}
