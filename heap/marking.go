package heap

import (
	"math"

	"github.com/weft-jvm/weft/core"
)

// marking finds the live objects and sets the bits of all their words in Heap.marks. A full collection
// runs it in its pause; a concurrent cycle runs it beside the program, and on old objects alone.
type marking struct {
	heap    *Heap
	markers []*marker
	lists   []*worklist
	// workers is how many markers the next drain may use, and stop, unless nil, interrupts it.
	workers int
	stop    func() bool
	// unloading, unless nil, is told of the objects that keep records alive.
	unloading *Unloading
}

// marker is one worker of a marking. An item is an object that was seen unmarked or, with an index in
// its upper half, the rest of a marked array.
type marker struct {
	core.Memory
	heap  *Heap
	marks bitmap
	roles *roleTable
	// An object is traced if its role comes before exempt.
	exempt role
	job    *job
	shared bool
	// crossing is Heap.crossing in a concurrent cycle. apart collects the bits in which the references of the object
	// that is being scanned differ from its own.
	crossing []byte
	apart    core.Ref

	// naming has objects that keep records alive: those with one of namingTraits, and one for each class from
	// realmsStart on that is not among the recent.
	naming       []core.Ref
	namingTraits core.ClassTraits
	realmsStart  core.ClassID
	recent       [64]core.ClassID

	found discoveries
	list  worklist
}

// arrayStretch is how much of an array is scanned at once, so that it can be shared and interrupted.
const arrayStretch = 512

// beginMarking prepares to mark with the world stopped or, if concurrent, without.
func (p pause) beginMarking(soft softPolicy, concurrent bool) *marking {
	m := &p.tracing
	m.heap, m.workers, m.stop, m.unloading = p.Heap, p.config.Workers, nil, nil
	for len(m.markers) < max(p.config.Workers, p.config.ConcurrentWorkers) {
		k := &marker{Memory: p.Memory, heap: p.Heap, marks: p.marks, roles: p.roles}
		m.markers, m.lists = append(m.markers, k), append(m.lists, &k.list)
	}
	unloads := !concurrent && p.canUnload()
	for _, k := range m.markers {
		k.exempt, k.realmsStart, k.namingTraits, k.crossing = newborn+1, math.MaxUint32, 0, nil
		if concurrent {
			k.exempt, k.crossing = aged, p.crossing
		} else if unloads {
			k.realmsStart, k.namingTraits = core.ClassID(p.arena.RealmsStart()), core.NamesRecords
		}
		k.list.items = k.list.items[:0]
		k.found.begin(p.softHorizon(soft))
		clear(k.recent[:])
	}
	if unloads {
		m.unloading = p.beginUnloading()
	}
	p.visitAllRoots(m.keep)
	return m
}

// markAll is the first half of a full collection.
func (p pause) markAll(soft softPolicy) *marking {
	p.abortCycle()
	m := p.beginMarking(soft, false)
	m.drain()
	if p.references.process(m); m.unloading != nil {
		m.unloading.finish()
	}
	return m
}

func (m *marking) keep(field *core.Ref) { m.markers[0].keep(*field) }

// drain marks all that the kept objects reach, unless it is interrupted.
func (m *marking) drain() {
	for m.keepRecords(); !m.isDrained() && (m.stop == nil || !m.stop()); m.keepRecords() {
		j := &job{gang: &m.heap.gang, workers: m.workers, lists: m.lists, stop: m.stop, work: func(j *job, worker int) {
			k := m.markers[worker]
			k.job = j
			j.finish(&k.list, k)
		}}
		j.run()
		for _, list := range m.lists {
			m.lists[0].absorb(list)
		}
	}
}

func (m *marking) isDrained() bool { return len(m.lists[0].items) == 0 }

// keepRecords runs between the parallel steps, because realms are not made for several tracers.
func (m *marking) keepRecords() {
	for _, k := range m.markers {
		for _, object := range k.naming {
			m.unloading.scan(object, k.ClassOf(object))
		}
		k.naming = k.naming[:0]
	}
}

