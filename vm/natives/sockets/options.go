package sockets

import (
	"encoding/binary"
	"errors"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/descriptor"
	"github.com/weft-jvm/weft/vm/natives/posix"
)

// option names a socket option.
type option struct{ level, name int }

func (o option) get(d *descriptor.Descriptor) (int32, error) {
	value, err := unix.GetsockoptInt(d.FD(), o.level, o.name)
	return int32(value), posix.Fail(socketException, err)
}

func (o option) set(d *descriptor.Descriptor, value int32) error {
	return posix.Fail(socketException, unix.SetsockoptInt(d.FD(), o.level, o.name, int(value)))
}

func hasOption(level, name int) func(native.Env) (bool, error) {
	return func(native.Env) (bool, error) {
		return supports(unix.AF_INET, func(fd int) error {
			_, err := unix.GetsockoptInt(fd, level, name)
			return err
		}), nil
	}
}

// noLinger is the library's value of SO_LINGER when it is off.
const noLinger = -1

func (s *network) bindOptions(c *native.Class) {
	native.Func4(c, "getIntOption0", func(e native.Env, fd core.Handle, convert bool, level, name int32) (int32, error) {
		d, o := s.Of(e, fd), option{int(level), int(name)}
		switch o {
		case option{unix.SOL_SOCKET, unix.SO_LINGER}:
			linger, err := unix.GetsockoptLinger(d.FD(), o.level, o.name)
			if err != nil || linger.Onoff == 0 {
				return noLinger, posix.Fail(socketException, err)
			}
			return linger.Linger, nil
		case option{unix.SOL_SOCKET, unix.SO_SNDBUF}, option{unix.SOL_SOCKET, unix.SO_RCVBUF}:
			size, err := o.get(d)
			if convert {
				size /= 2 // Linux doubles what it is given
			}
			return size, err
		default:
			return o.get(d)
		}
	})
	native.Proc6(c, "setIntOption0", func(e native.Env, fd core.Handle, convert bool, level, name, value int32, _ bool) error {
		d, o := s.Of(e, fd), option{int(level), int(name)}
		switch o {
		case option{unix.SOL_SOCKET, unix.SO_LINGER}:
			d.SetLingers(value > 0)
			linger := unix.Linger{Onoff: core.BoolSlot(value > noLinger).Int(), Linger: max(value, 0)}
			return posix.Fail(socketException, unix.SetsockoptLinger(d.FD(), o.level, o.name, &linger))
		case option{unix.IPPROTO_IP, unix.IP_TOS}:
			if convert {
				value &= 0xfe // precedence and type of service
			}
		}
		return o.set(d, value)
	})
}

// membership is the result of joining or blocking. The library reports a missing option itself.
func membership(err error, adding bool) (int32, error) {
	if adding && (errors.Is(err, unix.ENOPROTOOPT) || errors.Is(err, unix.EOPNOTSUPP)) {
		return posix.Unavailable, nil
	}
	return 0, posix.Fail(socketException, err)
}

// optionPair is an option that adds a membership or filter, and the one that removes it.
type optionPair struct{ level, add, remove int }

func (p optionPair) apply(d *descriptor.Descriptor, adding bool, request ...[]byte) (int32, error) {
	name := p.remove
	if adding {
		name = p.add
	}
	return membership(unix.SetsockoptString(d.FD(), p.level, name, string(slices.Concat(request...))), adding)
}

// sourceRequest6 is a struct group_source_req.
func sourceRequest6(index int32, group, source []byte) []byte {
	const storageSize, addressOffset = 128, 8
	request := binary.NativeEndian.AppendUint64(nil, uint64(index))
	for _, address := range [...][]byte{group, source} {
		var storage [storageSize]byte
		binary.NativeEndian.PutUint16(storage[:], unix.AF_INET6)
		copy(storage[addressOffset:], address)
		request = append(request, storage[:]...)
	}
	return request
}

