package heap

import (
	"cmp"
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/logging"
)

const (
	// A region is no candidate if more than livePercent of it lives, nor are the least rewarding ones that
	// together would free less than wastePercent of the old generation.
	livePercent, wastePercent = 85, 5
	// rebuildStep is how much is scanned between two chances for a pause.
	rebuildStep = longestCardRun * cardWords
)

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
		if r.swept = r != g.promoting; r.swept && r.kind == oldRegion && r.live > 0 {
			g.candidates = append(g.candidates, r)
		}
		return false
	}
}

func (g *garbageFirst) garbageIn(r *region) int { return bytesIn(g.regions.words - r.live) }

// trackCandidates keeps the candidates that are worth evacuating.
func (g *garbageFirst) trackCandidates() {
	slices.SortStableFunc(g.candidates, func(a, b *region) int { return cmp.Compare(a.live, b.live) })
	for waste := 0; len(g.candidates) > 0 && g.config.CollectEvery == 0; {
		last := g.candidates[len(g.candidates)-1]
		if int(last.live) <= int(g.regions.words)/100*livePercent {
			if waste += g.garbageIn(last); waste > g.tenuredBytes()/100*wastePercent {
				break
			}
		}
		g.candidates = g.candidates[:len(g.candidates)-1]
	}
	for _, r := range g.candidates {
		g.roles.assign(g.regions.extent(r), tracked)
	}
}

// rebuilder returns a step that scans some old objects for references to the candidates. It leaves out what was
// made since the last pause, all of whose stores have left dirty cards. From its first step on, pauses add to the
// remembered sets too.
func (g *garbageFirst) rebuilder() func() bool {
	var unscanned []space
	scanner := &copier{Memory: g.Memory, roles: g.roles, heap: g.Heap}
	begun := false
	return func() bool {
		if !begun {
			begun, unscanned = true, g.beginRebuilding()
		}
		if len(unscanned) == 0 {
			return true
		}
		s := &unscanned[0]
		step := space{s.start, min(s.top, s.start+rebuildStep)}
		if s.start = step.top; s.size() == 0 {
			unscanned = unscanned[1:]
		}
		scanner.scanCards([]space{step})
		for _, field := range scanner.list.items {
			if r := *core.At[core.Ref](core.Addr(field)); g.roles.of(r) == tracked {
				scanner.link(core.Addr(field), r)
			}
		}
		scanner.list.items = scanner.list.items[:0]
		g.lock.Lock()
		defer g.lock.Unlock()
		g.rememberLinks(scanner)
		return false
	}
}

func (g *garbageFirst) beginRebuilding() (unscanned []space) {
	g.lock.Lock()
	defer g.lock.Unlock()
	if g.trackCandidates(); len(g.candidates) == 0 {
		return nil
	}
	for r := range g.regions.of(oldRegion, humongousRegion) {
		if r.kind == oldRegion || r.born < g.collections() && hasRefs(g.ClassOf(r.start)) {
			unscanned = append(unscanned, r.space)
		}
	}
	for i, state := range cardsOf(g.Memory, g.immortal) {
		if start := g.immortal.start + card(i).start(); state != cleanCard {
			unscanned = append(unscanned, space{start, start + cardWords})
		}
	}
	return unscanned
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
