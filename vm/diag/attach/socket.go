package attach

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"
)

// Address is where tools look for a process.
type Address struct {
	// Shared is the folder that all users can write. The JDK's tools know only /tmp.
	Shared string
	PID    int
}

// Socket is the path of the socket.
func (a Address) Socket() string { return filepath.Join(a.Shared, ".java_pid"+strconv.Itoa(a.PID)) }

// Triggered reports whether a tool is waiting for the socket, which tells its SIGQUIT from a user's.
func (a Address) Triggered() bool {
	for _, folder := range [...]string{".", a.Shared} {
		var status unix.Stat_t
		err := unix.Lstat(filepath.Join(folder, ".attach_pid"+strconv.Itoa(a.PID)), &status)
		if err == nil && (status.Uid == 0 || int(status.Uid) == os.Geteuid()) {
			return true
		}
	}
	return false
}

// RemoveStale removes a socket that a dead process of this user has left. A tool that found it would
// never send its signal.
func (a Address) RemoveStale() {
	var status unix.Stat_t
	if unix.Lstat(a.Socket(), &status) == nil && status.Mode&unix.S_IFMT == unix.S_IFSOCK && int(status.Uid) == os.Geteuid() {
		_ = os.Remove(a.Socket()) // another process may have been quicker
	}
}

// listen makes the socket under a name that nobody can guess, and gives it its own once it is ready.
// Package net cannot set its mode first.
func (a Address) listen() (socket *os.File, identity os.FileInfo, err error) {
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot create %s: %w", a.Socket(), err)
	}
	draft := a.Socket() + "." + strconv.FormatUint(rand.Uint64(), 36)
	for _, step := range []func() error{
		func() error { return unix.Fchmod(fd, 0o600) }, // bind gives the file the socket's mode
		func() error { return unix.Bind(fd, &unix.SockaddrUnix{Name: draft}) },
		func() error { return unix.Lchown(draft, os.Geteuid(), os.Getegid()) }, // tools check the group too
		func() error { return unix.Listen(fd, maxConnections) },
		func() (err error) { identity, err = os.Lstat(draft); return err },
		func() error { return unix.Rename(draft, a.Socket()) },
	} {
		if err := step(); err != nil {
			_ = os.Remove(draft) // it may not have been made
			return nil, nil, errors.Join(fmt.Errorf("cannot create %s: %w", a.Socket(), err), unix.Close(fd))
		}
	}
	return os.NewFile(uintptr(fd), a.Socket()), identity, nil
}

// accept waits for a connection, and returns who has made it.
func accept(socket *os.File) (connection *os.File, peer *unix.Ucred, err error) {
	raw, err := socket.SyscallConn()
	if err != nil {
		return nil, nil, err
	}
	var fd int
	waitErr := raw.Read(func(listening uintptr) bool {
		fd, _, err = unix.Accept4(int(listening), unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC)
		return !errors.Is(err, unix.EAGAIN)
	})
	if waitErr != nil || err != nil {
		return nil, nil, errors.Join(waitErr, err)
	}
	if peer, err = unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED); err != nil {
		return nil, nil, errors.Join(err, unix.Close(fd))
	}
	return os.NewFile(uintptr(fd), socket.Name()), peer, nil
}

func mayAttach(peer *unix.Ucred, uid, gid int) bool {
	return peer.Uid == 0 || int(peer.Uid) == uid && int(peer.Gid) == gid
}
