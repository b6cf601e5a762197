package flags

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Check is what a command line says of the concurrency checker.
type Check struct {
	Stress bool
	// Replay is a token.
	Replay             string
	Changed, FullTrace bool
	// Report is the path of a file.
	Report string

	Runs, Steps, Workers int
	Time                 time.Duration
	// Seed counts only if HasSeed is set.
	Seed          uint64
	HasSeed       bool
	Shard, Shards int
	// Memory is jmm, tso, sc or empty.
	Memory               string
	LooseTiming, Tearing bool

	// AllowedExceptions names the classes of the uncaught exceptions that fail no run.
	AllowedExceptions []string

	// Test is CLASS or CLASS#METHOD, and Linearizable a class. Either takes the place of a main class.
	Test, Linearizable string
	Operations         []string

	// given lists the options that only the checker has a use for, as far as they were given.
	given []string
}

// Simulates reports whether the program is to run under the checker's scheduler.
func (c *Check) Simulates() bool { return c.Stress || c.Replay != "" }

// checkOption is a row for an option that needs --stress or --replay.
func checkOption(name, value, help string, read func(c *Check, value string) error) option {
	syntax := joined
	if value == "" {
		syntax = bare
	}
	return option{name, syntax, value, help, false, func(p *parser, value string) error {
		p.Check.given = append(p.Check.given, strings.TrimSuffix(name, "="))
		return read(&p.Check, value)
	}}
}

var checkOptions = []option{
	{"--stress", bare, "", "run the program many times, under a controlled scheduler and a simulated memory; status 1 at the first failure", false,
		func(p *parser, _ string) error { return set(&p.Check.Stress, true) }},
	checkOption("--test=", "class[#method]", "check each JUnit 4, JUnit 5 or jcstress test of a class, in place of a main method",
		func(c *Check, s string) error { return setClass(&c.Test, s) }),
	checkOption("--linearizable=", "class", "generate concurrent calls on a class, and check them against the same class on one thread",
		func(c *Check, s string) error { return setClass(&c.Linearizable, s) }),
	checkOption("--ops=", "a,b", "with --linearizable: the methods to call; by default all that take and return simple values", (*Check).addOperations),
	checkOption("--runs=", "n", "stop after this many runs", func(c *Check, s string) error { return setNumber(&c.Runs, s, 1, math.MaxInt32) }),
	checkOption("--time=", "duration", "stop after this long, as in 30s or 5m; 10s unless --runs is given", (*Check).setTime),
	checkOption("--seed=", "n", "choose the schedules; by default at random", (*Check).setSeed),
	checkOption("--memory=", "jmm|tso|sc", "simulate all that Java allows (the default), only a processor's store buffers, or sequential consistency",
		func(c *Check, s string) error { return setChoice(&c.Memory, s, "jmm", "tso", "sc") }),
	checkOption("--timing=", "exact|loose", "with loose, also hold threads up until the sleeps and short timeouts of others have run out",
		func(c *Check, s string) error {
			c.LooseTiming = s == "loose"
			return setChoice(&s, s, "exact", "loose")
		}),
	checkOption("--tearing", "", "let a racy read of a plain long or double return the halves of two values, as a 32-bit JVM may",
		func(c *Check, _ string) error { return set(&c.Tearing, true) }),
	checkOption("--allow-exception=", "class", "let a thread die of this exception, or of a subclass, without failing the run; may be repeated",
		func(c *Check, s string) error {
			c.AllowedExceptions = append(c.AllowedExceptions, "")
			return setClass(&c.AllowedExceptions[len(c.AllowedExceptions)-1], s)
		}),
	checkOption("--shard=", "i/n", "make only the i-th of n shares of the runs; i counts from 0 or from 1", (*Check).setShard),
	checkOption("--workers=", "n", "the number of VMs that make runs; by default one for each core",
		func(c *Check, s string) error { return setNumber(&c.Workers, s, 1, 1024) }),
	checkOption("--steps=", "n", "give up a run as inconclusive after this many steps; by default 20000000",
		func(c *Check, s string) error { return setNumber(&c.Steps, s, 1, math.MaxInt32) }),
	{"--replay=", joined, "token", "repeat a run that --stress found", false, func(p *parser, token string) error {
		if token == "" {
			return errors.New("expected a token")
		}
		return set(&p.Check.Replay, token)
	}},
	checkOption("--changed", "", "with --replay: try the schedule on edited code, then explore near it", func(c *Check, _ string) error { return set(&c.Changed, true) }),
	checkOption("--trace=", "short|full", "with full, show every step of a failure, each with its stack and variables", func(c *Check, s string) error {
		c.FullTrace = s == "full"
		return setChoice(&s, s, "short", "full")
	}),
	checkOption("--report=", "file", "write the result: a page for .html, JUnit's format for .xml, and else JSON", func(c *Check, path string) error {
		if path == "" {
			return errors.New("expected the name of a file")
		}
		return set(&c.Report, path)
	}),
}

