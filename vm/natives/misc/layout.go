package misc

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/vm/native"
)

const invalidClassException core.ExceptionClass = "java/io/InvalidClassException"

// bindLayout binds what Unsafe knows of classes. Its Java side has checked the arguments for null.
func bindLayout(c *native.Class) {
	holder := native.FieldOf[*core.Class]("java/lang/reflect/Field", "clazz")
	slot := native.FieldOf[int32]("java/lang/reflect/Field", "slot")
	reflected := func(e native.Env, field core.Handle, static bool) (*core.Field, error) {
		f := &holder.Get(e, field).Fields.All()[slot.Get(e, field)]
		if f.IsStatic() != static {
			return nil, core.IllegalArgumentException.New()
		}
		return f, nil
	}
	for name, static := range map[string]bool{"objectFieldOffset0": false, "staticFieldOffset0": true} {
		native.Func2(c, name, func(e native.Env, _, field core.Handle) (int64, error) {
			f, err := reflected(e, field, static)
			if err != nil {
				return 0, err
			}
			return int64(f.Offset), nil
		})
	}
	native.Func2(c, "staticFieldBase0", func(e native.Env, _, field core.Handle) (core.Handle, error) {
		_, err := reflected(e, field, true)
		return e.Mirror(holder.Get(e, field)), err
	})
	native.Func3(c, "objectFieldOffset1", namedFieldOffset)

	native.Func2(c, "arrayBaseOffset0", func(_ native.Env, _ core.Handle, array *core.Class) (int32, error) {
		return core.DataOffset, requireArray(array)
	})
	native.Func2(c, "arrayIndexScale0", func(_ native.Env, _ core.Handle, array *core.Class) (int32, error) {
		return int32(array.Element.Size()), requireArray(array)
	})

	native.Func2(c, "shouldBeInitialized0", func(_ native.Env, _ core.Handle, class *core.Class) (bool, error) {
		return hasInitializer(class) && !class.IsInitialized(), nil
	})
	native.Proc2(c, "ensureClassInitialized0", func(e native.Env, _ core.Handle, class *core.Class) error {
		if !hasInitializer(class) {
			return nil
		}
		return e.Loader.Initialize(e.Thread, class)
	})
	native.Func2(c, "allocateInstance", allocateInstance)
	native.Proc2(c, "throwException", func(e native.Env, _, throwable core.Handle) error { return e.Throw(throwable) })
}

func namedFieldOffset(e native.Env, _ core.Handle, class *core.Class, name core.Handle) (int64, error) {
	wanted, fields := e.Loader.NameString(name.Ref()), class.Fields.All()
	for i := range fields {
		if f := &fields[i]; f.Name.Get().String() == wanted && !f.Is(core.Injected) {
			return int64(f.Offset), nil
		}
	}
	return 0, core.InternalError.Errorf("%s", wanted)
}

func requireArray(class *core.Class) error {
	if !class.IsArray() {
		return invalidClassException.Errorf("%v is not an array class", class)
	}
	return nil
}

func hasInitializer(class *core.Class) bool {
	return !class.IsArray() && class.Shape != core.ShapePrimitive
}

func allocateInstance(e native.Env, _ core.Handle, class *core.Class) (core.Ref, error) {
	const illegalAccessException core.ExceptionClass = "java/lang/IllegalAccessException"
	switch {
	case class == nil:
		return core.Null, core.NullPointerException.New()
	case class.Shape == core.ShapePrimitive:
		return core.Null, core.InstantiationException.New()
	case class.IsArray() || class.Access.Has(core.AccAbstract|core.AccInterface):
		return core.Null, core.InstantiationException.Errorf("%v", class)
	case class.Shape == core.ShapeMirror:
		return core.Null, illegalAccessException.Errorf("java.lang.Class")
	case !class.IsInitialized():
		if err := e.Loader.Initialize(e.Thread, class); err != nil {
			return core.Null, err
		}
	}
	return e.Heap.NewObject(e.Thread, class)
}
