package attach

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
	"pgregory.net/rapid"
)

func newAddress(t *testing.T) Address {
	t.Chdir(t.TempDir()) // the path of a socket must be short
	require.NoError(t, os.Mkdir("shared", 0o777))
	return Address{Shared: "shared", PID: 42}
}

// echo never answers "stall" before the test ends.
func echo(t *testing.T) Handler {
	return func(r Request, reply io.Writer) error {
		switch r.Operation {
		case "fail":
			return errors.New("it failed")
		case "stall":
			<-t.Context().Done()
		case "flood":
			_, _ = reply.Write(make([]byte, 4<<20))
		}
		_, err := fmt.Fprint(reply, r.Operation, r.Args)
		return err
	}
}

func listen(t *testing.T) Address {
	at := newAddress(t)
	l, err := Listen(at, echo(t))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, l.Close()) })
	return at
}

func send(t *testing.T, at Address, request string) *net.UnixConn {
	connection, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: at.Socket()})
	for errors.Is(err, unix.EAGAIN) { // the backlog is full
		connection, err = net.DialUnix("unix", nil, &net.UnixAddr{Name: at.Socket()})
	}
	require.NoError(t, err)
	t.Cleanup(func() { _ = connection.Close() })
	_, _ = connection.Write([]byte(request)) // the listener may have had enough
	return connection
}

func replyOn(connection io.Reader) string {
	reply, _ := io.ReadAll(connection) // a listener that leaves part of a request unread resets the connection
	return string(reply)
}

func TestRequestsAndReplies(t *testing.T) {
	at := listen(t)
	for request, reply := range map[string]string{
		"1\x00jcmd\x00thé 1\x00\x00c\x00":     "0\njcmd[thé 1  c]",
		"1\x00fail\x00\x00\x00\x00":           "-1\nit failed\n",
		"2\x00":                               "101\nweft speaks version 1 of the attach protocol\n",
		strings.Repeat("x", maxRequest+1<<10): "-1\nthe request is cut short, or longer than 65536 bytes\n",
	} {
		assert.Equal(t, reply, replyOn(send(t, at, request)))
	}
	short := send(t, at, "1\x00jcmd\x00")
	require.NoError(t, short.CloseWrite())
	assert.Contains(t, replyOn(short), "cut short")
}

func TestStalledClientsHoldUpNobody(t *testing.T) {
	at := listen(t)
	oldest := send(t, at, "1\x00half")
	for i := range 3 * maxConnections {
		send(t, at, []string{"", "1\x00half", "1\x00stall\x00\x00\x00\x00"}[i%3])
	}
	send(t, at, "1\x00flood\x00\x00\x00\x00")
	require.NoError(t, send(t, at, "1\x00flood\x00\x00\x00\x00").Close())
	require.NoError(t, send(t, at, "").Close())
	assert.Equal(t, "0\nnext[  ]", replyOn(send(t, at, "1\x00next\x00\x00\x00\x00")))
	assert.Empty(t, replyOn(oldest), "it should have been hung up on")
}

func TestAnyBytesAreARequestOrAnError(t *testing.T) {
	field := rapid.OneOf(rapid.Just("1"), rapid.StringMatching(`[^\x00]*`))
	rapid.Check(t, func(t *rapid.T) {
		fields := rapid.SliceOfN(field, 1, 8).Draw(t, "fields")
		r, err := readRequest(iotest.OneByteReader(bytes.NewBufferString(strings.Join(fields, "\x00"))))
		if len(fields) > 5 && fields[0] == "1" {
			require.NoError(t, err)
			assert.Equal(t, Request{fields[1], [3]string(fields[2:5])}, r)
		} else {
			assert.Error(t, err)
		}
	})
}

func TestSocketIsPrivateWhateverTheUmaskAndFollowsNoLink(t *testing.T) {
	defer unix.Umask(unix.Umask(0))
	at := newAddress(t)
	require.NoError(t, os.Symlink("elsewhere", at.Socket()))
	l, err := Listen(at, echo(t))
	require.NoError(t, err)
	info, err := os.Lstat(at.Socket())
	require.NoError(t, err)
	assert.Equal(t, os.ModeSocket|0o600, info.Mode())

	assert.True(t, l.Reachable())
	require.NoError(t, l.Close())
	assert.False(t, l.Reachable())
	left, err := os.ReadDir(at.Shared)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestOnlyTheUserAndRootMayAttach(t *testing.T) {
	for peer, may := range map[unix.Ucred]bool{
		{Uid: 1000, Gid: 100}: true, {Uid: 0, Gid: 5}: true, {Uid: 1001, Gid: 100}: false, {Uid: 1000, Gid: 101}: false, {Uid: 1001, Gid: 0}: false,
	} {
		assert.Equal(t, may, mayAttach(&peer, 1000, 100), peer)
	}
}

func TestTriggerIsSoughtInBothFolders(t *testing.T) {
	at := newAddress(t)
	require.NoError(t, os.WriteFile(".attach_pid43", nil, 0o600))
	for _, path := range []string{".attach_pid42", filepath.Join(at.Shared, ".attach_pid42")} {
		assert.False(t, at.Triggered())
		require.NoError(t, os.WriteFile(path, nil, 0o600))
		assert.True(t, at.Triggered())
		require.NoError(t, os.Remove(path))
	}
}

func TestOnlyASocketIsRemovedAsStale(t *testing.T) {
	at, file := newAddress(t), Address{Shared: "shared", PID: 43}
	require.NoError(t, unix.Mknod(at.Socket(), unix.S_IFSOCK|0o600, 0))
	require.NoError(t, os.WriteFile(file.Socket(), nil, 0o600))
	at.RemoveStale()
	file.RemoveStale()
	assert.NoFileExists(t, at.Socket())
	assert.FileExists(t, file.Socket())
}
