// Package logging is the VM's own log, as HotSpot's -Xlog selects and decorates it.
//
// Invariants:
//   - Every message has one tag, and is one line written by one call.
//   - A log that cannot be written never stops the program.
//   - A nil *Logger logs nothing.
package logging

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Tag is the subject of a message: one of HotSpot's sets of tags.
type Tag uint8

// The tags.
const (
	BiasedLocking Tag = iota
	Cache
	GC
	GCAge
	GCCPU
	GCHeap
	GCHeapExit
	GCInit
	GCMarking
	GCMetaspace
	GCPhases
	GCStart
	MonitorInflation
	Safepoint
	tagCount
)

var tags = [tagCount]string{
	"biasedlocking", "cds", "gc", "gc,age", "gc,cpu", "gc,heap", "gc,heap,exit", "gc,init", "gc,marking", "gc,metaspace", "gc,phases", "gc,start",
	"monitorinflation", "safepoint",
}

// foreignTags are HotSpot's other tags. Selecting one is no mistake, but matches nothing.
const foreignTags = ` add age alloc annotation arguments attach barrier blocks bot breakpoint bytecode census class
 classhisto cleanup codecache compaction compilation condy constantpool constraints container coops cpu cset data
 datacreation dcmd decoder defaultmethods director dump dynamic ergo event exceptions exit fingerprint free freelist
 handshake hashtables heap humongous ihop iklass indy init inlining install interpreter itables jfr jit jni jvmci jvmti
 lambda library liveness load loader logging malloc map mark marking membername memops metadata metaspace
 methodcomparator methodhandles mirror mmu module monitormismatch nestmates nmethod nmt normalize numa objecttagging
 obsolete oldobject oom oopmap oops oopstorage os owner pagesize parser patch path perf periodic phases placeholders plab
 preorder preview promotion protectiondomain ptrqueue purge record redefine ref refine region reloc remset resolve
 sampling scavenge sealed setting smr stackbarrier stackmap stacktrace stackwalk start startup startuptime state stats
 streaming stringdedup stringtable subclass survivor suspend sweep symboltable system table task thread throttle time
 timer tlab tracking trimnative unload unshareable update valuebasedclasses verification verify vmmutex vmoperation
 vmthread vtables vtablestubs workgang`

// Level is how fine a message is. An output that takes one level takes those before it.
type Level uint8

// The levels.
const (
	Off Level = iota
	Error
	Warning
	Info
	Debug
	Trace
)

var levels = [...]string{"off", "error", "warning", "info", "debug", "trace"}

// decorator is something that goes in brackets before a message, in this order.
type decorator uint8

const (
	localTime decorator = iota
	utcTime
	uptime
	timeMillis
	uptimeMillis
	timeNanos
	uptimeNanos
	hostname
	pid
	tid
	levelName
	tagName
	decoratorCount
)

var decorators = [decoratorCount][2]string{
	{"time", "t"}, {"utctime", "utc"}, {"uptime", "u"}, {"timemillis", "tm"}, {"uptimemillis", "um"}, {"timenanos", "tn"},
	{"uptimenanos", "un"}, {"hostname", "hn"}, {"pid", "p"}, {"tid", "ti"}, {"level", "l"}, {"tags", "tg"},
}

const (
	stdout, stderr, filePrefix = "stdout", "stderr", "file="

	defaultFileCount, maxFileCount = 5, 1000
	defaultFileSize                = 20 << 20
)

// Settings is the sum of the -Xlog options. The zero value logs nothing.
type Settings struct{ outputs []output }

type output struct {
	name       string // stdout, stderr, or filePrefix and a path
	levels     [tagCount]Level
	decorators [decoratorCount]bool
	// A file is archived when it reaches fileSize, and fileCount archives are kept. Zero is never.
	fileCount, fileSize int
}

// Add applies what follows "-Xlog:" in one option. It returns the parts that are valid, but have no
// effect on weft.
func (s *Settings) Add(option string) (idle []string, err error) {
	switch option {
	case "disable":
		s.outputs = nil
		return nil, nil
	case "async":
		return []string{option}, nil
	}
	parts := splitUnquoted(option)
	if len(parts) > 4 {
		return nil, fmt.Errorf("expected selections:output:decorators:options, but %q follows", parts[4])
	}
	parts = append(parts, "", "", "")
	if parts[1] == filePrefix {
		return nil, fmt.Errorf("expected a path after %s", filePrefix)
	}
	out := s.output(cmp.Or(parts[1], stdout))
	for selection := range strings.SplitSeq(strings.ToLower(cmp.Or(parts[0], "all")), ",") {
		if effective, err := out.choose(selection); err != nil {
			return nil, err
		} else if !effective {
			idle = append(idle, selection)
		}
	}
	return idle, cmp.Or(out.decorate(strings.ToLower(parts[2])), out.configure(parts[3]))
}

