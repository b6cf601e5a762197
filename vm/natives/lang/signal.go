package lang

import (
	"fmt"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/vm/native"
)

// Disposition is what a signal does. The values are those of jdk.internal.misc.Signal.handle0.
type Disposition int64

// The dispositions.
const (
	Default Disposition = iota
	Ignored
	Caught // the process passes it to [Runtime.Deliver]

	refused Disposition = -1
)

// Signals is the process's side of signal handling.
type Signals interface {
	// Ignored reports whether the process is ignoring a signal.
	Ignored(unix.Signal) bool
	// Set changes what a signal does.
	Set(unix.Signal, Disposition)
}

// signalTable holds what the program has asked of each signal.
type signalTable struct {
	*Runtime
	process Signals // nil if the VM does not own the process

	lock         sync.Mutex
	dispositions map[unix.Signal]Disposition
	// hasOwnHandler is set once a signal is caught other than by the library's handlers for shutdown.
	hasOwnHandler bool
}

func newSignalTable(rt *Runtime, process Signals) *signalTable {
	return &signalTable{Runtime: rt, process: process, dispositions: make(map[unix.Signal]Disposition)}
}

func (s *signalTable) bind(c *native.Class) {
	native.Func1(c, "findSignal0", func(e native.Env, name core.Handle) (int32, error) {
		const unknown = -1
		text, err := e.GoString(name)
		if number := unix.SignalNum("SIG" + text); number != 0 {
			return int32(number), err
		}
		return unknown, err
	})
	native.Func2(c, "handle0", func(_ native.Env, number int32, d Disposition) (Disposition, error) {
		return s.set(unix.Signal(number), d), nil
	})
	native.Proc1(c, "raise0", func(_ native.Env, number int32) error {
		s.Deliver(unix.Signal(number))
		return nil
	})
}

// set returns the earlier disposition.
func (s *signalTable) set(signal unix.Signal, d Disposition) Disposition {
	s.lock.Lock()
	defer s.lock.Unlock()
	earlier, known := s.dispositions[signal]
	isOwn := true
	switch signal {
	case unix.SIGKILL, unix.SIGSTOP, unix.SIGQUIT, unix.SIGSEGV, unix.SIGBUS, unix.SIGFPE, unix.SIGILL, unix.SIGURG, unix.SIGPROF:
		return refused // the kernel's, weft's or Go's
	case unix.SIGHUP, unix.SIGINT, unix.SIGTERM:
		if s.options.ReduceSignalUsage {
			return refused
		}
		if !known && s.process != nil && s.process.Ignored(signal) {
			return Ignored // as under nohup; it stays so
		}
		isOwn = known
	}
	s.dispositions[signal] = d
	s.hasOwnHandler = s.hasOwnHandler || isOwn && d == Caught
	if s.process != nil {
		s.process.Set(signal, d)
	}
	return earlier
}

// HasOwnSignalHandler reports whether the program has installed a handler for any signal.
func (rt *Runtime) HasOwnSignalHandler() bool {
	rt.signals.lock.Lock()
	defer rt.signals.lock.Unlock()
	return rt.signals.hasOwnHandler
}

// Deliver runs the program's handler of a signal, if it has one. It does not wait. Any goroutine may
// call it once the VM has booted.
func (rt *Runtime) Deliver(signal unix.Signal) {
	s := rt.signals
	s.lock.Lock()
	caught := s.dispositions[signal] == Caught
	s.lock.Unlock()
	if !caught {
		return
	}
	err := rt.StartDaemon("Signal Dispatcher", func(e native.Env) error {
		_, err := native.MethodOf("jdk/internal/misc/Signal", "dispatch", "(I)V").Call(e, native.Arg(int32(signal)))
		return err
	})
	if err != nil {
		_, _ = fmt.Fprintf(rt.parts.Stdio[2], "weft: cannot handle %s: %v\n", unix.SignalName(signal), err)
	}
}

// StartDaemon runs body on a new thread of the system group, and does not wait.
func (rt *Runtime) StartDaemon(name string, body func(native.Env) error) error {
	t, err := rt.parts.Threads.NewThread(0, true)
	if err != nil {
		return err
	}
	rt.parts.Threads.Start(t, func() {
		defer rt.Recover(t)
		e := rt.threads.env(t)
		err := rt.threads.attach(e, rt.threads.systemGroup, name)
		if err == nil {
			err = body(e)
		}
		if t.Object != core.Null {
			rt.EndThread(t, err)
		}
	})
	return nil
}
