package loader

import (
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader/verify"
	"github.com/weft-jvm/weft/threads"
)

// Redefinition asks for a new edition of a class; see core/edition.go.
type Redefinition struct {
	Class *core.Class
	// Bytes is nil for a retransformation.
	Bytes []byte
}

// IsModifiable reports whether a class can be redefined.
func IsModifiable(c *core.Class) bool { return c.Pool.Len != 0 && !c.Is(core.HiddenClass) }

// Redefine changes all of some modifiable classes at one moment or, if one will not do, none.
func (l *Loader) Redefine(t *threads.Thread, registry *threads.Registry, requests []Redefinition) error {
	editions, untransformed := make([]*core.Class, len(requests)), make([][]byte, len(requests))
	for i, r := range requests {
		c, mark := r.Class, t.HandleMark()
		change := Transformation{
			Loader: c.Loader(), Module: c.Module(), Name: c.Name.Get().String(), Redefined: c, Bytes: r.Bytes,
			ProtectionDomain: t.NewHandle(l.refField(l.mirror(c).Ref(), l.Offsets.ProtectionDomain)),
		}
		if change.Retransforming = r.Bytes == nil; change.Retransforming {
			change.Bytes = startOfRetransformation(c)
		}
		err := (*l.transformer.Load())(t, &change)
		if err == nil {
			editions[i], err = l.makeEdition(t, c, change.Bytes)
		}
		if err != nil {
			return err
		}
		untransformed[i] = change.Untransformed
		t.ReleaseHandles(mark)
	}
	registry.StopTheWorld(t, "RedefineClasses", func(*threads.World) {
		for i, edition := range editions {
			l.adoptEdition(edition, untransformed[i])
		}
		l.outdateReflection(requests)
		if l.dependents != nil {
			l.dependents.Redefined()
		}
	})
	return nil
}

func startOfRetransformation(c *core.Class) []byte {
	if r := c.Revision.Get(); r != nil && r.Untransformed.Len != 0 {
		return r.Untransformed.All()
	}
	return ClassFile(c.Latest())
}

func (l *Loader) makeEdition(t *threads.Thread, c *core.Class, data []byte) (*core.Class, error) {
	if err := l.makeRoom(t, len(data)); err != nil {
		return nil, err
	}
	b := &builder{Loader: l, home: homeOf(l, c)}
	b.realm, _ = b.home.(*core.Realm)
	options := l.parseOptions(c.Name.Get().String(), true)
	options.Lenient = c.Loader().Builtin
	if err := b.file.Parse(data, options); err != nil {
		return nil, err
	}
	e := core.New[core.Class](b.home)
	b.class = e
	e.MajorVersion, e.MinorVersion, e.Access, e.This = b.file.Major, b.file.Minor, b.file.Access, b.file.This
	e.Display, e.Depth, e.Shape, e.Traits = c.Display, c.Depth, c.Shape, c.Traits
	e.Redefines.Set(c)
	e.Name.Set(c.Name.Get())
	e.Package.Set(c.Package.Get())
	e.Super.Set(c.Super.Get())
	e.Interfaces.Share(&c.Interfaces)
	e.Secondaries.Share(&c.Secondaries)
	// A root of its own also tells whoever rewinds the arena that it has changed.
	e.Mirror = b.home.NewRoot(l.mirror(c).Ref())
	b.copyPool()
	b.copyBody()
	b.makeFields(false)
	b.makeMethods(false)
	for fields, i := e.Fields.All(), 0; i < len(fields); i++ {
		fields[i].Class.Set(c)
	}
	for methods, i := e.Methods.All(), 0; i < len(methods); i++ {
		methods[i].Class.Set(c)
		methods[i].Edition.Set(e)
	}
	if problem := b.incompatibility(c); problem != "" {
		return nil, core.UnsupportedOperationException.Errorf("class redefinition failed: attempted to %s", problem)
	}
	if !l.verifies {
		return e, nil
	}
	return e, verify.Class(e, &verifierHost{loader: l, thread: t})
}

