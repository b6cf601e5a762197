package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// runLimit only turns a hang into a failure.
const runLimit = 3 * time.Minute

// scratch holds the program under test, and the classes that the tests compile.
var scratch string

func TestMain(m *testing.M) {
	status, err := buildAndRun(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(status)
}

func buildAndRun(m *testing.M) (status int, err error) {
	if scratch, err = os.MkdirTemp("", "weft-test"); err != nil {
		return 1, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	if output, err := exec.Command("go", "build", "-buildvcs=false", "-o", scratch, ".").CombinedOutput(); err != nil {
		return 1, fmt.Errorf("go build: %w\n%s", err, output)
	}
	for _, variable := range []string{"CLASSPATH", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS"} {
		if err := os.Unsetenv(variable); err != nil {
			return 1, err
		}
	}
	if err := errors.Join(os.Setenv("LC_ALL", "C.UTF-8"), os.Setenv("XDG_CACHE_HOME", filepath.Join(scratch, "cache"))); err != nil {
		return 1, err
	}
	return m.Run(), nil
}

// weft returns the command that runs the program under test, in an empty folder.
func weft(t *testing.T, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), runLimit)
	t.Cleanup(cancel)
	command := exec.CommandContext(ctx, filepath.Join(scratch, "weft"), args...)
	command.Dir = t.TempDir()
	return command
}

type result struct {
	stdout, stderr string
	status         int
}

func finish(t *testing.T, command *exec.Cmd) result {
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	err := command.Run()
	require.NotNil(t, command.ProcessState, "%v", err)
	return result{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}
