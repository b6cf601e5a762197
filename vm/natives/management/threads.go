package management

import (
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/diag/hang"
	"github.com/weft-jvm/weft/vm/diag/snapshot"
	"github.com/weft-jvm/weft/vm/native"
)

// threadIndex finds a thread by what Thread.getId returns. It may be out of date.
type threadIndex map[int64]*threads.Thread

func (b *beans) bindThreads(c *native.Class) {
	native.Func0(c, "getThreads", func(e native.Env) (core.Handle, error) {
		return selectThreads(e, "list threads", func(s *snapshot.Snapshot) []*snapshot.Thread { return platformThreads(s) })
	})
	for name, synchronizers := range map[string]bool{"findMonitorDeadlockedThreads0": false, "findDeadlockedThreads0": true} {
		native.Func0(c, name, func(e native.Env) (core.Handle, error) {
			return selectThreads(e, "find deadlocks", func(s *snapshot.Snapshot) []*snapshot.Thread {
				return slices.Concat(slices.DeleteFunc(hang.Deadlocks(s, synchronizers), func(d hang.Deadlock) bool {
					return slices.ContainsFunc(d, isVirtual)
				})...)
			})
		})
	}
	b.bindInfo(c)
	b.bindAllocation(c)

	// A thread is charged for no system call that blocks, so all its time counts as user time.
	for _, name := range [...]string{"getThreadTotalCpuTime", "getThreadUserCpuTime"} {
		native.Func1(c, name+"0", func(e native.Env, id int64) (int64, error) {
			return b.cpuTimes(e, []int64{id})[0], nil
		})
		native.Proc2(c, name+"1", func(e native.Env, ids, result core.Handle) error {
			times := b.cpuTimes(e, longsOf(e, ids))
			copy(heap.Elements[int64](e.Heap, result.Ref()), times)
			return nil
		})
	}
	native.Proc1(c, "setThreadCpuTimeEnabled0", func(_ native.Env, on bool) error {
		b.hidesCPUTime.Store(!on)
		return nil
	})
	native.Proc1(c, "setThreadContentionMonitoringEnabled0", func(e native.Env, on bool) error {
		e.Threads.TimeContention(on)
		return nil
	})
	native.Proc1(c, "resetContentionTimes0", func(e native.Env, id int64) error {
		snapshot.Stop(e, "reset contention times", func(s *snapshot.Snapshot) {
			for _, t := range s.Threads {
				if id == 0 || id == t.ID {
					t.VM.ResetContentionTimes()
				}
			}
		})
		return nil
	})
	native.Proc0(c, "resetPeakThreadCount0", func(e native.Env) error {
		e.Threads.ResetPeak()
		return nil
	})
}

// platformThreads are the only ones that ThreadMXBean is specified to know.
func platformThreads(s *snapshot.Snapshot) []*snapshot.Thread {
	return slices.DeleteFunc(slices.Clone(s.Threads), isVirtual)
}

// withIDs has nil for an id that no platform thread has.
func withIDs(s *snapshot.Snapshot, ids []int64) (found []*snapshot.Thread) {
	byID := make(map[int64]*snapshot.Thread, len(s.Threads))
	for _, t := range platformThreads(s) {
		byID[t.ID] = t
	}
	for _, id := range ids {
		found = append(found, byID[id])
	}
	return found
}

func isVirtual(t *snapshot.Thread) bool { return t.IsVirtual }

func longsOf(e native.Env, array core.Handle) []int64 {
	return slices.Clone(heap.Elements[int64](e.Heap, array.Ref()))
}

// selectThreads returns a Thread[], or null for none.
func selectThreads(e native.Env, cause string, choose func(*snapshot.Snapshot) []*snapshot.Thread) (core.Handle, error) {
	var chosen []core.Handle
	snapshot.Stop(e, cause, func(s *snapshot.Snapshot) {
		for _, t := range choose(s) {
			chosen = append(chosen, e.NewHandle(t.Object))
		}
	})
	if len(chosen) == 0 {
		return core.Handle{}, nil
	}
	return newArray(e, "java/lang/Thread", chosen)
}

func newArray(e native.Env, element string, values []core.Handle) (core.Handle, error) {
	class, err := e.Class(element)
	if err != nil {
		return core.Handle{}, err
	}
	return e.NewArrayOf(class, len(values), func(i int) (core.Handle, error) { return values[i], nil })
}

// cpuTimes gives -1 for a thread that is not alive. The id zero is the caller's. It stops the world only
// to learn of a new id, since monitoring tools ask for one thread after another.
func (b *beans) cpuTimes(e native.Env, ids []int64) (times []int64) {
	var index threadIndex
	if known := b.byID.Load(); known != nil {
		index = *known
	}
	if slices.ContainsFunc(ids, func(id int64) bool { return id != 0 && index[id] == nil }) {
		fresh := make(threadIndex)
		snapshot.Stop(e, "list threads", func(s *snapshot.Snapshot) {
			for _, t := range platformThreads(s) {
				fresh[t.ID] = t.VM
			}
		})
		index = fresh
		b.byID.Store(&fresh)
	}
	for _, id := range ids {
		t, time := index[id], int64(-1)
		if id == 0 {
			t = e.Thread
		}
		if t != nil && t.Status() != threads.Terminated {
			time = e.Threads.Usage(t)[0].CPU.Nanoseconds()
		}
		times = append(times, time)
	}
	return times
}
