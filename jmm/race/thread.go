package race

import (
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/jmm"
)

// pendingKept is how many opaque loads may wait for a fence before the oldest is taken to acquire.
const pendingKept = 8

// Thread is a thread as the detector sees it. Its methods are for the thread itself.
type Thread struct {
	*Origin
	detector *Detector
	gauge    *core.Gauge
	line     *timeline

	// silences has an entry for each Silence in force.
	silences   []bool
	optimistic bool
	// fenced is the epoch that the last release fence ended, and pending what the next acquire fence takes.
	fenced  Word
	pending []Word
	// lent is the epoch with which a waiting thread has offered its timeline, or zero.
	lent Word
	// pleas counts the synchronisations of a thread that has no timeline.
	pleas uint32
}

// setGauge tells generated code where the clock is, and whether the thread's epoch may be used as it is.
func (t *Thread) setGauge() {
	now := t.line.now()
	if t.IsSilent() || t.optimistic || t.line.index == unnumbered {
		now = 0
	}
	t.gauge.Clock, t.gauge.Epoch = core.AddrOf(t.line.clock), uint64(now)
}

// IsSilent reports whether the thread's accesses and synchronisation go unseen.
func (t *Thread) IsSilent() bool { return len(t.silences) > 0 && t.silences[len(t.silences)-1] }

// Silence hides what the thread does, or stops hiding it, until the matching [Thread.Restore].
func (t *Thread) Silence(silent bool) {
	t.silences = append(t.silences, silent)
	t.setGauge()
}

// Restore undoes the newest Silence.
func (t *Thread) Restore() {
	t.silences = t.silences[:len(t.silences)-1]
	t.setGauge()
}

// Begin gives a timeline to a thread that no other has started.
func (t *Thread) Begin(origin *Origin) { t.Origin = origin; t.follow(t) }

// Start orders all that t has done before a thread that is about to run.
func (t *Thread) Start(child *Thread, origin *Origin) { child.Origin = origin; child.follow(t) }

// follow moves t to another timeline, which comes after all that parent has done.
func (t *Thread) follow(parent *Thread) {
	last := parent.endEpoch()
	if !t.occupy(parent.line) {
		t.line = t.detector.blank
	}
	t.acquire(last)
	t.setGauge()
}

// occupy gives t another timeline, if there is one, and prefers one whose past a timeline has seen.
func (t *Thread) occupy(after *timeline) bool {
	d := t.detector
	d.lock.Lock()
	defer d.lock.Unlock()
	if t.line.gauge == t.gauge {
		t.line.gauge = nil
	}
	t.gauge.Epoch = 0
	line := d.vacancy(after)
	if line != nil {
		line.tenants = append(line.tenants[max(len(line.tenants)+1-tenantsKept, 0):], tenant{line.time, t.Origin})
		t.line, line.gauge = line, t.gauge
	}
	return line != nil
}

// End frees what the thread holds.
func (t *Thread) End() {
	d := t.detector
	d.lock.Lock()
	defer d.lock.Unlock()
	if line := t.line; line.index != unnumbered {
		line.lastRelease, line.gauge = line.tick().time()-1, nil
		if line.time < lastTime/2 {
			d.vacant = append(d.vacant, line)
		}
	}
	d.freeIndexes = append(d.freeIndexes, t.gauge.Index)
}

// ownLine returns a timeline whose clock the thread may change.
func (t *Thread) ownLine() *timeline {
	if d := t.detector; t.line == d.blank {
		t.line = &timeline{index: unnumbered, clock: d.clockAt(maxTimelines + 1 + t.gauge.Index)}
		clear(t.line.clock[:d.width.Load()])
		t.setGauge()
	}
	return t.line
}

func (t *Thread) acquire(epoch Word) {
	if !t.line.covers(epoch) {
		t.detector.acquire(t.ownLine(), epoch)
	}
}

