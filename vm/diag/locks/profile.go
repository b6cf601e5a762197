package locks

import (
	"cmp"
	"slices"

	"go.uber.org/atomic"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/monitor"
	"github.com/weft-jvm/weft/threads"
)

// profile holds the figures of the report. What happens often is counted by core, with no lock.
type profile struct {
	*vmView

	tallies   []*tally // by core
	counters  core.Mapping
	sites     guarded[siteTable]
	histories historyTable

	ended      guarded[trackList]
	live       atomic.Int32
	deflations atomic.Int64
}

// maxCounters bounds the instructions whose acquisitions generated code counts. Go counts the others.
const maxCounters = 1 << 14

func newProfile(v *vmView) (*profile, error) {
	const perCore = maxCounters * monitor.CounterSize
	counters, err := core.Map(perCore * v.Threads.Cores())
	if err != nil {
		return nil, err
	}
	v.Heap.KeepClasses() // for good: sites name classes and methods by their ids
	p := &profile{vmView: v, counters: counters}
	for i := range core.Addr(v.Threads.Cores()) {
		p.tallies = append(p.tallies, &tally{countersStart: counters.Start + i*perCore, finder: newFinder(), owners: map[int64]*Identity{}})
	}
	p.sites.value = siteTable{byKey: map[siteKey]core.LockSite{}, all: []*site{{}}, counters: map[position]int{}, removals: map[core.LockSite]int{}}
	p.histories.all.Store(new([]*history))
	v.Threads.Watch(func(t *threads.Thread) threads.Watcher { return &track{profile: p, thread: t} })
	return p, nil
}

// now is in ticks, as is every time in a profile.
func (p *profile) now() int64 { return p.Threads.Ticks() }

// operation is what a site does with its lock.
type operation uint8

const (
	entering operation = iota
	waiting
	parking
	hashing
)

var operations = [...]string{"synchronized", "wait", "park", "hashCode"}

type siteKey struct {
	position
	class     lockClass
	operation operation
}

// site holds the counts of rare events, which a handshake may cause on any core.
type site struct {
	siteKey
	events Events
}

// siteTable numbers the sites. Site zero stands for one that is not known.
type siteTable struct {
	byKey    map[siteKey]core.LockSite
	all      []*site
	counters map[position]int
	// removals has the counters of the acquisitions that compiled code leaves out.
	removals map[core.LockSite]int
}

func (table *siteTable) counterAt(p position) int { return counterIn(table, table.counters, p) }

func (table *siteTable) counterOfRemoved(key siteKey) int {
	return counterIn(table, table.removals, table.number(key))
}

// counterIn returns zero, whose counter is never aimed or read, once there are no more.
func counterIn[K comparable](table *siteTable, counters map[K]int, key K) int {
	if next := len(table.counters) + len(table.removals) + 1; counters[key] == 0 && next < maxCounters {
		counters[key] = next
	}
	return counters[key]
}

func (table *siteTable) number(key siteKey) core.LockSite {
	id, known := table.byKey[key]
	if !known {
		id = core.LockSite(len(table.all))
		table.byKey[key], table.all = id, append(table.all, &site{siteKey: key})
	}
	return id
}

func (p *profile) count(c monitor.Change) {
	switch c.Cause {
	case monitor.Revoking:
		p.countAt(c.Thread, p.classOf(c.Object), c.Cause, Events{Revocations: 1, Handshakes: 1})
	case monitor.RevokingOwn, monitor.RevokingEnded:
		p.countAt(c.Thread, p.classOf(c.Object), c.Cause, Events{Revocations: 1})
	case monitor.InflatingToEnter, monitor.InflatingToWait, monitor.InflatingToHash:
		p.countAt(c.Thread, p.classOf(c.Object), c.Cause, Events{Inflations: 1})
	case monitor.Deflating:
		p.deflations.Inc()
	default:
	}
}

func (p *profile) countBulk(t *threads.Thread, c *core.Class, cause monitor.Cause) {
	events := Events{BulkRebiases: 1}
	if cause == monitor.BulkRevoke {
		events = Events{BulkRevocations: 1}
	}
	p.countAt(t, cmp.Or(p.classOf(t.Awaited), lockClass{id: c.ID()}), cause, events)
}

func (p *profile) countAt(t *threads.Thread, class lockClass, cause monitor.Cause, events Events) {
	op := entering
	if t.Awaited == core.Null {
		op = hashing
	} else if cause == monitor.RevokingOwn || cause == monitor.InflatingToWait {
		op = waiting
	}
	p.sites.Lock()
	defer p.sites.Unlock()
	table := &p.sites.value
	id := table.number(siteKey{newFinder().find(p.vmView, t, false), class, op})
	table.all[id].events.add(events)
}

// maxTracks bounds the threads of the timeline.
const maxTracks = 1000

// trackList keeps the threads that were blocked longest.
type trackList struct {
	tracks  []*track
	omitted int
	// least is the blocked time of the last that was kept, once any has been omitted.
	least int64
}

func (l *trackList) add(tr *track) {
	if l.omitted > 0 && tr.blockedTicks <= l.least {
		l.omitted++
	} else if l.tracks = append(l.tracks, tr); len(l.tracks) == 2*maxTracks {
		l.trim()
	}
}

func (l *trackList) trim() {
	if excess := len(l.tracks) - maxTracks; excess > 0 {
		slices.SortFunc(l.tracks, func(a, b *track) int {
			return cmp.Or(cmp.Compare(b.blockedTicks, a.blockedTicks), cmp.Compare(a.who.ID, b.who.ID))
		})
		l.tracks, l.omitted = slices.Delete(l.tracks, maxTracks, len(l.tracks)), l.omitted+excess
		l.least = l.tracks[maxTracks-1].blockedTicks
	}
}
