package sim

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/jmm"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/threads"
)

// EventKind is a kind of event.
type EventKind string

// The kinds.
const (
	Read   EventKind = "read"
	Write  EventKind = "write"
	Lock   EventKind = "lock"
	Wait   EventKind = "wait"
	Thread EventKind = "thread"
	Class  EventKind = "class"
	End    EventKind = "end"
	// Call stands for the internal events of one call of the library.
	Call EventKind = "call"

	// These are departures from the default run.
	Preemption EventKind = "preemption"
	StaleRead  EventKind = "stale read"
	EarlyWrite EventKind = "early write"
	Spurious   EventKind = "spurious"
	Stall      EventKind = "stall"
)

// Event is a step of a trace.
type Event struct {
	// Thread is an index in [Result.Threads].
	Thread int
	Kind   EventKind
	Text   string
	// Source is the line of the application that the thread is at, or empty if it is at none.
	Source string
	// Within is the method of the library that the application has called, or empty. Internal says that the
	// step is one of that method's own, in trusted code.
	Within   string
	Internal bool

	// Subject numbers, from one, the location or the lock that the event concerns. Location names the former.
	Subject  int
	Location string
	// Missed is, for a stale read, the index of the newest write.
	Missed int
	// Torn says that it has seen half of that write.
	Torn bool
	// Stack has a line for each frame, newest first.
	Stack []string
}

// tracer writes a run down.
type tracer struct {
	events   []Event
	objects  map[core.Ref]int
	numbers  map[*core.Class]int
	cells    map[location]int
	subjects int
}

func (w *Worker) tracing() bool { return w.trace != nil && w.verdict == 0 && w.current.atomic == 0 }

func (w *Worker) nameForTrace(a *actor) {
	if w.trace != nil && a.name == "" {
		a.name = w.threadName(a)
	}
}

// tell adds an event to the trace, if there is one.
func (w *Worker) tell(a *actor, kind EventKind, format string, args ...any) {
	if w.tracing() {
		w.note(a, Event{Kind: kind, Text: fmt.Sprintf(format, args...)})
	}
}

func (w *Worker) note(a *actor, e Event) {
	e.Thread = a.index
	if a.state != ended {
		own, called := w.applicationSite(a.thread)
		if own != nil {
			e.Source = own.source
		}
		if called != nil {
			e.Within = shortMethod(called.method)
		}
		if w.plan.Trace == Stacks {
			e.Stack = w.describeStack(a.thread)
		}
	}
	w.trace.events = append(w.trace.events, e)
}

func (w *Worker) noteAccess(a *actor, x *jmm.Access, e Event) {
	t, l := w.trace, locationOf(x.Object.Ref(), x.Offset)
	if t.cells[l] == 0 {
		t.subjects++
		t.cells[l] = t.subjects
	}
	e.Subject, e.Location, e.Internal = t.cells[l], w.locationName(x, false), a.site.tier == jmm.Trusted
	e.Text = strings.Replace(e.Text, "@", e.Location, 1)
	if x.Mode != jmm.Plain && x.Mode != jmm.Volatile {
		e.Text += fmt.Sprintf(" (%v)", x.Mode)
	}
	w.note(a, e)
}

func (w *Worker) tellLoad(a *actor, x *jmm.Access, c *cell, age int, value core.Slot) {
	if w.tracing() {
		e := Event{Kind: Read, Text: "reads @: " + w.show(value, x.Kind), Torn: value != c.At(age).Value}
		if age > 0 {
			e.Kind, e.Missed = StaleRead, int(c.At(0).Note)
		}
		if e.Torn {
			e.Text += fmt.Sprintf(", torn between %s and %s", w.show(c.At(age).Value, x.Kind), w.show(c.At(0).Value, x.Kind))
		}
		w.noteAccess(a, x, e)
	}
}

// tellStore follows a store. early is the source line of one that has been issued before its turn.
func (w *Worker) tellStore(a *actor, x *jmm.Access, c *cell, early string) {
	if w.tracing() {
		e := Event{Kind: Write, Text: "writes @ = " + w.show(c.At(0).Value, x.Kind)}
		if early != "" {
			e.Kind, e.Text = EarlyWrite, e.Text+", ahead of its place at "+early
		}
		c.At(0).Note = int32(len(w.trace.events))
		w.noteAccess(a, x, e)
	}
}

func (w *Worker) tellUpdate(a *actor, x *jmm.Access, c *cell, witness core.Slot, done bool) {
	if w.tracing() {
		e := Event{Kind: Read, Text: "fails to update @: it is " + w.show(witness, x.Kind)}
		if done {
			e = Event{Kind: Write, Text: "updates @: " + w.show(witness, x.Kind) + " to " + w.show(c.At(0).Value, x.Kind)}
			c.At(0).Note = int32(len(w.trace.events))
		}
		w.noteAccess(a, x, e)
	}
}

func (w *Worker) tellLock(a *actor, l *lock, object core.Ref, verb string) {
	if w.tracing() {
		if l.subject == 0 {
			w.trace.subjects++
			l.subject = w.trace.subjects
		}
		w.note(a, Event{
			Kind: Lock, Text: verb + " " + w.show(core.RefSlot(object), core.Reference), Subject: l.subject,
			Internal: w.here(a.thread).tier == jmm.Trusted,
		})
	}
}

