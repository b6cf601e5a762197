package monitor

import (
	"time"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/jmm"
	"github.com/weft-jvm/weft/threads"
)

// Front takes over what [Monitors] does for Java code; its methods mean the same. It keeps one lock
// record for each acquisition, as they do. Generated code must then leave out its fast paths.
type Front interface {
	Enter(t *threads.Thread, obj core.Ref) error
	Exit(t *threads.Thread, obj core.Ref) error
	Wait(t *threads.Thread, obj core.Ref, timeout time.Duration) error
	// Notify wakes up to count threads.
	Notify(t *threads.Thread, obj core.Ref, count int) error
	Holds(t *threads.Thread, obj core.Ref) bool
}

// SetFront hands every lock over to f, before any is taken.
func (m *Monitors) SetFront(f Front) { m.front = f }

// HasFront reports whether locks have been handed over, or are observed.
func (m *Monitors) HasFront() bool { return m.front != nil }

// ObserveOrder tells o of each acquisition and release. It is called before any lock is taken.
func (m *Monitors) ObserveOrder(o jmm.Observer) { m.SetFront(ordering{m, o}) }

// ordering is the front that leaves the locking to the real monitors.
type ordering struct {
	real     *Monitors
	observer jmm.Observer
}

func (o ordering) Enter(t *threads.Thread, obj core.Ref) error {
	err := o.real.enter(t, obj)
	if err == nil {
		o.observer.Locked(t, t.Locks()[len(t.Locks())-1].Object)
	}
	return err
}

func (o ordering) Exit(t *threads.Thread, obj core.Ref) error {
	if o.real.holds(t, obj) {
		o.observer.Unlocking(t, obj)
	}
	return o.real.exit(t, obj)
}

func (o ordering) Wait(t *threads.Thread, obj core.Ref, timeout time.Duration) error {
	if !o.real.holds(t, obj) {
		return o.real.wait(t, obj, timeout)
	}
	defer t.ReleaseHandles(t.HandleMark())
	held := t.NewHandle(obj)
	o.observer.Unlocking(t, obj)
	err := o.real.wait(t, obj, timeout)
	if o.real.holds(t, held.Ref()) {
		o.observer.Locked(t, held.Ref())
	}
	return err
}

func (o ordering) Notify(t *threads.Thread, obj core.Ref, count int) error {
	return o.real.notifyWaiters(t, obj, count)
}

func (o ordering) Holds(t *threads.Thread, obj core.Ref) bool { return o.real.holds(t, obj) }
