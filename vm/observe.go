package vm

import "github.com/weft-jvm/weft/vm/native"

// Parts returns the VM's parts, for an observer to use.
func (vm *VM) Parts() *native.Parts { return vm.parts }

func (vm *VM) attachObserver() {
	p := vm.parts
	if p.Observer == nil {
		return
	}
	p.Machine.Observe(p.Observer)
	p.Loader.Observe(p.Observer)
	p.Monitors.ObserveOrder(p.Observer)
	p.Threads.AtEnd(p.Observer.Ending)
}
