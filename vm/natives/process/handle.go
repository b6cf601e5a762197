package process

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/posix"
)

// tick is the unit of the times in /proc, on every architecture that Go supports.
const tick = 10 * time.Millisecond

// facts is what /proc/PID/stat says of a process.
type facts struct {
	pid, parent int64
	started     int64 // milliseconds since 1970
	used        time.Duration
}

// unknown is the library's value for each fact about a process that does not exist.
const unknown = -1

// bootTime is in seconds since 1970. It is read once because the kernel's figure follows the wall
// clock, and start times must not.
var bootTime = sync.OnceValue(func() (seconds int64) {
	text, _ := os.ReadFile("/proc/stat") // without /proc no start time is known either
	_, rest, _ := strings.Cut(string(text), "\nbtime ")
	_, _ = fmt.Sscan(rest, &seconds)
	return seconds
})

func procFile(pid int64, name string) string { return fmt.Sprintf("/proc/%d/%s", pid, name) }

func factsOf(pid int64) facts {
	text, _ := os.ReadFile(procFile(pid, "stat")) // empty if it has gone
	return parseFacts(pid, string(text))
}

func parseFacts(pid int64, stat string) facts {
	// The columns of proc(5). The third follows the name, which may itself hold spaces and brackets.
	const first, parent, userTime, systemTime, startTime = 3, 4, 14, 15, 22
	columns := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	if len(columns) <= startTime-first {
		return facts{pid, unknown, unknown, unknown}
	}
	column := func(number int) int64 {
		value, _ := strconv.ParseInt(columns[number-first], 10, 64) // the kernel wrote it
		return value
	}
	return facts{
		pid:     pid,
		parent:  column(parent),
		started: bootTime()*1000 + column(startTime)*tick.Milliseconds(),
		used:    time.Duration(column(userTime)+column(systemTime)) * tick,
	}
}

// startedAt reports whether this is the process that Java means. Zero stands for any time.
func (f facts) startedAt(started int64) bool { return started == 0 || f.started == started }

// childrenOf lists the children of a process, or every process if parent is zero.
func childrenOf(parent int64) (found []facts, err error) {
	entries, err := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.ParseInt(entry.Name(), 10, 64); err == nil {
			if f := factsOf(pid); f.parent != unknown && (parent == 0 || f.parent == parent) {
				found = append(found, f)
			}
		}
	}
	return found, err
}

func bindHandles(c *native.Class) {
	c.Nothing("initNative")
	native.Func0(c, "getCurrentPid0", func(native.Env) (int64, error) { return int64(os.Getpid()), nil })
	native.Func1(c, "isAlive0", func(_ native.Env, pid int64) (int64, error) { return factsOf(pid).started, nil })
	native.Func2(c, "parent0", func(_ native.Env, pid, started int64) (int64, error) {
		if f := factsOf(pid); f.startedAt(started) {
			return f.parent, nil
		}
		return unknown, nil
	})
	native.Func3(c, "destroy0", func(_ native.Env, pid, started int64, forcibly bool) (bool, error) {
		signal := unix.SIGTERM
		if forcibly {
			signal = unix.SIGKILL
		}
		return factsOf(pid).startedAt(started) && unix.Kill(int(pid), signal) == nil, nil
	})
	// The result is the number found, even if the arrays are too short; the library then asks again.
	native.Func4(c, "getProcessPids0", func(e native.Env, parent int64, pids, parents, starts core.Handle) (int32, error) {
		found, err := posix.Call(e, func() ([]facts, error) { return childrenOf(parent) })
		store := func(array core.Handle, i int, value int64) {
			if !array.IsNull() && i < e.Length(array) {
				heap.Elements[int64](e.Heap, array.Ref())[i] = value
			}
		}
		for i, f := range found {
			store(pids, i, f.pid)
			store(parents, i, f.parent)
			store(starts, i, f.started)
		}
		return int32(len(found)), posix.Fail("java/lang/RuntimeException", err)
	})
}

// description is what ProcessHandle.Info tells of a process. What may not be read stays empty.
type description struct {
	facts
	user, executable string
	args             []string
}

func describe(pid int64) description {
	d := description{facts: factsOf(pid)}
	var stat unix.Stat_t
	if unix.Stat(procFile(pid, ""), &stat) == nil {
		d.user, _ = posix.UserName(stat.Uid)
	}
	if line, _ := os.ReadFile(procFile(pid, "cmdline")); len(line) > 0 {
		d.args = strings.Split(strings.TrimSuffix(string(line), "\x00"), "\x00")
		d.executable = d.args[0]
	}
	if executable, err := os.Readlink(procFile(pid, "exe")); err == nil {
		d.executable = executable
	}
	return d
}

func bindInfo(c *native.Class) {
	const class = "java/lang/ProcessHandleImpl$Info"
	c.Nothing("initIDs")
	native.Proc2(c, "info0", func(e native.Env, this core.Handle, pid int64) error {
		d, err := posix.Call(e, func() (description, error) { return describe(pid), nil })
		if err != nil {
			return err
		}
		native.FieldOf[int64](class, "startTime").Set(e, this, d.started)
		native.FieldOf[int64](class, "totalTime").Set(e, this, d.used.Nanoseconds())
		for field, text := range map[string]string{"user": d.user, "command": d.executable, "commandLine": strings.Join(d.args, " ")} {
			if text == "" {
				continue
			}
			value, err := e.NewString(text)
			if err != nil {
				return err
			}
			native.FieldOf[core.Handle](class, field).Set(e, this, value)
		}
		if len(d.args) < 2 {
			return nil
		}
		args, err := e.NewStrings(d.args[1:])
		native.FieldOf[core.Handle](class, "arguments").Set(e, this, args)
		return err
	})
}
