//go:build !race

package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft-jvm/weft/internal/javatest"
)

func TestFaults(t *testing.T) {
	t.Parallel()
	classes := t.TempDir()
	require.NoError(t, javatest.Compile(classes, "testdata/faults/*.java"))
	run := func(t *testing.T, mode string, args ...string) result {
		return finish(t, weft(t, slices.Concat(strings.Fields(mode), []string{"-cp", classes}, args)...))
	}
	const early = "-Xbatch -XX:CompileThreshold=10"

	// HotSpot is no reference here: it dies in the checksums and in zlib.
	t.Run("a truncated mapping throws", func(t *testing.T) {
		var want strings.Builder
		for _, access := range []string{"get", "put", "one get", "update", "compare", "copy", "short copies", "CRC32", "Adler32", "deflate", "inflate"} {
			want.WriteString(access + ": a fault occurred in an unsafe memory access operation\n")
		}
		for _, mode := range []string{"-Xint", "-Xcomp", early} {
			assert.Equal(t, result{stdout: want.String()}, run(t, mode, "TruncatedMapping"), mode)
		}
	})
	t.Run("a failure in compiled code shows the Java stack", func(t *testing.T) {
		got := run(t, early, "WildAddress", "compiled")
		assert.Equal(t, 2, got.status)
		assert.Regexp(t, `(?s)^weft has failed: SIGSEGV at address 0x8 in the compiled code of \S+.*\n`+
			`In thread "doomed":\n.*\tat WildAddress.inCompiledCode\(WildAddress.java:19\)\n`, got.stderr)
	})
	t.Run("a failure in Go shows the Java stack", func(t *testing.T) {
		got := run(t, "-Xint", "WildAddress", "native")
		assert.Equal(t, 2, got.status)
		assert.Regexp(t, `(?s)^weft has failed: .*invalid memory address.*\nIn thread "doomed":\n`+
			`\tat jdk.internal.misc.Unsafe.getLong.*\tat WildAddress.inNative\(WildAddress.java:24\)\n.*\ngoroutine `, got.stderr)
	})
}
