//go:build !race

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft-jvm/weft/internal/javatest"
	"github.com/weft-jvm/weft/vm/diag/locks"
)

const (
	shapesSource = "testdata/locks/Shapes.java"
	hostileName  = "</script><img src=x onerror=\"document.title='hit'\"><!-- /*SCRIPT*/ é\n&amp;"
)

var compileShapes = sync.OnceValue(func() error { return javatest.Compile(filepath.Join(scratch, "locks"), shapesSource) })

// shapes returns the command that runs a scenario of Shapes.java with some options.
func shapes(t *testing.T, scenario string, options ...string) *exec.Cmd {
	require.NoError(t, compileShapes())
	return weft(t, slices.Concat(options, []string{"-cp", filepath.Join(scratch, "locks"), "Shapes"}, strings.Fields(scenario))...)
}

// shapesLine finds the line of Shapes.java that ends in a comment.
func shapesLine(t *testing.T, comment string) int {
	source, err := os.ReadFile(shapesSource)
	require.NoError(t, err)
	before, _, found := strings.Cut(string(source), "// "+comment+"\n")
	require.True(t, found, comment)
	return strings.Count(before, "\n") + 1
}

func lockStatistics(t *testing.T, scenario string, options ...string) map[string]int {
	r := finish(t, shapes(t, scenario, append(options, "-XX:+PrintBiasedLockingStatistics")...))
	require.Equal(t, result{stdout: r.stdout}, r)
	counts := map[string]int{}
	for _, match := range regexp.MustCompile(`(?m)^# (.*): (\d+)$`).FindAllStringSubmatch(r.stdout, -1) {
		counts[match[1]], _ = strconv.Atoi(match[2])
	}
	require.Len(t, counts, 16, r.stdout)
	return counts
}

func readLockReport(t *testing.T, command *exec.Cmd) (r locks.Report) {
	text, err := os.ReadFile(filepath.Join(command.Dir, "locks.json"))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &r))
	require.Equal(t, 1, r.Version)
	return r
}

func lockReport(t *testing.T, scenario string, options ...string) locks.Report {
	command := shapes(t, scenario, append(options, "--lock-report=locks.json")...)
	require.Equal(t, result{}, finish(t, command))
	return readLockReport(t, command)
}

func siteAtComment(t *testing.T, r locks.Report, comment string) locks.Site {
	line := shapesLine(t, comment)
	i := slices.IndexFunc(r.Sites, func(s locks.Site) bool {
		return s.Frame != nil && s.Frame.File == "Shapes.java" && s.Frame.Line == line
	})
	require.GreaterOrEqual(t, i, 0, "no site at %q", comment)
	return r.Sites[i]
}

func TestFlagsChooseTheFormOfEveryLock(t *testing.T) {
	t.Parallel()
	const biased, first, light, inflated = "biased lock entries", "anonymously biased lock entries", "fast path lock entries", "slow path lock entries"
	for option, want := range map[string]struct{ used, unused []string }{
		"-XX:+UseBiasedLocking":                 {[]string{biased, first}, nil},
		"-XX:-UseBiasedLocking":                 {[]string{light}, []string{biased, first}},
		"-XX:BiasedLockingStartupDelay=3600000": {[]string{light}, []string{biased, first}},
		"-XX:+UseHeavyMonitors":                 {[]string{inflated, "inflations"}, []string{biased, first, light}},
	} {
		counts := lockStatistics(t, "solo", option)
		for _, name := range want.used {
			assert.GreaterOrEqual(t, counts[name], 19_999, "%s: %s", option, name)
		}
		for _, name := range want.unused {
			assert.Zero(t, counts[name], "%s: %s", option, name)
		}
	}
}

