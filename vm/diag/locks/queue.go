package locks

import (
	"slices"
	"sync"

	"go.uber.org/atomic"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
)

// queue shares out the time that threads are blocked on one monitor among those who hold it meanwhile.
// The gap between one holder and the next counts for the first. It knows the blocked threads only by
// their sites, so that a change of holder costs no more however many they are.
type queue struct {
	lock   sync.Mutex
	holder holder
	since  int64
	groups []group
}

// group is the threads that are blocked at one site, and their time under the present holder.
type group struct {
	site          core.LockSite
	threads, owed int64
}

func (q *queue) advance(now int64) {
	if now > q.since { // another thread's reading of the clock may have got here first
		for i := range q.groups {
			q.groups[i].owed += q.groups[i].threads * (now - q.since)
		}
		q.since = now
	}
}

// join adds a blocked thread.
func (q *queue) join(site core.LockSite, now int64) {
	q.lock.Lock()
	q.advance(now)
	q.groupOf(site).threads++
	q.lock.Unlock()
}

func (q *queue) groupOf(site core.LockSite) *group {
	for i := range q.groups {
		if q.groups[i].site == site {
			return &q.groups[i]
		}
	}
	q.groups = append(q.groups, group{site: site})
	return &q.groups[len(q.groups)-1]
}

// leave removes a blocked thread, which is the next holder.
func (q *queue) leave(site core.LockSite, next holder, ty *tally, now int64) {
	q.lock.Lock()
	q.advance(now)
	q.groupOf(site).threads--
	q.settle(ty)
	q.holder = next
	q.lock.Unlock()
}

// pass records a holder that was not blocked.
func (q *queue) pass(next holder, ty *tally, now func() int64) {
	q.lock.Lock()
	if q.holder != next && len(q.groups) > 0 {
		q.advance(now())
		q.settle(ty)
	}
	q.holder = next
	q.lock.Unlock()
}

// claim names the holder that has been there since the monitor was inflated.
func (q *queue) claim(h holder) {
	q.lock.Lock()
	q.holder = h
	q.lock.Unlock()
}

// settle charges the holder what it owes.
func (q *queue) settle(ty *tally) {
	for i := range q.groups {
		if g := &q.groups[i]; g.owed > 0 {
			ty.at(g.site).charge(q.holder, g.owed)
			g.owed = 0
		}
	}
	q.groups = slices.DeleteFunc(q.groups, func(g group) bool { return g.threads == 0 })
}

// reset prepares for the monitor's next object. The world is stopped.
func (q *queue) reset() { q.holder = holder{} }

// queueTable has a queue for each monitor.
type queueTable struct {
	all     atomic.Pointer[[]*queue]
	growing sync.Mutex
}

func (table *queueTable) of(inflated heap.Mark) *queue {
	i := int(inflated.Monitor())
	if all := *table.all.Load(); i < len(all) {
		return all[i]
	}
	table.growing.Lock()
	defer table.growing.Unlock()
	all := *table.all.Load()
	for len(all) <= i {
		all = append(all, new(queue))
	}
	table.all.Store(&all)
	return all[i]
}
