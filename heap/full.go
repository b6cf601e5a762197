package heap

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
)

// compactor is the full collector. It marks what lives in a liveMap, and then in one pass updates
// each object's fields and slides it toward the start of old space. Objects keep their order, and
// their mark words are never read.
type compactor struct {
	core.Memory
	references *references
	live       liveMap
	// mortal is the first reference outside the immortal space.
	mortal core.Ref
	// unscanned holds objects of which only the first word is marked.
	unscanned []core.Ref
	// firstDead ends the prefix of old space in which nothing moves.
	firstDead core.Ref

	// unloading scans each object whose class lies from realmsStart on, or has a trait in naming.
	unloading   *Unloading
	realmsStart core.ClassID
	naming      core.ClassTraits
}

// spaces lists the spaces that hold objects, in address order.
func (p pause) spaces() [3]space {
	edenTop, _ := p.eden.bounds()
	return [3]space{p.old.space, {start: p.eden.start, top: edenTop}, p.survivors}
}

func (k *compactor) run(p pause) {
	k.Memory, k.references, k.mortal = p.Memory, &p.references, p.old.start
	unloads := p.beginUnloading()
	p.visitAllRoots(k.keep)
	p.visitImmortal(k.scanFields)
	k.drain()
	if p.references.process(k); unloads {
		p.unloading.finish()
	}

	spaces := p.spaces()
	k.firstDead = k.live.nextDead(p.old.start, p.old.top)
	to := p.old.start
	for _, s := range spaces {
		to = k.live.plan(s, to)
	}

	p.visitAllRoots(k.update)
	p.visitImmortal(k.updateFields)
	clear(cardTable(k.Memory)[p.old.start>>cardRefShift : p.old.top>>cardRefShift+1])
	p.old.top = p.old.start
	for _, s := range spaces {
		k.slide(s, &p.old)
	}
	p.survivors.top = p.survivors.start

	p.interned.sweep(k.forward, &p.interned.old, &p.interned.young)
	p.sweepWeakTables(k.forward)
	k.live.clear(spaces)
	p.retireThreads(func(*threads.Thread) bool { return false })
}

func (k *compactor) keep(field *core.Ref) {
	if r := *field; r >= k.mortal && k.live.add(r) {
		k.unscanned = append(k.unscanned, r)
	}
}

func (k *compactor) drain() {
	var batch [prefetchBatch]core.Ref
	for len(k.unscanned) > 0 {
		rest := max(len(k.unscanned)-prefetchBatch, 0)
		objects := batch[:copy(batch[:], k.unscanned[rest:])]
		k.unscanned = k.unscanned[:rest]
		prefetch(k.Memory, objects)
		for _, object := range objects {
			k.scan(object)
		}
	}
}

func (k *compactor) scan(object core.Ref) {
	c := k.ClassOf(object)
	k.live.cover(object, words(sizeOf(k.Memory, object, c)))
	k.scanFields(object, c)
}

func (k *compactor) scanFields(object core.Ref, c *core.Class) {
	if c.ID() >= k.realmsStart || c.Is(k.naming) {
		k.unloading.scan(object, c)
	}
	for _, offset := range c.RefOffsets.All() {
		k.keep(refField(k.Memory, object, offset))
	}
	switch {
	case c.Shape == core.ShapeInstance:
	case isReference(c):
		k.keep(k.references.link(object))
		referent := k.references.referent(object)
		if *referent >= k.mortal && !k.live.has(*referent) && !k.references.discover(object, c) {
			k.keep(referent)
		}
	default:
		run := refRun(k.Memory, object, c)
		for i := range run {
			k.keep(&run[i])
		}
	}
}

// survivor returns r if it is marked, else null.
func (k *compactor) survivor(r core.Ref) core.Ref {
	if r < k.mortal || k.live.has(r) {
		return r
	}
	return core.Null
}

// forward returns an object's place after compaction, or null if it is dead.
func (k *compactor) forward(r core.Ref) core.Ref {
	r = k.survivor(r)
	k.update(&r)
	return r
}

func (k *compactor) update(field *core.Ref) {
	if r := *field; r >= k.firstDead {
		*field = k.live.destination(r)
	}
}

// slide appends the live objects of s to old space. Neighbours move together.
func (k *compactor) slide(s space, old *oldSpace) {
	const batch = 16 * kb >> core.RefShift // moved while it is still in the cache
	for object := k.live.nextLive(s.start, s.top); object < s.top; object = k.live.nextLive(object, s.top) {
		from, to := object, old.top
		for end := k.live.nextDead(object, object+min(batch, s.top-object)); object < end; {
			c := k.ClassOf(object)
			k.updateFields(object, c)
			n := words(sizeOf(k.Memory, object, c))
			old.claim(n)
			object += n
		}
		if from != to {
			copy(wordsAt(k.Memory, to, object-from), wordsAt(k.Memory, from, object-from))
			if old.shadow != nil {
				old.shadow.Move(from, to, object-from)
			}
		}
	}
}

func (k *compactor) updateFields(object core.Ref, c *core.Class) {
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
