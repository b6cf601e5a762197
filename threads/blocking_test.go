package threads

import (
	"math"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/atomic"
	"pgregory.net/rapid"
)

const sleepInterrupted = "java.lang.InterruptedException: sleep interrupted"

// TestParkAndSleepMatchModel drives one thread through waits on a manual clock. The model is the
// permit, the interrupt flag and what the thread is blocked in.
func TestParkAndSleepMatchModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		clock := new(manualClock)
		r := NewRegistry(Config{Clock: clock})
		defer r.Close()
		calls, results := make(chan func() error), make(chan error, 1)
		defer close(calls)
		thread := spawn(t, r, func(self *Thread) {
			var call func() error
			for self.Blocking(func() { call = <-calls }) == nil && call != nil {
				results <- call()
			}
		})

		var permit, flag bool
		var left time.Duration
		status := Runnable
		// resolve works out whether the call in progress returns, and checks that it does just that.
		resolve := func(t *rapid.T) {
			switch parked := status == Parked || status == TimedParked; {
			case status == Runnable:
				return
			case status == Sleeping && flag:
				require.EqualError(t, receive(t, results), sleepInterrupted)
				flag = false
			case parked && (permit || flag) || status != Parked && left <= 0:
				require.NoError(t, receive(t, results))
				permit = permit && !parked
			default:
				eventually(t, isSuspended(thread))
				require.Equal(t, status, thread.Status())
				require.Empty(t, results)
				return
			}
			status = Runnable
			require.Equal(t, Runnable, thread.Status())
		}
		begin := func(in Status, call func(time.Duration) error) func(*rapid.T) {
			return func(t *rapid.T) {
				if status == Runnable {
					d := time.Duration(rapid.IntRange(0, 3).Draw(t, "seconds")) * time.Second
					status, left = in, d
					calls <- func() error { return call(d) }
				}
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"park":       begin(Parked, func(time.Duration) error { return thread.Park(Never) }),
			"timed park": begin(TimedParked, func(d time.Duration) error { return thread.Park(r.After(d)) }),
			"sleep":      begin(Sleeping, thread.Sleep),
			"unpark":     func(*rapid.T) { thread.Unpark(); permit = true },
			"interrupt":  func(*rapid.T) { thread.Interrupt(); permit, flag = true, true },
			"signal":     func(*rapid.T) { thread.Signal() },
			"tick":       func(*rapid.T) { clock.advance(time.Second); left -= time.Second },
			"":           resolve,
		})
	})
}

func TestLongTimeoutsDoNotOverflow(t *testing.T) {
	r := newRegistry(t, Config{})
	assert.Equal(t, Never-1, r.After(Millis(math.MaxInt64)))
	assert.False(t, r.Expired(r.After(math.MaxInt64)))
	assert.True(t, r.Expired(r.After(Millis(math.MinInt64))))
	assert.Equal(t, 3*time.Millisecond, Millis(3))

	thread := newThread(t, r)
	r.Run(thread, func() { assert.NoError(t, thread.Park(r.After(math.MinInt64))) })
}

type recordingPeer struct {
	flag     atomic.Bool
	statuses []Status
}

func (p *recordingPeer) Interrupted(_ *Thread, clear bool) bool {
	if clear {
		return p.flag.Swap(false)
	}
	return p.flag.Load()
}

func (p *recordingPeer) SetStatus(_ *Thread, s Status) { p.statuses = append(p.statuses, s) }

func TestPeerHoldsTheFlagAndSeesTheStatus(t *testing.T) {
	r, peer := newRegistry(t, Config{}), new(recordingPeer)
	r.SetPeer(peer)
	thread := newThread(t, r)
	thread.Object = 1
	r.Run(thread, func() {
		thread.Interrupt() // Java has cleared the flag since
		assert.NoError(t, thread.Sleep(time.Millisecond))
		peer.flag.Store(true)
		assert.EqualError(t, thread.Sleep(time.Hour), sleepInterrupted)
	})
	assert.False(t, peer.flag.Load())
	assert.Equal(t, []Status{Sleeping, Runnable, Sleeping, Runnable}, peer.statuses)
	assert.Equal(t, "TIMED_WAITING", Sleeping.String())
}

