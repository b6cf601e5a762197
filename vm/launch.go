package vm

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/flags"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/loader/jdk"
	"github.com/weft-jvm/weft/vm/native"
)

const (
	launcherHelper  = "sun/launcher/LauncherHelper"
	sourceLaunchers = "jdk.compiler/com.sun.tools.javac.launcher."
)

// main is the life of the main thread.
func (vm *VM) main(e native.Env) (status int, err error) {
	if vm.options.Launch == flags.LaunchJar {
		if err := checkJar(vm.options.Main); err != nil {
			return 1, err
		}
	}
	if err := vm.races.silently(e, vm.boot); errors.Is(err, errReported) {
		return 1, nil
	} else if err != nil {
		return 1, err
	}
	if close(vm.booted); vm.startup.isBase {
		if err := e.Loader.Archive(e.Thread); err != nil {
			return 1, vm.bootFailure(e, err)
		}
		return 0, nil
	}
	mark := e.HandleMark()
	status, err = vm.act(e)
	if err != nil && !core.IsJavaException(err) {
		return 1, err
	} else if err != nil {
		status = 1
	}
	e.ReleaseHandles(mark)
	vm.runtime.EndThread(e.Thread, err)
	return status, vm.runtime.Shutdown(e)
}

// act does what the command line asks.
func (vm *VM) act(e native.Env) (status int, err error) {
	o := vm.options
	if err := vm.startAgents(e); err != nil {
		return 1, err
	}
	if o.ShowSettings != "" {
		if err := vm.showSettings(e); err != nil {
			return 1, err
		}
	}
	if o.Version != flags.Nowhere {
		if _, err := native.MethodOf("java/lang/VersionProps", "print", "(Z)V").Call(e, native.Arg(o.Version == flags.Stderr)); err != nil {
			return 1, err
		}
	}
	switch o.Action {
	case flags.RunMain, flags.DryRun:
		return 0, vm.launch(e)
	case flags.ListModules:
		_, err = native.MethodOf(launcherHelper, "listModules", "()V").Call(e)
		return 0, err
	case flags.DescribeModule:
		return describeModule(e, o.Main)
	default:
		return 0, nil
	}
}

func (vm *VM) showSettings(e native.Env) error {
	o := vm.options
	option, err := e.NewString(o.ShowSettings)
	if err != nil {
		return err
	}
	const toStderr = true
	_, err = native.MethodOf(launcherHelper, "showSettings", "(ZLjava/lang/String;JJJ)V").Call(e, native.Arg(toStderr), native.Arg(option),
		native.Arg(int64(o.InitialHeapSize)), native.Arg(int64(o.MaxHeapSize)), native.Arg(int64(o.StackSize)))
	return err
}

// loadMain loads the main class. If that class will not do, the library says why and exits.
func (vm *VM) loadMain(e native.Env) (*core.Class, error) {
	o, what := vm.options, vm.options.Main
	if o.Launch == flags.LaunchSource && e.JDK.Release < jdk.Release25 {
		what = sourceLaunchers + "Main"
	} else if o.Launch == flags.LaunchSource {
		what = sourceLaunchers + "SourceLauncher"
	}
	name, err := e.NewString(what)
	if err != nil {
		return nil, err
	}
	const toStderr = true
	mirror, err := native.MethodOf(launcherHelper, "checkAndLoadMain", "(ZILjava/lang/String;)Ljava/lang/Class;").
		Call(e, native.Arg(toStderr), native.Arg(o.Launch), native.Arg(name))
	if err != nil {
		return nil, err
	}
	return e.Arena.Mirrored(mirror.Ref()), nil
}

func (vm *VM) launch(e native.Env) error {
	class, err := vm.loadMain(e)
	if err != nil || vm.options.Action == flags.DryRun {
		return err
	}
	main, args, err := prepareMain(e, class, vm.options.Args)
	if err != nil {
		return err
	}
	return vm.runtime.CallOutermost(e, main, args...)
}

// RunMain initialises a class whose main method the launcher has accepted, and calls that.
func RunMain(e native.Env, class *core.Class, arguments []string) error {
	main, args, err := prepareMain(e, class, arguments)
	if err == nil {
		_, err = e.Invoke(main, args...)
	}
	return err
}

func prepareMain(e native.Env, class *core.Class, arguments []string) (main *core.Method, args []native.Argument, err error) {
	if err := e.Loader.Initialize(e.Thread, class); err != nil {
		return nil, nil, err
	}
	main = loader.FindMethod(class, "main", "([Ljava/lang/String;)V")
	if main == nil || main.Access.Has(core.AccPrivate) {
		main = loader.FindMethod(class, "main", "()V")
	} else if array, err := e.NewStrings(arguments); err != nil {
		return nil, nil, err
	} else {
		args = append(args, native.Arg(array))
	}
	if !main.IsStatic() {
		this, err := e.Machine.Construct(e.Thread, class, "()V")
		if err != nil {
			return nil, nil, err
		}
		main, args = class.Select(main), slices.Insert(args, 0, native.Arg(this))
	}
	return main, args, nil
}

func describeModule(e native.Env, module string) (status int, err error) {
	name, err := e.NewString(module)
	if err != nil {
		return 1, err
	}
	_, err = native.MethodOf(launcherHelper, "describeModule", "(Ljava/lang/String;)V").Call(e, native.Arg(name))
	return 0, err
}

// checkJar looks for the record that ends every zip file. The library would report only "an unexpected error".
func checkJar(path string) error {
	const endRecord, searched = "PK\x05\x06", 22 + 1<<16
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("unable to access jarfile %s: %w", path, errors.Unwrap(err))
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err == nil {
		tail := make([]byte, min(info.Size(), searched))
		if _, err = file.ReadAt(tail, info.Size()-int64(len(tail))); err == nil && bytes.Contains(tail, []byte(endRecord)) {
			return nil
		}
	}
	return fmt.Errorf("invalid or corrupt jarfile %s", path)
}
