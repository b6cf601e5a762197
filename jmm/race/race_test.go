package race

import (
	"slices"
	"sync"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/jmm"
)

const (
	testSpan = 1 << 20
	object   = core.Ref(8)
)

func newDetector(t require.TestingT) (*Detector, *Thread) {
	d, err := New(testSpan)
	require.NoError(t, err)
	main := add(d)
	main.Begin(&Origin{Name: "main"})
	return d, main
}

func add(d *Detector) *Thread {
	gauge := new(core.Gauge)
	d.Add(gauge)
	return d.Thread(gauge)
}

func (t *Thread) spawn(name string) *Thread {
	child := add(t.detector)
	t.Start(child, &Origin{Name: name})
	return child
}

func (t *Thread) touch(p Probe, offset int64) Conflict {
	return t.Access(p, t.detector.Cell(object, offset), TagOf(1, offset, core.Int))
}

func (t *Thread) order(p Probe, offset int64) { t.Order(p, t.detector.Cell(object, offset)) }

// model is happens-before with a whole clock for each thread and variable, and every access kept.
type model struct {
	clocks   []jmm.Clock
	released map[int64]*jmm.Clock
	accesses []modelAccess
}

type modelAccess struct {
	jmm.Epoch
	probe Probe
}

func (m *model) tick(thread int) {
	m.clocks[thread].Raise(jmm.Epoch{Thread: uint32(thread), Time: m.clocks[thread].At(uint32(thread)) + 1})
}

// checkAgainstModel runs random steps. A conflict must always be real; if exact is set, the steps stay
// within what the detector remembers, and a race with the last write must be found too.
func checkAgainstModel(t *rapid.T, exact bool) {
	d, main := newDetector(t)
	defer func() { require.NoError(t, d.Close()) }()
	m := model{clocks: []jmm.Clock{{1}}, released: map[int64]*jmm.Clock{}}
	threads, alive, places := []*Thread{main}, []int{0}, map[Site]int64{}
	lastWrite := map[int64]Site{}
	steps := 400
	if exact {
		steps = 2 * historyLength
	}
	for range steps {
		who := rapid.SampledFrom(alive).Draw(t, "thread")
		thread, clock := threads[who], &m.clocks[who]
		offset := 4 * rapid.Int64Range(0, 2).Draw(t, "variable")
		if m.released[offset] == nil {
			m.released[offset] = new(jmm.Clock)
		}
		switch step := rapid.IntRange(0, 11).Draw(t, "step"); {
		case step < 4:
			p, site := Read+Probe(step%2), Site(len(m.accesses))
			m.accesses, places[site] = append(m.accesses, modelAccess{jmm.Epoch{Thread: uint32(who), Time: clock.At(uint32(who))}, p}), offset
			conflict := thread.Access(p, d.Cell(object, offset), TagOf(site, offset, core.Int))
			if conflict.Word != 0 {
				earlier := m.accesses[conflict.Site()]
				require.False(t, clock.Covers(earlier.Epoch), "a false alarm")
				require.Equal(t, offset, places[conflict.Site()])
				require.Equal(t, earlier.probe == Write, conflict.IsWrite)
				require.True(t, p == Write || conflict.IsWrite)
			} else if last, written := lastWrite[offset]; exact && written {
				require.True(t, clock.Covers(m.accesses[last].Epoch), "a missed race")
			}
			if p == Write {
				lastWrite[offset] = site
			}
		case step < 7:
			thread.order(Acquire, offset)
			clock.Join(*m.released[offset])
		case step < 9:
			thread.order(Release, offset)
			if exact {
				clock.Join(*m.released[offset])
			}
			m.released[offset].Join(*clock)
			m.tick(who)
		case step == 9 && len(alive) < 6:
			threads, alive = append(threads, thread.spawn("")), append(alive, len(threads))
			m.clocks = append(m.clocks, slices.Clone(*clock))
			m.tick(who)
			m.tick(len(threads) - 1)
		case exact:
		case step == 10:
			thread.order(PureRelease, offset)
			m.released[offset].Join(*clock)
			m.tick(who)
		case who != 0 && rapid.Bool().Draw(t, "ends"):
			thread.End()
			alive = slices.DeleteFunc(alive, func(i int) bool { return i == who })
		default:
			d.Collecting()
		}
	}
}

func TestNoConflictIsInvented(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { checkAgainstModel(t, false) })
}

func TestShortRunsMissNoRaceWithTheLastWrite(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { checkAgainstModel(t, true) })
}

func start(t *testing.T) (*Detector, *Thread) {
	d, main := newDetector(t)
	t.Cleanup(func() { assert.NoError(t, d.Close()) })
	return d, main
}

func TestForgottenClockStandsInWithoutLosingOrder(t *testing.T) {
	_, main := start(t)
	writer, other, reader := main.spawn("writer"), main.spawn("other"), main.spawn("reader")
	writer.order(Release, 0)
	writer.touch(Write, 16)
	for range 2 * historyLength {
		writer.order(Release, 4)
		other.order(Release, 4)
	}
	writer.order(Acquire, 4)
	reader.order(Acquire, 0)
	reader.order(Acquire, 4)
	assert.Zero(t, reader.touch(Read, 16))
}

