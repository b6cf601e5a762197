package stress_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft-jvm/weft/core/flags"
	"github.com/weft-jvm/weft/internal/javatest"
	"github.com/weft-jvm/weft/jmm/weak"
	"github.com/weft-jvm/weft/stress"
	"github.com/weft-jvm/weft/stress/sim"
	"github.com/weft-jvm/weft/vm"
	"github.com/weft-jvm/weft/vm/native"
)

// classes is where testdata is compiled to. The cases share one pool of VMs, whose program runs the chosen one.
var (
	classes, chosen string
	pool            stress.Pool
)

func TestMain(m *testing.M) {
	var err error
	if classes, err = os.MkdirTemp("", "weft-stress-test"); err == nil {
		err = javatest.Compile(classes, "testdata/*.java", "-g")
	}
	status := 1
	if err == nil {
		status, err = m.Run(), pool.Close()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		status = 1
	}
	_ = os.RemoveAll(classes)
	os.Exit(status)
}

func configOf(t *testing.T, args ...string) stress.Config {
	options, err := flags.Parse(append([]string{"--stress"}, args...), func(string) (string, bool) { return "", false })
	require.NoError(t, err)
	return stress.Config{VM: vm.Config{Options: options}, Runs: 200, Seed: 1, Workers: 1}
}

func caseOf(t *testing.T, name string) stress.Config {
	c := configOf(t, "-cp", classes, "Cases")
	chosen, c.Pool = name, &pool
	c.Target = func(e native.Env, machine *vm.Directed) (sim.Program, error) {
		class, err := machine.LoadMain(e)
		return func(r sim.Run) error { return vm.RunMain(r.Env, class, []string{chosen}) }, err
	}
	return c
}

func check(t *testing.T, c stress.Config) *stress.Report {
	report, err := stress.Check(t.Context(), c)
	require.NoError(t, err)
	return report
}

func outcomesOf(t *testing.T, c stress.Config) (outcomes []string) {
	report := check(t, c)
	require.Equal(t, c.Runs, report.Finished(), "%v", report)
	for _, o := range report.Outcomes {
		outcomes = append(outcomes, o.Stdout)
	}
	return outcomes
}

func failureOf(t *testing.T, c stress.Config) stress.Failure {
	report := check(t, c)
	require.Len(t, report.Failures, 1, "%v", report)
	assert.Equal(t, stress.StatusFailed, report.Status())
	return report.Failures[0]
}

func TestEachModelShowsItsOutcomesAndNoOthers(t *testing.T) {
	for _, c := range []struct {
		name     string
		model    weak.Model
		outcomes string
	}{
		{"storeBuffering", weak.SC, "0 1,1 0,1 1"}, {"storeBuffering", weak.TSO, "0 0,0 1,1 0,1 1"},
		{"releaseAndAcquire", weak.TSO, "0 0,0 1,1 0,1 1"},
		{"messagePassing", weak.TSO, "0 0,0 1,1 1"}, {"messagePassing", weak.JMM, "0 0,0 1,1 0,1 1"},
		{"loadBuffering", weak.TSO, "0 0,0 1,1 0"}, {"loadBuffering", weak.JMM, "0 0,0 1,1 0,1 1"},
		{"dependentStores", weak.JMM, "0 0"}, {"finalFields", weak.JMM, "none,1 1"},
	} {
		t.Run(c.name+" "+c.model.String(), func(t *testing.T) {
			config := caseOf(t, c.name)
			config.Model = c.model
			assert.ElementsMatch(t, strings.Split(c.outcomes, ","), outcomesOf(t, config))
		})
	}
}

func TestCorrectProgramsPass(t *testing.T) {
	for _, c := range [][2]string{
		{"finiteLoop", ""}, {"interrupts", "6"}, {"pollsClock", "true"}, {"pollsState", ""}, {"collects", "2 1 true"}, {"pipes", "1"},
		{"leavesNothingBehind", "0 Thread-0 null false\n0\ntrue\n1"}, {"awaitsCollection", ""}, {"hook", "7"},
		{"usesCaches", "1,5"},
	} {
		t.Run(c[0], func(t *testing.T) {
			config := caseOf(t, c[0])
			config.Runs = 12
			assert.Equal(t, []string{c[1]}, outcomesOf(t, config))
		})
	}
}

func TestLongCorrectProgramsPass(t *testing.T) {
	for name, outcome := range map[string]string{"wakesLate": "", "touchesMuch": "1"} {
		config := caseOf(t, name)
		config.Runs = 2
		assert.Equal(t, []string{outcome}, outcomesOf(t, config), name)
	}
}

func TestNativeMemoryIsFreedAfterEachRun(t *testing.T) {
	config := caseOf(t, "allocatesNatively")
	config.Runs = 5
	assert.Len(t, outcomesOf(t, config), 1)
}

