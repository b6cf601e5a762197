package descriptor

import (
	"errors"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
)

// Events is a set of the bits of poll(2), which epoll shares.
type Events int16

// The events that transfers wait for. An error or a hang-up ends any wait.
const (
	Readable Events = unix.POLLIN
	Writable Events = unix.POLLOUT

	failed   Events = unix.POLLERR | unix.POLLHUP
	anyEvent Events = -1
)

type waiter struct {
	thread *threads.Thread
	events Events
}

// interest is one descriptor's part in a wait. seen is its count of edges before the failed attempt.
type interest struct {
	*Descriptor
	events Events
	seen   uint32
}

func (d *Descriptor) interest(events Events) interest { return interest{d, events, d.edges.Load()} }

// wake readies the threads that wait for any of the events.
func (d *Descriptor) wake(events Events) {
	d.lock.Lock()
	defer d.lock.Unlock()
	d.edges.Inc()
	d.waiters = slices.DeleteFunc(d.waiters, func(w waiter) bool {
		if events&(w.events|failed) == 0 {
			return false
		}
		d.table.poller.Load().backlog.Inc()
		w.thread.ReadyIO()
		return true
	})
}

// enlist makes t a waiter, unless there has been an edge already.
func (in interest) enlist(t *threads.Thread) (bool, error) {
	in.lock.Lock()
	defer in.lock.Unlock()
	switch {
	case in.edges.Load() != in.seen:
		return false, nil
	case !in.watched:
		if err := in.watch(t.Registry().Cores()); err != nil {
			return false, err
		}
	}
	in.waiters = append(in.waiters, waiter{t, in.events})
	return true, nil
}

func (in interest) delist(t *threads.Thread) {
	in.lock.Lock()
	i := slices.Index(in.waiters, waiter{t, in.events})
	if i >= 0 {
		in.waiters = slices.Delete(in.waiters, i, i+1)
	}
	in.lock.Unlock()
	if i < 0 {
		in.table.poller.Load().resumed()
	}
}

// hold keeps the file open until release, and reports false if it is too late.
func (d *Descriptor) hold() bool {
	d.lock.Lock()
	defer d.lock.Unlock()
	if d.closed.Load() {
		return false
	}
	d.holders++
	return true
}

func (d *Descriptor) release() {
	d.lock.Lock()
	defer d.lock.Unlock()
	if d.holders--; d.holders == 0 && d.closed.Load() {
		_ = d.destroy() // Close has returned long ago
	}
}

// await suspends t until one of the descriptors, which it holds, may have become ready.
func await(t *threads.Thread, deadline threads.Deadline, interests ...interest) (err error) {
	enlisted := 0
	for quiet := true; quiet && enlisted < len(interests); {
		if quiet, err = interests[enlisted].enlist(t); quiet {
			enlisted++
		}
	}
	if enlisted == len(interests) {
		err = t.AwaitIO(deadline)
	}
	for _, in := range interests[:enlisted] {
		in.delist(t)
	}
	return err
}

// Poll is poll(2) on Java's numbers. A negative timeout means for ever.
func (tb *Table) Poll(t *threads.Thread, requests []unix.PollFd, timeout time.Duration) (int, error) {
	var fewProbes [2]unix.PollFd
	var fewInterests [2]interest
	probes, interests := fewProbes[:0], fewInterests[:0]
	defer func() {
		for _, in := range interests {
			in.release()
		}
	}()
	for _, request := range requests {
		if d := tb.find(request.Fd); d != nil && d.hold() {
			request.Fd, interests = int32(d.fd), append(interests, d.interest(Events(request.Events)))
		} else if request.Fd >= 0 {
			request.Fd = neverOpen
		}
		probes = append(probes, request)
	}
	for deadline := deadlineAfter(t, timeout); ; {
		n, err := probe(probes)
		if n > 0 || err != nil || t.Registry().Expired(deadline) {
			for i := range requests {
				requests[i].Revents = probes[i].Revents
			}
			return n, err
		}
		if err := await(t, deadline, interests...); err != nil {
			return 0, err
		}
		for i, in := range interests {
			interests[i] = in.interest(in.events)
		}
	}
}

// neverOpen is a number that poll answers with POLLNVAL.
const neverOpen = 1<<31 - 1

func probe(probes []unix.PollFd) (int, error) {
	return Retry(func() (int, error) { return unix.Poll(probes, 0) })
}

func deadlineAfter(t *threads.Thread, timeout time.Duration) threads.Deadline {
	if timeout < 0 {
		return threads.Never
	}
	return t.Registry().After(timeout)
}

// Retry repeats a system call for as long as a signal breaks it.
func Retry[T any](call func() (T, error)) (T, error) {
	for {
		if result, err := call(); !errors.Is(err, unix.EINTR) {
			return result, err
		}
	}
}

// Attempt repeats a call that never blocks for as long as it gives EAGAIN, and waits for the events in
// between. After the timeout, unless that is negative, it returns the EAGAIN.
func (d *Descriptor) Attempt(t *threads.Thread, events Events, timeout time.Duration, call func() (int, error)) (int, error) {
	in := d.interest(events)
	n, err := call()
	if !errors.Is(err, unix.EAGAIN) || timeout == 0 {
		return n, err
	}
	if !d.hold() {
		return 0, unix.EBADF
	}
	defer d.release()
	for deadline := deadlineAfter(t, timeout); errors.Is(err, unix.EAGAIN) && !t.Registry().Expired(deadline); {
		if err := await(t, deadline, in); err != nil {
			return 0, err
		}
		in = d.interest(events)
		if n, err = call(); n <= 0 && d.preClosed.Load() {
			return 0, unix.EINTR
		}
	}
	return n, err
}

// signalableWait is a wait that Signal can end. Sockets and pipes need none: their channels call
// PreClose first. A file channel only signals, again and again until the thread has left it.
type signalableWait struct {
	thread   *threads.Thread
	signaled bool
}

// Signal makes a thread's wait for a File, or its Pause, return EINTR.
func (tb *Table) Signal(id core.ThreadID) {
	tb.lock.Lock()
	defer tb.lock.Unlock()
	if w := tb.signalable[id]; w != nil {
		w.signaled = true
		w.thread.ReadyIO()
	}
}

func (tb *Table) awaitSignalable(t *threads.Thread, deadline threads.Deadline, interests ...interest) error {
	w := &signalableWait{thread: t}
	tb.lock.Lock()
	if tb.signalable == nil {
		tb.signalable = map[core.ThreadID]*signalableWait{}
	}
	tb.signalable[t.ID] = w
	tb.lock.Unlock()

	err := await(t, deadline, interests...)

	tb.lock.Lock()
	defer tb.lock.Unlock()
	delete(tb.signalable, t.ID)
	if err == nil && w.signaled {
		return unix.EINTR
	}
	return err
}

// Pause waits for at most the given time, between attempts at something that cannot be polled.
func (tb *Table) Pause(t *threads.Thread, pause time.Duration) error {
	return tb.awaitSignalable(t, t.Registry().After(pause))
}
