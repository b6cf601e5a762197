package heap

import "github.com/weft-jvm/weft/core"

// copier is one worker of an evacuation. Its items are the addresses of fields that it has yet to follow.
// They form a stack, which keeps an object near the ones that it refers to.
type copier struct {
	core.Memory
	roles *roleTable
	heap  *Heap
	job   *job
	to    toSpace

	tenuringAge uint8
	young, old  copyBuffers

	// fetched is where the two buffers stood at the last batch.
	fetched [2]core.Ref

	visitRoot   func(*core.Ref)
	needsThread bool
	found       discoveries
	// links has the cards that were seen to refer to tracked regions.
	links []link

	copied   [newborn + 1]core.Ref
	survived [MaxAge + 1]core.Ref
	list     worklist
}

// link is a card and the granule that it refers to.
type link struct {
	from card
	to   core.Ref
}

// copyBuffer has been filled from start to top.
type copyBuffer struct {
	space
	end core.Ref
}

// copyBuffers is a worker's room in one generation.
type copyBuffers struct {
	survivors bool
	// single is for one large object, so that the rest of usual is not lost.
	usual, single copyBuffer
	// refused is the least that the plan has had no room for.
	refused core.Ref
}

const (
	copyBufferWords = 32 * kb >> core.RefShift
	// largestInBuffer bounds what is lost when an object does not fit the rest of a buffer.
	largestInBuffer = copyBufferWords / 8
)

// ownsCard reports whether the card of r lies wholly in the buffer.
func (b *copyBuffer) ownsCard(r core.Ref) bool {
	return r&^(cardWords-1) >= b.start && r|(cardWords-1) < b.end
}

func (c *copier) begin(order evacuationOrder, softHorizon int64) {
	c.to, c.tenuringAge, c.visitRoot = order.to, order.tenuringAge, c.keepRoot
	c.young, c.old = copyBuffers{survivors: true, refused: ^core.Ref(0)}, copyBuffers{refused: ^core.Ref(0)}
	c.found.begin(softHorizon)
	clear(c.copied[:])
	clear(c.survived[:])
}

func (c *copier) finish(sum *harvest) {
	for _, in := range [...]*copyBuffers{&c.young, &c.old} {
		c.retire(&in.single, in.survivors)
		c.retire(&in.usual, in.survivors)
	}
	sum.copied += bytesIn(c.copied[condemned] + c.copied[aged] + c.copied[newborn])
	sum.copiedAged += bytesIn(c.copied[aged])
	sum.copiedOld += bytesIn(c.copied[condemned])
	for age, n := range c.survived {
		sum.survived[age] += bytesIn(n)
	}
}

// scanCards stacks the fields in runs of cards. Of an array it reads only the part inside.
func (c *copier) scanCards(runs []space) {
	var starts [runsPerTask]core.Ref
	for i, run := range runs {
		starts[i] = run.start
	}
	prefetch(c.Memory, starts[:len(runs)])
	for _, run := range runs {
		objects := &c.heap.objects
		for object := objects.first(c.Memory, run); object < run.top; {
			class := c.ClassOf(object)
			if class.Shape == core.ShapeRefArray {
				elements := refRun(c.Memory, object, class)
				index := func(at core.Ref) int {
					return min(max(bytesIn(at)-bytesIn(object)-core.DataOffset, 0)/refSize, len(elements))
				}
				c.scanRun(elements[index(run.start):index(run.top)])
			} else {
				c.scan(object, class, false)
			}
			object = objects.heads.nextSet(max(object+1, run.start), run.top)
		}
	}
}

func (c *copier) announce(fields []item) {
	var objects [prefetchBatch]core.Ref
	for i, field := range fields {
		objects[i] = *core.At[core.Ref](core.Addr(field))
	}
	prefetch(c.Memory, objects[:len(fields)])
}

func (c *copier) process(fields []item) {
	// An atomic instruction waits for the stores before it, so the lines that the copies go to are asked for too.
	if ahead := [2]core.Ref{c.young.usual.top, c.old.usual.top}; c.job.shared && ahead != c.fetched {
		for i, top := range ahead {
			if top != c.fetched[i] {
				prefetchRun(c.Object(top) + prefetchRunBytes)
			}
		}
		c.fetched = ahead
	}
	for _, field := range fields {
		c.keep(core.At[core.Ref](core.Addr(field)))
	}
}

// scan stacks the fields of an object that call for something. Only a Reference that is known to be alive
// may be discovered; any other holds its referent strongly until the old objects are marked.
func (c *copier) scan(object core.Ref, class *core.Class, alive bool) {
	base := c.Object(object)
	for _, offset := range class.RefOffsets.All() {
		c.follow(core.At[core.Ref](base + core.Addr(offset)))
	}
	switch references := &c.heap.references; {
	case class.Shape == core.ShapeInstance:
	case isReference(class):
		c.follow(references.link(object))
		referent := references.referent(object)
		if !alive || c.roles.of(*referent) < condemned || !references.discover(&c.found, object, class) {
			c.follow(referent)
		}
	default:
		c.scanRun(refRun(c.Memory, object, class))
	}
}

func (c *copier) scanRun(fields []core.Ref) {
	for i := range fields {
		c.follow(&fields[i])
	}
}

func (c *copier) follow(field *core.Ref) {
	if c.roles.of(*field) >= tracked {
		c.list.push(item(core.AddrOf(field)))
	}
}

