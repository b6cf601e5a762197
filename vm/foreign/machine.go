//go:build amd64 && !nojni

package foreign

import (
	"encoding/binary"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/weft-jvm/weft/core"
)

// Unavailable is empty, or says why this build cannot call C.
const Unavailable = ""

// The routines of machine_amd64.s, which follow C's conventions.
var callRoutine, callbackRoutine core.Addr

// dispatcher is how the assembly finds the entry of dispatch that takes arguments in registers.
var dispatcher = dispatch //nolint:unused

// The runtime promises to keep this entry for purego.
//
//go:linkname cgocall runtime.cgocall
//go:noescape
func cgocall(routine core.Addr, argument unsafe.Pointer) int32

// Invoke makes the call on the OS thread's own stack. If the function may call back, c must not lie on the
// goroutine's stack, which can move meanwhile.
func (c *Call) Invoke() { cgocall(callRoutine, unsafe.Pointer(c)) }

// writeTrampoline makes code that enters callbackRoutine with the address of its slot, one page on, in R10.
func writeTrampoline(code []byte) {
	const leaSize = 7
	code = append(code[:0], 0x4c, 0x8d, 0x15) // lea r10, [rip+...]
	code = binary.LittleEndian.AppendUint32(code, core.PageSize-leaSize)
	_ = append(code, 0x41, 0xff, 0x62, byte(unsafe.Offsetof(slot{}.routine))) // jmp [r10+routine]
}

func dlopen(path string, isGlobal bool) (Library, error) {
	mode := purego.RTLD_LAZY
	if isGlobal {
		mode |= purego.RTLD_GLOBAL
	}
	handle, err := purego.Dlopen(path, mode)
	return Library(handle), err
}

// Find returns the address of a symbol of the library or of those that it needs, or zero.
func (l Library) Find(symbol string) core.Addr {
	address, _ := purego.Dlsym(uintptr(l), symbol)
	return core.Addr(address)
}

// Close unloads the library, unless it has been opened again.
func (l Library) Close() {
	_ = purego.Dlclose(uintptr(l)) // fails only for a handle that dlopen did not return
}
