package loader

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/weft-jvm/weft/core"
)

// A vtable holds only methods that classes declare. A call that resolves to an interface's method goes
// through the itable, whichever instruction makes it, so default methods and the methods that an
// abstract class leaves undeclared need no vtable slots. Abstract classes have no instances, and so no
// itable.

// signatureOf identifies a method among those of its class.
func signatureOf(m *core.Method) key { return keyOf(m.Name.Get(), m.Descriptor.Get()) }

// isVirtual reports whether m takes part in overriding.
func isVirtual(m *core.Method) bool {
	return !m.Access.Has(core.AccStatic|core.AccPrivate) && !IsConstructor(m)
}

// IsConstructor reports whether m is an instance initialiser.
func IsConstructor(m *core.Method) bool { return m.Name.Get().String() == core.ConstructorName }

func isInherited(m *core.Method) bool { return m.Access.Has(core.AccPublic | core.AccProtected) }

// signatureTable is scratch memory that maps signatures to methods.
type signatureTable []candidate

type candidate struct {
	signature key
	method    *core.Method
	// contested says that method is one of several from unrelated interfaces.
	contested bool
}

func (t *signatureTable) reset(capacity int) {
	size := 2 << bits.Len(uint(capacity))
	*t = slices.Grow((*t)[:0], size)[:size]
	clear(*t)
}

// at returns the entry for m's signature. Its method is nil if there is none.
func (t signatureTable) at(m *core.Method) *candidate {
	signature := signatureOf(m)
	for i := signature.hash(); ; i++ {
		if entry := &t[i&(len(t)-1)]; entry.method == nil || entry.signature == signature {
			entry.signature = signature
			return entry
		}
	}
}

func (b *builder) makeDispatchTables() error {
	b.overridden = b.overridden[:0]
	if c := b.class; c.IsInterface() {
		methods := c.Methods.All()
		for i := range methods {
			if m := &methods[i]; isVirtual(m) {
				m.Dispatch, m.Index = core.ByItable, uint32(c.ItableSize)
				c.ItableSize++
			}
		}
		return nil
	}
	if err := b.makeVtable(); err != nil {
		return err
	}
	if !b.class.Access.Has(core.AccAbstract) {
		b.makeItable()
	}
	return nil
}

func (b *builder) noteOverridden(m *core.Method) {
	if !m.Overridden.Load() {
		b.overridden = append(b.overridden, m)
	}
}

func (b *builder) makeVtable() error {
	c, methods := b.class, b.class.Methods.All()
	b.signatures.reset(len(methods))
	for i := range methods {
		if m := &methods[i]; isVirtual(m) {
			b.signatures.at(m).method = m
		}
	}
	b.vtable = b.vtable[:0]
	if super := c.Super.Get(); super != nil {
		b.vtable = append(b.vtable, super.Vtable.All()...)
	}
	for slot, id := range b.vtable {
		holder := b.arena.Method(id)
		m := b.signatures.at(holder).method
		if m == nil || !overridesSlot(c, slot) {
			continue
		}
		if holder.Access.Has(core.AccFinal) {
			return core.IncompatibleClassChangeError.Errorf("class %v overrides final method %v.%v%v",
				c, holder.Class.Get(), holder.Name.Get(), holder.Descriptor.Get())
		}
		b.vtable[slot] = m.ID()
		b.noteOverridden(holder)
		// A method may take a slot as its own only if whatever overrides the slot overrides the method too.
		if isInherited(m) || !isInherited(holder) && samePackage(c, holder.Class.Get()) && int(holder.Index) == slot {
			m.Dispatch, m.Index = core.ByVtable, uint32(slot)
		}
	}
	for i := range methods {
		m := &methods[i]
		if m.Dispatch != core.ByVtable && isVirtual(m) {
			m.Dispatch, m.Index = core.ByVtable, uint32(len(b.vtable))
			b.vtable = append(b.vtable, m.ID())
		}
		if (m.Access | c.Access).Has(core.AccFinal) {
			m.Dispatch = core.Direct
		}
	}
	c.Vtable.Fill(b.home, b.vtable)
	return nil
}

// overridesSlot reports whether a method of c can override any of those that have held a slot (JVMS 5.4.5).
func overridesSlot(c *core.Class, slot int) bool {
	for super := c.Super.Get(); super != nil && slot < int(super.Vtable.Len); super = super.Super.Get() {
		holder := core.MemoryOf(c).Method(super.Vtable.All()[slot])
		if isInherited(holder) || samePackage(c, holder.Class.Get()) {
			return true
		}
	}
	return false
}

