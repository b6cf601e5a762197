package heap

import (
	"go.uber.org/atomic"

	"github.com/weft-jvm/weft/core"
)

const (
	hugePageSize = 2 * mb
	cacheLine    = 64
	// prefetchBatch is how many objects a tracer asks for at once, so that their cache misses overlap.
	prefetchBatch = 16
	// prefetchRunBytes is about what a batch copies.
	prefetchRunBytes = 12 * cacheLine
	// nullPage keeps objects away from core.Null.
	nullPage = core.PageSize
)

// space is the words in [start, top).
type space struct{ start, top core.Ref }

func spaceAt(offset int) space { return space{start: words(offset), top: words(offset)} }

func (s space) size() core.Ref { return s.top - s.start }

func (s space) used() int { return bytesIn(s.size()) }

func (s space) contains(r core.Ref) bool { return r-s.start < s.size() }

// bump appends up to want words and no fewer than least, without passing end. It returns them, or none.
func (s *space) bump(end, least, want core.Ref) space {
	n := min(want, end-s.top)
	if n < least {
		return space{}
	}
	s.top += n
	return space{s.top - n, s.top}
}

// retract takes back some words if they are the last, and reports whether they were.
func (s *space) retract(rest space) bool {
	last := rest.top == s.top && s.contains(rest.start)
	if last {
		s.top = rest.start
	}
	return last
}

// release returns whole pages to the system, and reports whether they now read as zero.
func release(m core.Memory, s space) bool {
	return core.Mapping{Start: m.Object(s.start), Size: s.used()}.Release().Size == s.used()
}

// pages tracks which memory of a space may hold stale bytes, so that fresh memory is neither
// cleared nor touched before it is used. It changes only while the world is stopped.
type pages struct {
	// stale is the end of what was in use before the last collection.
	stale core.Ref
}

func (p *pages) usedUpTo(top core.Ref) { p.stale = max(p.stale, top) }

// releaseAbove returns the memory above keep to the system.
func (p *pages) releaseAbove(m core.Memory, keep core.Ref) {
	keep = core.AlignUp(keep, words(hugePageSize))
	if keep < p.stale && release(m, space{keep, core.AlignUp(p.stale, words(hugePageSize))}) {
		p.stale = keep
	}
}

// edenSpace hands out memory to many threads at once.
type edenSpace struct {
	pages
	// free packs the two ends of the unclaimed range, so that one CAS moves either.
	free atomic.Uint64
}

func pack(s space) uint64 { return uint64(s.top)<<32 | uint64(s.start) }

func unpack(packed uint64) space { return space{core.Ref(packed), core.Ref(packed >> 32)} }

func (e *edenSpace) unclaimed() space { return unpack(e.free.Load()) }

// replace gives eden a new range, and returns what was left of the last.
func (e *edenSpace) replace(free space) space { return unpack(e.free.Swap(pack(free))) }

// claim takes up to want words and no fewer than least, or none.
func (e *edenSpace) claim(least, want core.Ref) space {
	for {
		free := e.unclaimed()
		n := min(want, free.size())
		if n < least {
			return space{}
		}
		if e.free.CompareAndSwap(pack(free), pack(space{free.start + n, free.top})) {
			return space{free.start, free.start + n}
		}
	}
}

// shrink gives up n unclaimed words, if there are that many.
func (e *edenSpace) shrink(n core.Ref) bool {
	for {
		free := e.unclaimed()
		if n > free.size() {
			return false
		}
		if e.free.CompareAndSwap(pack(free), pack(space{free.start, free.top - n})) {
			return true
		}
	}
}
