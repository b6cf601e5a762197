package management

import (
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/interp"
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/diag/snapshot"
	"github.com/weft-jvm/weft/vm/native"
)

const (
	infoClass = "java/lang/management/ThreadInfo"
	// The bits of ThreadInfo's state that isSuspended and isInNative read.
	suspended, inNative = 0x100000, 0x400000
)

// request says what a ThreadInfo is to hold.
type request struct {
	ids                     []int64 // nil for all threads
	depth                   int     // negative for whole stacks
	monitors, synchronizers bool
}

// info is the makings of a ThreadInfo. Its handles outlast the snapshot's references.
type info struct {
	thread, awaited, owner  core.Handle
	state                   int32
	contention              threads.Contention
	frames                  []interp.Activation
	monitors, synchronizers []core.Handle
	depths                  []int32 // of the frame that holds each monitor
}

func (b *beans) bindInfo(c *native.Class) {
	constructor := native.MethodOf(infoClass, "<init>",
		"(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ[Ljava/lang/StackTraceElement;[Ljava/lang/Object;[I[Ljava/lang/Object;)V")
	describe := func(e native.Env, r request) (core.Handle, error) {
		class, err := e.Class(infoClass)
		if err != nil {
			return core.Handle{}, err
		}
		defer e.Heap.KeepClasses()()
		infos := gather(e, r)
		return e.NewArrayOf(class, len(infos), func(i int) (core.Handle, error) { return b.construct(e, constructor, infos[i]) })
	}
	native.Proc3(c, "getThreadInfo1", func(e native.Env, ids core.Handle, depth int32, result core.Handle) error {
		infos, err := describe(e, request{ids: longsOf(e, ids), depth: int(depth)})
		if err != nil {
			return err
		}
		return e.Heap.ArrayCopy(infos.Ref(), 0, result.Ref(), 0, int32(e.Length(ids)))
	})
	native.Func4(c, "dumpThreads0", func(e native.Env, ids core.Handle, monitors, synchronizers bool, depth int32) (core.Handle, error) {
		r := request{depth: int(depth), monitors: monitors, synchronizers: synchronizers}
		if !ids.IsNull() {
			r.ids = append([]int64{}, longsOf(e, ids)...)
		}
		return describe(e, r)
	})
}

// gather gives nil for a thread that is not alive.
func gather(e native.Env, r request) (infos []*info) {
	snapshot.Stop(e, "thread info", func(s *snapshot.Snapshot) {
		if r.synchronizers {
			s.ReadSynchronizers()
		}
		wanted := platformThreads(s)
		if r.ids != nil {
			wanted = withIDs(s, r.ids)
		}
		infos = make([]*info, len(wanted))
		for i, t := range wanted {
			if t != nil {
				infos[i] = infoOf(e, s, t, r)
			}
		}
	})
	return infos
}

func infoOf(e native.Env, s *snapshot.Snapshot, t *snapshot.Thread, r request) *info {
	in := &info{thread: e.NewHandle(t.Object), awaited: e.NewHandle(t.Awaited.Ref), state: int32(t.Status), contention: t.VM.Contention()}
	if t.Status == threads.Runnable && t.Waiting > 0 && t.Suspension != threads.ForThreads {
		in.state |= inNative
	}
	if t.VM.IsSuspended() {
		in.state |= suspended
	}
	if t.IsParked() { // the owner may have ended
		in.owner = e.NewHandle(s.SynchronizerOwner(t.Awaited.Ref))
	} else if owner := s.Obstacle(t); owner != nil {
		in.owner = e.NewHandle(owner.Object)
	}
	if r.depth != 0 {
		s.ReadStack(t)
	}
	for depth, f := range t.Frames {
		if depth == r.depth {
			break
		}
		in.frames = append(in.frames, interp.Activation(f.Site))
		for _, object := range slices.Backward(f.Locked) {
			if r.monitors && s.MonitorOwner(object.Ref) == t {
				in.monitors, in.depths = append(in.monitors, e.NewHandle(object.Ref)), append(in.depths, int32(depth))
			}
		}
	}
	for _, object := range t.Synchronizers {
		in.synchronizers = append(in.synchronizers, e.NewHandle(object.Ref))
	}
	return in
}

func (b *beans) construct(e native.Env, constructor *native.Method, in *info) (core.Handle, error) {
	if in == nil {
		return core.Handle{}, nil
	}
	trace, err := b.runtime.NewStackTrace(e, in.frames)
	if err != nil {
		return core.Handle{}, err
	}
	monitors, err := newArray(e, "java/lang/Object", in.monitors)
	if err != nil {
		return core.Handle{}, err
	}
	synchronizers, err := newArray(e, "java/lang/Object", in.synchronizers)
	if err != nil {
		return core.Handle{}, err
	}
	depths, err := e.NewPrimitiveArray(core.Int, len(in.depths))
	if err != nil {
		return core.Handle{}, err
	}
	copy(heap.Elements[int32](e.Heap, depths.Ref()), in.depths)
	blocked, waited := int64(-1), int64(-1)
	if e.Threads.TimesContention() {
		blocked, waited = in.contention.Blocked.Milliseconds(), in.contention.Waited.Milliseconds()
	}
	return constructor.New(e, native.Arg(in.thread), native.Arg(in.state), native.Arg(in.awaited), native.Arg(in.owner),
		native.Arg(in.contention.Blocks), native.Arg(blocked), native.Arg(in.contention.Waits), native.Arg(waited),
		native.Arg(trace), native.Arg(monitors), native.Arg(depths), native.Arg(synchronizers))
}
