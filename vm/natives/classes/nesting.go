package classes

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/vm/native"
)

func bindNesting(c *native.Class) {
	native.Func1(c, "getDeclaringClass0", declaringClass)
	native.Func1(c, "getDeclaredClasses0", declaredClasses)
	native.Func1(c, "getEnclosingMethod0", enclosingMethod)
	native.Func1(c, "getSimpleBinaryName0", func(e native.Env, this *core.Class) (core.Handle, error) {
		entry, _ := loader.NestingOf(this)
		return stringAt(e, this, entry.SimpleName)
	})
	native.Func1(c, "getNestHost0", func(e native.Env, this *core.Class) (*core.Class, error) {
		return e.Loader.NestHost(e.Thread, this)
	})
	native.Func1(c, "getNestMembers0", nestMembers)
	native.Func1(c, "getPermittedSubclasses0", func(e native.Env, this *core.Class) (core.Handle, error) {
		list := loader.ClassAttribute(this, "PermittedSubclasses")
		if list == nil {
			return core.Handle{}, nil
		}
		permitted, err := loadable(e, this, list)
		if err != nil {
			return core.Handle{}, err
		}
		return mirrorsOf(e, permitted)
	})
}

// names reports whether entry i of from's pool, which may be zero, names c.
func names(from *core.Class, i core.PoolIndex, c *core.Class) bool {
	return i != 0 && (from == c && i == c.This || from.ClassNameAt(i) == c.Name.Get())
}

// checkMembership makes sure that outer acknowledges inner as a member.
func checkMembership(outer, inner *core.Class) error {
	for entry := range loader.InnerClasses(outer) {
		if names(outer, entry.Inner, inner) && names(outer, entry.Outer, outer) {
			return nil
		}
	}
	return core.IncompatibleClassChangeError.Errorf("%v and %v disagree on InnerClasses attribute", outer, inner)
}

func declaringClass(e native.Env, this *core.Class) (*core.Class, error) {
	entry, _ := loader.NestingOf(this)
	if entry.Outer == 0 {
		return nil, nil
	}
	outer, err := e.Loader.ResolveClass(e.Thread, this, entry.Outer)
	if err != nil {
		return nil, err
	}
	return outer, checkMembership(outer, this)
}

func declaredClasses(e native.Env, this *core.Class) (core.Handle, error) {
	var members []*core.Class
	for entry := range loader.InnerClasses(this) {
		if !names(this, entry.Outer, this) {
			continue
		}
		member, err := e.Loader.ResolveClass(e.Thread, this, entry.Inner)
		if err != nil {
			return core.Handle{}, err
		}
		members = append(members, member)
	}
	return mirrorsOf(e, members)
}

// enclosingMethod returns the class, name and descriptor; the last two are null in an initialiser.
func enclosingMethod(e native.Env, this *core.Class) (core.Handle, error) {
	attribute := loader.ClassAttribute(this, "EnclosingMethod")
	if attribute == nil {
		return core.Handle{}, nil
	}
	class, method := attribute.Index(), &this.Pool.All()[attribute.Index()]
	return e.NewArrayOf(e.Loader.Known.Object, 3, func(i int) (core.Handle, error) {
		if i > 0 {
			return stringAt(e, this, [...]core.PoolIndex{method.First, method.Second}[i-1])
		}
		enclosing, err := e.Loader.ResolveClass(e.Thread, this, class)
		return e.Mirror(enclosing), err
	})
}

func nestMembers(e native.Env, this *core.Class) (core.Handle, error) {
	host, err := e.Loader.NestHost(e.Thread, this)
	if err != nil {
		return core.Handle{}, err
	}
	listed, err := loadable(e, host, loader.ClassAttribute(host, "NestMembers"))
	if err != nil {
		return core.Handle{}, err
	}
	members := []*core.Class{host}
	for _, member := range listed {
		if mates, err := e.Loader.AreNestmates(e.Thread, host, member); err != nil {
			return core.Handle{}, err
		} else if mates {
			members = append(members, member)
		}
	}
	return mirrorsOf(e, members)
}

// loadable resolves an attribute that lists classes, and leaves out those that fail.
func loadable(e native.Env, from *core.Class, list loader.Reader) (classes []*core.Class, err error) {
	for _, i := range list.Indices() {
		c, err := e.Loader.ResolveClassOrNil(e.Thread, from, i)
		if err != nil {
			return nil, err
		}
		if c != nil && !c.IsArray() {
			classes = append(classes, c)
		}
	}
	return classes, nil
}
