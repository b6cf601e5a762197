package threads

import (
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// patience bounds a wait for something that must happen. It only turns a hang into a failure.
const patience = 30 * time.Second

func newRegistry(t testing.TB, c Config) *Registry {
	r := NewRegistry(c)
	t.Cleanup(r.Close)
	return r
}

func newThread(t require.TestingT, r *Registry) *Thread {
	thread, err := r.NewThread(0, false)
	require.NoError(t, err)
	return thread
}

// spawn starts body as a new thread.
func spawn(t require.TestingT, r *Registry, body func(*Thread)) *Thread {
	thread := newThread(t, r)
	r.Start(thread, func() { body(thread) })
	return thread
}

// pollUntil stands for a Java loop. It also ends when the thread is abandoned.
func pollUntil(t *Thread, done func() bool) {
	for !done() && t.Poll() == nil {
		runtime.Gosched() // the tests may have fewer Ps than tokens
	}
}

func never() bool { return false }

func eventually(t require.TestingT, condition func() bool) {
	for deadline := time.Now().Add(patience); !condition(); runtime.Gosched() {
		require.True(t, time.Now().Before(deadline), "the condition never held")
	}
}

func receive[T any](t require.TestingT, c <-chan T) (value T) {
	select {
	case value = <-c:
	case <-time.After(patience):
		require.Fail(t, "nothing was sent")
	}
	return value
}

func isSuspended(t *Thread) func() bool {
	return func() bool { return t.events.Load()>>awaitedShift != 0 && !t.registry.IsRunning(t.ID) }
}

func hasEnded(t *Thread) func() bool {
	return func() bool { return t.registry.Lookup(t.ID) == nil }
}

// manualClock moves only when a test says so, which also decides when slices end.
type manualClock struct {
	lock   sync.Mutex
	now    time.Duration
	timers []*manualTimer
}

type manualTimer struct {
	clock *manualClock
	due   time.Duration
	fire  func()
}

func (c *manualClock) Nanos() int64 {
	c.lock.Lock()
	defer c.lock.Unlock()
	return int64(c.now) + 1
}

func (c *manualClock) Now() time.Time { return time.Unix(0, c.Nanos()) }

func (c *manualClock) AfterFunc(d time.Duration, fire func()) Timer {
	timer := &manualTimer{clock: c, fire: fire}
	timer.Reset(d)
	return timer
}

func (c *manualClock) advance(d time.Duration) {
	c.lock.Lock()
	c.now += d
	due := slices.DeleteFunc(slices.Clone(c.timers), func(t *manualTimer) bool { return t.due > c.now })
	c.timers = slices.DeleteFunc(c.timers, func(t *manualTimer) bool { return t.due <= c.now })
	c.lock.Unlock()
	for _, timer := range due {
		timer.fire()
	}
}

func (t *manualTimer) Reset(d time.Duration) bool {
	pending := t.Stop()
	t.clock.lock.Lock()
	defer t.clock.lock.Unlock()
	t.due, t.clock.timers = t.clock.now+d, append(t.clock.timers, t)
	return pending
}

func (t *manualTimer) Stop() bool {
	t.clock.lock.Lock()
	defer t.clock.lock.Unlock()
	i := slices.Index(t.clock.timers, t)
	if i >= 0 {
		t.clock.timers = slices.Delete(t.clock.timers, i, i+1)
	}
	return i >= 0
}
