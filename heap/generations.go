package heap

import "github.com/weft-jvm/weft/core"

// generations is the plan of the serial and the parallel collector, which differ in their number of workers.
//
//	| null | old, up to MaxSize and some slack | eden | survivor | survivor | large arrays |
//
// A young collection evacuates eden and one survivor space. A full one slides all that lives to the start of old
// space. That reserves all of MaxSize, and eden never gets more than it has left. So promotion cannot fail,
// and live data can fill the heap whatever the young generation's size.
type generations struct {
	*Heap
	old oldSpace
	// survivors holds what outlived the last young collection, and reserve is empty.
	survivors, reserve survivorSpace
	large              largeSpace
	// thrifty says that the full collection that is due is only to save memory.
	thrifty bool
}

// oldSpace grows at its top. Only the mark-sweep plan gives it free lists.
type oldSpace struct {
	space
	pages
	end  core.Ref
	free freeLists
}

type survivorSpace struct {
	space
	pages
}

func newGenerations(h *Heap) *generations {
	at := h.config.addresses()
	g := &generations{Heap: h, old: oldSpace{space: spaceAt(at.old), end: words(at.eden)}}
	g.survivors.space, g.reserve.space = spaceAt(at.survivors[0]), spaceAt(at.survivors[1])
	g.large.bounds = space{words(at.large), words(at.heads)}
	h.youngStart = words(at.eden)
	g.resetEden(g.sizing.usable())
	return g
}

// inUse counts what is dead but not yet swept, too.
func (s *oldSpace) inUse() int { return s.used() - bytesIn(s.free.words) }

func (g *generations) edenUsed() space { return space{g.youngStart, g.eden.unclaimed().start} }

func (g *generations) edenSize() int { return bytesIn(g.eden.unclaimed().top - g.youngStart) }

// occupied is the memory that eden cannot have.
func (g *generations) occupied() int { return g.old.used() + g.survivors.used() + g.large.used() }

// resetEden empties eden, and gives it as much of some room as it wants.
func (g *generations) resetEden(room int) {
	g.eden.usedUpTo(g.eden.unclaimed().start)
	size := min(g.sizing.eden(), max(room, 0)) &^ (cacheLine - 1)
	g.eden.replace(space{g.youngStart, g.youngStart + words(size)})
}

func (g *generations) tenured() []space { return []space{g.old.space} }

func (g *generations) young() []space {
	spaces := []space{g.edenUsed(), g.survivors.space}
	for _, array := range g.large.arrays {
		spaces = append(spaces, array.space)
	}
	return spaces
}

func (g *generations) describe(s *Stats) {
	c := &g.config
	survivors := func(in survivorSpace) Usage {
		return Usage{in.used(), max(g.sizing.survivors(), in.used()), c.survivorShare(c.MaxYoungSize)}
	}
	s.Eden = Usage{g.edenUsed().used(), g.edenSize(), c.edenShare(c.MaxYoungSize)}
	s.Survivors = [2]Usage{survivors(g.survivors), survivors(g.reserve)}
	if g.survivors.start > g.reserve.start {
		s.Survivors[0], s.Survivors[1] = s.Survivors[1], s.Survivors[0]
	}
	// Tools know no pool for large arrays, and count G1's as old.
	extent := g.old.used() + g.large.used()
	s.Committed = g.sizing.committed(extent)
	s.Old = Usage{g.old.inUse() + g.large.used(), min(max(s.Committed-g.sizing.young, extent), c.MaxSize), c.MaxSize}
}

// largestYoung is the largest object that is worth copying. If the user has fixed the generation's size, it
// is any that fits, as on HotSpot.
func (g *generations) largestYoung(young int) int {
	if g.config.hasFixedYoung() {
		return g.config.edenShare(young)
	}
	return g.config.edenShare(young) / 8
}

func (g *generations) isLarge(size int) bool {
	return size > g.largestYoung(g.sizing.young) || g.isPretenured(size)
}

func (g *generations) isPretenured(size int) bool {
	return g.config.PretenureSize > 0 && size > g.config.PretenureSize
}

