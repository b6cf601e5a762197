package threads

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/atomic"
	"pgregory.net/rapid"
)

// activity is what an actor does until it is told otherwise.
type activity int32

const (
	unstarted activity = iota
	computing
	parking
	inIO
	exiting
)

// actor is a thread whose counter only the protocol guards, so the race detector checks the protocol.
type actor struct {
	*Thread
	wanted, doing atomic.Int32
	working       atomic.Bool // it is between two safepoints
	nudge         chan struct{}
	counter       int
}

func newActor(t require.TestingT, r *Registry) *actor {
	return &actor{Thread: newThread(t, r), nudge: make(chan struct{}, 1)}
}

func (a *actor) live() {
	for {
		now := a.wanted.Load()
		a.working.Store(true)
		a.counter++
		a.counter--
		a.working.Store(false)
		a.doing.Store(now)
		switch activity(now) {
		case computing:
			polls := 0
			pollUntil(a.Thread, func() bool { polls++; return polls > 1 })
		case parking:
			_ = a.Park(Never)
		case inIO:
			_ = a.Blocking(func() { <-a.nudge })
		default:
			return
		}
	}
}

func (a *actor) switchTo(next activity) {
	if activity(a.wanted.Swap(int32(next))) == unstarted {
		a.registry.Start(a.Thread, a.live)
	}
	a.Unpark()
	select {
	case a.nudge <- struct{}{}:
	default:
	}
}

func TestHandshakesMatchModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := NewRegistry(Config{Cores: 5})
		defer r.Close()
		var self *Thread
		if rapid.Bool().Draw(t, "from a thread") {
			self = newThread(t, r)
			r.Attach(self)
			defer r.Detach(self)
		}
		actors := []*actor{newActor(t, r), newActor(t, r), newActor(t, r)}
		counts := make(map[*actor]int)
		for _, a := range actors {
			defer a.switchTo(exiting)
		}
		pick := func(t *rapid.T) *actor { return actors[rapid.IntRange(0, len(actors)-1).Draw(t, "actor")] }
		alive := func(a *actor) bool { return activity(a.wanted.Load()) != exiting }
		touch := func(a *actor) { a.counter++; assert.False(t, a.working.Load()) }

		t.Repeat(map[string]func(*rapid.T){
			"switch": func(t *rapid.T) {
				if a, next := pick(t), activity(rapid.IntRange(1, 4).Draw(t, "to")); alive(a) {
					if a.switchTo(next); next == exiting {
						eventually(t, hasEnded(a.Thread))
					}
				}
			},
			"handshake": func(t *rapid.T) {
				a := pick(t)
				require.Equal(t, alive(a), r.Handshake(self, a.Thread, func() { touch(a) }))
				if alive(a) {
					counts[a]++
				}
			},
			"stop": func(t *rapid.T) {
				r.StopTheWorld(self, "test", func(w *World) {
					all := slices.Collect(w.All())
					for _, a := range actors {
						assert.Equal(t, alive(a), slices.Contains(all, a.Thread))
						assert.Equal(t, counts[a], a.counter)
						touch(a)
						counts[a]++
					}
				})
			},
		})
	})
}

func TestThreadsMayShakeHandsWithEachOtherAtOnce(t *testing.T) {
	for _, cores := range []int{1, 2, 4} {
		r := newRegistry(t, Config{Cores: cores})
		const count, rounds = 4, 300
		var all [count]*Thread
		var owned, answered [count]int
		for i := range all {
			all[i] = newThread(t, r)
		}
		for i, self := range all {
			r.Start(self, func() {
				for round := range rounds {
					owned[i]++
					target := (i + round) % count
					if r.Handshake(self, all[target], func() { owned[target]++ }) {
						answered[i]++
					}
					if round%50 == 0 {
						r.StopTheWorld(self, "test", func(*World) { owned[target]++; answered[i]++ })
					}
				}
			})
		}
		require.NoError(t, r.AwaitNonDaemons(nil))
		total := 0
		for i := range all {
			total += owned[i] - answered[i]
		}
		assert.Equal(t, count*rounds, total)
	}
}

func TestWorldStandsStill(t *testing.T) {
	r := newRegistry(t, Config{Cores: 3})
	var inside atomic.Int32
	stops := 0
	stop := func(self *Thread) {
		r.StopTheWorld(self, "test", func(w *World) {
			assert.Zero(t, inside.Load())
			for thread := range w.Recent() {
				assert.Equal(t, claimable, thread.state.Load())
				w.Settle(thread)
			}
			stops++
		})
	}
	var work func(generation int) func(*Thread)
	work = func(generation int) func(*Thread) {
		return func(self *Thread) {
			for _, pause := range []func() error{self.Poll, self.Yield, func() error { return self.Blocking(func() {}) }} {
				inside.Inc()
				_ = stops
				inside.Dec()
				assert.NoError(t, pause())
			}
			stop(self)
			if generation > 1 {
				spawn(t, r, work(generation-1))
			}
		}
	}
	for range 8 {
		spawn(t, r, work(100))
	}
	for range 200 {
		stop(nil)
	}
	require.NoError(t, r.AwaitNonDaemons(nil))
	assert.Equal(t, 8*100+200, stops)
}

func TestSettledThreadsAreSkippedUntilTheyRun(t *testing.T) {
	r := newRegistry(t, Config{Cores: 4})
	settle := func(self *Thread) (recent []*Thread) {
		r.StopTheWorld(self, "test", func(w *World) {
			for thread := range w.Recent() {
				recent = append(recent, thread)
				w.Settle(thread)
			}
			assert.Empty(t, slices.Collect(w.Recent()))
		})
		return recent
	}
	wakes := make(chan struct{}, 1)
	sleeper := spawn(t, r, func(self *Thread) {
		for self.Park(Never) == nil {
			wakes <- struct{}{}
		}
	})
	busy := spawn(t, r, func(self *Thread) { pollUntil(self, never) })
	fresh, self := newThread(t, r), newThread(t, r)
	eventually(t, isSuspended(sleeper))
	r.Run(self, func() {
		assert.ElementsMatch(t, []*Thread{sleeper, busy, fresh, self}, settle(self))
		assert.ElementsMatch(t, []*Thread{busy, self}, settle(self))

		sleeper.Unpark()
		receive(t, wakes)
		eventually(t, isSuspended(sleeper))
		assert.ElementsMatch(t, []*Thread{sleeper, busy, self}, settle(self))

		r.Handshake(self, fresh, func() {})
		assert.ElementsMatch(t, []*Thread{fresh, busy, self}, settle(self))
	})
}

func TestStopperMayNestRequests(t *testing.T) {
	r := newRegistry(t, Config{})
	other, self := spawn(t, r, func(self *Thread) { pollUntil(self, never) }), newThread(t, r)
	var ran []string
	r.Run(self, func() {
		r.StopTheWorld(self, "outer", func(*World) {
			r.StopTheWorld(self, "inner", func(w *World) { ran = append(ran, w.Cause) })
			r.Handshake(self, other, func() { ran = append(ran, "handshake") })
		})
	})
	assert.Equal(t, []string{"inner", "handshake"}, ran)
}
