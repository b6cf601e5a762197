package races

import (
	"slices"
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/interp/code"
	"github.com/weft-jvm/weft/jmm"
	"github.com/weft-jvm/weft/jmm/race"
	"github.com/weft-jvm/weft/loader"
)

// profile is what the watcher has decided about a class. It is never zero.
type profile uint32

const (
	// One of these three is set, as [jmm.TierOf] and the user's trust list say.
	application profile = 1 << iota
	library
	trusted
	// sealed marks trusted code that hands nothing over through a plain reference.
	sealed
	// conduit marks trusted code that makes an access of a field or an element for its caller.
	conduit
	// initializes marks a program's class whose initialisation runs code.
	initializes
)

// sealedCode lists prefixes of the JDK's classes. A string's bytes never change once it exists, locks
// hand over only through their state, and the rest is how a call or an access reaches its target.
var sealedCode = [...]string{
	"java/lang/String;", "java/lang/StringLatin1", "java/lang/StringUTF16", "java/lang/StringCoding", "java/lang/StringConcatHelper",
	"java/lang/invoke/", "java/util/concurrent/locks/", "java/lang/ThreadLocal",
}

// rawCode lists the conduits that can reach any bytes, however aligned.
var rawCode = [...]string{"sun/misc/Unsafe", "jdk/internal/misc/ScopedMemoryAccess", "java/lang/invoke/VarHandleByteArray"}

const stampedLock = "java/util/concurrent/locks/StampedLock"

func (w *Watcher) profileOf(c *core.Class) profile {
	note := w.note(core.OffsetOf(c))
	p := profile(note.Load())
	if p == 0 {
		p = w.judge(c)
		note.Store(uint32(p))
	}
	return p
}

func (w *Watcher) judge(c *core.Class) profile {
	name, tier := c.Name.Get().String()+";", jmm.TierOf(c)
	isIn := func(prefixes []string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	}
	p := trusted
	if jmm.IsConduit(c) && !isIn(rawCode[:]) {
		p |= conduit
	}
	switch {
	case tier == jmm.Application:
		p = application
	case isIn(sealedCode[:]):
		return p | sealed
	case tier == jmm.Trusted || w.config.Rules.trusts(c.String()):
		return p
	default:
		return library
	}
	if w.config.Rules.trusts(c.String()) {
		p = trusted
	}
	if super := c.Super.Get(); loader.DeclaredMethod(c, core.InitializerName, "()V") != nil || super != nil && w.OrdersUses(super) {
		p |= initializes
	}
	return p
}

func (w *Watcher) is(m *core.Method, p profile) bool { return w.profileOf(m.Class.Get())&p != 0 }

// OrdersUses implements [race.Prober].
func (w *Watcher) OrdersUses(c *core.Class) bool { return w.profileOf(c)&initializes != 0 }

// Watch implements [jmm.Observer].
func (w *Watcher) Watch(m *core.Method) jmm.Events {
	if w.AtEntry(m) != race.None {
		return jmm.Accesses | jmm.Entries
	}
	return jmm.Accesses
}

// WatchField implements [jmm.Observer].
func (w *Watcher) WatchField(m *core.Method, f *core.Field) bool {
	return w.Treat(m, f, f.Kind) != race.Ignored || f.IsStatic() && w.OrdersUses(f.Class.Get())
}

// AtEntry implements [race.Prober].
func (w *Watcher) AtEntry(m *core.Method) race.Probe {
	class, name := m.Class.Get(), m.Name.Get().String()
	switch {
	case w.OrdersUses(class) && (m.IsStatic() || name == "<init>"):
		return race.Acquire
	case class.Name.Get().String() != stampedLock || m.IsStatic() || !m.Access.Has(core.AccPublic):
		return race.None
	case name == "tryOptimisticRead" || name == "tryConvertToOptimisticRead":
		return race.BeginOptimism
	case name == "validate" || strings.Contains(name, "Lock") && !strings.HasPrefix(name, "is"):
		return race.EndOptimism
	default:
		return race.None
	}
}

// Treat implements [race.Prober].
func (w *Watcher) Treat(m *core.Method, f *core.Field, k core.Kind) race.Treatment {
	switch isVolatile := f != nil && jmm.FieldMode(f) == jmm.Volatile; {
	case isVolatile && w.is(m, application):
		return race.Treatment{Load: race.Acquire, Store: race.PureRelease}
	case isVolatile:
		return race.Ordering
	case f != nil && f.Access.Has(core.AccFinal) || w.is(m, sealed):
		return race.Ignored
	case !w.is(m, trusted) && (f == nil || !w.isExempt(f)):
		return race.Checked
	case k == core.Reference:
		return race.Ordering
	default:
		return race.Ignored
	}
}

// ChecksUnsafe implements [race.Prober].
func (w *Watcher) ChecksUnsafe(frames []race.Frame) bool {
	frames = w.pastConduits(frames)
	return len(frames) > 0 && w.is(frames[0].Method, application)
}

// isExempt reports whether a field's accesses are trusted whoever makes them. No caller can guard a
// static field of the library, so whatever happens to one is the library's design.
func (w *Watcher) isExempt(f *core.Field) bool {
	owner := w.profileOf(f.Class.Get())
	return owner&trusted != 0 || owner&library != 0 && (f.IsStatic() || jmm.IsLazyCache(f))
}

// validates reports whether a method has called StampedLock.validate. A stamp may be validated again
// after more reads, and only the method's shape tells that those are optimistic too.
func (w *Watcher) validates(m *core.Method) bool {
	body := code.BodyOf(m)
	if body == nil {
		return false
	}
	for at := range code.Index(body.Insns.Len) {
		if op := body.At(at).Snapshot().Op; op >= code.CallStatic && op <= code.CallVirtual {
			target := w.parts.Arena.Method(body.At(at).Call().Target)
			if target.Name.Get().String() == "validate" && target.Class.Get().Name.Get().String() == stampedLock {
				return true
			}
		}
	}
	return false
}
