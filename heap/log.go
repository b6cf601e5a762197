package heap

import (
	"fmt"
	"io"
	"time"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/logging"
)

// The log is in the format of HotSpot 17's, and for CMS of HotSpot 11's, which viewers parse.

func millis(d time.Duration) float64 { return d.Seconds() * 1000 }

func (h *Heap) logf(tag logging.Tag, id int, format string, args ...any) {
	if h.log.Load().Enabled(tag, logging.Info) {
		h.log.Load().Printf(tag, logging.Info, "GC(%d) %s", id, fmt.Sprintf(format, args...))
	}
}

// IsVerbose reports whether each collection has a line on standard output.
func (h *Heap) IsVerbose() bool { return h.log.Load().IsVerbose(logging.GC) }

// SetVerbose turns those lines on or off.
func (h *Heap) SetVerbose(on bool, standardOutput io.Writer) error {
	fresh, err := logging.Open(logging.Settings{}.WithGC("", false, false), standardOutput, nil)
	if err != nil {
		return err
	}
	level := logging.Off
	if on {
		level = logging.Info
	}
	h.log.CompareAndSwap(nil, fresh)
	h.log.Load().SetVerbose(logging.GC, level)
	return nil
}

func (h *Heap) logStart() {
	c, log := &h.config, h.log.Load()
	if log == nil {
		return
	}
	log.Printf(logging.GC, logging.Info, "Using %s", c.Collector.Names().Title)
	say := func(format string, args ...any) { log.Printf(logging.GCInit, logging.Info, format, args...) }
	say("CPUs: %d total, %[1]d available", h.registry.Cores())
	say("Compressed Oops: Enabled (32-bit)")
	if c.Collector == G1 {
		say("Heap Region Size: %s", sizeText(c.RegionSize))
	}
	say("Heap Initial Capacity: %s", sizeText(c.InitialSize))
	say("Heap Max Capacity: %s", sizeText(c.MaxSize))
	if c.Collector != Serial {
		say("Parallel Workers: %d", c.Workers)
	}
	if c.Collector.IsConcurrent() {
		say("Concurrent Workers: %d", c.ConcurrentWorkers)
	}
}

// logEntry is a pause that has begun.
type logEntry struct {
	pause        pause
	id           int
	title        string
	logged       bool
	start        time.Duration
	before       Stats
	metadata     Usage
	user, system time.Duration
}

func (p pause) logPause(id int, title string) logEntry {
	e := logEntry{pause: p, id: id, title: title, start: p.now()}
	if e.logged = p.log.Load() != nil; e.logged {
		p.logf(logging.GCStart, id, "%s", title)
		e.before, e.metadata = p.snapshot(), p.Metadata()
		e.user, e.system = processTimes()
	}
	return e
}

// end returns the length of the pause. withSpaces adds what became of each space.
func (e *logEntry) end(withSpaces bool) time.Duration {
	p := e.pause
	took := p.now() - e.start
	if !e.logged {
		return took
	}
	after := p.snapshot()
	if withSpaces {
		if p.config.Collector == G1 {
			e.logRegions(e.before.regions, after.regions)
		} else {
			e.logGenerations(&e.before, &after)
		}
		p.logf(logging.GCMetaspace, e.id, "Metaspace: %s NonClass: %[1]s Class: %s", change(e.metadata, p.Metadata()), change(Usage{}, Usage{}))
	}
	p.logf(logging.GC, e.id, "%s %dM->%dM(%dM) %.3fms", e.title, e.before.Used/mb, after.Used/mb, after.Committed/mb, millis(took))
	user, system := processTimes()
	p.logf(logging.GCCPU, e.id, "User=%.2fs Sys=%.2fs Real=%.2fs", (user - e.user).Seconds(), (system - e.system).Seconds(), took.Seconds())
	return took
}

func change(before, after Usage) string {
	return fmt.Sprintf("%dK(%dK)->%dK(%dK)", before.Used/kb, before.Capacity/kb, after.Used/kb, after.Capacity/kb)
}

func (e *logEntry) logGenerations(before, after *Stats) {
	p, names := e.pause, e.pause.config.Collector.Names()
	p.logf(logging.GCHeap, e.id, "%s: %s Eden: %s From: %s", names.loggedYoung,
		change(before.youngUsage(), after.youngUsage()), change(before.Eden, after.Eden), change(before.from(), after.from()))
	p.logf(logging.GCHeap, e.id, "%s: %s", names.loggedOld, change(before.Old, after.Old))
}

