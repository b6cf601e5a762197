package vm

import (
	"context"
	"time"

	"go.uber.org/atomic"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/vm/native"
)

// DefaultCancelGrace is the default of [Config.CancelGrace].
const DefaultCancelGrace = 2 * time.Second

// watch cancels the calls that a thread makes under one context. It stays from one call to the next, since asking
// a context for a callback costs more than a call.
type watch struct {
	done <-chan struct{}
	stop func() bool
	// calling is set during a call. If the canceller is the one to clear it, the call closes ended and waits for settled.
	calling        atomic.Bool
	inCall         bool
	ended, settled chan struct{}
}

// startWatching fails if the call's context has ended already.
func (c *caller) startWatching() error {
	done := c.ctx.Done()
	if done == nil {
		return nil
	}
	if c.watch == nil || c.watch.done != done {
		c.stopWatching()
		w := &watch{done: done, ended: make(chan struct{}), settled: make(chan struct{})}
		c.watch, w.stop = w, context.AfterFunc(c.ctx, func() { c.cancel(w) })
	}
	c.watch.inCall = true
	c.watch.calling.Store(true)
	return c.ctx.Err()
}

func (c *caller) stopWatching() {
	if c.watch != nil {
		c.watch.stop()
		c.watch = nil
	}
}

// finishWatching reports whether the call was canceled, and then leaves no trace of that in the thread.
func (c *caller) finishWatching() bool {
	w := c.watch
	if w == nil || !w.inCall {
		return false
	}
	if w.inCall = false; w.calling.Swap(false) {
		return false
	}
	close(w.ended)
	c.StepOut()
	<-w.settled
	_ = c.StepIn() // a thread that is abandoned hears of it again
	c.Interrupted(true)
	c.ThrowLater(core.Null)
	c.watch = nil
	return true
}

// cancel runs on a goroutine of its own. It interrupts the call, and throws an Error in it each time that it has
// gone on for the grace period.
func (c *caller) cancel(w *watch) {
	if !w.calling.Swap(false) {
		return
	}
	defer close(w.settled)
	j := c.jvm
	var patience <-chan time.Time
	if j.cancelGrace > 0 {
		patience = time.Tick(j.cancelGrace)
	}
	// Either step fails only if the JVM is ending or has no memory left, and the second is tried again.
	_ = j.do(context.Background(), c.interrupt)
	for {
		select {
		case <-w.ended:
			return
		case <-patience:
			_ = j.do(context.Background(), c.throwIn)
		}
	}
}

func (c *caller) interrupt(by *caller) error {
	_, err := c.jvm.calls.interrupt.Call(by.Env, native.Arg(by.NewHandle(c.Object)))
	return err
}

func (c *caller) throwIn(by *caller) error {
	message, err := by.NewString("Go has canceled the call")
	if err != nil {
		return err
	}
	thrown, err := native.MethodOf("java/lang/Error", core.ConstructorName, "(Ljava/lang/String;)V").New(by.Env, native.Arg(message))
	if err != nil {
		return err
	}
	by.Threads.Handshake(by.Thread, c.Thread, func() { c.ThrowLater(thrown.Ref()) })
	return c.interrupt(by)
}
