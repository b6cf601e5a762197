package loader

import (
	"iter"
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader/classfile"
	"github.com/weft-jvm/weft/threads"
)

// extension is a class whose supertypes a thread is loading. Meeting it again means a cycle.
type extension struct {
	thread core.ThreadID
	class  key
}

// loadSupertypes returns the superclass that the file names, and leaves its interfaces in b.interfaces.
func (b *builder) loadSupertypes(t *threads.Thread, d *Definition, name *core.Symbol) (super *core.Class, err error) {
	done, err := b.beginExtending(t, d, name)
	if err != nil {
		return nil, err
	}
	defer done()
	load := func(i core.PoolIndex) (*core.Class, error) {
		return b.loadSupertype(t, d.Loader, intern(b.Loader, b.realm, b.file.ClassName(i)))
	}
	b.interfaces = b.interfaces[:0]
	for _, i := range b.file.Interfaces {
		iface, err := load(i)
		if err != nil {
			return nil, err
		}
		b.interfaces = append(b.interfaces, iface)
	}
	if b.file.Super == 0 {
		return nil, nil
	}
	return load(b.file.Super)
}

// beginExtending notes, until done is called, that t is loading the supertypes of a class.
func (l *Loader) beginExtending(t *threads.Thread, d *Definition, name *core.Symbol) (done func(), err error) {
	if d.Hidden {
		return func() {}, nil
	}
	self := extension{t.ID, keyOf(d.Loader, name)}
	if l.setExtending(self, true) {
		return nil, core.ClassCircularityError.Errorf("%v", name)
	}
	return func() { l.setExtending(self, false) }, nil
}

func (l *Loader) loadSupertype(t *threads.Thread, from *core.ClassLoader, name *core.Symbol) (*core.Class, error) {
	l.lock.Lock()
	c := l.classes.get(keyOf(from, name))
	_, circular := l.extending[extension{t.ID, keyOf(from, name)}]
	l.lock.Unlock()
	switch {
	case c != nil:
		return c, nil
	case circular:
		return nil, core.ClassCircularityError.Errorf("%v", name)
	default:
		return l.require(t, from, name)
	}
}

func (l *Loader) setExtending(e extension, extending bool) (was bool) {
	l.lock.Lock()
	defer l.lock.Unlock()
	if _, was = l.extending[e]; extending {
		l.extending[e] = struct{}{}
	} else {
		delete(l.extending, e)
	}
	return was
}

// setSupertypes fills in the class's direct supertypes, display and secondaries.
func (b *builder) setSupertypes(super *core.Class) {
	c := b.class
	c.Super.Set(super)
	b.ids = b.ids[:0]
	if super != nil {
		c.Display, c.Depth = super.Display, min(super.Depth+1, core.DisplaySize)
		b.ids = append(b.ids, super.Secondaries.All()...)
	}
	direct := c.Interfaces.Make(b.home, len(b.interfaces))
	for i, iface := range b.interfaces {
		direct[i] = iface.ID()
		for _, id := range iface.Secondaries.All() {
			if !slices.Contains(b.ids, id) {
				b.ids = append(b.ids, id)
			}
		}
	}
	if c.IsInterface() {
		c.Depth = core.DisplaySize
	}
	b.setSecondaries(c, b.ids)
}

// setSecondaries completes the supertypes of c, whose Depth is set, with c itself.
func (l *Loader) setSecondaries(c *core.Class, inherited []core.ClassID) {
	if c.Depth < core.DisplaySize {
		c.Display[c.Depth] = c.ID()
	} else {
		inherited = append(inherited, c.ID())
	}
	c.Secondaries.Fill(homeOf(l, c), inherited)
}

// classesOf yields the records of a list of ids.
func classesOf(ids *core.Array[core.ClassID]) iter.Seq[*core.Class] {
	return func(yield func(*core.Class) bool) {
		for _, id := range ids.All() {
			if !yield(core.MemoryOf(ids).Class(id)) {
				return
			}
		}
	}
}

// checkSupertypes applies the rules of JVMS 5.3.5.
func (l *Loader) checkSupertypes(t *threads.Thread, c *core.Class) error {
	super := c.Super.Get()
	switch {
	case super == nil:
		return nil
	case super.IsInterface():
		return core.IncompatibleClassChangeError.Errorf("class %v has interface %v as super class", c, super)
	case super.Access.Has(core.AccFinal):
		return core.IncompatibleClassChangeError.Errorf("class %v cannot inherit from final class %v", c, super)
	case !permits(super, c):
		return core.IncompatibleClassChangeError.Errorf("class %v cannot inherit from sealed class %v", c, super)
	case c.Is(core.MagicAccessor) && !c.Loader().IsBoot() && !l.isReflectionLoader(c.Loader()):
		return core.IllegalAccessError.Errorf("class %v loaded by %v cannot access jdk/internal/reflect superclass %v", c, c.Loader().Title.Get(), super)
	}
	if err := l.checkSupertypeAccess(t, c, super, "superclass"); err != nil {
		return err
	}
	for iface := range classesOf(&c.Interfaces) {
		if !iface.IsInterface() {
			return core.IncompatibleClassChangeError.Errorf("class %v can not implement %v, because it is not an interface (%s)", c, iface, whereIs(iface))
		}
		if !permits(iface, c) {
			verb := "implement"
			if c.IsInterface() {
				verb = "extend"
			}
			return core.IncompatibleClassChangeError.Errorf("class %v cannot %s sealed interface %v", c, verb, iface)
		}
		if err := l.checkSupertypeAccess(t, c, iface, "superinterface"); err != nil {
			return err
		}
	}
	return nil
}

