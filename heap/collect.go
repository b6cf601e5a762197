package heap

import (
	"cmp"
	"time"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
)

const (
	allocationFailure = "Allocation Failure"
	// fullEvery is how many of the collections that Config.CollectEvery asks for hold one of the old
	// generation. Under a concurrent collector that is a cycle, and one in so many of those a full collection.
	fullEvery = 8
)

// Collect runs a full collection. t is the calling thread, or nil for a plain goroutine.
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
	n := h.allocations.Inc()
	if n%every != 0 {
		return nil
	}
	return h.pause(t, "CollectEvery", func(p pause) {
		switch round, concurrent := n/every, h.config.Collector.IsConcurrent(); {
		case round%fullEvery != 0:
			p.young()
		case concurrent && round%(fullEvery*fullEvery*fullEvery) != 0:
			p.wantsCycle = true
			p.young()
		default:
			p.full(keepRecentSoft, 0)
		}
	})
}

// makeRoom collects as much as it takes for size bytes to fit, unless another thread collects first.
func (h *Heap) makeRoom(t *threads.Thread, size int) error {
	seen, cause := h.collections(), allocationFailure
	if h.config.Collector == G1 {
		if cause = "G1 Evacuation Pause"; h.plan.isLarge(size) {
			cause = "G1 Humongous Allocation"
		}
	}
	var verdict error
	err := h.pause(t, cause, func(p pause) {
		if h.collections() != seen {
			return
		}
		if verdict = p.makeRoom(size); verdict != nil {
			if p.plan.openReserve(); h.onExhausted != nil {
				verdict = cmp.Or(h.onExhausted(Snapshot{p}, verdict), verdict)
			}
		}
	})
	return cmp.Or(err, verdict)
}

// pause is a heap whose world is stopped.
type pause struct {
	*Heap
	world *threads.World
	cause string
	// wantsCycle asks the next young collection to begin a concurrent cycle, unless one is under way.
	wantsCycle bool
	// recently is the softHorizon as it was when the program last ran, and could use a soft reference.
	recently int64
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
	defer h.pins.countPause(t, -1)
	if err := h.awaitUnpinned(t); err != nil {
		return err
	}
	h.registry.StopTheWorld(t, cause, func(world *threads.World) {
		h.pausing.Store(cause)
		defer h.pausing.Store("")
		h.interrupts.Inc()
		h.inspecting.Lock()
		defer h.inspecting.Unlock()
		h.interrupts.Dec()
		fn(pause{Heap: h, world: world, cause: cause, recently: h.references.clock - h.references.softLifetime})
		h.references.announce()
	})
	return nil
}

// makeRoom tries ever dearer collections, and returns the error to throw if size bytes do not fit at last.
func (p pause) makeRoom(size int) error {
	if !p.plan.wantsFull(p, size) && p.plan.collectYoung(p, size) && p.plan.fits(size) {
		return nil
	}
	if p.config.Collector == G1 {
		p.cause = "G1 Compaction Pause"
	}
	start := p.now()
	p.full(keepRecentSoft, size)
	thrashes := p.overhead.exceeded(start, p.now(), p.snapshot().Used, &p.config)
	if (thrashes || !p.plan.fits(size)) && p.references.keptSoft {
		p.full(clearAllSoft, size)
		thrashes = thrashes && isNearlyFull(p.snapshot().Used, &p.config)
	}
	switch {
	case thrashes && p.config.NameOverheadLimit:
		return core.OutOfMemoryError.Errorf("GC overhead limit exceeded")
	case thrashes || !p.plan.fits(size):
		return core.OutOfMemoryError.Errorf("Java heap space")
	default:
		return nil
	}
}

func (p pause) young() {
	if !p.plan.collectYoung(p, 0) {
		p.full(keepRecentSoft, 0)
	}
}

func (p pause) full(soft softPolicy, request int) {
	took := p.collect("Pause Full ("+p.cause+")", true, func() { p.plan.collectFull(p, soft, request) })
	p.stats.FullCollections++
	p.stats.FullTime += took
	p.sizing.noteOldCollection(p.now(), took)
}

// collectYoung is [pause.collect] for a young or mixed collection. detail goes before the cause.
func (p pause) collectYoung(detail string, collector func()) {
	p.stats.YoungTime += p.collect("Pause Young "+detail+"("+p.cause+")", false, collector)
	p.stats.YoungCollections++
}

// collect surrounds a collector, which leaves eden empty, with what all collections do.
func (p pause) collect(title string, full bool, collector func()) time.Duration {
	entry := p.logPause(p.newID(), title)
	p.warnWeakTables()
	p.verifyIfAsked("before")
	before := p.notePools()

	collector()

	p.noteCollection(Collection{Old: full, Cause: p.cause, Start: entry.start, Before: before})
	p.references.end(entry.start, p.config.MaxSize-p.snapshot().Used)
	p.verifyIfAsked("after")
	p.stats.LastCause = p.cause
	p.watchForIdleness()
	return entry.end(true)
}

func (p pause) newID() int {
	p.nextID++
	return p.nextID - 1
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

func (p pause) warnWeakTables() {
	for _, table := range p.weakTables {
		table.BeforeCollection()
	}
}

func (p pause) sweepWeakTables(forward func(core.Ref) core.Ref) {
	for _, table := range p.weakTables {
		table.Sweep(forward)
	}
}
