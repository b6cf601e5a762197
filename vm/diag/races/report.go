package races

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/jmm"
	"github.com/weft-jvm/weft/jmm/race"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/threads"
)

const (
	// searchedDepth is how far a stack is searched for the responsible frame and for suppressions.
	searchedDepth = 256
	printedDepth  = 24
	// reportVersion changes when a field of a report goes, or comes to mean something else.
	reportVersion = 1
)

// Report is the account of a run, in the form of a stress run's.
type Report struct {
	Version int    `json:"version"`
	Races   []Race `json:"races"`
	// Suppressed counts the races that the user's rules hid.
	Suppressed int `json:"suppressed"`
	// Caveats says what the detector could not follow.
	Caveats []string `json:"caveats,omitempty"`
}

// Race is a pair of accesses that nothing orders.
type Race struct {
	// Location is a field with its declaring class, or the type of an array.
	Location string `json:"location"`
	// First and Second say in one line what each access did, and where.
	First  string `json:"first"`
	Second string `json:"second"`
	// Accesses has the earlier one first.
	Accesses [2]Access `json:"accesses"`
}

// Access is one side of a race.
type Access struct {
	Kind   string `json:"kind"`
	Thread string `json:"thread"`
	// Stack has, for an earlier access by compiled code, only the frames that were compiled together.
	Stack []string `json:"stack"`
	// LikelyCallers continues such a stack with frames that have led to the same code at another time.
	LikelyCallers []string `json:"likelyCallers,omitempty"`
	StartedBy     string   `json:"startedBy,omitempty"`
	StartedAt     []string `json:"startedAt,omitempty"`
}

// finding is a conflict at an offset of an object, before it has been judged.
type finding struct {
	object  core.Ref
	offset  int64
	isWrite bool
	site    race.Site
	earlier race.Conflict
}

// pair is two sites that have raced on objects of a class.
type pair struct {
	earlier, later race.Site
	class          core.ClassID
}

// consider reports a finding, unless it is the JDK's own business, suppressed or known.
func (w *Watcher) consider(t *threads.Thread, f finding) {
	key := pair{f.earlier.Site(), f.site, w.parts.Arena.ClassIDOf(f.object)}
	w.lock.RLock()
	settled := w.settled[key]
	w.lock.RUnlock()
	if settled {
		return
	}
	earlier, later := w.framesAt(key.earlier), w.stack(t, make([]race.Frame, searchedDepth))
	if w.isExcused(earlier, f.earlier.IsWrite) || w.isExcused(later, f.isWrite) {
		return
	}
	// A field is reported once, and a type of array once for each line that is to blame.
	location, detail := w.locate(f)
	identity := location
	if detail != "" {
		identity += w.blamed(later)
	}
	origin := *w.of(t).Origin
	origin.Name = w.nameOf(t)
	r := Race{Location: location, Accesses: [2]Access{
		describe(f.earlier.IsWrite, w.detector.OriginOf(f.earlier.Word), earlier), describe(f.isWrite, &origin, later),
	}}
	r.Accesses[0].LikelyCallers = stackText(w.likelyCallers(key.earlier, r.Accesses[0].StartedBy != ""))
	r.First, r.Second = r.Accesses[0].summary(w.blamed(earlier)), r.Accesses[1].summary(w.blamed(later))
	hidden := w.config.Rules.suppresses(location) || slices.ContainsFunc(slices.Concat(earlier, later), func(f race.Frame) bool {
		return w.config.Rules.suppresses(memberName(&f.Method.Member))
	})

	w.lock.Lock()
	defer w.lock.Unlock()
	if w.settled[key] || w.finished {
		return
	}
	if w.settled[key] = true; hidden {
		w.suppressed[identity] = true
	} else if !w.reported[identity] {
		w.reported[identity], w.races = true, append(w.races, r)
		w.print(r.text(detail))
	}
}

// isExcused reports whether trusted code is responsible for an access, or it is an optimistic read.
func (w *Watcher) isExcused(frames []race.Frame, isWrite bool) bool {
	i := w.responsible(frames)
	return i >= 0 && (w.is(frames[i].Method, trusted) || !isWrite && w.validates(frames[i].Method))
}

