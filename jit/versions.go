package jit

import (
	"iter"
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/interp/code"
	"github.com/weft-jvm/weft/jit/amd64"
	"github.com/weft-jvm/weft/jit/front"
	"github.com/weft-jvm/weft/threads"
)

// version is one compilation of a unit.
type version struct {
	*unit
	record        *record
	start         uint32
	size, hotSize int
	assumptions   []front.Assumption
	// translated lists the methods whose bytecode may be in it, but not that of its loop. Nil stands for any.
	translated []*core.Method
	// returns has the position of the marker after each call.
	returns []uint32
	// extent holds the code and its sites, and roots the constants that only this version needs.
	extent  extent
	roots   []core.Root
	retired bool

	// realms must all live for the code to run. While a collection traces, an idle version is one that no
	// thread is in, and detached has the objects of its roots.
	realms   []*core.Realm
	idle     bool
	detached []core.Ref

	// A version that can be cached has its premises or, if it has come from the cache, an origin.
	premises *front.Premises
	origin   *shelved

	// These are for the log and the statistics.
	inlining     string
	locksRemoved int
}

// dependsOn yields the keys under which the version is listed in dependencies.onClass, some repeatedly.
func (v *version) dependsOn() iter.Seq[*core.Class] {
	return func(yield func(*core.Class) bool) {
		for _, a := range v.assumptions {
			var class *core.Class
			if a.Method != nil {
				class = a.Method.Class.Get()
			}
			if !yield(class) {
				return
			}
		}
	}
}

// dependencies finds the code that something new may prove wrong. The compiler's lock guards it.
type dependencies struct {
	versions map[*record]*version
	// onClass has the versions that assume that some method of a class is not overridden, and under nil
	// those that assume the target of a call site.
	onClass map[*core.Class][]*version
}

// firstTrapLimit is the number of deoptimisations after which a unit's first version is replaced. A
// compilation costs as much as some hundreds of them, and each later version must wait for more.
const firstTrapLimit = 50

// install publishes a version that a worker has made.
func (c *Compiler) install(v *version, reading core.Reading) (err error) {
	c.machine.Heap.Inspect(func() {
		c.lock.Lock()
		defer c.lock.Unlock()
		if reading.IsStale() || !c.publish(v) {
			err = front.ErrOutdated
		}
	})
	return err
}

// publish makes a version the one that is entered, if its assumptions hold. Whoever breaks one does so
// first, and then looks for dependents under the lock, so one side or the other notices. The caller holds
// the lock, and no collection is running.
func (c *Compiler) publish(v *version) bool {
	if !c.isValid(v) {
		return false
	}
	c.versions[v.record] = v
	for class := range v.dependsOn() {
		if !slices.Contains(c.onClass[class], v) {
			c.onClass[class] = append(c.onClass[class], v)
		}
	}
	limit := firstTrapLimit
	if c.config.Eager {
		limit = 1
	}
	v.record.trapsLeft.Store(int32(limit) << min(v.versions, 16))
	if v.versions++; v.current != nil {
		c.retire(v.current)
	}
	v.current = v
	if v.loop != nil {
		v.loop.C, v.loop.Y = code.Reg(v.locks), v.start
	} else {
		code.BodyOf(v.method).CodeSize = uint32(v.hotSize)
		setEntry(v.method, v.start)
	}
	return true
}

func (c *Compiler) isValid(v *version) bool {
	return !c.isObsolete(v) && !slices.ContainsFunc(v.assumptions, func(a front.Assumption) bool { return !a.Holds(c.machine.Heap) })
}

// retire sends new activations back to the interpreter, which soon asks for another version. It needs
// the compiler's lock.
func (c *Compiler) retire(v *version) {
	if v.retired {
		return
	}
	v.retired, v.current = true, nil
	if c.space.retired += v.extent.size; v.loop == nil {
		setEntry(v.method, 0)
	} else {
		v.loop.Y = 0
	}
	if code.BodyOf(v.method).Fuel = c.fuel / 8; c.config.Eager {
		code.BodyOf(v.method).Fuel = 0
	}
}

// countTrap replaces a version that has deoptimised too often. The old one runs until the new is ready.
func (c *Compiler) countTrap(r *record) {
	if r.trapsLeft.Add(-1) != 0 {
		return
	}
	c.lock.Lock()
	v := c.versions[r]
	if v.loop != nil || c.config.Eager || c.config.Foreground {
		c.retire(v)
	}
	retired := v.retired
	c.lock.Unlock()
	if retired {
		return
	}
	if u := c.claim(v.unitKey, 0); u != nil {
		c.enqueue(u)
	}
}

// SubtypeAdded invalidates the code that a new class proves wrong.
func (c *Compiler) SubtypeAdded(t *threads.Thread, class *core.Class) {
	var supertypes []*core.Class
	for super := class.Super.Get(); super != nil; super = super.Super.Get() {
		supertypes = append(supertypes, super)
	}
	for _, id := range class.Secondaries.All() {
		supertypes = append(supertypes, c.Class(id))
	}
	c.revalidate(t, supertypes...)
}

// CallSiteChanged invalidates the code that has folded a call site's former target.
func (c *Compiler) CallSiteChanged(t *threads.Thread) { c.revalidate(t, nil) }

// revalidate stops the world only if something must be invalidated. A version stays listed until it has
// been, so a second thread that breaks the same assumption waits for that too.
func (c *Compiler) revalidate(t *threads.Thread, classes ...*core.Class) {
	broken := func() (found []*version) {
		for _, class := range classes {
			for _, v := range c.onClass[class] {
				if !v.record.invalid.Load() && !c.isValid(v) {
					found = append(found, v)
				}
			}
		}
		return found
	}
	c.lock.Lock()
	needed := broken() != nil
	c.lock.Unlock()
	if !needed {
		return
	}
	c.registry.StopTheWorld(t, "Deoptimize", func(*threads.World) {
		c.lock.Lock()
		defer c.lock.Unlock()
		for _, v := range broken() {
			c.invalidate(v)
		}
	})
}

// invalidate needs the world stopped.
func (c *Compiler) invalidate(v *version) {
	if v.record.invalid.Swap(true) {
		return
	}
	c.retire(v)
	for _, position := range v.returns {
		amd64.Invalidate(c.address(position))
	}
	c.stats.Invalidated++
	c.logf("%v: invalidated", v.unit)
}
