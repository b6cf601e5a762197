package vm

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/internal/javatest"
	"github.com/weft-jvm/weft/vm/diag/dump"
	"github.com/weft-jvm/weft/vm/native"
)

const hangsSource = "testdata/Hangs.java"

// scenes runs the methods of Hangs.java.
type scenes struct {
	classes string
	lines   []string
}

func (s scenes) embed(t *testing.T, args ...string) embedded {
	return embed(t, nil, slices.Concat([]string{"-XX:-UsePerfData", "-cp", s.classes}, args)...)
}

// pattern turns a sketch of some output into a regular expression. In a sketch "…" is any text within a
// line, "⋮" any text at all, and @name the source position of the line that has that mark.
func (s scenes) pattern(sketch string) string {
	sketch = regexp.MustCompile(`@[a-z-]+`).ReplaceAllStringFunc(sketch, func(mark string) string {
		line := slices.IndexFunc(s.lines, func(text string) bool { return strings.HasSuffix(text, "// mark: "+mark[1:]) })
		return fmt.Sprintf("(Hangs.java:%d)", line+1)
	})
	return strings.NewReplacer("…", ".*", "⋮", "(?s:.*)").Replace(regexp.QuoteMeta(sketch))
}

// launch runs a program that does not end by itself.
func (e embedded) launch(t *testing.T) {
	var running sync.WaitGroup
	running.Go(func() { _, _ = e.Run() })
	t.Cleanup(func() {
		e.ending.Halt(0)
		running.Wait()
	})
}

// awaitOutput returns the output once it holds a text.
func (e embedded) awaitOutput(t *testing.T, text string) (output string) {
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		content, _ := os.ReadFile(e.output)
		output = string(content)
		assert.Contains(c, output, text)
	}, time.Minute, 10*time.Millisecond)
	return output
}

func (e embedded) capture(t *testing.T, write func(native.Env, *strings.Builder) error) string {
	thread, err := e.parts.Threads.NewThread(0, true)
	require.NoError(t, err)
	var text strings.Builder
	e.parts.Threads.Run(thread, func() { err = write(native.Env{Thread: thread, Parts: e.parts}, &text) })
	require.NoError(t, err)
	return text.String()
}

func (e embedded) dump(t *testing.T) string {
	return e.capture(t, func(env native.Env, w *strings.Builder) error { return dump.Threads(env, w, true) })
}

func TestHangs(t *testing.T) {
	s := scenes{classes: t.TempDir()}
	require.NoError(t, javatest.Compile(s.classes, hangsSource))
	source, err := os.ReadFile(hangsSource)
	require.NoError(t, err)
	s.lines = strings.Split(string(source), "\n")

	// The scenes mostly sleep, so more of them run at once than t.Parallel would allow.
	var running sync.WaitGroup
	defer running.Wait()
	run := func(name string, test func(*testing.T)) { running.Go(func() { t.Run(name, test) }) }
	for scene, sketches := range reports {
		run(scene, func(t *testing.T) {
			vm := s.embed(t, "--on-deadlock=exit", "Hangs", scene)
			vm.expect(t, 1, s.pattern("weft: deadlock: "+sketches[0]+"\n"))
			for _, sketch := range sketches[1:] {
				assert.Regexp(t, s.pattern(sketch), vm.awaitOutput(t, ""))
			}
		})
	}
	run("harmless", func(t *testing.T) { s.embed(t, "--on-deadlock=exit", "Hangs", "harmless").expect(t, 0, `^8\n$`) })
	run("report", s.testReportGoesOn)
	run("dump of hangs", s.testDumpOfHangs)
	for _, mode := range []string{"-Xint", "-Xbatch"} {
		run("dump"+mode, func(t *testing.T) { s.testDump(t, mode) })
	}
}

