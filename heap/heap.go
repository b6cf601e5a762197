package heap

import (
	"sync"
	"time"

	"go.uber.org/atomic"
	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/logging"
	"github.com/weft-jvm/weft/threads"
)

// FrameRoots finds the references in a stopped thread's frames. A place may hold null, and is
// visited once. Several workers may call it at once, for different threads.
type FrameRoots interface {
	VisitFrames(t *threads.Thread, visit func(*core.Ref))
}

// WeakTable holds objects without keeping them alive, and passes those that it hands out to [Heap.Shade].
// Both methods run while the world is stopped.
type WeakTable interface {
	// BeforeCollection runs before anything moves.
	BeforeCollection()
	// Sweep runs after everything has moved. forward takes a reference from before the collection
	// and returns where the object is now, or null if it has died.
	Sweep(forward func(core.Ref) core.Ref)
}

// Heap is the Java heap of one VM. Its memory is part of the arena's reservation and goes with it.
type Heap struct {
	core.Memory
	// marking is set from the first pause of a concurrent cycle to the one that ends its marking.
	marking bool
	// youngStart is where the young generation begins, if it has one range of addresses.
	youngStart core.Ref

	config   Config
	arena    *core.Arena
	registry *threads.Registry
	born     int64 // on the VM's clock
	plan     plan

	roles   *roleTable
	objects objectMap
	// marks has the bits of all words of the live objects, and shaded those of the objects that the
	// barrier has seen. Both are clear outside a full collection or a concurrent cycle.
	marks, shaded bitmap
	destinations  []core.Ref
	// crossing has, under G1, a dirty byte for each card in which the marker saw a reference to another granule.
	crossing []byte
	shadow   Shadow

	// inspecting keeps pauses away from goroutines that are not Java threads. interrupts is above zero while
	// a pause waits for it, or the heap is closed.
	inspecting sync.RWMutex
	interrupts atomic.Int32
	// lock guards the plan, the cycle and the figures between pauses, and the plan among a pause's workers.
	lock     sync.Mutex
	sizing   sizing
	ageing   ageing
	overhead overhead
	cycle    *cycle
	idle     idleWatch
	// nextID numbers the collections and cycles in the log.
	nextID      int
	log         atomic.Pointer[logging.Logger]
	history     history
	stats       Stats
	pools       [poolCount]PoolStats
	pausing     atomic.String
	onExhausted func(Snapshot, error) error

	pins       pins
	gang       gang
	evacuation evacuation
	tracing    marking
	frames     FrameRoots
	weakTables []WeakTable
	interned   InternTable
	references references

	unloading    Unloading
	classKeepers atomic.Int32

	// allocations counts toward Config.CollectEvery.
	allocations atomic.Int64

	// Every thread writes eden, so it stays off the cache lines that they only read.
	_    [cacheLine]byte
	eden edenSpace
}

// New lays out a heap in an arena that was reserved for the Span of c with its defaults.
func New(a *core.Arena, r *threads.Registry, c Config) (*Heap, error) {
	c, err := c.WithDefaults()
	if err != nil {
		return nil, err
	}
	at, base := c.addresses(), core.Addr(a.Memory)
	bitmapAt := func(offset int) bitmap { return core.SliceAt[uint64](base+core.Addr(offset), at.blocks) }
	tableAt := func(offset int) []core.Ref { return core.SliceAt[core.Ref](base+core.Addr(offset), at.blocks) }
	h := &Heap{
		Memory: a.Memory, config: c, arena: a, registry: r, born: r.Clock().Nanos(),
		roles: core.At[roleTable](a.Addr(RolesAt)), objects: objectMap{bitmapAt(at.heads), tableAt(at.covers)},
		marks: bitmapAt(at.marks), shaded: bitmapAt(at.shaded), destinations: tableAt(at.destinations),
		youngStart: ^core.Ref(0),
	}
	if c.Collector == G1 {
		h.crossing = core.SliceAt[byte](base+core.Addr(at.crossing), at.blocks)
	}
	h.sizing, h.ageing = newSizing(&h.config), newAgeing(&h.config)
	h.interned.heap, h.gang.soloBatches = h, c.soloBatches
	h.references.Memory, h.references.pending = a.Memory, a.Handle(a.NewRoot(core.Null))
	h.plan = newPlan(h)
	// Huge pages are only faster: the heap works the same on a kernel that refuses them.
	_ = unix.Madvise(core.SliceAt[byte](base, at.heads), unix.MADV_HUGEPAGE)
	h.log.Store(c.Log)
	h.logStart()
	return h, nil
}

// Close ends the collector's goroutines. It comes after the last thread has gone, and before the arena closes.
func (h *Heap) Close() {
	h.interrupts.Add(closing)
	h.gang.close()
	h.lock.Lock()
	defer h.lock.Unlock()
	h.idle.stop()
}

// closing is added to Heap.interrupts for good.
const closing = 1 << 30

// SetFrameRoots supplies the stack walker, before any thread has a frame.
func (h *Heap) SetFrameRoots(frames FrameRoots) { h.frames = frames }

// AddWeakTable has every collection sweep a table. It is called while the VM is assembled.
func (h *Heap) AddWeakTable(table WeakTable) { h.weakTables = append(h.weakTables, table) }

// Inspect runs fn while no collection pauses the world, so that a goroutine that is not a Java thread may read
// objects and make or free roots. fn must not wait for a Java thread, nor call Inspect or Stats.
func (h *Heap) Inspect(fn func()) {
	h.inspecting.RLock()
	defer h.inspecting.RUnlock()
	fn()
}

// isYoung is also true, during an evacuation, of the copies that stay young.
func (h *Heap) isYoung(r core.Ref) bool {
	if h.config.Collector != G1 {
		return r >= h.youngStart
	}
	role := h.roles.of(r)
	return role >= aged || role == destination
}

// now is the time since the heap was made.
func (h *Heap) now() time.Duration { return time.Duration(h.registry.Clock().Nanos() - h.born) }
