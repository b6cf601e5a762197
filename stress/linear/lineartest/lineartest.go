// Package lineartest checks Java classes for linearizability from Go tests, with rapid's generators and
// its shrinking.
package lineartest

import (
	"pgregory.net/rapid"

	"github.com/weft-jvm/weft/stress/linear"
)

// Runs is how many schedules [Property] gives a scenario.
const Runs = 100

// Calls generates calls of the given operations, with arguments from 0 to 2.
func Calls(operations []linear.Operation) *rapid.Generator[linear.Call] {
	return rapid.Custom(func(t *rapid.T) linear.Call {
		op := rapid.SampledFrom(operations).Draw(t, "operation")
		n := len(op.Parameters)
		return linear.Call{Method: op.String(), Args: rapid.SliceOfN(rapid.IntRange(0, 2), n, n).Draw(t, "arguments")}
	})
}

// Scenarios generates small scenarios of two or three threads.
func Scenarios(calls *rapid.Generator[linear.Call]) *rapid.Generator[linear.Scenario] {
	return rapid.Custom(func(t *rapid.T) linear.Scenario {
		return linear.Scenario{
			Before:  rapid.SliceOfN(calls, 0, 3).Draw(t, "before"),
			Threads: rapid.SliceOfN(rapid.SliceOfN(calls, 1, 3), 2, 3).Draw(t, "threads"),
			After:   rapid.SliceOfN(calls, 0, 3).Draw(t, "after"),
		}
	})
}

// Property returns, for [rapid.Check], the property that every scenario is linearizable.
func Property(s *linear.Session, scenarios *rapid.Generator[linear.Scenario]) func(*rapid.T) {
	return func(t *rapid.T) {
		if err := s.Try(scenarios.Draw(t, "scenario"), Runs); err != nil {
			// rapid keeps a smaller case only if it fails with the same message, and the results may differ.
			t.Log(err)
			t.Fatal("the scenario is not linearizable")
		}
	}
}
