package files

import (
	"errors"
	"os"
	"os/user"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/descriptor"
	"github.com/weft-jvm/weft/vm/natives/posix"
)

// dispatcher serves sun.nio.fs, whose natives are system calls that throw UnixException.
// Paths arrive as C strings in native memory, and leave as byte arrays.
type dispatcher struct {
	*posix.Host
	exception   *native.Method
	directories posix.Handles[directory]
	mountTables posix.Handles[mountTable]
}

func registerDispatcher(r *native.Registry, host *posix.Host) {
	s := &dispatcher{Host: host, exception: native.MethodOf("sun/nio/fs/UnixException", "<init>", "(I)V")}
	r.Class("sun/nio/fs/UnixNativeDispatcher", func(c *native.Class) {
		native.Func0(c, "init", capabilities)
		c = c.InSomeReleases()
		s.bindDescriptors(c)
		s.bindNames(c)
		s.bindDirectories(c)
		s.bindAccounts(c)
		s.bindStatus(c)
		s.bindChanges(c)
		s.bindExtendedAttributes(c)
		s.bindLines(c)
	})
	r.Class("sun/nio/fs/LinuxNativeDispatcher", s.bindMounts)
	r.Class("sun/nio/fs/LinuxNativeDispatcher", s.bindCopying)
	r.Class("sun/nio/fs/LinuxWatchService", s.bindWatching)
	r.Class("sun/nio/fs/UnixCopyFile", func(c *native.Class) { native.Proc3(c.InSomeReleases(), "transfer", s.copyFile) })
}

// capabilities claims every optional system call: the constants that name them differ in each release.
func capabilities(e native.Env) (all int32, err error) {
	class, err := e.Loader.BootClass(e.Thread, "sun/nio/fs/UnixNativeDispatcher")
	if err != nil {
		return 0, err
	}
	for i, fields := 0, class.Fields.All(); i < len(fields); i++ {
		if strings.HasPrefix(fields[i].Name.Get().String(), "SUPPORTS_") && fields[i].Kind == core.Int {
			all |= e.Heap.Load(native.MirrorOf(class), int64(fields[i].Offset), core.Int).Int()
		}
	}
	return all, nil
}

// errnoOf is the result of a native that reports failure by its result.
func errnoOf(err error) (int32, error) {
	if errno, failed := posix.Errno(err); failed {
		return int32(errno), nil
	}
	return 0, err
}

// bindCopying binds Files.copy as it is from JDK 21 on. The direct copy never declines.
func (s *dispatcher) bindCopying(c *native.Class) {
	c = c.InSomeReleases()
	native.Func3(c, "directCopy0", func(e native.Env, to, from int32, cancel core.Addr) (int32, error) {
		return 0, s.copyFile(e, to, from, cancel)
	})
	native.Func4(c, "posix_fadvise", func(_ native.Env, number int32, start, length int64, advice int32) (int32, error) {
		return errnoOf(unix.Fadvise(s.fd(number), start, length, int(advice)))
	})
}

func cString(start core.Addr) string { return unix.BytePtrToString(core.At[byte](start)) }

func (s *dispatcher) fail(e native.Env, err error) error {
	if errno, failed := posix.Errno(err); failed {
		return e.ThrowNew(s.exception, native.Arg(int32(errno)))
	}
	return err
}

func (s *dispatcher) run(e native.Env, call func() error) error { return s.fail(e, posix.Run(e, call)) }

func (s *dispatcher) count(e native.Env, call func() (int, error)) (int32, error) {
	n, err := posix.Call(e, call)
	return int32(n), s.fail(e, err)
}

func (s *dispatcher) text(e native.Env, call func() (string, error)) (core.Handle, error) {
	text, err := posix.Call(e, call)
	if err != nil {
		return core.Handle{}, s.fail(e, err)
	}
	return e.NewBytes([]byte(text))
}

// fd is the kernel's number for one of Java's, which may be AT_FDCWD.
func (s *dispatcher) fd(number int32) int {
	if number == unix.AT_FDCWD {
		return unix.AT_FDCWD
	}
	return s.Get(number).FD()
}

