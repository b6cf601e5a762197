// Package hang finds the threads of a stopped world that wait for what will never come.
// docs/diagnostics.md lists what it understands.
//
// A waiting thread has needs, such as a lock or the end of another thread, and other threads can meet
// them. A hang is a cycle in that graph, or a need that nobody is left to meet.
//
// Invariants:
//   - A thread has a need only if it is suspended with no timer, and the JDK's own data shows that it
//     cannot go on before the need is met. Whatever is not understood counts as able to proceed.
//   - Functions that take a snapshot are called while the world is stopped. Their results are plain data.
package hang

import (
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/vm/diag/snapshot"
)

// NeedKind is a sort of thing that a thread waits for.
type NeedKind uint8

// The kinds of need.
const (
	Monitor        NeedKind = iota
	Synchronizer            // the owner of a lock of java.util.concurrent must release it
	Readers                 // every holder of a read lock must release it
	Turn                    // a writer that is ahead in a read-write lock's queue must get through
	Initialization          // of Class
	End                     // of a thread
	Result                  // of a task that is running
	Worker                  // any worker of a pool must become free
)

// Need is one thing that threads wait for.
type Need struct {
	Kind NeedKind
	// Object is the lock, the thread, the task or the pool.
	Object snapshot.Object
	Class  *core.Class

	// providers must all proceed before the need is met, or for a Worker just one of them.
	providers []*snapshot.Thread
	// isOrphaned says that a holder has ended. formerHolder is its java.lang.Thread, if that is known.
	isOrphaned   bool
	formerHolder core.Ref
}

// String completes "waits for".
func (n *Need) String() string {
	if n.Kind == Initialization {
		return "the initialisation of " + snapshot.ClassName(n.Class)
	}
	return [...]string{
		Monitor: "the monitor ", Synchronizer: "the lock ", Readers: "the write lock of ", Turn: "the read lock of ",
		End: "the end of ", Result: "the result of ", Worker: "a task that is queued on ",
	}[n.Kind] + n.Object.String()
}

// Escape is the way out of a wait, other than that its need is met.
type Escape uint8

// The escapes, from the least likely to be taken.
const (
	// NoEscape is the lot of synchronized, Lock.lock and class initialisation.
	NoEscape Escape = iota
	// ByInterrupt is a wait that has no other form: Thread.join, or one for a Future, which may also be canceled.
	ByInterrupt
	// ByDesign is a wait that its author may have meant to break: lockInterruptibly, a synchronizer
	// with rules of its own, a pool that may yet grow, or a thread that joins itself in order to idle.
	ByDesign
)

// Kind says in a few words what is wrong.
type Kind string

// The kinds of hang.
const (
	LockCycle           Kind = "a cycle of locks"
	InitializationCycle Kind = "a cycle through class initialisation"
	JoinCycle           Kind = "a cycle through Thread.join"
	TaskCycle           Kind = "a cycle through the result of a task"
	Upgrade             Kind = "a read lock that waits to become a write lock"
	Orphan              Kind = "a lock whose owner has ended"
	Starvation          Kind = "a pool whose workers all wait, with an awaited task still queued"
)

// Hang is a set of threads that wait for one another, or for a thread that has ended.
type Hang struct {
	Kind Kind
	// Steps follows the cycle. The stack of each thread in it has been read.
	Steps []Step
	// Escape is the likeliest of the steps'.
	Escape Escape
}

// Step is one wait in a hang.
type Step struct {
	Thread *snapshot.Thread
	Need   *Need
	// Holders are the threads of the hang that could meet the need.
	Holders []Holder
}

// Holder is a thread that stands in the way of another.
type Holder struct {
	// Thread is nil if the thread has ended. Name is then empty unless the lock remembers its holder.
	Thread *snapshot.Thread
	Name   string
	// TakenAt is where the thread took the lock or set off the initialisation, if that is known.
	TakenAt snapshot.Site
}

// Find returns every hang, whatever its escape.
func Find(s *snapshot.Snapshot) []Hang {
	return Analyze(s).Hangs(func(*snapshot.Thread, Escape) bool { return true })
}

