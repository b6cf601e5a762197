package heap

import (
	"sync"

	"go.uber.org/atomic"
	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
)

// FrameRoots finds the references in a stopped thread's frames. A place may hold null, and is
// visited once.
type FrameRoots interface {
	VisitFrames(t *threads.Thread, visit func(*core.Ref))
}

// WeakTable holds objects without keeping them alive. Both methods run while the world is stopped.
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
	config   Config
	arena    *core.Arena
	registry *threads.Registry
	born     int64 // on the VM's clock

	// inspecting keeps collections away from goroutines that are not Java threads.
	inspecting sync.RWMutex
	// oldLock guards old between collections.
	oldLock sync.Mutex
	old     oldSpace
	// immortal holds the image, and ends where old starts.
	immortal oldSpace
	// survivors holds what outlived the last young collection, and reserve is empty.
	survivors, reserve space
	sizing             sizing
	stats              Stats
	pools              [poolCount]PoolStats
	pausing            atomic.String
	onExhausted        func(Snapshot) error

	frames     FrameRoots
	weakTables []WeakTable
	interned   InternTable
	references references
	scavenger  scavenger
	compactor  compactor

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
	at, base := c.regions(), core.Addr(a.Memory)
	h := &Heap{
		Memory: a.Memory, config: c, arena: a, registry: r, born: r.Clock().Nanos(),
		survivors: spaceAt(at.survivors[0]), reserve: spaceAt(at.survivors[1]), sizing: newSizing(c),
	}
	h.old.space = spaceAt(ImageStart + c.ImageSize)
	h.old.starts = core.SliceAt[core.Ref](base+core.Addr(at.starts), at.eden>>core.CardShift)
	h.eden.start = words(at.eden)
	h.eden.reset(h.sizing.edenSize(0))
	h.interned.youngStart = h.eden.start
	h.references.Memory, h.references.pending = a.Memory, a.Handle(a.NewRoot(core.Null))
	h.compactor.live = liveMap{
		bits:         core.SliceAt[uint64](base+core.Addr(at.liveBits), at.liveBits/blockSize),
		destinations: core.SliceAt[core.Ref](base+core.Addr(at.destinations), at.liveBits/blockSize),
	}
	// Huge pages are only faster: the heap works the same on a kernel that refuses them.
	_ = unix.Madvise(core.SliceAt[byte](base, at.liveBits), unix.MADV_HUGEPAGE)
	return h, h.adoptImage()
}

// SetFrameRoots supplies the stack walker, before any thread has a frame.
func (h *Heap) SetFrameRoots(frames FrameRoots) { h.frames = frames }

// AddWeakTable has every collection sweep a table. It is called while the VM is assembled.
func (h *Heap) AddWeakTable(table WeakTable) { h.weakTables = append(h.weakTables, table) }

// Inspect runs fn while no collection runs, so that a goroutine that is not a Java thread may read
// objects and make or free roots. fn must not wait for a Java thread, nor call Inspect or Stats.
func (h *Heap) Inspect(fn func()) {
	h.inspecting.RLock()
	defer h.inspecting.RUnlock()
	fn()
}

func (h *Heap) isYoung(r core.Ref) bool { return r >= h.eden.start }

// used counts allocation buffers as full. The caller holds oldLock or has stopped the world.
func (h *Heap) used() int { return h.old.used() + h.survivors.used() + h.eden.used() }
