package front

import (
	"github.com/weft-jvm/weft/core"
	bc "github.com/weft-jvm/weft/core/bytecode"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/jit/layout"
	"github.com/weft-jvm/weft/jit/ssa"
	"github.com/weft-jvm/weft/jmm"
	"github.com/weft-jvm/weft/loader"
)

// site is a call that an intrinsic may replace. args has one value for each argument.
type site struct {
	*builder
	target *core.Method
	args   []*ssa.Value
}

// expansion appends the work of a method and returns its result, or declines having appended nothing
// that has an effect.
type expansion func(site) (result *ssa.Value, expanded bool)

type methodName struct{ class, name string }

// intrinsic finds the expansion of one of the JDK's methods.
func (b *builder) intrinsic(m *core.Method) expansion {
	class, name := m.Class.Get().Name.Get().String(), m.Name.Get().String()
	if !m.Access.Has(core.AccNative) && !m.Is(core.Intrinsic|core.ForceInline) {
		return nil
	}
	if class == "jdk/internal/misc/Unsafe" {
		if expand := unsafeAccess(name, m); expand != nil {
			return expand
		}
	}
	switch class {
	case "java/lang/Long":
		class = "java/lang/Integer"
	case "java/lang/StrictMath":
		class = "java/lang/Math"
	}
	return intrinsics[methodName{class, name}]
}

// intrinsics is filled by init only because its functions lead back to it. Long shares the entries of
// Integer, and StrictMath those of Math.
var intrinsics map[methodName]expansion

func init() {
	intrinsics = map[methodName]expansion{
		{"java/lang/Object", "getClass"}:                       site.getClass,
		{"java/lang/Object", "hashCode"}:                       site.identityHash,
		{"java/lang/Object", "clone"}:                          site.cloneArray,
		{"java/lang/System", "identityHashCode"}:               site.identityHash,
		{"java/lang/System", "arraycopy"}:                      site.copyArray,
		{"java/lang/Thread", "currentThread"}:                  site.currentThread,
		{"java/lang/Thread", "currentCarrierThread"}:           site.currentThread,
		{"java/lang/Thread", "ensureMaterializedForStackWalk"}: func(site) (*ssa.Value, bool) { return nil, true },
		{"java/lang/reflect/Array", "newArray"}:                site.newReflectiveArray,

		{"java/lang/ref/Reference", "reachabilityFence"}: operation(ssa.KeepAlive),
		{"java/lang/ref/Reference", "refersTo0"}:         site.refersTo,

		{"java/lang/Class", "isInstance"}:       site.isInstance,
		{"java/lang/Class", "isAssignableFrom"}: site.isAssignableFrom,
		{"java/lang/Class", "isInterface"}:      classTest(layout.ClassAccess, core.Char, ssa.Overlaps, int32(core.AccInterface)),
		{"java/lang/Class", "isPrimitive"}:      classTest(layout.ClassShape, core.Boolean, ssa.Eq, int32(core.ShapePrimitive)),
		{"java/lang/Class", "isArray"}:          classTest(layout.ClassComponent, core.Int, ssa.Ne, 0),

		{"java/lang/invoke/MethodHandleImpl", "isCompileConstant"}: site.isConstant,
		{"java/lang/invoke/MethodHandleImpl", "profileBoolean"}:    func(s site) (*ssa.Value, bool) { return s.args[0], true },

		{"jdk/internal/misc/Unsafe", "allocateInstance"}: site.allocateInstance,
		{"jdk/internal/misc/Unsafe", "loadFence"}:        fence(jmm.LoadFence),
		{"jdk/internal/misc/Unsafe", "storeFence"}:       fence(jmm.StoreFence),
		{"jdk/internal/misc/Unsafe", "storeStoreFence"}:  fence(jmm.StoreStoreFence),
		{"jdk/internal/misc/Unsafe", "fullFence"}:        fence(jmm.FullFence),

		{"java/lang/Float", "floatToRawIntBits"}:    operation(ssa.Reinterpret),
		{"java/lang/Float", "intBitsToFloat"}:       operation(ssa.Reinterpret),
		{"java/lang/Double", "doubleToRawLongBits"}: operation(ssa.Reinterpret),
		{"java/lang/Double", "longBitsToDouble"}:    operation(ssa.Reinterpret),

		{"java/lang/Integer", "bitCount"}:              operation(ssa.BitCount),
		{"java/lang/Integer", "numberOfLeadingZeros"}:  operation(ssa.LeadingZeros),
		{"java/lang/Integer", "numberOfTrailingZeros"}: operation(ssa.TrailingZeros),
		{"java/lang/Integer", "reverseBytes"}:          operation(ssa.ReverseBytes),

		{"java/lang/Math", "sqrt"}:         operation(ssa.Sqrt),
		{"java/lang/Math", "abs"}:          operation(ssa.Abs),
		{"java/lang/Math", "multiplyHigh"}: operation(ssa.MulHigh),
		{"java/lang/Math", "rint"}:         rounding(ssa.ToNearestEven),
		{"java/lang/Math", "floor"}:        rounding(ssa.Down),
		{"java/lang/Math", "ceil"}:         rounding(ssa.Up),
		{"java/lang/Math", "min"}:          extreme(ssa.Lt),
		{"java/lang/Math", "max"}:          extreme(ssa.Gt),

		{"java/lang/StringUTF16", "getChar"}:                      site.getChar,
		{"java/lang/StringUTF16", "putChar"}:                      site.putChar,
		{"java/lang/StringLatin1", "equals"}:                      site.bytesEqual,
		{"java/lang/StringLatin1", "indexOfChar"}:                 site.indexOfByte,
		{"java/lang/StringCoding", "hasNegatives"}:                site.hasNegatives,
		{"jdk/internal/util/ArraysSupport", "vectorizedMismatch"}: site.mismatch,
	}
}

