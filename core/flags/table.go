package flags

import (
	"errors"
	"strconv"
	"strings"

	"github.com/weft-jvm/weft/core"
)

const (
	minHeapSize = 2 << 20
	// maxStackSize and minStackSize are the sizes that package threads can give a stack.
	minStackSize, maxStackSize = 64 << 10, 1 << 30
	maxCores                   = 4096
)

// table lists every option, in the order of the help text. It is constant data, so it costs start-up nothing.
var table = [...]flag{
	{"--class-path -classpath -cp", separate, "path", "folders, jars and dir/* wildcards, separated by colons; by default CLASSPATH", true,
		func(p *parser, v string) error { return set(&p.classPath, &v) }},
	{"-jar", bare, "", "run the Main-Class of the jar that follows", true,
		func(p *parser, _ string) error { return set(&p.Launch, LaunchJar) }},
	{"--module -m", separate, "module[/class]", "run a module", true, (*parser).runModule},
	{"--source", separate, "release", "treat the program as source code of that Java release", true,
		func(p *parser, v string) error {
			p.sourceRelease = v
			return p.property("jdk.internal.javac.source", v)
		}},
	{"--dry-run", bare, "", "load the main class, but do not run it", true,
		func(p *parser, _ string) error { return set(&p.Action, DryRun) }},
	{"-D", joined, "name=value", "set a system property", false, (*parser).userProperty},

	{"--module-path -p", separate, "path", "where modules are found", false,
		func(p *parser, v string) error { return p.property("jdk.module.path", v) }},
	{"--upgrade-module-path", separate, "path", "modules that replace upgradeable ones of the JDK", false,
		func(p *parser, v string) error { return p.property("jdk.module.upgrade.path", v) }},
	{"--add-modules", separate, "module,...", "resolve these modules too", false,
		func(p *parser, v string) error { return p.nextProperty("jdk.module.addmods.", v) }},
	{"--limit-modules", separate, "module,...", "observe only these modules and what they need", false,
		func(p *parser, v string) error { return p.property("jdk.module.limitmods", v) }},
	{"--add-reads", separate, "module=target,...", "let a module read others", false,
		func(p *parser, v string) error { return p.nextProperty("jdk.module.addreads.", v) }},
	{"--add-exports", separate, "module/package=target,...", "export a package", false,
		func(p *parser, v string) error { return p.nextProperty("jdk.module.addexports.", v) }},
	{"--add-opens", separate, "module/package=target,...", "open a package to reflection", false,
		func(p *parser, v string) error { return p.nextProperty("jdk.module.addopens.", v) }},
	{"--patch-module", separate, "module=path", "add to or override the classes of a module that is not the JDK's", false, (*parser).patchModule},
	{"--list-modules", bare, "", "list the observable modules and exit", true,
		func(p *parser, _ string) error { return set(&p.Action, ListModules) }},
	{"--describe-module -d", separate, "module", "describe a module and exit", true,
		func(p *parser, v string) error { p.Main = v; return set(&p.Action, DescribeModule) }},

	{"-ea -enableassertions", scoped, "class|package...", "turn assertions on", false,
		func(p *parser, v string) error { p.Assertions.add(v, true); return nil }},
	{"-da -disableassertions", scoped, "class|package...", "turn assertions off", false,
		func(p *parser, v string) error { p.Assertions.add(v, false); return nil }},
	{"-esa -enablesystemassertions", bare, "", "turn assertions on in the classes of the boot loader", false,
		func(p *parser, _ string) error { return set(&p.Assertions.System, true) }},
	{"-dsa -disablesystemassertions", bare, "", "turn assertions off in the classes of the boot loader", false,
		func(p *parser, _ string) error { return set(&p.Assertions.System, false) }},

	{"-Xms -XX:InitialHeapSize=", joined, "size", "the initial size of the heap", false,
		func(p *parser, v string) error { return setSize(&p.InitialHeapSize, v, 0, core.MaxHeapSize) }},
	{"-Xmx -XX:MaxHeapSize=", joined, "size", "the most that the heap grows to; by default a quarter of the machine's memory", false,
		func(p *parser, v string) error { return setSize(&p.MaxHeapSize, v, minHeapSize, core.MaxHeapSize) }},
	{"-Xmn", joined, "size", "the size of the young generation", false,
		func(p *parser, v string) error { return setSize(&p.YoungSize, v, 1<<10, core.MaxHeapSize) }},
	{"-XX:NewSize=", joined, "size", "the least that the young generation shrinks to", false,
		func(p *parser, v string) error { return setSize(&p.MinYoungSize, v, 1<<10, core.MaxHeapSize) }},
	{"-XX:MaxNewSize=", joined, "size", "the most that the young generation grows to", false,
		func(p *parser, v string) error { return setSize(&p.MaxYoungSize, v, 1<<10, core.MaxHeapSize) }},
	{"-XX:MaxDirectMemorySize=", joined, "size", "the limit on direct buffers; by default the heap's", false, (*parser).limitDirectMemory},
	{"DisableExplicitGC", toggle, "", "make System.gc() do nothing", false,
		func(p *parser, v string) error { return set(&p.DisableExplicitGC, v == "+") }},
	{"-verbose:gc", bare, "", "print a line for each collection", false,
		func(p *parser, _ string) error { return set(&p.PrintGC, true) }},
	{"VerifyHeap", toggle, "", "check the whole heap around every collection", false,
		func(p *parser, v string) error { return set(&p.VerifyHeap, v == "+") }},
	{"-XX:CollectEvery=", joined, "n", "collect at every nth allocation, to expose faults in weft", false,
		func(p *parser, v string) error { return setCount(&p.CollectEvery, v) }},

	{"-Xss", joined, "size", "the size of each thread's stack; by default 1m", false, (*parser).sizeStacks},
	{"-XX:ThreadStackSize=", joined, "kilobytes", "the same as -Xss", false,
		func(p *parser, v string) error { return p.sizeStacksInKilobytes(v) }},
	{"-XX:ActiveProcessorCount=", joined, "n", "how many threads run at once; by default one for each CPU", false, (*parser).countCores},
	{"UseBiasedLocking", toggle, "", "bias each lock to the first thread that takes it; on by default", false,
		func(p *parser, v string) error { return set(&p.NoBiasedLocking, v == "-") }},
	{"-XX:BiasedLockingBulkRebiasThreshold=", joined, "n", "revocations after which a class is rebiased; by default 20", false,
		func(p *parser, v string) error { return setCount(&p.BulkRebiasThreshold, v) }},
	{"-XX:BiasedLockingBulkRevokeThreshold=", joined, "n", "revocations after which a class loses biasing; by default 40", false,
		func(p *parser, v string) error { return setCount(&p.BulkRevokeThreshold, v) }},
	{"-XX:BiasedLockingDecayTime=", joined, "ms", "time after which a class's revocations are forgotten; by default 25000", false,
		func(p *parser, v string) error { return setCount(&p.BiasDecayMillis, v) }},
	{"UseHeavyMonitors", toggle, "", "inflate every lock", false,
		func(p *parser, v string) error { return set(&p.HeavyMonitors, v == "+") }},
	{"UseSpinning", toggle, "", "spin briefly for a lock whose owner is running; on by default", false,
		func(p *parser, v string) error { return set(&p.NoSpinning, v == "-") }},

	{"-Xmixed", bare, "", "interpret methods and compile the hot ones; the default", false,
		func(p *parser, _ string) error { return set(&p.Execution, Mixed) }},
	{"-Xint", bare, "", "only interpret", false,
		func(p *parser, _ string) error { return set(&p.Execution, Interpreted) }},
	{"-Xcomp", bare, "", "compile each method when it is first called", false,
		func(p *parser, _ string) error { return set(&p.Execution, Compiled) }},
	{"-XX:CompileThreshold=", joined, "n", "calls after which a method is compiled", false,
		func(p *parser, v string) error { return setCount(&p.CompileThreshold, v) }},
	{"PrintCompilation", toggle, "", "print a line for each method compiled", false,
		func(p *parser, v string) error { return set(&p.PrintCompilation, v == "+") }},

	{"-XX:MaxJavaStackTraceDepth=", joined, "n", "frames that an exception records; by default 1024, and 0 for all", false, (*parser).limitTraces},
	{"ShowCodeDetailsInExceptionMessages", toggle, "", "say what was null in a NullPointerException; on by default", false,
		func(p *parser, v string) error { return set(&p.NoNullPointerDetails, v == "-") }},
	{"-Xrs", bare, "", "leave SIGHUP, SIGINT, SIGTERM and SIGQUIT alone", false,
		func(p *parser, _ string) error { return set(&p.ReduceSignalUsage, true) }},
	{"IgnoreUnrecognizedVMOptions", toggle, "", "pass over -X options that weft does not implement", false,
		func(p *parser, v string) error { return set(&p.ignoreUnrecognized, v == "+") }},

	{"-version", bare, "", "print the version to standard error and exit", true,
		func(p *parser, _ string) error { p.Version = Stderr; return set(&p.Action, BootOnly) }},
	{"--version", bare, "", "print the version to standard output and exit", true,
		func(p *parser, _ string) error { p.Version = Stdout; return set(&p.Action, BootOnly) }},
	{"-showversion", bare, "", "print the version to standard error and go on", true,
		func(p *parser, _ string) error { return set(&p.Version, Stderr) }},
	{"--show-version", bare, "", "print the version to standard output and go on", true,
		func(p *parser, _ string) error { return set(&p.Version, Stdout) }},
	{"-help -h -?", bare, "", "print this text to standard error and exit", true,
		func(p *parser, _ string) error { p.Help = Stderr; return set(&p.Action, ShowHelp) }},
	{"--help", bare, "", "print this text to standard output and exit", true,
		func(p *parser, _ string) error { p.Help = Stdout; return set(&p.Action, ShowHelp) }},
}

