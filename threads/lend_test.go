package threads

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"go.uber.org/atomic"
)

// lender is a thread that stays in foreign code until it is let go.
type lender struct {
	*Thread
	letGo  chan struct{}
	result chan error
}

func startLender(t *testing.T, r *Registry, h *Habit) lender {
	l, away := lender{letGo: make(chan struct{}), result: make(chan error, 1)}, make(chan struct{})
	l.Thread = newThread(t, r)
	r.Start(l.Thread, func() {
		l.Lend(h)
		close(away)
		<-l.letGo
		l.result <- l.Reclaim(h)
	})
	receive(t, away)
	return l
}

func TestLentTokenGoesToWhoeverNeedsIt(t *testing.T) {
	for name, need := range map[string]func(*Registry, *manualClock, *Thread){
		"a safepoint": func(r *Registry, _ *manualClock, _ *Thread) { r.StopTheWorld(nil, "test", func(*World) {}) },
		"a handshake": func(r *Registry, _ *manualClock, away *Thread) { r.Handshake(nil, away, func() {}) },
		"a thread in line": func(r *Registry, clock *manualClock, _ *Thread) {
			other := spawn(t, r, func(*Thread) {})
			eventually(t, func() bool { clock.advance(tickPeriod); return hasEnded(other)() })
		},
	} {
		t.Run(name, func(t *testing.T) {
			clock, habit := new(manualClock), new(Habit)
			r := newRegistry(t, Config{Cores: 1, Clock: clock})
			l := startLender(t, r, habit)
			assert.True(t, r.IsRunning(l.ID))
			need(r, clock, l.Thread)
			assert.False(t, r.IsRunning(l.ID))
			clock.advance(2 * longCall)
			close(l.letGo)
			assert.NoError(t, receive(t, l.result))

			next := startLender(t, r, habit)
			assert.False(t, r.IsRunning(next.ID), "a call that is expected to be long kept its token")
			next.Abandon()
			close(next.letGo)
			assert.ErrorIs(t, receive(t, next.result), ErrAbandoned)
		})
	}
}

// Only the protocol guards the counters, so the race detector checks it.
func TestLendersStandStillWithTheWorld(t *testing.T) {
	r := newRegistry(t, Config{Cores: 2})
	var counters [4]int
	var all []*Thread
	var done atomic.Bool
	for i := range counters {
		all = append(all, spawn(t, r, func(self *Thread) {
			for habit := new(Habit); !done.Load(); habit.Fade() {
				counters[i]++
				runtime.Gosched()
				counters[i]--
				self.Lend(habit)
				assert.NoError(t, self.Reclaim(habit))
			}
		}))
	}
	for i := range 400 {
		r.StopTheWorld(nil, "test", func(*World) { assert.Zero(t, counters) })
		r.Handshake(nil, all[i%len(all)], func() { assert.Zero(t, counters[i%len(all)]) })
	}
	done.Store(true)
	assert.NoError(t, r.AwaitNonDaemons(nil))
}
