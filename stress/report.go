package stress

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/weft-jvm/weft/stress/sim"
)

// ReportVersion changes when a field of a report goes, or comes to mean something else.
const ReportVersion = 1

// Report is the result of a check or a replay.
type Report struct {
	Version int    `json:"version"`
	Program string `json:"program"`
	Subject string `json:"subject,omitempty"`
	Memory  string `json:"memory"`
	Loose   bool   `json:"looseTiming"`
	Seed    uint64 `json:"seed"`
	Shard   string `json:"shard,omitempty"`
	Workers int    `json:"workers"`

	// Runs counts all runs, and Inconclusive those that were given up.
	Runs         int     `json:"runs"`
	Inconclusive int     `json:"inconclusive"`
	Seconds      float64 `json:"seconds"`
	Interrupted  bool    `json:"interrupted"`
	// Unfinished says what the threads of the first run that spent its budget were doing.
	Unfinished string `json:"unfinished,omitempty"`
	// ReliedOnTime says that some run passed while a sleep or a short timeout gave other threads time.
	ReliedOnTime bool `json:"reliedOnTime"`
	// TouchesOutside says that the program writes files or opens sockets, and so had one worker.
	TouchesOutside bool `json:"touchesOutside"`

	// Outcomes counts the runs that finished, commonest first. OtherOutcomes counts those with an outcome
	// beyond the first 10,000.
	Outcomes      []Outcome  `json:"outcomes"`
	OtherOutcomes int        `json:"otherOutcomes"`
	Failures      []Failure  `json:"failures"`
	Races         []sim.Race `json:"races"`
	// Divergence says where a schedule stopped fitting a program that has changed.
	Divergence string `json:"divergence,omitempty"`
}

// Outcome is what some runs printed, or what their target called their result.
type Outcome struct {
	Stdout string `json:"stdout"`
	Count  int    `json:"count"`
}

// Failure is a failing run.
type Failure struct {
	Kind    sim.FailureKind `json:"kind"`
	Run     int             `json:"run"`
	Message string          `json:"message"`
	// Needs lists what the run assumes beyond threads that take turns, or says that there is nothing.
	Needs []string `json:"needs"`
	// Replay is the token, and Command a command line that uses it.
	Replay  string `json:"replay"`
	Command string `json:"command,omitempty"`
	// Replays is false if the failure did not come again in a new VM.
	Replays bool `json:"replays"`
	// Untried says that the check was interrupted before it could tell.
	Untried bool `json:"untried,omitempty"`
	// Test is the source of a Java program with the same failure, if the scenario was generated.
	Test string `json:"test,omitempty"`

	Preemptions int `json:"preemptions"`
	StaleReads  int `json:"staleReads"`

	Stdout string `json:"stdout"`
	Stderr string `json:"stderr"`
	// Threads names the columns of the Trace.
	Threads []string `json:"threads"`
	Trace   []Step   `json:"trace"`
}

// Step is a row of a trace.
type Step struct {
	// Number counts from one. Steps that are left out have numbers too.
	Number int `json:"number"`
	// Thread is an index in [Failure.Threads].
	Thread int           `json:"thread"`
	Kind   sim.EventKind `json:"kind"`
	Text   string        `json:"text"`
	Source string        `json:"source,omitempty"`
	// Missed is, for a stale read, the Number of the write that it did not see.
	Missed int      `json:"missed,omitempty"`
	Stack  []string `json:"stack,omitempty"`
}

func newReport(c *Config) *Report {
	r := &Report{
		Version: ReportVersion, Program: c.VM.Options.Main, Subject: c.Subject, Memory: c.Model.String(), Loose: c.Loose, Seed: c.Seed,
		Workers: 1, Outcomes: []Outcome{}, Failures: []Failure{}, Races: []sim.Race{},
	}
	if c.Shards > 1 {
		r.Shard = fmt.Sprint(c.Shard, "/", c.Shards)
	}
	return r
}

// Interrupted returns the report of a check that was interrupted before its first run.
func (c *Config) Interrupted() *Report {
	r := newReport(c)
	r.Interrupted = true
	return r
}

// count adds a run. tally counts the outcomes.
func (r *Report) count(result *sim.Result, tally map[string]int) {
	const mostOutcomes, longestOutcome = 10_000, 16 << 10
	if result.Verdict == sim.Canceled && r.Runs > 0 {
		return // the others have been judged, and this one was only cut off
	}
	r.Runs++
	for _, race := range result.Races {
		if !slices.ContainsFunc(r.Races, func(known sim.Race) bool { return known.Location == race.Location }) {
			r.Races = append(r.Races, race)
		}
	}
	outcome := result.Outcome
	if len(outcome) > longestOutcome {
		outcome = fmt.Sprintf("%s… (%d bytes, digest %08x)\n", outcome[:longestOutcome], len(outcome), digest(outcome))
	}
	switch {
	case result.Verdict == sim.Failed:
	case result.Verdict != sim.Finished:
		r.Inconclusive++
		r.Unfinished = cmp.Or(r.Unfinished, result.Unfinished)
	case len(tally) < mostOutcomes || tally[outcome] > 0:
		tally[outcome]++
	default:
		r.OtherOutcomes++
	}
	r.ReliedOnTime = r.ReliedOnTime || result.Verdict == sim.Finished && result.ReliedOnTime
}

func (r *Report) setOutcomes(tally map[string]int) {
	for stdout, count := range tally {
		r.Outcomes = append(r.Outcomes, Outcome{stdout, count})
	}
	slices.SortFunc(r.Outcomes, func(a, b Outcome) int { return cmp.Or(b.Count-a.Count, strings.Compare(a.Stdout, b.Stdout)) })
}

// Finished counts the runs that came to their end without a failure.
func (r *Report) Finished() int {
	finished := r.OtherOutcomes
	for _, o := range r.Outcomes {
		finished += o.Count
	}
	return finished
}

// The exit statuses of a check.
const (
	StatusPassed       = 0
	StatusFailed       = 1
	StatusInconclusive = 3
	StatusInterrupted  = 130
)

// Status is the exit status that the report calls for.
func (r *Report) Status() int {
	switch {
	case len(r.Failures) > 0:
		return StatusFailed
	case r.Interrupted:
		return StatusInterrupted
	case r.Finished() == 0:
		return StatusInconclusive
	default:
		return StatusPassed
	}
}

// WriteJSON writes the report for programs.
func (r *Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r)
}
