package loader

import (
	"cmp"

	"go.uber.org/atomic"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/threads"
)

// Each loader that a program makes has a realm, and so has each hidden class that its loader does not keep.
// Whatever belongs to a class comes from the class's realm. A record links into another realm only if its
// own needs that one: through the dictionary, as a loader's parent, a nest's host or a call site's adapter.
// The catalog's tables and the chain of classes are the exceptions, and are purged.

// Limits says when classes are unloaded, and how much metadata there may be.
type Limits struct {
	// Unload lets full collections unload classes.
	Unload bool
	// CollectAt is the size of the metadata at which defining a class first causes a collection, and Max
	// the size that it may not pass. Zero stands for the default.
	CollectAt, Max int
}

// The defaults of [Limits]. The rest of the arena is for what existing classes come to need.
const (
	DefaultCollectAt   = 64 << 20
	DefaultMaxMetadata = core.ArenaSize - 128<<20
)

// unloader is the loader's part in a full collection.
type unloader struct {
	limits    Limits
	collectAt atomic.Int64
	// classes and bytes count what has been unloaded.
	classes, bytes atomic.Int64
}

// SetLimits is called before [Loader.Bootstrap]. Without it no class is unloaded.
func (l *Loader) SetLimits(limits Limits) {
	limits.CollectAt, limits.Max = cmp.Or(limits.CollectAt, DefaultCollectAt), min(cmp.Or(limits.Max, DefaultMaxMetadata), DefaultMaxMetadata)
	l.unloader.limits = limits
	l.unloader.collectAt.Store(int64(limits.CollectAt))
}

// MaxMetadata is the size beyond which defining a class throws OutOfMemoryError.
func (l *Loader) MaxMetadata() int { return l.unloader.limits.Max }

// Unloaded returns the number of classes that have been unloaded, and the sum of their [MetadataSize].
func (l *Loader) Unloaded() (classes, bytes int) {
	return int(l.unloader.classes.Load()), int(l.unloader.bytes.Load())
}

// newHome returns the allocator for something that may be unloaded by itself.
func (l *Loader) newHome() core.Allocator {
	if !l.unloader.limits.Unload {
		return l.arena
	}
	return l.arena.NewRealm()
}

// homeOf returns the allocator for what belongs to a record.
func homeOf[R any](l *Loader, record *R) core.Allocator { return l.arena.Of(core.OffsetOf(record)) }

// makeRoom collects if size more bytes of metadata call for it, and fails if they would pass the maximum.
func (l *Loader) makeRoom(t *threads.Thread, size int) error {
	const cause = "Metadata GC Threshold"
	u := &l.unloader
	fits := func(limit int) bool { return l.arena.InUse()+size <= limit }
	if l.arena.HasRealms() && !fits(min(int(u.collectAt.Load()), u.limits.Max)) {
		err := l.heap.Collect(t, cause)
		if err == nil && !fits(u.limits.Max) {
			err = l.heap.CollectSoft(t, "Metadata GC Clear Soft References")
		}
		if err != nil {
			return err
		}
		u.collectAt.Store(int64(max(u.limits.CollectAt, 2*(l.arena.InUse()+size))))
	}
	if !fits(u.limits.Max) {
		return l.heap.Refuse(t, "Metaspace")
	}
	return nil
}

// findRecords keeps the records that an object names in its fields.
func (l *Loader) findRecords(object core.Ref, c *core.Class, u *heap.Unloading) {
	keepAt := func(field uint32) { u.Keep(core.Offset(l.heap.Load(object, int64(field), core.Int))) }
	// A place in a method is a long with the method's id in its upper half.
	keepPlace := func(place int64) { u.Keep(core.Offset(place >> 32)) }
	switch known := &l.Known; {
	case c == known.Class:
		keepAt(core.MirroredClassOffset)
	case c == known.resolvedMethod:
		keepAt(l.Offsets.ResolvedTarget)
	case c.IsSubtypeOf(known.ClassLoader):
		keepAt(l.Offsets.loaderRecord)
	case c.IsSubtypeOf(known.Throwable):
		if trace := l.refField(object, l.Offsets.backtrace); trace != core.Null && l.arena.ClassOf(trace) == l.PrimitiveArray(core.Long) {
			for _, place := range heap.Elements[int64](l.heap, trace) {
				keepPlace(place)
			}
		}
	default:
		keepPlace(l.heap.Load(object, int64(FindField(c, OwnerSiteField).Offset), core.Long).Long())
	}
}

// KeepRunning implements [heap.RecordUser]. The loader runs no code of its own.
func (l *Loader) KeepRunning(*threads.World, *heap.Unloading) {}

// Forget implements [heap.RecordUser].
func (l *Loader) Forget(u *heap.Unloading) {
	if !u.AnyDied {
		return
	}
	l.purgeSymbols()
	l.lock.Lock()
	defer l.lock.Unlock()
	for link := &l.newestClass; link.Get() != nil; {
		c := link.Get()
		if !u.IsDead(core.OffsetOf(c)) {
			link = &c.Previous
			continue
		}
		if link.Set(c.Previous.Get()); !c.IsArray() {
			l.unloader.count(c)
			l.reportUnloaded(c)
		}
	}
	l.classes.purge(u.IsDead)
	l.packages.purge(u.IsDead)
	l.modules.purge(u.IsDead)
	l.reads.purge(u.IsDead)
	l.exports.purge(u.IsDead)
	l.purgeConstraints(u.IsDead)
}

func (u *unloader) count(c *core.Class) {
	u.classes.Inc()
	u.bytes.Add(int64(MetadataSize(c)))
}
