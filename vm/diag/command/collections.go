package command

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/flags"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/native"
)

const (
	extendedCollector = "com/sun/management/internal/GarbageCollectorExtImpl"
	gcInfoBuilder     = "com/sun/management/internal/GcInfoBuilder"
	gcInfo            = "com/sun/management/GcInfo"
	usageArray        = "[L" + beans + "MemoryUsage;"

	// mostUnreported bounds the collections that wait for a slow listener. The oldest are dropped.
	mostUnreported = 1024
)

// collectionWatch tells the listeners of the memory beans about collections, on a thread that the first of them starts.
type collectionWatch struct {
	start sync.Once

	lock       sync.Mutex
	arrived    threads.Condition
	unreported []heap.Collection
	wishes     collectionWishes

	// above says that the old pool has crossed its usage threshold. Only the thread uses it.
	above bool
}

// collectionWishes is what listeners have asked for. A threshold of zero is none.
type collectionWishes struct {
	// notify is in the order of collectorNames.
	notify              [2]bool
	usageThreshold      int
	collectedThresholds [heap.OldPool + 1]int
}

func (s *Service) registerCollections(r *native.Registry) {
	r.Class(extendedCollector, func(c *native.Class) {
		native.Proc3(c, "setNotificationEnabled", func(e native.Env, this, _ core.Handle, on bool) error {
			index := collectorIndex(e, this)
			return s.wish(func(w *collectionWishes) { w.notify[index] = on })
		})
	})
	r.Class(gcInfoBuilder, func(c *native.Class) {
		c.Constant("getNumGcExtAttributes", core.IntSlot(1))
		native.Proc6(c, "fillGcAttributeInfo", func(e native.Env, _, _ core.Handle, _ int32, names, types, descriptions core.Handle) error {
			texts, err := e.NewStrings([]string{"GcThreadCount", "Number of GC threads"})
			if err == nil {
				e.SetElement(names, 0, e.Element(texts, 0))
				e.SetElement(descriptions, 0, e.Element(texts, 1))
				heap.Elements[uint16](e.Heap, types.Ref())[0] = 'I'
			}
			return err
		})
		native.Func7(c, "getLastGcInfo0", func(e native.Env, this, collector core.Handle, _ int32, _, _, _, _ core.Handle) (core.Handle, error) {
			if last := e.Heap.LastCollection(collectorIndex(e, collector) == 1); last.Number > 0 {
				return s.newGcInfo(e, this, &last)
			}
			return core.Handle{}, nil
		})
	})
}

func (s *Service) bindThresholds(c *native.Class) {
	c.Nothing("setPoolUsageSensor", "setPoolCollectionSensor") // they are read from the pool's fields
	native.Proc3(c, "setUsageThreshold0", func(_ native.Env, _ core.Handle, _, threshold int64) error {
		return s.wish(func(w *collectionWishes) { w.usageThreshold = int(threshold) })
	})
	native.Proc3(c, "setCollectionThreshold0", func(e native.Env, this core.Handle, _, threshold int64) error {
		pool := poolIndex(e, this)
		return s.wish(func(w *collectionWishes) { w.collectedThresholds[pool] = int(threshold) })
	})
}

func collectorIndex(e native.Env, bean core.Handle) int {
	return slices.Index(collectorNames(e), nameOf(e, bean, "MemoryManagerImpl"))
}

// newCollectorBean makes the extended kind, unless module jdk.management is absent.
func newCollectorBean(e native.Env, name native.Argument) (core.Handle, error) {
	class := extendedCollector
	if _, err := e.Class(class); err != nil {
		class, e.Pending = factory, core.Null
	}
	return native.MethodOf(class, "createGarbageCollector", "(Ljava/lang/String;Ljava/lang/String;)L"+beans+"GarbageCollectorMXBean;").
		CallObject(e, name, native.Arg(core.Handle{}))
}

// newGcInfo gives the pools outside the heap as they are now, since no collection frees them.
func (s *Service) newGcInfo(e native.Env, builder core.Handle, c *heap.Collection) (core.Handle, error) {
	usageClass, err := e.Class(beans + "MemoryUsage")
	if err != nil {
		return core.Handle{}, err
	}
	var arrays [2]core.Handle
	for i, pools := range [...][]heap.Usage{c.Before[:], c.After[:]} {
		pools = slices.Concat(pools, []heap.Usage{s.metaspace(), s.codeCache().Now})
		arrays[i], err = e.NewArrayOf(usageClass, len(s.shownPools(e)), func(pool int) (core.Handle, error) { return newUsage(e, undefinedSize, pools[pool]) })
		if err != nil {
			return core.Handle{}, err
		}
	}
	attributes, err := e.NewArrayOf(usageClass.Super.Get(), 1, func(int) (core.Handle, error) {
		return native.MethodOf("java/lang/Integer", "valueOf", "(I)Ljava/lang/Integer;").CallObject(e, native.Arg(int32(e.Heap.Config().Workers)))
	})
	if err != nil {
		return core.Handle{}, err
	}
	return native.MethodOf(gcInfo, "<init>", "(L"+gcInfoBuilder+";JJJ"+usageArray+usageArray+"[Ljava/lang/Object;)V").New(e,
		native.Arg(builder), native.Arg(int64(c.Number)), native.Arg(c.Start.Milliseconds()), native.Arg(c.End.Milliseconds()),
		native.Arg(arrays[0]), native.Arg(arrays[1]), native.Arg(attributes))
}

