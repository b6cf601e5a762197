package threads

import (
	"container/heap"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// systemClock keeps its timers itself. Go waits for its own in whole milliseconds, which would make a
// park of 50 µs take twenty times that; a timerfd wakes Go's poller on time.
type systemClock struct {
	origin time.Time

	lock    sync.Mutex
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
	for {
		if _, err := c.bell.Read(rings[:]); err != nil {
			return
		}
		for a := c.takeDue(); a != nil; a = c.takeDue() {
			a.fire()
		}
	}
}

// takeDue returns an alarm whose time has come, or else sets the bell for the next.
func (c *systemClock) takeDue() *alarm {
	c.lock.Lock()
	defer c.lock.Unlock()
	if len(c.pending) > 0 && c.pending[0].due <= Deadline(c.Nanos()) {
		due, _ := heap.Pop(&c.pending).(*alarm)
		return due
	}
	if c.ringsAt = Never; len(c.pending) > 0 {
		c.ringBy(c.pending[0].due)
	}
	return nil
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
	due   Deadline
	index int // in clock.pending, or idle
}

const idle = -1

func (a *alarm) Reset(d time.Duration) (wasPending bool) {
	c := a.clock
	c.lock.Lock()
	defer c.lock.Unlock()
	a.due = after(c, d)
	if wasPending = a.index != idle; wasPending {
		heap.Fix(&c.pending, a.index)
	} else {
		heap.Push(&c.pending, a)
	}
	c.ringBy(a.due)
	return wasPending
}

func (a *alarm) Stop() (wasPending bool) {
	a.clock.lock.Lock()
	defer a.clock.lock.Unlock()
	if wasPending = a.index != idle; wasPending {
		heap.Remove(&a.clock.pending, a.index)
	}
	return wasPending
}

// alarms is a heap with the earliest first.
type alarms []*alarm

func (h alarms) Len() int           { return len(h) }
func (h alarms) Less(i, j int) bool { return h[i].due < h[j].due }

func (h alarms) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *alarms) Push(element any) {
	a, _ := element.(*alarm)
	a.index, *h = len(*h), append(*h, a)
}

func (h *alarms) Pop() any {
	last := len(*h) - 1
	a := (*h)[last]
	a.index, (*h)[last], *h = idle, nil, (*h)[:last]
	return a
}
