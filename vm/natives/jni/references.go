package jni

import (
	"sync"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/foreign"
)

// jobject is the address of a place that the collector keeps up to date, and its kind in the two low bits:
//
//	local    one of the thread's handles, or an argument of the native method
//	global   an entry of the root table
//	weak     an entry of weakReferences
//	class    the root of a static native method's class, which passes for a local reference
type jobject core.Addr

const (
	localTag jobject = iota
	globalTag
	weakTag
	classTag
	tagMask = 3
)

func (o jobject) place() *core.Ref { return foreign.Shared[core.Ref](core.Addr(o &^ tagMask)) }

// peek is for a comparison: it does not tell a concurrent collector that the object is in use.
func (o jobject) peek() core.Ref {
	if o == 0 {
		return core.Null
	}
	return *o.place()
}

// resolve reads a reference of any kind.
func (e *Env) resolve(o jobject) core.Ref {
	if o&tagMask == weakTag {
		e.Heap.Shade(o.peek())
	}
	return o.peek()
}

// locals arranges the thread's handles in frames, and uses those again that C has deleted.
type locals struct {
	frames []localFrame
	// deleted has the places of each frame in turn.
	deleted []jobject
	scope
}

// scope is where the entries of the newest call of C start.
type scope struct{ firstFrame, firstDeleted int }

// localFrame is what popping a frame restores.
type localFrame struct {
	handles      threads.HandleMark
	firstDeleted int
}

func (e *Env) newLocal(r core.Ref) jobject {
	last := len(e.deleted) - 1
	switch {
	case r == core.Null:
		return 0
	case last < e.firstDeleted:
		return jobject(e.NewHandle(r).Addr())
	default:
		o := e.deleted[last]
		e.deleted, *o.place() = e.deleted[:last], r
		return o
	}
}

func (e *Env) deleteLocal(o jobject) {
	if o&tagMask == localTag && e.resolve(o) != core.Null {
		*o.place() = core.Null
		e.deleted = append(e.deleted, o)
	}
}

func (e *Env) pushFrame() {
	e.frames = append(e.frames, localFrame{e.HandleMark(), e.firstDeleted})
	e.firstDeleted = len(e.deleted)
}

func (e *Env) popFrame() {
	f := e.frames[len(e.frames)-1]
	e.ReleaseHandles(f.handles)
	e.frames, e.deleted, e.firstDeleted = e.frames[:len(e.frames)-1], e.deleted[:e.firstDeleted], f.firstDeleted
}

// beginCall returns the argument of endCall. The native method's own frame releases the handles.
func (l *locals) beginCall() (outer scope) {
	outer, l.scope = l.scope, scope{len(l.frames), len(l.deleted)}
	return outer
}

func (l *locals) endCall(outer scope) {
	if len(l.frames) > l.firstFrame {
		l.frames, l.firstDeleted = l.frames[:l.firstFrame], l.frames[l.firstFrame].firstDeleted
	}
	l.deleted, l.scope = l.deleted[:l.firstDeleted], outer
}

// mostLocals is HotSpot's limit on what may be asked for. Neither limits what is made.
const mostLocals = 1 << 16

func ensureLocalCapacity(r request) (core.Slot, error) {
	if n := r.int(1); n < 0 || n > mostLocals {
		return failed.slot(), nil
	}
	return ok.slot(), nil
}

func pushLocalFrame(r request) (core.Slot, error) {
	result, err := ensureLocalCapacity(r)
	if result == ok.slot() {
		r.pushFrame()
	}
	return result, err
}

func popLocalFrame(r request) (core.Slot, error) {
	survivor := r.ref(1)
	if len(r.frames) > r.firstFrame {
		r.popFrame()
	}
	return core.RefSlot(survivor), nil
}

func newLocalRef(r request) (core.Slot, error) { return core.RefSlot(r.ref(1)), nil }

func deleteLocalRef(r request) (core.Slot, error) {
	r.deleteLocal(r.jobject(1))
	return 0, nil
}

func newGlobalRef(r request) (core.Slot, error) {
	object := r.ref(1)
	if object == core.Null {
		return 0, nil
	}
	return core.Slot(jobject(r.Arena.Addr(core.Offset(r.Arena.NewRoot(object)))) | globalTag), nil
}

func deleteGlobalRef(r request) (core.Slot, error) {
	if o := r.jobject(1); o&tagMask == globalTag && *o.place() != core.Null {
		r.Arena.FreeRoot(core.Root(r.Arena.Offset(core.Addr(o &^ tagMask))))
	}
	return 0, nil
}

func newWeakGlobalRef(r request) (core.Slot, error) {
	object := r.ref(1)
	if object == core.Null {
		return 0, nil
	}
	return core.Slot(r.rt.weak.add(object)), nil
}

func deleteWeakGlobalRef(r request) (core.Slot, error) {
	if o := r.jobject(1); o&tagMask == weakTag {
		r.rt.weak.remove(o)
	}
	return 0, nil
}

func isSameObject(r request) (core.Slot, error) {
	return core.BoolSlot(r.jobject(1).peek() == r.jobject(2).peek()), nil
}

func getObjectRefType(r request) (core.Slot, error) {
	if o := r.jobject(1); o != 0 {
		return core.Slot(o&tagMask%classTag + 1), nil
	}
	return 0, nil
}

// weakReferences implements [heap.WeakTable]. Like a phantom reference, an entry outlasts finalization.
type weakReferences struct {
	lock   sync.Mutex
	chunks []*[256]core.Ref
	free   []jobject
}

func (w *weakReferences) add(r core.Ref) jobject {
	w.lock.Lock()
	defer w.lock.Unlock()
	if len(w.free) == 0 {
		chunk := new([256]core.Ref)
		w.chunks = append(w.chunks, chunk)
		for i := range chunk {
			w.free = append(w.free, jobject(core.HandleAt(&chunk[i]).Addr())|weakTag)
		}
	}
	o := w.free[len(w.free)-1]
	w.free, *o.place() = w.free[:len(w.free)-1], r
	return o
}

func (w *weakReferences) remove(o jobject) {
	w.lock.Lock()
	defer w.lock.Unlock()
	w.free, *o.place() = append(w.free, o), core.Null
}

func (*weakReferences) BeforeCollection() {}

func (w *weakReferences) Sweep(forward func(core.Ref) core.Ref) {
	for _, chunk := range w.chunks {
		for i, r := range chunk {
			if r != core.Null {
				chunk[i] = forward(r)
			}
		}
	}
}
