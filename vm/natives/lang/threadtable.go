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

// threadTable finds a thread by its key without a lock, as every unpark must. Its pages never move, so a
// thread also leaves it without one.
type threadTable struct {
	pages atomic.Pointer[[]*threadPage]

	lock sync.Mutex // held by those who add, which go round the places in turn
	next int
	// vacancies counts those found in this round.
	vacancies int
}

type threadPage [pageSize]atomic.Pointer[threads.Thread]

const pageSize = 64

func (table *threadTable) add(t *threads.Thread) threadKey {
	table.lock.Lock()
	defer table.lock.Unlock()
	for {
		if table.at(table.next) == nil {
			table.endRound()
		}
		place := table.next
		if table.next++; table.at(place).Load() == nil {
			table.at(place).Store(t)
			table.vacancies++
			return keyOf(t, place)
		}
	}
}

// endRound doubles the table if most places were taken, so that a search is short on average.
func (table *threadTable) endRound() {
	if pages := table.all(); 2*table.vacancies < table.next || len(pages) == 0 {
		for range max(len(pages), 1) {
			pages = append(pages, new(threadPage))
		}
		table.pages.Store(&pages)
	} else {
		table.next = 0
	}
	table.vacancies = 0
}

func (table *threadTable) all() []*threadPage {
	if pages := table.pages.Load(); pages != nil {
		return *pages
	}
	return nil
}

// at returns nil for a place beyond the table.
func (table *threadTable) at(place int) *atomic.Pointer[threads.Thread] {
	if pages := table.all(); place/pageSize < len(pages) {
		return &pages[place/pageSize][place%pageSize]
	}
	return nil
}

func (table *threadTable) remove(k threadKey) { table.at(k.place()).Store(nil) }

// find returns nil for zero, and for the key of a thread that has been removed.
func (table *threadTable) find(k threadKey) *threads.Thread {
	if place := table.at(k.place()); place != nil {
		if t := place.Load(); t != nil && keyOf(t, k.place()) == k {
			return t
		}
	}
	return nil
}
