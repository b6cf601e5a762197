package management

import (
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/native"
)

const snapshotClass = "jdk/internal/vm/ThreadSnapshot"

// blockerType is an ordinal of ThreadSnapshot.BlockerLockType.
type blockerType = int32

const (
	parkBlocker blockerType = iota
	waitingToLock
	waitingOn
)

// bindSnapshots serves the thread dumps of JDK 25, which ask for one thread after another. A handshake
// suffices for each, so that a dump of a million virtual threads never stops the world.
func (b *beans) bindSnapshots(c *native.Class) {
	native.Func1(c.InSomeReleases(), "create", func(e native.Env, thread core.Handle) (core.Handle, error) {
		defer e.Heap.KeepClasses()()
		in := b.inspect(e, thread)
		if in == nil {
			return core.Handle{}, nil
		}
		return b.newSnapshot(e, in)
	})
}

// inspect returns nil for a thread that is not alive.
func (b *beans) inspect(e native.Env, thread core.Handle) *info {
	t, in := b.runtime.ThreadOf(e, thread), &info{thread: thread}
	// The handshake may run on the other thread, which must not touch the caller's handles.
	var roots []core.Root
	hold := func(object core.Ref) core.Handle {
		roots = append(roots, e.Arena.NewRoot(object))
		return e.Arena.Handle(roots[len(roots)-1])
	}
	alive := t != nil && e.Threads.Handshake(e.Thread, t, func() {
		status, awaited := t.Status(), t.Awaited
		for a, locked := range e.Machine.StackWithLocks(t) {
			for _, object := range slices.Backward(locked) {
				if object != awaited {
					in.monitors, in.depths = append(in.monitors, hold(object)), append(in.depths, int32(len(in.frames)))
				}
			}
			if !a.Method.Is(core.HiddenFrame) {
				in.frames = append(in.frames, a)
			}
		}
		if status == threads.Parked || status == threads.TimedParked {
			awaited = native.FieldOf[core.Ref]("java/lang/Thread", "parkBlocker").GetIn(e, t.Object)
		}
		in.state, in.awaited = int32(status), hold(awaited)
	})
	if !alive {
		return nil
	}
	in.awaited = e.NewHandle(in.awaited.Ref())
	for i, monitor := range in.monitors {
		in.monitors[i] = e.NewHandle(monitor.Ref())
	}
	for _, root := range roots {
		e.Arena.FreeRoot(root)
	}
	return in
}

func (b *beans) newSnapshot(e native.Env, in *info) (core.Handle, error) {
	const lockClass = snapshotClass + "$ThreadLock"
	class, err := e.Class(lockClass)
	if err != nil {
		return core.Handle{}, err
	}
	locks, err := e.NewArrayOf(class, len(in.monitors), func(i int) (core.Handle, error) {
		lock, err := e.NewObject(lockClass)
		if err == nil {
			native.FieldOf[int32](lockClass, "depth").Set(e, lock, in.depths[i])
			native.FieldOf[core.Handle](lockClass, "obj").Set(e, lock, in.monitors[i])
		}
		return lock, err
	})
	if err != nil {
		return core.Handle{}, err
	}
	trace, err := b.runtime.NewStackTrace(e, in.frames)
	if err != nil {
		return core.Handle{}, err
	}
	// This fills in the format of each element, which names its loader and module.
	if trace, err = native.MethodOf("java/lang/StackTraceElement", "of", "([Ljava/lang/StackTraceElement;)[Ljava/lang/StackTraceElement;").
		CallObject(e, native.Arg(trace)); err != nil {
		return core.Handle{}, err
	}
	made, err := e.NewObject(snapshotClass)
	if err != nil {
		return core.Handle{}, err
	}
	name := native.FieldOf[core.Handle]("java/lang/Thread", "name").Get(e, in.thread)
	for field, value := range map[string]core.Handle{"name": name, "stackTrace": trace, "locks": locks, "blockerObject": in.awaited} {
		native.FieldOf[core.Handle](snapshotClass, field).Set(e, made, value)
	}
	blocker := waitingOn
	switch threads.Status(in.state) {
	case threads.Parked, threads.TimedParked:
		blocker = parkBlocker
	case threads.Blocked, threads.Runnable:
		blocker = waitingToLock
	}
	native.FieldOf[int32](snapshotClass, "threadStatus").Set(e, made, in.state)
	native.FieldOf[blockerType](snapshotClass, "blockerTypeOrdinal").Set(e, made, blocker)
	return made, nil
}
