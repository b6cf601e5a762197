package stress

import (
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"github.com/weft-jvm/weft/stress/sim"
)

// String is the report for people.
func (r *Report) String() string {
	var b strings.Builder
	if r.Divergence != "" {
		fmt.Fprintf(&b, "Schedule: %s.\n\n", r.Divergence)
	}
	for _, f := range r.Failures {
		b.WriteString(f.String() + "\n")
	}
	r.writeOutcomes(&b)
	r.writeRaces(&b)
	if r.Unfinished != "" && len(r.Failures) == 0 {
		fmt.Fprintf(&b, "When the first unfinished run was given up:%s\n\n", r.Unfinished)
	}
	b.WriteString(r.summary() + "\n")
	if r.ReliedOnTime && !r.Loose && len(r.Failures) == 0 {
		b.WriteString("These runs relied on a sleep or a timeout being long enough for other threads. To test that, add --timing=loose.\n")
	}
	if r.TouchesOutside {
		b.WriteString("The program writes outside java.io.tmpdir, opens sockets or starts processes, so its runs were made one at a time.\n")
	}
	return b.String()
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprint(n, " ", noun, "s")
}

func (r *Report) summary() string {
	verdict := "PASSED: no failure"
	switch {
	case len(r.Failures) > 0:
		verdict = "FAILED: " + string(r.Failures[0].Kind)
	case r.Interrupted:
		verdict = "INTERRUPTED: no failure"
	case r.Finished() == 0:
		verdict = "INCONCLUSIVE: no run finished"
	}
	text := fmt.Sprintf("%s in %s (%.1f s, memory %s, seed %d).", verdict, plural(r.Runs, "run"), r.Seconds, r.Memory, r.Seed)
	if r.Inconclusive > 0 {
		text += fmt.Sprintf(" %s did not finish: see --steps and --time.", plural(r.Inconclusive, "run"))
	}
	return text
}

func (r *Report) writeOutcomes(b *strings.Builder) {
	const mostListed, longest = 20, 100
	if len(r.Outcomes) == 0 || len(r.Failures) > 0 {
		return
	}
	fmt.Fprintf(b, "%s:\n", plural(len(r.Outcomes), "outcome"))
	for _, o := range r.Outcomes[:min(len(r.Outcomes), mostListed)] {
		text := strings.TrimSuffix(o.Stdout, "\n")
		if text == "" || strings.ContainsFunc(text, func(c rune) bool { return !strconv.IsPrint(c) }) {
			text = strconv.Quote(text)
		}
		if runes := []rune(text); len(runes) > longest {
			text = string(runes[:longest]) + "…"
		}
		fmt.Fprintf(b, "%10d  %s\n", o.Count, text)
	}
	if len(r.Outcomes) > mostListed {
		b.WriteString("            (--report lists the rest)\n")
	}
	b.WriteByte('\n')
}

func (r *Report) writeRaces(b *strings.Builder) {
	const mostListed = 8
	if len(r.Races) == 0 {
		return
	}
	fmt.Fprintf(b, "%s (a race by itself is no failure):\n", plural(len(r.Races), "data race"))
	for _, race := range r.Races[:min(len(r.Races), mostListed)] {
		fmt.Fprintf(b, "  %s\n      %s\n      %s\n", race.Location, race.First, race.Second)
	}
	if len(r.Races) > mostListed {
		b.WriteString("  (--report lists the rest)\n")
	}
	b.WriteByte('\n')
}

// String is the failure with its trace and its replay command.
func (f *Failure) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "Run %d fails", f.Run)
	if f.Kind == sim.Deadlock || f.Kind == sim.Livelock {
		fmt.Fprintf(&b, " with a %s; %s\n\n", f.Kind, f.Message)
	} else {
		fmt.Fprintf(&b, ":\n%s\n\n", f.Message)
	}
	for _, stream := range [...]struct{ name, text string }{{"standard output", f.Stdout}, {"standard error", f.Stderr}} {
		if lines := strings.Split(strings.TrimSuffix(stream.text, "\n"), "\n"); stream.text != "" {
			const lastLines = 20
			fmt.Fprintf(&b, "The end of its %s:\n  %s\n\n", stream.name, strings.Join(lines[max(0, len(lines)-lastLines):], "\n  "))
		}
	}
	if len(f.Trace) > 0 {
		fmt.Fprintf(&b, "The run, with %s and %s:\n\n", plural(f.Preemptions, "preemption"), plural(f.StaleReads, "stale read"))
		f.writeTrace(&b)
	}
	for _, need := range f.Needs {
		fmt.Fprintf(&b, "It %s.\n", need)
	}
	if f.Untried {
		b.WriteString("The check was interrupted before it could trace this run. A replay does that.\n")
	} else if !f.Replays {
		b.WriteString("It does NOT replay in a new VM: the program depends on something that weft does not control, such as a file or a socket.\n")
	}
	if f.Test != "" {
		fmt.Fprintf(&b, "\nAs a test:\n\n%s\n", f.Test)
	}
	if f.Command != "" {
		fmt.Fprintf(&b, "To replay it:\n  %s\n", f.Command)
	} else {
		fmt.Fprintf(&b, "To replay it, run the program with --replay=%s\n", f.Replay)
	}
	return b.String()
}

// writeTrace gives each thread a column. With many threads the columns are narrow, and a step runs on into the next.
func (f *Failure) writeTrace(b *strings.Builder) {
	const pageWidth, narrowest = 96, 12
	width := narrowest
	for _, step := range f.Trace {
		width = max(width, utf8.RuneCountInString(step.Text)+2)
	}
	width = max(narrowest, min(width, pageWidth/len(f.Threads)))
	table := tabwriter.NewWriter(b, 0, 0, 2, ' ', tabwriter.StripEscape)
	var text strings.Builder
	heading := ""
	for i, name := range f.Threads {
		heading = fmt.Sprintf("%-*s%s ", i*width, heading, name)
	}
	fmt.Fprintf(&text, "\t\t%s\n", strings.TrimSpace(heading))
	next := 1
	for _, step := range f.Trace {
		if step.Number > next {
			fmt.Fprintf(&text, "\t\t… %s\n", plural(step.Number-next, "step"))
		}
		next = step.Number + 1
		indent, line := strings.Repeat(" ", step.Thread*width), strings.Join(strings.Fields(step.Text), " ")
		if step.Kind == sim.StaleRead {
			line += fmt.Sprintf("  ← STALE: misses step %d", step.Missed)
		}
		fmt.Fprintf(&text, "%4d\t%s\t%s%s\n", step.Number, step.Source, indent, line)
		for _, frame := range step.Stack {
			fmt.Fprintf(&text, "\t\t%s    at %s\n", indent, frame)
		}
	}
	// The table writes to memory, which cannot fail.
	_, _ = table.Write([]byte(text.String()))
	_ = table.Flush()
	b.WriteByte('\n')
}
