package classes

import (
	"bytes"
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/vm/native"
)

// The flags of ClassLoader.defineClass0.
const (
	asNestmate        = 1
	asHidden          = 2
	keptByLoader      = 4
	withVMAnnotations = 8
)

func bindClassLoader(c *native.Class) {
	c.Nothing("registerNatives")
	native.Func7(c, "defineClass1", defineClass)
	address := native.FieldOf[core.Addr]("java/nio/Buffer", "address")
	native.Func7(c, "defineClass2", func(e native.Env, from, name, buffer core.Handle, offset, length int32, domain, source core.Handle) (*core.Class, error) {
		d := definition(e, from, name, domain)
		d.Source = textOf(e, source)
		file := core.SliceAt[byte](address.Get(e, buffer)+core.Addr(offset), int(length))
		if err := native.Touching(func() { d.Bytes = bytes.Clone(file) }); err != nil {
			return nil, err
		}
		return e.Loader.Define(e.Thread, d)
	})
	native.Func10(c, "defineClass0", defineThroughLookup)
	native.Func1(c, "findBootstrapClass", func(e native.Env, name core.Handle) (*core.Class, error) {
		return e.Loader.Load(e.Thread, e.Loader.LoaderOf(core.Null), internalName(e, name))
	})
	native.Func2(c, "findLoadedClass0", func(e native.Env, this, name core.Handle) (*core.Class, error) {
		return e.Loader.FindLoaded(e.Loader.LoaderOf(this.Ref()), internalName(e, name)), nil
	})
}

func definition(e native.Env, from, name, domain core.Handle) loader.Definition {
	return loader.Definition{Loader: e.Loader.LoaderOf(from.Ref()), Name: internalName(e, name), ProtectionDomain: domain}
}

// defineFromArray copies the class file, since the array may move or change while supertypes are loaded.
func defineFromArray(e native.Env, d loader.Definition, array core.Handle, offset, length int32) (*core.Class, error) {
	data, err := e.ByteRange(array, offset, length)
	if err != nil && !array.IsNull() {
		return nil, core.ArrayIndexOutOfBoundsException.Errorf("Array region %d..%d out of bounds for length %d",
			offset, int64(offset)+int64(length), e.Length(array))
	} else if err != nil {
		return nil, err
	}
	d.Bytes = bytes.Clone(data)
	return e.Loader.Define(e.Thread, d)
}

func defineClass(e native.Env, from, name, array core.Handle, offset, length int32, domain, source core.Handle) (*core.Class, error) {
	d := definition(e, from, name, domain)
	d.Source = textOf(e, source)
	d.Generated = !strings.Contains(d.Source, ":") // a loader names the URL that it has read from
	return defineFromArray(e, d, array, offset, length)
}

func unsafeDefineClass(e native.Env, _, name, array core.Handle, offset, length int32, from, domain core.Handle) (*core.Class, error) {
	return defineClass(e, from, name, array, offset, length, domain, core.Handle{})
}

func defineThroughLookup(e native.Env, from core.Handle, lookup *core.Class, name, array core.Handle, offset, length int32,
	domain core.Handle, initialize bool, flags int32, classData core.Handle) (c *core.Class, err error) {
	d := definition(e, from, name, domain)
	d.Source, d.ClassData, d.Generated = lookup.String(), classData, true
	d.Hidden, d.Privileged = flags&asHidden != 0, flags&withVMAnnotations != 0
	d.Alone = d.Hidden && flags&keptByLoader == 0
	if flags&asNestmate != 0 {
		if d.NestHost, err = e.Loader.NestHost(e.Thread, lookup); err != nil {
			return nil, err
		}
	}
	if c, err = defineFromArray(e, d, array, offset, length); err != nil {
		return nil, err
	}
	if initialize {
		return c, e.Loader.Initialize(e.Thread, c)
	}
	return c, e.Loader.Link(e.Thread, c)
}

func bindBootLoader(c *native.Class) {
	native.Proc1(c, "setBootLoaderUnnamedModule0", func(e native.Env, module core.Handle) error {
		e.Loader.SetBootUnnamedModule(module.Ref())
		return nil
	})
	native.Func0(c, "getSystemPackageNames", func(e native.Env) (core.Handle, error) {
		return e.NewStrings(e.Loader.BootPackages())
	})
	native.Func1(c, "getSystemPackageLocation", func(e native.Env, name core.Handle) (core.Handle, error) {
		if location := e.Loader.BootPackageLocation(textOf(e, name)); location != "" {
			return e.NewString(location)
		}
		return core.Handle{}, nil
	})
}
