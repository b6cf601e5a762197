package native

import (
	"runtime/debug"

	"github.com/weft-jvm/weft/threads"
)

// Touching runs an access to raw memory. A fault, as on a mapping whose file has been cut short, becomes
// an InternalError.
func Touching(access func()) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }:
			err = threads.ErrFault()
		default:
			panic(cause)
		}
	}()
	access()
	return nil
}
