package threads

import (
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft-jvm/weft/core"
)

func TestThreadStaysSmall(t *testing.T) {
	assert.LessOrEqual(t, int(unsafe.Sizeof(Thread{})), 448)
}

func TestShallowThreadTouchesOnePage(t *testing.T) {
	thread := newThread(t, newRegistry(t, Config{}))
	page := func(a core.Addr) core.Addr { return a / core.PageSize }
	assert.Equal(t, core.AddrOf(thread.Block), thread.StackBase)
	assert.Equal(t, page(thread.StackBase), page(thread.StackBase-1600))
	assert.Equal(t, page(thread.StackBase), page(thread.LockBase+homeLocks*core.LockRecordSize-1))
	assert.GreaterOrEqual(t, int(thread.LockBase-thread.StackBase), core.SizeOf[core.Block]())
}

func TestStacksHaveTheirSizeAndNeverOverlap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := NewRegistry(Config{})
		defer r.Close()
		var live []*Thread
		for _, size := range rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 100_000, 1 << 21}), 1, 40).Draw(t, "sizes") {
			thread, err := r.NewThread(size, false)
			require.NoError(t, err)
			require.GreaterOrEqual(t, int(thread.StackBase-thread.StackLimit), max(size, MinStackSize))
			for _, other := range live {
				require.True(t, thread.stack.end() <= other.stack.start || other.stack.end() <= thread.stack.start)
			}
			*core.At[byte](thread.StackLimit - core.StackReserve), *core.At[byte](thread.stack.end() - 1) = 1, 1
			if rapid.Bool().Draw(t, "ends") {
				r.Run(thread, func() {})
			} else {
				live = append(live, thread)
			}
		}
		require.Equal(t, live, append([]*Thread(nil), r.Snapshot()...))
	})
}

func TestReusedStackStartsAfresh(t *testing.T) {
	r := newRegistry(t, Config{})
	first := newThread(t, r)
	deep := core.At[uint64](first.StackBase - 100<<10)
	r.Run(first, func() {
		first.Current, first.Pending, first.TLABTop = 1, 2, 3
		first.LockTop += core.LockRecordSize
		frames := core.SliceAt[uint64](core.AddrOf(deep), 100<<10/8)
		for i := range frames {
			frames[i] = 1
		}
	})
	second := newThread(t, r)
	require.Same(t, first.Block, second.Block)
	assert.Zero(t, *deep, "a deep stack gives its pages back")
	assert.Empty(t, second.Locks())
	assert.Zero(t, second.TLABTop)
	second.VisitRoots(func(*core.Ref) { t.Error("a new thread has a root") })
	assert.Equal(t, []core.ThreadID{1, 2, 2}, []core.ThreadID{first.ID, second.ID, second.Block.ID})
	assert.EqualValues(t, 2<<OwnerShift, second.OwnerBits)
	assert.Equal(t, Terminated, first.Status())
}

func TestMovingTheLimitKeepsAPollArmed(t *testing.T) {
	r := newRegistry(t, Config{})
	thread := newThread(t, r)
	r.Run(thread, func() {
		limit, lockLimit := thread.StackLimit, thread.LockLimit
		thread.SetStackLimit(limit - 4096)
		assert.EqualValues(t, limit-4096, thread.Guard.Load())
		assert.Equal(t, lockLimit+spareLocks*core.LockRecordSize, thread.LockLimit)

		thread.arm()
		thread.SetStackLimit(limit)
		assert.True(t, thread.PollRequested())
		assert.NoError(t, thread.Poll())
		assert.EqualValues(t, limit, thread.Guard.Load())
		assert.Equal(t, lockLimit, thread.LockLimit)
	})
}

func TestHandlesFollowTheirObjects(t *testing.T) {
	r := newRegistry(t, Config{})
	rapid.Check(t, func(t *rapid.T) {
		thread := newThread(t, r)
		var handles []core.Handle
		var model []core.Ref
		t.Repeat(map[string]func(*rapid.T){
			"add": func(t *rapid.T) {
				for _, ref := range rapid.SliceOf(rapid.Uint32Range(1, 1000)).Draw(t, "refs") {
					handles, model = append(handles, thread.NewHandle(core.Ref(ref))), append(model, core.Ref(ref))
				}
			},
			"release": func(t *rapid.T) {
				kept := rapid.IntRange(0, len(model)).Draw(t, "kept")
				thread.ReleaseHandles(HandleMark(kept))
				handles, model = handles[:kept], model[:kept]
			},
			"move": func(t *rapid.T) {
				visits := 0
				thread.VisitRoots(func(place *core.Ref) { *place++; visits++ })
				require.Len(t, model, visits)
				for i := range model {
					model[i]++
				}
			},
			"": func(t *rapid.T) {
				require.True(t, slices.EqualFunc(handles, model, func(h core.Handle, r core.Ref) bool { return h.Ref() == r }))
			},
		})
	})
}

func TestRootsIncludeLocksAndTheBlock(t *testing.T) {
	thread := newThread(t, newRegistry(t, Config{}))
	thread.Object, thread.Pending, thread.Awaited = 1, 2, 3
	thread.LockTop += core.LockRecordSize
	thread.Locks()[0].Object = 4
	var roots []core.Ref
	thread.VisitRoots(func(place *core.Ref) { roots = append(roots, *place) })
	assert.ElementsMatch(t, []core.Ref{1, 2, 3, 4}, roots)
}

func TestQueueMatchesSlice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var queue Queue
		var model []*Thread
		pool := []*Thread{{}, {}, {}, {}}
		removeAny := func(t *rapid.T) *Thread {
			thread := pool[rapid.IntRange(0, len(pool)-1).Draw(t, "thread")]
			require.Equal(t, slices.Contains(model, thread), queue.Remove(thread))
			model = slices.DeleteFunc(model, func(other *Thread) bool { return other == thread })
			return thread
		}
		t.Repeat(map[string]func(*rapid.T){
			"remove": func(t *rapid.T) { removeAny(t) },
			"push": func(t *rapid.T) {
				thread := removeAny(t)
				queue.Push(thread)
				model = append(model, thread)
			},
			"push front": func(t *rapid.T) {
				thread := removeAny(t)
				queue.PushFront(thread)
				model = slices.Insert(model, 0, thread)
			},
			"pop": func(t *rapid.T) {
				if len(model) == 0 {
					require.Nil(t, queue.Pop())
					return
				}
				require.Same(t, model[0], queue.Pop())
				model = model[1:]
			},
			"": func(t *rapid.T) { require.Equal(t, len(model) == 0, queue.Empty()) },
		})
	})
}
