package front

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/interp/code"
	"github.com/weft-jvm/weft/jit/layout"
	"github.com/weft-jvm/weft/jit/ssa"
	"github.com/weft-jvm/weft/jmm"
)

// elementKinds is indexed by an instruction's distance from iaload or iastore.
var elementKinds = [...]core.Kind{core.Int, core.Long, core.Float, core.Double, core.Reference, core.Byte, core.Char, core.Short}

func (b *builder) classOf(object *ssa.Value) *ssa.Value { return b.Op(ssa.ClassOf, core.Int, object) }

func (b *builder) length(array *ssa.Value) *ssa.Value { return b.Op(ssa.Length, core.Int, array) }

// classWord reads a part of a class's record that never changes.
func (b *builder) classWord(class *ssa.Value, offset int64, kind core.Kind) *ssa.Value {
	return b.Access(ssa.Access{Op: ssa.ClassWord, Kind: kind, Aux: offset}, class)
}

// usable reports whether code that needs a class initialised can go on, and otherwise ends the block.
func (b *builder) usable(class *core.Class) bool {
	switch {
	case b.isInitialized(class):
	case core.ClassState(class.State.Load()) == core.Initializing:
		id := b.ClassID(class)
		state := b.Access(ssa.Access{Op: ssa.LoadRecord, Kind: core.Int, Aux: layout.ClassState}, id)
		b.guard(ssa.Eq, state, b.Int(int32(core.Initializing)), ssa.Unforeseen)
		initializer := b.Access(ssa.Access{Op: ssa.LoadRecord, Kind: core.Long, Aux: layout.ClassInitializer}, id)
		b.guard(ssa.Eq, initializer, b.Access(ssa.Access{Op: ssa.LoadThread, Kind: core.Long, Aux: layout.ThreadID}), ssa.Unforeseen)
	default:
		b.trap(ssa.Unforeseen, b.state())
	}
	return b.Block != nil
}

func (b *builder) accessField(in *code.Insn) *ssa.Value {
	field := b.Memory.Field(core.FieldID(in.Y))
	var object *ssa.Value
	if !field.IsStatic() {
		object = b.requireNonNull(b.reg(in.B))
	} else if class := field.Class.Get(); b.usable(class) {
		object = b.mirror(class)
	} else {
		return nil
	}
	if in.Writes() {
		return b.loadField(object, field)
	}
	b.Access(fieldAccess(ssa.StoreField, field), object, b.storable(b.reg(in.A), field.Kind))
	return nil
}

// storable masks a boolean. Any other narrow store cuts its value down by itself.
func (b *builder) storable(value *ssa.Value, kind core.Kind) *ssa.Value {
	if kind == core.Boolean {
		return b.Narrow(value, kind)
	}
	return value
}

func fieldAccess(op ssa.Op, field *core.Field) ssa.Access {
	access := ssa.Access{Op: op, Kind: field.Kind, Mode: jmm.FieldMode(field), Aux: int64(field.ID())}
	if field.Class.Get().Name.Get().String() == "java/lang/ref/Reference" && access.Mode == jmm.Plain {
		access.Mode = jmm.Opaque // the collector writes these
	}
	return access
}

func (b *builder) loadField(object *ssa.Value, field *core.Field) *ssa.Value {
	if constant := b.constantField(object, field); constant != nil {
		return constant
	}
	newest := b.ValueCount()
	v := b.Access(fieldAccess(ssa.LoadField, field), object)
	if int(v.ID) >= newest && v.Kind == core.Reference {
		v.Type = b.declaredType(field.Descriptor.Get().String())
	}
	return v
}

// checkIndex also checks for null, whose length reads as zero. The two are told apart once it has failed.
func (b *builder) checkIndex(array, index *ssa.Value) {
	if b.hasFailed() {
		b.requireNonNull(array)
	}
	b.require(ssa.Below, index, b.length(array), core.ArrayIndexOutOfBoundsException)
}

func (b *builder) loadElement(kind core.Kind, array, index *ssa.Value) *ssa.Value {
	b.checkIndex(array, index)
	if constant := b.constantElement(kind, array, index); constant != nil {
		return constant
	}
	newest := b.ValueCount()
	v := b.Access(ssa.Access{Op: ssa.LoadElement, Kind: kind}, array, index)
	if class := array.Type.Class; int(v.ID) >= newest && class != nil && class.Shape == core.ShapeRefArray {
		v.Type = ssa.TypeOf(class.Component.Get())
	}
	return v
}

