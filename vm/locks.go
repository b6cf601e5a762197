package vm

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core/flags"
	"github.com/weft-jvm/weft/core/logging"
	"github.com/weft-jvm/weft/monitor"
	"github.com/weft-jvm/weft/vm/diag/locks"
)

// lockWatch is what shows the locks to the user. Its zero value shows nothing.
type lockWatch struct {
	observer *locks.Observer

	writing sync.Mutex
	file    *locks.File // nil once the last report has been written
}

// openLog starts the log of -Xlog.
func (vm *VM) openLog() (err error) {
	settings := vm.options.Log
	if gc := &vm.options.GC; vm.options.PrintGC || gc.PrintDetails || gc.PrintAges || gc.LogFile != "" {
		settings = settings.WithGC(gc.LogFile, gc.PrintDetails, gc.PrintAges)
	}
	vm.log, err = logging.Open(settings, vm.parts.Stdio[flags.Stdout], vm.parts.Stdio[flags.Stderr])
	return err
}

// makeMonitors is called before there is a thread.
func (vm *VM) makeMonitors() (err error) {
	p, o := vm.parts, vm.options
	config := monitor.Config{
		NoBiasing: o.NoBiasedLocking, HeavyMonitors: o.HeavyMonitors,
		NoSpinning: o.NoSpinning || o.SpinPauses < 0, SpinPauses: max(o.SpinPauses, 0), FixedSpinning: o.FixedSpinning,
		BulkRebiasThreshold: o.BulkRebiasThreshold, BulkRevokeThreshold: o.BulkRevokeThreshold,
		BiasDecayTime:    time.Duration(o.BiasDecayMillis) * time.Millisecond,
		BiasStartupDelay: time.Duration(o.BiasStartupDelayMillis) * time.Millisecond,
	}
	if o.LockReport != "" {
		if vm.locks.file, err = locks.Create(o.LockReport); err != nil {
			return err
		}
	}
	if vm.locks.observer, err = locks.New(p, vm.lockWatching()); err != nil {
		return err
	}
	if observer := vm.locks.observer; observer != nil {
		config.Observer, config.Detail = observer, observer.Detail()
	}
	p.Monitors = monitor.New(p.Heap, p.Threads, config)
	return nil
}

func (vm *VM) lockWatching() locks.Config {
	o := vm.options
	return locks.Config{Log: vm.log, Count: o.LockReport != "" || o.PrintLockStatistics, Traced: o.TraceLocks, Trace: vm.parts.Stdio[flags.Stderr]}
}

func (vm *VM) lockReport() *locks.Report {
	o, r := vm.options, vm.locks.observer.Report()
	r.Program, r.Options = o.Main, []string{}
	for _, option := range o.VMArgs {
		if strings.HasPrefix(option, "-X") { // a property may be a secret, and reports are passed around
			r.Options = append(r.Options, option)
		}
	}
	return r
}

// reportLocksAtSignal writes the report so far. A program that is asked to end may never do so, because
// its shutdown hooks can join its deadlock.
func (vm *VM) reportLocksAtSignal(signal unix.Signal) {
	w := &vm.locks
	w.writing.Lock()
	defer w.writing.Unlock()
	if w.file != nil && w.file.CanRewrite() && (signal == unix.SIGINT || signal == unix.SIGTERM || signal == unix.SIGHUP || signal == unix.SIGQUIT) {
		vm.warn(w.file.Write(vm.lockReport()))
	}
}

// reportLocksAtEnd leaves the exit status to the program, even if the report cannot be written.
func (vm *VM) reportLocksAtEnd() {
	w := &vm.locks
	if w.observer == nil {
		return
	}
	for _, name := range w.observer.Untraced() {
		vm.warn(fmt.Errorf("--trace-locks: no instance of %s was locked (the name needs its package, and subclasses do not count)", name))
	}
	w.writing.Lock()
	defer w.writing.Unlock()
	if w.file == nil && !vm.options.PrintLockStatistics {
		return
	}
	report := vm.lockReport()
	if vm.options.PrintLockStatistics {
		vm.warn(report.WriteStatistics(vm.parts.Stdio[flags.Stdout]))
	}
	if w.file != nil {
		vm.warn(errors.Join(w.file.Write(report), w.file.Close()))
		w.file = nil
	}
}

func (vm *VM) warn(err error) {
	if err != nil {
		_, _ = fmt.Fprintln(vm.parts.Stdio[flags.Stderr], "weft: warning:", err)
	}
}

// closeLocks is called once no thread runs.
func (vm *VM) closeLocks() (err error) {
	if vm.parts.Monitors != nil {
		vm.parts.Monitors.Close()
	}
	w := &vm.locks
	w.writing.Lock()
	defer w.writing.Unlock()
	if w.file != nil {
		err, w.file = w.file.Close(), nil
	}
	return errors.Join(err, w.observer.Close(), vm.log.Close())
}
