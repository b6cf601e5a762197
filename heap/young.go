package heap

import (
	"bytes"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
)

// scavenger is the young collector. It copies each young object that the roots or a dirty card
// reach, and leaves a forwarding word behind. The fields still to be followed form a stack, which
// keeps an object near the ones that it refers to.
type scavenger struct {
	core.Memory
	old        *oldSpace
	references *references
	youngStart core.Ref
	from, to   space
	toEnd      core.Ref

	tenuringAge uint8
	// fields holds the addresses of fields that were seen to refer to a young object.
	fields []core.Addr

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

// longestCardRun bounds the fields that dirty cards add to the stack at once.
const longestCardRun = 64

func (s *scavenger) run(p pause) {
	*s = scavenger{
		Memory: p.Memory, old: &p.old, references: &p.references, youngStart: p.eden.start,
		from: p.survivors, to: p.reserve, toEnd: p.reserve.start + words(survivorShare(p.sizing.young)),
		tenuringAge: p.sizing.tenuringAge, fields: s.fields,
	}
	oldTop := p.old.top
	s.scanCards(&p.immortal, writtenCard)
	s.scanCards(&p.old, 0)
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

// scanCards cleans the cards of a space, and leaves dirty those that still hold a young reference.
func (s *scavenger) scanCards(in *oldSpace, cleaned byte) {
	top := in.top
	cards := cardTable(s.Memory)[:top>>cardRefShift]
	// Promoted objects will share the last card, so it must be cleaned before any of them is scanned.
	if last := top &^ (cardWords - 1); last < top {
		cardTable(s.Memory)[len(cards)] = 0
		s.scanOld(in, last, top)
	}
	for card := int(in.start >> cardRefShift); ; {
		clean := bytes.IndexByte(cards[card:], core.DirtyCard)
		if clean < 0 {
			return
		}
		card += clean
		first := card
		for ; card < min(len(cards), first+longestCardRun) && cards[card] == core.DirtyCard; card++ {
			cards[card] = cleaned
		}
		s.work += (card - first) * cardWork
		s.scanOld(in, core.Ref(first)<<cardRefShift, core.Ref(card)<<cardRefShift)
		if len(s.fields) >= 4*prefetchBatch {
			s.drain()
		}
	}
}

// scanOld scans the old objects that overlap [from, to), which starts a card. Of an array it scans
// only the part inside.
func (s *scavenger) scanOld(in *oldSpace, from, to core.Ref) {
	for object := in.starts[from>>cardRefShift]; object < to; {
		if mark := markAt(s.Memory, object); mark.isFiller() {
			object += mark.fillerWords()
			continue
		}
		c := s.ClassOf(object)
		if c.Shape == core.ShapeRefArray {
			elements := refRun(s.Memory, object, c)
			index := func(at core.Ref) int {
				return min(max(bytesIn(at)-bytesIn(object)-core.DataOffset, 0)/refSize, len(elements))
			}
			s.scanRun(elements[index(from):index(to)])
		} else {
			s.scan(object, c, false)
		}
		object += words(sizeOf(s.Memory, object, c))
	}
}

func (s *scavenger) drain() {
	var batch [prefetchBatch]core.Addr
	var objects [prefetchBatch]core.Ref
	for len(s.fields) > 0 {
		rest := max(len(s.fields)-prefetchBatch, 0)
		n := len(s.fields) - rest
		for i, field := range s.fields[rest:] {
			batch[i], objects[i] = field, *core.At[core.Ref](field)
		}
		s.fields = s.fields[:rest]
		prefetch(s.Memory, objects[:n])
		for _, field := range batch[:n] {
			s.keep(core.At[core.Ref](field))
		}
	}
}

// scan stacks the young fields of an object. Only a Reference that is known to be alive may be
// discovered; any other holds its referent strongly until a full collection.
func (s *scavenger) scan(object core.Ref, c *core.Class, alive bool) {
	base := s.Object(object)
	for _, offset := range c.RefOffsets.All() {
		s.follow(core.At[core.Ref](base + core.Addr(offset)))
	}
	switch {
	case c.Shape == core.ShapeInstance:
	case isReference(c):
		s.follow(s.references.link(object))
		referent := s.references.referent(object)
		if *referent >= s.youngStart && (!alive || !s.references.discover(object, c)) {
			s.follow(referent)
		}
	default:
		s.scanRun(refRun(s.Memory, object, c))
	}
}

func (s *scavenger) scanRun(fields []core.Ref) {
	for i := range fields {
		s.follow(&fields[i])
	}
}

func (s *scavenger) follow(field *core.Ref) {
	if *field >= s.youngStart {
		s.fields = append(s.fields, core.AddrOf(field))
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
	if shadow := s.old.shadow; shadow != nil {
		shadow.Move(r, moved, n)
	}
	s.scan(moved, c, true)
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
