package lang

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/native"
)

func bindObject(c *native.Class) {
	native.Func1(c, "getClass", func(e native.Env, this core.Handle) (*core.Class, error) { return e.ClassOf(this), nil })
	native.Func1(c, "hashCode", identityHash)
	native.Proc1(c, "notify", func(e native.Env, this core.Handle) error { return e.Monitors.Notify(e.Thread, this.Ref()) })
	native.Proc1(c, "notifyAll", func(e native.Env, this core.Handle) error { return e.Monitors.NotifyAll(e.Thread, this.Ref()) })
	native.Proc2(c, "wait(J)V", func(e native.Env, this core.Handle, millis int64) error {
		return e.UnwindOrFinish(e.Monitors.BeginWait(e.Thread, this.Ref(), threads.Millis(millis)))
	})

	native.Func1(c, "clone", func(e native.Env, this core.Handle) (core.Handle, error) {
		class := e.ClassOf(this)
		if !class.IsArray() && (!class.Is(core.Cloneable) || class.Shape != core.ShapeInstance) {
			return core.Handle{}, core.CloneNotSupportedException.Errorf("%v", class)
		}
		if err := observeClone(e, this); err != nil {
			return core.Handle{}, err
		}
		clone, err := e.Hold(e.Heap.Clone(e.Thread, this))
		if err == nil && class.Is(core.HasFinalizer) {
			err = e.Machine.RegisterFinalizer(e.Thread, clone.Ref())
		}
		return clone, err
	})
}

func identityHash(e native.Env, object core.Handle) (int32, error) {
	if object.IsNull() {
		return 0, nil
	}
	return e.Monitors.Hash(e.Thread, object.Ref())
}
