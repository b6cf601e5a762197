package jmm

import (
	"encoding/binary"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/atomic"
	"pgregory.net/rapid"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/threads"
)

var allKinds = []core.Kind{
	core.Reference, core.Boolean, core.Char, core.Float, core.Double, core.Byte, core.Short, core.Int, core.Long,
}

// newBytes returns a heap that never collects, and an array in it.
func newBytes(t *testing.T, n int32) (*heap.Heap, core.Ref) {
	config, err := heap.Config{MaxSize: 16 << 20}.WithDefaults()
	require.NoError(t, err)
	arena, err := core.NewArena(config.Span())
	require.NoError(t, err)
	registry := threads.NewRegistry(threads.Config{})
	t.Cleanup(func() {
		registry.Close()
		require.NoError(t, arena.Close())
	})
	h, err := heap.New(arena, registry, config)
	require.NoError(t, err)
	thread, err := registry.NewThread(0, false)
	require.NoError(t, err)
	class := core.New[core.Class](arena)
	class.Shape, class.Element = core.ShapePrimitiveArray, core.Byte
	var array core.Ref
	registry.Run(thread, func() { array, err = h.NewArray(thread, class, n) })
	require.NoError(t, err)
	return h, array
}

func inParallel(n int, body func(id int)) {
	var group sync.WaitGroup
	for id := range n {
		group.Go(func() { body(id) })
	}
	group.Wait()
}

// modelBytes is memory as a plain little-endian slice.
type modelBytes []byte

func (m modelBytes) load(at int, k core.Kind) core.Slot {
	var word [8]byte
	copy(word[:], m[at:at+k.Size()])
	bits := core.Slot(binary.LittleEndian.Uint64(word[:]))
	if k == core.Boolean {
		return core.BoolSlot(bits != 0)
	}
	return k.Narrow(bits)
}

func (m modelBytes) store(at int, k core.Kind, v core.Slot) {
	copy(m[at:at+k.Size()], binary.LittleEndian.AppendUint64(nil, uint64(k.Narrow(v))))
}

func TestAccessesMatchModel(t *testing.T) {
	const size = 16
	h, array := newBytes(t, size)
	actual := heap.Elements[byte](h, array)
	card := core.At[byte](h.Addr(core.CardsStart) + (h.Object(array)-core.Addr(h.Memory))>>core.CardShift)
	rapid.Check(t, func(t *rapid.T) {
		model := modelBytes(rapid.SliceOfN(rapid.Byte(), size, size).Draw(t, "memory"))
		k, v := rapid.SampledFrom(allKinds).Draw(t, "kind"), core.Slot(rapid.Uint64().Draw(t, "value"))
		mode, operation := Mode(rapid.Uint8Max(uint8(Volatile)).Draw(t, "mode")), rapid.IntRange(0, 4).Draw(t, "operation")
		at := rapid.IntRange(0, size-k.Size()).Draw(t, "at")
		if operation > 0 {
			at -= at % k.Size()
			model.store(at, k, model.load(at, k)) // a boolean holds 0 or 1
		}
		copy(actual, model)
		base, offset := array, int64(core.DataOffset+at)
		if rapid.Bool().Draw(t, "raw") {
			base, offset = core.Null, int64(h.Object(array))+offset
		}
		*card = 0

		old, stores := model.load(at, k), true
		require.Equal(t, old, Load(h, base, offset, k, mode))
		switch operation {
		case 0:
			Store(h, base, offset, k, mode, v)
		case 1:
			require.Equal(t, old, CompareAndExchange(h, base, offset, k, old, v))
		case 2:
			require.Equal(t, old, CompareAndExchange(h, base, offset, k, old^1, v))
			v, stores = old, false
		case 3:
			require.Equal(t, old, GetAndSet(h, base, offset, k, v))
		case 4:
			require.Equal(t, old, GetAndAdd(h, base, offset, k, v))
			v, stores = old+v, false
		}
		model.store(at, k, v)
		require.Equal(t, []byte(model), actual)
		require.Equal(t, stores && k == core.Reference && base != core.Null, *card == core.DirtyCard)
	})
}

