package jit

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"golang.org/x/arch/x86/x86asm"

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

// errOutdated says that an assumption failed while the code was being made.
var errOutdated = errors.New("an assumption failed meanwhile")

// compile makes and installs a new version of a unit that the caller has claimed.
func (c *Compiler) compile(u *unit) {
	start := time.Now()
	v, err := c.build(u)

	c.lock.Lock()
	defer c.lock.Unlock()
	u.pending = false
	c.stats.Time += time.Since(start)
	switch {
	case err == nil:
		c.stats.Compiled++
		c.stats.LastCompiled = c.describe(v)
		c.logf("%v: %d bytes in %d µs", u, v.size, time.Since(start).Microseconds())
		return
	case errors.Is(err, errOutdated):
		return
	case errors.Is(err, front.ErrUnsuitable) || errors.Is(err, errCacheFull):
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
		_, _ = fmt.Fprintf(c.config.Log, "%7d %s\n", c.registry.Clock().Nanos()/int64(time.Millisecond), fmt.Sprintf(format, args...))
	}
}

// announce needs the compiler's lock.
func (c *Compiler) announce(start uint32, size int, name string) {
	if c.config.PerfMap != nil {
		_, _ = fmt.Fprintf(c.config.PerfMap, "%x %x %s\n", c.address(start), size, name)
	}
}

// build turns a fault of the compiler into an error: the interpreter can always run the method.
func (c *Compiler) build(u *unit) (v *version, err error) {
	var built *front.Result
	defer func() {
		if fault := recover(); fault != nil {
			v, err = nil, fmt.Errorf("%v\n%s", fault, debug.Stack())
		}
		if built != nil {
			c.freeRoots(built, err == nil)
		}
	}()
	built, err = front.Build(c.machine, front.Request{
		Method: u.method, Loop: u.loop, Locks: u.locks, Supports: amd64.Supports,
		Prune: u.versions < prunedVersions && !c.config.Eager,
	})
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
	if v, err = c.place(u, generated); err != nil {
		return nil, err
	}
	if c.config.Listing != "" && strings.Contains(u.String(), c.config.Listing) {
		c.list(f, v)
	}
	v.assumptions = built.Assumptions
	return v, c.install(v, generated.HotSize)
}

// freeRoots frees the roots of the constants that the code, if it is kept, does not use.
func (c *Compiler) freeRoots(built *front.Result, kept bool) {
	unused := built.Roots
	keep := func(root core.Root) { unused = slices.DeleteFunc(unused, func(r core.Root) bool { return r == root }) }
	if kept && len(unused) > 0 {
		stamp := built.Func.NewStamp()
		for _, b := range built.Func.Blocks {
			b.Each(func(v *ssa.Value) {
				v.EachUse(stamp, func(used *ssa.Value) {
					if used.Op == ssa.Object {
						keep(core.Root(used.Aux))
					}
				})
			})
		}
		for _, a := range built.Assumptions {
			keep(a.Site)
			keep(a.Target)
		}
	}
	c.machine.Heap.Inspect(func() {
		for _, root := range unused {
			c.machine.Arena.FreeRoot(root)
		}
	})
}

// place copies code into the cache, and describes its sites.
func (c *Compiler) place(u *unit, generated *amd64.Code) (*version, error) {
	c.lock.Lock()
	start := core.AlignUp(c.cacheUsed, amd64.Alignment)
	fits := start+generated.Size <= len(c.cache)
	if fits {
		c.cacheUsed = start + generated.Size
		c.announce(uint32(start), generated.Size, u.String())
	}
	c.lock.Unlock()
	if !fits {
		return nil, errCacheFull
	}
	generated.Link(c.cache, uint32(start))
	v := &version{unit: u, start: uint32(start), size: generated.Size, record: core.New[record](c.machine.Arena)}
	return v, c.describeSites(v, generated)
}

func (c *Compiler) list(f *ssa.Func, v *version) {
	var text strings.Builder
	for at, bytes := 0, c.cache[v.start:][:v.size]; at < len(bytes); {
		in, err := x86asm.Decode(bytes[at:], 64)
		if err != nil {
			in.Len = 1 // part of a jump table
		}
		fmt.Fprintf(&text, "%6x  %s\n", at, x86asm.IntelSyntax(in, uint64(at), nil))
		at += in.Len
	}
	c.lock.Lock()
	defer c.lock.Unlock()
	c.logf("%v%s", f, &text)
}

// address locates a position in the code cache.
func (c *Compiler) address(position uint32) core.Addr {
	return c.Addr(core.CodeStart) + core.Addr(position)
}
