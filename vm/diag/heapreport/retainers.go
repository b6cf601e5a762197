package heapreport

import (
	"cmp"
	"fmt"
	"slices"
)

const (
	// An object that retains less than this part of the heap is counted with the others of its class.
	standsAlone = 0.01
	// An object with a child that retains this part of what it does is only the way to that child.
	passesOn = 0.9
)

// group is the vertices of a retainer.
type group struct {
	members  []vertex
	largest  vertex
	retained uint64
}

func (a *analysis) join(g *group, v vertex) {
	if g.members, g.retained = append(g.members, v), g.retained+a.retained[v]; a.retained[v] > a.retained[g.largest] {
		g.largest = v
	}
}

// groups divides the heap among the objects that nothing else dominates. The static fields of a class stand in
// its place, since they have little to do with each other.
func (a *analysis) groups() []group {
	groups := make([]group, len(a.classes))
	add := func(v vertex) {
		if float64(a.retained[v]) < standsAlone*float64(a.retained[top]) {
			a.join(&groups[a.classAt(v)], v)
		} else {
			groups = append(groups, group{})
			a.join(&groups[len(groups)-1], a.accumulation(v))
		}
	}
	for v := a.child[top]; v != none; v = a.sibling[v] {
		if a.classAt(v) != a.mirrors {
			add(v)
			continue
		}
		for value := a.child[v]; value != none; value = a.sibling[value] {
			add(value)
		}
	}
	groups = slices.DeleteFunc(groups, func(g group) bool { return g.members == nil })
	slices.SortStableFunc(groups, func(x, y group) int { return cmp.Compare(y.retained, x.retained) })
	return groups[:min(len(groups), maxRetainers)]
}

// accumulation goes down from v to the object in which the memory gathers: a collection rather than its owner,
// its array or a link of its chain.
func (a *analysis) accumulation(v vertex) vertex {
	met := map[classIndex]bool{}
	for at := v; !met[a.classAt(at)]; {
		if met[a.classAt(at)] = true; !a.classes[a.classAt(at)].isArray() {
			v = at
		}
		next := a.child[at]
		for next != none && float64(a.retained[next]) < passesOn*float64(a.retained[at]) {
			next = a.sibling[next]
		}
		if at = next; at == none {
			break
		}
	}
	return v
}

func (a *analysis) retainers() (retainers []Retainer) {
	vertices := make([]vertex, len(a.objects))
	for v, n := range a.nodes {
		vertices[n] = vertex(v)
	}
	for _, g := range a.groups() {
		contents := make([]Class, len(a.classes))
		for _, member := range g.members {
			a.walk(member, func(v vertex) { contents[a.classAt(v)].add(a.sizeOf(a.nodes[v], a.layout)) }, func(vertex) {})
		}
		r := Retainer{Class: a.classes[a.classAt(g.largest)].name, Instances: len(g.members), Retained: g.retained, Contents: a.largest(contents, maxContents)}
		a.trace(&r, a.nodes[g.largest], vertices)
		retainers = append(retainers, r)
	}
	return retainers
}

// trace gives r the path to an object.
func (a *analysis) trace(r *Retainer, n node, vertices []vertex) {
	path := []node{n}
	for ; a.from[n] != n; n = a.from[n] {
		path = append(path, a.from[n])
	}
	slices.Reverse(path)
	r.Root = a.describeRoot(a.why[n])
	for i, skipped := 0, 0; i < len(path); i++ {
		if i >= maxSteps/2 && i < len(path)-maxSteps/2 {
			skipped++
			continue
		}
		n := path[i]
		step := Step{Skipped: skipped, Object: a.classOf(n).name, Address: fmt.Sprintf("%#x", a.ids.sorted[n]), Retained: a.retained[vertices[n]]}
		if c := a.mirrored[n]; c != nil {
			step.Object = "class " + c.name
		}
		if i > 0 {
			var owner *class
			if owner, step.Via = a.nameEdge(path[i-1], n); !owner.isArray() {
				r.Holder = owner.name + "." + step.Via
			}
		}
		r.Path, skipped = append(r.Path, step), 0
	}
}

// nameEdge says how one object refers to another, and prefers a strong way to a weak one.
func (a *analysis) nameEdge(from, to node) (owner *class, name string) {
	edges, weak, at := a.edgesOf(from), a.weakEdgesOf(from), -1
	for i := 0; i < len(edges) && (at < 0 || slices.Contains(weak, at)); i++ {
		if edges[i] == to {
			at = i
		}
	}
	switch owner = a.classOf(from); {
	case a.mirrored[from] != nil:
		return a.mirrored[from], a.linksOf(a.mirrored[from])[at].name
	case at == len(edges)-1:
		return owner, "<class>"
	case owner.isArray():
		return owner, fmt.Sprintf("[%d]", at)
	default:
		return owner, owner.references[at].name
	}
}
