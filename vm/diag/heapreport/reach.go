package heapreport

import (
	"slices"

	"github.com/weft-jvm/weft/vm/diag/hprof"
)

// paths has a way from a root to each object that has one.
type paths struct {
	// from is the object before each on its path: itself for a root, and nowhere if no root reaches it.
	from  []node
	roots []node
	// why has the first reason for which each root is one.
	why map[node]hprof.Root
}

// reach searches breadth first, so paths are short. It starts from classes and threads alone, because a static
// field explains more than the local variable or the constant that happens to hold the same object.
//
// Weak edges come last. It cuts them where the target is strongly reachable, and likewise the edges from what
// is only weakly reachable, so that neither changes what a strongly reachable object retains.
func (g *graph) reach() *paths {
	p := &paths{from: make([]node, len(g.objects)), why: map[node]hprof.Root{}}
	queue, searched := make([]node, 0, len(g.objects)), 0
	meet := func(n, from node) {
		if n != nowhere && p.from[n] == nowhere {
			p.from[n], queue = from, append(queue, n)
		}
	}
	addRoot := func(r hprof.Root) {
		if n := g.ids.find(r.Object); n != nowhere && p.why[n].Kind == 0 {
			p.why[n], p.roots = r, append(p.roots, n)
			meet(n, n)
		}
	}
	var references []node
	searchStrongly := func() {
		for ; searched < len(queue); searched++ {
			n := queue[searched]
			weak := g.weakEdgesOf(n)
			if len(weak) > 0 {
				references = append(references, n)
			}
			for i, to := range g.edgesOf(n) {
				if !slices.Contains(weak, i) {
					meet(to, n)
				}
			}
		}
	}

	for i := range g.classes {
		if c := &g.classes[i]; g.isPermanent(c) {
			addRoot(hprof.Root{Kind: hprof.ClassRoot, Object: c.ID})
		}
	}
	for _, first := range []bool{true, false} {
		for _, r := range g.roots {
			if first == (r.Kind == hprof.ThreadRoot || r.Kind == hprof.ClassRoot) {
				addRoot(r)
			}
		}
		searchStrongly()
	}

	isStrong := make([]bool, len(g.objects))
	for _, n := range queue {
		isStrong[n] = true
	}
	followWeakly := func(n node, edge *node) {
		if isStrong[*edge] {
			*edge = nowhere
		}
		meet(*edge, n)
	}
	for _, n := range references {
		for _, i := range g.weakEdgesOf(n) {
			followWeakly(n, &g.edgesOf(n)[i])
		}
	}
	for ; searched < len(queue); searched++ {
		n := queue[searched]
		for edges, i := g.edgesOf(n), 0; i < len(edges); i++ {
			followWeakly(n, &edges[i])
		}
	}
	return p
}

func (g *graph) weakEdgesOf(n node) []int {
	if g.objects[n].class == g.mirrors {
		return nil
	}
	return g.classOf(n).weak
}
