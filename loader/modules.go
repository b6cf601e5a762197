package loader

import (
	"strings"

	"github.com/weft-jvm/weft/core"
)

// ModuleDefinition describes a named module.
type ModuleDefinition struct {
	Object            core.Ref // the java.lang.Module
	Open              bool
	Version, Location string   // "" for none
	Packages          []string // in internal form
}

func packageName(class string) string { return class[:max(0, strings.LastIndexByte(class, '/'))] }

func samePackage(a, b *core.Class) bool { return a.Package.Get() == b.Package.Get() }

func (l *Loader) initModule(m *core.Module, loader *core.ClassLoader, object core.Ref) {
	m.Loader.Set(loader)
	m.Object = homeOf(l, loader).NewRoot(object)
}

// hasModules reports whether java.base has been defined. Until then it is all there is.
func (l *Loader) hasModules() bool { return l.arena.Root(l.javaBase.Object) != core.Null }

// defaultModule is the one that holds a loader's packages that no module has claimed.
func (l *Loader) defaultModule(loader *core.ClassLoader) *core.Module {
	if loader.IsBoot() && !l.hasModules() {
		return &l.javaBase
	}
	return &loader.Unnamed
}

func (l *Loader) findPackage(loader *core.ClassLoader, name string) *core.Package {
	symbol := l.symbol(name)
	l.lock.Lock()
	defer l.lock.Unlock()
	return l.packages.get(keyOf(loader, symbol))
}

func (l *Loader) bootModuleOf(pkg string) *core.Module {
	if p := l.findPackage(&l.boot, pkg); p != nil {
		return p.Module.Get()
	}
	return l.defaultModule(&l.boot)
}

func (l *Loader) packageFor(loader *core.ClassLoader, name string) *core.Package {
	symbol := l.InternFor(core.OffsetOf(loader), name)
	l.lock.Lock()
	defer l.lock.Unlock()
	return l.requirePackage(symbol, l.defaultModule(loader))
}

// requirePackage returns the package of a name in m's loader, and puts it in m if it is new.
func (l *Loader) requirePackage(name *core.Symbol, m *core.Module) *core.Package {
	k := keyOf(m.Loader.Get(), name)
	p := l.packages.get(k)
	if p == nil {
		p = core.New[core.Package](homeOf(l, m))
		p.Name.Set(name)
		p.Module.Set(m)
		l.packages.put(l.arena, k, p)
	}
	return p
}

// ModuleOf returns the record of a java.lang.Module, or nil for a named one that has not been defined.
func (l *Loader) ModuleOf(object core.Ref) *core.Module {
	if l.refField(object, l.Offsets.moduleName) == core.Null {
		return &l.LoaderOf(l.refField(object, l.Offsets.moduleLoader)).Unnamed
	}
	return recordIn[core.Module](l, object, l.Offsets.moduleRecord)
}

// DefineModule makes the record of a named module.
func (l *Loader) DefineModule(d ModuleDefinition) error {
	given := l.refField(d.Object, l.Offsets.moduleName)
	if given == core.Null {
		return core.IllegalArgumentException.Errorf("Module name cannot be null")
	}
	loader := l.LoaderOf(l.refField(d.Object, l.Offsets.moduleLoader))
	name := l.InternPassing(core.OffsetOf(loader), l.NameString(given))
	m := &l.javaBase
	if name != m.Name.Get() {
		m = nil
	} else if !loader.IsBoot() {
		return core.IllegalArgumentException.Errorf("Class loader must be the boot class loader")
	}
	packages := make([]*core.Symbol, len(d.Packages))
	for i, pkg := range d.Packages {
		if packages[i] = l.InternPassing(core.OffsetOf(loader), pkg); !loader.Privileged && isPlatformName(pkg+"/") {
			return core.IllegalArgumentException.Errorf("Class loader (instance of): %v tried to define prohibited package name: %s",
				l.arena.ClassOf(l.arena.Root(loader.Object)), core.DottedName(pkg))
		}
	}

	l.lock.Lock()
	defer l.lock.Unlock()
	if l.modules.get(keyOf(loader, name)) != nil {
		return core.IllegalStateException.Errorf("Module %v is already defined", name)
	}
	for _, pkg := range packages {
		if p := l.packages.get(keyOf(loader, pkg)); p != nil && p.Module.Get() != m {
			return packageTaken(p, name)
		}
	}
	if m == nil {
		m = core.New[core.Module](homeOf(l, loader))
		m.Name.Set(name)
		l.initModule(m, loader, d.Object)
	} else {
		l.adopt(m, d.Object)
	}
	m.Open.Store(d.Open)
	m.Version.Set(l.internUnlessEmpty(d.Version))
	m.Location.Set(l.internUnlessEmpty(d.Location))
	for _, pkg := range packages {
		l.requirePackage(pkg, m)
	}
	l.modules.put(l.arena, keyOf(loader, name), m)
	setRecordIn(l, d.Object, l.Offsets.moduleRecord, m)
	return nil
}

