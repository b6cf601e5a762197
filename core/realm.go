package core

import (
	"iter"
	"maps"
	"math/bits"
	"slices"
	"sync"

	"go.uber.org/atomic"
)

// Metadata that lasts grows from the bottom of the arena. Realms take runs of granules from the top,
// which are numbered downward, so one comparison tells whether a record can ever be unloaded.
const (
	granuleSize     = 256
	granulesPerPage = 4096

	smallestChunk, largestChunk = 1 << 10, 64 << 10

	// returnAfter is how much is freed between two searches for pages that the kernel can have back.
	returnAfter = 1 << 20
)

// Allocator is a source of metadata and roots: the [Arena] for those that last, or a [Realm].
type Allocator interface {
	// Allocate returns size zeroed bytes, aligned to eight.
	Allocate(size int) Addr
	// NewRoot adds a root that holds r, and FreeRoot drops one. No collection may be running.
	NewRoot(r Ref) Root
	FreeRoot(Root)
	// Need makes a record last at least as long as what this allocator gives out.
	Need(record Offset)
}

// Realm owns metadata and roots that are unloaded together: those of a class loader, or of a hidden class
// that its loader does not keep. Its roots hold their objects only while something else reaches the realm.
type Realm struct {
	arena *Arena

	// The lock of the arena's realms guards these.
	chunks    []chunk
	size      int
	next, end Offset
	needs     map[*Realm]struct{}
	roots     []Root
	pins      int

	// detached has the objects of the roots while a collection has not reached the realm.
	detached []Ref
	reached  bool
	// died is the number of the unloading that found the realm dead, or zero.
	died int
	// freed is set once its memory can be reused.
	freed atomic.Bool
}

// chunk is a run of granules.
type chunk struct{ first, count int }

func (c chunk) start() Offset { return Offset(ArenaSize - (c.first+c.count)*granuleSize) }

type ownerPage [granulesPerPage]atomic.Pointer[Realm]

// realms is the arena's account of its realms.
type realms struct {
	owners [ArenaSize / granuleSize / granulesPerPage]atomic.Pointer[ownerPage]
	// extent is how far from the top granules have ever been taken, and inUse what live realms have. Both
	// are in bytes.
	extent, inUse atomic.Int64
	// spare is the sum given to [Arena.CountSpare].
	spare atomic.Int64

	lock sync.Mutex
	// cursors says, for each order of size, where the search for free granules goes on.
	cursors [32]int
	live    []*Realm
	// dead has the realms whose memory a reader may still be looking at, oldest first.
	dead       []*Realm
	unloadings int
	unreturned int
	// readers has, for each reader, the number of unloadings before it began.
	readers []int
}

// NewRealm makes an empty realm. No collection may be running.
func (a *Arena) NewRealm() *Realm {
	a.realms.lock.Lock()
	defer a.realms.lock.Unlock()
	r := &Realm{arena: a}
	a.realms.live = append(a.realms.live, r)
	return r
}

// RealmsStart is an offset below which no realm has a record.
func (a *Arena) RealmsStart() Offset { return Offset(ArenaSize - a.realms.extent.Load()) }

// RealmOf returns the realm that owns a record, or nil.
func (a *Arena) RealmOf(record Offset) *Realm {
	if record < a.RealmsStart() || record >= ArenaSize {
		return nil
	}
	return a.realms.owner(int(ArenaSize-1-record) / granuleSize).Load()
}

// Of returns the allocator for what belongs to a record.
func (a *Arena) Of(record Offset) Allocator {
	if r := a.RealmOf(record); r != nil {
		return r
	}
	return a
}

// InUse is the number of bytes of metadata, that of realms included.
func (a *Arena) InUse() int { return a.Used() + int(a.realms.inUse.Load()-a.realms.spare.Load()) }

// CountSpare records that the owner of some bytes from [Arena.Allocate] has set them aside for reuse or,
// if the number is negative, has reused them.
func (a *Arena) CountSpare(bytes int) { a.realms.spare.Add(int64(bytes)) }

// Footprint is [Arena.InUse] and the room that unloading has left for reuse.
func (a *Arena) Footprint() int { return a.Used() + int(a.realms.extent.Load()) }

// Need implements [Allocator].
func (a *Arena) Need(record Offset) {
	if r := a.RealmOf(record); r != nil {
		r.Pin()
	}
}

