package hprof

import (
	"math"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
)

// The tags of the entries of a segment.
const (
	tagUnknownRoot    = 0xff
	tagGlobalRoot     = 0x01
	tagLocalRoot      = 0x02
	tagFrameRoot      = 0x03
	tagStackRoot      = 0x04
	tagClassRoot      = 0x05
	tagBlockRoot      = 0x06
	tagMonitorRoot    = 0x07
	tagThreadRoot     = 0x08
	tagClass          = 0x20
	tagInstance       = 0x21
	tagObjectArray    = 0x22
	tagPrimitiveArray = 0x23
)

const objectType = 2

// typeOf relies on the format's numbering the primitive types as the newarray instruction does.
func typeOf(k core.Kind) byte {
	if k == core.Reference {
		return objectType
	}
	return byte(k)
}

func sizeOf(k core.Kind) int {
	if k == core.Reference {
		return idSize
	}
	return k.Size()
}

// value appends what lies at an address.
func (w *writer) value(r record, k core.Kind, at core.Addr) record {
	switch {
	case k == core.Reference:
		return r.u8(w.id(*core.At[core.Ref](at)))
	case k.Size() == 1:
		return r.u1(*core.At[byte](at))
	case k.Size() == 2:
		return r.u2(int(*core.At[uint16](at)))
	case k.Size() == 4:
		return r.u4(int(*core.At[uint32](at)))
	default:
		return r.u8(*core.At[uint64](at))
	}
}

type field struct {
	*core.Field
	name   string
	static bool
}

// isShown leaves out the fields in which the VM keeps its own offsets.
func isShown(f *core.Field) bool { return !f.Is(core.Injected) || f.Kind == core.Reference }

// fieldsOf lists what a class declares. The format has no place for the instance fields of its mirror, so
// those that hold an object pass for static ones, in angle brackets.
func (w *writer) fieldsOf(c *core.Class) (all []field) {
	declared, ofMirror := c.Fields.All(), w.Loader.Known.Class.Fields.All()
	for i := range declared {
		if f := &declared[i]; isShown(f) {
			all = append(all, field{f, f.Name.Get().String(), f.IsStatic()})
		}
	}
	mirror := w.Arena.Object(w.Arena.Root(c.Mirror))
	for i := range ofMirror {
		if f := &ofMirror[i]; !f.IsStatic() && f.Kind == core.Reference && *core.At[core.Ref](mirror + core.Addr(f.Offset)) != core.Null {
			all = append(all, field{f, "<" + f.Name.Get().String() + ">", true})
		}
	}
	return all
}

func (w *writer) class(c *core.Class) {
	mirror := w.Arena.Object(w.Arena.Root(c.Mirror))
	var statics, others record
	var staticCount, otherCount int
	for _, f := range w.fieldsOf(c) {
		if f.static {
			statics = w.value(statics.u8(w.name(f.name)).u1(typeOf(f.Kind)), f.Kind, mirror+core.Addr(f.Offset))
			staticCount++
		} else {
			others = others.u8(w.name(f.name)).u1(typeOf(f.Kind))
			otherCount++
		}
	}
	domain := *core.At[core.Ref](mirror + core.Addr(w.Loader.Offsets.ProtectionDomain))
	const signers, reserved, poolEntries = 0, 0, 0
	r := w.segment.u1(tagClass).u8(w.classID(c)).u4(noTrace).u8(w.classID(c.Super.Get())).u8(w.id(w.Arena.Root(c.Loader().Object))).
		u8(signers).u8(w.id(domain)).u8(reserved).u8(reserved).u4(len(w.fieldValues(nil, c, 0))).u2(poolEntries)
	w.segment = append(append(r.u2(staticCount), statics...).u2(otherCount), others...)
}

// fieldValues appends the fields of the instance of c at an address, those of subclasses first. For no
// address it appends as many zeros.
func (w *writer) fieldValues(r record, c *core.Class, object core.Addr) record {
	for ; c != nil; c = c.Super.Get() {
		fields := c.Fields.All()
		for i := range fields {
			switch f := &fields[i]; {
			case f.IsStatic() || !isShown(f):
			case object == 0:
				r = append(r, make([]byte, sizeOf(f.Kind))...)
			default:
				r = w.value(r, f.Kind, object+core.Addr(f.Offset))
			}
		}
	}
	return r
}

