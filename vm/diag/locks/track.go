package locks

import (
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/threads"
)

// track follows one thread. It implements [threads.Watcher].
type track struct {
	*profile
	thread *threads.Thread
	// tally is that of the core on which the thread last ran, and granted when it got that.
	tally   *tally
	granted int64

	status threads.Status
	state  State
	// operation is what the thread last began that may hold it up, and site where, or zero until that is needed.
	operation operation
	site      core.LockSite
	since     int64
	// waited is time in Object.wait that a notifier has ended, and cannot count in the thread's place.
	waited   delay
	timeline timeline

	// keeper is the owner that the thread's lock had when it parked.
	keeper *Identity
	// isCounted is set if a report has counted the present wait, though not all of its time.
	isCounted    bool
	blockedTicks int64
	// who is filled in when the thread ends, and for each report.
	who Identity
}

func trackOf(t *threads.Thread) *track { return t.Watcher.(*track) }

// Running implements [threads.Watcher].
func (tr *track) Running(core int, granted int64) {
	tr.tally, tr.granted = tr.tallies[core], granted
	tr.thread.LockCounters = tr.tally.countersStart
}

// currentSite is where the thread is held up. Its stack stays the same throughout, so this can be put off.
func (tr *track) currentSite() core.LockSite {
	if tr.site == 0 {
		obj := tr.thread.Awaited
		if tr.operation == parking {
			obj = tr.blocker()
		}
		tr.site = tr.lookUp(tr.tally, tr.thread, tr.operation, obj).id
	}
	return tr.site
}

func (tr *track) spun(won bool, pauses int) {
	spins := &tr.tally.at(tr.currentSite()).spins
	if spins.Pauses += int64(pauses); won {
		spins.Won++
	} else {
		spins.Lost++
	}
}

// released enters the thread in the history of a monitor for which others are blocked.
func (tr *track) released(record core.LockRecord) {
	now := tr.since // of the wait that releases it
	if tr.state == Runnable {
		now = tr.now()
	}
	tr.historyOf(record.Object).note(holder{&tr.who, record.Site}, now, min(tr.tally.threshold, coarsestGrain))
}

func (p *profile) historyOf(inflated core.Ref) *history { return p.histories.of(p.markOf(inflated)) }

// StatusSet implements [threads.Watcher].
func (tr *track) StatusSet(status threads.Status) {
	if status == tr.status {
		return
	}
	if tr.status == threads.Terminated { // it has come back under another name, as main does
		tr.thread.Watcher = &track{profile: tr.profile, thread: tr.thread, tally: tr.tally}
		tr.thread.Watcher.StatusSet(status)
		return
	}
	var now int64
	if status == threads.Runnable && tr.granted > tr.since && tr.status != threads.New {
		now = tr.granted // which saves reading the counter
	} else {
		now = max(tr.now(), tr.since)
	}
	if tr.status == threads.New {
		tr.timeline.start, tr.since = now, now
		tr.live.Inc()
	}
	switch stay := tr.advance(now); {
	case tr.state == Runnable || tr.state == Sleeping:
	case status == threads.Blocked:
		tr.waited = stay
	default:
		tr.account(stay, now)
	}
	switch tr.status = status; status {
	case threads.Runnable:
		tr.state = Runnable
	case threads.Blocked:
		tr.state = Blocked
	case threads.Waiting, threads.TimedWaiting:
		tr.state, tr.operation, tr.site = Waiting, waiting, 0
	case threads.Parked, threads.TimedParked:
		tr.state, tr.operation, tr.site = tr.parkState(), parking, 0
	case threads.Terminated:
		tr.end()
	default:
		tr.state = Sleeping
	}
}

// advance ends the stay in the present state.
func (tr *track) advance(now int64) delay {
	stay := delay{1, now - tr.since}
	if !tr.timeline.tryAdd(tr.state, stay.ticks) {
		tr.timeline.add(tr.state, stay.ticks, now, max(fewestSpans, min(spanBudget/int(tr.live.Load()), mostSpans)))
	}
	if tr.isCounted {
		stay.count, tr.isCounted = 0, false
	}
	tr.since = now
	return stay
}