// survivor returns r if it is marked or exempt, else null.
func (m *marking) survivor(r core.Ref) core.Ref {
	if m.markers[0].isUnmarked(r) {
		return core.Null
	}
	return r
}

func (m *marking) discoveries() (all []*discoveries) {
	for _, k := range m.markers {
		all = append(all, &k.found)
	}
	return all
}

func (k *marker) isUnmarked(r core.Ref) bool {
	return r != core.Null && k.roles.of(r) < k.exempt && !k.marks.has(r)
}

func (k *marker) keep(r core.Ref) {
	if k.isUnmarked(r) {
		k.list.push(item(r))
	}
}

// follow is keep for a field of an object.
func (k *marker) follow(object, r core.Ref) {
	if r != core.Null {
		if k.apart |= object ^ r; k.roles.of(r) < k.exempt && !k.marks.has(r) {
			k.list.push(item(r))
		}
	}
}

// noteCrossing marks the cards of some words, if a field that has just been followed leads out of their granule.
func (k *marker) noteCrossing(first, last core.Ref) {
	if k.apart>>GranuleShift != 0 && k.crossing != nil {
		for card := first >> cardRefShift; card <= last>>cardRefShift; card++ {
			k.crossing[card] = core.DirtyCard
		}
	}
	k.apart = 0
}

func (k *marker) announce(items []item) {
	var objects [prefetchBatch]core.Ref
	for i, next := range items {
		objects[i] = core.Ref(next)
	}
	prefetch(k.Memory, objects[:len(items)])
}

func (k *marker) process(items []item) {
	k.shared = k.job.shared || k.heap.marking && k.heap.config.Collector == CMS // there, threads blacken in the same blocks
	for _, next := range items {
		if object, index := core.Ref(next), int(next>>32); index == 0 {
			k.mark(object)
		} else {
			k.scanRun(object, k.ClassOf(object), index)
		}
	}
}

func (k *marker) mark(object core.Ref) {
	c := k.ClassOf(object)
	n := words(sizeOf(k.Memory, object, c))
	if word, at := &k.marks[object>>blockShift], object%blockWords; !k.shared && at+n < blockWords && at > 0 {
		if *word&bitOf(object) != 0 {
			return
		}
		*word |= bitOf(object+n) - bitOf(object)
	} else if !k.marks.cover(object, n, k.shared) {
		return
	} else if k.roles.of(object) >= condemned {
		k.heap.objects.noteCovers(object, n) // compaction finds the boundaries of young objects as it does those of old ones
	}
	if c.Shape != core.ShapePrimitiveArray {
		k.scanFields(object, c)
	}
}

func (k *marker) scanFields(object core.Ref, c *core.Class) {
	if c.ID() >= k.realmsStart || c.Is(k.namingTraits) {
		if recent := &k.recent[int(c.ID()>>3*0x9e3779b9>>16)%len(k.recent)]; *recent != c.ID() || c.Is(k.namingTraits) {
			k.naming, *recent = append(k.naming, object), c.ID()
		}
	}
	for _, offset := range c.RefOffsets.All() {
		k.follow(object, *refField(k.Memory, object, offset))
	}
	if isReference(c) {
		references := &k.heap.references
		k.follow(object, *references.link(object))
		referent := *references.referent(object)
		if k.apart |= object ^ referent; k.isUnmarked(referent) && !references.discover(&k.found, object, c) {
			k.keep(referent)
		}
	}
	if k.noteCrossing(object, object); c.Shape == core.ShapeRefArray || c.Shape == core.ShapeMirror {
		k.scanRun(object, c, 0)
	}
}

func (k *marker) scanRun(object core.Ref, c *core.Class, from int) {
	run := refRun(k.Memory, object, c)[from:]
	if len(run) == 0 {
		return
	}
	if len(run) > arrayStretch {
		run = run[:arrayStretch]
		k.list.push(item(from+arrayStretch)<<32 | item(object))
	}
	for _, r := range run {
		k.follow(object, r)
	}
	k.noteCrossing(k.Ref(core.AddrOf(&run[0])), k.Ref(core.AddrOf(&run[len(run)-1])))
}
