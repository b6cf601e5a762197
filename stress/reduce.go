package stress

import (
	"context"
	"time"

	"github.com/weft-jvm/weft/stress/schedule"
	"github.com/weft-jvm/weft/stress/sim"
)

// Reducer simplifies the input of a target that makes its own from [sim.Run.Number], once a run has failed.
// It gives the target one input after another. fails tries the last failing schedule on the present one,
// then so many others, and reports whether one failed in the same way. The reducer leaves the target with
// the last input that did, and returns the subject that stands for it.
type Reducer func(run int, fails func(runs int) bool) (subject string, err error)

// reduce simplifies the input of the failing run.
func (s *search) reduce(ctx context.Context) (err error) {
	shrinker := &shrinker{worker: s.finder, deadline: time.Now().Add(shrinkTime), ctx: ctx, failure: s.failed.Failure}
	tries := 0
	s.Subject, err = s.Reduce(s.run, func(runs int) bool {
		plan := sim.Plan{Model: s.Model, Loose: s.Loose, Tearing: s.Tearing, Budget: s.Budget, Replay: &s.failed.Schedule}
		failed := shrinker.try(plan)
		for plan.Replay = nil; failed == nil && runs > 0 && shrinker.hasTime(); runs-- {
			tries++
			plan.Policy = schedule.NewPolicy(s.Seed+uint64(tries), 0, s.failed.Choices)
			failed = shrinker.try(plan)
		}
		if failed != nil {
			s.failed = failed
		}
		return failed != nil
	})
	if shrinker.err != nil {
		return shrinker.err
	}
	return err
}
