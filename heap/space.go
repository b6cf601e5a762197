package heap

import (
	"go.uber.org/atomic"
	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
)

const (
	hugePageSize = 2 * mb
	cacheLine    = 64
	// prefetchBatch is how many objects a collector asks for at once, so that their cache misses overlap.
	prefetchBatch = 16
	// nullPage keeps objects away from core.Null.
	nullPage = core.PageSize

	cardRefShift = core.CardShift - core.RefShift
	cardWords    = 1 << cardRefShift
)

// pages tracks which memory of a space may hold stale bytes, so that fresh memory is neither
// cleared nor touched before it is used. It changes only while the world is stopped.
type pages struct {
	// stale is the end of what was in use before the last collection.
	stale core.Ref
	// shadow is nil in an ordinary run.
	shadow Shadow
}

// zero prepares n words that the caller has just claimed.
func (p *pages) zero(m core.Memory, from, n core.Ref) {
	if from < p.stale {
		clear(wordsAt(m, from, min(n, p.stale-from)))
	}
	if p.shadow != nil {
		p.shadow.Clear(from, n)
	}
}

func (p *pages) usedUpTo(top core.Ref) { p.stale = max(p.stale, top) }

// releaseAbove returns the memory above keep to the system.
func (p *pages) releaseAbove(m core.Memory, keep core.Ref) {
	keep = core.AlignUp(keep, words(hugePageSize))
	if keep >= p.stale {
		return
	}
	size := core.AlignUp(bytesIn(p.stale-keep), hugePageSize)
	if unix.Madvise(core.SliceAt[byte](m.Object(keep), size), unix.MADV_DONTNEED) == nil {
		p.stale = keep
	}
}

// space is a run of objects in [start, top).
type space struct{ start, top core.Ref }

func spaceAt(offset int) space { return space{start: words(offset), top: words(offset)} }

func (s *space) used() int { return bytesIn(s.top - s.start) }

func (s *space) contains(r core.Ref) bool { return r-s.start < s.top-s.start }

// oldSpace is a space that can be walked from any card.
type oldSpace struct {
	space
	pages
	// starts holds, for each card, the object that covers its first word.
	starts []core.Ref
}

// claim appends room for an object of n words.
func (s *oldSpace) claim(n core.Ref) core.Ref {
	object := s.top
	s.top += n
	for card := (object + cardWords - 1) >> cardRefShift; card<<cardRefShift < s.top; card++ {
		s.starts[card] = object
	}
	return object
}

// edenSpace hands out memory to many threads at once.
type edenSpace struct {
	start core.Ref
	pages
	// free packs the two ends of the unclaimed range, so that one CAS moves either.
	free atomic.Uint64
}

func packRange(top, end core.Ref) uint64 { return uint64(end)<<32 | uint64(top) }

func (s *edenSpace) bounds() (top, end core.Ref) {
	free := s.free.Load()
	return core.Ref(free), core.Ref(free >> 32)
}

func (s *edenSpace) used() int {
	top, _ := s.bounds()
	return bytesIn(top - s.start)
}

func (s *edenSpace) size() int {
	_, end := s.bounds()
	return bytesIn(end - s.start)
}

// reset empties eden and gives it a size.
func (s *edenSpace) reset(size int) { s.free.Store(packRange(s.start, s.start+words(size))) }

// claim takes up to want words and no fewer than least. It returns core.Null if they are not there.
func (s *edenSpace) claim(least, want core.Ref) (from, n core.Ref) {
	for {
		top, end := s.bounds()
		if n = min(want, end-top); n < least {
			return core.Null, 0
		}
		if s.free.CompareAndSwap(packRange(top, end), packRange(top+n, end)) {
			return top, n
		}
	}
}

// shrink gives up n unclaimed words, if there are that many.
func (s *edenSpace) shrink(n core.Ref) bool {
	for {
		top, end := s.bounds()
		if n > end-top {
			return false
		}
		if s.free.CompareAndSwap(packRange(top, end), packRange(top, end-n)) {
			return true
		}
	}
}
