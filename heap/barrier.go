package heap

import (
	"math/bits"
	"sync/atomic"

	"github.com/weft-jvm/weft/core"
)

// Barrier names what code must do around a store of a reference. Code that was compiled for one kind
// runs under every collector that has that kind.
type Barrier uint8

const (
	// CardBarrier dirties the field's card after the store: see [MarkCard].
	CardBarrier Barrier = iota
	// SnapshotBarrier does that too. While marking is under way, it also shades the value that a store
	// overwrites, and what is read from Reference.referent or a weak table: see [Heap.Shade].
	SnapshotBarrier
)

// Barrier returns the kind that the heap's collector needs.
func (h *Heap) Barrier() Barrier { return h.config.Collector.Barrier() }

// MarkCard is the barrier that follows every store of a reference to a field or element.
func MarkCard(m core.Memory, field core.Addr) {
	*core.At[byte](m.Addr(core.CardsStart) + (field-core.Addr(m))>>core.CardShift) = core.DirtyCard
}

// MarkCards is the barrier that follows stores of references to size bytes from an address.
func MarkCards(m core.Memory, from core.Addr, size int) {
	if size <= 0 {
		return
	}
	offset := int(from - core.Addr(m))
	cards := cardTable(m)[offset>>core.CardShift : (offset+size-1)>>core.CardShift+1]
	for i := range cards {
		cards[i] = core.DirtyCard
	}
}

// The data of the snapshot barrier, as offsets below the heap, for Go and generated code alike. To shade a
// reference r is to do this, unless r is null, RolesAt[r>>GranuleShift] >= YoungRole, or bit r of the
// bitmap at *MarksAt is set: set bit r of the bitmap at *ShadedAt, atomically, and then
// ShadedGroupsAt[r>>ShadedGroupShift] to one.
//
// A bitmap takes the place of the usual queue for each thread. It cannot overflow, needs no thread at hand,
// and leaves the final pause no thread to visit.
const (
	// MarkingAt is a byte, which is not zero while references must be shaded. It changes only in a pause.
	MarkingAt = core.CollectorStart
	MarksAt   = MarkingAt + 8
	ShadedAt  = MarkingAt + 16
	// ReferentAt holds the offset of Reference.referent, in eight bytes.
	ReferentAt     = MarkingAt + 24
	RolesAt        = MarkingAt + core.PageSize
	ShadedGroupsAt = RolesAt + 1<<(32-GranuleShift)

	GranuleShift     = 15
	ShadedGroupShift = 12
	YoungRole        = uint8(aged)
)

// IsMarking reports whether references must be shaded. The answer holds until the caller's next safepoint.
func (h *Heap) IsMarking() bool { return h.marking }

// BeforeStore is the barrier that precedes every store of a reference to a field or element.
func (h *Heap) BeforeStore(field core.Addr) {
	if h.marking {
		h.shadeAll(field, 1)
	}
}

// AfterLoad is the barrier that follows a load of v from a field that may be Reference.referent.
func (h *Heap) AfterLoad(offset int64, v core.Ref) {
	if h.marking && offset == int64(h.references.layout.Referent) {
		h.shade(v)
	}
}

// IsReferent reports whether a field is Reference.referent, whose loads need [Heap.AfterLoad].
func IsReferent(f *core.Field) bool {
	return f.Name.Get().String() == "referent" && f.Class.Get().Name.Get().String() == "java/lang/ref/Reference"
}

// Shade keeps an object alive through the marking that is under way, if there is any. A [WeakTable] calls it
// for each object that it hands to the program.
func (h *Heap) Shade(r core.Ref) {
	if h.marking {
		h.shade(r)
	}
}

func (h *Heap) shadeAll(fields core.Addr, n int) {
	for _, r := range core.SliceAt[core.Ref](fields, n) {
		h.shade(r)
	}
}

func (h *Heap) shade(r core.Ref) {
	if r == core.Null || h.roles.of(r) >= aged || h.marks.has(r) {
		return
	}
	h.shaded.set(r>>blockShift, bitOf(r), true)
	publish() // before takeShaded can see the group
	*core.At[byte](h.Addr(ShadedGroupsAt) + core.Addr(r>>ShadedGroupShift)) = 1
}

// blacken makes new old objects count as marked, if marking is under way. They are not in its snapshot.
func (h *Heap) blacken(s space) {
	if h.marking {
		h.marks.cover(s.start, s.size(), true)
	}
}

// setMarking turns the snapshot barrier on or off.
func (p pause) setMarking(on bool) {
	p.marking = on
	*core.At[bool](p.Addr(MarkingAt)) = on
	*core.At[int64](p.Addr(ReferentAt)) = int64(p.references.layout.Referent)
	*core.At[core.Addr](p.Addr(MarksAt)) = core.AddrOf(&p.marks[0])
	*core.At[core.Addr](p.Addr(ShadedAt)) = core.AddrOf(&p.shaded[0])
}

// takeShaded visits the objects below end that have been shaded since the last call. It clears a group's
// byte before it reads the bits, which is the reverse of the order in which they are set.
func (h *Heap) takeShaded(end core.Ref, visit func(core.Ref)) {
	const groupsPerWord, blocksPerGroup = 8, 1 << (ShadedGroupShift - blockShift)
	groups := core.SliceAt[atomic.Uint64](h.Addr(ShadedGroupsAt), int(end>>ShadedGroupShift)/groupsPerWord+1)
	for i := range groups {
		if groups[i].Load() == 0 {
			continue
		}
		for set := groups[i].Swap(0); set != 0; set &= set - 1 {
			first := (i*groupsPerWord + bits.TrailingZeros64(set)/8) * blocksPerGroup
			for block := first; block < first+blocksPerGroup; block++ {
				if atomic.LoadUint64(&h.shaded[block]) == 0 {
					continue
				}
				for shaded := atomic.SwapUint64(&h.shaded[block], 0); shaded != 0; shaded &= shaded - 1 {
					visit(core.Ref(block<<blockShift + bits.TrailingZeros64(shaded)))
				}
			}
		}
	}
}
