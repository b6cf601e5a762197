package heap

import (
	"cmp"
	"slices"
	"time"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/logging"
)

const (
	// A region is no candidate if more than livePercent of it lives, nor are the least rewarding ones that
	// together would free less than wastePercent of the old generation.
	livePercent, wastePercent = 85, 5
)

// trackOld begins the remembered sets of the regions that a cycle may choose. Pauses add what changes from now on,
// and the rebuilder what is there already.
func (g *garbageFirst) trackOld() {
	for r := range g.regions.of(oldRegion) {
		if r != g.promoting {
			g.roles.assign(g.regions.extent(r), tracked)
		}
	}
}

// assist lends the rest of a pause to the marker if the heap is about to fill up. That slows the program down, as
// eden shrinks, until the cycle keeps up with it.
func (g *garbageFirst) assist(p pause, start time.Duration) {
	if free := g.maxRegions() - g.regions.inUse; g.marking && free < g.maxRegions()*reservePercent/100 {
		m, deadline := &g.tracing, start+time.Duration(g.policy.aim)
		m.workers, m.stop = g.config.Workers, func() bool { return p.now() > deadline }
		m.drain()
	}
}

func (g *garbageFirst) runCycle(k *cycle) {
	var marked []*region
	k.Inspect(func() { k.logf(logging.GC, k.id, "Concurrent Mark Cycle") })
	done := k.mark(logging.GCMarking, func(pause) { marked = g.endMarking() }) &&
		k.phase(logging.GCMarking, "Concurrent Cleanup for Next Mark", g.sweeper(marked)) &&
		k.phase(logging.GCMarking, "Concurrent Rebuild Remembered Sets", g.rebuilder()) &&
		k.pause("Pause Cleanup", func(pause) {
			g.cleanUp()
			k.end()
		})
	if done {
		k.logf(logging.GC, k.id, "Concurrent Mark Cycle %.3fms", millis(k.now()-k.began))
	}
}

// endMarking returns the regions that the marks cover. Nothing is promoted into a block that has yet to be swept.
func (g *garbageFirst) endMarking() []*region {
	if r := g.promoting; r != nil {
		r.top = core.AlignUp(r.top, cardWords)
	}
	marked := slices.Collect(g.regions.of(oldRegion, humongousRegion))
	for _, r := range marked {
		r.marked = r.space
	}
	return marked
}

// sweeper returns a step that forgets the dead objects of one region. Their references will dangle, and their
// cards may be scanned, so this comes before any region is freed.
func (g *garbageFirst) sweeper(marked []*region) func() bool {
	return func() bool {
		if len(marked) == 0 {
			return true
		}
		r := marked[0]
		marked = marked[1:]
		live := g.objects.sweep(r.marked, g.marks)
		g.lock.Lock()
		defer g.lock.Unlock()
		r.live, r.marked = live+r.top-r.marked.top, space{}
		if r.swept = r != g.promoting; r.kind == oldRegion && g.roles.of(r.start) == tracked && r.live > 0 {
			g.candidates = append(g.candidates, r)
		}
		return false
	}
}

func (g *garbageFirst) garbageIn(r *region) int { return bytesIn(g.regions.words - r.live) }

// chooseCandidates keeps the candidates that are worth evacuating.
func (g *garbageFirst) chooseCandidates() {
	slices.SortStableFunc(g.candidates, func(a, b *region) int { return cmp.Compare(a.live, b.live) })
	for waste := 0; len(g.candidates) > 0 && g.config.CollectEvery == 0; {
		last := g.candidates[len(g.candidates)-1]
		if int(last.live) <= int(g.regions.words)/100*livePercent {
			if waste += g.garbageIn(last); waste > g.tenuredBytes()/100*wastePercent {
				break
			}
		}
		g.untrack(last)
		g.candidates = g.candidates[:len(g.candidates)-1]
	}
}

// rebuilder returns a step that scans some of the cards in which the marker saw a reference to another granule, for
// those that lead to a candidate.
func (g *garbageFirst) rebuilder() func() bool {
	var spaces, runs []space
	scanner, begun := &copier{Memory: g.Memory, roles: g.roles, heap: g.Heap}, false
	return func() bool {
		switch {
		case !begun:
			begun = true
			spaces = g.beginRebuilding()
		case len(runs) > 0:
			n := min(len(runs), runsPerTask/4)
			if len(g.candidates) > 0 {
				g.rebuild(scanner, runs[:n])
			}
			runs = runs[n:]
		case len(spaces) > 0:
			runs, spaces = takeDirtyCards(g.crossing, spaces[0], runs), spaces[1:]
		default:
			return true
		}
		return false
	}
}

// beginRebuilding returns the spaces that the marker may have scanned.
func (g *garbageFirst) beginRebuilding() (spaces []space) {
	g.lock.Lock()
	defer g.lock.Unlock()
	g.chooseCandidates()
	for r := range g.regions.of(oldRegion, humongousRegion) {
		if r.kind == oldRegion || r.swept && hasRefs(g.ClassOf(r.start)) {
			spaces = append(spaces, r.space)
		}
	}
	return spaces
}

func (g *garbageFirst) rebuild(scanner *copier, runs []space) {
	scanner.scanCards(runs)
	for _, field := range scanner.list.items {
		if r := *core.At[core.Ref](core.Addr(field)); g.roles.of(r) == tracked {
			scanner.link(core.Addr(field), r)
		}
	}
	scanner.list.items = scanner.list.items[:0]
	g.lock.Lock()
	defer g.lock.Unlock()
	g.rememberLinks(scanner)
}

// cleanUp frees the regions in which nothing lives, and orders the candidates by what they yield for their cost.
func (g *garbageFirst) cleanUp() {
	g.policy.noteGrowth(g.tenuredBytes())
	for r := range g.regions.of(oldRegion, humongousRegion) {
		if r.swept && r.live == 0 {
			g.free(r)
		}
		r.swept = false
	}
	yield := func(r *region) float64 { return float64(g.garbageIn(r)) / float64(workOf(r)) }
	slices.SortStableFunc(g.candidates, func(a, b *region) int { return cmp.Compare(yield(b), yield(a)) })
	if g.afterOld(); len(g.candidates) > 0 {
		g.edenTarget = max(min(g.edenTarget, g.policy.edenRegions(true)), 1)
	}
}

func (g *garbageFirst) dropCandidates() {
	for _, r := range g.candidates {
		g.untrack(r)
	}
	g.candidates = nil
}
