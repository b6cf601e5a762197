package heap

import (
	"math"
	"slices"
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

// RefersTo is Reference.refersTo0. Unlike a load of the referent, it does not keep that alive.
func (h *Heap) RefersTo(reference, object core.Ref) bool {
	return *h.references.referent(reference) == object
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
	// discoveries returns what each worker has found.
	discoveries() []*discoveries
}

// softPolicy says which soft references a collection treats as strong.
type softPolicy uint8

const (
	keepRecentSoft softPolicy = iota
	clearAllSoft
)

// softHorizon is the time, on the soft references' clock, at which one must have been used to be kept.
func (p pause) softHorizon(soft softPolicy) int64 {
	if soft == clearAllSoft {
		return math.MaxInt64
	}
	return p.recently
}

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

	// keptSoft says that the last collection may have kept an object for a soft reference alone.
	keptSoft bool
}

// discoveries is the live Reference objects, found by one worker, whose referents may be dead.
type discoveries struct {
	softHorizon int64
	// closed is set once the references that are found hold strongly.
	closed, keptSoft bool
	// weak holds the soft references too, since they are cleared in the same step.
	weak, final, phantom []core.Ref
}

func (d *discoveries) begin(softHorizon int64) {
	*d = discoveries{softHorizon: softHorizon, weak: d.weak[:0], final: d.final[:0], phantom: d.phantom[:0]}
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

// discover takes charge of a live reference whose referent may be dead. If it reports false, the
// caller traces the referent like any other field.
func (r *references) discover(d *discoveries, reference core.Ref, c *core.Class) bool {
	switch {
	case c.Shape == core.ShapeSoft && r.lastUse(reference) >= d.softHorizon:
		d.keptSoft = true
		return false
	case d.closed:
		return false
	case c.Shape == core.ShapeFinal:
		if *r.next(reference) != core.Null {
			return false
		}
		d.final = append(d.final, reference)
	case c.Shape == core.ShapePhantom:
		d.phantom = append(d.phantom, reference)
	default:
		d.weak = append(d.weak, reference)
	}
	return true
}

func (r *references) lastUse(soft core.Ref) int64 {
	return *core.At[int64](r.Object(soft) + core.Addr(r.layout.Timestamp))
}

// hasDeadReferent is false of a reference that the program has cleared since it was discovered.
func (r *references) hasDeadReferent(t tracer, reference core.Ref) bool {
	referent := *r.referent(reference)
	return referent != core.Null && t.survivor(referent) == core.Null
}

// preclean drops the references whose referents have been marked since, to shorten the final pause.
func (r *references) preclean(m *marking) {
	for _, d := range m.discoveries() {
		for _, list := range [...]*[]core.Ref{&d.weak, &d.final, &d.phantom} {
			*list = slices.DeleteFunc(*list, func(reference core.Ref) bool { return !r.hasDeadReferent(m, reference) })
		}
	}
}

// process settles the discovered references from the strongest kind to the weakest.
func (r *references) process(t tracer) {
	all := t.discoveries()
	for _, d := range all {
		r.clearDead(t, d.weak)
	}

	// What only a finalizer reaches may be reached again, so the references in it hold strongly.
	// The dead are all found before any is revived, because one may refer to another.
	for _, d := range all {
		d.closed = true
		for _, reference := range d.final {
			if r.hasDeadReferent(t, reference) {
				r.store(r.next(reference), reference)
				r.enqueue(reference)
			}
		}
	}
	for _, d := range all {
		for _, reference := range d.final {
			t.keep(r.referent(reference))
		}
	}
	t.drain()

	r.keptSoft = false
	for _, d := range all {
		r.clearDead(t, d.phantom)
		r.keptSoft = r.keptSoft || d.keptSoft
	}
}

func (r *references) clearDead(t tracer, discovered []core.Ref) {
	for _, reference := range discovered {
		if r.hasDeadReferent(t, reference) {
			*r.referent(reference) = core.Null
			r.enqueue(reference)
		} else {
			t.keep(r.referent(reference))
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
