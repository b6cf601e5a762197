package descriptor

import (
	"errors"

	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
)

// Conclusion turns the outcome of a read into that of a native method.
type Conclusion func(n int, err error) (int32, error)

// pendingRead is a read of a socket that waits in steps, so that its thread needs no goroutine. A descriptor
// keeps one for reuse.
type pendingRead struct {
	interest
	buffer   []byte
	conclude Conclusion
	retry    threads.Step
}

// ReadAndConclude is [Descriptor.Read] as the last act of a native method. It may return [threads.ErrUnwinding].
func (d *Descriptor) ReadAndConclude(t *threads.Thread, buffer []byte, conclude Conclusion) (int32, error) {
	if d.Kind() != Socket || !d.Blocks() || !t.CanUnwind() {
		return conclude(d.Read(t, buffer))
	}
	in := d.interest(Readable)
	if n, err := d.socketTransfer(unix.SYS_RECVFROM, buffer, 0); !errors.Is(err, unix.EAGAIN) {
		return conclude(n, err)
	}
	if !d.hold() {
		return conclude(0, unix.EBADF)
	}
	r := d.spareRead.Swap(nil)
	if r == nil {
		r = new(pendingRead)
		r.retry = r.wake
	}
	r.interest, r.buffer, r.conclude = in, buffer, conclude
	return r.persist(t, 0, unix.EAGAIN)
}

// persist takes the outcome of an attempt, and goes on until the read is over or has to wait.
func (r *pendingRead) persist(t *threads.Thread, n int, err error) (int32, error) {
	for errors.Is(err, unix.EAGAIN) {
		var quiet bool
		if quiet, err = r.enlist(t); quiet {
			return 0, t.AwaitIOThen(r.retry)
		} else if err == nil {
			n, err = r.attempt()
		}
	}
	d, conclude := r.Descriptor, r.conclude
	d.spareRead.Store(r)
	d.release()
	return conclude(n, err)
}

func (r *pendingRead) attempt() (int, error) {
	r.interest = r.Descriptor.interest(Readable)
	n, err := r.socketTransfer(unix.SYS_RECVFROM, r.buffer, 0)
	if n <= 0 && r.preClosed.Load() {
		return 0, unix.EINTR
	}
	return n, err
}

func (r *pendingRead) wake(t *threads.Thread, err error) error {
	var n int
	if r.delist(t); err == nil {
		n, err = r.attempt()
	}
	result, err := r.persist(t, n, err)
	t.Args[0] = core.IntSlot(result)
	return err
}
