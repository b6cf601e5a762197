package jit

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestSpaceMatchesModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const size = 64
		s, taken := space{free: []extent{{0, size}}}, make([]bool, size)
		var held []extent
		t.Repeat(map[string]func(*rapid.T){
			"take": func(t *rapid.T) {
				n := rapid.IntRange(1, 20).Draw(t, "size")
				firstFit := -1
				for at := size - n; at >= 0; at-- {
					if !slices.Contains(taken[at:at+n], true) {
						firstFit = at
					}
				}
				start, found := s.take(n)
				if require.Equal(t, firstFit >= 0, found); found {
					require.Equal(t, firstFit, start)
					copy(taken[start:], slices.Repeat([]bool{true}, n))
					held = append(held, extent{start, n})
				}
			},
			"give": func(t *rapid.T) {
				if len(held) > 0 {
					i := rapid.IntRange(0, len(held)-1).Draw(t, "which")
					s.give(held[i])
					clear(taken[held[i].start:][:held[i].size])
					held = slices.Delete(held, i, i+1)
				}
			},
			"": func(t *rapid.T) {
				require.Len(t, slices.DeleteFunc(slices.Clone(taken), func(used bool) bool { return !used }), s.used)
			},
		})
	})
}
