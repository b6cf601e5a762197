package jit

import (
	"cmp"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/interp/code"
	"github.com/weft-jvm/weft/jit/amd64"
	"github.com/weft-jvm/weft/jit/front"
	"github.com/weft-jvm/weft/jit/regalloc"
	"github.com/weft-jvm/weft/jit/ssa"
)

const (
	// maxFrameSize lets a frame that trips the stack limit fit in the reserve.
	maxFrameSize = core.StackReserve / 8
	// prunedVersions is how many times a unit is compiled on trust in its profile.
	prunedVersions = 4
)

// compile makes and installs a new version of a unit that the caller has claimed.
func (c *Compiler) compile(u *unit) {
	c.compiling.RLock()
	defer c.compiling.RUnlock()
	start, reading := time.Now(), c.machine.Heap.ReadRecords()
	defer reading.End()
	c.lock.Lock()
	unwanted := u.unloaded || c.closed
	if c.lock.Unlock(); unwanted {
		return
	}
	v, err := c.build(u, reading)

	c.lock.Lock()
	defer c.lock.Unlock()
	u.pending = false
	c.stats.Time += time.Since(start)
	if err != nil && reading.IsStale() {
		err = front.ErrOutdated
	}
	switch {
	case u.unloaded:
		return
	case err == nil:
		c.stats.Compiled++
		c.stats.LastCompiled = c.describe(v)
		c.stats.LocksRemoved += v.locksRemoved
		c.logf("%v: %d bytes in %d µs%s", u, v.size, time.Since(start).Microseconds(), v.inlining)
		return
	case errors.Is(err, front.ErrOutdated) || errors.Is(err, errCacheFull):
		c.logf("%v: put off: %v", u, err)
		return
	case errors.Is(err, front.ErrUnsuitable):
		c.stats.Refused++
	case c.config.Verify:
		panic(fmt.Errorf("compiling %v: %w", u, err))
	default:
		c.stats.Faulted++
	}
	c.stats.LastFailed = u.describe()
	if u.refused = true; u.loop == nil {
		code.BodyOf(u.method).Uncompilable = true
	}
	c.logf("%v: not compiled: %v", u, err)
}

func (u *unit) String() string {
	if u.loop == nil {
		return u.method.String()
	}
	body := code.BodyOf(u.method)
	return fmt.Sprintf("%v @ %d", u.method, body.BCIs.All()[body.IndexOf(u.loop)])
}

// logf needs the compiler's lock.
func (c *Compiler) logf(format string, args ...any) {
	if c.config.Log != nil {
		_, _ = fmt.Fprintf(c.config.Log, "%7d %s\n", (c.registry.Clock().Nanos()-c.started)/int64(time.Millisecond), fmt.Sprintf(format, args...))
	}
}

// announce needs the compiler's lock.
func (c *Compiler) announce(start uint32, size int, name any) {
	if c.config.PerfMap != nil {
		_, _ = fmt.Fprintf(c.config.PerfMap, "%x %x %v\n", c.address(start), size, name)
	}
}

// build turns a fault of the compiler into an error: the interpreter can always run the method.
func (c *Compiler) build(u *unit, reading core.Reading) (v *version, err error) {
	var built *front.Result
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("%v\n%s", fault, debug.Stack())
		}
		if err != nil {
			c.discard(v, built)
		}
	}()
	var inlining strings.Builder
	request := front.Request{
		Method: u.method, Loop: u.loop, Locks: u.locks, Supports: amd64.Supports, Options: c.options,
		Prune: u.trusting && !c.config.Eager, MathTable: c.shelf.mathTable.Start, Portable: c.config.Portable, Reading: reading,
	}
	if c.config.LogInlining {
		request.Inlining = func(depth int, callee *core.Method, obstacle string) {
			fmt.Fprintf(&inlining, "\n%*s%v: %s", 10+2*depth, "", callee, cmp.Or(obstacle, "inlined"))
		}
	}
	built, err = front.Build(c.machine, request)
	if err != nil {
		return nil, err
	}
	f := built.Func
	if err = f.Optimize(c.config.Verify); err != nil {
		return nil, err
	}
	generated := amd64.Generate(f, regalloc.Allocate(f, amd64.Target), c.stubs, u.loop == nil)
	if generated.FrameSize > maxFrameSize {
		return nil, fmt.Errorf("%w: its frame is too large", front.ErrUnsuitable)
	}
	room, err := c.reserve(generated.Size + sitesSize(f, generated))
	if err != nil {
		return nil, err
	}
	v = c.newVersion(u, room, generated.Size)
	v.assumptions, v.inlining, v.locksRemoved = built.Assumptions, inlining.String(), f.LocksRemoved
	v.translated = built.Translated
	generated.Link(c.cache, v.start)
	if err = c.describeSites(v, generated); err != nil {
		return v, err
	}
	if c.config.Listing != "" && strings.Contains(u.String(), c.config.Listing) {
		c.list(f, v)
	}
	v.roots, v.realms, v.premises, v.hotSize = c.keepUsedRoots(built), built.Realms, built.Premises, generated.HotSize
	return v, c.install(v, reading)
}

func (c *Compiler) newVersion(u *unit, room extent, size int) *version {
	c.lock.Lock()
	defer c.lock.Unlock()
	v := &version{unit: u, extent: room, start: uint32(room.start), size: size}
	if last := len(c.spareRecords) - 1; last >= 0 {
		v.record, c.spareRecords = c.spareRecords[last], c.spareRecords[:last]
		v.record.invalid.Store(false)
	} else {
		v.record = core.New[record](c.machine.Arena)
	}
	c.announce(v.start, size, u)
	return v
}

// discard releases what a compilation that failed has taken.
func (c *Compiler) discard(v *version, built *front.Result) {
	if built != nil {
		c.freeRoots(built.Roots)
	}
	if v != nil {
		c.lock.Lock()
		defer c.lock.Unlock()
		c.space.give(v.extent)
		c.spareRecords = append(c.spareRecords, v.record)
	}
}

// keepUsedRoots frees the roots of the constants that the code does not use, and returns the rest.
func (c *Compiler) keepUsedRoots(built *front.Result) []core.Root {
	if len(built.Roots) == 0 {
		return nil
	}
	used, stamp := map[core.Root]bool{}, built.Func.NewStamp()
	for _, b := range built.Func.Blocks {
		b.Each(func(v *ssa.Value) {
			v.EachUse(stamp, func(value *ssa.Value) {
				if value.Op == ssa.Object {
					used[core.Root(value.Aux)] = true
				}
			})
		})
	}
	for _, a := range built.Assumptions {
		used[a.Site], used[a.Target] = true, true
	}
	c.freeRoots(slices.DeleteFunc(slices.Clone(built.Roots), func(r core.Root) bool { return used[r] }))
	built.Roots = slices.DeleteFunc(built.Roots, func(r core.Root) bool { return !used[r] })
	return built.Roots
}

func (c *Compiler) freeRoots(roots []core.Root) {
	c.machine.Heap.Inspect(func() {
		for _, root := range roots {
			c.machine.Arena.FreeRoot(root)
		}
	})
}

func (c *Compiler) list(f *ssa.Func, v *version) {
	c.lock.Lock()
	defer c.lock.Unlock()
	c.logf("%v%s", f, amd64.Listing(c.cache[v.start:][:v.size]))
}

// address locates a position in the code cache.
func (c *Compiler) address(position uint32) core.Addr {
	return c.Addr(core.CodeStart) + core.Addr(position)
}
