package javagen

import (
	"slices"
	"strings"

	"github.com/weft-jvm/weft/core"
	bc "github.com/weft-jvm/weft/core/bytecode"
	"github.com/weft-jvm/weft/internal/classwriter"
)

const deepestExpression = 4

// expression pushes a value of a computed type.
func (g *generator) expression(t typ) {
	g.spend(1)
	if g.room--; g.room <= 0 || g.depth == deepestExpression {
		g.leaf(t)
		return
	}
	g.depth++
	start, isNumber := len(g.drawn), t.kind() != core.Reference
	variables, routines := ofType(t, g.variables), g.callable(t)
	g.oneOf(
		option{6*g.depth + when(!isNumber, 25), func() { g.leaf(t) }},
		option{when(isNumber, 14), func() { g.arithmetic(t) }},
		option{when(isNumber, 3), func() { g.conversion(t) }},
		option{when(t == intType, 2), g.query},
		option{when(!isNumber, 6), func() { g.reference(t) }},
		option{when(g.hasPlace(t), 9), func() { g.read(g.anyPlace(t)) }},
		option{when(g.hasPlace(t) && isNumber, 1), func() { g.update(g.anyPlace(t), true) }},
		option{2, func() { g.either(func() { g.expression(t) }, func() { g.expression(t) }) }},
		option{when(len(routines) > 0, 12), func() { g.call(among(&g.chooser, routines...)) }},
		option{when(isNumber, g.with(library, 3)), func() { g.libraryCall(t) }},
		option{when(len(variables) > 0, 1), func() { g.assignInPassing(among(&g.chooser, variables...)) }},
		option{when(len(g.earlier[t]) > 0 && len(g.replay) == 0, 4), func() { g.repeat(t) }},
	)
	if g.depth--; len(g.drawn) > start+3 {
		g.earlier[t] = append(g.earlier[t], g.drawn[start:])
	}
}

// repeat makes the choices of an earlier expression again, which gives the optimiser something to reuse.
func (g *generator) repeat(t typ) {
	g.replay = among(&g.chooser, g.earlier[t]...)
	g.depth--
	g.expression(t)
	g.depth++
	g.replay = nil
}

func (g *generator) leaf(t typ) {
	if variables := ofType(t, g.variables, g.constants); len(variables) > 0 && (t.kind() == core.Reference || !g.percent(25)) {
		g.load(among(&g.chooser, variables...))
	} else {
		g.constant(t)
	}
}

// constant pushes a number, or an object of the world.
func (g *generator) constant(t typ) {
	switch {
	case t == intType:
		g.Int(int(g.number(core.Int).Int()))
	case t == baseType:
		g.Use(bc.Getstatic, field{"cell", cellType}.in("World"))
		g.Type(bc.Checkcast, t.className())
	case t == objectType:
		g.Text("text")
	case t.isArray():
		name := among(&g.chooser, arrayNames[t], strings.ToUpper(arrayNames[t]))
		g.Use(bc.Getstatic, field{name, t}.in("World"))
	default:
		g.Number(t.kind(), g.number(t.kind()))
	}
}

func (g *generator) integer(t typ, n int) {
	if t == intType {
		g.Int(n)
	} else {
		g.Number(core.Long, core.LongSlot(int64(n)))
	}
}

// masked pushes an int that has only some bits.
func (g *generator) masked(mask int) {
	g.expression(intType)
	g.Int(mask)
	g.Op(bc.Iand)
}

func (g *generator) arithmetic(t typ) {
	g.expression(t)
	g.operate(t)
}

// operate replaces the number on the stack by one that is computed from it.
func (g *generator) operate(t typ) {
	integral := !t.kind().IsFloating()
	emit := func(ops ...bc.Op) { g.Op(classwriter.For(t.kind(), among(&g.chooser, ops...))) }
	binary := func(right typ, ops ...bc.Op) func() {
		return func() {
			if g.expression(right); right == t && !t.kind().IsWide() && g.has(oddities) && g.percent(10) {
				g.Op(bc.Swap)
			}
			emit(ops...)
		}
	}
	g.oneOf(
		option{8, binary(t, bc.Iadd, bc.Iadd, bc.Isub, bc.Imul)},
		option{when(integral, 4), binary(t, bc.Ixor, bc.Iand, bc.Ior)},
		option{when(integral, 3), binary(intType, bc.Ishl, bc.Ishr, bc.Iushr)},
		option{when(!integral, 3), binary(t, bc.Idiv, bc.Idiv, bc.Idiv, bc.Irem)},
		option{when(integral, 2), func() { g.divisor(t); emit(bc.Idiv, bc.Irem) }},
		option{3, func() { g.constant(t); emit(bc.Iadd, bc.Isub, bc.Imul) }},
		option{when(integral, 2), func() { g.constant(t); emit(bc.Iand, bc.Iand, bc.Ior, bc.Ixor) }},
		option{when(integral, 2), func() { g.constant(intType); emit(bc.Ishl, bc.Ishr, bc.Iushr) }},
		option{1, func() { emit(bc.Ineg) }},
		option{1, func() { g.duplicate(t, 0); emit(bc.Iadd, bc.Isub, bc.Imul) }},
	)
}

