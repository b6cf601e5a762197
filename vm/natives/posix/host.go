// Package posix is what the natives that face the operating system share: the VM's descriptor table,
// the way from an errno to an exception, and numbers that stand for Go values.
//
// Invariant: a function that translates an error changes only an errno. Anything else, such as a
// pending exception or the order to abandon the thread, passes through untouched.
package posix

import (
	"os/user"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/descriptor"
)

// Host is the operating system as one VM sees it.
type Host struct {
	// Table returns the VM's descriptors.
	Table  func() *descriptor.Table
	number *native.Field[int32]
}

// NewHost returns a Host whose descriptors are closed with the registry.
func NewHost(r *native.Registry) *Host {
	h := &Host{
		Table:  sync.OnceValue(func() *descriptor.Table { return descriptor.NewTable(r.Stdio) }),
		number: native.FieldOf[int32]("java/io/FileDescriptor", "fd"),
	}
	r.OnClose(func() { h.Table().Close() })
	return h
}

// NoDescriptor is the number in a java.io.FileDescriptor that is not open.
const NoDescriptor = -1

// Number reads a java.io.FileDescriptor.
func (h *Host) Number(e native.Env, fd core.Handle) int32 {
	if fd.IsNull() {
		return NoDescriptor
	}
	return h.number.Get(e, fd)
}

// SetNumber writes a java.io.FileDescriptor.
func (h *Host) SetNumber(e native.Env, fd core.Handle, number int32) { h.number.Set(e, fd, number) }

// Get is [descriptor.Table.Get].
func (h *Host) Get(number int32) *descriptor.Descriptor { return h.Table().Get(number) }

// Of returns what a java.io.FileDescriptor stands for.
func (h *Host) Of(e native.Env, fd core.Handle) *descriptor.Descriptor { return h.Get(h.Number(e, fd)) }

// Adopter returns a function that adds the result of a system call to the table.
func (h *Host) Adopter(kind descriptor.Kind) func(fd int, err error) (int32, error) {
	return func(fd int, err error) (int32, error) {
		if err != nil {
			return NoDescriptor, err
		}
		return h.Table().Add(fd, kind).Number(), nil
	}
}

// Close closes a descriptor.
func (h *Host) Close(e native.Env, number int32) error {
	d := h.Get(number)
	if d.Lingers() {
		return Run(e, d.Close)
	}
	return d.Close()
}

// Call makes a system call that may take long, while other threads run. It must not touch the Java heap.
func Call[T any](e native.Env, call func() (T, error)) (T, error) {
	return descriptor.Blocking(e.Thread, call)
}

// Run is [Call] for a call with no result.
func Run(e native.Env, call func() error) error {
	_, err := Call(e, func() (struct{}, error) { return struct{}{}, call() })
	return err
}

// Memory views the native memory that Java passes as an address and a length.
func Memory(start core.Addr, length int32) []byte { return core.SliceAt[byte](start, int(length)) }

// Segments views the array of struct iovec that Java passes as an address and a count.
func Segments(start core.Addr, count int32) []descriptor.Segment {
	return core.SliceAt[descriptor.Segment](start, int(count))
}

// Constants binds methods that each return a fixed int or short.
func Constants(c *native.Class, values map[string]int) {
	for method, value := range values {
		c.Constant(method, core.IntSlot(int32(value)))
	}
}

// UserName returns the name of an account, or ENOENT.
func UserName(id uint32) (string, error) {
	account, err := user.LookupId(strconv.FormatUint(uint64(id), 10))
	if err != nil {
		return "", unix.ENOENT
	}
	return account.Username, nil
}
