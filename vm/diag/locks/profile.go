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

	tallies    []*tally // by core
	sites      guarded[siteTable]
	queues     queueTable
	ended      guarded[trackList]
	deflations atomic.Int64
}

func newProfile(v *vmView) *profile {
	p := &profile{vmView: v}
	for range v.Threads.Cores() {
		p.tallies = append(p.tallies, &tally{finder: newFinder(), owners: map[int64]*Identity{}})
	}
	p.sites.value = siteTable{byKey: map[siteKey]core.LockSite{}, all: []*site{{}}}
	p.queues.all.Store(new([]*queue))
	v.Threads.Watch(func(t *threads.Thread) threads.Watcher { return &track{profile: p, thread: t} })
	return p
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
	byKey map[siteKey]core.LockSite
	all   []*site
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
		p.queues.of(c.From).reset()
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

// tally is what the threads of one core have counted.
type tally struct {
	finder *finder
	// recent spares most look-ups of a site the table's lock.
	recent [1 << recentBits]struct {
		key siteKey
		id  core.LockSite
	}
	bySite []*counts
	// owners has, by id, threads that have held a lock of java.util.concurrent.
	owners map[int64]*Identity
}

const recentBits = 9

// siteOf numbers the site at which the running thread t stands.
func (p *profile) siteOf(t *threads.Thread, op operation, obj core.Ref) core.LockSite {
	ty := p.tallies[t.Core()]
	key := siteKey{ty.finder.find(p.vmView, t, op == parking), p.classOf(obj), op}
	const goldenRatio = 0x9e3779b1
	slot := &ty.recent[(uint32(key.method)+uint32(key.bci)+3*uint32(key.class.id))*goldenRatio>>(32-recentBits)]
	if slot.id == 0 || slot.key != key {
		p.sites.Lock()
		slot.key, slot.id = key, p.sites.value.number(key)
		p.sites.Unlock()
	}
	return slot.id
}

func (ty *tally) at(id core.LockSite) *counts {
	if int(id) >= len(ty.bySite) {
		ty.bySite = append(ty.bySite, make([]*counts, int(id)+1-len(ty.bySite))...)
	}
	if ty.bySite[id] == nil {
		ty.bySite[id] = new(counts)
	}
	return ty.bySite[id]
}

// counts is what has happened often at a site.
type counts struct {
	acquisitions     [monitor.FormCount]int64
	spins            Spins
	blocked, waiting delay
	holders          []charge
}

type delay struct{ count, ticks int64 }

func (d *delay) add(more delay) { d.count, d.ticks = d.count+more.count, d.ticks+more.ticks }

// holder is a thread that has a lock, and where it took it. Either may be unknown.
type holder struct {
	who  *Identity
	site core.LockSite
}

// charge is time for which a holder kept others out.
type charge struct {
	holder
	ticks int64
}

// maxHolders bounds the threads that a core tells apart as the holders of one site's locks.
const maxHolders = 32

func (c *counts) charge(h holder, ticks int64) {
	for i := range c.holders {
		if c.holders[i].holder == h {
			c.holders[i].ticks += ticks
			return
		}
	}
	if h.who != nil && len(c.holders) >= maxHolders {
		c.charge(holder{site: h.site}, ticks)
		return
	}
	c.holders = append(c.holders, charge{h, ticks})
}

// maxTracks bounds the threads of the timeline.
const maxTracks = 1000

// trackList keeps the threads that were blocked longest.
type trackList struct {
	tracks  []*track
	omitted int
}

func (l *trackList) add(tr *track) {
	if l.tracks = append(l.tracks, tr); len(l.tracks) == 2*maxTracks {
		l.trim()
	}
}

func (l *trackList) trim() {
	if excess := len(l.tracks) - maxTracks; excess > 0 {
		slices.SortFunc(l.tracks, func(a, b *track) int {
			return cmp.Or(cmp.Compare(b.blockedTicks, a.blockedTicks), cmp.Compare(a.who.ID, b.who.ID))
		})
		l.tracks, l.omitted = slices.Delete(l.tracks, maxTracks, len(l.tracks)), l.omitted+excess
	}
}
