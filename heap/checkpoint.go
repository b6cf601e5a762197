package heap

import (
	"errors"
	"slices"

	"github.com/weft-jvm/weft/core"
)

// Checkpoint is a copy of a heap, all of whose objects are old.
type Checkpoint struct {
	heap                *Heap
	objects             []uint64
	starts              []core.Ref
	old                 space
	survivors, reserve  space
	edenSize            int
	sizing              sizing
	stats               Stats
	interned            internSet
	clock, softLifetime int64
}

// Checkpoint collects the heap in full and copies it. Here and in [Checkpoint.Restore] no thread may
// be alive. The roots are the arena's to keep, and its checkpoint is taken after this one.
func (h *Heap) Checkpoint() (*Checkpoint, error) {
	if h.config.ImageSize != 0 {
		return nil, errors.New("a heap with an immortal space cannot be rewound")
	}
	if err := h.Collect(nil, "checkpoint"); err != nil {
		return nil, err
	}
	return &Checkpoint{
		heap: h, objects: slices.Clone(wordsAt(h.Memory, h.old.start, h.old.top-h.old.start)),
		starts: slices.Clone(h.old.starts[:h.old.top>>cardRefShift+1]),
		old:    h.old.space, survivors: h.survivors, reserve: h.reserve, edenSize: h.eden.size(), sizing: h.sizing, stats: h.stats,
		interned: internSet{entries: slices.Clone(h.interned.old.entries), count: h.interned.old.count},
		clock:    h.references.clock, softLifetime: h.references.softLifetime,
	}, nil
}

// Restore puts every object back as it was, and drops those made since.
func (c *Checkpoint) Restore() {
	h := c.heap
	collected := h.collections() != c.stats.YoungCollections+c.stats.FullCollections
	edenTop, _ := h.eden.bounds()
	h.eden.usedUpTo(edenTop)
	h.old.usedUpTo(max(h.old.top, c.old.top))
	clear(core.SliceAt[byte](h.Addr(core.CardsStart), int(max(h.old.top, c.old.top)>>cardRefShift)+1))
	copy(wordsAt(h.Memory, c.old.start, c.old.top-c.old.start), c.objects)
	if collected {
		copy(h.old.starts, c.starts)
	}
	if old := &h.interned.old; collected || old.count != c.interned.count {
		old.entries, old.count = append(old.entries[:0], c.interned.entries...), c.interned.count
	}
	if h.interned.young.count > 0 {
		h.interned.young.reset()
	}
	h.old.space, h.survivors, h.reserve, h.sizing, h.stats = c.old, c.survivors, c.reserve, c.sizing, c.stats
	h.eden.reset(c.edenSize)
	h.references.clock, h.references.softLifetime = c.clock, c.softLifetime
}
