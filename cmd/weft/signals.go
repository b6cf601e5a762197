package main

import (
	"os"
	"os/signal"

	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/vm"
	"github.com/weft-jvm/weft/vm/natives/lang"
)

// signals connects the process's signals to a VM. It implements [lang.Signals].
//
// Each change of a handler costs Go's runtime a round trip to a thread of its own, so the changes are
// queued for the forwarding goroutine, and those that every boot makes are not waited for.
type signals struct {
	changes chan change
}

type change struct {
	signal      unix.Signal
	disposition lang.Disposition
	done        chan struct{}
}

func newSignals() signals { return signals{changes: make(chan change, 8)} }

func (signals) Ignored(s unix.Signal) bool { return signal.Ignored(s) }

func (s signals) Set(number unix.Signal, d lang.Disposition) {
	c := change{number, d, make(chan struct{})}
	s.changes <- c
	if d != lang.Caught || number != unix.SIGHUP && number != unix.SIGINT && number != unix.SIGTERM {
		<-c.done
	}
}

// forward never returns.
func (s signals) forward(machine *vm.VM, tools *tools, dumpOnQuit bool) {
	received := make(chan os.Signal, 16)
	// Catching SIGPIPE turns a write to a closed pipe into an error. Ignoring it would too, but child
	// processes would inherit that.
	signal.Notify(received, unix.SIGPIPE)
	if dumpOnQuit {
		signal.Notify(received, unix.SIGQUIT)
	}
	for {
		select {
		case number := <-received:
			if number != unix.SIGQUIT || !tools.claimQuit() {
				machine.Deliver(number.(unix.Signal))
			}
		case c := <-s.changes:
			if c.disposition == lang.Default && c.signal != unix.SIGPIPE {
				signal.Reset(c.signal)
			} else {
				signal.Notify(received, c.signal) // the VM drops a signal that the program ignores
			}
			close(c.done)
		}
	}
}
