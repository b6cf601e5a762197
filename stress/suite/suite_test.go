// These run whole test frameworks many times, which takes minutes under the race detector.
//go:build !race

package suite_test

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft-jvm/weft/core/flags"
	"github.com/weft-jvm/weft/internal/javatest"
	"github.com/weft-jvm/weft/stress"
	"github.com/weft-jvm/weft/stress/sim"
	"github.com/weft-jvm/weft/stress/suite"
	"github.com/weft-jvm/weft/vm"
)

var classes string

func TestMain(m *testing.M) {
	var err error
	if classes, err = os.MkdirTemp("", "weft-suite-test"); err == nil {
		err = errors.Join(javatest.Compile(classes, "testdata/*.java", "-g", "-cp", javatest.JUnit()),
			javatest.Compile(classes, "testdata/jcstress/*.java", "-g"))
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

func configOf(t *testing.T, classPath string, runs int) stress.Config {
	options, err := flags.Parse([]string{"--stress", "-cp", classPath, "--test=Any"}, func(string) (string, bool) { return "", false })
	require.NoError(t, err)
	return stress.Config{VM: vm.Config{Options: options}, Runs: runs, Seed: 1, Workers: 1}
}

func withJUnit(t *testing.T, runs int) stress.Config {
	return configOf(t, classes+":"+javatest.JUnit(), runs)
}

func check(t *testing.T, c stress.Config, selection string) (*suite.Report, map[string]suite.Result) {
	byName := map[string]suite.Result{}
	report, err := suite.Check(t.Context(), c, selection, func(r suite.Result) { byName[r.Name] = r })
	require.NoError(t, err)
	return report, byName
}

func verdicts(report *suite.Report) map[string]suite.Verdict {
	byName := map[string]suite.Verdict{}
	for _, test := range report.Tests {
		byName[test.Program] = test.Verdict()
	}
	return byName
}

func outcomes(r suite.Result) (texts []string) {
	for _, o := range r.Outcomes {
		texts = append(texts, o.Stdout)
	}
	return texts
}

func assertReplays(t *testing.T, c stress.Config, f stress.Failure) {
	token, err := stress.ParseToken(f.Replay)
	require.NoError(t, err)
	c.Target = suite.Target(token.Subject)
	report, err := suite.Complete(stress.Replay(t.Context(), c, token))
	require.NoError(t, err)
	require.Len(t, report.Failures, 1)
	assert.Equal(t, f.Message, report.Failures[0].Message)
}

func TestJUnit4(t *testing.T) {
	c := withJUnit(t, 20)
	report, tests := check(t, c, "Four")
	require.Equal(t, map[string]suite.Verdict{
		"Four#losesAnUpdate": suite.Failed, "Four#counts": suite.Passed, "Four#leavesAThreadAndThrows": suite.Passed,
		"Four#ignored": suite.Skipped, "Four#assumes": suite.Skipped,
	}, verdicts(report))
	assert.Equal(t, stress.StatusFailed, report.Status())
	f := tests["losesAnUpdate"].Failures[0]
	assert.Regexp(t, `\tat Four.losesAnUpdate\(Four.java:\d+\)$`, f.Message)
	assertReplays(t, c, f)

	var text bytes.Buffer
	require.NoError(t, report.WriteXML(&text))
	var parsed struct {
		Tests    int `xml:"tests,attr"`
		Failures int `xml:"failures,attr"`
		Skipped  int `xml:"skipped,attr"`
		Problems []struct {
			Message string `xml:"message,attr"`
			Text    string `xml:",chardata"`
		} `xml:"testcase>failure"`
	}
	require.NoError(t, xml.Unmarshal(text.Bytes(), &parsed))
	assert.Equal(t, []int{5, 1, 2}, []int{parsed.Tests, parsed.Failures, parsed.Skipped})
	require.Len(t, parsed.Problems, 1)
	assert.Contains(t, parsed.Problems[0].Message, "<count> & more expected:<2> but was:<1>")
	assert.Contains(t, parsed.Problems[0].Text, f.Replay)
}

func TestJUnit4RunnerDecidesWhatTheTestsAre(t *testing.T) {
	report, _ := check(t, withJUnit(t, 2), "Four.Each#isOne")
	assert.Equal(t, map[string]suite.Verdict{"Four$Each#isOne[0]": suite.Passed, "Four$Each#isOne[1]": suite.Failed}, verdicts(report))
}

func TestJUnit5(t *testing.T) {
	c := withJUnit(t, 12)
	report, tests := check(t, c, "Five")
	require.Equal(t, map[string]suite.Verdict{
		"Five#losesAnUpdate": suite.Failed, "Five#disabled": suite.Skipped, "Five$Inner#counts": suite.Passed,
	}, verdicts(report))
	f := tests["losesAnUpdate"].Failures[0]
	assert.Regexp(t, `(?s)expected: <2> but was: <1>.*\tat Five.losesAnUpdate\(Five.java:\d+\)$`, f.Message)
	assert.True(t, f.Replays)
}

func TestJUnit5LifecycleIsTheSameWithAndWithoutTheEngine(t *testing.T) {
	_, tests := check(t, withJUnit(t, 1), "Five.Lifecycle")
	for name, calls := range map[string]string{"inEngine": "ABCDEFG", "plain": "ABCDEFG", "assumes": "ABCEFG"} {
		require.Len(t, tests[name].Failures, 1, name)
		assert.Equal(t, calls, tests[name].Failures[0].Stderr, name)
	}
}

func TestJCStress(t *testing.T) {
	c := configOf(t, classes, 500)
	report, tests := check(t, c, "Litmus")
	assert.ElementsMatch(t, []string{"0, 0 (interesting)", "0, 1", "1, 0", "1, 1"}, outcomes(tests["Buffered"]))
	assert.ElementsMatch(t, []string{"TERMINATED", "STALE (interesting)"}, outcomes(tests["PlainFlag"]))
	assert.Equal(t, []stress.Outcome{{Stdout: "TERMINATED", Count: 500}}, tests["VolatileFlag"].Outcomes)
	require.Len(t, tests["Lost"].Failures, 1)
	f := tests["Lost"].Failures[0]
	assert.Equal(t, sim.WrongOutcome, f.Kind)
	assert.Equal(t, "The outcome 1, 0 is forbidden. An update is lost.", f.Message)
	assertReplays(t, c, f)
	assert.Equal(t, "Tests: 3 passed, 1 failed.\n  failed: Litmus#Lost\n", report.Summary())

	var text bytes.Buffer
	require.NoError(t, report.WriteJSON(&text))
	var whole stress.Report
	require.NoError(t, json.Unmarshal(text.Bytes(), &whole))
	assert.Equal(t, 1500+tests["Lost"].Runs, whole.Runs)
	assert.Equal(t, whole.Runs-1, whole.Finished())
	assert.Equal(t, f.Replay, whole.Failures[0].Replay)
}

func TestSelectionThatFindsNothingIsAnError(t *testing.T) {
	const apiOnly = ":/usr/share/java/junit-jupiter-api.jar"
	for _, c := range [][3]string{
		{classes, "Absent", "cannot find the class Absent"},
		{classes, "java.lang.String", "has no JUnit 4, JUnit 5 or jcstress tests"},
		{classes, "Litmus#Lots", "has no test Lots; it has Buffered, Lost, PlainFlag, VolatileFlag"},
		{classes, "Four", "JUnit 4 is not on the class path"},
		{classes + apiOnly, "Five", "add junit-platform-launcher to the class path"},
	} {
		_, err := suite.Find(configOf(t, c[0], 1).VM, c[1])
		assert.ErrorContains(t, err, c[2])
	}
}
