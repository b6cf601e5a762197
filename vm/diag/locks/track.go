package locks

import (
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/monitor"
	"github.com/weft-jvm/weft/threads"
)

// track follows one thread. It implements [threads.Watcher].
type track struct {
	*profile
	thread *threads.Thread
	// who is filled in when the thread ends, and for each report.
	who Identity

	status threads.Status
	state  State
	since  int64
	// site is where the thread last entered, waited or parked.
	site core.LockSite
	// uncounted is its time there, until it runs again and has a tally to add that to.
	uncounted struct{ blocked, waiting delay }
	// queue is set while it is blocked on a monitor, and keeper while it is parked for a lock.
	queue  *queue
	keeper *Identity

	timeline     timeline
	blockedTicks int64
}

func trackOf(t *threads.Thread) *track { return t.Watcher.(*track) }

func (tr *track) tally() *tally { return tr.tallies[tr.thread.Core()] }

func (tr *track) entering(obj core.Ref) core.LockSite {
	tr.site = tr.siteOf(tr.thread, entering, obj)
	return tr.site
}

func (tr *track) entered(record *core.LockRecord, form monitor.Form) {
	ty := tr.tally()
	ty.at(record.Site).acquisitions[form]++
	if record.Displaced == monitor.OwnsMonitor {
		tr.queueOf(record.Object).pass(holder{&tr.who, record.Site}, ty, tr.now)
	}
}

func (tr *track) queueOf(inflated core.Ref) *queue { return tr.queues.of(tr.markOf(inflated)) }

func (tr *track) claim(record core.LockRecord) {
	tr.queueOf(record.Object).claim(holder{&tr.who, record.Site})
}

func (tr *track) spun(won bool, pauses int) {
	spins := &tr.tally().at(tr.site).spins
	if spins.Pauses += int64(pauses); won {
		spins.Won++
	} else {
		spins.Lost++
	}
}

// StatusSet implements [threads.Watcher].
func (tr *track) StatusSet(status threads.Status) {
	if status == tr.status {
		return
	}
	t, now, previous := tr.thread, max(tr.now(), tr.since), tr.status
	if previous != threads.New {
		tr.advance(now)
	}
	tr.status, tr.since = status, now
	switch status {
	case threads.Runnable:
		if previous != threads.New {
			tr.resume(previous, now)
		}
		tr.state = Runnable
	case threads.Blocked:
		tr.state, tr.queue = Blocked, tr.queueOf(t.Awaited)
		tr.uncounted.blocked.count++
		tr.queue.join(tr.site, now)
	case threads.Waiting, threads.TimedWaiting:
		tr.state, tr.site = Waiting, tr.siteOf(t, waiting, t.Awaited)
		tr.uncounted.waiting.count++
	case threads.Parked, threads.TimedParked:
		tr.park()
	case threads.Terminated:
		tr.end()
	default:
		tr.state = Sleeping
	}
}

// advance accounts for the time up to now.
func (tr *track) advance(now int64) {
	tr.timeline.add(tr.state, tr.since, now)
	switch spent := now - tr.since; tr.state {
	case Blocked:
		tr.uncounted.blocked.ticks += spent
		tr.blockedTicks += spent
	case Waiting, Parked:
		tr.uncounted.waiting.ticks += spent
	default:
	}
	tr.since = now
}

// flush hands over what is uncounted.
func (tr *track) flush(ty *tally) {
	if tr.state == Runnable || tr.state == Sleeping {
		return
	}
	c := ty.at(tr.site)
	c.blocked.add(tr.uncounted.blocked)
	c.waiting.add(tr.uncounted.waiting)
	if tr.state == Blocked && tr.queue == nil {
		c.charge(holder{who: tr.keeper}, tr.uncounted.blocked.ticks)
	}
	tr.uncounted.blocked, tr.uncounted.waiting = delay{}, delay{}
}

func (tr *track) resume(previous threads.Status, now int64) {
	ty := tr.tally()
	tr.flush(ty)
	if tr.state != Waiting && previous != threads.Blocked {
		return
	}
	// The thread has the monitor. After a wait, it holds it on behalf of its outermost record.
	me := holder{&tr.who, tr.site}
	for _, record := range tr.thread.Locks() {
		if record.Object == tr.thread.Awaited {
			me.site = record.Site
			break
		}
	}
	if tr.queue == nil {
		tr.queueOf(tr.thread.Awaited).pass(me, ty, tr.now)
		return
	}
	tr.queue.leave(tr.site, me, ty, now)
	tr.queue = nil
}

// park tells a thread that waits for a lock from one that waits for an event.
func (tr *track) park() {
	t, blocker := tr.thread, core.Null
	if t.Object != core.Null {
		blocker = read(tr.vmView, tr.parkBlocker, &t.Object)
	}
	tr.site, tr.keeper = tr.siteOf(t, parking, blocker), nil
	if blocker != core.Null && tr.isLock(blocker) {
		tr.state = Blocked
		tr.uncounted.blocked.count++
	} else {
		tr.state = Parked
		tr.uncounted.waiting.count++
	}
}

// isLock reports whether a blocker is one of the JDK's locks or has an owner, and sets keeper to that.
func (tr *track) isLock(blocker core.Ref) bool {
	class := tr.memory.ClassOf(blocker)
	// Every ownable synchronizer has AbstractOwnableSynchronizer right below Object.
	if top := class.Display[1]; top != 0 && tr.memory.Class(top).Name.Get().String() == loader.OwnableName {
		tr.keeper = tr.ownerOfLock(blocker)
	}
	name := class.Name.Get().String()
	return tr.keeper != nil || strings.HasPrefix(name, locksPackage+"Reentrant") || name == locksPackage+"StampedLock"
}

func (tr *track) ownerOfLock(synchronizer core.Ref) *Identity {
	owner := read(tr.vmView, tr.exclusiveOwner, &synchronizer)
	if owner == core.Null {
		return nil
	}
	id, owners := read(tr.vmView, tr.threadID, &owner), tr.tally().owners
	who := owners[id]
	if who == nil {
		if len(owners) == maxTracks {
			clear(owners)
		}
		who = new(tr.identify(owner))
		owners[id] = who
	}
	return who
}

// end retires the track. The thread gets a new one, since it may come back under another name.
func (tr *track) end() {
	t := tr.thread
	tr.who = tr.identify(t.Object)
	t.Watcher = &track{profile: tr.profile, thread: t}
	tr.ended.Lock()
	defer tr.ended.Unlock()
	tr.ended.value.add(tr)
}

// catchUp brings the figures of a live thread up to now. The world is stopped.
func (tr *track) catchUp(ty *tally, now int64) {
	tr.who = tr.identify(tr.thread.Object)
	tr.advance(max(now, tr.since))
	tr.flush(ty)
	for _, record := range tr.thread.Locks() {
		if record.Displaced != 0 && record.Displaced != monitor.OwnsMonitor && tr.markOf(record.Object).State() == heap.Inflated {
			tr.claim(record)
		}
	}
}