func setChoice(field *string, value string, choices ...string) error {
	if !slices.Contains(choices, value) {
		return fmt.Errorf("expected %s", strings.Join(choices, " or "))
	}
	return set(field, value)
}

func setClass(field *string, name string) error {
	if name == "" || name[0] == '#' || strings.Contains(strings.Split(name, "#")[0], " ") {
		return errors.New("expected the name of a class")
	}
	return set(field, name)
}

func (c *Check) addOperations(names string) error {
	if c.Operations = append(c.Operations, strings.Split(strings.ReplaceAll(names, " ", ""), ",")...); slices.Contains(c.Operations, "") {
		return errors.New("expected names of methods, with commas between them")
	}
	return nil
}

// needsNoMain reports whether the checker may have something else to run.
func (c *Check) needsNoMain() bool { return c.Test != "" || c.Linearizable != "" || c.Replay != "" }

func (c *Check) setTime(value string) (err error) {
	if c.Time, err = time.ParseDuration(value); err != nil || c.Time <= 0 {
		return errors.New("expected a duration with its unit, such as 30s or 5m")
	}
	return nil
}

func (c *Check) setSeed(value string) (err error) {
	if c.Seed, err = strconv.ParseUint(value, 10, 64); err != nil {
		return errors.New("expected a number that is not negative")
	}
	return set(&c.HasSeed, true)
}

func (c *Check) setShard(value string) error {
	index, count, _ := strings.Cut(value, "/")
	if setNumber(&c.Shards, count, 1, 1<<20) != nil || setNumber(&c.Shard, index, 0, c.Shards) != nil {
		return errors.New("expected i/n, with i no more than n")
	}
	return nil
}

// finishCheck refuses options that would do nothing, and enables assertions for the checker.
func (p *parser) finishCheck() error {
	c := &p.Check
	if c.Simulates() && p.Race.Enabled {
		p.Race.Enabled, p.Notes = false, append(p.Notes, "weft: warning: Ignoring --race; a stress run lists its races anyway")
	}
	for _, name := range c.given {
		switch {
		case name == "--changed" && c.Replay == "":
			return errors.New("--changed needs --replay")
		case name == "--tearing" && c.Memory != "" && c.Memory != "jmm":
			return errors.New("--tearing needs --memory=jmm")
		case name == "--ops" && c.Linearizable == "":
			return errors.New("--ops needs --linearizable")
		case name == "--test" && c.Linearizable != "":
			return errors.New("--test cannot be combined with --linearizable")
		case (name == "--test" || name == "--linearizable") && p.Main != "":
			return fmt.Errorf("%s takes the place of a main class, so %s is not wanted", name, p.Main)
		case name == "--report" && p.Race.Enabled:
		case !c.Simulates():
			return fmt.Errorf("%s needs --stress or --replay", name)
		case c.Replay != "" && slices.Contains([]string{"--memory", "--timing", "--steps"}, name):
			p.Notes = append(p.Notes, "weft: warning: Ignoring "+name+"; the token of --replay decides that")
		}
	}
	if c.Simulates() {
		p.define("weft.simulated", "true")
	}
	if c.Simulates() && !slices.ContainsFunc(p.VMArgs, func(arg string) bool { return arg == "-da" || arg == "-disableassertions" }) {
		p.Assertions.User = true
	}
	return nil
}
