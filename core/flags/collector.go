package flags

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/weft-jvm/weft/core"
)

// GC is what the command line says about the collector.
type GC struct {
	// Collector is what the switches below, and the other flags, come to.
	Collector                  Collector
	Serial, Parallel, CMS, G1  bool
	ParallelOld, ParNew        bool
	Workers, ConcurrentWorkers int

	NewRatio, SurvivorRatio, TargetSurvivorPercent, PretenureSize int
	MaxTenuringAge                                                *int
	TLABSize, TLABWastePercent                                    int
	NoTLAB, FixedTLAB                                             bool

	TimeRatio, PauseMillis            int
	NoAdaptiveSizing, NoOverheadLimit bool
	IdleMillis                        *int

	CMSPercent, G1Percent              *int
	SweepsBeforeCompaction, RegionSize int
	NoCompactionAtFull                 bool
	ExplicitIsConcurrent               bool

	PrintDetails, PrintAges bool
	LogFile                 string
}

// Collector is the flag that stands for a collector, or empty to leave the choice to the heap.
type Collector string

// The collectors.
const (
	UseSerial   Collector = "UseSerialGC"
	UseParallel Collector = "UseParallelGC"
	UseCMS      Collector = "UseConcMarkSweepGC"
	UseG1       Collector = "UseG1GC"
)

// DefaultIdleMillis is that of IdleHeapDelay.
const DefaultIdleMillis = 10_000

const maxWorkers = 256

var collectorOptions = []option{
	{"-Xloggc:", joined, "file", "write the collector's log to a file; the same as -Xlog:gc:file, or with PrintGCDetails as -Xlog:gc*:file", false,
		func(p *parser, v string) error {
			if v == "" {
				return errors.New("expected a file")
			}
			return set(&p.GC.LogFile, v)
		}},
}

