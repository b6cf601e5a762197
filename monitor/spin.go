package monitor

import (
	"cmp"
	"sync/atomic"

	"github.com/weft-jvm/weft/threads"
)

// MaxSpinPauses bounds [Config.SpinPauses].
const MaxSpinPauses = 1 << 24

// Spinning is counted in pauses, which are calls of [threads.Relax]. BenchmarkContendedCounter and
// BenchmarkHeldLong measure the two ends that these limits trade against each other.
const (
	// A monitor's budget doubles when spinning wins it and halves when the budget runs out, within
	// these factors of the configured one.
	defaultPauses             = 256
	mostGrowth, mostShrinkage = 4, 8

	// A spinner waits between looks at the monitor, twice as long each time.
	minDelay, maxDelay = 2, 256

	// A thread that finds a monitor taken within stormNanos of another winning it by spinning is part of
	// a storm: the threads do little but pass the monitor's cache line to and fro. One of them alone
	// would be faster, so the first delay grows until they take turns in long runs.
	stormNanos = 2000

	// The winner in a storm holds the monitor a little longer, so that the other thread finds it taken and waits in
	// its turn. Between distant cores the two can otherwise alternate for 100 µs, at twenty times the cost, and never meet.
	lingering = 16
)

// spinHistory is what a monitor remembers of spinning. It is a hint, and updates may be lost.
type spinHistory struct {
	budget, delay atomic.Uint32 // a budget of zero is the configured one
	lastWin       atomic.Int64  // on the VM's clock
}

func (h *spinHistory) reset() {
	h.budget.Store(0)
	h.delay.Store(minDelay)
}

// spin tries for a while to take the monitor, but only as long as its owner has a core and nothing is
// asked of t. It does not poll.
func (m *Monitors) spin(t *threads.Thread, mon *Record) bool {
	var won bool
	var spent uint32
	switch {
	case m.config.NoSpinning:
	case m.config.FixedSpinning:
		won, spent = m.spinFor(t, mon, uint32(m.config.SpinPauses), minDelay)
	default:
		won, spent = m.spinAdaptively(t, mon)
	}
	if observer := m.config.Observer; observer != nil && spent > 0 {
		observer.Spun(t, won, int(spent))
	}
	return won
}

func (m *Monitors) spinAdaptively(t *threads.Thread, mon *Record) (won bool, spent uint32) {
	history, clock, usual := &mon.spin, m.registry.Clock(), uint32(m.config.SpinPauses)
	budget, first := cmp.Or(history.budget.Load(), usual), history.delay.Load()
	if clock.Nanos()-history.lastWin.Load() < stormNanos {
		first = min(2*first, maxDelay)
	} else {
		first = max(first/2, minDelay)
	}
	if won, spent = m.spinFor(t, mon, budget, first); won {
		history.budget.Store(min(2*budget, usual*mostGrowth))
		history.delay.Store(first)
		if history.lastWin.Store(clock.Nanos()); first > minDelay {
			pause(lingering)
		}
	} else if spent == budget {
		history.budget.Store(max(budget/2, usual/mostShrinkage, 1))
	}
	return won, spent
}

// spinFor spends up to budget pauses, delay of them before its first look at the monitor.
func (m *Monitors) spinFor(t *threads.Thread, mon *Record, budget, delay uint32) (won bool, spent uint32) {
	for ; !won && spent < budget; delay = min(2*delay, maxDelay) {
		if owner := mon.ownerID(); owner != 0 && !m.registry.IsRunning(owner) || t.PollRequested() {
			break
		}
		pauses := min(delay, budget-spent)
		pause(pauses)
		won, spent = mon.tryAcquire(t), spent+pauses
	}
	return won, spent
}

func pause(times uint32) {
	for range times {
		threads.Relax()
	}
}
