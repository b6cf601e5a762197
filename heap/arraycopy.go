package heap

import "github.com/weft-jvm/weft/core"

// ArrayCopy is System.arraycopy. It neither polls nor allocates.
func (h *Heap) ArrayCopy(src core.Ref, srcPos int32, dst core.Ref, dstPos, n int32) error {
	if src == core.Null || dst == core.Null {
		return core.NullPointerException.New()
	}
	from, to := h.ClassOf(src), h.ClassOf(dst)
	if !from.IsArray() || from.Shape != to.Shape || elementKind(from) != elementKind(to) {
		return typeMismatch(from, to)
	}
	kind, srcLen, dstLen := elementKind(from), h.Length(src), h.Length(dst)
	if srcPos|dstPos|n < 0 || srcPos > srcLen-n || dstPos > dstLen-n {
		return outOfBounds(kind, srcPos, srcLen, dstPos, dstLen, n)
	}
	source := h.Object(src) + core.Addr(ElementOffset(kind, srcPos))
	target := h.Object(dst) + core.Addr(ElementOffset(kind, dstPos))
	if h.marking && kind == core.Reference {
		h.shadeAll(target, int(n))
	}
	if from != to && kind == core.Reference && !from.IsSubtypeOf(to) {
		return h.copyChecked(source, target, int(n), from.Component.Get(), to.Component.Get())
	}
	size := int(n) << kind.Shift()
	// Go's memmove splits a range only at multiples of the alignment that its ends share, so a
	// racing reader never sees part of an element. TestArrayCopyDoesNotTear pins that.
	copy(core.SliceAt[byte](target, size), core.SliceAt[byte](source, size))
	if kind == core.Reference && !h.isYoung(dst) {
		MarkCards(h.Memory, target, size)
	}
	return nil
}

// copyChecked copies between two different arrays up to the first element that is not a bound.
func (h *Heap) copyChecked(source, target core.Addr, n int, declared, bound *core.Class) error {
	defer MarkCards(h.Memory, target, n*refSize)
	targets := core.SliceAt[core.Ref](target, n)
	accepted := bound.ID()
	for i, element := range core.SliceAt[core.Ref](source, n) {
		if element != core.Null && h.ClassIDOf(element) != accepted {
			if !h.ClassOf(element).IsSubtypeOf(bound) {
				return elementMismatch(declared, bound)
			}
			accepted = h.ClassIDOf(element)
		}
		targets[i] = element
	}
	return nil
}

func elementKind(array *core.Class) core.Kind {
	if array.Shape == core.ShapeRefArray {
		return core.Reference
	}
	return array.Element
}

func javaName(c *core.Class) string { return core.DottedName(c.Name.Get().String()) }

func arrayName(k core.Kind) string {
	if k == core.Reference {
		return "object array"
	}
	return k.String()
}

const cannotCopy = "arraycopy: type mismatch: can not copy %s[] into %s[]"

func typeMismatch(from, to *core.Class) error {
	switch {
	case !from.IsArray():
		return core.ArrayStoreException.Errorf("arraycopy: source type %s is not an array", javaName(from))
	case !to.IsArray():
		return core.ArrayStoreException.Errorf("arraycopy: destination type %s is not an array", javaName(to))
	default:
		return core.ArrayStoreException.Errorf(cannotCopy, arrayName(elementKind(from)), arrayName(elementKind(to)))
	}
}

func elementMismatch(declared, bound *core.Class) error {
	if !bound.IsSubtypeOf(declared) {
		return core.ArrayStoreException.Errorf(cannotCopy, javaName(declared), javaName(bound))
	}
	return core.ArrayStoreException.Errorf(
		"arraycopy: element type mismatch: can not cast one of the elements of %s[] to the type of the destination array, %s",
		javaName(declared), javaName(bound))
}

func outOfBounds(k core.Kind, srcPos, srcLen, dstPos, dstLen, n int32) error {
	index := func(which string, at int64, length int32) error {
		return core.ArrayIndexOutOfBoundsException.Errorf("arraycopy: %s index %d out of bounds for %s[%d]",
			which, at, arrayName(k), length)
	}
	switch {
	case srcPos < 0:
		return index("source", int64(srcPos), srcLen)
	case dstPos < 0:
		return index("destination", int64(dstPos), dstLen)
	case n < 0:
		return core.ArrayIndexOutOfBoundsException.Errorf("arraycopy: length %d is negative", n)
	case srcPos > srcLen-n:
		return index("last source", int64(srcPos)+int64(n), srcLen)
	default:
		return index("last destination", int64(dstPos)+int64(n), dstLen)
	}
}
