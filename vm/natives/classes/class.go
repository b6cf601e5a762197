package classes

import (
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/vm/native"
)

func bindTypeQueries(c *native.Class) {
	predicate := func(name string, holds func(*core.Class) bool) {
		native.Func1(c, name, func(_ native.Env, this *core.Class) (bool, error) { return holds(this), nil })
	}
	predicate("isInterface", (*core.Class).IsInterface)
	predicate("isArray", (*core.Class).IsArray)
	predicate("isPrimitive", isPrimitive)
	predicate("isHidden", func(this *core.Class) bool { return this.Is(core.HiddenClass) })
	predicate("isRecord0", func(this *core.Class) bool { return this.Is(core.RecordClass) })

	native.Func4(c, "forName0", forName)
	native.Func1(c, "getPrimitiveClass", primitiveClass)
	native.Func2(c, "isInstance", func(e native.Env, this *core.Class, object core.Handle) (bool, error) {
		return !object.IsNull() && e.ClassOf(object).IsSubtypeOf(this), nil
	})
	native.Func2(c, "isAssignableFrom", func(_ native.Env, this, other *core.Class) (bool, error) {
		if other == nil {
			return false, core.NullPointerException.New()
		}
		return other.IsSubtypeOf(this), nil
	})
	cachedName := native.FieldOf[core.Handle]("java/lang/Class", "name")
	native.Func1(c, "initClassName", func(e native.Env, this *core.Class) (core.Handle, error) {
		name, err := e.Loader.InternText(e.Thread, this.String())
		if err == nil {
			cachedName.Set(e, e.Mirror(this), name)
		}
		return name, err
	})
	native.Func1(c, "getSuperclass", func(_ native.Env, this *core.Class) (*core.Class, error) {
		if this.IsInterface() {
			return nil, nil
		}
		return this.Super.Get(), nil
	})
	native.Func1(c, "getInterfaces0", func(e native.Env, this *core.Class) (core.Handle, error) {
		ids := this.Interfaces.All()
		return e.NewArrayOf(e.Loader.Known.Class, len(ids), func(i int) (core.Handle, error) { return e.Mirror(e.Arena.Class(ids[i])), nil })
	})
	native.Func1(c, "getModifiers", func(_ native.Env, this *core.Class) (int32, error) { return int32(this.Modifiers), nil })
	native.Func1(c.InSomeReleases(), "getClassAccessFlagsRaw0", func(_ native.Env, this *core.Class) (int32, error) { return int32(this.Access), nil })
	native.Func1(c.InSomeReleases(), "getClassFileVersion0", func(e native.Env, this *core.Class) (int32, error) {
		if this.Shape == core.ShapePrimitive { // the library asks for an array's element
			this = e.Loader.Known.Object
		}
		return int32(this.MinorVersion)<<16 | int32(this.MajorVersion), nil
	})
	native.Func1(c, "getGenericSignature0", func(e native.Env, this *core.Class) (core.Handle, error) {
		this = this.Latest()
		return signatureIn(e, this, this.Attributes)
	})
	native.Func1(c, "getRawAnnotations", func(e native.Env, this *core.Class) (core.Handle, error) {
		this = this.Latest()
		return bytesIn(e, this, this.Attributes, annotations)
	})
	native.Func1(c, "getRawTypeAnnotations", func(e native.Env, this *core.Class) (core.Handle, error) {
		this = this.Latest()
		return bytesIn(e, this, this.Attributes, typeAnnotations)
	})
	bindSecurity(c)
}

func bindSecurity(c *native.Class) {
	native.Func1(c, "getProtectionDomain0", func(e native.Env, this *core.Class) (core.Ref, error) {
		return e.Heap.LoadRef(native.MirrorOf(loader.ElementOf(this)), int64(e.Loader.Offsets.ProtectionDomain)), nil
	})
	native.Func1(c, "getSigners", func(e native.Env, this core.Handle) (core.Ref, error) {
		signers := e.Heap.LoadRef(this.Ref(), int64(e.Loader.Offsets.Signers))
		if signers == core.Null {
			return core.Null, nil
		}
		return e.Heap.Clone(e.Thread, e.NewHandle(signers))
	})
	native.Proc2(c, "setSigners", func(e native.Env, this *core.Class, signers core.Handle) error {
		if !isPrimitive(this) && !this.IsArray() {
			e.Heap.StoreRef(native.MirrorOf(this), int64(e.Loader.Offsets.Signers), signers.Ref())
		}
		return nil
	})
}

func isPrimitive(c *core.Class) bool { return c.Shape == core.ShapePrimitive }

func forName(e native.Env, name core.Handle, initialize bool, from, _ core.Handle) (*core.Class, error) {
	if name.IsNull() {
		return nil, core.NullPointerException.New()
	}
	if given := textOf(e, name); strings.Contains(given, "/") {
		return nil, core.ClassNotFoundException.Errorf("%s", given)
	}
	c, err := e.Loader.Load(e.Thread, e.Loader.LoaderOf(from.Ref()), internalName(e, name))
	switch {
	case err != nil:
		return nil, err
	case c == nil:
		return nil, core.ClassNotFoundException.Errorf("%s", internalName(e, name))
	case initialize:
		return c, e.Loader.Initialize(e.Thread, c)
	default:
		return c, nil
	}
}

func primitiveClass(e native.Env, name core.Handle) (*core.Class, error) {
	wanted := textOf(e, name)
	for k := range core.KindCount {
		if c := e.Loader.Primitive(k); c != nil && k.String() == wanted {
			return c, nil
		}
	}
	return nil, core.ClassNotFoundException.Errorf("%s", wanted)
}
