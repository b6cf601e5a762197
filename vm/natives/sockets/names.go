package sockets

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader/jdk"
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/posix"
)

func (s *network) registerNames(r *native.Registry) {
	for _, class := range [...]string{"java/net/InetAddress", "java/net/Inet4Address", "java/net/Inet6Address", "java/net/DatagramPacket"} {
		r.Class(class, func(c *native.Class) { c.InSomeReleases().Nothing("init") })
	}
	r.Class("java/net/InetAddress", func(c *native.Class) {
		native.Func0(c.InSomeReleases(), "isIPv4Available", func(native.Env) (bool, error) {
			return supports(unix.AF_INET, func(int) error { return nil }), nil
		})
	})
	r.Class("java/net/InetAddressImplFactory", func(c *native.Class) {
		native.Func0(c.InSomeReleases(), "isIPv6Supported", s.hasIPv6)
	})
	r.Class("java/net/Inet4AddressImpl", func(c *native.Class) {
		s.bindResolver(c, "ip4")
		native.Func5(c, "isReachable0", func(e native.Env, _, target core.Handle, millis int32, _ core.Handle, _ int32) (bool, error) {
			return isReachable(e, ipIn(e, target), millis)
		})
	})
	r.Class("java/net/Inet6AddressImpl", func(c *native.Class) {
		s.bindResolver(c, "ip")
		native.Func7(c, "isReachable0", func(e native.Env, _, target core.Handle, scope, millis int32, _ core.Handle, _, _ int32) (bool, error) {
			ip := ipIn(e, target)
			if scope > 0 {
				ip = ip.WithZone(strconv.Itoa(int(scope)))
			}
			return isReachable(e, ip, millis)
		})
	})
	// No desktop's proxy settings are read, which is what false tells the library.
	r.Class("sun/net/spi/DefaultProxySelector", func(c *native.Class) { c.Constant("init", core.BoolSlot(false)) })
	r.Class("sun/net/dns/ResolverConfigurationImpl", func(c *native.Class) {
		native.Func0(c, "fallbackDomain0", func(e native.Env) (core.Handle, error) {
			if _, domain, found := strings.Cut(hostName(), "."); found {
				return e.NewString(domain)
			}
			return core.Handle{}, nil
		})
	})
}

func hostName() string {
	name, _ := os.Hostname()
	return cmp.Or(name, "localhost")
}

func ipIn(e native.Env, bytes core.Handle) netip.Addr {
	ip, _ := netip.AddrFromSlice(e.Bytes(bytes)) // the library passes 4 bytes or 16
	return ip
}

func (s *network) bindResolver(c *native.Class, families string) {
	preference := native.StaticOf[int32]("java/net/InetAddress", "preferIPv6Address")
	native.Func1(c, "getLocalHostName", func(native.Env, core.Handle) (string, error) { return hostName(), nil })
	native.Func2(c, "getHostByAddr", func(e native.Env, _, address core.Handle) (string, error) {
		ip := ipIn(e, address)
		return posix.Call(e, func() (string, error) {
			if names, _ := net.LookupAddr(ip.String()); len(names) > 0 {
				return strings.TrimSuffix(names[0], "."), nil
			}
			return "", unknownHostException.New()
		})
	})
	native.Func2(c.InSomeReleases(), "lookupAllHostAddr", func(e native.Env, _, name core.Handle) (core.Handle, error) {
		if e.JDK.Release > jdk.Release17 { // where this form looks up IPv4 alone
			return s.resolve(e, name, families, resolversOrder)
		}
		order, err := preference.Get(e)
		if err != nil {
			return core.Handle{}, err
		}
		return s.resolve(e, name, families, familyOrder(order))
	})
	native.Func3(c.InSomeReleases(), "lookupAllHostAddr", func(e native.Env, _, name core.Handle, policy int32) (core.Handle, error) {
		// A LookupPolicy has a bit for each family, and then one for each that may come first.
		order := [...]familyOrder{resolversOrder, ipv4First, ipv6First, resolversOrder}[policy>>2&3]
		return s.resolve(e, name, [...]string{"ip", "ip4", "ip6", "ip"}[policy&3], order)
	})
}

func (s *network) resolve(e native.Env, name core.Handle, families string, order familyOrder) (core.Handle, error) {
	host, err := e.GoString(name)
	if err != nil {
		return core.Handle{}, err
	}
	found, err := posix.Call(e, func() ([]netip.Addr, error) { return lookUp(families, host) })
	if err != nil {
		return core.Handle{}, err
	}
	found = arrange(found, order)
	return newArray(e, "java/net/InetAddress", len(found), func(i int) (core.Handle, error) {
		return s.newAddress(e, name, endpoint{ip: found[i]})
	})
}

func newArray(e native.Env, class string, length int, element func(int) (core.Handle, error)) (core.Handle, error) {
	c, err := e.Class(class)
	if err != nil {
		return core.Handle{}, err
	}
	return e.NewArrayOf(c, length, element)
}

func lookUp(families, host string) ([]netip.Addr, error) {
	found, err := net.DefaultResolver.LookupNetIP(context.Background(), families, host)
	if err == nil {
		return found, nil
	}
	if failure, ok := errors.AsType[*net.DNSError](err); ok && failure.Temporary() {
		return nil, unknownHostException.Errorf("%s: Temporary failure in name resolution", host)
	}
	return nil, unknownHostException.Errorf("%s: Name or service not known", host)
}

// familyOrder is the value of InetAddress.preferIPv6Address.
type familyOrder int32

const (
	ipv4First familyOrder = iota
	ipv6First
	resolversOrder
)

// arrange drops repeated addresses and puts the preferred family first.
func arrange(found []netip.Addr, order familyOrder) []netip.Addr {
	var preferred, others []netip.Addr
	for _, ip := range found {
		ip = ip.Unmap().WithZone("")
		list := &others
		if order == resolversOrder || ip.Is4() == (order == ipv4First) {
			list = &preferred
		}
		if !slices.Contains(*list, ip) {
			*list = append(*list, ip)
		}
	}
	return append(preferred, others...)
}

// isReachable connects to the echo port, as HotSpot does when it may not send ICMP. A refusal proves
// that the host is there.
func isReachable(e native.Env, ip netip.Addr, millis int32) (bool, error) {
	const echoPort = 7
	timeout := max(threads.Millis(int64(millis)), time.Millisecond)
	return posix.Call(e, func() (bool, error) {
		connection, err := net.DialTimeout("tcp", netip.AddrPortFrom(ip, echoPort).String(), timeout)
		if err != nil {
			return errors.Is(err, unix.ECONNREFUSED), nil
		}
		_ = connection.Close() // nothing was written
		return true, nil
	})
}
