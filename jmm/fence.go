package jmm

import "runtime"

// Fence keeps some accesses before it from being reordered with some after it. It binds the
// compiler even where the processor needs no instruction.
type Fence uint8

// The fences.
const (
	NoFence         Fence = iota
	LoadFence             // earlier loads, before later loads and stores
	StoreStoreFence       // earlier stores, before later stores
	StoreFence            // earlier loads and stores, before later stores
	FullFence             // all earlier accesses, before all later ones
)

const (
	// Freeze ends a constructor that has written a final field (JLS 17.5).
	Freeze = StoreStoreFence
	// Publish follows the writing of a new object's header by code that allocates inline.
	Publish = StoreStoreFence
)

// TotalStoreOrder says that the processor reorders nothing but a store with a later load.
const TotalStoreOrder = runtime.GOARCH == "amd64"

// NeedsInstruction reports whether this processor could break the order that f asks for.
func (f Fence) NeedsInstruction() bool {
	return f == FullFence || f != NoFence && !TotalStoreOrder
}

func (f Fence) String() string {
	return [...]string{"no fence", "load fence", "store-store fence", "store fence", "full fence"}[f]
}

// Issue executes a fence.
func Issue(f Fence) {
	if f.NeedsInstruction() {
		barrier()
	}
}
