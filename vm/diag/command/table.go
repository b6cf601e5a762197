package command

import (
	"slices"
	"strings"

	"github.com/weft-jvm/weft/vm/diag/dump"
)

const (
	low         = "Low"
	withThreads = "Medium: Depends on the number of threads."
	withClasses = "Medium: Depends on the number of classes."
	withHeap    = "High: Depends on the size of the heap."
)

// commands is the table, in the order of the names.
func commands() []command {
	all := parameter{name: "-all", kind: boolean, help: "Include unreachable objects, and run no collection first"}
	parallel := parameter{name: "-parallel", kind: integer, help: "The most threads to use; weft uses one"}
	table := append(managementCommands(), []command{
		{name: "Compiler.codecache", help: "Print the size and bounds of the code cache.", impact: low, run: (*call).printCodeCache},
		{name: "Compiler.codelist", help: "Print the compiled methods that are valid.", impact: low, run: (*call).printCodeList},
		{name: "Compiler.queue", help: "Print the methods that wait to be compiled.", impact: low, run: (*call).printCompileQueue},
		{name: "GC.class_histogram", help: "Print the instances and bytes of each class.", impact: withHeap,
			parameters: []parameter{all, parallel},
			run:        func(c *call) error { return c.printHistogram(!c.isSet("-all")) }},
		{name: "GC.finalizer_info", help: "Print the objects that wait for finalization.", impact: low, runsJava: true, run: (*call).printFinalizers},
		{name: "GC.heap_dump", help: "Write the heap to a file in the HPROF format.", impact: withHeap,
			parameters: []parameter{
				{name: "filename", kind: text, mandatory: true, help: "The file, in which %p stands for the process id"},
				all,
				{name: "-gz", kind: integer, help: "Compress with gzip, from 1 (fastest) to 9 (smallest)"},
				{name: "-overwrite", kind: boolean, help: "Replace the file if it exists"},
				parallel,
			},
			run: func(c *call) error {
				return c.dumpHeap(c.values["filename"], !c.isSet("-all"), c.values["-gz"], c.isSet("-overwrite"))
			}},
		{name: "GC.heap_info", help: "Print the size and use of each space of the heap.", impact: low, run: (*call).printHeapInfo},
		{name: "GC.run", help: "Run a full collection.", impact: withHeap,
			run: func(c *call) error { return c.Heap.Collect(c.Thread, "Diagnostic Command") }},
		{name: "GC.run_finalization", help: "Call java.lang.System.runFinalization().", impact: "Medium: Depends on the finalizers.",
			runsJava: true, run: (*call).runFinalization},
		{name: "JVMTI.agent_load", help: "Load a Java agent.", impact: "Medium: Depends on the agent.",
			parameters: []parameter{
				{name: "library path", kind: text, mandatory: true, help: "The agent's jar"},
				{name: "agent option", kind: text, help: "What its agentmain is given"},
			},
			run: func(c *call) error {
				jar := c.values["library path"]
				if !strings.HasSuffix(jar, ".jar") {
					return errNativeAgent
				}
				if options, given := c.values["agent option"]; given {
					jar += "=" + options
				}
				return c.loadAgent(jar)
			}},
		{name: "Thread.dump_to_file", help: "Write every thread's stack to a file, as text or JSON. It needs JDK 21 or later.", impact: withThreads,
			parameters: []parameter{
				{name: "filepath", kind: text, mandatory: true, help: "The file, in which %p stands for the process id"},
				{name: "-overwrite", kind: boolean, help: "Replace the file if it exists"},
				{name: "-format", kind: text, help: "plain or json"},
			},
			runsJava: true, run: (*call).dumpThreadsToFile},
		{name: "Thread.print", help: "Print every thread's stack and locks, and any deadlock or hang.", impact: withThreads,
			parameters: []parameter{
				{name: "-l", kind: boolean, help: "Print the java.util.concurrent locks that each thread owns"},
				{name: "-e", kind: boolean, help: "Print extended information; weft always prints all that it has"},
			},
			run: func(c *call) error { return dump.Threads(c.Env, c.out, c.isSet("-l")) }},
		{name: "Thread.top", help: "Print the threads that use the most CPU time.", impact: withThreads,
			run: func(c *call) error { return dump.Top(c.Env, c.out) }},
		{name: "VM.class_hierarchy", help: "Print the loaded classes as a tree.", impact: withClasses,
			parameters: []parameter{
				{name: "classname", kind: text, help: "Print only this class and its superclasses"},
				{name: "-i", kind: boolean, help: "Print the interfaces of each class"},
				{name: "-s", kind: boolean, help: "Print the subclasses of the named class too"},
			},
			run: (*call).printClassHierarchy},
		{name: "VM.classloader_stats", help: "Print the classes and metadata of each class loader.", impact: withClasses, run: (*call).printLoaderStats},
		{name: "VM.classloaders", help: "Print the class loaders as a tree.", impact: withClasses,
			parameters: []parameter{{name: "show-classes", kind: boolean, help: "Print the classes of each loader"}},
			run:        (*call).printLoaders},
		{name: "VM.command_line", help: "Print the command line that started the VM.", impact: low, run: (*call).printCommandLine},
		{name: "VM.dynlibs", help: "Print the memory map of the process.", impact: low, run: (*call).printMemoryMap},
		{name: "VM.flags", help: "Print the flags that are not at their defaults.", impact: low,
			parameters: []parameter{{name: "-all", kind: boolean, help: "Print every flag"}},
			run:        (*call).printFlags},
		{name: "VM.info", help: "Print a summary of the VM.", impact: low, run: (*call).printInfo},
		{name: "VM.metaspace", help: "Print the size of the class metadata.", impact: low, run: (*call).printMetaspace},
		{name: "VM.set_flag", help: "Change a manageable flag.", impact: low,
			parameters: []parameter{
				{name: "name", kind: text, mandatory: true, help: "The flag"},
				{name: "value", kind: text, mandatory: true, help: "Its new value"},
			},
			run: func(c *call) error { return c.setFlag(c.values["name"], c.values["value"]) }},
		{name: "VM.system_properties", help: "Print the system properties.", impact: low, runsJava: true,
			run: func(c *call) error { return c.printProperties(systemProperties) }},
		{name: "VM.uptime", help: "Print the time since the VM started.", impact: low,
			parameters: []parameter{{name: "-date", kind: boolean, help: "Print the date and time first"}},
			run:        (*call).printUptime},
		{name: "VM.version", help: "Print the versions of the VM and of its JDK.", impact: low, run: (*call).printVersion},
		{name: "help", help: "List the commands, or describe one.", impact: low,
			parameters: []parameter{
				{name: "command", kind: text, help: "The command to describe"},
				{name: "-all", kind: boolean, help: "Say what each command does"},
			},
			run: (*call).printHelp},
	}...)
	slices.SortFunc(table, func(a, b command) int { return strings.Compare(a.name, b.name) })
	return table
}

