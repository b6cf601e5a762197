package foreign

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// action is the kernel's struct sigaction.
type action struct{ handler, flags, restorer, mask uint64 }

const (
	ignoring    = 1 // SIG_IGN; SIG_DFL is zero
	onAltStack  = 0x08000000
	signalCount = 64
)

// MoveHandlersToSignalStack makes every signal handler run on its thread's alternate stack. C's run on
// whichever stack is in use unless they ask, and neither a goroutine's nor a Java stack has room for them.
func MoveHandlersToSignalStack() {
	for signal := uintptr(1); signal <= signalCount; signal++ {
		var a action
		if sigaction(signal, nil, &a); a.handler > ignoring && a.flags&onAltStack == 0 {
			a.flags |= onAltStack
			sigaction(signal, &a, nil)
		}
	}
}

// sigaction fails only for the signals that can have no handler.
func sigaction(signal uintptr, set, old *action) {
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, signal, uintptr(unsafe.Pointer(set)), uintptr(unsafe.Pointer(old)), signalCount/8, 0, 0)
}