func TestInitialiserThatReadsTheProgramsPropertyStaysInTheRun(t *testing.T) {
	config := configOf(t, "-cp", classes, "Cases", "setsPropertyFirst")
	config.Runs = 4
	assert.Equal(t, []string{"7"}, outcomesOf(t, config))
}

func TestBugsAreFoundShrunkAndReplayed(t *testing.T) {
	const sequential = "fails even under sequential consistency"
	for _, c := range []struct {
		name                    string
		kind                    sim.FailureKind
		message, needs          string
		preemptions, staleReads int
	}{
		{"lostUpdate", sim.Exception, "java.lang.AssertionError: lost", sequential, 1, 0},
		{"unsafePublication", sim.Exception, "AssertionError", "Cases.shared is not volatile, so it does not publish Box.loose", 1, 1},
		{"hoistedFlag", sim.Livelock, "keeps reading Cases.stop as false", "needs weak memory", 0, 1},
		{"lostNotify", sim.Deadlock, `"main" waits on Object#`, sequential, 1, 0},
		{"lockCycleBehindTimer", sim.Deadlock, `waits in ReentrantLock.lock, which "main" holds`, sequential, 1, 0},
		{"lostNotifyBehindHeartbeat", sim.Deadlock, "only periodic timers are left", sequential, 1, 0},
		{"lostNotifyBehindSchedulers", sim.Deadlock, "only periodic timers are left", sequential, 1, 0},
		{"pollsInVain", sim.Livelock, `"main" sleeps`, sequential, 0, 0},
		{"ifAroundWait", sim.Exception, "AssertionError", "needs a spurious event", 0, 0},
		{"exits", sim.Exit, "status 3", sequential, 1, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			config := caseOf(t, c.name)
			config.Runs = 2000
			f := failureOf(t, config)
			assert.Equal(t, c.kind, f.Kind)
			assert.Contains(t, f.Message, c.message)
			assert.Contains(t, strings.Join(f.Needs, "\n"), c.needs)
			assert.Equal(t, [2]int{c.preemptions, c.staleReads}, [2]int{f.Preemptions, f.StaleReads}, "%v", &f)
			assert.True(t, f.Replays)
			for _, step := range f.Trace {
				if step.Kind == sim.StaleRead {
					assert.Equal(t, sim.Write, f.Trace[step.Missed-1].Kind)
				}
			}
		})
	}
}

func TestLooseTimingFailsASleepAndNotALatch(t *testing.T) {
	config := caseOf(t, "sleepsThenAsserts")
	config.Runs = 40
	report := check(t, config)
	assert.Equal(t, stress.StatusPassed, report.Status())
	assert.Contains(t, report.String(), "--timing=loose")
	config.Loose = true
	assert.Contains(t, strings.Join(failureOf(t, config).Needs, "\n"), "depends on timing")

	config = caseOf(t, "awaitsLatch")
	for _, config.Loose = range []bool{false, true} {
		config.Runs = 60
		report = check(t, config)
		assert.Equal(t, stress.StatusPassed, report.Status(), "%v", report)
		assert.False(t, report.ReliedOnTime)
	}
}

func TestRunThatSpendsItsBudgetIsInconclusive(t *testing.T) {
	config := caseOf(t, "endless")
	config.Runs, config.Budget = 3, 1000
	report := check(t, config)
	assert.Equal(t, [3]int{3, 3, stress.StatusInconclusive}, [3]int{report.Runs, report.Inconclusive, report.Status()})
	assert.Contains(t, report.Unfinished, "\"main\" runs\n      at Cases.endless(")
}

func TestAThreadCanBeStarvedForManyTurns(t *testing.T) {
	config := caseOf(t, "starvedConsumer")
	config.Runs, config.Hasty = 1000, true
	assert.Equal(t, sim.Exception, failureOf(t, config).Kind)
}

func TestAnAllowedExceptionFailsNoRun(t *testing.T) {
	config := configOf(t, "--allow-exception=java.lang.RuntimeException", "-cp", classes, "Cases", "diesOnPurpose")
	config.Runs = 3
	assert.Equal(t, []string{"survived"}, outcomesOf(t, config))
}

func TestAnExceptionIsAskedForItsMessageAndItsCause(t *testing.T) {
	config := caseOf(t, "computesItsMessage")
	config.Hasty = true
	assert.Regexp(t, `\nCaused by: Cases\$\d+: computed\n\tat Cases.computesItsMessage`, failureOf(t, config).Message)
}

func TestTearingIsOptIn(t *testing.T) {
	config := caseOf(t, "tears")
	assert.Len(t, outcomesOf(t, config), 1)
	config.Tearing = true
	f := failureOf(t, config)
	assert.True(t, f.Replays)
	assert.Equal(t, []string{"needs tearing: Cases.wide is not volatile, so its two halves can be read apart"}, f.Needs)
}

