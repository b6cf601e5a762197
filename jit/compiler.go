// Package jit compiles hot methods to machine code, and runs that code on behalf of the interpreter.
//
// A method goes through package front (SSA, with inlining and speculation), ssa (the passes), regalloc
// and amd64. This package decides what to compile and when, keeps the code and its metadata, serves the
// code's slow paths, and turns compiled frames back into interpreted ones.
//
// Invariants:
//   - Code is entered only while its assumptions hold. Once one fails, and before any thread can
//     observe that, each of the code's frames is set to deoptimise when control returns to it.
//   - Only the newest frame is ever deoptimised, so no frame moves under another.
//   - Compiler.lock is never held across a safepoint.
package jit

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/panjf2000/ants/v2"
	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
	bc "github.com/weft-jvm/weft/core/bytecode"
	"github.com/weft-jvm/weft/interp"
	"github.com/weft-jvm/weft/interp/code"
	"github.com/weft-jvm/weft/jit/amd64"
	"github.com/weft-jvm/weft/jit/ssa"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/monitor"
	"github.com/weft-jvm/weft/threads"
)

// Available reports whether this build can compile for the processor that it runs on.
const Available = amd64.Available

// DefaultThreshold is the number of calls after which a method with no loops is compiled.
const DefaultThreshold = 1500

// Config is what the user can ask of the compiler. The zero value is the default.
type Config struct {
	// Eager compiles each method before it first runs, on the thread that calls it.
	Eager bool
	// Foreground makes a thread wait for the code that it has asked for.
	Foreground bool
	// Threshold replaces DefaultThreshold.
	Threshold int
	// HalfLife, unless zero, is the time after which a method's counts are halved, so that one which is
	// only ever called now and then is not compiled.
	HalfLife time.Duration
	// Quick leaves out the inlining and the passes that only hot code repays.
	Quick bool
	// KeepObjects and KeepLocks forbid the removal of allocations and of locks.
	KeepObjects, KeepLocks bool
	// CacheSize, unless zero, bounds the code cache below [core.CodeSize].
	CacheSize int
	// DeoptimizeOften throws all code away many times a second, to expose faults in weft.
	DeoptimizeOften bool
	// Portable keeps what [Compiler.Shelve] needs.
	Portable bool
	// Verify checks the graph after every pass, and makes a fault in the compiler end the VM.
	Verify bool
	// Log, unless nil, gets a line for each compilation and invalidation.
	Log io.Writer
	// LogInlining adds each call, and whether it was inlined.
	LogInlining bool
	// Listing, unless empty, adds to the log the graph and the code of each method whose name contains it.
	Listing string
	// PerfMap, unless nil, gets the address of each method in the format that Linux's perf reads.
	PerfMap io.Writer
}

func (c Config) cacheSize() int { return cmp.Or(c.CacheSize, core.CodeSize) }

// Compiler is the compiler of one VM.
type Compiler struct {
	core.Memory
	machine  *interp.Machine
	registry *threads.Registry
	config   Config
	fuel     int32
	options  ssa.Options
	started  int64 // on the VM's clock
	// omitsRecords is set if compiled code keeps no lock record for a biased object.
	omitsRecords bool

	cache []byte
	stubs *amd64.Stubs
	// stubsEnd is where the code of methods begins.
	stubsEnd int
	shelf    *shelf
	// returned is the return address that ends a segment.
	returned core.Addr

	workers *ants.Pool
	working sync.WaitGroup
	// compiling is held for reading by each compilation.
	compiling sync.RWMutex

	lock         sync.Mutex
	space        space
	spareRecords []*record
	units        map[unitKey]*unit
	queue        []*unit
	active       int
	closed       bool
	redefined    bool // some class has been
	dependencies
	stats Stats
}

// Stats counts what the compiler has done.
type Stats struct {
	// Compiled includes recompilations. Refused methods are left to the interpreter by design, and
	// Faulted ones because of a fault in the compiler.
	Compiled, Refused, Faulted, Invalidated, Freed int
	// Revived is how many of those compiled came from the start-up cache.
	Revived int
	// LocksRemoved counts the places in compiled code at which a lock is not taken.
	LocksRemoved int
	// The code cache holds CodeBytes, has held CodePeak, and has room for CodeLimit.
	CodeBytes, CodePeak, CodeLimit int
	// Time is the sum over all compilations, failed ones too.
	Time                     time.Duration
	LastCompiled, LastFailed Compilation
}

