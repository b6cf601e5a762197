package heap

import (
	"time"

	"github.com/weft-jvm/weft/core"
)

// Stats is a snapshot of a heap's size and of the work done on it. Sizes are in bytes.
type Stats struct {
	// Used, Committed and Max rise in that order. Runtime.totalMemory is Committed, freeMemory is
	// Committed less Used, and maxMemory is Max. Used counts allocation buffers as full.
	Used, Committed, Max int

	// One of Survivors is empty.
	Eden, Old Usage
	Survivors [2]Usage
	// TenuringAge is the age at which the next young collection promotes. It adapts up to
	// MaxTenuringAge, so as to leave DesiredSurvivors in the survivor space.
	TenuringAge, MaxTenuringAge, DesiredSurvivors int

	// YoungCollections counts the mixed ones too. Cycles counts the concurrent cycles that have ended, and
	// CyclePauses the pauses that they need besides young collections.
	YoungCollections, FullCollections, Cycles, CyclePauses int
	YoungTime, FullTime, CyclePauseTime                    time.Duration
	// LastCause is empty until the first collection.
	LastCause string

	regions regionCounts
}

type regionCounts struct {
	of                         [regionKinds]int
	edenTarget, survivorTarget int
}

// Usage describes a space. Its fields rise in order.
type Usage struct{ Used, Capacity, Max int }

// fromIndex finds the survivor space that is in use.
func (s *Stats) fromIndex() int {
	if s.Survivors[1].Used > 0 || s.Survivors[0].Capacity == 0 {
		return 1
	}
	return 0
}

func (s *Stats) from() Usage { return s.Survivors[s.fromIndex()] }

// youngUsage is that of eden and one survivor space.
func (s *Stats) youngUsage() Usage {
	return Usage{s.Eden.Used + s.from().Used, s.Eden.Capacity + s.from().Capacity, s.Eden.Max + s.from().Max}
}

// Pool is a space, or the two survivor spaces as one.
type Pool uint8

// The pools.
const (
	EdenPool Pool = iota
	SurvivorPool
	OldPool
	poolCount
)

// PoolStats is the state of a pool now, at its fullest, and after the last collection that could free any of it.
type PoolStats struct{ Now, Peak, Collected Usage }

// PoolStats may be called from any goroutine.
func (h *Heap) PoolStats(pool Pool) (s PoolStats) {
	h.readSpaces(func() {
		h.notePools()
		s = h.pools[pool]
	})
	return s
}

// ResetPeak makes a pool's peak its present state.
func (h *Heap) ResetPeak(pool Pool) { h.readSpaces(func() { h.pools[pool].Peak = Usage{} }) }

// notePools need run only before a pause to see every peak, since nothing else lowers a pool's use.
func (h *Heap) notePools() [poolCount]Usage {
	stats := h.snapshot()
	for pool, now := range stats.pools() {
		s := &h.pools[pool]
		s.Now, s.Peak = now, Usage{max(s.Peak.Used, now.Used), max(s.Peak.Capacity, now.Capacity), now.Max}
	}
	return stats.pools()
}

func (h *Heap) readSpaces(fn func()) {
	h.Inspect(func() {
		h.lock.Lock()
		defer h.lock.Unlock()
		fn()
	})
}

// Stats may be called from any goroutine. It waits for the end of a pause.
func (h *Heap) Stats() (s Stats) {
	h.readSpaces(func() { s = h.snapshot() })
	return s
}

// snapshot is for a caller that holds the heap's lock, or has stopped the world.
func (h *Heap) snapshot() Stats {
	s := h.stats
	h.plan.describe(&s)
	s.Max = h.config.MaxSize
	s.Old.Used = min(s.Old.Used, s.Old.Capacity)
	s.Used = min(s.youngUsage().Used+s.Old.Used, s.Max)
	s.Committed = max(s.Committed, s.Used)
	s.TenuringAge, s.MaxTenuringAge, s.DesiredSurvivors = int(h.ageing.threshold), *h.config.MaxTenuringAge, h.ageing.desired
	return s
}

// Metadata describes the arena, whose pages cost memory once they are used.
func (h *Heap) Metadata() Usage {
	used := h.arena.InUse()
	return Usage{used, core.AlignUp(max(used, h.arena.Footprint()), core.PageSize), core.ArenaSize}
}

// Pausing returns the cause of the collection or walk that is under way, or "". It never waits.
func (h *Heap) Pausing() string { return h.pausing.Load() }

// Config returns the heap's configuration, with its defaults.
func (h *Heap) Config() Config { return h.config }
