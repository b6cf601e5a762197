package monitor

import (
	"sync/atomic"

	"github.com/weft-jvm/weft/threads"
)

// Spinning is counted in calls of relax. BenchmarkContendedCounter and BenchmarkHeldLong measure the
// two ends that these limits trade against each other.
const (
	// A monitor's budget doubles when spinning wins it and halves when the budget runs out.
	minBudget, firstBudget, maxBudget = 32, 256, 1024

	// A spinner waits between looks at the monitor, twice as long each time.
	minDelay, maxDelay = 2, 256

	// A thread that finds a monitor taken within stormNanos of another winning it by spinning is part of
	// a storm: the threads do little but pass the monitor's cache line to and fro. One of them alone
	// would be faster, so the first delay grows until they take turns in long runs.
	stormNanos = 1000
)

// spinHistory is what a monitor remembers of spinning. It is a hint, and updates may be lost.
type spinHistory struct {
	budget, delay atomic.Uint32
	lastWin       atomic.Int64 // on the VM's clock
}

func (h *spinHistory) reset() {
	h.budget.Store(firstBudget)
	h.delay.Store(minDelay)
}

// spin tries for a while to take the monitor, but only as long as its owner has a core and nothing is
// asked of t. It does not poll.
func (m *Monitors) spin(t *threads.Thread, mon *Record) bool {
	if m.config.NoSpinning {
		return false
	}
	history, clock := &mon.spin, m.registry.Clock()
	budget, first := history.budget.Load(), history.delay.Load()
	if clock.Nanos()-history.lastWin.Load() < stormNanos {
		first = min(2*first, maxDelay)
	} else {
		first = max(first/2, minDelay)
	}
	for delay, spent := first, uint32(0); spent < budget; delay = min(2*delay, maxDelay) {
		if owner := mon.ownerID(); owner != 0 && !m.registry.IsRunning(owner) || t.PollRequested() {
			return false
		}
		for range delay {
			relax()
		}
		if mon.tryAcquire(t) {
			history.budget.Store(min(2*budget, maxBudget))
			history.delay.Store(first)
			history.lastWin.Store(clock.Nanos())
			return true
		}
		spent += delay
	}
	history.budget.Store(max(budget/2, minBudget))
	return false
}
