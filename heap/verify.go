package heap

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
)

// Verify stops the world and checks the package's invariants, and that every reachable reference
// leads to a well-formed object. t is as for [Heap.Collect].
func (h *Heap) Verify(t *threads.Thread) error {
	var corruption error
	if err := h.pause(t, "Verify", func(p pause) { corruption = p.verify(false) }); err != nil {
		return err
	}
	return corruption
}

func (p pause) verifyIfAsked(when string) {
	if p.config.Verify {
		p.mustHold(when, p.verify(false))
	}
}

func (p pause) mustHold(when string, corruption error) {
	if corruption != nil {
		panic(fmt.Errorf("%s collection %d (%s): %w", when, p.nextID-1, p.cause, corruption))
	}
}

// verifier shares no tracing loop with the collectors that it checks. It stops at the first fault,
// beyond which nothing can be read safely.
type verifier struct {
	pause
	// spaces is in address order.
	spaces []space
	// marked says that every reachable old object must be marked.
	marked bool
	// checkField, unless nil, says what else is wrong with a field of an object that is not young.
	checkField func(*core.Ref) (problem string)
	// seen borrows Heap.destinations, which has a bit for every two words. No object is smaller.
	seen      []core.Ref
	unscanned []core.Ref
	fault     error
}

func (p pause) verify(marked bool) error {
	v := verifier{pause: p, spaces: append(p.plan.tenured(), p.plan.young()...), marked: marked, seen: p.destinations}
	slices.SortFunc(v.spaces, func(a, b space) int { return cmp.Compare(a.start, b.start) })
	for _, s := range v.spaces {
		clear(v.seen[s.start>>blockShift : (s.top+blockWords-1)>>blockShift])
	}
	p.plan.check(&v)
	for _, s := range p.plan.tenured() {
		v.walkTenured(s)
	}
	v.checkThreads()
	for i, r := range p.arena.Roots() {
		if problem := v.reach(r); problem != "" {
			v.fail("root %d holds %#x, which %s", i, r, problem)
		}
	}
	v.trace()
	return v.fault
}

func (v *verifier) fail(format string, args ...any) {
	if v.fault == nil {
		v.fault = fmt.Errorf("corrupt heap: "+format, args...)
	}
}

// walkTenured checks the objects of a space, dead or alive, and its cards.
func (v *verifier) walkTenured(s space) {
	objects := &v.objects
	for object := objects.heads.nextSet(s.start, s.top); object < s.top && v.fault == nil; {
		if problem := v.malformed(object, s); problem != "" {
			v.fail("old object %#x %s", object, problem)
			return
		}
		end := object + words(SizeOf(v.Memory, object))
		for at := core.AlignUp(object, cardWords); at < end; at += cardWords {
			if objects.covers[at>>cardRefShift] != object {
				v.fail("the card at %#x does not know that it starts in object %#x", at, object)
			}
		}
		v.eachField(object, func(field *core.Ref) {
			if problem := v.tenuredField(field); problem != "" {
				v.failAt(object, field, problem)
			}
		})
		if object = objects.heads.nextSet(object+1, s.top); object < end {
			v.fail("old object %#x lies inside another", object)
		}
	}
}

func (v *verifier) tenuredField(field *core.Ref) (problem string) {
	switch {
	case v.isYoung(*field) && cardTable(v.Memory)[cardOf(v.Memory, core.AddrOf(field))] != core.DirtyCard:
		return "is young, yet the card is clean"
	case v.checkField != nil:
		return v.checkField(field)
	default:
		return ""
	}
}

func (v *verifier) checkThreads() {
	recent := map[*threads.Thread]bool{}
	for t := range v.world.Recent() {
		recent[t] = true
	}
	for t := range v.world.All() {
		if !recent[t] && t.TLABEnd != 0 {
			v.fail("thread %d is settled, yet has an allocation buffer", t.ID)
		}
		v.visitThread(t, func(place *core.Ref) {
			problem := v.reach(*place)
			if problem == "" && !recent[t] && v.isYoung(*place) {
				problem = "is young, yet the thread is settled"
			}
			if problem != "" {
				v.fail("thread %d holds %#x at %#x, which %s", t.ID, *place, core.AddrOf(place), problem)
			}
		})
	}
}

func (v *verifier) trace() {
	for len(v.unscanned) > 0 && v.fault == nil {
		last := len(v.unscanned) - 1
		object := v.unscanned[last]
		v.unscanned = v.unscanned[:last]
		v.eachField(object, func(field *core.Ref) {
			if problem := v.reach(*field); problem != "" {
				v.failAt(object, field, problem)
			}
		})
	}
}

func (v *verifier) failAt(object core.Ref, field *core.Ref, problem string) {
	v.fail("%s %#x holds %#x at offset %d, which %s",
		javaName(v.ClassOf(object)), object, *field, core.AddrOf(field)-v.Object(object), problem)
}

func (v *verifier) eachField(object core.Ref, visit func(*core.Ref)) {
	c := v.ClassOf(object)
	for _, offset := range c.RefOffsets.All() {
		visit(refField(v.Memory, object, offset))
	}
	run := refRun(v.Memory, object, c)
	for i := range run {
		visit(&run[i])
	}
	if isReference(c) {
		visit(v.references.referent(object))
		visit(v.references.link(object))
	}
}

// reach queues an object that is new to the trace, or says what is wrong with the reference.
func (v *verifier) reach(r core.Ref) (problem string) {
	if r == core.Null || v.fault != nil {
		return ""
	}
	after := sort.Search(len(v.spaces), func(i int) bool { return v.spaces[i].start > r })
	if after == 0 || !v.spaces[after-1].contains(r) {
		return "is in no space"
	}
	if !v.isYoung(r) && !v.objects.heads.has(r) {
		return "points into the middle of an object, or to one that was freed"
	}
	seen, bit := &v.seen[r>>blockShift], core.Ref(1)<<(r%blockWords/2)
	if *seen&bit != 0 {
		return ""
	}
	if *seen |= bit; v.marked && !v.isYoung(r) && !v.marks.has(r) {
		return "is reachable, yet not marked"
	}
	if problem = v.malformed(r, v.spaces[after-1]); problem == "" {
		v.unscanned = append(v.unscanned, r)
	}
	return problem
}

// malformed says what is wrong with an object's header, if anything.
func (v *verifier) malformed(r core.Ref, s space) string {
	if !v.isClass(v.ClassIDOf(r)) {
		return "has no valid class"
	}
	c := v.ClassOf(r)
	switch {
	case Mark(MarkOf(v.Memory, r).Load()).isForwarded():
		return "is still forwarded"
	case c.Shape == core.ShapeMirror && !v.isClass(*core.At[core.ClassID](v.Object(r) + core.MirroredClassOffset)):
		return "mirrors no valid class"
	}
	if size := sizeOf(v.Memory, r, c); size < core.DataOffset || size%core.ObjectAlignment != 0 || size > bytesIn(s.top-r) {
		return fmt.Sprintf("has the impossible size %d", size)
	}
	return ""
}

func (v *verifier) isClass(id core.ClassID) bool {
	if id == 0 || id%8 != 0 || int(id)+core.SizeOf[core.Class]() > v.arena.Used() && v.arena.RealmOf(core.Offset(id)) == nil {
		return false
	}
	c := v.Class(id)
	name := int(core.OffsetOf(c.Name.Get()))
	return c.Shape <= core.ShapePrimitive && c.Element < core.KindCount && c.Depth <= core.DisplaySize &&
		name != 0 && name < v.arena.Used()
}
