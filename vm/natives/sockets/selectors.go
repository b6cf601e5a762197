package sockets

import (
	"encoding/binary"
	"errors"

	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/descriptor"
	"github.com/weft-jvm/weft/vm/natives/posix"
)

// bindEpoll gives a selector a real, level-triggered epoll set. That is itself readable while it has
// events, so a thread waits for it as for a pipe.
func (s *network) bindEpoll(c *native.Class) {
	bindEventLayout(c)
	native.Func0(c, "create", func(native.Env) (int32, error) {
		return posix.IO(s.Adopter(descriptor.Pipe)(unix.EpollCreate1(unix.EPOLL_CLOEXEC)))
	})
	native.Func4(c, "ctl", func(_ native.Env, set, operation, number, events int32) (int32, error) {
		event := unix.EpollEvent{Events: uint32(events), Fd: number}
		return posix.Code(unix.EpollCtl(s.Get(set).FD(), int(operation), s.Get(number).FD(), &event))
	})
	native.Func4(c, "wait(IJII)I", func(e native.Env, set int32, start core.Addr, capacity, millis int32) (int32, error) {
		d := s.Get(set)
		n, err := d.Attempt(e.Thread, descriptor.Readable, threads.Millis(int64(millis)), func() (int, error) {
			n, err := unix.EpollWait(d.FD(), core.SliceAt[unix.EpollEvent](start, int(capacity)), 0)
			if n == 0 {
				err = unix.EAGAIN
			}
			return n, err
		})
		if errors.Is(err, unix.EAGAIN) {
			return 0, nil
		}
		return posix.Written[int32](n, err)
	})
}

func (s *network) bindEventFD(c *native.Class) {
	native.Func0(c, "eventfd0", func(native.Env) (int32, error) {
		return posix.IO(s.Adopter(descriptor.Pipe)(unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK)))
	})
	native.Func1(c, "set0", func(e native.Env, number int32) (int32, error) {
		var one [8]byte
		binary.NativeEndian.PutUint64(one[:], 1)
		return posix.Written[int32](s.Get(number).Write(e.Thread, one[:]))
	})
}

func (s *network) bindPollSelector(c *native.Class) {
	native.Func3(c, "poll", func(e native.Env, start core.Addr, count, millis int32) (int32, error) {
		return posix.Written[int32](s.Table().Poll(e.Thread, core.SliceAt[unix.PollFd](start, int(count)), threads.Millis(int64(millis))))
	})
}