// blamed returns the line of the program behind an access or, if that is not known, the access's own.
func (w *Watcher) blamed(frames []race.Frame) string {
	if len(frames) == 0 {
		return "an unknown place"
	}
	return frameText(frames[max(w.responsible(frames), 0)])
}

func (w *Watcher) locate(f finding) (location, detail string) {
	if field := jmm.FieldAt(w.parts.Arena.Memory, f.object, f.offset); field != nil {
		return memberName(&field.Member), ""
	}
	class := w.parts.Arena.ClassOf(f.object)
	return typeName(class), fmt.Sprintf(", element %d", (f.offset-core.DataOffset)>>class.Element.Shift())
}

func typeName(c *core.Class) string {
	if c.IsArray() {
		return typeName(c.Component.Get()) + "[]"
	}
	return c.String()
}

func memberName(m *core.Member) string { return m.Class.Get().String() + "." + m.Name.Get().String() }

func frameText(f race.Frame) string {
	source := cmp.Or(loader.SourceFile(f.Method.Class.Get()), "Unknown Source")
	if f.BCI < 0 {
		source = "Native Method"
	} else if line := loader.LineAt(f.Method, f.BCI); line > 0 {
		source += fmt.Sprint(":", line)
	}
	return memberName(&f.Method.Member) + "(" + source + ")"
}

func stackText(frames []race.Frame) []string {
	lines := []string{}
	for i, f := range frames {
		if (i == 0 || !f.Method.Is(core.HiddenFrame)) && len(lines) < printedDepth {
			lines = append(lines, frameText(f))
		}
	}
	return lines
}

func describe(isWrite bool, origin *race.Origin, frames []race.Frame) Access {
	a := Access{Kind: "read", Thread: "(ended long ago)", Stack: stackText(frames)}
	if isWrite {
		a.Kind = "write"
	}
	if origin != nil {
		a.Thread, a.StartedBy, a.StartedAt = origin.Name, origin.Parent, stackText(origin.Stack)
	}
	return a
}

func (a Access) summary(at string) string {
	return fmt.Sprintf("%s by thread \"%s\" at %s", a.Kind, a.Thread, at)
}

func (r Race) text(detail string) string {
	var b strings.Builder
	section := func(title string, frames []string) {
		b.WriteString("  " + title + "\n")
		for _, frame := range frames {
			b.WriteString("\tat " + frame + "\n")
		}
	}
	earlier, later := r.Accesses[0], r.Accesses[1]
	fmt.Fprintf(&b, "weft: data race on %s%s\n", r.Location, detail)
	section(fmt.Sprintf("%s by thread \"%s\"", later.Kind, later.Thread), later.Stack)
	section(fmt.Sprintf("is not ordered with an earlier %s by thread \"%s\"", earlier.Kind, earlier.Thread), earlier.Stack)
	if len(earlier.LikelyCallers) > 0 {
		section("  probably called from here, as it was before it was compiled", earlier.LikelyCallers)
	}
	for _, a := range [...]Access{later, earlier} {
		if len(a.StartedAt) > 0 {
			section(fmt.Sprintf("thread \"%s\" was started by \"%s\"", a.Thread, a.StartedBy), a.StartedAt)
		}
	}
	return b.String() + "\n"
}

// print ignores errors: a log that cannot be written must not stop the program, and the status still tells.
func (w *Watcher) print(text string) { _, _ = fmt.Fprint(w.config.Log, text) }

// Finish ends the reporting, prints a summary if there is anything to say, and returns the report.
func (w *Watcher) Finish() Report {
	w.lock.Lock()
	defer w.lock.Unlock()
	w.finished = true
	r := Report{Version: reportVersion, Races: append([]Race{}, w.races...), Suppressed: len(w.suppressed)}
	if w.detector.Crowded() {
		r.Caveats = append(r.Caveats, "too many threads were alive at once to keep them all apart, so some races may have gone unseen")
	}
	if w.detector.Overwhelmed() {
		r.Caveats = append(r.Caveats, "the run outlasted the detector's clocks, so races near its end would go unseen")
	}
	for _, caveat := range r.Caveats {
		w.print("weft: " + caveat + "\n")
	}
	if n := len(r.Races); n == 1 {
		w.print("weft: found 1 data race\n")
	} else if n > 1 {
		w.print(fmt.Sprintf("weft: found %d data races\n", n))
	}
	return r
}
