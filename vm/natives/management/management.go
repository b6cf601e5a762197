// Package management supplies the natives behind ThreadMXBean and RuntimeMXBean, and the counts of
// ClassLoadingMXBean.
//
// Invariants:
//   - What it says of threads and locks comes from packages snapshot and hang, as a thread dump does.
//   - A feature that weft lacks is declared unsupported, so the library throws and nothing is made up.
package management

import (
	"errors"
	"io"
	"os"
	"time"

	"go.uber.org/atomic"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/flags"
	"github.com/weft-jvm/weft/vm/diag/snapshot"
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/lang"
)

const vmManagement = "sun/management/VMManagementImpl"

// beans is the package's state in one VM.
type beans struct {
	runtime *lang.Runtime
	started time.Time

	hidesCPUTime, hidesAllocation atomic.Bool
	byID                          atomic.Pointer[threadIndex]
}

// Register adds the package's natives to a VM that is starting now.
func Register(r *native.Registry, runtime *lang.Runtime) {
	b := &beans{runtime: runtime, started: time.Now()}
	r.Class(vmManagement, b.bindVM)
	r.Class("sun/management/ThreadImpl", b.bindThreads)
	r.Class(snapshotClass, b.bindSnapshots)
	r.Class("sun/rmi/transport/GC", b.bindInspectionAge)
	r.Class("sun/management/ClassLoadingImpl", func(c *native.Class) {
		native.Proc1(c, "setVerboseClass", func(e native.Env, on bool) error {
			var log io.Writer
			if on {
				log = e.Stdio[flags.Stdout]
			}
			e.Loader.LogTo(log)
			return nil
		})
	})
	registerSystem(r)
}

// getter binds a method of VMManagementImpl that takes nothing and cannot fail.
func getter[V bool | int32 | int64](c *native.Class, name string, get func(native.Env) V) {
	native.Func1(c, name, func(e native.Env, _ core.Handle) (V, error) { return get(e), nil })
}

func (b *beans) bindVM(c *native.Class) {
	const interfaceVersion = "4.0"
	native.Func0(c, "getVersion0", func(native.Env) (string, error) { return interfaceVersion, nil })
	native.Proc0(c, "initOptionalSupportFields", func(e native.Env) (err error) {
		for _, feature := range [...]string{
			"threadContentionMonitoring", "currentThreadCpuTime", "otherThreadCpuTime", "objectMonitorUsage", "synchronizerUsage",
			"remoteDiagnosticCommands", "compTimeMonitoring", "gcNotification", "threadAllocatedMemory",
		} {
			err = errors.Join(err, native.StaticOf[bool](vmManagement, feature+"Support").Set(e, true))
		}
		return err
	})

	native.Func1(c, "getVmArguments0", func(e native.Env, _ core.Handle) (core.Handle, error) {
		return e.NewStrings(e.Flags.Current().VMArgs)
	})
	getter(c, "getProcessId", func(native.Env) int32 { return int32(os.Getpid()) })
	getter(c, "getStartupTime", func(native.Env) int64 { return b.started.UnixMilli() })
	getter(c, "getUptime0", func(native.Env) int64 { return time.Since(b.started).Milliseconds() })
	getter(c, "getAvailableProcessors", func(e native.Env) int32 { return int32(e.Threads.Cores()) })

	unloaded := func(e native.Env) int64 {
		classes, _ := e.Loader.Unloaded()
		return int64(classes)
	}
	getter(c, "getTotalClassCount", func(e native.Env) int64 {
		n := unloaded(e)
		for class := range e.Loader.Classes() {
			if !class.IsArray() && class.Shape != core.ShapePrimitive {
				n++
			}
		}
		return n
	})
	getter(c, "getUnloadedClassCount", unloaded)

	getter(c, "isThreadCpuTimeEnabled", func(native.Env) bool { return !b.hidesCPUTime.Load() })
	getter(c, "isThreadContentionMonitoringEnabled", func(e native.Env) bool { return e.Threads.TimesContention() })
	getter(c, "isThreadAllocatedMemoryEnabled", func(native.Env) bool { return !b.hidesAllocation.Load() })
	getter(c, "getTotalThreadCount", func(e native.Env) int64 { return e.Threads.Census().Started })
	getter(c, "getPeakThreadCount", func(e native.Env) int32 { return int32(e.Threads.Census().Peak) })
	bindCount(c, "getLiveThreadCount", func(*snapshot.Thread) bool { return true })
	bindCount(c, "getDaemonThreadCount", func(t *snapshot.Thread) bool { return t.VM.IsDaemon() })
}

func bindCount(c *native.Class, name string, counts func(*snapshot.Thread) bool) {
	getter(c, name, func(e native.Env) (n int32) {
		snapshot.Stop(e, "count threads", func(s *snapshot.Snapshot) {
			for _, t := range platformThreads(s) {
				if counts(t) {
					n++
				}
			}
		})
		return n
	})
}
