package linear

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"

	"go.uber.org/atomic"

	"github.com/weft-jvm/weft/stress"
	"github.com/weft-jvm/weft/stress/sim"
	"github.com/weft-jvm/weft/vm"
	"github.com/weft-jvm/weft/vm/native"
)

const (
	// scenarioRuns is how many schedules a generated scenario gets, and candidateRuns a simpler one.
	scenarioRuns, candidateRuns = 24, 100
	// recombinations is how many rearrangements of a scenario's calls are tried once no call can be dropped.
	recombinations = 60

	subjectPrefix = "linearizable "
)

// Checker checks one class.
type Checker struct {
	class string
	names []string
	seed  uint64

	// operations is known once a VM has loaded the class.
	operations atomic.Pointer[[]Operation]
	// fixed, once set, is the scenario of every run.
	fixed atomic.Pointer[Scenario]
	// test reproduces the latest failure.
	test atomic.String
}

// Check generates scenarios from the operations with the given names, or from the usual ones, and explores
// each for a few runs. It shrinks the first that fails.
func Check(ctx context.Context, c stress.Config, class string, operations []string) (*stress.Report, error) {
	k := &Checker{class: class, names: operations, seed: c.Seed}
	c.Target, c.Reduce = k.Target, k.reduce
	return k.Complete(stress.Check(ctx, c))
}

// CheckScenario explores one scenario.
func CheckScenario(ctx context.Context, c stress.Config, class string, s Scenario) (*stress.Report, error) {
	k := &Checker{class: class}
	k.fixed.Store(&s)
	c.Target, c.Subject = k.Target, k.subject()
	return k.Complete(stress.Check(ctx, c))
}

// FromSubject returns the checker for the subject of a token, or nil if the token is not this package's.
func FromSubject(subject string) (*Checker, error) {
	rest, found := strings.CutPrefix(subject, subjectPrefix)
	if !found {
		return nil, nil
	}
	class, text, _ := strings.Cut(rest, " ")
	s, err := ParseScenario(text)
	k := &Checker{class: class}
	k.fixed.Store(&s)
	return k, err
}

// Scenario returns the scenario of a checker that [FromSubject] has made.
func (k *Checker) Scenario() Scenario { return *k.fixed.Load() }

func (k *Checker) subject() string { return subjectPrefix + k.class + " " + k.fixed.Load().String() }

// Complete adds what only the checker knows to the report of a check or a replay of its target.
func (k *Checker) Complete(r *stress.Report, err error) (*stress.Report, error) {
	if err != nil {
		return nil, err
	}
	r.Program, r.Subject = k.class, ""
	for i := range r.Failures {
		if f := &r.Failures[i]; f.Kind == sim.WrongOutcome {
			f.Test = k.test.Load()
		} else {
			f.Message += "\nThe calls: " + k.fixed.Load().describe()
		}
	}
	return r, nil
}

// Target is a [sim.Target].
func (k *Checker) Target(e native.Env, _ *vm.Directed) (sim.Program, error) {
	s, err := newSubject(e, k.class)
	if err != nil {
		return nil, err
	}
	if scenario := k.fixed.Load(); scenario != nil {
		_, err = s.plan(*scenario)
	} else {
		var operations []Operation
		operations, err = choose(s.name, s.operations(), k.names)
		k.operations.Store(&operations)
	}
	s.onReject = func(h history, timed bool) { k.test.Store(javaTest(s.name, h, timed)) }
	return func(r sim.Run) error { return s.run(r, k.scenario(r.Number())) }, err
}

func (k *Checker) scenario(run int) Scenario {
	if s := k.fixed.Load(); s != nil {
		return *s
	}
	return generate(rand.New(rand.NewPCG(k.seed, uint64(run/scenarioRuns))), *k.operations.Load())
}

// reduce is a [stress.Reducer].
func (k *Checker) reduce(run int, fails func(runs int) bool) (string, error) {
	best, random := k.scenario(run), rand.New(rand.NewPCG(k.seed, 0))
	improve := func(candidates []Scenario, runs int) bool {
		for _, s := range candidates {
			if k.fixed.Store(&s); fails(runs * min(1, max(len(s.Threads)-1, 0))) {
				best = s
				return true
			}
		}
		return false
	}
	recombined := func() (candidates []Scenario) {
		for i := 0; i < recombinations && best.Calls() > 3; i++ {
			candidates = append(candidates, best.recombined(random, max(3, min(best.Calls()-1, 4+i%2))))
		}
		return candidates
	}
	for more := true; more; {
		more = improve(best.simpler(), candidateRuns) || improve(recombined(), scenarioRuns)
	}
	k.fixed.Store(&best)
	if len(best.Threads) < 2 {
		return "", fmt.Errorf("%s is no specification of itself: with no other thread, these calls wait for ever, "+
			"or give other results on a second object: %s. Choose other methods with --ops", k.class, best.describe())
	}
	return k.subject(), nil
}

// describe lists the calls for people.
func (s Scenario) describe() string {
	var lines []string
	parts := s.parts()
	for i, part := range parts {
		var calls []string
		for _, call := range part {
			name, _, _ := strings.Cut(call.Method, "(")
			calls = append(calls, name+"("+strings.ReplaceAll(strings.Trim(fmt.Sprint(call.Args), "[]"), " ", ", ")+")")
		}
		if len(calls) > 0 {
			lines = append(lines, partName(i, len(parts))+": "+strings.Join(calls, ", "))
		}
	}
	return strings.Join(lines, "; ")
}
