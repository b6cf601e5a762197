package threads

import (
	"runtime/debug"
)

// A thread's Java frames are not on Go's stack. So while it waits in one of the usual places it needs no
// goroutine, if the Go frames above its Java code can be dropped: the wait is written in steps, and
// ErrUnwinding returns through those frames to the carrier, a goroutine that runs one thread after another.
// A switch between two such threads never enters Go's scheduler, and a waiting one has no Go stack.
//
// Any other wait keeps its goroutine, and is woken through a channel.

// maxSpareCarriers bounds the goroutines that wait for a thread to carry.
const maxSpareCarriers = 1024

// ErrUnwinding is the result of a [Step] that has arranged a wait. It is never wrapped. Whoever gets it
// returns it at once, or calls [Thread.Finish].
var ErrUnwinding error = unwinding{}

type unwinding struct{}

func (unwinding) Error() string { return "the thread is about to wait" }

// IsUnwinding reports whether err is [ErrUnwinding].
func IsUnwinding(err error) bool {
	_, is := err.(unwinding) //nolint:errorlint
	return is
}

// Step is what a thread does when a wait has ended, perhaps early, or with [ErrAbandoned]. It returns the
// outcome of the whole operation, or arranges another wait.
type Step func(t *Thread, err error) error

// Task is work that a thread can leave in order to wait, and take up on another goroutine. Each method
// returns [ErrUnwinding], or else the work is done.
type Task interface {
	Begin(t *Thread) error
	// Resume is given the result of the wait's last step.
	Resume(t *Thread, outcome error) error
}

// plainTask never unwinds.
type plainTask func()

func (body plainTask) Begin(*Thread) error {
	body()
	return nil
}

func (plainTask) Resume(*Thread, error) error { panic("threads: a wait was not finished") }

// attachment says how a thread without a token is to be told that it has one.
type attachment uint8

const (
	bound attachment = iota // its goroutine waits on Thread.wake
	loose                   // it needs a carrier
)

// roamer is the state that takes a thread from one goroutine to the next.
type roamer struct {
	task Task
	// home receives the task's result if a goroutine waits in [Thread.Roam].
	home chan error

	// The wait that has been arranged; then is nil if there is none.
	then     Step
	deadline Deadline
	awaited  event

	// Unwinds is set while the thread's outermost call into Java can take [ErrUnwinding].
	Unwinds bool
	tie     Tie
}

// bind prepares the thread for a wait on its present goroutine.
func (t *Thread) bind() attachment {
	if t.wake == nil {
		t.wake = make(chan struct{}, 1)
	}
	return bound
}

// Tie keeps a thread on its present goroutine, as it must be while that is locked to an OS thread.
type Tie interface {
	// Untie is called on that goroutine, if the thread's task ends with the tie in place.
	Untie()
}

// SetTie ties the thread or, given nil, frees it. It reports whether the thread has a task. If not, its
// goroutine is borrowed, and the caller frees the thread before it returns.
func (t *Thread) SetTie(tie Tie) (mayLast bool) {
	t.tie = tie
	return t.task != nil
}

// Tie returns the thread's tie, or nil.
func (t *Thread) Tie() Tie { return t.tie }

// Deadline is that of the thread's latest wait in steps.
func (t *Thread) Deadline() Deadline { return t.deadline }

func (t *Thread) awaitThen(e event, deadline Deadline, then Step) error {
	t.awaited, t.deadline, t.then = e, deadline, then
	return ErrUnwinding
}

func (t *Thread) step(err error) error {
	then := t.then
	t.then = nil
	return then(t, err)
}

// Finish takes the result of a step, makes any remaining waits on this goroutine, and returns the outcome.
func (t *Thread) Finish(err error) error {
	for IsUnwinding(err) {
		if t.awaited == turn {
			err = t.step(t.Yield())
		} else {
			err = t.step(t.await(t.awaited, t.deadline))
		}
	}
	return err
}

// UnwindOrFinish is [Thread.Finish] for a native method that has no result and nothing left to do, or for
// a compiled lock. It leaves the waiting to the carrier if it can.
func (t *Thread) UnwindOrFinish(err error) error {
	if t.CanUnwind() {
		return err
	}
	return t.Finish(err)
}

// CanUnwind reports whether the native method that the thread is in may return [ErrUnwinding].
func (t *Thread) CanUnwind() bool { return t.Unwinds && t.Upcalls == 1 && t.tie == nil }

// Roam does a task as the running thread, on whichever goroutines carry it, and returns its result on this one.
func (t *Thread) Roam(task Task) error {
	err := task.Begin(t)
	if !IsUnwinding(err) {
		return err
	}
	home := make(chan error, 1)
	t.task, t.home = task, home
	t.registry.resume(t.registry.proceed(t, err))
	return <-home
}

// launch finds a carrier for a loose thread that has been granted a token or, given nil, to scout.
func (r *Registry) launch(t *Thread) {
	select {
	case r.spare <- t:
	default:
		go r.carry(t)
	}
}

// carry runs one loose thread after another, for as long as each passes its token to the next.
func (r *Registry) carry(t *Thread) {
	debug.SetPanicOnFault(true) // so that a task can report a wild address with its Java stack
	for isWanted := true; isWanted; t, isWanted = r.awaitLaunch() {
		if t == nil {
			t = r.scout()
		}
		for t != nil && t.attachment == loose {
			t.token.outlook.warm()
			if t.enter(); t.then == nil {
				t = r.proceed(t, t.task.Begin(t))
			} else {
				t = r.proceed(t, t.endWait())
			}
			if t == nil && r.volunteer() {
				t = r.scout()
			}
		}
		r.resume(t)
	}
}

func (r *Registry) awaitLaunch() (t *Thread, isWanted bool) {
	defer r.spareCount.Dec()
	if r.spareCount.Inc() <= maxSpareCarriers {
		t, isWanted = <-r.spare
	}
	return t, isWanted
}

// proceed takes what t's task has returned, and goes on until t has come loose or the task is done. It
// returns the next holder of t's token, if there is one, for the caller to run or resume.
func (r *Registry) proceed(t *Thread, err error) *Thread {
	for ; IsUnwinding(err); err = t.endWait() {
		if next, isLoose := t.beginWait(); isLoose {
			return next
		}
	}
	if t.tie != nil {
		t.tie.Untie()
	}
	home := t.home
	if t.roamer = (roamer{}); home != nil {
		home <- err // and the token with it
		return nil
	}
	return r.end(t)
}

func (t *Thread) beginWait() (next *Thread, isLoose bool) {
	if t.awaited == turn {
		return t.yieldLoose()
	}
	if t.awaited = t.setTimer(t.awaited, t.deadline); t.awaited == 0 {
		return nil, false
	}
	return t.suspend(t.awaited, loose)
}

func (t *Thread) yieldLoose() (next *Thread, isLoose bool) {
	r, stows := t.registry, t.beginLeaving(loose)
	r.lock.Lock()
	if isLoose = r.anyWantsToken(t.token); isLoose {
		t.finishLeaving(loose, stows)
		next = r.requeue(t, true)
	}
	r.lock.Unlock()
	if !isLoose {
		t.cancelLeaving(stows)
		t.yieldInVain()
	}
	return next, isLoose
}

func (t *Thread) endWait() error {
	t.takeAwaited(t.awaited)
	err := t.step(t.checkAbandoned())
	if IsUnwinding(err) {
		return err
	}
	return t.task.Resume(t, err)
}