func (b *builder) makeItable() {
	c, slots := b.class, 0
	b.interfaces = b.interfaces[:0]
	for iface := range classesOf(&c.Secondaries) {
		if iface.ItableSize != 0 {
			b.interfaces = append(b.interfaces, iface)
			slots += int(iface.ItableSize)
		}
	}
	if slots == 0 {
		return
	}
	b.signatures.reset(len(b.vtable) + slots)
	for _, id := range b.vtable {
		b.signatures.offer(b.arena.Method(id))
	}
	for _, iface := range b.interfaces {
		for methods, i := iface.Methods.All(), 0; i < len(methods); i++ {
			if methods[i].Dispatch == core.ByItable {
				b.signatures.offer(&methods[i])
			}
		}
	}
	itable := c.Itable.Make(b.home, len(b.interfaces))
	free := core.SliceAt[core.MethodID](b.home.Allocate(slots*core.SizeOf[core.MethodID]()), slots)
	for n, iface := range b.interfaces {
		itable[n] = core.ItableEntry{Interface: iface.ID(), Methods: core.OffsetOf(&free[0])}
		for methods, i := iface.Methods.All(), 0; i < len(methods); i++ {
			if m := &methods[i]; m.Dispatch == core.ByItable {
				free[m.Index] = b.selectFor(m).ID()
			}
		}
		free = free[iface.ItableSize:]
	}
}

// offer keeps the better of m and the method that has its signature: a class's over an interface's,
// which must be offered later, and a subtype's over a supertype's.
func (t signatureTable) offer(m *core.Method) {
	entry := t.at(m)
	if entry.method == nil {
		entry.method = m
		return
	}
	switch held, offered := entry.method.Class.Get(), m.Class.Get(); {
	case held.IsInterface() != offered.IsInterface(), held.IsSubtypeOf(offered):
	case offered.IsSubtypeOf(held):
		entry.method = m
	default:
		entry.contested = true
	}
}

// selectFor selects the class's method for an interface's (JVMS 5.4.6).
func (b *builder) selectFor(m *core.Method) *core.Method {
	entry := b.signatures.at(m)
	if entry.contested {
		entry.method, entry.contested = b.selectDefault(b.class, m.Name.Get(), m.Descriptor.Get()), false
	}
	selected := entry.method
	if !selected.Access.Has(core.AccPublic) {
		selected = b.standIn(b.class, selected, core.IllegalAccessError, "'"+SourceSignature(selected)+"'")
	}
	if selected != m {
		b.noteOverridden(m)
	}
	return selected
}

// mostSpecific lists the maximally-specific superinterface methods of c (JVMS 5.4.3.3), and those among
// them that are not abstract.
func mostSpecific(c *core.Class, name, descriptor *core.Symbol) (all, defaults []*core.Method) {
	var declared []*core.Method
	for iface := range classesOf(&c.Secondaries) {
		if m := declaredMethod(iface, name, descriptor); m != nil && m.Dispatch == core.ByItable {
			declared = append(declared, m)
		}
	}
	for _, m := range declared {
		hides := func(other *core.Method) bool { return other != m && other.Class.Get().IsSubtypeOf(m.Class.Get()) }
		if slices.ContainsFunc(declared, hides) {
			continue
		}
		if all = append(all, m); !m.Access.Has(core.AccAbstract) {
			defaults = append(defaults, m)
		}
	}
	return all, defaults
}

// selectDefault selects among the methods of c's superinterfaces, at least one of which must match.
func (l *Loader) selectDefault(c *core.Class, name, descriptor *core.Symbol) *core.Method {
	all, defaults := mostSpecific(c, name, descriptor)
	switch len(defaults) {
	case 0:
		return all[0]
	case 1:
		return defaults[0]
	}
	message := "Conflicting default methods:"
	for _, m := range defaults {
		message += " " + m.Class.Get().Name.Get().String() + "." + name.String()
	}
	return l.standIn(c, defaults[0], core.IncompatibleClassChangeError, message)
}

// standIn makes a method, for user, that takes m's arguments and throws. Its Failure is the error's class,
// a space and the message.
func (l *Loader) standIn(user *core.Class, m *core.Method, class core.ExceptionClass, message string) *core.Method {
	s := derive(homeOf(l, user), m, m.Descriptor.Get(), core.AccPublic|core.AccAbstract)
	s.Failure.Set(l.InternFor(core.OffsetOf(user), string(class)+" "+message))
	return s
}

// derive makes a method with no code that has m's class and name.
func derive(home core.Allocator, m *core.Method, descriptor *core.Symbol, access core.Access) *core.Method {
	derived := core.New[core.Method](home)
	derived.Class.Set(m.Class.Get())
	derived.Name.Set(m.Name.Get())
	derived.Descriptor.Set(descriptor)
	derived.Access = access | core.AccSynthetic
	derived.Args.Fill(home, appendShape(nil, derived))
	return derived
}

// SelectionError returns what calling m on an instance of receiver throws, for an m that is abstract or
// has a Failure.
func SelectionError(m *core.Method, receiver *core.Class) error {
	if failure := m.Failure.Get(); failure != nil {
		class, message, _ := strings.Cut(failure.String(), " ")
		return core.ExceptionClass(strings.Clone(class)).Errorf("%s", message)
	}
	return core.AbstractMethodError.Errorf(
		"Receiver class %v does not define or inherit an implementation of the resolved method 'abstract %s' of %s %v.",
		receiver, spellMethod(m.Name.Get().String(), m.Descriptor.Get().String()), kindOfClass(m.Class.Get()), m.Class.Get())
}
