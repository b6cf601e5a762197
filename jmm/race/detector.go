package race

import (
	"errors"
	"math"
	"slices"
	"sync"

	"go.uber.org/atomic"

	"github.com/weft-jvm/weft/core"
)

const (
	// comfortableTimelines is how many there may be before one is reused although that adds order.
	comfortableTimelines = 256
	// maxThreads bounds the threads that are alive at once; it is far above what their stacks allow.
	maxThreads     = 1 << 22
	threadsInChunk = 1 << 10
	clockSize      = 4 * maxTimelines
)

// Detector holds the clocks and the shadow of one VM.
type Detector struct {
	Shadow
	// clocks has a clock for each timeline, one that stays zero, and one for each thread with no timeline.
	clocks core.Mapping
	// blank is the timeline of a thread that has acquired nothing yet.
	blank *timeline

	timelines [maxTimelines]atomic.Pointer[timeline]
	width     atomic.Int32
	threads   [maxThreads / threadsInChunk]atomic.Pointer[[threadsInChunk]*Thread]

	// merged serves variables, and outside all that passes through the operating system.
	merged, outside relay
	sent            atomic.Uint64

	overwhelmed, crowded atomic.Bool

	lock sync.Mutex
	// vacant has the timelines whose threads have ended, oldest first.
	vacant      []*timeline
	freeIndexes []uint32
	threadCount uint32
	nextLender  int
	// collected covers all that any thread did before the last collection.
	collected []uint32
}

// Origin is how a report names a thread.
type Origin struct {
	Name string
	// Parent is empty for a thread that the VM started. Stack is the parent's, at the start.
	Parent string
	Stack  []Frame
}

// New returns a detector for a heap that spans the given bytes.
func New(heapSpan int) (d *Detector, err error) {
	d = new(Detector)
	if d.mapping, err = core.Map(heapSpan << ShadowShift); err != nil {
		return nil, err
	}
	if d.clocks, err = core.Map((maxTimelines + 1 + maxThreads) * clockSize); err != nil {
		return nil, errors.Join(err, d.mapping.Unmap())
	}
	d.blank = &timeline{index: unnumbered, clock: d.clockAt(maxTimelines)}
	d.merged.timeline, d.outside.timeline = d.newTimeline(), d.newTimeline()
	return d, nil
}

// Close releases the shadow and the clocks. No thread may be left.
func (d *Detector) Close() error { return errors.Join(d.mapping.Unmap(), d.clocks.Unmap()) }

// Crowded reports whether threads have had to share timelines, or to do without. The accesses of one that
// has none are checked against those of other threads, but not remembered.
func (d *Detector) Crowded() bool { return d.crowded.Load() }

// Overwhelmed reports whether time has run out on every timeline. No race is found from then on.
func (d *Detector) Overwhelmed() bool { return d.overwhelmed.Load() }

func (d *Detector) clockAt(i uint32) *[maxTimelines]uint32 {
	return core.At[[maxTimelines]uint32](d.clocks.Start + core.Addr(i)*clockSize)
}

func (d *Detector) newTimeline() *timeline {
	index := uint32(d.width.Load())
	l := &timeline{index: index, time: 1, since: 1, clock: d.clockAt(index)}
	l.clock[index] = math.MaxUint32
	d.timelines[index].Store(l)
	d.width.Inc()
	return l
}

// vacancy returns a timeline for what follows parent, or nil. It prefers one whose past the parent has
// seen, since reusing any other orders that past before the new owner. The caller holds the lock.
func (d *Detector) vacancy(parent *timeline) *timeline {
	i := slices.IndexFunc(d.vacant, func(l *timeline) bool { return parent.covers(epochAt(l.index, l.lastRelease)) })
	switch width := d.width.Load(); {
	case i >= 0:
	case len(d.vacant) > 0 && width >= comfortableTimelines:
		i = 0
	case width < maxTimelines:
		return d.newTimeline()
	default:
		return d.borrow()
	}
	l := d.vacant[i]
	d.vacant = slices.Delete(d.vacant, i, i+1)
	return l
}

// Add makes a thread known. It is silent and has no timeline until [Thread.Start] or [Thread.Begin].
func (d *Detector) Add(gauge *core.Gauge) {
	d.lock.Lock()
	defer d.lock.Unlock()
	index := d.threadCount
	if last := len(d.freeIndexes) - 1; last >= 0 {
		index, d.freeIndexes = d.freeIndexes[last], d.freeIndexes[:last]
	} else if d.threadCount++; index%threadsInChunk == 0 {
		d.threads[index/threadsInChunk].Store(new([threadsInChunk]*Thread))
	}
	*gauge = core.Gauge{Shadow: d.mapping.Start, Index: index}
	t := &Thread{detector: d, gauge: gauge, line: d.blank, Origin: &Origin{}}
	d.threads[index/threadsInChunk].Load()[index%threadsInChunk] = t
	t.setGauge()
}

// Thread returns the thread that has a gauge.
func (d *Detector) Thread(gauge *core.Gauge) *Thread {
	return d.threads[gauge.Index/threadsInChunk].Load()[gauge.Index%threadsInChunk]
}

// OriginOf returns the thread that made an access, or nil if that is forgotten.
func (d *Detector) OriginOf(access Word) *Origin {
	d.lock.Lock()
	defer d.lock.Unlock()
	for _, tenant := range slices.Backward(d.timelines[access.timeline()].Load().tenants) {
		if tenant.since <= access.time() {
			return tenant.origin
		}
	}
	return nil
}

// Collecting notes a collection, while the world is stopped. See [Thread.FollowCollector].
func (d *Detector) Collecting() {
	d.lock.Lock()
	defer d.lock.Unlock()
	d.collected = make([]uint32, d.width.Load())
	for i := range d.collected {
		d.collected[i] = d.timelines[i].Load().tick().time()
	}
}
