package hang

import (
	"math"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/vm/diag/snapshot"
)

// This file reads the locks of java.util.concurrent.

const (
	locksPackage  = "java/util/concurrent/locks/"
	reentrantSync = locksPackage + "ReentrantLock$Sync"
	readWriteSync = locksPackage + "ReentrantReadWriteLock$Sync"
	holdCounter   = readWriteSync + "$HoldCounter"

	threadLocalMap = "java/lang/ThreadLocal$ThreadLocalMap"
)

// queuers are the two classes that queue threads. Their fields and nested classes have the same names.
var queuers = [...]string{locksPackage + "AbstractQueuedSynchronizer", locksPackage + "AbstractQueuedLongSynchronizer"}

// queued is a thread's place in a synchronizer's queue.
type queued struct {
	isShared bool
	// writerAhead is the nearest thread before it that wants the lock for itself.
	writerAhead *snapshot.Thread
}

func (a *Analysis) addLockWait(t *snapshot.Thread) {
	for _, queuer := range queuers {
		// A thread that a Condition has signaled stays parked for that, but is in the lock's queue.
		lock := a.Heap.Ref(t.Awaited.Ref, queuer+"$ConditionObject", "this$0")
		if a.Heap.Is(t.Awaited.Ref, queuer) {
			lock = t.Awaited.Ref
		}
		if place, isQueued := a.queueOf(lock, queuer)[t.Object]; isQueued {
			a.addQueuedWait(t, lock, place, queuer)
		}
	}
}

func (a *Analysis) addQueuedWait(t *snapshot.Thread, lock core.Ref, place queued, queuer string) {
	escape, isReadWrite := NoEscape, a.Heap.Is(lock, readWriteSync)
	if !isReadWrite && !a.Heap.Is(lock, reentrantSync) || a.IsIn(t, nearTop, queuer, "acquireInterruptibly", "acquireSharedInterruptibly") {
		escape = ByDesign
	}
	switch owner := a.SynchronizerOwner(lock); {
	case owner != core.Null:
		a.add(t, needKey{kind: Synchronizer, object: lock}, escape, func(n *Need) {
			if holder := a.ThreadOf(owner); holder != nil {
				n.providers = []*snapshot.Thread{holder}
			} else {
				n.isOrphaned, n.formerHolder = true, owner
			}
		})
	case !isReadWrite:
	case place.isShared:
		a.addProvided(t, needKey{kind: Turn, object: lock, ahead: place.writerAhead}, place.writerAhead, escape)
	default:
		a.add(t, needKey{kind: Readers, object: lock}, escape, func(n *Need) { a.findReaders(n, lock, queuer) })
	}
}

func (a *Analysis) queueOf(lock core.Ref, queuer string) map[core.Ref]queued {
	if lock == core.Null || a.queues[lock] != nil {
		return a.queues[lock]
	}
	h, node := a.Heap, queuer+"$Node"
	// Only the links that lead backwards are always in place.
	var nodes []core.Ref
	head := h.Ref(lock, queuer, "head")
	for n := h.Ref(lock, queuer, "tail"); n != core.Null && n != head; n = h.Ref(n, node, "prev") {
		nodes = append(nodes, n)
	}
	places := make(map[core.Ref]queued, len(nodes))
	var writer *snapshot.Thread
	for i := len(nodes) - 1; i >= 0; i-- {
		waiter, isShared := h.Ref(nodes[i], node, "waiter"), h.Is(nodes[i], queuer+"$SharedNode")
		if places[waiter] = (queued{isShared, writer}); !isShared && waiter != core.Null {
			writer = a.ThreadOf(waiter)
		}
	}
	a.queues[lock] = places
	return places
}

// findReaders lists the holders of a read lock. If the lock counts more holds than they have, the rest
// are those of threads that have ended, unless some thread is in the middle of its bookkeeping.
func (a *Analysis) findReaders(n *Need, lock core.Ref, queuer string) {
	h := a.Heap
	unexplained := h.Int(lock, readWriteSync, "state")
	if state := h.Field(lock, readWriteSync, "state"); state != nil && state.Kind == core.Long {
		unexplained = int64(uint64(unexplained) >> 32)
	} else {
		unexplained = int64(uint32(unexplained) >> 16)
	}
	for _, t := range a.Threads {
		if holds := a.readHolds(t, lock); holds > 0 && !a.awaitsCondition(t, lock, queuer) {
			n.providers, unexplained = append(n.providers, t), unexplained-holds
		}
	}
	if unexplained <= 0 {
		return
	}
	for _, t := range a.Threads {
		if a.IsIn(t, math.MaxInt, readWriteSync) {
			return
		}
	}
	n.providers, n.isOrphaned = nil, true
	if first := h.Ref(lock, readWriteSync, "firstReader"); a.ThreadOf(first) == nil {
		n.formerHolder = first
	}
}

// awaitsCondition reports whether t is in await on one of a lock's conditions. It has then given up its
// read holds along with the write lock, though it still counts them.
func (a *Analysis) awaitsCondition(t *snapshot.Thread, lock core.Ref, queuer string) bool {
	condition := queuer + "$ConditionObject"
	return a.Heap.Ref(t.Awaited.Ref, condition, "this$0") == lock || t.Awaited.Ref == lock && a.IsIn(t, nearTop, condition)
}

// readHolds looks in the three places where the lock may count a thread's holds.
func (a *Analysis) readHolds(t *snapshot.Thread, lock core.Ref) int64 {
	h := a.Heap
	if h.Ref(lock, readWriteSync, "firstReader") == t.Object {
		return h.Int(lock, readWriteSync, "firstReaderHoldCount")
	}
	counter := h.Ref(lock, readWriteSync, "cachedHoldCounter")
	if h.Int(counter, holdCounter, "tid") != t.ID {
		counter = a.threadLocal(t, h.Ref(lock, readWriteSync, "readHolds"))
	}
	return h.Int(counter, holdCounter, "count")
}

// threadLocal returns the value that a ThreadLocal has in a thread, or null.
func (a *Analysis) threadLocal(t *snapshot.Thread, local core.Ref) core.Ref {
	h := a.Heap
	for _, entry := range h.Elements(h.Ref(h.Ref(t.Object, threadClass, "threadLocals"), threadLocalMap, "table")) {
		if h.Ref(entry, threadLocalMap+"$Entry", "referent") == local {
			return h.Ref(entry, threadLocalMap+"$Entry", "value")
		}
	}
	return core.Null
}
