package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core/flags"
	"github.com/weft-jvm/weft/jmm/weak"
	"github.com/weft-jvm/weft/stress"
	"github.com/weft-jvm/weft/stress/sim"
	"github.com/weft-jvm/weft/vm"
)

// statusUnusable is the exit status of a check that could not be made, as opposed to one that found a failure.
const statusUnusable = 2

// runCheck is the life of the process under --stress or --replay.
func runCheck(options *flags.Options, args []string) (status int, err error) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(200)
	}
	// The file is made first, so that a wrong path does not cost a whole search.
	var file *os.File
	if path := options.Check.Report; path != "" {
		if file, err = os.Create(path); err != nil {
			return statusUnusable, fmt.Errorf("cannot write the report: %w", err)
		}
		defer func() { err = errors.Join(err, file.Close()) }()
	}
	ctx, stop := signal.NotifyContext(context.Background(), unix.SIGINT, unix.SIGTERM)
	// A second Ctrl-C ends the process at once. One that comes with the first, as from timeout(1), does not.
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })
	defer refuseTools()()
	config := checkConfig(options, args)
	result, err := checkProgram(ctx, config)
	if config.Progress != nil {
		fmt.Fprint(os.Stderr, eraseLine)
	}
	if exit, gaveUp := errors.AsType[*sim.ExitError](err); gaveUp {
		fmt.Fprint(os.Stderr, exit.Message)
		return statusUnusable, nil
	} else if err != nil {
		return statusUnusable, err
	}
	if file != nil {
		if err := result.write(file); err != nil {
			return statusUnusable, fmt.Errorf("cannot write the report: %w", err)
		}
	}
	_, err = fmt.Print(result.text)
	return result.status, err
}

// checkProgram is checkSubject for a program that may have yet to be compiled.
func checkProgram(ctx context.Context, config stress.Config) (_ *verdict, err error) {
	if config.VM.Options.Launch != flags.LaunchSource {
		return checkSubject(ctx, config)
	}
	classes, err := os.MkdirTemp("", "weft-classes-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(classes)) }()
	if config.VM, err = stress.CompileSource(ctx, config.VM, classes); ctx.Err() != nil {
		return verdictOf(config.Interrupted()), nil
	} else if err != nil {
		return nil, err
	}
	return checkSubject(ctx, config)
}

func check(ctx context.Context, config stress.Config) (*stress.Report, error) {
	c := &config.VM.Options.Check
	if c.Replay == "" {
		return stress.Check(ctx, config)
	}
	token, err := stress.ParseToken(c.Replay)
	switch {
	case err != nil:
		return nil, err
	case c.Changed:
		return stress.ReplayChanged(ctx, config, token)
	default:
		return stress.Replay(ctx, config, token)
	}
}

func checkConfig(options *flags.Options, args []string) stress.Config {
	c := &options.Check
	model, _ := weak.ParseModel(c.Memory) // without the option, it is the zero model
	config := stress.Config{
		VM: vm.Config{Options: options}, Runs: c.Runs, Time: c.Time, Seed: c.Seed, Shard: c.Shard, Shards: c.Shards, Workers: c.Workers,
		Model: model, Loose: c.LooseTiming, Tearing: c.Tearing, Budget: c.Steps,
		Command: func(token string) string { return replayCommand(args, len(options.Args), token) },
	}
	if !c.HasSeed {
		config.Seed = rand.Uint64N(1_000_000)
	}
	if c.FullTrace {
		config.Trace = sim.Stacks
	}
	if _, err := unix.IoctlGetTermios(int(os.Stderr.Fd()), unix.TCGETS); err == nil {
		config.Progress = showProgress
	}
	return config
}

const eraseLine = "\r\x1b[K"

func showProgress(p stress.Progress) {
	fmt.Fprintf(os.Stderr, "%s%d runs, %.0f a second, %d distinct outcomes", eraseLine, p.Runs, float64(p.Runs)/p.Elapsed.Seconds(), p.Outcomes)
}

// replayCommand rewrites the command line to replay a token. Its last programArgs words are the program's own.
func replayCommand(args []string, programArgs int, token string) string {
	own := max(len(args)-programArgs, 0)
	searching := regexp.MustCompile(`^--(stress$|changed$|tearing$|(runs|time|seed|memory|timing|shard|workers|steps|replay|report|trace)=)`)
	words := slices.Concat([]string{os.Args[0], "--replay=" + token}, slices.DeleteFunc(slices.Clone(args[:own]), searching.MatchString), args[own:])
	harmless := regexp.MustCompile(`^[\w@%+=:,./-]+$`)
	for i, word := range words {
		if !harmless.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
