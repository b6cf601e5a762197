//go:build !race

package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft-jvm/weft/internal/browsertest"
	"github.com/weft-jvm/weft/internal/javatest"
	"github.com/weft-jvm/weft/loader/jdk"
	"github.com/weft-jvm/weft/vm/diag/heapreport"
)

var compileLeak = sync.OnceValue(func() error { return javatest.Compile(filepath.Join(scratch, "heap"), "testdata/heap/Leak.java") })

func dumpLeak(t *testing.T, java string, options ...string) (path string) {
	require.NoError(t, compileLeak())
	path = filepath.Join(t.TempDir(), "fuite é.hprof")
	output, err := exec.CommandContext(t.Context(), java, append(options, "-cp", filepath.Join(scratch, "heap"), "Leak", path, "30000")...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return path
}

// everyJDK lists the homes of the default JDK and of those in WEFT_TEST_JDKS.
func everyJDK(t *testing.T) []string {
	installed, err := jdk.Find()
	require.NoError(t, err)
	return append([]string{installed.Home}, filepath.SplitList(os.Getenv("WEFT_TEST_JDKS"))...)
}

func TestHeapReportNamesTheLeaks(t *testing.T) {
	t.Parallel()
	check := func(layout heapreport.Layout, linkSize uint64, java string, options ...string) (r heapreport.Report) {
		command := weft(t, "--heap-report=report.json", dumpLeak(t, java, options...))
		got := finish(t, command)
		require.Regexp(t, `retained by "java.util.HashMap in Leak.sessions"`, got.stderr, java)
		text, err := os.ReadFile(filepath.Join(command.Dir, "report.json"))
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(text, &r))

		assert.Equal(t, layout, r.Layout, java)
		assert.Contains(t, r.Retainers[0].Contents, heapreport.Class{Name: "int[]", Amount: heapreport.Amount{Objects: 30000, Bytes: 30000 * 176}},
			"the weak references to some sessions do not count")
		assert.Equal(t, "Leak$Link", r.Retainers[1].Title(), java)
		assert.Equal(t, 30000*(linkSize+128), r.Retainers[1].Retained, java)
		assert.Contains(t, r.Retainers[1].Root, `a local variable of thread "<img src=x> 世界"`)
		assert.Equal(t, "java.util.ArrayList in Leak.plugins", r.Retainers[2].Title(), java)
		assert.InDelta(t, 3<<20, r.Retainers[2].Retained, 50<<10, "a class retains its loader and its static fields")
		return r
	}
	usual := heapreport.Layout{Header: 12, Reference: 4}
	check(usual, 24, filepath.Join(scratch, "weft"))
	for _, home := range everyJDK(t) {
		assert.Contains(t, check(usual, 24, home+"/bin/java").Retainers[1].Root, " in Leak.chain(Leak.java:48)")
	}
	check(heapreport.Layout{Header: 12, Reference: 8}, 32, everyJDK(t)[0]+"/bin/java", "-XX:-UseCompressedOops")
}

func TestHeapPageInABrowser(t *testing.T) {
	t.Parallel()
	dump := dumpLeak(t, filepath.Join(scratch, "weft"))
	command := weft(t, "--heap-report", "heap #1.html", dump)
	require.Zero(t, finish(t, command).status)

	page := browsertest.Open(t, filepath.Join(command.Dir, "heap #1.html"))
	visible := func(selector string) []string {
		return browsertest.Evaluate[[]string](page, `[...document.querySelectorAll("`+selector+`")].filter(n => n.checkVisibility()).map(n => n.textContent)`)
	}
	assert.Equal(t, []string{"Heap report: fuite é.hprof"}, visible("h1"))
	assert.Equal(t, "java.util.HashMap in Leak.sessions", visible(".retainer b")[0])
	assert.Equal(t, []string{"", "sessions"}, visible(".via"))
	assert.Equal(t, "int[]", visible("#classes td")[0])
	widths := browsertest.Evaluate[[]float64](page, `document.querySelectorAll("summary")[1].click(); [...document.querySelectorAll("summary .bar")].map(n => n.offsetWidth)`)
	assert.Greater(t, widths[0], widths[1])
	assert.Contains(t, visible(".root"), `a local variable of thread "<img src=x> 世界"`)
	assert.Empty(t, page.Faults)

	require.NoError(t, os.Truncate(dump, 1<<20))
	assert.Equal(t, result{"", "Error: " + dump + ": the dump is truncated: it ends after 1048576 bytes, before its last record does\n", 1},
		finish(t, weft(t, "--heap-report=r.html", dump)))
	assert.Contains(t, finish(t, weft(t, "--heap-report=r.html")).stderr, "takes one heap dump")
}
