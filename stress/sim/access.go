package sim

import (
	"fmt"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/jmm"
	"github.com/weft-jvm/weft/jmm/weak"
	"github.com/weft-jvm/weft/stress/schedule"
	"github.com/weft-jvm/weft/threads"
)

const (
	// longestStaleRun is how many loads in a row may be stale if they are not plain.
	longestStaleRun = 3
	// A sticky load gives up after stickyLoads uses that prove nothing, or stickyJumps jumps of the clock.
	stickyLoads, stickyJumps = 64, 8
	// longestCopy is how many elements of an arraycopy are followed. The rest show as stores by a native.
	longestCopy = 256
	// mostCells bounds the histories and the freezes that are kept at once.
	mostCells = 1 << 17
)

// location is an object and an offset in it, or the low half of an absolute address.
type location uint64

func locationOf(object core.Ref, offset int64) location {
	return location(object)<<32 | location(uint32(offset))
}

func (l location) object() core.Ref { return core.Ref(l >> 32) }

// cell is the history of a location, as a kind of value.
type cell struct {
	weak.Cell
	kind core.Kind
}

// freeze is the end of a constructor.
type freeze struct {
	at    jmm.Epoch
	clock jmm.Clock
}

// shadow is what simulated memory keeps beside the heap.
type shadow struct {
	cells   map[location]*cell
	freezes map[core.Ref]freeze
	// pool holds every cell, of which the first used are in use.
	pool []*cell
	used int
	// frozenCount counts the freezes, with those whose objects have died.
	frozenCount int
	// accessing is the access in progress, for a race to name.
	accessing jmm.Access
}

func (s *shadow) clear() {
	// Clearing a map takes time in proportion to the most that it ever held.
	const mostKept = 1 << 12
	if s.cells == nil || len(s.pool) > mostKept && s.used < len(s.pool)/8 {
		*s = shadow{cells: make(map[location]*cell), freezes: make(map[core.Ref]freeze)}
	} else if len(s.freezes) > mostKept {
		s.freezes = make(map[core.Ref]freeze)
	}
	clear(s.cells)
	clear(s.freezes)
	s.used, s.frozenCount = 0, 0
}

// cellFor returns the history of a location that holds value.
func (s *shadow) cellFor(l location, kind core.Kind, value core.Slot) *cell {
	c := s.cells[l]
	if c == nil {
		if s.used == len(s.pool) {
			s.pool = append(s.pool, new(cell))
		}
		c = s.pool[s.used]
		s.used++
		s.cells[l] = c
		c.Reset(value)
	} else if c.kind != kind || c.At(0).Value != value {
		c.Overwrite(value)
	}
	c.kind = kind
	return c
}

// reader is what a thread remembers of its loads.
type reader struct {
	// frozen holds, for an object that the thread reached through a final field without synchronising, the
	// clock of that field's freeze.
	frozen map[core.Ref]jmm.Clock
	// staleRun and failureRun count the latest stale loads, and spurious failures, in a row.
	staleRun, failureRun int
	sticky               sticky
	// early is a store that has been issued before its turn, and is to be skipped.
	early jmm.Site
	// optimistic is set between StampedLock.tryOptimisticRead and validate.
	optimistic bool
	// interruptedInWait is set by an interrupt, until the next wait.
	interruptedInWait bool
}

// sticky is a load that behaves as if a compiler had moved it out of its loop.
type sticky struct {
	site  *site
	cell  *cell
	value core.Slot
	uses  int
	// account says what the load returns and what it misses.
	account string
}

func (w *Worker) unstick() {
	for _, a := range w.live {
		if a.sticky.site != nil {
			a.sticky = sticky{}
			w.changes++
		}
	}
}

// bound drops every history once there are too many. All stores so far then happen before everything, which
// hides what they could have done and invents nothing.
func (w *Worker) bound() {
	if w.shadow.used+w.frozenCount < mostCells {
		return
	}
	w.clear()
	w.unstick()
	for _, a := range w.live {
		a.frozen = nil
	}
}

