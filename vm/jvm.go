package vm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/flags"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/vm/native"
)

// JVM is a VM that a Go program uses as a library. It and all that it hands out are safe for concurrent use.
type JVM struct {
	vm *VM
	// life ends, with the reason, when the JVM exits, fails or is closed.
	life        context.Context
	end         context.CancelCauseFunc
	watcherDone chan struct{}
	cancelGrace time.Duration
	closing     func() error

	// These are fixed once Open has returned.
	system *core.ClassLoader
	calls  libraryCalls

	callers callers
	hosted  hosted
	// overloads has a []*signature for each overloadKey, and implementations a *Class for each implementationKey.
	overloads, implementations sync.Map
}

// libraryCalls names what the API uses of the class library.
type libraryCalls struct {
	interrupt, setContextLoader, getMessage, getCause, newWeakReference *native.Method
	referent                                                            *native.Field[core.Ref]
}

// ErrClosed is the error of a call that [JVM.Close] has cut short, or that comes after it.
var ErrClosed = errors.New("the JVM is closed")

// ExitError is the error of every call once Java code has called System.exit. The process goes on.
type ExitError struct{ Status int }

func (e *ExitError) Error() string { return fmt.Sprintf("the JVM has exited with status %d", e.Status) }

// Open boots a JVM. The options are those of the command line, such as "-cp", "lib/*", "-Xmx256m", and name no
// program; they take the place of c.Options.
func Open(c Config, options ...string) (*JVM, error) {
	var err error
	if c.Options, err = flags.ParseOptions(options); err != nil {
		return nil, err
	}
	vm, err := New(c)
	if err != nil {
		return nil, err
	}
	for _, note := range c.Options.Notes {
		_, _ = fmt.Fprintln(vm.parts.Stdio[flags.Stderr], note)
	}
	j := &JVM{vm: vm, watcherDone: make(chan struct{}), cancelGrace: cmp.Or(c.CancelGrace, DefaultCancelGrace), calls: newLibraryCalls()}
	j.life, j.end = context.WithCancelCause(context.Background())
	j.callers.init()
	j.closing = sync.OnceValue(j.close)
	go j.awaitEnding()
	if err := j.boot(); err != nil {
		return nil, errors.Join(err, j.Close())
	}
	return j, nil
}

func newLibraryCalls() libraryCalls {
	const thread, throwable = "java/lang/Thread", "java/lang/Throwable"
	return libraryCalls{
		interrupt:        native.MethodOf(thread, "interrupt", "()V"),
		setContextLoader: native.MethodOf(thread, "setContextClassLoader", "(Ljava/lang/ClassLoader;)V"),
		getMessage:       native.MethodOf(throwable, "getMessage", "()Ljava/lang/String;"),
		getCause:         native.MethodOf(throwable, "getCause", "()L"+throwable+";"),
		newWeakReference: native.MethodOf("java/lang/ref/WeakReference", core.ConstructorName, "(Ljava/lang/Object;)V"),
		referent:         native.FieldOf[core.Ref]("java/lang/ref/Reference", "referent"),
	}
}

func (j *JVM) awaitEnding() {
	defer close(j.watcherDone)
	select {
	case o := <-j.vm.ending:
		j.end(cmp.Or(o.err, error(&ExitError{o.status})))
	case <-j.life.Done():
	}
	j.vm.parts.Threads.AbandonAll()
}

// whyOver is for a thread that has been abandoned, which may be just ahead of the reason.
func (j *JVM) whyOver() error {
	<-j.life.Done()
	return context.Cause(j.life)
}

// boot runs on the main thread, which then ends.
func (j *JVM) boot() (err error) {
	vm := j.vm
	t, err := vm.parts.Threads.NewThread(0, false)
	if err != nil {
		return err
	}
	completed := false
	vm.parts.Threads.Run(t, func() {
		defer vm.runtime.Recover(t)
		e := native.Env{Thread: t, Parts: vm.parts}
		if err = vm.boot(e); err == nil {
			close(vm.booted)
			err = vm.startAgents(e)
		}
		if err == nil {
			err = vm.startFailure(e, "the JVM", j.prepare(e))
			vm.runtime.EndThread(t, nil)
		}
		completed = true
	})
	if !completed || j.life.Err() != nil {
		return j.whyOver()
	}
	return err
}

func (j *JVM) prepare(e native.Env) error {
	system, err := native.MethodOf("java/lang/ClassLoader", "getSystemClassLoader", "()Ljava/lang/ClassLoader;").CallObject(e)
	if err != nil {
		return err
	}
	j.system = e.Loader.LoaderOf(system.Ref())
	const name = "weft/GoException"
	j.hosted.errorClass, err = e.Loader.Define(e.Thread, loader.Definition{
		Loader: e.Loader.LoaderOf(core.Null), Name: name, Generated: true, Bytes: shellClass(name, runtimeException, "", nil),
	})
	return err
}

// Close stops every thread, without running finally blocks or shutdown hooks, and releases all that the JVM holds.
// Calls in progress return [ErrClosed]. It cancels the contexts of the Go functions that Java is calling and waits
// for them, so they must not call it.
func (j *JVM) Close() error { return j.closing() }

func (j *JVM) close() error {
	j.end(ErrClosed)
	<-j.watcherDone
	j.callers.close()
	return j.vm.Close()
}
