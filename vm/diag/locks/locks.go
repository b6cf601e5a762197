// Package locks shows what a program's locks do: the logs of biasing, inflation and safepoints, the
// trace of mark words, the statistics and the lock report. docs/locking.md describes them for users.
//
// Invariants:
//   - Nothing here exists, and nothing calls it, unless an option asks for it.
//   - It runs no Java code, allocates no object and never blocks or polls a Java thread.
//   - A tally belongs to the holder of one run token, and a track to its thread, so both stand still
//     while the world is stopped.
package locks

import (
	"io"
	"sync"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/logging"
	"github.com/weft-jvm/weft/monitor"
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/native"
)

// Config says what to observe.
type Config struct {
	// Log may be nil.
	Log *logging.Logger
	// Count asks for the figures behind [Observer.Report].
	Count bool
	// Traced names the classes whose instances' mark words are traced to Trace.
	Traced []string
	Trace  io.Writer
}

// Observer watches the locks of one VM. It implements [monitor.Observer].
type Observer struct {
	*vmView
	log     *logging.Logger
	tracer  *tracer  // nil unless something is traced
	profile *profile // nil unless counting
}

// New returns an observer for parts that have their Arena, Threads and Heap but no thread yet, or nil if the
// configuration needs none.
func New(parts *native.Parts, c Config) (o *Observer, err error) {
	if c.Log.Enabled(logging.Safepoint, logging.Info) {
		logSafepoints(parts.Threads, c.Log)
	}
	if !c.Observes() {
		return nil, nil
	}
	o = &Observer{vmView: newView(parts), log: c.Log}
	if len(c.Traced) > 0 {
		o.tracer = newTracer(o.vmView, c.Traced, c.Trace)
	}
	if c.Count {
		o.profile, err = newProfile(o.vmView)
	}
	return o, err
}

// Observes reports whether c asks for an observer.
func (c Config) Observes() bool {
	return c.Count || len(c.Traced) > 0 || c.Log.Enabled(logging.BiasedLocking, logging.Info) || c.Log.Enabled(logging.MonitorInflation, logging.Info)
}

// Close is called once no thread runs.
func (o *Observer) Close() error {
	if o == nil || o.profile == nil {
		return nil
	}
	return o.profile.counters.Unmap()
}

// Detail is how much the observer must be told.
func (o *Observer) Detail() monitor.Detail {
	switch {
	case o.tracer != nil:
		return monitor.Marks
	case o.profile != nil:
		return monitor.Acquisitions
	default:
		return monitor.SlowPaths
	}
}

// Follows implements [monitor.Observer].
func (o *Observer) Follows(obj core.Ref) bool { return o.tracer != nil && o.tracer.follows(obj) }

// Entering implements [monitor.Observer].
func (o *Observer) Entering(t *threads.Thread, obj core.Ref) core.LockSite {
	if o.profile == nil {
		return 0
	}
	tr := trackOf(t)
	tr.operation, tr.site = entering, o.profile.aimCounter(tr.tally, t, obj)
	return tr.site
}

// Entered implements [monitor.Observer].
func (o *Observer) Entered(t *threads.Thread, record *core.LockRecord, form monitor.Form) {
	if o.profile != nil {
		trackOf(t).tally.at(record.Site).acquisitions[form]++
	}
}

// CounterAt implements [monitor.Observer].
func (o *Observer) CounterAt(method *core.Method, bci int) int {
	if o.profile == nil {
		return 0
	}
	o.profile.sites.Lock()
	defer o.profile.sites.Unlock()
	return o.profile.sites.value.counterAt(position{method.ID(), int32(bci)})
}

// CounterOfRemoved implements [monitor.Observer].
func (o *Observer) CounterOfRemoved(method *core.Method, bci int, c *core.Class) int {
	class := lockClass{id: c.ID()}
	if c.Shape == core.ShapeMirror && method.IsStatic() && method.Access.Has(core.AccSynchronized) {
		class = lockClass{method.Class.Get().ID(), true}
	}
	o.profile.sites.Lock()
	defer o.profile.sites.Unlock()
	return o.profile.sites.value.counterOfRemoved(siteKey{position{method.ID(), int32(bci)}, class, entering})
}

// Released implements [monitor.Observer].
func (o *Observer) Released(t *threads.Thread, record core.LockRecord) {
	if o.profile != nil {
		trackOf(t).released(record)
	}
}

// Spun implements [monitor.Observer].
func (o *Observer) Spun(t *threads.Thread, won bool, pauses int) {
	if o.profile != nil {
		trackOf(t).spun(won, pauses)
	}
}

// Changed implements [monitor.Observer].
func (o *Observer) Changed(c monitor.Change) {
	if o.Follows(c.Object) {
		o.tracer.print(c)
	}
	if o.profile != nil {
		o.profile.count(c)
	}
	o.logChange(c)
}

// Bulk implements [monitor.Observer].
func (o *Observer) Bulk(t *threads.Thread, c *core.Class, cause monitor.Cause) {
	if o.profile != nil {
		o.profile.countBulk(t, c, cause)
	}
	o.logBulk(t, c, cause)
}

// guarded is a value and the lock that guards it.
type guarded[T any] struct {
	sync.Mutex
	value T
}
