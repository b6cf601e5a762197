// Command weft runs Java programs. It takes the arguments that java does; see weft --help.
//
// It owns what belongs to the process and not to a VM: the arguments, the signals, the files by which
// tools find it, the tuning of Go's runtime and the exit status.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/weft-jvm/weft/core/flags"
	"github.com/weft-jvm/weft/loader/jdk"
	"github.com/weft-jvm/weft/vm"
	"github.com/weft-jvm/weft/vm/cache"
	"github.com/weft-jvm/weft/vm/diag/heapreport"
	"github.com/weft-jvm/weft/vm/foreign"
)

func main() {
	stopProfile := startProfile()
	status, err := run(os.Args[1:])
	stopProfile()
	if _, refused := errors.AsType[flags.Refusal](err); refused {
		fmt.Fprintf(os.Stderr, "%v\nError: Could not create the Java Virtual Machine.\nError: A fatal exception has occurred. Program will exit.\n", err)
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
	}
	foreign.Exit(status)
}

func run(args []string) (status int, err error) {
	options, err := flags.Parse(args, os.LookupEnv)
	if errors.Is(err, flags.ErrNoProgram) {
		return 1, fmt.Errorf("%w (weft --help shows the usage)", err)
	} else if err != nil {
		return 1, err
	}
	for _, note := range options.Notes {
		fmt.Fprintln(os.Stderr, note)
	}
	if options.Action == flags.ShowHelp {
		_, err := map[flags.Stream]*os.File{flags.Stdout: os.Stdout, flags.Stderr: os.Stderr}[options.Help].WriteString(flags.Usage())
		return 0, err
	}
	if options.Action == flags.ShowFlags {
		_, err := os.Stdout.WriteString(new(flags.Options).Listing())
		return 0, err
	}
	if options.Action == flags.ReportHeap {
		if err := heapreport.Make(options.HeapReport, options.Main, os.Stderr); err != nil {
			return 1, err
		}
		return 0, nil
	}
	if options.Action == flags.MakeJDK {
		if err := makeJDK(options.Main); err != nil {
			return 1, fmt.Errorf("cannot make a JDK folder: %w", err)
		}
		return 0, nil
	}

	if options.Check.Simulates() {
		return runCheck(options, args)
	}

	options.Cores = cmp.Or(options.Cores, runtime.GOMAXPROCS(0)) // which heeds a container's CPU limit
	tuneGo(options.Cores)
	signals := newSignals()
	config := vm.Config{Options: options, Signals: signals, CachePath: cache.DefaultPath()}
	if options.PerfMap {
		// perf looks nowhere else. O_EXCL keeps another user from planting a link there.
		if config.PerfMap, err = os.OpenFile(fmt.Sprintf("/tmp/perf-%d.map", os.Getpid()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
			return 1, err
		}
	}
	machine, err := vm.New(config)
	if err != nil {
		return 1, err
	}
	defer machine.Leave()
	tools := openTools(machine, options)
	defer tools.close()
	go signals.forward(machine, tools, !options.ReduceSignalUsage)
	return machine.Run()
}

func makeJDK(folder string) error {
	installed, err := jdk.Find()
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	return installed.MakeStandIn(folder, self)
}

// tuneGo fits Go's runtime to a process whose large heap is not Go's.
func tuneGo(cores int) {
	// Two spare processors keep timers and the netpoller going while every core runs Java.
	runtime.GOMAXPROCS(cores + 2)
	// Go's heap holds little but the passing work of the loader and the compiler, and each of its
	// collections has to interrupt all generated code. This puts the first one at 16 MB.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
	}
}
