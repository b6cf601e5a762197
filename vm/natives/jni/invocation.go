package jni

import (
	"errors"
	"fmt"
	"slices"

	"go.uber.org/atomic"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader/jdk"
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/foreign"
	"github.com/weft-jvm/weft/vm/native"
)

// javaVM is a JavaVM. It outlives its VM, since a library may keep it.
type javaVM struct {
	functions core.Addr
	runtime   atomic.Pointer[Runtime]
}

// invocation is a function of struct JNIInvokeInterface_.
type invocation func(*Runtime, *foreign.Frame) status

func invocationFunctions() []invocation {
	destroyJavaVM := func(*Runtime, *foreign.Frame) status { return failed } // whoever has made the VM ends it
	return []invocation{destroyJavaVM, attachCurrentThread(false), detachCurrentThread, getEnv, attachCurrentThread(true)}
}

func (fn invocation) serve(f *foreign.Frame) {
	result := failed
	if rt := foreign.Shared[javaVM](core.Addr(f.Ints[0])).runtime.Load(); rt != nil {
		result = fn(rt, f)
	}
	f.Return(uint64(result.slot()))
}

// version is a JNI_VERSION.
type version int32

const (
	version1_1 version = 0x10001
	version1_8 version = 0x10008
)

func (rt *Runtime) versions() []version {
	all := []version{version1_1, 0x10002, 0x10004, 0x10006, version1_8, 9 << 16, 10 << 16}
	if rt.parts.JDK.Release >= jdk.Release21 {
		all = append(all, 19<<16, 20<<16, 21<<16)
	}
	if rt.parts.JDK.Release >= jdk.Release25 {
		all = append(all, 24<<16)
	}
	return all
}

func (rt *Runtime) supports(v version) bool { return slices.Contains(rt.versions(), v) }

func getVersion(r request) (core.Slot, error) { return core.Slot(slices.Max(r.rt.versions())), nil }

func getJavaVM(r request) (core.Slot, error) {
	*core.At[uintptr](r.pointer(1)) = r.rt.javaVM.Load()
	return ok.slot(), nil
}

func getEnv(rt *Runtime, f *foreign.Frame) status {
	result := core.At[core.Addr](core.Addr(f.Ints[1]))
	*result = 0
	switch e := rt.current(); {
	case e == nil:
		return detached
	case !rt.supports(version(f.Ints[2])):
		return wrongVersion
	default:
		*result = e.address
		return ok
	}
}

// attachArguments is a JavaVMAttachArgs.
type attachArguments struct {
	version version
	name    core.Addr
	group   jobject
}

func attachCurrentThread(isDaemon bool) invocation {
	return func(rt *Runtime, f *foreign.Frame) status {
		var args attachArguments
		if given := core.Addr(f.Ints[2]); given != 0 && rt.supports(core.At[attachArguments](given).version) {
			args = *core.At[attachArguments](given)
		}
		e, _, err := rt.attach(f, isDaemon, args)
		if err != nil {
			return failed
		}
		*core.At[core.Addr](core.Addr(f.Ints[1])) = e.address
		return ok
	}
}

// attach makes the calling OS thread a Java thread, unless it is one. It returns with the thread in C.
func (rt *Runtime) attach(f *foreign.Frame, isDaemon bool, args attachArguments) (e *Env, isNew bool, err error) {
	if e = rt.current(); e != nil {
		return e, false, nil
	}
	t, err := rt.parts.Threads.NewThread(0, isDaemon)
	if err != nil {
		return nil, false, err
	}
	rt.parts.Threads.Attach(t)
	e = rt.occupy(t)
	defer e.recover()
	e.isAttached, e.isLasting, e.habit, e.stackTop = true, true, threads.WaitingHabit(), core.AddrOf(f)
	t.SetTie(e)
	if order := rt.Order; order != nil {
		order.Received(t)
	}
	mark := t.HandleMark()
	if err = rt.Lang.BeginAttached(e.Env, e.NewHandle(e.resolve(args.group)), foreign.GoString(args.name)); err != nil {
		e.detach()
		return nil, false, err
	}
	t.ReleaseHandles(mark)
	e.toC()
	return e, true, nil
}

// Callback adapts a function that runs Java code for C with no JNIEnv, and must not throw. A thread that is
// not attached becomes a daemon for the rest of its life.
func (rt *Runtime) Callback(run func(native.Env, *foreign.Frame) error) foreign.Callback {
	body := func(r request) (core.Slot, error) { return 0, run(r.Env.Env, r.frame) }
	return func(f *foreign.Frame) {
		e, isNew, err := rt.attach(f, true, attachArguments{})
		if isNew {
			err = foreign.AtThreadExit(func() { detachCurrentThread(rt, nil) })
		}
		if err == nil && !e.isInC {
			err = errors.New("the function was said to be critical")
		}
		if err != nil {
			rt.Host.Fail(fmt.Errorf("native code cannot call back: %w", err))
			select {}
		}
		defer e.recover()
		if err = e.beginCallback(f); err == nil {
			_, err = e.shielded(body, f)
		}
		if core.IsJavaException(err) {
			e.raise(err)
			err = e.fatal("An upcall from native code has thrown " + e.Arena.ClassOf(e.Pending).String())
		}
		e.endCallback(err)
	}
}

func detachCurrentThread(rt *Runtime, _ *foreign.Frame) status {
	e := rt.current()
	switch {
	case e == nil:
		return ok
	case !e.isAttached || e.depth > 0:
		return failed
	}
	defer e.recover()
	if err := e.fromC(); err != nil && !core.IsJavaException(err) {
		e.stop(err)
	}
	e.detach()
	return ok
}

func (e *Env) detach() {
	t := e.Thread
	var outcome error
	if t.Pending != core.Null {
		outcome = core.ErrPending
	}
	if t.Object != core.Null {
		e.rt.Lang.EndThread(t, outcome)
	}
	if order := e.rt.Order; order != nil {
		order.Sending(t)
	}
	t.SetTie(nil)
	e.rt.vacate(e)
	e.Threads.Detach(t)
}
