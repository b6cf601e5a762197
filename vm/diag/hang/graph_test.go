package hang

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func drawGraph(t *rapid.T) graph {
	g := make(graph, rapid.IntRange(1, 9).Draw(t, "nodes"))
	for i := range g {
		g[i] = node{rapid.SliceOfN(rapid.IntRange(0, len(g)-1), 0, 3).Draw(t, "successors"), rapid.Bool().Draw(t, "anyOne")}
	}
	return g
}

// stuckInModel lets nodes proceed, one round after another, until no more can.
func stuckInModel(g graph) []bool {
	stuck := slices.Repeat([]bool{true}, len(g))
	for range g {
		for i, n := range g {
			if n.anyOne {
				stuck[i] = !slices.ContainsFunc(n.successors, func(s int) bool { return !stuck[s] })
			} else {
				stuck[i] = slices.ContainsFunc(n.successors, func(s int) bool { return stuck[s] })
			}
		}
	}
	return stuck
}

// reaches reports whether a path of one to length edges leads through stuck nodes.
func reaches(g graph, stuck []bool, from, to, length int) bool {
	return length > 0 && stuck[from] && slices.ContainsFunc(g[from].successors, func(s int) bool {
		return s == to && stuck[s] || reaches(g, stuck, s, to, length-1)
	})
}

func TestKnotsMatchModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := drawGraph(t)
		stuck := stuckInModel(g)
		require.Equal(t, stuck, g.stuck())

		var want, got [][]int
		for i := range g {
			var knot []int
			for j := range g {
				if reaches(g, stuck, i, j, len(g)) && reaches(g, stuck, j, i, len(g)) || i == j && stuck[i] && len(g[i].successors) == 0 {
					knot = append(knot, j)
				}
			}
			if len(knot) > 0 && knot[0] == i {
				want = append(want, knot)
			}
		}
		for _, knot := range g.knots() {
			got = append(got, slices.Sorted(slices.Values(knot)))
		}
		require.ElementsMatch(t, want, got)
		require.Equal(t, slices.Contains(stuck, true), len(got) > 0, "whatever is stuck has a cause")
	})
}

func TestSimpleCyclesComeInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := drawGraph(t)
		for i, n := range g {
			g[i] = node{successors: n.successors[:min(1, len(n.successors))]}
		}
		for _, knot := range g.knots() {
			for i, n := range knot {
				require.Equal(t, []int{knot[(i+1)%len(knot)]}, g[n].successors)
			}
		}
	})
}

func TestLongChainIntoACycle(t *testing.T) {
	const length = 200_000
	g := make(graph, length)
	for i := range g {
		g[i].successors = []int{i + 1}
	}
	g[length-1].successors = []int{length - 2}
	assert.Equal(t, [][]int{{length - 2, length - 1}}, g.knots())
}
