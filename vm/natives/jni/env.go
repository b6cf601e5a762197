package jni

import (
	"errors"
	"runtime"

	"go.uber.org/atomic"
	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/foreign"
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/lang"
)

// osThread is the kernel's id of a thread.
type osThread int

// Env is a JNIEnv: one OS thread's way into one VM. It outlives the Java threads that use it in turn, so a
// library may keep it in a variable of the thread, as it may on HotSpot.
type Env struct {
	// C reads the first of these, and the shortcuts the rest.
	functions    core.Addr
	hasException bool
	state        *atomic.Uint32
	heap         core.Memory
	readField    core.Addr
	free         core.Addr

	// Env has a Thread only while a Java thread is tied to this one.
	native.Env
	rt       *Runtime
	address  core.Addr
	osThread osThread
	// Call is ready for the next call of C.
	Call foreign.Call

	isInC bool
	// isLasting says that the thread stays tied between calls, and isAttached that C has made it.
	isLasting, isAttached bool
	stackFloor            core.Addr
	visit
	locals
}

// visit describes the newest call of C that is in progress.
type visit struct {
	depth int
	habit *threads.Habit
	// stackTop is where C's stack reached at the latest callback, or zero if there is none in progress.
	stackTop core.Addr
}

// cStackReserve is the least of its stack with which C is called again from a callback.
const cStackReserve = 48 << 10

// Enter returns the Env through which t is about to call C. Each use ends with [Env.Leave].
func (rt *Runtime) Enter(t *threads.Thread) *Env {
	if e, isTied := t.Tie().(*Env); isTied {
		return e
	}
	return rt.tie(t)
}

func (rt *Runtime) tie(t *threads.Thread) *Env {
	// A library may keep state in the OS thread from one call to the next. Virtual threads, which are many,
	// are promised nothing of the kind.
	runtime.LockOSThread()
	e := rt.occupy(t)
	e.isLasting = t.SetTie(e) && !lang.IsVirtual(e.Env, core.HandleAt(&t.Object))
	return e
}

// Leave ends what [Runtime.Enter] began.
func (e *Env) Leave() {
	if !e.isLasting && e.depth == 0 {
		e.Untie()
	}
}

// Untie implements [threads.Tie].
func (e *Env) Untie() {
	e.SetTie(nil)
	e.rt.vacate(e)
	runtime.UnlockOSThread()
}

// occupy gives t the Env of the calling OS thread.
func (rt *Runtime) occupy(t *threads.Thread) *Env {
	id := osThread(unix.Gettid())
	rt.lock.Lock()
	defer rt.lock.Unlock()
	e := rt.envs[id]
	if e == nil || e.Thread != nil { // which then ended while attached, and left its id to this one
		e = &Env{
			functions: shared().env, readField: shared().readField, free: foreign.FreeFunction(),
			heap: rt.parts.Arena.Memory, rt: rt, osThread: id,
		}
		e.address, rt.envs[id] = foreign.Share(e), e
	}
	e.Env, e.state = native.Env{Thread: t, Parts: rt.parts}, t.StateWord()
	return e
}

func (rt *Runtime) vacate(e *Env) {
	rt.lock.Lock()
	defer rt.lock.Unlock()
	if e.Thread = nil; e.isAttached {
		delete(rt.envs, e.osThread)
		foreign.Unshare(e.address)
	}
}

// current returns the Env of the calling OS thread, or nil if that is no Java thread.
func (rt *Runtime) current() *Env {
	id := osThread(unix.Gettid())
	rt.lock.Lock()
	defer rt.lock.Unlock()
	if e := rt.envs[id]; e != nil && e.Thread != nil {
		return e
	}
	return nil
}

// Invoke makes e.Call. An exception that C leaves pending is not its result.
func (e *Env) Invoke(habit *threads.Habit) error {
	outer, err := e.depart(habit)
	if err != nil {
		return err
	}
	e.Call.Invoke()
	return e.arrive(outer)
}

// depart and arrive surround a call of C.
func (e *Env) depart(habit *threads.Habit) (outer visit, err error) {
	if outer = e.visit; outer.stackTop != 0 && e.isStackSpent() {
		return outer, core.StackOverflowError.New()
	}
	e.habit = habit
	e.depth++
	habit.Fade()
	e.toC()
	return outer, nil
}

func (e *Env) arrive(outer visit) error {
	err := e.fromC()
	e.visit = outer
	return err
}

func (e *Env) isStackSpent() bool {
	if e.stackFloor == 0 {
		e.stackFloor = foreign.StackFloor()
	}
	return e.stackTop-e.stackFloor < cStackReserve // a coroutine's stack lies elsewhere, and passes
}

func (e *Env) toC() {
	if order := e.rt.Order; order != nil {
		order.Sending(e.Thread)
	}
	e.hasException, e.isInC = e.Pending != core.Null, true
	e.Lend(e.habit)
}

func (e *Env) fromC() error {
	err := e.Reclaim(e.habit)
	e.isInC = false
	if order := e.rt.Order; order != nil {
		order.Received(e.Thread)
	}
	return err
}

// beginCallback lets the thread run Java code for the C function whose frame is f, until [Env.endCallback].
func (e *Env) beginCallback(f *foreign.Frame) error {
	if e.stackTop = core.AddrOf(f); e.depth == 0 {
		e.habit.Fade()
	}
	return e.fromC()
}

// endCallback prepares the return to C. It makes a Java exception pending, and does not return from any other error.
func (e *Env) endCallback(err error) {
	if err != nil {
		e.raise(err)
	}
	e.toC()
}

func (e *Env) raise(err error) {
	mark := e.HandleMark()
	thrown, err := e.Machine.Throwable(e.Thread, err)
	if err != nil {
		e.stop(err)
	}
	e.Pending = thrown.Ref()
	e.ReleaseHandles(mark)
}

// stop ends the program unless that is under way, and keeps the thread from returning to C.
func (e *Env) stop(cause error) {
	if !errors.Is(cause, threads.ErrAbandoned) {
		e.rt.Host.Fail(cause)
	}
	e.Retire()
}