func TestFlagsMoveTheBulkThresholds(t *testing.T) {
	t.Parallel()
	const rebias, revoke = "-XX:BiasedLockingBulkRebiasThreshold=", "-XX:BiasedLockingBulkRevokeThreshold="
	for options, want := range map[string]locks.Events{
		"":                                 {Revocations: 21, BulkRebiases: 2},
		rebias + "10":                      {Revocations: 11, BulkRebiases: 2},
		rebias + "500":                     {Revocations: 40, BulkRebiases: 1, BulkRevocations: 1},
		revoke + "21":                      {Revocations: 21, BulkRebiases: 2, BulkRevocations: 1},
		revoke + "1000 " + rebias + "1000": {Revocations: 100},
		"-XX:BiasedLockingDecayTime=1 -Xint " + rebias + "1 " + revoke + "2": {Revocations: 2, BulkRebiases: 2},
	} {
		want.Handshakes = want.Revocations
		assert.Equal(t, want, siteAtComment(t, lockReport(t, "handOver", strings.Fields(options)...), "use").Events, options)
	}
}

func TestFlagsChangeTheSpinning(t *testing.T) {
	t.Parallel()
	spins := func(options ...string) locks.Spins {
		site := siteAtComment(t, lockReport(t, "contend", append(options, "-Xint", "-XX:ActiveProcessorCount=2")...), "contender")
		assert.GreaterOrEqual(t, site.Blocked.Count, int64(20))
		return site.Spins
	}
	assert.Zero(t, spins("-XX:-UseSpinning"))
	assert.Zero(t, spins("-XX:PreBlockSpin=0"))
	// A request to poll may cut the odd spin short.
	for _, pauses := range []int64{100, 8000} {
		length := fmt.Sprint("-XX:PreBlockSpin=", pauses)
		fixed := spins(length, "-XX:-UseAdaptiveSpinning")
		assert.InDelta(t, 18*pauses, fixed.Pauses, float64(2*pauses))
		assert.InDelta(t, 18, fixed.Lost, 2)
		assert.InDelta(t, 4*pauses, spins(length).Pauses, float64(pauses), "halved at each loss, down to an eighth")
	}
	assert.Zero(t, lockStatistics(t, "contend", "-XX:-UseSpinning")["spin pauses"])
	assert.Positive(t, lockStatistics(t, "contend", "-XX:ActiveProcessorCount=2")["spins lost"])
}

func TestLockReportCountsAlikeInEveryMode(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"-Xint", "-Xbatch", "-Xcomp"} {
		r := lockReport(t, "solo", mode, "-XX:+VerifyCompiler", "-Dpassword=secret")
		site := siteAtComment(t, r, "use")
		assert.Equal(t, []string{"Shapes$Item", "synchronized", "use"}, []string{site.Class, site.Operation, site.Frame.Method})
		assert.EqualValues(t, 20_000, site.Acquisitions.Total(), mode)
		assert.EqualValues(t, 1, site.Acquisitions.FirstBiased, mode)
		local := r.Sites[slices.IndexFunc(r.Sites, func(s locks.Site) bool { return s.Class == "Shapes$Local" })].Acquisitions
		assert.EqualValues(t, 20_000, local.FirstBiased+local.Removed, mode)
		if mode != "-Xcomp" { // which compiles a caller before its callee has been decoded
			assert.Equal(t, mode == "-Xbatch", local.Removed > 10_000, mode)
		}
		assert.Equal(t, []string{mode, "-XX:+VerifyCompiler"}, r.Options)
	}
}

func TestLockReportNamesTheHolder(t *testing.T) {
	t.Parallel()
	r := lockReport(t, "contend")
	site := siteAtComment(t, r, "contender")
	assert.Equal(t, locks.Events{Revocations: 1, Handshakes: 1, Inflations: 1}, site.Events)
	require.Len(t, site.Holders, 1)
	assert.Equal(t, locks.Identity{ID: 1, Name: "main"}, site.Holders[0].Thread)
	assert.Equal(t, shapesLine(t, "holder"), site.Holders[0].Frame.Line)
	assert.InEpsilon(t, site.Blocked.Nanos, site.Holders[0].Nanos, 0.01)

	life := r.Timeline.Threads[slices.IndexFunc(r.Timeline.Threads, func(l locks.Life) bool { return l.Name == "contender" })]
	var blocked int64
	for _, span := range life.Spans {
		blocked += span[locks.Blocked]
	}
	assert.True(t, life.Ended)
	assert.GreaterOrEqual(t, blocked+1000, site.Blocked.Nanos, "all but rounding is in the timeline")
}

