package threads

import (
	"sync"
	stdatomic "sync/atomic"

	"go.uber.org/atomic"

	"github.com/weft-jvm/weft/core"
)

// OwnerShift is how far [core.Block.OwnerBits] has the thread's id shifted.
const OwnerShift = 10

// Thread is a Java thread. Its methods are for the thread itself unless they say otherwise.
//
// The block is for the thread and for whoever has stopped it, since it may move while the thread waits, and
// passes to another thread when this one ends. The rest stays valid, so that it is always safe to wake a
// thread or to ask for its id or status.
type Thread struct {
	*core.Block
	ID core.ThreadID
	// Object is the java.lang.Thread. It is a root, and is not replaced while the thread has frames.
	Object core.Ref

	// These share the first cache line, which is all that waking the thread touches.
	events    stdatomic.Uint32
	registry  *Registry
	nextReady *Thread // under the scheduler's lock
	image     image   // likewise
	hasRun    bool    // it has been granted a token since it was last settled

	// HashState is the state of the thread's generator of identity hashes.
	HashState uint64
	// Claimed is the bytes that the thread has taken from the heap, with what is left of its allocation buffer.
	Claimed int64
	// BiasEpoch is the epoch of Block.Bias, for other threads: the biases of earlier ones have lapsed.
	BiasEpoch atomic.Uint32
	// Awaited is the object whose monitor the thread is entering or waiting on. It is a root.
	Awaited      core.Ref
	awaitedClass core.ClassID
	// Watcher is nil unless [Registry.Watch] was called.
	Watcher Watcher

	async async

	stack stack // its start is zero while the thread is stowed and has no token
	// guard is where the thread will next poll. The scheduler's lock guards it.
	guard *stdatomic.Uint64
	// movedLocks holds the lock records once they have outgrown their place in the stack.
	movedLocks *core.Mapping

	handles    []*core.Ref
	handlesTop HandleMark
	daemon     bool
	isStowed   bool
	vainYields uint8
	inWait     bool // a wake that only makes the thread wait again leaves waitBegan alone

	// These two share a word, as those of the other package would not.
	status      stdatomic.Uint32
	interrupted stdatomic.Bool // stands in for the Java field while there is no peer

	blocks, waits int64
	waitTimes     *waitTimes // nil until a wait is timed

	state   atomic.Uint32
	claim   sync.Mutex // held by a claimer; also guards mailbox
	mailbox *message

	timer Timer
	wake  chan struct{} // tells a bound thread that it holds a token; made when first needed
	roamer

	// The owner of the Queue guards these.
	queue        *Queue
	ahead, after *Thread

	// The scheduler's lock guards the rest.
	token        *token
	older, newer *Thread
	sameBucket   *Thread
	recentAt     int32 // one more than the index in scheduler.recent, or zero
	attachment   attachment
	settled      bool
	started      bool
	hasYielded   bool  // it is in line for that reason
	isOutside    bool  // inside Blocking
	isActive     bool  // it holds a token, and is not paused
	dispossessed int64 // when, on the clock, its token was last taken while it was lending
	account
}

// Registry returns the registry that made the thread.
func (t *Thread) Registry() *Registry { return t.registry }

// IsDaemon reports whether the VM may end while the thread lives.
func (t *Thread) IsDaemon() bool { return t.daemon }

// SetStackLimit moves StackLimit, and Guard unless it is armed. While the limit lies inside the
// reserve, the spare lock records are open too.
func (t *Thread) SetStackLimit(limit core.Addr) {
	t.Guard.CompareAndSwap(uint64(t.StackLimit), uint64(limit))
	t.StackLimit, t.LockLimit = limit, t.locksEnd()
	if limit >= t.stack.limit() {
		t.LockLimit -= spareLocks * core.LockRecordSize
	}
}

func (t *Thread) locksEnd() core.Addr {
	if moved := t.movedLocks; moved != nil {
		return moved.Start + core.Addr(moved.Size)
	}
	return t.stack.end()
}

// ExtendLocks adds n records, for the caller to fill, to the lock stack of a thread that is the caller
// or stopped, and leaves room for one more. They stand for locks that are held already, so it cannot
// refuse: a lock stack that is too small moves.
func (t *Thread) ExtendLocks(n int) []core.LockRecord {
	added := core.Addr(n * core.LockRecordSize)
	if used := t.LockTop - t.LockBase; t.LockTop+added >= t.LockLimit {
		larger, err := core.Map(core.AlignUp(2*int(used+added), core.PageSize) + core.PageSize)
		if err != nil {
			panic(err) // as Go does when its own heap cannot grow
		}
		copy(larger.Bytes(), core.SliceAt[byte](t.LockBase, int(used)))
		t.dropMovedLocks()
		t.movedLocks, t.LockBase, t.LockTop = &larger, larger.Start, larger.Start+used
		t.LockLimit = t.locksEnd() - spareLocks*core.LockRecordSize
	}
	t.LockTop += added
	return t.Locks()
}

func (t *Thread) dropMovedLocks() {
	if t.movedLocks != nil {
		_ = t.movedLocks.Unmap() // fails only for a range that Map did not return
	}
}

// HandleMark is the number of local handles that a thread had at some moment.
type HandleMark int32

// NewHandle keeps r up to date until the thread releases the handle.
func (t *Thread) NewHandle(r core.Ref) core.Handle {
	if int(t.handlesTop) == len(t.handles) {
		t.addHandles()
	}
	place := t.handles[t.handlesTop]
	t.handlesTop++
	*place = r
	return core.HandleAt(place)
}

// addHandles doubles the number of places. The old ones stay where they are.
func (t *Thread) addHandles() {
	const fewest = 4
	places := make([]core.Ref, max(fewest, len(t.handles)))
	t.handles = append(make([]*core.Ref, 0, len(t.handles)+len(places)), t.handles...)
	for i := range places {
		t.handles = append(t.handles, &places[i])
	}
}

// HandleMark returns the mark at which [Thread.ReleaseHandles] drops every handle made from now on.
func (t *Thread) HandleMark() HandleMark { return t.handlesTop }

// ReleaseHandles drops the handles that were made since the mark.
func (t *Thread) ReleaseHandles(mark HandleMark) { t.handlesTop = mark }

// VisitRoots visits the references other than null that a stopped thread holds outside its frames.
func (t *Thread) VisitRoots(visit func(*core.Ref)) {
	visitLive := func(place *core.Ref) {
		if *place != core.Null {
			visit(place)
		}
	}
	visitLive(&t.Object)
	visitLive(&t.Current)
	visitLive(&t.Pending)
	visitLive(&t.Awaited)
	visitLive(&t.async.thrown)
	for _, place := range t.handles[:t.handlesTop] {
		visitLive(place)
	}
	locks := t.Locks()
	for i := range locks {
		visitLive(&locks[i].Object)
	}
}
