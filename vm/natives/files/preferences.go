package files

import (
	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/posix"
)

// bindPreferences serves java.util.prefs, whose natives return an errno instead of throwing.
func bindPreferences(c *native.Class, host *posix.Host) {
	native.Func2(c, "chmod", func(e native.Env, name core.Handle, mode int32) (int32, error) {
		path, err := e.GoString(name)
		if err == nil {
			err = posix.Run(e, func() error { return unix.Chmod(path, uint32(mode)) })
		}
		return posix.Code(err)
	})
	native.Func3(c, "lockFile0", func(e native.Env, name core.Handle, mode int32, shared bool) (core.Handle, error) {
		number, failure := lockFile(e, host, name, uint32(mode), shared)
		code, err := posix.Code(failure)
		if err != nil {
			return core.Handle{}, err
		}
		return newInts(e, max(number, 0), code)
	})
	native.Func1(c, "unlockFile0", func(e native.Env, number int32) (int32, error) {
		return posix.Code(host.Close(e, number))
	})
}

func lockFile(e native.Env, host *posix.Host, name core.Handle, mode uint32, shared bool) (int32, error) {
	path, err := e.GoString(name)
	if err != nil {
		return 0, err
	}
	flags := unix.O_WRONLY | unix.O_CREAT
	if shared {
		flags = unix.O_RDONLY
	}
	number, err := open(e, host, unix.AT_FDCWD, path, flags, mode)
	if err != nil {
		return 0, err
	}
	if err := lockRange(host.Get(number), lockKind(shared), 0, 0); err != nil {
		_ = host.Close(e, number) // nothing was written
		return 0, err
	}
	return number, nil
}

func newInts(e native.Env, values ...int32) (core.Handle, error) {
	array, err := e.NewPrimitiveArray(core.Int, len(values))
	if err == nil {
		copy(heap.Elements[int32](e.Heap, array.Ref()), values)
	}
	return array, err
}
