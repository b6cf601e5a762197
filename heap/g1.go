package heap

import (
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/logging"
)

// garbageFirst is the plan of G1. The heap is regions of one size, any of which can be young or old. Each pause
// evacuates the young ones. A concurrent cycle finds how much lives in each old region and completes the remembered sets
// of the emptiest, and the mixed collections that follow evacuate as many of those as the pause goal allows.
//
// The barrier after a store is the plain card mark. A pause reads each dirty card once, and adds it to the
// remembered sets of the tracked regions that it refers to.
//
// There are addresses for more regions than MaxSize allows. An evacuation that runs out goes on into those, so
// it loses nothing, and a full collection follows.
type garbageFirst struct {
	*Heap
	regions regionTable
	// limit is how many regions may be in use.
	limit int
	// allocating is the last of eden's regions, surviving and promoting those that copies go to.
	allocating, surviving, promoting *region
	// edenTarget and survivorTarget count regions. newHumongous counts those taken since the last pause, and
	// newSurvivors those taken in this one.
	edenTarget, survivorTarget int
	newHumongous, newSurvivors int

	// candidates are the old regions that mixed collections will take, the most rewarding first.
	candidates []*region
	policy     pausePolicy
	// keep is how much memory the old generation holds on to, in bytes.
	keep int
}

func newGarbageFirst(h *Heap) *garbageFirst {
	at, size := h.config.addresses(), h.config.RegionSize
	g := &garbageFirst{Heap: h, policy: newPausePolicy(&h.config)}
	g.regions = regionTable{all: make([]region, 0, (at.eden-at.old)/size), start: words(at.old), words: words(size)}
	h.eden.stale = ^core.Ref(0)
	g.resize()
	return g
}

func (g *garbageFirst) maxRegions() int { return g.config.MaxSize / g.regions.bytes() }

// usableRegions leaves some for the code that handles an OutOfMemoryError.
func (g *garbageFirst) usableRegions() int {
	return g.maxRegions() - max(g.regions.needed(2*g.sizing.margin()), min(2, g.maxRegions()/8))
}

func (g *garbageFirst) tenuredBytes() int {
	count := &g.regions.count
	return (count[oldRegion] + count[humongousRegion] + count[continuedRegion]) * g.regions.bytes()
}

func (g *garbageFirst) spacesOf(kinds ...regionKind) (spaces []space) {
	for r := range g.regions.of(kinds...) {
		if r == g.allocating {
			spaces = append(spaces, space{r.start, g.eden.unclaimed().start})
		} else {
			spaces = append(spaces, r.space)
		}
	}
	return spaces
}

func (g *garbageFirst) tenured() []space { return g.spacesOf(oldRegion, humongousRegion) }

func (g *garbageFirst) young() []space { return g.spacesOf(edenRegion, survivorRegion) }

func (g *garbageFirst) describe(s *Stats) {
	var used [regionKinds]int
	for i := range g.regions.all {
		used[g.regions.all[i].kind] += g.regions.all[i].used()
	}
	if g.allocating != nil {
		used[edenRegion] += bytesIn(g.eden.unclaimed().start - g.allocating.start)
	}
	size, count, most := g.regions.bytes(), &g.regions.count, g.config.MaxSize
	usage := func(used, regions int) Usage { return Usage{min(used, most), min(regions*size, most), most} }
	s.Eden = usage(used[edenRegion], max(g.edenTarget, count[edenRegion]))
	s.Survivors = [2]Usage{{Max: most}, usage(used[survivorRegion], count[survivorRegion])}
	young := s.Eden.Capacity + s.Survivors[1].Capacity
	s.Committed = min(max(g.sizing.committed(g.tenuredBytes()), g.tenuredBytes()+young), most)
	s.Old = usage(used[oldRegion]+used[humongousRegion], max(s.Committed-young, g.tenuredBytes())/size)
	s.regions = regionCounts{*count, g.edenTarget, g.survivorTarget}
}

func (g *garbageFirst) isLarge(size int) bool { return size > g.regions.bytes()/2 }

// take puts a free region to use, and clears what its last use has left in the side tables.
func (g *garbageFirst) take(index int, kind regionKind, role role) *region {
	r := g.regions.take(index, kind)
	extent := g.regions.extent(r)
	if g.roles.assign(extent, role); kind >= oldRegion {
		clear(cardsOf(g.Memory, extent))
		clear(g.objects.covers[extent.start>>cardRefShift : extent.top>>cardRefShift])
	}
	return r
}

// free returns a region, with those that continue it.
func (g *garbageFirst) free(r *region) {
	if r.kind >= oldRegion {
		clear(g.objects.heads.blocks(space{r.start, min(r.top, r.start+g.regions.words)}))
	}
	if r == g.promoting {
		g.promoting = nil
	}
	run := g.regions.run(r)
	for i := range run {
		g.roles.assign(g.regions.extent(&run[i]), tenured)
		g.regions.free(&run[i])
	}
}

