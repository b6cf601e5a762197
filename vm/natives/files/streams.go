package files

import (
	"math"
	"math/bits"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/descriptor"
	"github.com/weft-jvm/weft/vm/natives/posix"
)

const (
	fileNotFoundException core.ExceptionClass = "java/io/FileNotFoundException"
	syncFailedException   core.ExceptionClass = "java/io/SyncFailedException"
)

func registerStreams(r *native.Registry, host *posix.Host) {
	staging := new(stagingBuffers)
	for class, bind := range map[string]func(*stream, *native.Class){
		"java/io/FileInputStream":  (*stream).bindInput,
		"java/io/FileOutputStream": (*stream).bindOutput,
		"java/io/RandomAccessFile": (*stream).bindRandomAccess,
	} {
		r.Class(class, func(c *native.Class) {
			c.Nothing("initIDs")
			bind(&stream{
				Host: host, staging: staging,
				fd:      native.FieldOf[core.Handle](class, "fd"),
				appends: native.FieldOf[bool]("java/io/FileDescriptor", "append"),
			}, c)
		})
	}
	r.Class("java/io/FileDescriptor", func(c *native.Class) { bindFileDescriptor(c, host) })
	r.Class("java/io/FileCleanable", func(c *native.Class) {
		native.Proc2(c, "cleanupClose0", func(e native.Env, number int32, _ int64) error {
			return closeIfOpen(e, host, number)
		})
	})
}

func closeIfOpen(e native.Env, host *posix.Host, number int32) error {
	if number == posix.NoDescriptor {
		return nil
	}
	return posix.FailIO(host.Close(e, number))
}

func bindFileDescriptor(c *native.Class, host *posix.Host) {
	c.Nothing("initIDs")
	c.Constant("getHandle", core.LongSlot(-1)) // Windows has handles
	native.Func1(c, "getAppend", func(_ native.Env, number int32) (bool, error) {
		flags, err := unix.FcntlInt(uintptr(host.Get(number).FD()), unix.F_GETFL, 0)
		return err == nil && flags&unix.O_APPEND != 0, nil
	})
	native.Proc1(c.InSomeReleases(), "sync", func(e native.Env, this core.Handle) error {
		fd := host.Of(e, this).FD()
		synced, err := posix.Succeeded(posix.Run(e, func() error { return unix.Fsync(fd) }))
		if !synced && err == nil {
			return syncFailedException.Errorf("sync failed")
		}
		return err
	})
	native.Proc1(c, "close0", func(e native.Env, this core.Handle) error {
		number := host.Number(e, this)
		host.SetNumber(e, this, posix.NoDescriptor)
		if number < 0 || number >= descriptor.StandardStreams {
			return closeIfOpen(e, host, number)
		}
		// A standard stream's number stays valid, since child processes may inherit it.
		null, err := unix.Open("/dev/null", unix.O_WRONLY|unix.O_CLOEXEC, 0)
		if err == nil {
			defer descriptor.Discard(null)
			err = host.Get(number).Replace(null, descriptor.File)
		}
		return posix.FailIO(err)
	})
}

// stream serves one of the classes that keep a FileDescriptor in a field named fd.
type stream struct {
	*posix.Host
	fd      *native.Field[core.Handle]
	appends *native.Field[bool]
	staging *stagingBuffers
}

func (s *stream) bindInput(c *native.Class) {
	native.Proc2(c, "open0", func(e native.Env, this, name core.Handle) error {
		return s.open(e, this, name, unix.O_RDONLY)
	})
	native.Func1(c, "read0", s.readByte)
	native.Func4(c, "readBytes", s.readBytes)
	native.Func1(c, "length0", s.query(sizeOf))
	native.Func1(c, "position0", s.query(positionOf))
	native.Func1(c, "available0", func(e native.Env, this core.Handle) (int32, error) {
		n, err := s.query(available)(e, this)
		return int32(min(max(n, 0), math.MaxInt32)), err
	})
	native.Func2(c, "skip0", func(e native.Env, this core.Handle, n int64) (int64, error) {
		return s.query(func(d *descriptor.Descriptor) (int64, error) {
			_, err := unix.Seek(d.FD(), n, unix.SEEK_CUR)
			return n, err
		})(e, this)
	})
}

