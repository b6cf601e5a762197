package heap

import "github.com/weft-jvm/weft/core"

// Collector chooses a plan.
type Collector uint8

// The collectors. Zero asks for the default.
const (
	Serial Collector = iota + 1
	Parallel
	CMS
	G1

	defaultCollector = Parallel
)

// Names is what HotSpot calls the parts of a collector. Monitoring tools know these.
type Names struct {
	// Title is the collector's own.
	Title string
	// Young and Old name the two garbage-collector beans.
	Young, Old string
	Pools      [poolCount]string
	// The generations have one name in the log of a collection, and another in the heap's summary.
	loggedYoung, loggedOld, youngGeneration, oldGeneration, oldSpace string
}

var names = [...]Names{
	Serial: {
		"Serial", "Copy", "MarkSweepCompact", [...]string{"Eden Space", "Survivor Space", "Tenured Gen"},
		"DefNew", "Tenured", "def new generation  ", "tenured generation  ", "   the space",
	},
	Parallel: {
		"Parallel", "PS Scavenge", "PS MarkSweep", [...]string{"PS Eden Space", "PS Survivor Space", "PS Old Gen"},
		"PSYoungGen", "ParOldGen", "PSYoungGen     ", "ParOldGen      ", "  object space",
	},
	CMS: {
		"Concurrent Mark Sweep", "ParNew", "ConcurrentMarkSweep", [...]string{"Par Eden Space", "Par Survivor Space", "CMS Old Gen"},
		"ParNew", "CMS", "par new generation  ", "concurrent mark-sweep generation", "",
	},
	G1: {Title: "G1", Young: "G1 Young Generation", Old: "G1 Old Generation", Pools: [...]string{"G1 Eden Space", "G1 Survivor Space", "G1 Old Gen"}},
}

// Names returns the names of a collector other than zero.
func (c Collector) Names() Names { return names[c] }

// IsConcurrent reports whether the collector marks while the program runs.
func (c Collector) IsConcurrent() bool { return c == CMS || c == G1 }

// Barrier returns the kind that the collector needs.
func (c Collector) Barrier() Barrier {
	if c.IsConcurrent() {
		return SnapshotBarrier
	}
	return CardBarrier
}

// plan lays out the spaces of one collector, and decides when the shared parts run on them. A request is the
// size of the allocation that has caused a collection, or zero.
type plan interface {
	// isLarge reports whether an object goes straight to the old generation.
	isLarge(size int) bool
	// extendEden is called when eden has fewer than least words, and reports whether to try again.
	extendEden(least core.Ref) bool
	// claimOld returns n words or none, and the place from which on they are known to be zero. The caller
	// holds the heap's lock.
	claimOld(n core.Ref) (s space, stale core.Ref)

	// claimLarge is claimOld for a young array of primitives that has a place of its own. If it returns none, due says
	// whether to collect, or else to treat the array like any object.
	claimLarge(n core.Ref) (s space, stale core.Ref, due bool)

	// The callers of the next four hold the heap's lock, or have stopped the world.

	// tenured and young list the spaces that hold objects, in address order.
	tenured() []space
	young() []space
	// describe fills in the sizes.
	describe(s *Stats)
	// fits reports whether an allocation would succeed, after a collection.
	fits(request int) bool

	// wantsFull reports whether the next collection had better be a full one.
	wantsFull(p pause, request int) bool
	// collectYoung reports false if a full collection must follow.
	collectYoung(p pause, request int) bool
	// collectFull frees all that is dead.
	collectFull(p pause, soft softPolicy, request int)
	// openReserve follows a failed allocation, and lets the code that handles the error run.
	openReserve()
	// shrink returns to the system the memory that holds no object.
	shrink(p pause)
	// check verifies the plan's own invariants.
	check(v *verifier)
}

func newPlan(h *Heap) plan {
	switch h.config.Collector {
	case G1:
		return newGarbageFirst(h)
	case CMS:
		return &markSweep{generations: newGenerations(h)}
	default:
		return newGenerations(h)
	}
}
