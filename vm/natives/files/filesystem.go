package files

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/descriptor"
	"github.com/weft-jvm/weft/vm/natives/posix"
)

// The constants of java.io.FileSystem. Those for access are the same as the kernel's.
const (
	attributeExists    = 1
	attributeRegular   = 2
	attributeDirectory = 4

	spaceTotal  = 0
	spaceFree   = 1
	spaceUsable = 2
)

// fileSystem serves java.io.File, whose operations report failure as false, zero or null.
type fileSystem struct{ path *native.Field[core.Handle] }

// ask calls a function of a File's path, and answers the zero value if it fails.
func ask[T any](s fileSystem, e native.Env, file core.Handle, call func(path string) (T, error)) (answer T, err error) {
	path, err := s.pathOf(e, file)
	if err != nil {
		return answer, err
	}
	result, err := posix.Call(e, func() (T, error) { return call(path) })
	if ok, err := posix.Succeeded(err); !ok {
		return answer, err
	}
	return result, nil
}

func (s fileSystem) pathOf(e native.Env, file core.Handle) (string, error) {
	if file.IsNull() {
		return "", core.NullPointerException.New()
	}
	return e.GoString(s.path.Get(e, file))
}

func (s fileSystem) try(e native.Env, file core.Handle, call func(path string) error) (bool, error) {
	return ask(s, e, file, func(path string) (bool, error) { return true, call(path) })
}

// attribute makes a native of a function of a file's status.
func attribute[T native.Result](s fileSystem, get func(*unix.Stat_t) T) func(native.Env, core.Handle, core.Handle) (T, error) {
	return func(e native.Env, _, file core.Handle) (T, error) {
		return ask(s, e, file, func(path string) (T, error) {
			var stat unix.Stat_t
			err := unix.Stat(path, &stat)
			return get(&stat), err
		})
	}
}

// action makes a native of something to do to a file.
func (s fileSystem) action(call func(path string) error) func(native.Env, core.Handle, core.Handle) (bool, error) {
	return func(e native.Env, _, file core.Handle) (bool, error) { return s.try(e, file, call) }
}

func bindFileSystem(c *native.Class) {
	s := fileSystem{native.FieldOf[core.Handle]("java/io/File", "path")}
	c.Nothing("initIDs")
	native.Func2(c, "getBooleanAttributes0", attribute(s, func(stat *unix.Stat_t) int32 {
		switch stat.Mode & unix.S_IFMT {
		case unix.S_IFREG:
			return attributeExists | attributeRegular
		case unix.S_IFDIR:
			return attributeExists | attributeDirectory
		default:
			return attributeExists
		}
	}))
	native.Func2(c, "delete0", s.action(os.Remove))
	native.Func3(c, "rename0", func(e native.Env, _, from, to core.Handle) (bool, error) {
		target, err := s.pathOf(e, to)
		if err != nil {
			return false, err
		}
		return s.try(e, from, func(path string) error { return unix.Rename(path, target) })
	})
	native.Func2(c, "canonicalize0", onName(canonicalize))
	native.Func2(c, "getNameMax0", func(e native.Env, this, name core.Handle) (int64, error) {
		if name.IsNull() {
			return unix.NAME_MAX, nil
		}
		return onName(func(path string) (int64, error) {
			var stat unix.Statfs_t
			if unix.Statfs(path, &stat) != nil {
				return unix.NAME_MAX, nil
			}
			return stat.Namelen, nil
		})(e, this, name)
	})

	c = c.InSomeReleases()
	native.Func2(c, "getLength", attribute(s, func(stat *unix.Stat_t) int64 { return stat.Size }))
	native.Func2(c, "getLastModifiedTime", attribute(s, func(stat *unix.Stat_t) int64 {
		return time.Unix(stat.Mtim.Unix()).UnixMilli()
	}))
	native.Func2(c, "createFileExclusively", onName(createExclusively))
	native.Func2(c, "createDirectory", s.action(func(path string) error { return unix.Mkdir(path, 0o777) }))
	native.Func2(c, "setReadOnly", s.action(func(path string) error { return changeMode(path, 0o222, false) }))
	native.Func3(c, "checkAccess", func(e native.Env, _, file core.Handle, access int32) (bool, error) {
		return s.try(e, file, func(path string) error { return unix.Access(path, uint32(access)) })
	})
	native.Func5(c, "setPermission", func(e native.Env, _, file core.Handle, access int32, enable, ownerOnly bool) (bool, error) {
		who := uint32(0o111)
		if ownerOnly {
			who = 0o100
		}
		return s.try(e, file, func(path string) error { return changeMode(path, who*uint32(access), enable) })
	})
	native.Func3(c, "setLastModifiedTime", func(e native.Env, _, file core.Handle, millis int64) (bool, error) {
		return s.try(e, file, func(path string) error {
			return unix.UtimesNano(path, []unix.Timespec{{Nsec: unix.UTIME_OMIT}, {Sec: millis / 1e3, Nsec: millis % 1e3 * 1e6}})
		})
	})
	native.Func3(c, "getSpace", func(e native.Env, _, file core.Handle, which int32) (int64, error) {
		return ask(s, e, file, func(path string) (int64, error) {
			var stat unix.Statfs_t
			err := unix.Statfs(path, &stat)
			blocks := [...]uint64{spaceTotal: stat.Blocks, spaceFree: stat.Bfree, spaceUsable: stat.Bavail}
			return int64(blocks[which]) * stat.Frsize, err
		})
	})
	native.Func2(c, "list", func(e native.Env, _, file core.Handle) (core.Handle, error) {
		names, err := ask(s, e, file, listDirectory)
		if names == nil {
			return core.Handle{}, err
		}
		return e.NewStrings(names)
	})
}

