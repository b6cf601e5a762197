package threads

import (
	"sync"
	"time"

	"go.uber.org/atomic"
	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
)

// The scheduler shares the run tokens among the threads that are ready.
//
// A thread that blocks hands its token straight to the next in line, so a switch costs at most one goroutine
// wake. There are two lines. Threads that have just been woken go first; threads that used up a slice
// are busy, and take turns with what is left. A thread woken by a timer or by I/O also ends
// the slice of a busy one at once. So that a stream of wakes cannot starve the busy threads, a tick
// that finds none of them running owes them the next token, for a slice that nothing cuts short.
//
// The slicer ticks only while some thread is in line and every token is taken. scout.go says why a thread
// may be in line although one is idle, and heir.go how a token changes hands without the lock.

// tickPeriod is the slice of a busy thread. Any other may run through one tick, so for up to twice this.
const tickPeriod = time.Millisecond

// token is the right to run Java code on one core.
type token struct {
	holder atomic.Pointer[Thread]
	slice
	number  int32
	granted ticks
	charged ticks   // to all its holders
	spare   stack   // the latest that a holder has given up
	stock   []image // for the holder's children
	outlook outlook
	succession
	_ [56]byte // cache lines of their own: spinning threads read holder
}

// slice describes one holder's turn with a token.
type slice struct {
	busy      bool // the holder came from the busy line
	protected bool // only a tick ends it
	ticked    bool
	expired   bool  // the holder has been asked to make way
	handOffs  uint8 // to heirs, which share the slice
}

// phase is how far the world has been stopped.
type phase uint8

const (
	open     phase = iota
	stopping       // no token is granted, and the holders pause at their next poll
	stopped
)

type scheduler struct {
	// These never change, and are read without the lock.
	tokens    []token
	clock     Clock
	isSystem  bool // the clock is the system's
	stackSize int  // the default
	_         padding

	// What every switch writes lies together, since it travels from core to core.
	lock        briefMutex
	woken, busy runQueue
	active      int // holders of tokens, less those that have paused or wait to stop the world
	idle        []*token
	phase       phase
	owedToBusy  bool
	slicing     bool
	openTokens  int32
	lastUrgent  *Thread // the newest in line of those that a timer or I/O has woken
	scouting
	recent []*Thread // those that have run since they were settled

	meter
	slicer    Timer
	paused    []*Thread // holders that wait for the world to open
	allPaused sync.Cond
	reopened  sync.Cond

	stacks stackPool
	images imagePool
}

// padding keeps the fields on either side of it out of one cache line.
type padding [64]byte

// briefMutex is for a lock that is held for tens of nanoseconds. A sync.Mutex that finds it taken waits
// about a microsecond before it looks again.
type briefMutex struct{ sync.Mutex }

func (m *briefMutex) Lock() {
	const tries = 40
	for range tries {
		if m.TryLock() {
			return
		}
		Relax()
	}
	m.Mutex.Lock()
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
func (r *Registry) admit(t *Thread, isUrgent bool) (granted bool) {
	if granted = r.hasIdle() && (isUrgent || !r.defers()); granted {
		r.grant(r.takeIdle(), t, slice{}, r.stamp())
	} else if r.woken.push(t); isUrgent {
		r.lastUrgent = t
		r.closeTokens()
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
	k.slice = turn
	s.install(k, t, now)
	s.active++
	s.markRecent(t)
	t.hasRun = true
}

func (s *scheduler) install(k *token, t *Thread, now ticks) {
	if t.stack.start == 0 {
		s.giveStack(k, t)
	}
	k.holder.Store(t)
	k.granted, t.token = now, k
	t.changed, t.isActive = now, true
}

// grantNext gives k to the thread whose turn it is. Some thread is in line.
func (s *scheduler) grantNext(k *token, now ticks) *Thread {
	line, turn := &s.woken, slice{}
	if s.woken.first == nil || s.owedToBusy && s.busy.first != nil {
		line, turn = &s.busy, slice{busy: true, protected: s.woken.first != nil}
		s.owedToBusy = false
	}
	t := line.pop()
	if t == s.lastUrgent {
		s.lastUrgent = nil
	}
	turn.busy, t.hasYielded = turn.busy || t.hasYielded, false
	if k.outlook = (outlook{}); line.first != nil && line.first.image.size != 0 {
		k.outlook = outlook{line.first, line.first.nextReady, line.first.image}
	}
	s.grant(k, t, turn, now)
	return t
}

// release takes t's token. It returns the new holder, if any, for the caller to resume.
func (r *Registry) release(t *Thread) *Thread {
	k := t.token
	r.deactivate(t)
	t.token = nil
	if r.phase == open && r.anyWantsToken(k) {
		return r.grantNext(k, t.changed)
	}
	k.holder.Store(nil)
	r.idle = append(r.idle, k)
	r.judgeScout(t.changed)
	return nil
}

func (s *scheduler) activate(t *Thread, now ticks) {
	t.changed, t.isActive = now, true
	s.active++
}

func (s *scheduler) deactivate(t *Thread) {
	t.endTurn(s.stamp())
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
		t.summon()
	}
	return t != nil
}

func (r *Registry) startSlicer() {
	switch {
	case r.slicing:
	case r.slicer == nil:
		r.slicer = r.clock.AfterFunc(tickPeriod, r.tick)
	default:
		r.slicer.Reset(tickPeriod)
	}
	r.slicing = true
}

func (r *Registry) tick() {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.closeTokens()
	if r.slicing = r.anyInLine() && !r.hasIdle(); !r.slicing {
		return
	}
	r.owedToBusy = r.busy.first != nil
	for i := range r.tokens {
		k := &r.tokens[i]
		if k.busy {
			r.owedToBusy = false
		}
		if k.busy || k.ticked {
			k.expire()
		}
		k.ticked = true
	}
	r.slicer.Reset(tickPeriod)
}

// ready lets a thread that has no token run again.
func (r *Registry) ready(t *Thread, isUrgent bool) {
	r.lock.Lock()
	granted := r.admit(t, isUrgent)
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

// requeue puts t in line, and returns the next holder of its token. It needs the lock.
//
// A thread that yields keeps its place before those that are woken later, unless it would overtake a busy one.
func (r *Registry) requeue(t *Thread, yield bool) *Thread {
	next := r.release(t)
	if t.hasYielded = yield && r.busy.first == nil; t.hasYielded {
		r.woken.push(t)
	} else {
		r.busy.push(t)
	}
	r.attendLine()
	return next
}

// makeWay is a claimable thread's answer to the scheduler. It returns when t may run again.
func (r *Registry) makeWay(t *Thread, yield bool) {
	var next *Thread
	r.lock.Lock()
	t.attachment = t.bind()
	switch {
	case (yield || t.token.expired) && r.anyWantsToken(t.token):
		next = r.requeue(t, yield)
	case r.phase == stopping:
		r.paused = append(r.paused, t)
		r.deactivate(t)
	default:
		t.token.expired = false
		if r.lock.Unlock(); yield {
			t.yieldInVain()
		}
		return
	}
	r.lock.Unlock()
	r.resume(next)
	<-t.wake
}

// yieldInVain follows a yield that found nobody in line. A thread that keeps yielding may be waiting for the
// holder of another token, from which the kernel has taken the core.
func (t *Thread) yieldInVain() {
	const often = 8
	if t.vainYields++; t.vainYields%often == 0 {
		_, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0) // it cannot fail
	}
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
