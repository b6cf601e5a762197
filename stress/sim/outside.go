package sim

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
)

// streams are a program's standard streams. Its input is empty, and its output stays in memory.
type streams struct {
	in       *os.File
	out, err capture
}

func (s *streams) open() (err error) {
	s.in, err = os.Open(os.DevNull)
	return errors.Join(err, s.out.open(), s.err.open())
}

func (s *streams) close() error { return closeAll(s.in, s.out.file, s.err.file) }

// capture is a file in memory, so that every way of writing to a descriptor reaches it.
type capture struct {
	file *os.File
	// taken is how much of it has been read.
	taken  int64
	buffer []byte
}

func (c *capture) open() error {
	fd, err := unix.MemfdCreate("weft-output", unix.MFD_CLOEXEC)
	if err != nil {
		return fmt.Errorf("cannot make a file for the program's output: %w", err)
	}
	c.file, c.buffer = os.NewFile(uintptr(fd), "output"), make([]byte, 4096)
	_, err = unix.FcntlInt(uintptr(fd), unix.F_SETFL, unix.O_APPEND)
	return err
}

// take returns what has been written since its last call. The result lasts until the next.
func (c *capture) take() []byte {
	const mostKept = 1 << 20
	fd := int(c.file.Fd())
	n, _ := unix.Pread(fd, c.buffer, c.taken)
	for n == len(c.buffer) {
		c.buffer = make([]byte, 4*n)
		n, _ = unix.Pread(fd, c.buffer, c.taken)
	}
	n = max(n, 0)
	if c.taken += int64(n); c.taken > mostKept && c.file.Truncate(0) == nil {
		c.taken = 0
	}
	return c.buffer[:n]
}

// outside is what a worker knows of its programs' effects on the machine.
type outside struct {
	// temporary is java.io.tmpdir. It is emptied after a run that has written to it.
	temporary string
	littered  bool
	touched   bool
}

func (o *outside) open() (err error) {
	if o.temporary, err = os.MkdirTemp("", "weft-stress-"); err != nil {
		return fmt.Errorf("cannot make a temporary folder for the program: %w", err)
	}
	return nil
}

func (o *outside) clean() error {
	if !o.littered {
		return nil
	}
	o.littered = false
	return errors.Join(os.RemoveAll(o.temporary), os.Mkdir(o.temporary, 0o700))
}

func (o *outside) close() error { return os.RemoveAll(o.temporary) }

func (o *outside) writes(path string) {
	if path = filepath.Clean(path); strings.HasPrefix(path, o.temporary+"/") {
		o.littered = true
	} else if !strings.HasPrefix(path, "/dev/") {
		o.touched = true
	}
}

// outsideWrite returns what notes the effect of a native, or nil if it only reads.
func outsideWrite(native string) func(w *Worker, args []core.Slot) {
	const fileSystem, dispatcher, readOnly = "java/io/UnixFileSystem.", "sun/nio/fs/UnixNativeDispatcher.", 1
	byName := func(w *Worker, name core.Ref) {
		if name != core.Null {
			w.outside.writes(w.vm.Loader.GoString(name))
		}
	}
	byAddress := func(w *Worker, path core.Slot) {
		w.outside.writes(unix.BytePtrToString(core.At[byte](core.Addr(path))))
	}
	switch native {
	case "sun/nio/ch/Net.socket0", "sun/nio/ch/UnixDomainSockets.socket0", "java/net/PlainSocketImpl.socketCreate",
		"java/net/PlainDatagramSocketImpl.datagramSocketCreate", "java/lang/ProcessImpl.forkAndExec":
		return func(w *Worker, _ []core.Slot) { w.outside.touched, w.outside.littered = true, true }
	case "java/io/FileOutputStream.open0", fileSystem + "createFileExclusively":
		return func(w *Worker, args []core.Slot) { byName(w, args[1].Ref()) }
	case "java/io/RandomAccessFile.open0":
		return func(w *Worker, args []core.Slot) {
			if args[2].Int() != readOnly {
				byName(w, args[1].Ref())
			}
		}
	case fileSystem + "delete0", fileSystem + "createDirectory", fileSystem + "rename0":
		return func(w *Worker, args []core.Slot) {
			for _, file := range args[1:] {
				byName(w, w.field(file.Ref(), "path"))
			}
		}
	case dispatcher + "open0":
		return func(w *Worker, args []core.Slot) {
			if args[2].Int()&unix.O_ACCMODE != unix.O_RDONLY {
				byAddress(w, args[0])
			}
		}
	case dispatcher + "mkdir0", dispatcher + "unlink0", dispatcher + "rmdir0":
		return func(w *Worker, args []core.Slot) { byAddress(w, args[0]) }
	case dispatcher + "rename0", dispatcher + "link0", dispatcher + "symlink0":
		return func(w *Worker, args []core.Slot) { byAddress(w, args[2]) }
	default:
		return nil
	}
}
