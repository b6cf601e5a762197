package vm

import (
	"errors"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/flags"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/interp"
	"github.com/weft-jvm/weft/jmm"
	"github.com/weft-jvm/weft/monitor"
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/descriptor"
	"github.com/weft-jvm/weft/vm/natives/lang"
)

// Controller runs a VM in place of the machine: it owns time, scheduling, locks and memory.
type Controller interface {
	jmm.Observer
	threads.Director
	lang.Host
	// Clock and Locks are asked for once.
	Clock() threads.Clock
	Locks() monitor.Front
	// Intercept returns the body to bind to a method, given weft's own or nil.
	Intercept(m *core.Method, body interp.Native) interp.Native
}

// Directed is a VM that only interprets, that a [Controller] runs, and that can go back to a checkpoint.
type Directed struct {
	*native.Parts
	Runtime *lang.Runtime
	vm      *VM

	// mainThread holds the java.lang.Thread of the thread that booted.
	mainThread  core.Root
	heap        *heap.Checkpoint
	arena       *core.Checkpoint
	descriptors []*descriptor.Descriptor
}

// NewDirected assembles a VM for a controller. c.Observer and c.Signals are not used.
func NewDirected(c Config, controller Controller) (*Directed, error) {
	options := *c.Options
	options.Execution, options.NoBiasedLocking = flags.Interpreted, true
	c.Options, c.Observer, c.Signals, c.controller = &options, controller, nil, controller
	vm, err := New(c)
	if err != nil {
		return nil, err
	}
	vm.parts.Threads.Direct(controller)
	vm.parts.Monitors.SetFront(controller.Locks())
	return &Directed{Parts: vm.parts, Runtime: vm.runtime, vm: vm}, nil
}

func (vm *VM) clock() threads.Clock {
	if vm.controller == nil {
		return nil
	}
	return vm.controller.Clock()
}

func (vm *VM) host() lang.Host {
	if vm.controller == nil {
		return vm.ending
	}
	return vm.controller
}

// intercepted lets a controller wrap or replace natives.
type intercepted struct {
	natives    interp.Natives
	controller Controller
}

func (i intercepted) Find(m *core.Method) interp.Native {
	return i.controller.Intercept(m, i.natives.Find(m))
}

func (vm *VM) nativeBodies() interp.Natives {
	if watcher := vm.races.watcher; watcher != nil {
		return watcher.Natives(vm.natives)
	}
	if vm.controller == nil {
		return vm.natives
	}
	return intercepted{vm.natives, vm.controller}
}

// Boot brings the class library up on e's thread.
func (d *Directed) Boot(e native.Env) error {
	if o := d.vm.options; o.Launch == flags.LaunchJar {
		if err := checkJar(o.Main); err != nil {
			return err
		}
	}
	if err := d.vm.boot(e); err != nil {
		return err
	}
	d.mainThread = d.Arena.NewRoot(e.Object)
	return d.vm.startAgents(e)
}

// BecomeMain makes a new thread the main one, in place of the one that booted.
func (d *Directed) BecomeMain(e native.Env) { d.Runtime.Adopt(e, d.Arena.Handle(d.mainThread)) }

// LoadMain loads the class that the options name, and does not initialise it.
func (d *Directed) LoadMain(e native.Env) (*core.Class, error) {
	if d.vm.options.Launch == flags.LaunchSource {
		return nil, errors.New("a source file has to be compiled before it is checked")
	}
	return d.vm.loadMain(e)
}

// Checkpoint records the state to which [Directed.Restore] returns. No thread may be alive.
func (d *Directed) Checkpoint() (err error) {
	d.forgetThreads()
	d.heap, err = d.Heap.Checkpoint()
	d.arena, d.descriptors = d.Arena.Checkpoint(), d.vm.descriptors().Open()
	return err
}

// Grown reports whether metadata has come to hold an object since the checkpoint, as when a class is
// loaded or a constant resolved. Only a rewind undoes that.
func (d *Directed) Grown() bool { return d.arena.HasNewRoots() }

// Restore returns to the checkpoint. No thread may be alive. Unless rewind is set, metadata is kept, so
// that code need not be decoded and linked again; then the VM must not have grown, and the caller resets
// the classes that were initialised.
func (d *Directed) Restore(rewind bool) {
	d.forgetThreads()
	d.vm.descriptors().Revert(d.descriptors)
	d.heap.Restore()
	if rewind {
		d.arena.Rewind()
	} else {
		d.arena.RestoreRoots()
	}
}

func (d *Directed) forgetThreads() {
	d.Runtime.ForgetThreads()
	d.Threads.Renumber()
}

// Halt makes [VM.Run] return a status, as Runtime.halt does.
func (vm *VM) Halt(status int) { vm.ending.Halt(status) }

// Close releases all that the VM holds.
func (d *Directed) Close() error { return d.vm.Close() }
