package heap

import "time"

// Collection describes one that has ended, as monitoring tools see it.
type Collection struct {
	// Old is set for a full collection and for a cycle of CMS, and Number counts those that are alike, from one.
	Old    bool
	Number int
	Cause  string
	// Start and End count from the making of the heap.
	Start, End    time.Duration
	Before, After [poolCount]Usage
}

// history is the last young collection and the last old one.
type history struct {
	last     [2]Collection
	observer func(Collection)
}

func (s *Stats) pools() [poolCount]Usage { return [...]Usage{s.Eden, s.from(), s.Old} }

func historyIndex(old bool) int {
	if old {
		return 1
	}
	return 0
}

// LastCollection returns one whose Number is zero if there has been none of that kind. It may be called like [Heap.Stats].
func (h *Heap) LastCollection(old bool) (c Collection) {
	h.readSpaces(func() { c = h.history.last[historyIndex(old)] })
	return c
}

// OnCollection has fn told of each later collection, in the place of any earlier function. fn must not block, nor
// use the heap. OnCollection may be called like [Heap.Stats].
func (h *Heap) OnCollection(fn func(Collection)) { h.readSpaces(func() { h.history.observer = fn }) }

// noteCollection completes the record of a collection that has just ended. The caller holds the heap's lock, or has
// stopped the world.
func (h *Heap) noteCollection(c Collection) {
	last, now := &h.history.last[historyIndex(c.Old)], h.snapshot()
	c.Number, c.End, c.After = last.Number+1, h.now(), now.pools()
	*last = c
	for pool, usage := range c.After {
		if Pool(pool) != OldPool || c.Old || h.config.Collector == G1 {
			h.pools[pool].Collected = usage
		}
	}
	if h.history.observer != nil {
		h.history.observer(c)
	}
}
