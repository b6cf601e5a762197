//go:build !race

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft-jvm/weft/internal/javatest"
	"github.com/weft-jvm/weft/vm/diag/races"
)

const racesSource = "testdata/races/Races.java"

var compileRaces = sync.OnceValue(func() error {
	return javatest.Compile(filepath.Join(scratch, "races"), racesSource, "testdata/races/Orders.java", "testdata/races/Shared.java")
})

// raceModes has the options under which only the interpreter, and only compiled code, makes the accesses.
var raceModes = map[string][]string{
	"interpreted": {"-Xint"},
	"compiled":    {"-Xbatch", "-XX:CompileThreshold=30", "-XX:+VerifyCompiler"},
}

func detectRaces(t *testing.T, args ...string) (result, races.Report) {
	require.NoError(t, compileRaces())
	file := filepath.Join(t.TempDir(), "the report.json")
	r := finish(t, weft(t, slices.Concat([]string{"--race", "--report=" + file, "-cp", filepath.Join(scratch, "races")}, args)...))
	text, err := os.ReadFile(file)
	require.NoError(t, err, r.stderr)
	var report races.Report
	require.NoError(t, json.Unmarshal(text, &report), r.stderr)
	return r, report
}

func locationsOf(report races.Report) (locations []string) {
	for _, race := range report.Races {
		locations = append(locations, race.Location)
	}
	return locations
}

func racesLine(t *testing.T, comment string) string {
	source, err := os.ReadFile(racesSource)
	require.NoError(t, err)
	before, _, found := strings.Cut(string(source), "// "+comment+"\n")
	require.True(t, found, comment)
	return fmt.Sprintf("(Races.java:%d)", strings.Count(before, "\n")+1)
}

func TestEveryRaceIsReportedWithBothAccesses(t *testing.T) {
	for mode, options := range raceModes {
		t.Run(mode, func(t *testing.T) {
			r, report := detectRaces(t, append(options, "Races")...)
			assert.Equal(t, races.Status, r.status)
			require.Equal(t, []string{
				"Races.counter", "Races.shared", "Races.small", "byte[]", "char[]", "java.util.ArrayList.size", "Races.read",
				"Races.otherLock", "Races.otherVolatile", "Races.overwritten", "Races.handled", "Races.moved",
			}, locationsOf(report), r.stderr)

			counter, line := report.Races[0], "Races.count"+racesLine(t, "count")
			assert.Equal(t, `write by thread "first" at `+line, counter.First)
			assert.Equal(t, `read by thread "main" at `+line, counter.Second)
			assert.Equal(t, "main", counter.Accesses[0].StartedBy)
			assert.Contains(t, counter.Accesses[0].StartedAt, "Races.race"+racesLine(t, "start"))
			assert.Contains(t, counter.Accesses[1].Stack[len(counter.Accesses[1].Stack)-1], "Races.main")
			assert.Contains(t, report.Races[5].Second, "Races.lambda$main$", "a library's race is laid at its caller's door")
			if earlier := counter.Accesses[0]; mode == "interpreted" {
				assert.Contains(t, earlier.Stack[len(earlier.Stack)-1], "java.lang.Thread.run")
				assert.Empty(t, earlier.LikelyCallers)
			} else {
				assert.Contains(t, strings.Join(earlier.LikelyCallers, "\n"), "Races.race(")
			}
			assert.Contains(t, r.stderr, "weft: data race on byte[], element 5\n")
			assert.True(t, strings.HasSuffix(r.stderr, "weft: found 12 data races\n"))
		})
	}
}

func TestNoOrderedProgramIsReported(t *testing.T) {
	for mode, options := range raceModes {
		t.Run(mode, func(t *testing.T) {
			r, report := detectRaces(t, append(options, "Orders", map[string]string{"interpreted": "2", "compiled": "50"}[mode])...)
			assert.Equal(t, result{stdout: "done\n"}, r)
			assert.Empty(t, report.Races)
		})
	}
}

func TestTheLibrarysOwnRacesAreNotReported(t *testing.T) {
	r, _ := detectRaces(t, "Shared", "3")
	assert.Equal(t, result{stdout: "done\n"}, r)
}

func TestThreadsBeyondTheTimelinesStillPassOrderOn(t *testing.T) {
	r, report := detectRaces(t, "Orders", "crowd")
	assert.Equal(t, result{"done\n", "weft: " + strings.Join(report.Caveats, "") + "\n", 0}, r)
	assert.Contains(t, r.stderr, "too many threads")
}

func TestRaceBehindACrowdOfWaitingThreadsIsFoundAndPutOnAPage(t *testing.T) {
	require.NoError(t, compileRaces())
	file := filepath.Join(t.TempDir(), "report.html")
	r := finish(t, weft(t, "--race", "--report="+file, "-cp", filepath.Join(scratch, "races"), "Races", "crowd"))
	assert.Equal(t, races.Status, r.status, r)
	page, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.Regexp(t, `(?s)too many threads.*<h2>Races.counter</h2>.*Earlier write by thread “first”.*Later read by thread “&lt;late&gt;”`, string(page))
}

func TestSuppressionsAndTrustHideRaces(t *testing.T) {
	file := filepath.Join(t.TempDir(), "né suppressions.txt")
	require.NoError(t, os.WriteFile(file, []byte("# known\r\nrace:Races.o*\r\n\r\nrace: byte[]  # why\r\nrace:Races.count\r\ntrust:java.util.ArrayList\r\n"), 0o600))
	r, report := detectRaces(t, "--suppressions="+file, "Races")
	assert.Equal(t, races.Status, r.status)
	assert.Equal(t, []string{"Races.shared", "Races.small", "char[]", "Races.read", "Races.handled", "Races.moved"}, locationsOf(report))
	assert.Positive(t, report.Suppressed)

	r, _ = detectRaces(t, "--trust=Other,Race*", "Races")
	assert.Equal(t, result{}, r)
}

func TestBadRaceOptionsAreRefused(t *testing.T) {
	file := filepath.Join(t.TempDir(), "bad.txt")
	require.NoError(t, os.WriteFile(file, []byte("race:a\nignore b\n"), 0o600))
	for reason, options := range map[string][]string{
		`line 2: expected race:PATTERN or trust:PATTERN, found "ignore b"`: {"--race", "--suppressions=" + file},
		"--suppressions: open missing: no such file":                       {"--race", "--suppressions=missing"},
		"--report: open missing/report: no such file":                      {"--race", "--report=missing/report"},
		"--suppressions and --trust need --race":                           {"--trust=a"},
	} {
		r := finish(t, weft(t, append(options, "Main")...))
		assert.Equal(t, 1, r.status, reason)
		assert.Contains(t, r.stderr, reason)
	}
}
