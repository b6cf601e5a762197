package threads

import (
	"sync"

	"github.com/weft-jvm/weft/core"
)

// A thread that wakes another and then blocks can leave it its token without the scheduler's lock, so that
// chains of hand-offs on different cores share no cache line. The woken thread waits as the token's heir,
// where only the holder looks for it.
//
// A token takes an heir only if its holder is not busy and has not seen a tick, and only while it is open, which
// requires that
//   - a scout or the slicer is at work, and will close it;
//   - the world is open, and no thread that a timer or I/O has woken is in line.
//
// Closing a token sends those who wait on it to the woken line. Whoever has the scheduler's lock and has closed the
// tokens sees a scheduler in which nothing changes.

// maxHandOffs bounds how many heirs in a row may overtake the threads in line.
const maxHandOffs = 64

// succession is a token's side of this. While the token is open, its holder changes the token and the
// accounts of the two threads under this lock alone.
type succession struct {
	lock     sync.Mutex
	heir     *Thread
	children runQueue // see spawn.go
	isOpen   bool     // changes under the scheduler's lock
}

// UnparkNext is [Thread.Unpark] of another thread, by one that is running and may soon block.
func (t *Thread) UnparkNext(other *Thread) { t.wakeNext(other, permitted) }

// SignalNext is the same for [Thread.Signal].
func (t *Thread) SignalNext(other *Thread) { t.wakeNext(other, signaled) }

func (t *Thread) wakeNext(other *Thread, e event) {
	if !other.mark(e) {
		return
	}
	r, k := t.registry, t.token
	k.lock.Lock()
	isHeir := k.isOpen && k.heir == nil && k.handOffs < maxHandOffs && !k.busy && !k.ticked && !k.expired && other.hasRun
	if isHeir {
		k.heir = other
		prefetch(other, nil, core.SizeOf[Thread](), other.image.start, int(other.image.size))
	}
	if k.lock.Unlock(); isHeir {
		return
	}
	r.lock.Lock()
	granted := r.admit(other, false)
	if !granted {
		r.openToken(k)
	}
	r.lock.Unlock()
	if granted {
		r.resume(other)
	}
}

// bequeath finishes leaving and gives the token to its heir, whom it returns. If it returns nil it has done nothing.
func (t *Thread) bequeath(how attachment, stows bool) *Thread {
	r, k := t.registry, t.token
	k.lock.Lock()
	defer k.lock.Unlock()
	heir := k.heir
	if heir == nil || k.children.first != nil || k.needsPool(stows, heir) {
		return nil
	}
	t.finishLeaving(how, stows)
	t.endTurn(r.stamp())
	t.noteWait()
	t.token, k.heir, k.outlook = nil, nil, outlook{}
	k.handOffs++
	r.install(k, heir, t.changed)
	return heir
}

// needsPool reports whether the token's spare stack does not suffice for a switch.
func (k *token) needsPool(stows bool, next *Thread) bool {
	if k.spare.start != 0 {
		return stows
	}
	return !stows && next.stack.start == 0
}

// The methods below need the scheduler's lock.

// openToken is for k's holder, which has just put a thread in line.
func (r *Registry) openToken(k *token) {
	if !k.isOpen && r.phase == open && r.lastUrgent == nil && !r.abandoning {
		k.isOpen = true
		r.openTokens++
	}
}

// lineUp is for k's holder, or for whoever has k's lock too.
func (r *Registry) lineUp(k *token) {
	if k.heir != nil {
		r.woken.push(k.heir)
		k.heir = nil
	}
	r.lineUpChildren(k)
}

// anyWantsToken is for a holder that is about to give k up. It lines up those who wait on k and, failing all else, the others.
func (r *Registry) anyWantsToken(k *token) bool {
	if r.lineUp(k); !r.anyInLine() {
		r.closeTokens()
	}
	return r.anyInLine()
}

func (r *Registry) closeToken(k *token) {
	if k.isOpen {
		k.lock.Lock()
		r.lineUp(k)
		k.isOpen = false
		k.lock.Unlock()
		r.openTokens--
	}
}

func (r *Registry) closeTokens() {
	for i := 0; r.openTokens > 0; i++ {
		r.closeToken(&r.tokens[i])
	}
}
