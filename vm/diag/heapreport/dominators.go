package heapreport

// vertex numbers the reachable objects in the order of a depth-first search, so a dominator comes before all
// that it dominates.
type vertex uint32

const (
	none vertex = 0
	// top stands above the roots.
	top vertex = 1
)

// tree is the dominator tree.
type tree struct {
	nodes     []node
	dominator []vertex
}

// dominate is the algorithm of Lengauer and Tarjan, with path compression: O(m log n) on any graph. The simpler
// Semi-NCA is quadratic on a long list whose end shares many objects with its start.
func dominate(objects int, roots []node, edgesOf func(node) []node) tree {
	s := search(objects, roots, edgesOf)
	starts, sources := s.predecessors(edgesOf)
	count := len(s.nodes)
	f := forest{ancestor: s.parent, least: make([]vertex, count), semi: make([]vertex, count)}
	for v := range vertex(count) {
		f.least[v], f.semi[v] = v, v
	}
	// The vertices with one semidominator are chained through the slot that later holds their dominator.
	dominator, buckets := make([]vertex, count), make([]vertex, count)
	for w := vertex(count - 1); w > top; w-- {
		parent := f.ancestor[w]
		semi := parent
		if s.isRoot[s.nodes[w]] {
			semi = top
		}
		for _, v := range sources[starts[w]:starts[w+1]] {
			semi = min(semi, f.semi[f.eval(v, w+1)])
		}
		f.semi[w], dominator[w], buckets[semi] = semi, buckets[semi], w
		for v := buckets[parent]; v != none; {
			next, u := dominator[v], f.eval(v, w)
			if dominator[v] = parent; f.semi[u] < f.semi[v] {
				dominator[v] = u
			}
			v = next
		}
		buckets[parent] = none
	}
	for w := top + 1; int(w) < count; w++ {
		if dominator[w] != f.semi[w] {
			dominator[w] = dominator[dominator[w]]
		}
	}
	return tree{s.nodes, dominator}
}

// spanning is the tree of a depth-first search.
type spanning struct {
	nodes    []node
	parent   []vertex
	vertices []vertex // by node
	isRoot   []bool   // by node
}

func search(objects int, roots []node, edgesOf func(node) []node) *spanning {
	s := &spanning{
		nodes: make([]node, top+1, objects+1), parent: make([]vertex, top+1, objects+1),
		vertices: make([]vertex, objects), isRoot: make([]bool, objects),
	}
	for _, root := range roots {
		s.isRoot[root] = true
	}
	// The parents are the stack, and followed says how far each vertex has come through its edges.
	followed := make([]uint32, objects+1)
	for v := top; v != none; {
		edges, i := roots, followed[v]
		if v != top {
			edges = edgesOf(s.nodes[v])
		}
		for int(i) < len(edges) && (edges[i] == nowhere || s.vertices[edges[i]] != none) {
			i++
		}
		if int(i) == len(edges) {
			v = s.parent[v]
			continue
		}
		followed[v], s.parent = i+1, append(s.parent, v)
		v, s.nodes = vertex(len(s.nodes)), append(s.nodes, edges[i])
		s.vertices[edges[i]] = v
	}
	return s
}

// predecessors lists those of w in sources[starts[w]:starts[w+1]]. It leaves out the edges that can change
// nothing, which are most: the one from the parent, and those to a root.
func (s *spanning) predecessors(edgesOf func(node) []node) (starts []uint32, sources []vertex) {
	each := func(visit func(from, to vertex)) {
		for n, v := range s.vertices {
			if v == none {
				continue
			}
			for _, to := range edgesOf(node(n)) {
				if to != nowhere && !s.isRoot[to] && s.parent[s.vertices[to]] != v {
					visit(v, s.vertices[to])
				}
			}
		}
	}
	starts = make([]uint32, len(s.nodes)+1)
	each(func(_, to vertex) { starts[to]++ })
	for w := 1; w < len(starts); w++ {
		starts[w] += starts[w-1]
	}
	sources = make([]vertex, starts[len(starts)-1])
	each(func(from, to vertex) {
		starts[to]--
		sources[starts[to]] = from
	})
	return starts, sources
}

// forest has the vertices that are done, each linked to an ancestor.
type forest struct {
	ancestor, least, semi []vertex
	path                  []vertex
}

// eval returns the vertex with the least semidominator on the way up from v through those from done on.
func (f *forest) eval(v, done vertex) vertex {
	if v < done {
		return v
	}
	f.path = f.path[:0]
	for u := v; f.ancestor[u] >= done; u = f.ancestor[u] {
		f.path = append(f.path, u)
	}
	for i := len(f.path) - 1; i >= 0; i-- {
		u := f.path[i]
		above := f.ancestor[u]
		if f.semi[f.least[above]] < f.semi[f.least[u]] {
			f.least[u] = f.least[above]
		}
		f.ancestor[u] = f.ancestor[above]
	}
	return f.least[v]
}
