package command

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/jit"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/vm/diag/perfdata"
	"github.com/weft-jvm/weft/vm/natives/lang"
)

// Counters samples a VM for jps and jstat. The VM does no work for it: it reads what the parts keep anyway.
type Counters struct {
	service   *Service
	sheet     perfdata.Sheet
	constants [][2]string
	heap      heap.Stats

	// The classes up to newest have been counted, since the number of unloaded ones became unloaded.
	newest              *core.Class
	classes, classBytes int
	unloaded            int
}

// NewCounters returns counters for one goroutine. attachable says whether tools may attach.
func (s *Service) NewCounters(attachable bool) *Counters {
	p := s.Parts
	return &Counters{service: s, constants: [][2]string{
		{"sun.rt.jvmCapabilities", map[bool]string{true: "1", false: "0"}[attachable] + strings.Repeat("0", 63)},
		{"sun.rt.javaCommand", s.javaCommand()},
		{"java.rt.vmArgs", s.vmArgs()},
		{"java.rt.vmFlags", ""}, // those of a .hotspotrc file, which weft does not read
		{"java.property.java.vm.name", lang.VMName},
		{"java.property.java.vm.vendor", "weft"},
		{"java.property.java.vm.version", lang.VMVersion(p.JDK)},
		{"java.property.java.vm.info", p.Flags.Current().Execution.String()},
		{"java.property.java.vm.specification.version", strconv.Itoa(p.JDK.Release)},
		{"java.property.java.version", p.JDK.Version},
		{"java.property.java.home", p.JDK.Home},
		{"java.property.java.class.path", s.startProperty("java.class.path")},
		{"sun.gc.generation.0.name", "new"},
		{"sun.gc.generation.0.space.0.name", "eden"},
		{"sun.gc.generation.0.space.1.name", "s0"},
		{"sun.gc.generation.0.space.2.name", "s1"},
		{"sun.gc.generation.1.name", "old"},
		{"sun.gc.generation.1.space.0.name", "old"},
		{"sun.gc.collector.0.name", p.Heap.Config().Collector.Names().Young},
		{"sun.gc.collector.1.name", p.Heap.Config().Collector.Names().Old},
	}}
}

// Sample returns the counters as they are now. The sheet lasts until the next call.
func (c *Counters) Sample() *perfdata.Sheet {
	defer c.service.Parts.Heap.ReadRecords().End()
	c.sheet.Reset()
	for _, pair := range c.constants {
		c.sheet.Text(pair[0], pair[1])
	}
	c.sheet.Number("sun.os.hrt.frequency", perfdata.Hertz, perfdata.Constant, int64(time.Second))
	c.time("sun.os.hrt.ticks", time.Since(c.service.Started))
	c.sheet.Number("sun.rt.createVmBeginTime", perfdata.Plain, perfdata.Constant, c.service.Started.UnixMilli())
	census := c.service.Parts.Threads.Census()
	c.count("java.threads.started", int(census.Started))
	c.level("java.threads.livePeak", census.Peak)
	c.sampleHeap()
	c.sampleClasses()
	c.sampleCompiler()
	for _, pair := range c.service.shared.allTexts() {
		c.sheet.Text(pair[0], pair[1])
	}
	return &c.sheet
}

func (c *Counters) time(name string, d time.Duration) {
	c.sheet.Number(name, perfdata.Ticks, perfdata.Monotonic, int64(d))
}

func (c *Counters) count(name string, n int) {
	c.sheet.Number(name, perfdata.Events, perfdata.Monotonic, int64(n))
}

func (c *Counters) size(name string, n int) {
	c.sheet.Number(name, perfdata.Bytes, perfdata.Variable, int64(n))
}

func (c *Counters) level(name string, n int) {
	c.sheet.Number(name, perfdata.Plain, perfdata.Variable, int64(n))
}

func (c *Counters) space(prefix string, u heap.Usage, least int) {
	c.size(prefix+"used", u.Used)
	c.size(prefix+"capacity", u.Capacity)
	c.size(prefix+"minCapacity", least)
	c.size(prefix+"maxCapacity", u.Max)
}