// approach finds who makes an access, lets other threads go first if that may matter, and describes the
// access as memory is to see it. strong is the mode of a plain access by trusted code.
func (w *Worker) approach(a *actor, x *jmm.Access, strong jmm.Mode) (weak.Access, error) {
	var s *site
	if w.bound(); x.Site.Insn != 0 {
		s = w.instructionAt(x.Site).site
	}
	if s == nil || s.conduit && x.Mode != jmm.Plain {
		s = w.here(a.thread)
	}
	access := weak.Access{Mode: x.Mode, Tag: s.number, Quiet: s.tier == jmm.Trusted}
	if x.Field != 0 {
		if f := w.vm.Arena.Field(x.Field); f.IsStatic() {
			w.use(a, f.Class.Get())
		} else if s.tier == jmm.Library && w.hoister.isLazyCache(f) {
			access.Quiet = true
		}
	}
	if access.Quiet && access.Mode < strong {
		access.Mode = strong
	}
	target := uint64(locationOf(x.Object.Ref(), x.Offset))
	if x.Mode != jmm.Plain {
		return access, w.synchronize(a, s, target)
	}
	if w.arrive(a, s); !s.racy && w.guide == nil {
		return access, nil
	}
	if err := w.offer(a, target); err != nil || access.Quiet || x.Site.Insn == 0 {
		return access, err
	}
	return access, w.issueEarly(a, x)
}

func (w *Worker) cellOf(x *jmm.Access) *cell {
	w.accessing = *x
	return w.cellFor(locationOf(x.Object.Ref(), x.Offset), x.Kind, x.Load(w.vm.Heap))
}

// Load implements [jmm.Observer].
func (w controller) Load(_ *threads.Thread, x jmm.Access) (core.Slot, error) {
	if !w.simulates() {
		return x.Load(w.vm.Heap), nil
	}
	a := w.current
	if w.lull.watched {
		w.watchLoad(&x)
	}
	if x.Field != 0 {
		if f := w.vm.Arena.Field(x.Field); f.Access.Has(core.AccFinal) {
			return w.loadFinal(a, &x, f), nil
		}
	}
	if w.isPrivate(&x) {
		return x.Load(w.vm.Heap), nil
	}
	access, err := w.approach(a, &x, jmm.Acquire)
	if err != nil {
		return 0, err
	}
	c, frozen, age := w.cellOf(&x), a.frozen[x.Object.Ref()], 0
	if !access.Quiet {
		age = w.chooseStore(a, c, access.Mode, a.view.Oldest(&c.Cell, access.Mode, frozen))
	}
	access.Quiet = access.Quiet || a.optimistic
	value := a.view.Load(&c.Cell, access, age, frozen)
	if x.Kind == core.Reference {
		a.tag(value.Ref(), frozen)
	}
	if age > 0 {
		if w.noteEffect(); x.Kind.IsWide() && access.Mode == jmm.Plain {
			value = w.tear(a, value, c.At(0).Value)
		}
	}
	w.tellLoad(a, &x, c, age, value)
	if x.Mode != jmm.Plain {
		w.trySolo(a)
	}
	return value, nil
}

// chooseStore returns the age of the store that a load returns.
func (w *Worker) chooseStore(a *actor, c *cell, mode jmm.Mode, oldest int) (age int) {
	if s := &a.sticky; s.site == a.site && s.cell == c {
		for age = 0; age <= oldest && s.uses < stickyLoads; age++ {
			if c.At(age).Value == s.value {
				s.uses++
				return age
			}
		}
		a.sticky, a.spin = sticky{}, spinWatch{}
	}
	if oldest == 0 || mode != jmm.Plain && a.staleRun >= longestStaleRun {
		a.staleRun = 0
		return 0
	}
	if mode == jmm.Plain && w.plan.Model == weak.JMM && a.sticky.site == nil {
		if age = w.decide(a, schedule.Sticky, oldest); age != 0 {
			a.sticky, a.spin = sticky{site: a.site, cell: c, value: c.At(age).Value, account: w.describeMiss(c, age)}, spinWatch{}
			return age
		}
	}
	if age = w.decide(a, schedule.Stale, oldest); age == 0 {
		a.staleRun = 0
	} else {
		a.staleRun, a.spin = a.staleRun+1, spinWatch{}
	}
	return age
}

// tear may give a stale long or double one half of the newest value (JLS 17.7).
func (w *Worker) tear(a *actor, stale, newest core.Slot) core.Slot {
	if w.plan.Model != weak.JMM || !w.plan.Tearing && w.guide == nil || a.sticky.site == a.site {
		return stale
	}
	fresh := [...]core.Slot{0, 1<<32 - 1, 1<<64 - 1<<32}[w.decide(a, schedule.Tear, 2)]
	return stale&^fresh | newest&fresh
}

func (w *Worker) describeMiss(c *cell, age int) string {
	return fmt.Sprintf("keeps reading %s as %s, and never sees the write of %s at %v", w.locationName(&w.accessing, false),
		w.show(c.At(age).Value, c.kind), w.show(c.At(0).Value, c.kind), w.sites.all[c.At(0).Tag])
}

