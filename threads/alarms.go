package threads

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// systemClock keeps its timers itself. Go waits for its own in whole milliseconds, which would make a
// park of 50 µs take twenty times that; a timerfd wakes Go's poller on time.
type systemClock struct {
	origin time.Time
	_      padding // every reading of the clock needs the origin

	lock    briefMutex
	pending alarms
	// bell is made for the first timer. It rings at ringsAt, or never.
	bell    *os.File
	bellFD  int
	ringsAt Deadline
	closed  bool
}

func newSystemClock() *systemClock {
	return &systemClock{origin: time.Now().Add(-time.Second), ringsAt: Never}
}

func (c *systemClock) Nanos() int64 { return int64(time.Since(c.origin)) }

func (*systemClock) Now() time.Time { return time.Now() }

func (c *systemClock) AfterFunc(d time.Duration, fire func()) Timer {
	if !c.hasBell() {
		return time.AfterFunc(d, fire) // out of descriptors: late is better than never
	}
	a := &alarm{clock: c, fire: fire, index: idle}
	a.Reset(d)
	return a
}

func (c *systemClock) hasBell() bool {
	c.lock.Lock()
	defer c.lock.Unlock()
	if c.bell == nil && !c.closed {
		fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
		if err != nil {
			return false
		}
		c.bell, c.bellFD = os.NewFile(uintptr(fd), "timers"), fd
		go c.listen()
	}
	return c.bell != nil
}

func (c *systemClock) close() {
	c.lock.Lock()
	defer c.lock.Unlock()
	if c.closed = true; c.bell != nil {
		_ = c.bell.Close() // nothing was written
	}
}

func (c *systemClock) listen() {
	var rings [8]byte
	var batch [16]*alarm
	for {
		if _, err := c.bell.Read(rings[:]); err != nil {
			return
		}
		for due := c.takeDue(batch[:0]); len(due) > 0; due = c.takeDue(due[:0]) {
			for _, a := range due {
				a.fire()
			}
			clear(due)
		}
	}
}

// takeDue fills an empty slice with alarms whose time has come. If there are none, it sets the bell for the next.
func (c *systemClock) takeDue(due []*alarm) []*alarm {
	now := Deadline(c.Nanos())
	c.lock.Lock()
	defer c.lock.Unlock()
	for len(due) < cap(due) && len(c.pending) > 0 && c.pending[0].due <= now {
		due = append(due, c.pending.remove(0))
	}
	if len(due) == 0 {
		if c.ringsAt = Never; len(c.pending) > 0 {
			c.ringBy(c.pending[0].due)
		}
	}
	return due
}

// ringBy needs the lock. A bell that rings too early is left alone, so most timeouts cost no system call.
func (c *systemClock) ringBy(due Deadline) {
	if due < c.ringsAt && !c.closed {
		c.ringsAt = due
		delay := unix.ItimerSpec{Value: unix.NsecToTimespec(max(int64(due)-c.Nanos(), 1))}
		_ = unix.TimerfdSettime(c.bellFD, 0, &delay, nil) // it fails only for a bad descriptor or time
	}
}

// alarm is a [Timer] of the system's clock.
type alarm struct {
	clock *systemClock
	fire  func()
	index int // in clock.pending, or idle
}

const idle = -1

func (a *alarm) Reset(d time.Duration) (wasPending bool) {
	c, due := a.clock, after(a.clock, d)
	c.lock.Lock()
	defer c.lock.Unlock()
	if wasPending = a.index != idle; wasPending {
		c.pending.remove(a.index)
	}
	c.pending = append(c.pending, entry{})
	c.pending.place(entry{due, a}, len(c.pending)-1)
	c.ringBy(due)
	return wasPending
}

func (a *alarm) Stop() (wasPending bool) {
	a.clock.lock.Lock()
	defer a.clock.lock.Unlock()
	if wasPending = a.index != idle; wasPending {
		a.clock.pending.remove(a.index)
	}
	return wasPending
}

// alarms is a heap with the earliest first. The times lie in the heap itself, and an entry's children side
// by side, so that a step down costs one cache miss however many threads sleep.
type alarms []entry

type entry struct {
	due Deadline
	*alarm
}

const children = 4

func (h *alarms) remove(i int) *alarm {
	removed, last := (*h)[i].alarm, len(*h)-1
	moved := (*h)[last]
	if (*h)[last], *h = (entry{}), (*h)[:last]; i != last {
		h.place(moved, i)
	}
	removed.index = idle
	return removed
}

// place puts an entry where it belongs, starting from a gap.
func (h alarms) place(e entry, gap int) {
	fillFrom := func(i int) {
		h[gap] = h[i]
		h[gap].index, gap = gap, i
	}
	for gap > 0 && h[(gap-1)/children].due > e.due {
		fillFrom((gap - 1) / children)
	}
	for first := children*gap + 1; first < len(h); first = children*gap + 1 {
		earliest := first
		for i := first + 1; i < min(first+children, len(h)); i++ {
			if h[i].due < h[earliest].due {
				earliest = i
			}
		}
		if h[earliest].due >= e.due {
			break
		}
		fillFrom(earliest)
	}
	h[gap], e.index = e, gap
}
