// Package jmm says what each access mode, fence and final field of the Java memory model means.
// The compiler and the interpreter read it from [Mode.Rules]; Unsafe and VarHandles run it through
// [Load], [Store] and the atomic updates.
//
// Invariants:
//   - Volatile accesses and atomic updates have one total order. Its full fence follows the volatile
//     store, so code that mixes these operations with the fences of the Rules keeps that order.
//   - An aligned access of any kind, in any mode, is indivisible.
//   - Every store of a reference to the heap marks its card.
package jmm

import "github.com/weft-jvm/weft/core"

// Mode is how strongly an access is ordered. Acquire is for loads and Release for stores; either
// serves as the other for the opposite access.
type Mode uint8

// The modes of java.lang.invoke.VarHandle, weakest first.
const (
	Plain Mode = iota
	Opaque
	Acquire
	Release
	Volatile
)

// Update is the mode of a compare-and-set, an exchange and an atomic addition.
const Update = Volatile

// Rules is what an access asks of whoever executes it with ordinary loads and stores.
type Rules struct {
	// Reusable says that a load may be replaced by an earlier load or store of the same place, or
	// hoisted from a loop, and that a store may be dropped when another overwrites it.
	Reusable bool
	// Movable says that reusable accesses of other places may move across this one.
	Movable bool
	// The fences that go around a load and around a store.
	BeforeLoad, AfterLoad, BeforeStore, AfterStore Fence
}

var modes = [...]struct {
	name string
	Rules
}{
	Plain:    {"plain", Rules{Reusable: true, Movable: true}},
	Opaque:   {"opaque", Rules{Movable: true}},
	Acquire:  {"acquire", Rules{AfterLoad: LoadFence, BeforeStore: StoreFence}},
	Release:  {"release", Rules{AfterLoad: LoadFence, BeforeStore: StoreFence}},
	Volatile: {"volatile", Rules{AfterLoad: LoadFence, BeforeStore: StoreFence, AfterStore: FullFence}},
}

// Rules returns the mode's row of the table.
func (m Mode) Rules() Rules { return modes[m].Rules }

func (m Mode) String() string { return modes[m].name }

// FieldMode is the mode in which bytecode accesses a field.
func FieldMode(f *core.Field) Mode {
	if f.Access.Has(core.AccVolatile) {
		return Volatile
	}
	return Plain
}
