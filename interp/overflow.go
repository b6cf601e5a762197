package interp

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
)

// criticalReserve is the part of the stack's reserve in which the JDK may finish taking or releasing a lock.
const criticalReserve = core.StackReserve / 8

// Overflows reports whether a frame that reaches down to an address is one too many.
func (m *Machine) Overflows(t *threads.Thread, bottom core.Addr) bool {
	return bottom < t.StackLimit && (bottom < t.StackLimit-criticalReserve || !m.isCritical(t))
}

// isCritical reports whether only the JDK's own frames lie above one of a method with reserved stack.
func (m *Machine) isCritical(t *threads.Thread) bool {
	const mostFrames = 32
	frames := 0
	for a := range m.Stack(t) {
		if frames++; t.Recovering || frames > mostFrames || !a.Method.Class.Get().Loader().IsBoot() {
			break
		}
		if a.Method.Is(core.ReservedStack) {
			return true
		}
	}
	return false
}