// incompatibility says, in HotSpot's words, what the edition being built changes besides code, constants and
// annotations.
func (b *builder) incompatibility(c *core.Class) string {
	e := b.class
	names := func(a core.ClassID, i core.PoolIndex) bool { return b.arena.Class(a).Name.Get() == e.ClassNameAt(i) }
	switch super := c.Super.Get(); {
	case super != nil && !names(super.ID(), b.file.Super) || !slices.EqualFunc(c.Interfaces.All(), b.file.Interfaces, names):
		return "change superclass or interfaces"
	case (c.Access^e.Access)&^core.AccSuper != 0:
		return "change the class modifiers"
	case !slices.Equal(kinOf(c), kinOf(e)):
		return "change the class NestHost, NestMembers, Record, or PermittedSubclasses attribute"
	case !sameFields(c.Fields.All(), e.Fields.All()):
		return "change the schema (add/remove fields)"
	}
	for methods, i := e.Methods.All(), 0; i < len(methods); i++ {
		switch original := Counterpart(&methods[i], c); {
		case original == nil:
			return "add a method"
		case original.Access != methods[i].Access:
			return "change method modifiers"
		}
	}
	if e.Methods.Len != c.Methods.Len {
		return "delete a method"
	}
	return ""
}

func sameFields(these, those []core.Field) bool {
	for i := range min(len(these), len(those)) {
		if a, b := &these[i], &those[i]; a.Name.Get() != b.Name.Get() || a.Descriptor.Get() != b.Descriptor.Get() || a.Access != b.Access {
			return false
		}
	}
	return len(these) == len(those)
}

// kinOf spells out a class's nest, permitted subclasses and record components.
func kinOf(c *core.Class) (kin []string) {
	if host := ClassAttribute(c, "NestHost"); host != nil {
		kin = append(kin, "NestHost "+c.ClassNameAt(host.Index()).String())
	}
	for _, attribute := range [...]string{"NestMembers", "PermittedSubclasses"} {
		list := ClassAttribute(c, attribute)
		for _, i := range list.Indices() {
			kin = append(kin, attribute+" "+c.ClassNameAt(i).String())
		}
	}
	slices.Sort(kin)
	for _, component := range RecordComponents(c) {
		kin = append(kin, component.Name.String(), component.Descriptor.String())
	}
	return kin
}

// Counterpart returns the method that stands for m in its class or in an edition of that, or nil.
func Counterpart(m *core.Method, in *core.Class) *core.Method {
	if m.Source() == in {
		return m
	}
	return DeclaredMethod(in, m.Name.Get().String(), m.Descriptor.Get().String())
}

// adoptEdition needs the world stopped.
func (l *Loader) adoptEdition(e *core.Class, untransformed []byte) {
	c := e.Declared()
	for methods, i := e.Methods.All(), 0; i < len(methods); i++ {
		m, original := &methods[i], Counterpart(&methods[i], c)
		if m.Traits, m.Dispatch, m.Index = original.Traits, original.Dispatch, original.Index; m.Code.Len != 0 {
			original.Replacement.Set(m)
		}
	}
	r := l.revisionOf(c)
	e.Previous.Set(r.Newest.Get())
	r.Newest.Set(e)
	if !slices.Equal(r.Untransformed.All(), untransformed) {
		r.Untransformed.Fill(homeOf(l, c), untransformed)
	}
}

// outdateReflection makes the library drop the members and annotations that it has cached, inherited ones too.
func (l *Loader) outdateReflection(requests []Redefinition) {
	count := int64(FindField(l.Known.Class, "classRedefinedCount").Offset)
	for c := range l.Classes() {
		if slices.ContainsFunc(requests, func(r Redefinition) bool { return c.IsSubtypeOf(r.Class) }) {
			mirror := l.mirror(c).Ref()
			l.heap.Store(mirror, count, core.Int, core.IntSlot(l.heap.Load(mirror, count, core.Int).Int()+1))
		}
	}
}
