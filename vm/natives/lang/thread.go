package lang

import (
	"time"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/jmm"
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/native"
)

const (
	threadClass = "java/lang/Thread"

	illegalThreadStateException core.ExceptionClass = "java/lang/IllegalThreadStateException"
)

// threadPeers ties each thread to its java.lang.Thread. It implements [threads.Peer].
type threadPeers struct {
	*Runtime
	table threadTable

	key         *native.Field[threadKey]
	interrupted *native.Field[bool]
	stillborn   *native.Field[bool]
	status      heldField[int32]
	stackSize   heldField[int64]
	daemon      heldField[bool]

	run, exit, dispatchUncaught *native.Method

	mainGroup, systemGroup core.Root
}

func newThreadPeers(rt *Runtime) *threadPeers {
	return &threadPeers{
		Runtime:          rt,
		key:              native.FieldOf[threadKey](threadClass, "eetop"),
		status:           heldFieldOf[int32]("threadStatus"),
		stackSize:        heldFieldOf[int64]("stackSize"),
		daemon:           heldFieldOf[bool]("daemon"),
		interrupted:      native.FieldOf[bool](threadClass, "interrupted"),
		stillborn:        native.FieldOf[bool](threadClass, "stillborn"),
		run:              native.MethodOf(threadClass, "run", "()V"),
		exit:             native.MethodOf(threadClass, "exit", "()V"),
		dispatchUncaught: native.MethodOf(threadClass, "dispatchUncaughtException", "(Ljava/lang/Throwable;)V"),
	}
}

// objectOf returns the java.lang.Thread of a thread that is the caller, or is stopped.
func objectOf(t *threads.Thread) core.Handle { return core.HandleAt(&t.Object) }

func (p *threadPeers) env(t *threads.Thread) native.Env { return native.Env{Thread: t, Parts: p.parts} }

// find returns the thread of a java.lang.Thread, or nil if it is not alive.
func (p *threadPeers) find(e native.Env, object core.Handle) *threads.Thread {
	return p.table.find(p.key.Get(e, object))
}

// ThreadOf returns the thread of a java.lang.Thread, or nil if it is not alive.
func (rt *Runtime) ThreadOf(e native.Env, object core.Handle) *threads.Thread {
	return rt.threads.find(e, object)
}

// Interrupted implements [threads.Peer].
func (p *threadPeers) Interrupted(t *threads.Thread, clear bool) bool {
	set := p.interrupted.Get(p.env(t), objectOf(t))
	if o := p.parts.Observer; set && o != nil {
		o.Consumed(t, t.Object, p.interrupted.Record(p.env(t), objectOf(t)))
	}
	if set && clear {
		p.interrupted.Set(p.env(t), objectOf(t), false)
	}
	return set
}

// SetStatus implements [threads.Peer].
func (p *threadPeers) SetStatus(t *threads.Thread, s threads.Status) {
	// No protocol needs the full fence of a volatile store, which every wait would pay twice.
	e := p.env(t)
	if field, holder := p.status.locate(e, objectOf(t)); holder != core.Null {
		jmm.Store(e.Heap, holder, int64(field.Record(e, core.HandleAt(&holder)).Offset), core.Int, jmm.Release, core.IntSlot(int32(s)))
	}
}

func (p *threadPeers) bindThread(c *native.Class) {
	// A goroutine has no priority and no name, and only Windows has an interrupt event.
	c.Nothing("registerNatives", "setPriority0", "setNativeName", "clearInterruptEvent")
	native.Func0(c, "currentThread", func(e native.Env) (core.Ref, error) { return e.Object, nil })
	native.Proc0(c, "yield", func(e native.Env) error { return e.UnwindOrFinish(e.BeginYield()) })
	native.Proc1(c, "sleep(J)V", func(e native.Env, millis int64) error {
		if millis < 0 {
			return core.IllegalArgumentException.Errorf("timeout value is negative")
		}
		return e.UnwindOrFinish(e.BeginSleep(threads.Millis(millis)))
	})
	native.Proc1(c, "start0", p.start)
	native.Proc1(c, "interrupt0", func(e native.Env, this core.Handle) error {
		if t := p.find(e, this); t != nil {
			t.Interrupt()
		}
		return nil
	})
	native.Func1(c, "holdsLock", func(e native.Env, object core.Handle) (bool, error) {
		if object.IsNull() {
			return false, core.NullPointerException.New()
		}
		return e.Monitors.Holds(e.Thread, object.Ref()), nil
	})
	p.bindLaterThread(c.InSomeReleases())
	native.Func0(c, "getThreads", p.liveThreads)
	native.Func1(c, "dumpThreads", p.stackTraces)
	p.bindStopping(c.InSomeReleases())
}

func (p *threadPeers) bindParking(c *native.Class) {
	native.Proc2(c, "unpark", func(e native.Env, _, thread core.Handle) error {
		if thread.IsNull() {
			return nil
		}
		if t := p.find(e, thread); t != nil {
			e.UnparkNext(t)
		}
		return nil
	})
	native.Proc3(c, "park", func(e native.Env, _ core.Handle, isAbsolute bool, when int64) error {
		deadline := threads.Never
		if isAbsolute {
			deadline = e.Threads.After(threads.Millis(max(when, 0) - e.Threads.Clock().Now().UnixMilli()))
		} else if when != 0 {
			deadline = e.Threads.After(time.Duration(max(when, 0)))
		}
		return e.UnwindOrFinish(e.BeginPark(deadline))
	})
}

func (p *threadPeers) liveThreads(e native.Env) (core.Handle, error) {
	class, err := e.Class(threadClass)
	if err != nil {
		return core.Handle{}, err
	}
	var live []core.Handle
	withVirtual := isListingRootContainer(e)
	e.Threads.StopTheWorld(e.Thread, "list threads", func(world *threads.World) {
		for t := range world.All() {
			if t.Object != core.Null && p.find(e, objectOf(t)) == t && (withVirtual || !IsVirtual(e, objectOf(t))) {
				live = append(live, e.NewHandle(t.Object))
			}
		}
	})
	return e.NewArrayOf(class, len(live), func(i int) (core.Handle, error) { return live[i], nil })
}

// stackTraces gives each thread's trace, or null for one that is not alive.
func (p *threadPeers) stackTraces(e native.Env, objects core.Handle) (core.Handle, error) {
	element, err := e.Class(elementClass)
	if err != nil {
		return core.Handle{}, err
	}
	trace, err := e.Loader.ArrayOf(e.Thread, element)
	if err != nil {
		return core.Handle{}, err
	}
	return e.NewArrayOf(trace, e.Length(objects), func(i int) (core.Handle, error) { return p.stackTrace(e, e.Element(objects, i)) })
}

func (p *threadPeers) stackTrace(e native.Env, thread core.Handle) (core.Handle, error) {
	defer e.Heap.KeepClasses()()
	var frames []frame
	t := p.find(e, thread)
	if t == nil || !e.Threads.Handshake(e.Thread, t, func() { frames = newRecorder(p.traces.maxDepth).record(e.Machine, t, nil) }) {
		return core.Handle{}, nil
	}
	return p.traces.newElements(e, frames)
}
