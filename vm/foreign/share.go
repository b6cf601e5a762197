package foreign

import (
	"sync"
	"unsafe"

	"github.com/weft-jvm/weft/core"
)

// shared keeps alive the Go values whose addresses C holds. Go's collector does not move what is on its heap.
var shared sync.Map

// Share returns the address of a value, for C to keep and for [core.At] to turn back.
func Share[T any](value *T) core.Addr {
	address := core.Addr(unsafe.Pointer(value))
	shared.Store(address, value)
	return address
}

// Unshare lets the value at an address die.
func Unshare(address core.Addr) { shared.Delete(address) }
