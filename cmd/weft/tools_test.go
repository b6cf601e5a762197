//go:build !race

// The race detector cannot see into another process.

package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/internal/javatest"
	"github.com/weft-jvm/weft/loader/jdk"
	"github.com/weft-jvm/weft/loader/jimage"
	"github.com/weft-jvm/weft/vm/natives/lang"
)

var compileShop = sync.OnceValue(func() error { return javatest.Compile(filepath.Join(scratch, "tools"), "testdata/tools/*.java") })

// shop is a running testdata/tools/Shop.java.
type shop struct {
	*exec.Cmd
	t                *testing.T
	input            io.WriteCloser
	output           *bufio.Reader
	pid              string
	socket, counters string
}

func openShop(t *testing.T, options ...string) *shop {
	require.NoError(t, compileShop())
	return startShop(t, weft(t, append(options, "-Xmx32m", "-cp", filepath.Join(scratch, "tools"), "Shop", "thé")...))
}

// startShop takes any program that says when it is ready, answers lines, and ends with its input.
func startShop(t *testing.T, command *exec.Cmd) *shop {
	s := &shop{t: t, Cmd: command}
	output, err := s.StdoutPipe()
	require.NoError(t, err)
	s.output, s.Stderr = bufio.NewReader(output), s.Stdout
	s.input, err = s.StdinPipe()
	require.NoError(t, err)
	s.Cancel = s.input.Close
	require.NoError(t, s.Start())
	t.Cleanup(func() { _ = s.Wait() })
	user, _ := lang.Account(os.Geteuid())
	s.pid = strconv.Itoa(s.Process.Pid)
	s.socket, s.counters = "/tmp/.java_pid"+s.pid, "/tmp/hsperfdata_"+cmp.Or(user, strconv.Itoa(os.Geteuid()))+"/"+s.pid
	s.readUntil("ready")
	return s
}

func (s *shop) readUntil(start string) (text string) {
	for line, err := "", error(nil); !strings.HasPrefix(line, start); text += line {
		line, err = s.output.ReadString('\n')
		require.NoError(s.t, err, "waiting for %q after %q", start, text)
	}
	return text
}

// ask returns all that the program prints up to its answer.
func (s *shop) ask(request string) string {
	_, err := fmt.Fprintln(s.input, request)
	require.NoError(s.t, err)
	return s.readUntil("answer")
}

func (s *shop) await(path string) {
	require.Eventually(s.t, func() bool { _, err := os.Stat(path); return err == nil }, runLimit, 10*time.Millisecond)
}

func (s *shop) tool(name string, args ...string) string {
	command, err := javatest.Tool(name, append([]string{"-J-XX:TieredStopAtLevel=1"}, args...)...)
	require.NoError(s.t, err)
	command.Dir = s.Dir
	output, _ := command.CombinedOutput() // the callers look for the messages
	return string(output)
}

// request saves the start of a tool. The socket must be open.
func (s *shop) request(words ...string) string {
	connection, err := net.Dial("unix", s.socket)
	require.NoError(s.t, err)
	defer func() { _ = connection.Close() }()
	_, err = fmt.Fprint(connection, "1\x00", strings.Join(words, "\x00"), strings.Repeat("\x00", 5-len(words)))
	require.NoError(s.t, err)
	reply, err := io.ReadAll(connection)
	require.NoError(s.t, err)
	return string(reply)
}

func TestTheJDKsTools(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.await(s.counters)
	assert.NoFileExists(t, s.socket)
	assert.Contains(t, s.tool("jps", "-v"), s.pid+" Shop -Xmx32m\n")
	assert.Regexp(t, `(?s)"main".*at Shop\.main`, s.tool("jstack", s.pid))
	assert.Equal(t, "answer done\n", s.ask("stock"), "the tool's signal must print no dump")
	assert.Regexp(t, `: +1000 +16000  Shop\$Item\n`, s.tool("jmap", "-histo:live", s.pid))
	assert.Regexp(t, ` 1 +[\d.]+ +0 +0.000 +[\d.]+ Heap Inspection Initiated GC No GC`, s.tool("jstat", "-gccause", s.pid))
	assert.Equal(t, "-XX:MaxHeapSize=33554432\n", s.tool("jinfo", "-flag", "MaxHeapSize", s.pid))

	require.NoError(t, os.Remove(s.socket)) // as a cleaner of old files would
	output, err := exec.Command("jattach", s.pid, "jcmd", "VM.version").CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Contains(t, string(output), "\nJDK 17.")

	require.NoError(t, s.Process.Signal(unix.SIGTERM))
	require.Error(t, s.Wait())
	assert.NoFileExists(t, s.socket)
	assert.NoFileExists(t, s.counters)
}

