package threads

import (
	"math"
	"time"
)

// Clock is the VM's only source of time.
type Clock interface {
	// Nanos is monotonic, positive and of arbitrary origin.
	Nanos() int64
	// Now is the wall-clock time.
	Now() time.Time
	// AfterFunc calls fire on another goroutine once d has passed. Later timers may wait for it.
	AfterFunc(d time.Duration, fire func()) Timer
}

// Timer is a pending call from a [Clock]. Its methods mean what those of [time.Timer] do.
type Timer interface {
	Reset(d time.Duration) bool
	Stop() bool
}

// SystemClock returns a clock that follows the machine's.
func SystemClock() Clock { return newSystemClock() }

// Deadline is a value of [Clock.Nanos] at which a wait ends.
type Deadline int64

// Never is the deadline of a wait with no timeout.
const Never Deadline = math.MaxInt64

// After returns the deadline that lies d from now. However long d is, the wait counts as timed.
func (r *Registry) After(d time.Duration) Deadline { return after(r.clock, d) }

func after(clock Clock, d time.Duration) Deadline {
	now := Deadline(clock.Nanos())
	return now + min(Deadline(d), Never-1-now)
}

// Expired reports whether a deadline has passed.
func (r *Registry) Expired(d Deadline) bool { return d != Never && Deadline(r.clock.Nanos()) >= d }

// Millis converts one of Java's timeouts, saturating where the product would overflow.
func Millis(ms int64) time.Duration {
	const most = math.MaxInt64 / int64(time.Millisecond)
	return time.Duration(max(-most, min(ms, most))) * time.Millisecond
}
