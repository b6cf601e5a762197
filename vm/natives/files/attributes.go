package files

import (
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/posix"
)

// column copies one value of an S into a field of a Java object.
type column[S any] func(e native.Env, object core.Handle, source *S)

func columnOf[S any, V int32 | int64 | bool](class, name string, get func(*S) V) column[S] {
	field := native.FieldOf[V](class, name)
	return func(e native.Env, object core.Handle, source *S) {
		if field.Exists(e.ClassOf(object)) {
			field.Set(e, object, get(source))
		}
	}
}

// fill makes a system call that writes an S, and copies that to an object.
func fill[S any](e native.Env, object core.Handle, columns []column[S], call func(*S) error) error {
	var source S
	if err := posix.Run(e, func() error { return call(&source) }); err != nil {
		return err
	}
	for _, copyTo := range columns {
		copyTo(e, object, &source)
	}
	return nil
}

func statusColumns() []column[unix.Statx_t] {
	const class = "sun/nio/fs/UnixFileAttributes"
	type status = unix.Statx_t
	columns := []column[status]{
		columnOf(class, "st_mode", func(s *status) int32 { return int32(s.Mode) }),
		columnOf(class, "birthtime_available", func(s *status) bool { return s.Mask&unix.STATX_BTIME != 0 }),
		columnOf(class, "st_nlink", func(s *status) int32 { return int32(s.Nlink) }),
		columnOf(class, "st_uid", func(s *status) int32 { return int32(s.Uid) }),
		columnOf(class, "st_gid", func(s *status) int32 { return int32(s.Gid) }),
		columnOf(class, "st_ino", func(s *status) int64 { return int64(s.Ino) }),
		columnOf(class, "st_size", func(s *status) int64 { return int64(s.Size) }),
		columnOf(class, "st_dev", func(s *status) int64 { return int64(unix.Mkdev(s.Dev_major, s.Dev_minor)) }),
		columnOf(class, "st_rdev", func(s *status) int64 { return int64(unix.Mkdev(s.Rdev_major, s.Rdev_minor)) }),
	}
	for name, get := range map[string]func(*status) unix.StatxTimestamp{
		"st_atime": func(s *status) unix.StatxTimestamp { return s.Atime },
		"st_mtime": func(s *status) unix.StatxTimestamp { return s.Mtime },
		"st_ctime": func(s *status) unix.StatxTimestamp { return s.Ctime },
		"st_birthtime": func(s *status) unix.StatxTimestamp {
			if s.Mask&unix.STATX_BTIME == 0 {
				return s.Mtime
			}
			return s.Btime
		},
	} {
		columns = append(columns,
			columnOf(class, name+"_sec", func(s *status) int64 { return get(s).Sec }),
			columnOf(class, name+"_nsec", func(s *status) int64 { return int64(get(s).Nsec) }))
	}
	return columns
}

func (s *dispatcher) bindStatus(c *native.Class) {
	columns := statusColumns()
	tryStat := func(e native.Env, directory int32, path string, flags int, attributes core.Handle) error {
		return fill(e, attributes, columns, func(status *unix.Statx_t) error {
			return unix.Statx(s.fd(directory), path, flags, unix.STATX_BASIC_STATS|unix.STATX_BTIME, status)
		})
	}
	stat := func(e native.Env, directory int32, path string, flags int, attributes core.Handle) error {
		return s.fail(e, tryStat(e, directory, path, flags, attributes))
	}
	native.Func2(c, "stat0", func(e native.Env, path core.Addr, attributes core.Handle) (int32, error) {
		return errnoOf(tryStat(e, unix.AT_FDCWD, cString(path), 0, attributes))
	})
	for method, flags := range map[string]int{"stat0": 0, "lstat0": unix.AT_SYMLINK_NOFOLLOW} {
		native.Proc2(c, method, func(e native.Env, path core.Addr, attributes core.Handle) error {
			return stat(e, unix.AT_FDCWD, cString(path), flags, attributes)
		})
	}
	native.Proc2(c, "fstat", func(e native.Env, number int32, attributes core.Handle) error {
		return stat(e, number, "", unix.AT_EMPTY_PATH, attributes)
	})
	native.Proc4(c, "fstatat0", func(e native.Env, directory int32, path core.Addr, flags int32, attributes core.Handle) error {
		return stat(e, directory, cString(path), int(flags), attributes)
	})
	native.Func1(c, "stat1", func(e native.Env, path core.Addr) (int32, error) {
		var status unix.Stat_t // its mode stays zero if the call fails
		_, err := posix.Succeeded(posix.Run(e, func() error { return unix.Stat(cString(path), &status) }))
		return int32(status.Mode), err
	})

	const store = "sun/nio/fs/UnixFileStoreAttributes"
	storeColumns := []column[unix.Statfs_t]{
		columnOf(store, "f_frsize", func(s *unix.Statfs_t) int64 { return s.Frsize }),
		columnOf(store, "f_blocks", func(s *unix.Statfs_t) int64 { return int64(s.Blocks) }),
		columnOf(store, "f_bfree", func(s *unix.Statfs_t) int64 { return int64(s.Bfree) }),
		columnOf(store, "f_bavail", func(s *unix.Statfs_t) int64 { return int64(s.Bavail) }),
	}
	native.Proc2(c, "statvfs0", func(e native.Env, path core.Addr, attributes core.Handle) error {
		return s.fail(e, fill(e, attributes, storeColumns, func(status *unix.Statfs_t) error { return unix.Statfs(cString(path), status) }))
	})
}