// reports has, for each scene, the kind of hang and then other parts of the report.
var reports = map[string][]string{
	"monitors": {"a cycle of locks",
		"\"a\" #… for the monitor <0x…> (a Hangs$Right)\n…\n    which is held by \"b\" #…\n      since Hangs.…@right\n",
		"(a Hangs$Left)\n    at Hangs.…@wants-left\n    which is held by \"a\" #…\n      since Hangs.nested@inner\n"},
	"locks": {"a cycle of locks", "held by \"a\" #…\n      since Hangs.…@lock\n", "held by \"b\" #…\n      since Hangs.…@write-lock\n"},
	"initializers": {"a cycle through class initialisation",
		"\"b\" #… for the initialisation of Hangs$Egg\n…\n    which was begun by \"a\" #…\n      since Hangs.…@egg\n",
		"- waiting on the Class initialization monitor for Hangs$Hen\n"},
	"initializerJoins": {"a cycle through class initialisation", "\"a\" #… for the end of …\n…\n    which is \"helper\""},
	"joins":            {"a cycle through Thread.join", "\"child\" #… (a Hangs$Left)\n…\n    which is held by \"parent\""},
	"upgrade":          {"a read lock that waits to become a write lock", "\"upgrader\" #… write lock of …\n…\n    whose read lock is held by \"upgrader\""},
	"behindWriter":     {"a cycle of locks", "\"late\" #… read lock of …\n…\n    behind the writer \"writer\"", "read lock is held by \"reader\""},
	"orphan":           {"a lock whose owner has ended", "\"heir\" ⋮held by \"gone\", which has ended\n      since Hangs.…@gone\n"},
	"orphanedRead":     {"a lock whose owner has ended", "read lock is held by \"gone\", which has ended\n"},
	"signaled":         {"a cycle of locks", "\"a\" #… for the lock …ReentrantLock$NonfairSync)\n…\n    which is held by \"b\""},
	"lockout":          {"a cycle of locks", "\"a\" #… (a Hangs$Right)\n…\n    which is held by \"b\""},
	"starvation":       {"a pool whose workers all wait, with an awaited task still queued", "FutureTask.get(", "CompletableFuture.join("},
	"runningTask":      {"a cycle through the result of a task", "which is being run by \"worker\""},
	"standstill":       {"every thread waits, and no timer or I/O can wake any", "\"main\" #1, parked for ⋮CountDownLatch.await⋮\"idler\""},
}

func (s scenes) testReportGoesOn(t *testing.T) {
	vm := s.embed(t, "--on-deadlock=report", "Hangs", "orphan", "joins")
	vm.launch(t)
	output := vm.awaitOutput(t, "Thread.join\n") // which takes several looks
	assert.Equal(t, 1, strings.Count(output, "a lock whose owner has ended"))
}

func (s scenes) testDumpOfHangs(t *testing.T) {
	vm := s.embed(t, "Hangs", "orphan", "monitors")
	vm.launch(t)
	vm.awaitOutput(t, "ready\n")
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		assert.Regexp(c, s.pattern(`Found one Java-level deadlock:
=============================
"a":
  waiting to lock monitor 0x… (object 0x…, a Hangs$Right),
  which is held by "b"

"b":
  waiting to lock monitor 0x… (object 0x…, a Hangs$Left),
  which is held by "a"

Java stack information for the threads listed above:
⋮
Found 1 deadlock.

Other hangs:
============
Hang: a lock whose owner has ended
  "heir" #… has waited …s for the lock <0x…
    at …
    which is held by "gone", which has ended

Time in the present wait:
⋮s  blocked    "b" #`), vm.dump(t))
	}, time.Minute, 10*time.Millisecond)
	assert.Equal(t, "ready\n", vm.awaitOutput(t, ""), "without the option, nothing is reported")
}

func (s scenes) testDump(t *testing.T, mode string) {
	vm := s.embed(t, mode, "-XX:+PrintConcurrentLocks", "Hangs", "states")
	vm.launch(t)
	vm.awaitOutput(t, "ready\n")
	vm.Deliver(unix.SIGQUIT)
	text := vm.awaitOutput(t, "Time in the present wait")
	for _, sketch := range []string{
		"\nFull thread dump weft 64-Bit VM (…):\n\n\"main\" #1 prio=5 os_prio=0 cpu=…ms elapsed=…s tid=0x… nid=0x1 ",
		"\"holder\" #… daemon … waiting on condition  [0x…]\n   java.lang.Thread.State: TIMED_WAITING (sleeping)\n" +
			"\tat java.lang.Thread.sleep(java.base…/Native Method)\n\tat Hangs.doze(…\n\tat …\n\t- locked <0x…> (a Hangs$Left)\n" +
			"⋮   Locked ownable synchronizers:\n\t- <0x…> (a java.util.concurrent.locks.ReentrantLock$NonfairSync)\n\n\"blocked\"",
		"waiting for monitor entry  …\n…BLOCKED (on object monitor)\n\tat …\n\t- waiting to lock <0x…> (a Hangs$Left)\n\tat ",
		"in Object.wait()  …\n…WAITING (on object monitor)\n\tat …\n\t- waiting on <0x…> (a Hangs$Right)\n",
		`"x"\u000aFound one Java-level deadlock:\u001b é" #` + "…\n…WAITING (parking)\n\tat …\n\t- parking to wait for  <0x",
		"RUNNABLE\n\tat Hangs.spin(…\n\t- locked <0x…> (a Hangs$Right)\n⋮\t- locked <0x…> (a java.lang.Class for Hangs)\n\tat Hangs.lambda",
		"Other hangs:\n============\nNone.\n",
	} {
		assert.Regexp(t, s.pattern(sketch), text)
	}
	assert.NotRegexp(t, "(?m)^Found", text)

	top := vm.capture(t, func(env native.Env, w *strings.Builder) error { return dump.Top(env, w) })
	assert.Regexp(t, s.pattern("NAME\n… RUNNABLE       \"spinner\" at Hangs.spin(⋮   0.0 … BLOCKED        \"blocked\""), top)
}
