package jit

import (
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/interp"
	"github.com/weft-jvm/weft/threads"
)

// removed describes an object that the compiler took apart. A site's values begin with those of the
// parts of its removed objects.
type removed struct {
	class core.ClassID
	// length is negative unless the object is an array.
	length int32
	parts  core.Array[part]
}

type part struct {
	offset uint32
	kind   core.Kind
}

// elided is a lock that the code never took: its object was removed, or was locked already.
type elided struct {
	// depth is the lock's position among all that the frame holds.
	depth  uint16
	object source
}

// materializer makes the removed objects of a frame that is being deoptimised. The interpreted frames
// are built first, with null in the place of each, so that the allocations may collect.
type materializer struct {
	*Compiler
	t       *threads.Thread
	site    *site
	objects []core.Handle
	// holes are the registers that await an object.
	holes []hole
}

type hole struct {
	register *core.Slot
	object   source
}

// run takes the values of the parts, and where the frame's locks begin.
func (m *materializer) run(values []core.Slot, locksStart uint32) error {
	removed, sources := m.site.removed.All(), m.site.values.All()
	held := make([]core.Handle, len(values))
	next := 0
	for i := range removed {
		for _, p := range removed[i].parts.All() {
			if p.kind == core.Reference {
				held[next] = m.t.NewHandle(values[next].Ref())
			}
			next++
		}
	}
	for i := range removed {
		object, err := m.allocate(&removed[i])
		if err != nil {
			return err
		}
		m.objects = append(m.objects, m.t.NewHandle(object))
	}
	next = 0
	for i := range removed {
		for _, p := range removed[i].parts.All() {
			if sources[next]&sourceKind == fromRemoved {
				values[next] = m.objects[sources[next]&sourceIndex].Slot()
			} else if p.kind == core.Reference {
				values[next] = held[next].Slot()
			}
			m.machine.Heap.Store(m.objects[i].Ref(), int64(p.offset), p.kind, values[next])
			next++
		}
	}
	for _, h := range m.holes {
		*h.register = m.objects[h.object&sourceIndex].Slot()
	}
	return m.relock(int(locksStart / core.LockRecordSize))
}

func (m *materializer) allocate(r *removed) (core.Ref, error) {
	if r.length < 0 {
		return m.machine.Heap.NewObject(m.t, m.Class(r.class))
	}
	return m.machine.Heap.NewArray(m.t, m.Class(r.class), r.length)
}

// relock takes the elided locks, which nobody else can want, and moves each record to its place.
func (m *materializer) relock(first int) error {
	for _, lock := range m.site.elided.All() {
		var object core.Ref
		if index := int(lock.object & sourceIndex); lock.object&sourceKind == fromLock {
			object = m.t.Locks()[first+index].Object
		} else {
			object = m.objects[index].Ref()
		}
		if err := m.machine.Monitors.Enter(m.t, object); err != nil {
			return err
		}
		records := m.t.Locks()[first+int(lock.depth):]
		slices.Reverse(records)
		slices.Reverse(records[1:])
	}
	return nil
}

// abandon drops frames that could not be completed, as an exception would, but without their handlers.
func (m *materializer) abandon(below core.Addr, locksStart uint32) {
	for m.t.SP = below; interp.LocksHeld(m.t) > locksStart; {
		locks := m.t.Locks()
		if m.machine.Monitors.Exit(m.t, locks[len(locks)-1].Object) != nil {
			return
		}
	}
}
