package jit

import (
	"maps"
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/threads"
)

// A version that a thread is in keeps its classes and constants alive. Any other keeps nothing, and is
// freed when one of them dies. A compilation in progress is a [core.Reading], and is thrown away if
// anything is unloaded meanwhile.

// KeepRunning implements [heap.RecordUser].
func (c *Compiler) KeepRunning(w *threads.World, u *heap.Unloading) {
	running := c.running(w)
	c.lock.Lock()
	defer c.lock.Unlock()
	for r, v := range c.versions {
		if v.idle = !running[r] && r.pins.Load() == 0; v.idle {
			v.detached = c.machine.Arena.Detach(v.roots, v.detached[:0])
			continue
		}
		for _, realm := range v.realms {
			u.KeepRealm(realm)
		}
	}
}

// Forget implements [heap.RecordUser].
func (c *Compiler) Forget(u *heap.Unloading) {
	c.lock.Lock()
	defer c.lock.Unlock()
	for _, v := range c.versions {
		switch {
		case !v.idle:
		case slices.ContainsFunc(v.detached, u.IsGarbage) || slices.ContainsFunc(v.realms, func(r *core.Realm) bool { return !r.IsReached() }):
			c.logf("%v: unloaded", v.unit)
			c.retire(v)
			c.space.retired = max(c.space.retired-v.extent.size, 0)
			c.forget(v)
		default:
			c.machine.Arena.Reattach(v.roots, v.detached)
		}
	}
	if !u.AnyDied {
		return
	}
	maps.DeleteFunc(c.units, func(_ unitKey, unit *unit) bool {
		unit.unloaded = u.IsDead(core.OffsetOf(unit.method))
		return unit.unloaded
	})
	c.queue = slices.DeleteFunc(c.queue, func(unit *unit) bool { return unit.unloaded })
	maps.DeleteFunc(c.onClass, func(_ *core.Class, dependents []*version) bool { return len(dependents) == 0 })
	for _, last := range [...]*Compilation{&c.stats.LastCompiled, &c.stats.LastFailed} {
		if u.IsDead(core.OffsetOf(last.Method)) {
			*last = Compilation{}
		}
	}
}