// loadFinal reads a final field, which is never stale, and passes its guarantee on to what it refers to.
func (w *Worker) loadFinal(a *actor, x *jmm.Access, f *core.Field) core.Slot {
	value := x.Load(w.vm.Heap)
	if f.IsStatic() {
		w.use(a, f.Class.Get())
	} else if x.Kind == core.Reference {
		a.tag(value.Ref(), a.frozen[x.Object.Ref()])
		if frozen, found := w.freezes[x.Object.Ref()]; found && !a.view.Knows(frozen.at) {
			a.tag(value.Ref(), frozen.clock)
		}
	}
	return value
}

func (r *reader) tag(object core.Ref, frozen jmm.Clock) {
	if frozen == nil || object == core.Null {
		return
	}
	if r.frozen == nil {
		r.frozen = make(map[core.Ref]jmm.Clock)
	}
	known := r.frozen[object]
	known.Join(frozen)
	r.frozen[object] = known
}

// Store implements [jmm.Observer].
func (w controller) Store(_ *threads.Thread, x jmm.Access, value *core.Slot) error {
	a := w.current
	if x.Site == a.early && x.Site.Insn != 0 {
		a.early = jmm.Site{}
		return nil
	}
	if !w.simulates() || w.isPrivate(&x) || x.Field != 0 && w.vm.Arena.Field(x.Field).Access.Has(core.AccFinal) {
		w.write(&x, *value)
		return nil
	}
	access, err := w.approach(a, &x, jmm.Release)
	if err == nil {
		w.store(a, &x, access, *value, "")
	}
	return err
}

// isPrivate reports whether an access is trusted code's, and can publish nothing. It bypasses simulated memory.
func (w *Worker) isPrivate(x *jmm.Access) bool {
	return x.Mode == jmm.Plain && x.Kind != core.Reference && x.Site.Insn != 0 && w.instructionAt(x.Site).tier == jmm.Trusted
}

// write changes real memory.
func (w *Worker) write(x *jmm.Access, value core.Slot) {
	plain := *x
	plain.Mode = jmm.Plain // one goroutine runs at a time, so the processor needs no fence
	if plain.Load(w.vm.Heap) != value {
		w.noteChange(x)
		plain.Store(w.vm.Heap, value)
	}
}

func (w *Worker) store(a *actor, x *jmm.Access, access weak.Access, value core.Slot, remark string) {
	c := w.cellOf(x)
	w.write(x, value)
	a.view.Store(&c.Cell, access, x.Load(w.vm.Heap))
	w.tellStore(a, x, c, remark)
}

// Update implements [jmm.Observer].
func (w controller) Update(_ *threads.Thread, x jmm.Access, change jmm.Change) (witness core.Slot, done bool, err error) {
	if !w.simulates() {
		witness, done = w.update(&x, change)
		return witness, done, nil
	}
	a := w.current
	access, err := w.approach(a, &x, jmm.Volatile)
	if err != nil {
		return 0, false, err
	}
	c := w.cellOf(&x)
	if change.Op == jmm.WeakCompareAndSet && !access.Quiet && a.failureRun < 2 && w.decide(a, schedule.Spurious, 1) != 0 {
		a.failureRun, a.spin = a.failureRun+1, spinWatch{}
		w.tell(a, Spurious, "weak compare-and-set fails spuriously")
		return c.At(0).Value, false, nil
	}
	a.failureRun = 0
	witness, done = w.update(&x, change)
	a.view.Update(&c.Cell, access, x.Load(w.vm.Heap), done)
	w.tellUpdate(a, &x, c, witness, done)
	return witness, done, nil
}

func (w *Worker) update(x *jmm.Access, change jmm.Change) (witness core.Slot, done bool) {
	if w.lull.watched {
		w.watchLoad(x)
	}
	if witness, done = x.Update(w.vm.Heap, change); witness != x.Load(w.vm.Heap) {
		w.noteChange(x)
	}
	return witness, done
}

// Fence implements [jmm.Observer].
func (w controller) Fence(_ *threads.Thread, f jmm.Fence) error {
	if w.simulates() {
		w.current.view.Fence(f)
	}
	return nil
}

// Freeze implements [jmm.Observer].
func (w controller) Freeze(_ *threads.Thread, object core.Ref) {
	if w.simulates() {
		w.bound()
		w.frozenCount++
		view := w.current.view
		w.freezes[object] = freeze{at: view.Now(), clock: view.Freeze()}
	}
}

