package foreign

import (
	"errors"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
)

// Callback is a Go function that C can call, on any thread and with any signature.
type Callback func(*Frame)

// A callback's address is that of a trampoline. A page of them, which never changes, lies before a page of
// slots, so no memory is both writable and executable.
type slot struct{ callback, routine core.Addr }

var trampolines struct {
	sync.Mutex
	free []core.Addr
}

func slotOf(trampoline core.Addr) *slot { return core.At[slot](trampoline + core.PageSize) }

// NewCallback returns a C function that runs fn, until [FreeCallback].
func NewCallback(fn Callback) (core.Addr, error) {
	trampolines.Lock()
	defer trampolines.Unlock()
	if len(trampolines.free) == 0 {
		if err := addTrampolines(); err != nil {
			return 0, err
		}
	}
	last := len(trampolines.free) - 1
	function := trampolines.free[last]
	trampolines.free = trampolines.free[:last]
	*slotOf(function) = slot{Share(&fn), callbackRoutine}
	return function, nil
}

// FreeCallback takes back what [NewCallback] has returned.
func FreeCallback(function core.Addr) {
	trampolines.Lock()
	defer trampolines.Unlock()
	Unshare(slotOf(function).callback)
	*slotOf(function) = slot{}
	trampolines.free = append(trampolines.free, function)
}

func addTrampolines() error {
	pages, err := core.Map(2 * core.PageSize)
	if err != nil {
		return err
	}
	code, size := pages.Bytes()[:core.PageSize], core.SizeOf[slot]()
	for at := 0; at < len(code); at += size {
		writeTrampoline(code[at : at+size])
	}
	if err := unix.Mprotect(code, unix.PROT_READ|unix.PROT_EXEC); err != nil {
		return errors.Join(err, pages.Unmap())
	}
	for at := 0; at < len(code); at += size {
		trampolines.free = append(trampolines.free, pages.Start+core.Addr(at))
	}
	return nil
}

func dispatch(f *Frame) { (*Shared[Callback](f.callback))(f) } //nolint:unused // the assembly calls it
