package race

import (
	"math"
	"sync"

	"go.uber.org/atomic"

	"github.com/weft-jvm/weft/core"
)

const (
	// historyLength is how many earlier clocks a timeline keeps. A later one stands in for any other.
	historyLength = 16
	// tenantsKept is how many of a timeline's threads a report can name.
	tenantsKept = 8
	// unnumbered is the index of a timeline that has a clock but makes no epochs.
	unnumbered = maxTimelines
)

// timeline is a sequence of epochs, each of which happens before the next. One thread after another
// owns it. Only the owner changes it; others read its clocks under the lock.
type timeline struct {
	index uint32
	// time is stale while the gauge has an epoch, which generated code advances.
	time  uint32
	gauge *core.Gauge
	// lender is the owner, while that waits and another thread may take the timeline over.
	lender atomic.Pointer[Thread]

	lock sync.Mutex
	// clock lies outside Go's heap. Its own entry is the largest there is.
	clock *[maxTimelines]uint32
	// since is the time at which the clock last changed.
	since   uint32
	history [historyLength]pastClock
	pushed  uint

	// The detector's lock guards the rest.
	tenants []tenant
	// lastRelease is the last time that an owner which has ended passed on.
	lastRelease uint32
}

// pastClock is a timeline's clock from a time on.
type pastClock struct {
	since uint32
	clock []uint32
}

// tenant is the owner of a timeline from a time on.
type tenant struct {
	since  uint32
	origin *Origin
}

func (l *timeline) covers(w Word) bool { return w.time() <= l.clock[w.timeline()] }

func (l *timeline) now() Word {
	if l.gauge != nil && l.gauge.Epoch != 0 {
		l.time = Word(l.gauge.Epoch).time()
	}
	return epochAt(l.index, l.time)
}

// tick ends the current epoch, and returns it.
func (l *timeline) tick() Word {
	ended := l.now()
	if l.time++; l.gauge != nil && l.gauge.Epoch != 0 {
		l.gauge.Epoch = uint64(epochAt(l.index, l.time))
	}
	return ended
}

func (l *timeline) isSpent() bool { return l.now().time() >= lastTime }

// learn raises the clock to another, which is that of a released epoch. The caller holds the lock.
func (l *timeline) learn(other []uint32, of Word, width int) {
	if now := l.now().time(); l.since != now && l.index != unnumbered {
		past := &l.history[l.pushed%historyLength]
		past.since, past.clock = l.since, append(past.clock[:0], l.clock[:width]...)
		l.since = now
		l.pushed++
	}
	own, known := l.clock[:len(other)], l.clock[of.timeline()]
	for i, time := range other {
		own[i] = max(own[i], time)
	}
	if l.clock[of.timeline()] == math.MaxUint32 {
		l.clock[of.timeline()] = max(known, of.time())
	}
}

// at returns the clock of a released epoch. If that is forgotten it returns a later epoch's, and that
// epoch. The caller holds the lock.
func (l *timeline) at(epoch Word, width int) ([]uint32, Word) {
	found := pastClock{l.since, l.clock[:width]}
	for back := uint(1); found.since > epoch.time() && back <= min(l.pushed, historyLength); back++ {
		found = l.history[(l.pushed-back)%historyLength]
	}
	if found.since > epoch.time() {
		epoch = epochAt(l.index, found.since-1)
	}
	return found.clock, epoch
}

// acquire makes l cover a released epoch.
func (d *Detector) acquire(l *timeline, epoch Word) {
	if l.covers(epoch) {
		return
	}
	source := d.timelines[epoch.timeline()].Load()
	first, second := l, source
	if first.index > second.index {
		first, second = second, first
	}
	first.lock.Lock()
	second.lock.Lock()
	width := int(d.width.Load())
	clock, epoch := source.at(epoch, width)
	l.learn(clock, epoch, width)
	second.lock.Unlock()
	first.lock.Unlock()
}

// absorb makes l cover a clock that belongs to no timeline, and that does not change meanwhile.
func (d *Detector) absorb(l *timeline, clock []uint32) {
	l.lock.Lock()
	defer l.lock.Unlock()
	l.learn(clock, 0, int(d.width.Load()))
}

// relay is a timeline that no thread owns. It stands for several releases at once.
type relay struct {
	lock sync.Mutex
	*timeline
}

// combine returns an epoch that follows two others, all that a clock covers, and all that the relay
// has combined before.
func (d *Detector) combine(r *relay, a, b Word, clock []uint32) Word {
	r.lock.Lock()
	defer r.lock.Unlock()
	if r.isSpent() {
		d.lock.Lock()
		next := d.vacancy(r.timeline)
		d.lock.Unlock()
		if next == nil {
			d.overwhelmed.Store(true)
			return 0
		}
		d.acquire(next, r.tick())
		r.timeline = next
	}
	d.acquire(r.timeline, a)
	d.acquire(r.timeline, b)
	if clock != nil {
		d.absorb(r.timeline, clock)
	}
	return r.tick()
}
