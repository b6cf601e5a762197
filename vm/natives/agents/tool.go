package agents

import (
	"bytes"
	"os"

	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/descriptor"
	"github.com/weft-jvm/weft/vm/natives/posix"
)

// RegisterTool lets the program attach to a VM through com.sun.tools.attach, as libraries that install their own
// agent do. servesTools says whether this process answers SIGQUIT, which otherwise ends it.
func RegisterTool(r *native.Registry, host *posix.Host, servesTools bool) {
	r.Class("sun/tools/attach/VirtualMachineImpl", func(c *native.Class) {
		native.Proc1(c, "sendQuitTo", func(_ native.Env, pid int32) error {
			if pid <= 0 || int(pid) == os.Getpid() && !servesTools {
				return posix.IOException.Errorf("process %d lets no tool attach; load an agent with -javaagent", pid)
			}
			return posix.FailIO(unix.Kill(int(pid), unix.SIGQUIT))
		})
		native.Proc1(c, "checkPermissions", checkPermissions)
		native.Func0(c, "socket", func(native.Env) (int32, error) {
			return posix.IO(host.Adopter(descriptor.File)(unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)))
		})
		native.Proc2(c, "connect", func(e native.Env, socket int32, name core.Handle) error {
			path, err := e.GoString(name)
			if err != nil {
				return err
			}
			return posix.FailIO(posix.Run(e, func() error { return unix.Connect(host.Get(socket).FD(), &unix.SockaddrUnix{Name: path}) }))
		})
		native.Proc1(c, "close", func(e native.Env, socket int32) error { return posix.FailIO(host.Close(e, socket)) })
		native.Func4(c, "read", func(e native.Env, socket int32, array core.Handle, offset, length int32) (int32, error) {
			buffer := make([]byte, min(max(length, 0), int32(e.Length(array))))
			n, err := posix.Call(e, func() (int, error) { return unix.Read(host.Get(socket).FD(), buffer) })
			if err != nil || n == 0 {
				return posix.EndOfFile, posix.FailIO(err)
			}
			into, err := e.ByteRange(array, offset, int32(n))
			return int32(copy(into, buffer)), err
		})
		native.Proc4(c, "write", func(e native.Env, socket int32, array core.Handle, offset, length int32) error {
			data, err := e.ByteRange(array, offset, length)
			for data = bytes.Clone(data); len(data) > 0 && err == nil; {
				var n int
				n, err = posix.Call(e, func() (int, error) { return unix.SendmsgN(host.Get(socket).FD(), data, nil, nil, unix.MSG_NOSIGNAL) })
				data = data[max(n, 0):]
			}
			return posix.FailIO(err)
		})
	})
}

// checkPermissions refuses a socket that another user could have put there, or could use.
func checkPermissions(e native.Env, name core.Handle) error {
	path, err := e.GoString(name)
	if err != nil {
		return err
	}
	var file unix.Stat_t
	if err := unix.Stat(path, &file); err != nil {
		return posix.FailIO(err)
	}
	if user := os.Geteuid(); user != 0 && (int(file.Uid) != user || int(file.Gid) != os.Getegid()) || file.Mode&0o066 != 0 {
		return posix.IOException.Errorf("well-known file %s is not secure: it must be this user's alone", path)
	}
	return nil
}
