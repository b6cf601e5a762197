package linear_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft-jvm/weft/core/flags"
	"github.com/weft-jvm/weft/internal/javatest"
	"github.com/weft-jvm/weft/internal/seeded"
	"github.com/weft-jvm/weft/jmm/weak"
	"github.com/weft-jvm/weft/stress"
	"github.com/weft-jvm/weft/stress/linear"
	"github.com/weft-jvm/weft/stress/linear/lineartest"
	"github.com/weft-jvm/weft/stress/sim"
	"github.com/weft-jvm/weft/vm"
)

var classes string

func TestMain(m *testing.M) {
	var err error
	if classes, err = os.MkdirTemp("", "weft-linear-test"); err == nil {
		err = javatest.Compile(classes, "testdata/*.java", "-g")
	}
	status := 1
	if err == nil {
		status = m.Run()
	} else {
		fmt.Fprintln(os.Stderr, err)
	}
	_ = os.RemoveAll(classes)
	os.Exit(status)
}

func configOf(t *testing.T, classPath, program string) stress.Config {
	options, err := flags.Parse([]string{"--stress", "-cp", classPath, program}, func(string) (string, bool) { return "", false })
	require.NoError(t, err)
	return stress.Config{VM: vm.Config{Options: options}, Runs: 5000, Seed: 1, Workers: 1}
}

func config(t *testing.T) stress.Config { return configOf(t, classes, "--linearizable=Any") }

func failureOf(t *testing.T, report *stress.Report, err error) stress.Failure {
	require.NoError(t, err)
	require.Len(t, report.Failures, 1)
	assert.True(t, report.Failures[0].Replays)
	return report.Failures[0]
}

// reproduce compiles and checks the test that a failure prints.
func reproduce(t *testing.T, f stress.Failure, model weak.Model) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "Reproducer.java"), []byte(f.Test), 0o600))
	require.NoError(t, javatest.Compile(dir, filepath.Join(dir, "*.java"), "-cp", classes), f.Test)
	c := configOf(t, dir+":"+classes, "Reproducer")
	c.Model = model
	report, err := stress.Check(t.Context(), c)
	assert.Contains(t, failureOf(t, report, err).Message, "no order of the calls gives")
}

func TestFaultsOfTheCollectionsShrinkToFourCallsAndReplay(t *testing.T) {
	for _, class := range []string{"java.util.HashMap", "java.util.ArrayDeque"} {
		t.Run(class, func(t *testing.T) {
			report, err := linear.Check(t.Context(), config(t), class, nil)
			f := failureOf(t, report, err)
			assert.Equal(t, sim.WrongOutcome, f.Kind)
			token, err := stress.ParseToken(f.Replay)
			require.NoError(t, err)
			checker, err := linear.FromSubject(token.Subject)
			require.NoError(t, err)
			assert.LessOrEqual(t, checker.Scenario().Calls(), 4, f.Message)

			c := config(t)
			c.Target = checker.Target
			report, err = checker.Complete(stress.Replay(t.Context(), c, token))
			again := failureOf(t, report, err)
			assert.Equal(t, f.Message, again.Message)
			assert.Equal(t, f.Test, again.Test)
		})
	}
}

func TestCorrectClassesPass(t *testing.T) {
	for class, operations := range map[string][]string{
		"java.util.concurrent.ConcurrentHashMap":   {"put", "get", "remove", "putIfAbsent"},
		"java.util.concurrent.LinkedBlockingQueue": {"offer", "poll", "peek"},
		"Subjects.Kinds": {"wide", "narrow", "text", "fresh", "self", "fails"},
	} {
		c := config(t)
		c.Runs = 300
		report, err := linear.Check(t.Context(), c, class, operations)
		require.NoError(t, err)
		assert.Equal(t, []stress.Outcome{{Stdout: "linearizable", Count: 300}}, report.Outcomes, "%v", report)
	}
}

func TestPrintedTestCompilesAndFails(t *testing.T) {
	report, err := linear.Check(t.Context(), config(t), "Subjects$Casts", nil)
	f := failureOf(t, report, err)
	assert.Contains(t, f.Message, "): 1.0")
	reproduce(t, f, weak.JMM)
}

func TestCallThatHasEndedMustComeFirst(t *testing.T) {
	scenario, err := linear.ParseScenario("|set|get|")
	require.NoError(t, err)
	report, err := linear.CheckScenario(t.Context(), config(t), "Subjects.Lagging", scenario)
	f := failureOf(t, report, err)
	assert.Contains(t, f.Message, "(set() on thread 1 ended before get() on thread 2 began)")
	reproduce(t, f, weak.SC)
}

func TestDeadlockNamesItsCalls(t *testing.T) {
	report, err := linear.Check(t.Context(), config(t), "Subjects.Deadlocks", nil)
	f := failureOf(t, report, err)
	assert.Equal(t, sim.Deadlock, f.Kind)
	assert.Regexp(t, `The calls: thread 1: (ab|ba)\(\); thread 2: (ab|ba)\(\)$`, f.Message)
}

func TestUnsuitableClassesAreRefused(t *testing.T) {
	for _, c := range []struct {
		class      string
		operations []string
		message    string
	}{
		{"no.Such", nil, "cannot find the class no.Such"},
		{"java.util.Map", nil, "is abstract"},
		{"java.util.concurrent.ArrayBlockingQueue", nil, "no constructor without parameters"},
		{"java.lang.Object", nil, "has no public method"},
		{"java.util.HashMap", []string{"putt"}, "has no public method putt"},
		{"java.util.concurrent.LinkedBlockingQueue", []string{"take"}, "wait for ever"},
		{"Subjects.Shared", nil, "other results on a second object"},
	} {
		_, err := linear.Check(t.Context(), config(t), c.class, c.operations)
		assert.ErrorContains(t, err, c.message)
	}
}

func open(t *testing.T, class string, operations ...string) *linear.Session {
	session, err := linear.Open(config(t), class, operations...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, session.Close()) })
	return session
}

func TestRapidScenariosPassOnAConcurrentQueue(t *testing.T) {
	session := open(t, "java.util.concurrent.ConcurrentLinkedQueue", "offer", "poll", "peek")
	seeded.Check(t, 10, lineartest.Property(session, lineartest.Scenarios(lineartest.Calls(session.Operations()))))
}

func TestRapidScenariosFailOnAList(t *testing.T) {
	session := open(t, "java.util.LinkedList", "offer", "poll", "size")
	scenarios := lineartest.Scenarios(lineartest.Calls(session.Operations()))
	var err error
	for seed := 0; seed < 20 && err == nil; seed++ {
		err = session.Try(scenarios.Example(seed), lineartest.Runs)
	}
	assert.ErrorContains(t, err, "No order of these calls on a new java.util.LinkedList")
}

func TestScenarioSurvivesItsText(t *testing.T) {
	scenarios := lineartest.Scenarios(lineartest.Calls([]linear.Operation{{Name: "size"}, {Name: "put", Parameters: []string{"int", "Object"}}}))
	seeded.Check(t, 200, func(t *rapid.T) {
		s := scenarios.Draw(t, "scenario")
		parsed, err := linear.ParseScenario(s.String())
		require.NoError(t, err)
		assert.Equal(t, s.String(), parsed.String())
		assert.Equal(t, s.Calls(), parsed.Calls())
		assert.Len(t, parsed.Threads, len(s.Threads))
	})
}
