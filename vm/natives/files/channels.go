package files

import (
	"errors"
	"math"
	"time"

	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/descriptor"
	"github.com/weft-jvm/weft/vm/natives/posix"
)

// channels serves file channels, and the writing and closing of every other channel.
type channels struct{ *posix.Host }

// maxTransfer is the most bytes that the kernel moves in one call.
const maxTransfer = 0x7ffff000

func registerChannels(r *native.Registry, host *posix.Host) {
	s := channels{host}
	r.Class("sun/nio/ch/FileDispatcherImpl", func(c *native.Class) {
		c = c.InSomeReleases()
		s.bindTransfers(c)
		s.bindFile(c)
		s.bindClosing(c)
		c.Nothing("init0")
		c.Constant("transferFrom0", core.LongSlot(posix.UnsupportedCase)) // the library then copies through a buffer
		native.Func5(c, "transferTo0", func(e native.Env, from core.Handle, position, count int64, to core.Handle, _ bool) (int64, error) {
			return s.transferTo(e, core.Handle{}, from, position, count, to)
		})
	})
	r.Class("sun/nio/ch/UnixFileDispatcherImpl", func(c *native.Class) {
		c = c.InSomeReleases()
		native.Func1(c, "available0", func(e native.Env, fd core.Handle) (int32, error) {
			n, err := available(s.Of(e, fd))
			return posix.IO(int32(min(max(n, 0), math.MaxInt32)), err)
		})
		native.Func1(c, "isOther0", func(e native.Env, fd core.Handle) (bool, error) {
			format := s.Of(e, fd).Format()
			return format != unix.S_IFREG && format != unix.S_IFDIR && format != unix.S_IFLNK, nil
		})
	})
	r.Class("java/io/FileInputStream", func(c *native.Class) {
		native.Func2(c.InSomeReleases(), "isRegularFile0", func(e native.Env, _, fd core.Handle) (bool, error) {
			return s.Of(e, fd).Format() == unix.S_IFREG, nil
		})
	})
	r.Class("sun/nio/ch/FileChannelImpl", func(c *native.Class) {
		c = c.InSomeReleases()
		c.Constant("initIDs", core.LongSlot(int64(unix.Getpagesize()))) // the granularity of mappings
		c.Constant("maxDirectTransferSize0", maxTransfer)
		native.Func5(c, "transferTo0", s.transferTo)
	})
	r.Class("sun/nio/ch/FileKey", func(c *native.Class) {
		device, inode := native.FieldOf[int64]("sun/nio/ch/FileKey", "st_dev"), native.FieldOf[int64]("sun/nio/ch/FileKey", "st_ino")
		c.InSomeReleases().Nothing("initIDs")
		native.Proc2(c.InSomeReleases(), "init(Ljava/io/FileDescriptor;)V", func(e native.Env, this, fd core.Handle) error {
			var stat unix.Stat_t
			err := unix.Fstat(s.Of(e, fd).FD(), &stat)
			device.Set(e, this, int64(stat.Dev))
			inode.Set(e, this, int64(stat.Ino))
			return posix.FailIO(err)
		})
		native.Proc2(c.InSomeReleases(), "init(Ljava/io/FileDescriptor;[J)V", func(e native.Env, fd, key core.Handle) error {
			var stat unix.Stat_t
			err := unix.Fstat(s.Of(e, fd).FD(), &stat)
			copy(heap.Elements[int64](e.Heap, key.Ref()), []int64{int64(stat.Dev), int64(stat.Ino)})
			return posix.FailIO(err)
		})
	})
	r.Class("sun/nio/ch/NativeThread", func(c *native.Class) {
		c.Nothing("init")
		c = c.InSomeReleases()
		c.Constant("supportPendingSignals0", core.BoolSlot(false))
		native.Func0(c, "current", func(e native.Env) (int64, error) { return int64(e.ID), nil })
		native.Proc1(c, "signal", func(_ native.Env, id int64) error {
			s.Table().Signal(core.ThreadID(id))
			return nil
		})
	})
	r.Class("sun/nio/ch/IOUtil", s.bindUtilities)
}

