package misc

import (
	"runtime/debug"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/vm/native"
)

// touching runs an access to raw memory. A fault, as on a mapping whose file has been cut short, becomes
// an InternalError.
func touching(access func()) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }:
			err = core.InternalError.Errorf("a fault occurred in an unsafe memory access operation")
		default:
			panic(cause)
		}
	}()
	access()
	return nil
}

// bindAccess binds a method that has the frame of an access.
func bindAccess(c *native.Class, method string, access func(e native.Env, args []core.Slot) core.Slot) {
	c.Raw(method, func(e native.Env, args []core.Slot) (result core.Slot, err error) {
		if args[baseSlot].Ref() != core.Null {
			return access(e, args), nil
		}
		err = touching(func() { result = access(e, args) })
		return result, err
	})
}
