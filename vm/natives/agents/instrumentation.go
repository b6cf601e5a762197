package agents

import (
	"bytes"
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/flags"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/vm/native"
)

func (a *Agents) bindInstrumentation(c *native.Class) {
	c.Nothing("setHasTransformers", "setHasRetransformableTransformers") // see hasTransformers
	native.Func2(c.InSomeReleases(), "jarFile", func(e native.Env, _ core.Handle, index int64) (core.Handle, error) {
		return e.NewString(a.all()[index].jar)
	})
	native.Func2(c, "isRetransformClassesSupported0", func(_ native.Env, _ core.Handle, index int64) (bool, error) {
		return a.all()[index].canRetransform, nil
	})
	native.Func3(c, "isModifiableClass0", func(_ native.Env, _ core.Handle, _ int64, class *core.Class) (bool, error) {
		return loader.IsModifiable(class), nil
	})
	native.Func3(c, "getObjectSize0", func(e native.Env, _ core.Handle, _ int64, object core.Handle) (int64, error) {
		if object.IsNull() {
			return 0, core.NullPointerException.New()
		}
		return int64(heap.SizeOf(e.Arena.Memory, object.Ref())), nil
	})
	native.Func2(c, "getAllLoadedClasses0", func(e native.Env, _ core.Handle, _ int64) (core.Handle, error) {
		return listClasses(e, func(*core.Class) bool { return true })
	})
	native.Func3(c, "getInitiatedClasses0", func(e native.Env, _ core.Handle, _ int64, object core.Handle) (core.Handle, error) {
		from := e.Loader.LoaderOf(object.Ref())
		return listClasses(e, func(c *core.Class) bool { return e.Loader.FindLoaded(from, c.Name.Get().String()) == c })
	})
	native.Proc4(c, "appendToClassLoaderSearch0", func(e native.Env, _ core.Handle, _ int64, name core.Handle, toBoot bool) error {
		jar, err := e.GoString(name)
		if err != nil {
			return err
		}
		if toBoot {
			e.Loader.AppendToBootPath(jar)
			return nil
		}
		return appendToClassPath(e, jar)
	})
	native.Proc3(c, "retransformClasses0", func(e native.Env, _ core.Handle, _ int64, classes core.Handle) error {
		return redefine(e, classes, func(class core.Handle) (core.Handle, []byte) { return class, nil })
	})
	const definitionClass = "java/lang/instrument/ClassDefinition"
	class, file := native.FieldOf[core.Handle](definitionClass, "mClass"), native.FieldOf[core.Handle](definitionClass, "mClassFile")
	native.Proc3(c, "redefineClasses0", func(e native.Env, _ core.Handle, _ int64, definitions core.Handle) error {
		return redefine(e, definitions, func(definition core.Handle) (core.Handle, []byte) {
			return class.Get(e, definition), bytes.Clone(e.Bytes(file.Get(e, definition)))
		})
	})
	native.Proc1(c, "loadAgent0", func(e native.Env, path core.Handle) error {
		jar, err := e.GoString(path)
		if err == nil {
			err = a.Start(e, flags.Agent{Jar: jar, HasOptions: true}, Occasion{"Launcher-Agent-Class", OnAttach().caller})
		}
		return err
	})
}

func listClasses(e native.Env, wanted func(*core.Class) bool) (core.Handle, error) {
	defer e.Heap.KeepClasses()()
	classes := slices.DeleteFunc(slices.Collect(e.Loader.Classes()), func(c *core.Class) bool {
		return c.Shape == core.ShapePrimitive || !wanted(c)
	})
	return e.NewArrayOf(e.Loader.Known.Class, len(classes), func(i int) (core.Handle, error) { return e.Mirror(classes[i]), nil })
}

// redefine takes an array of anything from which open gets a class and, unless it is to be retransformed, a file.
func redefine(e native.Env, array core.Handle, open func(core.Handle) (core.Handle, []byte)) error {
	const unmodifiable core.ExceptionClass = "java/lang/instrument/UnmodifiableClassException"
	if array.IsNull() {
		return core.NullPointerException.New()
	}
	defer e.Heap.KeepClasses()()
	requests := make([]loader.Redefinition, e.Length(array))
	for i := range requests {
		mark := e.HandleMark()
		element := e.Element(array, i)
		if element.IsNull() {
			return core.NullPointerException.New()
		}
		mirror, file := open(element)
		if requests[i] = (loader.Redefinition{Class: e.Arena.Mirrored(mirror.Ref()), Bytes: file}); !loader.IsModifiable(requests[i].Class) {
			return unmodifiable.Errorf("%v", requests[i].Class)
		}
		e.ReleaseHandles(mark)
	}
	return e.Loader.Redefine(e.Thread, e.Threads, requests)
}
