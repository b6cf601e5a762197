package hang

import "slices"

// graph is a wait-for graph whose nodes are numbered.
type graph []node

// node can proceed once all of its successors can or, if anyOne is set, once one of them can. So a
// node with no successors is free, unless anyOne is set: then it is a dead end.
type node struct {
	successors []int
	anyOne     bool
}

// stuck marks the nodes that can never proceed. It spreads freedom backwards from the free nodes, so
// whatever has any chance of getting on is cleared.
func (g graph) stuck() []bool {
	stuck, lacking, predecessors := make([]bool, len(g)), make([]int, len(g)), make([][]int, len(g))
	var free []int
	for i, n := range g {
		for _, s := range n.successors {
			predecessors[s] = append(predecessors[s], i)
		}
		if lacking[i] = len(n.successors); n.anyOne {
			lacking[i] = 1
		}
		if stuck[i] = lacking[i] > 0; !stuck[i] {
			free = append(free, i)
		}
	}
	for ; len(free) > 0; free = free[1:] {
		for _, p := range predecessors[free[0]] {
			if lacking[p]--; lacking[p] == 0 {
				stuck[p], free = false, append(free, p)
			}
		}
	}
	return stuck
}

// knots returns the causes of all that is stuck: each dead end, and each largest set of stuck nodes
// that wait for one another. A knot lists its nodes in the order in which a walk along the edges first
// meets them, which for a simple cycle is the cycle's.
//
// It is Tarjan's search for strongly connected components, with a stack of its own because a chain of
// waits may be as long as there are threads.
func (g graph) knots() (knots [][]int) {
	const finished = -1
	type step struct{ node, edge int }
	stuck := g.stuck()
	// place is one more than a node's index in open, and low the least place that it is known to reach.
	place, low := make([]int, len(g)), make([]int, len(g))
	var open []int
	var path []step
	enter := func(n int) {
		open, path = append(open, n), append(path, step{node: n})
		place[n], low[n] = len(open), len(open)
	}
	for root := range g {
		if stuck[root] && place[root] == 0 {
			enter(root)
		}
		for len(path) > 0 {
			top := &path[len(path)-1]
			n, successors := top.node, g[top.node].successors
			if top.edge < len(successors) {
				s := successors[top.edge]
				if stuck[s] && place[s] == 0 {
					enter(s) // and come back to this edge
					continue
				}
				if top.edge++; place[s] > 0 {
					low[n] = min(low[n], low[s])
				}
				continue
			}
			if path = path[:len(path)-1]; low[n] != place[n] {
				continue
			}
			component := open[place[n]-1:]
			open = open[:place[n]-1]
			if len(component) > 1 || len(successors) == 0 || slices.Contains(successors, n) {
				knots = append(knots, slices.Clone(component))
			}
			for _, member := range component {
				place[member] = finished
			}
		}
	}
	return knots
}
