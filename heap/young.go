package heap

import (
	"bytes"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
)

// scavenger is the young collector. It copies each young object that the roots or a dirty card
// reach, leaves a forwarding word behind, and scans the copies from a stack, which keeps an object
// near the ones that it refers to.
type scavenger struct {
	core.Memory
	old        *oldSpace
	references *references
	youngStart core.Ref
	from, to   space
	toEnd      core.Ref

	tenuringAge uint8
	// unscanned holds copies whose fields still refer to the spaces being emptied.
	unscanned []core.Ref

	// work estimates the cost of the collection, in bytes copied.
	work int
	// survived counts the bytes in the survivor space by age.
	survived [MaxAge + 1]int
}

// What visiting one costs, in the unit of scavenger.work.
const (
	rootWork   = 4
	threadWork = 256
	cardWork   = 128
)

func (s *scavenger) run(p pause) {
	*s = scavenger{
		Memory: p.Memory, old: &p.old, references: &p.references, youngStart: p.eden.start,
		from: p.survivors, to: p.reserve, toEnd: p.reserve.start + words(survivorShare(p.sizing.young)),
		tenuringAge: p.sizing.tenuringAge, unscanned: s.unscanned,
	}
	oldTop := p.old.top
	s.scanCards()
	s.scanRoots(p)
	p.references.process(s)
	p.interned.sweep(s.survivor, &p.interned.young)
	p.sweepWeakTables(s.survivor)

	s.work += s.to.used() + bytesIn(p.old.top-oldTop)
	p.survivors, p.reserve = s.to, space{start: s.from.start, top: s.from.start}
}

func (s *scavenger) scanRoots(p pause) {
	roots := p.arena.Roots()
	for i, r := range roots {
		if r >= s.youngStart {
			roots[i] = s.evacuate(r)
		}
	}
	s.work += len(roots) * rootWork

	holdsYoung := false
	visit := func(place *core.Ref) {
		if *place >= s.youngStart {
			*place = s.evacuate(*place)
			holdsYoung = holdsYoung || *place >= s.youngStart
		}
	}
	p.retireThreads(func(t *threads.Thread) bool {
		s.work += threadWork
		holdsYoung = false
		p.visitThread(t, visit)
		return holdsYoung
	})
	s.drain()
}

// scanCards cleans the cards of old space, and leaves dirty those that still hold a young reference.
func (s *scavenger) scanCards() {
	top := s.old.top
	cards := cardTable(s.Memory)[:top>>cardRefShift]
	// Promoted objects will share the last card, so it must be cleaned before any of them is scanned.
	if last := top &^ (cardWords - 1); last < top {
		cardTable(s.Memory)[len(cards)] = 0
		s.scanOld(last, top)
	}
	for card := 0; ; {
		clean := bytes.IndexByte(cards[card:], core.DirtyCard)
		if clean < 0 {
			return
		}
		card += clean
		first := card
		for ; card < len(cards) && cards[card] == core.DirtyCard; card++ {
			cards[card] = 0
		}
		s.work += (card - first) * cardWork
		s.scanOld(core.Ref(first)<<cardRefShift, core.Ref(card)<<cardRefShift)
		s.drain()
	}
}

// scanOld scans the old objects that overlap [from, to), which starts a card. Of an array it scans
// only the part inside.
func (s *scavenger) scanOld(from, to core.Ref) {
	for object := s.old.starts[from>>cardRefShift]; object < to; {
		c := s.ClassOf(object)
		if c.Shape == core.ShapeRefArray {
			elements := refRun(s.Memory, object, c)
			index := func(at core.Ref) int {
				return min(max(bytesIn(at)-bytesIn(object)-core.DataOffset, 0)/refSize, len(elements))
			}
			s.scanRun(elements[index(from):index(to)])
		} else {
			s.scan(object, false)
		}
		object += words(sizeOf(s.Memory, object, c))
	}
}

func (s *scavenger) drain() {
	for last := len(s.unscanned) - 1; last >= 0; last = len(s.unscanned) - 1 {
		object := s.unscanned[last]
		s.unscanned = s.unscanned[:last]
		s.scan(object, true)
	}
}

// scan evacuates what an object refers to. Only a Reference that is known to be alive may be
// discovered; any other holds its referent strongly until a full collection.
func (s *scavenger) scan(object core.Ref, alive bool) {
	c := s.ClassOf(object)
	for _, offset := range c.RefOffsets.All() {
		if field := refField(s.Memory, object, offset); *field >= s.youngStart {
			s.keep(field)
		}
	}
	switch {
	case c.Shape == core.ShapeInstance:
	case isReference(c):
		s.keep(s.references.link(object))
		referent := s.references.referent(object)
		if *referent >= s.youngStart && (!alive || !s.references.discover(object, c)) {
			s.keep(referent)
		}
	default:
		s.scanRun(refRun(s.Memory, object, c))
	}
}

func (s *scavenger) scanRun(fields []core.Ref) {
	for i, r := range fields {
		if r >= s.youngStart {
			s.keep(&fields[i])
		}
	}
}

// keep evacuates the object in a field, and remembers the field if it is old and the object stays young.
func (s *scavenger) keep(field *core.Ref) {
	if *field < s.youngStart {
		return
	}
	moved := s.evacuate(*field)
	*field = moved
	if at := core.AddrOf(field); moved >= s.youngStart && at < s.Object(s.youngStart) {
		MarkCard(s.Memory, at)
	}
}

// evacuate returns the copy of a young object, which it makes if there is none.
func (s *scavenger) evacuate(r core.Ref) core.Ref {
	header := core.At[Mark](s.Object(r))
	mark := *header
	if mark.isForwarded() {
		return mark.forwardee()
	}
	if s.to.contains(r) { // an object that spans two runs of dirty cards is scanned twice
		return r
	}
	var age uint8
	switch {
	case mark.hasAge():
		age = mark.Age()
		mark = mark.WithAge(min(age+1, MaxAge))
	case s.from.contains(r):
		age = MaxAge // a locked object cannot count, so it is promoted the second time that it survives
	}

	c := s.ClassOf(r)
	size := sizeOf(s.Memory, r, c)
	n, moved := words(size), s.to.top
	if age < s.tenuringAge && n <= s.toEnd-moved {
		s.to.top += n
		s.survived[(age+1)&MaxAge] += size
	} else {
		moved = s.old.claim(n)
	}
	copy(wordsAt(s.Memory, moved, n), wordsAt(s.Memory, r, n))
	*core.At[Mark](s.Object(moved)) = mark
	*header = forwardedMark(moved)
	if hasRefs(c) {
		s.unscanned = append(s.unscanned, moved)
	}
	return moved
}

// survivor returns where an object is now, or null if nothing has reached it.
func (s *scavenger) survivor(r core.Ref) core.Ref {
	if r < s.youngStart || s.to.contains(r) {
		return r
	}
	if mark := *core.At[Mark](s.Object(r)); mark.isForwarded() {
		return mark.forwardee()
	}
	return core.Null
}
