// Package weak simulates the memory of threads that run one at a time: it says which of a location's
// recent stores a load may return, and which accesses race.
//
// Real memory always holds the newest value, so the collector and the natives need not know. A [Cell]
// keeps the few stores before it. Under [JMM] a load may return any store from its floor on: the newest
// store whose write, or some read of it, happens before the load. Under [TSO] each thread has a FIFO
// buffer, which drains only as far as another thread's load or store shows that it must have.
//
// Invariants:
//   - Every outcome is one that the model allows. In doubt a load returns the newest store, so dropping
//     an old store, or adding an edge, is always safe. TestRandomProgramsStayWithinTheirModels checks it.
//   - A thread's time advances after everything that publishes its clock.
package weak

import (
	"fmt"
	"slices"

	"github.com/weft-jvm/weft/jmm"
)

// Model is a memory model.
type Model uint8

// The models, weakest first.
const (
	JMM Model = iota
	TSO
	SC
)

var modelNames = []string{"jmm", "tso", "sc"}

func (m Model) String() string { return modelNames[m] }

// ParseModel is the inverse of [Model.String].
func ParseModel(name string) (Model, error) {
	if i := slices.Index(modelNames, name); i >= 0 {
		return Model(i), nil
	}
	return 0, fmt.Errorf("there is no memory model %q", name)
}

// Memory holds the threads of one run, and what orders them all. The zero value is ready for Reset.
type Memory struct {
	model   Model
	threads []*Thread
	// total is what full fences exchange, and what every volatile access adds to.
	total jmm.Clock
	// snapshots is the storage of clocks that never change again.
	snapshots []uint32
	// OnRace is told of two accesses, one of them a store and one plain, that nothing orders.
	OnRace func(earlier, later Access)
}

// Reset forgets every thread. The caller drops its cells.
func (m *Memory) Reset(model Model) {
	m.model, m.threads, m.total, m.snapshots = model, m.threads[:0], m.total[:0], m.snapshots[:0]
}

// Thread is a thread's view of memory.
type Thread struct {
	memory *Memory
	index  uint32

	clock jmm.Clock
	// fenced is the clock at the last release fence, and pending what the next acquire fence will join.
	fenced, pending jmm.Clock
	// issued numbers the thread's stores. Those up to drained have left its buffer.
	issued, drained uint32
	// last is the time of the thread's latest access.
	last uint32
}

// NewThread adds a thread that is started by parent, which may be nil.
func (m *Memory) NewThread(parent *Thread) *Thread {
	t := &Thread{memory: m, index: uint32(len(m.threads))}
	m.threads = append(m.threads, t)
	if parent != nil {
		parent.Release(&t.clock)
	}
	t.clock.Raise(jmm.Epoch{Thread: t.index, Time: 1})
	return t
}

// Now is the thread's present epoch.
func (t *Thread) Now() jmm.Epoch { return jmm.Epoch{Thread: t.index, Time: t.clock[t.index]} }

// Knows reports whether e happens before what the thread does next.
func (t *Thread) Knows(e jmm.Epoch) bool { return t.clock.Covers(e) }

// KnowsClock reports whether all that a clock covers happens before what the thread does next.
func (t *Thread) KnowsClock(c jmm.Clock) bool {
	for thread, time := range c {
		if time > t.clock.At(uint32(thread)) {
			return false
		}
	}
	return true
}

// KnowsAll reports whether every access so far happens before what the thread does next.
func (t *Thread) KnowsAll() bool {
	return !slices.ContainsFunc(t.memory.threads, func(other *Thread) bool { return other.last > t.clock.At(other.index) })
}

func (t *Thread) tick() { t.clock[t.index]++ }

// Acquire is the receiving end of an edge, such as the entry to a monitor.
func (t *Thread) Acquire(from jmm.Clock) { t.clock.Join(from) }

// Release is the sending end of an edge, such as the exit from a monitor. It drains the thread's buffer.
func (t *Thread) Release(into *jmm.Clock) {
	into.Join(t.clock)
	t.Drain()
	t.tick()
}

// Drain empties the thread's buffer, as any locked instruction does.
func (t *Thread) Drain() { t.drained = t.issued }

// Freeze returns the clock that readers of a new object's final fields get, for what those refer to.
func (t *Thread) Freeze() jmm.Clock {
	defer t.tick()
	return t.memory.snapshot(t.clock, nil)
}

// Fence performs a fence.
func (t *Thread) Fence(f jmm.Fence) {
	if f == jmm.LoadFence || f == jmm.FullFence {
		t.clock.Join(t.pending)
	}
	if f == jmm.FullFence {
		t.clock.Join(t.memory.total)
		t.memory.total.Join(t.clock)
		t.Drain()
	}
	if f != jmm.LoadFence {
		t.fenced = t.memory.snapshot(t.clock, nil)
	}
	t.tick()
}

// snapshot returns the join of two clocks, in storage that lasts for the run.
func (m *Memory) snapshot(a, b jmm.Clock) jmm.Clock {
	const chunk = 1 << 14
	if len(a) < len(b) {
		a, b = b, a
	}
	if len(m.snapshots)+len(a) > cap(m.snapshots) {
		m.snapshots = make([]uint32, 0, max(chunk, len(a)))
	}
	start := len(m.snapshots)
	m.snapshots = append(m.snapshots, a...)
	joined := jmm.Clock(slices.Clip(m.snapshots[start:]))
	joined.Join(b)
	return joined
}
