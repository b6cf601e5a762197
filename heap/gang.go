package heap

import (
	"runtime"
	"sync"
	"time"

	"github.com/panjf2000/ants/v2"
	"go.uber.org/atomic"
)

// gang is the collector's goroutines. It has none until the first is needed.
type gang struct {
	soloBatches int

	lock    sync.Mutex
	pool    *ants.Pool
	closed  bool
	running sync.WaitGroup
}

// start runs fn on another goroutine, and reports false if the heap has been closed.
func (g *gang) start(fn func()) bool {
	g.lock.Lock()
	defer g.lock.Unlock()
	if g.closed {
		return false
	}
	if g.pool == nil {
		// These options are valid, and an open pool without a limit refuses nothing.
		g.pool, _ = ants.NewPool(-1, ants.WithDisablePurge(true), ants.WithPanicHandler(func(fault any) { panic(fault) }))
	}
	g.running.Add(1)
	_ = g.pool.Submit(func() {
		defer g.running.Done()
		fn()
	})
	return true
}

func (g *gang) isClosed() bool {
	g.lock.Lock()
	defer g.lock.Unlock()
	return g.closed
}

func (g *gang) close() {
	g.lock.Lock()
	g.closed = true
	g.lock.Unlock()
	if g.running.Wait(); g.pool != nil {
		g.pool.Release()
	}
}

// job is work that worker 0 begins alone, and that the others join once it has proved large. Waking them
// costs more than most young collections do, and a worker that is alone needs no atomic instruction. The job
// never waits for a helper that has not begun.
type job struct {
	gang    *gang
	workers int
	work    func(j *job, worker int)
	// lists has each worker's list, if the job traces.
	lists []*worklist
	// stop, unless nil, interrupts the tracing when it reports true.
	stop func() bool

	// shared is set by worker 0 before any other starts.
	shared  bool
	batches int
	// helpers counts those at work, and has jobOver added when no more may join.
	helpers atomic.Int32
	// busy counts the workers that are not looking for something to steal.
	busy     atomic.Int32
	nextTask atomic.Int32
}

const (
	jobOver = 1 << 30
	// soloBatches is how much tracing, about 50 µs of it, shows that a job is large.
	soloBatches = 200
)

// run returns when all workers are done.
func (j *job) run() {
	j.busy.Store(1)
	j.work(j, 0)
	j.helpers.Add(jobOver)
	for wait := backoff(0); j.helpers.Load() != jobOver; {
		wait.pause()
	}
}

// recruit calls the helpers, the first time. Only worker 0 can find the job unshared.
func (j *job) recruit() {
	if j.shared || j.workers == 1 {
		return
	}
	j.shared = true
	for worker := 1; worker < j.workers; worker++ {
		j.gang.start(func() {
			defer j.helpers.Dec()
			if j.helpers.Inc() < jobOver {
				j.busy.Inc()
				j.work(j, worker)
			}
		})
	}
}

// take returns the number of a task that no other worker gets.
func (j *job) take() int { return int(j.nextTask.Inc()) - 1 }

// itemTracer is what a copier or a marker does with items.
type itemTracer interface {
	// announce starts to load what process will read.
	announce(items []item)
	process(items []item)
}

// drain works through a list until it is empty or the job is interrupted. It is the one loop of copying and marking
// alike. Each batch is announced a turn before it is processed, so that its cache misses overlap with work.
func (j *job) drain(own *worklist, t itemTracer) {
	var announced []item
	for turn := 0; ; turn ^= 1 {
		next := j.batch(own, &own.batches[turn])
		if len(next)+len(announced) == 0 {
			return
		}
		t.announce(next)
		t.process(announced)
		announced = next
	}
}

// finish drains a list, and then what can be stolen.
func (j *job) finish(own *worklist, t itemTracer) {
	for j.drain(own, t); j.steal(own); {
		j.drain(own, t)
	}
}

// batch pops the next items of a worker's list into a buffer.
func (j *job) batch(own *worklist, buffer *[prefetchBatch]item) []item {
	if j.stop != nil && j.stop() {
		return nil
	}
	if j.shared {
		own.offerHalf()
	} else if j.batches++; j.batches == j.gang.soloBatches {
		j.recruit()
	}
	if len(own.items) == 0 && (!j.shared || !own.takeOffer(own)) {
		return nil
	}
	rest := max(len(own.items)-prefetchBatch, 0)
	n := copy(buffer[:], own.items[rest:])
	own.items = own.items[:rest]
	return buffer[:n]
}

// steal refills an empty list from another's offer, and reports false once all workers have run out. A
// worker comes here only with its own offer taken, so no work is left when none is busy.
func (j *job) steal(own *worklist) bool {
	j.busy.Dec()
	for wait := backoff(0); j.shared && j.busy.Load() > 0 && (j.stop == nil || !j.stop()); wait.pause() {
		for _, victim := range j.lists {
			if !victim.offering.Load() {
				continue
			}
			if j.busy.Inc(); own.takeOffer(victim) {
				return true
			}
			j.busy.Dec()
		}
	}
	return false
}

// backoff spins at first, and then leaves the processor to whoever is waited for.
type backoff int

func (b *backoff) pause() {
	const spins, yields = 2000, 4000
	switch *b++; {
	case *b > yields:
		time.Sleep(20 * time.Microsecond)
	case *b > spins:
		runtime.Gosched()
	}
}

// item is a unit of tracing, whose meaning is the tracer's.
type item uint64

// worklist is a stack of which the owner offers the older half to thieves, and uses the rest without
// synchronising.
type worklist struct {
	items   []item
	batches [2][prefetchBatch]item
	_       [cacheLine]byte

	offering atomic.Bool
	lock     sync.Mutex
	offer    []item
	_        [cacheLine]byte
}

func (w *worklist) push(i item) { w.items = append(w.items, i) }

func (w *worklist) offerHalf() {
	if len(w.items) < 4*prefetchBatch || w.offering.Load() {
		return
	}
	w.lock.Lock()
	defer w.lock.Unlock()
	half := len(w.items) / 2
	w.offer = append(w.offer[:0], w.items[:half]...)
	w.items = append(w.items[:0], w.items[half:]...)
	w.offering.Store(true)
}

func (w *worklist) takeOffer(from *worklist) bool {
	if !from.offering.Load() {
		return false
	}
	from.lock.Lock()
	defer from.lock.Unlock()
	if !from.offering.Swap(false) {
		return false
	}
	w.items = append(w.items, from.offer...)
	return true
}

// absorb takes all that is left in the list of an interrupted worker.
func (w *worklist) absorb(other *worklist) {
	if w.takeOffer(other); other != w {
		w.items, other.items = append(w.items, other.items...), other.items[:0]
	}
}