func (g *generator) divisor(t typ) {
	switch {
	case g.risky():
		g.expression(t)
	case g.percent(40):
		g.expression(t)
		g.integer(t, 1)
		g.Op(classwriter.For(t.kind(), bc.Ior))
	default:
		g.Number(t.kind(), max(g.number(t.kind()), 1))
	}
}

// duplicate copies the value on the stack to beneath a number of slots.
func (g *generator) duplicate(t typ, under int) {
	g.Op(bc.Dup + bc.Op(under+when(t.kind().IsWide(), 3)))
}

var conversions = map[[2]typ]bc.Op{
	{"I", "J"}: bc.I2l, {"I", "F"}: bc.I2f, {"I", "D"}: bc.I2d, {"J", "I"}: bc.L2i, {"J", "F"}: bc.L2f, {"J", "D"}: bc.L2d,
	{"F", "I"}: bc.F2i, {"F", "J"}: bc.F2l, {"F", "D"}: bc.F2d, {"D", "I"}: bc.D2i, {"D", "J"}: bc.D2l, {"D", "F"}: bc.D2f,
}

func (g *generator) conversion(to typ) {
	from := g.anyNumber()
	g.expression(from)
	if g.convert(from, to); from == intType && to == intType {
		g.Op(among(&g.chooser, bc.I2b, bc.I2c, bc.I2s))
	}
}

func (g *generator) convert(from, to typ) {
	if from != to {
		g.Op(conversions[[2]typ{from, to}])
	}
}

// query pushes an int that tells something of other values.
func (g *generator) query() {
	g.oneOf(
		option{2, func() { g.either(func() { g.Int(1) }, func() { g.Int(0) }) }},
		option{1, func() { g.compare(among(&g.chooser, longType, floatType, doubleType)) }},
		option{g.with(arrays, 2), func() { g.expression(g.anyArray()); g.Op(bc.Arraylength) }},
		option{g.with(objects, 2), g.typeTest},
		option{g.with(objects, 1), func() { g.expression(baseType); g.Use(bc.Getfield, tagField) }},
		option{g.with(allocation, 1), g.readTuple},
		option{g.with(locks, 1), func() { g.expression(baseType); g.static("Thread.holdsLock(Ljava/lang/Object;)Z") }},
	)
}

func (g *generator) compare(t typ) {
	g.expression(t)
	g.expression(t)
	if t == longType {
		g.Op(bc.Lcmp)
	} else {
		g.Op(bc.Fcmpl + bc.Op(g.below(2)+when(t == doubleType, 2)))
	}
}

func (g *generator) typeTest() {
	g.expression(among(&g.chooser, baseType, objectType))
	g.Type(bc.Instanceof, among(&g.chooser, g.anyClass(), "Left", "Shape", "java/io/Serializable", "java/lang/Number",
		string(g.anyArray()), "[LShape;", "java/lang/Object"))
}

// unless jumps to a label if a condition does not hold.
func (g *generator) unless(otherwise classwriter.Label) {
	g.room--
	relation := bc.Op(g.below(6))
	branch := func(op bc.Op) { g.Jump(op, otherwise) }
	nests := g.room > 0 && g.depth < deepestExpression
	g.oneOf(
		option{4, func() { g.expression(intType); g.expression(intType); branch(bc.IfIcmpeq + relation) }},
		option{3, func() { g.expression(intType); g.constant(intType); branch(bc.IfIcmpeq + relation) }},
		option{2, func() { g.expression(intType); branch(bc.Ifeq + relation) }},
		option{3, func() { g.masked(among(&g.chooser, 1, 3, 7, 16)); branch(bc.Ifeq + relation%2) }},
		option{when(len(g.numbers) > 2, 4), func() { g.compare(among(&g.chooser, g.numbers[2:]...)); branch(bc.Ifeq + relation) }},
		option{2, func() { g.untilLater(otherwise) }},
		option{g.with(objects, 2), func() { g.typeTest(); branch(bc.Ifeq + relation%2) }},
		option{g.with(objects, 1), func() { g.expression(objectType); branch(bc.Ifnull + relation%2) }},
		option{g.with(objects, 2), func() {
			g.expression(baseType)
			g.expression(among(&g.chooser, baseType, objectType))
			branch(bc.IfAcmpeq + relation%2)
		}},
		option{when(nests, 1), func() { g.unless(otherwise); g.unless(otherwise) }},
		option{when(nests, 1), func() {
			holds := g.NewLabel()
			g.unless(holds)
			g.unless(otherwise)
			g.Bind(holds)
		}},
	)
}

