package front

import (
	"hash/crc32"
	"strings"

	"github.com/weft-jvm/weft/core"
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
	// Overloads share a name, and those behind String are told apart by the annotation alone.
	isMarked := m.Is(core.Intrinsic) || m.Is(core.ForceInline) && !strings.HasPrefix(class, "java/lang/String")
	if !m.Access.Has(core.AccNative) && !isMarked || !m.Class.Get().Loader().IsBoot() {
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
		{"java/lang/Object", "clone"}:                          site.clone,
		{"java/lang/Object", "notify"}:                         site.notify,
		{"java/lang/Object", "notifyAll"}:                      site.notify,
		{"java/lang/Thread", "holdsLock"}:                      site.holdsLock,
		{"java/lang/System", "identityHashCode"}:               site.identityHash,
		{"java/lang/System", "arraycopy"}:                      site.copyArray,
		{"java/lang/Thread", "currentThread"}:                  site.currentThread,
		{"java/lang/Thread", "currentCarrierThread"}:           site.currentThread,
		{"java/lang/Thread", "ensureMaterializedForStackWalk"}: func(site) (*ssa.Value, bool) { return nil, true },
		{"java/lang/Thread", "scopedValueCache"}:               site.scopedValueCache,
		{"java/lang/reflect/Array", "newArray"}:                site.newReflectiveArray,
		{"java/lang/reflect/Array", "getLength"}:               site.arrayLength,

		{"java/lang/ref/Reference", "reachabilityFence"}: operation(ssa.KeepAlive),
		{"java/lang/ref/Reference", "refersTo0"}:         site.refersTo,

		{"java/lang/Class", "isInstance"}:       site.isInstance,
		{"java/lang/Class", "isAssignableFrom"}: site.isAssignableFrom,
		{"java/lang/Class", "isInterface"}:      classTest(layout.ClassAccess, core.Char, ssa.Overlaps, int32(core.AccInterface)),
		{"java/lang/Class", "isPrimitive"}:      classTest(layout.ClassShape, core.Boolean, ssa.Eq, int32(core.ShapePrimitive)),
		{"java/lang/Class", "isArray"}:          classTest(layout.ClassComponent, core.Int, ssa.Ne, 0),

		{"java/lang/Class", "isHidden"}:      classTest(layout.ClassTraits, core.Char, ssa.Overlaps, int32(core.HiddenClass)),
		{"java/lang/Class", "getModifiers"}:  classFlags(layout.ClassModifiers),
		{"java/lang/Class", "getSuperclass"}: site.getSuperclass,

		{"jdk/internal/reflect/Reflection", "getCallerClass"}:      site.callerClass,
		{"jdk/internal/reflect/Reflection", "getClassAccessFlags"}: classFlags(layout.ClassAccess),
		{"jdk/internal/util/Preconditions", "checkIndex"}:          checked(site.checkedIndex),

		{"java/lang/invoke/MethodHandleImpl", "isCompileConstant"}: site.isConstant,
		{"java/lang/invoke/MethodHandleImpl", "profileBoolean"}:    func(s site) (*ssa.Value, bool) { return s.args[0], true },

		{"jdk/internal/misc/Unsafe", "allocateInstance"}: site.allocateInstance,
		{"jdk/internal/misc/Unsafe", "copyMemory0"}:      site.copyMemory,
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
		{"java/lang/Math", "fma"}:          operation(ssa.MulAdd),
		{"java/lang/Math", "exp"}:          site.elementaryFunction,
		{"java/lang/Math", "log"}:          site.elementaryFunction,
		{"java/lang/Math", "pow"}:          site.elementaryFunction,
		{"java/lang/Math", "sin"}:          site.elementaryFunction,
		{"java/lang/Math", "cos"}:          site.elementaryFunction,
		{"java/lang/Math", "rint"}:         rounding(ssa.ToNearestEven),
		{"java/lang/Math", "floor"}:        rounding(ssa.Down),
		{"java/lang/Math", "ceil"}:         rounding(ssa.Up),
		{"java/lang/Math", "min"}:          extreme(ssa.Lt, ssa.Min),
		{"java/lang/Math", "max"}:          extreme(ssa.Gt, ssa.Max),

		{"java/lang/StringLatin1", "equals"}:       site.bytesEqual,
		{"java/lang/StringLatin1", "compareTo"}:    compareStrings(narrow),
		{"java/lang/StringLatin1", "indexOfChar"}:  indexOfChar(narrow),
		{"java/lang/StringLatin1", "indexOf"}:      indexOfString(ssa.FindBytes, narrow, narrow),
		{"java/lang/StringLatin1", "inflate"}:      checked(site.inflate),
		{"java/lang/StringUTF16", "getChar"}:       site.getChar,
		{"java/lang/StringUTF16", "putChar"}:       site.putChar,
		{"java/lang/StringUTF16", "compareTo"}:     compareStrings(wide),
		{"java/lang/StringUTF16", "indexOfChar"}:   indexOfChar(wide),
		{"java/lang/StringUTF16", "indexOf"}:       indexOfString(ssa.FindChars, wide, wide),
		{"java/lang/StringUTF16", "indexOfLatin1"}: indexOfString(ssa.FindBytesInChars, wide, narrow),
		{"java/lang/StringUTF16", "compress"}:      checked(site.compress),
		{"java/lang/StringUTF16", "getChars"}:      checked(site.getChars),
		{"java/lang/StringUTF16", "toBytes"}:       checked(site.toBytes),

		{"java/lang/StringCoding", "hasNegatives"}:              checked(site.hasNegatives),
		{"java/lang/StringCoding", "countPositives"}:            checked(site.countPositives),
		{"java/lang/StringCoding", "implEncodeAsciiArray"}:      encodeUpTo(0x7f),
		{"java/lang/StringCoding", "implEncodeISOArray"}:        encodeUpTo(0xff),
		{"sun/nio/cs/ISO_8859_1$Encoder", "implEncodeISOArray"}: encodeUpTo(0xff),

		{"jdk/internal/util/ArraysSupport", "vectorizedMismatch"}: site.mismatch,
		{"java/util/zip/CRC32", "update"}:                         site.crcOfByte,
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

func extreme(cond ssa.Cond, floating ssa.Op) expansion {
	return func(s site) (*ssa.Value, bool) {
		if s.target.Result.IsFloating() {
			return s.Binary(floating, s.args[0], s.args[1]), true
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

func (s site) scopedValueCache() (*ssa.Value, bool) {
	thread, _ := s.currentThread()
	return s.loadField(thread, loader.FindField(s.target.Class.Get(), loader.ScopedValuesField)), true
}

func (b *builder) markOf(object *ssa.Value) *ssa.Value {
	return b.Access(ssa.Access{Op: ssa.LoadUnsafe, Kind: core.Long, Mode: jmm.Opaque, Aux: ssa.InHeap}, object, b.Long(core.MarkOffset))
}

// identityHash reads the hash of an unlocked object that has one. Null's mark reads as zero.
func (s site) identityHash() (*ssa.Value, bool) {
	mark := s.markOf(s.args[0])
	stored := s.Narrowed(s.Binary(ssa.Ushr, mark, s.Int(heap.HashShift)))
	hash := s.Choose(ssa.Eq, s.Binary(ssa.And, mark, s.Long(heap.StateMask)), s.Long(heap.UnlockedTag), stored, s.Int(0))
	return s.either(ssa.Ne, hash, s.Int(0), likely, func() *ssa.Value { return hash }, s.callAfterAll), true
}

func (s site) refersTo() (*ssa.Value, bool) {
	return s.truthOf(ssa.Eq, s.loadField(s.args[0], loader.FindField(s.target.Class.Get(), "referent")), s.args[1]), true
}

func (b *builder) routine(which ssa.Subroutine, result core.Kind, args ...*ssa.Value) *ssa.Value {
	return b.OpWith(ssa.Routine, result, int64(which), args...)
}

func (s site) copyArray() (*ssa.Value, bool) {
	if s.mustSeeCopies() {
		return nil, false
	}
	source, from, target, to, count := s.args[0], s.args[1], s.args[2], s.args[3], s.args[4]
	class := source.TypeIn(s.Block).Class
	if class != nil && class.Shape == core.ShapePrimitiveArray && class == target.TypeIn(s.Block).Class && !s.hasFailed() {
		s.checkRange(s.length(s.nonNull(source)), from, s.Binary(ssa.Add, from, count))
		s.checkRange(s.length(s.nonNull(target)), to, s.Binary(ssa.Add, to, count))
		s.copyElements(class.Element, source, from, target, to, count)
		return nil, true
	}
	copied := s.routine(ssa.CopyArray, core.Int, s.args...)
	if !s.hasFailed() {
		s.guard(ssa.Ne, copied, s.Int(0), ssa.Speculation)
		return nil, true
	}
	return s.either(ssa.Ne, copied, s.Int(0), even, nothing, s.callAfterAll), true
}

// copyElements copies primitives between ranges that have been checked.
func (b *builder) copyElements(kind core.Kind, source, from, target, to, count *ssa.Value) {
	bytes := func(n *ssa.Value) *ssa.Value {
		return b.Binary(ssa.Shl, b.Op(ssa.ZeroExtend, core.Long, n), b.Int(int32(kind.Shift())))
	}
	b.routine(ssa.CopyBytes, core.Int, source, bytes(from), target, bytes(to), bytes(count))
}

// checkedIndex gives the test the form of an array's, which loops know how to remove.
func (s site) checkedIndex() *ssa.Value {
	index, length := s.args[0], s.args[1]
	zero := s.Const(index.Kind, 0)
	if s.guard(ssa.Ge, length, zero, ssa.Speculation); index.Kind == core.Int {
		s.guard(ssa.Below, index, length, ssa.Speculation)
	} else {
		s.guard(ssa.Ge, index, zero, ssa.Speculation)
		s.guard(ssa.Lt, index, length, ssa.Speculation)
	}
	return index
}

// mismatch compares every element, so where all are equal it reports that none remains: ~0.
func (s site) mismatch() (*ssa.Value, bool) {
	scale := s.args[5]
	size := s.Binary(ssa.Shl, s.Widened(s.args[4]), scale)
	equal := s.routine(ssa.Mismatch, core.Long, s.args[0], s.args[1], s.args[2], s.args[3], size)
	index := s.Narrowed(s.Binary(ssa.Shr, equal, scale))
	return s.Choose(ssa.Eq, equal, size, s.Int(-1), index), true
}

// crcOfByte needs no table at run time: an entry is the exclusive or of the entries of its index's bits.
func (s site) crcOfByte() (*ssa.Value, bool) {
	if !s.target.Access.Has(core.AccNative) {
		return nil, false
	}
	inverted := s.Binary(ssa.Xor, s.args[0], s.Int(-1))
	index := s.Binary(ssa.Xor, inverted, s.args[1])
	terms := []*ssa.Value{s.Binary(ssa.Xor, s.Binary(ssa.Ushr, inverted, s.Int(8)), s.Int(-1))}
	for bit := range int32(8) {
		ifSet := s.Binary(ssa.Shr, s.Binary(ssa.Shl, index, s.Int(31-bit)), s.Int(31))
		terms = append(terms, s.Binary(ssa.And, ifSet, s.Int(int32(crc32.IEEETable[1<<bit]))))
	}
	for len(terms) > 1 { // in pairs, which the processor combines side by side
		terms = append(terms[2:], s.Binary(ssa.Xor, terms[0], terms[1]))
	}
	return terms[0], true
}
