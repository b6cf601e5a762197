// Package vm assembles weft's parts into a Java virtual machine, boots the JDK's class library on it
// and runs a program.
//
// A Go program that uses Java libraries starts with [Open]. One that runs a Java program uses [New] and [VM.Run].
//
// Invariants:
//   - A VM is a value. It has its own heap, threads, standard streams and environment, and several may
//     run in one process.
//   - It never ends the process, and handles no signal but the faults of its own compiled code: System.exit
//     ends only its own VM.
//   - Whatever goes wrong outside Java's reach comes back from Run as one error.
package vm

import (
	"cmp"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core/flags"
	"github.com/weft-jvm/weft/core/logging"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/interp"
	"github.com/weft-jvm/weft/jit"
	"github.com/weft-jvm/weft/jmm"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/loader/jdk"
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/diag/command"
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/descriptor"
	"github.com/weft-jvm/weft/vm/natives/lang"
)

// Config describes a VM and its surroundings.
type Config struct {
	// Options says what to run, and how.
	Options *flags.Options
	// JDK is by default the one that [jdk.Find] finds.
	JDK *jdk.JDK

	// The standard streams and the environment are by default those of the process.
	Stdin, Stdout, Stderr *os.File
	Environ               []string
	// Signals, if not nil, lets the program handle the signals of the process. See [VM.Deliver].
	Signals lang.Signals
	// PerfMap, if not nil, is told where each compiled method lies, in the format of Linux's perf.
	PerfMap io.Writer
	// Observer, if not nil, sees the accesses and the synchronisation of the program.
	Observer jmm.Observer

	// CachePath, unless empty, is the folder of the start-up cache. See [cache.DefaultPath].
	CachePath string

	// CancelGrace is how long a call of a [JVM] may go on once its context has ended and it has been interrupted.
	// Then an Error is thrown in it. The default is [DefaultCancelGrace], and a negative time is for ever.
	CancelGrace time.Duration

	controller Controller
	isBase     bool
}

// VM is a Java virtual machine that runs one program.
type VM struct {
	options *flags.Options
	parts   *native.Parts
	natives *native.Registry
	runtime *lang.Runtime
	ending  ending
	// controller is nil unless the VM is [Directed].
	controller  Controller
	descriptors func() *descriptor.Table
	// compiler is nil if the VM only interprets.
	compiler *jit.Compiler
	perfMap  io.Writer
	tools    command.Service
	// booted is closed once the class library is up.
	booted   chan struct{}
	log      *logging.Logger
	locks    lockWatch
	races    raceWatch
	startup  startup
	stopping sync.Once
}

// outcome is how a program ended.
type outcome struct {
	status int
	err    error
}

// ending holds the first outcome that any thread reports. It implements [lang.Host].
type ending chan outcome

func (e ending) Halt(status int) { e.report(outcome{status: status}) }

func (e ending) Fail(err error) { e.report(outcome{status: 1, err: err}) }

func (e ending) report(o outcome) {
	select {
	case e <- o:
	default:
	}
}

// New assembles a VM. No Java code runs yet.
func New(c Config) (*VM, error) {
	parts := &native.Parts{
		JDK:             c.JDK,
		Stdio:           [3]*os.File{cmp.Or(c.Stdin, os.Stdin), cmp.Or(c.Stdout, os.Stdout), cmp.Or(c.Stderr, os.Stderr)},
		Environ:         c.Environ,
		Observer:        c.Observer,
		CallSiteChanged: func(*threads.Thread) {},
	}
	if parts.Environ == nil {
		parts.Environ = os.Environ()
	}
	vm := &VM{options: c.Options, parts: parts, natives: native.NewRegistry(parts), ending: make(ending, 1), perfMap: c.PerfMap}
	vm.tools.Started, vm.booted = time.Now(), make(chan struct{})
	vm.controller, vm.startup.path, vm.startup.isBase = c.controller, c.CachePath, c.isBase
	if err := vm.prepareRaces(); err != nil {
		return nil, err
	}
	vm.registerNatives(c.Signals)
	if err := vm.assemble(); err != nil {
		return nil, errors.Join(err, vm.Close())
	}
	vm.serveTools()
	return vm, nil
}

func (vm *VM) assemble() (err error) {
	p, o := vm.parts, vm.options
	if p.JDK == nil {
		if p.JDK, err = jdk.Find(); err != nil {
			return err
		}
	}
	if err = vm.openLog(); err != nil {
		return err
	}
	heapConfig, err := vm.heapConfig().WithDefaults()
	if err != nil {
		return err
	}
	heapConfig = vm.races.fit(heapConfig, o)
	if err = vm.openArena(heapConfig); err != nil {
		return err
	}
	p.Threads = threads.NewRegistry(threads.Config{Cores: o.Cores, DefaultStackSize: o.StackSize, Clock: vm.clock()})
	if p.Heap, err = heap.New(p.Arena, p.Threads, heapConfig); err != nil {
		return err
	}
	if watcher := vm.races.watcher; watcher != nil {
		if err = watcher.Attach(p, heapConfig.Span()); err != nil {
			return err
		}
	}
	if err = vm.makeMonitors(); err != nil {
		return err
	}
	if p.Loader, err = loader.New(p.Arena, p.Heap, p.Monitors, p.JDK); err != nil {
		return err
	}
	vm.configureLoader()
	p.Machine = interp.New(p.Arena, p.Heap, p.Monitors, p.Loader, vm.nativeBodies())
	vm.attachObserver()
	return vm.attachCompiler()
}