// Copying implements [jmm.Observer]. A copy reads the newest values, and every thread sees what it writes.
func (w controller) Copying(_ *threads.Thread, from, to jmm.Range) error {
	w.noteOpaque()
	if w.changes++; !w.simulates() {
		return nil
	}
	a, source := w.current, from.Object.Ref()
	class := w.vm.Arena.ClassOf(source)
	if class.Shape != core.ShapePrimitiveArray {
		// What final fields guarantee of the copied references cannot be followed into the copy.
		a.view.Acquire(a.frozen[source])
		a.view.Acquire(w.freezes[source].clock)
	}
	a.view.Drain()
	kind := class.Element
	if class.Shape == core.ShapeRefArray {
		kind = core.Reference
	}
	for i := range int64(min(from.Count, longestCopy)) {
		x := jmm.Access{Object: from.Object, Offset: core.DataOffset + (int64(from.Start)+i)<<kind.Shift(), Kind: kind}
		if w.cells[locationOf(source, x.Offset)] != nil {
			a.view.Load(&w.cellOf(&x).Cell, weak.Access{Mode: jmm.Acquire, Quiet: true}, 0, nil)
		}
		if c := w.cells[locationOf(to.Object.Ref(), core.DataOffset+(int64(to.Start)+i)<<kind.Shift())]; c != nil {
			c.kind = core.Void
		}
	}
	return nil
}

func (w *Worker) fieldCell(object core.Ref, f *core.Field) *weak.Cell {
	return &w.cellFor(locationOf(object, int64(f.Offset)), f.Kind, w.vm.Heap.Load(object, int64(f.Offset), f.Kind)).Cell
}

// Publishing implements [jmm.Observer].
func (w controller) Publishing(_ *threads.Thread, object core.Ref, f *core.Field) {
	if w.changes++; w.simulates() {
		w.current.view.Publish(w.fieldCell(object, f))
	}
}

// Consumed implements [jmm.Observer].
func (w controller) Consumed(_ *threads.Thread, object core.Ref, f *core.Field) {
	if w.simulates() {
		w.current.view.Consume(w.fieldCell(object, f))
	}
}

// noteRace has threads switched at both accesses from now on, and lists the race unless it is deliberate.
func (w *Worker) noteRace(earlier, later weak.Access) {
	first, second := w.sites.all[earlier.Tag], w.sites.all[later.Tag]
	first.racy, second.racy = true, true
	if earlier.Quiet || later.Quiet || w.accessing.Object.IsNull() {
		return
	}
	name := w.locationName(&w.accessing, true)
	if w.sites.racy[name] {
		return
	}
	w.sites.racy[name] = true
	verbs := map[bool]string{false: "read", true: "write"}
	race := Race{Location: name, First: fmt.Sprint(verbs[earlier.IsStore], " at ", first), Second: fmt.Sprint(verbs[later.IsStore], " at ", second)}
	if own, _ := w.applicationSite(w.current.thread); own != nil && own != second {
		race.Second += ", called from " + own.String()
	}
	w.races = append(w.races, race)
}

// sweeper follows the objects of which a worker keeps something. It is a [heap.WeakTable].
type sweeper struct{ *Worker }

func (sweeper) BeforeCollection() {}

func (w sweeper) Sweep(forward func(core.Ref) core.Ref) {
	w.collected = true
	w.noteEffect()
	w.changes++
	cells := make(map[location]*cell, len(w.cells))
	for l, c := range w.cells {
		object := l.object()
		if object != core.Null {
			if object = forward(object); object == core.Null {
				continue
			}
		}
		if c.kind == core.Reference {
			c.Forward(forward)
		}
		cells[locationOf(object, int64(uint32(l)))] = c
	}
	w.cells, w.freezes, w.locks = cells, forwardKeys(w.freezes, forward), forwardKeys(w.locks, forward)
	for _, a := range w.live {
		a.frozen, a.spin = forwardKeys(a.frozen, forward), spinWatch{}
		if a.sticky.site != nil && a.sticky.cell.kind == core.Reference {
			a.sticky = sticky{}
		}
	}
	if w.trace != nil {
		w.trace.objects = forwardKeys(w.trace.objects, forward)
	}
}

func forwardKeys[V any](old map[core.Ref]V, forward func(core.Ref) core.Ref) map[core.Ref]V {
	moved := make(map[core.Ref]V, len(old))
	for object, value := range old {
		if object = forward(object); object != core.Null {
			moved[object] = value
		}
	}
	return moved
}
