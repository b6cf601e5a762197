package command

import (
	"slices"
	"time"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/flags"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/vm/native"
)

const (
	beans   = "java/lang/management/"
	impls   = "sun/management/"
	factory = impls + "ManagementFactoryHelper"

	// No collector manages the pools outside the heap.
	metaspacePool, codePool = "Metaspace", "CodeCache"
)

// poolNames starts with the heap's pools, in the order of their numbers.
func poolNames(e native.Env) []string {
	pools := e.Heap.Config().Collector.Names().Pools
	return append(pools[:], metaspacePool, codePool)
}

// collectorNames has that of the young generation's collector first.
func collectorNames(e native.Env) []string {
	names := e.Heap.Config().Collector.Names()
	return []string{names.Young, names.Old}
}

func isHeapPool(index int) bool { return index <= int(heap.OldPool) }

// manages reports whether a collector frees memory in a pool.
func manages(e native.Env, collector string, pool int) bool {
	freesOld := collector != collectorNames(e)[0] || e.Heap.Config().Collector == heap.G1
	return pool < int(heap.OldPool) || pool == int(heap.OldPool) && freesOld
}

func (s *Service) registerMemory(r *native.Registry) {
	s.registerCollections(r)
	r.Class(impls+"MemoryImpl", s.bindMemory)
	r.Class(impls+"MemoryPoolImpl", s.bindPool)
	r.Class(impls+"MemoryManagerImpl", func(c *native.Class) {
		native.Func1(c, "getMemoryPools0", func(e native.Env, this core.Handle) (core.Handle, error) {
			name := nameOf(e, this, "MemoryManagerImpl")
			return chooseBeans(e, "MemoryPool", func(i int) bool { return manages(e, name, i) })
		})
	})
	r.Class(impls+"GarbageCollectorImpl", func(c *native.Class) {
		work := func(e native.Env, this core.Handle) (int, time.Duration) {
			stats := e.Heap.Stats()
			if nameOf(e, this, "MemoryManagerImpl") == collectorNames(e)[0] {
				return stats.YoungCollections, stats.YoungTime
			}
			if e.Heap.Config().Collector == heap.CMS {
				return stats.FullCollections + stats.Cycles, stats.FullTime + stats.CyclePauseTime
			}
			return stats.FullCollections, stats.FullTime
		}
		native.Func1(c, "getCollectionCount", func(e native.Env, this core.Handle) (int64, error) {
			count, _ := work(e, this)
			return int64(count), nil
		})
		native.Func1(c, "getCollectionTime", func(e native.Env, this core.Handle) (int64, error) {
			_, took := work(e, this)
			return took.Milliseconds(), nil
		})
	})
	r.Class(impls+"VMManagementImpl", func(c *native.Class) {
		native.Func1(c, "getTotalCompileTime", func(native.Env, core.Handle) (int64, error) {
			return s.compilerStats().Time.Milliseconds(), nil
		})
		native.Func1(c, "getVerboseGC", func(e native.Env, _ core.Handle) (bool, error) { return e.Heap.IsVerbose(), nil })
		native.Func1(c, "getVerboseClass", func(e native.Env, _ core.Handle) (bool, error) { return e.Loader.IsLogging(), nil })
	})
}

func nameOf(e native.Env, bean core.Handle, class string) string {
	return e.Loader.GoString(native.FieldOf[core.Ref](impls+class, "name").Get(e, bean))
}

// shownPools leaves out the code cache if there is no compiler.
func (s *Service) shownPools(e native.Env) []string {
	names := poolNames(e)
	if s.Compiler == nil {
		return names[:len(names)-1]
	}
	return names
}

func poolIndex(e native.Env, pool core.Handle) int {
	return slices.Index(poolNames(e), nameOf(e, pool, "MemoryPoolImpl"))
}

// thresholdIf is a threshold that is off, or one that cannot be set.
func thresholdIf(supported bool) native.Argument {
	if supported {
		return native.Arg(int64(0))
	}
	return native.Arg(int64(-1))
}

