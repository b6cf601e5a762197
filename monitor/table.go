package monitor

import (
	"slices"
	"sync"

	"go.uber.org/atomic"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/threads"
)

const (
	maxMonitors = core.MonitorsSize >> RecordShift
	// minCrowd is the fewest monitors in use at which the idle ones are deflated between collections.
	minCrowd = 1 << 14
)

// table holds the inflated monitors. It is a [heap.WeakTable].
type table struct {
	memory  core.Memory
	rewrite rewriter
	byIndex atomic.Pointer[[]*monitor] // only grows; read without the lock

	// A stopper of the world needs no lock, because no thread stops while it holds this one.
	lock       sync.Mutex
	used, free []*monitor
	crowd      int // the length of used that triggers a deflation
}

// rewriter is [Monitors.rewrite].
type rewriter func(t *threads.Thread, obj core.Ref, old, updated heap.Mark, cause Cause) bool

func (tb *table) init(memory core.Memory, rewrite rewriter) {
	tb.memory, tb.rewrite, tb.crowd = memory, rewrite, minCrowd
	tb.byIndex.Store(new([]*monitor))
}

// record locates the words of an inflated mark's monitor, as generated code does.
func (tb *table) record(mark heap.Mark) *Record {
	return core.At[Record](tb.memory.Addr(core.MonitorsStart) + core.Addr(mark.Monitor())<<RecordShift)
}

// at returns the monitor of an inflated mark.
func (tb *table) at(mark heap.Mark) *monitor { return (*tb.byIndex.Load())[mark.Monitor()] }

// inflate gives obj a monitor if its mark is unlocked or lightweight. A lightweight lock passes to the
// monitor without its owner's knowledge; the owner finds out when its CAS fails at the exit.
//
// Other threads race with it and it may block, so callers read the mark again.
func (m *Monitors) inflate(t *threads.Thread, obj core.Handle, cause Cause) error {
	if m.table.attach(t, obj.Ref(), cause) {
		return nil
	}
	m.registry.StopTheWorld(t, "deflate monitors", func(*threads.World) { m.table.deflateIdle() })
	if !m.table.attach(t, obj.Ref(), cause) {
		return core.OutOfMemoryError.Errorf("more than %d monitors are in use", maxMonitors)
	}
	return nil
}

// attach tries once to inflate obj. It returns false if the table is crowded.
func (tb *table) attach(t *threads.Thread, obj core.Ref, cause Cause) bool {
	tb.lock.Lock()
	defer tb.lock.Unlock()
	mark := heap.MarkOf(tb.memory, obj).Load()
	var owner, displaced uint64
	switch heap.Mark(mark).State() {
	case heap.Light:
		owner = mark
	case heap.Unlocked:
		displaced = mark
	default:
		return true
	}
	if len(tb.used) >= tb.crowd {
		return false
	}
	if len(tb.free) == 0 {
		tb.grow()
	}
	last := len(tb.free) - 1
	mon := tb.free[last]
	mon.Object = obj
	mon.Owner.Store(owner)
	mon.Displaced.Store(displaced)
	mon.spin.reset()
	if tb.rewrite(t, obj, heap.Mark(mark), mon.mark, cause) {
		tb.free, tb.used = tb.free[:last], append(tb.used, mon)
	}
	return true
}

func (tb *table) grow() {
	all := *tb.byIndex.Load()
	mark := heap.InflatedMark(uint32(len(all)))
	mon := &monitor{Record: tb.record(mark), mark: mark}
	all = append(all, mon)
	tb.byIndex.Store(&all)
	tb.free = append(tb.free, mon)
}

// deflateIdle gives the objects of idle monitors their marks back. The world is stopped.
func (tb *table) deflateIdle() {
	tb.used = slices.DeleteFunc(tb.used, func(mon *monitor) bool {
		if !mon.isIdle() {
			return false
		}
		tb.rewrite(nil, mon.Object, mon.mark, heap.Mark(mon.Displaced.Load()), Deflating)
		tb.free = append(tb.free, mon)
		return true
	})
	tb.crowd = min(max(minCrowd, 2*len(tb.used)), maxMonitors)
}

// BeforeCollection deflates the idle monitors.
func (tb *table) BeforeCollection() { tb.deflateIdle() }

// Sweep follows the objects that have moved. None has died: a thread that owns a monitor or is queued
// on it holds the object as a root.
func (tb *table) Sweep(forward func(core.Ref) core.Ref) {
	for _, mon := range tb.used {
		mon.Object = forward(mon.Object)
	}
}

// deposit moves the displaced mark of obj's monitor out of the lock record of owner, the caller or a
// stopped thread, if that is where it is.
func (m *Monitors) deposit(owner *threads.Thread, obj core.Ref) {
	mark := m.mark(obj)
	if mark.State() != heap.Inflated {
		return
	}
	if mon := m.table.record(mark); mon.Owner.Load() == owner.OwnerBits && mon.Displaced.Load() == 0 {
		record := outermostRecord(owner, obj)
		mon.Displaced.Store(record.Displaced)
		record.Displaced = OwnsMonitor
	}
}