// Hangs returns the hangs that consist of waits that count.
func (a *Analysis) Hangs(counts func(*snapshot.Thread, Escape) bool) (hangs []Hang) {
	// The nodes are the threads that wait, then their needs. Any other thread is the last node.
	waits := slices.DeleteFunc(slices.Clone(a.waits), func(w wait) bool { return !counts(w.thread, w.escape) })
	threadNodes, needNodes := make(map[*snapshot.Thread]int), make(map[*Need]int)
	var needs []*Need
	for _, w := range waits {
		if _, known := threadNodes[w.thread]; !known {
			threadNodes[w.thread] = len(threadNodes)
		}
	}
	waitsAt := make(map[int][]wait) // those of a thread, or for a need
	g := make(graph, len(threadNodes))
	for _, w := range waits {
		if _, known := needNodes[w.need]; !known {
			needNodes[w.need], needs = len(threadNodes)+len(needs), append(needs, w.need)
		}
		from, to := threadNodes[w.thread], needNodes[w.need]
		g[from].successors = append(g[from].successors, to)
		waitsAt[from], waitsAt[to] = append(waitsAt[from], w), append(waitsAt[to], w)
	}
	free := len(threadNodes) + len(needs)
	for _, need := range needs {
		n := node{anyOne: need.Kind == Worker || need.isOrphaned}
		for _, provider := range need.providers {
			if i, waits := threadNodes[provider]; waits {
				n.successors = append(n.successors, i)
			} else {
				n.successors = append(n.successors, free)
			}
		}
		g = append(g, n)
	}
	for _, knot := range append(g, node{}).knots() {
		if len(knot) == 1 {
			hangs = append(hangs, a.describe(waitsAt[knot[0]]))
			continue
		}
		members := make(map[int]bool, len(knot))
		for _, n := range knot {
			members[n] = true
		}
		var inside []wait
		for _, n := range knot {
			for _, w := range waitsAt[n] {
				if n < len(threadNodes) && members[needNodes[w.need]] {
					inside = append(inside, w)
				}
			}
		}
		hangs = append(hangs, a.describe(inside))
	}
	return hangs
}

func (a *Analysis) describe(waits []wait) Hang {
	h, involved := Hang{Kind: LockCycle}, make(map[*snapshot.Thread]bool)
	for _, w := range waits {
		involved[w.thread] = true
		a.ReadStack(w.thread)
	}
	holders := make(map[*Need][]Holder)
	for _, w := range waits {
		if holders[w.need] == nil {
			holders[w.need] = a.holders(w.need, involved)
		}
		h.Steps, h.Escape = append(h.Steps, Step{w.thread, w.need, holders[w.need]}), max(h.Escape, w.escape)
		if kind := kindOf(w); slices.Index(precedence, kind) < slices.Index(precedence, h.Kind) {
			h.Kind = kind
		}
	}
	return h
}

// precedence names a hang after the most telling of its waits.
var precedence = []Kind{Orphan, Starvation, Upgrade, InitializationCycle, JoinCycle, TaskCycle, LockCycle}

func kindOf(w wait) Kind {
	switch n := w.need; {
	case n.isOrphaned:
		return Orphan
	case n.Kind == Worker:
		return Starvation
	case n.Kind == Readers && slices.Contains(n.providers, w.thread):
		return Upgrade
	case n.Kind == Initialization:
		return InitializationCycle
	case n.Kind == End:
		return JoinCycle
	case n.Kind == Result:
		return TaskCycle
	default:
		return LockCycle
	}
}

func (a *Analysis) holders(n *Need, involved map[*snapshot.Thread]bool) (holders []Holder) {
	if n.isOrphaned {
		return []Holder{{Name: a.Heap.ThreadName(n.formerHolder), TakenAt: a.takenAt(n, nil)}}
	}
	for _, t := range n.providers {
		if involved[t] {
			holders = append(holders, Holder{t, t.Name, a.takenAt(n, t)})
		}
	}
	return holders
}

func (a *Analysis) takenAt(n *Need, holder *snapshot.Thread) snapshot.Site {
	switch n.Kind {
	case Monitor:
		return holder.MonitorSite(n.Object.Ref)
	case Synchronizer:
		return a.SynchronizerSite(n.Object.Ref)
	case Initialization:
		// An initialiser that has yet to start, because a superclass comes first, has no frame.
		for i, f := range holder.Frames {
			if f.Method.Class.Get() == n.Class && f.Method.Name.Get().String() == core.InitializerName && i+1 < len(holder.Frames) {
				return holder.Frames[i+1].Site
			}
		}
	}
	return snapshot.Site{}
}
