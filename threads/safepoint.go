package threads

import (
	"iter"
	"slices"
)

// World is the view of all threads that the stopper of the world has. It is valid only during the call.
type World struct {
	// Cause is the reason that the stopper gave.
	Cause    string
	registry *Registry
}

// StopTheWorld runs fn while no thread is running. It costs O(running threads): the others are not
// told, they merely get no token. fn may wake threads, but must not block, poll or create them.
//
// self is the calling thread, or nil for a plain goroutine. Other stops may come first, but none comes
// between fn and self's next poll. Inside fn, self may stop the world again and shake hands.
func (r *Registry) StopTheWorld(self *Thread, cause string, fn func(*World)) {
	world := &World{Cause: cause, registry: r}
	if self != nil && r.stopper.Load() == self {
		fn(world)
		return
	}
	holdsToken := self.isRunning()
	if holdsToken {
		self.leave(claimable)
		r.lock.Lock()
		r.deactivate(self)
		r.lock.Unlock()
		defer self.enter()
	}
	r.world.Lock()
	defer r.world.Unlock()
	asked := r.stopTime()
	r.halt(self)
	r.stopper.Store(self)
	defer r.reopen(self, holdsToken)
	defer r.announceStop(cause, asked, r.stopTime())
	fn(world)
}

func (r *Registry) halt(self *Thread) {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.phase = stopping
	r.closeTokens()
	for i := range r.tokens {
		if t := r.tokens[i].holder.Load(); t != nil && t != self {
			t.summon()
		}
	}
	for r.active > 0 {
		r.allPaused.Wait()
	}
	r.phase = stopped
}

func (r *Registry) reopen(self *Thread, holdsToken bool) {
	r.stopper.Store(nil)
	r.lock.Lock()
	defer r.lock.Unlock()
	r.phase = open
	r.dropSettled()
	if self != nil && self.state.Load() != ended {
		r.markRecent(self)
	}
	now := r.stamp()
	if holdsToken {
		r.activate(self, now)
	}
	for _, t := range r.paused {
		r.activate(t, now)
		r.markRecent(t)
		r.resume(t)
	}
	r.paused = slices.Delete(r.paused, 0, len(r.paused))
	for len(r.idle) > 0 && r.anyInLine() {
		r.resume(r.grantNext(r.takeIdle(), now))
	}
	r.attendLine()
	r.reopened.Broadcast()
}

// All yields every live thread, oldest first.
func (w *World) All() iter.Seq[*Thread] {
	return func(yield func(*Thread) bool) {
		for t := w.registry.oldest; t != nil && yield(t); {
			t = t.newer
		}
	}
}

// Recent yields the threads that have run or been claimed since they were last settled.
func (w *World) Recent() iter.Seq[*Thread] {
	return func(yield func(*Thread) bool) {
		for _, t := range w.registry.recent {
			if !t.settled && !yield(t) {
				return
			}
		}
	}
}

// Settle leaves t out of [World.Recent] until it next runs. Distinct threads may be settled in parallel.
func (w *World) Settle(t *Thread) { t.settled = t.recentAt != 0 }

// The methods below need the scheduler's lock.

// awaitOpenWorld holds up a plain goroutine that is about to change what a [World] yields. For a
// running thread it returns at once.
func (s *scheduler) awaitOpenWorld() {
	for s.phase == stopped {
		s.reopened.Wait()
	}
}

func (s *scheduler) markRecent(t *Thread) {
	if t.recentAt == 0 {
		s.recent = append(s.recent, t)
		t.recentAt = int32(len(s.recent))
	}
}

func (s *scheduler) unmarkRecent(t *Thread) {
	if t.recentAt == 0 {
		return
	}
	last := len(s.recent) - 1
	moved := s.recent[last]
	s.recent[t.recentAt-1], moved.recentAt = moved, t.recentAt
	s.recent[last] = nil
	s.recent = s.recent[:last]
	t.recentAt, t.settled, t.hasRun = 0, false, false
}

func (s *scheduler) dropSettled() {
	for _, t := range slices.Backward(s.recent) {
		if t.settled {
			s.unmarkRecent(t)
		}
	}
}
