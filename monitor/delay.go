package monitor

import (
	"sync"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/threads"
)

// biasDelay keeps classes from biasing until Config.BiasStartupDelay has passed. Objects made before
// then are never biased.
type biasDelay struct {
	timer threads.Timer
	// allowUnloading is called once the classes are no longer listed.
	allowUnloading func()

	lock    sync.Mutex
	over    bool
	classes []*core.Class
}

func (m *Monitors) delayBiasing(h *heap.Heap) {
	d := &biasDelay{allowUnloading: h.KeepClasses()}
	d.timer = m.registry.Clock().AfterFunc(m.config.BiasStartupDelay, func() {
		d.end(startBiasing)
	})
	m.delay = d
}

// holdsBack makes a new class wait for the end of the delay, unless that has come.
func (d *biasDelay) holdsBack(c *core.Class) bool {
	d.lock.Lock()
	defer d.lock.Unlock()
	if !d.over {
		stopBiasing(c)
		d.classes = append(d.classes, c)
	}
	return !d.over
}

func (d *biasDelay) end(release func(*core.Class)) {
	d.lock.Lock()
	defer d.lock.Unlock()
	for _, c := range d.classes {
		release(c)
	}
	if !d.over {
		d.allowUnloading()
	}
	d.over, d.classes = true, nil
}

// Close ends the work that is done by a timer. It is called before the arena is closed.
func (m *Monitors) Close() {
	if m.delay != nil {
		m.delay.timer.Stop()
		m.delay.end(func(*core.Class) {})
	}
}
