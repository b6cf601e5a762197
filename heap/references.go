package heap

import (
	"sync"
	"time"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
)

// ReferenceLayout says where java.lang.ref keeps what the collector reads and writes.
type ReferenceLayout struct {
	// Referent, Discovered and Next are offsets of fields of Reference, and Timestamp of SoftReference.
	Referent, Discovered, Next, Timestamp uint32
	// Clock is the static field SoftReference.clock.
	Clock *core.Field
}

// SetReferenceLayout lets collections begin. It is called once, before a second thread starts.
func (h *Heap) SetReferenceLayout(layout ReferenceLayout) {
	h.references.layout = layout
	h.references.softLifetime = softLifetime(h.config.MaxSize)
}

// HasPendingReferences is Reference.hasReferencePendingList.
func (h *Heap) HasPendingReferences() bool {
	h.references.lock.Lock()
	defer h.references.lock.Unlock()
	return !h.references.pending.IsNull()
}

// TakePendingReferences is Reference.getAndClearReferencePendingList.
func (h *Heap) TakePendingReferences() core.Ref {
	h.references.lock.Lock()
	defer h.references.lock.Unlock()
	head := h.references.pending.Ref()
	h.references.pending.Set(core.Null)
	return head
}

// AwaitPendingReferences is Reference.waitForReferencePendingList.
func (h *Heap) AwaitPendingReferences(t *threads.Thread) error {
	r := &h.references
	r.lock.Lock()
	defer r.lock.Unlock()
	for r.pending.IsNull() {
		if err := r.arrived.Wait(t, &r.lock); err != nil {
			return err
		}
	}
	return nil
}

// tracer is what reference processing needs of a collector that has traced all strong paths.
type tracer interface {
	// survivor returns the reference by which an object is known now, or null if it was not reached.
	survivor(core.Ref) core.Ref
	// keep makes the object in a field survive, and drain everything that such objects reach.
	keep(field *core.Ref)
	drain()
}

// softPolicy says which soft references a collection treats as strong.
type softPolicy uint8

const (
	keepRecentSoft softPolicy = iota
	clearAllSoft
)

// references finds the Reference objects whose referents have died, and passes them to the
// Reference Handler thread.
type references struct {
	core.Memory
	layout ReferenceLayout

	// pending heads the list, linked through Reference.discovered, that the handler has yet to take.
	// Collections add to it; running threads use it under lock.
	pending core.Handle
	lock    sync.Mutex
	arrived threads.Condition

	// clock is the time of the last collection, and softLifetime how long before it a soft reference
	// must have been used to be kept. Both are in milliseconds.
	clock, softLifetime int64

	soft        softPolicy
	discovering bool
	// keptSoft says that the last collection may have kept an object for a soft reference alone.
	keptSoft bool
	// weak holds the discovered soft references too, since they are cleared in the same step.
	weak, final, phantom []core.Ref
}

// softLifetime is HotSpot's: a second for each free megabyte.
func softLifetime(free int) int64 { return int64(free/mb) * time.Second.Milliseconds() }

func (r *references) referent(reference core.Ref) *core.Ref {
	return refField(r.Memory, reference, r.layout.Referent)
}

func (r *references) link(reference core.Ref) *core.Ref {
	return refField(r.Memory, reference, r.layout.Discovered)
}

// next is null in a FinalReference until its referent has been found dead.
func (r *references) next(reference core.Ref) *core.Ref {
	return refField(r.Memory, reference, r.layout.Next)
}

func (r *references) begin(soft softPolicy) {
	r.soft, r.discovering, r.keptSoft = soft, true, false
	r.weak, r.final, r.phantom = r.weak[:0], r.final[:0], r.phantom[:0]
}

// discover takes charge of a live reference whose referent may be dead. If it reports false, the
// caller traces the referent like any other field.
func (r *references) discover(reference core.Ref, c *core.Class) bool {
	switch {
	case c.Shape == core.ShapeSoft && r.soft == keepRecentSoft && r.usedRecently(reference):
		r.keptSoft = true
		return false
	case !r.discovering:
		return false
	case c.Shape == core.ShapeFinal:
		if *r.next(reference) != core.Null {
			return false
		}
		r.final = append(r.final, reference)
	case c.Shape == core.ShapePhantom:
		r.phantom = append(r.phantom, reference)
	default:
		r.weak = append(r.weak, reference)
	}
	return true
}

func (r *references) usedRecently(soft core.Ref) bool {
	return r.clock-*core.At[int64](r.Object(soft) + core.Addr(r.layout.Timestamp)) <= r.softLifetime
}

// process settles the discovered references from the strongest kind to the weakest.
func (r *references) process(t tracer) {
	r.clearDead(t, r.weak)

	// What only a finalizer reaches may be reached again, so the references in it hold strongly.
	// The dead are all found before any is revived, because one may refer to another.
	r.discovering = false
	for _, reference := range r.final {
		if t.survivor(*r.referent(reference)) == core.Null {
			r.store(r.next(reference), reference)
			r.enqueue(reference)
		}
	}
	for _, reference := range r.final {
		t.keep(r.referent(reference))
	}
	t.drain()

	r.clearDead(t, r.phantom)
}

func (r *references) clearDead(t tracer, discovered []core.Ref) {
	for _, reference := range discovered {
		if referent := r.referent(reference); t.survivor(*referent) != core.Null {
			t.keep(referent)
		} else {
			*referent = core.Null
			r.enqueue(reference)
		}
	}
}

func (r *references) enqueue(reference core.Ref) {
	r.store(r.link(reference), r.pending.Ref())
	r.pending.Set(reference)
}

func (r *references) store(field *core.Ref, v core.Ref) {
	*field = v
	MarkCard(r.Memory, core.AddrOf(field))
}

// end advances the soft references' clock, after a collection that left free bytes.
func (r *references) end(uptime time.Duration, free int) {
	r.clock, r.softLifetime = uptime.Milliseconds(), softLifetime(free)
	if clock := r.layout.Clock; clock != nil {
		*core.At[int64](r.Object(r.Root(clock.Class.Get().Mirror)) + core.Addr(clock.Offset)) = r.clock
	}
}

// announce wakes the handler if it has work.
func (r *references) announce() {
	r.lock.Lock()
	defer r.lock.Unlock()
	if !r.pending.IsNull() {
		r.arrived.Broadcast()
	}
}
