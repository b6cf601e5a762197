package races

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/jmm"
	"github.com/weft-jvm/weft/jmm/race"
	"github.com/weft-jvm/weft/threads"
)

// decision is the note on an observed instruction.
//
//	9 | 8          | 7 - 4 | 3 - 0
//	1 | uses class | store | load
type decision uint32

const (
	usesClass decision = 1 << 8
	decided   decision = 1 << 9
)

func (d decision) treatment() race.Treatment {
	return race.Treatment{Load: race.Probe(d & 15), Store: race.Probe(d >> 4 & 15)}
}

func decisionFor(t race.Treatment) decision { return decided | decision(t.Store)<<4 | decision(t.Load) }

// decideUnsafe is for an access that has no instruction of its own.
func (w *Watcher) decideUnsafe(t *threads.Thread, a *jmm.Access) decision {
	var buffer [keptDepth]race.Frame
	if a.Mode == jmm.Plain && !a.Object.IsNull() && !w.of(t).IsSilent() && w.ChecksUnsafe(w.stack(t, buffer[:])) {
		return decisionFor(race.Checked) | usesClass
	}
	return decisionFor(race.TreatUnsafe(a.Kind, a.Mode))
}

func (w *Watcher) decide(t *threads.Thread, a *jmm.Access) decision {
	if a.Site.Insn == 0 {
		return w.decideUnsafe(t, a)
	}
	note := w.note(a.Site.Insn)
	if d := decision(note.Load()); d != 0 {
		return d
	}
	method := w.parts.Arena.Method(a.Site.Method)
	var field *core.Field
	if a.Field != 0 {
		field = w.parts.Arena.Field(a.Field)
	}
	d := decisionFor(w.Treat(method, field, a.Kind))
	if field != nil && field.IsStatic() && w.OrdersUses(field.Class.Get()) {
		d |= usesClass
	}
	note.Store(uint32(d))
	return d
}

// apply does one of the probes of an interpreted access.
func (w *Watcher) apply(t *threads.Thread, a *jmm.Access, d decision, p race.Probe) {
	thread, object := w.of(t), a.Object.Ref()
	if d&usesClass != 0 {
		thread.Order(race.Acquire, w.detector.Cell(object, race.InitializationOffset))
	}
	if p == race.None {
		return
	}
	cell, site := w.detector.Cell(object, a.Offset), race.Site(0)
	if p == race.Read || p == race.Write {
		checked := !thread.Repeats(p, cell, race.TagOf(0, a.Offset, a.Kind))
		if checked {
			site, checked = w.siteHere(t)
		}
		if !checked {
			return
		}
	}
	w.Probe(t, p, object, cell, race.TagOf(site, a.Offset, a.Kind))
}

// Probe implements [race.Prober].
func (w *Watcher) Probe(t *threads.Thread, p race.Probe, object core.Ref, cell *race.Cell, tag race.Tag) {
	if p != race.Read && p != race.Write {
		w.of(t).Order(p, cell)
	} else if conflict := w.of(t).Access(p, cell, tag); conflict.Word != 0 {
		w.consider(t, finding{object, w.detector.Offset(object, cell, tag&race.Tag(conflict.Word)), p == race.Write, race.Word(tag).Site(), conflict})
	}
}

// Load implements [jmm.Observer].
func (w *Watcher) Load(t *threads.Thread, a jmm.Access) (core.Slot, error) {
	d, value := w.decide(t, &a), a.Load(w.parts.Heap)
	w.apply(t, &a, d, d.treatment().Load)
	return value, nil
}

// Store implements [jmm.Observer].
func (w *Watcher) Store(t *threads.Thread, a jmm.Access, value *core.Slot) error {
	d := w.decide(t, &a)
	w.apply(t, &a, d, d.treatment().Store)
	a.Store(w.parts.Heap, *value)
	return nil
}

// Update implements [jmm.Observer].
func (w *Watcher) Update(t *threads.Thread, a jmm.Access, c jmm.Change) (witness core.Slot, done bool, err error) {
	w.order(t, race.Release, a.Object.Ref(), a.Offset)
	witness, done = a.Update(w.parts.Heap, c)
	w.order(t, race.Acquire, a.Object.Ref(), a.Offset)
	return witness, done, nil
}

func (w *Watcher) order(t *threads.Thread, p race.Probe, object core.Ref, offset int64) {
	w.of(t).Order(p, w.detector.Cell(object, offset))
}

