package threads

import (
	"errors"
	"time"

	"github.com/weft-jvm/weft/core"
)

// ErrAbandoned unwinds a thread without running Java handlers. Once a thread has been abandoned, every
// poll and every blocking call returns it.
var ErrAbandoned = errors.New("the thread was abandoned")

// event is a set of reasons to wake a thread. Thread.events holds those that have been posted and,
// above awaitedShift, those that the thread is suspended for. Whoever clears the latter readies it.
type event uint32

const (
	permitted   event = 1 << iota // the permit of LockSupport
	signaled                      // by a monitor or a Condition
	interrupted                   // only a hint to read the flag
	timedOut                      // only a hint to read the clock
	replied                       // to a handshake
	ioReady
	abandoned // never cleared
	turn      // never posted: a wait for it is a yield
	// leaving is set while a suspended thread still has its token. If it is woken meanwhile, it readies itself.
	leaving

	urgent = timedOut | ioReady

	awaitedShift = 16
	postedMask   = 1<<awaitedShift - 1
)

func (t *Thread) post(e event) {
	if t.mark(e) {
		t.registry.ready(t, e&urgent != 0)
	}
}

// mark records an event, and reports whether the caller is to ready the thread.
func (t *Thread) mark(e event) bool {
	for {
		old := event(t.events.Load())
		updated, wakes := old|e, old>>awaitedShift&e != 0
		if wakes {
			updated &= postedMask
		}
		// The swap is needed even if nothing changes: it orders the caller's writes before take.
		if t.events.CompareAndSwap(uint32(old), uint32(updated)) {
			return wakes && old&leaving == 0
		}
	}
}

// take clears the events, and reports whether any had been posted.
func (t *Thread) take(e event) bool {
	for {
		old := t.events.Load()
		if event(old)&e == 0 {
			return false
		}
		if t.events.CompareAndSwap(old, old&^uint32(e&^abandoned)) {
			return true
		}
	}
}

// expect declares what the thread is suspended for, unless some of it has been posted already.
func (t *Thread) expect(e event) bool {
	for {
		old := t.events.Load()
		if event(old)&e != 0 {
			return false
		}
		if t.events.CompareAndSwap(old, old|uint32(e<<awaitedShift|leaving)) {
			return true
		}
	}
}

// suspend is the seam: every wait for another thread or for time ends up here. Unless one of the events has
// been posted, the thread gives up its token, and the caller resumes the next holder and sees to it that the
// thread enters again once it has been granted another.
func (t *Thread) suspend(e event, how attachment) (next *Thread, suspended bool) {
	if event(t.events.Load())&e != 0 {
		return nil, false
	}
	r, stows := t.registry, t.beginLeaving(how)
	if !t.expect(e) {
		t.cancelLeaving(stows)
		return nil, false
	}
	if next = t.bequeath(how, stows); next == nil {
		r.lock.Lock()
		t.finishLeaving(how, stows)
		next = r.release(t)
		t.noteWait()
		r.lock.Unlock()
	}
	if posted := event(t.events.And(^uint32(leaving))); posted>>awaitedShift == 0 {
		r.ready(t, posted&e&urgent != 0)
	}
	return next, true
}

// beginLeaving stops running, in order to give up the token, and reports whether the thread is to be stowed.
// finishLeaving follows, under the lock that guards the token, or else cancelLeaving.
func (t *Thread) beginLeaving(how attachment) (stows bool) {
	r := t.registry
	if how == bound || t.stack.size != r.stackSize || t.Watcher != nil || !r.isCrowded.Load() {
		t.leave(claimable)
		return false
	}
	t.leave(moving)
	if stows = t.copyToImage(); !stows {
		t.state.Store(claimable)
	}
	return stows
}

func (t *Thread) finishLeaving(how attachment, stows bool) {
	if t.attachment = how; stows {
		t.stow()
		t.state.Store(claimable)
	}
}

func (t *Thread) cancelLeaving(stows bool) {
	if stows {
		t.state.Store(running)
	} else {
		t.enter()
	}
}

// suspendHere keeps the goroutine, and returns once one of the events has been posted. It takes them.
func (t *Thread) suspendHere(e event) {
	if next, suspended := t.suspend(e, t.bind()); suspended {
		t.registry.resume(next)
		<-t.wake
		t.enter()
	}
	t.takeAwaited(e)
}

// await suspends the thread until an event or the deadline. It may return early.
func (t *Thread) await(e event, deadline Deadline) error {
	if t.registry.director != nil {
		return t.awaitDirected(e, deadline)
	}
	if e = t.setTimer(e, deadline); e != 0 {
		t.suspendHere(e)
	}
	return t.checkAbandoned()
}

// setTimer returns all the events that end a wait, or none if its deadline has passed.
func (t *Thread) setTimer(e event, deadline Deadline) event {
	if deadline == Never {
		return e | abandoned
	}
	now := Deadline(t.registry.clock.Nanos())
	if deadline <= now {
		return 0
	}
	left := time.Duration(deadline - now)
	t.take(timedOut)
	if t.timer == nil {
		t.timer = t.registry.clock.AfterFunc(left, func() { t.post(timedOut) })
	} else {
		t.timer.Reset(left)
	}
	return e | timedOut | abandoned
}

// takeAwaited ends a wait for the events that setTimer returned.
func (t *Thread) takeAwaited(e event) {
	if e&^event(t.events.Load())&timedOut != 0 {
		t.timer.Stop()
	}
	t.take(e)
}

func (t *Thread) checkAbandoned() error {
	if event(t.events.Load())&abandoned == 0 {
		return nil
	}
	t.arm()
	return ErrAbandoned
}

