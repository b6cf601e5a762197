package front

import (
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/jit/layout"
	"github.com/weft-jvm/weft/jit/ssa"
	"github.com/weft-jvm/weft/jmm"
	"github.com/weft-jvm/weft/loader"
)

// The expansions of the methods that ask about classes.

func (s site) getClass() (*ssa.Value, bool) { return s.mirrorOf(s.classOf(s.args[0])), true }

// mirrorOf returns the java.lang.Class for an id other than zero.
func (b *builder) mirrorOf(class *ssa.Value) *ssa.Value {
	if class.IsConst() {
		return b.mirror(b.Memory.Class(core.ClassID(class.Aux)))
	}
	mirror := b.Op(ssa.LoadRoot, core.Reference, b.classWord(class, layout.ClassMirror, core.Int))
	mirror.Type = ssa.Exactly(b.machine.Loader.Known.Class)
	return mirror
}

// mirrored returns the id of the class for which a java.lang.Class stands.
func (b *builder) mirrored(mirror *ssa.Value) *ssa.Value {
	if mirror.Op == ssa.LoadRoot && mirror.Args[0].Op == ssa.ClassWord {
		return mirror.Args[0].Args[0]
	}
	return b.follow(mirror, core.MirroredClassOffset, core.Int)
}

func (s site) isInstance() (*ssa.Value, bool) {
	return s.truthOf(ssa.Instance, s.args[1], s.mirrored(s.args[0])), true
}

func (s site) isAssignableFrom() (*ssa.Value, bool) {
	super, sub := s.mirrored(s.args[0]), s.mirrored(s.nonNull(s.args[1]))
	if super.IsConst() && sub.IsConst() {
		fits := s.Memory.Class(core.ClassID(sub.Aux)).IsSubtypeOf(s.Memory.Class(core.ClassID(super.Aux)))
		return s.Const(core.Int, core.BoolSlot(fits)), true
	}
	return s.either(ssa.Eq, super, sub, even, func() *ssa.Value { return s.Int(1) }, s.callAfterAll), true
}

func classTest(offset int64, kind core.Kind, cond ssa.Cond, operand int32) expansion {
	return func(s site) (*ssa.Value, bool) {
		return s.truthOf(cond, s.classWord(s.mirrored(s.args[0]), offset, kind), s.Int(operand)), true
	}
}

func classFlags(offset int64) expansion {
	return func(s site) (*ssa.Value, bool) {
		return s.classWord(s.mirrored(s.nonNull(s.args[0])), offset, core.Char), true
	}
}

func (s site) getSuperclass() (*ssa.Value, bool) {
	class := s.mirrored(s.args[0])
	access, super := s.classWord(class, layout.ClassAccess, core.Char), s.classWord(class, layout.ClassSuper, core.Int)
	super = s.Choose(ssa.Overlaps, access, s.Int(int32(core.AccInterface)), s.Int(0), super)
	return s.either(ssa.Ne, super, s.Int(0), 0.8, func() *ssa.Value { return s.mirrorOf(super) }, s.Null), true
}

func (s site) arrayLength() (*ssa.Value, bool) {
	component := s.classWord(s.classOf(s.nonNull(s.args[0])), layout.ClassComponent, core.Int)
	return s.either(ssa.Ne, component, s.Int(0), likely, func() *ssa.Value { return s.length(s.args[0]) }, s.callAfterAll), true
}

// callerClass knows the answer if the caller-sensitive method has been inlined.
func (s site) callerClass() (*ssa.Value, bool) {
	if !s.scope.method.Is(core.CallerSensitive) {
		return nil, false
	}
	for caller := s.scope.caller.scope; caller != nil; caller = caller.caller.scope {
		if !loader.IsPlumbing(caller.method) {
			return s.mirror(caller.method.Class.Get()), true
		}
	}
	return nil, false
}

func (s site) clone() (*ssa.Value, bool) {
	original := s.args[0]
	known := original.TypeIn(s.Block)
	switch {
	case s.mustSeeCopies():
		return nil, false
	case known.Class != nil && known.Class.IsArray():
		clone := s.newArray(s.classOf(original), known.Class.Element, s.length(original))
		s.routine(ssa.CopyArray, core.Int, original, s.Int(0), clone, s.Int(0), s.length(original))
		return clone, true
	case known.Exact:
		return s.cloneInstance(known.Class)
	case s.hasFailed():
		return nil, false
	default: // most often it is of the class that calls super.clone
		return s.cloneInstance(s.scope.method.Class.Get())
	}
}

// cloneInstance copies field by field, so that escape analysis can see through it.
func (s site) cloneInstance(class *core.Class) (*ssa.Value, bool) {
	const largest = 128
	if class.Shape != core.ShapeInstance || class.Access.Has(core.AccAbstract) || class.InstanceSize > largest ||
		!class.Is(core.Cloneable) || class.Is(core.HasFinalizer) || !s.isInitialized(class) {
		return nil, false
	}
	s.guard(ssa.Eq, s.classOf(s.args[0]), s.ClassID(class), ssa.Speculation)
	var fields []*core.Field
	for c := class; c != nil; c = c.Super.Get() {
		for declared, i := c.Fields.All(), 0; i < len(declared); i++ {
			fields = append(fields, &declared[i])
		}
	}
	clone := s.newObject(class)
	for _, f := range slices.DeleteFunc(fields, func(f *core.Field) bool { return f.IsStatic() }) {
		load, store := ssa.Access{Op: ssa.LoadField, Kind: f.Kind, Aux: int64(f.ID())}, ssa.Access{Op: ssa.StoreField, Kind: f.Kind, Aux: int64(f.ID())}
		s.Access(store, clone, s.Access(load, s.args[0]))
	}
	s.OpWith(ssa.Fence, core.Void, int64(jmm.Freeze))
	return clone, true
}

func (s site) allocateInstance() (*ssa.Value, bool) {
	if s.args[1].Op != ssa.Object {
		return nil, false
	}
	class := s.Memory.Class(core.ClassID(s.mirrored(s.args[1]).Aux))
	if class.Shape != core.ShapeInstance || class.Access.Has(core.AccAbstract|core.AccInterface) || !class.IsInitialized() {
		return nil, false
	}
	return s.newObject(class), true
}

func (s site) newReflectiveArray() (*ssa.Value, bool) {
	component, length := s.mirrored(s.nonNull(s.args[0])), s.args[1]
	if component.IsConst() {
		class := s.Memory.Class(core.ClassID(component.Aux)).ArrayClass.Get()
		if class == nil {
			return nil, false
		}
		return s.newArrayOf(class, length), true
	}
	class := s.Choose(ssa.Eq, s.classWord(component, layout.ClassShape, core.Boolean), s.Int(int32(core.ShapePrimitive)),
		s.Int(0), s.Access(ssa.Access{Op: ssa.LoadRecord, Kind: core.Int, Aux: layout.ClassArrayClass}, component))
	allocate := func() *ssa.Value { return s.newArray(class, core.Reference, length) }
	return s.either(ssa.Ne, class, s.Int(0), likely, allocate, s.callAfterAll), true
}
