package loader

import (
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader/classfile"
	"github.com/weft-jvm/weft/threads"
)

// An arena that comes from the start-up cache has two sorts of class.
//
// A resident class is one of java.base, from the JDK's image. No option changes those, and they name only
// each other, so they count as loaded from the start and stay linked to each other.
//
// Any other is dormant: in no dictionary, with no mirror and no link. It is woken, in the place of a new
// record, when the same loader defines the same bytes and finds the same supertypes. So a program loads
// its classes as it always does, and a cached record can only ever save the work of making an equal one.

// maxLastingForms bounds the lambda forms that give up being unloadable for the sake of the cache.
const maxLastingForms = 4096

// EnableCaching keeps the arena fit to be cached: what a program makes up as it runs stays out of the
// lasting metadata. It is called after [Loader.SetLimits], which must allow unloading.
func (l *Loader) EnableCaching() {
	l.passing = l.arena.NewRealm()
	l.passing.Pin()
}

// InternPassing is like [Loader.InternFor] for a name that the program may have made up, and that no
// record of a class will hold.
func (l *Loader) InternPassing(record core.Offset, s string) *core.Symbol {
	if realm := l.arena.RealmOf(record); realm != nil {
		return intern(l, realm, s)
	}
	return intern(l, l.passing, s)
}

// fingerprintOf sums up all that goes into a record apart from its supertypes. It gives zero if the class
// cannot be dormant in another process.
func (l *Loader) fingerprintOf(d *Definition) core.Fingerprint {
	if l.passing == nil || !d.Loader.Builtin || d.resident || d.transformation != nil || d.Generated && !isGeneratedByJDK(d) {
		return 0
	}
	var traits uint64
	for bit, set := range [...]bool{d.Loader.IsBoot(), d.Loader.Privileged, d.Hidden, d.Alone, d.Privileged, d.fromImage, l.isPreview} {
		traits |= uint64(core.BoolSlot(set)) << bit
	}
	digest := xxhash.NewWithSeed(xxhash.Sum64String(d.Name) ^ traits)
	_, _ = digest.Write(d.Bytes) // it never fails
	return core.Fingerprint(digest.Sum64() | 1)
}

func dormantKey(f core.Fingerprint) key { return key{core.Offset(f >> 32), core.Offset(f)} }

// chooseHome says where a class that has been parsed goes. Only one with a fingerprint may be cached.
func (b *builder) chooseHome(d *Definition) core.Allocator {
	switch {
	case d.Alone && (d.fingerprint == 0 || !holdsOnlyItsForm(&b.file) || b.lastingForms.Inc() > maxLastingForms):
		home := b.newHome()
		home.Need(core.OffsetOf(d.Loader))
		return home
	case d.Loader.Builtin && b.passing != nil && d.fingerprint == 0 && !d.resident:
		return b.passing
	default:
		return homeOf(b.Loader, d.Loader)
	}
}

// holdsOnlyItsForm reports whether a class is that of a lambda form with no constant. Such a form is shared
// by all handles of its shape, and keeps nothing of a program's alive.
func holdsOnlyItsForm(file *classfile.File) bool {
	return len(file.Fields) == 1 && string(file.Utf8(file.Fields[0].Descriptor)) == "Ljava/lang/invoke/LambdaForm;"
}

// findDormant returns a record for a definition, which the caller must now wake, or nil.
func (l *Loader) findDormant(t *threads.Thread, d *Definition) (*core.Class, error) {
	for c := l.dormant.get(dormantKey(d.fingerprint)); c != nil; c = c.Twin.Get() {
		if !c.Dormant.Load() || !d.Hidden && l.lookup(d.Loader, c.Name.Get()) != nil {
			continue
		}
		if same, err := l.findsSameSupertypes(t, d, c); err != nil {
			return nil, err
		} else if same && !c.Claimed.Swap(true) {
			return c, nil
		}
	}
	return nil, nil
}

// findsSameSupertypes loads the supertypes in the order in which a new class would.
func (l *Loader) findsSameSupertypes(t *threads.Thread, d *Definition, c *core.Class) (bool, error) {
	done, err := l.beginExtending(t, d, c.Name.Get())
	if err != nil {
		return false, err
	}
	defer done()
	for _, id := range append(slices.Clip(c.Interfaces.All()), c.Super.Get().ID()) {
		expected := l.arena.Class(id)
		if found, err := l.loadSupertype(t, d.Loader, expected.Name.Get()); found != expected {
			return false, err
		}
	}
	return true, nil
}

// wake gives a dormant class and its arrays what belongs to this process. The methods that it overrides
// were marked when it was made, and still are.
func (l *Loader) wake(t *threads.Thread, d *Definition, c *core.Class) error {
	home := l.packageFor(d.Loader, packageName(c.Name.Get().String()))
	for member := c; member != nil; member = member.ArrayClass.Get() {
		member.Package.Set(home)
	}
	l.joinNest(d, c)
	if err := l.checkSupertypes(t, c); err != nil {
		return err
	}
	if err := l.giveMirror(t, d, c); err != nil {
		return err
	}
	for array := c.ArrayClass.Get(); array != nil; array = array.ArrayClass.Get() {
		l.monitors.InitClass(array)
		if err := l.makeMirror(t, array); err != nil {
			return err
		}
	}
	l.lock.Lock()
	defer l.lock.Unlock()
	for array := c.ArrayClass.Get(); array != nil; array = array.ArrayClass.Get() {
		array.Dormant.Store(false)
		l.enlist(array)
	}
	c.Dormant.Store(false)
	l.woken.Inc()
	return nil
}

// Woken is the number of classes whose records came from the cache, apart from those of java.base.
func (l *Loader) Woken() int { return int(l.woken.Load()) }
