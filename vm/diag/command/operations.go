package command

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/vm/diag/attach"
	"github.com/weft-jvm/weft/vm/diag/dump"
	"github.com/weft-jvm/weft/vm/native"
)

// Serve answers a tool, on a thread that lasts for this one request. Any goroutine may call it once the
// VM has booted.
func (s *Service) Serve(r attach.Request, reply io.Writer) error {
	t, err := s.Parts.Threads.NewThread(0, true)
	if err != nil {
		return err
	}
	s.Parts.Threads.Run(t, func() {
		defer s.Runtime.Recover(t)
		c := &call{Service: s, Env: native.Env{Thread: t, Parts: s.Parts}, out: reply}
		if err = c.operate(r.Operation, r.Args); errors.Is(err, core.ErrPending) {
			err = errors.New(s.Runtime.Describe(c.Env, t.NewHandle(t.Pending)))
			t.Pending = core.Null
		}
		if t.Object != core.Null {
			s.Runtime.EndThread(t, nil)
		}
	})
	return err
}

func (c *call) operate(operation string, args [3]string) error {
	switch operation {
	case "jcmd":
		return c.execute(c.Env, c.out, args[0])
	case "threaddump":
		return dump.Threads(c.Env, c.out, strings.Contains(args[0], "l"))
	case "datadump":
		return c.PrintDump(c.Env)
	case "properties", "agentProperties":
		if err := c.becomeJavaThread(); err != nil {
			return err
		}
		return c.printProperties(map[string]string{"properties": systemProperties, "agentProperties": agentProperties}[operation])
	case "printflag":
		if setting, found := c.Flags.Current().Setting(args[0]); found {
			c.printf("%v\n", setting)
		} else {
			c.printf("no such flag '%s'\n", args[0])
		}
		return nil
	case "setflag":
		return c.setFlag(args[0], args[1])
	case "inspectheap":
		onlyLive, err := wantsLive(args[0])
		if err != nil {
			return err
		}
		if args[1] != "" {
			return c.saveHistogram(args[1], onlyLive)
		}
		return c.printHistogram(onlyLive)
	case "dumpheap":
		onlyLive, err := wantsLive(args[1])
		if err != nil {
			return err
		}
		return c.dumpHeap(args[0], onlyLive, args[2], false)
	case "load":
		if args[0] != "instrument" {
			return errNativeAgent
		}
		return c.loadAgent(args[2])
	default:
		return fmt.Errorf("Operation %s not recognized!", operation) //nolint:staticcheck // HotSpot's wording
	}
}

// PrintDump writes to standard output what SIGQUIT asks for.
func (s *Service) PrintDump(e native.Env) error {
	o, out := e.Flags.Current(), e.Stdio[1]
	if err := dump.Threads(e, out, o.PrintConcurrentLocks); err != nil || !o.PrintClassHistogram {
		return err
	}
	return s.writeHistogram(e, out, true)
}

// writeHistogram holds no run token while it waits for a file.
func (s *Service) writeHistogram(e native.Env, file *os.File, onlyLive bool) error {
	var table bytes.Buffer
	err := (&call{Service: s, Env: e, out: &table}).printHistogram(onlyLive)
	if err != nil {
		return err
	}
	abandoned := e.Blocking(func() { _, err = table.WriteTo(file) })
	return errors.Join(abandoned, err)
}

func wantsLive(argument string) (bool, error) {
	if argument != "" && argument != "-live" && argument != "-all" {
		return false, fmt.Errorf("invalid argument %s: expected -live or -all", argument)
	}
	return argument != "-all", nil
}

func (c *call) saveHistogram(path string, onlyLive bool) error {
	file, err := create(path, true)
	if err != nil {
		return err
	}
	if err = errors.Join(c.writeHistogram(c.Env, file, onlyLive), file.Close()); err == nil {
		c.printf("Heap inspection file created: %s\n", path)
	}
	return err
}

// create makes a file that only the user can read. It never writes through what is already there, which
// in a shared folder could be another user's link.
func create(path string, replace bool) (*os.File, error) {
	if old, err := os.Lstat(path); replace && err == nil && old.Mode().IsRegular() {
		_ = os.Remove(path) // if it stays, the next step says so
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		reason := errors.Unwrap(err).Error()
		//nolint:staticcheck // HotSpot's wording
		return nil, fmt.Errorf("Unable to create %s: %s", path, strings.ToUpper(reason[:1])+reason[1:])
	}
	return file, nil
}
