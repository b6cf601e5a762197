package heapreport

import (
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/vm/diag/hprof"
)

// maxLinks bounds the objects and references of a dump together, which are numbered in 32 bits.
const maxLinks = math.MaxInt32

// graph is the objects of a dump and the references between them.
type graph struct {
	format  hprof.Header
	strings map[hprof.ID]string
	stacks

	classes         []class
	classNames      map[hprof.ID]hprof.ID
	classByID       map[hprof.ID]classIndex
	primitiveArrays [core.KindCount]classIndex
	mirrors         classIndex // java.lang.Class
	mirrored        map[node]*class

	ids     index
	objects []object
	// edges has a run for each object: every reference in order, nulls too, so that a position names a field.
	edges []node
	roots []hprof.Root
}

type object struct {
	class classIndex
	// first starts the object's run of edges. length is that of the run, or of an array of primitives.
	first, length uint32
}

func (g *graph) classOf(n node) *class { return &g.classes[g.objects[n].class] }

// edgesOf ends, unless n is a class or an array of primitives, with the class of n.
func (g *graph) edgesOf(n node) []node {
	o := g.objects[n]
	if o.class >= g.primitiveArrays[0] {
		return nil
	}
	return g.edges[o.first:][:o.length]
}

func read(dump io.ReadSeeker, v hprof.Visitor) error {
	if _, err := dump.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return hprof.Read(dump, v)
}

func load(dump io.ReadSeeker) (*graph, error) {
	g := &graph{
		strings: map[hprof.ID]string{}, classNames: map[hprof.ID]hprof.ID{}, classByID: map[hprof.ID]classIndex{},
		mirrored: map[node]*class{}, stacks: newStacks(),
	}
	ids, links, err := g.survey(dump)
	if err != nil {
		return nil, err
	}
	if len(g.classes) == 0 {
		return nil, errors.New("the dump is damaged: it has no classes")
	}
	if g.ids, err = newIndex(ids); err != nil {
		return nil, err
	}
	if err = g.nameClasses(); err != nil {
		return nil, err
	}
	g.objects, g.edges = make([]object, len(ids)), make([]node, 0, links)
	for i := range g.classes[:g.primitiveArrays[0]] {
		c, first := &g.classes[i], len(g.edges)
		for _, l := range g.linksOf(c) {
			g.edges = append(g.edges, g.ids.find(l.to))
		}
		g.mirrored[c.object], g.objects[c.object] = c, object{g.mirrors, uint32(first), uint32(len(g.edges) - first)}
	}
	return g, read(dump, hprof.Visitor{Instance: g.addInstance, Array: g.addArray})
}

// survey takes in all but the contents of objects. It returns their ids, and a bound on the number of edges.
func (g *graph) survey(dump io.ReadSeeker) (ids []hprof.ID, links int, err error) {
	ids = []hprof.ID{0}
	add := func(id hprof.ID, references int) error {
		if ids, links = append(ids, id), links+references; len(ids)+links > maxLinks {
			return fmt.Errorf("it has more than the %d objects and references that a report can hold", maxLinks)
		}
		return nil
	}
	err = read(dump, hprof.Visitor{
		Header: func(h hprof.Header) { g.format = h },
		String: func(id hprof.ID, text []byte) { g.strings[id] = string(text) },
		ClassName: func(serial hprof.Serial, class, name hprof.ID) {
			g.classNames[class], g.frameClasses[serial] = name, name
		},
		Frame: func(id hprof.ID, f hprof.Frame) { g.frames[id] = f },
		Trace: func(thread hprof.Serial, frames []hprof.ID) { g.traces[thread] = frames },
		Root:  func(r hprof.Root) { g.roots = append(g.roots, r) },
		Class: func(c hprof.Class) error {
			g.classByID[c.ID], g.classes = classIndex(len(g.classes)), append(g.classes, class{Class: c})
			return add(c.ID, len(c.Statics)+4)
		},
		Instance: func(id, _ hprof.ID, fields []byte) error { return add(id, len(fields)/g.format.IDSize+1) },
		Array: func(a hprof.Array) (func([]byte), error) {
			if a.Element == core.Reference {
				return nil, add(a.ID, int(a.Length)+1)
			}
			return nil, add(a.ID, 0)
		},
	})
	return ids, links, err
}

// begin makes room for the edges of an object, and sets the last to its class.
func (g *graph) begin(id hprof.ID, class classIndex, references int) ([]node, error) {
	n, first := g.ids.find(id), len(g.edges)
	if n == nowhere || references >= cap(g.edges)-first {
		return nil, errors.New("it has changed while it was being read")
	}
	g.objects[n], g.edges = object{class, uint32(first), uint32(references + 1)}, g.edges[:first+references+1]
	g.edges[first+references] = g.classes[class].object
	return g.edges[first:][:references], nil
}

func (g *graph) addInstance(id, classID hprof.ID, fields []byte) error {
	index, found := g.classByID[classID]
	c := &g.classes[index]
	if !found || c.isArray() {
		return fmt.Errorf("the class of object %#x is missing", id)
	}
	if !c.laidOut {
		if err := g.layOut(c); err != nil {
			return err
		}
	}
	if len(fields) != c.dumpSize {
		return fmt.Errorf("object %#x has %d bytes of fields, where %q has %d", id, len(fields), c.name, c.dumpSize)
	}
	edges, err := g.begin(id, index, len(c.references))
	for i := range edges {
		edges[i] = g.nodeAt(fields[c.references[i].offset:])
	}
	return err
}

func (g *graph) nodeAt(bytes []byte) node {
	return g.ids.find(hprof.ID(hprof.Number(bytes[:g.format.IDSize])))
}

func (g *graph) addArray(a hprof.Array) (func([]byte), error) {
	if a.Element != core.Reference {
		g.objects[g.ids.find(a.ID)] = object{class: g.primitiveArrays[a.Element], length: a.Length}
		return nil, nil
	}
	index, found := g.classByID[a.Class]
	if !found || !g.classes[index].isArray() {
		return nil, fmt.Errorf("the class of array %#x is missing", a.ID)
	}
	edges, err := g.begin(a.ID, index, int(a.Length))
	return func(elements []byte) {
		for ; len(elements) > 0; elements, edges = elements[g.format.IDSize:], edges[1:] {
			edges[0] = g.nodeAt(elements)
		}
	}, err
}
