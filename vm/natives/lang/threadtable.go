package lang

import (
	"sync"

	"go.uber.org/atomic"

	"github.com/weft-jvm/weft/threads"
)

// threadKey is the value of Thread.eetop in a live thread: the low bits of its id, then one more than its
// place in the table. The id tells it from a later thread in the same place.
type threadKey int64

// placeBits numbers more threads than an address space has room for the stacks of.
const placeBits = 32

func keyOf(t *threads.Thread, place int) threadKey {
	return threadKey(t.ID)<<placeBits | threadKey(place+1)
}

func (k threadKey) place() int { return int(uint32(k - 1)) }

// threadTable finds a thread by its key without a lock, as every unpark must.
type threadTable struct {
	places atomic.Pointer[[]atomic.Pointer[threads.Thread]]

	lock   sync.Mutex // held by writers
	used   int
	vacant []int
}

func (table *threadTable) add(t *threads.Thread) threadKey {
	table.lock.Lock()
	defer table.lock.Unlock()
	place := table.used
	if last := len(table.vacant) - 1; last >= 0 {
		place, table.vacant = table.vacant[last], table.vacant[:last]
	} else if table.used++; place == len(table.all()) {
		table.grow()
	}
	table.all()[place].Store(t)
	return keyOf(t, place)
}

func (table *threadTable) all() []atomic.Pointer[threads.Thread] {
	if places := table.places.Load(); places != nil {
		return *places
	}
	return nil
}

func (table *threadTable) grow() {
	const fewest = 32
	old := table.all()
	places := make([]atomic.Pointer[threads.Thread], max(fewest, 2*len(old)))
	for i := range old {
		places[i].Store(old[i].Load())
	}
	table.places.Store(&places)
}

func (table *threadTable) remove(k threadKey) {
	table.lock.Lock()
	defer table.lock.Unlock()
	table.all()[k.place()].Store(nil)
	table.vacant = append(table.vacant, k.place())
}

// find returns nil for zero, and for the key of a thread that has been removed.
func (table *threadTable) find(k threadKey) *threads.Thread {
	if places := table.all(); k.place() < len(places) {
		if t := places[k.place()].Load(); t != nil && keyOf(t, k.place()) == k {
			return t
		}
	}
	return nil
}
