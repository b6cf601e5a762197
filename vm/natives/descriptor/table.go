// Package descriptor holds the file descriptors of one VM and makes Java threads wait for them.
//
// Java sees the kernel's own numbers, except that 0 to 2 stand for the VM's standard streams.
//
// Invariants:
//   - A socket or pipe that the VM made never blocks in the kernel. The mode that Java asked for is
//     only remembered, and a thread that must wait is suspended until the poller wakes it.
//   - Any other descriptor keeps the mode it came with, and is used under [threads.Thread.Blocking].
//   - A number stays taken while a thread waits for it, even after Close.
//   - Everything is opened close-on-exec.
//
// Errors are a bare [unix.Errno], or [threads.ErrAbandoned].
package descriptor

import (
	"errors"
	"os"
	"sync"

	"go.uber.org/atomic"
	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
)

// Kind says how a descriptor blocks.
type Kind int32

// The kinds.
const (
	// File blocks in the kernel: a file, a terminal, or a pipe that another process has too.
	File Kind = iota
	// Pipe is any non-blocking descriptor that is not a socket: also an epoll, event or inotify one.
	Pipe
	// Socket is a non-blocking socket.
	Socket
)

// StandardStreams is the number of descriptors that a VM starts with.
const StandardStreams = 3

// Descriptor is one open descriptor.
type Descriptor struct {
	table    *Table
	number   int32
	fd       int
	borrowed bool // a standard stream, which belongs to the VM's host

	kind        atomic.Int32
	format      atomic.Uint32 // the S_IFMT bits, once known
	nonBlocking atomic.Bool
	lingers     atomic.Bool
	preClosed   atomic.Bool
	closed      atomic.Bool
	// edges counts changes of readiness, so that one between a failed attempt and the wait is noticed.
	edges     atomic.Uint32
	spareRead atomic.Pointer[pendingRead]

	lock    sync.Mutex
	watched bool // by the poller
	holders int  // threads in a call that has had to wait
	waiters []waiter
}

// Table holds the descriptors of one VM.
type Table struct {
	// slots is indexed by number. Readers take no lock.
	slots atomic.Pointer[[]atomic.Pointer[Descriptor]]

	lock   sync.Mutex
	poller atomic.Pointer[poller] // started by the first wait
	// signalable holds the threads that wait where [Table.Signal] must reach them.
	signalable map[core.ThreadID]*signalableWait
}

// NewTable returns a table with the given standard streams, which it never closes.
func NewTable(streams [StandardStreams]*os.File) *Table {
	tb := new(Table)
	tb.slots.Store(new(make([]atomic.Pointer[Descriptor], 64)))
	for number, stream := range streams {
		tb.put(&Descriptor{table: tb, number: int32(number), fd: int(stream.Fd()), borrowed: true})
	}
	return tb
}

// Add takes over a new descriptor. One that is not a File must be non-blocking.
func (tb *Table) Add(fd int, kind Kind) *Descriptor {
	d := &Descriptor{table: tb, number: int32(fd), fd: fd}
	d.kind.Store(int32(kind))
	tb.put(d)
	return d
}

func (tb *Table) put(d *Descriptor) {
	tb.lock.Lock()
	defer tb.lock.Unlock()
	slots := *tb.slots.Load()
	if int(d.number) >= len(slots) {
		grown := make([]atomic.Pointer[Descriptor], 2*d.number)
		for i := range slots {
			grown[i].Store(slots[i].Load())
		}
		slots = grown
		tb.slots.Store(&grown)
	}
	slots[d.number].Store(d)
}

func (tb *Table) remove(d *Descriptor) {
	tb.lock.Lock()
	defer tb.lock.Unlock()
	(*tb.slots.Load())[d.number].CompareAndSwap(d, nil)
}

func (tb *Table) find(number int32) *Descriptor {
	if slots := *tb.slots.Load(); uint32(number) < uint32(len(slots)) {
		return slots[number].Load()
	}
	return nil
}

// Get returns the descriptor that Java knows by number. If that is not open, the result is one on
// which everything fails with EBADF.
func (tb *Table) Get(number int32) *Descriptor {
	if d := tb.find(number); d != nil && !d.closed.Load() {
		return d
	}
	invalid := &Descriptor{table: tb, number: -1, fd: -1}
	invalid.closed.Store(true)
	return invalid
}

