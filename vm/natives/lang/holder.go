package lang

import (
	"time"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/loader/jdk"
	"github.com/weft-jvm/weft/vm/native"
)

// heldField is a field of java.lang.Thread that, since virtual threads, has been one of Thread.holder.
type heldField[V native.Value] struct {
	own, held *native.Field[V]
	holder    *native.Field[core.Ref]
}

func heldFieldOf[V native.Value](name string) heldField[V] {
	return heldField[V]{
		native.FieldOf[V](threadClass, name), native.FieldOf[V](threadClass+"$FieldHolder", name),
		native.FieldOf[core.Ref](threadClass, "holder"),
	}
}

// locate returns null for a thread whose constructor has not made its holder yet.
func (f heldField[V]) locate(e native.Env, thread core.Handle) (*native.Field[V], core.Ref) {
	if e.JDK.Release == jdk.Release17 {
		return f.own, thread.Ref()
	}
	return f.held, f.holder.Get(e, thread)
}

func (f heldField[V]) Get(e native.Env, thread core.Handle) (value V) {
	if field, object := f.locate(e, thread); object != core.Null {
		value = field.GetIn(e, object)
	}
	return value
}

func (f heldField[V]) Set(e native.Env, thread core.Handle, value V) {
	if field, object := f.locate(e, thread); object != core.Null {
		field.SetIn(e, object, value)
	}
}

// IsVirtual reports whether a java.lang.Thread is a virtual thread. To weft that is a thread like any other.
func IsVirtual(e native.Env, thread core.Handle) bool {
	return nameOf(e.ClassOf(thread)) == "java/lang/ThreadBuilders$BoundVirtualThread"
}

// isListingRootContainer reports whether a thread dump is asking for the threads that belong to no
// executor. The library keeps no list of the virtual ones among them unless they are continuations.
func isListingRootContainer(e native.Env) bool {
	depth := 0
	for a := range e.Machine.Stack(e.Thread) {
		if depth++; depth == 4 { // under getThreads, getAllThreads and the bridge from another package
			return nameOf(a.Method.Class.Get()) == "jdk/internal/vm/ThreadContainers$RootContainer"
		}
	}
	return false
}

// bindLaterThread binds what came with virtual threads and scoped values.
func (p *threadPeers) bindLaterThread(c *native.Class) {
	native.Func0(c, "currentCarrierThread", func(e native.Env) (core.Ref, error) { return e.Object, nil })
	for _, name := range []string{"sleep0", "sleepNanos0"} {
		native.Proc1(c, name, func(e native.Env, nanos int64) error {
			return e.UnwindOrFinish(e.BeginSleep(time.Duration(nanos)))
		})
	}
	native.Func0(c, "getNextThreadIdOffset", func(e native.Env) (core.Addr, error) {
		next := core.New[int64](e.Arena)
		*next = native.FieldOf[int64](threadClass, "tid").Get(e, objectOf(e.Thread)) + 1
		return core.AddrOf(next), nil
	})
	native.Func1(c, "getStackTrace0", p.stackTrace)

	// Only HotSpot forgets a thread's bindings and has to find them on the stack again.
	c.Nothing("ensureMaterializedForStackWalk")
	cache := native.FieldOf[core.Handle](threadClass, loader.ScopedValuesField)
	native.Func0(c, "scopedValueCache", func(e native.Env) (core.Handle, error) { return cache.Get(e, objectOf(e.Thread)), nil })
	native.Proc1(c, "setScopedValueCache", func(e native.Env, values core.Handle) error {
		cache.Set(e, objectOf(e.Thread), values)
		return nil
	})
}