func TestUpdatesOfNeighboursLoseNothing(t *testing.T) {
	const workers, rounds = 4, 5001
	h, array := newBytes(t, 16)
	counters := map[int64]core.Kind{16: core.Byte, 17: core.Byte, 18: core.Short, 20: core.Int, 24: core.Long}
	inParallel(workers, func(int) {
		for range rounds {
			for offset, k := range counters {
				GetAndAdd(h, array, offset, k, 1)
				for seen := Load(h, array, offset, k, Opaque); CompareAndExchange(h, array, offset, k, seen, seen+1) != seen; {
					seen = Load(h, array, offset, k, Opaque)
				}
			}
		}
	})
	for offset, k := range counters {
		assert.Equal(t, k.Narrow(2*workers*rounds), Load(h, array, offset, k, Plain))
	}
}

// litmus runs the two sides against each other on fresh places x and y, many times, and counts the
// outcomes.
func litmus(t *testing.T, sides func(h *heap.Heap, array core.Ref, side int, x, y int64) core.Slot) map[[2]core.Slot]int {
	const batches, batch, stride = 200, 100, 8
	h, array := newBytes(t, 2*batches*batch*stride)
	results := make([][2]core.Slot, batches*batch)
	var arrived atomic.Int64
	inParallel(2, func(side int) {
		for i := range int64(len(results)) {
			if i%batch == 0 {
				arrived.Inc()
				for spins := 0; arrived.Load() < 2*(i/batch+1); spins++ {
					if spins > 1000 {
						runtime.Gosched()
					}
				}
			}
			x := core.DataOffset + i*stride
			results[i][side] = sides(h, array, side, x, x+batches*batch*stride)
		}
	})
	outcomes := map[[2]core.Slot]int{}
	for _, outcome := range results {
		outcomes[outcome]++
	}
	return outcomes
}

func TestStoreBufferingIsForbidden(t *testing.T) {
	for name, test := range map[string]struct {
		kind    core.Kind
		mode    Mode
		between Fence
	}{
		"volatile int":  {core.Int, Volatile, NoFence},
		"volatile byte": {core.Byte, Volatile, NoFence},
		"volatile long": {core.Long, Volatile, NoFence},
		"full fence":    {core.Int, Opaque, FullFence},
	} {
		outcomes := litmus(t, func(h *heap.Heap, array core.Ref, side int, x, y int64) core.Slot {
			if side == 1 {
				x, y = y, x
			}
			Store(h, array, x, test.kind, test.mode, 1)
			Issue(test.between)
			return Load(h, array, y, test.kind, test.mode)
		})
		assert.NotContains(t, outcomes, [2]core.Slot{0, 0}, name)
	}
}

func TestReleasePublishesEarlierStores(t *testing.T) {
	const flagWithoutData = 0b10
	outcomes := litmus(t, func(h *heap.Heap, array core.Ref, side int, data, flag int64) core.Slot {
		if side == 0 {
			Store(h, array, data, core.Int, Plain, 1)
			Store(h, array, flag, core.Int, Release, 1)
			return 0
		}
		return Load(h, array, flag, core.Int, Acquire)<<1 | Load(h, array, data, core.Int, Plain)
	})
	assert.NotContains(t, outcomes, [2]core.Slot{0, flagWithoutData})
}

func TestRules(t *testing.T) {
	for mode := Plain; mode <= Volatile; mode++ {
		rules := mode.Rules()
		assert.Equal(t, mode == Plain, rules.Reusable, mode)
		assert.Equal(t, mode <= Opaque, rules.Movable, mode)
		assert.Equal(t, mode == Volatile, rules.AfterStore == FullFence, mode)
	}
	assert.False(t, NoFence.NeedsInstruction())
	assert.True(t, FullFence.NeedsInstruction())
	assert.Equal(t, runtime.GOARCH != "amd64", Freeze.NeedsInstruction())

	var field core.Field
	assert.Equal(t, Plain, FieldMode(&field))
	field.Access = core.AccVolatile | core.AccStatic
	assert.Equal(t, Volatile, FieldMode(&field))
}