func (s *stream) bindOutput(c *native.Class) {
	native.Proc3(c, "open0", func(e native.Env, this, name core.Handle, appending bool) error {
		if appending {
			return s.open(e, this, name, unix.O_WRONLY|unix.O_CREAT|unix.O_APPEND)
		}
		return s.open(e, this, name, unix.O_WRONLY|unix.O_CREAT|unix.O_TRUNC)
	})
	native.Proc3(c, "write(IZ)V", func(e native.Env, this core.Handle, b int32, _ bool) error {
		return s.writeByte(e, this, b)
	})
	native.Proc5(c, "writeBytes", func(e native.Env, this, array core.Handle, offset, length int32, _ bool) error {
		return s.writeBytes(e, this, array, offset, length)
	})
}

func (s *stream) bindRandomAccess(c *native.Class) {
	native.Proc3(c, "open0", func(e native.Env, this, name core.Handle, mode int32) error {
		flags := unix.O_RDONLY
		for i, flag := range [...]int{unix.O_RDONLY, unix.O_RDWR | unix.O_CREAT, unix.O_SYNC, unix.O_DSYNC} {
			if mode&(1<<i) != 0 {
				flags |= flag
			}
		}
		return s.open(e, this, name, flags)
	})
	native.Func1(c, "read0", s.readByte)
	native.Proc2(c, "write0", s.writeByte)
	native.Func1(c, "getFilePointer", s.query(positionOf))
	native.Proc2(c, "seek0", func(e native.Env, this core.Handle, position int64) error {
		_, err := s.query(func(d *descriptor.Descriptor) (int64, error) {
			return unix.Seek(d.FD(), position, unix.SEEK_SET)
		})(e, this)
		return err
	})
	c = c.InSomeReleases()
	native.Func4(c, "readBytes", s.readBytes)
	native.Proc4(c, "writeBytes", s.writeBytes)
	native.Func1(c, "length", s.query(sizeOf))
	native.Proc2(c, "setLength", func(e native.Env, this core.Handle, length int64) error {
		_, err := s.query(func(d *descriptor.Descriptor) (int64, error) {
			return posix.Call(e, func() (int64, error) { return truncate(d, length) })
		})(e, this)
		return err
	})
}

// truncate sets the length, and returns the position, which it keeps within the file.
func truncate(d *descriptor.Descriptor, length int64) (int64, error) {
	if err := unix.Ftruncate(d.FD(), length); err != nil {
		return 0, err
	}
	position, err := positionOf(d)
	if position > length {
		return unix.Seek(d.FD(), length, unix.SEEK_SET)
	}
	return position, err
}

func available(d *descriptor.Descriptor) (int64, error) {
	if format := d.Format(); format != unix.S_IFREG && format != unix.S_IFBLK {
		if n, err := unix.IoctlGetUint32(d.FD(), unix.TIOCINQ); err == nil {
			return int64(n), nil
		}
	}
	position, err := positionOf(d)
	if err != nil {
		return 0, err
	}
	size, err := sizeOf(d)
	return size - position, err
}

func (s *stream) open(e native.Env, this, name core.Handle, flags int) error {
	path, err := e.GoString(name)
	if err != nil {
		return err
	}
	number, err := open(e, s.Host, unix.AT_FDCWD, path, flags, 0o666)
	if err == nil && s.Get(number).Format() == unix.S_IFDIR {
		_, err = s.Close(e, number), unix.EISDIR
	}
	if errno, failed := posix.Errno(err); failed {
		return fileNotFoundException.Errorf("%s (%s)", path, posix.Describe(errno))
	}
	if err == nil {
		fd := s.fd.Get(e, this)
		s.SetNumber(e, fd, number)
		s.appends.Set(e, fd, flags&unix.O_APPEND != 0)
	}
	return err
}