func TestLockReportCountsParksByBlockerAndCaller(t *testing.T) {
	t.Parallel()
	r := lockReport(t, "park")
	lock, latch := siteAtComment(t, r, "parks for a lock"), siteAtComment(t, r, "parks for a latch")
	assert.Equal(t, "java.util.concurrent.locks.ReentrantLock$NonfairSync", lock.Class)
	assert.Equal(t, []int64{1, 0}, []int64{lock.Blocked.Count, lock.Waiting.Count})
	assert.Equal(t, []locks.Holder{{Thread: locks.Identity{ID: 1, Name: "main"}, Nanos: lock.Blocked.Nanos}}, lock.Holders)
	assert.Equal(t, "java.util.concurrent.CountDownLatch$Sync", latch.Class)
	assert.Equal(t, []int64{0, 1}, []int64{latch.Blocked.Count, latch.Waiting.Count})
}

func TestLockReportIsWrittenAtEveryExit(t *testing.T) {
	t.Parallel()
	for scenario, status := range map[string]int{"exit": 3, "halt": 4, "throw": 1, "deadlock": 1} {
		command := shapes(t, scenario, "--lock-report=locks.json", "--on-deadlock=exit")
		assert.Equal(t, status, finish(t, command).status, scenario)
		r := readLockReport(t, command)
		assert.NotEmpty(t, r.Sites)
		assert.Equal(t, scenario == "deadlock", len(r.Deadlocks) == 1)
	}
	assert.Equal(t, result{stderr: "Error: --lock-report: open absent/locks.json: no such file or directory\n", status: 1},
		finish(t, shapes(t, "solo", "--lock-report=absent/locks.json")))
	assert.Equal(t, result{stderr: "weft: warning: --lock-report: write /dev/full: no space left on device\n"},
		finish(t, shapes(t, "solo", "--lock-report=/dev/full")))
	assert.True(t, json.Valid([]byte(finish(t, shapes(t, "solo", "--lock-report=/dev/stdout")).stdout)))
}

// interruptWhenStuck starts a command that deadlocks, presses Ctrl-C and returns the rest of its output.
func interruptWhenStuck(t *testing.T, command *exec.Cmd) *bufio.Scanner {
	stdout, err := command.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, command.Start())
	lines := bufio.NewScanner(stdout)
	require.True(t, lines.Scan())
	require.NoError(t, command.Process.Signal(os.Interrupt))
	return lines
}

func TestLockReportShowsADeadlockThatCtrlCCannotEnd(t *testing.T) {
	t.Parallel()
	command := shapes(t, "deadlock hook", "--lock-report=locks.json")
	require.True(t, interruptWhenStuck(t, command).Scan(), "the hook has started")
	require.NoError(t, command.Process.Kill())
	require.Error(t, command.Wait())

	r := readLockReport(t, command)
	require.Len(t, r.Deadlocks, 1)
	steps := r.Deadlocks[0].Steps
	require.Len(t, steps, 2)
	step := steps[slices.IndexFunc(steps, func(s locks.Step) bool { return s.Thread.Name == "second" })]
	assert.Equal(t, "Shapes$Gate", step.Lock)
	assert.Equal(t, hostileName, step.HeldBy[0].Thread.Name)
	assert.Equal(t, shapesLine(t, "first takes"), step.HeldBy[0].Frame.Line)

	holders := siteAtComment(t, r, "second waits").Holders
	require.Len(t, holders, 1, "a wait that goes on is counted")
	assert.Equal(t, step.HeldBy[0].Thread, holders[0].Thread)
	assert.Equal(t, step.HeldBy[0].Frame.Line, holders[0].Frame.Line)
}

