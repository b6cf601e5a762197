package jit

import (
	"sync/atomic"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/interp"
	"github.com/weft-jvm/weft/interp/code"
	"github.com/weft-jvm/weft/jit/front"
	"github.com/weft-jvm/weft/threads"
)

// Shelved code was made when its program was well under way, so its premises come true one by one, as
// classes are loaded and initialised. It is tried at the method's first call and then every few. A method
// that becomes hot before they all hold is compiled as usual.

// retryFuel is what a method burns between two attempts.
const retryFuel = 16 * interp.CallFuel

// attempts is what this process has done about a shelved version.
type attempts struct {
	// busy is held during an attempt, and guards the plain fields. taken is set, for good, by the one that succeeds.
	busy, taken atomic.Bool
	// passed counts the facts up to the first that has not yet been seen to hold, leaving out those about objects.
	passed int32
	// burnt is the fuel that the method has burnt while it waited.
	burnt atomic.Int32
}

func (a *attempts) reset() {
	a.busy.Store(false)
	a.taken.Store(false)
	a.burnt.Store(0)
	a.passed = 0
}

// tryShelf revives what it can of a method's shelved code. It reports whether the method needs no compiling
// yet, and has then been refuelled.
func (c *Compiler) tryShelf(t *threads.Thread, body *code.Body, loop *code.Insn) (served bool, err error) {
	var revived, waiting bool
	for s := firstShelved(body); s != nil; s = s.next.Get() {
		if s.taken.Load() {
			continue
		}
		if s.loop.Get() == nil || s.loop.Get() == loop {
			if err := c.attempt(t, s); err != nil {
				return false, err
			}
		}
		revived = revived || s.taken.Load()
		waiting = waiting || !s.taken.Load() && s.burnt.Load() < c.fuel && s.burnt.Add(retryFuel) > 0
	}
	if waiting {
		body.Fuel = retryFuel
	}
	return revived || waiting, nil
}

func (c *Compiler) attempt(t *threads.Thread, s *shelved) error {
	if s.busy.Swap(true) {
		return nil
	}
	defer s.busy.Store(false)
	facts, constants := s.facts.All(), s.constants.All()
	verifier := front.NewVerifier(c.machine.Heap, nil)
	for ; int(s.passed) < len(facts); s.passed++ {
		if f := facts[s.passed]; f.Question <= front.IsInitialized {
			if err := c.bringAbout(t, f); err != nil || !verifier.Holds(f) {
				return err
			}
		}
	}
	// From here on there is no safepoint.
	verifier = front.NewVerifier(c.machine.Heap, constants)
	for _, f := range facts {
		if f.Question > front.IsInitialized && !verifier.Holds(f) {
			return nil
		}
	}
	if len(verifier.Objects) == len(constants) && !s.taken.Load() {
		c.revive(s, verifier.Objects)
	}
	return nil
}

// bringAbout links what a fact is about, if the program cannot tell that this happens early.
func (c *Compiler) bringAbout(t *threads.Thread, f front.Fact) (err error) {
	switch l := c.machine.Loader; f.Question {
	case front.LinkOfInsn:
		if method := c.Method(core.MethodID(f.Subject)); !method.Class.Get().Dormant.Load() {
			return c.linkIfQuiet(t, method, f.Insn(c.Memory), true)
		}
	case front.ClassOfEntry:
		if from, i := c.Class(core.ClassID(f.Subject)), core.PoolIndex(f.Place); !from.Dormant.Load() && l.ResolvesQuietly(from, i) {
			_, err = l.ResolveClassOrNil(t, from, i)
		}
	}
	return err
}

// revive installs a shelved version, given the counterparts of its constants. The caller runs Java code, so
// no collection does.
func (c *Compiler) revive(s *shelved, objects []core.Ref) {
	u := c.claim(unitKey{s.method.Get(), s.loop.Get()}, s.locks)
	if u == nil {
		return
	}
	v := &version{
		unit: u, origin: s, record: s.record.Get(), extent: s.extent, start: uint32(s.extent.start),
		size: s.size, hotSize: s.hotSize, returns: s.returns.All(), locksRemoved: s.locksRemoved,
	}
	for i, constant := range s.constants.All() {
		if constant.Root != 0 {
			c.Handle(constant.Root).Set(objects[i])
			v.roots = append(v.roots, constant.Root)
		}
	}
	for _, a := range s.assumptions.All() {
		if a.method != 0 {
			v.assumptions = append(v.assumptions, front.Assumption{Method: c.Method(a.method)})
		} else {
			v.assumptions = append(v.assumptions, front.Assumption{Site: a.site, Target: a.target, Field: c.Field(a.field)})
		}
	}
	v.record.pins.Store(0)

	c.lock.Lock()
	defer c.lock.Unlock()
	s.taken.Store(true)
	if u.pending = false; u.current != nil || u.loop != nil && u.locks != s.locks || !c.publish(v) {
		c.release(v)
		return
	}
	c.stats.Compiled++
	c.stats.Revived++
	c.stats.LastCompiled = c.describe(v)
	c.stats.LocksRemoved += v.locksRemoved
	c.announce(v.start, v.size, u)
	c.logf("%v: %d bytes from the cache", u, v.size)
}
