// Package stress finds, shrinks and replays concurrency bugs. [Check] runs a program many times, each
// time under another schedule and with a simulated memory; [Replay] repeats one of those runs.
//
// Invariants:
//   - Every run is one that Java allows, so a failure is the program's.
//   - A failure is replayed in a new VM before it is reported, and the report says if that did not work.
//   - A run that is given up is counted as inconclusive, never as a pass or a failure.
package stress

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/panjf2000/ants/v2"
	"go.uber.org/atomic"

	"github.com/weft-jvm/weft/jmm/weak"
	"github.com/weft-jvm/weft/loader/jdk"
	"github.com/weft-jvm/weft/stress/schedule"
	"github.com/weft-jvm/weft/stress/sim"
	"github.com/weft-jvm/weft/vm"
	"github.com/weft-jvm/weft/vm/native"
)

// DefaultTime is how long a check lasts if it is given no limit at all.
const DefaultTime = 10 * time.Second

// Config says what to check, and how hard. The zero value of each field is its default.
type Config struct {
	// VM has the options, which are needed, and the JDK.
	VM vm.Config
	// Target is by default the main method that the options name.
	Target sim.Target
	// Subject says which of a program's targets this is, such as a test or a scenario. Tokens carry it
	// verbatim, so that whoever replays one can rebuild the target from [Token.Subject].
	Subject string
	// Reduce, if not nil, is called before the schedule of a failure is shrunk.
	Reduce Reducer

	// The check ends at the first failure, or at either limit.
	Runs int
	Time time.Duration
	Seed uint64
	// Shard and Shards give the check every Shards-th run, from number Shard.
	Shard, Shards int
	// Workers is the number of VMs, by default one for each core.
	Workers int
	// Pool, if not nil, supplies the VMs and gets them back.
	Pool *Pool
	// Hasty asks only whether there is a failure. It is neither shrunk nor replayed, and has no trace.
	Hasty bool

	Model weak.Model
	Loose bool
	// Tearing lets a plain long or double be read as the halves of two values.
	Tearing bool
	// Budget is the most steps of one run.
	Budget int

	// Trace set to [sim.Stacks] asks for every step, each with its stack.
	Trace sim.Detail
	// Command, if not nil, returns the command line that replays a token.
	Command func(token string) string
	// Progress, if not nil, is called a few times a second, on another goroutine.
	Progress func(Progress)
}

// Progress is how far a check has come.
type Progress struct {
	Runs, Outcomes int
	Elapsed        time.Duration
}

// Main is the target that runs the main method which a VM's options name.
func Main(arguments []string) sim.Target {
	return func(e native.Env, machine *vm.Directed) (sim.Program, error) {
		class, err := machine.LoadMain(e)
		return func(r sim.Run) error { return vm.RunMain(r.Env, class, arguments) }, err
	}
}

func (c Config) withDefaults() (_ Config, err error) {
	if c.VM.JDK == nil {
		c.VM.JDK, err = jdk.Find()
	}
	if c.Target == nil {
		c.Target = Main(c.VM.Options.Args)
	}
	if c.Runs == 0 {
		c.Time = cmp.Or(c.Time, DefaultTime)
	}
	c.Shards, c.Workers = max(c.Shards, 1), cmp.Or(c.Workers, runtime.GOMAXPROCS(0))
	return c, err
}

func (c *Config) newWorker(canceled *atomic.Bool) (*sim.Worker, error) {
	return sim.NewWorker(sim.Config{VM: c.VM, Target: c.Target, Canceled: canceled})
}

// search is a check in progress.
type search struct {
	Config
	// near, if not nil, is a schedule with a part of which half of the runs begin.
	near *schedule.Schedule
	// over ends the runs in progress too, and closing lets them finish.
	over, closing atomic.Bool
	// alone is set once only the first worker may go on.
	alone  atomic.Bool
	issued atomic.Int64

	lock   sync.Mutex // guards the rest
	report *Report
	tally  map[string]int
	// finder is the worker that made the failing run, which is number run.
	finder *sim.Worker
	failed *sim.Result
	run    int
	err    error
	// hired counts the workers, and retired lists those that have made their last run.
	hired   int
	retired []*sim.Worker
	// closed is set once the report is final, although a worker may still be stuck.
	closed bool
}

// Check explores a program. If ctx ends first, the report covers the runs so far.
func Check(ctx context.Context, c Config) (*Report, error) { return explore(ctx, c, nil) }

func explore(ctx context.Context, c Config, near *schedule.Schedule) (_ *Report, err error) {
	if c, err = c.withDefaults(); err != nil {
		return nil, err
	}
	s := &search{Config: c, near: near, report: newReport(&c), tally: make(map[string]int)}
	defer context.AfterFunc(ctx, func() { s.over.Store(true) })()
	if s.Pool == nil {
		s.Pool = new(Pool)
		defer func() { err = errors.Join(err, s.Pool.Close()) }()
	}
	first, err := s.Pool.hire(&c, &s.over)
	if err != nil && ctx.Err() != nil {
		return c.Interrupted(), nil
	} else if err != nil {
		return nil, err
	}
	defer s.Pool.dismiss(s.supervise(first))
	if s.report.setOutcomes(s.tally); s.err != nil {
		return nil, s.err
	}
	s.report.Interrupted = ctx.Err() != nil
	if s.failed != nil {
		s.over.Store(ctx.Err() != nil)
		if s.Reduce != nil {
			if err := s.reduce(ctx); err != nil {
				return nil, err
			}
		}
		failure, err := s.investigate(ctx)
		if err != nil {
			return nil, err
		}
		s.report.Failures = append(s.report.Failures, *failure)
	}
	return s.report, nil
}

