package heap

import (
	"slices"
	"sync"
	"time"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
)

// pins puts pauses off while native code has the address of an array. Nobody waits to pin: while a pause is
// wanted, the caller is told to make do with a copy, so the wait ends with the pins that there are.
type pins struct {
	lock sync.Mutex
	// holders has a thread once for each of its pins.
	holders []*threads.Thread
	pauses  int
	// released, unless nil, is closed when the last pin goes.
	released chan struct{}
}

// TryPin reports whether no object will move until the running thread t calls [Heap.Unpin].
func (h *Heap) TryPin(t *threads.Thread) bool {
	p := &h.pins
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.pauses == 0 {
		p.holders = append(p.holders, t)
	}
	return p.pauses == 0
}

// Unpin undoes one [Heap.TryPin].
func (h *Heap) Unpin(t *threads.Thread) {
	p := &h.pins
	p.lock.Lock()
	defer p.lock.Unlock()
	if i := slices.Index(p.holders, t); i >= 0 {
		p.holders = slices.Delete(p.holders, i, i+1)
	}
	if len(p.holders) == 0 && p.released != nil {
		close(p.released)
		p.released = nil
	}
}

// countPause counts a pause in or out, and returns what it has to wait for, or nil.
func (p *pins) countPause(t *threads.Thread, n int) (released <-chan struct{}, isOwn bool) {
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.pauses += n; len(p.holders) > 0 && p.released == nil {
		p.released = make(chan struct{})
	}
	return p.released, slices.Contains(p.holders, t)
}

// awaitUnpinned is followed by countPause(t, -1), whatever it returns.
func (h *Heap) awaitUnpinned(t *threads.Thread) (err error) {
	const patience = 10 * time.Millisecond // between looks at whether the VM is closing
	released, isOwn := h.pins.countPause(t, 1)
	if isOwn {
		return core.OutOfMemoryError.Errorf("a collection is needed inside a JNI critical region")
	}
	wait := func() {
		select {
		case <-released:
			released = nil
		case <-time.After(patience):
		}
	}
	for released != nil && err == nil {
		if t != nil {
			err = t.Blocking(wait)
		} else if wait(); released != nil && h.interrupts.Load() >= closing {
			err = threads.ErrAbandoned
		}
	}
	return err
}
