package dump

import (
	"slices"

	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/diag/hang"
	"github.com/weft-jvm/weft/vm/diag/snapshot"
)

const standstill = "every thread waits, and no timer or I/O can wake any"

// withoutDeadlocks drops the hangs that HotSpot's part of the dump has shown.
func withoutDeadlocks(hangs []hang.Hang, deadlocks []hang.Deadlock) []hang.Hang {
	shown := make(map[*snapshot.Thread]bool)
	for _, t := range slices.Concat(deadlocks...) {
		shown[t] = true
	}
	return slices.DeleteFunc(hangs, func(h hang.Hang) bool {
		return !slices.ContainsFunc(h.Steps, func(s hang.Step) bool { return !shown[s.Thread] })
	})
}

func (p *printer) hangSection(hangs []hang.Hang, isStill bool) {
	p.WriteString("Other hangs:\n============\n")
	for _, h := range hangs {
		p.printf("Hang: %s\n", h.Kind)
		p.steps(h)
		p.WriteByte('\n')
	}
	if isStill {
		p.printf("Hang: %s\n\n", standstill)
	} else if len(hangs) == 0 {
		p.WriteString("None.\n\n")
	}
}

func (p *printer) steps(h hang.Hang) {
	for _, step := range h.Steps {
		t := step.Thread
		p.printf("  %s #%d has waited %.2fs for %v\n", snapshot.Quoted(t.Name), t.ID, t.Waiting.Seconds(), step.Need)
		if site := t.OwnSite(); site.IsKnown() {
			p.printf("    at %s\n", p.site(site))
		}
		p.holders(step)
	}
	if h.Escape != hang.NoEscape {
		p.WriteString("  Another thread could still break this, as by an interrupt.\n")
	}
}

func (p *printer) holders(step hang.Step) {
	// Every step of a starved pool has all the workers for its holders.
	const mostHolders = 8
	relation := [...]string{
		hang.Monitor: "which is held by", hang.Synchronizer: "which is held by", hang.Readers: "whose read lock is held by",
		hang.Turn: "behind the writer", hang.Initialization: "which was begun by", hang.End: "which is",
		hang.Result: "which is being run by", hang.Worker: "one of whose workers is",
	}[step.Need.Kind]
	for i, holder := range step.Holders {
		if i == mostHolders {
			p.printf("    and %d more\n", len(step.Holders)-i)
			return
		}
		switch p.printf("    %s ", relation); {
		case holder.Thread != nil:
			p.printf("%s #%d\n", snapshot.Quoted(holder.Name), holder.Thread.ID)
		case holder.Name != "":
			p.printf("%s, which has ended\n", snapshot.Quoted(holder.Name))
		default:
			p.WriteString("a thread that has ended\n")
		}
		if holder.TakenAt.IsKnown() {
			p.printf("      since %s\n", p.site(holder.TakenAt))
		}
	}
}

func (p *printer) waitSection(all []*snapshot.Thread) {
	p.WriteString("Time in the present wait:\n=========================\n")
	for _, t := range all {
		if t.Waiting > 0 {
			p.printf("%12.2fs  %-10s %s #%d\n", t.Waiting.Seconds(), activity(t), snapshot.Quoted(t.Name), t.ID)
		}
	}
	p.WriteByte('\n')
}

// activity says in a word what a thread that waits is doing.
func activity(t *snapshot.Thread) string {
	switch {
	case t.AwaitedClass != nil:
		return "class-init"
	case t.IsInWait():
		return "waiting"
	case t.IsParked():
		return "parked"
	case t.Status == threads.Blocked:
		return "blocked"
	case t.Status == threads.Sleeping:
		return "sleeping"
	case t.Suspension == threads.ForThreads:
		return "idle"
	default:
		return "I/O"
	}
}
