package foreign

import (
	"sync"
	"unsafe"

	"github.com/weft-jvm/weft/core"
)

// shared keeps alive the Go values whose addresses C holds. Go's collector does not move what is on its heap.
var shared sync.Map

// Share returns the address of a value, for C to keep and for [Shared] to turn back.
func Share[T any](value *T) core.Addr {
	address := core.Addr(unsafe.Pointer(value))
	shared.Store(address, value)
	return address
}

// Shared is the inverse of [Share]. Unlike [core.At], it takes an address in Go's heap.
func Shared[T any](address core.Addr) *T { return (*T)(pointerTo(address)) }

// The race detector's checks would refuse a pointer into Go's heap that has been a number.
//
//go:nocheckptr
func pointerTo(address core.Addr) unsafe.Pointer { return unsafe.Add(nil, address) }

// Unshare lets the value at an address die.
func Unshare(address core.Addr) { shared.Delete(address) }
