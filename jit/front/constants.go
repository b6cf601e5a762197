package front

import (
	"slices"
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/jit/ssa"
	"github.com/weft-jvm/weft/jmm"
	"github.com/weft-jvm/weft/loader"
)

// Assumption is something that compiled code takes for granted and does not check: either that no
// class overrides Method, or that Field of the call site in Site still holds the handle in Target.
type Assumption struct {
	Method       *core.Method
	Site, Target core.Root
	Field        *core.Field
}

// Holds reports whether the assumption is still true. No collection may be running.
func (a Assumption) Holds(h *heap.Heap) bool {
	if a.Method != nil {
		return !a.Method.Overridden.Load()
	}
	return jmm.Load(h, h.Root(a.Site), int64(a.Field.Offset), core.Reference, jmm.Volatile).Ref() == h.Root(a.Target)
}

func (b *builder) assume(a Assumption) {
	if !slices.Contains(b.result.Assumptions, a) {
		b.result.Assumptions = append(b.result.Assumptions, a)
	}
}

// use notes that the code must not outlive a record. It is needed for those that do not follow from the
// compiled method, but from a profile or an object.
func (b *builder) use(record core.Offset) {
	if r := b.machine.Arena.RealmOf(record); r != nil && !slices.Contains(b.result.Realms, r) {
		b.result.Realms = append(b.result.Realms, r)
	}
}

// inspect runs fn, which may read roots and objects, unless some may have gone with their class.
func (b *builder) inspect(fn func()) {
	b.machine.Heap.Inspect(func() {
		if b.Reading.IsStale() {
			panic(refusal{ErrOutdated})
		}
		fn()
	})
}

// mirror returns a class's java.lang.Class.
func (b *builder) mirror(class *core.Class) (v *ssa.Value) {
	b.inspect(func() { v = b.object(b.Memory.Root(class.Mirror)) })
	b.noteObject(MirrorOfClass, uint32(class.ID()), 0, v)
	return v
}

// operand returns the object that the current instruction loads, or passes as its appendix.
func (b *builder) operand() (v *ssa.Value) {
	in, method := b.scope.body.At(b.at), b.scope.method
	b.inspect(func() { v = b.object(b.Memory.Root(rootOf(in))) })
	b.noteObject(ObjectOfInsn, uint32(method.ID()), uint32(core.OffsetOf(in)), v)
	if loader.TagAt(method.Source(), in.Pool()) == core.TagString {
		b.literals[v] = true
	}
	return v
}

// object returns the one value for an object. The caller is inspecting the heap, and notes how it has come by it.
func (b *builder) object(ref core.Ref) *ssa.Value {
	if ref == core.Null {
		return b.Null()
	}
	if i := slices.IndexFunc(b.objects, func(v *ssa.Value) bool { return b.refOf(v) == ref }); i >= 0 {
		return b.objects[i]
	}
	class, length, root := b.Memory.ClassOf(ref), int32(0), core.Root(0)
	if b.use(core.OffsetOf(class)); class.IsArray() {
		length = b.Memory.Length(ref)
	}
	if class.Shape == core.ShapeMirror {
		mirrored := b.Memory.Mirrored(ref)
		root = mirrored.Mirror
		b.use(core.OffsetOf(mirrored))
	} else {
		root = b.machine.Arena.NewRoot(ref)
		b.result.Roots = append(b.result.Roots, root)
	}
	if p := b.result.Premises; p != nil {
		p.Constants = append(p.Constants, Constant{Class: class.ID(), Length: length, Root: root})
		if class.Shape == core.ShapeMirror {
			p.Constants[len(p.Constants)-1].Mirrored = b.Memory.Mirrored(ref).ID()
		}
	}
	v := b.NewValue(ssa.Object, core.Reference, b.Int(length))
	v.Aux, v.Type = int64(root), ssa.Exactly(class)
	b.objects = append(b.objects, v)
	return v
}

func (b *builder) refOf(object *ssa.Value) core.Ref { return b.Memory.Root(core.Root(object.Aux)) }

// peek returns what a constant object holds now.
func (b *builder) peek(object *ssa.Value, offset int64, kind core.Kind) (v *ssa.Value, bits core.Slot) {
	b.inspect(func() {
		if bits = jmm.Load(b.machine.Heap, b.refOf(object), offset, kind, jmm.Acquire); kind == core.Reference {
			v = b.object(bits.Ref())
			bits = core.Slot(b.numberOf(v))
		} else {
			v = b.Const(kind, bits)
		}
	})
	return v, bits
}

// read is peek for a value on which the code relies. If the place changes at most once, from zero, and is
// only stable, it returns nil while it may yet.
func (b *builder) read(object *ssa.Value, offset int64, kind core.Kind, stable bool) *ssa.Value {
	v, answer := b.peek(object, offset, kind)
	if stable && v.IsConst() && v.Aux == 0 {
		return nil
	}
	b.noteFact(Fact{Question: ValueInObject, Kind: kind, Subject: b.numberOf(object), Place: uint32(offset), Answer: answer})
	if b.literals[object] {
		b.literals[v] = true
	}
	return v
}

// readStable is read for a stable place that holds an array with some stable dimensions.
func (b *builder) readStable(object *ssa.Value, offset int64, kind core.Kind, dimensions int) *ssa.Value {
	v := b.read(object, offset, kind, true)
	if v != nil && dimensions > 0 {
		b.stable[v] = dimensions
	}
	return v
}

// constantField returns the value of a field that will not change unnoticed, or nil.
func (b *builder) constantField(object *ssa.Value, field *core.Field) *ssa.Value {
	v := b.foldField(object, field)
	if v != nil && field.Kind != core.Reference && !b.literals[object] && !describesStructure(field) {
		b.keepPrivate()
	}
	return v
}

func (b *builder) foldField(object *ssa.Value, field *core.Field) *ssa.Value {
	class, offset := field.Class.Get(), int64(field.Offset)
	switch {
	case object.Op != ssa.Object || !field.IsStatic() && !object.Type.Class.IsSubtypeOf(class):
	case field.Is(core.Stable):
		descriptor := field.Descriptor.Get().String()
		return b.readStable(object, offset, field.Kind, len(descriptor)-len(strings.TrimLeft(descriptor, "[")))
	case !field.Access.Has(core.AccFinal):
	case field.IsStatic():
		// System.in, out and err are final, yet natives replace them.
		if class.Name.Get().String() != "java/lang/System" && b.isInitialized(class) {
			return b.read(object, offset, field.Kind, false)
		}
	case ssa.IsTrustedFinal(field):
		return b.read(object, offset, field.Kind, false)
	case class.Name.Get().String() == "java/lang/invoke/CallSite" && field.Name.Get().String() == "target":
		if target := b.readStable(object, offset, field.Kind, 0); target != nil {
			b.assume(Assumption{Site: core.Root(object.Aux), Target: core.Root(target.Aux), Field: field})
			return target
		}
	}
	return nil
}

func (b *builder) constantElement(kind core.Kind, array, index *ssa.Value) *ssa.Value {
	dimensions := b.stable[array]
	if dimensions == 0 || !index.IsConst() || index.Bits() >= b.length(array).Bits() || array.Type.Class.Element.Size() != kind.Size() {
		return nil
	}
	v := b.readStable(array, heap.ElementOffset(kind, index.Bits().Int()), kind, dimensions-1)
	if v != nil && kind != core.Reference && !b.literals[array] {
		b.keepPrivate()
	}
	return v
}
