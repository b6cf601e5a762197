package classes

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/vm/native"
)

func bindModule(c *native.Class) {
	native.Proc5(c, "defineModule0", defineModule)
	native.Proc2(c, "addReads0", func(e native.Env, from, to core.Handle) error {
		reader, err := moduleOf(e, from, "from_module")
		var read *core.Module
		if err == nil && !to.IsNull() {
			read, err = moduleOf(e, to, "to_module")
		}
		if err == nil {
			e.Loader.AddReads(reader, read)
		}
		return err
	})
	native.Proc3(c, "addExports0", func(e native.Env, from, name, to core.Handle) error {
		target, err := moduleOf(e, to, "to_module")
		if err != nil {
			return err
		}
		return export(e, from, name, func(p *core.Package) { e.Loader.AddExport(p, target) })
	})
	native.Proc2(c, "addExportsToAll0", func(e native.Env, from, name core.Handle) error {
		return export(e, from, name, func(p *core.Package) { p.ExportedToAll.Store(true) })
	})
	native.Proc2(c, "addExportsToAllUnnamed0", func(e native.Env, from, name core.Handle) error {
		return export(e, from, name, func(p *core.Package) { p.ExportedToAllUnnamed.Store(true) })
	})
}

func defineModule(e native.Env, module core.Handle, open bool, version, location, packages core.Handle) error {
	d := loader.ModuleDefinition{Object: module.Ref(), Open: open, Version: textOf(e, version), Location: textOf(e, location)}
	if !packages.IsNull() {
		d.Packages = make([]string, e.Length(packages))
	}
	for i := range d.Packages {
		d.Packages[i] = internalName(e, e.Element(packages, i))
	}
	return e.Loader.DefineModule(d)
}

func moduleOf(e native.Env, module core.Handle, role string) (*core.Module, error) {
	if module.IsNull() {
		return nil, core.NullPointerException.Errorf("%s is null", role)
	}
	if m := e.Loader.ModuleOf(module.Ref()); m != nil {
		return m, nil
	}
	return nil, core.IllegalArgumentException.Errorf("%s is not valid", role)
}

// export applies grant to a package, unless its module exports everything anyway.
func export(e native.Env, module, name core.Handle, grant func(*core.Package)) error {
	m, err := moduleOf(e, module, "from_module")
	if err != nil || !m.IsNamed() || m.Open.Load() {
		return err
	}
	p, err := e.Loader.PackageIn(m, internalName(e, name))
	if err == nil {
		grant(p)
	}
	return err
}
