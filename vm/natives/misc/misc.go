// Package misc supplies the natives of jdk.internal that do not concern threads or classes: Unsafe's
// view of memory, the VM's own queries and performance counters.
//
// Invariants:
//   - Every access to a field or element takes its ordering from package jmm.
//   - Raw memory belongs to its VM, and is released with it.
package misc

import (
	"os"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/flags"
	"github.com/weft-jvm/weft/vm/native"
)

// Register adds the package's natives to a VM. archiving says that its module graph is going to be archived.
func Register(r *native.Registry, options *flags.Options, archiving bool) {
	memory := new(allocator)
	r.OnClose(memory.close)

	r.Class("jdk/internal/misc/Unsafe", func(c *native.Class) {
		c.Nothing("registerNatives")
		if r.Observer != nil {
			bindObservedAccesses(c, r.Observer)
		} else {
			bindAccesses(c)
		}
		bindLayout(c)
		bindRawMemory(c, memory)
	})
	r.Class("java/util/concurrent/atomic/AtomicLong", func(c *native.Class) {
		c.Constant("VMSupportsCS8()Z", core.BoolSlot(true))
	})
	r.Class("jdk/internal/misc/VM", func(c *native.Class) { bindVM(c, options) })
	r.Class("jdk/internal/misc/CDS", func(c *native.Class) { bindArchive(c, archiving) })
	// Without continuations the library runs each virtual thread as a thread, which here is a goroutine.
	r.Class("jdk/internal/vm/ContinuationSupport", func(c *native.Class) { c.InSomeReleases().Constant("isSupported0", core.BoolSlot(false)) })
	r.Class("jdk/internal/misc/PreviewFeatures", func(c *native.Class) {
		c.InSomeReleases().Constant("isPreviewEnabled", core.BoolSlot(options.EnablePreview))
	})
	r.Class("jdk/internal/vm/vector/VectorSupport", bindNoVectors)
	r.Class("jdk/internal/perf/Perf", func(c *native.Class) { bindPerf(c, memory) })
}

func bindVM(c *native.Class, options *flags.Options) {
	c.Nothing("initialize")
	for name, id := range map[string]func() int{"getuid": os.Getuid, "geteuid": os.Geteuid, "getgid": os.Getgid, "getegid": os.Getegid} {
		native.Func0(c, name, func(native.Env) (int64, error) { return int64(id()), nil })
	}
	native.Func0(c, "getRuntimeArguments", func(e native.Env) (core.Handle, error) { return e.NewStrings(options.VMArgs) })
	native.Func1(c, "getNanoTimeAdjustment", func(e native.Env, epochSecond int64) (int64, error) {
		const reach, outOfReach = 1 << 32, -1
		now := e.Threads.Clock().Now()
		if epochSecond <= now.Unix()-reach || epochSecond >= now.Unix()+reach {
			return outOfReach, nil
		}
		return (now.Unix()-epochSecond)*1e9 + int64(now.Nanosecond()), nil
	})
}

// bindArchive leaves the library to find archived objects in its static fields, where the loader has put
// them. It is told of no archive of classes, from which it would ask for those of lambdas.
func bindArchive(c *native.Class, archiving bool) {
	const isDumpingStaticArchive = 1 << 2 // JDK 25 offers its module graph only then
	c.Nothing("initializeFromArchive", "defineArchivedModules")
	c.InSomeReleases().Constant("getCDSConfigStatus", core.BoolSlot(archiving)*isDumpingStaticArchive)
	for _, query := range []string{"isDumpingClassList0", "isDumpingArchive0", "isSharingEnabled0", "needsClassInitBarrier0", "getRandomSeedForDumping"} {
		c.InSomeReleases().Constant(query, 0)
	}
}

// bindNoVectors leaves the Vector API to the loops that it has in Java.
func bindNoVectors(c *native.Class) {
	c.Constant("registerNatives", 0)
	c.Constant("getMaxLaneCount", core.IntSlot(-1))
	native.Func0(c.InSomeReleases(), "getCPUFeatures", func(e native.Env) (core.Handle, error) { return e.NewString("") })
}

// bindPerf gives the library's counters somewhere to live. No other process can see them.
func bindPerf(c *native.Class, memory *allocator) {
	c.Nothing("registerNatives")
	c.Constant("highResFrequency()J", core.LongSlot(1e9))
	native.Func1(c, "highResCounter", func(e native.Env, _ core.Handle) (int64, error) { return e.Threads.Clock().Nanos(), nil })
	native.Func5(c, "createLong", func(e native.Env, _, _ core.Handle, _, _ int32, value int64) (core.Handle, error) {
		const size = int32(8)
		counter := memory.allocate(int64(size))
		if counter == 0 {
			return core.Handle{}, core.OutOfMemoryError.Errorf("no room for a performance counter")
		}
		*core.At[int64](counter) = value
		return e.NewDirectBuffer(counter, size)
	})
}