func (s *realms) owner(granule int) *atomic.Pointer[Realm] {
	return &s.owners[granule/granulesPerPage].Load()[granule%granulesPerPage]
}

// take gives the realm a chunk of at least size bytes. The caller holds the lock.
func (r *Realm) take(size int) (start, end Offset) {
	s, count := &r.arena.realms, AlignUp(size, granuleSize)/granuleSize
	cursor, taken := &s.cursors[bits.Len(uint(count))], int(s.extent.Load())/granuleSize
	c := chunk{*cursor, count}
	for at := c.first; at < min(c.first+count, taken); at++ {
		if s.owner(at).Load() != nil {
			c.first = at + 1
		}
	}
	if *cursor = c.first + count; *cursor > taken {
		if *cursor*granuleSize > ArenaSize-r.arena.Used() {
			panic(errArenaFull)
		}
		for page := taken / granulesPerPage; page*granulesPerPage < *cursor; page++ {
			if s.owners[page].Load() == nil {
				s.owners[page].Store(new(ownerPage))
			}
		}
		s.extent.Store(int64(*cursor * granuleSize))
	}
	s.assign(c, r)
	r.chunks, r.size = append(r.chunks, c), r.size+count*granuleSize
	if r.died == 0 {
		s.inUse.Add(int64(count * granuleSize))
	}
	return c.start(), c.start() + Offset(count*granuleSize)
}

func (s *realms) assign(c chunk, to *Realm) {
	for at := range c.count {
		s.owner(c.first + at).Store(to)
	}
}

// Allocate implements [Allocator].
func (r *Realm) Allocate(size int) Addr {
	r.arena.realms.lock.Lock()
	defer r.arena.realms.lock.Unlock()
	size = AlignUp(max(size, 1), 8)
	if size > int(r.end-r.next) {
		usual := min(max(r.size/4, smallestChunk), largestChunk)
		if size > usual {
			start, _ := r.take(size)
			return r.arena.Addr(start)
		}
		r.next, r.end = r.take(usual)
	}
	r.next += Offset(size)
	return r.arena.Addr(r.next - Offset(size))
}

// NewRoot implements [Allocator].
func (r *Realm) NewRoot(object Ref) Root {
	root := r.arena.NewRoot(object)
	r.arena.realms.lock.Lock()
	defer r.arena.realms.lock.Unlock()
	r.roots = append(r.roots, root)
	return root
}

// FreeRoot implements [Allocator].
func (r *Realm) FreeRoot(root Root) {
	r.arena.FreeRoot(root)
	r.arena.realms.lock.Lock()
	defer r.arena.realms.lock.Unlock()
	r.roots = slices.DeleteFunc(r.roots, func(other Root) bool { return other == root })
}

// Need implements [Allocator].
func (r *Realm) Need(record Offset) {
	other := r.arena.RealmOf(record)
	if other == nil || other == r {
		return
	}
	r.arena.realms.lock.Lock()
	defer r.arena.realms.lock.Unlock()
	if r.needs == nil {
		r.needs = map[*Realm]struct{}{}
	}
	r.needs[other] = struct{}{}
}

// Pin keeps the realm alive until a matching [Realm.Unpin]. No collection may be running for either.
func (r *Realm) Pin() { r.addPins(1) }

// Unpin undoes one [Realm.Pin].
func (r *Realm) Unpin() { r.addPins(-1) }

func (r *Realm) addPins(n int) {
	r.arena.realms.lock.Lock()
	defer r.arena.realms.lock.Unlock()
	r.pins += n
}

// RealmRoots returns the roots that hold their objects only while something else reaches their realm.
func (a *Arena) RealmRoots() map[Root]bool {
	a.realms.lock.Lock()
	defer a.realms.lock.Unlock()
	roots := map[Root]bool{}
	for _, r := range a.realms.live {
		for _, root := range r.roots {
			roots[root] = r.pins == 0
		}
	}
	return roots
}

// Reading is for a goroutine that runs during collections and follows records that nothing keeps alive.
// Until it ends, they can die but their memory stays as it is. Their roots do not.
type Reading struct {
	arena      *Arena
	unloadings int
}

// BeginReading starts a [Reading]. No collection may be running.
func (a *Arena) BeginReading() Reading {
	a.realms.lock.Lock()
	defer a.realms.lock.Unlock()
	a.realms.readers = append(a.realms.readers, a.realms.unloadings)
	return Reading{a, a.realms.unloadings}
}

