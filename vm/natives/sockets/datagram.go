package sockets

import (
	"errors"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/descriptor"
	"github.com/weft-jvm/weft/vm/natives/posix"
)

// maxDatagram is as much of a buffer as is offered to the kernel.
const maxDatagram = 1 << 16

// The calls here are raw because the library keeps its socket addresses in native memory, already encoded.

func result(n, _ uintptr, errno unix.Errno) (int, error) {
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}

// noteRefusal reports the ICMP answer to an earlier datagram.
func noteRefusal(n int, err error) (int, error) {
	if errors.Is(err, unix.ECONNREFUSED) {
		return 0, portUnreachableException.New()
	}
	return n, err
}

func (s *network) bindDatagrams(c *native.Class) {
	native.Func5(c, "send0", func(e native.Env, fd core.Handle, start core.Addr, length int32, target core.Addr, targetSize int32) (int32, error) {
		d := s.Of(e, fd)
		return status(noteRefusal(d.Do(e.Thread, descriptor.Writable, func() (int, error) {
			return result(unix.Syscall6(unix.SYS_SENDTO, uintptr(d.FD()), uintptr(start), uintptr(min(length, maxDatagram)),
				unix.MSG_NOSIGNAL, uintptr(target), uintptr(targetSize)))
		})))
	})
	native.Func5(c, "receive0", func(e native.Env, fd core.Handle, start core.Addr, length int32, sender core.Addr, connected bool) (int32, error) {
		d := s.Of(e, fd)
		for {
			n, err := d.Do(e.Thread, descriptor.Readable, func() (int, error) {
				size := uint32(unix.SizeofSockaddrInet6)
				n, err := result(unix.Syscall6(unix.SYS_RECVFROM, uintptr(d.FD()), uintptr(start), uintptr(min(length, maxDatagram)),
					0, uintptr(sender), uintptr(unsafe.Pointer(&size))))
				if err == nil && size == 0 {
					err = unix.EINTR // no empty datagram: the channel is being closed
				}
				return n, err
			})
			if !errors.Is(err, unix.ECONNREFUSED) || connected {
				return status(noteRefusal(n, err))
			}
		}
	})
	native.Proc2(c, "disconnect0", func(e native.Env, fd core.Handle, _ bool) error {
		nowhere := unix.RawSockaddrInet6{Family: unix.AF_UNSPEC}
		_, err := result(unix.Syscall(unix.SYS_CONNECT, uintptr(s.Of(e, fd).FD()), uintptr(unsafe.Pointer(&nowhere)), unix.SizeofSockaddrInet6))
		return fail(err)
	})
}

func (s *network) bindDatagramTransfers(c *native.Class) {
	native.Func3(c, "read0", func(e native.Env, fd core.Handle, start core.Addr, length int32) (int32, error) {
		return posix.Read[int32](noteRefusal(s.Of(e, fd).Read(e.Thread, posix.Memory(start, length))))
	})
	native.Func3(c, "write0", func(e native.Env, fd core.Handle, start core.Addr, length int32) (int32, error) {
		return posix.Written[int32](noteRefusal(s.Of(e, fd).Write(e.Thread, posix.Memory(start, length))))
	})
	native.Func3(c, "readv0", func(e native.Env, fd core.Handle, start core.Addr, count int32) (int64, error) {
		return posix.Read[int64](noteRefusal(s.Of(e, fd).ReadSegments(e.Thread, posix.Segments(start, count))))
	})
	native.Func3(c, "writev0", func(e native.Env, fd core.Handle, start core.Addr, count int32) (int64, error) {
		return posix.Written[int64](noteRefusal(s.Of(e, fd).WriteSegments(e.Thread, posix.Segments(start, count))))
	})
}