func (w *Worker) tellWait(a *actor, h hindrance) {
	if w.tracing() {
		text := w.describeHindrance(a, h)
		if h.deadline != threads.Never {
			text += fmt.Sprintf(" (%v)", time.Duration(int64(h.deadline)-w.now).Round(time.Millisecond))
		}
		w.note(a, Event{Kind: Wait, Text: text})
	}
}

func (w *Worker) tellNotify(a *actor, object core.Ref, woken []*actor) {
	if w.tracing() && w.here(a.thread).tier != jmm.Trusted {
		names := "no thread"
		for i, waiter := range woken {
			if names += ", " + waiter.name; i == 0 {
				names = waiter.name
			}
		}
		w.tell(a, Thread, "notifies %s on %s", names, w.show(core.RefSlot(object), core.Reference))
	}
}

// locationName names what an access touches. In full, that is how a race is listed: a field by its declaring
// class with its package, and an element by the type of its array.
func (w *Worker) locationName(x *jmm.Access, full bool) string {
	object := x.Object.Ref()
	if object == core.Null {
		return "native memory"
	}
	if f := jmm.FieldAt(w.vm.Arena.Memory, object, x.Offset); f != nil {
		name := stableName(f.Class.Get())
		if !full {
			name = simpleName(name)
		}
		return name + "." + f.Name.Get().String()
	}
	name := typeName(w.vm.Arena.ClassOf(object))
	if full {
		return name
	}
	return fmt.Sprintf("%s[%d]", strings.TrimSuffix(simpleName(name), "[]"), (x.Offset-core.DataOffset)>>x.Kind.Shift())
}

func typeName(c *core.Class) string {
	switch c.Shape {
	case core.ShapePrimitiveArray:
		return c.Element.String() + "[]"
	case core.ShapeRefArray:
		return typeName(c.Component.Get()) + "[]"
	default:
		return stableName(c)
	}
}

// simpleName drops a class's package, and its outer classes unless it is anonymous.
func simpleName(class string) string {
	class = class[strings.LastIndexByte(class, '.')+1:]
	if inner := class[strings.LastIndexByte(class, '$')+1:]; inner != "" && (inner[0] < '0' || inner[0] > '9') {
		return inner
	}
	return class
}

// shortMethod drops the package from pkg.Class.method.
func shortMethod(method string) string {
	dot := strings.LastIndexByte(method, '.')
	return simpleName(method[:dot]) + method[dot:]
}

// show renders a value. In a trace, objects are numbered as they appear.
func (w *Worker) show(v core.Slot, kind core.Kind) string {
	const longestString = 24
	switch kind {
	case core.Boolean:
		return strconv.FormatBool(v.Bool())
	case core.Char:
		return strconv.QuoteRune(v.Int())
	case core.Long:
		return strconv.FormatInt(v.Long(), 10)
	case core.Float:
		return fmt.Sprint(v.Float())
	case core.Double:
		return fmt.Sprint(v.Double())
	case core.Reference:
	default:
		return strconv.Itoa(int(v.Int()))
	}
	object := v.Ref()
	if object == core.Null {
		return "null"
	}
	class := w.vm.Arena.ClassOf(object)
	switch boxed, value := w.vm.Loader.Unbox(object); {
	case boxed != core.Void && boxed != core.Reference:
		return w.show(value, boxed)
	case class == w.vm.Loader.Known.String && w.field(object, "value") != core.Null:
		text := []rune(w.vm.Loader.GoString(object))
		if len(text) > longestString {
			text = append(text[:longestString], '…')
		}
		return strconv.Quote(string(text))
	case class.Shape == core.ShapeMirror:
		return simpleName(typeName(w.vm.Arena.Mirrored(object))) + ".class"
	case w.trace == nil:
		return simpleName(typeName(class))
	}
	if w.trace.objects[object] == 0 {
		w.trace.numbers[class]++
		w.trace.objects[object] = w.trace.numbers[class]
	}
	return fmt.Sprint(simpleName(typeName(class)), "#", w.trace.objects[object])
}

// describeStack lists a thread's frames, with the variables that their classes have names for.
func (w *Worker) describeStack(t *threads.Thread) (stack []string) {
	for f := range framesOf(t) {
		at := w.vm.Machine.ActivationAt(f.Site())
		if at.Method.Is(core.HiddenFrame) {
			continue
		}
		var variables []string
		for slot := range int(at.Method.MaxLocals) {
			name, descriptor := loader.LocalAt(at.Method, slot, at.BCI)
			if name != "" && (core.KindOf(descriptor[0]) != core.Reference || w.holdsReference(f, slot)) {
				variables = append(variables, name+" = "+w.show(f.Slots()[slot], core.KindOf(descriptor[0])))
			}
		}
		stack = append(stack, strings.TrimSpace(fmt.Sprint(w.instructionAt(f.Site()).site, "  ", strings.Join(variables, ", "))))
	}
	return stack
}