// soloRuns is how many runs the first worker makes by itself, to learn whether the program can have company.
const soloRuns = 8

// supervise runs the search, ends it at its time limit and reports progress. It returns the workers that can be
// used again: one that is stuck in a system call when the search is over is left behind.
func (s *search) supervise(first *sim.Worker) []*sim.Worker {
	const interval, grace, patience = 200 * time.Millisecond, 2 * time.Second, 3 * time.Second
	began, done := time.Now(), make(chan struct{})
	s.hired = 1
	go func() { s.work(first); close(done) }()
	ticks := time.NewTicker(interval)
	defer ticks.Stop()
	var limit <-chan time.Time
	if s.Time > 0 {
		limit = time.After(s.Time)
	}
	for overdue := time.Duration(0); overdue < patience; {
		select {
		case <-done:
			overdue = patience
		case <-limit:
			if s.closing.Swap(true) {
				s.over.Store(true)
			}
			limit = time.After(grace)
		case <-ticks.C:
			if s.over.Load() {
				overdue += interval
			} else if s.Progress != nil {
				s.lock.Lock()
				p := Progress{Runs: s.report.Runs, Outcomes: len(s.tally), Elapsed: time.Since(began)}
				s.lock.Unlock()
				s.Progress(p)
			}
		}
	}
	s.lock.Lock()
	defer s.lock.Unlock()
	s.closed = true
	s.report.Seconds, s.report.Workers, s.report.TouchesOutside = time.Since(began).Seconds(), s.hired, s.alone.Load()
	return s.retired
}

// work has the workers make the runs.
func (s *search) work(first *sim.Worker) {
	s.serve(first, soloRuns, true)
	var running sync.WaitGroup
	defer running.Wait()
	pool, err := ants.NewPool(s.Workers, ants.WithPanicHandler(func(cause any) { panic(cause) }))
	if err != nil {
		s.abort(err)
	} else {
		defer pool.Release()
	}
	for i := 1; i < s.Workers && s.wantsMore() && !s.alone.Load(); i++ {
		running.Add(1)
		if err := pool.Submit(func() { s.assist(); running.Done() }); err != nil {
			running.Done()
			s.abort(err)
		}
	}
	s.serve(first, -1, true)
	s.retire(first, 0)
}

// assist is the life of a worker other than the first.
func (s *search) assist() {
	w, err := s.Pool.hire(&s.Config, &s.over)
	if err != nil {
		s.abort(err)
		return
	}
	s.lock.Lock()
	s.hired++
	s.lock.Unlock()
	s.serve(w, -1, false)
	s.retire(w, 1)
}

// retire lists a worker at an index, or before it.
func (s *search) retire(w *sim.Worker, index int) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.closed {
		_ = w.Close() // nobody is left to tell
	} else {
		s.retired = slices.Insert(s.retired, min(index, len(s.retired)), w)
	}
}

func (s *search) wantsMore() bool {
	return !s.over.Load() && !s.closing.Load() && (s.Runs == 0 || s.issued.Load() < int64(s.Runs))
}

func (s *search) abort(err error) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if !s.over.Swap(true) && !s.closed {
		s.err = err
	}
}

// serve has a worker make count runs or, if that is negative, as many as are wanted.
func (s *search) serve(w *sim.Worker, count int, isFirst bool) {
	for choices := 0; count != 0 && s.wantsMore() && (isFirst || !s.alone.Load()); count-- {
		issued := int(s.issued.Inc())
		if s.Runs > 0 && issued > s.Runs {
			return
		}
		run := (issued-1)*s.Shards + s.Shard%s.Shards + 1
		result, err := w.Run(s.plan(run, choices))
		if err != nil {
			s.abort(err)
			return
		}
		if w.TouchesOutside() {
			s.alone.Store(true)
		}
		choices = max(choices*7/8, result.Choices)
		s.count(w, run, result)
	}
}

func (s *search) plan(run, choices int) sim.Plan {
	plan := sim.Plan{Number: run, Model: s.Model, Loose: s.Loose, Tearing: s.Tearing, Budget: s.Budget, Policy: schedule.NewPolicy(s.Seed, run, choices)}
	if s.near != nil && run%2 == 1 {
		plan.Replay = &schedule.Schedule{Origin: s.near.Origin, Departures: s.near.Departures[:run/2%(len(s.near.Departures)+1)]}
	}
	return plan
}

func (s *search) count(w *sim.Worker, run int, result *sim.Result) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.failed != nil || s.closed {
		return
	}
	s.report.count(result, s.tally)
	if result.Verdict == sim.Failed {
		s.finder, s.failed, s.run = w, result, run
		s.over.Store(true)
	}
}
