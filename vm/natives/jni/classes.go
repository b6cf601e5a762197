package jni

import (
	"bytes"
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/lang"
)

func mirrorSlot(c *core.Class, err error) (core.Slot, error) {
	return core.RefSlot(native.MirrorOf(c)), err
}

func defineClass(r request) (core.Slot, error) {
	return mirrorSlot(r.Loader.Define(r.Thread, loader.Definition{
		Loader: r.Loader.LoaderOf(r.ref(2)), Name: r.text(1), Generated: true,
		Bytes: bytes.Clone(core.SliceAt[byte](r.pointer(3), int(max(r.int(4), 0)))),
	}))
}

func findClass(r request) (core.Slot, error) {
	from, err := r.contextLoader()
	if err != nil {
		return 0, err
	}
	name := r.text(1)
	if strings.HasPrefix(name, "L") && strings.HasSuffix(name, ";") {
		name = name[1 : len(name)-1]
	}
	c, err := r.Loader.Require(r.Thread, from, name)
	if err == nil {
		err = r.initialize(c)
	}
	return mirrorSlot(c, err)
}

// contextLoader is the loader of the native method in progress, or of the class whose library is being loaded.
// Where there is none, it is the system class loader.
func (e *Env) contextLoader() (*core.ClassLoader, error) {
	var from *core.Class
	for a := range e.Machine.Stack(e.Thread) {
		from = a.Method.Class.Get()
		break
	}
	if from != nil && from.Name.Get().String() == librariesClass {
		mirror, err := native.MethodOf(librariesClass, "getFromClass", "()Ljava/lang/Class;").Call(e.Env)
		if from = nil; err != nil {
			return nil, err
		} else if mirror.Ref() != core.Null {
			from = e.Arena.Mirrored(mirror.Ref())
		}
	}
	if from != nil {
		return from.Loader(), nil
	}
	system, err := native.MethodOf("java/lang/ClassLoader", "getSystemClassLoader", "()Ljava/lang/ClassLoader;").Call(e.Env)
	return e.Loader.LoaderOf(system.Ref()), err
}

func (e *Env) initialize(c *core.Class) error {
	if c.IsInitialized() {
		return nil
	}
	return e.Loader.Initialize(e.Thread, c)
}

func getSuperclass(_ request, c *core.Class) (core.Slot, error) {
	if c.IsInterface() {
		return 0, nil
	}
	return mirrorSlot(c.Super.Get(), nil)
}

func isAssignableFrom(r request, c *core.Class) (core.Slot, error) {
	super, err := r.class(2)
	return core.BoolSlot(err == nil && (c == super || c.IsSubtypeOf(super))), err
}

func getObjectClass(r request) (core.Slot, error) {
	object, err := r.object(1)
	if err != nil {
		return 0, err
	}
	return mirrorSlot(r.Arena.ClassOf(object), nil)
}

func isInstanceOf(r request) (core.Slot, error) {
	object := r.ref(1)
	c, err := r.class(2)
	return core.BoolSlot(err == nil && (object == core.Null || r.Arena.ClassOf(object).IsSubtypeOf(c))), err
}

func getModule(r request, c *core.Class) (core.Slot, error) {
	return native.MethodOf("java/lang/Class", "getModule", "()Ljava/lang/Module;").Call(r.Env.Env, native.Arg(c))
}

func isVirtualThread(r request) (core.Slot, error) {
	object := r.handle(1)
	return core.BoolSlot(!object.IsNull() && lang.IsVirtual(r.Env.Env, object)), nil
}

func allocObject(r request, c *core.Class) (core.Slot, error) {
	if c.Access.Has(core.AccAbstract|core.AccInterface) || c.IsArray() || c.Shape == core.ShapePrimitive || c == r.Loader.Known.Class {
		return 0, core.InstantiationException.Errorf("%v", c)
	}
	if err := r.initialize(c); err != nil {
		return 0, err
	}
	return refSlot(r.Heap.NewObject(r.Thread, c))
}

func monitorEnter(r request) (core.Slot, error) {
	object, err := r.object(1)
	if err == nil {
		err = r.Monitors.Enter(r.Thread, object)
	}
	return ok.slot(), err
}

func monitorExit(r request) (core.Slot, error) {
	object, err := r.object(1)
	if err == nil {
		r.Machine.ReattachLock(r.Thread, object)
		err = r.Monitors.Exit(r.Thread, object)
	}
	return ok.slot(), err
}
