package jmm

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/threads"
)

// Observer stands between a program and its memory: the race detector and the simulated memory of
// stress runs are the two kinds. It is installed before any Java code runs. A VM without one decodes
// and binds no call to it.
//
// A method that returns an error may block, so objects may move during it; it reads handles and
// operands afresh afterwards. The others neither block nor allocate in the Java heap.
type Observer interface {
	// Watch says which of a method's events to report. It is asked before the method first runs.
	Watch(m *core.Method) Events
	// WatchField reports whether to pass on a method's accesses of a field. The method has [Accesses].
	WatchField(m *core.Method, f *core.Field) bool

	// Load, Store and Update perform an access whose checks have passed. [Access.Load], [Access.Store]
	// and [Access.Update] do so in real memory.
	Load(t *threads.Thread, a Access) (core.Slot, error)
	Store(t *threads.Thread, a Access, value *core.Slot) error
	Update(t *threads.Thread, a Access, c Change) (witness core.Slot, done bool, err error)
	// Fence performs a fence.
	Fence(t *threads.Thread, f Fence) error
	// Freeze ends a constructor of a class that has final fields.
	Freeze(t *threads.Thread, object core.Ref)
	// Copying precedes an arraycopy or a clone, whose ranges are valid. The target of a clone is null.
	Copying(t *threads.Thread, from, to Range) error

	// Locked follows the acquisition of a monitor, and Unlocking precedes its release, in wait too.
	Locked(t *threads.Thread, object core.Ref)
	Unlocking(t *threads.Thread, object core.Ref)

	// Starting precedes the start of child. Ending is a thread's last event.
	Starting(t, child *threads.Thread)
	Ending(t *threads.Thread)
	// Publishing precedes a volatile store by the VM itself, and Consumed follows such a load. They
	// carry a thread's end to isAlive and getState, and an interrupt to sleep, wait and park.
	Publishing(t *threads.Thread, object core.Ref, f *core.Field)
	Consumed(t *threads.Thread, object core.Ref, f *core.Field)

	// Initializing precedes an attempt to initialise a class. Unless it fails, Initialized follows: just
	// before the class's state changes if ran is set, and otherwise once another thread has done the job.
	Initializing(t *threads.Thread, c *core.Class) error
	Initialized(t *threads.Thread, c *core.Class, ran bool)
	// Linking and Linked surround the resolution of what an instruction names or, with the zero site,
	// of a handler's class. They nest.
	Linking(t *threads.Thread, at Site)
	Linked(t *threads.Thread, at Site)

	// Entered and Looping report [Entries] and [Loops]. The entry of a static method or a constructor is
	// a use of its class, and so follows the class's initialisation.
	Entered(t *threads.Thread, m *core.Method) error
	Looping(t *threads.Thread, at Site) error
}

// Events is a set of things that an [Observer] may want to hear of a method.
type Events uint8

// The events.
const (
	Accesses Events = 1 << iota // of fields and elements, and freezes
	Entries
	Loops // each pass
)

// Site is an instruction of a decoded method. Insn is the offset of its record.
type Site struct {
	Method core.MethodID
	Insn   core.Offset
}

// Access is a load, a store or an atomic update.
type Access struct {
	// Object is the instance, the array or the mirror that has the static field. If it is null, Offset
	// is an absolute address.
	Object core.Handle
	Offset int64
	Kind   core.Kind
	Mode   Mode
	// Field is zero for an element, and for an access through Unsafe; [FieldAt] finds the latter's.
	Field core.FieldID
	// Site is zero for an access through Unsafe; the stack tells who asked for it.
	Site Site
}

// Load reads real memory.
func (a *Access) Load(h *heap.Heap) core.Slot {
	return Load(h, a.Object.Ref(), a.Offset, a.Kind, a.Mode)
}

// Store writes real memory.
func (a *Access) Store(h *heap.Heap, v core.Slot) {
	Store(h, a.Object.Ref(), a.Offset, a.Kind, a.Mode, v)
}

// Update changes real memory. It returns what was there, and whether it stored.
func (a *Access) Update(h *heap.Heap, c Change) (witness core.Slot, done bool) {
	switch c.Op {
	case Add:
		return GetAndAdd(h, a.Object.Ref(), a.Offset, a.Kind, *c.Value), true
	case Swap:
		return GetAndSet(h, a.Object.Ref(), a.Offset, a.Kind, *c.Value), true
	default:
		witness = CompareAndExchange(h, a.Object.Ref(), a.Offset, a.Kind, *c.Expected, *c.Value)
		return witness, witness == *c.Expected
	}
}

// Change is an atomic update. Its operands lie in a frame, where the collector keeps them up to date.
type Change struct {
	Op              Operation
	Expected, Value *core.Slot
}

// Operation is a kind of atomic update.
type Operation uint8

// The operations. Only the last two have an Expected, and only the last may fail for no reason.
const (
	Add Operation = iota
	Swap
	CompareAndSet
	WeakCompareAndSet
)

// Range is Count elements of an array from Start or, if Object is no array, all of its fields.
type Range struct {
	Object       core.Handle
	Start, Count int32
}

// FieldAt returns the field that lies at an offset of an object, or nil if there is none, as in an array.
func FieldAt(m core.Memory, object core.Ref, offset int64) *core.Field {
	search := func(c *core.Class, static bool) *core.Field {
		fields := c.Fields.All()
		for i := range fields {
			if f := &fields[i]; f.IsStatic() == static && int64(f.Offset) == offset {
				return f
			}
		}
		return nil
	}
	class := m.ClassOf(object)
	if class.Shape == core.ShapeMirror && offset >= int64(class.InstanceSize) {
		return search(m.Mirrored(object), true)
	}
	for ; class != nil; class = class.Super.Get() {
		if f := search(class, false); f != nil {
			return f
		}
	}
	return nil
}
