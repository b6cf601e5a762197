package foreign

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"go.uber.org/atomic"
)

// Library is a handle of the dynamic loader.
type Library uintptr

var anyOpened atomic.Bool

// Open loads a shared library and runs its constructors, which may block.
func Open(path string) (Library, error) { return open(path, false) }

func open(path string, isGlobal bool) (Library, error) {
	runtime.LockOSThread() // the reason for a failure is kept by the thread
	defer runtime.UnlockOSThread()
	l, err := dlopen(path, isGlobal)
	if err == nil {
		anyOpened.Store(true)
	}
	return l, err
}

// OpenCopy is like [Open], but the library has static variables of its own even if it is loaded already.
func OpenCopy(path string) (Library, error) {
	original, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer func() { _ = original.Close() }()
	copied, err := os.CreateTemp("", "weft-*-"+filepath.Base(path))
	if err != nil {
		return 0, err
	}
	defer func() { _ = os.Remove(copied.Name()) }()
	_, err = io.Copy(copied, original)
	if err = errors.Join(err, copied.Close()); err != nil {
		return 0, err
	}
	return Open(copied.Name())
}
