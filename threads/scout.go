package threads

import (
	"time"

	"golang.org/x/sys/unix"
)

// A thread that wakes another usually blocks a moment later. The woken one is then best run on the same
// core, where their data is, and with no system call. So while some thread is running, a woken one joins the
// line even if a token is idle, and a scout, a carrier with nothing to carry, watches the line from another
// core. Only if the head of a line stands still for a probe does the scout take an idle token for it.
//
// Threads that pass work to and fro in short steps thus stay on one core, and longer steps spread out.

const (
	// probeTime is about what moving a thread to another core costs in cache misses. With 2 µs, a pool that is
	// fed tiny tasks took a fifth longer.
	probeTime = 5 * time.Microsecond
	// A scout makes eagerProbes in a row, and then naps before each.
	eagerProbes = 8
	// napTime is lengthened by the kernel's timer slack, 50 µs by default.
	napTime = time.Microsecond

	// An outing is futile if a token is idle again within worthwhileTicks, which are some 30 µs: as when the
	// thread only finds a lock taken. After futileLimit of them, scouts nap from the start.
	worthwhileTicks = 75_000
	futileLimit     = 4
)

// scouting is guarded by the scheduler's lock.
type scouting struct {
	hasScout bool
	futile   uint8
	tookAt   ticks // when a scout took a token, until that has been judged
}

// defers reports whether a woken thread should wait for a holder to block. Scouts go by the system's clock.
func (s *scheduler) defers() bool { return s.active > 0 && s.isSystem }

func (r *Registry) sendScout() {
	if !r.hasScout {
		r.hasScout = true
		r.launch(nil)
	}
}

// judgeScout is told that a token has become idle.
func (s *scheduler) judgeScout(now ticks) {
	switch {
	case s.tookAt == 0:
	case now-s.tookAt < worthwhileTicks:
		s.futile = min(s.futile+1, 2*futileLimit)
	default:
		s.futile /= 2
	}
	s.tookAt = 0
}

// volunteer makes a carrier that has run out of threads the scout, if a running thread may soon need one.
func (r *Registry) volunteer() bool {
	r.lock.Lock()
	defer r.lock.Unlock()
	if r.hasScout || !r.hasIdle() || !r.defers() {
		return false
	}
	r.hasScout = true
	return true
}

// sighting is what a scout has seen of the two lines.
type sighting struct {
	woken, busy runQueue
}

func (q runQueue) hasStoodSince(earlier runQueue) bool {
	return earlier.first != nil && q.served == earlier.served
}

// scout returns a thread to which it has granted a token, or nil once no scout is needed.
func (r *Registry) scout() *Thread {
	var last sighting
	for probes := 0; ; probes++ {
		r.lock.Lock()
		r.closeTokens()
		now := sighting{r.woken, r.busy}
		if isStuck := now.busy.hasStoodSince(last.busy); r.hasIdle() && (isStuck || now.woken.hasStoodSince(last.woken)) {
			r.owedToBusy, r.hasScout, r.tookAt = isStuck, false, r.stamp()
			t := r.grantNext(r.takeIdle(), r.tookAt)
			r.attendLine()
			r.lock.Unlock()
			return t
		}
		isEager := probes < eagerProbes && r.futile < futileLimit
		isOverNap := !isEager && probes%2 == 1
		if !r.hasIdle() || !r.anyInLine() && (r.active == 0 || isOverNap && now == last) {
			r.hasScout = false
			r.attendLine() // closing the tokens may have lengthened it
			r.lock.Unlock()
			return nil
		}
		r.lock.Unlock()

		if last = now; isEager || isOverNap {
			r.spinFor(probeTime)
		} else {
			nap()
		}
	}
}

func (s *scheduler) spinFor(d time.Duration) {
	for end := s.clock.Nanos() + int64(d); s.clock.Nanos() < end; {
		Relax()
	}
}

// nap does not use Go's timers, which may take a millisecond.
func nap() {
	length := unix.NsecToTimespec(int64(napTime))
	_ = unix.Nanosleep(&length, nil) // a signal may cut it short
}
