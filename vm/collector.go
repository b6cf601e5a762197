package vm

import (
	"cmp"
	"time"

	"github.com/weft-jvm/weft/core/flags"
	"github.com/weft-jvm/weft/heap"
)

// collectorOf returns the collector that the options choose, or zero for the default.
func collectorOf(gc *flags.GC) heap.Collector {
	switch gc.Collector {
	case flags.UseSerial:
		return heap.Serial
	case flags.UseParallel:
		return heap.Parallel
	case flags.UseCMS:
		return heap.CMS
	case flags.UseG1:
		return heap.G1
	default:
		return 0
	}
}

// heapConfig translates the options.
func (vm *VM) heapConfig() heap.Config {
	o, gc := vm.options, &vm.options.GC
	c := heap.Config{
		Collector: collectorOf(gc), Workers: gc.Workers, ConcurrentWorkers: gc.ConcurrentWorkers, Cores: o.Cores,
		MinSize: o.InitialHeapSize, InitialSize: o.InitialHeapSize, MaxSize: o.MaxHeapSize,
		InitialPercent: o.InitialHeapPercent, MaxPercent: o.MaxHeapPercent, Memory: o.MaxRAM,
		YoungSize: o.YoungSize, MinYoungSize: o.MinYoungSize, MaxYoungSize: o.MaxYoungSize,
		NewRatio: gc.NewRatio, SurvivorRatio: gc.SurvivorRatio,
		MaxTenuringAge: gc.MaxTenuringAge, TargetSurvivorPercent: gc.TargetSurvivorPercent, PretenureSize: gc.PretenureSize,
		TLABSize: gc.TLABSize, TLABWastePercent: gc.TLABWastePercent, NoTLAB: gc.NoTLAB, FixedTLAB: gc.FixedTLAB,
		TimeRatio: gc.TimeRatio, PauseGoal: time.Duration(gc.PauseMillis) * time.Millisecond, NoAdaptiveSizing: gc.NoAdaptiveSizing,
		IdleDelay:       time.Duration(*cmp.Or(gc.IdleMillis, new(flags.DefaultIdleMillis))) * time.Millisecond,
		NoOverheadLimit: gc.NoOverheadLimit, NameOverheadLimit: gc.Collector == flags.UseParallel,
		InitiatingPercent: gc.G1Percent, RegionSize: gc.RegionSize,
		SweepsBeforeCompaction: gc.SweepsBeforeCompaction, NoCompactionAtFull: gc.NoCompactionAtFull,
		Verify: o.VerifyHeap, CollectEvery: o.CollectEvery, Log: vm.log,
	}
	if c.Collector == heap.CMS {
		c.InitiatingPercent = gc.CMSPercent
	}
	if vm.controller != nil {
		c.Collector, c.Repeatable, c.IdleDelay = heap.Serial, true, 0
	}
	return c
}

// settleHeap fills in the choices that the heap has made.
func settleHeap(o *flags.Options, c heap.Config) {
	o.InitialHeapSize, o.MaxHeapSize = c.InitialSize, c.MaxSize
	o.MinYoungSize, o.MaxYoungSize = c.MinYoungSize, c.MaxYoungSize
	gc := &o.GC
	gc.Serial, gc.Parallel, gc.CMS, gc.G1 = c.Collector == heap.Serial, c.Collector == heap.Parallel, c.Collector == heap.CMS, c.Collector == heap.G1
	if !gc.Serial {
		gc.Workers = c.Workers
	}
	if c.Collector.IsConcurrent() {
		gc.ConcurrentWorkers = c.ConcurrentWorkers
	}
	if gc.G1 {
		gc.RegionSize, gc.PauseMillis = c.RegionSize, int(c.PauseGoal.Milliseconds())
	}
}
