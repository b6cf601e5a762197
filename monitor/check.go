package monitor

import (
	"errors"
	"fmt"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/threads"
)

// Check compares every lock stack and monitor with the mark words, and returns what breaks the
// package's invariants. It must not be called during a collection.
func (m *Monitors) Check(w *threads.World) error {
	var faults []error
	for t := range w.All() {
		seen := make(map[core.Ref]bool)
		for i, record := range t.Locks() {
			if fault := m.checkRecord(t, record, !seen[record.Object]); fault != "" {
				faults = append(faults, fmt.Errorf("thread %d, lock record %d, mark %#x: %s",
					t.ID, i, uint64(m.mark(record.Object)), fault))
			}
			seen[record.Object] = true
		}
	}
	for _, mon := range m.table.used {
		if fault := m.checkMonitor(mon); fault != "" {
			faults = append(faults, fmt.Errorf("monitor %d: %s", mon.mark.Monitor(), fault))
		}
	}
	return errors.Join(faults...)
}

func (m *Monitors) checkRecord(t *threads.Thread, record core.LockRecord, outermost bool) string {
	mark := m.mark(record.Object)
	holdsMark := heap.Mark(record.Displaced).State() == heap.Unlocked
	switch state := mark.State(); {
	case !outermost || state == heap.Biased:
		switch {
		case record.Displaced != 0:
			return "a recursive or biased record has a displaced word"
		case outermost && !isOwnBias(t, mark):
			return "the bias of a locked object is not its holder's"
		}
	case state == heap.Light:
		if mark != heap.LightMark(t.ID) || !holdsMark {
			return "a lightweight lock is another thread's, or has lost its displaced mark"
		}
	case state == heap.Inflated:
		mon := m.table.record(mark)
		switch {
		case mon.Owner.Load() != t.OwnerBits && t.Awaited != record.Object:
			return "the thread neither owns the monitor nor waits on it"
		case holdsMark != (mon.Displaced.Load() == 0) || !holdsMark && record.Displaced != OwnsMonitor:
			return "the displaced mark is not in exactly one place"
		}
	default:
		return "the object is not locked"
	}
	return ""
}

func (m *Monitors) checkMonitor(mon *monitor) string {
	needsWake := mon.successor == nil && !mon.entry.Empty()
	switch owned := mon.Owner.Load() != 0; {
	case m.mark(mon.Object) != mon.mark:
		return "its object does not point to it"
	case !owned && mon.Displaced.Load() == 0:
		return "it has neither an owner nor a displaced mark"
	case needsWake != (mon.NeedsWake.Load() != 0):
		return "NeedsWake disagrees with the entry queue"
	case needsWake && !owned:
		return "threads are blocked on it, but no exit will wake them"
	}
	return ""
}
