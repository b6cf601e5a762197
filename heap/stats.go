package heap

import "time"

// Stats is a snapshot of a heap's size and of the work done on it. Sizes are in bytes.
type Stats struct {
	// Used, Committed and Max rise in that order. Runtime.totalMemory is Committed, freeMemory is
	// Committed less Used, and maxMemory is Max.
	Used, Committed, Max int

	// The capacity of Old is how far it fills before a full collection. One of Survivors is empty.
	Eden, Old Usage
	Survivors [2]Usage
	// TenuringAge is the age at which the next young collection promotes. It adapts up to
	// MaxTenuringAge, so as to leave DesiredSurvivors in the survivor space.
	TenuringAge, MaxTenuringAge, DesiredSurvivors int

	YoungCollections, FullCollections int
	YoungTime, FullTime               time.Duration
	// LastCause is empty until the first collection.
	LastCause string
}

// Usage describes a space. Its fields rise in order.
type Usage struct{ Used, Capacity, Max int }

// Pool is a space, or the two survivor spaces as one.
type Pool uint8

// The pools.
const (
	EdenPool Pool = iota
	SurvivorPool
	OldPool
	poolCount
)

// PoolStats is the state of a pool now, at its fullest, and after the last collection.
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

// notePools need run only before a collection to see every peak, since nothing else lowers a pool's use.
func (h *Heap) notePools() {
	for pool, now := range [poolCount]Usage{h.edenUsage(), h.survivorUsage(h.survivors), h.oldUsage()} {
		s := &h.pools[pool]
		s.Now, s.Peak = now, Usage{max(s.Peak.Used, now.Used), max(s.Peak.Capacity, now.Capacity), now.Max}
	}
}

func (h *Heap) notePoolsCollected() {
	h.notePools()
	for pool := range h.pools {
		h.pools[pool].Collected = h.pools[pool].Now
	}
}

func (h *Heap) readSpaces(fn func()) {
	h.Inspect(func() {
		h.oldLock.Lock()
		defer h.oldLock.Unlock()
		fn()
	})
}

func (h *Heap) edenUsage() Usage {
	return Usage{h.eden.used(), h.eden.size(), edenShare(h.config.MaxYoungSize)}
}

func (h *Heap) survivorUsage(in space) Usage {
	return Usage{in.used(), max(survivorShare(h.sizing.young), in.used()), survivorShare(h.config.MaxYoungSize)}
}

func (h *Heap) oldUsage() Usage {
	return Usage{h.old.used(), max(h.sizing.oldLimit, h.old.used()), h.config.MaxSize}
}

// Stats may be called from any goroutine. It waits for the end of a pause.
func (h *Heap) Stats() (s Stats) {
	h.readSpaces(func() {
		s = h.stats
		s.Used, s.Max = h.used(), h.config.MaxSize
		s.Committed = max(h.sizing.committed(h.old.used()), s.Used)

		s.Eden, s.Old = h.edenUsage(), h.oldUsage()
		s.Survivors = [2]Usage{h.survivorUsage(h.survivors), h.survivorUsage(h.reserve)}
		if h.survivors.start > h.reserve.start {
			s.Survivors[0], s.Survivors[1] = s.Survivors[1], s.Survivors[0]
		}
		s.TenuringAge, s.MaxTenuringAge, s.DesiredSurvivors = int(h.sizing.tenuringAge), maxTenuringAge, h.sizing.desiredSurvivors()
	})
	return s
}

// Pausing returns the cause of the collection or walk that is under way, or "". It never waits.
func (h *Heap) Pausing() string { return h.pausing.Load() }

// Config returns the heap's configuration, with its defaults.
func (h *Heap) Config() Config { return h.config }
