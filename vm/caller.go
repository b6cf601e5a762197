package vm

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/native"
)

// A call from Go runs on the calling goroutine, as a Java thread that it borrows. Between calls such a thread is
// claimable, and delays no collection. While Go makes one call at a time, the thread only lends its run token, as for a
// call of C, which spares the next call the scheduler.

// maxIdleCallers bounds the threads that wait for a call.
const maxIdleCallers = 256

// caller is a Java thread as Go code uses it.
type caller struct {
	native.Env
	jvm *JVM
	// ctx is that of the call in progress.
	ctx   context.Context
	watch *watch
	// isReady says that the thread has its java.lang.Thread, and isAlone that its call began with no other in progress.
	isReady, isAlone bool
	habit            threads.Habit
	// The lock of the callers guards these. A reserved thread serves only the calls whose context names it.
	busy, reserved bool
	reservation    int
}

// callers is the threads of a JVM that Go uses.
type callers struct {
	lock sync.Mutex
	// quiet is signaled when something ends that another goroutine may be waiting for.
	quiet   sync.Cond
	waiting int
	closed  bool
	// inProgress counts the calls, in either direction.
	inProgress int
	idle       []*caller
	// own has the threads that the API has made, and current the innermost user of each that Go is on.
	own     map[*caller]struct{}
	current map[*threads.Thread]*caller
	made    int
	// released has the roots of objects that Go has let go of. Only a running thread may free them.
	released []core.Root
}

func (cs *callers) init() {
	cs.quiet.L, cs.own, cs.current = &cs.lock, map[*caller]struct{}{}, map[*threads.Thread]*caller{}
}

// await needs the lock.
func (cs *callers) await(done func() bool) {
	for cs.waiting++; !done(); {
		cs.quiet.Wait()
	}
	cs.waiting--
}

// finishCall needs the lock.
func (cs *callers) finishCall() {
	if cs.inProgress--; cs.waiting > 0 {
		cs.quiet.Broadcast()
	}
}

// close ends the API's threads, which have been abandoned.
func (cs *callers) close() {
	cs.lock.Lock()
	defer cs.lock.Unlock()
	cs.closed = true
	cs.await(func() bool { return cs.inProgress == 0 })
	for c := range cs.own {
		_ = c.Reclaim(&c.habit) // it has been abandoned
		c.stopWatching()
		c.Threads.Detach(c.Thread)
	}
	cs.own, cs.idle, cs.current = nil, nil, nil
}

// reservation is the value by which a context names a thread, under the key of the JVM.
type reservation struct {
	*caller
	number int
}

// borrow returns a thread that is running.
func (j *JVM) borrow(ctx context.Context) (*caller, error) {
	cs := &j.callers
	named, _ := ctx.Value(j).(reservation)
	cs.lock.Lock()
	if cs.closed {
		cs.lock.Unlock()
		return nil, j.whyOver()
	}
	c, released := named.caller, cs.released
	if c == nil || c.busy || c.reservation != named.number {
		if c = nil; len(cs.idle) > 0 {
			c, cs.idle = cs.idle[len(cs.idle)-1], cs.idle[:len(cs.idle)-1]
		}
	}
	if cs.inProgress++; c == nil {
		cs.made++
		number := cs.made
		cs.lock.Unlock()
		return j.newCaller(number)
	}
	c.busy, c.isAlone, cs.released = true, cs.inProgress == 1, nil
	cs.lock.Unlock()
	if c.Reclaim(&c.habit) != nil {
		c.giveBack()
		return nil, j.whyOver()
	}
	for _, root := range released {
		c.Arena.FreeRoot(root)
	}
	return c, nil
}

