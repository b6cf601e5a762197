package heap

// Barrier names what code must do around a store of a reference. Code that was compiled for one kind
// runs under every collector that has that kind.
type Barrier uint8

// CardBarrier dirties the field's card after the store.
const CardBarrier Barrier = 0

// Barrier returns the kind that the heap's collector needs.
func (h *Heap) Barrier() Barrier { return CardBarrier }