func (g *garbageFirst) extendEden(least core.Ref) bool {
	g.lock.Lock()
	defer g.lock.Unlock()
	if g.eden.unclaimed().size() >= least {
		return true
	}
	if g.regions.count[edenRegion] >= g.edenTarget && g.canCollect() || g.regions.inUse >= g.limit {
		return false
	}
	g.allocateIn(g.take(g.regions.findFree(1), edenRegion, newborn))
	return true
}

// allocateIn makes a region, or none, the one that threads claim from.
func (g *garbageFirst) allocateIn(r *region) {
	var extent space
	if r != nil {
		extent = g.regions.extent(r)
	}
	if rest := g.eden.replace(extent); g.allocating != nil {
		g.allocating.top = rest.start
	}
	g.allocating = r
}

// claimOld makes a humongous object. Those count toward eden's target, because a young collection frees the
// ones that hold no references as soon as nothing refers to them.
func (g *garbageFirst) claimOld(n core.Ref) (s space, stale core.Ref) {
	count := g.regions.needed(bytesIn(n))
	first := g.regions.findFree(count)
	if first < 0 || g.regions.inUse+count > g.limit || g.newHumongous > 0 && g.newHumongous+count > g.edenTarget && g.canCollect() {
		return space{}, 0
	}
	g.newHumongous += count
	for i := first; i < min(first+count, len(g.regions.all)); i++ {
		if r := &g.regions.all[i]; r.touched {
			stale = g.regions.extent(r).top
		}
	}
	return g.takeHumongous(first, n).space, stale
}

func (g *garbageFirst) claimLarge(core.Ref) (space, core.Ref, bool) { return space{}, 0, false }

func (g *garbageFirst) takeHumongous(first int, n core.Ref) *region {
	r := g.take(first, humongousRegion, watched)
	r.top += n
	for i := 1; i < g.regions.needed(bytesIn(n)); i++ {
		g.take(first+i, continuedRegion, tenured)
	}
	return r
}

func (g *garbageFirst) fits(request int) bool {
	count := max(g.regions.needed(request), 1)
	return g.regions.inUse+count <= g.usableRegions() && g.regions.findFree(count) >= 0
}

func (g *garbageFirst) openReserve() {
	g.limit = min(max(g.limit, g.regions.inUse+max((g.maxRegions()-g.regions.inUse)/2, 1)), g.maxRegions())
}

func (g *garbageFirst) wantsFull(pause, int) bool { return false }

// canEvacuate reports whether there are addresses for the copies of some regions. A region is given up when the
// next buffer does not fit, so it may be only half full.
func (g *garbageFirst) canEvacuate(regions int) bool {
	buffers := g.regions.needed(4 * g.config.Workers * bytesIn(copyBufferWords))
	return cap(g.regions.all)-g.regions.inUse >= 5*regions/2+buffers+2
}

func (g *garbageFirst) collectYoung(p pause, request int) bool {
	for first := true; first || !g.fits(request) && g.isMixing(); first = false {
		if !g.canEvacuate(g.regions.count[edenRegion] + g.regions.count[survivorRegion]) {
			return false
		}
		g.collectOnce(p, request)
	}
	return g.regions.inUse <= g.maxRegions()
}

func (g *garbageFirst) isMixing() bool { return g.cycle == nil && len(g.candidates) > 0 }

func (g *garbageFirst) collectOnce(p pause, request int) {
	order, detail := evacuationOrder{to: g, tenuringAge: g.ageing.threshold}, "(Normal) "
	begins := g.cycle == nil && (p.wantsCycle && (!g.isMixing() || g.config.CollectEvery == 0) || g.isCycleDue(p, request))
	if begins {
		g.dropCandidates()
		order.tenuringAge, detail = 0, "(Concurrent Start) "
	} else if g.isMixing() {
		order.movesOld, detail = true, "(Mixed) "
	}
	p.collectYoung(detail, func() {
		start := p.now()
		g.evacuate(p, order)
		if g.regions.inUse > g.maxRegions() {
			p.logf(logging.GC, p.nextID-1, "To-space exhausted")
		} else if begins {
			g.policy.tenuredAtStart = g.tenuredBytes()
			if p.beginCycle(p.newID(), g); g.cycle != nil {
				g.trackOld()
			}
		} else {
			g.assist(p, start)
		}
	})
}

