package sockets

import (
	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/descriptor"
	"github.com/weft-jvm/weft/vm/natives/posix"
)

// bindInherited serves System.inheritedChannel, which asks whether standard input is a socket.
func (s *network) bindInherited(c *native.Class) {
	c.Nothing("initIDs")
	native.Func1(c, "dup", func(_ native.Env, number int32) (int32, error) {
		d, err := s.Get(number).Duplicate()
		if err != nil {
			return 0, posix.FailIO(err)
		}
		return d.Number(), nil
	})
	native.Proc2(c, "dup2", func(_ native.Env, from, to int32) error {
		source := s.Get(from)
		return posix.FailIO(s.Get(to).Replace(source.FD(), source.Kind()))
	})
	native.Func2(c, "open0", func(e native.Env, name core.Handle, access int32) (int32, error) {
		path, err := e.GoString(name)
		if err != nil {
			return 0, err
		}
		return posix.IO(s.Adopter(descriptor.File)(unix.Open(path, int(access)|unix.O_CLOEXEC, 0)))
	})
	native.Proc1(c, "close0", func(e native.Env, number int32) error { return posix.FailIO(s.Close(e, number)) })

	// The library has its own numbers for types and families.
	for method, property := range map[string]struct {
		option
		codes map[int32]int32
	}{
		"soType0":       {option{unix.SOL_SOCKET, unix.SO_TYPE}, map[int32]int32{unix.SOCK_STREAM: 1, unix.SOCK_DGRAM: 2}},
		"addressFamily": {option{unix.SOL_SOCKET, unix.SO_DOMAIN}, map[int32]int32{unix.AF_INET: 1, unix.AF_INET6: 2, unix.AF_UNIX: 3}},
	} {
		native.Func1(c, method, func(_ native.Env, number int32) (int32, error) {
			const unknown = -1
			if value, err := property.get(s.Get(number)); err == nil && property.codes[value] != 0 {
				return property.codes[value], nil
			}
			return unknown, nil
		})
	}
	native.Func1(c, "isConnected", func(_ native.Env, number int32) (bool, error) {
		_, err := unix.Getpeername(s.Get(number).FD())
		return err == nil, nil
	})
	native.Func1(c, "unixPeerAddress0", func(e native.Env, number int32) (core.Handle, error) {
		return unixPathBy(e, unix.Getpeername, s.Get(number))
	})
	native.Func1(c, "inetPeerAddress0", func(e native.Env, number int32) (core.Handle, error) {
		if peer, err := endpointBy(unix.Getpeername, s.Get(number)); err == nil {
			return s.newAddress(e, core.Handle{}, peer)
		}
		return core.Handle{}, nil
	})
	native.Func1(c, "peerPort0", func(_ native.Env, number int32) (int32, error) {
		peer, err := endpointBy(unix.Getpeername, s.Get(number))
		return peer.port, fail(err)
	})
}
