package threads

import (
	"cmp"
	"runtime"
	"sync"
	"time"

	"go.uber.org/atomic"

	"github.com/weft-jvm/weft/core"
)

// closeGrace is how long Close waits for threads to come back from I/O that cannot be canceled.
const closeGrace = 100 * time.Millisecond

// Config describes a [Registry]. The zero value of each field is its default.
type Config struct {
	// Cores is the number of threads that run at once; by default, the number of CPUs. GOMAXPROCS
	// should be two more, so that timers and the netpoller never wait for Go to preempt a thread.
	Cores int
	// Clock is by default the system's.
	Clock Clock
	// DefaultStackSize is -Xss, by default 1 MB.
	DefaultStackSize int
}

// Registry holds the threads of one VM.
type Registry struct {
	scheduler
	_ padding

	peer     Peer
	director Director
	atEnd    []func(*Thread)
	atBirth  func(*Thread)

	onStop     []func(Stop)
	newWatcher func(*Thread) Watcher

	timesContention atomic.Bool
	isCrowded       atomic.Bool // whether loose threads are stowed

	_ padding // what comes before is read at every switch

	world   sync.Mutex // held by whoever stops the world
	stopper atomic.Pointer[Thread]

	spare      chan *Thread // spare carriers receive from it; nil sends one to scout
	spareCount atomic.Int32
	lastID     atomic.Uint64
	_          padding

	// The scheduler's lock guards the rest.
	byID               index
	oldest, newest     *Thread
	housed, reserved   int // the threads that have a block, and the most for which stacks have been mapped
	started            int // and not yet ended
	nonDaemons         int // among those
	outside            int // among those: inside Blocking
	census             Census
	allocatedByEnded   int64
	thinned            sync.Cond
	abandoning, closed bool
}

// NewRegistry returns a registry with no threads.
func NewRegistry(c Config) *Registry {
	r := &Registry{spare: make(chan *Thread)}
	r.stacks.sizes, r.stackSize = make(map[int]*stackSupply), roundStackSize(cmp.Or(c.DefaultStackSize, defaultStackSize))
	if c.Clock == nil {
		c.Clock = newSystemClock()
	}
	if c.Cores <= 0 {
		c.Cores = runtime.NumCPU()
	}
	r.init(c.Cores, c.Clock)
	r.thinned.L = &r.lock
	return r
}

// Clock returns the VM's clock.
func (r *Registry) Clock() Clock { return r.clock }

// Cores is the number of threads that run at once.
func (r *Registry) Cores() int { return len(r.tokens) }

// SetPeer connects threads to their Java objects. It is called before a second thread starts.
func (r *Registry) SetPeer(p Peer) { r.peer = p }

// AtEnd adds a function that each thread calls as it ends, while it is still running. fn must not
// block or poll. AtEnd is called before a second thread starts.
func (r *Registry) AtEnd(fn func(*Thread)) { r.atEnd = append(r.atEnd, fn) }

// AtBirth sets a function that prepares each new thread. It is called before there is any.
func (r *Registry) AtBirth(fn func(*Thread)) { r.atBirth = fn }

// NewThread registers a thread that is claimable and has yet to start. A stackSize of zero means the
// default. It fails with an OutOfMemoryError if there is no room for the stack.
func (r *Registry) NewThread(stackSize int, daemon bool) (*Thread, error) {
	return r.newThread(stackSize, daemon, false)
}

// NewTaskThread is like [Registry.NewThread], but the thread may have no stack until it runs.
func (r *Registry) NewTaskThread(stackSize int, daemon bool) (*Thread, error) {
	return r.newThread(stackSize, daemon, r.mayStartStowed())
}

func (r *Registry) mayStartStowed() bool {
	return r.atBirth == nil && r.newWatcher == nil && r.director == nil
}

