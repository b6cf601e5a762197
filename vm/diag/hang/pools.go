package hang

import (
	"iter"
	"math"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/diag/snapshot"
)

// This file reads ThreadPoolExecutor and the futures of its tasks.

const (
	concurrent  = "java/util/concurrent/"
	futureTask  = concurrent + "FutureTask"
	completable = concurrent + "CompletableFuture"
	signaller   = completable + "$Signaller"
	executor    = concurrent + "ThreadPoolExecutor"
	workerClass = executor + "$Worker"

	// workerCountMask selects the number of workers in ThreadPoolExecutor.ctl.
	workerCountMask = 1<<29 - 1
)

// pool is a ThreadPoolExecutor with those of its workers that wait with no timer.
type pool struct {
	object  core.Ref
	workers []*snapshot.Thread
	mayGrow bool
}

func (a *Analysis) addTaskWait(t *snapshot.Thread) {
	h, blocker := a.Heap, t.Awaited.Ref
	isPending := h.Is(blocker, futureTask) && h.Int(blocker, futureTask, "state") == 0
	if !isPending && !h.Is(blocker, signaller) {
		return
	}
	if runner := h.Ref(blocker, futureTask, "runner"); runner != core.Null {
		a.addProvided(t, needKey{kind: Result, object: blocker}, a.ThreadOf(runner), ByInterrupt)
		return
	}
	if a.queuedTasks == nil {
		a.findQueuedTasks()
	}
	if p := a.queuedTasks[blocker]; p != nil {
		escape := ByInterrupt
		if p.mayGrow {
			escape = ByDesign
		}
		a.add(t, needKey{kind: Worker, object: p.object}, escape, func(n *Need) { n.providers = p.workers })
	}
}

// findQueuedTasks reads the queue of each pool whose workers all wait.
func (a *Analysis) findQueuedTasks() {
	h, pools := a.Heap, make(map[core.Ref]*pool)
	for _, t := range a.Threads {
		if t.Suspension != threads.ForThreads {
			continue
		}
		if object := a.poolOf(t); object != core.Null {
			if pools[object] == nil {
				pools[object] = &pool{object: object}
			}
			pools[object].workers = append(pools[object].workers, t)
		}
	}
	a.queuedTasks = make(map[core.Ref]*pool)
	for object, p := range pools {
		size := h.Int(h.Ref(object, executor, "ctl"), concurrent+"atomic/AtomicInteger", "value") & workerCountMask
		if size != int64(len(p.workers)) {
			continue
		}
		queue := h.Ref(object, executor, "workQueue")
		p.mayGrow = size < h.Int(object, executor, "corePoolSize") || size < h.Int(object, executor, "maximumPoolSize") && !a.isUnbounded(queue)
		for task := range a.contents(queue) {
			for _, blocker := range a.blockersOf(task) {
				a.queuedTasks[blocker] = p
			}
		}
	}
}

// poolOf returns the pool that t works for, or null. A thread factory may wrap the Worker in anything,
// but runWorker's frame holds it.
func (a *Analysis) poolOf(t *snapshot.Thread) (pool core.Ref) {
	a.VisitFrameRoots(t, func(object core.Ref) {
		if a.Heap.Ref(object, workerClass, "thread") == t.Object {
			pool = a.Heap.Ref(object, workerClass, "this$0")
		}
	})
	return pool
}

// isUnbounded reports whether a queue never refuses a task, which is what would add a worker.
func (a *Analysis) isUnbounded(queue core.Ref) bool {
	h := a.Heap
	return h.Int(queue, concurrent+"LinkedBlockingQueue", "capacity") == math.MaxInt32 ||
		h.Int(queue, concurrent+"LinkedBlockingDeque", "capacity") == math.MaxInt32 ||
		h.Is(queue, concurrent+"PriorityBlockingQueue") || h.Is(queue, concurrent+"ScheduledThreadPoolExecutor$DelayedWorkQueue")
}

// contents yields the elements of one of the JDK's blocking queues, and perhaps nulls.
func (a *Analysis) contents(queue core.Ref) iter.Seq[core.Ref] {
	h := a.Heap
	return func(yield func(core.Ref) bool) {
		for _, kind := range [...]struct{ class, array string }{
			{"ArrayBlockingQueue", "items"}, {"PriorityBlockingQueue", "queue"}, {"ScheduledThreadPoolExecutor$DelayedWorkQueue", "queue"},
		} {
			for _, element := range h.Elements(h.Ref(queue, concurrent+kind.class, kind.array)) {
				if !yield(element) {
					return
				}
			}
		}
		for _, kind := range [...]struct{ class, first string }{{"LinkedBlockingQueue", "head"}, {"LinkedBlockingDeque", "first"}} {
			node := concurrent + kind.class + "$Node"
			// A node that is being removed links to itself.
			for n, last := h.Ref(queue, concurrent+kind.class, kind.first), core.Null; n != core.Null && n != last; n, last = h.Ref(n, node, "next"), n {
				if !yield(h.Ref(n, node, "item")) {
					return
				}
			}
		}
	}
}

// blockersOf returns what threads park for when they wait for a task.
func (a *Analysis) blockersOf(task core.Ref) (blockers []core.Ref) {
	h := a.Heap
	if inner := h.Ref(task, concurrent+"ExecutorCompletionService$QueueingFuture", "task"); inner != core.Null {
		task = inner
	}
	if h.Ref(task, futureTask, "waiters") != core.Null {
		return []core.Ref{task}
	}
	future := h.Ref(task, completable+"$AsyncSupply", "dep") | h.Ref(task, completable+"$AsyncRun", "dep")
	for c := h.Ref(future, completable, "stack"); c != core.Null; c = h.Ref(c, signaller, "next") {
		if !h.Is(c, signaller) {
			return nil // orTimeout leaves such a trace, and then a timer completes the future
		}
		blockers = append(blockers, c)
	}
	return blockers
}
