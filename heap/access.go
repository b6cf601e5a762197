package heap

import "github.com/weft-jvm/weft/core"

// LoadRef reads a reference field or element. A caller that hands a referent to the program shades it.
func (h *Heap) LoadRef(r core.Ref, offset int64) core.Ref {
	return *core.At[core.Ref](h.Object(r) + core.Addr(offset))
}

// StoreRef writes a reference field or element.
func (h *Heap) StoreRef(r core.Ref, offset int64, v core.Ref) {
	field := h.Object(r) + core.Addr(offset)
	h.BeforeStore(field)
	*core.At[core.Ref](field) = v
	MarkCard(h.Memory, field)
}

// Load reads a field or element of any kind.
func (h *Heap) Load(r core.Ref, offset int64, k core.Kind) core.Slot {
	return LoadAt(h.Object(r)+core.Addr(offset), k)
}

// Store writes a field or element of any kind.
func (h *Heap) Store(r core.Ref, offset int64, k core.Kind, v core.Slot) {
	if k == core.Reference {
		h.StoreRef(r, offset, v.Ref())
	} else {
		StoreAt(h.Object(r)+core.Addr(offset), k, v)
	}
}

// LoadAt reads a value from an address, which need not be aligned.
func LoadAt(a core.Addr, k core.Kind) core.Slot {
	switch k {
	case core.Boolean:
		return core.BoolSlot(*core.At[uint8](a) != 0)
	case core.Byte:
		return core.IntSlot(int32(*core.At[int8](a)))
	case core.Char:
		return core.Slot(*core.At[uint16](a))
	case core.Short:
		return core.IntSlot(int32(*core.At[int16](a)))
	case core.Long, core.Double:
		return *core.At[core.Slot](a)
	default:
		return core.Slot(*core.At[uint32](a))
	}
}

// StoreAt writes a value to an address, which need not be aligned. It has no barrier.
func StoreAt(a core.Addr, k core.Kind, v core.Slot) {
	switch k {
	case core.Boolean:
		*core.At[uint8](a) = uint8(v & 1)
	case core.Byte:
		*core.At[uint8](a) = uint8(v)
	case core.Char, core.Short:
		*core.At[uint16](a) = uint16(v)
	case core.Long, core.Double:
		*core.At[core.Slot](a) = v
	default:
		*core.At[uint32](a) = uint32(v)
	}
}

// primitive leaves out core.Ref, so that no view can bypass the barrier.
type primitive interface {
	bool | int8 | uint8 | int16 | uint16 | int32 | uint32 | ~int64 | uint64 | float32 | float64
}

// Elements views an array whose elements have T's size. The view dies like a Ref.
func Elements[T primitive](h *Heap, array core.Ref) []T {
	return core.SliceAt[T](h.Object(array)+core.DataOffset, int(h.Length(array)))
}