func TestLockedCountersInParallel(t *testing.T) {
	_, main := start(t)
	var lock sync.Mutex
	var all sync.WaitGroup
	for range 4 {
		thread := main.spawn("")
		all.Go(func() {
			for range 2000 {
				thread.order(PureRelease, 8)
				lock.Lock()
				thread.order(Acquire, 0)
				assert.Zero(t, thread.touch(Write, 16))
				thread.order(Unlock, 0)
				lock.Unlock()
				thread.order(Acquire, 8)
			}
			thread.End()
		})
	}
	all.Wait()
	assert.NotZero(t, main.touch(Read, 16))
}

func TestJoinedThreadsShareOneTimeline(t *testing.T) {
	d, main := start(t)
	for range 3 * maxTimelines {
		child := main.spawn("child")
		require.Zero(t, child.touch(Write, 16))
		child.order(Release, 0)
		child.End()
		main.order(Acquire, 0)
	}
	assert.EqualValues(t, 4, d.width.Load())
	assert.EqualValues(t, 2, d.threadCount)
}

func TestThreadWithoutTimelineIsCheckedAndPassesOrderOn(t *testing.T) {
	d, main := start(t)
	first, second := main.spawn("first"), main.spawn("second")
	var extra *Thread
	for !d.Crowded() {
		extra = main.spawn("extra")
	}
	first.touch(Write, 16)
	assert.Equal(t, "first", d.OriginOf(extra.touch(Read, 16).Word).Name)
	first.order(Release, 0)
	extra.order(Acquire, 0)
	extra.order(Release, 4)
	second.order(Acquire, 4)
	assert.Zero(t, second.touch(Write, 16))
}

func TestWaitingThreadsLendTheirTimelines(t *testing.T) {
	d, main := start(t)
	var crowd []*Thread
	for i := range 3 * maxTimelines {
		crowd = append(crowd, main.spawn("idle"))
		crowd[i].touch(Write, 16+4*int64(i))
		crowd[i].Suspend()
	}
	assert.True(t, d.Crowded())
	first, second := main.spawn("first"), main.spawn("second")
	first.touch(Write, 8)
	assert.Equal(t, "first", d.OriginOf(second.touch(Read, 8).Word).Name)
	for i, thread := range crowd {
		thread.Resume()
		require.Zero(t, thread.touch(Write, 16+4*int64(i)), "a thread's own past is no race")
		thread.Suspend()
	}
}

func TestThreadOutlivesItsTimeline(t *testing.T) {
	d, main := start(t)
	other := main.spawn("other")
	main.gauge.Epoch = uint64(epochAt(main.line.index, lastTime-1))
	d.merged.time = lastTime
	before := main.line
	for range 3 {
		main.touch(Write, 16)
		main.order(Release, 0)
		other.order(PureRelease, 0)
	}
	assert.NotSame(t, before, main.line)
	assert.Zero(t, main.touch(Read, 16))
	other.order(Acquire, 0)
	assert.Zero(t, other.touch(Read, 16))
	assert.False(t, d.Overwhelmed())
}

func TestOpaqueAccessesOrderOnlyBetweenFences(t *testing.T) {
	for _, fences := range [][2]jmm.Fence{{jmm.StoreFence, jmm.LoadFence}, {jmm.FullFence, jmm.FullFence}, {jmm.LoadFence, jmm.LoadFence}, {jmm.StoreFence, jmm.StoreFence}} {
		_, main := start(t)
		writer := main.spawn("writer")
		writer.touch(Write, 16)
		writer.Fence(fences[0])
		writer.order(OpaqueStore, 0)
		main.order(OpaqueLoad, 0)
		main.Fence(fences[1])
		ordered := fences[0] != jmm.LoadFence && fences[1] != jmm.StoreFence
		assert.Equal(t, ordered, main.touch(Read, 16).Word == 0, "%v", fences)
	}
}

func TestWriteConflictsWithEitherOfTwoReaders(t *testing.T) {
	for winner := range 2 {
		d, main := start(t)
		readers := []*Thread{main.spawn("0"), main.spawn("1")}
		readers[0].touch(Read, 16)
		readers[1].touch(Read, 16)
		assert.Same(t, readers[1-winner].Origin, d.OriginOf(readers[winner].touch(Write, 16).Word))
	}
}

func TestShadowMovesAndIsCleared(t *testing.T) {
	for _, n := range []core.Ref{4, bulk >> (core.RefShift + ShadowShift) * 2} {
		d, main := start(t)
		last := int64(n)<<core.RefShift - 4
		for _, offset := range []int64{0, last} {
			main.spawn("").Access(Write, d.Cell(object+1, offset), TagOf(1, offset, core.Int))
		}
		d.Move(object+1, object, n)
		assert.NotZero(t, main.touch(Read, 0))
		assert.Zero(t, main.touch(Read, 8))
		assert.NotZero(t, main.touch(Read, last))
		d.Clear(object, n)
		assert.Zero(t, main.touch(Write, 0))
		assert.Zero(t, main.touch(Write, last))
	}
}

func TestLayoutIsAsGeneratedCodeAssumes(t *testing.T) {
	var c Cell
	assert.EqualValues(t, WriteOffset, unsafe.Offsetof(c.write))
	assert.EqualValues(t, ReadsOffset, unsafe.Offsetof(c.reads))
	assert.EqualValues(t, ReleaseOffset, unsafe.Offsetof(c.release))
	assert.EqualValues(t, cellSpan<<ShadowShift, unsafe.Sizeof(c))
	assert.Negative(t, int64(epochAt(0, lastTime)))
}