func (l *Loader) isReflectionLoader(loader *core.ClassLoader) bool {
	return isBootClass(l.arena.ClassOf(l.arena.Root(loader.Object)), "jdk/internal/reflect/DelegatingClassLoader")
}

// permits reports whether super, which may be sealed, lets c extend it.
func permits(super, c *core.Class) bool {
	permitted := ClassAttribute(super, "PermittedSubclasses")
	return permitted == nil || c.Module() == super.Module() &&
		(c.Access.Has(core.AccPublic) || samePackage(c, super)) && listsClass(super, permitted, c.Name.Get())
}

// ArrayOf returns the class of the arrays whose elements are of type c.
func (l *Loader) ArrayOf(t *threads.Thread, c *core.Class) (*core.Class, error) {
	if array := c.ArrayClass.Get(); array != nil {
		return array, nil
	}
	name := "[" + Descriptor(c)
	if len(name) > classfile.MaxDimensions && name[classfile.MaxDimensions] == '[' || c == l.Primitive(core.Void) {
		return nil, core.IllegalArgumentException.New()
	}
	object := l.Known.Object
	array := core.New[core.Class](homeOf(l, c))
	array.Name.Set(l.InternFor(core.OffsetOf(c), name))
	array.Super.Set(object)
	array.Component.Set(c)
	array.Package.Set(c.Package.Get())
	array.Shape, array.Element = core.ShapeRefArray, core.Reference
	if c.Shape == core.ShapePrimitive {
		array.Shape, array.Element = core.ShapePrimitiveArray, c.Element
	}
	array.Access, array.Traits = c.Access&core.AccPublic|core.AccFinal|core.AccAbstract, core.Cloneable|c.Traits&core.Resident
	array.Vtable.Share(&object.Vtable)
	array.State.Store(uint32(core.Initialized))
	l.monitors.InitClass(array)
	if err := l.setArraySupertypes(t, array, c); err != nil {
		return nil, err
	}
	if err := l.makeMirror(t, array); err != nil {
		return nil, err
	}
	l.lock.Lock()
	defer l.lock.Unlock()
	winner := c.ArrayClass.SetOnce(array)
	if winner == array {
		l.enlist(array)
	} else {
		homeOf(l, array).FreeRoot(array.Mirror)
	}
	return winner, nil
}

// setArraySupertypes gives an array Object, Cloneable, Serializable, and the array of each supertype of
// its component.
func (l *Loader) setArraySupertypes(t *threads.Thread, array, component *core.Class) error {
	secondaries := []core.ClassID{l.Known.Cloneable.ID(), l.Known.Serializable.ID()}
	array.Interfaces.Fill(homeOf(l, array), secondaries)
	array.Display[0], array.Depth = l.Known.Object.ID(), min(component.Depth+1, core.DisplaySize)
	for _, id := range slices.Concat(component.Display[:], component.Secondaries.All()) {
		if id == 0 || id == component.ID() {
			continue
		}
		super, err := l.ArrayOf(t, l.arena.Class(id))
		if err != nil {
			return err
		}
		if super.Depth < core.DisplaySize {
			array.Display[super.Depth] = super.ID()
		} else {
			secondaries = append(secondaries, super.ID())
		}
	}
	l.setSecondaries(array, secondaries)
	return nil
}

// ElementOf returns the innermost component of an array class, and any other class itself.
func ElementOf(c *core.Class) *core.Class {
	for c.IsArray() {
		c = c.Component.Get()
	}
	return c
}

// Descriptor returns the field descriptor of a type.
func Descriptor(c *core.Class) string {
	switch {
	case c.Shape == core.ShapePrimitive:
		return string(c.Element.Letter())
	case c.IsArray():
		return c.Name.Get().String()
	default:
		return "L" + c.Name.Get().String() + ";"
	}
}

// announce records which methods c overrides, and has the compiler discard what assumed otherwise.
func (l *Loader) announce(t *threads.Thread, c *core.Class, overridden []*core.Method) {
	for _, m := range overridden {
		m.Overridden.Store(true)
	}
	if l.dependents != nil {
		l.dependents.SubtypeAdded(t, c)
	}
}
