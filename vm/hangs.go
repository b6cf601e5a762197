package vm

import (
	"fmt"
	"sync"

	"github.com/weft-jvm/weft/core/flags"
	"github.com/weft-jvm/weft/vm/diag/dump"
	"github.com/weft-jvm/weft/vm/diag/snapshot"
	"github.com/weft-jvm/weft/vm/native"
)

// printThreads writes a thread dump to standard output. It does not wait.
func (vm *VM) printThreads() {
	p := vm.parts
	t, err := p.Threads.NewThread(0, true)
	if err != nil {
		_, _ = fmt.Fprintf(p.Stdio[flags.Stderr], "weft: cannot dump the threads: %v\n", err)
		return
	}
	p.Threads.Start(t, func() {
		defer vm.runtime.Recover(t)
		// It fails only if the VM is closing or standard output is gone.
		_ = vm.tools.PrintDump(native.Env{Thread: t, Parts: p})
	})
}

// watchForDeadlocks carries out --on-deadlock from before the boot until stop has returned.
func (vm *VM) watchForDeadlocks() (stop func()) {
	if vm.options.OnDeadlock == flags.Hang {
		return func() {}
	}
	snapshot.RecordOwnerSites(vm.natives)
	watcher := dump.Watcher{
		Parts: vm.parts, Output: vm.parts.Stdio[flags.Stderr], ExpectsSignal: vm.runtime.HasOwnSignalHandler,
		Reported: func() bool {
			if vm.options.OnDeadlock == flags.ReportAndExit {
				vm.ending.Halt(1) // a shutdown hook might need one of the locks
			}
			return vm.options.OnDeadlock == flags.Report
		},
	}
	var watching sync.WaitGroup
	done := make(chan struct{})
	watching.Go(func() { watcher.Run(done) })
	return func() {
		close(done)
		watching.Wait()
	}
}
