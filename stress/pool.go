package stress

import (
	"errors"
	"sync"

	"go.uber.org/atomic"

	"github.com/weft-jvm/weft/stress/sim"
)

// Pool keeps booted VMs from one check to the next, for checks that have the same options and target and
// differ only in what the target's program finds to do. The zero Pool is empty.
type Pool struct {
	lock sync.Mutex
	idle []*sim.Worker
}

// hire returns a worker whose runs end when canceled is set.
func (p *Pool) hire(c *Config, canceled *atomic.Bool) (*sim.Worker, error) {
	p.lock.Lock()
	last := len(p.idle) - 1
	if last < 0 {
		p.lock.Unlock()
		return c.newWorker(canceled)
	}
	defer p.lock.Unlock()
	w := p.idle[last]
	p.idle = p.idle[:last]
	w.Reassign(canceled)
	return w, nil
}

func (p *Pool) dismiss(workers []*sim.Worker) {
	p.lock.Lock()
	defer p.lock.Unlock()
	for i := range workers {
		p.idle = append(p.idle, workers[len(workers)-1-i]) // the first, which is the warmest, is hired first
	}
}

// Close releases the VMs. No check may be using the pool.
func (p *Pool) Close() (err error) {
	for _, w := range p.idle {
		err = errors.Join(err, w.Close())
	}
	p.idle = nil
	return err
}
