// Package files supplies the natives of java.io, of file channels and of the default file system.
//
// Invariant: a call that names a path or moves a file's data may take long, so it runs while the
// thread is blocked, on memory outside the Java heap. Calls that only ask about an open descriptor
// are made directly.
package files

import (
	"io/fs"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/descriptor"
	"github.com/weft-jvm/weft/vm/natives/posix"
)

// Register adds the package's natives.
func Register(r *native.Registry, host *posix.Host) {
	registerStreams(r, host)
	registerChannels(r, host)
	registerMappings(r, host)
	registerDispatcher(r, host)
	r.Class("java/io/UnixFileSystem", bindFileSystem)
	r.Class("java/io/Console", bindConsole)
	r.Class("java/util/prefs/FileSystemPreferences", func(c *native.Class) { bindPreferences(c, host) })
	r.Class("java/io/ObjectStreamClass", func(c *native.Class) {
		c.Nothing("initNative")
		native.Func1(c, "hasStaticInitializer", func(e native.Env, class *core.Class) (bool, error) {
			initializer := loader.FindMethod(class, "<clinit>", "()V")
			return initializer != nil && initializer.Class.Get() == class, e.Loader.Initialize(e.Thread, class)
		})
	})
}

// open is openat(2). It returns the number of the new descriptor.
func open(e native.Env, host *posix.Host, directory int, path string, flags int, mode uint32) (int32, error) {
	return posix.Call(e, func() (int32, error) {
		return host.Adopter(descriptor.File)(unix.Openat(directory, path, flags|unix.O_CLOEXEC, mode))
	})
}

// sizeOf is the length of a file or block device.
func sizeOf(d *descriptor.Descriptor) (int64, error) {
	var stat unix.Stat_t
	if err := unix.Fstat(d.FD(), &stat); err != nil || stat.Mode&unix.S_IFMT != unix.S_IFBLK {
		return stat.Size, err
	}
	size, err := unix.IoctlGetInt(d.FD(), unix.BLKGETSIZE64)
	return int64(size), err
}

func positionOf(d *descriptor.Descriptor) (int64, error) { return unix.Seek(d.FD(), 0, unix.SEEK_CUR) }

// realPath is realpath(3).
func realPath(path string) (string, error) {
	if !filepath.IsAbs(path) {
		folder, err := unix.Getwd()
		if err != nil {
			return "", err
		}
		path = folder + "/" + path // filepath.Abs would drop a link that is followed by ".."
	}
	resolved, err := filepath.EvalSymlinks(path)
	if _, isErrno := posix.Errno(err); err != nil && !isErrno {
		return "", &fs.PathError{Op: "realpath", Path: path, Err: unix.ELOOP} // the one failure that Go words itself
	}
	return resolved, err
}

// lockRange takes or releases a POSIX lock on a range; a length of zero reaches to the end of any file.
func lockRange(d *descriptor.Descriptor, kind int16, start, length int64) error {
	return unix.FcntlFlock(uintptr(d.FD()), unix.F_SETLK, &unix.Flock_t{Type: kind, Start: start, Len: length})
}

func lockKind(shared bool) int16 {
	if shared {
		return unix.F_RDLCK
	}
	return unix.F_WRLCK
}
