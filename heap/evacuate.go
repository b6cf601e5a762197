package heap

import (
	"slices"
	"time"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
)

// evacuation is a young collection, or a mixed one, under any plan. It copies each object whose role is
// condemned or later and which the roots or a dirty card reach, and leaves a forwarding word behind.
// Room for the copies never runs out: see [toSpace].
type evacuation struct {
	pause
	order   evacuationOrder
	copiers []*copier
	lists   []*worklist
	// alone is the job of the first copier while no other runs.
	alone job

	// The tasks are stretches of these three.
	cards   []space
	roots   []core.Ref
	threads []*threads.Thread
}

// evacuationOrder is what a plan asks of an evacuation, beyond the roles that it has assigned.
type evacuationOrder struct {
	to toSpace
	// tenured lists the old spaces that are not condemned.
	tenured []space
	// tenuringAge is the age at which an object is promoted.
	tenuringAge uint8
	// movesOld says that some old objects are condemned, so that settled threads may hold them.
	movesOld bool
}

// toSpace is where a plan has the copies go. The caller holds the heap's lock.
type toSpace interface {
	// claimBuffer returns from least to want words. For survivors it may return none, and they are then
	// promoted. A plan begins no evacuation unless its address space could take every promotion; it may go
	// past its limit, and then follows with a full collection.
	claimBuffer(survivors bool, least, want core.Ref) space
	// returnBuffer takes back the unused end of a buffer.
	returnBuffer(survivors bool, rest space)
}

// harvest is the outcome of an evacuation.
type harvest struct {
	// copied counts all bytes, copiedAged those from the survivor space and copiedOld those that were old.
	copied, copiedAged, copiedOld int
	// survived counts the bytes that are still young, by age.
	survived [MaxAge + 1]int
	// work estimates the cost, in bytes copied.
	work int
	took time.Duration
}

// What visiting one costs, in the unit of harvest.work.
const (
	rootWork   = 4
	threadWork = 256
	cardWork   = 128
)

// The size of a task.
const (
	runsPerTask    = 16
	rootsPerTask   = 16 << 10
	threadsPerTask = 32
	// manyTasks are worth the helpers from the start.
	manyTasks = 16
)

func (p pause) evacuate(order evacuationOrder) (result harvest) {
	e, start := &p.evacuation, p.now()
	e.pause, e.order = p, order
	e.findTasks()
	for len(e.copiers) < p.config.Workers {
		c := &copier{Memory: p.Memory, roles: p.roles, heap: p.Heap}
		e.copiers, e.lists = append(e.copiers, c), append(e.lists, &c.list)
	}
	for _, c := range e.copiers {
		c.begin(order, p.softHorizon(keepRecentSoft))
	}
	e.run(e.scanRoots)
	p.references.process(e)
	p.interned.sweep(e.survivor, order.movesOld)
	p.sweepWeakTables(e.survivor)

	result.work = len(e.roots)*rootWork + len(e.threads)*threadWork
	for _, run := range e.cards {
		result.work += int(run.size()>>cardRefShift) * cardWork
	}
	for _, c := range e.copiers {
		c.finish(&result)
	}
	clear(e.threads)
	result.work += result.copied
	result.took = p.now() - start
	return result
}

func (e *evacuation) findTasks() {
	e.cards = e.cards[:0]
	for _, s := range e.order.tenured {
		e.cards = takeDirtyCards(cardTable(e.Memory), s, e.cards)
	}
	e.roots = e.arena.Roots()
	if e.order.movesOld {
		e.threads = slices.AppendSeq(e.threads[:0], e.world.All())
	} else {
		e.threads = slices.AppendSeq(e.threads[:0], e.world.Recent())
	}
}

// run has each worker begin with first, and then copy all that is reached.
func (e *evacuation) run(first func(*copier)) {
	j := &job{gang: &e.gang, workers: len(e.copiers), lists: e.lists, work: func(j *job, worker int) {
		c := e.copiers[worker]
		c.job = j
		first(c)
		j.finish(&c.list, c)
	}}
	j.run()
}

// stretch returns a task's part of some things, and the task's number among those that follow them.
func stretch[T any](things []T, perTask, task int) (part []T, later int) {
	if from := task * perTask; 0 <= from && from < len(things) {
		part = things[from:min(from+perTask, len(things))]
	}
	return part, task - (len(things)+perTask-1)/perTask
}

func (e *evacuation) scanRoots(c *copier) {
	if len(e.cards)/runsPerTask+len(e.threads)/threadsPerTask >= manyTasks {
		c.job.recruit()
	}
	for {
		runs, task := stretch(e.cards, runsPerTask, c.job.take())
		roots, task := stretch(e.roots, rootsPerTask, task)
		stopped, task := stretch(e.threads, threadsPerTask, task)
		if task >= 0 {
			return
		}
		c.scanCards(runs)
		for i, r := range roots {
			if c.roles.of(r) > tracked {
				c.keepRoot(&roots[i])
			}
		}
		for _, t := range stopped {
			e.scanThread(c, t)
		}
		c.job.drain(&c.list, c)
	}
}

// scanThread takes a thread's buffer, and settles the thread if the next collection has no need of it.
func (e *evacuation) scanThread(c *copier, t *threads.Thread) {
	c.needsThread = false
	e.visitThread(t, c.visitRoot)
	if setTLAB(t, 0, 0); !c.needsThread {
		e.world.Settle(t)
	}
}

// survivor returns where an object is now, or null if nothing has reached it.
func (e *evacuation) survivor(r core.Ref) core.Ref {
	switch role := e.roles.of(r); {
	case role < watched:
		return r
	case role == watched:
		return e.copiers[0].sight(r) // the references that hold it weakly have not all been found
	}
	if mark := markAt(e.Memory, r); mark.isForwarded() {
		return mark.forwardee()
	}
	return core.Null
}

func (e *evacuation) keep(field *core.Ref) {
	e.copiers[0].job = &e.alone
	e.copiers[0].keep(field)
}

func (e *evacuation) drain() {
	if len(e.lists[0].items) > 0 {
		e.run(func(*copier) {})
	}
}

func (e *evacuation) discoveries() (all []*discoveries) {
	for _, c := range e.copiers {
		all = append(all, &c.found)
	}
	return all
}
