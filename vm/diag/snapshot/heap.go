package snapshot

import (
	"fmt"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/vm/native"
)

// Heap reads the fields of the JDK's objects by name. A field reads as zero if the object is null, is
// not of the class named, or has no such field in this JDK: what is not understood leads to no claim.
type Heap struct {
	parts  *native.Parts
	fields map[fieldKey]*core.Field
}

type fieldKey struct {
	of          *core.Class
	class, name string
}

func newHeap(parts *native.Parts) Heap { return Heap{parts, make(map[fieldKey]*core.Field)} }

// declarer returns the class of the boot loader with the given name that c is or extends, or nil.
func declarer(c *core.Class, name string) *core.Class {
	for c != nil && (c.Name.Get().String() != name || !c.Loader().IsBoot()) {
		c = c.Super.Get()
	}
	return c
}

// Is reports whether an object is an instance of a class of the boot loader.
func (h Heap) Is(object core.Ref, class string) bool {
	return object != core.Null && declarer(h.parts.Arena.ClassOf(object), class) != nil
}

// Field returns the record of one of an object's fields, or nil.
func (h Heap) Field(object core.Ref, class, name string) *core.Field {
	if object == core.Null {
		return nil
	}
	key := fieldKey{h.parts.Arena.ClassOf(object), class, name}
	f, known := h.fields[key]
	if !known {
		if c := declarer(key.of, class); c != nil {
			f = loader.FindField(c, name)
		}
		h.fields[key] = f
	}
	return f
}

// Ref reads a reference that the class declares or inherits.
func (h Heap) Ref(object core.Ref, class, name string) core.Ref {
	if f := h.Field(object, class, name); f != nil && f.Kind == core.Reference {
		return h.parts.Heap.LoadRef(object, int64(f.Offset))
	}
	return core.Null
}

// Int reads an integer of any width.
func (h Heap) Int(object core.Ref, class, name string) int64 {
	f := h.Field(object, class, name)
	if f == nil {
		return 0
	}
	value := h.parts.Heap.Load(object, int64(f.Offset), f.Kind)
	if f.Kind == core.Long {
		return int64(value)
	}
	return int64(value.Int())
}

// Elements views an array of references, which may be null.
func (h Heap) Elements(array core.Ref) []core.Ref {
	if array == core.Null {
		return nil
	}
	first := h.parts.Arena.Object(array) + core.Addr(heap.ElementOffset(core.Reference, 0))
	return core.SliceAt[core.Ref](first, int(h.parts.Arena.Length(array)))
}

// ThreadName returns the name of a java.lang.Thread, alive or not. Virtual threads mostly have none, and
// are then told apart by their ids.
func (h Heap) ThreadName(thread core.Ref) (name string) {
	if given := h.Ref(thread, threadClass, "name"); given != core.Null {
		name = h.parts.Loader.GoString(given)
	}
	if name == "" && h.Is(thread, virtualClass) {
		return fmt.Sprintf("VirtualThread[#%d]", h.Int(thread, threadClass, "tid"))
	}
	return name
}

// Describe names an object.
func (h Heap) Describe(object core.Ref) Object {
	if object == core.Null {
		return Object{}
	}
	o := Object{Ref: object, Address: h.parts.Arena.Object(object), Class: h.parts.Arena.ClassOf(object)}
	if o.Class.Shape == core.ShapeMirror {
		o.Mirrored = h.parts.Arena.Mirrored(object)
	}
	return o
}
