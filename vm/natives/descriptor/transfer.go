package descriptor

import (
	"errors"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
)

// No buffer given to the functions of this file may lie in the Java heap.

// Do makes a system call on the descriptor with the effect of its mode: if Java has left it blocking,
// Do waits for the events instead of returning EAGAIN.
func (d *Descriptor) Do(t *threads.Thread, events Events, call func() (int, error)) (int, error) {
	switch {
	case d.Kind() == File:
		return d.doOnFile(t, events, call)
	case d.Blocks():
		return d.Attempt(t, events, -1, call)
	default:
		return call()
	}
}

func (d *Descriptor) doOnFile(t *threads.Thread, events Events, call func() (int, error)) (int, error) {
	if !d.hold() {
		return 0, unix.EBADF
	}
	defer d.release()
	// Input may be long in coming, so the wait for it takes no OS thread and can be ended.
	for (events == Readable || !d.Blocks()) && d.Format() != unix.S_IFREG {
		in := d.interest(events)
		if n, err := probe([]unix.PollFd{{Fd: int32(d.fd), Events: int16(events)}}); n > 0 || err != nil {
			break
		}
		if !d.Blocks() {
			return 0, unix.EAGAIN
		}
		if err := d.table.awaitSignalable(t, threads.Never, in); err != nil {
			return 0, err
		}
	}
	return Blocking(t, call)
}

// Blocking makes a system call that may keep its OS thread for long, and lets other Java threads run.
func Blocking[T any](t *threads.Thread, call func() (T, error)) (result T, err error) {
	if abandoned := t.Blocking(func() { result, err = Retry(call) }); abandoned != nil {
		return result, abandoned
	}
	return result, err
}

// Read is read(2).
func (d *Descriptor) Read(t *threads.Thread, buffer []byte) (int, error) {
	return d.Do(t, Readable, func() (int, error) {
		if d.Kind() == Socket {
			return d.socketTransfer(unix.SYS_RECVFROM, buffer, 0)
		}
		return unix.Read(d.fd, buffer)
	})
}

// Write is write(2): in blocking mode it writes everything, unless an error stops it.
func (d *Descriptor) Write(t *threads.Thread, data []byte) (int, error) {
	return d.WriteAll(t, len(data), func(done int) (int, error) {
		if d.Kind() == Socket {
			return d.socketTransfer(unix.SYS_SENDTO, data[done:], unix.MSG_NOSIGNAL)
		}
		return unix.Write(d.fd, data[done:])
	})
}

// WriteAll calls write until it has written size bytes, if the descriptor is in blocking mode, or
// else once. An error that follows some progress is left for the next call to meet.
func (d *Descriptor) WriteAll(t *threads.Thread, size int, write func(done int) (int, error)) (int, error) {
	for done := 0; ; {
		n, err := d.Do(t, Writable, func() (int, error) { return write(done) })
		if err != nil {
			if done == 0 || errors.Is(err, threads.ErrAbandoned) {
				return 0, err
			}
			return done, nil
		}
		if done += n; done == size || n == 0 || !d.Blocks() {
			return done, nil
		}
	}
}

// socketTransfer skips both the kernel's file layer and Go's bookkeeping for calls that may block.
func (d *Descriptor) socketTransfer(trap uintptr, buffer []byte, flags uintptr) (int, error) {
	n, _, errno := unix.RawSyscall6(trap, uintptr(d.fd), uintptr(unsafe.Pointer(unsafe.SliceData(buffer))), uintptr(len(buffer)), flags, 0, 0)
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}

// Segment is a struct iovec that points outside Go's heap.
type Segment struct {
	Start  core.Addr
	Length int
}

func views(segments []Segment, skip int) (buffers [][]byte, size int) {
	for _, s := range segments {
		skipped := min(skip, s.Length)
		skip, size = skip-skipped, size+s.Length
		buffers = append(buffers, core.SliceAt[byte](s.Start, s.Length)[skipped:])
	}
	return buffers, size
}

// ReadSegments is readv(2).
func (d *Descriptor) ReadSegments(t *threads.Thread, segments []Segment) (int, error) {
	buffers, _ := views(segments, 0)
	return d.Do(t, Readable, func() (int, error) { return unix.Readv(d.fd, buffers) })
}

// WriteSegments is writev(2), as Write is write(2).
func (d *Descriptor) WriteSegments(t *threads.Thread, segments []Segment) (int, error) {
	buffers, size := views(segments, 0)
	return d.WriteAll(t, size, func(done int) (int, error) {
		if done > 0 {
			buffers, _ = views(segments, done)
		}
		return unix.Writev(d.fd, buffers)
	})
}
