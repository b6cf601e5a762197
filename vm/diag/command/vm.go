package command

import (
	"cmp"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/flags"
	"github.com/weft-jvm/weft/jit"
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/lang"
)

func (c *call) printVersion() error {
	c.printf("%s version %s\nJDK %s\n", lang.VMName, lang.VMVersion(c.JDK), c.JDK.Version)
	return nil
}

// startProperty is a system property as the command line set it.
func (s *Service) startProperty(name string) string {
	value, _ := s.Parts.Flags.Current().Property(name)
	return value
}

func (s *Service) javaCommand() string { return s.startProperty("sun.java.command") }

func (s *Service) vmArgs() string { return strings.Join(s.Parts.Flags.Current().VMArgs, " ") }

func (c *call) printCommandLine() error {
	c.printf("VM Arguments:\n")
	if args := c.vmArgs(); args != "" {
		c.printf("jvm_args: %s \n", args)
	}
	c.printf("java_command: %s\njava_class_path (initial): %s\nLauncher Type: SUN_STANDARD\n",
		cmp.Or(c.javaCommand(), "<unknown>"), cmp.Or(c.startProperty("java.class.path"), "<not set>"))
	return nil
}

func (c *call) printFlags() error {
	if c.isSet("-all") {
		c.printf("%s", c.Flags.Current().Listing())
	} else {
		c.printf("%s", c.Flags.Current().Summary())
	}
	return nil
}

func (c *call) setFlag(name, value string) error { return c.Flags.Set(name, value, flags.Attach) }

func (c *call) printUptime() error {
	if c.isSet("-date") {
		c.printf("%s: ", time.Now().Format("2006-01-02T15:04:05.000-0700"))
	}
	c.printf("%.3f s\n", time.Since(c.Started).Seconds())
	return nil
}

// The methods of VMSupport that print a set of properties.
const systemProperties, agentProperties = "serializePropertiesToByteArray", "serializeAgentPropertiesToByteArray"

func (c *call) printProperties(method string) error {
	printed, err := native.MethodOf(vmSupport, method, "()[B").CallObject(c.Env)
	if err == nil {
		c.printf("%s", c.Bytes(printed))
	}
	return err
}

func (c *call) printMemoryMap() error {
	mappings, err := os.ReadFile("/proc/self/maps")
	c.printf("Dynamic libraries:\n%s", mappings)
	return err
}

func (c *call) printInfo() error {
	for _, section := range []struct {
		title string
		print func() error
	}{
		{"Version", c.printVersion}, {"Command line", c.printCommandLine}, {"Flags", c.printFlags}, {"Uptime", c.printUptime},
		{"Heap", c.printHeapInfo}, {"Compiler", c.printCodeCache},
	} {
		c.printf("%s:\n", section.title)
		if err := section.print(); err != nil {
			return err
		}
		c.printf("\n")
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	c.printf("Process:\n%d threads on %d cores, in %d goroutines\n%s %s/%s, with %dK of heap and %dK of stacks in use\n",
		len(c.Threads.Snapshot()), c.Threads.Cores(), runtime.NumGoroutine(),
		runtime.Version(), runtime.GOOS, runtime.GOARCH, memory.HeapInuse>>10, memory.StackInuse>>10)
	return nil
}

func (c *call) printCodeCache() error {
	if c.Compiler == nil {
		c.printf(" compilation: disabled (interpreter mode)\n")
		return nil
	}
	s, start := c.Compiler.Stats(), c.Arena.Addr(core.CodeStart)
	c.printf("CodeCache: size=%dKb used=%dKb max_used=%dKb free=%dKb\n bounds [0x%016x, 0x%016x]\n",
		s.CodeLimit>>10, s.CodeBytes>>10, s.CodePeak>>10, (s.CodeLimit-s.CodeBytes)>>10, start, start+core.Addr(s.CodeLimit))
	c.printf(" compiled=%d invalidated=%d refused=%d faulted=%d\n compilation: enabled\n", s.Compiled, s.Invalidated, s.Refused, s.Faulted)
	return nil
}

func describeCompilation(code jit.Compilation) string {
	m := code.Method
	name := m.Class.Get().String() + "." + m.Name.Get().String() + m.Descriptor.Get().String()
	if code.AtLoop {
		return name + " (from a loop)"
	}
	return name
}

func (c *call) printCodeList() error {
	defer c.Heap.ReadRecords().End()
	if c.Compiler == nil {
		return c.printCodeCache()
	}
	for _, code := range c.Compiler.Installed() {
		c.printf("%s [0x%016x - 0x%016x]\n", describeCompilation(code), code.Start, code.End)
	}
	return nil
}

func (c *call) printCompileQueue() error {
	defer c.Heap.ReadRecords().End()
	if c.Compiler == nil {
		return c.printCodeCache()
	}
	queued := c.Compiler.Queued()
	c.printf("Compile queue:\n")
	for _, code := range queued {
		c.printf("%s\n", describeCompilation(code))
	}
	if len(queued) == 0 {
		c.printf("Empty\n")
	}
	return nil
}