var errNoValue = errors.New("expected a value")

func (p *parser) property(name, value string) error {
	if value == "" {
		return errNoValue
	}
	p.define(name, value)
	return nil
}

func (p *parser) nextProperty(prefix, value string) error {
	if value == "" {
		return errNoValue
	}
	p.defineNext(prefix, value)
	return nil
}

func (p *parser) userProperty(text string) error {
	switch name, value, _ := strings.Cut(text, "="); name {
	case "":
		return errors.New("expected the name of a property")
	case "java.class.path":
		p.classPath = &value
	default:
		p.define(name, value)
	}
	return nil
}

func (p *parser) runModule(text string) error {
	p.Launch, p.Main = LaunchModule, text
	module, _, _ := strings.Cut(text, "/")
	return p.property("jdk.module.main", module)
}

func (p *parser) patchModule(text string) error {
	if strings.HasPrefix(text, "java.") || strings.HasPrefix(text, "jdk.") {
		return errors.New("weft cannot patch the modules of the JDK")
	}
	return p.nextProperty("jdk.module.patch.", text)
}

func (p *parser) limitDirectMemory(text string) error {
	size, err := parseSize(text)
	if err != nil {
		return err
	}
	return p.property("sun.nio.MaxDirectMemorySize", strconv.Itoa(size))
}

func (p *parser) sizeStacks(text string) error {
	if size, err := parseSize(text); err == nil && size == 0 {
		return set(&p.StackSize, 0)
	}
	return setSize(&p.StackSize, text, minStackSize, maxStackSize)
}

func (p *parser) sizeStacksInKilobytes(text string) error {
	kilobytes, err := parseSize(text)
	if err != nil {
		return err
	}
	return p.sizeStacks(strconv.Itoa(min(kilobytes, maxStackSize)) + "k")
}

func (p *parser) countCores(text string) error {
	if err := setCount(&p.Cores, text); err != nil || p.Cores > maxCores {
		return errors.New("expected a number from 1 to " + strconv.Itoa(maxCores))
	}
	return nil
}

func (p *parser) limitTraces(text string) error {
	if text == "0" {
		return set(&p.MaxStackTraceDepth, maxStackSize)
	}
	return setCount(&p.MaxStackTraceDepth, text)
}