func (s *Service) bindMemory(c *native.Class) {
	native.Proc2(c, "setVerboseGC", func(e native.Env, _ core.Handle, on bool) error { return e.Heap.SetVerbose(on, e.Stdio[flags.Stdout]) })
	native.Func0(c, "getMemoryPools0", func(e native.Env) (core.Handle, error) {
		create := native.MethodOf(factory, "createMemoryPool", "(Ljava/lang/String;ZJJ)L"+beans+"MemoryPoolMXBean;")
		return newBeans(e, "MemoryPool", s.shownPools(e), func(i int, name native.Argument) (core.Handle, error) {
			return create.CallObject(e, name, native.Arg(isHeapPool(i)), thresholdIf(i == int(heap.OldPool)), thresholdIf(isHeapPool(i)))
		})
	})
	native.Func0(c, "getMemoryManagers0", func(e native.Env) (core.Handle, error) {
		return newBeans(e, "MemoryManager", collectorNames(e), func(_ int, name native.Argument) (core.Handle, error) { return newCollectorBean(e, name) })
	})
	native.Func2(c, "getMemoryUsage0", func(e native.Env, _ core.Handle, ofHeap bool) (core.Handle, error) {
		if ofHeap {
			stats := e.Heap.Stats()
			return newUsage(e, e.Heap.Config().InitialSize, heap.Usage{Used: stats.Used, Capacity: stats.Committed, Max: stats.Max})
		}
		meta, code := s.metaspace(), s.codeCache().Now
		return newUsage(e, undefinedSize, heap.Usage{Used: meta.Used + code.Used, Capacity: meta.Capacity + code.Capacity, Max: meta.Max + code.Max})
	})
}

func (s *Service) codeCache() heap.PoolStats {
	code := s.compilerStats()
	touched := core.AlignUp(code.CodePeak, core.PageSize)
	usage := func(used int) heap.Usage {
		return heap.Usage{Used: used, Capacity: min(touched, code.CodeLimit), Max: code.CodeLimit}
	}
	return heap.PoolStats{Now: usage(code.CodeBytes), Peak: usage(code.CodePeak)}
}

func newBeans(e native.Env, kind string, names []string, create func(int, native.Argument) (core.Handle, error)) (core.Handle, error) {
	class, err := e.Class(beans + kind + "MXBean")
	if err != nil {
		return core.Handle{}, err
	}
	return e.NewArrayOf(class, len(names), func(i int) (core.Handle, error) {
		name, err := e.NewString(names[i])
		if err != nil {
			return core.Handle{}, err
		}
		return create(i, native.Arg(name))
	})
}

// allBeans returns the pools or the managers, which the library creates once and keeps.
func allBeans(e native.Env, kind string) (core.Handle, error) {
	return native.MethodOf(impls+"MemoryImpl", "get"+kind+"s", "()[L"+beans+kind+"MXBean;").CallObject(e)
}

func chooseBeans(e native.Env, kind string, wanted func(index int) bool) (core.Handle, error) {
	all, err := allBeans(e, kind)
	if err != nil {
		return core.Handle{}, err
	}
	var chosen []core.Handle
	for i := range e.Length(all) {
		if wanted(i) {
			chosen = append(chosen, e.Element(all, i))
		}
	}
	return e.NewArrayOf(e.ClassOf(all).Component.Get(), len(chosen), func(i int) (core.Handle, error) { return chosen[i], nil })
}

const undefinedSize = -1

func newUsage(e native.Env, initial int, u heap.Usage) (core.Handle, error) {
	return native.MethodOf(beans+"MemoryUsage", "<init>", "(JJJJ)V").
		New(e, native.Arg(int64(initial)), native.Arg(int64(u.Used)), native.Arg(int64(u.Capacity)), native.Arg(int64(u.Max)))
}

func (s *Service) bindPool(c *native.Class) {
	s.bindThresholds(c)
	statsOf := func(e native.Env, pool core.Handle) heap.PoolStats {
		index := poolIndex(e, pool)
		if isHeapPool(index) {
			return e.Heap.PoolStats(heap.Pool(index))
		}
		if poolNames(e)[index] == codePool {
			return s.codeCache()
		}
		now := s.metaspace()
		peak := now
		peak.Used = max(now.Used, e.Arena.Footprint())
		return heap.PoolStats{Now: now, Peak: peak}
	}
	native.Func1(c, "getUsage0", func(e native.Env, this core.Handle) (core.Handle, error) {
		return newUsage(e, undefinedSize, statsOf(e, this).Now)
	})
	native.Func1(c, "getPeakUsage0", func(e native.Env, this core.Handle) (core.Handle, error) {
		return newUsage(e, undefinedSize, statsOf(e, this).Peak)
	})
	native.Func1(c, "getCollectionUsage0", func(e native.Env, this core.Handle) (core.Handle, error) {
		if !isHeapPool(poolIndex(e, this)) {
			return core.Handle{}, nil
		}
		return newUsage(e, undefinedSize, statsOf(e, this).Collected)
	})
	native.Proc1(c, "resetPeakUsage0", func(e native.Env, this core.Handle) error {
		if index := poolIndex(e, this); isHeapPool(index) {
			e.Heap.ResetPeak(heap.Pool(index))
		} else if poolNames(e)[index] == codePool {
			s.Compiler.ResetCodePeak()
		}
		return nil
	})
	native.Func1(c, "getMemoryManagers0", func(e native.Env, this core.Handle) (core.Handle, error) {
		pool := poolIndex(e, this)
		return chooseBeans(e, "MemoryManager", func(i int) bool { return manages(e, collectorNames(e)[i], pool) })
	})
}
