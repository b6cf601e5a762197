package stress

import (
	"context"
	"slices"
	"time"

	"github.com/weft-jvm/weft/stress/schedule"
	"github.com/weft-jvm/weft/stress/sim"
)

const (
	// shrinkTime bounds the shrinking of one failure, and rivalTime the search for simpler runs with it.
	shrinkTime, rivalTime = 15 * time.Second, time.Second
	// rivalRuns is how many runs that search makes under each assumption, and rivals how many it shrinks.
	rivalRuns, rivals = 300, 4
	shortChunk        = 2
)

// shrinker looks for the simplest run with the same failure.
type shrinker struct {
	worker   *sim.Worker
	plan     sim.Plan
	deadline time.Time
	ctx      context.Context
	failure  sim.Failure
	err      error
}

// cost orders runs by what they assume: first spurious events and stalls, then weak memory, then all else.
func cost(r *sim.Result) []int {
	var rare, weak int
	for _, d := range r.Schedule.Departures {
		if isRare(d) {
			rare++
		} else if isWeak(d) {
			weak++
		}
	}
	return []int{rare, weak, r.Preemptions, len(r.Schedule.Departures)}
}

func isRare(d schedule.Departure) bool {
	return d.Kind == schedule.Spurious || d.Kind == schedule.Stall
}

func isWeak(d schedule.Departure) bool {
	return d.Kind.IsWeak()
}

func (s *shrinker) hasTime() bool {
	return s.err == nil && s.ctx.Err() == nil && time.Now().Before(s.deadline)
}

// try returns the run of a plan if it has the failure, and else nil.
func (s *shrinker) try(plan sim.Plan) *sim.Result {
	if !s.hasTime() {
		return nil
	}
	r, err := s.worker.Run(plan)
	if s.err = err; err != nil || r.Verdict != sim.Failed || r.Failure.Kind != s.failure.Kind || r.Failure.Signature != s.failure.Signature {
		return nil
	}
	return r
}

// improve returns the run with other departures if that fails alike and is simpler, and else best.
func (s *shrinker) improve(best *sim.Result, departures []schedule.Departure) *sim.Result {
	plan := s.plan
	plan.Replay = &schedule.Schedule{Origin: best.Schedule.Origin, Departures: departures}
	if r := s.try(plan); r != nil && slices.Compare(cost(r), cost(best)) <= 0 {
		return r
	}
	return best
}

// shrink drops departures by delta debugging, and then makes the stale reads that are left less stale.
func (s *shrinker) shrink(best *sim.Result) *sim.Result {
	departures := func() []schedule.Departure { return slices.Clone(best.Schedule.Departures) }
	for _, kind := range []func(schedule.Departure) bool{isRare, isWeak} {
		if slices.ContainsFunc(best.Schedule.Departures, kind) {
			best = s.improve(best, slices.DeleteFunc(departures(), kind))
		}
	}
	for before := -1; before != len(best.Schedule.Departures); {
		before = len(best.Schedule.Departures)
		for chunk := before; chunk > 0 && s.hasTime(); chunk = min(chunk-1, (chunk+1)/2) {
			// A needless switch comes with the one back, so short chunks are tried at every position.
			stride := max(1, chunk-shortChunk)
			for end := len(best.Schedule.Departures); end > 0 && s.hasTime(); end = min(end-stride, len(best.Schedule.Departures)) {
				best = s.improve(best, slices.Delete(departures(), max(end-chunk, 0), end))
			}
		}
	}
	for i := 0; i < len(best.Schedule.Departures); i++ {
		if fresher := departures(); fresher[i].Kind == schedule.Stale && fresher[i].Value > 1 {
			fresher[i].Value = 1
			best = s.improve(best, fresher)
		}
	}
	return best
}

// challenge explores under a plan for other runs with the failure, and returns the simplest once shrunk.
func (s *shrinker) challenge(best *sim.Result, plan sim.Plan, seed uint64) *sim.Result {
	began, found := time.Now(), 0
	for run := 0; run < rivalRuns && found < rivals && time.Since(began) < rivalTime && slices.Max(cost(best)) > 0; run++ {
		plan.Policy = schedule.NewPolicy(seed+uint64(run), 0, best.Choices)
		if rival := s.try(plan); rival != nil {
			found++
			if rival = s.shrink(rival); slices.Compare(cost(rival), cost(best)) < 0 {
				best = rival
			}
		}
	}
	return best
}
