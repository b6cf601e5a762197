package files

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
	"pgregory.net/rapid"
)

func TestCanonicalizeResolvesWhatExists(t *testing.T) {
	root, err := realPath(t.TempDir())
	require.NoError(t, err)
	require.NoError(t, os.MkdirAll(filepath.Join(root, "déjà vu", "inner"), 0o700))
	require.NoError(t, os.Symlink("déjà vu/inner", filepath.Join(root, "link")))
	require.NoError(t, os.Symlink("loop", filepath.Join(root, "loop")))
	for path, want := range map[string]string{
		"/link":               "/déjà vu/inner",
		"/link/..":            "/déjà vu",
		"/link/./none/../new": "/déjà vu/inner/new",
		"/loop":               "/loop",
	} {
		got, err := canonicalize(root + path)
		require.NoError(t, err)
		assert.Equal(t, root+want, got)
	}
	_, err = canonicalize(root + "/loop/below")
	assert.ErrorIs(t, err, unix.ELOOP)
}

func TestAnEmptyDirectoryIsNotAFailure(t *testing.T) {
	names, err := listDirectory(t.TempDir())
	require.NoError(t, err)
	assert.Equal(t, []string{}, names)
}

func TestMountEntriesAreUnescaped(t *testing.T) {
	table := mountTable{lines: []string{"# comment\n", "\n", "/dev/sda1 /my\\040disk\text4 rw,noatime 0 0\n"}}
	entry, ok := table.nextEntry()
	require.True(t, ok)
	assert.Equal(t, [4]string{"/dev/sda1", "/my disk", "ext4", "rw,noatime"}, entry)
	_, ok = table.nextEntry()
	assert.False(t, ok)
}

func TestStagingBuffersAreLargeEnough(t *testing.T) {
	var staging stagingBuffers
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.IntRange(1, 4*maxStaging).Draw(t, "size")
		buffer := staging.get(size)
		require.GreaterOrEqual(t, len(*buffer), min(size, maxStaging))
		require.LessOrEqual(t, len(*buffer), maxStaging)
		staging.put(buffer)
	})
}

// Files.getFileStore passes its path as it is.
func TestRealPathOfARelativePathIsAbsolute(t *testing.T) {
	root, err := realPath(t.TempDir())
	require.NoError(t, err)
	t.Chdir(root)
	require.NoError(t, os.MkdirAll("outer/inner", 0o700))
	require.NoError(t, os.Symlink("outer/inner", "link"))
	resolved, err := realPath("link/..")
	require.NoError(t, err)
	assert.Equal(t, root+"/outer", resolved)
}
