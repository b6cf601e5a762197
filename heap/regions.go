package heap

import (
	"iter"
	"slices"

	"github.com/weft-jvm/weft/core"
)

// regionKind is what a region is used for.
type regionKind uint8

const (
	freeRegion regionKind = iota
	edenRegion
	survivorRegion
	oldRegion
	// A humongousRegion starts with one object, which may go on through some that are continuedRegions.
	humongousRegion
	continuedRegion
	regionKinds
)

// region is a part of G1's heap. Its space is what it holds; that of a humongous one may pass its end.
type region struct {
	space
	kind regionKind
	// touched says that it costs memory, and may hold stale bytes.
	touched bool

	// marked is the part that the last marking covered, until it has been swept. live is what that found in it.
	marked space
	live   core.Ref
	// swept says that live is exact, until the end of the cycle.
	swept bool

	// remembered has the cards outside the region that may refer into it, if its role is tracked or later.
	// Together with the dirty cards, that is all of them. distinct is its length when it last had no repeats.
	remembered []card
	distinct   int
}

// regionTable hands out regions, lowest first, so that the heap stays dense.
type regionTable struct {
	// all has those that have ever been taken. Its capacity is the address space, so it never moves.
	all   []region
	start core.Ref
	words core.Ref
	count [regionKinds]int
	// inUse counts those that are not free, and no free one lies below lowestFree.
	inUse, lowestFree int
}

func (t *regionTable) bytes() int { return bytesIn(t.words) }

// needed is how many regions some bytes take.
func (t *regionTable) needed(size int) int { return (size + t.bytes() - 1) / t.bytes() }

func (t *regionTable) indexOf(r core.Ref) int { return int((r - t.start) / t.words) }

func (t *regionTable) holding(r core.Ref) *region { return &t.all[t.indexOf(r)] }

// extent is all of a region's words.
func (t *regionTable) extent(r *region) space { return space{r.start, r.start + t.words} }

// run returns a region and those that continue it.
func (t *regionTable) run(r *region) []region {
	first := t.indexOf(r.start)
	return t.all[first : first+max(t.needed(r.used()), 1)]
}

// findFree returns the index of the first of n free neighbours, or -1.
func (t *regionTable) findFree(n int) int {
	for t.lowestFree < len(t.all) && t.all[t.lowestFree].kind != freeRegion {
		t.lowestFree++
	}
	first := t.lowestFree
	for i := first; i < min(first+n, len(t.all)); i++ {
		if t.all[i].kind != freeRegion {
			first = i + 1
		}
	}
	if first+n > cap(t.all) {
		return -1
	}
	return first
}

func (t *regionTable) at(index int) *region {
	for len(t.all) <= index {
		start := t.start + core.Ref(len(t.all))*t.words
		t.all = append(t.all, region{space: space{start, start}})
	}
	return &t.all[index]
}

// take puts a free region to use.
func (t *regionTable) take(index int, kind regionKind) *region {
	r := t.at(index)
	r.kind, r.touched = kind, true
	t.count[kind]++
	t.inUse++
	return r
}

func (t *regionTable) free(r *region) {
	t.count[r.kind]--
	t.inUse--
	t.lowestFree = min(t.lowestFree, t.indexOf(r.start))
	*r = region{space: space{r.start, r.start}, touched: r.touched}
}

// of yields the regions of some kinds, in address order.
func (t *regionTable) of(kinds ...regionKind) iter.Seq[*region] {
	var wanted [regionKinds]bool
	for _, kind := range kinds {
		wanted[kind] = true
	}
	return func(yield func(*region) bool) {
		for i := range t.all {
			if r := &t.all[i]; wanted[r.kind] && !yield(r) {
				return
			}
		}
	}
}

// remember adds a card to the remembered set, whose repeats are dropped each time that it has doubled.
func (r *region) remember(c card) {
	const fewest = 1024
	if r.remembered = append(r.remembered, c); len(r.remembered) >= max(2*r.distinct, fewest) {
		slices.Sort(r.remembered)
		r.remembered = slices.Compact(r.remembered)
		r.distinct = len(r.remembered)
	}
}