// tenuredPart is how much of a request the old generation must find room for.
func (g *generations) tenuredPart(request int) int {
	if g.isLarge(request) {
		return request
	}
	return 0
}

func (g *generations) extendEden(core.Ref) bool { return false }

func (g *generations) claimOld(n core.Ref) (space, core.Ref) {
	return g.growOld(n, g.sizing.oldLimit), g.old.stale
}

// growOld adds n words to old space unless that passes a limit.
func (g *generations) growOld(n core.Ref, limit int) space {
	if g.old.used()+bytesIn(n) > limit && g.canCollect() || !g.makeWay(bytesIn(n)) {
		return space{}
	}
	return g.old.bump(g.old.end, n, n)
}

// makeWay reports whether the heap has room for size more bytes outside eden, and shrinks eden if that takes it.
func (g *generations) makeWay(size int) bool {
	excess := g.occupied() + size + g.edenSize() - g.sizing.usable()
	return excess <= 0 || excess <= g.edenSize() && g.eden.shrink(words(core.AlignUp(excess, core.ObjectAlignment)))
}

func (g *generations) fits(request int) bool { return g.sizing.hasRoom(g.occupied(), request) }

func (g *generations) wantsFull(p pause, request int) bool {
	if g.large.recent > 0 {
		request = 0 // a young collection may make room for it among the large arrays
	}
	full := g.old.used()+g.tenuredPart(request) > g.sizing.oldLimit
	g.thrifty = !full && g.sizing.isThriftDue(g.old.used(), p.now())
	return full || g.thrifty
}

func (g *generations) collectYoung(p pause, _ int) bool {
	return g.evacuateYoung(p, g.ageing.threshold)
}

// assignRoles comes first in each collection, so that a program that never collects touches no page of the table.
func (g *generations) assignRoles() {
	if g.roles.of(g.youngStart) != newborn {
		g.roles.assign(space{g.youngStart, min(g.survivors.start, g.reserve.start)}, newborn)
	}
	g.old.usedUpTo(g.old.top)
}

// canPromoteAll reports whether old space has addresses for all that is young, and for what workers waste.
func (g *generations) canPromoteAll() bool {
	young := g.edenUsed().size() + g.survivors.size() + g.large.words
	return g.old.end-g.old.top >= young+young/7+core.Ref(2*g.config.Workers)*copyBufferWords
}

// evacuateYoung runs a young collection, if it is safe to.
func (g *generations) evacuateYoung(p pause, tenuringAge uint8) bool {
	if !g.canPromoteAll() {
		return false
	}
	p.collectYoung("", func() {
		allocated := g.edenUsed().used() + bytesIn(g.large.recent)
		result := g.evacuate(p, tenuringAge)
		g.sizing.afterYoung(allocated, &result, p.now(), g.config.PauseGoal)
		p.adaptAgeing(&result, g.sizing.survivors())
		g.resize()
	})
	return true
}

func (g *generations) evacuate(p pause, tenuringAge uint8) harvest {
	g.assignRoles()
	g.roles.assign(space{g.reserve.start, g.reserveEnd()}, destination)
	g.large.watch(g.roles, uint8(*g.config.MaxTenuringAge))
	result := p.evacuate(evacuationOrder{to: g, tenured: g.tenured(), tenuringAge: tenuringAge})
	g.large.sweep(g.roles)
	for _, c := range p.evacuation.copiers {
		for _, l := range c.links {
			cardTable(g.Memory)[l.from] = core.DirtyCard
		}
		c.links = c.links[:0]
	}
	g.survivors.top = g.survivors.start
	g.survivors, g.reserve = g.reserve, g.survivors
	g.roles.assign(g.survivors.space, aged)
	return result
}

func (g *generations) reserveEnd() core.Ref { return g.reserve.start + words(g.sizing.survivors()) }