// passRound sends a token laps times round a ring of threads by park and unpark.
func passRound(t require.TestingT, r *Registry, size, laps int) (passes int) {
	ring, holding := make([]*Thread, size), make([]atomic.Bool, size)
	for i := range ring {
		ring[i] = newThread(t, r)
	}
	holding[0].Store(true)
	for i, thread := range ring {
		r.Start(thread, func() {
			for range laps {
				for !holding[i].Swap(false) {
					if thread.Park(Never) != nil {
						return
					}
				}
				passes++
				holding[(i+1)%size].Store(true)
				thread.UnparkNext(ring[(i+1)%size])
			}
		})
	}
	require.NoError(t, r.AwaitNonDaemons(nil))
	return passes
}

func TestNoUnparkIsLost(t *testing.T) {
	for _, cores := range []int{1, 2, 8} {
		assert.Equal(t, 2*5000, passRound(t, newRegistry(t, Config{Cores: cores}), 2, 5000))
		assert.Equal(t, 50*100, passRound(t, newRegistry(t, Config{Cores: cores}), 50, 100))
	}
}

func TestBlockingAllocatesNothing(t *testing.T) {
	r := newRegistry(t, Config{Cores: 1, Clock: newSystemClock()})
	self := newThread(t, r)
	partner := spawn(t, r, func(partner *Thread) {
		for partner.Park(Never) == nil {
			self.Unpark()
		}
	})
	r.Run(self, func() {
		assert.Zero(t, testing.AllocsPerRun(500, func() {
			partner.Unpark()
			_, _ = self.Park(r.After(time.Hour)), self.Blocking(func() {})
		}))
	})
}

func TestConditionWakesEveryWaiter(t *testing.T) {
	r := newRegistry(t, Config{})
	var guard sync.Mutex
	var changed Condition
	turn := 0
	for i := 19; i >= 0; i-- {
		spawn(t, r, func(self *Thread) {
			self.Interrupt()
			guard.Lock()
			defer guard.Unlock()
			for turn != i {
				assert.NoError(t, changed.Wait(self, &guard))
			}
			turn++
			changed.Broadcast()
		})
	}
	require.NoError(t, r.AwaitNonDaemons(nil))
	assert.Equal(t, 20, turn)
}

func TestReadyIOEndsAWaitEvenIfItComesFirst(t *testing.T) {
	r := newRegistry(t, Config{})
	woken := make(chan error, 2)
	thread := spawn(t, r, func(self *Thread) {
		self.ReadyIO()
		woken <- self.AwaitIO(Never)
		woken <- self.AwaitIO(Never)
	})
	assert.NoError(t, receive(t, woken))
	thread.ReadyIO()
	assert.NoError(t, receive(t, woken))
}

func TestCloseAbandonsEveryKindOfWait(t *testing.T) {
	r := NewRegistry(Config{Cores: 2})
	var guard sync.Mutex
	waits := []func(*Thread) error{
		func(self *Thread) error { return self.Park(Never) },
		func(self *Thread) error { return self.Sleep(time.Hour) },
		func(self *Thread) error { pollUntil(self, never); return self.Poll() },
		func(self *Thread) error { return r.AwaitNonDaemons(self) },
		func(self *Thread) error { return self.AwaitIO(Never) },
		func(self *Thread) error {
			guard.Lock()
			defer guard.Unlock()
			return new(Condition).Wait(self, &guard)
		},
	}
	began, results := make(chan struct{}), make(chan error, len(waits))
	for _, wait := range waits {
		spawn(t, r, func(self *Thread) { began <- struct{}{}; results <- wait(self) })
		receive(t, began)
	}
	stuck := make(chan struct{})
	defer close(stuck)
	spawn(t, r, func(self *Thread) {
		_ = self.Blocking(func() { began <- struct{}{}; <-stuck })
		t.Error("a thread ran after its stack was freed")
	})
	receive(t, began)

	r.Close()
	for range waits {
		assert.ErrorIs(t, receive(t, results), ErrAbandoned)
	}
	_, err := r.NewThread(0, false)
	assert.ErrorIs(t, err, ErrAbandoned)
}

func TestOnlyNonDaemonsAreAwaited(t *testing.T) {
	r := newRegistry(t, Config{Cores: 1})
	ends := 0
	r.AtEnd(func(*Thread) { ends++ })
	daemon, err := r.NewThread(0, true)
	require.NoError(t, err)
	r.Start(daemon, func() { _ = daemon.Park(Never) })
	main := newThread(t, r)
	r.Run(main, func() {
		for range 100 {
			spawn(t, r, func(self *Thread) { assert.NoError(t, self.Yield()) })
		}
		assert.NoError(t, r.AwaitNonDaemons(main))
		assert.Equal(t, 100, ends)
		assert.Equal(t, []*Thread{daemon, main}, r.Snapshot())
	})
}
