package heap

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
)

// A thread's first allocation buffer after a collection is tiny, and each next one twice the last,
// so that at most half of what it claims is wasted. The largest is still in the cache when the
// thread fills what it has just zeroed. A buffer keeps its size in a last word, at TLABEnd, tagged so
// that a walk of eden does not take it for a mark word.
const (
	smallestTLAB = 512
	largestTLAB  = 256 * kb
	tlabTrailer  = 8
	trailerTag   = ForwardedTag
	// largestInTLAB bounds what is lost when an object does not fit the rest of a buffer.
	largestInTLAB = 4 * kb
	// largestShadowed keeps the race detector's shadow of a buffer in the cache too.
	largestShadowed = 32 * kb
)

// NewObject allocates a zeroed instance of c.
func (h *Heap) NewObject(t *threads.Thread, c *core.Class) (core.Ref, error) {
	return h.allocate(t, c, int(c.InstanceSize), 0)
}

// NewArray allocates a zeroed array of class c.
func (h *Heap) NewArray(t *threads.Thread, c *core.Class, n int32) (core.Ref, error) {
	switch {
	case n < 0:
		return core.Null, core.NegativeArraySizeException.Errorf("%d", n)
	case n > MaxArrayLength:
		return core.Null, h.Refuse(t, "Requested array size exceeds VM limit")
	}
	return h.allocate(t, c, ArraySize(elementKind(c), n), n)
}

// NewSized allocates a mirror. Before its next safepoint the caller stores, at
// core.MirroredClassOffset, the id of a class whose MirrorSize is bytes.
func (h *Heap) NewSized(t *threads.Thread, c *core.Class, bytes int) (core.Ref, error) {
	return h.allocate(t, c, core.AlignUp(bytes, core.ObjectAlignment), 0)
}

// Clone makes a shallow copy, with a lock and an identity of its own. The caller has checked that
// the class is cloneable.
func (h *Heap) Clone(t *threads.Thread, original core.Handle) (core.Ref, error) {
	c := h.ClassOf(original.Ref())
	size := sizeOf(h.Memory, original.Ref(), c)
	clone, err := h.allocate(t, c, size, 0)
	if err != nil {
		return core.Null, err
	}
	copy(wordsAt(h.Memory, clone, words(size))[1:], wordsAt(h.Memory, original.Ref(), words(size))[1:])
	if !h.isYoung(clone) && hasRefs(c) {
		MarkCards(h.Memory, h.Object(clone), size)
	}
	publish()
	return clone, nil
}

func (h *Heap) allocate(t *threads.Thread, c *core.Class, size int, length int32) (core.Ref, error) {
	object := t.TLABTop
	if end := object + core.Addr(size); end <= t.TLABEnd {
		t.TLABTop = end
	} else {
		r, err := h.claimOrCollect(t, c, size)
		if err != nil {
			return core.Null, err
		}
		object = h.Object(r)
		t.Claimed += int64(size)
	}
	*core.At[uint64](object + core.MarkOffset) = c.Prototype.Load()
	*core.At[core.ClassID](object + core.ClassOffset) = c.ID()
	*core.At[int32](object + core.LengthOffset) = length
	publish()
	return h.Ref(object), nil
}

// claimOrCollect returns size zeroed bytes. Other threads may take the room that a collection
// makes, so it tries until one finds the heap full.
func (h *Heap) claimOrCollect(t *threads.Thread, c *core.Class, size int) (core.Ref, error) {
	if err := h.collectIfDue(t); err != nil {
		return core.Null, err
	}
	for {
		if r := h.claim(t, c, size); r != core.Null {
			return r, nil
		}
		if err := h.makeRoom(t, size); err != nil {
			return core.Null, err
		}
	}
}

func (h *Heap) claim(t *threads.Thread, c *core.Class, size int) core.Ref {
	if size >= smallestLarge && c.Shape == core.ShapePrimitiveArray {
		if r, due := h.claimLarge(size); r != core.Null || due {
			return r
		}
	}
	var r core.Ref
	switch {
	case h.plan.isLarge(size):
		return h.claimOld(size)
	case size > largestInTLAB || h.config.CollectEvery > 0 || h.config.NoTLAB:
		r = h.claimEden(size, size).start
	default:
		r = h.refill(t, size)
	}
	if r == core.Null && !h.canCollect() {
		return h.claimOld(size)
	}
	return r
}

// claimEden returns zeroed words, or none. It takes whole cache lines where it can, so that threads share none.
func (h *Heap) claimEden(least, want int) space {
	if !h.config.NoTLAB {
		want = core.AlignUp(want, cacheLine)
	}
	for {
		if s := h.eden.claim(words(least), words(want)); s.size() > 0 {
			if h.zero(s, h.eden.stale); s.top > h.eden.stale {
				h.prefaultEden(s)
			}
			return s
		}
		if !h.plan.extendEden(words(least)) {
			return space{}
		}
	}
}

// refill gives t a new buffer and returns its first size bytes.
func (h *Heap) refill(t *threads.Thread, size int) core.Ref {
	want := h.config.TLABSize
	if t.TLABEnd != 0 && !h.config.FixedTLAB {
		want = max(want, min(2*(*core.At[int](t.TLABEnd)&^trailerTag), h.sizing.largestTLAB()))
		if h.shadow != nil {
			want = min(want, largestShadowed)
		}
	}
	s := h.claimEden(size+tlabTrailer, max(want, size+tlabTrailer))
	if s.size() > 0 {
		setTLAB(t, h.Object(s.start)+core.Addr(size), h.Object(s.top)-tlabTrailer)
		*core.At[int](t.TLABEnd) = s.used() | trailerTag
	}
	return s.start
}

func setTLAB(t *threads.Thread, top, end core.Addr) {
	t.Claimed = t.Allocated() + int64(end-top)
	t.TLABTop, t.TLABEnd = top, end
}

func (h *Heap) claimLarge(size int) (r core.Ref, due bool) {
	h.lock.Lock()
	s, stale, due := h.plan.claimLarge(words(size))
	h.watchForIdleness()
	h.lock.Unlock()
	if s.size() > 0 {
		h.zero(s, stale)
	}
	return s.start, due
}

func (h *Heap) claimOld(size int) core.Ref {
	h.lock.Lock()
	s, stale := h.plan.claimOld(words(size))
	if s.size() > 0 {
		h.objects.add(s.start, s.size(), false)
		h.blacken(s)
		h.watchForIdleness()
	}
	h.lock.Unlock()
	if s.size() > 0 {
		h.zero(s, stale)
	}
	return s.start
}

// zero prepares words that the caller has just claimed. Those from stale on have never been touched.
func (h *Heap) zero(s space, stale core.Ref) {
	if s.start < stale {
		clear(wordsAt(h.Memory, s.start, min(s.top, stale)-s.start))
	}
	if h.shadow != nil {
		h.shadow.Clear(s.start, s.size())
	}
}
