package core

import (
	"sync"
	"sync/atomic"
)

// Arena owns a VM's reservation, and allocates its metadata and roots. It is safe for concurrent use.
type Arena struct {
	Memory
	mapping Mapping
	header  *arenaHeader

	rootsLock sync.Mutex
	freeRoots []Root
	rootsMade int

	// canRewind is set once there is a [Checkpoint].
	canRewind bool
	undos     []func()

	realms realms
}

// arenaHeader is the allocator's state. It lives in the arena so that an image carries it.
type arenaHeader struct {
	_        [64]byte // what offset zero reads
	used     atomic.Uint64
	rootsTop atomic.Uint32
	anchors  [anchorCount]Offset
	// freeRoots is what a [Draft] leaves for [Arena.Resume].
	freeRoots Array[Root]
}

const rootSize = 4

// ArenaFull is the value with which an allocation panics when the arena or the root table has no
// room. The boundary of a Java call turns it into a fatal error that names the limit.
type ArenaFull string

func (e ArenaFull) Error() string { return string(e) }

const errArenaFull ArenaFull = "class metadata exceeds 1 GB"

// NewArena reserves the address space of a VM whose heap may span heapSize bytes.
func NewArena(heapSize int) (*Arena, error) {
	mapping, err := Map(originAlignment + HeapStart + heapSize)
	if err != nil {
		return nil, err
	}
	origin := AlignUp(mapping.Start, originAlignment)
	a := &Arena{Memory: Memory(origin + HeapStart), mapping: mapping, header: At[arenaHeader](origin)}
	a.header.used.Store(uint64(SizeOf[arenaHeader]()))
	a.header.rootsTop.Store(uint32(RootsStart))
	return a, nil
}

// Close releases the reservation, and with it every record and object.
func (a *Arena) Close() error { return a.mapping.Unmap() }

// Used is the number of bytes of metadata that lasts as long as the VM.
func (a *Arena) Used() int { return int(a.header.used.Load()) }

// Allocate returns size zeroed bytes, aligned to eight.
func (a *Arena) Allocate(size int) Addr {
	rounded := AlignUp(uint64(size), 8)
	end := a.header.used.Add(rounded)
	if end > uint64(a.RealmsStart()) {
		panic(errArenaFull)
	}
	return a.Addr(Offset(end - rounded))
}

// New allocates a zeroed record.
func New[T any](a Allocator) *T { return At[T](a.Allocate(SizeOf[T]())) }

// NewRoot adds a strong root that holds r. No collection may be running.
func (a *Arena) NewRoot(r Ref) Root {
	a.rootsLock.Lock()
	defer a.rootsLock.Unlock()
	a.rootsMade++
	var root Root
	if last := len(a.freeRoots) - 1; last >= 0 {
		root, a.freeRoots = a.freeRoots[last], a.freeRoots[:last]
	} else if root = Root(a.header.rootsTop.Load()); Offset(root) < RootsStart+RootsSize {
		a.header.rootsTop.Add(rootSize)
	} else {
		panic(ArenaFull("the VM holds more than 16 million constants and global references"))
	}
	a.Handle(root).Set(r)
	return root
}

// FreeRoot drops a root. No collection may be running.
func (a *Arena) FreeRoot(root Root) {
	a.rootsLock.Lock()
	defer a.rootsLock.Unlock()
	a.Handle(root).Set(Null)
	a.freeRoots = append(a.freeRoots, root)
}

// Roots is the root table, for the collector to update. Unused entries are null.
func (a *Arena) Roots() []Ref {
	return SliceAt[Ref](a.Addr(RootsStart), int(a.header.rootsTop.Load()-uint32(RootsStart))/rootSize)
}

// Ptr links one record to another. It works only in place, inside the arena; go vet reports copies.
// Set publishes the target to threads that call Get.
type Ptr[T any] struct{ offset atomic.Uint32 }

// Get returns the target, or nil.
func (p *Ptr[T]) Get() *T {
	offset := p.offset.Load()
	if offset == 0 {
		return nil
	}
	return At[T](originOf(AddrOf(p)) + Addr(offset))
}

// Set links to a record, or to nil.
func (p *Ptr[T]) Set(target *T) { p.offset.Store(uint32(AddrOf(target))) }

// SetOnce links to target unless a link exists, and returns the record that won.
func (p *Ptr[T]) SetOnce(target *T) *T {
	p.offset.CompareAndSwap(0, uint32(AddrOf(target)))
	return p.Get()
}

// Array is a run of records. Like [Ptr] it works only in place. It is filled before its owner is
// published.
type Array[T any] struct {
	_     noCopy
	Start Offset
	Len   uint32
}

// Make allocates n zeroed elements and returns them.
func (s *Array[T]) Make(a Allocator, n int) []T {
	if s.Start, s.Len = 0, uint32(n); n > 0 { // an empty array must not seem to start at another record
		s.Start = Offset(a.Allocate(n * SizeOf[T]()))
	}
	return s.All()
}

// Fill allocates a copy of values.
func (s *Array[T]) Fill(a Allocator, values []T) { copy(s.Make(a, len(values)), values) }

// Share makes s another view of other's elements.
func (s *Array[T]) Share(other *Array[T]) { s.Start, s.Len = other.Start, other.Len }

// All views the elements.
func (s *Array[T]) All() []T { return SliceAt[T](originOf(AddrOf(s))+Addr(s.Start), int(s.Len)) }

// noCopy makes go vet report a copy of the struct that holds it.
type noCopy struct{}

func (*noCopy) Lock()   {}
func (*noCopy) Unlock() {}