func (s *stream) descriptor(e native.Env, this core.Handle) (*descriptor.Descriptor, error) {
	number := s.Number(e, s.fd.Get(e, this))
	if number == posix.NoDescriptor {
		return nil, posix.IOException.Errorf("Stream Closed")
	}
	return s.Get(number), nil
}

// query makes a native of a function of the stream's descriptor.
func (s *stream) query(ask func(*descriptor.Descriptor) (int64, error)) func(native.Env, core.Handle) (int64, error) {
	return func(e native.Env, this core.Handle) (int64, error) {
		d, err := s.descriptor(e, this)
		if err != nil {
			return 0, err
		}
		return posix.IO(ask(d))
	}
}

// transfer repeats a read or write that a signal meant for a channel has broken.
func (s *stream) transfer(e native.Env, this core.Handle, move func(*descriptor.Descriptor) (int, error)) (int, error) {
	return posix.IO(descriptor.Retry(func() (int, error) {
		d, err := s.descriptor(e, this)
		if err != nil {
			return 0, err
		}
		return move(d)
	}))
}

func (s *stream) readByte(e native.Env, this core.Handle) (int32, error) {
	buffer := s.staging.get(1)
	defer s.staging.put(buffer)
	n, err := s.transfer(e, this, func(d *descriptor.Descriptor) (int, error) { return d.Read(e.Thread, (*buffer)[:1]) })
	if n <= 0 {
		return posix.EndOfFile, err
	}
	return int32((*buffer)[0]), nil
}

func (s *stream) readBytes(e native.Env, this, array core.Handle, offset, length int32) (int32, error) {
	if _, err := e.ByteRange(array, offset, length); err != nil || length == 0 {
		return 0, err
	}
	buffer := s.staging.get(int(length))
	defer s.staging.put(buffer)
	done := 0
	for more := true; more && done < int(length); {
		part := (*buffer)[:min(int(length)-done, len(*buffer))]
		n, err := s.transfer(e, this, func(d *descriptor.Descriptor) (int, error) {
			n, err := d.Read(e.Thread, part)
			more = n == maxStaging && d.Format() == unix.S_IFREG // anything else might wait
			return n, err
		})
		if err != nil {
			return 0, err
		}
		done += copy(e.Bytes(array)[int(offset)+done:], part[:n])
	}
	if done == 0 {
		return posix.EndOfFile, nil
	}
	return int32(done), nil
}

func (s *stream) write(e native.Env, this core.Handle, data []byte) (int, error) {
	return s.transfer(e, this, func(d *descriptor.Descriptor) (int, error) { return d.Write(e.Thread, data) })
}

func (s *stream) writeByte(e native.Env, this core.Handle, b int32) error {
	buffer := s.staging.get(1)
	defer s.staging.put(buffer)
	_, err := s.write(e, this, append((*buffer)[:0], byte(b)))
	return err
}

func (s *stream) writeBytes(e native.Env, this, array core.Handle, offset, length int32) error {
	if _, err := e.ByteRange(array, offset, length); err != nil || length == 0 {
		return err
	}
	buffer := s.staging.get(int(length))
	defer s.staging.put(buffer)
	for end := offset + length; offset < end; {
		n, err := s.write(e, this, (*buffer)[:copy(*buffer, e.Bytes(array)[offset:end])])
		if err != nil {
			return err
		}
		offset += int32(n)
	}
	return nil
}

// A byte[] may move while its thread is blocked, so its bytes pass through a staging buffer.
// These come in powers of two.
const (
	minStagingShift = 9
	maxStagingShift = 20
	maxStaging      = 1 << maxStagingShift
)

type stagingBuffers [maxStagingShift + 1]sync.Pool

// get returns a buffer of at least the size, or else the largest.
func (b *stagingBuffers) get(size int) *[]byte {
	shift := min(max(bits.Len(uint(size-1)), minStagingShift), maxStagingShift)
	if buffer, ok := b[shift].Get().(*[]byte); ok {
		return buffer
	}
	return new(make([]byte, 1<<shift))
}

func (b *stagingBuffers) put(buffer *[]byte) { b[bits.TrailingZeros(uint(len(*buffer)))].Put(buffer) }