// Fence implements [jmm.Observer].
func (w *Watcher) Fence(t *threads.Thread, f jmm.Fence) error {
	jmm.Issue(f)
	w.of(t).Fence(f)
	return nil
}

// Freeze implements [jmm.Observer]. A final field cannot race, and its freeze is no part of happens-before.
func (w *Watcher) Freeze(*threads.Thread, core.Ref) {}

// Copying implements [jmm.Observer].
func (w *Watcher) Copying(t *threads.Thread, from, to jmm.Range) error {
	if from.Count == 0 || w.of(t).IsSilent() {
		return nil
	}
	if site, checked := w.siteHere(t); checked {
		w.probeRange(t, race.Read, from, site)
		w.probeRange(t, race.Write, to, site)
	}
	return nil
}

func (w *Watcher) probeRange(t *threads.Thread, p race.Probe, r jmm.Range, site race.Site) {
	if r.Count == 0 {
		return
	}
	array, thread := r.Object.Ref(), w.of(t)
	kind := w.parts.Arena.ClassOf(array).Element
	for at, end := heap.ElementOffset(kind, r.Start), heap.ElementOffset(kind, r.Start+r.Count); at < end; {
		unit := kind
		if kind.Size() < core.Int.Size() && at%4 == 0 && at+4 <= end {
			unit = core.Int
		}
		if cell, tag := w.detector.Cell(array, at), race.TagOf(site, at, unit); !thread.Repeats(p, cell, tag) {
			w.Probe(t, p, array, cell, tag)
		}
		at += int64(unit.Size())
	}
}

// Locked implements [jmm.Observer].
func (w *Watcher) Locked(t *threads.Thread, object core.Ref) {
	w.order(t, race.Acquire, object, race.MonitorOffset)
}

// Unlocking implements [jmm.Observer].
func (w *Watcher) Unlocking(t *threads.Thread, object core.Ref) {
	w.order(t, race.Unlock, object, race.MonitorOffset)
}

// Starting implements [jmm.Observer].
func (w *Watcher) Starting(t, child *threads.Thread) {
	origin := &race.Origin{Name: w.nameOf(child), Parent: w.nameOf(t), Stack: w.stack(t, make([]race.Frame, keptDepth))}
	w.of(t).Start(w.of(child), origin)
}

// Ending implements [jmm.Observer].
func (w *Watcher) Ending(t *threads.Thread) { w.of(t).End() }

// Publishing implements [jmm.Observer].
func (w *Watcher) Publishing(t *threads.Thread, object core.Ref, f *core.Field) {
	w.order(t, race.Release, object, int64(f.Offset))
}

// Consumed implements [jmm.Observer].
func (w *Watcher) Consumed(t *threads.Thread, object core.Ref, f *core.Field) {
	w.order(t, race.Acquire, object, int64(f.Offset))
}

func (w *Watcher) orderClass(t *threads.Thread, p race.Probe, c *core.Class) {
	w.order(t, p, w.parts.Arena.Root(c.Mirror), race.InitializationOffset)
}

// Initializing implements [jmm.Observer].
func (w *Watcher) Initializing(t *threads.Thread, c *core.Class) error {
	w.of(t).Silence(jmm.IsJDK(c) || !w.OrdersUses(c))
	for super := c.Super.Get(); super != nil && w.OrdersUses(super); super = super.Super.Get() {
		w.orderClass(t, race.Acquire, super)
	}
	return nil
}

// Initialized implements [jmm.Observer].
func (w *Watcher) Initialized(t *threads.Thread, c *core.Class, ran bool) {
	if ran {
		w.orderClass(t, race.Release, c)
	} else {
		w.orderClass(t, race.Acquire, c)
	}
	w.of(t).Restore()
}

// Linking implements [jmm.Observer].
func (w *Watcher) Linking(t *threads.Thread, _ jmm.Site) { w.of(t).Silence(true) }

// Linked implements [jmm.Observer].
func (w *Watcher) Linked(t *threads.Thread, _ jmm.Site) { w.of(t).Restore() }

// Entered implements [jmm.Observer].
func (w *Watcher) Entered(t *threads.Thread, m *core.Method) error {
	w.orderClass(t, w.AtEntry(m), m.Class.Get())
	return nil
}

// Looping implements [jmm.Observer]. No loop is watched.
func (w *Watcher) Looping(*threads.Thread, jmm.Site) error { return nil }
