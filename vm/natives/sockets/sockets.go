// Package sockets supplies the natives of java.net and of the channels and selectors of sun.nio.ch.
//
// Invariant: every socket is non-blocking in the kernel, so its system calls are made directly, by a
// running thread. Waiting is left to package descriptor.
package sockets

import (
	"fmt"
	"os"
	"strings"

	"go.uber.org/atomic"
	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/descriptor"
	"github.com/weft-jvm/weft/vm/natives/posix"
)

const (
	socketException          core.ExceptionClass = "java/net/SocketException"
	bindException            core.ExceptionClass = "java/net/BindException"
	connectException         core.ExceptionClass = "java/net/ConnectException"
	noRouteToHostException   core.ExceptionClass = "java/net/NoRouteToHostException"
	portUnreachableException core.ExceptionClass = "java/net/PortUnreachableException"
	protocolException        core.ExceptionClass = "java/net/ProtocolException"
	unknownHostException     core.ExceptionClass = "java/net/UnknownHostException"
	connectionResetException core.ExceptionClass = "sun/net/ConnectionResetException"
)

// network is the state of one VM's networking.
type network struct {
	*posix.Host
	addresses
	ipv6 atomic.Pointer[bool] // nil until asked
}

// Register adds the package's natives.
func Register(r *native.Registry, host *posix.Host) {
	s := &network{Host: host, addresses: newAddresses()}
	r.Class("sun/nio/ch/Net", func(c *native.Class) {
		s.bindCapabilities(c)
		s.bindConnections(c)
		s.bindEndpoints(c)
		s.bindPolling(c)
		s.bindOptions(c)
		s.bindMulticast(c)
	})
	r.Class("sun/nio/ch/SocketDispatcher", s.bindStreamTransfers)
	r.Class("sun/nio/ch/UnixAsynchronousSocketChannelImpl", func(c *native.Class) {
		native.Proc1(c, "checkConnect", func(_ native.Env, number int32) error { return fail(pendingError(s.Get(number))) })
	})
	r.Class("sun/nio/ch/UnixDomainSockets", s.bindUnixDomain)
	r.Class("sun/nio/ch/InheritedChannel", s.bindInherited)
	r.Class("sun/nio/ch/DatagramChannelImpl", s.bindDatagrams)
	r.Class("sun/nio/ch/DatagramDispatcher", s.bindDatagramTransfers)
	r.Class("sun/nio/ch/NativeSocketAddress", bindAddressLayout)
	r.Class("sun/nio/ch/EPoll", s.bindEpoll)
	r.Class("sun/nio/ch/EventFD", s.bindEventFD)
	r.Class("sun/nio/ch/PollSelectorImpl", s.bindPollSelector)
	r.Class("jdk/net/LinuxSocketOptions", s.bindLinuxOptions)
	r.Class("java/net/NetworkInterface", s.bindInterfaces)
	r.Class("sun/net/PortConfig", bindPortRange)
	s.registerNames(r)
}

// fail turns an errno into the kind of SocketException that goes with it.
func fail(err error) error {
	class := socketException
	switch errno, _ := posix.Errno(err); errno {
	case unix.EPROTO:
		class = protocolException
	case unix.ECONNREFUSED, unix.ETIMEDOUT, unix.ENOTCONN:
		class = connectException
	case unix.EHOSTUNREACH:
		class = noRouteToHostException
	case unix.EADDRINUSE, unix.EADDRNOTAVAIL, unix.EACCES:
		class = bindException
	}
	return posix.Fail(class, err)
}

// status is the result of a native that returns an IOStatus.
func status(n int, err error) (int32, error) {
	n, err = posix.Status(n, err)
	return int32(n), fail(err)
}

func newSocket(family, kind int) (int, error) {
	return unix.Socket(family, kind|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
}

// supports reports whether the kernel has a kind of socket, and whether that passes a test.
func supports(family int, test func(fd int) error) bool {
	fd, err := newSocket(family, unix.SOCK_STREAM)
	if err != nil {
		return false
	}
	defer descriptor.Discard(fd)
	return test(fd) == nil
}

// hasIPv6 reports whether some interface has an IPv6 address, and the program has not opted out.
func (s *network) hasIPv6(e native.Env) (bool, error) {
	if known := s.ipv6.Load(); known != nil {
		return *known, nil
	}
	optedOut, err := isPropertyTrue(e, "java.net.preferIPv4Stack")
	if err != nil {
		return false, err
	}
	configured, _ := os.ReadFile("/proc/net/if_inet6") // absent without IPv6
	has := !optedOut && len(configured) > 0 && supports(unix.AF_INET6, func(int) error { return nil })
	s.ipv6.Store(&has)
	return has, nil
}

// isPropertyTrue is Boolean.getBoolean, but asks no security manager for the caller's permission.
func isPropertyTrue(e native.Env, name string) (bool, error) {
	key, err := e.NewString(name)
	if err != nil {
		return false, err
	}
	all, err := native.StaticOf[core.Handle]("java/lang/System", "props").Get(e)
	if err != nil {
		return false, err
	}
	value, err := native.MethodOf("java/util/Properties", "getProperty", "(Ljava/lang/String;)Ljava/lang/String;").Call(e, native.Arg(all), native.Arg(key))
	return err == nil && value.Ref() != core.Null && strings.EqualFold(e.Loader.GoString(value.Ref()), "true"), err
}

func (s *network) bindCapabilities(c *native.Class) {
	c.Nothing("initIDs")
	native.Func0(c, "isIPv6Available0", s.hasIPv6)
	native.Func0(c, "isReusePortAvailable0", hasOption(unix.SOL_SOCKET, unix.SO_REUSEPORT))
	c.Constant("isExclusiveBindAvailable", core.IntSlot(-1))
	for method, answer := range map[string]bool{
		"shouldSetBothIPv4AndIPv6Options0": true, "canUseIPv6OptionsWithIPv4LocalAddress0": true,
		"canIPv6SocketJoinIPv4Group0": true, "canJoin6WithIPv4Group0": false,
	} {
		c.Constant(method, core.BoolSlot(answer))
	}
	c.InSomeReleases().Constant("shouldShutdownWriteBeforeClose0", core.BoolSlot(false))
}

func bindPortRange(c *native.Class) {
	for i, method := range [...]string{"getLower0", "getUpper0"} {
		native.Func0(c, method, func(native.Env) (int32, error) {
			bounds := [2]int32{-1, -1} // which the library takes for "unknown"
			if text, err := os.ReadFile("/proc/sys/net/ipv4/ip_local_port_range"); err == nil {
				_, _ = fmt.Sscan(string(text), &bounds[0], &bounds[1])
			}
			return bounds[i], nil
		})
	}
}