// onName makes a native of a function of a path that is passed as a String. A failure is an IOException.
func onName[T native.Result](call func(path string) (T, error)) func(native.Env, core.Handle, core.Handle) (T, error) {
	return func(e native.Env, _, name core.Handle) (result T, err error) {
		path, err := e.GoString(name)
		if err != nil {
			return result, err
		}
		return posix.IO(posix.Call(e, func() (T, error) { return call(path) }))
	}
}

// listDirectory returns the names in the kernel's order, and never nil for a directory.
func listDirectory(path string) ([]string, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer descriptor.Discard(fd)
	for all := []string{}; ; {
		names, err := readNames(fd)
		if len(names) == 0 {
			return all, err
		}
		all = append(all, names...)
	}
}

// readNames returns the next names of a directory, other than "." and "..", and none at its end.
func readNames(fd int) (names []string, err error) {
	records := make([]byte, 8<<10)
	for len(names) == 0 {
		n, err := unix.Getdents(fd, records)
		if n <= 0 {
			if errors.Is(err, unix.ENOENT) { // the directory has been deleted
				err = nil
			}
			return nil, err
		}
		_, _, names = unix.ParseDirent(records[:n], -1, nil)
	}
	return names, nil
}

func createExclusively(path string) (bool, error) {
	fd, err := unix.Open(path, unix.O_RDWR|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o666)
	switch {
	case err == nil:
		descriptor.Discard(fd)
		return true, nil
	case errors.Is(err, unix.EEXIST) || path == "/":
		return false, nil
	default:
		return false, err
	}
}

func changeMode(path string, bits uint32, enable bool) error {
	var stat unix.Stat_t
	if err := unix.Stat(path, &stat); err != nil {
		return err
	}
	if enable {
		return unix.Chmod(path, stat.Mode|bits)
	}
	return unix.Chmod(path, stat.Mode&^bits)
}

// canonicalize resolves the longest prefix of an absolute path that exists, and tidies the rest by its text.
func canonicalize(path string) (string, error) {
	for end := len(path); end > 0; end = strings.LastIndexByte(path[:end], '/') {
		resolved, err := realPath(path[:end])
		switch errno, _ := posix.Errno(err); {
		case err == nil:
			return filepath.Join(resolved, path[end:]), nil
		case end < len(path) && errno != unix.ENOENT && errno != unix.ENOTDIR && errno != unix.EACCES:
			return "", err
		}
	}
	return filepath.Clean(path), nil
}
