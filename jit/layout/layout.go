// Package layout gives the offsets at which generated code finds the fields of the VM's records.
package layout

import (
	"unsafe"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/monitor"
)

// In a thread's block.
const (
	Guard        = int64(unsafe.Offsetof(core.Block{}.Guard))
	Stub         = int64(unsafe.Offsetof(core.Block{}.Stub))
	TLABTop      = int64(unsafe.Offsetof(core.Block{}.TLABTop))
	TLABEnd      = int64(unsafe.Offsetof(core.Block{}.TLABEnd))
	Bias         = int64(unsafe.Offsetof(core.Block{}.Bias))
	Lapsed       = int64(unsafe.Offsetof(core.Block{}.Lapsed))
	Inherited    = int64(unsafe.Offsetof(core.Block{}.Inherited))
	LockTop      = int64(unsafe.Offsetof(core.Block{}.LockTop))
	LockLimit    = int64(unsafe.Offsetof(core.Block{}.LockLimit))
	LockCounters = int64(unsafe.Offsetof(core.Block{}.LockCounters))
	ThreadID     = int64(unsafe.Offsetof(core.Block{}.ID))
	OwnerBits    = int64(unsafe.Offsetof(core.Block{}.OwnerBits))
	ThreadObject = int64(unsafe.Offsetof(core.Block{}.Current))
	Pending      = int64(unsafe.Offsetof(core.Block{}.Pending))
	SP           = int64(unsafe.Offsetof(core.Block{}.SP))
	GoSP         = int64(unsafe.Offsetof(core.Block{}.GoSP))
	GoBP         = int64(unsafe.Offsetof(core.Block{}.GoBP))
	GoPC         = int64(unsafe.Offsetof(core.Block{}.GoPC))
	Args         = int64(unsafe.Offsetof(core.Block{}.Args))
)

// In a thread's block, for the race detector.
const (
	gauge       = int64(unsafe.Offsetof(core.Block{}.Gauge))
	GaugeShadow = gauge + int64(unsafe.Offsetof(core.Gauge{}.Shadow))
	GaugeClock  = gauge + int64(unsafe.Offsetof(core.Gauge{}.Clock))
	GaugeEpoch  = gauge + int64(unsafe.Offsetof(core.Gauge{}.Epoch))
)

// In a thread's block, for the signal handler.
const (
	fault        = int64(unsafe.Offsetof(core.Block{}.Fault))
	FaultSignal  = fault + int64(unsafe.Offsetof(core.Fault{}.Signal))
	FaultAddress = fault + int64(unsafe.Offsetof(core.Fault{}.Address))
)

// In a lock record.
const (
	LockedObject = int64(unsafe.Offsetof(core.LockRecord{}.Object))
	Displaced    = int64(unsafe.Offsetof(core.LockRecord{}.Displaced))
	LockedSite   = int64(unsafe.Offsetof(core.LockRecord{}.Site))
)

// In a counter of acquisitions.
const (
	CounterKey     = int64(unsafe.Offsetof(monitor.Counter{}.Key))
	CounterIgnored = int64(unsafe.Offsetof(monitor.Counter{}.Ignored))
	CounterSite    = int64(unsafe.Offsetof(monitor.Counter{}.Site))
	CounterCounts  = int64(unsafe.Offsetof(monitor.Counter{}.Counts))
)

// In a class. An array of records is found at its offset, and its length at ArrayLen from there.
const (
	ClassPrototype   = int64(unsafe.Offsetof(core.Class{}.Prototype))
	ClassDisplay     = int64(unsafe.Offsetof(core.Class{}.Display))
	ClassSecondaries = int64(unsafe.Offsetof(core.Class{}.Secondaries))
	ClassDepth       = int64(unsafe.Offsetof(core.Class{}.Depth))
	ClassShape       = int64(unsafe.Offsetof(core.Class{}.Shape))
	ClassElement     = int64(unsafe.Offsetof(core.Class{}.Element))
	ClassAccess      = int64(unsafe.Offsetof(core.Class{}.Access))
	ClassTraits      = int64(unsafe.Offsetof(core.Class{}.Traits))
	ClassVtable      = int64(unsafe.Offsetof(core.Class{}.Vtable))
	ClassItable      = int64(unsafe.Offsetof(core.Class{}.Itable))
	ClassMirror      = int64(unsafe.Offsetof(core.Class{}.Mirror))
	ClassState       = int64(unsafe.Offsetof(core.Class{}.State))
	ClassInitializer = int64(unsafe.Offsetof(core.Class{}.Initializer))
	ClassComponent   = int64(unsafe.Offsetof(core.Class{}.Component))
	ClassSuper       = int64(unsafe.Offsetof(core.Class{}.Super))
	ClassModifiers   = int64(unsafe.Offsetof(core.Class{}.Modifiers))
	ClassArrayClass  = int64(unsafe.Offsetof(core.Class{}.ArrayClass))

	ArrayLen = int64(unsafe.Offsetof(core.Array[byte]{}.Len))

	ItableMethods   = int64(unsafe.Offsetof(core.ItableEntry{}.Methods))
	ItableEntrySize = int64(unsafe.Sizeof(core.ItableEntry{}))
)

// MethodEntry is where a method holds its entry point.
const MethodEntry = int64(unsafe.Offsetof(core.Method{}.Entry))

// GoStackGuard is where the Go runtime's record of a goroutine holds the word that it makes negative
// when it wants the goroutine to yield.
const GoStackGuard = 16
