package threads

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/atomic"
)

func TestNoMoreThreadsRunThanThereAreTokens(t *testing.T) {
	const cores = 3
	r := newRegistry(t, Config{Cores: cores})
	var inside atomic.Int32
	for range 12 {
		spawn(t, r, func(self *Thread) {
			for i := range 300 {
				assert.LessOrEqual(t, inside.Inc(), int32(cores))
				assert.True(t, r.IsRunning(self.ID))
				inside.Dec()
				if i%2 == 0 {
					assert.NoError(t, self.Yield())
				} else {
					assert.NoError(t, self.Blocking(func() { assert.False(t, r.IsRunning(self.ID)) }))
				}
			}
		})
	}
	require.NoError(t, r.AwaitNonDaemons(nil))
	assert.Len(t, r.idle, cores)
}

// nextTick ends the current period, and waits until the threads that it asked to make way have done so.
func nextTick(t *testing.T, r *Registry, clock *manualClock) {
	clock.advance(tickPeriod)
	eventually(t, func() bool {
		r.lock.Lock()
		defer r.lock.Unlock()
		return !r.tokens[0].expired
	})
}

func TestBusyThreadsTakeTurns(t *testing.T) {
	clock := new(manualClock)
	r := newRegistry(t, Config{Cores: 1, Clock: clock})
	for range 3 {
		spawn(t, r, func(self *Thread) { pollUntil(self, never) })
	}
	for range 8 {
		nextTick(t, r, clock)
	}
	turns := make(map[*Thread]int)
	for range 9 {
		nextTick(t, r, clock)
		turns[r.tokens[0].holder.Load()]++
	}
	for _, thread := range r.Snapshot() {
		assert.Equal(t, 3, turns[thread])
	}
}

func TestALoneThreadIsNeverAskedToPoll(t *testing.T) {
	clock := new(manualClock)
	r := newRegistry(t, Config{Cores: 1, Clock: clock})
	thread := newThread(t, r)
	r.Run(thread, func() {
		assert.NoError(t, thread.Yield())
		assert.Empty(t, clock.timers)
		assert.False(t, thread.PollRequested())
	})
}

func TestIOOvertakesBusyThreadsWithoutWaitingForATick(t *testing.T) {
	clock := new(manualClock)
	r := newRegistry(t, Config{Cores: 1, Clock: clock})
	request, reply := make(chan struct{}), make(chan struct{}, 1)
	defer close(request)
	spawn(t, r, func(self *Thread) {
		for self.Blocking(func() { <-request }) == nil {
			select {
			case reply <- struct{}{}:
			default:
			}
		}
	})
	for range 16 {
		spawn(t, r, func(self *Thread) { pollUntil(self, never) })
	}
	for range 16 * 4 {
		nextTick(t, r, clock)
	}
	for range 20 {
		request <- struct{}{}
		receive(t, reply)
	}
}

func TestHandOffsDoNotStarveABusyThread(t *testing.T) {
	r := newRegistry(t, Config{Cores: 1})
	a, b := newThread(t, r), newThread(t, r)
	for self, other := range map[*Thread]*Thread{a: b, b: a} {
		r.Start(self, func() {
			for self.UnparkNext(other); self.Park(Never) == nil && self.Poll() == nil; {
				self.UnparkNext(other)
			}
		})
	}
	done := make(chan struct{})
	spawn(t, r, func(self *Thread) {
		for range 5 {
			assert.NoError(t, self.Yield())
		}
		close(done)
	})
	receive(t, done)
}

func TestSleeperRunsBesideBusyThreads(t *testing.T) {
	r := newRegistry(t, Config{Cores: 2})
	for range 16 {
		spawn(t, r, func(self *Thread) { pollUntil(self, never) })
	}
	done := make(chan struct{})
	spawn(t, r, func(self *Thread) {
		for range 5 {
			assert.NoError(t, self.Sleep(time.Millisecond))
		}
		close(done)
	})
	receive(t, done)
}

func TestAScoutFindsAnIdleCoreForAWokenThread(t *testing.T) {
	r := newRegistry(t, Config{Cores: 3})
	var arrivals atomic.Int32
	const rounds = 50
	var sleepers []*Thread
	for range 2 {
		sleepers = append(sleepers, spawn(t, r, func(self *Thread) {
			for self.Park(Never) == nil {
				arrivals.Inc()
				eventually(t, func() bool { return arrivals.Load()%2 == 0 || self.PollRequested() || !r.IsRunning(3) })
			}
		}))
	}
	waker := newThread(t, r)
	r.Run(waker, func() { // it neither blocks nor polls, so only a scout can help
		for round := range int32(rounds) {
			for _, sleeper := range sleepers {
				eventually(t, isSuspended(sleeper))
			}
			for _, sleeper := range sleepers {
				sleeper.Unpark()
			}
			eventually(t, func() bool { return arrivals.Load() == 2*(round+1) })
		}
	})
	eventually(t, func() bool {
		r.lock.Lock()
		defer r.lock.Unlock()
		return !r.hasScout
	})
}
