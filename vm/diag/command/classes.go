package command

import (
	"maps"
	"slices"
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/vm/native"
)

// isDefined reports whether a class came from a class file.
func isDefined(c *core.Class) bool { return !c.IsArray() && c.Shape != core.ShapePrimitive }

// loaderNode is a class loader that has classes, or is an ancestor of one.
type loaderNode struct {
	object, parent core.Ref
	classes        []*core.Class // newest first
}

// loaders lists the boot loader first. It holds references, so it dies at the thread's next poll.
func (c *call) loaders() (all []*loaderNode) {
	parent := native.FieldOf[core.Ref]("java/lang/ClassLoader", "parent")
	nodes := map[core.Ref]*loaderNode{core.Null: {}}
	for class := range c.Loader.Classes() {
		definer := c.Arena.Root(class.Loader().Object)
		for object := definer; nodes[object] == nil; object = nodes[object].parent {
			nodes[object] = &loaderNode{object: object, parent: parent.Get(c.Env, c.NewHandle(object))}
		}
		if isDefined(class) {
			nodes[definer].classes = append(nodes[definer].classes, class)
		}
	}
	for _, object := range slices.Sorted(maps.Keys(nodes)) {
		all = append(all, nodes[object])
	}
	return all
}

func (c *call) address(object core.Ref) core.Addr {
	if object == core.Null {
		return 0
	}
	return c.Arena.Object(object)
}

func (c *call) printLoaderStats() error {
	defer c.Heap.ReadRecords().End()
	c.printf("%-19s %-19s %-19s %10s %9s %9s  Type\n", "ClassLoader", "Parent", "CLD*", "Classes", "ChunkSz", "BlockSz")
	var total tally
	all := c.loaders()
	for _, l := range all {
		var named, hidden tally
		var record core.Addr
		for _, class := range l.classes {
			t := &named
			if class.Is(core.HiddenClass) {
				t = &hidden
			}
			t.instances, t.bytes, record = t.instances+1, t.bytes+loader.MetadataSize(class), core.AddrOf(class.Loader())
		}
		kind := "<boot class loader>"
		if l.object != core.Null {
			kind = c.Arena.ClassOf(l.object).String()
		}
		c.printf("0x%016x  0x%016x  0x%016x  %10d %9d %9[5]d  %s\n", c.address(l.object), c.address(l.parent), record, named.instances, named.bytes, kind)
		if hidden.instances > 0 {
			c.printf("%70d %9d %9[2]d   + hidden classes\n", hidden.instances, hidden.bytes)
		}
		total.instances, total.bytes = total.instances+len(l.classes), total.bytes+named.bytes+hidden.bytes
	}
	c.printf("Total = %-51d %10d %9d %9[3]d\n", len(all), total.instances, total.bytes)
	c.printf("ChunkSz, BlockSz: the bytes of the classes' records, constant pools, vtables and bytecode\n")
	return nil
}

func (c *call) printLoaders() error {
	defer c.Heap.ReadRecords().End()
	children := map[core.Ref][]*loaderNode{}
	all := c.loaders()
	for _, l := range all[1:] {
		children[l.parent] = append(children[l.parent], l)
	}
	var printTree func(l *loaderNode, indent string)
	printTree = func(l *loaderNode, indent string) {
		c.printf("%s+-- %s\n", indent, c.titleOf(l.object))
		indent += "      "
		if c.isSet("show-classes") {
			for _, class := range slices.Backward(l.classes) {
				c.printf("%s%v\n", indent, class)
			}
		}
		for _, child := range children[l.object] {
			printTree(child, indent)
		}
	}
	printTree(all[0], "")
	return nil
}

func (c *call) titleOf(loader core.Ref) string {
	if loader == core.Null {
		return "<bootstrap>"
	}
	class := c.Arena.ClassOf(loader).String()
	if name := native.FieldOf[core.Ref]("java/lang/ClassLoader", "name").Get(c.Env, c.NewHandle(loader)); name != core.Null {
		return `"` + c.Loader.GoString(name) + `", ` + class
	}
	return class
}

func (c *call) printClassHierarchy() error {
	defer c.Heap.ReadRecords().End()
	wanted := c.values["classname"]
	subclasses, named := map[*core.Class][]*core.Class{}, []*core.Class{}
	for class := range c.Loader.Classes() {
		if isDefined(class) {
			subclasses[class.Super.Get()] = append(subclasses[class.Super.Get()], class)
			if class.String() == wanted {
				named = append(named, class)
			}
		}
	}
	if wanted != "" && len(named) == 0 {
		return core.IllegalArgumentException.Errorf("no class %s is loaded", wanted)
	}
	var printTree func(class *core.Class, depth int, underNamed bool)
	printTree = func(class *core.Class, depth int, underNamed bool) {
		leadsToNamed := slices.ContainsFunc(named, func(n *core.Class) bool {
			for ; n != nil && n != class; n = n.Super.Get() {
			}
			return n != nil
		})
		if !underNamed && !leadsToNamed {
			return
		}
		c.printClass(class, depth)
		for _, sub := range slices.Backward(subclasses[class]) {
			printTree(sub, depth+1, underNamed || c.isSet("-s") && slices.Contains(named, class))
		}
	}
	printTree(c.Loader.Known.Object, 0, wanted == "")
	return nil
}

func (c *call) printClass(class *core.Class, depth int) {
	indent := strings.Repeat("|  ", depth)
	if depth > 0 {
		c.printf("%s|--", indent[len("|  "):])
	}
	c.printf("%v/%v%s\n", class, class.Loader().Title.Get(), map[bool]string{true: " (intf)"}[class.IsInterface()])
	if !c.isSet("-i") {
		return
	}
	for _, id := range class.Secondaries.All() {
		if super := c.Arena.Class(id); super != class && super.IsInterface() {
			how := map[bool]string{true: "declared", false: "inherited"}[slices.Contains(class.Interfaces.All(), id)]
			c.printf("%simplements %v/%v (%s intf)\n", indent, super, super.Loader().Title.Get(), how)
		}
	}
}
