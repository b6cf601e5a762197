package stress

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.uber.org/atomic"

	"github.com/weft-jvm/weft/jmm/weak"
	"github.com/weft-jvm/weft/stress/schedule"
	"github.com/weft-jvm/weft/stress/sim"
)

// investigate shrinks the failing run, replays it in a new VM and explains it.
func (s *search) investigate(ctx context.Context) (*Failure, error) {
	if s.Hasty {
		token := s.newToken()
		token.Schedule = s.failed.Schedule
		return s.describe(s.failed, token, s.run, false), nil
	}
	const leastBudget = 100_000
	plan := sim.Plan{Model: s.Model, Loose: s.Loose, Tearing: s.Tearing, Budget: min(cmp.Or(s.Budget, sim.DefaultBudget), leastBudget+4*s.failed.Steps)}
	shrinker := &shrinker{worker: s.finder, plan: plan, deadline: time.Now().Add(shrinkTime), ctx: ctx, failure: s.failed.Failure}
	best := shrinker.shrink(s.failed)
	if slices.ContainsFunc(best.Schedule.Departures, isWeak) {
		strict := plan
		strict.Model = weak.SC
		best = shrinker.challenge(best, strict, s.Seed)
	}
	if best = shrinker.challenge(best, plan, s.Seed); shrinker.err != nil {
		return nil, shrinker.err
	}

	// An interruption leaves the replay a moment, which is enough unless the run is long.
	const grace = 2 * time.Second
	lenient, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })()
	token := s.newToken()
	for _, candidate := range []*sim.Result{best, s.failed} {
		token.Schedule = candidate.Schedule
		replayed, err := s.replay(lenient, token)
		if lenient.Err() != nil {
			token.classes = unknownClasses
			f := s.describe(candidate, token, s.run, false)
			f.Untried = true
			return f, nil
		} else if err != nil {
			return nil, err
		}
		if token.classes = replayed.classes; replayed.Failure.Kind == candidate.Failure.Kind {
			return s.describe(replayed.Result, token, s.run, true), nil
		}
	}
	return s.describe(s.failed, token, s.run, false), nil
}

func (c *Config) newToken() *Token {
	// A JDK without the file has the digest of nothing, which is no reason to give up a failure.
	release, _ := os.ReadFile(filepath.Join(c.VM.JDK.Home, "release"))
	version := slices.DeleteFunc(strings.Split(string(release), "\n"), func(line string) bool { return !strings.HasPrefix(line, "JAVA_VERSION=") })
	o := c.VM.Options
	return &Token{
		Subject: c.Subject, Model: c.Model, Loose: c.Loose, Budget: c.Budget,
		jdk: digest(strings.Join(version, "")), command: digest(fmt.Sprintf("%q %q", filepath.Base(o.Main), o.Args)),
	}
}

// replayed is the run of a token in a new VM.
type replayed struct {
	*sim.Result
	classes    uint32
	divergence string
}

func (c *Config) replay(ctx context.Context, token *Token) (_ *replayed, err error) {
	var canceled atomic.Bool
	defer context.AfterFunc(ctx, func() { canceled.Store(true) })()
	w, err := c.newWorker(&canceled)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, w.Close()) }()
	result, err := w.Run(sim.Plan{
		Model: token.Model, Loose: token.Loose, Budget: token.Budget, Replay: &token.Schedule, Trace: max(c.Trace, sim.Events),
	})
	if err != nil {
		return nil, err
	}
	r := &replayed{Result: result, classes: w.Fingerprint()}
	for i, d := range token.Departures {
		if !slices.Contains(result.Schedule.Departures, d) {
			r.divergence = describeDivergence(i, len(token.Departures), d, w.DescribeSite(d.Site))
			break
		}
	}
	return r, nil
}

func describeDivergence(index, count int, d schedule.Departure, site string) string {
	what := [schedule.KindCount]string{
		schedule.Switch: "switch of threads", schedule.Stale: "stale read", schedule.Sticky: "stale read", schedule.Hoist: "early write",
		schedule.Notify: "choice of a waiter", schedule.Spurious: "spurious event", schedule.Stall: "stall",
		schedule.Tear: "torn read",
	}[d.Kind]
	text := fmt.Sprintf("the run diverges at choice %d of %d: ", index+1, count)
	if site == "" {
		return text + "it no longer reaches the instruction of that " + what
	}
	return text + "the " + what + " at " + site + " can no longer happen"
}

// adopt takes over a token's settings, if it is meant for this program.
func (c Config) adopt(token *Token) (_ Config, err error) {
	c.Subject, c.Model, c.Loose, c.Budget = token.Subject, token.Model, token.Loose, token.Budget
	if c, err = c.withDefaults(); err != nil {
		return c, err
	}
	switch own := c.newToken(); {
	case own.jdk != token.jdk:
		return c, fmt.Errorf("the token was made on another version of the JDK than the one in %s", c.VM.JDK.Home)
	case own.command != token.command:
		return c, errors.New("the token is for another program, or for other arguments")
	default:
		return c, nil
	}
}

func (c *Config) reportReplay(ctx context.Context, token *Token) (*Report, *replayed, error) {
	began := time.Now()
	r, err := c.replay(ctx, token)
	if err != nil && ctx.Err() != nil {
		return c.Interrupted(), new(replayed), nil
	} else if err != nil {
		return nil, nil, err
	}
	report, tally := newReport(c), make(map[string]int)
	report.count(r.Result, tally)
	report.setOutcomes(tally)
	report.Seconds, report.Interrupted, report.Divergence = time.Since(began).Seconds(), ctx.Err() != nil, r.divergence
	if r.Verdict == sim.Failed {
		actual := *token
		actual.Schedule, actual.classes = r.Schedule, r.classes
		report.Failures = append(report.Failures, *c.describe(r.Result, &actual, 1, true))
	}
	return report, r, nil
}

// Replay repeats the run of a token, which overrides the settings of the simulation. It refuses a token
// for another program or JDK.
func Replay(ctx context.Context, c Config, token *Token) (*Report, error) {
	c, err := c.adopt(token)
	if err != nil {
		return nil, err
	}
	report, r, err := c.reportReplay(ctx, token)
	if err == nil && r.classes != token.classes && token.classes != unknownClasses && !report.Interrupted {
		return nil, errors.New("the program's classes have changed since the token was made; add --changed to try its schedule on them")
	}
	return report, err
}

// ReplayChanged tries the schedule of a token on a program that has been edited. If that passes, it
// explores, with half of the runs following the schedule for part of the way.
func ReplayChanged(ctx context.Context, c Config, token *Token) (*Report, error) {
	c, err := c.adopt(token)
	if err != nil {
		return nil, err
	}
	report, r, err := c.reportReplay(ctx, token)
	if err != nil || report.Interrupted || r.Verdict == sim.Failed {
		return report, err
	}
	if report, err = explore(ctx, c, &r.Schedule); err == nil {
		report.Divergence = cmp.Or(r.divergence, "the schedule still fits the program, and no longer fails")
	}
	return report, err
}