func (j *JVM) newCaller(number int) (*caller, error) {
	cs, parts := &j.callers, j.vm.parts
	t, err := parts.Threads.NewThread(0, true)
	c := &caller{Env: native.Env{Thread: t, Parts: parts}, jvm: j, busy: true}
	cs.lock.Lock()
	if err != nil {
		cs.finishCall()
		cs.lock.Unlock()
		return nil, c.foreignError(err)
	}
	cs.own[c], cs.current[t] = struct{}{}, c
	cs.lock.Unlock()
	parts.Threads.Attach(t)
	mark := t.HandleMark()
	if err = j.vm.runtime.BeginMainGroupThread(c.Env, fmt.Sprint("go-", number)); err == nil {
		_, err = j.calls.setContextLoader.Call(c.Env, native.Arg(core.HandleAt(&t.Object)), native.Arg(c.Arena.Handle(j.system.Object)))
	}
	if t.ReleaseHandles(mark); err != nil {
		err = c.goError(err)
		c.giveBack()
		return nil, err
	}
	c.isReady = true
	return c, nil
}

// giveBack ends a call, and the thread too if there are enough, or if it never became a Java thread.
func (c *caller) giveBack() {
	cs := &c.jvm.callers
	if c.habit.Fade(); c.isAlone {
		c.Lend(&c.habit)
	} else {
		c.StepOut()
	}
	cs.lock.Lock()
	defer cs.lock.Unlock()
	switch c.busy, c.ctx = false, nil; {
	case c.reserved:
	case c.isReady && len(cs.idle) < maxIdleCallers:
		cs.idle = append(cs.idle, c)
	default:
		delete(cs.own, c)
		delete(cs.current, c.Thread)
		cs.lock.Unlock()
		c.retire()
		cs.lock.Lock()
	}
	cs.finishCall()
}

func (c *caller) retire() {
	c.stopWatching()
	if c.Reclaim(&c.habit) == nil && c.isReady {
		c.jvm.vm.runtime.EndThread(c.Thread, nil)
	}
	c.Threads.Detach(c.Thread)
}

// do runs work on a Java thread, and turns what it throws into a Go error. Its handles last until it returns.
func (j *JVM) do(ctx context.Context, work func(*caller) error) (err error) {
	c, err := j.borrow(ctx)
	if err != nil {
		return err
	}
	sound := false
	defer func() {
		if !sound { // the arena is full, weft has panicked, or a Go function has ended the goroutine
			c.finishWatching()
			j.vm.ending.Fail(errUnwound)
			err = j.whyOver()
		}
		c.giveBack()
	}()
	defer j.vm.runtime.Recover(c.Thread)
	err = c.run(ctx, work)
	sound = true
	return err
}

var errUnwound = errors.New("a goroutine has ended, or panicked, in the middle of Java code")

func (c *caller) run(ctx context.Context, work func(*caller) error) error {
	mark := c.HandleMark()
	c.ctx = ctx
	err := c.startWatching()
	if err == nil {
		err = work(c)
	}
	canceled := c.finishWatching()
	if err != nil {
		if err = c.goError(err); canceled && !errors.Is(err, ctx.Err()) {
			err = fmt.Errorf("%w: %w", ctx.Err(), err)
		}
	}
	c.ReleaseHandles(mark)
	return err
}

// Attach returns a context whose calls all run on one Java thread, for code that keeps a lock or a ThreadLocal from one
// call to the next. A call that overlaps another gets a different thread, and so does any after detach.
func (j *JVM) Attach(ctx context.Context) (attached context.Context, detach func(), err error) {
	c, err := j.borrow(context.Background())
	if err != nil {
		return nil, nil, err
	}
	attached = c.reserve(ctx)
	c.giveBack()
	return attached, sync.OnceFunc(func() {
		cs := &j.callers
		cs.lock.Lock()
		defer cs.lock.Unlock()
		if c.unreserve(); !cs.closed {
			cs.idle = append(cs.idle, c)
		}
	}), nil
}

func (c *caller) reserve(ctx context.Context) context.Context {
	c.jvm.callers.lock.Lock()
	defer c.jvm.callers.lock.Unlock()
	c.reserved = true
	return context.WithValue(ctx, c.jvm, reservation{c, c.reservation})
}

// unreserve needs the lock, and waits for the call that may be using the thread.
func (c *caller) unreserve() {
	c.reservation++
	c.jvm.callers.await(func() bool { return !c.busy })
	c.reserved = false
}