func (s *network) bindMulticast(c *native.Class) {
	v4 := func(address int32) []byte { return binary.BigEndian.AppendUint32(nil, uint32(address)) }
	native.Func5(c, "joinOrDrop4", func(e native.Env, join bool, fd core.Handle, group, local, source int32) (int32, error) {
		if source == 0 {
			return optionPair{unix.IPPROTO_IP, unix.IP_ADD_MEMBERSHIP, unix.IP_DROP_MEMBERSHIP}.apply(s.Of(e, fd), join, v4(group), v4(local))
		}
		return optionPair{unix.IPPROTO_IP, unix.IP_ADD_SOURCE_MEMBERSHIP, unix.IP_DROP_SOURCE_MEMBERSHIP}.
			apply(s.Of(e, fd), join, v4(group), v4(local), v4(source))
	})
	native.Func5(c, "blockOrUnblock4", func(e native.Env, block bool, fd core.Handle, group, local, source int32) (int32, error) {
		return optionPair{unix.IPPROTO_IP, unix.IP_BLOCK_SOURCE, unix.IP_UNBLOCK_SOURCE}.apply(s.Of(e, fd), block, v4(group), v4(local), v4(source))
	})
	native.Func5(c, "joinOrDrop6", func(e native.Env, join bool, fd, group core.Handle, index int32, source core.Handle) (int32, error) {
		if source.IsNull() {
			return optionPair{unix.IPPROTO_IPV6, unix.IPV6_ADD_MEMBERSHIP, unix.IPV6_DROP_MEMBERSHIP}.
				apply(s.Of(e, fd), join, e.Bytes(group), binary.NativeEndian.AppendUint32(nil, uint32(index)))
		}
		return optionPair{unix.IPPROTO_IPV6, unix.MCAST_JOIN_SOURCE_GROUP, unix.MCAST_LEAVE_SOURCE_GROUP}.
			apply(s.Of(e, fd), join, sourceRequest6(index, e.Bytes(group), e.Bytes(source)))
	})
	native.Func5(c, "blockOrUnblock6", func(e native.Env, block bool, fd, group core.Handle, index int32, source core.Handle) (int32, error) {
		return optionPair{unix.IPPROTO_IPV6, unix.MCAST_BLOCK_SOURCE, unix.MCAST_UNBLOCK_SOURCE}.
			apply(s.Of(e, fd), block, sourceRequest6(index, e.Bytes(group), e.Bytes(source)))
	})

	native.Proc2(c, "setInterface4", func(e native.Env, fd core.Handle, local int32) error {
		return fail(unix.SetsockoptInet4Addr(s.Of(e, fd).FD(), unix.IPPROTO_IP, unix.IP_MULTICAST_IF, ipv4Bytes(local)))
	})
	native.Func1(c, "getInterface4", func(e native.Env, fd core.Handle) (int32, error) {
		local, err := unix.GetsockoptInet4Addr(s.Of(e, fd).FD(), unix.IPPROTO_IP, unix.IP_MULTICAST_IF)
		return ipv4Int(local), fail(err)
	})
	interface6 := option{unix.IPPROTO_IPV6, unix.IPV6_MULTICAST_IF}
	native.Proc2(c, "setInterface6", func(e native.Env, fd core.Handle, index int32) error { return interface6.set(s.Of(e, fd), index) })
	native.Func1(c, "getInterface6", func(e native.Env, fd core.Handle) (int32, error) { return interface6.get(s.Of(e, fd)) })
}

func (s *network) bindLinuxOptions(c *native.Class) {
	for name, o := range map[string]option{
		"TcpKeepAliveProbes0": {unix.IPPROTO_TCP, unix.TCP_KEEPCNT},
		"TcpKeepAliveTime0":   {unix.IPPROTO_TCP, unix.TCP_KEEPIDLE},
		"TcpKeepAliveIntvl0":  {unix.IPPROTO_TCP, unix.TCP_KEEPINTVL},
	} {
		native.Func1(c.InSomeReleases(), "get"+name, func(_ native.Env, number int32) (int32, error) { return o.get(s.Get(number)) })
		native.Proc2(c.InSomeReleases(), "set"+name, func(_ native.Env, number, value int32) error { return o.set(s.Get(number), value) })
	}
	native.Func0(c, "keepAliveOptionsSupported0", hasOption(unix.IPPROTO_TCP, unix.TCP_KEEPIDLE))

	quickAck := option{unix.IPPROTO_TCP, unix.TCP_QUICKACK}
	native.Func0(c, "quickAckSupported0", hasOption(quickAck.level, quickAck.name))
	native.Func1(c, "getQuickAck0", func(_ native.Env, number int32) (bool, error) {
		on, err := quickAck.get(s.Get(number))
		return on != 0, err
	})
	native.Proc2(c, "setQuickAck0", func(_ native.Env, number int32, on bool) error {
		return quickAck.set(s.Get(number), core.BoolSlot(on).Int())
	})

	// A socket of IPv6 carries IPv4 too, so it takes both options.
	discovery4, discovery6 := option{unix.IPPROTO_IP, unix.IP_MTU_DISCOVER}, option{unix.IPPROTO_IPV6, unix.IPV6_MTU_DISCOVER}
	native.Func2(c.InSomeReleases(), "getIpDontFragment0", func(_ native.Env, number int32, _ bool) (bool, error) {
		mode, err := discovery4.get(s.Get(number))
		return mode == unix.IP_PMTUDISC_DO, err
	})
	native.Proc3(c.InSomeReleases(), "setIpDontFragment0", func(_ native.Env, number int32, on, isIPv6 bool) error {
		mode := map[bool]int32{true: unix.IP_PMTUDISC_DO, false: unix.IP_PMTUDISC_DONT}[on]
		if err := discovery4.set(s.Get(number), mode); err != nil || !isIPv6 {
			return err
		}
		return discovery6.set(s.Get(number), mode)
	})

	napi := option{unix.SOL_SOCKET, unix.SO_INCOMING_NAPI_ID}
	native.Func0(c, "incomingNapiIdSupported0", hasOption(napi.level, napi.name))
	native.Func1(c, "getIncomingNapiId0", func(_ native.Env, number int32) (int32, error) { return napi.get(s.Get(number)) })

	native.Func1(c, "getSoPeerCred0", func(_ native.Env, number int32) (int64, error) {
		peer, err := unix.GetsockoptUcred(s.Get(number).FD(), unix.SOL_SOCKET, unix.SO_PEERCRED)
		if err == nil && int32(peer.Uid) == -1 {
			err = unix.ENOTCONN
		}
		return int64(peer.Uid)<<32 | int64(peer.Gid), posix.Fail(socketException, err)
	})
}
