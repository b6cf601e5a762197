// Package races is --race: it connects the detector of package jmm/race to a VM, decides what to
// watch, and tells the user what was found.
//
// Invariants:
//   - The interpreter and compiled code apply the same probes, which policy.go chooses.
//   - Booting, linking and the JDK's class initialisers are silent: they neither race nor order anything.
//   - A race is reported only if the program, or library code that it called, made both accesses.
package races

import (
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/jmm/race"
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/native"
)

// Status is the exit status of a run that found a race.
const Status = 66

// Config is what the user has asked for.
type Config struct {
	Rules Rules
	// Log gets each race as it is found.
	Log io.Writer
}

// Watcher is the observer of a VM that detects races. It implements [race.Prober].
type Watcher struct {
	config   Config
	parts    *native.Parts
	detector *race.Detector

	// notes has a word for every eight bytes of the arena, in which to remember what was decided about the
	// class or the instruction there.
	notes core.Mapping
	sites sites

	lock sync.RWMutex
	// settled has the pairs of which there is nothing more to say.
	settled              map[pair]bool
	reported, suppressed map[string]bool
	races                []Race
	finished             bool
}

// New returns a watcher, which is to be a VM's observer and then attached to it.
func New(c Config) *Watcher {
	return &Watcher{
		config: c, sites: sites{numbers: map[place]race.Site{}, places: []*place{{}}},
		settled: map[pair]bool{}, reported: map[string]bool{}, suppressed: map[string]bool{},
	}
}

// Attach is called once a VM has its heap, which spans the given bytes, and before it has a thread.
func (w *Watcher) Attach(p *native.Parts, heapSpan int) (err error) {
	if w.notes, err = core.Map(core.ArenaSize / 2); err != nil {
		return err
	}
	if w.detector, err = race.New(heapSpan); err != nil {
		return errors.Join(err, w.notes.Unmap())
	}
	w.parts = p
	p.Heap.SetShadow(&w.detector.Shadow)
	p.Heap.AddWeakTable(collections{w.detector})
	p.Threads.AtBirth(func(t *threads.Thread) { w.detector.Add(&t.Gauge) })
	return nil
}

// Close releases the shadow, once the VM's threads have gone.
func (w *Watcher) Close() error {
	if w.parts == nil {
		return nil
	}
	return errors.Join(w.detector.Close(), w.notes.Unmap())
}

// Booting silences the main thread until the result is called.
func (w *Watcher) Booting(t *threads.Thread) (booted func()) {
	w.of(t).Begin(&race.Origin{Name: "main"})
	w.of(t).Silence(true)
	return w.of(t).Restore
}

func (w *Watcher) of(t *threads.Thread) *race.Thread { return w.detector.Thread(&t.Gauge) }

func (w *Watcher) note(record core.Offset) *atomic.Uint32 {
	return core.At[atomic.Uint32](w.notes.Start + core.Addr(record/8*4))
}

func (w *Watcher) nameOf(t *threads.Thread) string { return w.parts.ThreadName(t.Object) }

// collections tells the detector of each collection.
type collections struct{ detector *race.Detector }

func (c collections) BeforeCollection() { c.detector.Collecting() }

func (collections) Sweep(func(core.Ref) core.Ref) {}
