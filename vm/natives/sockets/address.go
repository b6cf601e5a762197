package sockets

import (
	"encoding/binary"
	"net/netip"

	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/vm/native"
)

// endpoint is an IP address, never in the mapped form, with its scope and a port.
type endpoint struct {
	ip    netip.Addr
	scope int32
	port  int32
}

func endpointOf(address unix.Sockaddr) (endpoint, error) {
	switch a := address.(type) {
	case *unix.SockaddrInet4:
		return endpoint{ip: netip.AddrFrom4(a.Addr), port: int32(a.Port)}, nil
	case *unix.SockaddrInet6:
		return endpoint{netip.AddrFrom16(a.Addr).Unmap(), int32(a.ZoneId), int32(a.Port)}, nil
	default:
		return endpoint{}, unix.EAFNOSUPPORT
	}
}

// sockaddr is the endpoint as a socket of the given family names it.
func (p endpoint) sockaddr(ipv6 bool) (unix.Sockaddr, error) {
	switch {
	case ipv6 && p.ip.IsUnspecified():
		return &unix.SockaddrInet6{Port: int(p.port)}, nil
	case ipv6:
		return &unix.SockaddrInet6{Addr: p.ip.As16(), ZoneId: uint32(p.scope), Port: int(p.port)}, nil
	case p.ip.Is4():
		return &unix.SockaddrInet4{Addr: p.ip.As4(), Port: int(p.port)}, nil
	default:
		return nil, socketException.Errorf("Protocol family unavailable")
	}
}

// The library holds an IPv4 address in an int.
func ipv4Bytes(address int32) (bytes [4]byte) {
	binary.BigEndian.PutUint32(bytes[:], uint32(address))
	return bytes
}

func ipv4Int(bytes [4]byte) int32 { return int32(binary.BigEndian.Uint32(bytes[:])) }

// addresses reads and makes java.net.InetAddress objects.
type addresses struct {
	holder, holder6, ipv6Bytes *native.Field[core.Handle]
	ipv4, scope                *native.Field[int32]
	newV4, newV6, newEndpoint  *native.Method
}

const inet6Holder = "java/net/Inet6Address$Inet6AddressHolder"

func newAddresses() addresses {
	return addresses{
		holder:      native.FieldOf[core.Handle]("java/net/InetAddress", "holder"),
		ipv4:        native.FieldOf[int32]("java/net/InetAddress$InetAddressHolder", "address"),
		holder6:     native.FieldOf[core.Handle]("java/net/Inet6Address", "holder6"),
		ipv6Bytes:   native.FieldOf[core.Handle](inet6Holder, "ipaddress"),
		scope:       native.FieldOf[int32](inet6Holder, "scope_id"),
		newV4:       native.MethodOf("java/net/Inet4Address", "<init>", "(Ljava/lang/String;I)V"),
		newV6:       native.MethodOf("java/net/Inet6Address", "<init>", "(Ljava/lang/String;[BI)V"),
		newEndpoint: native.MethodOf("java/net/InetSocketAddress", "<init>", "(Ljava/net/InetAddress;I)V"),
	}
}

func (a *addresses) read(e native.Env, address core.Handle, port int32) endpoint {
	if e.ClassOf(address).Name.Get().String() == "java/net/Inet4Address" {
		return endpoint{ip: netip.AddrFrom4(ipv4Bytes(a.ipv4.Get(e, a.holder.Get(e, address)))), port: port}
	}
	holder := a.holder6.Get(e, address)
	return endpoint{netip.AddrFrom16([16]byte(e.Bytes(a.ipv6Bytes.Get(e, holder)))).Unmap(), a.scope.Get(e, holder), port}
}

// newAddress returns an InetAddress. Its name may be null.
func (a *addresses) newAddress(e native.Env, name core.Handle, p endpoint) (core.Handle, error) {
	if p.ip.Is4() {
		return a.newV4.New(e, native.Arg(name), native.Arg(ipv4Int(p.ip.As4())))
	}
	bytes, err := e.NewBytes(p.ip.AsSlice())
	if err != nil {
		return core.Handle{}, err
	}
	if p.scope == 0 {
		p.scope = -1 // the constructor's "none"
	}
	return a.newV6.New(e, native.Arg(name), native.Arg(bytes), native.Arg(p.scope))
}

func (a *addresses) newSocketAddress(e native.Env, address unix.Sockaddr) (core.Handle, error) {
	p, err := endpointOf(address)
	if err != nil {
		return core.Handle{}, fail(err)
	}
	host, err := a.newAddress(e, core.Handle{}, p)
	if err != nil {
		return core.Handle{}, err
	}
	return a.newEndpoint.New(e, native.Arg(host), native.Arg(p.port))
}
