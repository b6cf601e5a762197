package interp

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
)

// PeekLocal reads a live local variable of the calling thread's newest activation of a method. It
// reports false if there is none, or if that activation is not interpreted.
func (m *Machine) PeekLocal(t *threads.Thread, method *core.Method, local int) (core.Slot, bool) {
	isOther := func(a Activation) bool { return a.Method != method }
	for f := Top(t); f != nil && core.AddrOf(f) != t.StackBase; {
		switch {
		case f.Type == Compiled:
			f = m.compiler.Activations(f, isOther)
		case f.Type == Interpreted && f.Method == method.ID():
			return f.Slots()[local], true
		default:
			f = f.caller()
		}
	}
	return 0, false
}
