package sim

import (
	"slices"

	"github.com/weft-jvm/weft/jmm/weak"
	"github.com/weft-jvm/weft/stress/schedule"
)

// DefaultBudget is the number of steps after which a run is given up. A pass of a loop is one step.
const DefaultBudget = 20_000_000

// Plan says how to make a run. It has a policy, a schedule or both.
type Plan struct {
	Model weak.Model
	// Loose lets the policy stall threads past the deadlines of others.
	Loose bool
	// Tearing lets it tear stale reads of a long or a double.
	Tearing bool
	// Budget is by default DefaultBudget.
	Budget int
	// Number is for a program that varies its input from run to run.
	Number int

	Policy *schedule.Policy
	// Replay makes the decisions. If there is a policy too, that takes over once every departure has been made.
	Replay *schedule.Schedule
	Trace  Detail
}

// Detail is how much of a run is written down.
type Detail uint8

// The details.
const (
	NoTrace Detail = iota
	Events
	// Stacks adds the stack, with its local variables, to each event.
	Stacks
)

// Verdict is how a run ended.
type Verdict uint8

// The verdicts.
const (
	Finished Verdict = iota + 1
	Failed
	// Inconclusive is the verdict of a run that spent its budget, or waited too long for the world outside.
	Inconclusive
	Canceled
)

// FailureKind is a kind of failure.
type FailureKind string

// The kinds.
const (
	Exception    FailureKind = "exception"
	Deadlock     FailureKind = "deadlock"
	Livelock     FailureKind = "livelock"
	Exit         FailureKind = "exit"
	WrongOutcome FailureKind = "outcome"
)

// Failure is what went wrong in a run.
type Failure struct {
	Kind FailureKind
	// Message may have several lines.
	Message string
	// Signature tells this failure from others of its kind, as the place of an exception does.
	Signature string
}

// Race is a pair of accesses that nothing orders.
type Race struct {
	// Location is a field with its declaring class, or the type of an array.
	Location string `json:"location"`
	// First and Second say what each access did, and where.
	First  string `json:"first"`
	Second string `json:"second"`
}

// Result is the account of one run.
type Result struct {
	Verdict Verdict
	// Outcome is the standard output, unless the program has set another.
	Outcome string
	Stderr  string
	Failure Failure
	// Unfinished has a line for each thread of a run that spent its budget.
	Unfinished string
	// Schedule replays the run.
	Schedule schedule.Schedule
	// Races lists those at locations that this worker has not listed before.
	Races []Race
	// Choices counts the times that more than one thread could have gone on.
	Choices int
	// Preemptions counts those at which the running thread could have, and did not.
	Preemptions int
	Steps       int
	// ReliedOnTime says that a sleep or a short timeout ran out only after other threads had used the time.
	ReliedOnTime bool

	// Threads names the threads of the Trace.
	Threads []string
	Trace   []Event
}

func (w *Worker) conclude() *Result {
	r := &Result{
		Verdict: w.verdict, Outcome: string(w.streams.out.take()), Stderr: string(w.streams.err.take()), Failure: w.failure, Unfinished: w.unfinished,
		Schedule: schedule.Schedule{Origin: w.origin, Departures: slices.Clone(w.departures)},
		Races:    w.races, Choices: w.choices, Preemptions: w.preemptions, Steps: w.steps, ReliedOnTime: w.reliedOnTime,
	}
	if w.outcome != nil {
		r.Outcome = *w.outcome
	}
	if w.trace != nil {
		r.Trace = w.trace.events
		for _, a := range w.actors {
			r.Threads = append(r.Threads, a.name)
		}
	}
	return r
}
