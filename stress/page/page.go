// Package page writes the result of a check as one HTML file.
//
// Invariants:
//   - The page needs no other file, and has no script.
//   - Whatever a program prints or names is escaped by html/template, and stays text.
package page

import (
	_ "embed" // for the template
	"html/template"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/weft-jvm/weft/stress"
	"github.com/weft-jvm/weft/stress/suite"
	"github.com/weft-jvm/weft/vm/diag/style"
)

//go:embed page.html
var markup string

// Write writes the page.
func Write(w io.Writer, r *suite.Report) error {
	page, err := template.New("").Funcs(template.FuncMap{
		"base": func() template.CSS { return template.CSS(style.Base) }, "bars": bars, "rows": rows,
	}).Parse(markup)
	if err != nil {
		return err
	}
	return page.Execute(w, r)
}

// bar is a line of the histogram.
type bar struct {
	stress.Outcome
	// Share is of all runs that finished, and Length of the commonest outcome's. Both are percentages.
	Share  string
	Length float64
}

func bars(r *stress.Report) (bars []bar) {
	finished := r.Finished()
	for _, o := range r.Outcomes {
		share := strconv.FormatFloat(100*float64(o.Count)/float64(finished), 'g', 3, 64)
		o.Stdout = strings.TrimSuffix(o.Stdout, "\n")
		bars = append(bars, bar{o, share, 100 * float64(o.Count) / float64(r.Outcomes[0].Count)})
	}
	return bars
}

// row is a step of the timeline.
type row struct {
	stress.Step
	// Skipped counts the steps that are left out before it.
	Skipped int
	// IsMissed is set for a write that a stale read did not see, and Switches if another thread ran before.
	IsMissed, Switches bool
}

func rows(f stress.Failure) (rows []row) {
	for i, step := range f.Trace {
		r := row{Step: step, Skipped: step.Number - 1}
		if i > 0 {
			r.Skipped, r.Switches = r.Skipped-f.Trace[i-1].Number, f.Trace[i-1].Thread != step.Thread
		}
		r.IsMissed = slices.ContainsFunc(f.Trace, func(read stress.Step) bool { return read.Missed == step.Number })
		rows = append(rows, r)
	}
	return rows
}
