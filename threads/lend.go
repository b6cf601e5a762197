package threads

import (
	"time"

	"go.uber.org/atomic"
)

// Most calls of C are over sooner than a token could change hands. So the thread keeps its token, in the
// state lending, and whoever needs the token or the thread takes it away with one CAS: the stopper of the
// world, the sender of a handshake, or the tick that ends the slice. The thread then returns as if from
// [Thread.Blocking].

const (
	// longCall is about what it costs to pass a token to a thread that sleeps.
	longCall = 20 * time.Microsecond
	// habitLength is for how many short calls a long one is remembered.
	habitLength = 64
)

// Habit remembers that the calls made from some place have been long, so that they make nobody wait for a
// tick. The zero Habit is that of short calls.
type Habit struct{ left atomic.Int32 }

// WaitingHabit returns the habit of calls that are expected to be long.
func WaitingHabit() *Habit {
	h := new(Habit)
	h.left.Store(habitLength)
	return h
}

// Fade counts a call.
func (h *Habit) Fade() {
	if h.left.Load() > 0 {
		h.left.Dec()
	}
}

// Lend makes the thread claimable until [Thread.Reclaim], while it runs foreign code.
func (t *Thread) Lend(h *Habit) {
	// Whoever arms the guard then looks at the state, so one of the two sees the other.
	if t.leave(lending); t.PollRequested() || h.left.Load() > 0 {
		t.registry.dispossess(t)
	}
}

// Reclaim makes the thread run again, and polls.
func (t *Thread) Reclaim(h *Habit) error {
	if !t.state.CompareAndSwap(lending, running) {
		now := t.registry.clock.Nanos()
		if t.comeBack(); now-t.dispossessed > int64(longCall) {
			h.left.Store(habitLength)
		}
	}
	if !t.PollRequested() {
		return nil
	}
	return t.Poll()
}

// Lending is what [Thread.StateWord] holds from [Thread.Lend] until the token is taken or reclaimed.
const Lending = lending

// StateWord is for foreign code to read.
func (t *Thread) StateWord() *atomic.Uint32 { return &t.state }

// Retire is for a thread that can neither go on nor unwind. It never returns.
func (t *Thread) Retire() {
	t.Lend(WaitingHabit())
	select {}
}

func (r *Registry) dispossess(t *Thread) {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.takeLent(t)
}

// summon asks t to poll or, if it is in foreign code, takes its token. It needs the scheduler's lock.
func (t *Thread) summon() {
	t.alert()
	t.registry.takeLent(t)
}

func (r *Registry) takeLent(t *Thread) {
	if t.state.Load() == lending && t.state.CompareAndSwap(lending, claimable) {
		t.dispossessed = r.clock.Nanos()
		r.resume(r.goOutside(t))
	}
}