func (g *garbageFirst) evacuate(p pause, order evacuationOrder) {
	g.allocateIn(nil)
	eden, humongous := g.regions.count[edenRegion], g.newHumongous
	from := slices.Collect(g.regions.of(edenRegion, survivorRegion))
	var remembered int
	if order.movesOld {
		for _, r := range g.chooseOld(eden) {
			g.roles.assign(g.regions.extent(r), condemned)
			from, remembered = append(from, r), remembered+len(r.remembered)
		}
	}
	watching := g.watchHumongous()
	for _, r := range slices.Concat(from, watching) {
		g.dirtyRemembered(r)
	}
	for r := range g.regions.of(oldRegion, humongousRegion) {
		if g.roles.of(r.start) != condemned {
			order.tenured = append(order.tenured, r.space)
		}
	}
	g.surviving, g.newSurvivors, g.newHumongous = nil, 0, 0

	result := p.evacuate(order)

	for _, c := range p.evacuation.copiers {
		g.rememberLinks(c)
	}
	for _, r := range from {
		g.free(r)
	}
	for _, r := range watching {
		if g.roles.of(r.start) == watched && !g.marking {
			g.free(r)
		}
	}
	for r := range g.regions.of(survivorRegion) {
		g.roles.assign(g.regions.extent(r), aged)
	}
	g.policy.learn(&result, eden, remembered)
	if order.movesOld && len(g.candidates) == 0 {
		g.afterOld()
	}
	g.sizing.afterYoung((eden+humongous)*g.regions.bytes(), &result, p.now(), 0)
	g.resize()
	p.adaptAgeing(&result, g.survivorTarget*g.regions.bytes())
}

// watchHumongous returns the humongous objects that this pause may free. It gives up on one that has references,
// is referred to from many cards, or was marked by a cycle that has not swept it yet.
func (g *garbageFirst) watchHumongous() (watching []*region) {
	const manyCards = 64
	for r := range g.regions.of(humongousRegion) {
		switch {
		case g.roles.of(r.start) == tenured:
		case hasRefs(g.ClassOf(r.start)) || len(r.remembered) > manyCards:
			g.untrack(r)
		case r.marked.size() > 0:
			g.roles.assign(g.regions.extent(r), sighted)
		default:
			g.roles.assign(g.regions.extent(r), watched)
			watching = append(watching, r)
		}
	}
	return watching
}

func (g *garbageFirst) untrack(r *region) {
	g.roles.assign(g.regions.extent(r), tenured)
	r.remembered, r.distinct = nil, 0
}

// dirtyRemembered turns a remembered set into dirty cards, so that each is scanned once, in address order.
func (g *garbageFirst) dirtyRemembered(r *region) {
	cards := cardTable(g.Memory)
	for _, c := range r.remembered {
		cards[c] = core.DirtyCard
	}
	r.remembered, r.distinct = r.remembered[:0], 0
}

// rememberLinks moves what a copier has seen to the remembered sets.
func (g *garbageFirst) rememberLinks(c *copier) {
	for _, l := range c.links {
		if r := g.regions.holding(l.to << GranuleShift); !g.regions.extent(r).contains(l.from.start()) {
			r.remember(l.from)
		}
	}
	c.links = c.links[:0]
}

func (g *garbageFirst) claimBuffer(survivors bool, least, want core.Ref) space {
	current, kind, role := &g.promoting, oldRegion, tenured
	if survivors {
		current, kind, role = &g.surviving, survivorRegion, destination
	}
	if r := *current; r == nil || g.regions.extent(r).top-r.top < least {
		if survivors && g.newSurvivors >= g.survivorTarget {
			return space{}
		}
		if *current = g.take(g.regions.findFree(1), kind, role); survivors {
			g.newSurvivors++
		}
	}
	return (*current).bump(g.regions.extent(*current).top, least, want)
}

func (g *garbageFirst) returnBuffer(_ bool, rest space) { g.regions.holding(rest.start).retract(rest) }

// check verifies the remembered sets that are complete.
func (g *garbageFirst) check(v *verifier) {
	complete := map[*region]map[card]bool{}
	for r := range g.regions.of(oldRegion, humongousRegion) {
		if g.roles.of(r.start) != tenured && (r.kind == humongousRegion || g.cycle == nil) {
			complete[r] = map[card]bool{}
			for _, c := range r.remembered {
				complete[r][c] = true
			}
		}
	}
	v.checkField = func(field *core.Ref) (problem string) {
		if *field < g.regions.start || g.regions.indexOf(*field) >= len(g.regions.all) {
			return ""
		}
		target, c := g.regions.holding(*field), cardOf(g.Memory, core.AddrOf(field))
		if set := complete[target]; set != nil && !set[c] && cardTable(g.Memory)[c] != core.DirtyCard && !g.regions.extent(target).contains(c.start()) {
			return "is in a region that does not remember the card"
		}
		return ""
	}
}
