package lang

import (
	"errors"
	"fmt"
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader/jdk"
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/native"
)

const (
	groupClass     = "java/lang/ThreadGroup"
	normalPriority = 5
)

func (p *threadPeers) start(e native.Env, this core.Handle) error {
	if p.key.Get(e, this) != 0 {
		return illegalThreadStateException.New()
	}
	if _, err := p.run.Resolve(e); err != nil {
		return err
	}
	return e.Spawn(int(max(p.stackSize.Get(e, this), 0)), p.daemon.Get(e, this), threadTask{p}, func(t *threads.Thread) {
		if p.connect(p.env(t), this); e.Observer != nil {
			e.Observer.Starting(e.Thread, t)
		}
	})
}

// threadTask is the life of a thread that Java code has started. It implements [threads.Task].
type threadTask struct{ *threadPeers }

func (task threadTask) Begin(t *threads.Thread) error {
	defer task.Recover(t)
	e := task.env(t)
	run, err := task.run.Resolve(e)
	if err == nil && !task.wasStoppedEarly(t) {
		err = e.Machine.BeginOutermost(t, e.ClassOf(objectOf(t)).Select(run), core.RefSlot(t.Object))
	}
	return task.conclude(t, err)
}

func (task threadTask) Resume(t *threads.Thread, outcome error) error {
	defer task.Recover(t)
	return task.conclude(t, task.parts.Machine.Resume(t, outcome))
}

func (task threadTask) conclude(t *threads.Thread, err error) error {
	if !threads.IsUnwinding(err) {
		task.EndThread(t, err)
	}
	return err
}

// callTask is one call of a void method. It implements [threads.Task].
type callTask struct {
	*Runtime
	method *core.Method
	args   []core.Slot
}

func (task *callTask) Begin(t *threads.Thread) error {
	return task.parts.Machine.BeginOutermost(t, task.method, task.args...)
}

func (task *callTask) Resume(t *threads.Thread, outcome error) (err error) {
	err = threads.ErrAbandoned // if there is a panic to recover from
	defer task.Recover(t)
	return task.parts.Machine.Resume(t, outcome)
}

// CallOutermost is Env.Invoke of a void method, such as main, that the thread spends its life in. The
// thread has no frame yet, and waits as cheaply as those that Java code starts.
func (rt *Runtime) CallOutermost(e native.Env, method *core.Method, args ...native.Argument) error {
	return e.Roam(&callTask{rt, method, native.AppendSlots(nil, method, args)})
}

// connect makes a java.lang.Thread alive as e's thread.
func (p *threadPeers) connect(e native.Env, object core.Handle) {
	e.Object = object.Ref()
	p.key.Set(e, object, p.table.add(e.Thread))
	e.SetStatus(threads.Runnable)
}

// BeginMain makes the first thread groups, and the java.lang.Thread of e's thread.
func (rt *Runtime) BeginMain(e native.Env) error {
	p := rt.threads
	system, err := native.MethodOf(groupClass, "<init>", "()V").New(e)
	if err != nil {
		return err
	}
	name, err := e.NewString("main")
	if err != nil {
		return err
	}
	// The constructor that checks no permission, since there is no current thread to check.
	descriptor, args := "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V", []native.Argument{native.Arg(system), native.Arg(name)}
	if e.JDK.Release < jdk.Release25 {
		descriptor, args = "(Ljava/lang/Void;"+descriptor[1:], slices.Insert(args, 0, native.Arg(core.Handle{}))
	}
	main, err := native.MethodOf(groupClass, "<init>", descriptor).New(e, args...)
	if err != nil {
		return err
	}
	p.systemGroup, p.mainGroup = e.Arena.NewRoot(system.Ref()), e.Arena.NewRoot(main.Ref())
	e.Threads.SetPeer(p)
	return p.construct(e, p.mainGroup, "main") // System.initPhase1 adds it to its group
}

// construct gives e's thread a new java.lang.Thread, whose constructor takes the current thread for
// the parent: the object must already be current, and have a priority to inherit.
func (p *threadPeers) construct(e native.Env, group core.Root, name string) error {
	descriptor, javaName, err := "(Ljava/lang/ThreadGroup;Ljava/lang/Runnable;)V", core.Handle{}, error(nil) // which makes up a name
	if name != "" {
		descriptor = "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V"
		if javaName, err = e.NewString(name); err != nil {
			return err
		}
	}
	object, err := e.NewObject(threadClass)
	if err != nil {
		return err
	}
	heldFieldOf[int32]("priority").Set(e, object, normalPriority)
	p.daemon.Set(e, object, e.IsDaemon())
	p.connect(e, object)
	_, err = native.MethodOf(threadClass, "<init>", descriptor).
		Call(e, native.Arg(object), native.Arg(e.Arena.Handle(group)), native.Arg(javaName))
	p.daemon.Set(e, object, e.IsDaemon()) // again, for a constructor that has made a holder
	e.SetStatus(threads.Runnable)
	return err
}