// unitKey names what can be compiled: a method, or the rest of one from one of its loops.
type unitKey struct {
	method *core.Method
	loop   *code.Insn
}

// unit is the history of a unitKey. The compiler's lock guards it.
type unit struct {
	unitKey
	locks    int // held at the loop
	versions int
	current  *version
	// trusting says whether the version being made may rely on the profile.
	trusting bool
	pending  bool
	refused  bool
	unloaded bool
}

// New attaches a compiler to a machine on which no Java code has run yet.
func New(m *interp.Machine, registry *threads.Registry, config Config) (*Compiler, error) {
	c := &Compiler{
		Memory: m.Memory, machine: m, registry: registry, config: config, units: map[unitKey]*unit{}, started: registry.Clock().Nanos(),
		cache: core.SliceAt[byte](m.Addr(core.CodeStart), core.CodeSize), omitsRecords: m.Monitors.Config().OmitsRecords(),
	}
	if err := unix.Mprotect(c.cache, unix.PROT_READ|unix.PROT_WRITE|unix.PROT_EXEC); err != nil {
		return nil, fmt.Errorf("cannot make the code cache executable (-Xint needs none): %w", err)
	}
	if err := amd64.CatchFaults(); err != nil {
		return nil, err
	}
	workers, err := ants.NewPool(-1, ants.WithDisablePurge(true), ants.WithPanicHandler(func(fault any) { panic(fault) }))
	if err != nil {
		return nil, err
	}
	c.workers = workers
	c.dependencies = dependencies{map[*record]*version{}, map[*core.Class][]*version{}}
	c.options = ssa.Options{
		Thorough: !config.Quick, Vectors: amd64.Supports(ssa.Vector), RemoveObjects: !config.KeepObjects,
		RemoveLocks: !config.KeepLocks && !config.Quick && m.Monitors.Config().Detail < monitor.Marks,
	}
	c.stubs, c.space.used = amd64.WriteStubs(c.cache, m.Monitors.Config(), m.Heap.Barrier())
	c.stubsEnd = core.AlignUp(c.space.used, amd64.Alignment)
	c.space.used, c.space.free = c.stubsEnd, []extent{{c.stubsEnd, config.cacheSize() - c.stubsEnd}}
	c.returned = c.address(c.stubs.Returned)
	c.announce(0, c.space.used, "weft stubs")

	if config.Threshold == 0 {
		config.Threshold = DefaultThreshold
	}
	c.fuel = int32(min(config.Threshold, 1<<24)) * interp.CallFuel
	if c.openShelf(); config.Eager {
		m.SetCompiler(c, 0)
	} else {
		m.SetCompiler(c, c.fuel)
	}
	m.Heap.AddRecordUser(c)
	if m.Loader.SetDependents(c); config.DeoptimizeOften {
		c.invalidateOften()
	}
	return c, nil
}

// Close waits for the compilations in progress, and starts no more.
func (c *Compiler) Close() {
	c.lock.Lock()
	c.closed = true
	c.lock.Unlock()
	c.working.Wait()
	c.compiling.Lock() // for those in the foreground
	defer c.compiling.Unlock()
	c.workers.Release()
}

// Stats returns the counts so far.
func (c *Compiler) Stats() Stats {
	c.lock.Lock()
	defer c.lock.Unlock()
	stats := c.stats
	stats.CodeBytes, stats.CodePeak = c.space.used, max(c.space.peak, c.space.used)
	stats.CodeLimit = c.config.cacheSize()
	return stats
}

// fewestCalls is how often a method must have been called for its loops to be worth compiling as a
// whole method first. A long loop in one that is rarely called needs an entry of its own.
const fewestCalls = 3

