package jit

import (
	"fmt"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/elementary"
	"github.com/weft-jvm/weft/interp/code"
	"github.com/weft-jvm/weft/jit/amd64"
	"github.com/weft-jvm/weft/jit/front"
	"github.com/weft-jvm/weft/loader"
)

// The start-up cache keeps compiled code in its place in the code cache, on a shelf from which nothing
// enters it. revive.go takes it down once its premises hold.

// shelf is the compiler's part of a cached arena.
type shelf struct {
	// build is a hash of all that shapes the code besides its premises.
	build    uint64
	versions core.Array[core.Offset] // of shelved records
	free     core.Array[extent]
	used     int
	// mathTable is here because shelved code knows its place.
	mathTable core.Array[float64]
}

// shelved describes a version of an earlier process.
type shelved struct {
	// next is another of the same method. The first is in the method's body.
	next   core.Ptr[shelved]
	method core.Ptr[core.Method]
	loop   core.Ptr[code.Insn]
	record core.Ptr[record]

	extent                             extent
	size, hotSize, locks, locksRemoved int

	returns     core.Array[uint32]
	facts       core.Array[front.Fact]
	constants   core.Array[front.Constant]
	assumptions core.Array[shelvedAssumption]

	attempts
}

type shelvedAssumption struct {
	method       core.MethodID
	field        core.FieldID
	site, target core.Root
}

// buildOf hashes the settings that generated code depends on.
func (c *Compiler) buildOf() uint64 {
	config := c.config
	config.Log, config.LogInlining, config.Listing, config.PerfMap = nil, false, "", nil
	config.Portable, config.Foreground = false, false
	return xxhash.Sum64(fmt.Appendf(nil, "%v %v %v %v %v", config, c.options, c.machine.Monitors.Config(), c.machine.Heap.Barrier(), amd64.Features()))
}

// openShelf sets the code of an earlier process aside, or discards it if that had other settings.
func (c *Compiler) openShelf() {
	c.shelf = core.Anchored[shelf](c.machine.Arena, core.CompilerAnchor)
	if c.shelf.build == 0 {
		c.shelf.mathTable.Fill(c.machine.Arena, elementary.Table[:])
		return
	}
	if c.shelf.build == c.buildOf() {
		c.space.free, c.space.used = slices.Clone(c.shelf.free.All()), c.shelf.used
		return
	}
	for _, offset := range c.shelf.versions.All() {
		code.BodyOf(core.At[shelved](c.Addr(offset)).method.Get()).Shelved = 0
	}
	c.shelf.versions.Len = 0
	for class := range c.machine.Loader.Classes() {
		for methods, i := class.Methods.All(), 0; i < len(methods); i++ {
			if body := code.BodyOf(&methods[i]); body != nil {
				body.Fuel, body.CodeSize = c.fuel, 0
			}
		}
	}
}

// Unshelved is what it would take to compile again the code that this process has made, and the cache could keep.
func (c *Compiler) Unshelved() (cost time.Duration) {
	const costOfByte = 400 * time.Nanosecond
	c.lock.Lock()
	defer c.lock.Unlock()
	for _, v := range c.versions {
		if v.isPortable() && v.origin == nil {
			cost += time.Duration(v.size) * costOfByte
		}
	}
	return cost
}

func (v *version) isPortable() bool {
	return !v.retired && (v.origin != nil || v.premises != nil && len(v.realms) == 0)
}

// Shelve adds the code that can be cached to a draft, which the loader and the interpreter have prepared.
// The compiler is closed.
func (c *Compiler) Shelve(d *core.Draft, kept loader.Kept) {
	c.lock.Lock()
	defer c.lock.Unlock()
	chosen := map[unitKey]*shelved{}
	for _, offset := range c.shelf.versions.All() {
		if s := core.At[shelved](c.Addr(offset)); !s.taken.Load() {
			chosen[unitKey{s.method.Get(), s.loop.Get()}] = s
		}
	}
	for _, v := range c.versions {
		if v.isPortable() && v.origin != nil {
			chosen[v.unitKey] = v.origin
		} else if v.isPortable() {
			chosen[v.unitKey] = v.shelve(d)
		}
	}
	for class := range kept.All() {
		for methods, i := class.Methods.All(), 0; i < len(methods); i++ {
			if body := code.BodyOf(&methods[i]); body != nil {
				// A method needs some calls to link its instructions again before it is worth compiling.
				body.Shelved, body.Fuel = 0, max(body.Fuel, c.fuel/4)
			}
		}
	}
	var all []*shelved
	for key, s := range chosen {
		if kept.Has(key.method.Class.Get().ID()) {
			all = append(all, s)
		}
	}
	slices.SortFunc(all, func(a, b *shelved) int { return a.extent.start - b.extent.start })
	c.fillShelf(d, all)
}

// fillShelf keeps some versions, which are in order of position, and erases the code between them.
func (c *Compiler) fillShelf(d *core.Draft, all []*shelved) {
	// Shelved code is not swept, so it must leave most of the cache to the code that is.
	room := c.config.cacheSize()
	all = slices.DeleteFunc(all, func(s *shelved) bool { return s.extent.start+s.extent.size > room/4 })
	end, offsets := c.stubsEnd, c.shelf.versions.Make(d, len(all))
	var free []extent
	c.shelf.build, c.shelf.used = c.buildOf(), end
	for i, s := range all {
		if s.extent.start > end {
			free = append(free, extent{end, s.extent.start - end})
			clear(c.cache[end:s.extent.start])
		}
		end = s.extent.start + s.extent.size
		d.CodeUsed, c.shelf.used = end, c.shelf.used+s.extent.size
		for _, constant := range s.constants.All() {
			d.KeepRoot(constant.Root)
		}
		body := code.BodyOf(s.method.Get())
		s.next.Set(firstShelved(body))
		s.reset()
		offsets[i], body.Shelved, body.Fuel = core.OffsetOf(s), core.OffsetOf(s), 0
	}
	c.shelf.free.Fill(d, append(free, extent{end, room - end}))
}

func firstShelved(body *code.Body) *shelved {
	if body.Shelved == 0 {
		return nil
	}
	return core.At[shelved](core.MemoryOf(body).Addr(body.Shelved))
}

func (v *version) shelve(d *core.Draft) *shelved {
	s := core.New[shelved](d)
	s.method.Set(v.method)
	s.loop.Set(v.loop)
	s.record.Set(v.record)
	s.extent, s.size, s.hotSize, s.locks, s.locksRemoved = v.extent, v.size, v.hotSize, v.locks, v.locksRemoved
	s.returns.Fill(d, v.returns)
	s.facts.Fill(d, v.premises.Facts)
	s.constants.Fill(d, v.premises.Constants)
	for i, constants := 0, s.constants.All(); i < len(constants); i++ {
		if !slices.Contains(v.roots, constants[i].Root) {
			constants[i].Root = 0
		}
	}
	for i, assumptions := 0, s.assumptions.Make(d, len(v.assumptions)); i < len(assumptions); i++ {
		a := v.assumptions[i]
		assumptions[i] = shelvedAssumption{a.Method.ID(), core.FieldID(core.OffsetOf(a.Field)), a.Site, a.Target}
	}
	return s
}