// account counts a stay in which the thread was held up, and the wait that led to it.
func (tr *track) account(stay delay, now int64) {
	if tr.waited != (delay{}) {
		tr.offer(waitingDelay, tr.waited, now)
		tr.waited = delay{}
	}
	if tr.state != Blocked {
		tr.offer(waitingDelay, stay, now)
		return
	}
	tr.blockedTicks += stay.ticks
	if c, ticks := tr.offer(blockedDelay, stay, now); c != nil && tr.operation == parking {
		c.charge(holder{who: tr.keeper}, ticks)
	} else if c != nil {
		tr.historyOf(tr.thread.Awaited).shareOut(c, ticks, now-stay.ticks, now)
	}
}

// offer returns the counts of the thread's site and what it has added to them, or nil.
func (tr *track) offer(kind delayKind, stay delay, now int64) (c *counts, ticks int64) {
	sample, isChosen := tr.tally.offer(kind, stay, now)
	if !isChosen {
		return nil, 0
	}
	tr.tally.pools[kind].lastSite = tr.currentSite()
	c = tr.tally.at(tr.site)
	c.delays[kind].add(sample)
	return c, sample.ticks
}

func (tr *track) blocker() core.Ref {
	if t := tr.thread; t.Object != core.Null {
		return tr.readRef(tr.parkBlocker, &t.Object)
	}
	return core.Null
}

// parkState tells a thread that waits for a lock from one that waits for an event. A lock is one of the
// JDK's, or a synchronizer that has an owner.
func (tr *track) parkState() State {
	blocker := tr.blocker()
	if blocker == core.Null {
		return Parked
	}
	class, known := tr.memory.ClassOf(blocker), &tr.tally.lastBlocker
	if known.class != class {
		name, top := class.Name.Get().String(), class.Display[1] // AbstractOwnableSynchronizer extends Object
		*known = blockerClass{
			class:     class,
			isLock:    strings.HasPrefix(name, locksPackage+"Reentrant") || name == locksPackage+"StampedLock",
			isOwnable: top != 0 && tr.memory.Class(top).Name.Get().String() == loader.OwnableName,
		}
	}
	if tr.keeper = nil; known.isOwnable {
		tr.keeper = tr.ownerOfLock(blocker)
	}
	if known.isLock || tr.keeper != nil {
		return Blocked
	}
	return Parked
}

type blockerClass struct {
	class             *core.Class
	isLock, isOwnable bool
}

func (tr *track) ownerOfLock(synchronizer core.Ref) *Identity {
	place := &tr.tally.scratch
	*place = synchronizer
	if *place = tr.readRef(tr.exclusiveOwner, place); *place == core.Null {
		return nil
	}
	id, owners := read(tr.vmView, tr.threadID, place), tr.tally.owners
	who := owners[id]
	if who == nil {
		if len(owners) == maxTracks {
			clear(owners)
		}
		who = new(tr.identify(*place))
		owners[id] = who
	}
	return who
}

func (tr *track) end() {
	tr.who = tr.identify(tr.thread.Object)
	tr.live.Dec()
	tr.ended.Lock()
	defer tr.ended.Unlock()
	tr.ended.value.add(tr)
}

// noteHeld enters the thread in the histories of the monitors that it holds. The world is stopped.
func (tr *track) noteHeld(now int64) {
	t := tr.thread
	for _, record := range t.Locks() {
		if record.Displaced != 0 && record.Object != t.Awaited && tr.markOf(record.Object).State() == heap.Inflated {
			tr.historyOf(record.Object).note(holder{&tr.who, record.Site}, now, 0)
		}
	}
}

// catchUp brings the figures of a live thread up to now. The world is stopped.
func (tr *track) catchUp(now int64) {
	tr.who = tr.identify(tr.thread.Object)
	if stay := tr.advance(max(now, tr.since)); tr.state != Runnable && tr.state != Sleeping {
		tr.tally.threshold = 0
		tr.account(stay, now)
		tr.isCounted = true
	}
}
