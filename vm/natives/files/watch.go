package files

import (
	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/descriptor"
)

func (s *dispatcher) bindWatching(c *native.Class) {
	c.Constant("eventSize", unix.SizeofInotifyEvent)
	native.Func0(c, "eventOffsets", func(e native.Env) (core.Handle, error) {
		return newInts(e, 0, 4, 8, 12, unix.SizeofInotifyEvent) // watch, mask, cookie, length, name
	})
	native.Func0(c, "inotifyInit", func(e native.Env) (int32, error) {
		number, err := s.Adopter(descriptor.Pipe)(unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK))
		return number, s.fail(e, err)
	})
	native.Func3(c, "inotifyAddWatch", func(e native.Env, number int32, path core.Addr, mask int32) (int32, error) {
		return s.count(e, func() (int, error) { return unix.InotifyAddWatch(s.fd(number), cString(path), uint32(mask)) })
	})
	native.Proc2(c, "inotifyRmWatch", func(e native.Env, number, watch int32) error {
		_, err := unix.InotifyRmWatch(s.fd(number), uint32(watch))
		return s.fail(e, err)
	})
	native.Proc2(c, "configureBlocking", func(_ native.Env, number int32, blocking bool) error {
		s.Get(number).SetBlocking(blocking)
		return nil
	})
	native.Proc1(c, "socketpair", func(e native.Env, numbers core.Handle) error {
		pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
		if err != nil {
			return s.fail(e, err)
		}
		for i, fd := range pair {
			heap.Elements[int32](e.Heap, numbers.Ref())[i] = s.Table().Add(fd, descriptor.Socket).Number()
		}
		return nil
	})
	native.Func2(c, "poll", func(e native.Env, first, second int32) (int32, error) {
		n, err := s.Table().Poll(e.Thread, []unix.PollFd{{Fd: first, Events: unix.POLLIN}, {Fd: second, Events: unix.POLLIN}}, -1)
		return int32(n), s.fail(e, err)
	})
}