func TestTraceShowsEachChangeOfAMark(t *testing.T) {
	t.Parallel()
	const (
		biased   = `{biased to "main" #1, epoch 0, age 0}`
		unlocked = `{unlocked, hash H, age 0}`
		light    = `{lightweight, held by "main" #1}`
		inflated = `{inflated, monitor N}`
	)
	at := func(method, comment string) string {
		return fmt.Sprintf(` by "main" #1 at Shapes.%s(Shapes.java:%d)`, method, shapesLine(t, comment))
	}
	want := strings.Join([]string{
		"enter: {biased to nobody, epoch 0, age 0} -> " + biased + at("use", "use"),
		"revoke own bias: " + biased + " -> {unlocked, age 0}" + at("life", "hash"),
		"hash: {unlocked, age 0} -> " + unlocked + at("life", "hash"),
		"enter: " + unlocked + " -> " + light + at("use", "use"),
		"exit: " + light + " -> " + unlocked + at("use", "used"),
		"enter: " + unlocked + " -> " + light + at("life", "outer"),
		"inflate to wait: " + light + " -> " + inflated + at("life", "wait"),
		"deflate: " + inflated + " -> " + unlocked + " at a safepoint\n",
	}, "\n")
	for _, mode := range []string{"-Xint", "-Xcomp"} {
		got := finish(t, shapes(t, "life", mode, "-XX:+VerifyCompiler", "--trace-locks=Shapes.Item")).stderr
		for pattern, replacement := range map[string]string{
			`(?m)^\[[\d.]+s\] <0x[0-9a-f]{16}> \(a Shapes\$Item\) `: "", `0x[0-9a-f]+ \{`: "{", `hash 0x\w+`: "hash H", `monitor \d+`: "monitor N",
		} {
			got = regexp.MustCompile(pattern).ReplaceAllString(got, replacement)
		}
		assert.Equal(t, want, got, mode)
	}
	assert.Contains(t, finish(t, shapes(t, "life", "--trace-locks=Item")).stderr, "no instance of Item was locked")
}

func TestLogs(t *testing.T) {
	t.Parallel()
	log := finish(t, shapes(t, "handOver", "-Xlog:biasedlocking,safepoint")).stdout
	assert.Len(t, regexp.MustCompile(`(?m)^\[[\d.]+s\]\[info\]\[biasedlocking\] <0x\w+> \(a Shapes\$Item\) revoke by handshake: `).FindAllString(log, -1), 21)
	assert.Regexp(t, `bulk rebias of Shapes\$Item after 20 revocations, by "taker" #\d+ at Shapes.use\(`, log)
	assert.NotContains(t, log, "Safepoint", "no revocation stops the world")
	log = finish(t, shapes(t, "life", "-Xlog:safepoint")).stdout
	assert.Regexp(t, `\[info\]\[safepoint\] Safepoint "[^"]+", Time since last: \d+ ns, Reaching safepoint: \d+ ns, `+
		`Cleanup: 0 ns, At safepoint: [1-9]\d* ns, Total: \d+ ns\n`, log)

	r := finish(t, shapes(t, "life", "-Xlog:monitorinflation=debug:stderr:level", "-verbose:gc", "-Xlog:class+load"))
	assert.Regexp(t, `(?s)^weft: warning: Ignoring -Xlog:class\+load;.*\[info\] <\w+> \(a Shapes\$Item\) inflate to wait.*\[debug\] <\w+> \(a Shapes\$Item\) deflate`, r.stderr)
	assert.Regexp(t, `^.* Using Parallel\n\[[\d.]+s\]\[info\]\[gc\] GC\(0\) Pause Full`, r.stdout)

	r = finish(t, shapes(t, "life", "-Xlog:safepiont"))
	assert.Equal(t, 1, r.status)
	assert.Contains(t, r.stderr, `invalid tag "safepiont"`)
}