// keep evacuates the object in a field, and remembers the field if a later collection must find it. A
// field may come here twice, even on two workers at once: both then store the same.
func (c *copier) keep(field *core.Ref) {
	r, at := *field, core.AddrOf(field)
	switch role := c.roles.of(r); {
	case role >= condemned:
		r = c.evacuate(r, role)
		if *field = r; c.roles.of(r) == destination && c.roles.of(c.Ref(at)) != destination {
			MarkCard(c.Memory, at)
		}
	case role >= tracked:
		if c.sight(r); c.roles.of(c.Ref(at)) != destination {
			c.link(at, r)
		}
	}
}

func (c *copier) link(field core.Addr, r core.Ref) {
	l := link{cardOf(c.Memory, field), r >> GranuleShift}
	if last := len(c.links) - 1; l.from.start()>>GranuleShift != l.to && (last < 0 || c.links[last] != l) {
		c.links = append(c.links, l)
	}
}

func (c *copier) sight(r core.Ref) core.Ref {
	if c.roles.of(r) == watched {
		c.roles[r>>GranuleShift] = sighted
	}
	return r
}

func (c *copier) keepRoot(place *core.Ref) {
	switch role := c.roles.of(*place); {
	case role >= condemned:
		*place = c.evacuate(*place, role)
		c.needsThread = c.needsThread || c.roles.of(*place) == destination
	case role >= sighted:
		c.sight(*place)
		c.needsThread = true
	}
}

// evacuate returns the copy of an object, which it makes if there is none. Workers race to forward the
// object, and the winner copies it afterwards: the others need only the address.
func (c *copier) evacuate(r core.Ref, from role) core.Ref {
	header := MarkOf(c.Memory, r)
	original := Mark(header.Load())
	if original.isForwarded() {
		return original.forwardee()
	}
	mark, age := original, uint8(0)
	switch {
	case from == condemned, from == aged && !mark.hasAge():
		age = MaxAge + 1 // a locked object cannot count, so it is promoted the second time that it survives
	case mark.hasAge():
		age = mark.Age()
		mark = mark.WithAge(min(age+1, MaxAge))
	}

	class := c.ClassOf(r)
	n := words(sizeOf(c.Memory, r, class))
	stays, buffer := age < c.tenuringAge, &c.young.usual
	if stays && n > buffer.end-buffer.top {
		buffer = c.refill(&c.young, n)
		stays = buffer != nil
	}
	if !stays {
		if buffer = &c.old.usual; n > buffer.end-buffer.top {
			buffer = c.refill(&c.old, n)
		}
	}
	moved := buffer.top
	if !c.job.shared {
		*core.At[Mark](c.Object(r)) = forwardedMark(moved)
	} else if !header.CompareAndSwap(uint64(original), uint64(forwardedMark(moved))) {
		return Mark(header.Load()).forwardee()
	}
	buffer.top += n
	copyBody(c.Object(moved), c.Object(r), bytesIn(n))
	*core.At[Mark](c.Object(moved)) = mark

	if c.copied[from&newborn] += n; stays {
		c.survived[min(age+1, MaxAge)] += n
	} else {
		publish()
		c.heap.objects.add(moved, n, c.job.shared && !buffer.ownsCard(moved))
	}
	if shadow := c.heap.shadow; shadow != nil {
		shadow.Move(r, moved, n)
	}
	if class.Shape != core.ShapePrimitiveArray {
		c.scan(moved, class, true)
	}
	return moved
}

// copyBody copies an object but for its mark word, a wide load of which would wait for the store that has just
// forwarded it. Most objects are too short to be worth a call of copy, and none has fewer than two words.
func copyBody(to, from core.Addr, size int) {
	const word, short = 8, 96
	type pair [2]uint64
	switch tail := core.Addr(size - 2*word); {
	case size > short:
		copy(core.SliceAt[byte](to+word, size-word), core.SliceAt[byte](from+word, size-word))
	case tail == 0:
		*core.At[uint64](to + word) = *core.At[uint64](from + word)
	default:
		for at := core.Addr(word); at < tail; at += 2 * word {
			*core.At[pair](to + at) = *core.At[pair](from + at)
		}
		*core.At[pair](to + tail) = *core.At[pair](from + tail)
	}
}

// refill returns a buffer with room for n words, or nil. A worker that is alone gets the words that follow
// those it has used, and so leaves no gaps.
func (c *copier) refill(in *copyBuffers, n core.Ref) *copyBuffer {
	if n >= in.refused {
		return nil
	}
	b, want := &in.usual, max(n, copyBufferWords)
	if n > largestInBuffer && c.job.shared {
		b, want = &in.single, n
	}
	c.heap.lock.Lock()
	defer c.heap.lock.Unlock()
	c.retire(b, in.survivors)
	room := c.to.claimBuffer(in.survivors, n, want)
	if room.size() == 0 {
		in.refused = n
		return nil
	}
	*b = copyBuffer{space{room.start, room.start}, room.top}
	return b
}

// retire gives the rest of a buffer back. What is promoted during marking counts as marked.
func (c *copier) retire(b *copyBuffer, survivors bool) {
	if !survivors && b.size() > 0 {
		c.heap.blacken(b.space)
	}
	if b.top < b.end {
		if survivors {
			*core.At[Mark](c.Object(b.top)) = fillerMark(b.end - b.top)
		}
		c.to.returnBuffer(survivors, space{b.top, b.end})
	}
	*b = copyBuffer{}
}
