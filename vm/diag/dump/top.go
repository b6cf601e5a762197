package dump

import (
	"cmp"
	"io"
	"slices"
	"time"

	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/diag/snapshot"
	"github.com/weft-jvm/weft/vm/native"
)

// topInterval is how long Top watches the threads.
const topInterval = 500 * time.Millisecond

// Top watches the threads for a moment, and lists them by the CPU time that they used in it.
func Top(e native.Env, w io.Writer) error {
	clock, watched := e.Threads.Clock(), e.Threads.Snapshot()
	start, before := clock.Nanos(), make(map[*threads.Thread]time.Duration)
	for i, usage := range e.Threads.Usage(watched...) {
		before[watched[i]] = usage.CPU
	}
	if err := e.Sleep(topInterval); err != nil {
		return err
	}
	defer e.Heap.ReadRecords().End()
	var all []*snapshot.Thread
	var interval time.Duration
	snapshot.Stop(e, "thread top", func(s *snapshot.Snapshot) {
		all, interval = s.Threads, time.Duration(clock.Nanos()-start)
		for _, t := range all {
			s.ReadStack(t)
		}
	})

	recent := func(t *snapshot.Thread) time.Duration { return t.CPU - before[t.VM] }
	slices.SortStableFunc(all, func(a, b *snapshot.Thread) int {
		return cmp.Or(cmp.Compare(recent(b), recent(a)), cmp.Compare(b.CPU, a.CPU))
	})
	var p printer
	p.printf("%d threads on %d cores, watched for %.2fs\n", len(all), e.Threads.Cores(), interval.Seconds())
	p.printf("%6s %12s %10s %6s  %-13s  %s\n", "%CPU", "CPU", "ELAPSED", "ID", "STATE", "NAME")
	for _, t := range all {
		p.printf("%6.1f %10.2fms %9.2fs %6d  %-13v  %s", 100*recent(t).Seconds()/interval.Seconds(),
			t.CPU.Seconds()*1e3, t.Elapsed.Seconds(), t.ID, t.Status, snapshot.Quoted(t.Name))
		if site := t.OwnSite(); site.IsKnown() {
			p.printf(" at %s", p.site(site))
		}
		p.WriteByte('\n')
	}
	return p.send(e, w)
}
