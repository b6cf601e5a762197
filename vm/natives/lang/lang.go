// Package lang supplies the natives of java.lang and its kin that concern objects, threads, stacks and
// the life of the VM.
//
// Invariants:
//   - Thread.eetop is not zero exactly while the thread is alive. It is set before start0 returns, and
//     cleared under the Thread's monitor, which is all that join relies on.
//   - A backtrace holds no reference, so recording one costs the collector nothing.
package lang

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/flags"
	"github.com/weft-jvm/weft/vm/native"
)

// Host is what the natives need of the VM around them. Any thread may call it.
type Host interface {
	// Halt ends the program with a status. It returns at once.
	Halt(status int)
	// Fail ends the program because of an error that Java code cannot catch.
	Fail(err error)
}

// Runtime is the package's state in one VM.
type Runtime struct {
	parts   *native.Parts
	options *flags.Options
	host    Host

	threads *threadPeers
	traces  *traces
	signals *signalTable
}

// Register adds the package's natives to a VM. signals may be nil.
func Register(r *native.Registry, options *flags.Options, host Host, signals Signals) *Runtime {
	rt := &Runtime{parts: r.Parts, options: options, host: host}
	rt.threads, rt.traces, rt.signals = newThreadPeers(rt), newTraces(options), newSignalTable(rt, signals)

	r.Class("java/lang/Object", bindObject)
	r.Class("java/lang/String", func(c *native.Class) {
		native.Func1(c, "intern", func(e native.Env, this core.Handle) (core.Ref, error) { return e.Loader.InternString(e.Thread, this) })
	})
	r.Class("java/lang/StringUTF16", func(c *native.Class) { c.Constant("isBigEndian()Z", core.BoolSlot(false)) })
	r.Class("java/lang/Float", func(c *native.Class) { bindSameBits(c, "floatToRawIntBits(F)I", "intBitsToFloat(I)F") })
	r.Class("java/lang/Double", func(c *native.Class) { bindSameBits(c, "doubleToRawLongBits(D)J", "longBitsToDouble(J)D") })

	r.Class("java/lang/System", rt.bindSystem)
	r.Class("java/lang/Runtime", rt.bindRuntime)
	r.Class("java/lang/Shutdown", rt.bindShutdown)
	r.Class("java/lang/ProcessEnvironment", bindEnvironment)
	r.Class("jdk/internal/util/SystemProps$Raw", rt.bindProperties)
	r.Class("java/util/TimeZone", bindTimeZone)
	r.Class("jdk/internal/misc/Signal", rt.signals.bind)
	r.Class("java/lang/Class", rt.bindAssertionStatus)
	r.Class("java/lang/ClassLoader", rt.bindAssertionDirectives)

	r.Class("java/lang/Thread", rt.threads.bindThread)
	r.Class("jdk/internal/misc/Unsafe", rt.threads.bindParking)
	r.Class("jdk/internal/misc/ScopedMemoryAccess", bindScopes)

	r.Class("java/lang/Throwable", rt.traces.bindThrowable)
	r.Class("java/lang/NullPointerException", rt.traces.bindNullPointer)
	r.Class("java/lang/StackTraceElement", rt.traces.bindElement)
	r.Class("java/lang/StackStreamFactory", func(c *native.Class) { c.Constant("checkStackWalkModes()Z", core.BoolSlot(true)) })
	r.Class(stackWalkerBase, bindWalker)
	r.Class(frameInfoClass, bindFrameInfo)
	r.Class("java/security/AccessController", bindAccessController)
	r.Class("java/lang/SecurityManager", bindSecurityManager)
	r.Class("jdk/internal/misc/VM", bindLatestLoader)

	r.Class("java/lang/ref/Reference", bindReference)
	r.Class("java/lang/ref/Finalizer", func(c *native.Class) {
		c.InSomeReleases().Constant("isFinalizationEnabled", core.BoolSlot(true))
		c.InSomeReleases().Nothing("reportComplete") // to the flight recorder
	})
	r.Class("java/lang/ref/PhantomReference", bindRefersTo)
	return rt
}

// bindSameBits binds methods that return the bits of their argument as another type.
func bindSameBits(c *native.Class, methods ...string) {
	for _, method := range methods {
		c.Raw(method, func(_ native.Env, args []core.Slot) (core.Slot, error) { return args[0], nil })
	}
}

func nameOf(c *core.Class) string { return c.Name.Get().String() }
