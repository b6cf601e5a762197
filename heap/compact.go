package heap

import (
	"math/bits"
	"sort"

	"go.uber.org/atomic"

	"github.com/weft-jvm/weft/core"
)

// compaction is the second half of a full collection, under any plan. It slides the marked objects toward
// the start of the heap, in order. An object's new place is a table entry for its block plus a count of
// marks, so one pass both updates and moves, and mark words are never read.
//
// Workers take chunks in address order. Each updates the fields of its chunk in place, waits for the earlier
// chunks that still lie where this one goes, and moves it.
type compaction struct {
	pause
	// destinations holds, for each block, where its first marked word goes.
	destinations []core.Ref
	chunks       []chunk
	moved        []atomic.Bool
	// firstMoved ends the prefix of the heap in which nothing moves.
	firstMoved core.Ref
}

// chunk is a stretch of the heap that starts with a live object and cuts none, and where its live words go.
type chunk struct{ from, to space }

const chunkWords = 128 * kb >> core.RefShift

// compact moves the marked objects of some spaces, which are in address order. lay decides where to, by
// calling place for each in that order.
func (p pause) compact(spaces []space, lay func(k *compaction)) {
	k := &compaction{pause: p, destinations: p.destinations, firstMoved: ^core.Ref(0)}
	lay(k)
	k.moved = make([]atomic.Bool, len(k.chunks))
	for _, s := range spaces {
		if p.roles.of(s.start) < condemned {
			clear(p.objects.heads.blocks(s))
			clear(cardsOf(p.Memory, s))
		}
	}
	p.visitAllRoots(k.update)
	(&job{gang: &p.gang, workers: p.config.Workers, work: func(j *job, _ int) {
		if len(k.chunks) >= manyTasks {
			j.recruit()
		}
		for i := j.take(); i < len(k.chunks); i = j.take() {
			k.slide(i, j.shared)
		}
	}}).run()

	p.interned.sweep(k.forward, true)
	p.sweepWeakTables(k.forward)
	for _, s := range spaces {
		clear(p.marks.blocks(s))
	}
	p.settleThreads()
}

// settleThreads follows a collection that has left nothing young.
func (p pause) settleThreads() {
	for t := range p.world.Recent() {
		setTLAB(t, 0, 0)
		p.world.Settle(t)
	}
}

// place sends the live words of s to the run that starts at to, and returns the end of that run. No live
// object before s starts in the same block.
func (k *compaction) place(s space, to core.Ref) core.Ref {
	for from := k.marks.nextSet(s.start, s.top); from < s.top; {
		end := s.top
		if next := from&^(chunkWords-1) + chunkWords; next < s.top {
			end = k.firstObject(space{next, s.top})
		}
		count := to - k.marks.below(from)
		for block := from >> blockShift; block < end>>blockShift; block++ {
			k.destinations[block] = count
			count += core.Ref(bits.OnesCount64(k.marks[block]))
		}
		if end%blockWords != 0 {
			k.destinations[end>>blockShift] = count
			count += k.marks.below(end)
		}
		if to != from {
			k.firstMoved = min(k.firstMoved, from)
		} else if count != end {
			k.firstMoved = min(k.firstMoved, k.marks.nextClear(from, end))
		}
		k.chunks = append(k.chunks, chunk{space{from, end}, space{to, count}})
		from, to = end, count
	}
	return to
}

// firstObject returns the first live object that starts in s, which starts a block, or else s.top.
func (k *compaction) firstObject(s space) core.Ref {
	if cover := k.objects.covers[s.start>>blockShift]; k.marks.has(s.start) && cover < s.start {
		s.start = cover + words(SizeOf(k.Memory, cover))
	}
	return k.marks.nextSet(s.start, s.top)
}

// split returns a place, s.top if it can, before which s has at most room live words. What follows it can
// be placed elsewhere.
func (k *compaction) split(s space, room core.Ref) core.Ref {
	count := -k.marks.below(s.start)
	for block := s.start &^ (blockWords - 1); block < s.top; block += blockWords {
		if count += core.Ref(bits.OnesCount64(k.marks[block>>blockShift])); count <= room {
			continue
		}
		if k.marks.has(block) {
			block = k.objects.covers[block>>blockShift] &^ (blockWords - 1)
		}
		if block <= s.start {
			return s.start
		}
		return k.firstObject(space{block, s.top})
	}
	return s.top
}

func (k *compaction) slide(index int, shared bool) {
	c := k.chunks[index]
	target := copyBuffer{space{c.to.start, c.to.start}, c.to.top}
	for object := c.from.start; object < c.from.top; object = k.marks.nextSet(object, c.from.top) {
		class := k.ClassOf(object)
		k.updateFields(object, class)
		n := words(sizeOf(k.Memory, object, class))
		k.objects.add(target.top, n, shared && !target.ownsCard(target.top))
		object, target.top = object+n, target.top+n
	}

	earlier := sort.Search(index, func(i int) bool { return k.chunks[i].from.top > c.to.start })
	for ; earlier < index && k.chunks[earlier].from.start < c.to.top; earlier++ {
		for wait := backoff(0); !k.moved[earlier].Load(); {
			wait.pause()
		}
	}
	for from, to := c.from.start, c.to.start; from < c.from.top; from = k.marks.nextSet(from, c.from.top) {
		n := k.marks.nextClear(from, c.from.top) - from
		if from != to {
			if copy(wordsAt(k.Memory, to, n), wordsAt(k.Memory, from, n)); k.shadow != nil {
				k.shadow.Move(from, to, n)
			}
		}
		from, to = from+n, to+n
	}
	k.moved[index].Store(true)
}

// forward returns an object's place after compaction, or null if it is dead.
func (k *compaction) forward(r core.Ref) core.Ref {
	r = k.tracing.survivor(r)
	k.update(&r)
	return r
}

func (k *compaction) update(field *core.Ref) {
	if r := *field; r >= k.firstMoved {
		*field = k.destinations[r>>blockShift] + k.marks.below(r)
	}
}

func (k *compaction) updateFields(object core.Ref, c *core.Class) {
	for _, offset := range c.RefOffsets.All() {
		k.update(refField(k.Memory, object, offset))
	}
	switch {
	case c.Shape == core.ShapeInstance:
	case isReference(c):
		k.update(k.references.link(object))
		k.update(k.references.referent(object))
	default:
		run := refRun(k.Memory, object, c)
		for i := range run {
			k.update(&run[i])
		}
	}
}
