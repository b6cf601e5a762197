package front

import (
	"cmp"
	"slices"

	"github.com/weft-jvm/weft/core"
	bc "github.com/weft-jvm/weft/core/bytecode"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/interp/code"
	"github.com/weft-jvm/weft/jit/ssa"
	"github.com/weft-jvm/weft/jmm/race"
	"github.com/weft-jvm/weft/monitor"
)

// lock takes an object's lock, unless the code holds it already.
func (b *builder) lock(object *ssa.Value) {
	if depth := slices.Index(b.locks, object); depth >= 0 && b.RemoveLocks {
		if b.LocksRemoved++; b.CounterOfRemoved != nil {
			b.OpWith(ssa.Count, core.Void, b.CounterOfRemoved(b.state(), object))
		}
		object = b.nestedIn(object, depth)
	} else {
		lock := b.addWithState(b.NewValue(ssa.Lock, core.Void, object))
		if config := b.machine.Monitors.Config(); config.Detail == monitor.Acquisitions {
			lock.Aux = int64(config.Observer.CounterAt(b.scope.method, int(b.scope.body.BCIs.All()[b.at])))
		}
	}
	b.probeMonitor(race.Acquire, object)
	b.locks = append(slices.Clip(b.locks), object)
}

// counterOfRemoved is the graph's CounterOfRemoved while acquisitions are counted.
func (b *builder) counterOfRemoved(at *ssa.State, object *ssa.Value) int64 {
	method, class := at.Activation().Method, object.Type.Class
	if holder := method.Class.Get(); method.Access.Has(core.AccSynchronized) && !method.IsStatic() && (class == nil || holder.IsSubtypeOf(class)) {
		class = holder
	}
	bci := code.BodyOf(method).BCIs.All()[at.Activation().At]
	return int64(b.machine.Monitors.Config().Observer.CounterOfRemoved(method, int(bci), cmp.Or(class, b.machine.Loader.Known.Object)))
}

func (b *builder) nestedIn(object *ssa.Value, depth int) *ssa.Value {
	i := slices.IndexFunc(b.nested, func(v *ssa.Value) bool { return v.Args[0] == object && v.Aux == int64(depth) })
	if i < 0 {
		i, b.nested = len(b.nested), append(b.nested, b.NewValue(ssa.Nested, core.Void, object))
		b.nested[i].Aux = int64(depth)
	}
	return b.nested[i]
}

func isNested(lock *ssa.Value) bool { return lock.Op == ssa.Nested }

// newestLocked returns the object of the newest lock.
func (b *builder) newestLocked() *ssa.Value {
	held := b.locks[len(b.locks)-1]
	if isNested(held) {
		return held.Args[0]
	}
	return held
}

// unlock releases the newest lock. Any other order of release is the interpreter's to judge.
func (b *builder) unlock(in *code.Insn) {
	if held := len(b.locks) - b.scope.firstLock; held == 0 || in.Op == code.Unlock && held != 1 {
		refuse("unbalanced locks")
	}
	if in.Op == bc.Monitorexit {
		b.guard(ssa.Eq, b.newestLocked(), b.reg(in.B), ssa.Fault)
	}
	b.releaseNewest()
}

// mergeLocks gives the current block, where the arrivals have just met, the locks that they hold.
func (b *builder) mergeLocks(arrivals []arrival) {
	b.locks = slices.Clone(b.locks)
	inputs := make([]*ssa.Value, len(arrivals))
	for depth := range b.locks {
		for i, a := range arrivals {
			if inputs[i] = a.locks[depth]; inputs[i] != inputs[0] && (isNested(inputs[i]) || isNested(inputs[0])) {
				refuse("paths that hold different locks meet")
			}
		}
		b.locks[depth] = b.phi(inputs)
	}
}

func (b *builder) releaseNewest() {
	newest := len(b.locks) - 1
	b.probeMonitor(race.Unlock, b.locks[newest])
	unlock := b.NewValue(ssa.Unlock, core.Void, b.locks[newest])
	if b.machine.Monitors.Config().Detail >= monitor.Marks {
		unlock.State = b.stateDuringCall() // only so that the observer finds the source line
	}
	if !isNested(b.locks[newest]) {
		b.Add(unlock)
	}
	b.locks = b.locks[:newest]
}

// ifNewestLock expands a call whose argument is the object of the newest lock that this code holds.
func (s site) ifNewestLock(expand func() *ssa.Value) (*ssa.Value, bool) {
	if len(s.locks) == 0 || s.machine.Monitors.HasFront() {
		return nil, false
	}
	return s.either(ssa.Eq, s.args[0], s.newestLocked(), likely, expand, s.callAfterAll), true
}

func (s site) holdsLock() (*ssa.Value, bool) {
	return s.ifNewestLock(func() *ssa.Value { return s.Int(1) })
}

// notify has nothing to do unless the object has a monitor in which somebody may wait.
func (s site) notify() (*ssa.Value, bool) {
	return s.ifNewestLock(func() *ssa.Value {
		mark := s.markOf(s.args[0])
		return s.either(ssa.Eq, s.Binary(ssa.And, mark, s.Long(heap.InflatedTag)), s.Long(0), even, nothing, func() *ssa.Value {
			record := s.Binary(ssa.Shl, s.Narrowed(s.Binary(ssa.Ushr, mark, s.Int(monitor.IndexShift))), s.Int(monitor.RecordShift))
			waiters := s.Access(ssa.Access{Op: ssa.LoadRecord, Kind: core.Long, Aux: int64(core.MonitorsStart) + monitor.MayHaveWaitersOffset}, record)
			return s.either(ssa.Eq, waiters, s.Long(0), even, nothing, s.callAfterAll)
		})
	})
}