// bindChanges binds the calls that set owners, modes and times.
func (s *dispatcher) bindChanges(c *native.Class) {
	for method, call := range map[string]func(string, int, int) error{"chown0": unix.Chown, "lchown0": unix.Lchown} {
		native.Proc3(c, method, func(e native.Env, path core.Addr, owner, group int32) error {
			return s.run(e, func() error { return call(cString(path), int(owner), int(group)) })
		})
	}
	native.Proc3(c, "fchown", func(e native.Env, number, owner, group int32) error {
		return s.run(e, func() error { return unix.Fchown(s.fd(number), int(owner), int(group)) })
	})
	native.Proc2(c, "fchmod", func(e native.Env, number, mode int32) error {
		return s.run(e, func() error { return unix.Fchmod(s.fd(number), uint32(mode)) })
	})
	for method, flags := range map[string]int{"utimes0": 0, "lutimes0": unix.AT_SYMLINK_NOFOLLOW} {
		native.Proc3(c, method, func(e native.Env, path core.Addr, accessed, modified int64) error {
			times := timesIn(time.Microsecond, accessed, modified)
			return s.run(e, func() error { return unix.UtimesNanoAt(unix.AT_FDCWD, cString(path), times[:], flags) })
		})
	}
	native.Proc5(c, "utimensat0", func(e native.Env, directory int32, path core.Addr, accessed, modified int64, flags int32) error {
		times := timesIn(time.Nanosecond, accessed, modified)
		return s.run(e, func() error { return unix.UtimesNanoAt(s.fd(directory), cString(path), times[:], int(flags)) })
	})
	c.Constant("fchmodatNoFollowSupported0", core.BoolSlot(false)) // as on every Linux
	native.Proc4(c, "fchmodat0", func(e native.Env, directory int32, path core.Addr, mode, flags int32) error {
		return s.run(e, func() error { return unix.Fchmodat(s.fd(directory), cString(path), uint32(mode), int(flags)) })
	})
	for method, unit := range map[string]time.Duration{"futimes": time.Microsecond, "futimens": time.Nanosecond} {
		native.Proc3(c, method, func(e native.Env, number int32, accessed, modified int64) error {
			return s.run(e, func() error { return futimens(s.fd(number), timesIn(unit, accessed, modified)) })
		})
	}
}

// timesIn divides towards zero, as C does. The kernel then refuses a fractional time before 1970,
// and the library relies on that to fall back to the epoch.
func timesIn(unit time.Duration, accessed, modified int64) (times [2]unix.Timespec) {
	perSecond := int64(time.Second / unit)
	for i, t := range [...]int64{accessed, modified} {
		times[i] = unix.Timespec{Sec: t / perSecond, Nsec: t % perSecond * int64(unit)}
	}
	return times
}

// futimens is utimensat with a null path, which package unix cannot pass.
func futimens(fd int, times [2]unix.Timespec) error {
	if _, _, errno := unix.Syscall6(unix.SYS_UTIMENSAT, uintptr(fd), 0, uintptr(unsafe.Pointer(&times)), 0, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

func (s *dispatcher) bindExtendedAttributes(c *native.Class) {
	native.Func4(c, "fgetxattr0", func(e native.Env, number int32, name, value core.Addr, length int32) (int32, error) {
		return s.count(e, func() (int, error) { return unix.Fgetxattr(s.fd(number), cString(name), posix.Memory(value, length)) })
	})
	native.Proc4(c, "fsetxattr0", func(e native.Env, number int32, name, value core.Addr, length int32) error {
		return s.run(e, func() error { return unix.Fsetxattr(s.fd(number), cString(name), posix.Memory(value, length), 0) })
	})
	native.Proc2(c, "fremovexattr0", func(e native.Env, number int32, name core.Addr) error {
		return s.run(e, func() error { return unix.Fremovexattr(s.fd(number), cString(name)) })
	})
	native.Func3(c, "flistxattr", func(e native.Env, number int32, names core.Addr, length int32) (int32, error) {
		return s.count(e, func() (int, error) { return unix.Flistxattr(s.fd(number), posix.Memory(names, length)) })
	})
}
