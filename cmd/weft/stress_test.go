//go:build !race

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/stress"
	"github.com/weft-jvm/weft/vm/diag/races"
)

func openTerminal(t *testing.T) (screen, terminal *os.File) {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	require.NoError(t, err)
	require.NoError(t, unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(screen.Fd()), unix.TIOCGPTN)
	require.NoError(t, err)
	terminal, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	require.NoError(t, err)
	t.Cleanup(func() { _ = screen.Close() })
	return screen, terminal
}

func TestTerminalShowsProgressAndControlCWritesTheReport(t *testing.T) {
	screen, terminal := openTerminal(t)
	file := filepath.Join(t.TempDir(), "report.json")
	command := weft(t, "--stress", "--time=1h", "--report="+file, "--linearizable=java.util.concurrent.atomic.AtomicInteger", "--ops=get,set")
	command.Stdin, command.Stdout, command.Stderr = terminal, terminal, terminal
	command.SysProcAttr = &unix.SysProcAttr{Setsid: true, Setctty: true}
	require.NoError(t, command.Start())
	require.NoError(t, terminal.Close())

	lines := bufio.NewReader(screen)
	_, _ = lines.ReadString('\r') // the next read fails too
	line, err := lines.ReadString('\r')
	require.NoError(t, err)
	assert.Regexp(t, `^\x1b\[K\d+ runs, \d+ a second, \d+ distinct outcomes\r$`, line)
	_, err = screen.WriteString("\x03")
	require.NoError(t, err)
	require.NoError(t, command.Process.Signal(unix.SIGINT))
	rest, _ := lines.ReadString(0) // it ends with an error, when the terminal is closed
	assert.Contains(t, rest, "INTERRUPTED: no failure")
	require.Error(t, command.Wait())
	assert.Equal(t, stress.StatusInterrupted, command.ProcessState.ExitCode())

	text, err := os.ReadFile(file)
	require.NoError(t, err)
	var report stress.Report
	require.NoError(t, json.Unmarshal(text, &report))
	assert.True(t, report.Interrupted)
}

func TestVirtualThreadsAreChecked(t *testing.T) {
	classes := t.TempDir()
	for i, home := range filepath.SplitList(os.Getenv("WEFT_TEST_JDKS")) {
		if i == 0 {
			output, err := exec.Command(filepath.Join(home, "bin", "javac"), "--release", "21", "-d", classes, "testdata/releases/VirtualCounter.java").CombinedOutput()
			require.NoError(t, err, "%s", output)
		}
		run := func(guarded string, options ...string) result {
			command := weft(t, append(options, "-cp", classes, "VirtualCounter", guarded)...)
			command.Env = append(os.Environ(), "JAVA_HOME="+home)
			return finish(t, command)
		}
		assert.Equal(t, result{}, run("true", "--race"))
		assert.Equal(t, races.Status, run("false", "--race").status)
		passed := run("true", "--stress", "--runs=100")
		assert.Equal(t, stress.StatusPassed, passed.status, passed)
		assert.NotContains(t, passed.stdout, "data race")
		failed := run("false", "--stress", "--runs=5000")
		assert.Regexp(t, `(?s)AssertionError: lost.*main +virtual #\d+ +virtual #\d+\n`, failed.stdout)
		assert.NotContains(t, failed.stdout, "NOT replay")
	}
}
