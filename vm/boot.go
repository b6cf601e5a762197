package vm

import (
	"errors"
	"fmt"
	"os"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/lang"
)

// errReported stands for a failure whose message the class library has printed itself.
var errReported = errors.New("the class library has reported an error")

// boot brings the class library up. It fixes the order of the steps: each relies on those before it.
func (vm *VM) boot(e native.Env) error {
	for _, step := range []func(native.Env) error{
		func(e native.Env) error { return e.Loader.Bootstrap(e.Thread) },
		enableCollection,
		initialize("java/lang/String", "java/lang/System", "java/lang/Class", "java/lang/ThreadGroup"),
		vm.runtime.BeginMain,
		initialize("java/lang/Module"),
		describeMachine,
		initialize("java/lang/reflect/Method", "java/lang/ref/Finalizer"),
		callSystem("initPhase1"),
		// These are thrown when there may be no room to run an initialiser.
		func(e native.Env) error { return e.Machine.PrepareErrors(e.Thread) },
		// From JDK 21 on, reflection refuses to work until this class is initialised.
		initialize("java/lang/invoke/MethodHandleNatives"),
		bootModules,
		callSystem("initPhase3"),
	} {
		mark := e.HandleMark()
		if err := step(e); err != nil {
			return vm.bootFailure(e, err)
		}
		e.ReleaseHandles(mark)
	}
	return nil
}

func (vm *VM) bootFailure(e native.Env, err error) error {
	if errors.Is(err, core.ErrPending) {
		err = errors.New(vm.runtime.Describe(e, e.NewHandle(e.Pending)))
	}
	return fmt.Errorf("the class library failed to start: %w", err)
}

func initialize(classes ...string) func(native.Env) error {
	return func(e native.Env) error {
		for _, name := range classes {
			if _, err := e.Class(name); err != nil {
				return err
			}
		}
		return nil
	}
}

func callSystem(method string) func(native.Env) error {
	return func(e native.Env) error {
		_, err := native.MethodOf("java/lang/System", method, "()V").Call(e)
		return err
	}
}

func enableCollection(e native.Env) error {
	layout, err := lang.ReferenceLayout(e)
	if err == nil {
		e.Heap.SetReferenceLayout(layout)
	}
	return err
}

// describeMachine overwrites the zeros in UnsafeConstants, before Unsafe copies them.
func describeMachine(e native.Env) error {
	const class = "jdk/internal/misc/UnsafeConstants"
	return errors.Join(
		native.StaticOf[int32](class, "ADDRESS_SIZE0").Set(e, int32(core.SizeOf[core.Addr]())),
		native.StaticOf[int32](class, "PAGE_SIZE").Set(e, int32(os.Getpagesize())),
		native.StaticOf[bool](class, "UNALIGNED_ACCESS").Set(e, true),
	)
}

func bootModules(e native.Env) error {
	const toStderr, withStackTrace = false, false
	failure, err := native.MethodOf("java/lang/System", "initPhase2", "(ZZ)I").Call(e, native.Arg(toStderr), native.Arg(withStackTrace))
	if err == nil && failure.Int() != 0 {
		return errReported
	}
	if err == nil && e.Loader.UsesArchive() {
		err = e.Loader.InitializeArchived(e.Thread)
	}
	return err
}
