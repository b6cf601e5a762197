package threads

import (
	"sync"
	"time"

	"go.uber.org/atomic"

	"github.com/weft-jvm/weft/core"
)

// The scheduler shares the run tokens among the threads that are ready.
//
// A thread that blocks hands its token straight to the next in line, so a switch costs at most one goroutine
// wake. There are two lines. Threads that have just been woken go first; threads that used up a slice
// or yielded are busy, and take turns with what is left. A thread woken by a timer or by I/O also ends
// the slice of a busy one at once. So that a stream of wakes cannot starve the busy threads, a tick
// that finds none of them running owes them the next token, for a slice that nothing cuts short.
//
// The slicer ticks only while some thread is in line and every token is taken. scout.go says why a thread
// may be in line although one is idle.

// tickPeriod is the slice of a busy thread. Any other may run through one tick, so for up to twice this.
const tickPeriod = time.Millisecond

// token is the right to run Java code on one core.
type token struct {
	holder atomic.Pointer[Thread]
	slice
	number  int32
	granted ticks
	_       [40]byte // a cache line each: spinning threads read holder
}

// slice describes one holder's turn with a token.
type slice struct {
	busy      bool // the holder came from the busy line
	protected bool // only a tick ends it
	ticked    bool
	expired   bool // the holder has been asked to make way
}

// phase is how far the world has been stopped.
type phase uint8

const (
	open     phase = iota
	stopping       // no token is granted, and the holders pause at their next poll
	stopped
)

type scheduler struct {
	lock        sync.Mutex
	tokens      []token
	idle        []*token
	woken, busy runQueue
	owedToBusy  bool
	scouting

	clock   Clock
	slicer  Timer
	slicing bool
	meter

	phase     phase
	active    int       // holders of tokens, less those that have paused or wait to stop the world
	paused    []*Thread // holders that wait for the world to open
	allPaused sync.Cond
	reopened  sync.Cond
	recent    []*Thread // those that have run since they were settled
}

func (s *scheduler) init(cores int, clock Clock) {
	s.clock = clock
	s.startMeter()
	s.allPaused.L, s.reopened.L = &s.lock, &s.lock
	s.tokens = make([]token, cores)
	for i := range s.tokens {
		s.tokens[i].number = int32(i)
		s.idle = append(s.idle, &s.tokens[i])
	}
}

// runQueue is a line of threads that want a token.
type runQueue struct {
	first, last *Thread
	served      uint64 // how many have left it
}

func (q *runQueue) push(t *Thread) {
	if q.first == nil {
		q.first = t
	} else {
		q.last.nextReady = t
	}
	q.last = t
}

func (q *runQueue) pop() *Thread {
	t := q.first
	q.first, t.nextReady = t.nextReady, nil
	q.served++
	return t
}

// The methods from here to tick need the lock.

func (s *scheduler) anyInLine() bool { return s.woken.first != nil || s.busy.first != nil }

// admit gives t an idle token and returns true, or else puts it in line.
func (r *Registry) admit(t *Thread, urgent bool) (granted bool) {
	if granted = r.hasIdle() && (urgent || !r.defers()); granted {
		r.grant(r.takeIdle(), t, slice{}, r.stamp())
	} else if r.woken.push(t); urgent {
		r.cutBusySlice()
	}
	r.attendLine()
	return granted
}

func (s *scheduler) hasIdle() bool { return s.phase == open && len(s.idle) > 0 }

// attendLine makes sure that those in line will run even if no holder blocks.
func (r *Registry) attendLine() {
	switch {
	case !r.anyInLine():
	case r.hasIdle():
		r.sendScout()
	default:
		r.startSlicer()
	}
}

func (s *scheduler) takeIdle() *token {
	last := len(s.idle) - 1
	k := s.idle[last]
	s.idle = s.idle[:last]
	return k
}

func (s *scheduler) grant(k *token, t *Thread, turn slice, now ticks) {
	k.holder.Store(t)
	k.slice, k.granted, t.token = turn, now, k
	s.activate(t, now)
	s.markRecent(t)
}

