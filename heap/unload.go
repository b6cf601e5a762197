package heap

import (
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
)

// A full collection traces realms along with objects. An object reaches the realm of its class and of the
// records that it names, and a realm reaches its roots and the realms that it needs.

// RecordUser is a part of the VM that names records from outside the heap. Both methods run while the
// world is stopped, for each user in the order of [Heap.AddRecordUser].
type RecordUser interface {
	// KeepRunning runs before anything is traced, and keeps what the threads are executing.
	KeepRunning(w *threads.World, u *Unloading)
	// Forget runs once everything has been traced, and drops all knowledge of what has died.
	Forget(u *Unloading)
}

// AddRecordUser has a user take part in unloading. It is called while the VM is assembled.
func (h *Heap) AddRecordUser(user RecordUser) { h.unloading.users = append(h.unloading.users, user) }

// SetRecordFinder supplies the function that keeps what an instance of a class with the trait
// [core.NamesRecords] names. It is called while the VM is assembled.
func (h *Heap) SetRecordFinder(find func(object core.Ref, c *core.Class, u *Unloading)) {
	h.unloading.find = find
}

// KeepClasses puts off unloading until release is called. It is for Go code that holds records, but not
// their mirrors, while a collection can run. The caller is not inside a collection or an inspection.
func (h *Heap) KeepClasses() (release func()) {
	h.Inspect(func() { h.classKeepers.Inc() })
	return func() { h.classKeepers.Dec() }
}

// ReadRecords is for a caller like that of [Heap.KeepClasses] which reads no root.
func (h *Heap) ReadRecords() (r core.Reading) {
	h.Inspect(func() { r = h.arena.BeginReading() })
	return r
}

// CollectSoft is like [Heap.Collect], but also clears every soft reference.
func (h *Heap) CollectSoft(t *threads.Thread, cause string) error {
	return h.pause(t, cause, func(p pause) { p.full(clearAllSoft, 0) })
}

// Unloading is the part of a full collection that finds dead realms.
type Unloading struct {
	// AnyDied says, in [RecordUser.Forget], whether some realm is dead.
	AnyDied bool

	users     []RecordUser
	find      func(core.Ref, *core.Class, *Unloading)
	arena     *core.Arena
	marking   *marking
	unscanned []*core.Realm
}

// Keep keeps the realm of a record alive. It ignores any other offset.
func (u *Unloading) Keep(record core.Offset) { u.KeepRealm(u.arena.RealmOf(record)) }

// KeepRealm keeps a realm alive, unless it is nil.
func (u *Unloading) KeepRealm(r *core.Realm) {
	if r == nil || r.IsReached() {
		return
	}
	for u.unscanned = append(u.unscanned, r); len(u.unscanned) > 0; {
		last := len(u.unscanned) - 1
		if r, u.unscanned = u.unscanned[last], u.unscanned[:last]; r.IsReached() {
			continue
		}
		objects, needs := r.Reach()
		for i := range objects {
			u.marking.keep(&objects[i])
		}
		u.unscanned = slices.AppendSeq(u.unscanned, needs)
	}
}

// IsDead reports, in [RecordUser.Forget], whether a record is being unloaded.
func (u *Unloading) IsDead(record core.Offset) bool {
	r := u.arena.RealmOf(record)
	return r != nil && !r.IsReached()
}

// IsGarbage reports, in [RecordUser.Forget], whether an object has died.
func (u *Unloading) IsGarbage(object core.Ref) bool { return u.marking.survivor(object) == core.Null }

func (p pause) canUnload() bool { return p.arena.HasRealms() && p.classKeepers.Load() == 0 }

func (p pause) beginUnloading() *Unloading {
	u := &p.unloading
	u.arena, u.marking = p.arena, &p.tracing
	for _, r := range p.arena.DetachRealms() {
		u.KeepRealm(r)
	}
	for _, user := range u.users {
		user.KeepRunning(p.world, u)
	}
	return u
}

func (u *Unloading) scan(object core.Ref, c *core.Class) {
	if u.Keep(core.OffsetOf(c)); c.Is(core.NamesRecords) {
		u.find(object, c, u)
	}
}

func (u *Unloading) finish() {
	u.arena.BuryRealms(func(anyDied bool) {
		u.AnyDied = anyDied
		for _, user := range u.users {
			user.Forget(u)
		}
	})
}