func (b *builder) storeElement(kind core.Kind, array, index, value *ssa.Value) {
	b.checkIndex(array, index)
	switch {
	case kind == core.Reference && !value.IsConst():
		b.require(ssa.Castable, value, b.classWord(b.classOf(array), layout.ClassComponent, core.Int), core.ArrayStoreException)
	case kind == core.Byte && !value.Fits(core.Boolean):
		booleans := b.ClassID(b.machine.Loader.PrimitiveArray(core.Boolean))
		value = b.Binary(ssa.And, value, b.Choose(ssa.Eq, b.classOf(array), booleans, b.Int(1), b.Int(-1)))
	}
	b.Access(ssa.Access{Op: ssa.StoreElement, Kind: kind}, array, index, value)
}

// cast prefers a test for the one class that the profile has seen: it is cheaper, and tells more.
func (b *builder) cast(object *ssa.Value, class *core.Class, seen code.TypeProfile) {
	if truth, known := b.Decide(ssa.Castable, object, b.ClassID(class)); known && truth {
		return
	}
	trusted := b.Prune && seen > code.ManyTypes && !b.Memory.Class(seen).Dormant.Load()
	if trusted && !object.TypeIn(b.Block).Exact && b.Memory.Class(seen).IsSubtypeOf(class) {
		b.use(core.Offset(seen))
		b.guard(ssa.Eq, b.classOf(object), b.Int(int32(seen)), ssa.Unforeseen)
	} else {
		b.require(ssa.Castable, object, b.ClassID(class), core.ClassCastException)
	}
}

func (b *builder) newObject(class *core.Class) *ssa.Value {
	if !b.usable(class) {
		return nil
	}
	v := b.NewValue(ssa.New, core.Reference, b.ClassID(class))
	v.Type = ssa.Exactly(class)
	return b.addWithState(v)
}

func (b *builder) newArrayOf(class *core.Class, length *ssa.Value) *ssa.Value {
	return b.newArray(b.ClassID(class), class.Element, length)
}

func (b *builder) newArray(class *ssa.Value, element core.Kind, length *ssa.Value) *ssa.Value {
	v := b.NewValue(ssa.NewArray, core.Reference, class, length)
	v.Access, v.Type.NonNull = element, true
	if class.IsConst() {
		v.Type = ssa.Exactly(b.Memory.Class(core.ClassID(class.Aux)))
	}
	return b.addWithState(v)
}

func (b *builder) newMultiArray(in *code.Insn) *ssa.Value {
	class := b.resolvedClass(in.Pool())
	if class == nil {
		b.trap(ssa.Unforeseen, b.state())
		return nil
	}
	lengths := b.scope.body.At(b.at).Call().Args.All()
	const mostInlineRows = 8
	if rows := b.reg(lengths[0]); len(lengths) == 2 && rows.IsConst() && rows.Integer() > 0 && rows.Integer() <= mostInlineRows {
		array := b.newArrayOf(class, rows)
		for i := range int32(rows.Integer()) {
			b.Access(ssa.Access{Op: ssa.StoreElement, Kind: core.Reference}, array, b.Int(i), b.newArrayOf(class.Component.Get(), b.reg(lengths[1])))
		}
		return array
	}
	for i, r := range lengths {
		b.Access(ssa.Access{Op: ssa.StoreThread, Kind: core.Int, Aux: argOffset(i)}, b.reg(r))
	}
	array := b.service(ssa.MultiArray, core.Reference, b.ClassID(class), b.Int(int32(len(lengths))))
	array.Type = ssa.Exactly(class)
	return array
}

func (b *builder) registerFinalizer(object *ssa.Value) {
	traits, hasFinalizer := b.classWord(b.classOf(object), layout.ClassTraits, core.Char), b.Int(int32(core.HasFinalizer))
	if !traits.IsConst() && !b.hasFailed() {
		b.guard(ssa.Disjoint, traits, hasFinalizer, ssa.Speculation)
		return
	}
	b.either(ssa.Disjoint, traits, hasFinalizer, likely, nothing, func() *ssa.Value {
		b.service(ssa.RegisterFinalizer, core.Void, object)
		return nil
	})
}
