package heap

import (
	"slices"

	"github.com/weft-jvm/weft/core"
)

// largeSpace holds young arrays of primitives that are too big to be worth copying. They stay in place, each in
// granules of its own, and a young collection frees those that it has not sighted. What refers to one keeps its
// card dirty. One that grows old is copied to old space after all, once.
type largeSpace struct {
	bounds space
	pages
	// arrays is in address order.
	arrays []largeArray
	// words is the size of all, and recent that of those made since the last collection.
	words, recent core.Ref
}

type largeArray struct {
	space
	age uint8
}

// smallestLarge keeps what is lost to whole granules small.
const smallestLarge = 2 * granuleWords << core.RefShift

func (l *largeSpace) used() int { return bytesIn(l.words) }

func (l *largeSpace) end() core.Ref {
	if len(l.arrays) == 0 {
		return l.bounds.start
	}
	return l.arrays[len(l.arrays)-1].top
}

// find returns the lowest gap of n words, and the index that an array there would have.
func (l *largeSpace) find(n core.Ref) (gap space, index int) {
	start := l.bounds.start
	for ; index < len(l.arrays) && l.arrays[index].start-start < n; index++ {
		start = core.AlignUp(l.arrays[index].top, granuleWords)
	}
	if l.bounds.top-start < n {
		return space{}, 0
	}
	return space{start, start + n}, index
}

func (l *largeSpace) add(s space, index int) {
	l.arrays = slices.Insert(l.arrays, index, largeArray{space: s})
	l.words, l.recent = l.words+s.size(), l.recent+s.size()
}

// watch gives each array its role in a young collection.
func (l *largeSpace) watch(roles *roleTable, tenuringAge uint8) {
	for _, array := range l.arrays {
		if array.age >= tenuringAge {
			roles.assign(array.space, condemned)
		} else {
			roles.assign(array.space, watched)
		}
	}
}

// sweep keeps the arrays that have been sighted.
func (l *largeSpace) sweep(roles *roleTable) {
	l.usedUpTo(l.end())
	l.arrays = slices.DeleteFunc(l.arrays, func(array largeArray) bool { return roles.of(array.start) != sighted })
	l.words, l.recent = 0, 0
	for i := range l.arrays {
		l.arrays[i].age = min(l.arrays[i].age+1, MaxAge)
		l.words += l.arrays[i].size()
	}
}

// claimLarge puts an array of primitives in the large space, if it belongs there. Such arrays count toward the next
// young collection as eden does. due says that this must come first.
func (g *generations) claimLarge(n core.Ref) (s space, stale core.Ref, due bool) {
	l := &g.large
	if bytesIn(n) < smallestLarge || n > l.bounds.size()/4 || g.isPretenured(bytesIn(n)) {
		return space{}, 0, false
	}
	s, index := l.find(n)
	if s.size() == 0 || l.recent > 0 && bytesIn(l.recent+n) > g.sizing.eden() && g.canCollect() || !g.makeWay(bytesIn(n)) {
		return space{}, 0, l.recent > 0 && g.canCollect()
	}
	stale = max(l.stale, l.end())
	l.add(s, index)
	return s, stale, false
}