func (e *logEntry) logRegions(before, after regionCounts) {
	p := e.pause
	p.logf(logging.GCHeap, e.id, "Eden regions: %d->%d(%d)", before.of[edenRegion], after.of[edenRegion], after.edenTarget)
	p.logf(logging.GCHeap, e.id, "Survivor regions: %d->%d(%d)", before.of[survivorRegion], after.of[survivorRegion], before.survivorTarget)
	p.logf(logging.GCHeap, e.id, "Old regions: %d->%d", before.of[oldRegion], after.of[oldRegion])
	p.logf(logging.GCHeap, e.id, "Humongous regions: %d->%d",
		before.of[humongousRegion]+before.of[continuedRegion], after.of[humongousRegion]+after.of[continuedRegion])
}

// phase runs and logs a part of the newest collection.
func (p pause) phase(title string, fn func()) {
	start := p.now()
	fn()
	p.logf(logging.GCPhases, p.nextID-1, "%s %.3fms", title, millis(p.now()-start))
}

// adaptAgeing is [ageing.adapt], and logs the ages.
func (p pause) adaptAgeing(result *harvest, capacity int) {
	p.ageing.adapt(result, capacity)
	log, id := p.log.Load(), p.nextID-1
	if !log.Enabled(logging.GCAge, logging.Debug) {
		return
	}
	log.Printf(logging.GCAge, logging.Debug, "GC(%d) Desired survivor size %d bytes, new threshold %d (max threshold %d)",
		id, p.ageing.desired, p.ageing.threshold, *p.config.MaxTenuringAge)
	total := 0
	for age, size := range result.survived {
		if total += size; size > 0 {
			log.Printf(logging.GCAge, logging.Trace, "GC(%d) - age %3d: %10d bytes, %10d total", id, age, size, total)
		}
	}
}

// LogSummary logs the [Heap.Summary], as is done when a program ends.
func (h *Heap) LogSummary() {
	if log := h.log.Load(); log.Enabled(logging.GCHeapExit, logging.Info) {
		for _, line := range append([]string{"Heap"}, h.Summary()...) {
			log.Printf(logging.GCHeapExit, logging.Info, "%s", line)
		}
	}
}

// Summary describes the spaces, a line for each. It may be called like [Heap.Stats].
func (h *Heap) Summary() (lines []string) {
	s, c, names, at := h.Stats(), &h.config, h.config.Collector.Names(), h.config.addresses()
	say := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	bounds := func(start, used, size int) string {
		base := core.Addr(h.Memory) + core.Addr(start)
		return fmt.Sprintf("[0x%016x, 0x%016x, 0x%016x)", base, base+core.Addr(used), base+core.Addr(size))
	}
	generation := func(name string, u Usage, start, size int) {
		say(" %s total %dK, used %dK %s", name, u.Capacity/kb, u.Used/kb, bounds(start, u.Capacity, size))
	}
	space := func(name string, u Usage, start int) {
		say("%s %dK, %3d%% used %s", name, u.Capacity/kb, 100*u.Used/max(u.Capacity, 1), bounds(start, u.Used, u.Capacity))
	}
	if c.Collector == G1 {
		base, survivors := core.Addr(h.Memory)+core.Addr(at.old), s.regions.of[survivorRegion]
		young := survivors + s.regions.of[edenRegion]
		say(" garbage-first heap   total %dK, used %dK [0x%016x, 0x%016x)", s.Committed/kb, s.Used/kb, base, base+core.Addr(c.MaxSize))
		say("  region size %dK, %d young (%dK), %d survivors (%dK)", c.RegionSize/kb, young, young*c.RegionSize/kb, survivors, survivors*c.RegionSize/kb)
	} else {
		from := s.fromIndex()
		generation(names.youngGeneration, s.youngUsage(), at.eden, at.large-at.eden)
		space("  eden space", s.Eden, at.eden)
		space("  from space", s.Survivors[from], at.survivors[from])
		space("  to   space", s.Survivors[1-from], at.survivors[1-from])
		if generation(names.oldGeneration, s.Old, at.old, c.MaxSize); names.oldSpace != "" {
			space(names.oldSpace, s.Old, at.old)
		}
	}
	metadata := h.Metadata()
	say(" Metaspace       used %dK, committed %dK, reserved %dK", metadata.Used/kb, metadata.Capacity/kb, metadata.Max/kb)
	return lines
}
