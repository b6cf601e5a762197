package heapreport

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader/classfile"
	"github.com/weft-jvm/weft/vm/diag/hprof"
)

// classIndex is a position in graph.classes.
type classIndex uint32

// maxDepth bounds a hierarchy, so that a cycle is found and a class has few enough fields to list.
const maxDepth = 1024

// class is a class of the dump, or an array of primitives, which need have no dump of its own.
type class struct {
	hprof.Class
	name string
	// element is Void for a class that is not an array.
	element core.Kind
	// object is the java.lang.Class.
	object node

	// These describe an instance, inherited fields included, once one has been met.
	laidOut              bool
	references           []field
	dumpSize, primitives int
	// weak lists the places in references that do not keep their objects alive.
	weak []int
}

type field struct {
	name   string
	offset int
}

func (c *class) isArray() bool { return c.element != core.Void }

func (g *graph) text(id hprof.ID) string {
	return string(utf16.Decode(classfile.DecodeText(nil, g.strings[id])))
}

var primitiveNames = [core.KindCount]string{
	core.Boolean: "boolean", core.Char: "char", core.Float: "float", core.Double: "double",
	core.Byte: "byte", core.Short: "short", core.Int: "int", core.Long: "long",
}

// sourceName spells an internal name as Java source does.
func sourceName(internal string) string {
	element := strings.TrimLeft(internal, "[")
	dimensions := len(internal) - len(element)
	if dimensions > 0 && len(element) == 1 && strings.Contains("ZCFDBSIJ", element) {
		element = primitiveNames[core.KindOf(element[0])]
	} else if dimensions > 0 {
		element = strings.TrimSuffix(strings.TrimPrefix(element, "L"), ";")
	}
	return strings.ReplaceAll(element, "/", ".") + strings.Repeat("[]", dimensions)
}

// nameClasses completes the classes once the whole dump has been seen, since it may define names late.
func (g *graph) nameClasses() error {
	for i := range g.classes {
		c := &g.classes[i]
		c.name, c.object = sourceName(g.text(g.classNames[c.ID])), g.ids.find(c.ID)
		if c.name == "" {
			return fmt.Errorf("the dump is damaged: class %#x has no name", c.ID)
		}
		if strings.HasSuffix(c.name, "[]") {
			c.element = core.Reference
		}
	}
	mirrors := slices.IndexFunc(g.classes, func(c class) bool { return c.name == "java.lang.Class" })
	if mirrors < 0 {
		return errors.New("the dump is damaged: it lacks java.lang.Class")
	}
	g.mirrors = classIndex(mirrors)
	for kind, name := range primitiveNames {
		g.primitiveArrays[kind] = classIndex(len(g.classes))
		g.classes = append(g.classes, class{name: name + "[]", element: core.Kind(kind)})
	}
	return nil
}

// eachField visits the instance fields of c with their offsets in the dump, and returns their total size.
func (g *graph) eachField(c *class, visit func(owner *class, f hprof.Variable, offset int)) (size int, err error) {
	for range maxDepth {
		for _, f := range c.Fields {
			visit(c, f, size)
			size += g.format.SizeOf(f.Kind)
		}
		if c.Super == 0 {
			return size, nil
		}
		super, found := g.classByID[c.Super]
		if !found {
			return 0, fmt.Errorf("the superclass of %q is missing", c.name)
		}
		c = &g.classes[super]
	}
	return 0, fmt.Errorf("%q has over %d superclasses", c.name, maxDepth)
}

func (g *graph) layOut(c *class) (err error) {
	c.laidOut = true
	c.dumpSize, err = g.eachField(c, func(owner *class, f hprof.Variable, offset int) {
		if f.Kind != core.Reference {
			c.primitives += f.Kind.Size()
			return
		}
		name := g.text(f.Name)
		if owner.name == "java.lang.ref.Reference" && (name == "referent" || name == "discovered") {
			c.weak = append(c.weak, len(c.references))
		}
		c.references = append(c.references, field{name, offset})
	})
	return err
}

// link is a reference that a class itself holds.
type link struct {
	name string
	to   hprof.ID
}

// linksOf puts the static fields first.
func (g *graph) linksOf(c *class) (links []link) {
	for _, f := range c.Statics {
		if f.Kind == core.Reference {
			links = append(links, link{g.text(f.Name), hprof.ID(f.Value)})
		}
	}
	return append(links, link{"<super>", c.Super}, link{"<classLoader>", c.Loader}, link{"<signers>", c.Signers}, link{"<protectionDomain>", c.Domain})
}

// isPermanent reports whether one of the JDK's own loaders defined c, and so keeps it for good.
func (g *graph) isPermanent(c *class) bool {
	loader := g.ids.find(c.Loader)
	return loader == nowhere || strings.HasPrefix(g.classOf(loader).name, "jdk.internal.loader.ClassLoaders$")
}