func operation(op ssa.Op) expansion {
	return func(s site) (*ssa.Value, bool) {
		if !s.Supports(op) {
			return nil, false
		}
		return s.Op(op, s.target.Result, s.args...), true
	}
}

func rounding(direction ssa.Rounding) expansion {
	return func(s site) (*ssa.Value, bool) {
		if !s.Supports(ssa.Round) {
			return nil, false
		}
		return s.OpWith(ssa.Round, core.Double, int64(direction), s.args[0]), true
	}
}

func extreme(cond ssa.Cond) expansion {
	return func(s site) (*ssa.Value, bool) {
		if s.target.Result.IsFloating() {
			return nil, false
		}
		return s.Choose(cond, s.args[0], s.args[1], s.args[0], s.args[1]), true
	}
}

func fence(f jmm.Fence) expansion {
	return func(s site) (*ssa.Value, bool) {
		if s.prober != nil {
			return nil, false
		}
		s.OpWith(ssa.Fence, core.Void, int64(f))
		return nil, true
	}
}

// callAfterAll is the way out of an expansion's fast path.
func (s site) callAfterAll() *ssa.Value { return s.call(s.target, nil, s.args) }

func (s site) isConstant() (*ssa.Value, bool) {
	return s.Const(core.Int, core.BoolSlot(s.args[0].IsFloating())), true
}

func (s site) currentThread() (*ssa.Value, bool) {
	thread := s.Access(ssa.Access{Op: ssa.LoadThread, Kind: core.Reference, Aux: layout.ThreadObject})
	thread.Type = ssa.Type{Class: s.target.Class.Get(), NonNull: true}
	return thread, true
}