func TestEveryCounterOfJstatExists(t *testing.T) {
	t.Parallel()
	installed, err := jdk.Find()
	require.NoError(t, err)
	image, err := jimage.Open(installed.Image())
	require.NoError(t, err)
	defer func() { assert.NoError(t, image.Close()) }()
	views, err := image.Read("jdk.jcmd", "sun/tools/jstat/resources/jstat_options", "")
	require.NoError(t, err)

	s := openShop(t, "-Xint")
	s.await(s.counters)
	listed := s.tool("jcmd", s.pid, "PerfCounter.print")
	names := regexp.MustCompile(`\b(sun|java)\.(gc|cls|ci|os)\.[\w.]+`).FindAllString(string(views), -1)
	assert.Greater(t, len(names), 100)
	for _, name := range names {
		assert.Contains(t, listed, "\n"+name+"=")
	}
}

func TestCommands(t *testing.T) {
	t.Parallel()
	s := openShop(t, "-XX:+StartAttachListener", "-Xmn20m", "-Dshop=corner")
	s.await(s.socket)
	s.ask("stock")
	s.ask("stock")
	for _, c := range [][2]string{
		{"GC.class_histogram -all", `: +2000 +32000  Shop\$Item\n`},
		{"GC.run\nGC.class_histogram -all", `(?s): +1000 +16000  Shop\$Item\n.*\nTotal +\d+ +\d+\n$`},
		{"GC.heap_info", `eden space \d+K, +0% used`},
		{"GC.heap_dump -gz=1 'a b.gz'", `Heap dump file created`},
		{"GC.finalizer_info\nGC.run_finalization", `No instances`},
		{"VM.system_properties", `\nshop=corner\n`},
		{"VM.command_line", `jvm_args: .*-Xmx32m \njava_command: Shop thé\n`},
		{"VM.set_flag HeapDumpPath here\nVM.flags -all", `HeapDumpPath += here +\{manageable\} \{attach\}`},
		{"VM.classloader_stats", `(?m) 2 +\d+ +\d+  jdk.internal.loader.ClassLoaders\$AppClassLoader$`},
		{"VM.classloaders show-classes", `(?s)\n {6}\+-- "platform".*\n {12}\+-- "app".*\n {18}Shop\n`},
		{"VM.class_hierarchy -i Shop$Item", `^0\njava.lang.Object/\S+\n\|--java.lang.Record/\S+\n\|  \|--Shop\$Item/'app'\n$`},
		{"VM.info\nVM.dynlibs\nVM.uptime -date\nCompiler.queue\nCompiler.codelist\nThread.top", `\d: \d+\.\d+ s\nCompile queue:`},
	} {
		reply := s.request("jcmd", c[0])
		assert.Regexp(t, `^0\n`, reply, c[0])
		assert.Regexp(t, c[1], reply, c[0])
	}
	for _, c := range []struct {
		request []string
		reply   string
	}{
		{[]string{"jcmd", "Tea.brew"}, "-1\njava.lang.IllegalArgumentException: Unknown diagnostic command\n"},
		{[]string{"getversion", "options"}, "-1\nOperation getversion not recognized!\n"},
		{[]string{"setflag", "MaxHeapSize", "1g"}, "cannot be changed"},
		{[]string{"dumpheap", "a b.gz"}, "Unable to create a b.gz: File exists"},
		{[]string{"dumpheap", "f", "-all", "12"}, "from 1 to 9"},
		{[]string{"inspectheap", "-live", "histogram"}, "0\nHeap inspection file created"},
		{[]string{"agentProperties"}, `sun.java.command=Shop th\u00E9`},
	} {
		assert.Contains(t, s.request(c.request...), c.reply)
	}
	assert.NotContains(t, s.request("threaddump"), "Attach Listener", "a request's thread ends with it")

	s.ask("linger")
	assert.Eventually(t, func() bool {
		return strings.Contains(s.request("jcmd", "GC.finalizer_info"), " 3  Shop$Lingering\n")
	}, runLimit, 10*time.Millisecond)
}

func TestAProgramReachesTheSameThroughMXBeans(t *testing.T) {
	t.Parallel()
	s := openShop(t, "-XX:HeapDumpPath=here", "-Xms32m", "-XX:-UsePerfData")
	assert.Equal(t, "answer [PS MarkSweep[PS Eden Space, PS Survivor Space, PS Old Gen], PS Scavenge[PS Eden Space, PS Survivor Space], 1, 33554432]\n", s.ask("memory"))
	assert.Equal(t, "answer [VM option: HeapDumpPath value: here  origin: VM_CREATION (read-write), "+
		"VM option: HeapDumpGzipLevel value: 3  origin: MANAGEMENT (read-write), "+
		"VM option: MaxHeapSize value: 33554432  origin: VM_CREATION (read-only)]\n", s.ask("flag"))
	assert.Equal(t, "answer [true, true, true, 1]\n", s.ask("system"))
	assert.Contains(t, s.ask("command"), " -XX:HeapDumpGzipLevel=3 ")
}

