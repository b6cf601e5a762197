package dump

import (
	"io"
	"slices"
	"time"

	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/diag/hang"
	"github.com/weft-jvm/weft/vm/diag/snapshot"
	"github.com/weft-jvm/weft/vm/native"
)

const (
	// watchPeriod is the time between two looks, unless that would stop the world for more than one
	// part in restRatio.
	watchPeriod = 100 * time.Millisecond
	restRatio   = 20
	// interruptGrace is how long a program has to break a cycle of joins and futures by itself.
	interruptGrace = 500 * time.Millisecond
)

// Watcher is --on-deadlock. It looks at the threads from outside, so no lock or wait pays for it.
type Watcher struct {
	Parts *native.Parts
	// Output receives the reports.
	Output io.Writer
	// Reported is called after each. Watching ends if it returns false.
	Reported func() bool
	// ExpectsSignal reports whether the program has a signal handler of its own, which is a way to be woken.
	ExpectsSignal func() bool

	// These describe the last look.
	hung     map[*threads.Thread]bool
	wasStill bool
	stopped  time.Duration
}

// Run watches until done is closed.
func (w *Watcher) Run(done <-chan struct{}) {
	registry, clock := w.Parts.Threads, w.Parts.Threads.Clock()
	due := make(chan struct{}, 1)
	timer := clock.AfterFunc(watchPeriod, func() { due <- struct{}{} })
	defer timer.Stop()
	var progress, progressed, looked int64
	for {
		select {
		case <-done:
			return
		case <-due:
		}
		now := clock.Nanos()
		if latest := registry.Progress(); latest != progress {
			progress, progressed = latest, now
		}
		// Once every wait is older than the grace, nothing changes until a thread runs.
		if time.Duration(looked-progressed) <= interruptGrace {
			if looked = now; w.look() && !w.Reported() {
				return
			}
		}
		timer.Reset(max(watchPeriod, restRatio*w.stopped))
	}
}

// look reports whether it has found something new.
func (w *Watcher) look() bool {
	defer w.Parts.Heap.ReadRecords().End()
	var hangs []hang.Hang
	var idle []*snapshot.Thread // in a standstill that is new, and that no firm hang explains
	clock := w.Parts.Threads.Clock()
	w.Parts.Threads.StopTheWorld(nil, "deadlock check", func(world *threads.World) {
		start := clock.Nanos()
		s := snapshot.Take(w.Parts, world)
		analysis := hang.Analyze(s)
		isStill := hang.Standstill(s) && !w.ExpectsSignal()
		hangs = analysis.Hangs(func(t *snapshot.Thread, escape hang.Escape) bool {
			return isStill || escape == hang.NoEscape || escape == hang.ByInterrupt && t.Waiting >= interruptGrace
		})
		if isStill && !w.wasStill && !slices.ContainsFunc(hangs, func(h hang.Hang) bool { return h.Escape != hang.ByDesign }) {
			idle = slices.DeleteFunc(slices.Clone(s.Threads), func(t *snapshot.Thread) bool { return hang.IsHousekeeping(s, t) })
		}
		for _, t := range idle {
			s.ReadStack(t)
		}
		for i := 0; isStill && i < len(hangs); i++ {
			hangs[i].Escape = hang.NoEscape // nobody is left to interrupt
		}
		w.wasStill, w.stopped = isStill, time.Duration(clock.Nanos()-start)
	})

	var p printer
	hung := make(map[*threads.Thread]bool)
	for _, h := range hangs {
		var members []*snapshot.Thread
		isNew := true
		for _, step := range h.Steps {
			members, isNew = append(members, step.Thread), isNew && !w.hung[step.Thread.VM]
			hung[step.Thread.VM] = true
		}
		if isNew {
			p.printf("weft: deadlock: %s\n", h.Kind)
			p.steps(h)
			p.stacks(slices.Compact(members))
		}
	}
	if w.hung = hung; len(idle) > 0 {
		p.printf("weft: deadlock: %s\n", standstill)
		p.stacks(idle)
	}
	if p.Len() == 0 {
		return false
	}
	_, _ = w.Output.Write(p.Bytes()) // there is nowhere else to say that this failed
	return true
}

func (p *printer) stacks(all []*snapshot.Thread) {
	for _, t := range all {
		p.printf("\n  %s #%d, %s for %.2fs:\n", snapshot.Quoted(t.Name), t.ID, activity(t), t.Waiting.Seconds())
		p.stack(t, "    ")
	}
	p.WriteByte('\n')
}
