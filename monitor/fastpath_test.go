package monitor

import (
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/threads"
)

func TestLayoutThatGeneratedCodeAssumes(t *testing.T) {
	var record Record
	assert.EqualValues(t, 1<<RecordShift, unsafe.Sizeof(record))
	assert.EqualValues(t, OwnerOffset, unsafe.Offsetof(record.Owner))
	assert.EqualValues(t, NeedsWakeOffset, unsafe.Offsetof(record.NeedsWake))
	assert.EqualValues(t, MayHaveWaitersOffset, unsafe.Offsetof(record.MayHaveWaiters))
	assert.EqualValues(t, core.LockRecordSize, unsafe.Sizeof(core.LockRecord{}))

	light := heap.Mark(7 << threads.OwnerShift)
	assert.Equal(t, heap.Light, light.State())
	assert.EqualValues(t, 7, light.Owner())
}

// The functions below follow the specification in fastpath.go word for word, so that the protocol tests
// show it to be right.

func (f *fixture) monitorAddress(mark uint64) core.Addr {
	return f.memory.Addr(core.MonitorsStart) + core.Addr(mark>>IndexShift)<<RecordShift
}

func (f *fixture) enterLikeGeneratedCode(t *threads.Thread, obj core.Ref) error {
	const age = uint64(heap.AgeMask)
	word := f.word(obj)
	mark := word.Load()
	var locked bool
	var displaced uint64
	switch {
	case t.LockTop >= t.LockLimit:
	case mark|age == t.Bias:
		locked = true
	case mark&0b111 == 0b101:
		if f.memory.ClassOf(obj).Prototype.Load()&t.Bias&0b100 == 0 {
			break
		}
		if owner := mark >> heap.BiasShift; owner != 0 && owner != uint64(t.ID) {
			if owner != t.Lapsed>>heap.BiasShift || mark >= t.Lapsed {
				break
			}
			t.Inherited++
		}
		locked = word.CompareAndSwap(mark, t.Bias&^age|mark&age)
	case mark&0b111 == 0b001:
		locked, displaced = !f.config.HeavyMonitors && word.CompareAndSwap(mark, t.OwnerBits), mark
	case mark == t.OwnerBits:
		locked = true
	case mark&0b11 == 0b10:
		owner := core.At[atomic.Uint64](f.monitorAddress(mark) + OwnerOffset)
		if locked = owner.Load() == t.OwnerBits; !locked {
			locked, displaced = owner.CompareAndSwap(0, t.OwnerBits), OwnsMonitor
		}
	}
	if !locked {
		return f.Enter(t, obj)
	}
	push(t, obj, displaced)
	return nil
}

func (f *fixture) exitLikeGeneratedCode(t *threads.Thread, obj core.Ref) error {
	top := core.At[core.LockRecord](t.LockTop - core.LockRecordSize)
	switch {
	case t.LockTop == t.LockBase || top.Object != obj:
		return f.Exit(t, obj)
	case top.Displaced == 0:
	case top.Displaced == OwnsMonitor:
		monitor := f.monitorAddress(f.word(obj).Load())
		t.LockTop -= core.LockRecordSize
		core.At[atomic.Uint64](monitor + OwnerOffset).Swap(0)
		if core.At[atomic.Uint32](monitor+NeedsWakeOffset).Load() != 0 {
			f.WakeSuccessor(t)
		}
		return nil
	case !f.word(obj).CompareAndSwap(t.OwnerBits, top.Displaced):
		return f.Exit(t, obj)
	}
	t.LockTop -= core.LockRecordSize
	return nil
}

// enters and exits list the ways to take and to release a lock, which must be interchangeable.
func (f *fixture) enters() []func(*threads.Thread, core.Ref) error {
	return []func(*threads.Thread, core.Ref) error{f.Enter, f.enterLikeGeneratedCode}
}

func (f *fixture) exits() []func(*threads.Thread, core.Ref) error {
	likeInterpreter := func(t *threads.Thread, obj core.Ref) error {
		if f.TryExit(t, obj) {
			return nil
		}
		return f.Exit(t, obj)
	}
	return []func(*threads.Thread, core.Ref) error{f.Exit, likeInterpreter, f.exitLikeGeneratedCode}
}
