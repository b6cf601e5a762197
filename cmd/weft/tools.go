package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core/flags"
	"github.com/weft-jvm/weft/vm"
	"github.com/weft-jvm/weft/vm/diag/attach"
	"github.com/weft-jvm/weft/vm/diag/command"
	"github.com/weft-jvm/weft/vm/diag/perfdata"
	"github.com/weft-jvm/weft/vm/natives/lang"
)

// firstSample is when the file of counters appears. No tool starts as fast, and a program that is over
// by then pays nothing for it.
const firstSample = 50 * time.Millisecond

// tools owns the two files under which the JDK's tools look for this process.
type tools struct {
	machine *vm.VM
	serve   attach.Handler
	options *flags.Options
	address attach.Address

	lock     sync.Mutex
	closed   bool
	listener *attach.Listener // nil until a tool asks
	file     *perfdata.File   // nil if there is none
}

func openTools(machine *vm.VM, options *flags.Options) *tools {
	t := &tools{machine: machine, serve: machine.Serve, options: options, address: attach.Address{Shared: command.SharedFolder, PID: os.Getpid()}}
	// Without a handler for SIGQUIT, a tool's signal would end the process.
	if !options.DisableAttach && (options.StartAttachListener || options.ReduceSignalUsage) {
		t.listen()
	}
	time.AfterFunc(firstSample, t.publish)
	return t
}

// claimQuit reports whether a SIGQUIT came from a tool that wants to attach, and then lets it.
func (t *tools) claimQuit() bool {
	if t.options.DisableAttach || !t.address.Triggered() {
		return false
	}
	t.listen()
	return true
}

func (t *tools) listen() {
	t.lock.Lock()
	defer t.lock.Unlock()
	if t.closed || t.listener != nil && t.listener.Reachable() {
		return
	}
	if t.listener != nil {
		warnOf(t.listener.Close())
	}
	var err error
	t.listener, err = attach.Listen(t.address, t.serve)
	warnOf(err)
}

// publish keeps the counters current for as long as the process lives.
func (t *tools) publish() {
	if !t.createFile() {
		return
	}
	counters := t.machine.NewCounters(!t.options.DisableAttach)
	for ticks := time.Tick(t.options.SamplingInterval()); ; <-ticks {
		if err := t.file.Write(counters.Sample()); err != nil {
			t.removeFile() // stale figures would mislead
			return
		}
	}
}

func (t *tools) createFile() bool {
	t.lock.Lock()
	defer t.lock.Unlock()
	if t.listener == nil {
		t.address.RemoveStale()
	}
	if t.closed || t.options.NoPerfData || t.options.NoPerfFile {
		return false
	}
	user, _ := lang.Account(os.Geteuid())
	var err error
	if t.file, err = perfdata.Create(t.address.Shared, cmp.Or(user, strconv.Itoa(os.Geteuid())), t.address.PID); err != nil {
		// A shared folder that is missing or cannot be written is common in containers, and not worth a word.
		if errors.Is(err, perfdata.ErrTaken) {
			warnOf(fmt.Errorf("jps and jstat will not see this process: %w", err))
		}
		return false
	}
	for _, pid := range t.file.RemoveStale() {
		attach.Address{Shared: t.address.Shared, PID: pid}.RemoveStale()
	}
	return true
}

func (t *tools) removeFile() {
	t.lock.Lock()
	defer t.lock.Unlock()
	if t.file != nil {
		_ = t.file.Close() // it may be closed already, or somebody may have removed it
	}
}

// close removes both files, and makes no more.
func (t *tools) close() {
	t.lock.Lock()
	t.closed = true
	if t.listener != nil {
		warnOf(t.listener.Close())
	}
	t.lock.Unlock()
	t.removeFile()
}

// refuseTools is for a process that checks a program, and so has no one VM to attach to. A library that installs its
// own agent then fails with the reason, where its SIGQUIT would have ended the process.
func refuseTools() (stop func()) {
	refusal := errors.New("no tool can attach under --stress or --replay; give an agent, such as byte-buddy-agent.jar, with -javaagent")
	t := &tools{options: new(flags.Options), address: attach.Address{Shared: command.SharedFolder, PID: os.Getpid()}}
	t.serve = func(attach.Request, io.Writer) error { return refusal }
	quits := make(chan os.Signal, 1)
	signal.Notify(quits, unix.SIGQUIT)
	go func() {
		for range quits {
			if t.claimQuit() {
				warnOf(refusal)
			} else {
				signal.Reset(unix.SIGQUIT)
				_ = unix.Kill(os.Getpid(), unix.SIGQUIT) // a process may always signal itself
			}
		}
	}()
	return t.close
}

func warnOf(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "weft: warning:", err)
	}
}
