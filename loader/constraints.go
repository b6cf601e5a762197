package loader

import (
	"iter"
	"strings"

	"github.com/weft-jvm/weft/core"
)

// constraint is a set of loaders that must agree on what a name means (JVMS 5.3.4). Sets that meet are
// merged, as in a union-find structure.
type constraint struct {
	merged core.Ptr[constraint]
	class  core.Ptr[core.Class] // nil until one of the loaders has loaded the name
}

func (l *Loader) constraintOn(k key) *constraint {
	c := l.constraints.get(k)
	for c != nil && c.merged.Get() != nil {
		c = c.merged.Get()
	}
	return c
}

// enter records from as an initiating loader of c, and returns the class that from then knows by that
// name. The caller holds l.lock.
func (l *Loader) enter(from *core.ClassLoader, c *core.Class) (*core.Class, error) {
	k := keyOf(from, c.Name.Get())
	if existing := l.classes.get(k); existing != nil {
		return existing, nil
	}
	if set := l.constraintOn(k); set != nil {
		if agreed := set.class.SetOnce(c); agreed != c {
			return nil, core.LinkageError.Errorf(
				"loader constraint violation: loader %v wants to load %s %v. A different %s with the same name was previously loaded by %v. (%s)",
				from.Title.Get(), kindOfClass(c), c, kindOfClass(agreed), agreed.Loader().Title.Get(), lineageOf(agreed))
		}
	}
	homeOf(l, from).Need(core.OffsetOf(c))
	l.classes.put(l.arena, k, c)
	return c, nil
}

// constrain makes two loaders agree on each class in a descriptor. It returns the name of one on which
// they cannot, or "".
func (l *Loader) constrain(descriptor string, a, b *core.ClassLoader) (disputed string) {
	if a == b {
		return ""
	}
	for name := range classNamesIn(descriptor) {
		// A platform name has one definition at most.
		if !isPlatformName(name) && !l.constrainName(intern(l, l.passing, name), a, b) {
			return core.DottedName(name)
		}
	}
	return ""
}

// classNamesIn yields the name of each class in a field or method descriptor.
func classNamesIn(descriptor string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for {
			_, rest, found := strings.Cut(descriptor, "L")
			name, after, _ := strings.Cut(rest, ";")
			if descriptor = after; !found || !yield(name) {
				return
			}
		}
	}
}

func (l *Loader) constrainName(name *core.Symbol, a, b *core.ClassLoader) bool {
	l.lock.Lock()
	defer l.lock.Unlock()
	keyA, keyB := keyOf(a, name), keyOf(b, name)
	if classA, classB := l.classes.get(keyA), l.classes.get(keyB); classA != nil && classB != nil {
		return classA == classB
	}
	setA, setB := l.requireConstraint(keyA), l.requireConstraint(keyB)
	if classB := setB.class.Get(); classB != nil && setA.class.SetOnce(classB) != classB {
		return false
	}
	if setA != setB {
		setB.merged.Set(setA)
	}
	return true
}

func (l *Loader) requireConstraint(k key) *constraint {
	set := l.constraintOn(k)
	if set == nil {
		if set = l.spareConstraints.Get(); set == nil {
			set = core.New[constraint](l.arena)
		}
		l.spareConstraints.Set(set.merged.Get())
		set.merged.Set(nil)
		set.class.Set(l.classes.get(k))
		l.constraints.put(l.arena, k, set)
	}
	return set
}

// purgeConstraints takes dead loaders and classes out of the sets, and keeps the records that are no longer
// needed for reuse. The caller holds l.lock.
func (l *Loader) purgeConstraints(isDead func(core.Offset) bool) {
	unused, slots := map[core.Offset]bool{}, l.constraints.slots.All()
	for i := range slots {
		if s := &slots[i]; s.value != 0 {
			unused[s.value] = true
			s.value = core.OffsetOf(l.constraintOn(s.key))
		}
	}
	l.constraints.purge(isDead)
	for _, s := range slots {
		delete(unused, s.value)
		if set := recordAt[constraint](l.arena.Memory, s.value); set != nil && isDead(core.OffsetOf(set.class.Get())) {
			set.class.Set(nil)
		}
	}
	for offset := range unused {
		set := recordAt[constraint](l.arena.Memory, offset)
		set.merged.Set(l.spareConstraints.Get())
		l.spareConstraints.Set(set)
	}
}

// constrainOverrides imposes the constraints of preparation (JVMS 5.4.2).
func (l *Loader) constrainOverrides(c *core.Class) error {
	if super := c.Super.Get(); super != nil && !c.IsInterface() {
		vtable := c.Vtable.All()
		for slot, inherited := range super.Vtable.All() {
			if vtable[slot] == inherited {
				continue
			}
			if err := l.constrainSelection(c, l.arena.Method(vtable[slot]), l.arena.Method(inherited)); err != nil {
				return err
			}
		}
	}
	for _, entry := range c.Itable.All() {
		methods := l.arena.Class(entry.Interface).Methods.All()
		for i := range methods {
			if err := l.constrainSelection(c, c.Select(&methods[i]), &methods[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *Loader) constrainSelection(c *core.Class, selected, overridden *core.Method) error {
	below, above := selected.Class.Get(), overridden.Class.Get()
	disputed := l.constrain(selected.Descriptor.Get().String(), below.Loader(), above.Loader())
	if disputed == "" {
		return nil
	}
	return core.LinkageError.Errorf("loader constraint violation for class %v: when selecting overriding method '%s' "+
		"the class loader %v of the selected method's type %v and the class loader %v for its super type %v "+
		"have different Class objects for the type %s used in the signature (%s; %s)",
		c, SourceSignature(selected), below.Loader().Title.Get(), below, above.Loader().Title.Get(), above, disputed, lineageOf(below), lineageOf(above))
}

// constrainMethod imposes the constraints of resolving a reference to m in class from.
func (l *Loader) constrainMethod(from *core.Class, m *core.Method) error {
	holder := m.Class.Get()
	disputed := l.constrain(m.Descriptor.Get().String(), from.Loader(), holder.Loader())
	if disputed == "" {
		return nil
	}
	return core.LinkageError.Errorf("loader constraint violation: when resolving method '%s' the class loader %v of the current class, %v, "+
		"and the class loader %v for the method's defining class, %v, have different Class objects for the type %s used in the signature (%s; %s)",
		SourceSignature(m), from.Loader().Title.Get(), from.Name.Get(), holder.Loader().Title.Get(), holder.Name.Get(), disputed, lineageOf(from), lineageOf(holder))
}

// constrainField imposes the constraint of resolving a reference to f in class from.
func (l *Loader) constrainField(from *core.Class, f *core.Field) error {
	holder := f.Class.Get()
	disputed := l.constrain(f.Descriptor.Get().String(), from.Loader(), holder.Loader())
	if disputed == "" {
		return nil
	}
	return core.LinkageError.Errorf("loader constraint violation: when resolving field \"%v\" of type %s, the class loader %v of the current class, %v, "+
		"and the class loader %v for the field's defining %s, %v, have different Class objects for type %s (%s; %s)",
		f.Name.Get(), disputed, from.Loader().Title.Get(), from, holder.Loader().Title.Get(), kindOfClass(holder), holder, disputed, lineageOf(from), lineageOf(holder))
}
