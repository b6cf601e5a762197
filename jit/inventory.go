package jit

import (
	"cmp"
	"slices"

	"github.com/weft-jvm/weft/core"
)

// Compilation describes a piece of code, or a request for one, to tools.
type Compilation struct {
	// Method is nil in the zero Compilation.
	Method *core.Method
	// AtLoop says that the code is entered from a running loop.
	AtLoop     bool
	Start, End core.Addr
}

func (u *unit) describe() Compilation { return Compilation{Method: u.method, AtLoop: u.loop != nil} }

func (c *Compiler) describe(v *version) Compilation {
	d := v.describe()
	d.Start, d.End = c.address(v.start), c.address(v.start)+core.Addr(v.size)
	return d
}

// Installed lists the code that has not been invalidated, by address.
func (c *Compiler) Installed() (all []Compilation) {
	c.lock.Lock()
	defer c.lock.Unlock()
	for _, v := range c.versions {
		if !v.record.invalid.Load() {
			all = append(all, c.describe(v))
		}
	}
	slices.SortFunc(all, func(a, b Compilation) int { return cmp.Compare(a.Start, b.Start) })
	return all
}

// ResetCodePeak lowers [Stats.CodePeak] to what the cache holds now.
func (c *Compiler) ResetCodePeak() {
	c.lock.Lock()
	defer c.lock.Unlock()
	c.space.peak = c.space.used
}

// Queued lists what waits for a worker.
func (c *Compiler) Queued() (all []Compilation) {
	c.lock.Lock()
	defer c.lock.Unlock()
	for _, u := range c.queue {
		all = append(all, u.describe())
	}
	return all
}
