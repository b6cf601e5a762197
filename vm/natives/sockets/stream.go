package sockets

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/descriptor"
	"github.com/weft-jvm/weft/vm/natives/posix"
)

// succeeded is what connect and accept return when they are done.
const succeeded = 1

func (s *network) bindConnections(c *native.Class) {
	native.Func4(c, "socket0", s.socket)
	native.Proc5(c, "bind0", func(e native.Env, fd core.Handle, ipv6, _ bool, host core.Handle, port int32) error {
		address, err := s.read(e, host, port).sockaddr(ipv6)
		if err != nil {
			return err
		}
		return fail(unix.Bind(s.Of(e, fd).FD(), address))
	})
	native.Proc2(c, "listen", func(e native.Env, fd core.Handle, backlog int32) error {
		return fail(unix.Listen(s.Of(e, fd).FD(), int(backlog)))
	})
	native.Func4(c, "connect0", func(e native.Env, ipv6 bool, fd, host core.Handle, port int32) (int32, error) {
		address, err := s.read(e, host, port).sockaddr(ipv6)
		if err != nil {
			return 0, err
		}
		// Connecting again reports how the first attempt went.
		d := s.Of(e, fd)
		return status(d.Do(e.Thread, descriptor.Writable, func() (int, error) {
			err := unix.Connect(d.FD(), address)
			if errors.Is(err, unix.EINPROGRESS) || errors.Is(err, unix.EALREADY) {
				err = unix.EAGAIN
			}
			return succeeded, err
		}))
	})
	native.Func3(c, "accept", s.acceptor(s.newSocketAddress))
	native.Proc2(c, "shutdown", func(e native.Env, fd core.Handle, how int32) error {
		if err := unix.Shutdown(s.Of(e, fd).FD(), int(how)); !errors.Is(err, unix.ENOTCONN) {
			return fail(err)
		}
		return nil
	})
}

func (s *network) socket(_ native.Env, ipv6, stream, reuse, _ bool) (int32, error) {
	family, kind := unix.AF_INET, unix.SOCK_DGRAM
	if ipv6 {
		family = unix.AF_INET6
	}
	if stream {
		kind = unix.SOCK_STREAM
	}
	fd, err := newSocket(family, kind)
	if err != nil {
		return 0, fail(err)
	}
	for _, o := range [...]struct {
		applies            bool
		level, name, value int
	}{
		{ipv6, unix.IPPROTO_IPV6, unix.IPV6_V6ONLY, 0},
		{reuse, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1},
		{!stream, unix.IPPROTO_IP, unix.IP_MULTICAST_ALL, 0},
		{!stream && ipv6, unix.IPPROTO_IPV6, unix.IPV6_MULTICAST_ALL, 0},
		{!stream && ipv6, unix.IPPROTO_IPV6, unix.IPV6_MULTICAST_HOPS, 1},
	} {
		if !o.applies {
			continue
		}
		if err := unix.SetsockoptInt(fd, o.level, o.name, o.value); err != nil && !errors.Is(err, unix.ENOPROTOOPT) {
			descriptor.Discard(fd)
			return 0, posix.Fail(socketException, err)
		}
	}
	return s.Table().Add(fd, descriptor.Socket).Number(), nil
}

// acceptor makes a native that accepts a connection, and stores what describe makes of its peer in an array.
func (s *network) acceptor(describe func(native.Env, unix.Sockaddr) (core.Handle, error)) func(native.Env, core.Handle, core.Handle, core.Handle) (int32, error) {
	return func(e native.Env, fd, accepted, peers core.Handle) (int32, error) {
		d := s.Of(e, fd)
		var address unix.Sockaddr
		number, err := posix.Written[int32](d.Do(e.Thread, descriptor.Readable, func() (fd int, err error) {
			for err = unix.ECONNABORTED; errors.Is(err, unix.ECONNABORTED); {
				fd, address, err = unix.Accept4(d.FD(), unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC)
			}
			return fd, err
		}))
		if number < 0 || err != nil {
			return number, err
		}
		peer, err := describe(e, address)
		if err != nil {
			descriptor.Discard(int(number))
			return 0, err
		}
		s.SetNumber(e, accepted, s.Table().Add(int(number), descriptor.Socket).Number())
		e.SetElement(peers, 0, peer)
		return succeeded, nil
	}
}

func endpointBy(name func(fd int) (unix.Sockaddr, error), d *descriptor.Descriptor) (endpoint, error) {
	address, err := name(d.FD())
	if err != nil {
		return endpoint{}, err
	}
	return endpointOf(address)
}

func (s *network) bindEndpoints(c *native.Class) {
	for side, name := range map[string]func(int) (unix.Sockaddr, error){"local": unix.Getsockname, "remote": unix.Getpeername} {
		native.Func1(c, side+"Port", func(e native.Env, fd core.Handle) (int32, error) {
			p, err := endpointBy(name, s.Of(e, fd))
			return p.port, fail(err)
		})
		native.Func1(c, side+"InetAddress", func(e native.Env, fd core.Handle) (core.Handle, error) {
			p, err := endpointBy(name, s.Of(e, fd))
			if err != nil {
				return core.Handle{}, fail(err)
			}
			return s.newAddress(e, core.Handle{}, p)
		})
	}
}

func (s *network) poll(e native.Env, fd core.Handle, events int16, millis int64) (int16, error) {
	request := [...]unix.PollFd{{Fd: s.Number(e, fd), Events: events}}
	_, err := s.Table().Poll(e.Thread, request[:], threads.Millis(millis))
	return request[0].Revents, err
}