var collectorFlags = []flag{
	{"UseSerialGC", offByDefault(func(o *Options) *bool { return &o.GC.Serial }), fixed,
		"copy the young generation and compact the old one, on one thread"},
	{"UseParallelGC", offByDefault(func(o *Options) *bool { return &o.GC.Parallel }), fixed,
		"do both on several threads; the default, unless a flag asks for short pauses"},
	{"UseParallelOldGC", offByDefault(func(o *Options) *bool { return &o.GC.ParallelOld }), fixed, "the same as UseParallelGC"},
	{"UseConcMarkSweepGC", offByDefault(func(o *Options) *bool { return &o.GC.CMS }), fixed,
		"copy the young generation on several threads, and mark and sweep the old one while the program runs"},
	{"UseParNewGC", offByDefault(func(o *Options) *bool { return &o.GC.ParNew }), fixed, "the same as UseConcMarkSweepGC"},
	{"UseG1GC", offByDefault(func(o *Options) *bool { return &o.GC.G1 }), fixed,
		"mark while the program runs, and evacuate the emptiest regions in short pauses; the default if MaxGCPauseMillis or a flag of G1's is given"},
	{"ParallelGCThreads", number{func(o *Options) *int { return &o.GC.Workers }, 1, maxWorkers, 0}, fixed,
		"the most threads that work in a pause; by default one for each core up to 8, and five for every eight beyond"},
	{"ConcGCThreads", number{func(o *Options) *int { return &o.GC.ConcurrentWorkers }, 1, maxWorkers, 0}, fixed,
		"the threads that mark while the program runs; by default a quarter of ParallelGCThreads"},
	{"NewRatio", number{func(o *Options) *int { return &o.GC.NewRatio }, 1, 1 << 16, 0}, fixed,
		"the size of the old generation over that of the young one, which sets the defaults of NewSize and MaxNewSize"},
	{"SurvivorRatio", number{func(o *Options) *int { return &o.GC.SurvivorRatio }, 1, 1 << 16, 8}, fixed,
		"the size of eden over that of a survivor space"},
	{"MaxTenuringThreshold", optional{func(o *Options) **int { return &o.GC.MaxTenuringAge }, 16, 6}, fixed,
		"the most young collections that an object stays young for; 16 is as long as it fits"},
	{"TargetSurvivorRatio", number{func(o *Options) *int { return &o.GC.TargetSurvivorPercent }, 1, 100, 50}, fixed,
		"the percentage of a survivor space above which the oldest survivors are promoted early"},
	{"PretenureSizeThreshold", size{func(o *Options) *int { return &o.GC.PretenureSize }, 0, math.MaxInt, 0}, fixed,
		"the size above which an object that does not fit its thread's buffer goes straight to the old generation"},
	{"UseTLAB", onByDefault(func(o *Options) *bool { return &o.GC.NoTLAB }), fixed,
		"give each thread a buffer to allocate from"},
	{"TLABSize", size{func(o *Options) *int { return &o.GC.TLABSize }, 64, core.MaxHeapSize, 512}, fixed,
		"the size of a thread's first buffer after a collection"},
	{"ResizeTLAB", onByDefault(func(o *Options) *bool { return &o.GC.FixedTLAB }), fixed,
		"double the size of each next buffer, up to 256k"},
	{"TLABWasteTargetPercent", number{func(o *Options) *int { return &o.GC.TLABWastePercent }, 1, 100, 1}, fixed,
		"the percentage of eden that a thread may leave unused in its buffer, on average"},
	{"UseAdaptiveSizePolicy", onByDefault(func(o *Options) *bool { return &o.GC.NoAdaptiveSizing }), fixed,
		"size the young generation by GCTimeRatio and MaxGCPauseMillis"},
	{"GCTimeRatio", number{func(o *Options) *int { return &o.GC.TimeRatio }, 1, math.MaxInt32, 24}, fixed,
		"the time that the program should have for each unit that young collections take"},
	{"MaxGCPauseMillis", number{func(o *Options) *int { return &o.GC.PauseMillis }, 1, math.MaxInt32, 0}, fixed,
		"the goal for young and mixed pauses; by default 200 under G1, and otherwise none"},
	{"UseGCOverheadLimit", onByDefault(func(o *Options) *bool { return &o.GC.NoOverheadLimit }), fixed,
		"throw OutOfMemoryError when five full collections in a row take 98% of the time and leave less than 2% of the heap free"},
	{"IdleHeapDelay", optional{func(o *Options) **int { return &o.GC.IdleMillis }, math.MaxInt32, DefaultIdleMillis}, fixed,
		"milliseconds for which the process must be idle before the heap is collected and gives memory back, or 0 for never"},
	{"ExplicitGCInvokesConcurrent", offByDefault(func(o *Options) *bool { return &o.GC.ExplicitIsConcurrent }), fixed,
		"make System.gc() wait for a concurrent cycle, and not stop the program for a full collection"},
	{"CMSInitiatingOccupancyFraction", optional{func(o *Options) **int { return &o.GC.CMSPercent }, 100, 75}, fixed,
		"the percentage of the old generation's present capacity at which CMS begins a cycle"},
	{"UseCMSCompactAtFullCollection", onByDefault(func(o *Options) *bool { return &o.GC.NoCompactionAtFull }), fixed,
		"compact in a full collection of CMS; otherwise one compacts only if sweeping leaves too little room"},
	{"CMSFullGCsBeforeCompaction", number{func(o *Options) *int { return &o.GC.SweepsBeforeCompaction }, 0, math.MaxInt32, 0}, fixed,
		"how many full collections of CMS only sweep before one compacts"},
	{"InitiatingHeapOccupancyPercent", optional{func(o *Options) **int { return &o.GC.G1Percent }, 100, 45}, fixed,
		"the percentage of the heap that old regions may fill before G1 begins a cycle; unless it is given, it adapts after the first"},
	{"G1HeapRegionSize", size{func(o *Options) *int { return &o.GC.RegionSize }, 256 << 10, 32 << 20, 0}, fixed,
		"a power of two; by default a 2048th of the heap, from 1m to 32m, or 256k in a heap below 64m"},
	{"PrintGCDetails", offByDefault(func(o *Options) *bool { return &o.GC.PrintDetails }), fixed,
		"the same as -Xlog:gc*, which ends with a summary of the heap"},
	{"PrintTenuringDistribution", offByDefault(func(o *Options) *bool { return &o.GC.PrintAges }), fixed,
		"the same as -Xlog:gc,gc+age=trace"},
}

