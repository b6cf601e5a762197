package heap

import (
	"errors"
	"slices"
)

// Checkpoint is a copy of a heap, all of whose objects are old.
type Checkpoint struct {
	plan                *generations
	content             []uint64
	objects             objectMap
	old                 space
	survivors, reserve  space
	eden                space
	sizing              sizing
	ageing              ageing
	stats               Stats
	last                [2]Collection
	interned            internSet
	clock, softLifetime int64
}

// Checkpoint collects the heap in full and copies it. Here and in [Checkpoint.Restore] no thread may
// be alive. The roots are the arena's to keep, and its checkpoint is taken after this one.
func (h *Heap) Checkpoint() (*Checkpoint, error) {
	g, ok := h.plan.(*generations)
	if !ok || !h.config.Repeatable {
		return nil, errors.New("only a repeatable heap with no concurrent collector can be rewound")
	}
	if err := h.Collect(nil, "checkpoint"); err != nil {
		return nil, err
	}
	blocks := g.old.top>>blockShift + 1
	return &Checkpoint{
		plan: g, content: slices.Clone(wordsAt(h.Memory, g.old.start, g.old.size())),
		objects: objectMap{slices.Clone(h.objects.heads[:blocks]), slices.Clone(h.objects.covers[:blocks])},
		old:     g.old.space, survivors: g.survivors.space, reserve: g.reserve.space, eden: h.eden.unclaimed(),
		sizing: h.sizing, ageing: h.ageing, stats: h.stats, last: h.history.last,
		interned: internSet{entries: slices.Clone(h.interned.old.entries), count: h.interned.old.count},
		clock:    h.references.clock, softLifetime: h.references.softLifetime,
	}, nil
}

// Restore puts every object back as it was, and drops those made since.
func (c *Checkpoint) Restore() {
	g := c.plan
	collected := g.collections() != c.stats.YoungCollections+c.stats.FullCollections
	used := space{g.old.start, max(g.old.top, c.old.top)}
	g.old.usedUpTo(used.top)
	clear(cardsOf(g.Memory, used))
	copy(wordsAt(g.Memory, c.old.start, c.old.size()), c.content)
	if collected || g.old.top != c.old.top {
		clear(g.objects.heads.blocks(used))
		copy(g.objects.heads, c.objects.heads)
		copy(g.objects.covers, c.objects.covers)
	}
	if old := &g.interned.old; collected || old.count != c.interned.count {
		old.entries, old.count = append(old.entries[:0], c.interned.entries...), c.interned.count
	}
	if g.interned.young.count > 0 {
		g.interned.young.reset()
	}
	if g.survivors.start != c.survivors.start {
		g.survivors, g.reserve = g.reserve, g.survivors
	}
	g.old.space, g.survivors.space, g.reserve.space = c.old, c.survivors, c.reserve
	g.sizing, g.ageing, g.stats, g.history.last = c.sizing, c.ageing, c.stats, c.last
	g.eden.usedUpTo(g.eden.replace(c.eden).start)
	g.references.clock, g.references.softLifetime = c.clock, c.softLifetime
}