// IsStale reports whether any realm has died since the reading began.
func (r Reading) IsStale() bool {
	r.arena.realms.lock.Lock()
	defer r.arena.realms.lock.Unlock()
	return r.arena.realms.unloadings != r.unloadings
}

// End is called once.
func (r Reading) End() {
	s := &r.arena.realms
	s.lock.Lock()
	defer s.lock.Unlock()
	i := slices.Index(s.readers, r.unloadings)
	s.readers = slices.Delete(s.readers, i, i+1)
	r.arena.reclaim()
}

// IsFreed reports whether the realm is dead, and no [Reading] can see it.
func (r *Realm) IsFreed() bool { return r.freed.Load() }

// reclaim frees the memory of the realms that died before every reading began. The caller holds the lock.
func (a *Arena) reclaim() {
	s, freed := &a.realms, 0
	for ; freed < len(s.dead) && (len(s.readers) == 0 || s.dead[freed].died <= s.readers[0]); freed++ {
		for _, c := range s.dead[freed].chunks {
			clear(SliceAt[byte](a.Addr(c.start()), c.count*granuleSize))
			s.assign(c, nil)
		}
		s.unreturned += s.dead[freed].size
		s.dead[freed].freed.Store(true)
	}
	if freed > 0 {
		s.dead, s.cursors = slices.Delete(s.dead, 0, freed), [len(s.cursors)]int{}
	}
	if s.unreturned >= returnAfter {
		a.returnFreePages()
	}
}

// returnFreePages gives the kernel the pages in which no realm has a granule. The caller holds the lock.
func (a *Arena) returnFreePages() {
	s, run := &a.realms, chunk{}
	s.unreturned = 0
	for at, taken := 0, int(s.extent.Load())/granuleSize; at <= taken; at++ {
		if at < taken && s.owner(at).Load() == nil {
			run.count++
			continue
		}
		Mapping{a.Addr(run.start()), run.count * granuleSize}.Release()
		run = chunk{first: at + 1}
	}
}

// The rest is for a full collection, which calls DetachRealms, Reach and BuryRealms in that order.

// HasRealms reports whether there is anything that could be unloaded.
func (a *Arena) HasRealms() bool { return a.realms.inUse.Load() != 0 }

// DetachRealms makes the roots of every realm null, and returns the realms that are pinned.
func (a *Arena) DetachRealms() (pinned []*Realm) {
	for _, r := range a.realms.live {
		r.reached, r.detached = false, a.Detach(r.roots, r.detached[:0])
		if r.pins > 0 {
			pinned = append(pinned, r)
		}
	}
	return pinned
}

// Detach makes some roots null, and appends what they held to objects.
func (a *Arena) Detach(roots []Root, objects []Ref) []Ref {
	for _, root := range roots {
		objects = append(objects, a.Root(root))
		a.Handle(root).Set(Null)
	}
	return objects
}

// Reattach undoes [Arena.Detach].
func (a *Arena) Reattach(roots []Root, objects []Ref) {
	for i, root := range roots {
		a.Handle(root).Set(objects[i])
	}
}

// IsReached reports whether the collection has found the realm alive so far.
func (r *Realm) IsReached() bool { return r.reached }

// Reach gives the realm its roots back. It returns their objects and the realms that it needs.
func (r *Realm) Reach() ([]Ref, iter.Seq[*Realm]) {
	r.reached = true
	r.arena.Reattach(r.roots, r.detached)
	return r.detached, maps.Keys(r.needs)
}

// BuryRealms frees the realms that were not reached, and their memory as soon as no [Reading] is in the
// way. Before that, forget is told whether there are any, and must remove every link to their records.
func (a *Arena) BuryRealms(forget func(anyDied bool)) {
	s := &a.realms
	anyDied := slices.ContainsFunc(s.live, func(r *Realm) bool { return !r.reached })
	if forget(anyDied); !anyDied {
		return
	}
	s.lock.Lock()
	defer s.lock.Unlock()
	s.unloadings++
	s.live = slices.DeleteFunc(s.live, func(r *Realm) bool {
		if !r.reached {
			for _, root := range r.roots {
				a.FreeRoot(root)
			}
			r.died, s.dead = s.unloadings, append(s.dead, r)
			s.inUse.Sub(int64(r.size))
		}
		return !r.reached
	})
	a.reclaim()
}
