package threads

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/atomic"
	"pgregory.net/rapid"
)

// startRally starts two threads that wake each other for ever, and calls turn in each before it does so.
func startRally(t *testing.T, r *Registry, turn func(self *Thread)) {
	a, b := newThread(t, r), newThread(t, r)
	for self, other := range map[*Thread]*Thread{a: b, b: a} {
		r.Start(self, func() {
			for self.Park(Never) == nil {
				turn(self)
				self.UnparkNext(other)
			}
		})
		eventually(t, isSuspended(self))
	}
	a.Unpark()
}

func TestHeirsOvertakeTheLineOnlySoOften(t *testing.T) {
	const wakeAt = 10
	for name, c := range map[string]struct {
		event       event
		least, most int32
	}{"by a thread": {permitted, 2, maxHandOffs + 1}, "by I/O": {ioReady, 0, 0}} {
		t.Run(name, func(t *testing.T) {
			r := newRegistry(t, Config{Cores: 1, Clock: new(manualClock)}) // which never ticks
			var turns atomic.Int32
			overtaken := make(chan int32)
			third := spawn(t, r, func(self *Thread) {
				assert.NoError(t, self.await(c.event, Never))
				overtaken <- turns.Load() - wakeAt
			})
			eventually(t, isSuspended(third))
			startRally(t, r, func(*Thread) {
				if turns.Inc() == wakeAt {
					third.post(c.event)
				}
			})
			count := receive(t, overtaken)
			assert.GreaterOrEqual(t, count, c.least)
			assert.LessOrEqual(t, count, c.most)
		})
	}
}

func TestAnHeirRunsAlthoughItsWakerNeverBlocks(t *testing.T) {
	for cores := 1; cores <= 2; cores++ {
		r := newRegistry(t, Config{Cores: cores})
		var arrivals atomic.Int32
		var sleepers []*Thread
		for range 2 {
			sleepers = append(sleepers, spawn(t, r, func(self *Thread) {
				for self.Park(Never) == nil {
					arrivals.Inc()
				}
			}))
		}
		for round := range int32(10) {
			for _, sleeper := range sleepers {
				eventually(t, isSuspended(sleeper))
			}
			spawn(t, r, func(self *Thread) {
				self.UnparkNext(sleepers[0]) // which opens the token
				self.UnparkNext(sleepers[1])
				pollUntil(self, func() bool { return arrivals.Load() >= 2*(round+1) })
			})
			eventually(t, func() bool { return arrivals.Load() == 2*(round+1) })
		}
	}
}

func TestAScoutThatFindsNoIdleTokenLeavesAnHeirToTheSlicer(t *testing.T) {
	r := newRegistry(t, Config{Cores: 1, Clock: new(manualClock)})
	sleeper := spawn(t, r, func(self *Thread) { _ = self.Park(Never) })
	eventually(t, isSuspended(sleeper))
	self := newThread(t, r)
	r.Run(self, func() {
		r.lock.Lock()
		r.hasScout = true // as if a timer had just taken the token that it was sent for
		r.openToken(self.token)
		r.lock.Unlock()
		self.UnparkNext(sleeper)
		assert.Same(t, sleeper, self.token.heir)
		assert.False(t, r.slicing)

		assert.Nil(t, r.scout())
		assert.True(t, r.slicing)
	})
}

func TestNoHandOffIsLost(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := NewRegistry(Config{Cores: rapid.IntRange(1, 4).Draw(t, "cores")})
		defer r.Close()
		r.isCrowded.Store(rapid.Bool().Draw(t, "stows"))
		const laps = 40
		size, patient := rapid.IntRange(2, 9).Draw(t, "threads"), rapid.Bool().Draw(t, "patient")
		ring, held := make([]*Thread, size), make([]atomic.Int32, size)
		for i := range ring {
			var err error
			ring[i], err = r.NewTaskThread(0, false)
			require.NoError(t, err)
		}
		for _, i := range rapid.SliceOfN(rapid.IntRange(0, size-1), 1, 4).Draw(t, "batons") {
			held[i].Inc()
		}
		var passes, inside atomic.Int32
		for i, thread := range ring {
			left := laps
			r.StartTask(thread, looping(func(self *Thread) (bool, error) {
				assert.LessOrEqual(t, int(inside.Inc()), r.Cores())
				defer inside.Dec()
				if held[i].Load() > 0 {
					held[i].Dec()
					held[(i+1)%size].Inc()
					self.UnparkNext(ring[(i+1)%size])
					passes.Inc()
					left--
					return left > 0, nil
				} else if patient {
					return true, self.BeginPark(Never)
				}
				return true, self.BeginPark(r.After(time.Microsecond))
			}))
		}
		eventually(t, func() bool {
			r.Usage(ring...)
			r.StopTheWorld(nil, "check", func(w *World) {
				assert.Zero(t, inside.Load())
				for thread := range w.Recent() {
					w.Settle(thread)
				}
			})
			time.Sleep(50 * time.Microsecond)
			return int(passes.Load()) == laps*size
		})
	})
}
