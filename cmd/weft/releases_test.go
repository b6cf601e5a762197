//go:build !race

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft-jvm/weft/internal/javatest"
	"github.com/weft-jvm/weft/loader/jdk"
)

// corePrograms touch what differs most among the releases, and print the same on each.
var corePrograms = []string{
	"FileChannels", "FileSystemOps", "Finalizers", "FirstReflection", "Handles", "Interrupts", "Loaders", "Monitors",
	"PlatformBeans", "Pools", "Processes", "Reflection", "Selectors", "Sockets", "ThreadStates",
}

// TestLaterReleases runs on each JDK in WEFT_TEST_JDKS, a list of homes that scripts/test fills: the core
// programs, and from source those in testdata/later that the release can compile.
func TestLaterReleases(t *testing.T) {
	classes := t.TempDir()
	later, err := filepath.Glob("testdata/later/*.java")
	require.NoError(t, err)
	require.NotEmpty(t, later)
	for i, home := range filepath.SplitList(os.Getenv("WEFT_TEST_JDKS")) {
		installed, err := jdk.Open(home)
		require.NoError(t, err)
		if i == 0 {
			require.NoError(t, javatest.Compile(classes, "testdata/programs/*.java", "-g"))
		}
		check := func(source string, args ...string) {
			t.Run(fmt.Sprint(installed.Release, "/", filepath.Base(source)), func(t *testing.T) { expectOn(t, home, source, args...) })
		}
		for _, name := range corePrograms {
			check("testdata/programs/"+name+".java", "-cp", classes, name)
		}
		for _, source := range later {
			text, err := os.ReadFile(source)
			require.NoError(t, err)
			if installed.Release >= jdk.Release25 || !strings.Contains(string(text), "// jdk: 25") {
				absolute, err := filepath.Abs(source)
				require.NoError(t, err)
				check(source, absolute)
			}
		}
	}
}

// expectOn compares a run on some JDK with the .out file of a program's source.
func expectOn(t *testing.T, home, source string, args ...string) {
	t.Parallel()
	want, err := os.ReadFile(strings.TrimSuffix(source, ".java") + ".out")
	require.NoError(t, err)
	command := weft(t, args...)
	command.Env = append(os.Environ(), "JAVA_HOME="+home)
	got := finish(t, command)
	assert.Equal(t, string(want), transcript(got), "standard error:\n%s", got.stderr)
}

// Each release renames some of the fields that the library fills without synchronisation.
func TestLazyCachesOfLaterReleasesAreNoRaces(t *testing.T) {
	classes := t.TempDir()
	require.NoError(t, javatest.Compile(classes, "testdata/releases/LibraryCaches.java"))
	for _, home := range filepath.SplitList(os.Getenv("WEFT_TEST_JDKS")) {
		command := weft(t, "--race", "-cp", classes, "LibraryCaches")
		command.Env = append(os.Environ(), "JAVA_HOME="+home)
		got := finish(t, command)
		assert.Zero(t, got.status, "%s:\n%s", home, got.stderr)
	}
}
