package heap

import "github.com/weft-jvm/weft/core"

// Shadow is memory that runs parallel to the heap. Ranges count words, as references do.
type Shadow interface {
	// Clear precedes the allocation of objects in a range. Many threads call it at once.
	Clear(from, n core.Ref)
	// Move follows objects to their new place, while the world is stopped. Several workers may call it at
	// once, with ranges that do not overlap.
	Move(from, to, n core.Ref)
}

// SetShadow is called before the first allocation.
func (h *Heap) SetShadow(s Shadow) { h.shadow = s }
