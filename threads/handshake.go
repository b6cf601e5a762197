package threads

import (
	"runtime"

	"go.uber.org/atomic"

	"github.com/weft-jvm/weft/core"
)

// The values of Thread.state, which says who may touch the thread's stacks and handles.
//
//	claimable <-> claimed             by a claimer, which holds Thread.claim
//	claimable <-> running -> ended    by the thread
//	claimable <-> moving <-> running  by the thread, as it is stowed and unstowed; others wait
//	running   --> hasMail             by a sender, which holds Thread.claim
//	hasMail   --> running             by the thread, which holds Thread.claim
//	running   <-> lending             by the thread
//	lending   --> claimable           by whoever takes its token, under the scheduler's lock
const (
	claimable uint32 = iota
	claimed
	running
	hasMail
	moving
	lending
	ended
)

// replySpins is how often a sender looks for the reply before it blocks. The target is on another
// core, and reaches a poll in less time than two switches take.
const replySpins = 4000

// message is a request that a running thread answers at its next poll.
type message struct {
	run      func()
	next     *message
	answered atomic.Bool
	sender   *Thread
	reply    chan struct{} // in place of sender, for a plain goroutine
}

// arm is for the thread, for whoever has stopped it, and for the sender of its mail.
func (t *Thread) arm() { t.Guard.Store(core.ArmedGuard) }

// alert is arm for any other goroutine, which holds the scheduler's lock.
func (t *Thread) alert() { t.guard.Store(core.ArmedGuard) }

// isRunning is for the goroutine that t belongs to. t may be nil.
func (t *Thread) isRunning() bool {
	if t == nil {
		return false
	}
	state := t.state.Load()
	return state == running || state == hasMail
}

// leave answers the mail and moves from running to the given state.
func (t *Thread) leave(state uint32) {
	for !t.state.CompareAndSwap(running, state) {
		t.answerMail()
	}
}

// enter makes the holder of a token run, after waiting out any claim.
func (t *Thread) enter() {
	if t.isStowed {
		t.outwaitClaim(moving)
		t.unstow()
		t.state.Store(running)
	} else {
		t.outwaitClaim(running)
	}
	if t.Watcher != nil {
		t.Watcher.Running(int(t.token.number), int64(t.token.granted-t.registry.originTicks))
	}
}

func (t *Thread) outwaitClaim(state uint32) {
	if !t.state.CompareAndSwap(claimable, state) {
		t.claim.Lock()
		t.state.Store(state)
		t.claim.Unlock()
	}
}

func (t *Thread) answerMail() {
	t.claim.Lock()
	mail := t.mailbox
	t.mailbox = nil
	wasRunning := t.state.CompareAndSwap(hasMail, running)
	t.claim.Unlock()
	if !wasRunning {
		panic("threads: a thread that is not running polled or blocked")
	}
	for m := mail; m != nil; m = m.next {
		m.run()
		m.answered.Store(true)
		if m.sender != nil {
			m.sender.post(replied)
		} else {
			close(m.reply)
		}
	}
}

// Poll answers the mailbox, pauses while the world is stopped and makes way if the thread's slice is
// over. It costs one load when nothing is asked. It is never inlined, because its stack check is
// where Go preempts a goroutine that has come out of generated code.
//
//go:noinline
func (t *Thread) Poll() error {
	if !t.PollRequested() {
		return nil
	}
	return t.reschedule(false)
}

// Yield lets the threads that are waiting for a core run first.
func (t *Thread) Yield() error {
	if d := t.registry.director; d != nil {
		return d.Yield(t)
	}
	return t.reschedule(true)
}

// BeginYield is the first [Step] of [Thread.Yield].
func (t *Thread) BeginYield() error {
	return t.awaitThen(turn, Never, func(_ *Thread, err error) error { return err })
}

func (t *Thread) reschedule(yield bool) error {
	// Every asker arms the guard after it has recorded its request, so disarming first loses none.
	t.Guard.Store(uint64(t.StackLimit))
	t.leave(claimable)
	t.registry.makeWay(t, yield)
	t.enter()
	t.rearmForAsync()
	return t.checkAbandoned()
}

// Handshake runs fn while target is stopped and no collection is under way: target runs it at its next
// poll, or the caller does if target is not running. It returns false, without running fn, if target
// has ended. fn must not block, poll or allocate in the Java heap.
//
// self is the calling thread, or nil for a plain goroutine. It counts as blocked while it waits.
func (r *Registry) Handshake(self, target *Thread, fn func()) bool {
	if self != nil && (self == target || r.stopper.Load() == self) {
		alive := target.state.Load() != ended
		if alive {
			fn()
		}
		return alive
	}
	if self.isRunning() {
		m, alive := r.deliver(self, target, fn)
		if m != nil {
			self.awaitReply(m)
		}
		return alive
	}
	r.world.Lock() // in place of a token, to keep the collector out
	m, alive := r.deliver(nil, target, fn)
	r.world.Unlock()
	if m != nil {
		<-m.reply
	}
	return alive
}

// deliver runs fn on a claimed target, or else returns the message that it has posted.
func (r *Registry) deliver(sender, target *Thread, fn func()) (posted *message, alive bool) {
	target.claim.Lock()
	defer target.claim.Unlock()
	for {
		switch state := target.state.Load(); {
		case state == ended:
			return nil, false
		case state == moving:
			runtime.Gosched()
		case state == lending:
			r.dispossess(target)
		case state == claimable && target.state.CompareAndSwap(claimable, claimed):
			fn()
			r.lock.Lock()
			r.markRecent(target) // fn may have given it a young reference
			r.lock.Unlock()
			target.state.Store(claimable)
			return nil, true
		case state != claimable && target.state.CompareAndSwap(state, hasMail):
			m := &message{run: fn, next: target.mailbox, sender: sender}
			if sender == nil {
				m.reply = make(chan struct{})
			}
			target.mailbox = m
			target.arm()
			return m, true
		}
	}
}

// awaitReply waits even if t is abandoned: the message may refer to t's handles.
func (t *Thread) awaitReply(m *message) {
	for spins := 0; spins < replySpins && !m.answered.Load() && !t.PollRequested(); {
		spins++
	}
	for !m.answered.Load() {
		t.suspendHere(replied)
	}
}
