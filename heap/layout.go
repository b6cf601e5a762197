package heap

import (
	"math"

	"github.com/weft-jvm/weft/core"
)

// MaxArrayLength is the longest array that can be asked for, as on HotSpot.
const MaxArrayLength = math.MaxInt32 - 2

const refSize = 4

// ElementOffset is the distance from the start of an array to element i.
func ElementOffset(k core.Kind, i int32) int64 { return core.DataOffset + int64(i)<<k.Shift() }

// ArraySize is the number of bytes that an array of n elements takes.
func ArraySize(k core.Kind, n int32) int {
	return core.AlignUp(int(ElementOffset(k, n)), core.ObjectAlignment)
}

// SizeOf is the number of bytes that an object takes.
func SizeOf(m core.Memory, r core.Ref) int { return sizeOf(m, r, m.ClassOf(r)) }

func sizeOf(m core.Memory, r core.Ref, c *core.Class) int {
	if c.Shape == core.ShapeInstance {
		return int(c.InstanceSize)
	}
	return irregularSize(m, r, c)
}

func irregularSize(m core.Memory, r core.Ref, c *core.Class) int {
	switch c.Shape {
	case core.ShapeRefArray:
		return ArraySize(core.Reference, m.Length(r))
	case core.ShapePrimitiveArray:
		return ArraySize(c.Element, m.Length(r))
	case core.ShapeMirror:
		return core.AlignUp(int(m.Mirrored(r).MirrorSize), core.ObjectAlignment)
	default:
		return int(c.InstanceSize)
	}
}

// refRun views the references that an object holds side by side, beyond its class's RefOffsets:
// an array's elements or a mirror's static fields.
func refRun(m core.Memory, r core.Ref, c *core.Class) []core.Ref {
	switch c.Shape {
	case core.ShapeRefArray:
		return core.SliceAt[core.Ref](m.Object(r)+core.DataOffset, int(m.Length(r)))
	case core.ShapeMirror:
		mirrored := m.Mirrored(r)
		return core.SliceAt[core.Ref](m.Object(r)+core.Addr(mirrored.StaticRefStart), int(mirrored.StaticRefCount))
	default:
		return nil
	}
}

// isReference reports whether c is a subclass of java.lang.ref.Reference.
func isReference(c *core.Class) bool {
	return core.ShapeSoft <= c.Shape && c.Shape <= core.ShapePhantom
}

// hasRefs reports whether an instance of c can refer to anything.
func hasRefs(c *core.Class) bool {
	return c.RefOffsets.Len != 0 || c.Shape != core.ShapeInstance && c.Shape != core.ShapePrimitiveArray
}

func refField(m core.Memory, r core.Ref, offset uint32) *core.Ref {
	return core.At[core.Ref](m.Object(r) + core.Addr(offset))
}

// words converts an aligned size to the unit in which references count.
func words(bytes int) core.Ref { return core.Ref(bytes >> core.RefShift) }

// bytesIn is the inverse of words.
func bytesIn(n core.Ref) int { return int(n) << core.RefShift }

// wordsAt views n words of the heap.
func wordsAt(m core.Memory, from, n core.Ref) []uint64 {
	return core.SliceAt[uint64](m.Object(from), int(n))
}