// optional is a whole number that can be set to zero, although that is not its default.
type optional struct {
	field          func(*Options) **int
	most, standard int
}

func (optional) kind() Type { return Number }

func (v optional) get(o *Options) string { return strconv.Itoa(*cmp.Or(*v.field(o), &v.standard)) }

func (v optional) set(o *Options, s string) error {
	n := new(int)
	if err := setNumber(n, s, 0, v.most); err != nil {
		return err
	}
	return set(v.field(o), n)
}

// ownFlags lists the flags that only some collectors have.
var ownFlags = [...]struct {
	collectors []Collector
	names      string
}{
	{[]Collector{UseParallel, UseCMS, UseG1}, "ParallelGCThreads"},
	{[]Collector{UseCMS, UseG1}, "ConcGCThreads ExplicitGCInvokesConcurrent"},
	{[]Collector{UseSerial, UseParallel, UseCMS}, "PretenureSizeThreshold"},
	{[]Collector{UseCMS}, "CMSInitiatingOccupancyFraction UseCMSCompactAtFullCollection CMSFullGCsBeforeCompaction"},
	{[]Collector{UseG1}, "InitiatingHeapOccupancyPercent G1HeapRegionSize"},
}

func (p *parser) isGiven(name string) bool {
	return slices.ContainsFunc(p.origins, func(o origin) bool { return o.flag == name })
}

// finishCollector settles on one collector.
func (p *parser) finishCollector() error {
	gc := &p.GC
	for i, wanted := range [...]bool{gc.Serial, gc.Parallel || gc.ParallelOld, gc.CMS || gc.ParNew, gc.G1} {
		if c := [...]Collector{UseSerial, UseParallel, UseCMS, UseG1}[i]; wanted && gc.Collector != "" {
			return Refusal("Multiple garbage collectors selected: " + gc.Collector + " and " + c)
		} else if wanted {
			gc.Collector = c
		}
	}
	switch {
	case p.Check.Simulates() && cmp.Or(gc.Collector, UseSerial) != UseSerial:
		return Refusal("-XX:+" + gc.Collector + " cannot be combined with --stress or --replay: a run repeats exactly only under the serial collector")
	case gc.Collector != "":
	case p.Check.Simulates():
		gc.Collector = UseSerial
	case !p.isGiven(string(UseG1)) && (gc.PauseMillis != 0 || gc.G1Percent != nil || gc.RegionSize != 0 || gc.ExplicitIsConcurrent):
		gc.Collector = UseG1
	case p.isGiven(string(UseParallel)):
		gc.Collector = UseSerial
	}
	p.warnOfForeignFlags(cmp.Or(gc.Collector, UseParallel))
	return nil
}

func (p *parser) warnOfForeignFlags(chosen Collector) {
	ignore := func(name, reason string) {
		if p.isGiven(name) {
			p.Notes = append(p.Notes, "weft: warning: Ignoring option "+name+"; "+reason)
		}
	}
	for _, group := range ownFlags {
		for name := range strings.FieldsSeq(group.names) {
			if !slices.Contains(group.collectors, chosen) {
				ignore(name, "it has no meaning under "+string(chosen))
			}
		}
	}
	if chosen == UseParallel && !p.GC.ParallelOld {
		ignore("UseParallelOldGC", "UseParallelGC always compacts in parallel")
	}
	if chosen == UseCMS && !p.GC.ParNew {
		ignore("UseParNewGC", "UseConcMarkSweepGC always copies in parallel")
	}
}
