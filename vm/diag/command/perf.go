package command

import (
	"bytes"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/vm/native"
)

// sharedCounters serves the library's side of the files of counters: what it adds to this process's, and its
// reading those of others.
type sharedCounters struct {
	lock sync.Mutex
	// texts has names and values, which are the addresses of the management agent's connectors.
	texts  [][2]string
	mapped map[core.Addr][]byte
}

func (s *sharedCounters) allTexts() [][2]string {
	s.lock.Lock()
	defer s.lock.Unlock()
	return s.texts
}

func (s *sharedCounters) register(r *native.Registry) {
	r.OnClose(func() {
		for start := range s.mapped {
			s.unmap(start)
		}
	})
	r.Class("jdk/internal/perf/Perf", func(c *native.Class) {
		native.Func6(c, "createByteArray", func(e native.Env, _, javaName core.Handle, _, _ int32, value core.Handle, _ int32) (core.Handle, error) {
			name, err := e.GoString(javaName)
			if err != nil || value.IsNull() {
				return core.Handle{}, core.NullPointerException.New()
			}
			s.lock.Lock()
			s.texts = append(slices.Clip(s.texts), [2]string{name, string(bytes.TrimRight(e.Bytes(value), "\x00"))})
			s.lock.Unlock()
			// The library makes only constants this way, and never writes to the buffer.
			return native.MethodOf("java/nio/ByteBuffer", "wrap", "([B)Ljava/nio/ByteBuffer;").CallObject(e, native.Arg(value))
		})
		native.Func2(c.InSomeReleases(), "attach0", func(e native.Env, _ core.Handle, pid int32) (core.Handle, error) { return s.attach(e, pid) })
		native.Func4(c.InSomeReleases(), "attach", func(e native.Env, _, _ core.Handle, pid, _ int32) (core.Handle, error) { return s.attach(e, pid) })
		address := native.FieldOf[core.Addr]("java/nio/Buffer", "address")
		native.Proc2(c, "detach", func(e native.Env, _, buffer core.Handle) error {
			s.unmap(address.Get(e, buffer))
			return nil
		})
	})
}

// attach maps the file of a process, whichever user's it is, for reading.
func (s *sharedCounters) attach(e native.Env, pid int32) (core.Handle, error) {
	paths, err := filepath.Glob(filepath.Join(SharedFolder, "hsperfdata_*", strconv.Itoa(int(pid))))
	for _, path := range paths {
		var counters []byte
		if counters, err = mapCounters(path); err == nil {
			start := core.AddrOf(&counters[0])
			s.lock.Lock()
			if s.mapped == nil {
				s.mapped = map[core.Addr][]byte{}
			}
			s.mapped[start] = counters
			s.lock.Unlock()
			return e.NewDirectBuffer(start, int32(len(counters)))
		}
	}
	if err != nil {
		return core.Handle{}, core.IllegalArgumentException.Errorf("Could not map the counters of process %d: %v", pid, err)
	}
	return core.Handle{}, core.IllegalArgumentException.Errorf("Process not found")
}

func mapCounters(path string) ([]byte, error) {
	const largest = 2 << 20 // as HotSpot allows
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = unix.Close(fd) }()
	var file unix.Stat_t
	if err := unix.Fstat(fd, &file); err != nil || file.Size > largest {
		return nil, errors.Join(err, unix.EFBIG)
	}
	return unix.Mmap(fd, 0, int(file.Size), unix.PROT_READ, unix.MAP_SHARED)
}

func (s *sharedCounters) unmap(start core.Addr) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if counters, found := s.mapped[start]; found {
		_ = unix.Munmap(counters) // it is mapped
		delete(s.mapped, start)
	}
}
