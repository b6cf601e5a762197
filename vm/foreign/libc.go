package foreign

import (
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
)

// cFunction is a function of the C library that takes integers and pointers, and does not call back.
type cFunction func() core.Addr

func libc(name string) cFunction {
	return sync.OnceValue(func() core.Addr { return Library(0).Find(name) }) // zero searches the whole process
}

func (f cFunction) call(args ...core.Addr) core.Addr {
	c := Call{Function: f()}
	for i, arg := range args {
		c.registers[i] = uint64(arg)
	}
	c.Invoke()
	return core.Addr(c.Result.Ints[0])
}

var (
	malloc, free, exit, fflush    = libc("malloc"), libc("free"), libc("exit"), libc("fflush")
	errnoLocation, pthreadSelf    = libc("__errno_location"), libc("pthread_self")
	getAttributes, freeAttributes = libc("pthread_getattr_np"), libc("pthread_attr_destroy")
	getStack                      = libc("pthread_attr_getstack")
	createKey, setSpecific        = libc("pthread_key_create"), libc("pthread_setspecific")
)

// Malloc returns memory that C may free, or zero.
func Malloc(size int) core.Addr { return malloc.call(core.Addr(max(size, 1))) }

// Free releases what [Malloc] has returned.
func Free(block core.Addr) { free.call(block) }

// FreeFunction is [Free] for C to call.
func FreeFunction() core.Addr { return free() }

// GoString copies a C string. Null gives "".
func GoString(s core.Addr) string {
	if s == 0 { // which the compiler assumes that At is not given
		return ""
	}
	return unix.BytePtrToString(core.At[byte](s))
}

// Flush writes what C's standard I/O has buffered.
func Flush() {
	if anyOpened.Load() {
		fflush.call(0)
	}
}

// Exit ends the process. If a library has been opened it does so as C would, after the handlers that were
// given to atexit, the destructors and the flushing of standard I/O.
func Exit(status int) {
	if anyOpened.Load() {
		exit.call(core.Addr(status))
	}
	os.Exit(status)
}

// The rest concerns the OS thread to which the calling goroutine is locked.

// Errno locates the thread's errno.
func Errno() *int32 { return core.At[int32](errnoLocation.call()) }

// StackFloor returns the lowest address of the thread's stack, or zero if that cannot be found.
func StackFloor() (floor core.Addr) {
	var out struct {
		attributes  [16]uint64
		floor, size core.Addr
	}
	defer Unshare(Share(&out))
	attributes := core.AddrOf(&out.attributes)
	if int32(getAttributes.call(pthreadSelf.call(), attributes)) == 0 {
		getStack.call(attributes, core.AddrOf(&out.floor), core.AddrOf(&out.size))
		freeAttributes.call(attributes)
	}
	return out.floor
}

// farewellKey is a key of thread-specific data, whose value is a shared func().
var farewellKey = sync.OnceValues(func() (core.Addr, error) {
	destructor, err := NewCallback(func(f *Frame) {
		defer Unshare(core.Addr(f.Ints[0]))
		(*Shared[func()](core.Addr(f.Ints[0])))()
	})
	if err != nil {
		return 0, err
	}
	var key uint32
	defer Unshare(Share(&key))
	if errno := unix.Errno(uint32(createKey.call(core.AddrOf(&key), destructor))); errno != 0 {
		return 0, errno
	}
	return core.Addr(key), nil
})

// AtThreadExit has the thread, which C has made, call fn as it ends. It replaces any earlier function.
func AtThreadExit(fn func()) error {
	key, err := farewellKey()
	if err != nil {
		return err
	}
	if errno := unix.Errno(uint32(setSpecific.call(key, Share(&fn)))); errno != 0 {
		return errno
	}
	return nil
}