// attach lets a thread that Java code did not start run Java code, until [Runtime.EndThread].
func (p *threadPeers) attach(e native.Env, group core.Root, name string) error {
	if err := p.construct(e, group, name); err != nil || e.JDK.Release > jdk.Release17 { // whose groups list no threads
		return err
	}
	_, err := native.MethodOf(groupClass, "add", "(Ljava/lang/Thread;)V").
		Call(e, native.Arg(e.Arena.Handle(group)), native.Arg(objectOf(e.Thread)))
	return err
}

// BeginMainGroupThread is like [Runtime.BeginThread], for a thread that runs the program's code.
func (rt *Runtime) BeginMainGroupThread(e native.Env, name string) error {
	return rt.threads.attach(e, rt.threads.mainGroup, name)
}

// BeginThread lets a thread of the VM's own run Java code, until [Runtime.EndThread].
func (rt *Runtime) BeginThread(e native.Env, name string) error {
	return rt.threads.attach(e, rt.threads.systemGroup, name)
}

// BeginAttached is like [Runtime.BeginThread], for a thread of the program's. Its group may be null and its name empty.
func (rt *Runtime) BeginAttached(e native.Env, group core.Handle, name string) error {
	if group.IsNull() {
		return rt.BeginMainGroupThread(e, name)
	}
	root := e.Arena.NewRoot(group.Ref())
	defer e.Arena.FreeRoot(root)
	return rt.threads.attach(e, root, name)
}

// EndThread ends the java.lang.Thread of t, whose code has returned with the given outcome: it reports
// an uncaught exception, and wakes those who wait in join.
func (rt *Runtime) EndThread(t *threads.Thread, outcome error) {
	p := rt.threads
	if err := p.end(p.env(t), outcome); err != nil && !errors.Is(err, threads.ErrAbandoned) {
		rt.host.Fail(err)
	}
}

func (p *threadPeers) end(e native.Env, outcome error) error {
	this := objectOf(e.Thread)
	if outcome != nil {
		if err := p.reportUncaught(e, outcome); err != nil {
			return err
		}
	}
	exit, err := p.exit.Resolve(e)
	if err == nil {
		_, err = e.Machine.Invoke(e.Thread, exit, this.Slot())
	}
	if err != nil {
		// As on HotSpot, a thread ends even if it cannot leave its group.
		if _, err := e.Machine.Throwable(e.Thread, err); err != nil {
			return err
		}
	}
	for locks := e.Locks(); len(locks) > 0; locks = e.Locks() { // which native code has left
		if err := e.Monitors.Exit(e.Thread, locks[len(locks)-1].Object); err != nil {
			return err
		}
	}
	if err := e.Monitors.Enter(e.Thread, this.Ref()); err != nil {
		return err
	}
	key := p.key.Get(e, this)
	p.observeEnd(e)
	e.SetStatus(threads.Terminated)
	p.key.Set(e, this, 0)
	p.table.remove(key)
	return errors.Join(e.Monitors.NotifyAll(e.Thread, this.Ref()), e.Monitors.Exit(e.Thread, this.Ref()))
}

func (p *threadPeers) reportUncaught(e native.Env, outcome error) error {
	defer e.ReleaseHandles(e.HandleMark())
	this := objectOf(e.Thread)
	thrown, err := e.Machine.Throwable(e.Thread, outcome)
	if err != nil {
		return err
	}
	if _, err = p.dispatchUncaught.Call(e, native.Arg(this), native.Arg(thrown)); err == nil {
		return nil
	}
	if thrown, err = e.Machine.Throwable(e.Thread, err); err != nil {
		return err
	}
	_, _ = fmt.Fprintf(e.Stdio[2], "\nException: %v thrown from the UncaughtExceptionHandler in thread \"%s\"\n",
		e.ClassOf(thrown), threadName(e, this))
	return nil
}

func threadName(e native.Env, thread core.Handle) string {
	if name := native.FieldOf[core.Ref](threadClass, "name").Get(e, thread); name != core.Null {
		return e.Loader.GoString(name)
	}
	return ""
}

// Shutdown is the last act of the main thread, after [Runtime.EndThread]. It waits for the other
// threads that are not daemons, and runs the shutdown hooks.
func (rt *Runtime) Shutdown(e native.Env) error {
	e.Object = core.Null
	if err := e.Threads.AwaitNonDaemons(e.Thread); err != nil {
		return err
	}
	shutdown := native.MethodOf("java/lang/Shutdown", "shutdown", "()V")
	err := rt.threads.attach(e, rt.threads.mainGroup, "DestroyJavaVM")
	if err == nil {
		_, err = shutdown.Call(e)
	}
	if core.IsJavaException(err) {
		return nil // the heap is still full; like HotSpot, leave without the hooks
	}
	return err
}
