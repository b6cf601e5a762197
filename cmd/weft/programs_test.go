//go:build !race

// The race detector cannot see into another process, so under it these would only repeat themselves.
// Package vm runs a few programs in its own process instead.

package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft-jvm/weft/internal/javatest"
)

var record = flag.Bool("record", false, "rewrite each program's .out file from a run on the JDK's own java")

// TestPrograms runs each program of testdata in every mode of execution. Its output and exit status must
// equal those in its .out file, which come from HotSpot. Comments at the start of a line direct the runs:
//
//	// flags: OPTIONS   for every run
//	// also: OPTIONS    one more run, with these options of weft's
//	// stderr: REGEXP   must match in standard error
func TestPrograms(t *testing.T) {
	for folder, debugInfo := range map[string]string{"programs": "-g", "stripped": "-g:none"} {
		classes, pattern := filepath.Join(scratch, folder), filepath.Join("testdata", folder, "*.java")
		require.NoError(t, javatest.Compile(classes, pattern, debugInfo))
		sources, err := filepath.Glob(pattern)
		require.NoError(t, err)
		for _, source := range sources {
			t.Run(strings.TrimSuffix(filepath.Base(source), ".java"), func(t *testing.T) { testProgram(t, source, classes) })
		}
	}
}

// libraryLine matches a frame of the JDK, whose line number changes from one update to the next.
var libraryLine = regexp.MustCompile(`(java\.base/\S+\.java):\d+`)

func transcript(r result) string {
	return fmt.Sprintf("%s[exit status %d]\n", libraryLine.ReplaceAllString(r.stdout, "$1"), r.status)
}

func testProgram(t *testing.T, source, classes string, options ...string) {
	t.Parallel()
	text, err := os.ReadFile(source)
	require.NoError(t, err)
	directives := func(name string) (values []string) {
		for _, match := range regexp.MustCompile(`(?m)^// `+name+`: (.*)$`).FindAllSubmatch(text, -1) {
			values = append(values, string(match[1]))
		}
		return values
	}
	stem := strings.TrimSuffix(source, ".java")
	args := slices.Concat(options, strings.Fields(strings.Join(directives("flags"), " ")), []string{"-cp", classes, filepath.Base(stem)})

	if *record {
		java, err := javatest.Tool("java", args...)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(stem+".out", []byte(transcript(finish(t, java))), 0o644))
	}
	want, err := os.ReadFile(stem + ".out")
	require.NoError(t, err)
	for _, mode := range append([]string{"-Xint", "-Xmixed", "-Xcomp"}, directives("also")...) {
		t.Run(mode, func(t *testing.T) {
			got := finish(t, weft(t, slices.Concat(strings.Fields(mode), args)...))
			assert.Equal(t, string(want), transcript(got), "standard error:\n%s", got.stderr)
			for _, pattern := range directives("stderr") {
				assert.Regexp(t, "(?m)"+pattern, got.stderr)
			}
		})
	}
}
