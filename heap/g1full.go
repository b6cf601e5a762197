package heap

import "github.com/weft-jvm/weft/core"

// collectFull slides all live objects to the lowest regions. None but a humongous one crosses a boundary.
func (g *garbageFirst) collectFull(p pause, soft softPolicy, _ int) {
	g.allocateIn(nil)
	g.dropCandidates()
	p.phase("Phase 1: Mark live objects", func() { p.markAll(soft) })
	var filled []space
	spaces := g.spacesOf(edenRegion, survivorRegion, oldRegion, humongousRegion)
	humongous := map[core.Ref]bool{}
	p.phase("Phase 2: Compact heap", func() {
		for r := range g.regions.of(edenRegion, survivorRegion) {
			g.roles.assign(g.regions.extent(r), tenured)
		}
		p.compact(spaces, func(k *compaction) { filled = g.layOut(k, spaces, humongous) })
	})
	for i := range g.regions.all {
		if r := &g.regions.all[i]; r.kind != freeRegion {
			g.roles.assign(g.regions.extent(r), tenured)
			g.regions.free(r)
		}
	}
	g.promoting, g.newHumongous = nil, 0
	for _, s := range filled {
		first, kind := g.regions.indexOf(s.start), oldRegion
		if humongous[s.start] {
			kind = humongousRegion
		}
		r := g.regions.take(first, kind)
		for i := 1; i < g.regions.needed(s.used()); i++ {
			g.regions.take(first+i, continuedRegion)
		}
		if r.top = s.top; kind == oldRegion {
			g.promoting = r
		}
	}
	if r := g.promoting; r != nil {
		clear(g.objects.covers[core.AlignUp(r.top, cardWords)>>cardRefShift : g.regions.extent(r).top>>cardRefShift])
	}
	g.afterOld()
	g.resize()
}

// layOut places the live objects of some regions, and returns what each will hold. It adds the new places of
// humongous objects to a set.
func (g *garbageFirst) layOut(k *compaction, spaces []space, humongous map[core.Ref]bool) (filled []space) {
	to := space{g.regions.start, g.regions.start}
	next := func() {
		if to.size() > 0 {
			filled = append(filled, to)
			to.start += core.Ref(g.regions.needed(to.used())) * g.regions.words
			to.top = to.start
		}
	}
	for _, s := range spaces {
		if g.regions.holding(s.start).kind != humongousRegion {
			split := k.split(s, g.regions.words-to.size())
			if to.top = k.place(space{s.start, split}, to.top); split < s.top {
				next()
				to.top = k.place(space{split, s.top}, to.top)
			}
		} else if g.marks.has(s.start) {
			next()
			to.top, humongous[to.start] = k.place(s, to.top), true
			next()
		}
	}
	next()
	return filled
}
