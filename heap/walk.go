package heap

import (
	"cmp"
	"iter"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
)

// Snapshot is a heap whose world is stopped. Its holder must not block, poll, allocate in the heap or
// call [Heap.Stats].
type Snapshot struct{ pause pause }

// Walk gives fn a snapshot. With onlyLive, a full collection comes first in the same pause. t is as for
// [Heap.Collect].
func (h *Heap) Walk(t *threads.Thread, cause string, onlyLive bool, fn func(Snapshot)) error {
	return h.pause(t, cause, func(p pause) {
		if onlyLive {
			p.full(keepRecentSoft, 0)
		}
		fn(Snapshot{p})
	})
}

// OnExhausted has fn called in a pause whenever an allocation is about to fail with an OutOfMemoryError. An error
// from fn takes the place of that. It is set while the VM is assembled.
func (h *Heap) OnExhausted(fn func(Snapshot, error) error) { h.onExhausted = fn }

// Refuse returns the OutOfMemoryError for a request that no collection could make room for. It may block.
func (h *Heap) Refuse(t *threads.Thread, message string) error {
	verdict := core.OutOfMemoryError.Errorf("%s", message)
	if h.onExhausted == nil {
		return verdict
	}
	var instead error
	err := h.pause(t, "Out Of Memory", func(p pause) { instead = h.onExhausted(Snapshot{p}, verdict) })
	return cmp.Or(err, instead, verdict)
}

// SnapshotOf is for a caller that has stopped the world itself.
func (h *Heap) SnapshotOf(world *threads.World) Snapshot {
	return Snapshot{pause{Heap: h, world: world}}
}

// Threads yields every thread.
func (s Snapshot) Threads() iter.Seq[*threads.Thread] { return s.pause.world.All() }

// Objects yields every object, dead or alive.
func (s Snapshot) Objects() iter.Seq[core.Ref] {
	return func(yield func(core.Ref) bool) {
		h := s.pause.Heap
		for _, in := range h.plan.tenured() {
			heads := h.objects.heads
			for at := heads.nextSet(in.start, in.top); at < in.top; at = heads.nextSet(at+1, in.top) {
				if !yield(at) {
					return
				}
			}
		}
		for _, in := range h.plan.young() {
			for at := in.start; at < in.top; {
				switch mark := markAt(h.Memory, at); {
				case mark.isFiller():
					at += mark.fillerWords()
				case mark == 0 || mark.isForwarded():
					at++ // the unused end of an allocation buffer, or its trailer
				case yield(at):
					at += words(SizeOf(h.Memory, at))
				default:
					return
				}
			}
		}
	}
}
