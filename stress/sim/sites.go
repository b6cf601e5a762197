package sim

import (
	"fmt"
	"hash/fnv"
	"iter"
	"maps"
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/interp"
	"github.com/weft-jvm/weft/interp/code"
	"github.com/weft-jvm/weft/jmm"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/stress/schedule"
	"github.com/weft-jvm/weft/threads"
)

// site is what a worker knows of an instruction. It outlives the instruction's record.
type site struct {
	id     schedule.SiteID
	number uint32 // its index in siteTable.all
	// method and source name it, as in pkg.Class.method and Class.java:12.
	method, source string

	tier    jmm.Tier
	conduit bool
	// bookkeeping marks trusted code outside java.util.concurrent.
	bookkeeping bool
	// racy is set once the instruction has been seen to race. From then on threads are switched before it.
	racy bool
	// blocked stands for the waits that begin here.
	blocked *site

	// visits counts, by thread, the arrivals in the run that is numbered run.
	visits []uint32
	run    int
}

func (s *site) String() string { return s.method + "(" + s.source + ")" }

func (s *site) visit(run, thread int) uint32 {
	if s.run != run {
		s.run = run
		clear(s.visits)
	}
	if missing := thread + 1 - len(s.visits); missing > 0 {
		s.visits = append(s.visits, make([]uint32, missing)...)
	}
	s.visits[thread]++
	return s.visits[thread] - 1
}

// instruction ties a decoded instruction to its site. It dies when the arena is rewound.
type instruction struct {
	*site
	at core.Offset
	// hook and exits are worked out when first needed.
	hook  hook
	exits []code.Reg
}

// siteTable finds sites.
type siteTable struct {
	all    []*site
	byName map[string]*site
	byInsn map[core.Offset]*instruction
	// recent is a cache in front of byInsn.
	recent [1 << 12]*instruction
	run    int
	// racy holds the locations whose race has been listed.
	racy map[string]bool
}

func (tb *siteTable) beginRun() {
	if tb.run++; tb.byName == nil {
		tb.byName, tb.byInsn, tb.racy = make(map[string]*site), make(map[core.Offset]*instruction), make(map[string]bool)
		tb.named("").tier = jmm.Trusted
	}
}

// forgetInstructions drops those that a rewind to a size of the arena has undone.
func (tb *siteTable) forgetInstructions(size core.Offset) {
	maps.DeleteFunc(tb.byInsn, func(at core.Offset, _ *instruction) bool { return at >= size })
	clear(tb.recent[:])
}

// nowhere is the site of what a thread does with no Java frame.
func (tb *siteTable) nowhere() *site { return tb.all[0] }

func (tb *siteTable) named(name string) *site {
	s := tb.byName[name]
	if s == nil {
		hash := fnv.New32a()
		_, _ = hash.Write([]byte(name)) // a hash takes any bytes
		s = &site{id: schedule.SiteID(hash.Sum32()), number: uint32(len(tb.all))}
		tb.all, tb.byName[name] = append(tb.all, s), s
	}
	return s
}

// blocking returns the site of a wait that begins at s. It is apart from s so that whether a thread has
// had to wait does not change the count of its visits there.
func (tb *siteTable) blocking(s *site) *site {
	if s.blocked == nil {
		s.blocked = tb.named(fmt.Sprint("blocked at ", s.id))
		s.blocked.blocked = s.blocked
	}
	return s.blocked
}

func (w *Worker) instructionAt(at jmm.Site) *instruction {
	cached := &w.sites.recent[int(at.Insn>>4)%len(w.sites.recent)]
	if in := *cached; in != nil && in.at == at.Insn {
		return in
	}
	in := w.sites.byInsn[at.Insn]
	if in == nil {
		in = &instruction{site: w.siteOf(w.vm.Machine.ActivationAt(at)), at: at.Insn}
		w.sites.byInsn[at.Insn] = in
	}
	*cached = in
	return in
}

func (w *Worker) siteOf(a interp.Activation) *site {
	class := a.Method.Class.Get()
	method := stableName(class) + "." + a.Method.Name.Get().String()
	s := w.sites.named(fmt.Sprint(method, a.Method.Descriptor.Get(), a.BCI))
	if s.method == "" {
		s.method, s.source, s.tier, s.conduit = method, sourceOf(a), jmm.TierOf(class), jmm.IsConduit(class)
		s.bookkeeping = s.tier == jmm.Trusted && !strings.HasPrefix(method, "java.util.concurrent.")
	}
	return s
}

// stableName names a class in a way that does not depend on what was loaded before it.
func stableName(c *core.Class) string {
	name, _, hidden := strings.Cut(c.String(), "/")
	if isProxy(c) {
		name = name[strings.LastIndexByte(name, '.')+1:]
	}
	if hidden || isProxy(c) {
		name = strings.TrimRight(name, "0123456789")
	}
	return strings.Clone(name)
}

func sourceOf(a interp.Activation) string {
	class := a.Method.Class.Get()
	file := loader.SourceFile(class)
	if file == "" {
		file = stableName(class)
	}
	if line := loader.LineAt(a.Method, a.BCI); line >= 0 {
		return fmt.Sprint(file, ":", line)
	}
	return strings.Clone(file)
}

// framesOf yields a thread's interpreted frames, newest first.
func framesOf(t *threads.Thread) iter.Seq[*interp.Frame] {
	return func(yield func(*interp.Frame) bool) {
		for f := interp.Top(t); core.AddrOf(f) != t.StackBase; f = f.Caller() {
			if f.Type == interp.Interpreted && !yield(f) {
				return
			}
		}
	}
}

// here returns the site that is responsible for what a thread is doing: its newest that is no conduit.
func (w *Worker) here(t *threads.Thread) *site {
	for f := range framesOf(t) {
		if s := w.instructionAt(f.Site()).site; !s.conduit {
			return s
		}
	}
	return w.sites.nowhere()
}

// applicationSite returns a thread's newest site in the application's own source, or nil, and the site of the
// library that was called from there, or nil.
func (w *Worker) applicationSite(t *threads.Thread) (own, called *site) {
	for f := range framesOf(t) {
		s := w.instructionAt(f.Site()).site
		switch {
		case w.vm.Arena.Method(f.Method).Is(core.HiddenFrame):
		case s.tier == jmm.Application:
			return s, called
		default:
			called = s
		}
	}
	return nil, called
}

// calledByApplication reports whether the application called the method whose name starts as given, and
// that method is what the thread is in.
func (w *Worker) calledByApplication(t *threads.Thread, prefix string) bool {
	for f := range framesOf(t) {
		if s := w.instructionAt(f.Site()).site; !strings.HasPrefix(s.method, prefix) {
			return s.tier == jmm.Application
		}
	}
	return false
}
