package heap

import (
	"time"

	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
)

// idleWatch gives memory back once the program has stopped working. Its timer runs only from a collection or a
// large allocation until it has done so.
type idleWatch struct {
	timer *time.Timer
	armed bool
	// cpu and collections are as they were when the timer was set.
	cpu         time.Duration
	collections int
}

// A process is idle while it uses less than one part in idlePart of one processor.
const idlePart = 20

func (w *idleWatch) stop() {
	if w.timer != nil {
		w.timer.Stop()
	}
}

func processTimes() (user, system time.Duration) {
	var usage unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_SELF, &usage) // it fails only on a bad argument
	return time.Duration(usage.Utime.Nano()), time.Duration(usage.Stime.Nano())
}

func processTime() time.Duration {
	user, system := processTimes()
	return user + system
}

// watchForIdleness is called in a pause, or with the heap's lock.
func (h *Heap) watchForIdleness() {
	w := &h.idle
	if h.config.IdleDelay == 0 || w.armed {
		return
	}
	w.armed, w.cpu, w.collections = true, processTime(), h.collections()
	w.timer = time.AfterFunc(h.config.IdleDelay, func() { h.gang.start(h.shrinkIfIdle) })
}

func (h *Heap) shrinkIfIdle() {
	var idle bool
	h.readSpaces(func() {
		w := &h.idle
		if idle = h.collections() == w.collections && processTime()-w.cpu < h.config.IdleDelay/idlePart; !idle {
			w.armed = false
			h.watchForIdleness()
		}
	})
	if idle {
		h.Shrink()
	}
}

// Shrink collects, and returns to the system all memory that holds no object. The caller is a plain goroutine.
func (h *Heap) Shrink() {
	const cause = "Idle"
	// Only a thread's poll can fail.
	_ = h.CollectConcurrently(nil, cause)
	for more := true; more; {
		more = false
		_ = h.pause(nil, cause, func(p pause) {
			p.young() // which takes back the buffers of the threads that have run since
			if g, ok := h.plan.(*garbageFirst); ok && g.isMixing() {
				more = true
				return
			}
			if !h.config.NoAdaptiveSizing {
				p.sizing.young = h.config.MinYoungSize
			}
			p.plan.shrink(p)
			p.releaseSideTables()
			p.idle.armed = false
		})
	}
}

// releaseSideTables returns the pages of the tables that hold nothing between collections.
func (p pause) releaseSideTables() {
	if at := p.config.addresses(); p.cycle == nil {
		core.Mapping{Start: core.Addr(p.Memory) + core.Addr(at.marks), Size: at.end - at.marks}.Release()
	}
}