func (s *Service) wish(change func(*collectionWishes)) (err error) {
	w := &s.collections
	w.lock.Lock()
	change(&w.wishes)
	w.lock.Unlock()
	w.start.Do(func() {
		s.Parts.Heap.OnCollection(w.add)
		err = s.Runtime.StartDaemon("Notification Thread", s.reportCollections)
	})
	return err
}

func (w *collectionWatch) add(c heap.Collection) {
	w.lock.Lock()
	defer w.lock.Unlock()
	w.unreported = append(w.unreported[max(len(w.unreported)+1-mostUnreported, 0):], c)
	w.arrived.Broadcast()
}

func (w *collectionWatch) next(t *threads.Thread) (c heap.Collection, wishes collectionWishes, err error) {
	w.lock.Lock()
	defer w.lock.Unlock()
	for len(w.unreported) == 0 {
		if err = w.arrived.Wait(t, &w.lock); err != nil {
			return c, wishes, err
		}
	}
	c, w.unreported = w.unreported[0], w.unreported[1:]
	return c, w.wishes, nil
}

// reportCollections outlives what a listener throws, and a heap that is too full for a report.
func (s *Service) reportCollections(e native.Env) error {
	for mark := e.HandleMark(); ; e.ReleaseHandles(mark) {
		c, wishes, err := s.collections.next(e.Thread)
		if err != nil {
			return err
		}
		if err = s.report(e, &c, &wishes); errors.Is(err, threads.ErrAbandoned) {
			return err
		} else if err != nil {
			e.Pending = core.Null
			_, _ = fmt.Fprintf(e.Stdio[flags.Stderr], "weft: warning: a listener has missed a collection: %v\n", err)
		}
	}
}

func (s *Service) report(e native.Env, c *heap.Collection, wishes *collectionWishes) error {
	if err := s.checkThresholds(e, c, wishes); err != nil {
		return err
	}
	index, action := 0, "end of minor GC"
	if c.Old {
		index, action = 1, "end of major GC"
	}
	if !wishes.notify[index] {
		return nil
	}
	collectors, err := allBeans(e, "MemoryManager")
	if err != nil {
		return err
	}
	bean := native.Arg(e.Element(collectors, index))
	builder, err := native.MethodOf(extendedCollector, "getGcInfoBuilder", "()L"+gcInfoBuilder+";").CallObject(e, bean)
	if err != nil {
		return err
	}
	info, err := s.newGcInfo(e, builder, c)
	if err != nil {
		return err
	}
	texts, err := e.NewStrings([]string{collectorNames(e)[index], action, c.Cause})
	if err != nil {
		return err
	}
	const text = "Ljava/lang/String;"
	_, err = native.MethodOf(extendedCollector, "createGCNotification", "(J"+text+text+text+"L"+gcInfo+";)V").Call(e, bean,
		native.Arg(s.Started.Add(c.End).UnixMilli()),
		native.Arg(e.Element(texts, 0)), native.Arg(e.Element(texts, 1)), native.Arg(e.Element(texts, 2)), native.Arg(info))
	return err
}

// checkThresholds triggers a usage threshold each time that it is crossed, and a collection threshold each time that
// a collection of the pool leaves it exceeded.
func (s *Service) checkThresholds(e native.Env, c *heap.Collection, wishes *collectionWishes) error {
	w, collector := &s.collections, collectorNames(e)[0]
	if c.Old {
		collector = collectorNames(e)[1]
	}
	for _, usage := range [...]heap.Usage{c.Before[heap.OldPool], c.After[heap.OldPool]} {
		if above := wishes.usageThreshold > 0 && usage.Used >= wishes.usageThreshold; above != w.above {
			w.above = above
			if err := signalSensor(e, int(heap.OldPool), "usageSensor", above, usage); err != nil {
				return err
			}
		}
	}
	for pool, threshold := range wishes.collectedThresholds {
		if threshold > 0 && manages(e, collector, pool) {
			if err := signalSensor(e, pool, "gcSensor", c.After[pool].Used >= threshold, c.After[pool]); err != nil {
				return err
			}
		}
	}
	return nil
}

func signalSensor(e native.Env, pool int, field string, exceeded bool, now heap.Usage) error {
	pools, err := allBeans(e, "MemoryPool")
	if err != nil {
		return err
	}
	sensor := native.Arg(native.FieldOf[core.Handle](impls+"MemoryPoolImpl", field).Get(e, e.Element(pools, pool)))
	if !exceeded {
		_, err = native.MethodOf(impls+"Sensor", "clear", "()V").Call(e, sensor)
		return err
	}
	usage, err := newUsage(e, undefinedSize, now)
	if err == nil {
		_, err = native.MethodOf(impls+"Sensor", "trigger", "(IL"+beans+"MemoryUsage;)V").Call(e, sensor, native.Arg(int32(1)), native.Arg(usage))
	}
	return err
}
