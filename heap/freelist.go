package heap

import (
	"math/bits"

	"github.com/weft-jvm/weft/core"
)

// freeLists holds the gaps of a space, in a list for each power of two. A sweep empties them and finds each gap
// again, joined with its dead neighbours.
type freeLists struct {
	lists [32][]space
	// words is the size of all gaps. Of those, awaited were listed before the sweep began, and will be again.
	words, awaited core.Ref
}

// smallestGap is the least that is worth listing. Smaller gaps wait until a neighbour dies.
const smallestGap = 8

func (f *freeLists) add(gap space) {
	if gap.size() >= smallestGap {
		list := &f.lists[bits.Len32(uint32(gap.size()))-1]
		*list, f.words = append(*list, gap), f.words+gap.size()
	}
}

// take returns from least to want words, or none. It uses the smallest gaps first, so that the large ones
// stay whole for large objects.
func (f *freeLists) take(least, want core.Ref) space {
	if f.words-f.awaited < least {
		return space{}
	}
	for order := bits.Len32(uint32(least)) - 1; order < len(f.lists); order++ {
		list := f.lists[order]
		if len(list) == 0 || list[len(list)-1].size() < least {
			continue
		}
		gap := list[len(list)-1]
		f.lists[order], f.words = list[:len(list)-1], f.words-gap.size()
		end := gap.start + min(want, gap.size())
		f.add(space{end, gap.top})
		return space{gap.start, end}
	}
	return space{}
}

// beginSweep empties the lists, yet goes on counting their gaps as free.
func (f *freeLists) beginSweep() {
	for order := range f.lists {
		f.lists[order] = f.lists[order][:0]
	}
	f.awaited = f.words
}

// found discounts words that the sweep has come upon from those that it awaits.
func (f *freeLists) found(n core.Ref) {
	n = min(n, f.awaited)
	f.awaited, f.words = f.awaited-n, f.words-n
}
