package heap

import (
	"cmp"
	"fmt"
	"time"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
)

const (
	allocationFailure = "Allocation Failure"
	// fullEvery is how many of the collections that Config.CollectEvery asks for hold one full one.
	fullEvery = 8
)

// Collect runs a full collection, as System.gc does. t is the calling thread, or nil for a plain
// goroutine.
func (h *Heap) Collect(t *threads.Thread, cause string) error {
	return h.pause(t, cause, func(p pause) { p.full(keepRecentSoft, 0) })
}

// CollectYoung runs a young collection. t is as for [Heap.Collect].
func (h *Heap) CollectYoung(t *threads.Thread, cause string) error {
	return h.pause(t, cause, pause.young)
}

// canCollect reports whether boot has come far enough for every object to be traced.
func (h *Heap) canCollect() bool { return h.references.layout.Referent != 0 }

func (h *Heap) collections() int { return h.stats.YoungCollections + h.stats.FullCollections }

func (h *Heap) collectIfDue(t *threads.Thread) error {
	every := int64(h.config.CollectEvery)
	if every == 0 {
		return nil
	}
	switch n := h.allocations.Inc(); {
	case n%(every*fullEvery) == 0:
		return h.Collect(t, "CollectEvery")
	case n%every == 0:
		return h.CollectYoung(t, "CollectEvery")
	default:
		return nil
	}
}

// makeRoom collects as much as it takes for size bytes to fit, unless another thread collects first.
func (h *Heap) makeRoom(t *threads.Thread, size int) error {
	seen, hope := h.collections(), false
	var verdict error
	err := h.pause(t, allocationFailure, func(p pause) {
		if hope = h.collections() != seen || p.makeRoom(size); !hope && h.onExhausted != nil {
			verdict = h.onExhausted(Snapshot{p})
		}
	})
	if err == nil && !hope {
		return cmp.Or(verdict, core.OutOfMemoryError.Errorf("Java heap space"))
	}
	return err
}

// pause is a heap whose world is stopped.
type pause struct {
	*Heap
	world *threads.World
	cause string
}

// pause runs fn with the world stopped, or does nothing if the heap cannot be traced yet. It polls
// first: a pause that is already asked for may spare this one its work.
func (h *Heap) pause(t *threads.Thread, cause string, fn func(pause)) error {
	if !h.canCollect() {
		return nil
	}
	if t != nil {
		if err := t.Poll(); err != nil {
			return err
		}
	}
	h.registry.StopTheWorld(t, cause, func(world *threads.World) {
		h.pausing.Store(cause)
		defer h.pausing.Store("")
		h.inspecting.Lock()
		defer h.inspecting.Unlock()
		fn(pause{Heap: h, world: world, cause: cause})
		h.references.announce()
	})
	return nil
}

// makeRoom tries ever dearer collections, and reports whether size bytes fit at last.
func (p pause) makeRoom(size int) bool {
	tenured := 0
	if p.sizing.isLarge(size) {
		tenured = size
	}
	fits := func() bool { return p.sizing.hasRoom(p.used(), size) }
	if p.old.used()+tenured <= p.sizing.oldLimit {
		if p.young(); fits() {
			return true
		}
	}
	p.sizing.accommodate(size)
	if p.full(keepRecentSoft, tenured); !fits() && p.references.keptSoft {
		p.full(clearAllSoft, tenured)
	}
	if !fits() {
		p.eden.reset(p.sizing.edenSizeAfterFailure(p.used()))
	}
	return fits()
}

func (p pause) young() {
	p.collect("Young", &p.stats.YoungCollections, &p.stats.YoungTime, keepRecentSoft, func() {
		allocated := p.eden.used()
		p.scavenger.run(p)
		p.sizing.afterYoung(allocated, p.scavenger.work, &p.scavenger.survived)
	})
}

// full leaves old space room for tenured more bytes, if the heap has that many.
func (p pause) full(soft softPolicy, tenured int) {
	p.collect("Full", &p.stats.FullCollections, &p.stats.FullTime, soft, func() {
		p.compactor.run(p)
		if !p.sizing.hasRoom(p.old.used(), tenured) {
			tenured = 0
		}
		p.sizing.afterFull(p.old.used() + tenured)
		p.old.releaseAbove(p.Memory, p.old.start+words(p.sizing.oldLimit))
	})
}

// collect surrounds a collector, which leaves eden empty, with what all collections do.
func (p pause) collect(kind string, count *int, total *time.Duration, soft softPolicy, collector func()) {
	clock := p.registry.Clock()
	start, before := clock.Nanos(), p.used()
	for _, table := range p.weakTables {
		table.BeforeCollection()
	}
	p.verifyIfAsked("before")
	edenTop, _ := p.eden.bounds()
	p.eden.usedUpTo(edenTop)
	p.old.usedUpTo(p.old.top)
	p.references.begin(soft)
	p.notePools()

	collector()

	occupied := p.old.used() + p.survivors.used()
	p.eden.reset(p.sizing.edenSize(occupied))
	p.eden.releaseAbove(p.Memory, p.eden.start+words(min(p.config.MaxSize-occupied, 2*p.sizing.young)))
	p.references.end(time.Duration(start-p.born), p.config.MaxSize-occupied)
	p.notePoolsCollected()
	p.verifyIfAsked("after")

	took := time.Duration(clock.Nanos() - start)
	if p.config.Log != nil {
		// A log that cannot be written must not stop the program.
		_, _ = fmt.Fprintf(p.config.Log, "GC(%d) Pause %s (%s) %dM->%dM(%dM) %.3fms\n",
			p.collections(), kind, p.cause,
			before/mb, occupied/mb, p.sizing.committed(p.old.used())/mb, took.Seconds()*1000)
	}
	*count++
	*total += took
	p.stats.LastCause = p.cause
}

// visitThread visits every root of a thread.
func (p pause) visitThread(t *threads.Thread, visit func(*core.Ref)) {
	t.VisitRoots(visit)
	if p.frames != nil {
		p.frames.VisitFrames(t, visit)
	}
}

// visitAllRoots visits the root table and every thread.
func (p pause) visitAllRoots(visit func(*core.Ref)) {
	roots := p.arena.Roots()
	for i := range roots {
		visit(&roots[i])
	}
	for t := range p.world.All() {
		p.visitThread(t, visit)
	}
}

// retireThreads takes the buffer of each thread that has run since it was last settled, and settles
// those for which holdsYoung reports false.
func (p pause) retireThreads(holdsYoung func(*threads.Thread) bool) {
	for t := range p.world.Recent() {
		t.TLABTop, t.TLABEnd = 0, 0
		if !holdsYoung(t) {
			p.world.Settle(t)
		}
	}
}

func (p pause) sweepWeakTables(forward func(core.Ref) core.Ref) {
	for _, table := range p.weakTables {
		table.Sweep(forward)
	}
}
