package misc

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/vm/native"
)

// bindRawMemory binds Unsafe's bulk operations. Its Java side has checked that sizes are not negative
// and that a base is null or an array of primitives.
func bindRawMemory(c *native.Class, memory *allocator) {
	native.Func2(c, "allocateMemory0", func(_ native.Env, _ core.Handle, size int64) (core.Addr, error) {
		return memory.allocate(size), nil
	})
	native.Func3(c, "reallocateMemory0", func(_ native.Env, _ core.Handle, block core.Addr, size int64) (core.Addr, error) {
		return memory.reallocate(block, size), nil
	})
	native.Proc2(c, "freeMemory0", func(_ native.Env, _ core.Handle, block core.Addr) error {
		memory.free(block)
		return nil
	})
	native.Proc5(c, "setMemory0", func(e native.Env, _, base core.Handle, offset, size int64, value int8) error {
		return native.Touching(func() { fill(view(e, base, offset, size), byte(value)) })
	})
	native.Proc6(c, "copyMemory0", func(e native.Env, _, from core.Handle, fromOffset int64, to core.Handle, toOffset, size int64) error {
		return native.Touching(func() { copy(view(e, to, toOffset, size), view(e, from, fromOffset, size)) })
	})
	native.Proc7(c, "copySwapMemory0", func(e native.Env, _, from core.Handle, fromOffset int64, to core.Handle, toOffset, size, unit int64) error {
		return native.Touching(func() {
			target := view(e, to, toOffset, size)
			copy(target, view(e, from, fromOffset, size))
			for element := range slices.Chunk(target, int(unit)) {
				slices.Reverse(element)
			}
		})
	})
	native.Func3(c, "getLoadAverage0", loadAverage)
}

// view locates bytes of an array or, if base is null, of raw memory.
func view(e native.Env, base core.Handle, offset, size int64) []byte {
	start := core.Addr(offset)
	if !base.IsNull() {
		start += e.Arena.Object(base.Ref())
	}
	return core.SliceAt[byte](start, int(size))
}

func fill(bytes []byte, value byte) {
	if value == 0 || len(bytes) == 0 {
		clear(bytes)
		return
	}
	bytes[0] = value
	for done := 1; done < len(bytes); done *= 2 {
		copy(bytes[done:], bytes[:done])
	}
}

func loadAverage(e native.Env, _, averages core.Handle, count int32) (int32, error) {
	const unobtainable = -1
	text, err := os.ReadFile("/proc/loadavg")
	fields := strings.Fields(string(text))
	if err != nil || len(fields) < int(count) {
		return unobtainable, nil
	}
	for i, field := range fields[:count] {
		if heap.Elements[float64](e.Heap, averages.Ref())[i], err = strconv.ParseFloat(field, 64); err != nil {
			return unobtainable, nil
		}
	}
	return count, nil
}
