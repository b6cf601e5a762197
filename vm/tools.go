package vm

import (
	"io"

	"github.com/weft-jvm/weft/core/flags"
	"github.com/weft-jvm/weft/vm/diag/attach"
	"github.com/weft-jvm/weft/vm/diag/command"
)

// serveTools completes the service once the other parts exist, and prints the flags if that is asked for.
func (vm *VM) serveTools() {
	p, settled := vm.parts, *vm.options
	settleHeap(&settled, p.Heap.Config())
	settled.Cores = p.Threads.Cores()
	p.Flags = flags.NewLive(settled)

	vm.tools.Parts, vm.tools.Runtime, vm.tools.Host, vm.tools.Compiler = p, vm.runtime, vm.ending, vm.compiler
	p.Heap.OnExhausted(vm.tools.HeapExhausted)

	if settled.PrintCommandLineFlags {
		_, _ = p.Stdio[flags.Stdout].WriteString(settled.Summary())
	}
	if settled.PrintFlagsFinal {
		_, _ = p.Stdio[flags.Stdout].WriteString(settled.Listing())
	}
}

// Serve answers a request of jcmd or its kin, after waiting for the boot. It is an [attach.Handler], and
// is not called once [VM.Close] has been.
func (vm *VM) Serve(r attach.Request, reply io.Writer) error {
	<-vm.booted
	return vm.tools.Serve(r, reply)
}

// NewCounters returns a sampler of what jps and jstat show. attachable says whether tools may attach.
func (vm *VM) NewCounters(attachable bool) *command.Counters { return vm.tools.NewCounters(attachable) }