// grantNext gives k to the thread whose turn it is. Some thread is in line.
func (s *scheduler) grantNext(k *token, now ticks) *Thread {
	line, turn := &s.woken, slice{}
	if s.woken.first == nil || s.owedToBusy && s.busy.first != nil {
		line, turn = &s.busy, slice{busy: true, protected: s.woken.first != nil}
		s.owedToBusy = false
	}
	t := line.pop()
	s.grant(k, t, turn, now)
	return t
}

// release takes t's token. It returns the new holder, if any, for the caller to resume.
func (s *scheduler) release(t *Thread) *Thread {
	k := t.token
	t.token = nil
	s.deactivate(t)
	if s.phase == open && s.anyInLine() {
		return s.grantNext(k, t.changed)
	}
	k.holder.Store(nil)
	s.idle = append(s.idle, k)
	s.judgeScout(t.changed)
	return nil
}

func (s *scheduler) activate(t *Thread, now ticks) {
	t.changed, t.isActive = now, true
	s.active++
}

func (s *scheduler) deactivate(t *Thread) {
	s.charge(t, s.stamp())
	t.isActive = false
	if s.active--; s.active == 0 && s.phase == stopping {
		s.allPaused.Signal()
	}
}

func (s *scheduler) cutBusySlice() {
	for i := range s.tokens {
		if k := &s.tokens[i]; k.busy && !k.protected && !k.expired && k.expire() {
			return
		}
	}
}

// expire asks the holder to make way, and reports whether there is one.
func (k *token) expire() bool {
	t := k.holder.Load()
	if t != nil {
		k.expired = true
		t.arm()
	}
	return t != nil
}

func (s *scheduler) startSlicer() {
	switch {
	case s.slicing:
	case s.slicer == nil:
		s.slicer = s.clock.AfterFunc(tickPeriod, s.tick)
	default:
		s.slicer.Reset(tickPeriod)
	}
	s.slicing = true
}

func (s *scheduler) tick() {
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.slicing = s.anyInLine() && !s.hasIdle(); !s.slicing {
		return
	}
	s.owedToBusy = s.busy.first != nil
	for i := range s.tokens {
		k := &s.tokens[i]
		if k.busy {
			s.owedToBusy = false
		}
		if k.busy || k.ticked {
			k.expire()
		}
		k.ticked = true
	}
	s.slicer.Reset(tickPeriod)
}

// ready lets a thread that has no token run again.
func (r *Registry) ready(t *Thread, urgent bool) {
	r.lock.Lock()
	granted := r.admit(t, urgent)
	r.lock.Unlock()
	if granted {
		r.resume(t)
	}
}

// resume tells a thread, if there is one, that it has been granted a token.
func (r *Registry) resume(t *Thread) {
	switch {
	case t == nil:
	case t.attachment == loose:
		r.launch(t)
	default:
		t.wake <- struct{}{}
	}
}

// requeue moves t to the end of the busy line, and returns the next holder of its token. It needs the lock.
func (r *Registry) requeue(t *Thread) *Thread {
	next := r.release(t)
	r.busy.push(t)
	r.attendLine()
	return next
}

// makeWay is a claimable thread's answer to the scheduler. It returns when t may run again.
func (r *Registry) makeWay(t *Thread, yield bool) {
	var next *Thread
	r.lock.Lock()
	t.attachment = t.bind()
	switch {
	case (yield || t.token.expired) && r.anyInLine():
		next = r.requeue(t)
	case r.phase == stopping:
		r.paused = append(r.paused, t)
		r.deactivate(t)
	default:
		t.token.expired = false
		r.lock.Unlock()
		return
	}
	r.lock.Unlock()
	r.resume(next)
	<-t.wake
}

// IsRunning reports whether a thread holds a run token at this moment. It takes no lock, and suits
// the decision whether to spin.
func (r *Registry) IsRunning(id core.ThreadID) bool {
	for i := range r.tokens {
		if t := r.tokens[i].holder.Load(); t != nil && t.ID == id {
			return true
		}
	}
	return false
}
