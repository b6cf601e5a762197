package management

import (
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/diag/snapshot"
	"github.com/weft-jvm/weft/vm/native"
)

func (b *beans) bindAllocation(c *native.Class) {
	native.Func1(c, "getThreadAllocatedMemory0", func(e native.Env, id int64) (int64, error) {
		if id == 0 {
			return e.Allocated(), nil
		}
		return allocatedBy(e, []int64{id})[0], nil
	})
	native.Proc2(c, "getThreadAllocatedMemory1", func(e native.Env, ids, result core.Handle) error {
		sizes := allocatedBy(e, longsOf(e, ids))
		copy(heap.Elements[int64](e.Heap, result.Ref()), sizes)
		return nil
	})
	native.Func0(c.InSomeReleases(), "getTotalThreadAllocatedMemory", func(e native.Env) (total int64, _ error) {
		e.Threads.StopTheWorld(e.Thread, "count allocations", func(world *threads.World) {
			total = world.AllocatedByEnded()
			for t := range world.All() {
				total += t.Allocated()
			}
		})
		return total, nil
	})
	native.Proc1(c, "setThreadAllocatedMemoryEnabled0", func(_ native.Env, on bool) error {
		b.hidesAllocation.Store(!on)
		return nil
	})
}

// allocatedBy gives -1 for a thread that is not alive.
func allocatedBy(e native.Env, ids []int64) []int64 {
	sizes := slices.Repeat([]int64{-1}, len(ids))
	snapshot.Stop(e, "count allocations", func(s *snapshot.Snapshot) {
		for i, t := range withIDs(s, ids) {
			if t != nil {
				sizes[i] = t.VM.Allocated()
			}
		}
	})
	return sizes
}