// pendingError takes the outcome of a connect that did not block.
func pendingError(d *descriptor.Descriptor) error {
	errno, err := unix.GetsockoptInt(d.FD(), unix.SOL_SOCKET, unix.SO_ERROR)
	if err == nil && errno != 0 {
		return unix.Errno(errno)
	}
	return err
}

func (s *network) bindPolling(c *native.Class) {
	posix.Constants(c, map[string]int{
		"pollinValue": unix.POLLIN, "polloutValue": unix.POLLOUT, "pollconnValue": unix.POLLOUT,
		"pollerrValue": unix.POLLERR, "pollhupValue": unix.POLLHUP, "pollnvalValue": unix.POLLNVAL,
	})
	native.Func3(c, "poll(Ljava/io/FileDescriptor;IJ)I", func(e native.Env, fd core.Handle, events int32, millis int64) (int32, error) {
		happened, err := s.poll(e, fd, int16(events), millis)
		return int32(happened), fail(err)
	})
	native.Func2(c, "pollConnect", func(e native.Env, fd core.Handle, millis int64) (bool, error) {
		happened, err := s.poll(e, fd, unix.POLLOUT, millis)
		if err == nil && happened != 0 {
			err = pendingError(s.Of(e, fd))
		}
		if err == nil && happened&unix.POLLHUP != 0 {
			err = unix.ENOTCONN
		}
		return happened != 0, fail(err)
	})
	native.Func1(c, "available", func(e native.Env, fd core.Handle) (int32, error) {
		n, err := unix.IoctlGetUint32(s.Of(e, fd).FD(), unix.SIOCINQ)
		return int32(n), fail(err)
	})
	native.Func2(c, "sendOOB", func(e native.Env, fd core.Handle, b int8) (int32, error) {
		d := s.Of(e, fd)
		return posix.Written[int32](d.Do(e.Thread, descriptor.Writable, func() (int, error) {
			return 1, unix.Send(d.FD(), []byte{byte(b)}, unix.MSG_OOB|unix.MSG_NOSIGNAL)
		}))
	})
	native.Func1(c, "discardOOB", func(e native.Env, fd core.Handle) (bool, error) {
		n, _, err := unix.Recvfrom(s.Of(e, fd).FD(), make([]byte, 1), unix.MSG_OOB) // TCP holds one urgent byte
		if errors.Is(err, unix.EAGAIN) {
			return false, nil
		}
		return posix.IO(n > 0, err)
	})
}

func (s *network) bindStreamTransfers(c *native.Class) {
	noteReset := func(n int, err error) (int, error) {
		if errors.Is(err, unix.ECONNRESET) {
			return 0, connectionResetException.Errorf("Connection reset")
		}
		return n, err
	}
	conclude := func(n int, err error) (int32, error) { return posix.Read[int32](noteReset(n, err)) }
	native.Func3(c, "read0", func(e native.Env, fd core.Handle, start core.Addr, length int32) (int32, error) {
		return s.Of(e, fd).ReadAndConclude(e.Thread, posix.Memory(start, length), conclude)
	})
	native.Func3(c, "readv0", func(e native.Env, fd core.Handle, start core.Addr, count int32) (int64, error) {
		return posix.Read[int64](noteReset(s.Of(e, fd).ReadSegments(e.Thread, posix.Segments(start, count))))
	})
}

func unixAddress(e native.Env, path core.Handle) (unix.Sockaddr, error) {
	name := string(e.Bytes(path))
	if len(name)+1 >= len(unix.RawSockaddrUnix{}.Path) {
		return nil, socketException.Errorf("Unix domain path too long")
	}
	if name != "" && name[0] == '@' {
		name = "./" + name // package unix would take it for an abstract name
	}
	return &unix.SockaddrUnix{Name: name}, nil
}

func newUnixPath(e native.Env, address unix.Sockaddr) (core.Handle, error) {
	if a, ok := address.(*unix.SockaddrUnix); ok && a.Name != "" && a.Name[0] != '@' {
		return e.NewBytes([]byte(a.Name))
	}
	return e.NewBytes(nil)
}

func unixPathBy(e native.Env, name func(fd int) (unix.Sockaddr, error), d *descriptor.Descriptor) (core.Handle, error) {
	address, err := name(d.FD())
	if err != nil {
		return core.Handle{}, fail(err)
	}
	return newUnixPath(e, address)
}

func (s *network) bindUnixDomain(c *native.Class) {
	c.Constant("init", core.BoolSlot(true))
	native.Func0(c, "socket0", func(native.Env) (int32, error) {
		number, err := s.Adopter(descriptor.Socket)(newSocket(unix.AF_UNIX, unix.SOCK_STREAM))
		return number, fail(err)
	})
	native.Proc2(c, "bind0", func(e native.Env, fd, path core.Handle) error {
		address, err := unixAddress(e, path)
		if err != nil {
			return err
		}
		socket := s.Of(e, fd).FD()
		return fail(posix.Run(e, func() error { return unix.Bind(socket, address) }))
	})
	native.Func2(c, "connect0", func(e native.Env, fd, path core.Handle) (int32, error) {
		address, err := unixAddress(e, path)
		if err != nil {
			return 0, err
		}
		// No event tells when a listener's full queue has room again.
		for d := s.Of(e, fd); err == nil; err = s.Table().Pause(e.Thread, time.Millisecond) {
			if err := unix.Connect(d.FD(), address); !errors.Is(err, unix.EAGAIN) || !d.Blocks() {
				return succeeded, fail(err)
			}
		}
		return status(0, err)
	})
	native.Func3(c, "accept0", s.acceptor(newUnixPath))
	native.Func1(c, "localAddress0", func(e native.Env, fd core.Handle) (core.Handle, error) {
		return unixPathBy(e, unix.Getsockname, s.Of(e, fd))
	})
}
