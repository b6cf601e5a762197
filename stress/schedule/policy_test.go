package schedule

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

// A hundred writers each pass two instructions, and one reader must come after a first and before any second.
func TestSomeRunsHoldACrowdAtOneInstruction(t *testing.T) {
	const writers, runs = 100, 200
	const first, second, read SiteID = 1, 2, 3
	found := 0
	for run := range runs {
		p := NewPolicy(1, run, 2*writers)
		enabled := []*Contender{{Site: read}}
		for range writers {
			enabled = append(enabled, &Contender{Site: first})
		}
		for _, c := range enabled {
			p.Admit(c)
		}
		for current := -1; ; {
			current = p.Pick(enabled, current)
			c := enabled[current]
			if c.Site == read && !slices.ContainsFunc(enabled, func(c *Contender) bool { return c.Site == first }) {
				found++
			}
			if c.Site != first {
				break
			}
			c.Site = second
		}
	}
	assert.Greater(t, found, 2)
}
