// Package dump prints what a program's threads are doing: the thread dump in HotSpot's format, the
// threads that use most CPU, and the reports of --on-deadlock. docs/diagnostics.md shows each.
//
// Invariants:
//   - The world is stopped only while a snapshot is taken, never while text is made or written.
//   - Whatever weft adds to HotSpot's format comes after it, and none of those lines starts with a
//     quote or with "Found", so scripts that read HotSpot's dumps see the same threads and deadlocks.
//   - Names that the program chose pass through [snapshot.OneLine].
package dump

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/diag/hang"
	"github.com/weft-jvm/weft/vm/diag/snapshot"
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/lang"
)

// printer makes the text of a report.
type printer struct {
	bytes.Buffer
	sites map[snapshot.Site]string // threads mostly share their frames
}

func (p *printer) printf(format string, args ...any) { _, _ = fmt.Fprintf(&p.Buffer, format, args...) }

func (p *printer) site(s snapshot.Site) string {
	text, known := p.sites[s]
	if !known {
		if text = s.String(); p.sites == nil {
			p.sites = make(map[snapshot.Site]string)
		}
		p.sites[s] = text
	}
	return text
}

// send writes the text with one call, so that no other output of the VM's comes in between.
func (p *printer) send(e native.Env, w io.Writer) error {
	var err error
	abandoned := e.Blocking(func() { _, err = w.Write(p.Bytes()) })
	return cmp.Or(abandoned, err)
}

// Threads writes a thread dump. With locks, it lists each thread's ownable synchronizers, which takes a
// pass over the heap.
func Threads(e native.Env, w io.Writer, locks bool) error {
	defer e.Heap.ReadRecords().End()
	var all []*snapshot.Thread
	var deadlocks []hang.Deadlock
	var hangs []hang.Hang
	var isStill bool
	snapshot.Stop(e, "thread dump", func(s *snapshot.Snapshot) {
		if locks {
			s.ReadSynchronizers()
		}
		for _, t := range s.Threads {
			s.ReadStack(t)
		}
		all, deadlocks, hangs, isStill = s.Threads, hang.Deadlocks(s, true), hang.Find(s), hang.Standstill(s)
	})

	const typicalThread = 1024
	var p printer
	p.Grow(typicalThread * len(all))
	p.printf("%s\nFull thread dump %s (%s %v):\n\n",
		e.Threads.Clock().Now().Format(time.DateTime), lang.VMName, lang.VMVersion(e.JDK), e.Flags.Current().Execution)
	for _, t := range all {
		p.thread(t, locks)
		if err := e.Poll(); err != nil {
			return err
		}
	}
	p.deadlocks(deadlocks)
	p.hangSection(withoutDeadlocks(hangs, deadlocks), isStill)
	p.waitSection(all)
	return p.send(e, w)
}

func (p *printer) thread(t *snapshot.Thread, locks bool) {
	daemon := ""
	if t.VM.IsDaemon() {
		daemon = "daemon "
	}
	condition, detail := describeStatus(t)
	p.printf("%s #%d %sprio=%d os_prio=0 cpu=%.2fms elapsed=%.2fs tid=0x%016x nid=0x%x %s  [0x%016x]\n   java.lang.Thread.State: %v%s\n",
		snapshot.Quoted(t.Name), t.ID, daemon, t.Priority, t.CPU.Seconds()*1e3, t.Elapsed.Seconds(),
		uint64(core.AddrOf(t.VM.Block)), uint64(t.VM.ID), condition, uint64(t.StackTop), t.Status, detail)
	if t.IsVirtual {
		p.WriteString("   Virtual thread\n")
	}
	p.stack(t, "\t")
	p.WriteByte('\n')
	if !locks {
		return
	}
	p.WriteString("   Locked ownable synchronizers:\n")
	for _, lock := range t.Synchronizers {
		p.printf("\t- %v\n", lock)
	}
	if len(t.Synchronizers) == 0 {
		p.WriteString("\t- None\n")
	}
	p.WriteByte('\n')
}

// describeStatus returns the end of a thread's first line, and of its second.
func describeStatus(t *snapshot.Thread) (condition, detail string) {
	const onMonitor = " (on object monitor)"
	switch {
	case t.IsInWait() || isRelocking(t):
		return "in Object.wait()", onMonitor
	case t.Status == threads.Blocked:
		return "waiting for monitor entry", onMonitor
	case t.IsParked():
		return "waiting on condition", " (parking)"
	case t.Status == threads.Sleeping:
		return "waiting on condition", " (sleeping)"
	case t.AwaitedClass != nil:
		return "in Object.wait()", ""
	case t.Suspension == threads.ForThreads:
		return "waiting on condition", ""
	default:
		return "runnable", ""
	}
}

// isRelocking reports whether t is blocked on its way out of Object.wait, which leaves its lock records in place.
func isRelocking(t *snapshot.Thread) bool {
	return t.Status == threads.Blocked && slices.ContainsFunc(t.Frames, func(f snapshot.Frame) bool {
		return slices.Contains(f.Locked, t.Awaited)
	})
}

func (p *printer) stack(t *snapshot.Thread, indent string) {
	line := func(start, rest string) {
		p.WriteString(indent)
		p.WriteString(start)
		p.WriteString(rest)
		p.WriteByte('\n')
	}
	for i, f := range t.Frames {
		line("at ", p.site(f.Site))
		switch {
		case i > 0:
		case t.AwaitedClass != nil:
			line("- waiting on the Class initialization monitor for ", snapshot.ClassName(t.AwaitedClass))
		case t.Awaited.IsNull():
		case t.IsParked():
			line("- parking to wait for  ", t.Awaited.String())
		case t.IsInWait():
			line("- waiting on ", t.Awaited.String())
		case isRelocking(t):
			line("- waiting to re-lock in wait() ", t.Awaited.String())
		default:
			line("- waiting to lock ", t.Awaited.String())
		}
		for _, object := range slices.Backward(f.Locked) {
			line("- locked ", object.String())
		}
	}
}

func (p *printer) deadlocks(deadlocks []hang.Deadlock) {
	for _, cycle := range deadlocks {
		p.WriteString("\nFound one Java-level deadlock:\n=============================\n")
		for i, t := range cycle {
			address := uint64(t.Awaited.Address)
			if p.printf("%s:\n", snapshot.Quoted(t.Name)); t.IsParked() {
				p.printf("  waiting for ownable synchronizer 0x%016x, (%s),\n", address, t.Awaited.Type())
			} else {
				p.printf("  waiting to lock monitor 0x%016x (object 0x%016[1]x, a %s),\n", address, snapshot.ClassName(t.Awaited.Class))
			}
			p.printf("  which is held by %s\n\n", snapshot.Quoted(cycle[(i+1)%len(cycle)].Name))
		}
		p.WriteString("Java stack information for the threads listed above:\n===================================================\n")
		for _, t := range cycle {
			p.printf("%s:\n", snapshot.Quoted(t.Name))
			p.stack(t, "\t")
		}
	}
	if len(deadlocks) == 1 {
		p.WriteString("\nFound 1 deadlock.\n\n")
	} else if len(deadlocks) > 1 {
		p.printf("\nFound %d deadlocks.\n\n", len(deadlocks))
	}
}
