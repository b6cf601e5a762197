package jni

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/vm/foreign"
)

// array returns the first argument, if it is an array of which the predicate holds.
func (r request) array(wanted string, fits func(*core.Class) bool) (core.Ref, error) {
	array, err := r.object(1)
	if err == nil && !fits(r.Arena.ClassOf(array)) {
		return core.Null, r.mismatch(1, wanted)
	}
	return array, err
}

func isPrimitiveArray(c *core.Class) bool { return c.Shape == core.ShapePrimitiveArray }

// elements views the first argument, an array of primitives, as bytes.
func (r request) elements() (data []byte, size int, err error) {
	array, err := r.array("an array of primitives", isPrimitiveArray)
	if err != nil {
		return nil, 0, err
	}
	size = r.Arena.ClassOf(array).Element.Size()
	return core.SliceAt[byte](r.Arena.Object(array)+core.DataOffset, size*int(r.Arena.Length(array))), size, nil
}

// elementsOf accepts any array whose elements have the size of the kind, as libraries have come to expect.
func (r request) elementsOf(kind core.Kind) ([]byte, error) {
	data, size, err := r.elements()
	if err == nil && size != kind.Size() {
		return nil, r.mismatch(1, kind.String()+"[]")
	}
	return data, err
}

func getArrayLength(r request) (core.Slot, error) {
	array, err := r.array("an array", (*core.Class).IsArray)
	if err != nil {
		return 0, err
	}
	return core.IntSlot(r.Arena.Length(array)), nil
}

func newObjectArray(r request) (core.Slot, error) {
	element, err := r.class(2)
	if err == nil {
		err = r.initialize(element)
	}
	if err != nil {
		return 0, err
	}
	array, err := r.NewArray(element, int(r.int(1)))
	if err == nil && r.ref(3) != core.Null {
		initial := r.handle(3)
		for i := range int(r.int(1)) {
			r.SetElement(array, i, initial)
		}
	}
	return array.Slot(), err
}

// element locates the element of the first argument that the second names.
func (r request) element() (array core.Ref, offset int64, err error) {
	array, err = r.array("an array of objects", func(c *core.Class) bool { return c.Shape == core.ShapeRefArray })
	if i := r.int(2); err == nil && uint32(i) >= uint32(r.Arena.Length(array)) {
		err = core.ArrayIndexOutOfBoundsException.Errorf("Index %d out of bounds for length %d", i, r.Arena.Length(array))
	}
	return array, heap.ElementOffset(core.Reference, r.int(2)), err
}

func getObjectArrayElement(r request) (core.Slot, error) {
	array, offset, err := r.element()
	if err != nil {
		return 0, err
	}
	return core.RefSlot(r.Heap.LoadRef(array, offset)), nil
}

func setObjectArrayElement(r request) (core.Slot, error) {
	array, offset, err := r.element()
	if err != nil {
		return 0, err
	}
	value, component := r.ref(3), r.Arena.ClassOf(array).Component.Get()
	if value != core.Null && !r.Arena.ClassOf(value).IsSubtypeOf(component) {
		return 0, core.ArrayStoreException.Errorf("type mismatch: can not store %v to %v[%d]", r.Arena.ClassOf(value), component, r.int(2))
	}
	r.Heap.StoreRef(array, offset, value)
	return 0, nil
}

func newPrimitiveArray(kind core.Kind) body {
	return func(r request) (core.Slot, error) {
		return refSlot(r.Heap.NewArray(r.Thread, r.Loader.PrimitiveArray(kind), r.int(1)))
	}
}

func getElements(kind core.Kind) body {
	return func(r request) (core.Slot, error) {
		data, err := r.elementsOf(kind)
		if err != nil {
			return 0, err
		}
		block, err := allocate(len(data))
		if err == nil {
			copy(core.SliceAt[byte](block, len(data)), data)
			tell(r.pointer(2), len(data) > 0)
		}
		return core.Slot(block), err
	}
}

func releaseElements(kind core.Kind) body {
	const commit, abort = 1, 2
	return func(r request) (core.Slot, error) {
		data, err := r.elementsOf(kind)
		block, mode := r.pointer(2), r.int(3)
		if mode != abort && block != 0 {
			copy(data, core.SliceAt[byte](block, len(data)))
		}
		if mode != commit {
			foreign.Free(block)
		}
		return 0, err
	}
}

// region returns a part of an array and C's buffer for it, both empty if there is an error.
func (r request) region(kind core.Kind) (part, buffer []byte, err error) {
	data, err := r.elementsOf(kind)
	start, count, length := int(r.int(2)), int(r.int(3)), len(data)>>kind.Shift()
	switch {
	case err != nil:
	case count < 0:
		err = core.ArrayIndexOutOfBoundsException.Errorf("Length %d is negative", count)
	case start < 0 || start+count > length:
		err = core.ArrayIndexOutOfBoundsException.Errorf("Array region %d..%d out of bounds for length %d", start, start+count, length)
	default:
		part = data[start<<kind.Shift():][:count<<kind.Shift()]
		buffer = core.SliceAt[byte](r.pointer(4), len(part))
	}
	return part, buffer, err
}

func getRegion(kind core.Kind) body {
	return func(r request) (core.Slot, error) {
		part, buffer, err := r.region(kind)
		copy(buffer, part)
		return 0, err
	}
}

func setRegion(kind core.Kind) body {
	return func(r request) (core.Slot, error) {
		part, buffer, err := r.region(kind)
		copy(part, buffer)
		return 0, err
	}
}
