// Package snapshot copies what a stopped world's threads are doing into plain data, from which the
// thread dump, the search for hangs and ThreadMXBean all draw their answers.
//
// Invariants:
//   - Nothing here runs Java code or allocates an object, so it works in a program that is stuck or
//     out of memory, and on a goroutine that is no Java thread.
//   - The methods of [Snapshot] and [Heap] are called, and a [core.Ref] is followed, only while the
//     world is stopped. Everything else stays valid afterwards.
package snapshot

import (
	"fmt"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/native"
)

const (
	threadClass = "java/lang/Thread"
	// holderClass has some of Thread's fields from JDK 19 on.
	holderClass  = "java/lang/Thread$FieldHolder"
	virtualClass = "java/lang/BaseVirtualThread"
)

// Snapshot is the Java threads of one VM at one moment.
type Snapshot struct {
	// Threads lists those that are alive, oldest first.
	Threads []*Thread
	Heap    Heap

	parts    *native.Parts
	world    *threads.World
	byObject map[core.Ref]*Thread
	owners   map[core.Ref]*Thread // of monitors; nil until needed
}

// Thread is one Java thread.
type Thread struct {
	VM     *threads.Thread
	Object core.Ref
	// ID is what Thread.getId returns.
	ID        int64
	Name      string
	Priority  int
	IsVirtual bool
	StackTop  core.Addr

	Status     threads.Status
	Suspension threads.Suspension
	threads.Usage
	// Awaited is the monitor that the thread is blocked on or waits on, or the blocker that it parks for.
	Awaited Object
	// AwaitedClass is being initialised by another thread.
	AwaitedClass *core.Class

	// Frames is filled by [Snapshot.ReadStack], and Synchronizers by [Snapshot.ReadSynchronizers].
	Frames        []Frame
	Synchronizers []Object
}

// IsParked reports whether the thread is in LockSupport.park.
func (t *Thread) IsParked() bool {
	return t.Status == threads.Parked || t.Status == threads.TimedParked
}

// IsInWait reports whether the thread is in Object.wait, and has not been notified.
func (t *Thread) IsInWait() bool {
	return t.Status == threads.Waiting || t.Status == threads.TimedWaiting
}

// Object names an object. The zero Object is null.
type Object struct {
	Ref     core.Ref
	Address core.Addr
	Class   *core.Class
	// Mirrored is the class that a java.lang.Class stands for.
	Mirrored *core.Class
}

// IsNull reports whether there is no object.
func (o Object) IsNull() bool { return o.Ref == core.Null }

// Type says what the object is, as in "a java.lang.Class for Account".
func (o Object) Type() string {
	if o.Mirrored != nil {
		return "a java.lang.Class for " + ClassName(o.Mirrored)
	}
	return "a " + ClassName(o.Class)
}

// String names the object as a thread dump does.
func (o Object) String() string { return fmt.Sprintf("<0x%016x> (%s)", uint64(o.Address), o.Type()) }

// Stop stops the world, and gives fn a snapshot of it.
func Stop(e native.Env, cause string, fn func(*Snapshot)) {
	e.Threads.StopTheWorld(e.Thread, cause, func(world *threads.World) { fn(Take(e.Parts, world)) })
}

// Take lists the threads of a stopped world, without their stacks.
func Take(parts *native.Parts, world *threads.World) *Snapshot {
	s := &Snapshot{Heap: newHeap(parts), parts: parts, world: world}
	var live []*threads.Thread
	for t := range world.All() {
		if t.Object != core.Null && t.Status() != threads.Terminated {
			live = append(live, t)
		}
	}
	all := make([]Thread, len(live))
	s.Threads, s.byObject = make([]*Thread, len(live)), make(map[core.Ref]*Thread, len(live))
	for i, usage := range parts.Threads.Usage(live...) {
		all[i] = s.describe(live[i], usage)
		s.Threads[i], s.byObject[live[i].Object] = &all[i], &all[i]
	}
	return s
}

