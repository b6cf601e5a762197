package heap

import (
	"fmt"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
)

// Verify stops the world and checks the package's invariants, and that every reachable reference
// leads to a well-formed object. t is as for [Heap.Collect].
func (h *Heap) Verify(t *threads.Thread) error {
	var corruption error
	if err := h.pause(t, "Verify", func(p pause) { corruption = p.verify() }); err != nil {
		return err
	}
	return corruption
}

func (p pause) verifyIfAsked(when string) {
	if !p.config.Verify {
		return
	}
	if err := p.verify(); err != nil {
		panic(fmt.Errorf("%s collection %d (%s): %w", when, p.collections(), p.cause, err))
	}
}

// verifier shares no tracing loop with the collectors that it checks. It stops at the first fault,
// beyond which nothing can be read safely.
type verifier struct {
	pause
	spaces    [3]space
	seen      *liveMap
	unscanned []core.Ref
	fault     error
}

func (p pause) verify() error {
	v := verifier{pause: p, spaces: p.spaces(), seen: &p.compactor.live}
	defer v.seen.clear(v.spaces)
	if promised := p.old.used() + p.survivors.used() + p.eden.size(); promised > p.config.MaxSize {
		v.fail("the spaces hold %d bytes, more than the maximum", promised)
	}
	v.walkOld()
	v.walkImmortal()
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

func (v *verifier) walkOld() {
	for object := v.old.start; object < v.old.top && v.fault == nil; {
		if problem := v.malformed(object, v.old.space); problem != "" {
			v.fail("old object %#x %s", object, problem)
			return
		}
		end := object + words(SizeOf(v.Memory, object))
		for at := core.AlignUp(object, cardWords); at < end; at += cardWords {
			if v.old.starts[at>>cardRefShift] != object {
				v.fail("the card at %#x does not know that it starts in object %#x", at, object)
			}
		}
		v.eachField(object, func(field *core.Ref) {
			card := (core.AddrOf(field) - core.Addr(v.Memory)) >> core.CardShift
			if v.isYoung(*field) && cardTable(v.Memory)[card] != core.DirtyCard {
				v.failAt(object, field, "is young, yet the card is clean")
			}
		})
		object = end
	}
}

func (v *verifier) walkImmortal() {
	for object := v.immortal.start; object < v.immortal.top && v.fault == nil; object += wordsOf(v.Memory, object) {
		if markAt(v.Memory, object).isFiller() {
			continue
		}
		v.eachField(object, func(field *core.Ref) {
			card := cardTable(v.Memory)[(core.AddrOf(field)-core.Addr(v.Memory))>>core.CardShift]
			if *field >= v.old.start && card == 0 || v.isYoung(*field) && card != core.DirtyCard {
				v.failAt(object, field, "is mortal, yet the card is clean")
			} else if problem := v.reach(*field); problem != "" {
				v.failAt(object, field, problem)
			}
		})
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
	if r == core.Null || v.immortal.contains(r) || v.fault != nil {
		return ""
	}
	for _, s := range v.spaces {
		if !s.contains(r) {
			continue
		}
		if !v.seen.add(r) {
			return ""
		}
		if !v.isYoung(r) && !v.startsOldObject(r) {
			return "points into the middle of an object"
		}
		if problem = v.malformed(r, s); problem == "" {
			v.unscanned = append(v.unscanned, r)
		}
		return problem
	}
	return "is in no space"
}

func (v *verifier) startsOldObject(r core.Ref) bool {
	object := v.old.starts[r>>cardRefShift]
	for object < r {
		object += words(SizeOf(v.Memory, object))
	}
	return object == r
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