// Hot implements [interp.Compiler].
func (c *Compiler) Hot(t *threads.Thread, method *core.Method, loop *code.Insn) error {
	body := code.BodyOf(method)
	body.Fuel = c.fuel / 2
	if served, err := c.tryShelf(t, body, loop); served || err != nil || c.hasDecayed(body) {
		return err
	}
	if loop != nil && loop.Y != 0 {
		loop = nil // the method is being called often enough to need more than its loop
	}
	if loop != nil && method.Entry.Load() == 0 && body.Calls >= fewestCalls && !body.Uncompilable && !c.config.Eager && !method.IsObsolete() {
		loop = nil
	}
	if loop == nil && (method.Entry.Load() != 0 || method.IsObsolete()) {
		return nil
	}
	locks := int(interp.LocksHeld(t)-interp.Top(t).Locks) / core.LockRecordSize
	u := c.claim(unitKey{method, loop}, locks)
	switch {
	case u == nil:
		return nil
	case !c.config.Eager && !c.config.Foreground:
		c.enqueue(u)
		return nil
	case c.config.Eager:
		if err := c.linkQuietly(t, method); err != nil {
			return err
		}
	}
	return t.Blocking(func() { c.compile(u) })
}

// hasDecayed reports whether a method took more than the half-life to burn its fuel, and starts the clock again.
func (c *Compiler) hasDecayed(body *code.Body) bool {
	if c.config.HalfLife == 0 || c.config.Eager {
		return false
	}
	last := time.Duration(body.Fueled) * time.Second
	body.Fueled = uint32((c.registry.Clock().Nanos() - c.started) / int64(time.Second))
	return time.Duration(body.Fueled)*time.Second-last > c.config.HalfLife
}

// claim returns a unit that the caller must now have compiled, or nil.
func (c *Compiler) claim(key unitKey, locks int) *unit {
	c.lock.Lock()
	defer c.lock.Unlock()
	u := c.units[key]
	if u == nil {
		u = &unit{unitKey: key, locks: locks}
		c.units[key] = u
	}
	if u.pending || u.refused || c.closed {
		return nil
	}
	u.pending, u.trusting = true, u.versions < prunedVersions
	return u
}

// linkQuietly links the instructions of a method that has not run, as far as that runs no Java code.
func (c *Compiler) linkQuietly(t *threads.Thread, method *core.Method) error {
	body := code.BodyOf(method)
	for at := range code.Index(body.Insns.Len) {
		if err := c.linkIfQuiet(t, method, body.At(at), false); err != nil {
			return err
		}
	}
	return nil
}

// linkIfQuiet links an instruction if that runs no Java code. A string literal counts only if the
// instruction is known to be in use, since String.intern shows whether it has been resolved.
func (c *Compiler) linkIfQuiet(t *threads.Thread, method *core.Method, in *code.Insn, inUse bool) error {
	op, class := in.Snapshot().Op, method.Source()
	if !interp.IsUnlinked(op) || op == bc.Invokedynamic {
		return nil
	}
	quiet := op == bc.Newarray || inUse && loader.TagAt(class, in.Pool()) == core.TagString || c.machine.Loader.ResolvesQuietly(class, in.Pool())
	if !quiet {
		return nil
	}
	err := c.machine.Link(t, method, in)
	if core.IsJavaException(err) {
		t.Pending = core.Null // the instruction throws it again if it ever runs
		return nil
	}
	return err
}

func (c *Compiler) enqueue(u *unit) {
	c.lock.Lock()
	defer c.lock.Unlock()
	c.queue = append(c.queue, u)
	if c.closed || c.active >= max(c.registry.Cores()/2, 1) {
		return
	}
	c.working.Add(1)
	if err := c.workers.Submit(c.drain); err != nil {
		c.working.Done()
		return
	}
	c.active++
}

func (c *Compiler) drain() {
	defer c.working.Done()
	for u := c.dequeue(); u != nil; u = c.dequeue() {
		c.compile(u)
	}
}

// dequeue takes the unit whose method has run most in the interpreter, or ends the worker's turn.
func (c *Compiler) dequeue() *unit {
	c.lock.Lock()
	defer c.lock.Unlock()
	if len(c.queue) == 0 || c.closed {
		c.active--
		return nil
	}
	u := slices.MaxFunc(c.queue, func(a, b *unit) int { return a.heat() - b.heat() })
	c.queue = slices.DeleteFunc(c.queue, func(other *unit) bool { return other == u })
	return u
}

func (u *unit) heat() int {
	if u.loop != nil {
		return int(uint32(u.loop.X))
	}
	return int(code.BodyOf(u.method).Calls) * interp.CallFuel
}
