package heap

import (
	"math/bits"
	"sync/atomic"

	"github.com/weft-jvm/weft/core"
)

// A block is the words of the heap that one element of a bitmap stands for. It is also a card.
const (
	blockShift = cardRefShift
	blockWords = 1 << blockShift
	blockSize  = blockWords << core.RefShift
	allBits    = ^uint64(0)
)

// bitmap has a bit for each word of the heap.
type bitmap []uint64

func bitOf(r core.Ref) uint64 { return 1 << (r % blockWords) }

func (b bitmap) has(r core.Ref) bool { return b[r>>blockShift]&bitOf(r) != 0 }

// set ors a mask into a block. If another goroutine may change the block too, shared must be true.
func (b bitmap) set(block core.Ref, mask uint64, shared bool) {
	if shared {
		atomic.OrUint64(&b[block], mask)
	} else {
		b[block] |= mask
	}
}

// cover sets n bits from r on, and reports whether the first was clear. If it was not, nothing changes.
func (b bitmap) cover(r, n core.Ref, shared bool) bool {
	block, last := r>>blockShift, (r+n-1)>>blockShift
	head, tail := allBits<<(r%blockWords), allBits>>(blockWords-1-(r+n-1)%blockWords)
	if block == last {
		head &= tail
	}
	for word := &b[block]; ; {
		was := *word
		if was&bitOf(r) != 0 {
			return false
		}
		if !shared {
			*word = was | head
			break
		}
		if atomic.CompareAndSwapUint64(word, was, was|head) {
			break
		}
	}
	if block != last {
		for block++; block < last; block++ {
			b[block] = allBits
		}
		b.set(last, tail, shared)
	}
	return true
}

// nextSet returns the first word in [from, end) whose bit is set, or end.
func (b bitmap) nextSet(from, end core.Ref) core.Ref { return b.next(from, end, 0) }

// nextClear returns the first word in [from, end) whose bit is clear, or end.
func (b bitmap) nextClear(from, end core.Ref) core.Ref { return b.next(from, end, allBits) }

func (b bitmap) next(from, end core.Ref, invert uint64) core.Ref {
	for ; from < end; from = from&^(blockWords-1) + blockWords {
		if rest := (b[from>>blockShift] ^ invert) >> (from % blockWords); rest != 0 {
			return min(from+core.Ref(bits.TrailingZeros64(rest)), end)
		}
	}
	return end
}

// below counts the bits of r's block that come before r's.
func (b bitmap) below(r core.Ref) core.Ref {
	return core.Ref(bits.OnesCount64(b[r>>blockShift] & (bitOf(r) - 1)))
}

// blocks views the elements that a space touches.
func (b bitmap) blocks(s space) []uint64 {
	return b[s.start>>blockShift : (s.top+blockWords-1)>>blockShift]
}

// objectMap says which tenured objects there are. What lies between them is never read, so a collector
// frees an object by clearing a bit, and may promote into a card that another worker is scanning.
type objectMap struct {
	// heads has the bit of each object's first word.
	heads bitmap
	// covers holds, for each card, the last object to have been put over its first word.
	covers []core.Ref
}

// add follows the writing of an object. shared is as for [bitmap.set].
func (o *objectMap) add(r, n core.Ref, shared bool) {
	o.noteCovers(r, n)
	o.heads.set(r>>blockShift, bitOf(r), shared)
}

func (o *objectMap) noteCovers(r, n core.Ref) {
	for card := (r + cardWords - 1) >> cardRefShift; card<<cardRefShift < r+n; card++ {
		o.covers[card] = r
	}
}

// first returns the first object that overlaps s, which starts a card, or else s.top.
func (o *objectMap) first(m core.Memory, s space) core.Ref {
	if r := o.covers[s.start>>cardRefShift]; r < s.start && o.heads.has(r) && r+words(SizeOf(m, r)) > s.start {
		return r
	}
	return o.heads.nextSet(s.start, s.top)
}

// sweep forgets the objects of s that are not marked, clears the marks and returns their number.
func (o *objectMap) sweep(s space, marks bitmap) (live core.Ref) {
	heads, marked := o.heads.blocks(s), marks.blocks(s)
	for i, block := range marked {
		heads[i] &= block
		live += core.Ref(bits.OnesCount64(block))
	}
	clear(marked)
	return live
}
