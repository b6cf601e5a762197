package command

import (
	"fmt"
	"os/exec"
	"strings"

	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/threads"
)

// HeapExhausted does what the flags ask for at an OutOfMemoryError. It is for [heap.Heap.OnExhausted].
func (s *Service) HeapExhausted(snapshot heap.Snapshot, cause error) error {
	const exitStatus, abortStatus = 3, 134
	o, log := s.Parts.Flags.Current(), s.Parts.Stdio[1]
	if !s.exhausted && (o.HeapDumpOnOutOfMemory || o.OnOutOfMemory != "") {
		s.exhausted = true
		if o.HeapDumpOnOutOfMemory {
			_, _ = fmt.Fprintln(log, cause)
			err := s.writeDump(log, dumpPath(o.HeapDumpPath, o.HeapDumpGzipLevel), o.HeapDumpGzipLevel, false,
				func(write func(heap.Snapshot)) error { write(snapshot); return nil })
			if err != nil {
				_, _ = fmt.Fprintln(log, err)
			}
		}
		if o.OnOutOfMemory != "" {
			s.runUsersCommands(o.OnOutOfMemory, cause)
		}
	}
	switch {
	case o.CrashOnOutOfMemory:
		_, _ = fmt.Fprintln(log, "Aborting due to", cause)
		s.Host.Halt(abortStatus)
	case o.ExitOnOutOfMemory:
		_, _ = fmt.Fprintln(log, "Terminating due to", cause)
		s.Host.Halt(exitStatus)
	default:
		return nil
	}
	s.Parts.Threads.AbandonAll()
	return threads.ErrAbandoned
}

// runUsersCommands keeps the world stopped until they have ended, as HotSpot does.
func (s *Service) runUsersCommands(commands string, cause error) {
	log := s.Parts.Stdio[1]
	_, _ = fmt.Fprintf(log, "#\n# %s\n# -XX:OnOutOfMemoryError=\"%s\"\n", cause, commands)
	for text := range strings.SplitSeq(expandPID(commands), ";") {
		if text = strings.TrimLeft(text, " "); text == "" {
			continue
		}
		_, _ = fmt.Fprintf(log, "#   Executing /bin/sh -c \"%s\"...\n", text)
		command := exec.Command("/bin/sh", "-c", text)
		command.Stdout, command.Stderr = log, s.Parts.Stdio[2]
		if err := command.Run(); err != nil {
			_, _ = fmt.Fprintln(log, "#  ", err)
		}
	}
}
