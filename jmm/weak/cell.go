package weak

import (
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/jmm"
)

// historyLength is the most stores that a cell keeps.
const historyLength = 8

// Access describes a load or a store.
type Access struct {
	Mode jmm.Mode
	// Quiet marks an access whose races are deliberate. It only travels to [Memory.OnRace], as Tag does.
	Quiet   bool
	IsStore bool
	Tag     uint32
	// Epoch is filled in by the package.
	Epoch jmm.Epoch
}

// Store is an entry of a history. The first one has the zero Access unless older ones were dropped.
type Store struct {
	Value core.Slot
	Access
	// Note is the caller's.
	Note int32

	number   uint32    // among its thread's stores
	released jmm.Clock // what a reader that acquires comes to know
	// readBy holds, for each thread that has read the store, the time of its first read; else zero.
	readBy jmm.Clock
}

// Cell is the history of one location.
type Cell struct {
	stores []Store // oldest first
	// loads holds each thread's latest load, for the race detector.
	loads []Access
	// synced is the join of all volatile stores.
	synced jmm.Clock
}

// Reset gives a cell one store, which happens before everything.
func (c *Cell) Reset(value core.Slot) {
	c.stores, c.loads, c.synced = c.stores[:0], c.loads[:0], c.synced[:0]
	c.push().Value = value
}

// Overwrite records a store that the simulation did not see, such as a native's. All threads see it at once.
func (c *Cell) Overwrite(value core.Slot) {
	released := c.At(0).released
	c.stores, c.loads = c.stores[:0], c.loads[:0]
	s := c.push()
	s.Value, s.released = value, released
}

// At returns the store that is age stores older than the newest.
func (c *Cell) At(age int) *Store { return &c.stores[len(c.stores)-1-age] }

// Forward applies a collection to a cell of references. A store of a dead object goes, with those before it.
func (c *Cell) Forward(forward func(core.Ref) core.Ref) {
	for i := len(c.stores) - 1; i >= 0; i-- {
		old := c.stores[i].Value.Ref()
		if old == core.Null {
			continue
		}
		if c.stores[i].Value = core.RefSlot(forward(old)); c.stores[i].Value == 0 {
			c.stores = slices.Delete(c.stores, 0, min(i+1, len(c.stores)-1))
			return
		}
	}
}

// push adds a blank store, and reuses the storage of a dropped one.
func (c *Cell) push() *Store {
	if len(c.stores) == historyLength {
		oldest := c.stores[0]
		copy(c.stores, c.stores[1:])
		c.stores[historyLength-1] = oldest
	} else {
		c.stores = slices.Grow(c.stores, 1)[:len(c.stores)+1]
	}
	s := c.At(0)
	*s = Store{readBy: s.readBy[:0]}
	return s
}

// Oldest returns the age of the oldest store that a load may return. frozen is what the thread knows of
// the cell's object through a final field, or nil.
func (t *Thread) Oldest(c *Cell, mode jmm.Mode, frozen jmm.Clock) (age int) {
	if mode == jmm.Volatile || t.memory.model == SC {
		return 0
	}
	for age < len(c.stores)-1 && !t.hides(c.At(age), mode, frozen) {
		age++
	}
	return age
}

// hides reports whether a store keeps the thread from reading those before it.
func (t *Thread) hides(s *Store, mode jmm.Mode, frozen jmm.Clock) bool {
	if t.clock.Covers(s.Epoch) || frozen.Covers(s.Epoch) {
		return true
	}
	if t.memory.model == TSO {
		return s.number <= t.memory.threads[s.Epoch.Thread].drained
	}
	for reader, time := range s.readBy {
		read := jmm.Epoch{Thread: uint32(reader), Time: time}
		// Plain loads with no synchronisation between them may be reordered.
		if time != 0 && t.clock.Covers(read) && (mode != jmm.Plain || read != t.Now()) {
			return true
		}
	}
	return false
}

