package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft-jvm/weft/internal/javatest"
)

var printedToken = regexp.MustCompile(`--replay=\S+`)

func TestLinearizableWritesEachFormOfReportAndReplays(t *testing.T) {
	read := func(path string) string {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		return string(text)
	}
	page, results := filepath.Join(t.TempDir(), "r.HTML"), filepath.Join(t.TempDir(), "r.xml")
	found := finish(t, weft(t, "--stress", "--linearizable=java.util.HashMap", "--ops=put,get", "--seed=1", "--runs=5000", "--report="+page))
	require.Equal(t, 1, found.status, found)
	assert.Contains(t, read(page), `<table class="timeline">`)

	replayed := finish(t, weft(t, printedToken.FindString(found.stdout), "--report="+results))
	assert.Equal(t, 1, replayed.status, replayed)
	assert.Contains(t, read(results), `<failure type="outcome" message="No order of these calls on a new java.util.HashMap`)
}

func TestSourceFileIsCompiledOnceAndChecked(t *testing.T) {
	file := filepath.Join(t.TempDir(), "né script")
	require.NoError(t, os.WriteFile(file, []byte(`#!/bin/java
		public class Counter extends Base {
			public static void main(String[] args) throws Exception {
				Thread other = new Thread(() -> count++);
				other.start();
				count++;
				other.join();
				assert count == 2 : args[0];
			}
		}
		class Base { static int count; }`), 0o600))
	found := finish(t, weft(t, "--stress", "--runs=5000", "--source", "17", file, "lost"))
	require.Equal(t, 1, found.status, found)
	assert.Contains(t, found.stdout, "AssertionError: lost\n\tat Counter.main(Counter.java:8)")

	require.NoError(t, os.WriteFile(file+".java", []byte("class A { int a = b; }"), 0o600))
	refused := finish(t, weft(t, printedToken.FindString(found.stdout), file+".java"))
	assert.Equal(t, statusUnusable, refused.status)
	assert.Regexp(t, `(?s)^\S*né script.java:1: error: cannot find symbol.*error: compilation failed\n$`, refused.stderr)
}

func TestSubjectsThatDoNotGoTogetherAreRefused(t *testing.T) {
	for message, args := range map[string][]string{
		"--test needs --stress":           {"--test=A"},
		"--ops needs --linearizable":      {"--stress", "--ops=a", "Main"},
		"cannot be combined":              {"--stress", "--test=A", "--linearizable=B"},
		"takes the place of a main class": {"--stress", "--test=A", "Main"},
		"expected names of methods":       {"--stress", "--linearizable=A", "--ops=a,,b"},
		"expected the name of a class":    {"--stress", "--test=#m"},
	} {
		refused := finish(t, weft(t, args...))
		assert.NotZero(t, refused.status)
		assert.Contains(t, refused.stderr, message)
	}
}

func TestJarExploresSelectedTestsInAChild(t *testing.T) {
	dir := t.TempDir()
	jar := filepath.Join(dir, "weft-junit.jar")
	output, err := exec.Command("../../scripts/build-jar", jar).CombinedOutput()
	require.NoError(t, err, "%s", output)
	classPath := dir + ":" + jar + ":" + javatest.JUnit()
	require.NoError(t, javatest.Compile(dir, "testdata/build/*.java", "-g", "-cp", classPath))

	built := finish(t, weft(t, "-javaagent:"+jar, "-cp", classPath, "-Dweft.stress=#selectedBy", "-Dweft.options=--seed=1 --workers=1 --time=2m",
		"-Djunit.jupiter.extensions.autodetection.enabled=true", "Build"))
	assert.Regexp(t, `(?s)JUnit 4: 5 run, 2 failed\nweft found a data race.* in Build\$Four#races\n.*Build\$Four.plain.*\nweft found a failure in Build\$Unedited#selectedByName\n`, built.stdout, built.stderr)
	assert.Regexp(t, `(?s)JUnit 5: 3 run, 1 failed\nweft found a failure in Build\$Five#selectedByName\n.*is preempted.*--replay=`, built.stdout)
}