func (r *Registry) newThread(stackSize int, daemon, mayStow bool) (*Thread, error) {
	t := &Thread{registry: r, stack: stack{size: r.stackSize}, daemon: daemon}
	if stackSize > 0 {
		t.stack.size = roundStackSize(stackSize)
	}
	r.lock.Lock()
	defer r.lock.Unlock()
	if r.abandoning {
		return nil, ErrAbandoned
	}
	if err := r.house(t, mayStow); err != nil {
		return nil, core.OutOfMemoryError.Errorf(
			"unable to create native thread: possibly out of memory or process/resource limits reached")
	}
	if r.atBirth != nil || r.newWatcher != nil {
		r.lock.Unlock()
		r.prepare(t)
		r.lock.Lock()
	}
	if r.awaitOpenWorld(); r.abandoning {
		return nil, ErrAbandoned
	}
	r.number(t)
	r.register(t)
	return t, nil
}

// reserveStack makes room for one more thread to be housed. Any thread may come to need a stack of the default
// size at a time when that cannot fail, so there is address space for one each, and one for each token.
func (r *Registry) reserveStack() (err error) {
	if r.housed == r.reserved {
		if err = r.stacks.reserve(r.stackSize, r.housed+1+len(r.tokens)); err == nil {
			r.reserved++
		}
	}
	return err
}

// house gives a new thread its block.
func (r *Registry) house(t *Thread, mayStow bool) error {
	err := r.reserveStack()
	switch {
	case err != nil:
	case t.stack.size == r.stackSize && mayStow:
		if t.image, err = r.images.takeFirst(); err == nil {
			t.beginStowed()
		}
	default:
		if err = r.stacks.reserve(t.stack.size, 0); err == nil {
			t.stack = r.stacks.take(t.stack.size)
			t.Block = t.stack.newBlock()
			t.guard = &t.Guard
		}
	}
	if err == nil {
		r.housed++
	}
	return err
}

func (r *Registry) prepare(t *Thread) {
	if r.atBirth != nil {
		r.atBirth(t)
	}
	if r.newWatcher != nil {
		t.Watcher = r.newWatcher(t)
	}
}

func (r *Registry) number(t *Thread) {
	id := core.ThreadID(r.lastID.Inc())
	t.ID, t.Block.ID, t.OwnerBits = id, id, uint64(id)<<OwnerShift
}

func (r *Registry) register(t *Thread) {
	if r.byID.add(t); r.byID.count == crowd {
		r.isCrowded.Store(true)
	}
	if t.older, r.newest = r.newest, t; t.older == nil {
		r.oldest = t
	} else {
		t.older.newer = t
	}
	r.markRecent(t)
}

// Lookup returns the thread with an id, or nil once it has ended. It may miss one that has yet to run.
func (r *Registry) Lookup(id core.ThreadID) *Thread {
	r.lock.Lock()
	defer r.lock.Unlock()
	return r.byID.find(id)
}

// Snapshot returns the live threads, oldest first. Any of them may end at any time.
func (r *Registry) Snapshot() []*Thread {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.closeTokens()
	all := make([]*Thread, 0, r.byID.count)
	for t := r.oldest; t != nil; t = t.newer {
		all = append(all, t)
	}
	return all
}

// Start runs body as t on another goroutine, then ends t. It does not write t's java.lang.Thread.
func (r *Registry) Start(t *Thread, body func()) { r.StartTask(t, plainTask(body)) }

// StartTask is like [Registry.Start], for a thread that may give up its goroutine while it waits.
func (r *Registry) StartTask(t *Thread, task Task) {
	if r.director != nil {
		r.director.Start(t, func() { _ = task.Begin(t) }) // which never unwinds
		return
	}
	if t.task = task; r.begin(t, loose) {
		r.launch(t)
	}
}

// Run runs body as t on the calling goroutine, then ends t.
func (r *Registry) Run(t *Thread, body func()) {
	r.Attach(t)
	defer r.Detach(t)
	body()
}

// Attach makes the calling goroutine run as t until [Registry.Detach].
func (r *Registry) Attach(t *Thread) {
	if !r.begin(t, t.bind()) {
		<-t.wake
	}
	t.enter()
}

// Detach ends the attached thread t.
func (r *Registry) Detach(t *Thread) { r.resume(r.end(t)) }

