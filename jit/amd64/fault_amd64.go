package amd64

import (
	"fmt"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/jit/layout"
)

// Go's signal handler cannot unwind generated code, so a few instructions of weft's stand in front of it.
// They turn a fault in generated code into a call that leaves for Go, with [core.Block.Fault] set, and
// pass every other signal on. Unlike a test before each access to raw memory, that costs nothing.

//nolint:unused // only the handler reads them
const (
	codeFromBase = int64(core.CodeStart) - core.HeapStart
	codeSize     = core.CodeSize
	heapStart    = core.HeapStart
	blockStub    = layout.Stub
	faultSignal  = layout.FaultSignal
	faultAddress = layout.FaultAddress
	stubRewinds  = siteOffset
)

// action is the kernel's struct sigaction.
//
//nolint:unused // the other fields go back to the kernel as they came
type action struct{ handler, flags, restorer, mask uintptr }

// goHandlers has, by signal, the handlers that were there before. Like them, it belongs to the process.
var goHandlers [unix.SIGSEGV + 1]uintptr

func faultHandler() uintptr

//go:noescape
func sigaction(signal unix.Signal, set, old *action) unix.Errno

// CatchFaults installs the handler, once for all the VMs of the process.
var CatchFaults = sync.OnceValue(func() error {
	for _, signal := range []unix.Signal{unix.SIGBUS, unix.SIGSEGV} {
		var a action
		errno := sigaction(signal, nil, &a)
		if errno == 0 {
			goHandlers[signal], a.handler = a.handler, faultHandler()
			errno = sigaction(signal, &a, nil)
		}
		if errno != 0 {
			return fmt.Errorf("cannot handle %s: %w", unix.SignalName(signal), errno)
		}
	}
	return nil
})