func (w *writer) object(object core.Ref) {
	switch c := w.Arena.ClassOf(object); {
	case c.IsArray():
		w.array(object, c)
	case !w.isClass(object):
		r := w.segment.u1(tagInstance).u8(w.id(object)).u4(noTrace).u8(w.classID(c)).u4(0)
		start := len(r)
		w.segment = w.fieldValues(r, c, w.Arena.Object(object))
		w.segment[:start-4].u4(len(w.segment) - start)
	}
}

// isClass is false for the mirror of a primitive type, or of a class that has not been published.
func (w *writer) isClass(object core.Ref) bool {
	return w.Arena.ClassOf(object).Shape == core.ShapeMirror && w.classes[w.Arena.Mirrored(object)] != 0
}

// array gives a large array a segment of its own, which it writes in pieces. As on HotSpot, one that
// does not fit a record loses its end.
func (w *writer) array(array core.Ref, c *core.Class) {
	const longestHead = 1 + idSize + 4 + 4 + idSize
	kind, tag := c.Element, byte(tagPrimitiveArray)
	if c.Shape == core.ShapeRefArray {
		kind, tag = core.Reference, tagObjectArray
	}
	length := min(int(w.Arena.Length(array)), (math.MaxUint32-longestHead)/sizeOf(kind))
	isLarge := length*sizeOf(kind) > segmentSize
	if isLarge {
		w.flush()
	}
	r := w.segment.u1(tag).u8(w.id(array)).u4(noTrace).u4(length)
	if kind == core.Reference {
		r = r.u8(w.classID(c))
	} else {
		r = r.u1(typeOf(kind))
	}
	if isLarge {
		w.write(record{}.head(tagSegment, len(r)+length*sizeOf(kind)))
	}
	for at := w.Arena.Object(array) + core.DataOffset; length > 0; {
		n := min(length, segmentSize/sizeOf(kind))
		if r = w.elements(r, kind, at, n); isLarge {
			w.write(r)
			r = r[:0]
		}
		at, length = at+core.Addr(n*kind.Size()), length-n
	}
	w.segment = r
}

func (w *writer) elements(r record, k core.Kind, at core.Addr, n int) record {
	if k.Size() == 1 {
		return append(r, core.SliceAt[byte](at, n)...)
	}
	for i := range n {
		r = w.value(r, k, at+core.Addr(i<<k.Shift()))
	}
	return r
}

func (w *writer) roots(running []*threads.Thread) {
	root := func(tag byte, object core.Ref, rest record) {
		if object != core.Null {
			w.segment = append(w.segment.u1(tag).u8(w.id(object)), rest...)
			w.flushIfFull()
		}
	}
	conditional := w.Arena.RealmRoots()
	for i, object := range w.Arena.Roots() {
		switch {
		case conditional[core.Root(core.RootsStart)+core.Root(4*i)]: // a class or loader that can be unloaded
		case object != core.Null && w.isClass(object):
			root(tagClassRoot, object, nil)
		default:
			root(tagGlobalRoot, object, record{}.u8(uint64(i+1)))
		}
	}
	const anyFrame = -1
	for i, t := range running {
		serial := noTrace + 1 + i
		root(tagThreadRoot, t.Object, record{}.u4(serial).u4(serial))
		w.Machine.VisitFrames(t, func(place *core.Ref) { root(tagFrameRoot, *place, record{}.u4(serial).u4(anyFrame)) })
		t.VisitRoots(func(place *core.Ref) {
			if place != &t.Object && place != &t.Current {
				root(tagStackRoot, *place, record{}.u4(serial))
			}
		})
		for _, lock := range t.Locks() {
			root(tagMonitorRoot, lock.Object, nil)
		}
		w.Machine.UnrecordedLocks(t, func(held core.Ref) { root(tagMonitorRoot, held, nil) })
	}
}
