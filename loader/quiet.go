package loader

import "github.com/weft-jvm/weft/core"

// ResolvesQuietly reports whether resolving a pool entry would succeed without loading a class or running
// Java code, so that no program can tell if it is done early. The checks that depend on the instruction
// may still fail.
func (l *Loader) ResolvesQuietly(from *core.Class, i core.PoolIndex) bool {
	switch tag := TagAt(from, i); {
	case tag == 0:
		return false
	case tag >= core.TagInteger && tag <= core.TagDouble:
		return true
	case tag == core.TagString: // String.intern shows whether a program's own literal has been resolved
		return outcomeAt(from, i) != 0 || from.Loader().IsBoot()
	case outcomeAt(from, i) != 0:
		return outcomeAt(from, i)&failed == 0
	case tag == core.TagClass:
		return l.quietClass(from, i) != nil
	case tag >= core.TagFieldref && tag <= core.TagInterfaceMethodref:
		return l.memberIsQuiet(from, i)
	default:
		return false
	}
}

// quietClass returns what a Class entry has resolved or would quietly resolve to, or nil.
func (l *Loader) quietClass(from *core.Class, i core.PoolIndex) *core.Class {
	if outcomeAt(from, i) != 0 {
		return ResolvedClass(from, i)
	}
	name := from.ClassNameAt(i).String()
	c := l.FindLoaded(from.Loader(), name)
	if element, _ := splitArrayName(name); c == nil && from.Loader().Builtin && isPlatformName(element) {
		c = l.FindLoaded(&l.boot, name)
	}
	if c == nil || !l.canAccessClass(from, ElementOf(c)) {
		return nil
	}
	return c
}

func (l *Loader) memberIsQuiet(from *core.Class, i core.PoolIndex) bool {
	entry := &from.Pool.All()[i]
	named := l.quietClass(from, entry.First)
	if named == nil {
		return false
	}
	var member *core.Member
	name, descriptor := from.NameAndTypeAt(i)
	if entry.Tag == core.TagFieldref {
		if f := lookUpField(named, name, descriptor); f != nil {
			member = &f.Member
		}
	} else if m := lookUpMethod(named, name, descriptor); m != nil && named.IsInterface() == (entry.Tag == core.TagInterfaceMethodref) {
		if !IsPolymorphic(m) || linkerNamed(name.String()) != core.NoLinker {
			member = &m.Member
		}
	}
	if member == nil {
		return false
	}
	holder, from := member.Class.Get(), from.Declared()
	if member.Access.Has(core.AccPrivate) && holder != from && (!l.hostIsQuiet(from) || !l.hostIsQuiet(holder)) {
		return false
	}
	// With the hosts settled, the check has no use for a thread.
	allowed, _ := l.canAccessMember(nil, from, named, member)
	return allowed && l.constrain(descriptor.String(), from.Loader(), holder.Loader()) == ""
}

// hostIsQuiet settles c's nest host if that needs no class to be loaded, and reports whether it is settled.
func (l *Loader) hostIsQuiet(c *core.Class) bool {
	if c.NestHost.Get() != nil {
		return true
	}
	var claimed *core.Class
	if claim := ClassAttribute(c, "NestHost"); claim != nil {
		if claimed = l.quietClass(c, claim.Index()); claimed == nil {
			return false
		}
	}
	settleHost(c, claimed)
	return true
}
