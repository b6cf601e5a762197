package race

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/jmm"
	"github.com/weft-jvm/weft/threads"
)

// Probe is something that a thread does to a cell.
type Probe uint8

// The probes. Generated code has a fast path for those up to Unlock, which it takes when the thread's
// clock covers what the cell holds.
const (
	None Probe = iota
	Read
	Write
	Acquire
	// Release may also acquire an earlier release that the thread has not seen. PureRelease never does.
	Release
	PureRelease
	// Unlock is a Release that no other can overlap.
	Unlock

	// An opaque access orders nothing without fences.
	OpaqueLoad
	OpaqueStore
	// Between these two a thread's reads may race: it will validate them.
	BeginOptimism
	EndOptimism
)

// Treatment is the probes that go with a load and with a store.
type Treatment struct{ Load, Store Probe }

// Around returns the probe that precedes an access and the one that follows it.
func (t Treatment) Around(isLoad bool) (before, after Probe) {
	if isLoad {
		return None, t.Load
	}
	return t.Store, None
}

// The treatments.
var (
	Ignored  = Treatment{}
	Checked  = Treatment{Read, Write}
	Ordering = Treatment{Acquire, Release}
)

// TreatUnsafe is for an access through Unsafe that is not checked. A plain one is trusted, so a reference
// brings its object's history along. An atomic update is [Ordering].
func TreatUnsafe(k core.Kind, mode jmm.Mode) Treatment {
	switch {
	case k == core.Reference || mode > jmm.Opaque:
		return Ordering
	case mode == jmm.Opaque:
		return Treatment{OpaqueLoad, OpaqueStore}
	default:
		return Ignored
	}
}

// Frame is an instruction of a method.
type Frame struct {
	Method *core.Method
	BCI    int
}

// Prober is an observer that compiled code can serve with probes in place of calls.
type Prober interface {
	jmm.Observer
	// Treat is for an observed access that m makes of a field or, if f is nil, of an element.
	Treat(m *core.Method, f *core.Field, k core.Kind) Treatment
	// ChecksUnsafe reports whether a plain access through Unsafe is the program's own, as with a VarHandle.
	// It is then [Checked], and a use of its base's class if that is a mirror.
	ChecksUnsafe(frames []Frame) bool
	// OrdersUses reports whether a use of a class has to acquire its initialisation.
	OrdersUses(c *core.Class) bool
	// AtEntry returns the probe of an observed entry. Its cell is that of the class's initialisation.
	AtEntry(m *core.Method) Probe
	// SiteOf numbers the stack of an access, newest frame first.
	SiteOf(frames []Frame) Site
	// Probe does what a fast path has declined. The cell belongs to object.
	Probe(t *threads.Thread, p Probe, object core.Ref, cell *Cell, tag Tag)
}
