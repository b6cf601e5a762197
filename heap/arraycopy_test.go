package heap

import (
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/atomic"
	"pgregory.net/rapid"

	"github.com/weft-jvm/weft/core"
)

func (f *fixture) contents(array core.Ref) []core.Slot {
	k, values := elementKind(f.ClassOf(array)), make([]core.Slot, f.Length(array))
	for i := range values {
		values[i] = f.Load(array, ElementOffset(k, int32(i)), k)
	}
	return values
}

func TestArrayCopyMatchesModel(t *testing.T) {
	f := newFixture(t, Config{MaxSize: 16 * mb, YoungSize: 64 * kb})
	rapid.Check(t, func(t *rapid.T) {
		defer f.main.ReleaseHandles(f.main.HandleMark())
		k := rapid.SampledFrom([]core.Kind{core.Reference, core.Byte, core.Char, core.Int, core.Double}).Draw(t, "kind")
		next := int32(0)
		newFilled := func() core.Handle {
			c, length := f.primitives[k], rapid.SampledFrom([]int{0, 5, 40, 2000}).Draw(t, "length")
			if k == core.Reference {
				c = rapid.SampledFrom([]*core.Class{f.objects, f.nodes}).Draw(t, "class")
			}
			array := f.hold(f.newArray(c, length))
			for i := range int32(length) {
				next++
				v := core.IntSlot(next)
				if k == core.Reference {
					v = core.RefSlot(f.newNode(f.main, next))
				}
				f.Store(array.Ref(), ElementOffset(k, i), k, v)
			}
			return array
		}
		dst := newFilled()
		f.collectFull()
		src := dst
		if rapid.Bool().Draw(t, "two arrays") {
			src = newFilled()
		}
		from, want := f.contents(src.Ref()), f.contents(dst.Ref())
		index := rapid.OneOf(rapid.IntRange(0, 3), rapid.IntRange(0, max(len(from), len(want))/2),
			rapid.SampledFrom([]int{len(from), len(want), 1, -1, math.MaxInt32, math.MinInt32}))
		srcPos, dstPos, n := index.Draw(t, "srcPos"), index.Draw(t, "dstPos"), index.Draw(t, "n")

		err := f.ArrayCopy(src.Ref(), int32(srcPos), dst.Ref(), int32(dstPos), int32(n))
		if min(srcPos, dstPos, n) < 0 || srcPos+n > len(from) || dstPos+n > len(want) {
			require.ErrorContains(t, err, "ArrayIndexOutOfBoundsException")
		} else {
			require.NoError(t, err)
			copy(want[dstPos:], from[srcPos:srcPos+n])
		}
		require.True(t, slices.Equal(want, f.contents(dst.Ref())))
		require.NoError(t, f.Verify(f.main))
	})
}

func TestArrayCopyMessages(t *testing.T) {
	f := newFixture(t, small)
	ints, longs := f.newArray(f.primitives[core.Int], 3), f.newArray(f.primitives[core.Long], 3)
	objects, nodes, leaves := f.newArray(f.objects, 3), f.newArray(f.nodes, 2), f.newArray(f.leaves, 2)
	node := f.newNode(f.main, 0)
	f.StoreRef(nodes, element(0), node)
	f.StoreRef(objects, element(0), node)
	const store, bounds = "java.lang.ArrayStoreException: arraycopy: ", "java.lang.ArrayIndexOutOfBoundsException: arraycopy: "

	assert.EqualError(t, f.ArrayCopy(ints, 0, core.Null, 0, 0), "java.lang.NullPointerException")
	assert.EqualError(t, f.ArrayCopy(node, 0, node, 0, 0), store+"source type test.Node is not an array")
	assert.EqualError(t, f.ArrayCopy(ints, 0, node, 0, 0), store+"destination type test.Node is not an array")
	assert.EqualError(t, f.ArrayCopy(ints, -1, longs, 0, 0), store+"type mismatch: can not copy int[] into long[]")
	assert.EqualError(t, f.ArrayCopy(ints, 0, nodes, 0, 0), store+"type mismatch: can not copy int[] into object array[]")
	assert.EqualError(t, f.ArrayCopy(nodes, 0, ints, 0, 0), store+"type mismatch: can not copy object array[] into int[]")
	assert.EqualError(t, f.ArrayCopy(nodes, 0, leaves, 0, 1), store+"type mismatch: can not copy test.Node[] into test.Leaf[]")
	assert.EqualError(t, f.ArrayCopy(objects, 0, leaves, 0, 1), store+"element type mismatch: can not cast one of the "+
		"elements of java.lang.Object[] to the type of the destination array, test.Leaf")
	assert.EqualError(t, f.ArrayCopy(ints, -1, ints, 0, 0), bounds+"source index -1 out of bounds for int[3]")
	assert.EqualError(t, f.ArrayCopy(objects, 0, nodes, -2, 0), bounds+"destination index -2 out of bounds for object array[2]")
	assert.EqualError(t, f.ArrayCopy(ints, 0, ints, 0, -3), bounds+"length -3 is negative")
	assert.EqualError(t, f.ArrayCopy(ints, 2, ints, 0, math.MaxInt32), bounds+"last source index 2147483649 out of bounds for int[3]")
	assert.EqualError(t, f.ArrayCopy(longs, 0, longs, 2, 2), bounds+"last destination index 4 out of bounds for long[3]")
}

func TestCheckedCopyKeepsWhatCameBeforeTheMismatch(t *testing.T) {
	f := newFixture(t, small)
	nodes := f.hold(f.newArray(f.nodes, 4))
	f.collectFull()
	objects, node, leaf := f.newArray(f.objects, 4), f.newNode(f.main, 8), f.must(f.NewObject(f.main, f.leaf))
	for i, r := range []core.Ref{core.Null, node, leaf, node} {
		f.StoreRef(objects, element(i), r)
	}
	require.ErrorContains(t, f.ArrayCopy(objects, 0, nodes.Ref(), 0, 4), "ArrayStoreException")
	assert.Equal(t, []core.Slot{0, core.RefSlot(node), 0, 0}, f.contents(nodes.Ref()))
	assert.NoError(t, f.Verify(f.main))
}

func TestArrayCopyDoesNotTear(t *testing.T) {
	const length = 3000
	f := newFixture(t, small)
	for _, k := range []core.Kind{core.Char, core.Int, core.Long} {
		zeros, ones, target := f.newArray(f.primitives[k], length), f.newArray(f.primitives[k], length), f.newArray(f.primitives[k], length)
		for i := range int32(length) {
			f.Store(ones, ElementOffset(k, i), k, math.MaxUint64)
		}
		whole := f.contents(ones)[0]
		var stop atomic.Bool
		var copier sync.WaitGroup
		copier.Go(func() {
			for i := int32(0); !stop.Load(); i++ {
				n := [...]int32{1, 3, 7, 33, 500, length - 8}[i/2%6]
				assert.NoError(t, f.ArrayCopy([...]core.Ref{zeros, ones}[i%2], i%5, target, i%7, n))
			}
		})
		for range 300 {
			assert.False(t, slices.ContainsFunc(f.contents(target), func(v core.Slot) bool { return v != 0 && v != whole }))
		}
		stop.Store(true)
		copier.Wait()
	}
}
