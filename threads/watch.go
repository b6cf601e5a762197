package threads

import "time"

// Watcher follows the status of one thread, for a profile.
type Watcher interface {
	// StatusSet is told of every [Thread.SetStatus], also of one that changes nothing. Calls never
	// overlap. The caller is a running thread: the creator for the first, a notifier for a change from
	// waiting to Blocked, and otherwise the thread itself. It must not block or poll.
	StatusSet(Status)
	// Running tells the thread's own goroutine which run token it now has, from zero to below
	// [Registry.Cores], and at which of [Registry.Ticks] it got it. Until it next polls or blocks no other
	// thread has that token, so what is kept by core needs no lock.
	Running(core int, granted int64)
}

// Watch has each new thread get the Watcher that create returns. It is called before there is a thread.
func (r *Registry) Watch(create func(*Thread) Watcher) { r.newWatcher = create }

// Stop describes a stop of the world.
type Stop struct {
	Cause string
	// Start is when the threads were asked to stop, on the VM's clock.
	Start int64
	// Reaching is how long they took to do so, and Stopped how long the world then stood still.
	Reaching, Stopped time.Duration
}

// OnStop adds a function that is called at the end of each stop of the world, just before the threads
// go on. It is called before there is a thread.
func (r *Registry) OnStop(fn func(Stop)) { r.onStop = append(r.onStop, fn) }

// stopTime reads the clock only if somebody will be told of the stop.
func (r *Registry) stopTime() int64 {
	if len(r.onStop) == 0 {
		return 0
	}
	return r.clock.Nanos()
}

func (r *Registry) announceStop(cause string, asked, reached int64) {
	stop := Stop{cause, asked, time.Duration(reached - asked), time.Duration(r.stopTime() - reached)}
	for _, fn := range r.onStop {
		fn(stop)
	}
}

// Ticks is the registry's age, in a unit that costs less to read than the clock. Two cores' readings may
// differ slightly.
func (r *Registry) Ticks() int64 { return int64(r.stamp() - r.originTicks) }

// NanosPerTick converts [Registry.Ticks].
func (r *Registry) NanosPerTick() float64 { return r.nanosPerTick(r.stamp()) }
