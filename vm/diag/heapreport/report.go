package heapreport

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"time"
)

// Version is that of the JSON.
const Version = 1

// How much a report lists.
const (
	maxRetainers, maxContents, maxClasses = 20, 6, 1000
	// A path that is longer loses its middle.
	maxSteps = 24
)

// Report is what is known of a dump.
type Report struct {
	Version int       `json:"version"`
	Dump    string    `json:"dump"`
	Time    time.Time `json:"time"`
	Layout  Layout    `json:"layout"`

	Reachable Amount `json:"reachable"`
	// Garbage is what no root reaches. It is left out of everything else.
	Garbage    Amount `json:"garbage"`
	ClassCount int    `json:"classCount"`

	// Retainers is in order of what they retain, and Classes of their bytes. No two retainers overlap.
	Retainers []Retainer `json:"retainers"`
	Classes   []Class    `json:"classes"`
}

// Amount counts objects, and the bytes that they themselves take.
type Amount struct {
	Objects uint64 `json:"objects"`
	Bytes   uint64 `json:"bytes"`
}

func (a *Amount) add(bytes uint64) { a.Objects, a.Bytes = a.Objects+1, a.Bytes+bytes }

// Class is the instances of a class, among all objects or those of one retainer.
type Class struct {
	Name string `json:"name"`
	Amount
	// Retained is the sum of what each instance retains, with nothing counted twice. A retainer's contents have none.
	Retained uint64 `json:"retained,omitempty"`
}

// Retainer is an object that keeps much alive, or several of one class that together do.
type Retainer struct {
	Class     string `json:"class"`
	Instances int    `json:"instances"`
	Retained  uint64 `json:"retained"`
	// Holder is the last field on the path, such as Shop.orders, or "" for a root.
	Holder string `json:"holder"`
	// Path leads from a root to the largest instance. Root says what kind that is.
	Root     string  `json:"root"`
	Path     []Step  `json:"path"`
	Contents []Class `json:"contents"`
}

// Title names the retainer in a few words.
func (r Retainer) Title() string {
	title := r.Class
	if r.Instances > 1 {
		return fmt.Sprintf("%s instances of %s", count(uint64(r.Instances)), title)
	} else if r.Holder != "" {
		return title + " in " + r.Holder
	}
	return title
}

// Step is an object on a path.
type Step struct {
	// Skipped counts the steps that are left out before it, and Via is the field or index that leads to it.
	Skipped  int    `json:"skipped,omitempty"`
	Via      string `json:"via,omitempty"`
	Object   string `json:"object"`
	Address  string `json:"address"`
	Retained uint64 `json:"retained"`
}

// analysis is a graph with its dominator tree.
type analysis struct {
	*graph
	*paths
	tree
	layout Layout
	// These are by vertex. The children of each are chained.
	retained       []uint64
	child, sibling []vertex
}

// Analyze reads a dump, compressed or not.
func Analyze(dump io.ReadSeeker) (*Report, error) {
	g, err := load(dump)
	if err != nil {
		return nil, err
	}
	named := make(chan error)
	a := &analysis{graph: g, paths: g.reach(), layout: g.guessLayout()}
	go func() { named <- g.nameThreads(dump) }()
	a.tree = dominate(len(g.objects), a.paths.roots, g.edgesOf)
	a.sumRetained()
	if err := <-named; err != nil {
		return nil, err
	}

	r := &Report{Version: Version, Time: g.format.Time.UTC(), Layout: a.layout, ClassCount: len(g.mirrored)}
	classes := make([]Class, len(g.classes))
	for n := nowhere + 1; int(n) < len(g.objects); n++ {
		if size := g.sizeOf(n, a.layout); a.from[n] == nowhere {
			r.Garbage.add(size)
		} else {
			r.Reachable.add(size)
			classes[g.objects[n].class].add(size)
		}
	}
	a.sumRetainedByClass(classes)
	r.Classes, r.Retainers = a.largest(classes, maxClasses), a.retainers()
	return r, nil
}

func (a *analysis) sumRetained() {
	count := len(a.nodes)
	a.retained, a.child, a.sibling = make([]uint64, count), make([]vertex, count), make([]vertex, count)
	for v := vertex(count - 1); v > top; v-- {
		above := a.dominator[v]
		a.retained[v] += a.sizeOf(a.nodes[v], a.layout)
		a.retained[above] += a.retained[v]
		a.sibling[v], a.child[above] = a.child[above], v
	}
}

func (a *analysis) classAt(v vertex) classIndex { return a.objects[a.nodes[v]].class }

// walk calls enter for each vertex of a subtree, and leave after those below it.
func (a *analysis) walk(start vertex, enter, leave func(vertex)) {
	for v := start; ; {
		if enter(v); a.child[v] != none {
			v = a.child[v]
			continue
		}
		for leave(v); v != start && a.sibling[v] == none; leave(v) {
			v = a.dominator[v]
		}
		if v == start {
			return
		}
		v = a.sibling[v]
	}
}

// sumRetainedByClass counts an instance unless another of its class dominates it.
func (a *analysis) sumRetainedByClass(classes []Class) {
	above := make([]uint32, len(classes))
	enter := func(v vertex) {
		c := a.classAt(v)
		if above[c]++; above[c] == 1 {
			classes[c].Retained += a.retained[v]
		}
	}
	for v := a.child[top]; v != none; v = a.sibling[v] {
		a.walk(v, enter, func(v vertex) { above[a.classAt(v)]-- })
	}
}

// largest takes a tally for every class, and names and returns the first few.
func (a *analysis) largest(classes []Class, limit int) []Class {
	for i := range classes {
		classes[i].Name = a.classes[i].name
	}
	classes = slices.DeleteFunc(classes, func(c Class) bool { return c.Objects == 0 })
	slices.SortFunc(classes, func(x, y Class) int { return cmp.Or(cmp.Compare(y.Bytes, x.Bytes), cmp.Compare(x.Name, y.Name)) })
	return slices.Clone(classes[:min(limit, len(classes))])
}