// untilLater jumps to a label all but now and then, and at first for long enough to mislead the compiler.
func (g *generator) untilLater(otherwise classwriter.Label) {
	g.Int(among(&g.chooser, 31, 31, 127, 1023))
	g.Use(bc.Invokestatic, world("isDue", "(I)Z"))
	g.Jump(bc.Ifeq, otherwise)
}

// either emits two arms, and a condition that chooses between them.
func (g *generator) either(first, second func()) {
	otherwise, done := g.NewLabel(), g.NewLabel()
	g.unless(otherwise)
	first()
	g.Jump(bc.Goto, done)
	g.Bind(otherwise)
	second()
	g.Bind(done)
}

// assignInPassing changes a variable while its old or new value, and perhaps others, are on the stack.
func (g *generator) assignInPassing(v variable) {
	if v.typ == intType && g.percent(50) {
		g.load(v)
		g.Increment(v.slot, among(&g.chooser, 1, -1, 200))
		return
	}
	g.expression(v.typ)
	g.duplicate(v.typ, 0)
	g.store(v)
}

// libraryMethods are those of java.lang for which the compiler has code of its own, or that are built on such.
var libraryMethods = strings.Fields(`
	Math.abs(I)I Math.abs(J)J Math.abs(F)F Math.abs(D)D Math.min(II)I Math.max(II)I Math.min(JJ)J Math.max(JJ)J
	Math.min(FF)F Math.max(FF)F Math.min(DD)D Math.max(DD)D Math.sqrt(D)D Math.floor(D)D Math.ceil(D)D Math.rint(D)D
	Math.round(F)I Math.round(D)J Math.multiplyHigh(JJ)J
	Integer.bitCount(I)I Integer.numberOfLeadingZeros(I)I Integer.numberOfTrailingZeros(I)I Integer.reverseBytes(I)I
	Integer.rotateLeft(II)I Integer.rotateRight(II)I Integer.compare(II)I Integer.compareUnsigned(II)I Integer.signum(I)I
	Integer.highestOneBit(I)I Integer.toUnsignedLong(I)J Short.reverseBytes(S)S Character.reverseBytes(C)C
	Long.bitCount(J)I Long.numberOfLeadingZeros(J)I Long.numberOfTrailingZeros(J)I Long.reverseBytes(J)J
	Long.rotateLeft(JI)J Long.rotateRight(JI)J Long.compareUnsigned(JJ)I Long.hashCode(J)I
	Float.floatToIntBits(F)I Float.intBitsToFloat(I)F Float.compare(FF)I
	Double.doubleToLongBits(D)J Double.longBitsToDouble(J)D Double.isNaN(D)Z`)

func libraryMethod(signature string) classwriter.Member {
	dot, open := strings.IndexByte(signature, '.'), strings.IndexByte(signature, '(')
	return classwriter.Member{Class: "java/lang/" + signature[:dot], Name: signature[dot+1 : open], Descriptor: signature[open:]}
}

func (g *generator) static(signature string) { g.Use(bc.Invokestatic, libraryMethod(signature)) }

func (g *generator) libraryCall(t typ) {
	g.spend(5)
	if t == intType && g.has(allocation) && g.percent(15) {
		g.box()
		g.Use(bc.Invokevirtual, libraryMethod("Integer.intValue()I"))
		return
	}
	signature := among(&g.chooser, slices.DeleteFunc(slices.Clone(libraryMethods), func(s string) bool {
		return typ(s[len(s)-1:]).computed() != t
	})...)
	for parameter := range core.Parameters(libraryMethod(signature).Descriptor) {
		g.arguments([]typ{typ(parameter)})
	}
	g.static(signature)
}

func (g *generator) box() {
	g.expression(intType)
	g.static("Integer.valueOf(I)Ljava/lang/Integer;")
}
