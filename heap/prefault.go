package heap

import (
	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
)

// prefaultAhead is how far beyond the allocation in fresh memory the pages are asked for.
const prefaultAhead = 4 * hugePageSize >> core.RefShift

// prefault has another core take the page faults of memory that is about to be used. The kernel can take longer to
// clear a page than a collection takes to fill it. It is only a hint, which old kernels refuse.
func (h *Heap) prefault(spaces ...space) {
	if h.config.Workers == 1 || len(spaces) == 0 {
		return
	}
	h.gang.start(func() {
		for _, s := range spaces {
			_ = unix.Madvise(core.SliceAt[byte](h.Object(s.start), s.used()), unix.MADV_POPULATE_WRITE)
		}
	})
}

// prefaultEden is told of each claim in eden's fresh memory. A program that has yet to collect is left alone.
func (h *Heap) prefaultEden(claimed space) {
	if next := claimed.top &^ (prefaultAhead - 1); next > claimed.start && h.eden.stale > h.youngStart {
		if end := h.eden.unclaimed().top &^ (words(hugePageSize) - 1); next+prefaultAhead < end {
			h.prefault(space{next + prefaultAhead, min(next+2*prefaultAhead, end)})
		}
	}
}
