package locks

import (
	"cmp"
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/monitor"
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/diag/hang"
	"github.com/weft-jvm/weft/vm/diag/snapshot"
)

// Report stops the world to gather the figures so far, those of waits that are still going on included.
// It needs [Config.Count]. The caller is no Java thread, and fills in Program and Options.
func (o *Observer) Report() (r *Report) {
	o.Threads.StopTheWorld(nil, "lock report", func(world *threads.World) { r = o.profile.report(world) })
	return r
}

// reporter turns a profile into a report while the world is stopped.
type reporter struct {
	*profile
	nanosPerTick float64
}

func (r reporter) nanos(ticks int64) int64 { return int64(float64(ticks) * r.nanosPerTick) }

func (r reporter) delay(d delay) Delay { return Delay{d.count, r.nanos(d.ticks)} }

func (p *profile) report(world *threads.World) *Report {
	r, now := reporter{p, p.Threads.NanosPerTick()}, p.now()
	all := p.ended.value
	all.tracks = slices.Clone(all.tracks)
	for t := range world.All() {
		trackOf(t).noteHeld(now)
	}
	for t := range world.All() {
		if tr := trackOf(t); tr.status != threads.New && tr.status != threads.Terminated {
			tr.catchUp(now)
			all.add(tr)
		}
	}
	report := &Report{Version: ReportVersion, Cores: len(p.tallies), DurationNanos: r.nanos(now), Deflations: p.deflations.Load()}
	for _, ty := range p.tallies {
		ty.drainAll(&p.sites.value)
		report.Sampled = report.Sampled || ty.hasPooled
	}
	report.Sites, report.Timeline, report.Deadlocks = r.allSites(), r.timeline(all), r.deadlocks(world)
	for _, s := range report.Sites {
		report.Totals.add(s.Figures)
	}
	return report
}

func (r reporter) allSites() []Site {
	all := []Site{}
	for id := 1; id < len(r.sites.value.all); id++ {
		all = append(all, r.site(core.LockSite(id)))
	}
	slices.SortStableFunc(all, func(a, b Site) int {
		return cmp.Or(cmp.Compare(b.Blocked.Nanos, a.Blocked.Nanos), cmp.Compare(b.Acquisitions.Total(), a.Acquisitions.Total()))
	})
	return all
}

func (r reporter) site(id core.LockSite) Site {
	known := r.sites.value.all[id]
	s := Site{
		Class: r.className(known.class), Operation: operations[known.operation], Frame: frameAt(r.siteAt(known.position)),
		Figures: Figures{Events: known.events},
	}
	var charges []charge
	for _, ty := range r.tallies {
		c := ty.at(id)
		n := &c.acquisitions
		s.add(Figures{
			Acquisitions: Acquisitions{n[monitor.OwnBias], n[monitor.FirstBias], n[monitor.Rebias], n[monitor.Lightweight], n[monitor.Monitor], c.removed},
			Spins:        c.spins,
			Blocked:      r.delay(c.delays[blockedDelay]),
			Waiting:      r.delay(c.delays[waitingDelay]),
		})
		charges = append(charges, c.holders...)
	}
	s.Holders = r.holders(charges)
	return s
}

// holders adds up what several cores have charged to the same holder.
func (r reporter) holders(charges []charge) []Holder {
	type key struct {
		thread int64
		site   core.LockSite
	}
	holders, places := []Holder{}, map[key]int{}
	for _, c := range charges {
		who := *cmp.Or(c.who, new(Identity))
		i, known := places[key{who.ID, c.site}]
		if !known {
			i, holders = len(holders), append(holders, Holder{Thread: who, Frame: frameAt(r.siteAt(r.sites.value.all[c.site].position))})
			places[key{who.ID, c.site}] = i
		}
		holders[i].Nanos += r.nanos(c.ticks)
	}
	slices.SortStableFunc(holders, func(a, b Holder) int { return cmp.Compare(b.Nanos, a.Nanos) })
	return holders
}

func (r reporter) timeline(all trackList) Timeline {
	all.trim()
	lives := make([]Life, len(all.tracks))
	for i, tr := range all.tracks {
		spans := tr.timeline.all()
		for j := range spans {
			for state, ticks := range spans[j] {
				spans[j][state] = r.nanos(ticks)
			}
		}
		lives[i] = Life{tr.who, r.nanos(tr.timeline.start), tr.status == threads.Terminated, spans}
	}
	slices.SortFunc(lives, func(a, b Life) int { return cmp.Compare(a.StartNanos, b.StartNanos) })
	return Timeline{states[:], lives, all.omitted}
}

func (r reporter) deadlocks(world *threads.World) []Deadlock {
	deadlocks := []Deadlock{}
	for _, h := range hang.Find(snapshot.Take(r.Parts, world)) {
		d := Deadlock{Kind: string(h.Kind)}
		for _, step := range h.Steps {
			d.Steps = append(d.Steps, r.step(step))
		}
		deadlocks = append(deadlocks, d)
	}
	return deadlocks
}

func (r reporter) step(from hang.Step) Step {
	class := r.classOf(from.Need.Object.Ref)
	if from.Need.Kind == hang.Initialization {
		class = lockClass{id: from.Need.Class.ID()}
	}
	step := Step{Identity{from.Thread.ID, from.Thread.Name}, from.Need.String(), r.className(class), []*Frame{}, []Keeper{}}
	for _, f := range from.Thread.Frames {
		step.Stack = append(step.Stack, frameAt(f.Site))
	}
	for _, h := range from.Holders {
		keeper := Keeper{Identity{Name: h.Name}, h.Thread == nil, frameAt(h.TakenAt)}
		if h.Thread != nil {
			keeper.Thread.ID = h.Thread.ID
		}
		step.HeldBy = append(step.HeldBy, keeper)
	}
	return step
}
