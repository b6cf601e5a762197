package descriptor

import (
	"encoding/binary"
	"runtime"

	"go.uber.org/atomic"
	"golang.org/x/sys/unix"
)

// poller turns the edges of one epoll set into wakes of Java threads.
//
// Whoever has the turn collects events. Normally that is the poller's goroutine, which blocks in the
// kernel. But while more threads have been woken than there are cores, further wakes could not run
// anyway, and being roused for each would only take a core from those that can. So the goroutine
// rests, and the thread that works off the backlog collects the next batch on its way. A loaded VM
// thus makes one epoll_wait for many transfers, and no kernel thread sleeps or wakes.
type poller struct {
	table   *Table
	epoll   int
	stopper int // an eventfd in the set
	cores   int32

	backlog atomic.Int32 // threads woken that have not run yet
	resting atomic.Bool  // the turn is free, and belongs to whoever clears this
	turn    chan struct{}
	stopped chan struct{}

	events [256]unix.EpollEvent
}

// stopperNumber marks the stopper's events.
const stopperNumber = -1

func (tb *Table) startPoller(cores int) (*poller, error) {
	tb.lock.Lock()
	defer tb.lock.Unlock()
	if p := tb.poller.Load(); p != nil {
		return p, nil
	}
	p := &poller{table: tb, cores: int32(cores), turn: make(chan struct{}, 1), stopped: make(chan struct{})}
	var err error
	if p.epoll, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC); err != nil {
		return nil, err
	}
	if p.stopper, err = unix.Eventfd(0, unix.EFD_CLOEXEC); err == nil {
		err = unix.EpollCtl(p.epoll, unix.EPOLL_CTL_ADD, p.stopper, &unix.EpollEvent{Events: unix.EPOLLIN, Fd: stopperNumber})
	}
	if err != nil {
		Discard(p.epoll)
		Discard(p.stopper)
		return nil, err
	}
	tb.poller.Store(p)
	go p.run()
	return p, nil
}

func (p *poller) run() {
	defer close(p.stopped)
	for p.collect(-1) {
		if p.rest() {
			<-p.turn
		} else {
			runtime.Gosched() // a thread just woken starts here, without waiting for another CPU to wake up
		}
	}
}

// collect wakes the waiters of one batch of events, and reports false once the poller is to stop.
func (p *poller) collect(timeoutMillis int) bool {
	n, _ := unix.EpollWait(p.epoll, p.events[:], timeoutMillis) // only EINTR can happen
	for _, event := range p.events[:max(n, 0)] {
		if event.Fd == stopperNumber {
			return false
		}
		if d := p.table.find(event.Fd); d != nil {
			d.wake(Events(event.Events))
		}
	}
	return true
}

// rest gives up the turn if there is a backlog, and reports whether it did.
func (p *poller) rest() bool {
	if p.backlog.Load() <= p.cores {
		return false
	}
	p.resting.Store(true)
	return p.backlog.Load() > p.cores || !p.resting.CompareAndSwap(true, false)
}

// resumed is called by each thread that was counted in the backlog.
func (p *poller) resumed() {
	if p.backlog.Dec() <= p.cores && p.resting.Load() && p.resting.CompareAndSwap(true, false) {
		if !p.collect(0) || !p.rest() {
			p.turn <- struct{}{}
		}
	}
}

func (p *poller) stop() {
	_, _ = unix.Write(p.stopper, binary.NativeEndian.AppendUint64(nil, 1)) // cannot fail on an empty eventfd
	if p.resting.CompareAndSwap(true, false) {
		p.turn <- struct{}{}
	}
	<-p.stopped
	Discard(p.epoll)
	Discard(p.stopper)
}

// watch adds the descriptor to the poller's set, where its present state counts as an edge.
// It needs the lock.
func (d *Descriptor) watch(cores int) error {
	p, err := d.table.startPoller(cores)
	if err == nil {
		event := unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLOUT | unix.EPOLLPRI | unix.EPOLLET, Fd: d.number}
		err = unix.EpollCtl(p.epoll, unix.EPOLL_CTL_ADD, d.fd, &event)
	}
	d.watched = err == nil
	return err
}

// unwatch needs the lock. Closing would not be enough, since the file may be open elsewhere too.
func (d *Descriptor) unwatch() {
	if d.watched {
		_ = unix.EpollCtl(d.table.poller.Load().epoll, unix.EPOLL_CTL_DEL, d.fd, nil) // it is in the set
		d.watched = false
	}
}
