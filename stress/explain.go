package stress

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft-jvm/weft/jmm/weak"
	"github.com/weft-jvm/weft/stress/schedule"
	"github.com/weft-jvm/weft/stress/sim"
)

const (
	// A short trace has its last lastSteps steps, and every departure with nearSteps on either side.
	lastSteps, nearSteps = 24, 4
)

// describe explains a failing run.
func (c *Config) describe(r *sim.Result, token *Token, run int, replays bool) *Failure {
	f := &Failure{
		Kind: r.Failure.Kind, Run: run, Message: r.Failure.Message, Needs: needs(r, token.Model), Replay: token.String(), Replays: replays,
		Preemptions: r.Preemptions, Stdout: r.Outcome, Stderr: r.Stderr, Threads: []string{},
	}
	if c.Command != nil {
		f.Command = c.Command(f.Replay)
	}
	for _, d := range r.Schedule.Departures {
		if d.Kind == schedule.Stale || d.Kind == schedule.Sticky {
			f.StaleReads++
		}
	}
	if f.Trace = relevantSteps(r.Trace, c.Trace == sim.Stacks); c.Trace != sim.Stacks {
		f.Trace = shorten(f.Trace)
	}
	var columns []int
	for _, step := range f.Trace {
		columns = append(columns, step.Thread)
	}
	slices.Sort(columns)
	columns = slices.Compact(columns)
	for _, thread := range columns {
		f.Threads = append(f.Threads, r.Threads[thread])
	}
	for i := range f.Trace {
		f.Trace[i].Thread = slices.Index(columns, f.Trace[i].Thread)
	}
	return f
}

// needs lists the assumptions of a run.
func needs(r *sim.Result, model weak.Model) (list []string) {
	add := func(format string, args ...any) {
		if need := fmt.Sprintf(format, args...); !slices.Contains(list, need) {
			list = append(list, need)
		}
	}
	memory := map[weak.Model]string{weak.JMM: "weak memory", weak.TSO: "a store buffer, as x86 has"}[model]
	for i, e := range r.Trace {
		switch e.Kind {
		case sim.StaleRead:
			if e.Torn {
				add("needs tearing: %s is not volatile, so its two halves can be read apart", e.Location)
			} else if carrier := carrierOf(r.Trace, i); carrier != "" && carrier != e.Location {
				add("needs %s: %s is not volatile, so it does not publish %s", memory, carrier, e.Location)
			} else {
				add("needs %s: %s is not accessed as volatile, so a read of it can be stale", memory, e.Location)
			}
		case sim.EarlyWrite:
			add("needs %s: %s is not volatile, so a compiler may write it early", memory, e.Location)
		case sim.Stall:
			add("depends on timing: a thread is slower than a sleep or a timeout allows for")
		case sim.Spurious:
			add("needs a spurious event, which Java allows: %s %s", r.Threads[e.Thread], e.Text)
		default:
		}
	}
	if !slices.ContainsFunc(r.Schedule.Departures, isWeak) {
		list = slices.Insert(list, 0, "fails even under sequential consistency")
	} else if len(list) == 0 {
		add("needs %s", memory)
	}
	return list
}

// carrierOf returns the location through which the thread of a stale read had last heard from the writer
// whose earlier write it missed, or "". Had that been volatile, the read would have been fresh.
func carrierOf(trace []sim.Event, stale int) string {
	reader, missed := trace[stale].Thread, trace[stale].Missed
	for read := stale - 1; read > missed; read-- {
		if e := trace[read]; e.Thread == reader && e.Kind == sim.Read && !e.Internal &&
			slices.ContainsFunc(trace[missed:read], func(w sim.Event) bool {
				return w.Kind == sim.Write && w.Subject == e.Subject && w.Thread == trace[missed].Thread
			}) {
			return e.Location
		}
	}
	return ""
}

func isDeparture(kind sim.EventKind) bool {
	return slices.Contains([]sim.EventKind{sim.Preemption, sim.StaleRead, sim.EarlyWrite, sim.Spurious, sim.Stall}, kind)
}

// sharedSubjects returns the locations and locks that two threads use, and that are not only read.
func sharedSubjects(trace []sim.Event) map[int]bool {
	first, several, changed := map[int]int{}, map[int]bool{}, map[int]bool{}
	for _, e := range trace {
		if user, used := first[e.Subject]; !used {
			first[e.Subject] = e.Thread
		} else if user != e.Thread {
			several[e.Subject] = true
		}
		changed[e.Subject] = changed[e.Subject] || e.Kind != sim.Read
	}
	for subject := range several {
		several[subject] = changed[subject]
	}
	return several
}

// relevantSteps keeps what the application does that other threads can notice. What trusted code does
// within one call becomes one step. With full set, accesses of the application that nobody shares stay too.
func relevantSteps(trace []sim.Event, full bool) []Step {
	shared, numbers, steps := sharedSubjects(trace), make([]int, len(trace)), []Step{}
	for i, e := range trace {
		step := Step{Number: len(steps) + 1, Thread: e.Thread, Kind: e.Kind, Text: e.Text, Source: e.Source, Stack: e.Stack}
		switch {
		case e.Kind == sim.StaleRead:
			step.Missed = numbers[e.Missed]
		case isDeparture(e.Kind), e.Kind == sim.End, e.Kind == sim.Thread:
		case e.Source == "" && (e.Internal || e.Subject == 0), e.Subject != 0 && !shared[e.Subject] && (!full || e.Within != ""):
			continue
		case e.Internal && strings.HasPrefix(e.Within, "Thread."):
			continue
		case e.Internal:
			step.Kind, step.Text = sim.Call, "calls "+e.Within
		}
		if e.Within != "" && (e.Subject != 0 || e.Kind == sim.Preemption) && step.Kind != sim.Call && !strings.HasPrefix(e.Within, "Atomic") {
			step.Text += " in " + e.Within
		}
		if last := len(steps) - 1; last < 0 || !repeats(steps[last], step) {
			steps = append(steps, step)
		}
		numbers[i] = len(steps)
	}
	return steps
}

func repeats(a, b Step) bool {
	return a.Thread == b.Thread && a.Text == b.Text && a.Source == b.Source && a.Missed == b.Missed && a.Kind == b.Kind
}

// shorten leaves out the steps that are far from the end, and from every departure.
func shorten(steps []Step) []Step {
	keep := make([]bool, len(steps))
	for i, step := range steps {
		if keep[i] = keep[i] || i >= len(steps)-lastSteps; step.Missed > 0 {
			keep[step.Missed-1] = true
		}
		for near := max(i-nearSteps, 0); isDeparture(step.Kind) && near < min(i+nearSteps+1, len(steps)); near++ {
			keep[near] = true
		}
	}
	return slices.DeleteFunc(steps, func(step Step) bool { return !keep[step.Number-1] })
}
