package heap

import (
	"math/bits"

	"github.com/weft-jvm/weft/core"
)

const (
	blockShift = 6
	blockWords = 1 << blockShift
	blockSize  = blockWords << core.RefShift
	allBits    = ^uint64(0)
)

// liveMap has a bit for each word of the heap, set if the word belongs to a live object. With the
// number of live words below each block of 64, that gives any object's place after compaction, and
// no object has to hold it. The bits are all clear outside a trace.
type liveMap struct {
	bits []uint64
	// destinations holds where the first live word of each block goes.
	destinations []core.Ref
}

func (l *liveMap) has(r core.Ref) bool { return l.bits[r>>blockShift]&(1<<(r%blockWords)) != 0 }

// add sets the bit of an object's first word, and reports whether it was clear.
func (l *liveMap) add(r core.Ref) bool {
	block, bit := &l.bits[r>>blockShift], uint64(1)<<(r%blockWords)
	was := *block
	*block = was | bit
	return was&bit == 0
}

// cover sets the bits of all n words of an object.
func (l *liveMap) cover(r, n core.Ref) {
	end := r + n - 1
	block, mask := r>>blockShift, allBits<<(r%blockWords)
	for ; block < end>>blockShift; block++ {
		l.bits[block] |= mask
		mask = allBits
	}
	l.bits[block] |= mask & (allBits >> (blockWords - 1 - end%blockWords))
}

// nextLive returns the first live word in [from, end), or end.
func (l *liveMap) nextLive(from, end core.Ref) core.Ref { return l.next(from, end, 0) }

// nextDead returns the first dead word in [from, end), or end.
func (l *liveMap) nextDead(from, end core.Ref) core.Ref { return l.next(from, end, allBits) }

func (l *liveMap) next(from, end core.Ref, invert uint64) core.Ref {
	for ; from < end; from = from&^(blockWords-1) + blockWords {
		if rest := (l.bits[from>>blockShift] ^ invert) >> (from % blockWords); rest != 0 {
			return min(from+core.Ref(bits.TrailingZeros64(rest)), end)
		}
	}
	return end
}

// plan sends the live words of s to the run that starts at to, and returns the end of that run.
func (l *liveMap) plan(s space, to core.Ref) core.Ref {
	first, end := blocksOf(s)
	for block := first; block < end; block++ {
		l.destinations[block] = to
		to += core.Ref(bits.OnesCount64(l.bits[block]))
	}
	return to
}

// destination returns where the plan sends a live object.
func (l *liveMap) destination(r core.Ref) core.Ref {
	below := l.bits[r>>blockShift] & (1<<(r%blockWords) - 1)
	return l.destinations[r>>blockShift] + core.Ref(bits.OnesCount64(below))
}

func (l *liveMap) clear(spaces [3]space) {
	for _, s := range spaces {
		first, end := blocksOf(s)
		clear(l.bits[first:end])
	}
}

func blocksOf(s space) (first, end core.Ref) {
	return s.start >> blockShift, (s.top + blockWords - 1) >> blockShift
}
