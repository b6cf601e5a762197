package posix

import (
	"io/fs"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
)

func TestDescribeSpeaksLikeLibc(t *testing.T) {
	for errno, want := range map[unix.Errno]string{
		unix.ENOENT:       "No such file or directory",
		unix.EIO:          "Input/output error",
		unix.EPIPE:        "Broken pipe",
		unix.ECONNREFUSED: "Connection refused",
		unix.EADDRINUSE:   "Address already in use",
		unix.ELOOP:        "Too many levels of symbolic links",
		unix.ENOTSUP:      "Operation not supported",
		4000:              "Unknown error 4000",
	} {
		assert.Equal(t, want, Describe(errno))
	}
}

func TestOnlyAnErrnoIsTranslated(t *testing.T) {
	assert.EqualError(t, FailIO(&fs.PathError{Err: unix.EACCES}), "java.io.IOException: Permission denied")
	for _, err := range []error{nil, core.ErrPending, threads.ErrAbandoned} {
		assert.Equal(t, err, FailIO(err))
		_, passed := Succeeded(err)
		assert.Equal(t, err, passed)
	}
}

func TestAHandleEndsWhenTaken(t *testing.T) {
	var handles Handles[int]
	value := new(7)
	handle := handles.Add(value)
	got, err := handles.Take(handle)
	require.NoError(t, err)
	assert.Same(t, value, got)
	assert.NotEqual(t, handle, handles.Add(value))
	_, err = handles.Get(handle)
	assert.ErrorContains(t, err, "InternalError")
}
