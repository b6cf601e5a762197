package sockets

import (
	"net"
	"net/netip"
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/posix"
)

const (
	interfaceClass = "java/net/NetworkInterface"
	bindingClass   = "java/net/InterfaceAddress"
)

// link is a network interface that has addresses.
type link struct {
	net.Interface
	prefixes []netip.Prefix
}

// listLinks gives interfaces and their addresses in HotSpot's order, the reverse of the kernel's.
func listLinks(ipv6 bool) (links []link, err error) {
	all, err := net.Interfaces()
	if err != nil {
		return nil, err
	}
	for _, candidate := range slices.Backward(all) {
		addresses, err := candidate.Addrs()
		if err != nil {
			return nil, err
		}
		l := link{Interface: candidate}
		for _, address := range slices.Backward(addresses) {
			if prefix, err := netip.ParsePrefix(address.String()); err == nil && (ipv6 || prefix.Addr().Is4()) {
				l.prefixes = append(l.prefixes, prefix)
			}
		}
		if len(l.prefixes) > 0 {
			links = append(links, l)
		}
	}
	return links, nil
}

func (s *network) links(e native.Env) ([]link, error) {
	ipv6, err := s.hasIPv6(e)
	if err != nil {
		return nil, err
	}
	links, err := posix.Call(e, func() ([]link, error) { return listLinks(ipv6) })
	return links, posix.Fail(socketException, err)
}

// findInterface returns the first NetworkInterface that is wanted, or null.
func (s *network) findInterface(e native.Env, wanted func(link) bool) (core.Handle, error) {
	links, err := s.links(e)
	if i := slices.IndexFunc(links, wanted); i >= 0 {
		return s.newInterface(e, links[i])
	}
	return core.Handle{}, err
}

func (s *network) having(e native.Env, address core.Handle) func(link) bool {
	ip := s.read(e, address, 0).ip
	return func(l link) bool {
		return slices.ContainsFunc(l.prefixes, func(p netip.Prefix) bool { return p.Addr() == ip })
	}
}

// describe asks for the present state of the interface with an index.
func describe(e native.Env, index int32) (net.Interface, error) {
	return posix.Call(e, func() (net.Interface, error) {
		found, err := net.InterfaceByIndex(int(index))
		if err != nil {
			return net.Interface{}, socketException.Errorf("No such device")
		}
		return *found, nil
	})
}

func (s *network) bindInterfaces(c *native.Class) {
	c.Nothing("init")
	native.Func0(c, "getAll", func(e native.Env) (core.Handle, error) {
		links, err := s.links(e)
		if len(links) == 0 {
			return core.Handle{}, err
		}
		return newArray(e, interfaceClass, len(links), func(i int) (core.Handle, error) { return s.newInterface(e, links[i]) })
	})
	native.Func1(c, "getByName0", func(e native.Env, wanted core.Handle) (core.Handle, error) {
		name, err := e.GoString(wanted)
		if err != nil {
			return core.Handle{}, err
		}
		return s.findInterface(e, func(l link) bool { return l.Name == name })
	})
	native.Func1(c, "getByIndex0", func(e native.Env, index int32) (core.Handle, error) {
		return s.findInterface(e, func(l link) bool { return l.Index == int(index) })
	})
	native.Func1(c, "getByInetAddress0", func(e native.Env, address core.Handle) (core.Handle, error) {
		return s.findInterface(e, s.having(e, address))
	})
	native.Func1(c, "boundInetAddress0", func(e native.Env, address core.Handle) (bool, error) {
		links, err := s.links(e)
		return slices.ContainsFunc(links, s.having(e, address)), err
	})
	for method, flags := range map[string]net.Flags{
		"isUp0": net.FlagUp | net.FlagRunning, "isLoopback0": net.FlagLoopback,
		"isP2P0": net.FlagPointToPoint, "supportsMulticast0": net.FlagMulticast,
	} {
		native.Func2(c, method, func(e native.Env, _ core.Handle, index int32) (bool, error) {
			state, err := describe(e, index)
			return state.Flags&flags == flags, err
		})
	}
	native.Func2(c, "getMTU0", func(e native.Env, _ core.Handle, index int32) (int32, error) {
		state, err := describe(e, index)
		return int32(state.MTU), err
	})
	native.Func3(c, "getMacAddr0", func(e native.Env, _, _ core.Handle, index int32) (core.Handle, error) {
		state, err := describe(e, index)
		if len(state.HardwareAddr) == 0 {
			return core.Handle{}, err
		}
		return e.NewBytes(state.HardwareAddr)
	})
}

// set writes a field that is used too rarely to be worth remembering.
func set[V native.Value](e native.Env, object core.Handle, field string, value V) {
	native.FieldOf[V](e.ClassOf(object).Name.Get().String(), field).Set(e, object, value)
}

func (s *network) newInterface(e native.Env, l link) (core.Handle, error) {
	object, err := e.NewObject(interfaceClass)
	if err != nil {
		return object, err
	}
	name, err := e.NewString(l.Name)
	if err != nil {
		return object, err
	}
	set(e, object, "name", name)
	set(e, object, "displayName", name)
	set(e, object, "index", int32(l.Index))

	addresses, err := newArray(e, "java/net/InetAddress", len(l.prefixes), func(i int) (core.Handle, error) {
		address, err := s.newAddress(e, core.Handle{}, endpoint{ip: l.prefixes[i].Addr(), scope: int32(l.Index)})
		if err == nil && l.prefixes[i].Addr().Is6() {
			set(e, s.holder6.Get(e, address), "scope_ifname", object)
		}
		return address, err
	})
	if err != nil {
		return object, err
	}
	set(e, object, "addrs", addresses)

	bindings, err := newArray(e, bindingClass, len(l.prefixes), func(i int) (core.Handle, error) {
		return s.newBinding(e, e.Element(addresses, i), l.prefixes[i], l.Flags&net.FlagBroadcast != 0)
	})
	if err != nil {
		return object, err
	}
	set(e, object, "bindings", bindings)

	children, err := e.NewArray(e.ClassOf(object), 0)
	set(e, object, "childs", children)
	return object, err
}

func (s *network) newBinding(e native.Env, address core.Handle, prefix netip.Prefix, broadcasts bool) (core.Handle, error) {
	binding, err := e.NewObject(bindingClass)
	if err != nil {
		return binding, err
	}
	set(e, binding, "address", address)
	set(e, binding, "maskLength", int16(prefix.Bits()))
	if !broadcasts || prefix.Addr().Is6() {
		return binding, nil
	}
	everyone := ipv4Int(prefix.Addr().As4()) | int32(^uint32(0)>>prefix.Bits())
	broadcast, err := s.newAddress(e, core.Handle{}, endpoint{ip: netip.AddrFrom4(ipv4Bytes(everyone))})
	set(e, binding, "broadcast", broadcast)
	return binding, err
}
