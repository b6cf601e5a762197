package threads

import "time"

// Contention counts the times that a thread has been blocked on a monitor, and the times that it has
// waited, slept or parked. The durations grow only under [Registry.TimeContention].
type Contention struct {
	Blocks, Waits   int64
	Blocked, Waited time.Duration
}

type waitTimes struct {
	blocked, waited time.Duration
	since           int64 // on the clock; zero if the present status is not timed
}

// TimeContention turns the timing of every thread's waits on or off.
func (r *Registry) TimeContention(on bool) { r.timesContention.Store(on) }

// TimesContention reports whether waits are timed.
func (r *Registry) TimesContention() bool { return r.timesContention.Load() }

// Contention is for the thread, or for whoever has stopped it.
func (t *Thread) Contention() Contention {
	var times waitTimes
	if t.waitTimes != nil {
		times = *t.waitTimes
		times.settle(t.Status(), t.registry.clock)
	}
	return Contention{t.blocks, t.waits, times.blocked, times.waited}
}

// ResetContentionTimes is for the thread, or for whoever has stopped it.
func (t *Thread) ResetContentionTimes() { t.waitTimes = nil }

func (w *waitTimes) settle(status Status, clock Clock) {
	switch {
	case w.since == 0:
	case status == Blocked:
		w.blocked += time.Duration(clock.Nanos() - w.since)
	default:
		w.waited += time.Duration(clock.Nanos() - w.since)
	}
	w.since = 0
}

// noteStatus follows a change of status.
func (t *Thread) noteStatus(old, s Status) {
	if t.waitTimes != nil {
		t.waitTimes.settle(old, t.registry.clock)
	}
	switch s {
	case Runnable, Terminated:
		t.inWait = false
		return
	case Blocked:
		t.blocks++
	default:
		t.waits++
	}
	if t.registry.timesContention.Load() {
		if t.waitTimes == nil {
			t.waitTimes = new(waitTimes)
		}
		t.waitTimes.since = t.registry.clock.Nanos()
	}
}
