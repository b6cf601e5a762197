package process

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
	"pgregory.net/rapid"
)

func TestFactsSurviveAnyName(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringOf(rapid.SampledFrom([]rune("a1 ()\n"))).Draw(t, "name")
		got := parseFacts(9, "9 ("+name+") S 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23\n")
		require.Equal(t, facts{9, 4, bootTime()*1000 + 220, 290 * time.Millisecond}, got)
	})
	assert.EqualValues(t, unknown, parseFacts(9, "").started)
	assert.EqualValues(t, os.Getppid(), factsOf(int64(os.Getpid())).parent)
}

func TestStartSearchesAsExecvpDoes(t *testing.T) {
	denied, allowed := t.TempDir(), t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(denied, "program"), []byte("exit 1"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(allowed, "program"), []byte(`eval "$1"`), 0o700))
	run := func(searchPath, script string) (int, error) {
		c := command{args: []string{"program", script}, searchPath: searchPath, directory: allowed, streams: [...]uintptr{0, 1, 2}}
		pid, err := c.start()
		if err != nil {
			return 0, err
		}
		return exitStatus(pid, 0)
	}
	for _, c := range []struct {
		searchPath, script string
		status             int
		err                error
	}{
		{denied + ":" + allowed, "exit 7", 7, nil},
		{"/nowhere:", "kill -9 $$", 128 + 9, nil},
		{denied, "", 0, unix.EACCES},
		{"/nowhere", "", 0, unix.ENOENT},
	} {
		status, err := run(c.searchPath, c.script)
		assert.Equal(t, c.err, err)
		assert.Equal(t, c.status, status)
	}
}
