package front

import (
	"slices"

	"github.com/weft-jvm/weft/core"
	bc "github.com/weft-jvm/weft/core/bytecode"
	"github.com/weft-jvm/weft/interp/code"
	"github.com/weft-jvm/weft/jit/ssa"
	"github.com/weft-jvm/weft/jmm/race"
	"github.com/weft-jvm/weft/monitor"
)

// lock takes an object's lock, unless the code holds it already.
func (b *builder) lock(object *ssa.Value) {
	if depth := slices.Index(b.locks, object); depth >= 0 && b.RemoveLocks {
		object = b.nestedIn(object, depth)
		b.LocksRemoved++
	} else {
		lock := b.addWithState(b.NewValue(ssa.Lock, core.Void, object))
		if config := b.machine.Monitors.Config(); config.Detail == monitor.Acquisitions {
			lock.Aux = int64(config.Observer.CounterAt(b.scope.method, int(b.scope.body.BCIs.All()[b.at])))
		}
	}
	b.probeMonitor(race.Acquire, object)
	b.locks = append(slices.Clip(b.locks), object)
}

func (b *builder) nestedIn(object *ssa.Value, depth int) *ssa.Value {
	i := slices.IndexFunc(b.nested, func(v *ssa.Value) bool { return v.Args[0] == object && v.Aux == int64(depth) })
	if i < 0 {
		i, b.nested = len(b.nested), append(b.nested, b.NewValue(ssa.Nested, core.Void, object))
		b.nested[i].Aux = int64(depth)
	}
	return b.nested[i]
}

func isNested(lock *ssa.Value) bool { return lock != nil && lock.Op == ssa.Nested }

// unlock releases the newest lock. Any other order of release is the interpreter's to judge.
func (b *builder) unlock(in *code.Insn) {
	newest := len(b.locks) - 1
	if held := len(b.locks) - b.scope.firstLock; held == 0 || in.Op == code.Unlock && held != 1 {
		refuse("unbalanced locks")
	}
	switch held := b.locks[newest]; {
	case in.Op != bc.Monitorexit || held == b.reg(in.B):
	case isNested(held):
		b.guard(ssa.Eq, held.Args[0], b.reg(in.B), ssa.Fault)
	default:
		b.keepLock(b.locks[newest])
		b.guard(ssa.Eq, b.Op(ssa.LockedObject, core.Reference), b.reg(in.B), ssa.Fault)
	}
	b.releaseNewest()
}

// keepLock stops a lock from being elided, where the graph no longer shows which unlock releases it.
func (b *builder) keepLock(object *ssa.Value) {
	if object != nil {
		b.Op(ssa.KeepAlive, core.Void, object)
	}
}

func (b *builder) releaseNewest() {
	newest := len(b.locks) - 1
	b.probeMonitor(race.Unlock, b.locks[newest])
	unlock := b.NewValue(ssa.Unlock, core.Void, arguments(b.locks[newest:]).values()...)
	if b.machine.Monitors.Config().Detail >= monitor.Marks {
		unlock.State = b.stateDuringCall() // only so that the observer finds the source line
	}
	if !isNested(b.locks[newest]) {
		b.Add(unlock)
	}
	b.locks = b.locks[:newest]
}