// begin counts t as started, and reports whether it has been granted a token at once.
func (r *Registry) begin(t *Thread, how attachment) bool {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.awaitOpenWorld()
	if t.started || r.closed {
		panic("threads: a thread was started twice, or after Close")
	}
	t.attachment, t.born = how, r.stamp()
	r.countStart(t)
	return r.admit(t, how == bound && r.hasIdle())
}

func (r *Registry) countStart(t *Thread) {
	t.started = true
	t.status.Store(uint32(Runnable))
	r.started++
	r.census = Census{r.census.Started + 1, max(r.census.Peak, r.started)}
	if !t.daemon {
		r.nonDaemons++
	}
	r.markRecent(t) // its creator has given it references
}

// end retires the running thread t, and returns the next holder of its token for the caller to resume.
func (r *Registry) end(t *Thread) *Thread {
	for _, fn := range r.atEnd {
		fn(t)
	}
	t.leave(ended)
	t.status.Store(uint32(Terminated))
	t.dropMovedLocks()

	r.lock.Lock()
	defer r.lock.Unlock()
	r.unregister(t)
	r.allocatedByEnded += t.Allocated()
	if t.image.size != 0 {
		r.takeStack(t)
	} else {
		r.stacks.free(t.stack)
	}
	r.images.free(t.image)
	r.housed--
	r.started--
	if !t.daemon {
		r.nonDaemons--
	}
	if r.abandoning || !t.daemon && r.nonDaemons <= 1 {
		r.thinned.Broadcast()
	}
	return r.release(t)
}

func (r *Registry) unregister(t *Thread) {
	if r.byID.remove(t); r.byID.count == crowd/2 {
		r.isCrowded.Store(false)
	}
	r.unmarkRecent(t)
	if t.older == nil {
		r.oldest = t.newer
	} else {
		t.older.newer = t.newer
	}
	if t.newer == nil {
		r.newest = t.older
	} else {
		t.newer.older = t.older
	}
	t.older, t.newer = nil, nil
}

// AwaitNonDaemons blocks until every started thread but self is a daemon. self may be nil.
func (r *Registry) AwaitNonDaemons(self *Thread) error {
	attached, allowed := self.isRunning(), 0
	if attached && !self.daemon {
		allowed = 1
	}
	var err error
	wait := func() {
		r.lock.Lock()
		defer r.lock.Unlock()
		for r.nonDaemons > allowed && !r.abandoning {
			r.thinned.Wait()
		}
		if r.abandoning {
			err = ErrAbandoned
		}
	}
	if attached {
		blockingErr := self.Blocking(wait)
		return cmp.Or(blockingErr, err)
	}
	wait()
	return err
}

// AbandonAll abandons every thread and refuses new ones. It does not wait, so a thread may call it.
func (r *Registry) AbandonAll() {
	r.lock.Lock()
	r.abandoning = true
	r.thinned.Broadcast()
	r.lock.Unlock()
	for _, t := range r.Snapshot() {
		t.Abandon()
	}
}

// Close abandons every thread, waits for them to unwind and frees the stacks. The caller is not one of
// them. A thread that stays in a call that cannot be canceled, such as a read of standard input, is
// left behind and never runs again.
func (r *Registry) Close() {
	r.AbandonAll()
	r.lock.Lock()
	defer r.lock.Unlock()
	for patient := true; r.started > 0 && (patient || r.started > r.outside); {
		patient = r.awaitThinning()
	}
	if !r.closed {
		r.closed = true
		close(r.spare)
		r.stacks.close()
		r.images.close()
		if own, isOwn := r.clock.(*systemClock); isOwn {
			own.close()
		}
	}
}

// awaitThinning waits for a thread to end, and reports whether one did within closeGrace. The time is
// the system's, because that is what a system call takes.
func (r *Registry) awaitThinning() bool {
	before := r.started
	alarm := time.AfterFunc(closeGrace, func() {
		r.lock.Lock()
		defer r.lock.Unlock()
		r.thinned.Broadcast()
	})
	defer alarm.Stop()
	r.thinned.Wait()
	return r.started < before
}