func (c *call) printHelp() error {
	switch name, given := c.values["command"]; {
	case c.isSet("-all"):
		for _, each := range commands() {
			c.printf("%s\n\t%s\n\n", each.name, each.help)
		}
	case !given:
		c.printf("The following commands are available:\n")
		for _, each := range commands() {
			c.printf("%s\n", each.name)
		}
		c.printf("\nFor more information about a specific command use 'help <command>'.\n")
	case find(name) == nil:
		c.printf("Help unavailable : '%s' : No such command\n", name)
	default:
		c.describe(find(name))
	}
	return nil
}

func (c *call) describe(about *command) {
	arguments := slices.DeleteFunc(slices.Clone(about.parameters), parameter.isOption)
	options := about.parameters[len(arguments):]
	c.printf("%s\n%s\n\nImpact: %s\n\nSyntax : %[1]s", about.name, about.help, about.impact)
	if len(options) > 0 {
		c.printf(" [options]")
	}
	for _, p := range arguments {
		c.printf(map[bool]string{true: " <%s>", false: " [<%s>]"}[p.mandatory], p.name)
	}
	c.printf("\n")
	c.listParameters("Arguments:", arguments)
	c.listParameters("Options: (written <key> or <key>=<value>)", options)
}

func (c *call) listParameters(title string, parameters []parameter) {
	if len(parameters) > 0 {
		c.printf("\n%s\n", title)
	}
	for _, p := range parameters {
		c.printf("\t%s : %s%s (%s)\n", p.name, map[bool]string{false: "[optional] "}[p.mandatory], p.help, p.kind)
	}
}
