package loader

import "github.com/weft-jvm/weft/core"

// FindMethod returns a method that c declares or inherits, or nil.
func FindMethod(c *core.Class, name, descriptor string) *core.Method {
	for super := c; super != nil; super = super.Super.Get() {
		if m := DeclaredMethod(super, name, descriptor); m != nil {
			return m
		}
	}
	for iface := range classesOf(&c.Secondaries) {
		if m := DeclaredMethod(iface, name, descriptor); m != nil && m.Dispatch == core.ByItable {
			return m
		}
	}
	return nil
}

// DeclaredMethod returns a method that c itself declares, or nil.
func DeclaredMethod(c *core.Class, name, descriptor string) *core.Method {
	methods := c.Methods.All()
	for i := range methods {
		if m := &methods[i]; m.Name.Get().String() == name && m.Descriptor.Get().String() == descriptor {
			return m
		}
	}
	return nil
}

// FindField returns a field, perhaps an injected one, that c declares or inherits, or nil.
func FindField(c *core.Class, name string) *core.Field {
	return searchFields(c, func(f *core.Field) bool { return f.Name.Get().String() == name })
}

// FindFieldOfType is like [FindField], for a field that a class file declares.
func FindFieldOfType(c *core.Class, name, descriptor string, isStatic bool) *core.Field {
	return searchFields(c, func(f *core.Field) bool {
		return f.Name.Get().String() == name && f.Descriptor.Get().String() == descriptor && f.IsStatic() == isStatic && !f.Is(core.Injected)
	})
}

// searchFields looks in the order of JVMS 5.4.3.2.
func searchFields(c *core.Class, matches func(*core.Field) bool) *core.Field {
	for ; c != nil; c = c.Super.Get() {
		fields := c.Fields.All()
		for i := range fields {
			if matches(&fields[i]) {
				return &fields[i]
			}
		}
		for iface := range classesOf(&c.Interfaces) {
			if f := searchFields(iface, matches); f != nil {
				return f
			}
		}
	}
	return nil
}

func lookUpField(c *core.Class, name, descriptor *core.Symbol) *core.Field {
	return searchFields(c, func(f *core.Field) bool {
		return f.Name.Get() == name && f.Descriptor.Get() == descriptor && !f.Is(core.Injected)
	})
}

// declaredMethod matches a signature-polymorphic method whatever the descriptor.
func declaredMethod(c *core.Class, name, descriptor *core.Symbol) *core.Method {
	methods := c.Methods.All()
	for i := range methods {
		if m := &methods[i]; m.Name.Get() == name && (m.Descriptor.Get() == descriptor || IsPolymorphic(m)) {
			return m
		}
	}
	return nil
}

// lookUpMethod searches a class or interface as JVMS 5.4.3.3 and 5.4.3.4 say.
func lookUpMethod(c *core.Class, name, descriptor *core.Symbol) *core.Method {
	for super := c; super != nil; super = super.Super.Get() {
		m := declaredMethod(super, name, descriptor)
		if m != nil && (super == c || !c.IsInterface() || m.Access&(core.AccPublic|core.AccStatic) == core.AccPublic) {
			return m
		}
	}
	switch all, defaults := mostSpecific(c, name, descriptor); {
	case len(defaults) == 1:
		return defaults[0]
	case len(all) > 0:
		return all[0]
	default:
		return nil
	}
}
