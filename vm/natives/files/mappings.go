package files

import (
	"errors"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/posix"
)

// mappings holds the files that a VM has mapped, so that closing it leaves none behind.
type mappings struct {
	*posix.Host
	lock sync.Mutex
	live map[core.Addr][]byte
}

// mapModes is indexed by FileChannelImpl's MAP_RO, MAP_RW and MAP_PV.
var mapModes = [...]struct{ protection, flags int }{
	{unix.PROT_READ, unix.MAP_SHARED},
	{unix.PROT_READ | unix.PROT_WRITE, unix.MAP_SHARED},
	{unix.PROT_READ | unix.PROT_WRITE, unix.MAP_PRIVATE},
}

func registerMappings(r *native.Registry, host *posix.Host) {
	s := &mappings{Host: host, live: map[core.Addr][]byte{}}
	r.OnClose(func() {
		for start := range s.live {
			_ = s.unmap(start) // it is mapped
		}
	})
	r.Class("sun/nio/ch/FileChannelImpl", func(c *native.Class) {
		fd := native.FieldOf[core.Handle]("sun/nio/ch/FileChannelImpl", "fd")
		c = c.InSomeReleases()
		native.Func5(c, "map0", func(e native.Env, this core.Handle, mode int32, position, length int64, synchronous bool) (core.Addr, error) {
			return s.mapFile(s.Of(e, fd.Get(e, this)).FD(), mode, position, length, synchronous)
		})
		native.Func2(c, "unmap0", func(_ native.Env, start core.Addr, _ int64) (int32, error) {
			return 0, posix.FailIO(s.unmap(start))
		})
	})
	r.Class("sun/nio/ch/UnixFileDispatcherImpl", func(c *native.Class) {
		c = c.InSomeReleases()
		c.Constant("allocationGranularity0", core.LongSlot(int64(unix.Getpagesize())))
		native.Func5(c, "map0", func(e native.Env, fd core.Handle, mode int32, position, length int64, synchronous bool) (core.Addr, error) {
			return s.mapFile(s.Of(e, fd).FD(), mode, position, length, synchronous)
		})
	})
	r.Class("java/nio/MappedMemoryUtils", bindMappedMemory)
	r.Class("jdk/internal/jimage/NativeImageBuffer", bindImageBuffer)
}

func (s *mappings) mapFile(fd int, mode int32, position, length int64, synchronous bool) (core.Addr, error) {
	how := mapModes[mode]
	if synchronous {
		how.flags = unix.MAP_SHARED_VALIDATE | unix.MAP_SYNC
	}
	memory, err := unix.Mmap(fd, position, int(length), how.protection, how.flags)
	if errors.Is(err, unix.ENOMEM) { // the library collects garbage, which unmaps, and tries again
		return 0, core.OutOfMemoryError.Errorf("Map failed")
	} else if err != nil {
		return 0, posix.FailIO(err)
	}
	s.lock.Lock()
	defer s.lock.Unlock()
	start := core.AddrOf(&memory[0])
	s.live[start] = memory
	return start, nil
}

func (s *mappings) unmap(start core.Addr) error {
	s.lock.Lock()
	memory := s.live[start]
	delete(s.live, start)
	s.lock.Unlock()
	return unix.Munmap(memory)
}

func bindMappedMemory(c *native.Class) {
	c.InSomeReleases().Nothing("registerNatives")
	for method, advice := range map[string]int{"load0": unix.MADV_WILLNEED, "unload0": unix.MADV_DONTNEED} {
		native.Proc2(c, method, func(e native.Env, start core.Addr, length int64) error {
			return posix.FailIO(posix.Run(e, func() error { return unix.Madvise(core.SliceAt[byte](start, int(length)), advice) }))
		})
	}
	native.Proc3(c, "force0", func(e native.Env, _ core.Handle, start core.Addr, length int64) error {
		return posix.FailIO(posix.Run(e, func() error { return unix.Msync(core.SliceAt[byte](start, int(length)), unix.MS_SYNC) }))
	})
	native.Func3(c, "isLoaded0", func(_ native.Env, start core.Addr, length, pages int64) (bool, error) {
		// The answer goes to a mapping, which can be named by its address.
		resident, err := unix.Mmap(-1, 0, int(pages), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
		if err != nil {
			return false, posix.FailIO(err)
		}
		defer func() { _ = unix.Munmap(resident) }()
		if _, _, errno := unix.Syscall(unix.SYS_MINCORE, uintptr(start), uintptr(length), uintptr(core.AddrOf(&resident[0]))); errno != 0 {
			return false, posix.FailIO(errno)
		}
		return !slices.ContainsFunc(resident, func(page byte) bool { return page&1 == 0 }), nil
	})
}

// bindImageBuffer lets the library read the image through the mapping that the boot loader has.
func bindImageBuffer(c *native.Class) {
	native.Func1(c, "getNativeMap", func(e native.Env, name core.Handle) (core.Handle, error) {
		path, err := e.GoString(name)
		if err != nil || path != e.JDK.Image() {
			return core.Handle{}, err
		}
		image := e.Loader.Image().Bytes()
		return e.NewDirectBuffer(core.AddrOf(&image[0]), int32(len(image)))
	})
}
