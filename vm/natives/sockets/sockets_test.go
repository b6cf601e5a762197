package sockets

import (
	"errors"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"github.com/weft-jvm/weft/vm/natives/descriptor"
)

func TestEndpointsSurviveEitherFamily(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.SampledFrom([]int{4, 16}).Draw(t, "size")
		ip, _ := netip.AddrFromSlice(rapid.SliceOfN(rapid.ByteRange(1, 254), size, size).Draw(t, "ip"))
		want := endpoint{ip: ip, port: rapid.Int32Range(0, 65535).Draw(t, "port")}
		address, err := want.sockaddr(ip.Is6() || rapid.Bool().Draw(t, "ipv6"))
		require.NoError(t, err)
		got, err := endpointOf(address)
		require.NoError(t, err)
		require.Equal(t, want, got)
	})
}

func TestIPv4SocketRefusesIPv6(t *testing.T) {
	_, err := endpoint{ip: netip.IPv6Loopback()}.sockaddr(false)
	assert.EqualError(t, err, "java.net.SocketException: Protocol family unavailable")
}

func TestArrangePutsThePreferredFamilyFirst(t *testing.T) {
	v4, v6 := netip.MustParseAddr("127.0.0.1"), netip.IPv6Loopback()
	found := []netip.Addr{v6, netip.AddrFrom16(v4.As16()), v4}
	assert.Equal(t, []netip.Addr{v4, v6}, arrange(found, ipv4First))
	assert.Equal(t, []netip.Addr{v6, v4}, arrange(found, ipv6First))
	assert.Equal(t, []netip.Addr{v6, v4}, arrange(found, resolversOrder))
}

// A blocking connect relies on this.
func TestConnectingAgainReportsTheOutcome(t *testing.T) {
	open := func() int {
		fd, err := newSocket(unix.AF_INET, unix.SOCK_STREAM)
		require.NoError(t, err)
		t.Cleanup(func() { descriptor.Discard(fd) })
		return fd
	}
	server := open()
	require.NoError(t, unix.Bind(server, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	address, err := unix.Getsockname(server)
	require.NoError(t, err)
	connect := func() error {
		for client := open(); ; {
			if err := unix.Connect(client, address); !errors.Is(err, unix.EINPROGRESS) && !errors.Is(err, unix.EALREADY) {
				return err
			}
		}
	}
	assert.Equal(t, unix.ECONNREFUSED, connect())
	require.NoError(t, unix.Listen(server, 1))
	assert.NoError(t, connect())
}
