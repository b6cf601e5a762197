package misc

import (
	"bytes"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft-jvm/weft/core"
)

func TestSizeClassesWasteLittle(t *testing.T) {
	for size := 1; size <= maxSmall; size++ {
		class, capacity := sizeClass(size)
		again, _ := sizeClass(capacity)
		if class >= sizeClasses || again != class || capacity < size || capacity > size+size/4+headerSize || capacity%headerSize != 0 {
			t.Fatalf("size %d has class %d and capacity %d", size, class, capacity)
		}
	}
}

func TestBlocksKeepTheirContents(t *testing.T) {
	type block struct {
		start core.Addr
		size  int
		value byte
	}
	sizes := rapid.OneOf(rapid.IntRange(1, 300), rapid.IntRange(maxSmall-2, maxSmall+2), rapid.IntRange(1, 2*maxSmall))
	rapid.Check(t, func(t *rapid.T) {
		a := new(allocator)
		defer a.close()
		var live []block
		add := func(t *rapid.T, start core.Addr, size int) {
			require.NotZero(t, start)
			require.Zero(t, start%headerSize)
			b := block{start, size, rapid.Byte().Draw(t, "value")}
			fill(core.SliceAt[byte](start, size), b.value)
			live = append(live, b)
		}
		intact := func(t *rapid.T, b block) {
			require.Equal(t, b.size, bytes.Count(core.SliceAt[byte](b.start, b.size), []byte{b.value}))
		}
		take := func(t *rapid.T) block {
			if len(live) == 0 {
				t.Skip("no block")
			}
			i := rapid.IntRange(0, len(live)-1).Draw(t, "block")
			b := live[i]
			live = slices.Delete(live, i, i+1)
			intact(t, b)
			return b
		}
		t.Repeat(map[string]func(*rapid.T){
			"allocate": func(t *rapid.T) { size := sizes.Draw(t, "size"); add(t, a.allocate(int64(size)), size) },
			"free":     func(t *rapid.T) { a.free(take(t).start) },
			"reallocate": func(t *rapid.T) {
				size := sizes.Draw(t, "size")
				b := take(t)
				moved := a.reallocate(b.start, int64(size))
				intact(t, block{moved, min(size, b.size), b.value})
				add(t, moved, size)
			},
		})
		for _, b := range live {
			intact(t, b)
		}
	})
}

func TestImpossibleSizesFail(t *testing.T) {
	a := new(allocator)
	assert.Zero(t, a.allocate(math.MaxInt64))
	assert.Zero(t, a.allocate(maxBlock))
}
