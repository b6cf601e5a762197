package core

import (
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft-jvm/weft/internal/seeded"
)

func newArena(t *testing.T) *Arena {
	a, err := NewArena(MaxHeapSize)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, a.Close()) })
	return a
}

func TestRegionsLieBelowTheHeap(t *testing.T) {
	assert.LessOrEqual(t, int(CodeStart+CodeSize), HeapStart)
	a := newArena(t)
	last := a.Object(math.MaxUint32)
	*At[uint64](last) = 1
	assert.Equal(t, Ref(math.MaxUint32), a.Ref(last))
	assert.Less(t, int(last-a.Object(Null))>>CardShift, CardsSize)
}

func TestRecordsFindEachOther(t *testing.T) {
	a := newArena(t)
	class, first, second := New[Class](a), New[Class](a), New[Class](a)
	assert.Equal(t, a.Memory, MemoryOf(class))
	assert.Same(t, class, a.Class(class.ID()))
	assert.Zero(t, (*Class)(nil).ID())

	assert.Nil(t, class.Super.Get())
	assert.Same(t, first, class.Super.SetOnce(first))
	assert.Same(t, first, class.Super.SetOnce(second))
	class.Super.Set(nil)
	assert.Nil(t, class.Super.Get())

	assert.Empty(t, class.RefOffsets.All())
	class.RefOffsets.Fill(a, []uint32{12, 16, 20})
	first.RefOffsets.Share(&class.RefOffsets)
	assert.Equal(t, []uint32{12, 16, 20}, first.RefOffsets.All())
}

func TestConcurrentAllocationsDoNotOverlap(t *testing.T) {
	a := newArena(t)
	var threads sync.WaitGroup
	for id := range byte(4) {
		threads.Go(func() {
			var blocks [][]byte
			for size := 1; size < 300; size++ {
				start := a.Allocate(size)
				assert.Zero(t, start%8)
				blocks = append(blocks, SliceAt[byte](start, size))
				for i := range size {
					blocks[size-1][i] += id + 1
				}
			}
			for _, block := range blocks {
				assert.Equal(t, slices.Repeat([]byte{id + 1}, len(block)), block)
			}
		})
	}
	threads.Wait()
	assert.PanicsWithError(t, "class metadata exceeds 1 GB", func() { a.Allocate(ArenaSize) })
}

func TestRootsMatchAMap(t *testing.T) {
	a, model := newArena(t), map[Root]Ref{}
	var roots []Root
	seeded.Check(t, 1000, func(t *rapid.T) {
		if i := rapid.IntRange(0, 50).Draw(t, "root"); i < len(roots) {
			a.FreeRoot(roots[i])
			delete(model, roots[i])
			roots = slices.Delete(roots, i, i+1)
		} else {
			ref := Ref(rapid.Uint32Min(1).Draw(t, "reference"))
			root := a.NewRoot(ref)
			require.NotContains(t, model, root)
			model[root], roots = ref, append(roots, root)
		}
		for root, ref := range model {
			require.Equal(t, ref, a.Root(root))
		}
		require.Len(t, slices.DeleteFunc(slices.Clone(a.Roots()), func(r Ref) bool { return r == Null }), len(model))
	})
	assert.LessOrEqual(t, len(a.Roots()), 51, "freed roots are used again")
	assert.Equal(t, Null, a.Root(0))
	assert.True(t, Handle{}.IsNull())
}

func TestDescriptorsSplitAsTheyWereJoined(t *testing.T) {
	// A class name may hold anything but a dot, a semicolon or a bracket.
	fields := rapid.StringMatching(`\[{0,3}([ZBCSIJFD]|L[LIJV()é/]{1,6};)`)
	seeded.Check(t, 1000, func(t *rapid.T) {
		parameters, result := rapid.SliceOf(fields).Draw(t, "parameters"), rapid.OneOf(fields, rapid.Just("V")).Draw(t, "result")
		descriptor := "(" + strings.Join(parameters, "") + ")" + result
		require.Equal(t, parameters, slices.AppendSeq([]string{}, Parameters(descriptor)))
		require.Equal(t, result, ResultOf(descriptor))
	})
	assert.Equal(t, []Kind{Reference, Long, Void, Reference, Boolean, Double, Void, Reference},
		AppendArgKinds([]Kind{Reference}, "(J[DZDLJ;)J"))
}

func TestNamesAsProgramsSeeThem(t *testing.T) {
	assert.Equal(t, "int[][]", SourceName("[[I"))
	assert.Equal(t, "java.util.Map$Entry[]", SourceName("[Ljava/util/Map$Entry;"))
	assert.Equal(t, "void", SourceName("V"))
	assert.Equal(t, "p.Main$$Lambda$1/0x0800", DottedName("p/Main$$Lambda$1.0x0800"))
}

func TestNarrowValuesLeaveTheUpperHalfZero(t *testing.T) {
	for kind, want := range map[Kind]Slot{Boolean: 0, Byte: 0xffffff82, Char: 0x8182, Short: 0xffff8182, Int: 0xfff08182} {
		assert.Equal(t, want, kind.Narrow(IntSlot(-0xf7e7e)), kind)
	}
	assert.Equal(t, Slot(0xbf800000), FloatSlot(-1))
}

func TestOnlyJavaExceptionsCanBeCaught(t *testing.T) {
	assert.True(t, IsJavaException(ErrPending))
	assert.True(t, IsJavaException(NullPointerException.New()))
	assert.False(t, IsJavaException(ArenaFull("full")))
	assert.False(t, IsJavaException(nil))
	assert.EqualError(t, ArithmeticException.Errorf("/ by %s", "zero"), "java.lang.ArithmeticException: / by zero")
}