func (s channels) bindTransfers(c *native.Class) {
	native.Func3(c, "read0", func(e native.Env, fd core.Handle, start core.Addr, length int32) (int32, error) {
		return posix.Read[int32](s.Of(e, fd).Read(e.Thread, posix.Memory(start, length)))
	})
	native.Func3(c, "write0", func(e native.Env, fd core.Handle, start core.Addr, length int32) (int32, error) {
		return posix.Written[int32](s.Of(e, fd).Write(e.Thread, posix.Memory(start, length)))
	})
	native.Func3(c, "readv0", func(e native.Env, fd core.Handle, start core.Addr, count int32) (int64, error) {
		return posix.Read[int64](s.Of(e, fd).ReadSegments(e.Thread, posix.Segments(start, count)))
	})
	native.Func3(c, "writev0", func(e native.Env, fd core.Handle, start core.Addr, count int32) (int64, error) {
		return posix.Written[int64](s.Of(e, fd).WriteSegments(e.Thread, posix.Segments(start, count)))
	})
	native.Func4(c, "pread0", func(e native.Env, fd core.Handle, start core.Addr, length int32, position int64) (int32, error) {
		file := s.Of(e, fd).FD()
		return posix.Read[int32](posix.Call(e, func() (int, error) { return unix.Pread(file, posix.Memory(start, length), position) }))
	})
	native.Func4(c, "pwrite0", func(e native.Env, fd core.Handle, start core.Addr, length int32, position int64) (int32, error) {
		file := s.Of(e, fd).FD()
		return posix.Written[int32](posix.Call(e, func() (int, error) { return unix.Pwrite(file, posix.Memory(start, length), position) }))
	})
}

func (s channels) transferTo(e native.Env, _, from core.Handle, position, count int64, to core.Handle) (int64, error) {
	source, target := s.Of(e, from).FD(), s.Of(e, to)
	n, err := target.WriteAll(e.Thread, int(count), func(done int) (int, error) {
		send := func() (int, error) { return unix.Sendfile(target.FD(), source, &position, int(count)-done) }
		if target.Kind() == descriptor.File {
			return send()
		}
		return posix.Call(e, send) // the target never blocks, but the source may
	})
	if errors.Is(err, unix.EINVAL) {
		return posix.UnsupportedCase, nil
	}
	return posix.Written[int64](n, err)
}

func (s channels) bindFile(c *native.Class) {
	c.Constant("canTransferToFromOverlappedMap0", core.BoolSlot(true))
	native.Func2(c, "seek0", func(e native.Env, fd core.Handle, position int64) (int64, error) {
		if position < 0 {
			return posix.IO(positionOf(s.Of(e, fd)))
		}
		return posix.IO(unix.Seek(s.Of(e, fd).FD(), position, unix.SEEK_SET))
	})
	native.Func1(c, "size0", func(e native.Env, fd core.Handle) (int64, error) { return posix.IO(sizeOf(s.Of(e, fd))) })
	native.Func2(c, "truncate0", func(e native.Env, fd core.Handle, length int64) (int32, error) {
		file := s.Of(e, fd).FD()
		return 0, posix.FailIO(posix.Run(e, func() error { return unix.Ftruncate(file, length) }))
	})
	native.Func2(c, "force0", func(e native.Env, fd core.Handle, metadata bool) (int32, error) {
		file, force := s.Of(e, fd).FD(), unix.Fdatasync
		if metadata {
			force = unix.Fsync
		}
		return 0, posix.FailIO(posix.Run(e, func() error { return force(file) }))
	})
	native.Func1(c, "setDirect0", func(e native.Env, fd core.Handle) (int32, error) {
		file := s.Of(e, fd).FD()
		var stat unix.Statfs_t
		flags, err := unix.FcntlInt(uintptr(file), unix.F_GETFL, 0)
		if err == nil {
			_, err = unix.FcntlInt(uintptr(file), unix.F_SETFL, flags|unix.O_DIRECT)
		}
		if err == nil {
			err = unix.Fstatfs(file, &stat)
		}
		return posix.IO(int32(stat.Frsize), err)
	})
	native.Func5(c, "lock0", s.lock)
	native.Proc3(c, "release0", func(e native.Env, fd core.Handle, start, length int64) error {
		return posix.FailIO(lockRange(s.Of(e, fd), unix.F_UNLCK, start, lockLength(length)))
	})
}

