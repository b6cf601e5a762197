package loader

import (
	"errors"
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/jmm"
	"github.com/weft-jvm/weft/loader/classfile"
	"github.com/weft-jvm/weft/loader/jimage"
	"github.com/weft-jvm/weft/threads"
)

// LoaderOf returns the record of a java.lang.ClassLoader, or the boot loader's for null.
func (l *Loader) LoaderOf(object core.Ref) *core.ClassLoader {
	if object == core.Null {
		return &l.boot
	}
	if known := recordIn[core.ClassLoader](l, object, l.Offsets.loaderRecord); known != nil {
		return known
	}
	parent := l.LoaderOf(l.refField(object, l.Offsets.loaderParent))
	l.lock.Lock()
	defer l.lock.Unlock()
	if known := recordIn[core.ClassLoader](l, object, l.Offsets.loaderRecord); known != nil {
		return known
	}
	class, home := l.arena.ClassOf(object), core.Allocator(l.arena)
	privileged := isBootClass(class, "jdk/internal/loader/ClassLoaders$PlatformClassLoader")
	builtin := privileged || isBootClass(class, "jdk/internal/loader/ClassLoaders$AppClassLoader")
	if !builtin {
		home = l.newHome()
		home.Need(core.OffsetOf(parent))
	}
	loader := core.New[core.ClassLoader](home)
	loader.Object, loader.Privileged, loader.Builtin = home.NewRoot(object), privileged, builtin
	loader.Parallel = l.refField(object, l.Offsets.loaderLocks) != core.Null
	title := class.String()
	if given := l.refField(object, l.Offsets.loaderTitle); given != core.Null {
		title = l.GoString(given)
	}
	loader.Parent.Set(parent)
	loader.Title.Set(newSymbol(home, title)) // not interned, since it holds a hash that is new each time
	l.initModule(&loader.Unnamed, loader, l.refField(object, l.Offsets.loaderUnnamed))
	setRecordIn(l, object, l.Offsets.loaderRecord, loader)
	return loader
}

// recordIn follows an object's injected field to its record, or gives nil.
func recordIn[R any](l *Loader, object core.Ref, field uint32) *R {
	return recordAt[R](l.arena.Memory, core.Offset(jmm.Load(l.heap, object, int64(field), core.Int, jmm.Acquire)))
}

func setRecordIn[R any](l *Loader, object core.Ref, field uint32, record *R) {
	jmm.Store(l.heap, object, int64(field), core.Int, jmm.Release, core.Slot(core.OffsetOf(record)))
}

// BootClass loads a class of the boot loader, or throws NoClassDefFoundError.
func (l *Loader) BootClass(t *threads.Thread, name string) (*core.Class, error) {
	return l.require(t, &l.boot, l.Intern(name))
}

// Require is like [Loader.Load], but throws NoClassDefFoundError for a class that is missing.
func (l *Loader) Require(t *threads.Thread, from *core.ClassLoader, name string) (*core.Class, error) {
	if !classfile.ValidClassName(name) {
		return nil, core.NoClassDefFoundError.Errorf("%s", name)
	}
	return l.require(t, from, l.InternPassing(core.OffsetOf(from), name))
}

// FindLoaded returns the class that a loader has already loaded under an internal name, or nil.
func (l *Loader) FindLoaded(from *core.ClassLoader, name string) *core.Class {
	element, dimensions := splitArrayName(name)
	var c *core.Class
	if dimensions > 0 && !classfile.ValidFieldDescriptor(name) {
		return nil
	} else if element == "" && dimensions > 0 {
		c = l.Primitive(core.KindOf(name[dimensions]))
	} else if symbol := l.symbol(element); symbol != nil {
		c = l.lookup(from, symbol)
	}
	for ; c != nil && dimensions > 0; dimensions-- {
		c = c.ArrayClass.Get()
	}
	return c
}

// splitArrayName returns the class that a name is or is an array of, or "" for an array of primitives.
func splitArrayName(name string) (element string, dimensions int) {
	element = strings.TrimLeft(name, "[")
	if dimensions = len(name) - len(element); dimensions == 0 {
		return name, 0
	}
	if len(element) < 2 {
		return "", dimensions
	}
	return element[1 : len(element)-1], dimensions
}

func (l *Loader) lookup(from *core.ClassLoader, name *core.Symbol) *core.Class {
	l.lock.Lock()
	defer l.lock.Unlock()
	return l.classes.get(keyOf(from, name))
}

// Load asks a loader for a class or array class by its internal name, which may be any text. What the
// loader throws comes back as it is; if it has no such class and throws nothing, both results are nil.
func (l *Loader) Load(t *threads.Thread, from *core.ClassLoader, name string) (*core.Class, error) {
	if !classfile.ValidClassName(name) {
		return nil, nil
	}
	// Every loader asks the boot loader first, which must not keep each name that it lacks.
	if from.IsBoot() && name[0] != '[' {
		if c := l.FindLoaded(from, name); c != nil {
			return c, nil
		}
		return l.loadFromDisk(t, name)
	}
	return l.load(t, from, l.InternPassing(core.OffsetOf(from), name))
}

