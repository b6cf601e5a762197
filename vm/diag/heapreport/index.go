package heapreport

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/weft-jvm/weft/vm/diag/hprof"
)

// node is an object: the rank of its id among those of the dump.
type node uint32

// nowhere is null, and any id that the dump does not define. In the dominator tree it stands for all the roots.
const nowhere node = 0

// index finds the node of an id. Ids are addresses, so equal ranges of them hold about equally many, and a
// table of those ranges leaves little to search.
type index struct {
	sorted []hprof.ID // from zero
	starts []node     // of each range
	shift  int
}

// newIndex takes over ids, which holds zero and at least one more.
func newIndex(ids []hprof.ID) (index, error) {
	const idsPerRange = 4
	slices.Sort(ids)
	span := uint64(ids[len(ids)-1] - ids[1])
	x := index{sorted: ids, shift: bits.Len64(span / uint64(len(ids)/idsPerRange+1))}
	x.starts = make([]node, 0, span>>x.shift+2)
	for n := 1; n < len(ids); n++ {
		if ids[n] == ids[n-1] {
			return x, fmt.Errorf("the dump is damaged: object %#x is defined twice", ids[n])
		}
		for len(x.starts) <= int((ids[n]-ids[1])>>x.shift) {
			x.starts = append(x.starts, node(n))
		}
	}
	x.starts = append(x.starts, node(len(ids)))
	return x, nil
}

func (x *index) find(id hprof.ID) node {
	if id < x.sorted[1] || id > x.sorted[len(x.sorted)-1] {
		return nowhere
	}
	r := (id - x.sorted[1]) >> x.shift
	if i, found := slices.BinarySearch(x.sorted[x.starts[r]:x.starts[r+1]], id); found {
		return x.starts[r] + node(i)
	}
	return nowhere
}