func (s *dispatcher) bindDescriptors(c *native.Class) {
	openAt := func(e native.Env, directory int32, path core.Addr, flags, mode int32) (int32, error) {
		number, err := open(e, s.Host, s.fd(directory), cString(path), int(flags), uint32(mode))
		return number, s.fail(e, err)
	}
	native.Func4(c, "openat0", openAt)
	native.Func3(c, "open0", func(e native.Env, path core.Addr, flags, mode int32) (int32, error) {
		return openAt(e, unix.AT_FDCWD, path, flags, mode)
	})
	native.Proc1(c, "close0", func(e native.Env, number int32) error { return s.fail(e, s.Close(e, number)) })
	native.Func1(c, "dup", func(e native.Env, number int32) (int32, error) {
		d, err := s.Get(number).Duplicate()
		if err != nil {
			return 0, s.fail(e, err)
		}
		return d.Number(), nil
	})
	native.Func3(c, "read", func(e native.Env, number int32, start core.Addr, length int32) (int32, error) {
		n, err := s.Get(number).Read(e.Thread, posix.Memory(start, length))
		return int32(n), s.fail(e, err)
	})
	native.Func3(c, "write", func(e native.Env, number int32, start core.Addr, length int32) (int32, error) {
		n, err := s.Get(number).Write(e.Thread, posix.Memory(start, length))
		return int32(n), s.fail(e, err)
	})
	native.Func1(c, "strerror", func(e native.Env, errno int32) (core.Handle, error) {
		return e.NewBytes([]byte(posix.Describe(unix.Errno(errno))))
	})
}

func (s *dispatcher) bindNames(c *native.Class) {
	for method, call := range map[string]func(string) error{"unlink0": unix.Unlink, "rmdir0": unix.Rmdir} {
		native.Proc1(c, method, func(e native.Env, path core.Addr) error {
			return s.run(e, func() error { return call(cString(path)) })
		})
	}
	for method, call := range map[string]func(string, string) error{"link0": unix.Link, "symlink0": unix.Symlink, "rename0": unix.Rename} {
		native.Proc2(c, method, func(e native.Env, from, to core.Addr) error {
			return s.run(e, func() error { return call(cString(from), cString(to)) })
		})
	}
	for method, call := range map[string]func(string, uint32) error{"mkdir0": unix.Mkdir, "chmod0": unix.Chmod, "access0": unix.Access} {
		native.Proc2(c, method, func(e native.Env, path core.Addr, mode int32) error {
			return s.run(e, func() error { return call(cString(path), uint32(mode)) })
		})
	}
	for method, call := range map[string]func(string) (string, error){"readlink0": os.Readlink, "realpath0": realPath} {
		native.Func1(c, method, func(e native.Env, path core.Addr) (core.Handle, error) {
			return s.text(e, func() (string, error) { return call(cString(path)) })
		})
	}
	native.Func0(c, "getcwd", func(e native.Env) (core.Handle, error) { return s.text(e, unix.Getwd) })
	native.Func2(c, "access0", func(e native.Env, path core.Addr, mode int32) (int32, error) {
		return errnoOf(posix.Run(e, func() error { return unix.Access(cString(path), uint32(mode)) }))
	})
	native.Func1(c, "exists0", func(e native.Env, path core.Addr) (bool, error) {
		return posix.Succeeded(posix.Run(e, func() error { return unix.Access(cString(path), unix.F_OK) }))
	})
	native.Proc3(c, "mknod0", func(e native.Env, path core.Addr, mode int32, device int64) error {
		return s.run(e, func() error { return unix.Mknod(cString(path), uint32(mode), int(device)) })
	})
	native.Proc3(c, "unlinkat0", func(e native.Env, directory int32, path core.Addr, flags int32) error {
		return s.run(e, func() error { return unix.Unlinkat(s.fd(directory), cString(path), int(flags)) })
	})
	native.Proc4(c, "renameat0", func(e native.Env, fromDirectory int32, from core.Addr, toDirectory int32, to core.Addr) error {
		return s.run(e, func() error { return unix.Renameat(s.fd(fromDirectory), cString(from), s.fd(toDirectory), cString(to)) })
	})
}

