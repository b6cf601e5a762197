// Package flags turns a java command line into [Options].
//
// Invariants:
//   - Every option is one row of one table. The parser, the help text, the reference page and what tools
//     read and set all derive from it.
//   - No option is ignored silently: one that has no meaning on weft gets a warning, and an unknown one
//     is refused.
//   - The zero value of each field of Options is its default.
package flags

import (
	"cmp"
	"time"

	"github.com/weft-jvm/weft/core/logging"
)

// Options is everything that a command line can say.
type Options struct {
	Action Action
	// Launch says what Main names. For a source file, Args starts with the file.
	Launch Launch
	Main   string
	Args   []string

	// Version, if not Nowhere, is where the version is printed before Action.
	Version Stream
	// ShowSettings, if not empty, is the option that asks for the settings to be printed before that.
	ShowSettings string
	// Help is where ShowHelp prints.
	Help Stream

	// Properties lists system properties, those that stand for options included. A later one wins.
	Properties []Property
	// VMArgs lists the options that a program sees as the VM's input arguments.
	VMArgs []string
	// Notes are lines for standard error, which say that an environment variable supplied options, or
	// that an option means nothing.
	Notes []string

	Assertions Assertions

	// Agents lists those of -javaagent.
	Agents          []Agent
	NoDynamicAgents bool
	// Manages says that a property asks for the management agent.
	Manages bool

	// BootClassPath lists where the boot loader looks for classes outside its modules.
	BootClassPath               []string
	EnablePreview, PrintClasses bool
	Verification                Verification
	Sharing                     Sharing

	// Sizes in bytes.
	StackSize, InitialHeapSize, MaxHeapSize int
	YoungSize, MinYoungSize, MaxYoungSize   int
	MetaspaceSize, MaxMetaspaceSize         int
	// Shares of the machine's memory, for the sizes that are not given.
	InitialHeapPercent, MaxHeapPercent float64

	GC                                    GC
	VerifyHeap                            bool
	CollectEvery                          int
	DisableExplicitGC                     bool
	NoClassUnloading                      bool
	PrintGC                               bool
	ExitOnOutOfMemory, CrashOnOutOfMemory bool
	OnOutOfMemory                         string
	MaxRAM, AutoBoxCacheMax               int

	Execution                      Execution
	CompileThreshold               int
	PrintCompilation               bool
	PrintInlining, DeoptimizeOften bool
	// CompilerLevel is one more than HotSpot's TieredStopAtLevel.
	CompilerLevel, CodeCacheSize                 int
	NoCounterDecay                               bool
	CounterHalfLife                              int // in seconds
	NoEscapeAnalysis, KeepAllocations, KeepLocks bool
	// PrintCode is part of the names of the methods whose compiled code is listed.
	PrintCode                                      string
	ForegroundCompilation, VerifyCompiler, PerfMap bool

	NoBiasedLocking, HeavyMonitors, NoSpinning bool
	BulkRebiasThreshold, BulkRevokeThreshold   int
	BiasDecayMillis, BiasStartupDelayMillis    int
	// SpinPauses is negative for none.
	SpinPauses    int
	FixedSpinning bool

	PrintLockStatistics bool
	// TraceLocks holds dotted names of classes, and LockReport the path of a file.
	TraceLocks []string
	LockReport string
	Log        logging.Settings

	Cores                int
	MaxStackTraceDepth   int
	NoNullPointerDetails bool
	ReduceSignalUsage    bool

	NoPerfData, NoPerfFile             bool
	SamplingMillis                     int
	DisableAttach, StartAttachListener bool
	PrintClassHistogram                bool
	PrintConcurrentLocks               bool
	OnDeadlock                         OnDeadlock

	Race  Race
	Check Check

	HeapDumpOnOutOfMemory bool
	HeapDumpPath          string
	HeapDumpGzipLevel     int
	// HeapReport is the file that ReportHeap writes.
	HeapReport string

	PrintFlagsInitial, PrintFlagsFinal, PrintCommandLineFlags bool
	IgnoreUnrecognized                                        bool

	// origins says who set each flag that is not at its default. A later entry wins.
	origins []origin
}

const defaultSamplingMillis = 50

// SamplingInterval is the time between updates of the counters.
func (o *Options) SamplingInterval() time.Duration {
	return time.Duration(cmp.Or(o.SamplingMillis, defaultSamplingMillis)) * time.Millisecond
}

// Action is what the launcher is asked to do.
type Action uint8

// The actions.
const (
	RunMain Action = iota
	DryRun         // load the main class, but do not run it
	BootOnly
	ShowHelp
	ShowFlags // their defaults
	ListModules
	ValidateModules // which the library does as it boots
	DescribeModule  // named by Main
	MakeJDK         // in the folder that Main names
	ReportHeap      // of the dump that Main names
)

// Launch is the way in which a program is named. The values are those of sun.launcher.LauncherHelper.
type Launch int32

// The ways to launch.
const (
	LaunchClass Launch = iota + 1
	LaunchJar
	LaunchModule
	LaunchSource
)

// Stream is a standard stream. The values are the descriptors.
type Stream uint8

// The streams.
const (
	Nowhere Stream = iota
	Stdout
	Stderr
)

// Execution is the mix of interpreter and compiler.
type Execution uint8

// The modes of execution.
const (
	Mixed Execution = iota
	Interpreted
	Compiled
)

// String is the value of java.vm.info.
func (e Execution) String() string {
	return [...]string{"mixed mode", "interpreted mode", "compiled mode"}[e]
}

// Property is a system property.
type Property struct{ Name, Value string }

// Property returns the last value given to a system property.
func (o *Options) Property(name string) (value string, found bool) {
	for _, p := range o.Properties {
		if p.Name == name {
			value, found = p.Value, true
		}
	}
	return value, found
}

// Assertions is the sum of the -ea, -da, -esa and -dsa options.
type Assertions struct {
	// User is the default of classes with a loader, and System of the rest.
	User, System bool
	// Classes and Packages are in the order of the command line. The unnamed package is "".
	Classes, Packages []AssertionRule
}

// AssertionRule turns assertions on or off in one class, or in a package and those below it.
type AssertionRule struct {
	Name    string // dotted
	Enabled bool
}