// Close releases everything. No thread of the VM may be running.
func (tb *Table) Close() {
	slots := *tb.slots.Load()
	for i := range slots {
		if d := slots[i].Load(); d != nil {
			_ = d.Close() // nobody is left to tell
		}
	}
	if p := tb.poller.Load(); p != nil {
		p.stop()
	}
}

// Number is the descriptor's name in Java.
func (d *Descriptor) Number() int32 { return d.number }

// FD is the descriptor's name in the kernel.
func (d *Descriptor) FD() int { return d.fd }

// Kind says how the descriptor blocks.
func (d *Descriptor) Kind() Kind { return Kind(d.kind.Load()) }

// Format returns the S_IFMT bits of the descriptor's mode, or zero if it is not valid.
func (d *Descriptor) Format() uint32 {
	if d.format.Load() == 0 {
		var stat unix.Stat_t
		if unix.Fstat(d.fd, &stat) == nil {
			d.format.Store(stat.Mode & unix.S_IFMT)
		}
	}
	return d.format.Load()
}

// SetBlocking chooses between waiting and EAGAIN.
func (d *Descriptor) SetBlocking(blocking bool) { d.nonBlocking.Store(!blocking) }

// Blocks reports what SetBlocking was last given; at first it is true.
func (d *Descriptor) Blocks() bool { return !d.nonBlocking.Load() }

// SetLingers records whether closing the socket waits for its unsent data.
func (d *Descriptor) SetLingers(lingers bool) { d.lingers.Store(lingers) }

// Lingers reports what SetLingers was last given.
func (d *Descriptor) Lingers() bool { return d.lingers.Load() }

// Share prepares the descriptor for a child process, which expects it to block.
func (d *Descriptor) Share() error {
	if Kind(d.kind.Swap(int32(File))) == File {
		return nil
	}
	return unix.SetNonblock(d.fd, false)
}

// Duplicate returns another descriptor for the same open file.
func (d *Descriptor) Duplicate() (*Descriptor, error) {
	fd, err := unix.FcntlInt(uintptr(d.fd), unix.F_DUPFD_CLOEXEC, StandardStreams)
	if err != nil {
		return nil, err
	}
	return d.table.Add(fd, d.Kind()), nil
}

// Replace makes the descriptor's number stand for the file that is open as fd, and wakes its waiters.
func (d *Descriptor) Replace(fd int, kind Kind) error {
	if d.borrowed {
		own, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, StandardStreams)
		if err == nil {
			replacement := &Descriptor{table: d.table, number: d.number, fd: own}
			replacement.kind.Store(int32(kind))
			d.table.put(replacement)
			d.closed.Store(true)
			d.wake(anyEvent)
		}
		return err
	}
	d.lock.Lock()
	d.unwatch()
	err := unix.Dup3(fd, d.fd, unix.O_CLOEXEC)
	if err == nil {
		d.kind.Store(int32(kind))
		d.format.Store(0)
	}
	d.lock.Unlock()
	d.wake(anyEvent)
	return err
}

// PreClose closes the file but keeps the number: from now on reads find the end and writes EPIPE.
// Calls that are waiting return EINTR.
func (d *Descriptor) PreClose() error {
	d.preClosed.Store(true)
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		// Running out of descriptors must not stop a program from closing some.
		if d.Kind() == Socket && unix.Shutdown(d.fd, unix.SHUT_RDWR) == nil {
			return nil
		}
		return err
	}
	Discard(pair[1])
	defer Discard(pair[0])
	return d.Replace(pair[0], Socket)
}

// Close closes the descriptor. As with a system call, a transfer that is waiting carries on; the
// file is then closed when it ends.
func (d *Descriptor) Close() error {
	d.lock.Lock()
	defer d.lock.Unlock()
	if d.closed.Swap(true) {
		return unix.EBADF
	}
	if d.holders > 0 {
		return nil
	}
	return d.destroy()
}

// destroy needs the lock.
func (d *Descriptor) destroy() error {
	d.unwatch()
	d.table.remove(d)
	if d.borrowed {
		return nil
	}
	if err := unix.Close(d.fd); !errors.Is(err, unix.EINTR) {
		return err
	}
	return nil
}

// Discard closes a descriptor that is in no table and has no unwritten data to lose.
func Discard(fd int) { _ = unix.Close(fd) }
