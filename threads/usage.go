package threads

import (
	"time"

	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
)

// A goroutine has no CPU clock, so the scheduler charges a thread for the time in which it holds a run
// token and is not paused. That takes one reading of a counter for each change of hands; everything
// else is left to whoever asks.
//
// The kernel may give a token's core to another process. Token time is therefore scaled down whenever
// the sum of it grows faster than the CPU time of the whole process.

// ticks is time as the meter counts it: in cycles on the system's clock, and else in nanoseconds.
type ticks int64

// shareWindow is the least token time over which the process's share of the cores is judged. The
// kernel's figure lags by a few milliseconds for each busy core.
const shareWindow = 100 * time.Millisecond

// meter is guarded by the scheduler's lock.
type meter struct {
	originNanos int64
	originTicks ticks

	// judged is the token time whose worth is known, and share what the latest of it was worth.
	judged      worth
	share       float64
	processTime time.Duration // when that was judged
}

// worth is an amount of token time, and the CPU time that it stands for.
type worth struct{ held, cpu ticks }

// account is a thread's side of the meter. The scheduler's lock guards it.
type account struct {
	born, changed ticks // changed is when the thread last became active, or ceased to be
	held          ticks
	waitBegan     ticks

	reading *reading // nil until the thread's usage is first asked for
}

// reading is what [Registry.Usage] last saw.
type reading struct {
	held   ticks
	judged worth
	cpu    time.Duration
}

func (s *scheduler) startMeter() {
	_, s.isSystem = s.clock.(*systemClock)
	s.originNanos, s.originTicks, s.share = s.clock.Nanos(), s.stamp(), 1
}

func (s *scheduler) stamp() ticks {
	if hasCycles && s.isSystem {
		return cycles()
	}
	return ticks(s.clock.Nanos())
}

// nanosPerTick is measured over the life of the registry.
func (s *scheduler) nanosPerTick(now ticks) float64 {
	if now <= s.originTicks {
		return 1
	}
	return float64(s.clock.Nanos()-s.originNanos) / float64(now-s.originTicks)
}

// charge brings an active thread's account up to date.
func (t *Thread) charge(now ticks) {
	spent := max(now-t.changed, 0) // the counters of two cores may differ slightly
	t.held, t.changed = t.held+spent, now
	t.token.charged += spent
}

func (t *Thread) endTurn(now ticks) {
	t.charge(now)
	t.isActive = false
}

// charged adds up all token time. The tokens are closed.
func (s *scheduler) charged() (sum ticks) {
	for i := range s.tokens {
		sum += s.tokens[i].charged
	}
	return sum
}

// judge finds out what the token time since its last verdict was worth.
func (s *scheduler) judge(scale float64) {
	held := s.charged() - s.judged.held
	if !s.isSystem || float64(held)*scale < float64(shareWindow) {
		return
	}
	now := processTime()
	s.share = min(1, float64(now-s.processTime)/(float64(held)*scale))
	s.judged = worth{s.judged.held + held, s.judged.cpu + ticks(float64(held)*s.share)}
	s.processTime = now
}

func processTime() time.Duration {
	var clock unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &clock) // it fails only for an unknown clock
	return time.Duration(clock.Nano())
}

// Usage is how a thread has spent its life.
type Usage struct {
	// CPU never decreases. It leaves out collections, and calls made inside [Thread.Blocking].
	CPU time.Duration
	// Elapsed counts from the thread's start.
	Elapsed time.Duration
	// Waiting is how long the thread has been in its present wait, or zero if it is in none.
	Waiting time.Duration
}

// Usage reads the account of each thread. Any goroutine may call it.
func (r *Registry) Usage(of ...*Thread) []Usage {
	all := make([]Usage, len(of))
	r.lock.Lock()
	defer r.lock.Unlock()
	r.closeTokens()
	now := r.stamp()
	scale := r.nanosPerTick(now)
	since := func(then ticks) time.Duration { return time.Duration(float64(max(now-then, 0)) * scale) }
	for i := range r.tokens {
		if t := r.tokens[i].holder.Load(); t != nil && t.isActive {
			t.charge(now)
		}
	}
	r.judge(scale)
	for i, t := range of {
		if !t.started {
			continue
		}
		all[i] = Usage{CPU: r.cpuTime(t, scale), Elapsed: since(t.born)}
		if t.Suspension() != NotSuspended || t.isOutside {
			all[i].Waiting = since(t.waitBegan)
		}
	}
	return all
}

func (s *scheduler) cpuTime(t *Thread, scale float64) time.Duration {
	if t.reading == nil {
		t.reading = new(reading)
	}
	last, share := t.reading, s.share
	if held := s.judged.held - last.judged.held; held > 0 {
		share = float64(s.judged.cpu-last.judged.cpu) / float64(held)
	}
	*last = reading{t.held, s.judged, last.cpu + time.Duration(float64(t.held-last.held)*share*scale)}
	return last.cpu
}

// Allocated is the size of all the objects made by a thread that is the caller, or is stopped.
func (t *Thread) Allocated() int64 { return t.Claimed - int64(t.TLABEnd-t.TLABTop) }

// AllocatedByEnded adds up [Thread.Allocated] for the threads that are no longer among [World.All].
func (w *World) AllocatedByEnded() int64 { return w.registry.allocatedByEnded }

// Progress changes whenever a thread runs. Any goroutine may call it.
func (r *Registry) Progress() int64 {
	r.lock.Lock()
	defer r.lock.Unlock()
	if r.active > 0 {
		return int64(r.stamp())
	}
	return -int64(r.charged())
}

// Suspension says what can end a thread's wait.
type Suspension uint8

// The suspensions.
const (
	NotSuspended Suspension = iota // running, in line for a token, or inside [Thread.Blocking]
	ForThreads                     // only another thread
	ForTime                        // a timer too
	ForIO
)

// Suspension may be called by any goroutine. While the world is stopped, ForThreads stays true.
func (t *Thread) Suspension() Suspension {
	switch awaited := event(t.events.Load()) >> awaitedShift; {
	case awaited&^replied == 0:
		return NotSuspended
	case awaited&ioReady != 0:
		return ForIO
	case awaited&timedOut != 0:
		return ForTime
	default:
		return ForThreads
	}
}

// AwaitClass says that the thread waits for another to initialise c or, with nil, that it has ceased to.
func (t *Thread) AwaitClass(c *core.Class) { t.awaitedClass, t.inWait = c.ID(), false }

// AwaitedClass is for the thread, or for whoever has stopped it.
func (t *Thread) AwaitedClass() core.ClassID { return t.awaitedClass }

// noteWait is called as the thread gives up its token in order to wait.
func (t *Thread) noteWait() {
	if !t.inWait {
		t.waitBegan, t.inWait = t.changed, t.awaitedClass != 0 || t.Status() != Runnable
	}
}

// Census counts the threads that have been started.
type Census struct {
	Started int64
	// Peak is the most that were alive at once since [Registry.ResetPeak].
	Peak int
}

// Census may be called by any goroutine.
func (r *Registry) Census() Census {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.closeTokens()
	return r.census
}

// ResetPeak sets the peak to the number of threads alive.
func (r *Registry) ResetPeak() {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.closeTokens()
	r.census.Peak = r.started
}
