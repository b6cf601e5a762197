package loader

import (
	"iter"
	"slices"

	"github.com/weft-jvm/weft/core"
)

// Kept is the set of the classes that a draft keeps.
type Kept struct {
	memory  core.Memory
	classes map[core.ClassID]bool
}

// Has reports whether a class, which may be of a realm, is kept.
func (k Kept) Has(id core.ClassID) bool { return k.classes[id] }

// All yields the classes, in no order.
func (k Kept) All() iter.Seq[*core.Class] {
	return func(yield func(*core.Class) bool) {
		for id, kept := range k.classes {
			if kept && !yield(k.memory.Class(id)) {
				return
			}
		}
	}
}

// Prepare leaves in a draft what the next process may rely on: the resident classes as they are before any
// has been initialised, and the others dormant. Nothing runs any more.
func (l *Loader) Prepare(d *core.Draft) Kept {
	kept, residents := l.chooseClasses()
	l.newestClass.Set(nil)
	l.restoreModules(d)
	for _, c := range slices.Backward(residents) {
		if c.Package.Set(l.packages.get(keyOf(&l.boot, c.Package.Get().Name.Get()))); !c.IsArray() {
			l.notePackage(c)
		}
		l.enlist(c)
	}
	l.dormant.clear()
	for c := range kept.All() {
		d.KeepRoot(c.Mirror)
		forgetRun(c, kept)
	}
	// Twins are woken in the order in which they were made, as their users most likely expect.
	for _, c := range slices.SortedFunc(kept.All(), func(a, b *core.Class) int { return int(b.ID()) - int(a.ID()) }) {
		if c.Fingerprint != 0 {
			c.Twin.Set(l.dormant.get(dormantKey(c.Fingerprint)))
			l.dormant.put(d.Arena, dormantKey(c.Fingerprint), c)
		}
	}
	boot := core.OffsetOf(&l.boot)
	l.classes.retain(func(s tableSlot) bool {
		return s.key.first == boot && d.Class(core.ClassID(s.value)).Is(core.Resident)
	})
	for linker := range l.linkers.values() {
		linker.Native.Store(0)
	}
	l.constraints.clear()
	l.spareConstraints.Set(nil)
	l.erasePassingSymbols()
	return kept
}

// chooseClasses drops the classes of realms, the dormant ones that a class of the same name has replaced,
// and whatever extends either. It lists the residents newest first.
func (l *Loader) chooseClasses() (kept Kept, residents []*core.Class) {
	kept = Kept{l.arena.Memory, map[core.ClassID]bool{}}
	type identity struct {
		name             *core.Symbol
		boot, privileged bool
	}
	identify := func(c *core.Class) identity {
		return identity{c.Name.Get(), c.Loader().IsBoot(), c.Loader().Privileged}
	}
	loaded := map[identity]*core.Class{}
	var candidates []*core.Class
	for c := range l.Classes() {
		if c.Is(core.Resident) {
			kept.classes[c.ID()], residents = true, append(residents, c)
		} else if c.Fingerprint != 0 {
			loaded[identify(c)], candidates = c, append(candidates, c)
		}
	}
	for first := range l.dormant.values() {
		for c := first; c != nil; c = c.Twin.Get() {
			candidates = append(candidates, c)
		}
	}
	var keep func(c *core.Class) bool
	keep = func(c *core.Class) bool {
		answer, known := kept.classes[c.ID()]
		if !known {
			current := loaded[identify(c)]
			answer = c.Fingerprint != 0 && (current == nil || current == c) && keep(c.Super.Get())
			for iface := range classesOf(&c.Interfaces) {
				answer = answer && keep(iface)
			}
			for member := c; member != nil; member = member.ArrayClass.Get() {
				kept.classes[member.ID()] = answer
			}
		}
		return answer
	}
	for _, c := range candidates {
		keep(c)
	}
	return kept, residents
}

// forgetRun takes out of a class what this process has done to it.
func forgetRun(c *core.Class, kept Kept) {
	c.Bias.Revocations.Store(0)
	c.Bias.LastBulk.Store(0)
	c.Initializer.Store(0)
	c.InitFailure = 0
	resident := c.Is(core.Resident)
	switch {
	case c.IsArray() || c.Shape == core.ShapePrimitive:
	case resident && stateOf(c) != core.Loaded:
		c.State.Store(uint32(core.Linked))
	default:
		c.State.Store(uint32(core.Loaded))
	}
	if !resident {
		c.Dormant.Store(true)
		c.Claimed.Store(false)
		c.NestHost.Set(nil)
		c.Previous.Set(nil)
	}
	if verdict := c.Verdict.Get(); verdict != nil && slices.ContainsFunc(verdict.All(), func(id core.ClassID) bool { return !kept.Has(id) }) {
		c.Verdict.Set(nil)
	}
	for pool, i := c.Pool.All(), 1; i < len(pool); i++ {
		entry := &pool[i]
		if EntryLasts(c, core.PoolIndex(i)) || entry.Tag <= core.TagDouble || core.PoolIndex(i) == c.This {
			continue
		}
		if result := outcome(entry.Value.Swap(0)); entry.Tag == core.TagDynamic && result != 0 && result&failed == 0 {
			*recordAt[Constant](core.MemoryOf(c), core.Offset(result)) = Constant{}
		}
	}
}

// EntryLasts reports whether a pool entry has been resolved, and stays so in the cache.
func EntryLasts(c *core.Class, i core.PoolIndex) bool {
	result, memory := outcomeAt(c, i), core.MemoryOf(c)
	if !c.Is(core.Resident) || result == 0 || result&failed != 0 {
		return false
	}
	switch TagAt(c, i) {
	case core.TagClass:
		return memory.Class(core.ClassID(result)).Is(core.Resident)
	case core.TagFieldref, core.TagMethodref, core.TagInterfaceMethodref:
		return EntryLasts(c, c.Pool.All()[i].First) &&
			(result&polymorphic == 0 || result>>32 == 0 && memory.Method(core.MethodID(result&^polymorphic)).Linker != core.NoLinker)
	default:
		return false
	}
}

// erasePassingSymbols removes every symbol that no lasting record needs, and its text.
func (l *Loader) erasePassingSymbols() {
	erase := func(offset core.Offset) {
		symbol := recordAt[core.Symbol](l.arena.Memory, offset)
		clear(core.SliceAt[byte](core.AddrOf(symbol), roomFor(int(symbol.Len))))
	}
	for _, held := range l.leases.held {
		for offset := range held {
			if symbol := recordAt[core.Symbol](l.arena.Memory, offset); symbol.Users != 0 {
				l.symbols.remove(symbol)
				erase(offset)
			}
		}
	}
	for _, batch := range l.leases.dying {
		for _, offset := range batch.symbols {
			erase(offset)
		}
	}
	for _, spare := range l.leases.spare {
		for _, offset := range spare {
			erase(offset)
		}
	}
}
