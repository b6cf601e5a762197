package threads

import "github.com/weft-jvm/weft/core"

// async is what befalls a thread wherever its Java code happens to be. It is written by the thread, or
// in a handshake with it, and keeps the guard armed for as long as any of it is set.
type async struct {
	thrown    core.Ref // by Thread.stop; a root
	faulted   bool
	suspended bool
}

// ErrFault is what an access to raw memory throws if there is none, as past the end of a mapped file.
func ErrFault() error {
	return core.InternalError.Errorf("a fault occurred in an unsafe memory access operation")
}

// NoteFault makes the thread throw [ErrFault] as soon as it can.
func (t *Thread) NoteFault() {
	t.async.faulted = true
	t.arm()
}

// ThrowLater makes the thread throw an object as soon as it can. It is called in a handshake.
func (t *Thread) ThrowLater(throwable core.Ref) {
	t.async.thrown, t.async.suspended = throwable, false
	t.arm()
}

// SetSuspended holds the thread at its next [Thread.PollJava], or lets it go on once it is signaled. It
// is called in a handshake.
func (t *Thread) SetSuspended(suspended bool) {
	t.async.suspended = suspended
	t.arm()
}

// IsSuspended is for whoever has stopped the thread.
func (t *Thread) IsSuspended() bool { return t.async.suspended }

// PollJava is [Thread.Poll] at a place where Java code can be held up, or can catch an exception.
func (t *Thread) PollJava() error {
	err := t.Poll()
	for err == nil && t.async.suspended {
		err = t.AwaitSignal()
	}
	return t.Interject(err)
}

// Interject replaces the outcome of a call with the exception that the thread is due to throw, if there
// is one. It reaches no safepoint.
func (t *Thread) Interject(outcome error) error {
	if t.async.thrown == core.Null && !t.async.faulted {
		return outcome
	}
	return t.takeAsync(outcome)
}

func (t *Thread) takeAsync(outcome error) error {
	switch {
	case outcome != nil && !core.IsJavaException(outcome):
		return outcome
	case t.async.faulted:
		t.async.faulted = false
		return ErrFault()
	default:
		t.Pending, t.async.thrown = t.async.thrown, core.Null
		return core.ErrPending
	}
}

// rearmForAsync follows each disarming of the guard.
func (t *Thread) rearmForAsync() {
	if t.async != (async{}) {
		t.arm()
	}
}
