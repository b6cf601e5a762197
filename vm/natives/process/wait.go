package process

import (
	"errors"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/descriptor"
	"github.com/weft-jvm/weft/vm/natives/posix"
)

// childSignal is a [unix.Siginfo] as waitid fills it in.
type childSignal struct {
	_, _, code, _  int32
	pid, _, status int32
}

// exitStatus is waitid. It gives EAGAIN for a child that is still running.
func exitStatus(pid, options int) (int, error) {
	const exited, killedBase = 1, 128
	var info unix.Siginfo
	err := unix.Waitid(unix.P_PID, pid, &info, unix.WEXITED|options, nil)
	switch child := (*childSignal)(unsafe.Pointer(&info)); {
	case err != nil:
		return 0, err
	case child.pid == 0:
		return 0, unix.EAGAIN
	case child.code == exited:
		return int(child.status), nil
	default:
		return killedBase + int(child.status), nil
	}
}

// awaitExit waits on a pidfd, which takes no OS thread, where the kernel has them.
func (s processes) awaitExit(e native.Env, pid int64, reap bool) (int32, error) {
	const notAChild = -2
	options := unix.WNOWAIT
	if reap {
		options = 0
	}
	var status int
	fd, err := unix.PidfdOpen(int(pid), 0)
	if err == nil {
		d := s.Table().Add(fd, descriptor.Pipe)
		status, err = d.Do(e.Thread, descriptor.Readable, func() (int, error) { return exitStatus(int(pid), options|unix.WNOHANG) })
		_ = d.Close() // nothing was written
	} else {
		status, err = posix.Call(e, func() (int, error) { return exitStatus(int(pid), options) })
	}
	if errors.Is(err, unix.ECHILD) {
		return notAChild, nil
	}
	return posix.IO(int32(status), err)
}
