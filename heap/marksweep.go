package heap

import (
	"cmp"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/logging"
)

// markSweep is the plan of CMS. Its young generation is that of [generations]. Old objects stay where they
// are: a concurrent cycle marks them and sweeps the gaps into free lists.
//
// If the lists have no room, a promotion goes to the top of old space even beyond the generation's ceiling,
// so it loses nothing. That is the failure which a full collection follows.
type markSweep struct {
	*generations
	// unswept is the part of old space whose marks have yet to be turned into free lists. gap is where the
	// dead words at its start begin.
	unswept space
	gap     core.Ref
	// promoted is what the last young collection added to the old generation.
	promoted int
	// began is the state of the pools when the cycle began, and growth how much the last added to the old generation
	// while it was marking.
	began  [poolCount]Usage
	growth int
	// sweeps counts the full collections since the last that compacted.
	sweeps int
}

// sweepStep is how much is swept between two chances for a pause.
const sweepStep = mb >> core.RefShift

// isCycleDue reports whether the old generation, with some more bytes, is full enough to be marked.
func (c *markSweep) isCycleDue(more int) bool {
	used := c.old.inUse() + more
	due := c.sizing.oldLimit / 100 * *cmp.Or(c.config.InitiatingPercent, new(defaultInitiatingPercent))
	if c.config.InitiatingPercent == nil {
		due = min(due, c.sizing.oldCeiling()-3*c.growth/2)
	}
	return c.cycle == nil && used > c.sizing.live && used > due
}

func (c *markSweep) claimOld(n core.Ref) (space, core.Ref) {
	if c.isCycleDue(bytesIn(n)) && c.canCollect() && !c.gang.isClosed() {
		return space{}, 0
	}
	if s := c.old.free.take(n, n); s.size() > 0 {
		return s, s.top
	}
	return c.growOld(n, c.sizing.oldCeiling()), c.old.stale
}

func (c *markSweep) fits(request int) bool {
	if n := words(c.tenuredPart(request)); n > 0 {
		if s := c.old.free.take(n, n); s.size() > 0 {
			c.old.free.add(s)
			return true
		}
		if c.old.used()+request > c.sizing.oldCeiling() {
			return false
		}
	}
	return c.generations.fits(request)
}

func (c *markSweep) wantsFull(pause, int) bool { return false }

func (c *markSweep) collectYoung(p pause, request int) bool {
	tenured := c.tenuredPart(request)
	for c.unswept.size() > 0 && bytesIn(c.old.free.words-c.old.free.awaited) < 2*c.promoted+tenured {
		c.sweep()
	}
	begins := c.cycle == nil && (p.wantsCycle || c.isCycleDue(c.promoted+tenured) || c.sizing.isThriftDue(c.old.inUse(), p.now()))
	tenuringAge, top, used := c.ageing.threshold, c.old.top, c.old.inUse()
	if begins {
		tenuringAge = 0
	}
	if !c.evacuateYoung(p, tenuringAge) {
		return false
	}
	c.promoted = c.old.inUse() - used
	if c.old.top > top && c.old.used() > c.sizing.oldCeiling() {
		failure := "Promotion failed"
		if c.cycle != nil {
			failure, c.growth = "Concurrent mode failure", c.old.inUse()-c.began[OldPool].Used+c.promoted
		}
		p.logf(logging.GC, p.nextID-1, "%s", failure)
		return false
	}
	if begins || c.isCycleDue(tenured) && c.survivors.size() == 0 {
		id := p.newID()
		p.cyclePause(id, "Pause Initial Mark", func() {
			c.began = p.notePools()
			p.beginCycle(id, c)
		})
	}
	return true
}

func (c *markSweep) runCycle(k *cycle) {
	if !k.mark(logging.GC, func(p pause) {
		c.growth = c.old.inUse() - c.began[OldPool].Used
		c.beginSweep(p)
	}) {
		return
	}
	k.phase(logging.GC, "Concurrent Sweep", func() bool {
		c.lock.Lock()
		defer c.lock.Unlock()
		if c.sweep(); c.unswept.size() > 0 {
			return false
		}
		c.sizing.afterOld(c.old.inUse())
		k.end()
		c.noteCollection(Collection{Old: true, Cause: "No GC", Start: k.began, Before: c.began})
		return true
	})
}

// beginSweep ends old space at a card, so that nothing is allocated in a block that has yet to be swept.
func (c *markSweep) beginSweep(pause) {
	c.old.top = core.AlignUp(c.old.top, cardWords)
	c.unswept, c.gap = c.old.space, c.old.start
	c.old.free.beginSweep()
}

// sweep does one step. It reads only the marks, and no object.
func (c *markSweep) sweep() {
	if c.unswept.size() == 0 {
		return
	}
	step := space{c.unswept.start, min(c.unswept.top, c.unswept.start+sweepStep)}
	list := func(end core.Ref) {
		c.old.free.found(end - c.gap)
		c.old.free.add(space{c.gap, end})
	}
	for at := c.marks.nextSet(step.start, step.top); at < step.top; at = c.marks.nextSet(c.gap, step.top) {
		list(at)
		c.gap = c.marks.nextClear(at, step.top)
	}
	c.objects.sweep(step, c.marks)
	if c.unswept.start = step.top; c.unswept.size() > 0 {
		return
	}
	if c.old.usedUpTo(c.old.top); !c.old.retract(space{c.gap, step.top}) {
		list(step.top)
	}
	c.old.free.found(c.old.free.awaited)
}

// collectFull sweeps in place if the options say so, and compacts if they do or the sweep leaves too little room.
func (c *markSweep) collectFull(p pause, soft softPolicy, request int) {
	c.unswept = space{}
	if (c.config.NoCompactionAtFull || c.sweeps < c.config.SweepsBeforeCompaction) && c.canPromoteAll() {
		c.sweeps++
		p.abortCycle()
		c.evacuate(p, 0)
		p.phase("Marking Phase", func() { p.markAll(soft) })
		p.phase("Sweeping Phase", func() {
			p.interned.sweep(p.tracing.survivor, true)
			p.sweepWeakTables(p.tracing.survivor)
			for c.beginSweep(p); c.unswept.size() > 0; {
				c.sweep()
			}
		})
		if c.afterFull(request); c.fits(request) && c.edenSize() >= c.sizing.eden()/4 {
			return
		}
	}
	c.sweeps = 0
	c.generations.collectFull(p, soft, request)
}

func (c *markSweep) shrink(p pause) {
	c.generations.shrink(p)
	for _, list := range c.old.free.lists {
		for _, gap := range list {
			if whole := (space{core.AlignUp(gap.start, words(hugePageSize)), gap.top &^ (words(hugePageSize) - 1)}); whole.start < whole.top {
				release(c.Memory, whole)
			}
		}
	}
}

func (c *markSweep) check(v *verifier) {
	c.generations.check(v)
	for _, list := range c.old.free.lists {
		for _, gap := range list {
			if c.objects.heads.nextSet(gap.start, gap.top) != gap.top || gap.top > c.old.top {
				v.fail("the free words from %#x to %#x hold an object, or lie outside old space", gap.start, gap.top)
			}
		}
	}
}
