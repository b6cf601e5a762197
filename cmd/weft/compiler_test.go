//go:build !race

package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft-jvm/weft/internal/javatest"
	"github.com/weft-jvm/weft/jit/amd64"
	"github.com/weft-jvm/weft/jit/ssa"
)

func TestCompilerFlagsChangeTheCode(t *testing.T) {
	classes := t.TempDir()
	require.NoError(t, javatest.Compile(classes, "testdata/programs/RemovedObjects.java"))
	require.NoError(t, javatest.Compile(classes, "testdata/programs/ArrayLoops.java"))
	// count gives the number of some operation in the first graph of a method.
	count := func(method, operation, options string) int {
		class, _, _ := strings.Cut(method, ".")
		got := finish(t, weft(t, slices.Concat(strings.Fields(options), []string{"-Xbatch", "-XX:PrintCode=" + method, "-cp", classes, class})...))
		graph, _, compiled := strings.Cut(got.stdout, "\n     0  ")
		require.True(t, compiled, "%s was not compiled under %q", method, options)
		return len(regexp.MustCompile(`(?m)= `+operation+`( |$)`).FindAllString(graph, -1))
	}
	vectors := 0
	if amd64.Supports(ssa.Vector) {
		vectors = 1
	}
	for _, c := range []struct {
		method, operation, options string
		want                       int
	}{
		{"RemovedObjects.local", "new", "", 0},
		{"RemovedObjects.local", "new", "-XX:-DoEscapeAnalysis", 2},
		{"RemovedObjects.local", "new", "-XX:-EliminateAllocations", 2},
		{"RemovedObjects.local", "lock", "", 1},
		{"RemovedObjects.local", "lock", "-XX:-EliminateLocks", 4},
		{"RemovedObjects.nested", "lock", "", 1},
		{"RemovedObjects.adjacent", "lock", "", 1},
		{"RemovedObjects.overwrite", "storeField", "", 1},
		{"RemovedObjects.adjacent", "lock", "-XX:-EliminateLocks", 2},
		{"ArrayLoops.roots", "vector", "", vectors},
		{"ArrayLoops.roots", "vector", "-XX:TieredStopAtLevel=1", 0},
	} {
		assert.Equal(t, c.want, count(c.method, c.operation, c.options), "%+v", c)
	}

	log := finish(t, weft(t, "-Xbatch", "-XX:+PrintInlining", "-cp", classes, "RemovedObjects")).stdout
	assert.Contains(t, log, "RemovedObjects$Cell.add(J)V: inlined")
	assert.NotContains(t, finish(t, weft(t, "-XX:TieredStopAtLevel=0", "-XX:+PrintCompilation", "-cp", classes, "RemovedObjects")).stdout, "bytes in")
}

func TestIgnoredFaultsBecomeBranches(t *testing.T) {
	classes := t.TempDir()
	require.NoError(t, javatest.Compile(classes, "testdata/programs/IgnoredFaults.java"))
	listings := strings.Split(finish(t, weft(t, "-Xbatch", "-XX:PrintCode=IgnoredFaults.divide", "-cp", classes, "IgnoredFaults")).stdout, "b0: from")
	require.Greater(t, len(listings), 1)
	assert.NotContains(t, listings[len(listings)-1], "= guard ")
}

func TestExamplesRunFromSource(t *testing.T) {
	for example, want := range map[string]string{
		"Bank":         "After 800000 transfers the bank holds 10000\n",
		"Philosophers": "Uses of each fork: [20000, 20000, 20000, 20000, 20000]\n",
		"Pipeline":     "669 primes below 5000, each with its own thread; the largest is 4999\n",
	} {
		command := weft(t, example+".java")
		command.Dir = "../../examples"
		assert.Equal(t, result{stdout: want}, finish(t, command))
	}
}
