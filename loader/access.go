package loader

import (
	"fmt"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
)

// canAccessClass applies JVMS 5.4.4 to a class that is no array.
func (l *Loader) canAccessClass(from, c *core.Class) bool {
	return samePackage(from, c) || from.Is(core.MagicAccessor) ||
		c.Access.Has(core.AccPublic) && l.canRead(from.Module(), c.Module()) && l.isExported(c.Package.Get(), from.Module())
}

func (l *Loader) checkClassAccess(t *threads.Thread, from, c *core.Class) error {
	switch c = ElementOf(c); {
	case c.Shape == core.ShapePrimitive || l.canAccessClass(from, c):
		return nil
	case c.Access.Has(core.AccPublic):
		return l.moduleAccessError(t, "", from, c)
	default:
		return core.IllegalAccessError.Errorf("failed to access class %v from class %v (%s)", c, from, whereAre(c, from))
	}
}

func (l *Loader) checkSupertypeAccess(t *threads.Thread, c, super *core.Class, role string) error {
	switch {
	case l.canAccessClass(c, super):
		return nil
	case super.Access.Has(core.AccPublic):
		return l.moduleAccessError(t, role+" access check failed: ", c, super)
	case super.Access.Has(core.AccAbstract) && !super.IsInterface():
		role = "abstract " + role
	}
	return core.IllegalAccessError.Errorf("class %v cannot access its %s %v (%s)", c, role, super, whereAre(c, super))
}

func (l *Loader) moduleAccessError(t *threads.Thread, prefix string, from, c *core.Class) error {
	here, err := l.moduleTitle(t, from.Module())
	if err != nil {
		return err
	}
	there, err := l.moduleTitle(t, c.Module())
	if err != nil {
		return err
	}
	reason := here + " does not read " + there
	if l.canRead(from.Module(), c.Module()) {
		reason = there + " does not export " + core.DottedName(c.Package.Get().Name.Get().String()) + " to " + here
	}
	return core.IllegalAccessError.Errorf("%sclass %v (in %s) cannot access class %v (in %s) because %s", prefix, from, here, c, there, reason)
}

func (l *Loader) moduleTitle(t *threads.Thread, m *core.Module) (string, error) {
	if m.IsNamed() {
		return "module " + m.Name.Get().String(), nil
	}
	object := l.arena.Root(m.Object)
	if object == core.Null {
		return "unnamed module", nil
	}
	hash, err := l.monitors.Hash(t, object)
	return fmt.Sprintf("unnamed module @0x%x", hash), err
}

// canAccessMember applies JVMS 5.4.4 to a member that class from reaches through class named.
func (l *Loader) canAccessMember(t *threads.Thread, from, named *core.Class, m *core.Member) (bool, error) {
	switch holder := m.Class.Get(); {
	case m.Access.Has(core.AccPublic) || from == holder || from.Is(core.MagicAccessor):
		return true, nil
	case m.Access.Has(core.AccPrivate):
		return l.AreNestmates(t, from, holder)
	case samePackage(from, holder):
		return true, nil
	case named.IsArray() && m.Name.Get().String() == "clone":
		return true, nil
	default:
		return m.Access.Has(core.AccProtected) && from.IsSubtypeOf(holder) &&
			(m.IsStatic() || from.IsSubtypeOf(named) || named.IsSubtypeOf(from)), nil
	}
}

// AreNestmates reports whether two classes may use each other's private members.
func (l *Loader) AreNestmates(t *threads.Thread, a, b *core.Class) (bool, error) {
	if !samePackage(a, b) {
		return false, nil
	}
	first, err := l.NestHost(t, a)
	if err != nil {
		return false, err
	}
	second, err := l.NestHost(t, b)
	return first == second, err
}

// NestHost returns the host of c's nest. A class whose claim to one fails is its own host.
func (l *Loader) NestHost(t *threads.Thread, c *core.Class) (*core.Class, error) {
	if host := c.NestHost.Get(); host != nil {
		return host, nil
	}
	var claimed *core.Class
	if claim := ClassAttribute(c, "NestHost"); claim != nil {
		var err error
		if claimed, err = l.ResolveClassOrNil(t, c, claim.Index()); err != nil {
			return nil, err
		}
	}
	return settleHost(c, claimed), nil
}

// settleHost accepts the host that c claims, which may be nil, if it acknowledges c.
func settleHost(c, claimed *core.Class) *core.Class {
	if claimed == nil || !samePackage(c, claimed) || !listsClass(claimed, ClassAttribute(claimed, "NestMembers"), c.Name.Get()) {
		claimed = c
	}
	return c.NestHost.SetOnce(claimed)
}
