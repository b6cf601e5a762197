// Package sim runs a program many times in one VM, each time under a schedule that it controls.
//
// A [Worker] is the VM's observer, director, clock and locks. Each Java thread is a coroutine, and one
// runs at a time. Before an access that another thread could notice, the running thread asks which is
// to go on; a load asks package weak which stores it may see. Answers come from a random policy or from
// a schedule that is being replayed, and those that are not the default are recorded.
//
// Invariants:
//   - Every run starts from the checkpoint, and depends only on its schedule and on the world outside.
//   - Loading, linking and the JDK's initialisers are atomic, and are left out of every count, so a run is
//     the same whether or not the checkpoint has that work done.
//   - While one thread lives and knows all that the others did, nothing is simulated.
package sim

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"go.uber.org/atomic"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/flags"
	"github.com/weft-jvm/weft/jmm/weak"
	"github.com/weft-jvm/weft/stress/schedule"
	"github.com/weft-jvm/weft/vm"
	"github.com/weft-jvm/weft/vm/native"
)

// Target makes the program that a VM is to run. It is called once in each VM, on the main thread and
// before the checkpoint: what it loads, and the roots that it makes, last for every run. It should not
// initialise a class of the application, unless all runs are to share that work.
type Target func(e native.Env, machine *vm.Directed) (Program, error)

// Program is what the main thread does in one run. A Java exception that it returns is uncaught.
type Program func(r Run) error

// Run is a program's view of the run. Only the thread that was given it may use it.
type Run struct {
	native.Env
	worker *Worker
}

// SetOutcome names the run's outcome, in place of its standard output.
func (r Run) SetOutcome(outcome string) { r.worker.outcome = &outcome }

// Reject fails the run with the kind [WrongOutcome]. The program returns the result.
func (r Run) Reject(message string) error {
	return r.worker.fail(Failure{Kind: WrongOutcome, Message: message})
}

// Atomically runs fn as one step that leaves no trace, as the VM's own linking is run.
func (r Run) Atomically(fn func() error) error {
	a := r.worker.current
	r.worker.beginAtomic(a)
	defer r.worker.endAtomic(a)
	return fn()
}

// Config describes a worker.
type Config struct {
	// VM has the options and the JDK. The standard streams are the worker's own.
	VM     vm.Config
	Target Target
	// Canceled, once set, ends the present run as inconclusive.
	Canceled *atomic.Bool
}

// defaultProcessors is what a program is told that it has, whatever the machine, so that a schedule
// means the same everywhere.
const defaultProcessors = 4

// Worker is one VM. One goroutine at a time may use it.
type Worker struct {
	run

	vm       *vm.Directed
	program  Program
	canceled *atomic.Bool
	streams  streams
	outside  outside
	sites    siteTable
	hoister  hoister
	memory   weak.Memory
	carriers []*carrier

	// allowed names the classes of the exceptions that may go uncaught.
	allowed []string
	// services holds the library's own threads, which start only when a collection gives them work.
	services []core.Root
	// resources holds those made since the checkpoint.
	resources map[resource]bool
	// hasHooks is set once something has asked to be run at shutdown.
	hasHooks bool
	// atomicHashes is the state of the identity hashes that atomic steps draw.
	atomicHashes uint64
	// used is set while the VM is not at its checkpoint.
	used bool
}

// NewWorker boots a VM and prepares its target.
func NewWorker(c Config) (_ *Worker, err error) {
	w := &Worker{canceled: c.Canceled, atomicHashes: 1 << 62, resources: make(map[resource]bool)}
	if w.canceled == nil {
		w.canceled = new(atomic.Bool)
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, w.Close())
		}
	}()
	if err = errors.Join(w.streams.open(), w.outside.open()); err != nil {
		return nil, err
	}
	options := *c.VM.Options
	w.allowed = options.Check.AllowedExceptions
	if options.Cores == 0 {
		options.Cores = defaultProcessors
	}
	options.Properties = slices.Concat([]flags.Property{{Name: "java.io.tmpdir", Value: w.outside.temporary}}, options.Properties)
	c.VM.Options, c.VM.Stdin, c.VM.Stdout, c.VM.Stderr = &options, w.streams.in, w.streams.out.file, w.streams.err.file
	w.hoister.tried, w.hoister.lazyCaches = make(map[task]bool), make(map[*core.Field]bool)
	w.memory.OnRace = w.noteRace
	if w.vm, err = vm.NewDirected(c.VM, controller{w}); err != nil {
		return nil, err
	}
	w.vm.Heap.AddWeakTable(sweeper{w})
	w.vm.Loader.OnDefine(w.defined)
	err = w.chore(func(e native.Env) (err error) {
		if err = w.vm.Boot(e); err != nil {
			return err
		}
		// Its thread draws an id, which must not depend on when a run first needs it.
		if _, err = e.Class("jdk/internal/ref/CleanerFactory"); err == nil {
			w.program, err = c.Target(e, w.vm)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return w, w.checkpoint()
}

// chore runs fn as a whole run that is one atomic step.
func (w *Worker) chore(fn func(native.Env) error) (err error) {
	w.begin(Plan{Model: weak.SC, Replay: new(schedule.Schedule)})
	w.drive(func(e native.Env) {
		w.beginAtomic(w.current)
		if err = fn(e); core.IsJavaException(err) {
			err = errors.New(w.describeThrown(e, err))
		}
		w.stop(Finished)
	})
	w.streams.out.take()
	if message := w.streams.err.take(); w.exited && len(message) > 0 {
		return &ExitError{Message: string(message)}
	}
	return errors.Join(w.fatal, err)
}

// ExitError says that the class library gave up before the first run, as it does when there is no main class.
type ExitError struct{ Message string }

func (e *ExitError) Error() string { return e.Message }

func (w *Worker) describeThrown(e native.Env, thrown error) string {
	throwable, err := e.Machine.Throwable(e.Thread, thrown)
	if err != nil {
		return err.Error()
	}
	return w.vm.Runtime.Describe(e, throwable)
}

// Run makes one run. An error means that the VM cannot go on.
func (w *Worker) Run(plan Plan) (*Result, error) {
	if err := w.reset(); err != nil {
		return nil, err
	}
	w.used = true
	w.begin(plan)
	w.drive(func(e native.Env) {
		w.vm.BecomeMain(e)
		w.vm.Runtime.EndThread(e.Thread, w.program(Run{Env: e, worker: w}))
	})
	if w.fatal != nil {
		return nil, w.fatal
	}
	return w.conclude(), nil
}

// Reassign prepares the worker for another check, which has its own [Config.Canceled] and hears of every race anew.
func (w *Worker) Reassign(canceled *atomic.Bool) {
	w.canceled = canceled
	clear(w.sites.racy)
}

// TouchesOutside reports whether a run has written outside its temporary folder, opened a socket or
// started a process, so that two runs at once might disturb each other.
func (w *Worker) TouchesOutside() bool { return w.outside.touched }

// Close releases the VM.
func (w *Worker) Close() (err error) {
	for _, c := range w.carriers {
		c.stop()
	}
	if w.vm != nil {
		err = w.vm.Close()
	}
	return errors.Join(err, w.streams.close(), w.outside.close())
}

func closeAll(files ...*os.File) (err error) {
	for _, file := range files {
		if file != nil {
			err = errors.Join(err, file.Close())
		}
	}
	if err != nil {
		return fmt.Errorf("cannot close the program's standard streams: %w", err)
	}
	return nil
}