// Load reads the store of an age that [Thread.Oldest] allows.
func (t *Thread) Load(c *Cell, a Access, age int, frozen jmm.Clock) core.Slot {
	s := c.At(age)
	t.read(c, s, a, frozen)
	t.finish(a.Mode)
	return s.Value
}

func (t *Thread) read(c *Cell, s *Store, a Access, frozen jmm.Clock) {
	t.flushThrough(s)
	switch a.Mode {
	case jmm.Volatile:
		t.clock.Join(c.synced)
		t.clock.Join(s.released)
	case jmm.Acquire:
		t.clock.Join(s.released)
	default:
		t.pending.Join(s.released)
	}
	a.Epoch, a.IsStore = t.Now(), false
	t.last = a.Epoch.Time
	if s.Epoch.Time != 0 && s.readBy.At(t.index) == 0 {
		s.readBy.Raise(a.Epoch)
	}
	if newest := c.At(0); !frozen.Covers(newest.Epoch) {
		t.check(newest.Access, a)
	}
	if i := slices.IndexFunc(c.loads, func(load Access) bool { return load.Epoch.Thread == t.index }); i >= 0 {
		c.loads[i] = a
	} else {
		c.loads = append(c.loads, a)
	}
}

// flushThrough drains another thread's buffer up to a store of its that this thread has met.
func (t *Thread) flushThrough(s *Store) {
	if writer := t.memory.threads[s.Epoch.Thread]; writer != t {
		writer.drained = max(writer.drained, s.number)
	}
}

func (t *Thread) check(earlier, later Access) {
	if !t.clock.Covers(earlier.Epoch) && (earlier.Mode == jmm.Plain || later.Mode == jmm.Plain) && t.memory.OnRace != nil {
		t.memory.OnRace(earlier, later)
	}
}

// finish follows an access, and the effects of its mode on the thread's clock.
func (t *Thread) finish(mode jmm.Mode) {
	if mode == jmm.Volatile {
		t.memory.total.Join(t.clock)
	}
	if mode > jmm.Opaque {
		t.tick()
	}
}

// Store adds a store.
func (t *Thread) Store(c *Cell, a Access, value core.Slot) { t.write(c, a, value, nil) }

// write adds a store that also passes on what an earlier one released.
func (t *Thread) write(c *Cell, a Access, value core.Slot, inherited jmm.Clock) {
	a.Epoch, a.IsStore = t.Now(), true
	t.last = a.Epoch.Time
	t.flushThrough(c.At(0))
	t.check(c.At(0).Access, a)
	for _, load := range c.loads {
		t.check(load, a)
	}
	c.loads = c.loads[:0]

	released := t.fenced
	if a.Mode == jmm.Release || a.Mode == jmm.Volatile {
		released = t.memory.snapshot(t.clock, inherited)
	} else if inherited != nil {
		released = t.memory.snapshot(released, inherited)
	}
	t.issued++
	s := c.push()
	s.Value, s.Access, s.number, s.released = value, a, t.issued, released
	if a.Mode == jmm.Volatile {
		c.synced.Join(t.clock)
		t.Drain()
	}
	t.finish(a.Mode)
}

// Update is an atomic update, which reads the newest store. It writes value only if stores is set.
func (t *Thread) Update(c *Cell, a Access, value core.Slot, stores bool) {
	newest := c.At(0)
	t.read(c, newest, a, nil)
	if stores {
		t.write(c, a, value, newest.released)
	} else {
		t.finish(a.Mode)
	}
	t.Drain()
}

// Publish and Consume are a volatile store and load by the VM, of whose value the cell learns later.
func (t *Thread) Publish(c *Cell) {
	t.memory.total.Join(t.clock)
	t.Release(&c.synced)
}

// Consume is the counterpart of [Thread.Publish].
func (t *Thread) Consume(c *Cell) { t.clock.Join(c.synced) }
