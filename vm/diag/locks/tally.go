package locks

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/monitor"
	"github.com/weft-jvm/weft/threads"
)

// tally is what the threads of one core have counted.
type tally struct {
	sampler
	countersStart core.Addr
	bySite        []*counts

	lastBlocker blockerClass
	// owners has, by id, threads that have held a lock of java.util.concurrent.
	owners map[int64]*Identity
	// scratch is a place for a reference that is read and dropped with no safepoint between.
	scratch core.Ref

	finder *finder
	// recent spares most look-ups of a site the table's lock.
	recent [1 << recentBits]recentSite
}

const recentBits = 9

type recentSite struct {
	key     siteKey
	id      core.LockSite
	counter int
}

// lookUp finds the site at which t stands. It is running on the tally's core, or the world is stopped.
func (p *profile) lookUp(ty *tally, t *threads.Thread, op operation, obj core.Ref) *recentSite {
	key := siteKey{ty.finder.find(p.vmView, t, op == parking), p.classOf(obj), op}
	const goldenRatio = 0x9e3779b1
	slot := &ty.recent[(uint32(key.method)+uint32(key.bci)+3*uint32(key.class.id))*goldenRatio>>(32-recentBits)]
	if slot.id == 0 || slot.key != key {
		p.sites.Lock()
		defer p.sites.Unlock()
		*slot = recentSite{key: key, id: p.sites.value.number(key)}
		if op == entering {
			slot.counter = p.sites.value.counterAt(key.position)
		}
	}
	return slot
}

// aimCounter numbers the site at which t is entering obj, and lets generated code count there from now on.
func (p *profile) aimCounter(ty *tally, t *threads.Thread, obj core.Ref) core.LockSite {
	found := p.lookUp(ty, t, entering, obj)
	if c := ty.counter(found.counter); found.counter != 0 && c.Site != found.id {
		ty.drain(c)
		c.Aim(p.memory, obj, found.id)
	}
	return found.id
}

func (ty *tally) counter(i int) *monitor.Counter {
	return core.At[monitor.Counter](ty.countersStart + core.Addr(i)*monitor.CounterSize)
}

func (ty *tally) drain(c *monitor.Counter) {
	into := ty.at(c.Site)
	for form, n := range c.Counts {
		into.acquisitions[form] += n
	}
	clear(c.Counts[:])
}

// drainAll brings bySite up to date. The world is stopped.
func (ty *tally) drainAll(sites *siteTable) {
	for _, i := range sites.counters {
		ty.drain(ty.counter(i))
	}
	for site, i := range sites.removals {
		ty.at(site).removed = ty.counter(i).Counts[0]
	}
	for kind := range ty.pools {
		left := &ty.pools[kind]
		c := ty.at(left.lastSite)
		if c.delays[kind].add(left.delay); delayKind(kind) == blockedDelay {
			c.charge(holder{}, left.ticks)
		}
		left.delay = delay{}
	}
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
	acquisitions [monitor.FormCount]int64
	removed      int64
	spins        Spins
	delays       [delayKinds]delay
	holders      []charge
}

// delayKind tells time in which a lock keeps a thread out from time in which it waits for an event.
type delayKind uint8

const (
	blockedDelay delayKind = iota
	waitingDelay
	delayKinds
)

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
	if ticks == 0 {
		return
	}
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