func lockLength(length int64) int64 {
	if length == math.MaxInt64 {
		return 0
	}
	return length
}

// lock tries again and again, because nothing could interrupt a goroutine in F_SETLKW.
func (s channels) lock(e native.Env, fd core.Handle, blocking bool, start, length int64, shared bool) (int32, error) {
	const (
		noLock, locked, interrupted = -1, 0, 2
		longestPause                = 20 * time.Millisecond
	)
	for pause := longestPause / 128; ; pause = min(2*pause, longestPause) {
		err := lockRange(s.Of(e, fd), lockKind(shared), start, lockLength(length))
		if !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EACCES) {
			return locked, posix.FailIO(err)
		}
		if !blocking {
			return noLock, nil
		}
		if err := s.Table().Pause(e.Thread, pause); errors.Is(err, unix.EINTR) {
			return interrupted, nil
		} else if err != nil {
			return 0, err
		}
	}
}

func (s channels) bindClosing(c *native.Class) {
	c.Nothing("init")
	native.Proc1(c, "close0", func(e native.Env, fd core.Handle) error { return closeIfOpen(e, s.Host, s.Number(e, fd)) })
	native.Proc1(c, "closeIntFD", func(e native.Env, number int32) error { return closeIfOpen(e, s.Host, number) })
	native.Proc1(c, "preClose0", func(e native.Env, fd core.Handle) error {
		d := s.Of(e, fd)
		if d.Lingers() {
			return posix.FailIO(posix.Run(e, d.PreClose))
		}
		return posix.FailIO(d.PreClose())
	})
	native.Proc2(c, "dup0", func(e native.Env, from, to core.Handle) error {
		source := s.Of(e, from)
		return posix.FailIO(s.Of(e, to).Replace(source.FD(), source.Kind()))
	})
}

func (s channels) bindUtilities(c *native.Class) {
	const maxSegments = 1024
	c.Nothing("initIDs")
	c.Constant("iovMax", maxSegments)
	c.InSomeReleases().Constant("writevMax", math.MaxInt32)
	native.Func0(c, "fdLimit", func(native.Env) (int32, error) {
		var limit unix.Rlimit
		err := unix.Getrlimit(unix.RLIMIT_NOFILE, &limit)
		return posix.IO(int32(min(limit.Max, math.MaxInt32)), err)
	})
	native.Func1(c, "fdVal", func(e native.Env, fd core.Handle) (int32, error) { return s.Number(e, fd), nil })
	native.Proc2(c, "setfdVal", func(e native.Env, fd core.Handle, number int32) error {
		s.SetNumber(e, fd, number)
		return nil
	})
	native.Proc2(c, "configureBlocking", func(e native.Env, fd core.Handle, blocking bool) error {
		s.Of(e, fd).SetBlocking(blocking)
		return nil
	})
	native.Func1(c, "makePipe", func(_ native.Env, blocking bool) (int64, error) {
		var ends [2]int
		if err := unix.Pipe2(ends[:], unix.O_CLOEXEC|unix.O_NONBLOCK); err != nil {
			return 0, posix.FailIO(err)
		}
		for _, end := range ends {
			s.Table().Add(end, descriptor.Pipe).SetBlocking(blocking)
		}
		return int64(ends[0])<<32 | int64(ends[1]), nil
	})
	native.Func2(c, "write1", func(e native.Env, number int32, b int8) (int32, error) {
		return posix.Written[int32](s.Get(number).Write(e.Thread, []byte{byte(b)}))
	})
	native.Func1(c, "drain1", func(e native.Env, number int32) (int32, error) {
		n, err := s.Get(number).Read(e.Thread, make([]byte, 1))
		if errors.Is(err, unix.EAGAIN) {
			return 0, nil
		}
		return posix.Written[int32](n, err)
	})
	native.Func1(c, "drain", func(e native.Env, number int32) (drained bool, _ error) {
		for buffer := make([]byte, 64); ; drained = true {
			n, err := posix.Status(s.Get(number).Read(e.Thread, buffer))
			if n < len(buffer) {
				return posix.IO(drained || n > 0, err)
			}
		}
	})
}