func TestFlagsForAFullHeap(t *testing.T) {
	t.Parallel()
	s := openShop(t, "-XX:+HeapDumpOnOutOfMemoryError")
	assert.Regexp(t, `Dumping heap to java_pid`+s.pid+`.hprof ...\nHeap dump file created \[3\d{7} bytes.*\nanswer recovered`, s.ask("exhaust"))
	assert.Equal(t, "answer recovered\n", s.ask("exhaust"))

	exiting := weft(t, "-XX:+ExitOnOutOfMemoryError", "-Xmx16m", "-cp", filepath.Join(scratch, "tools"), "Shop")
	exiting.Stdin = strings.NewReader("exhaust\n")
	assert.Equal(t, result{"ready\nTerminating due to java.lang.OutOfMemoryError: Java heap space\n", "", 3}, finish(t, exiting))

	crashing := weft(t, "-XX:+CrashOnOutOfMemoryError", "-XX:OnOutOfMemoryError=echo one; test %p = $PPID && echo two", "-XX:MaxRAM=32m",
		"-cp", filepath.Join(scratch, "tools"), "Shop")
	crashing.Stdin = strings.NewReader("exhaust\n")
	crashed := finish(t, crashing)
	assert.Regexp(t, `"echo one"...\none\n.*Executing.*\ntwo\nAborting due to java.lang.OutOfMemoryError: Java heap space\n$`, crashed.stdout)
	assert.Equal(t, 134, crashed.status)
}

func TestEveryOutOfMemoryErrorOfTheVMCanEndIt(t *testing.T) {
	t.Parallel()
	source := filepath.Join(t.TempDir(), "Greedy.java")
	require.NoError(t, os.WriteFile(source, []byte(`import java.net.*;
		class Greedy {
			public static void main(String[] args) {
				for (var kept = new java.util.ArrayList<>(); ; )
					kept.add(args[0].equals("Metaspace") ? java.lang.reflect.Proxy.newProxyInstance(new URLClassLoader(new URL[0]),
						new Class<?>[] {java.util.List.class}, (proxy, method, values) -> null) : new byte[Integer.MAX_VALUE]);
			}
		}`), 0o600))
	require.NoError(t, javatest.Compile(filepath.Dir(source), source, "-g"))
	for _, message := range []string{"Metaspace", "Requested array size exceeds VM limit"} {
		got := finish(t, weft(t, "-XX:+ExitOnOutOfMemoryError", "-XX:MaxMetaspaceSize=16m", "-cp", filepath.Dir(source), "Greedy", message))
		assert.Equal(t, result{"Terminating due to java.lang.OutOfMemoryError: " + message + "\n", "", 3}, got)
	}
}

func TestAttachAndCountersCanBeTurnedOff(t *testing.T) {
	t.Parallel()
	unseen, unshared := openShop(t, "-XX:-UsePerfData"), openShop(t, "-XX:+PerfDisableSharedMem")
	closed := openShop(t, "-XX:+DisableAttachMechanism", "-XX:+PrintClassHistogram")
	closed.await(closed.counters)
	assert.Contains(t, closed.tool("jcmd", closed.pid, "VM.version"), "does not support the attach mechanism")
	require.NoError(t, os.WriteFile(filepath.Join(closed.Dir, ".attach_pid"+closed.pid), nil, 0o600))
	require.NoError(t, closed.Process.Signal(unix.SIGQUIT))
	assert.Contains(t, closed.readUntil("Total "), "Full thread dump")
	assert.NoFileExists(t, closed.socket)

	assert.Contains(t, unseen.tool("jcmd", unseen.pid, "VM.version"), "\nJDK 17.")
	assert.NoFileExists(t, unseen.counters)
	assert.NoFileExists(t, unshared.counters)
}

func TestTheNextProcessClearsUpAfterAKilledOne(t *testing.T) {
	t.Parallel()
	killed := openShop(t, "-Xrs")
	killed.await(killed.counters)
	killed.await(killed.socket)
	require.NoError(t, killed.Process.Kill())
	require.Error(t, killed.Wait())
	openShop(t)
	assert.Eventually(t, func() bool { _, err := os.Stat(killed.counters); return os.IsNotExist(err) }, runLimit, 10*time.Millisecond)
}

func TestFlagsArePrinted(t *testing.T) {
	t.Parallel()
	assert.Regexp(t, `size_t MaxHeapSize += 0 +\{product\} \{default\}`, finish(t, weft(t, "-Xmx64m", "-XX:+PrintFlagsInitial")).stdout)
	got := finish(t, weft(t, "-Xmx64m", "-XX:+PrintFlagsFinal", "-XX:+PrintCommandLineFlags", "-XX:MaxPermSize=1m", "-version"))
	assert.Regexp(t, `^-XX:ActiveProcessorCount=\d+ -XX:InitialHeapSize=\d+ -XX:MaxHeapSize=67108864 .*\n\[Global flags\]\n`, got.stdout)
	assert.Regexp(t, `size_t NewSize += 20971520 +\{product\} \{ergonomic\}`, got.stdout)
	assert.Regexp(t, `^weft: warning: Ignoring option MaxPermSize; .*\n.* version "17`, got.stderr)
}
