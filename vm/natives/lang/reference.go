package lang

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/vm/native"
)

const referenceClass = "java/lang/ref/Reference"

// ReferenceLayout finds the fields of java.lang.ref that the collector uses. It initialises no class.
func ReferenceLayout(e native.Env) (layout heap.ReferenceLayout, err error) {
	soft, err := e.Loader.BootClass(e.Thread, "java/lang/ref/SoftReference")
	if err != nil {
		return layout, err
	}
	field := func(name string) *core.Field {
		f := loader.FindField(soft, name)
		if f == nil {
			f, err = new(core.Field), core.NoSuchFieldError.Errorf("%v.%s", soft, name)
		}
		return f
	}
	layout = heap.ReferenceLayout{
		Referent: field("referent").Offset, Discovered: field("discovered").Offset, Next: field("next").Offset,
		Timestamp: field("timestamp").Offset, Clock: field("clock"),
	}
	return layout, err
}

func bindReference(c *native.Class) {
	native.Proc0(c, "waitForReferencePendingList", func(e native.Env) error { return e.Heap.AwaitPendingReferences(e.Thread) })
	native.Func0(c, "hasReferencePendingList", func(e native.Env) (bool, error) { return e.Heap.HasPendingReferences(), nil })
	native.Func0(c, "getAndClearReferencePendingList", func(e native.Env) (core.Ref, error) { return e.Heap.TakePendingReferences(), nil })
	referent := native.FieldOf[core.Ref](referenceClass, "referent")
	native.Proc1(c, "clear0", func(e native.Env, this core.Handle) error {
		referent.Set(e, this, core.Null)
		return nil
	})
	bindRefersTo(c)
}

func bindRefersTo(c *native.Class) {
	native.Func2(c, "refersTo0", func(e native.Env, this, object core.Handle) (bool, error) {
		return e.Heap.RefersTo(this.Ref(), object.Ref()), nil
	})
}