func (s site) getClass() (*ssa.Value, bool) {
	class := s.classOf(s.args[0])
	if class.IsConst() {
		return s.mirror(s.Memory.Class(core.ClassID(class.Aux))), true
	}
	mirror := s.Op(ssa.LoadRoot, core.Reference, s.classWord(class, layout.ClassMirror, core.Int))
	mirror.Type = ssa.Exactly(s.machine.Loader.Known.Class)
	return mirror, true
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

// identityHash reads the hash of an unlocked object that has one. Null's mark reads as zero.
func (s site) identityHash() (*ssa.Value, bool) {
	mark := s.Access(ssa.Access{Op: ssa.LoadUnsafe, Kind: core.Long, Mode: jmm.Opaque, Aux: ssa.InHeap}, s.args[0], s.Long(core.MarkOffset))
	stored := s.OpWith(ssa.Convert, core.Int, int64(bc.L2i), s.Binary(ssa.Ushr, mark, s.Int(heap.HashShift)))
	hash := s.Choose(ssa.Eq, s.Binary(ssa.And, mark, s.Long(heap.StateMask)), s.Long(heap.UnlockedTag), stored, s.Int(0))
	return s.either(ssa.Ne, hash, s.Int(0), likely, func() *ssa.Value { return hash }, s.callAfterAll), true
}

func (s site) refersTo() (*ssa.Value, bool) {
	return s.truthOf(ssa.Eq, s.loadField(s.args[0], loader.FindField(s.target.Class.Get(), "referent")), s.args[1]), true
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

func (b *builder) routine(which ssa.Subroutine, result core.Kind, args ...*ssa.Value) *ssa.Value {
	return b.OpWith(ssa.Routine, result, int64(which), args...)
}

func (s site) copyArray() (*ssa.Value, bool) {
	if s.mustSeeCopies() {
		return nil, false
	}
	copied := s.routine(ssa.CopyArray, core.Int, s.args...)
	if !s.hasFailed() {
		s.guard(ssa.Ne, copied, s.Int(0), ssa.Speculation)
		return nil, true
	}
	return s.either(ssa.Ne, copied, s.Int(0), even, nothing, s.callAfterAll), true
}

func (s site) cloneArray() (*ssa.Value, bool) {
	original := s.args[0]
	class := original.TypeIn(s.Block).Class
	if class == nil || !class.IsArray() || s.mustSeeCopies() {
		return nil, false
	}
	clone := s.newArray(s.classOf(original), class.Element, s.length(original))
	s.routine(ssa.CopyArray, core.Int, original, s.Int(0), clone, s.Int(0), s.length(original))
	return clone, true
}

func (b *builder) widen(n *ssa.Value) *ssa.Value {
	return b.OpWith(ssa.Convert, core.Long, int64(bc.I2l), n)
}

// charOffset trusts the index, as the methods that it serves do.
func (s site) charOffset() *ssa.Value {
	return s.Binary(ssa.Add, s.Binary(ssa.Shl, s.widen(s.args[1]), s.Int(1)), s.Long(core.DataOffset))
}

func (s site) getChar() (*ssa.Value, bool) {
	return s.Access(ssa.Access{Op: ssa.LoadUnsafe, Kind: core.Char, Aux: ssa.InHeap}, s.args[0], s.charOffset()), true
}

func (s site) putChar() (*ssa.Value, bool) {
	s.Access(ssa.Access{Op: ssa.StoreUnsafe, Kind: core.Char, Aux: ssa.InHeap}, s.args[0], s.charOffset(), s.args[2])
	return nil, true
}

func (s site) bytesEqual() (*ssa.Value, bool) {
	x, y := s.nonNull(s.args[0]), s.nonNull(s.args[1])
	return s.either(ssa.Eq, s.length(x), s.length(y), even, func() *ssa.Value {
		data, size := s.Long(core.DataOffset), s.widen(s.length(x))
		return s.truthOf(ssa.Eq, s.routine(ssa.Mismatch, core.Long, x, data, y, data, size), size)
	}, func() *ssa.Value { return s.Int(0) }), true
}

// checkRange leaves a range that is not within its array to the method's own code.
func (s site) checkRange(array, from, to *ssa.Value) {
	s.guard(ssa.BelowOrEq, to, s.length(s.nonNull(array)), ssa.Speculation)
	s.guard(ssa.BelowOrEq, from, to, ssa.Speculation)
}

func (s site) indexOfByte() (*ssa.Value, bool) {
	if s.hasFailed() {
		return nil, false
	}
	array, char, from, to := s.args[0], s.args[1], s.args[2], s.args[3]
	s.checkRange(array, from, to)
	s.guard(ssa.Below, char, s.Int(256), ssa.Speculation)
	return s.routine(ssa.FindByte, core.Int, array, from, to, char), true
}

func (s site) hasNegatives() (*ssa.Value, bool) {
	if s.hasFailed() {
		return nil, false
	}
	array, from := s.args[0], s.args[1]
	to := s.Binary(ssa.Add, from, s.args[2])
	s.checkRange(array, from, to)
	return s.truthOf(ssa.Ge, s.routine(ssa.FindNegative, core.Int, array, from, to), s.Int(0)), true
}

// mismatch compares every element, so where all are equal it reports that none remains: ~0.
func (s site) mismatch() (*ssa.Value, bool) {
	scale := s.args[5]
	size := s.Binary(ssa.Shl, s.widen(s.args[4]), scale)
	equal := s.routine(ssa.Mismatch, core.Long, s.args[0], s.args[1], s.args[2], s.args[3], size)
	index := s.OpWith(ssa.Convert, core.Int, int64(bc.L2i), s.Binary(ssa.Shr, equal, scale))
	return s.Choose(ssa.Eq, equal, size, s.Int(-1), index), true
}
