package heapreport

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// reachableWithout is the definition: d dominates what cannot be reached once d is gone.
func reachableWithout(edges [][]node, roots []node, gone node) map[node]bool {
	reached := map[node]bool{}
	var visit func(n node)
	visit = func(n node) {
		if n != nowhere && n != gone && !reached[n] {
			reached[n] = true
			for _, to := range edges[n] {
				visit(to)
			}
		}
	}
	for _, root := range roots {
		visit(root)
	}
	return reached
}

func TestDominatorsMatchTheirDefinition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count := rapid.IntRange(2, 40).Draw(t, "objects")
		anyNode := rapid.Map(rapid.IntRange(0, count-1), func(n int) node { return node(n) })
		edges := rapid.SliceOfN(rapid.SliceOfN(anyNode, 1, 3), count, count).Draw(t, "edges")
		roots := rapid.SliceOfN(anyNode, 1, 3).Draw(t, "roots")

		tree := dominate(count, roots, func(n node) []node { return edges[n] })
		require.Len(t, tree.nodes[top+1:], len(reachableWithout(edges, roots, nowhere)))
		for d := top + 1; int(d) < len(tree.nodes); d++ {
			survivors := reachableWithout(edges, roots, tree.nodes[d])
			for v := top + 1; int(v) < len(tree.nodes); v++ {
				above := v
				for above > d {
					above = tree.dominator[above]
				}
				require.Equal(t, !survivors[tree.nodes[v]], above == d, "whether %d dominates %d", tree.nodes[d], tree.nodes[v])
			}
		}
	})
}

func TestALongListThatSharesWithItsStart(t *testing.T) {
	const length = 200_000
	edges := make([][]node, 2*length+1)
	for n := node(1); n < length; n++ {
		edges[n] = []node{n + 1}
	}
	for shared := node(length + 1); shared <= 2*length; shared++ {
		edges[1], edges[length] = append(edges[1], shared), append(edges[length], shared)
	}
	tree := dominate(len(edges), []node{1}, func(n node) []node { return edges[n] })
	require.Equal(t, node(1), tree.nodes[tree.dominator[len(tree.nodes)-1]])
	require.Equal(t, node(length-1), tree.nodes[tree.dominator[top+length]])
}
