package jit

import (
	"errors"
	"slices"
	"time"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/interp"
	"github.com/weft-jvm/weft/jit/amd64"
	"github.com/weft-jvm/weft/threads"
)

// The code cache holds each version's code, followed by its sites. A version that is no longer entered
// is freed by a sweep that finds no frame of it. When that does not make room, all code is retired, and
// what is still hot is compiled again.

var errCacheFull = errors.New("the code cache is full")

// extent is a range of the code cache.
type extent struct{ start, size int }

// space hands out the code cache. The compiler's lock guards it.
type space struct {
	// free is in order of position, and no two of its extents touch.
	free []extent
	// peak is the highest value of used.
	used, peak int
	// retired is how much of used is waiting for a sweep.
	retired int
}

// sweepAfter is the amount of retired code that is worth stopping the world for.
const sweepAfter = 16 << 20

func (s *space) take(size int) (start int, found bool) {
	i := slices.IndexFunc(s.free, func(e extent) bool { return e.size >= size })
	if i < 0 {
		return 0, false
	}
	start, s.used = s.free[i].start, s.used+size
	s.peak = max(s.peak, s.used)
	if s.free[i] = (extent{start + size, s.free[i].size - size}); s.free[i].size == 0 {
		s.free = slices.Delete(s.free, i, i+1)
	}
	return start, true
}

func (s *space) give(e extent) {
	s.used -= e.size
	i, _ := slices.BinarySearchFunc(s.free, e, func(a, b extent) int { return a.start - b.start })
	if i < len(s.free) && s.free[i].start == e.start+e.size {
		e.size += s.free[i].size
		s.free = slices.Delete(s.free, i, i+1)
	}
	if i > 0 && s.free[i-1].start+s.free[i-1].size == e.start {
		s.free[i-1].size += e.size
	} else {
		s.free = slices.Insert(s.free, i, e)
	}
}

// reserve returns zeroed room in the code cache. The caller holds no run token.
func (c *Compiler) reserve(size int) (extent, error) {
	size = core.AlignUp(size, amd64.Alignment)
	for attempt := 0; ; attempt++ {
		c.lock.Lock()
		start, found := 0, false
		if c.space.retired < sweepAfter || attempt > 0 {
			start, found = c.space.take(size)
		}
		c.lock.Unlock()
		switch {
		case found:
			clear(c.cache[start:][:size])
			return extent{start, size}, nil
		case attempt == 2:
			return extent{}, errCacheFull
		}
		c.sweep(attempt == 1)
	}
}

// sweep frees the retired versions that no thread is in, and retires all versions first if asked.
func (c *Compiler) sweep(retireAll bool) {
	c.registry.StopTheWorld(nil, "Sweep code cache", func(w *threads.World) {
		running := c.running(w)
		c.lock.Lock()
		defer c.lock.Unlock()
		for r, v := range c.versions {
			if retireAll {
				c.retire(v)
			}
			if v.retired && !running[r] && r.pins.Load() == 0 {
				c.forget(v)
			}
		}
		c.space.retired = 0
	})
}

// running finds the versions that have a frame.
func (c *Compiler) running(w *threads.World) map[*record]bool {
	running := map[*record]bool{}
	for t := range w.All() {
		c.markRunning(t, running)
	}
	return running
}

func (c *Compiler) markRunning(t *threads.Thread, running map[*record]bool) {
	for at := t.SP; at != t.StackBase; {
		header := core.At[interp.Frame](at)
		if at += core.Addr(header.Size); header.Type != interp.Compiled {
			continue
		}
		f := c.newest(header)
		for ; f.site != nil; f = c.caller(f) {
			running[f.site.record.Get()] = true
		}
		at = core.AddrOf(f.under())
	}
}

// forget needs the world stopped and the compiler's lock.
func (c *Compiler) forget(v *version) {
	delete(c.versions, v.record)
	for class := range v.dependsOn() {
		c.onClass[class] = slices.DeleteFunc(c.onClass[class], func(other *version) bool { return other == v })
	}
	c.release(v)
	c.stats.Freed++
}

// release frees what a version holds. It needs the compiler's lock, and no collection running.
func (c *Compiler) release(v *version) {
	for _, root := range v.roots {
		c.machine.Arena.FreeRoot(root)
	}
	c.space.give(v.extent)
	c.spareRecords = append(c.spareRecords, v.record)
}

// oftenPeriod is how long code lives under Config.DeoptimizeOften.
const oftenPeriod = 20 * time.Millisecond

// invalidateOften throws all code away, again and again, until the compiler is closed.
func (c *Compiler) invalidateOften() {
	c.lock.Lock()
	defer c.lock.Unlock()
	if c.closed {
		return
	}
	c.working.Go(func() {
		time.Sleep(oftenPeriod)
		c.registry.StopTheWorld(nil, "Deoptimize", func(*threads.World) {
			c.lock.Lock()
			defer c.lock.Unlock()
			for _, v := range c.versions {
				c.invalidate(v)
				v.versions = min(v.versions, prunedVersions-1)
			}
		})
		c.sweep(false)
		c.invalidateOften()
	})
}
