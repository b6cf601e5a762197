package heap

import (
	"time"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/logging"
	"github.com/weft-jvm/weft/threads"
)

// cycle is one concurrent collection of the old generation, under CMS and G1 alike. It marks a snapshot: what
// was reachable in its first pause, which promotes everything young, so that the snapshot is all old. The
// barrier shades each reference that the program overwrites, and what becomes old later counts as marked. The
// roots are therefore read once, and young collections need not know of the marking.
//
// The cycle's goroutine works only while it holds Heap.inspecting, so it stands still during every pause.
type cycle struct {
	*Heap
	id    int
	began time.Duration
	// aborted is set by a full collection, which takes over the marks.
	aborted bool
	done    chan struct{}
}

// concurrentPlan is a plan that has cycles.
type concurrentPlan interface {
	// runCycle is the body of a cycle's goroutine. Unless the cycle is aborted, it calls [cycle.end].
	runCycle(*cycle)
}

const (
	// fewShaded objects are left to the final pause.
	fewShaded = 256
	// markRounds bounds the rounds in which the marker tries to catch up with the barrier.
	markRounds = 8
	// The final pause goes back to concurrent marking if it finds more than remarkBudget of work, up to
	// remarkAttempts times.
	remarkBudget   = 2 * time.Millisecond
	remarkAttempts = 4
)

// CollectConcurrently runs a whole concurrent cycle and waits for it, or else a full collection if the collector
// has no cycles. t is as for [Heap.Collect].
func (h *Heap) CollectConcurrently(t *threads.Thread, cause string) error {
	if !h.config.Collector.IsConcurrent() {
		return h.Collect(t, cause)
	}
	for fresh := false; !fresh; {
		var awaited *cycle
		err := h.pause(t, cause, func(p pause) {
			if fresh = p.cycle == nil; fresh {
				p.wantsCycle = true
				p.young()
			}
			awaited = p.cycle
		})
		if err != nil || awaited == nil {
			return err
		}
		if wait := func() { <-awaited.done }; t == nil {
			wait()
		} else if err := t.Blocking(wait); err != nil {
			return err
		}
		fresh = fresh || h.gang.isClosed()
	}
	return nil
}

// beginCycle takes the snapshot. Nothing is young.
func (p pause) beginCycle(id int, plan concurrentPlan) {
	k := &cycle{Heap: p.Heap, id: id, began: p.now(), done: make(chan struct{})}
	if p.gang.start(func() {
		defer close(k.done)
		plan.runCycle(k)
	}) {
		p.cycle = k
		p.beginMarking(keepRecentSoft, true)
		p.setMarking(true)
	}
}

// abortCycle clears the marks and the shades of the cycle, if there is one.
func (p pause) abortCycle() {
	if p.cycle == nil {
		return
	}
	p.logf(logging.GC, p.cycle.id, "Concurrent Mark Abort")
	p.cycle.aborted, p.cycle = true, nil
	p.setMarking(false)
	p.takeShaded(p.tenuredEnd(), func(core.Ref) {})
	for _, s := range p.plan.tenured() {
		clear(p.marks.blocks(s))
	}
}

func (h *Heap) tenuredEnd() (end core.Ref) {
	for _, s := range h.plan.tenured() {
		end = max(end, s.top)
	}
	return end
}

// end is called in a pause, or in a step that holds the heap's lock.
func (k *cycle) end() {
	k.cycle = nil
	k.sizing.noteOldCollection(k.now(), k.now()-k.began)
	k.stats.Cycles++
}

func (k *cycle) isOver() bool { return k.aborted || k.interrupts.Load() >= closing }

func (k *cycle) isInterrupted() bool { return k.interrupts.Load() > 0 }

// phase repeats a step, which is short or heeds isInterrupted, until it reports true. It reports false if the
// cycle has been aborted.
func (k *cycle) phase(tag logging.Tag, title string, step func() (done bool)) bool {
	var start time.Duration
	for first, done, over := true, false, false; !done; first = false {
		k.Inspect(func() {
			if over = k.isOver(); over {
				return
			}
			if first {
				start = k.now()
				k.logf(tag, k.id, "%s", title)
			}
			done = step()
		})
		if over {
			return false
		}
	}
	k.logf(tag, k.id, "%s %.3fms", title, millis(k.now()-start))
	return true
}

// pause runs fn with the world stopped, and reports false if the cycle has been aborted instead.
func (k *cycle) pause(title string, fn func(pause)) (ran bool) {
	// Only a thread's poll can fail.
	_ = k.Heap.pause(nil, title, func(p pause) {
		if ran = !k.isOver(); ran {
			p.cyclePause(k.id, title, func() { fn(p) })
		}
	})
	return ran
}

// cyclePause logs and counts a pause that belongs to a cycle.
func (p pause) cyclePause(id int, title string, fn func()) {
	entry := p.logPause(id, title)
	p.notePools()
	fn()
	p.stats.CyclePauses++
	p.stats.CyclePauseTime += entry.end(false)
}

// mark runs the marking to its end, and then marked in the same pause. It reports false if the cycle has been aborted.
func (k *cycle) mark(tag logging.Tag, marked func(pause)) bool {
	m := &k.tracing
	for attempt, finished := 1, false; !finished; attempt++ {
		rounds := 0
		markStep := func() bool {
			m.workers, m.stop = k.config.ConcurrentWorkers, k.isInterrupted
			if m.drain(); !m.isDrained() {
				return false
			}
			k.lock.Lock()
			end := k.tenuredEnd()
			k.lock.Unlock()
			k.takeShaded(end, m.markers[0].keep)
			rounds++
			return len(m.lists[0].items) < fewShaded || rounds == markRounds
		}
		preclean := func() bool {
			k.references.preclean(m)
			return true
		}
		remark := func(p pause) {
			if finished = p.remark(attempt < remarkAttempts); finished {
				marked(p)
			}
		}
		if !k.phase(tag, "Concurrent Mark", markStep) || !k.phase(tag, "Concurrent Preclean", preclean) || !k.pause("Pause Remark", remark) {
			return false
		}
	}
	return true
}

// remark ends the marking and reports true, unless it may give up and finds much left to do.
func (p pause) remark(mayGiveUp bool) bool {
	m, deadline := &p.tracing, p.now()+remarkBudget
	m.workers, m.stop = p.config.Workers, func() bool { return mayGiveUp && p.now() > deadline }
	p.takeShaded(p.tenuredEnd(), m.markers[0].keep)
	if m.drain(); !m.isDrained() {
		return false
	}
	m.stop = nil
	p.warnWeakTables()
	p.references.process(m)
	p.interned.sweep(m.survivor, true)
	p.sweepWeakTables(m.survivor)
	p.setMarking(false)
	if p.config.Verify {
		p.mustHold("after the marking of", p.verify(true))
	}
	return true
}
