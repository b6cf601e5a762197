package process

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/descriptor"
	"github.com/weft-jvm/weft/vm/natives/posix"
)

// command is a program to start.
type command struct {
	args, environment []string
	directory         string // empty for the parent's
	searchPath        string
	streams           [descriptor.StandardStreams]uintptr
}

// cStrings copies the first count strings of a block in which each ends with a zero.
func cStrings(e native.Env, block core.Handle, count int32) []string {
	if block.IsNull() {
		return nil
	}
	return strings.Split(string(e.Bytes(block)), "\x00")[:count]
}

// searchPathOf returns the PATH of an environment. Like execvp, Java searches the parent's.
func searchPathOf(environment []string) string {
	for _, variable := range environment {
		if path, found := strings.CutPrefix(variable, "PATH="); found {
			return path
		}
	}
	return ":/bin:/usr/bin"
}

// forkAndExec starts a child on the given streams. It makes a pipe for each that is -1, and leaves in
// the array the parent's ends of those, and -1 for the others.
func (s processes) forkAndExec(e native.Env, _ core.Handle, _ int32, _, program, args core.Handle, argCount int32,
	environment core.Handle, variableCount int32, directory, streams core.Handle, mergeErrors bool,
) (int32, error) {
	c := command{
		args:        append(cStrings(e, program, 1), cStrings(e, args, argCount)...),
		environment: cStrings(e, environment, variableCount),
		directory:   cmp.Or(cStrings(e, directory, 1)...),
		searchPath:  searchPathOf(e.Environ),
	}
	if environment.IsNull() {
		c.environment = e.Environ
	}
	parentEnds, pid, err := s.startOn(e, c, slices.Clone(heap.Elements[int32](e.Heap, streams.Ref())), mergeErrors)
	if err != nil {
		for _, number := range parentEnds {
			_ = s.Close(e, number) // unused, or not a descriptor at all
		}
		if errno, failed := posix.Errno(err); failed {
			err = posix.IOException.Errorf("error=%d, %s", errno, posix.Describe(errno))
		}
		return 0, err
	}
	copy(heap.Elements[int32](e.Heap, streams.Ref()), parentEnds)
	return int32(pid), nil
}

func (s processes) startOn(e native.Env, c command, streams []int32, mergeErrors bool) (parentEnds []int32, pid int, err error) {
	for i, number := range streams {
		childEnd, parentEnd := s.Get(number).FD(), int32(posix.NoDescriptor)
		if number != posix.NoDescriptor {
			err = s.Get(number).Share()
		} else if childEnd, parentEnd, err = s.newPipe(i == unix.Stdin); err == nil {
			defer descriptor.Discard(childEnd)
		}
		if err != nil {
			return parentEnds, 0, err
		}
		c.streams[i], parentEnds = uintptr(childEnd), append(parentEnds, parentEnd)
	}
	if mergeErrors {
		c.streams[unix.Stderr] = c.streams[unix.Stdout]
	}
	pid, err = posix.Call(e, c.start)
	return parentEnds, pid, err
}

func (s processes) newPipe(childReads bool) (childEnd int, parentEnd int32, err error) {
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
		return 0, 0, err
	}
	if !childReads {
		slices.Reverse(ends[:])
	}
	if err := unix.SetNonblock(ends[1], true); err != nil {
		descriptor.Discard(ends[0])
		descriptor.Discard(ends[1])
		return 0, 0, err
	}
	return ends[0], s.Table().Add(ends[1], descriptor.Pipe).Number(), nil
}

// start searches for the program as execvp would in the child, and returns its id.
func (c command) start() (int, error) {
	program := c.args[0]
	if program == "" || strings.Contains(program, "/") {
		return c.execute(program)
	}
	failure := unix.ENOENT
	for directory := range strings.SplitSeq(c.searchPath, ":") {
		candidate := cmp.Or(directory, ".") + "/" + program
		// Looking first saves a fork for each directory that lacks the program.
		if candidate[0] == '/' && unix.Access(candidate, unix.F_OK) != nil {
			continue
		}
		pid, err := c.execute(candidate)
		switch errno, _ := posix.Errno(err); errno {
		case unix.EACCES:
			failure = unix.EACCES
		case unix.ENOENT, unix.ENOTDIR, unix.ELOOP:
		default:
			return pid, err
		}
	}
	return 0, failure
}

// execute runs a file, by the shell if the kernel does not know its format.
func (c command) execute(file string) (int, error) {
	const shell = "/bin/sh"
	attributes := &syscall.ProcAttr{Dir: c.directory, Env: c.environment, Files: c.streams[:]}
	pid, err := syscall.ForkExec(file, c.args, attributes)
	if errors.Is(err, unix.ENOEXEC) {
		return syscall.ForkExec(shell, append([]string{shell, file}, c.args[1:]...), attributes)
	}
	return pid, err
}