// sampleHeap keeps the last figures during a pause, so as to show its cause without waiting for its end.
func (c *Counters) sampleHeap() {
	const causeRoom, none = 80, "No GC"
	h := c.service.Parts.Heap
	cause := h.Pausing()
	if cause == "" || c.heap.Max == 0 {
		c.heap = h.Stats()
	}
	s, config := &c.heap, h.Config()
	c.sheet.VariableText("sun.gc.cause", causeRoom, cmp.Or(cause, none))
	c.sheet.VariableText("sun.gc.lastCause", causeRoom, cmp.Or(s.LastCause, none))

	young := heap.Usage{Max: config.MaxYoungSize}
	for _, u := range [...]heap.Usage{s.Eden, s.Survivors[0], s.Survivors[1]} {
		young.Used, young.Capacity = young.Used+u.Used, young.Capacity+u.Capacity
	}
	c.space("sun.gc.generation.0.", young, config.MinYoungSize)
	c.space("sun.gc.generation.0.space.0.", s.Eden, 0)
	c.space("sun.gc.generation.0.space.1.", s.Survivors[0], 0)
	c.space("sun.gc.generation.0.space.2.", s.Survivors[1], 0)
	c.space("sun.gc.generation.1.", s.Old, 0)
	c.space("sun.gc.generation.1.space.0.", s.Old, 0)
	c.space("sun.gc.metaspace.", c.service.metaspace(), 0)
	c.space("sun.gc.compressedclassspace.", heap.Usage{}, 0) // class records lie among the other metadata

	c.level("sun.gc.policy.tenuringThreshold", s.TenuringAge)
	c.level("sun.gc.policy.maxTenuringThreshold", s.MaxTenuringAge)
	c.size("sun.gc.policy.desiredSurvivorSize", s.DesiredSurvivors)
	c.count("sun.gc.collector.0.invocations", s.YoungCollections)
	c.time("sun.gc.collector.0.time", s.YoungTime)
	c.count("sun.gc.collector.1.invocations", s.FullCollections)
	c.time("sun.gc.collector.1.time", s.FullTime)
	c.count("sun.gc.collector.2.invocations", s.CyclePauses)
	c.time("sun.gc.collector.2.time", s.CyclePauseTime)
}

func (c *Counters) sampleClasses() {
	l := c.service.Parts.Loader
	var unloadedBytes int
	c.service.Parts.Heap.Inspect(func() {
		var unloaded int
		if unloaded, unloadedBytes = l.Unloaded(); unloaded != c.unloaded {
			c.newest, c.classes, c.classBytes, c.unloaded = nil, unloaded, unloadedBytes, unloaded
		}
		var newest *core.Class
		for class := range l.Classes() {
			if newest = cmp.Or(newest, class); class == c.newest {
				break
			}
			if isDefined(class) {
				c.classes, c.classBytes = c.classes+1, c.classBytes+loader.MetadataSize(class)
			}
		}
		c.newest = newest
	})
	c.count("java.cls.unloadedClasses", c.unloaded)
	c.size("sun.cls.unloadedBytes", unloadedBytes)
	c.count("java.cls.loadedClasses", c.classes)
	c.size("sun.cls.loadedBytes", c.classBytes)
	c.time("sun.cls.time", l.DefiningTime())
	// No class is shared.
	for _, name := range [...]string{"java.cls.sharedLoadedClasses", "java.cls.sharedUnloadedClasses"} {
		c.count(name, 0)
	}
	for _, name := range [...]string{"sun.cls.sharedLoadedBytes", "sun.cls.sharedUnloadedBytes"} {
		c.size(name, 0)
	}
}

func (s *Service) compilerStats() jit.Stats {
	if s.Compiler == nil {
		return jit.Stats{}
	}
	return s.Compiler.Stats()
}

func (c *Counters) sampleCompiler() {
	s := c.service.compilerStats()
	c.count("sun.ci.totalCompiles", s.Compiled)
	c.count("sun.ci.totalBailouts", s.Refused+s.Faulted)
	c.count("sun.ci.totalInvalidates", s.Invalidated)
	c.time("java.ci.totalTime", s.Time)
	c.compilation("sun.ci.lastType", "sun.ci.lastMethod", s.LastCompiled)
	c.compilation("sun.ci.lastFailedType", "sun.ci.lastFailedMethod", s.LastFailed)
	bytecodes := 0
	if m := s.LastCompiled.Method; m != nil {
		bytecodes = int(m.Code.Len)
	}
	c.size("sun.ci.lastSize", bytecodes)
}

func (c *Counters) compilation(typeCounter, methodCounter string, code jit.Compilation) {
	const methodRoom, whole, fromLoop = 160, 1, 2
	kind, name := 0, ""
	if m := code.Method; m != nil {
		if kind, name = whole, m.Class.Get().Name.Get().String()+" "+m.Name.Get().String(); code.AtLoop {
			kind = fromLoop
		}
	}
	c.level(typeCounter, kind)
	c.sheet.VariableText(methodCounter, methodRoom, name)
}