func (l *Loader) load(t *threads.Thread, from *core.ClassLoader, name *core.Symbol) (c *core.Class, err error) {
	if element, dimensions := splitArrayName(name.String()); dimensions > 0 {
		if element == "" {
			c = l.Primitive(core.KindOf(name.String()[dimensions]))
		} else {
			c, err = l.load(t, from, l.InternPassing(core.OffsetOf(from), element))
		}
		for ; c != nil && dimensions > 0; dimensions-- {
			c, err = l.ArrayOf(t, c)
		}
		return c, err
	}
	if c = l.lookup(from, name); c != nil {
		return c, nil
	}
	if from.IsBoot() {
		return l.loadFromDisk(t, name.String())
	}
	// The JDK's own loaders would only pass these names on, so running their code is a waste.
	if from.Builtin && isPlatformName(name.String()) {
		c, err = l.load(t, &l.boot, name)
	}
	// Reflection's generated code sees what its parent has defined, even if the parent's loadClass would deny it.
	if !from.Builtin && l.isReflectionLoader(from) {
		c, err = l.load(t, from.Parent.Get(), name)
	} else if c == nil && err == nil {
		c, err = l.askLoader(t, from, name)
	}
	if c == nil {
		return nil, err
	}
	l.lock.Lock()
	defer l.lock.Unlock()
	return l.enter(from, c)
}

// askLoader calls loadClass, and ignores an answer that has another name.
func (l *Loader) askLoader(t *threads.Thread, from *core.ClassLoader, name *core.Symbol) (c *core.Class, err error) {
	defer t.ReleaseHandles(t.HandleMark())
	object := l.arena.Handle(from.Object)
	if !from.Parallel {
		if err := l.monitors.Enter(t, object.Ref()); err != nil {
			return nil, err
		}
		defer func() {
			if exitErr := l.monitors.Exit(t, object.Ref()); err == nil && exitErr != nil {
				c, err = nil, exitErr
			}
		}()
		if c = l.lookup(from, name); c != nil {
			return c, nil
		}
	}
	dotted, err := l.NewString(t, core.DottedName(name.String()))
	if err != nil {
		return nil, err
	}
	mirror, err := l.invoker.Invoke(t, l.arena.ClassOf(object.Ref()).Select(l.loadClass), object.Slot(), core.RefSlot(dotted))
	if err != nil || mirror.Ref() == core.Null {
		return nil, err
	}
	if c = l.arena.Mirrored(mirror.Ref()); c.Name.Get() != name || c.Shape == core.ShapePrimitive {
		return nil, nil
	}
	return c, nil
}

// loadFromDisk is the boot loader. A package of one of its modules is found only in the image.
func (l *Loader) loadFromDisk(t *threads.Thread, name string) (*core.Class, error) {
	d := Definition{Loader: &l.boot, Name: name}
	var err error
	if module := l.bootModuleOf(packageName(d.Name)); module.IsNamed() {
		d.fromImage, d.resident = true, module == &l.javaBase
		if l.IsLogging() {
			d.Source = "jrt:/" + module.Name.Get().String()
		}
		if d.Bytes, err = l.image.Read(module.Name.Get().String(), d.Name, ".class"); errors.Is(err, jimage.ErrNotFound) {
			return nil, nil
		}
	} else if d.Bytes, d.Source, err = l.readAppended(d.Name); d.Bytes == nil && err == nil {
		return nil, nil
	}
	if err != nil {
		return nil, core.NoClassDefFoundError.Errorf("%v (%v)", name, err)
	}
	c, _, err := l.define(t, &d)
	return c, err
}

// require loads a class for resolution, to which a missing one is a NoClassDefFoundError.
func (l *Loader) require(t *threads.Thread, from *core.ClassLoader, name *core.Symbol) (*core.Class, error) {
	c, err := l.load(t, from, name)
	if c != nil {
		return c, nil
	}
	missing := core.NoClassDefFoundError.Errorf("%v", name)
	if err == nil {
		return nil, missing
	}
	if !errors.Is(err, core.ErrPending) || !extendsBootClass(l.arena.ClassOf(t.Pending), core.ClassNotFoundException) {
		return nil, err
	}
	defer t.ReleaseHandles(t.HandleMark())
	cause, err := l.invoker.Throwable(t, err)
	if err != nil {
		return nil, err
	}
	return nil, l.throwCaused(t, missing, cause)
}

// TypeOf loads the type of a field descriptor, or void, as the code of class from sees it.
func (l *Loader) TypeOf(t *threads.Thread, from *core.Class, descriptor string) (*core.Class, error) {
	switch descriptor[0] {
	case 'L':
		return l.require(t, from.Loader(), l.InternPassing(core.OffsetOf(from), descriptor[1:len(descriptor)-1]))
	case '[':
		return l.require(t, from.Loader(), l.InternFor(core.OffsetOf(from), descriptor))
	default:
		return l.Primitive(core.KindOf(descriptor[0])), nil
	}
}

func extendsBootClass[Name ~string](c *core.Class, name Name) bool {
	for c != nil && !isBootClass(c, string(name)) {
		c = c.Super.Get()
	}
	return c != nil
}

// throwCaused throws the exception that request describes, with a cause unless that is null.
func (l *Loader) throwCaused(t *threads.Thread, request error, cause core.Handle) error {
	thrown, err := l.invoker.Throwable(t, request)
	if err != nil {
		return err
	}
	// A lack of stack or heap may have put another error in the place of the one requested.
	if !cause.IsNull() && !extendsBootClass(l.arena.ClassOf(thrown.Ref()), virtualMachineError) {
		l.setRefField(thrown.Ref(), l.Offsets.cause, cause.Ref())
	}
	return throw(t, thrown)
}

const (
	anyError            core.ExceptionClass = "java/lang/Error"
	virtualMachineError core.ExceptionClass = "java/lang/VirtualMachineError"
)

func throw(t *threads.Thread, thrown core.Handle) error {
	t.Pending = thrown.Ref()
	return core.ErrPending
}