// Signal ends the thread's current or next wait for a signal. Any goroutine may call it.
func (t *Thread) Signal() { t.post(signaled) }

// AwaitSignal blocks until [Thread.Signal]. A signal may be left over from an earlier wait, so callers
// test their condition in a loop.
func (t *Thread) AwaitSignal() error { return t.await(signaled, Never) }

// AwaitSignalThen is [Thread.AwaitSignal] for a wait in steps.
func (t *Thread) AwaitSignalThen(then Step) error { return t.awaitThen(signaled, Never, then) }

// AwaitSignalOrInterruptThen is like [Thread.AwaitSignalThen], but also ends at an interrupt or the deadline.
func (t *Thread) AwaitSignalOrInterruptThen(deadline Deadline, then Step) error {
	return t.awaitThen(signaled|interrupted, deadline, then)
}

// Park is LockSupport.park: it takes the permit, blocking until there is one, the thread is
// interrupted or the deadline has passed.
func (t *Thread) Park(deadline Deadline) error { return t.Finish(t.BeginPark(deadline)) }

// BeginPark is the first [Step] of [Thread.Park].
func (t *Thread) BeginPark(deadline Deadline) error {
	if t.take(permitted) || t.Interrupted(false) {
		return t.checkAbandoned()
	}
	status := TimedParked
	if deadline == Never {
		status = Parked
	}
	t.SetStatus(status)
	return t.awaitThen(permitted, deadline, (*Thread).runAgain)
}

func (t *Thread) runAgain(err error) error {
	t.SetStatus(Runnable)
	return err
}

// Unpark makes the thread's permit available. Any goroutine may call it.
func (t *Thread) Unpark() { t.post(permitted) }

// Interrupt ends the thread's sleep, wait or park. If the thread has a peer, the caller has set the
// field interrupted. Any goroutine may call it.
func (t *Thread) Interrupt() {
	t.interrupted.Store(true)
	t.post(interrupted | permitted)
}

// Sleep is Thread.sleep. It returns an InterruptedException, and clears the flag, if the thread is
// interrupted before or during the sleep.
func (t *Thread) Sleep(d time.Duration) error { return t.Finish(t.BeginSleep(d)) }

// BeginSleep is the first [Step] of [Thread.Sleep].
func (t *Thread) BeginSleep(d time.Duration) error {
	t.SetStatus(Sleeping)
	switch {
	case t.Interrupted(true):
		return t.runAgain(errSleepInterrupted())
	case d <= 0:
		return t.awaitThen(turn, Never, (*Thread).runAgain)
	default:
		return t.awaitThen(interrupted, t.registry.After(d), (*Thread).sleepOn)
	}
}

func (t *Thread) sleepOn(err error) error {
	switch {
	case err != nil:
	case t.Interrupted(true):
		err = errSleepInterrupted()
	case !t.registry.Expired(t.deadline):
		return t.awaitThen(interrupted, t.deadline, (*Thread).sleepOn)
	}
	return t.runAgain(err)
}

func errSleepInterrupted() error { return core.InterruptedException.Errorf("sleep interrupted") }

// Blocking runs fn, which waits for I/O or for Go, while the thread has no token and is claimable.
// fn must not touch the Java heap or the thread's stacks.
func (t *Thread) Blocking(fn func()) error {
	if err := t.checkAbandoned(); err != nil {
		return err
	}
	t.StepOut()
	fn()
	return t.StepIn()
}

// StepOut is the first half of [Thread.Blocking]. Any one goroutine may then call [Thread.StepIn], and run as the thread.
func (t *Thread) StepOut() {
	r := t.registry
	t.leave(claimable)
	r.lock.Lock()
	next := r.goOutside(t)
	r.lock.Unlock()
	r.resume(next)
}

// StepIn is the second half. The thread runs again even if it has been abandoned.
func (t *Thread) StepIn() error {
	t.comeBack()
	return t.checkAbandoned()
}

// goOutside takes a claimable thread's token, and returns its next holder. It needs the lock.
func (r *Registry) goOutside(t *Thread) *Thread {
	r.outside++
	t.attachment = t.bind()
	next := r.release(t)
	t.isOutside = true
	t.noteWait()
	return next
}

func (t *Thread) comeBack() {
	r := t.registry
	r.lock.Lock()
	if r.closed {
		r.lock.Unlock()
		select {} // Close has given up on this thread: there is no stack left to unwind
	}
	r.outside--
	t.isOutside = false
	granted := r.admit(t, true)
	r.lock.Unlock()
	if !granted {
		<-t.wake
	}
	t.enter()
}

// ReadyIO ends the thread's current or next [Thread.AwaitIO]. Any goroutine may call it.
func (t *Thread) ReadyIO() { t.post(ioReady) }

// AwaitIO blocks until [Thread.ReadyIO] or the deadline. A wake may be left over from an earlier wait,
// so callers try their I/O in a loop.
func (t *Thread) AwaitIO(deadline Deadline) error { return t.await(ioReady, deadline) }

// AwaitIOThen is [Thread.AwaitIO] for a wait in steps.
func (t *Thread) AwaitIOThen(then Step) error { return t.awaitThen(ioReady, Never, then) }

// Abandon makes the thread unwind with [ErrAbandoned]. Any goroutine may call it.
func (t *Thread) Abandon() {
	t.post(abandoned)
	r := t.registry
	r.lock.Lock()
	defer r.lock.Unlock()
	if r.closeTokens(); !r.closed && r.byID.find(t.ID) == t {
		t.summon()
	}
}
