package linear

import (
	"errors"

	"github.com/weft-jvm/weft/stress"
	"github.com/weft-jvm/weft/stress/schedule"
	"github.com/weft-jvm/weft/stress/sim"
)

// Session tries scenarios from a generator of the caller's on one VM, which boots once. One goroutine at a
// time may use it.
type Session struct {
	checker *Checker
	config  stress.Config
	worker  *sim.Worker
}

// Open boots a VM for a class. Of the configuration it uses the VM, the seed and the simulation's settings.
func Open(c stress.Config, class string, operations ...string) (*Session, error) {
	s := &Session{checker: &Checker{class: class, names: operations}, config: c}
	var err error
	if s.worker, err = sim.NewWorker(sim.Config{VM: c.VM, Target: s.checker.Target}); err != nil {
		return nil, err
	}
	return s, nil
}

// Operations lists those that were named, or the usual ones.
func (s *Session) Operations() []Operation { return *s.checker.operations.Load() }

// Try runs a scenario under so many schedules, and returns the first failure as an error. [CheckScenario]
// gives a trace and a token.
func (s *Session) Try(scenario Scenario, runs int) error {
	s.checker.fixed.Store(&scenario)
	for run, choices := 0, 0; run < runs; run++ {
		c := &s.config
		result, err := s.worker.Run(sim.Plan{Model: c.Model, Loose: c.Loose, Budget: c.Budget, Policy: schedule.NewPolicy(c.Seed, run, choices)})
		if err != nil {
			return err
		}
		if choices = max(choices, result.Choices); result.Verdict == sim.Failed {
			return errors.New(result.Failure.Message)
		} else if result.Verdict != sim.Finished {
			return errors.New("a run did not finish within its budget of steps: " + scenario.describe())
		}
	}
	return nil
}

// Close releases the VM.
func (s *Session) Close() error { return s.worker.Close() }
