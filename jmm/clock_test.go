package jmm

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"
)

func TestJoinCoversExactlyWhatEitherClockDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		times := rapid.SliceOfN(rapid.Uint32Range(0, 4), 0, 5)
		a, b := Clock(times.Draw(t, "a")), Clock(times.Draw(t, "b"))
		e := Epoch{Thread: rapid.Uint32Range(0, 6).Draw(t, "thread"), Time: rapid.Uint32Range(0, 5).Draw(t, "time")}
		joined := slices.Clone(a)
		joined.Join(b)
		assert.Equal(t, a.Covers(e) || b.Covers(e), joined.Covers(e))
		joined.Raise(e)
		assert.True(t, joined.Covers(e))
	})
}
