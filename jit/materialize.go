package jit

import (
	"github.com/weft-jvm/weft/core"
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

// materializer makes the removed objects of a frame that is being deoptimised. The interpreted frames
// are built first, with null in the place of each, so that the allocations may collect.
type materializer struct {
	*Compiler
	t       *threads.Thread
	site    *site
	objects []core.Handle
	// holes are the registers that await an object.
	holes []hole
	// locks are the frame's, oldest first. Their records end acquired below the top of the lock stack; where
	// they begin may change at any safepoint.
	locks    []source
	acquired int
}

type hole struct {
	register *core.Slot
	object   source
}

// run takes the values of the parts.
func (m *materializer) run(values []core.Slot) error {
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
	return m.relock()
}

func (m *materializer) allocate(r *removed) (core.Ref, error) {
	if r.length < 0 {
		return m.machine.Heap.NewObject(m.t, m.Class(r.class))
	}
	return m.machine.Heap.NewArray(m.t, m.Class(r.class), r.length)
}

// records returns those of the frame's locks.
func (m *materializer) records() []core.LockRecord {
	all := m.t.Locks()
	return all[len(all)-m.acquired-len(m.locks):]
}

// relock takes the locks of the removed objects, which nobody else can want, and fills their blank records.
func (m *materializer) relock() error {
	for depth, from := range m.locks {
		for from&sourceKind == fromLock {
			from = m.locks[from&sourceIndex]
		}
		if from&sourceKind != fromRemoved {
			continue
		}
		if err := m.machine.Monitors.Enter(m.t, m.objects[from&sourceIndex].Ref()); err != nil {
			return err
		}
		m.t.LockTop -= core.LockRecordSize
		m.records()[depth] = *core.At[core.LockRecord](m.t.LockTop)
	}
	return nil
}

// abandon drops frames that could not be completed, as an exception would, but without their handlers.
func (m *materializer) abandon(below core.Addr) {
	m.t.SP = below
	for range m.records() {
		locks := m.t.Locks()
		_ = m.machine.Monitors.Exit(m.t, locks[len(locks)-1].Object) // it has a record, if only a blank one
	}
}
