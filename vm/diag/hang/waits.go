package hang

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/diag/snapshot"
)

const (
	threadClass = "java/lang/Thread"
	// nearTop is how many frames may lie above the library method that says what a wait is for.
	nearTop = 6
)

// Analysis holds what each thread of a snapshot waits for.
type Analysis struct {
	*snapshot.Snapshot
	waits  []wait
	needs  map[needKey]*Need
	queues map[core.Ref]map[core.Ref]queued // by synchronizer, then by thread
	// queuedTasks has the starving pool on whose queue a park blocker depends. It is nil until needed.
	queuedTasks map[core.Ref]*pool
}

type wait struct {
	thread *snapshot.Thread
	need   *Need
	escape Escape
}

type needKey struct {
	kind   NeedKind
	object core.Ref
	class  *core.Class
	ahead  *snapshot.Thread // for a Turn
}

// Analyze works out what each thread waits for.
func Analyze(s *snapshot.Snapshot) *Analysis {
	a := &Analysis{Snapshot: s, needs: make(map[needKey]*Need), queues: make(map[core.Ref]map[core.Ref]queued)}
	for _, t := range s.Threads {
		switch {
		case t.Suspension != threads.ForThreads:
		case t.AwaitedClass != nil:
			a.addProvided(t, needKey{kind: Initialization, class: t.AwaitedClass}, s.Initializer(t.AwaitedClass), NoEscape)
		case t.Awaited.IsNull():
		case t.IsParked():
			a.addLockWait(t)
			a.addTaskWait(t)
		default:
			// Even an interrupt does not get a thread out of Object.wait without the monitor.
			a.addProvided(t, needKey{kind: Monitor, object: t.Awaited.Ref}, s.MonitorOwner(t.Awaited.Ref), NoEscape)
			a.addJoin(t)
		}
	}
	return a
}

// add gives t a need, which fill completes if it is new.
func (a *Analysis) add(t *snapshot.Thread, key needKey, escape Escape, fill func(*Need)) {
	need := a.needs[key]
	if need == nil {
		need = &Need{Kind: key.kind, Object: a.Heap.Describe(key.object), Class: key.class}
		a.needs[key] = need
		fill(need)
	}
	a.waits = append(a.waits, wait{t, need, escape})
}

// addProvided gives t a need that one thread can meet, if there is such a thread.
func (a *Analysis) addProvided(t *snapshot.Thread, key needKey, provider *snapshot.Thread, escape Escape) {
	if provider != nil {
		a.add(t, key, escape, func(n *Need) { n.providers = []*snapshot.Thread{provider} })
	}
}

func (a *Analysis) addJoin(t *snapshot.Thread) {
	target := a.ThreadOf(t.Awaited.Ref)
	if target == nil || !t.IsInWait() || !a.IsIn(t, nearTop, threadClass, "join") {
		return
	}
	escape := ByInterrupt
	if target == t {
		escape = ByDesign
	}
	a.addProvided(t, needKey{kind: End, object: target.Object}, target, escape)
}

// Standstill reports whether the program can neither go on nor end: every thread waits with no timer
// or I/O that could wake it, and not all of them are daemons.
func Standstill(s *snapshot.Snapshot) bool {
	keptAlive := false
	for _, t := range s.Threads {
		if !waitsForThreads(t) && !IsHousekeeping(s, t) {
			return false
		}
		keptAlive = keptAlive || !t.VM.IsDaemon()
	}
	return keptAlive
}

// waitsForThreads leaves out the waits inside the VM that it does not know, such as that of Runtime.halt.
func waitsForThreads(t *snapshot.Thread) bool {
	return t.Suspension == threads.ForThreads && (t.Status != threads.Runnable || t.AwaitedClass != nil)
}

// IsHousekeeping reports whether t is one of the library's threads that only a collection gives work,
// and has none. A Cleaner's wakes once a minute, but just to wait again.
func IsHousekeeping(s *snapshot.Snapshot, t *snapshot.Thread) bool {
	if t.Suspension == threads.NotSuspended {
		return false
	}
	if s.IsIn(t, 1, "java/lang/ref/Reference", "waitForReferencePendingList") {
		return true
	}
	// The caller of ReferenceQueue.remove tells the library's own loops from a cleaning action.
	inQueue := false
	for m := range s.Calls(t) {
		switch class := m.Class.Get().Name.Get().String(); {
		case class == "java/lang/ref/ReferenceQueue" || class == "java/lang/ref/NativeReferenceQueue":
			inQueue = true
		case inQueue:
			return class == "jdk/internal/ref/CleanerImpl" || class == "java/lang/ref/Finalizer$FinalizerThread"
		case !m.Class.Get().Loader().IsBoot():
			return false
		}
	}
	return false
}