// WithGC returns the settings with the collector's lines too, as -verbose:gc asks, in a file or if that is empty on
// standard output. With details, it is all of them, and with ages those on the ages of survivors.
func (s Settings) WithGC(file string, details, ages bool) Settings {
	s.outputs = slices.Clone(s.outputs)
	name := stdout
	if file != "" {
		name = filePrefix + file
	}
	out := s.output(name)
	for tag := GC; tag == GC || details && tag <= GCStart; tag++ {
		out.levels[tag] = max(out.levels[tag], Info)
	}
	if ages {
		out.levels[GCAge] = Trace
	}
	return s
}

// splitUnquoted splits at the colons that are outside double quotes, and drops the quotes.
func splitUnquoted(text string) []string {
	parts := []string{""}
	for i, run := range strings.Split(text, `"`) {
		pieces := []string{run}
		if i%2 == 0 {
			pieces = strings.Split(run, ":")
		}
		parts[len(parts)-1] += pieces[0]
		parts = append(parts, pieces[1:]...)
	}
	return parts
}

func (s *Settings) output(name string) *output {
	if name != stdout && name != stderr && !strings.HasPrefix(name, filePrefix) {
		name = filePrefix + name
	}
	i := slices.IndexFunc(s.outputs, func(o output) bool { return o.name == name })
	if i < 0 {
		i, s.outputs = len(s.outputs), append(s.outputs, output{
			name: name, decorators: [decoratorCount]bool{uptime: true, levelName: true, tagName: true},
			fileCount: defaultFileCount, fileSize: defaultFileSize,
		})
	}
	return &s.outputs[i]
}

// choose applies tag[+tag...][*][=level], and reports whether it does what it says.
func (o *output) choose(selection string) (effective bool, err error) {
	set, levelText, hasLevel := strings.Cut(selection, "=")
	level := Info
	if hasLevel {
		i := slices.Index(levels[:], levelText)
		if i < 0 {
			return false, fmt.Errorf("invalid level %q; the levels are %s", levelText, strings.Join(levels[:], ", "))
		}
		level = Level(i)
	}
	set, open := strings.CutSuffix(set, "*")
	wanted := strings.Split(set, "+")
	for _, name := range wanted {
		if set != "all" && !slices.Contains(tags[:], name) && !slices.Contains(strings.Fields(foreignTags), name) {
			return false, fmt.Errorf("invalid tag %q; weft logs biasedlocking, cds, gc, monitorinflation, safepoint", name)
		}
	}
	for tag, names := range tags {
		own := strings.Split(names, ",")
		hasAll := !slices.ContainsFunc(wanted, func(name string) bool { return !slices.Contains(own, name) })
		if hasAll && (open || len(own) == len(wanted)) || set == "all" {
			o.levels[tag], effective = level, true
		}
	}
	return effective || level < Info, nil // weft has no warnings or errors to leave out
}

func (o *output) decorate(list string) error {
	if list == "" {
		return nil
	}
	if o.decorators = [decoratorCount]bool{}; list == "none" {
		return nil
	}
	for name := range strings.SplitSeq(list, ",") {
		i := slices.IndexFunc(decorators[:], func(names [2]string) bool { return slices.Contains(names[:], name) })
		if i < 0 {
			return fmt.Errorf("invalid decorator %q", name)
		}
		o.decorators[i] = true
	}
	return nil
}

func (o *output) configure(list string) error {
	for option := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		name, text, _ := strings.Cut(strings.ToLower(option), "=")
		field, most, shift := &o.fileCount, maxFileCount, 0
		if name == "filesize" {
			field, most = &o.fileSize, math.MaxInt
			if unit := strings.IndexAny(text, "kmg"); unit > 0 && unit == len(text)-1 {
				text, shift = text[:unit], 10*(1+strings.IndexByte("kmg", text[unit]))
			}
		}
		n, err := strconv.Atoi(text)
		if name != "filecount" && name != "filesize" || !strings.HasPrefix(o.name, filePrefix) || err != nil || n < 0 || n > most>>shift {
			return fmt.Errorf("invalid output option %q; a file takes filecount=N (up to %d) and filesize=SIZE", option, maxFileCount)
		}
		*field = n << shift
	}
	return nil
}