func (vm *VM) attachCompiler() (err error) {
	p, o := vm.parts, vm.options
	if !jit.Available && o.Execution == flags.Compiled {
		return errors.New("-Xcomp: weft has no compiler for this processor")
	}
	if !jit.Available || o.Execution == flags.Interpreted {
		return nil
	}
	var halfLife time.Duration
	if !o.NoCounterDecay {
		halfLife = time.Duration(cmp.Or(o.CounterHalfLife, flags.DefaultHalfLife)) * time.Second
	}
	vm.compiler, err = jit.New(p.Machine, p.Threads, jit.Config{
		Eager: o.Execution == flags.Compiled, Foreground: o.ForegroundCompilation, Threshold: o.CompileThreshold,
		Verify: o.VerifyCompiler, Log: vm.logIf(o.PrintCompilation || o.PrintInlining || o.PrintCode != ""),
		Listing: o.PrintCode, LogInlining: o.PrintInlining, HalfLife: halfLife, Quick: o.QuickCompiler(),
		KeepObjects: o.NoEscapeAnalysis || o.KeepAllocations, KeepLocks: o.KeepLocks || o.PrintLockStatistics,
		CacheSize: o.CodeCacheSize, DeoptimizeOften: o.DeoptimizeOften,
		PerfMap: vm.perfMap, Portable: vm.startup.keepsArena(),
	})
	if err == nil {
		p.CallSiteChanged = vm.compiler.CallSiteChanged
	}
	return err
}

func (vm *VM) configureLoader() {
	l, o := vm.parts.Loader, vm.options
	if o.EnablePreview {
		l.EnablePreview()
	}
	if o.Verification != flags.VerifyNone {
		l.EnableVerifier(o.Verification == flags.VerifyAll)
	}
	for _, path := range o.BootClassPath {
		l.AppendToBootPath(path)
	}
	// Observers keep the ids of classes for their reports, and a controller rewinds the arena.
	observed := vm.parts.Observer != nil || vm.locks.observer != nil
	limits := loader.Limits{Unload: !o.NoClassUnloading && !observed, CollectAt: o.MetaspaceSize, Max: o.MaxMetaspaceSize}
	l.LogTo(vm.logIf(o.PrintClasses))
	if l.SetLimits(limits); vm.startup.keepsArena() {
		l.EnableCaching()
	}
	if vm.startup.folder != nil && hasOwnModules(o) {
		l.RebuildModules()
	}
}

// logIf returns standard output, or nil.
func (vm *VM) logIf(wanted bool) io.Writer {
	if !wanted {
		return nil
	}
	return vm.parts.Stdio[flags.Stdout]
}

// Run boots the library and runs the program until it exits, or until its last thread that is not a
// daemon has ended. It returns the exit status, which is 1 if there is an error. Other threads may
// still be running until [VM.Close]. Run is called once.
func (vm *VM) Run() (status int, err error) {
	t, err := vm.parts.Threads.NewThread(0, false)
	if err != nil {
		return 1, err
	}
	defer vm.watchForDeadlocks()()
	vm.parts.Threads.Start(t, func() {
		defer vm.runtime.Recover(t)
		if status, err := vm.main(native.Env{Thread: t, Parts: vm.parts}); err != nil {
			vm.ending.Fail(err)
		} else {
			vm.ending.Halt(status)
		}
	})
	o := vm.races.conclude(<-vm.ending)
	vm.reportLocksAtEnd()
	select {
	case <-vm.booted:
		vm.startup.endedWell = o.err == nil
	default:
	}
	vm.parts.Heap.LogSummary()
	return o.status, o.err
}

// Deliver passes a signal to the program's handler; for SIGQUIT it prints every thread's stack. It
// does not wait.
func (vm *VM) Deliver(signal unix.Signal) {
	vm.reportLocksAtSignal(signal)
	if signal == unix.SIGQUIT {
		vm.printThreads()
	} else {
		vm.runtime.Deliver(signal)
	}
}

// Close stops every thread, without running finally blocks or shutdown hooks, and releases all that the
// VM holds. A process that is about to exit calls [VM.Leave] instead.
func (vm *VM) Close() (err error) {
	p := vm.parts
	if vm.stop(); vm.isWorthSaving() {
		vm.saveProgram()
	}
	vm.natives.Close()
	err = errors.Join(vm.closeLocks(), vm.races.close())
	if p.Loader != nil {
		err = errors.Join(err, p.Loader.Close())
	}
	if folder := vm.startup.folder; folder != nil {
		err = errors.Join(err, folder.Close())
	}
	if p.Arena != nil {
		err = errors.Join(err, p.Arena.Close())
	}
	return err
}

// stop ends all that runs in the VM. It may be called again.
func (vm *VM) stop() {
	vm.stopping.Do(func() {
		if vm.compiler != nil {
			vm.compiler.Close()
		}
		if vm.parts.Threads != nil {
			vm.parts.Threads.Close()
		}
		if vm.parts.Heap != nil {
			vm.parts.Heap.Close()
		}
	})
}
