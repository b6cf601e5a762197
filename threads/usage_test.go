package threads

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft-jvm/weft/core"
)

func TestUsageChargesOnlyRunning(t *testing.T) {
	clock := new(manualClock)
	r := newRegistry(t, Config{Cores: 2, Clock: clock})
	self, sleeper := newThread(t, r), spawn(t, r, func(self *Thread) { _ = self.Park(Never) })
	eventually(t, isSuspended(sleeper))
	r.Run(self, func() {
		clock.advance(1 * time.Second)
		require.NoError(t, self.Blocking(func() { clock.advance(2 * time.Second) }))
		r.StopTheWorld(self, "test", func(*World) { clock.advance(4 * time.Second) })
		clock.advance(8 * time.Second)
		assert.Equal(t, []Usage{
			{CPU: 9 * time.Second, Elapsed: 15 * time.Second},
			{Elapsed: 15 * time.Second, Waiting: 15 * time.Second},
		}, r.Usage(self, sleeper))
	})
	assert.Equal(t, Census{Started: 2, Peak: 2}, r.Census())
	r.ResetPeak()
	assert.Equal(t, Census{Started: 2, Peak: 1}, r.Census())
}

func TestWaitOutlastsIdleWakes(t *testing.T) {
	for name, begin := range map[string]func(*Thread){
		"monitor": func(self *Thread) { self.SetStatus(Blocked) },
		"class":   func(self *Thread) { self.AwaitClass(new(core.Class)) },
	} {
		clock := new(manualClock)
		r := newRegistry(t, Config{Clock: clock})
		waiter := spawn(t, r, func(self *Thread) {
			for begin(self); self.AwaitSignal() == nil; {
			}
		})
		for range 3 {
			eventually(t, isSuspended(waiter))
			clock.advance(time.Second)
			waiter.Signal()
		}
		eventually(t, isSuspended(waiter))
		assert.Equal(t, 3*time.Second, r.Usage(waiter)[0].Waiting, name)
	}
}

func TestSuspensionSaysWhatCanWake(t *testing.T) {
	r := newRegistry(t, Config{})
	for want, wait := range map[Suspension]func(*Thread){
		ForThreads: func(self *Thread) { _ = self.Park(Never) },
		ForTime:    func(self *Thread) { _ = self.Sleep(time.Hour) },
		ForIO:      func(self *Thread) { _ = self.AwaitIO(Never) },
	} {
		waiter := spawn(t, r, wait)
		eventually(t, isSuspended(waiter))
		assert.Equal(t, want, waiter.Suspension())
	}
}

func TestContentionIsCountedAlwaysAndTimedOnRequest(t *testing.T) {
	clock := new(manualClock)
	r := newRegistry(t, Config{Clock: clock})
	self := newThread(t, r)
	spend := func(s Status, d time.Duration) {
		self.SetStatus(s)
		clock.advance(d)
	}
	r.Run(self, func() {
		spend(Parked, 1)
		r.TimeContention(true)
		spend(Waiting, 2)
		spend(Blocked, 4)
		spend(Runnable, 8)
		spend(Blocked, 16)
		spend(Blocked, 32)
		assert.Equal(t, Contention{Blocks: 2, Waits: 2, Blocked: 52, Waited: 2}, self.Contention())
	})
}

// A thread that sleeps in Go keeps its token, as one does whose core the kernel has given away.
func TestCPUTimeStaysWithinTheProcess(t *testing.T) {
	r := newRegistry(t, Config{})
	self := newThread(t, r)
	r.Run(self, func() {
		before := processTime()
		r.processTime = before
		time.Sleep(2 * shareWindow)
		usage := r.Usage(self)[0]
		assert.LessOrEqual(t, usage.CPU, processTime()-before+time.Microsecond) // for rounding
		assert.Greater(t, usage.Elapsed, shareWindow)
	})
}