func (l *Loader) internUnlessEmpty(s string) *core.Symbol {
	if s == "" {
		return nil
	}
	return intern(l, l.passing, s)
}

func packageTaken(p *core.Package, claimant *core.Symbol) error {
	owner := "the unnamed module"
	if name := p.Module.Get().Name.Get(); name != nil {
		owner = "another module, " + name.String() + ","
	}
	return core.IllegalStateException.Errorf("Package %s for module %v is already in %s defined to the class loader",
		core.DottedName(p.Name.Get().String()), claimant, owner)
}

// SetBootUnnamedModule supplies the object of the boot loader's unnamed module.
func (l *Loader) SetBootUnnamedModule(object core.Ref) { l.adopt(&l.boot.Unnamed, object) }

// adopt gives a module its object, which the mirrors of the classes that it already has lack.
func (l *Loader) adopt(m *core.Module, object core.Ref) {
	l.arena.Handle(m.Object).Set(object)
	for c := range l.Classes() {
		if c.Module() == m {
			l.setRefField(l.mirror(c).Ref(), l.Offsets.classModule, object)
		}
	}
}

// AddReads makes one module read another or, if that is nil, every unnamed one.
func (l *Loader) AddReads(reader, m *core.Module) {
	if m == nil {
		reader.ReadsAllUnnamed.Store(true)
		return
	}
	l.lock.Lock()
	defer l.lock.Unlock()
	l.reads.put(l.arena, keyOf(reader, m), m)
}

// PackageIn returns a package of a named module, or throws IllegalArgumentException.
func (l *Loader) PackageIn(m *core.Module, name string) (*core.Package, error) {
	if p := l.findPackage(m.Loader.Get(), name); p != nil && p.Module.Get() == m {
		return p, nil
	}
	return nil, core.IllegalArgumentException.Errorf("Package %s not found in from_module %v", name, m.Name.Get())
}

// AddExport exports a package to one module.
func (l *Loader) AddExport(p *core.Package, to *core.Module) {
	l.lock.Lock()
	defer l.lock.Unlock()
	l.exports.put(l.arena, keyOf(p, to), to)
}

func (l *Loader) canRead(reader, m *core.Module) bool {
	if reader == m || !reader.IsNamed() || m == &l.javaBase || !m.IsNamed() && reader.ReadsAllUnnamed.Load() {
		return true
	}
	l.lock.Lock()
	defer l.lock.Unlock()
	return l.reads.get(keyOf(reader, m)) != nil
}

func (l *Loader) isExported(p *core.Package, to *core.Module) bool {
	m := p.Module.Get()
	if m == to || !m.IsNamed() || m.Open.Load() || p.ExportedToAll.Load() || !to.IsNamed() && p.ExportedToAllUnnamed.Load() {
		return true
	}
	l.lock.Lock()
	defer l.lock.Unlock()
	return l.exports.get(keyOf(p, to)) != nil
}

// BootPackages lists the internal names of the packages from which the boot loader has read a class. Those
// of generated classes have no location, and the library makes no Package for them.
func (l *Loader) BootPackages() (names []string) {
	for p := l.newestBootPackage.Get(); p != nil; p = p.Previous.Get() {
		if name := p.Name.Get().String(); name != "" && l.BootPackageLocation(name) != "" {
			names = append(names, name)
		}
	}
	return names
}

// BootPackageLocation says where the classes of one of [Loader.BootPackages] come from, or gives "".
func (l *Loader) BootPackageLocation(name string) string {
	p := l.findPackage(&l.boot, name)
	if p == nil || !p.HasClasses.Load() {
		return ""
	}
	if location := p.Module.Get().Location.Get(); location != nil {
		return location.String()
	}
	return l.appendedSource(name)
}