// directory is a DIR. It owns its descriptor.
type directory struct {
	number int32
	unread []string
}

func (s *dispatcher) bindDirectories(c *native.Class) {
	native.Func1(c, "opendir0", func(e native.Env, path core.Addr) (int64, error) {
		number, err := open(e, s.Host, unix.AT_FDCWD, cString(path), unix.O_RDONLY|unix.O_DIRECTORY, 0)
		if err != nil {
			return 0, s.fail(e, err)
		}
		return s.directories.Add(&directory{number: number}), nil
	})
	native.Func1(c, "fdopendir", func(e native.Env, number int32) (int64, error) {
		if s.Get(number).Format() != unix.S_IFDIR {
			return 0, s.fail(e, unix.ENOTDIR)
		}
		return s.directories.Add(&directory{number: number}), nil
	})
	native.Func1(c, "readdir", func(e native.Env, handle int64) (core.Handle, error) {
		d, err := s.directories.Get(handle)
		if err == nil && len(d.unread) == 0 {
			d.unread, err = posix.Call(e, func() ([]string, error) { return readNames(s.fd(d.number)) })
		}
		if err != nil || len(d.unread) == 0 {
			return core.Handle{}, s.fail(e, err)
		}
		name := d.unread[0]
		d.unread = d.unread[1:]
		return e.NewBytes([]byte(name))
	})
	native.Proc1(c, "closedir", func(e native.Env, handle int64) error {
		d, err := s.directories.Take(handle)
		if err != nil {
			return err
		}
		return s.fail(e, s.Close(e, d.number))
	})
}

func (s *dispatcher) bindAccounts(c *native.Class) {
	native.Func1(c, "getpwuid", func(e native.Env, id int32) (core.Handle, error) {
		return s.text(e, func() (string, error) { return posix.UserName(uint32(id)) })
	})
	native.Func1(c, "getgrgid", func(e native.Env, id int32) (core.Handle, error) {
		return s.text(e, func() (string, error) {
			group, err := user.LookupGroupId(strconv.FormatUint(uint64(uint32(id)), 10))
			if err != nil {
				return "", unix.ENOENT
			}
			return group.Name, nil
		})
	})
	const unknown = -1
	native.Func1(c, "getpwnam0", func(e native.Env, name core.Addr) (int32, error) {
		return s.count(e, func() (int, error) {
			account, err := user.Lookup(cString(name))
			if err != nil {
				return unknown, nil
			}
			return strconv.Atoi(account.Uid)
		})
	})
	native.Func1(c, "getgrnam0", func(e native.Env, name core.Addr) (int32, error) {
		return s.count(e, func() (int, error) {
			group, err := user.LookupGroup(cString(name))
			if err != nil {
				return unknown, nil
			}
			return strconv.Atoi(group.Gid)
		})
	})
}

// copyFile copies a portion at a time, and gives up once the int at cancel, if there is one, is set.
func (s *dispatcher) copyFile(e native.Env, to, from int32, cancel core.Addr) error {
	const portion = 1 << 20
	source, target := s.Get(from), s.Get(to)
	var buffer []byte // for the files that sendfile refuses
	for cancel == 0 || *core.At[int32](cancel) == 0 {
		n, err := posix.Call(e, func() (int, error) { return unix.Sendfile(target.FD(), source.FD(), nil, portion) })
		if errors.Is(err, unix.EINVAL) {
			if buffer == nil {
				buffer = make([]byte, portion)
			}
			n, err = copyThrough(e, target, source, buffer)
		}
		if n <= 0 || err != nil {
			return s.fail(e, err)
		}
	}
	return s.fail(e, unix.ECANCELED)
}

func copyThrough(e native.Env, target, source *descriptor.Descriptor, buffer []byte) (int, error) {
	n, err := source.Read(e.Thread, buffer)
	for done, wrote := 0, 0; done < n && err == nil; done += wrote {
		wrote, err = target.Write(e.Thread, buffer[done:n])
	}
	return n, err
}
