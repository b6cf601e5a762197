package locks

import (
	"sync"

	"go.uber.org/atomic"

	"github.com/weft-jvm/weft/heap"
)

const (
	maxTenures = 64
	// coarsestGrain is the most ticks by which a busy core lets a history fall behind.
	coarsestGrain = 1 << 17
)

// history is who has held a monitor while others were blocked on it. A holder is entered as it releases
// the monitor and wakes one of them, for all the time since the entry before. Threads that barge in while
// that one is on its way leave no trace, unless they make it block again.
type history struct {
	until   atomic.Int64 // of the last tenure
	lock    sync.Mutex
	tenures []tenure
}

type tenure struct {
	holder
	until int64
}

// note enters a holder, unless the last entry is younger than grain.
func (h *history) note(who holder, now, grain int64) {
	if now-h.until.Load() < grain {
		return
	}
	h.lock.Lock()
	defer h.lock.Unlock()
	now = max(now, h.until.Load())
	h.until.Store(now)
	if last := len(h.tenures) - 1; last >= 0 && h.tenures[last].holder == who {
		h.tenures[last].until = now
		return
	}
	if len(h.tenures) == maxTenures {
		h.thin(now)
	}
	h.tenures = append(h.tenures, tenure{who, now})
}

// thin leaves to the next holder tenures that are short for their age, and so are a small part of any wait
// that is still going on. It drops no two neighbours, and never the last.
func (h *history) thin(now int64) {
	var parts [maxTenures - 1]float64
	var from int64
	var sum float64
	for i := range parts {
		until := h.tenures[i].until
		parts[i] = float64(until-from) / float64(now-from+1)
		sum, from = sum+parts[i], until
	}
	// Twice the mean is above half of them, whatever the rounding.
	small, kept, mayDrop := 2*sum/float64(len(parts)), h.tenures[:0], true
	for i, t := range h.tenures {
		if mayDrop = !mayDrop || i == len(parts) || parts[i] > small; mayDrop {
			kept = append(kept, t)
		}
	}
	h.tenures = kept
}

// shareOut charges ticks to the holders of the time from one moment to another, in proportion. What
// follows the last release, while the woken thread is on its way, is the last holder's.
func (h *history) shareOut(c *counts, ticks, from, to int64) {
	h.lock.Lock()
	defer h.lock.Unlock()
	var last holder
	left, scale := ticks, float64(ticks)/float64(max(to-from, 1))
	for _, t := range h.tenures {
		if t.until > from-coarsestGrain {
			last = t.holder
		}
		if t.until >= to {
			break
		}
		if t.until > from {
			part := int64(float64(t.until-from) * scale)
			c.charge(t.holder, part)
			left, from = left-part, t.until
		}
	}
	c.charge(last, left)
}

// historyTable has a history for each monitor.
type historyTable struct {
	all     atomic.Pointer[[]*history]
	growing sync.Mutex
}

func (table *historyTable) of(inflated heap.Mark) *history {
	i := int(inflated.Monitor())
	if all := *table.all.Load(); i < len(all) {
		return all[i]
	}
	table.growing.Lock()
	defer table.growing.Unlock()
	all := *table.all.Load()
	for len(all) <= i {
		all = append(all, new(history))
	}
	table.all.Store(&all)
	return all[i]
}