func (s *Snapshot) describe(vm *threads.Thread, usage threads.Usage) Thread {
	h := s.Heap
	t := Thread{
		VM: vm, Object: vm.Object, StackTop: vm.SP, Status: vm.Status(), Suspension: vm.Suspension(), Usage: usage,
		ID: h.Int(vm.Object, threadClass, "tid"), Name: h.ThreadName(vm.Object), IsVirtual: h.Is(vm.Object, virtualClass),
	}
	if id := vm.AwaitedClass(); id != 0 {
		t.AwaitedClass = s.parts.Arena.Class(id)
	}
	if t.Priority = int(h.Int(vm.Object, threadClass, "priority")); t.Priority == 0 {
		t.Priority = int(h.Int(h.Ref(vm.Object, threadClass, "holder"), holderClass, "priority"))
	}
	if t.IsParked() {
		t.Awaited = h.Describe(h.Ref(vm.Object, threadClass, "parkBlocker"))
	} else if t.IsInWait() || t.Status == threads.Blocked {
		t.Awaited = h.Describe(vm.Awaited)
	}
	return t
}

// ThreadOf returns the thread of a java.lang.Thread, or nil if that is not alive.
func (s *Snapshot) ThreadOf(object core.Ref) *Thread { return s.byObject[object] }

// Initializer returns the thread that is initialising a class, or nil.
func (s *Snapshot) Initializer(c *core.Class) *Thread {
	if t := s.parts.Threads.Lookup(core.ThreadID(c.Initializer.Load())); t != nil {
		return s.ThreadOf(t.Object)
	}
	return nil
}

// MonitorOwner returns the thread that holds an object's monitor, or nil. It reads the lock stacks
// and the frames, which say so in every state of the lock.
func (s *Snapshot) MonitorOwner(object core.Ref) *Thread {
	if s.owners == nil {
		s.owners = make(map[core.Ref]*Thread)
		for _, t := range s.Threads {
			s.parts.Machine.UnrecordedLocks(t.VM, func(held core.Ref) { s.owners[held] = t })
			for _, record := range t.VM.Locks() {
				if record.Object != t.Awaited.Ref || t.IsParked() { // wait keeps its records
					s.owners[record.Object] = t
				}
			}
		}
	}
	return s.owners[object]
}

// SynchronizerOwner returns the java.lang.Thread that owns a lock of java.util.concurrent. It returns
// null for any other object.
func (s *Snapshot) SynchronizerOwner(object core.Ref) core.Ref {
	return s.Heap.Ref(object, loader.OwnableName, "exclusiveOwnerThread")
}

// Obstacle returns the live thread that holds the monitor or the synchronizer that t awaits, or nil.
func (s *Snapshot) Obstacle(t *Thread) *Thread {
	switch {
	case t.Awaited.IsNull():
		return nil
	case t.IsParked():
		return s.ThreadOf(s.SynchronizerOwner(t.Awaited.Ref))
	default:
		return s.MonitorOwner(t.Awaited.Ref)
	}
}

// ReadSynchronizers finds the synchronizers that each thread owns. It goes through the whole heap.
func (s *Snapshot) ReadSynchronizers() {
	ownable := make(map[*core.Class]bool)
	for c := range s.parts.Loader.Classes() {
		if declarer(c, loader.OwnableName) != nil {
			ownable[c] = true
		}
	}
	for object := range s.parts.Heap.SnapshotOf(s.world).Objects() {
		if ownable[s.parts.Arena.ClassOf(object)] {
			if owner := s.ThreadOf(s.SynchronizerOwner(object)); owner != nil {
				owner.Synchronizers = append(owner.Synchronizers, s.Heap.Describe(object))
			}
		}
	}
}

// VisitFrameRoots visits the objects that a thread's frames refer to.
func (s *Snapshot) VisitFrameRoots(t *Thread, visit func(core.Ref)) {
	s.parts.Machine.VisitFrames(t.VM, func(place *core.Ref) { visit(*place) })
}