// endEpoch returns an epoch whose acquisition orders all that the thread has done and seen.
func (t *Thread) endEpoch() Word {
	d := t.detector
	switch {
	case t.line == d.blank:
		return 0
	case t.line.index == unnumbered:
		return d.combine(&d.merged, 0, 0, t.line.clock[:d.width.Load()])
	default:
		return t.line.tick()
	}
}

// Order applies a probe other than Read and Write.
func (t *Thread) Order(p Probe, cell *Cell) {
	if t.lent != 0 {
		t.Resume()
		defer t.Suspend()
	} else if t.line.index == unnumbered {
		t.plead()
	}
	switch {
	case p == BeginOptimism || p == EndOptimism:
		t.optimistic = p == BeginOptimism
		t.setGauge()
	case t.IsSilent():
	case p == Acquire:
		t.acquire(Word(cell.release.Load()))
	case p == OpaqueLoad:
		t.await(Word(cell.release.Load()))
	case p == OpaqueStore:
		t.carryFence(cell)
	default:
		t.release(cell, p == PureRelease)
	}
}

func (t *Thread) release(cell *Cell, pure bool) {
	if t.line.index != unnumbered && t.line.isSpent() {
		t.follow(t)
	}
	for {
		old := Word(cell.release.Load())
		if !pure {
			t.acquire(old)
		}
		epoch := t.endEpoch()
		if !t.line.covers(old) {
			epoch = t.detector.combine(&t.detector.merged, old, epoch, nil)
		}
		if cell.release.CompareAndSwap(uint64(old), uint64(epoch)) {
			return
		}
	}
}

func (t *Thread) await(epoch Word) {
	if t.line.covers(epoch) {
		return
	}
	if i := slices.IndexFunc(t.pending, func(w Word) bool { return w.timeline() == epoch.timeline() }); i >= 0 {
		t.pending[i] = max(t.pending[i], epoch)
		return
	}
	if len(t.pending) == pendingKept {
		t.acquire(t.pending[0])
		t.pending = slices.Delete(t.pending, 0, 1)
	}
	t.pending = append(t.pending, epoch)
}

func (t *Thread) carryFence(cell *Cell) {
	for t.fenced != 0 {
		old := Word(cell.release.Load())
		epoch := max(old, t.fenced)
		if old != 0 && old.timeline() != t.fenced.timeline() {
			epoch = t.detector.combine(&t.detector.merged, old, t.fenced, nil)
		}
		if cell.release.CompareAndSwap(uint64(old), uint64(epoch)) {
			return
		}
	}
}

// Fence makes the opaque loads before it acquire, the opaque stores after it release, or both.
func (t *Thread) Fence(f jmm.Fence) {
	if t.IsSilent() {
		return
	}
	if f == jmm.LoadFence || f == jmm.FullFence {
		for _, epoch := range t.pending {
			t.acquire(epoch)
		}
		t.pending = t.pending[:0]
	}
	if f != jmm.LoadFence {
		t.fenced = t.endEpoch()
	}
}

// Send precedes output to a pipe or a socket. It happens before every later [Thread.Receive].
func (t *Thread) Send() {
	if d := t.detector; !t.IsSilent() {
		epoch := d.combine(&d.outside, t.endEpoch(), 0, nil)
		for {
			old := Word(d.sent.Load())
			if old.timeline() == epoch.timeline() && old >= epoch || d.sent.CompareAndSwap(uint64(old), uint64(epoch)) {
				return
			}
		}
	}
}

// Receive follows input from a pipe or a socket.
func (t *Thread) Receive() {
	if !t.IsSilent() {
		t.acquire(Word(t.detector.sent.Load()))
	}
}

// FollowCollector orders all that happened before the last collection before the thread. That is the
// way from an object's last use to its finalizer, its cleaner and its reference's queue.
func (t *Thread) FollowCollector() {
	d := t.detector
	d.lock.Lock()
	collected := d.collected
	d.lock.Unlock()
	d.absorb(t.ownLine(), collected)
}