func (g *generations) claimBuffer(survivors bool, least, want core.Ref) space {
	if survivors {
		defer func() { g.reserve.usedUpTo(g.reserve.top) }()
		return g.reserve.bump(g.reserveEnd(), least, want)
	}
	if s := g.old.free.take(least, want); s.size() > 0 {
		return s
	}
	defer func() { g.old.usedUpTo(g.old.top) }()
	return g.old.bump(g.old.end, least, want)
}

func (g *generations) returnBuffer(survivors bool, rest space) {
	if survivors {
		g.reserve.retract(rest)
	} else if !g.old.retract(rest) && g.config.Collector == CMS {
		g.old.free.add(rest)
	}
}

// resize ends a collection. It keeps some memory beyond what the young spaces need now, in case they grow again.
func (g *generations) resize() {
	g.resetEden(g.sizing.usable() - g.occupied())
	g.eden.releaseAbove(g.Memory, g.youngStart+words(min(max(g.config.MaxSize-g.occupied(), 0), 3*g.sizing.eden()/2)))
	room := min(max(g.config.MaxSize-g.occupied(), 0), 2*g.sizing.eden(), bytesIn(g.large.bounds.top-g.large.end()))
	g.large.releaseAbove(g.Memory, g.large.end()+words(room))
	g.reserve.releaseAbove(g.Memory, g.reserve.start+words(3*g.sizing.survivors()/2))
}

func (g *generations) collectFull(p pause, soft softPolicy, request int) {
	g.accommodate(request)
	g.assignRoles()
	g.large.watch(g.roles, 0)
	p.phase("Marking Phase", func() { p.markAll(soft) })
	p.phase("Compaction Phase", func() {
		spaces := append(g.tenured(), g.young()...)
		p.compact(spaces, func(k *compaction) {
			g.old.top = g.old.start
			for _, s := range spaces {
				g.old.top = k.place(s, g.old.top)
			}
		})
	})
	g.large.sweep(g.roles)
	g.survivors.top, g.old.free = g.survivors.start, freeLists{}
	g.afterFull(request)
}

// accommodate grows the young generation until objects of a size are no longer large, if it can. It
// is for those that keep filling old space, where their death costs a full collection.
func (g *generations) accommodate(size int) {
	s := &g.sizing
	for !g.config.NoAdaptiveSizing && size > g.largestYoung(s.young) && size <= g.largestYoung(g.config.MaxYoungSize) {
		s.young = min(2*s.young, g.config.MaxYoungSize)
	}
}

// afterFull leaves old space room for a request, if the heap has that much.
func (g *generations) afterFull(request int) {
	tenured := g.tenuredPart(request)
	if !g.fits(tenured) {
		tenured = 0
	}
	g.sizing.afterOld(g.old.inUse() + tenured)
	keep := g.sizing.oldLimit
	if g.thrifty {
		keep, g.thrifty = min(keep, g.sizing.thriftLimit()), false
	}
	g.old.usedUpTo(g.old.top)
	g.old.releaseAbove(g.Memory, max(g.old.top, g.old.start+words(keep)))
	g.resize()
}

// openReserve opens half of what is left, so that an OutOfMemoryError can be built and handled, and the
// next one too.
func (g *generations) openReserve() {
	g.resetEden(max(g.sizing.usable()-g.occupied(), (g.config.MaxSize-g.occupied())/2))
}

func (g *generations) shrink(pause) {
	g.resetEden(g.sizing.usable() - g.occupied())
	g.eden.releaseAbove(g.Memory, g.youngStart)
	g.survivors.releaseAbove(g.Memory, g.survivors.top)
	g.reserve.releaseAbove(g.Memory, g.reserve.start)
	g.large.releaseAbove(g.Memory, g.large.end())
	g.old.releaseAbove(g.Memory, max(g.old.top, g.old.start+words(max(g.config.MinSize-g.sizing.young, 0))))
}

func (g *generations) check(v *verifier) {
	if promised := g.occupied() + g.edenSize(); promised > g.config.MaxSize && g.edenSize() > 0 {
		v.fail("the spaces hold %d bytes, more than the maximum", promised)
	}
}