func TestInterruptionEndsARunThatHasNoLoop(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	config := caseOf(t, "recurses")
	config.Progress = func(stress.Progress) { cancel() }
	report, err := stress.Check(ctx, config)
	require.NoError(t, err)
	assert.Equal(t, [2]int{1, stress.StatusInterrupted}, [2]int{report.Runs, report.Status()})
}

func TestInterruptionDuringTheBootStillGivesAReport(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	report, err := stress.Check(ctx, configOf(t, "-cp", classes, "Cases", "hook"))
	require.NoError(t, err)
	assert.Equal(t, stress.StatusInterrupted, report.Status())
}

func TestInterruptionKeepsTheRunsSoFar(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	config := caseOf(t, "storeBuffering")
	config.Runs, config.Workers = 1<<30, 2
	config.Progress = func(p stress.Progress) {
		if p.Runs > 50 {
			cancel()
		}
	}
	report, err := stress.Check(ctx, config)
	require.NoError(t, err)
	assert.Equal(t, stress.StatusInterrupted, report.Status())
	assert.Greater(t, report.Finished(), 50)
	assert.ElementsMatch(t, []string{"Cases.x", "Cases.y"}, []string{report.Races[0].Location, report.Races[1].Location})
}

func TestShardsMakeDifferentRuns(t *testing.T) {
	for shard := range 3 {
		config := caseOf(t, "lostUpdate")
		config.Shard, config.Shards, config.Hasty = shard, 3, true
		assert.Equal(t, shard, (failureOf(t, config).Run-1)%3)
	}
}

func TestProgramThatWritesElsewhereHasOneWorkerAndMayNotReplay(t *testing.T) {
	config := configOf(t, "-Dfolder="+t.TempDir(), "-cp", classes, "Cases", "writesElsewhere")
	config.Workers = 2
	report := check(t, config)
	require.Len(t, report.Failures, 1)
	assert.Equal(t, [2]int{1, 20}, [2]int{report.Workers, report.Failures[0].Run})
	assert.False(t, report.Failures[0].Replays)
	assert.Contains(t, report.String(), "does NOT replay")
}

func TestReplayAndItsRefusals(t *testing.T) {
	config := configOf(t, "-cp", classes, "Cases", "lostUpdate")
	found := failureOf(t, config)
	token, err := stress.ParseToken(found.Replay)
	require.NoError(t, err)

	config.Trace = sim.Stacks
	report, err := stress.Replay(t.Context(), config, token)
	require.NoError(t, err)
	require.Len(t, report.Failures, 1)
	assert.Equal(t, found.Replay, report.Failures[0].Replay)
	assert.Contains(t, report.String(), `  args = String[]#1`)
	var text bytes.Buffer
	require.NoError(t, report.WriteJSON(&text))
	var fields map[string]json.RawMessage
	require.NoError(t, json.Unmarshal(text.Bytes(), &fields))
	assert.Equal(t, "1 1 []", fmt.Sprintf("%s %s %s", fields["version"], fields["runs"], fields["outcomes"]))

	_, err = stress.Replay(t.Context(), configOf(t, "-cp", classes, "Cases", "exits"), token)
	assert.ErrorContains(t, err, "another program")

	source, err := os.ReadFile("testdata/Cases.java")
	require.NoError(t, err)
	edited := t.TempDir()
	source = bytes.ReplaceAll(source, []byte("() -> x++"), []byte("() -> { flag = true; synchronized (Cases.class) { x++; } }"))
	require.NoError(t, os.WriteFile(filepath.Join(edited, "Cases.java"), source, 0o600))
	require.NoError(t, javatest.Compile(edited, filepath.Join(edited, "*.java")))
	config = configOf(t, "-cp", edited, "Cases", "lostUpdate")
	_, err = stress.Replay(t.Context(), config, token)
	assert.ErrorContains(t, err, "--changed")
	config.Runs = 30
	report, err = stress.ReplayChanged(t.Context(), config, token)
	require.NoError(t, err)
	assert.Equal(t, 30, report.Finished())
	assert.Contains(t, report.Divergence, "diverges at choice 1 of 1")
}

func TestMissingMainClassIsAnError(t *testing.T) {
	_, err := stress.Check(t.Context(), configOf(t, "-cp", classes, "Absent"))
	assert.ErrorContains(t, err, "Could not find or load main class Absent")
}

func BenchmarkRun(b *testing.B) {
	options, err := flags.Parse([]string{"-cp", classes, "Litmus"}, os.LookupEnv)
	require.NoError(b, err)
	b.ReportAllocs()
	_, err = stress.Check(b.Context(), stress.Config{VM: vm.Config{Options: options}, Runs: b.N, Workers: 1})
	require.NoError(b, err)
}
