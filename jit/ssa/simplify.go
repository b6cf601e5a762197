package ssa

import (
	"math"
	"math/bits"

	"github.com/weft-jvm/weft/core"
	bc "github.com/weft-jvm/weft/core/bytecode"
	"github.com/weft-jvm/weft/interp/code"
)

// firstBytecodes has the int form of each arithmetic operation. The long form follows it and then,
// where they exist, those for float and double.
var firstBytecodes = [...]bc.Op{
	Add: bc.Iadd, Sub: bc.Isub, Mul: bc.Imul, Div: bc.Idiv, Rem: bc.Irem, Neg: bc.Ineg,
	Shl: bc.Ishl, Shr: bc.Ishr, Ushr: bc.Iushr, And: bc.Iand, Or: bc.Ior, Xor: bc.Ixor,
}

var bytecodeOrder = [core.KindCount]bc.Op{core.Int: 0, core.Long: 1, core.Float: 2, core.Double: 3}

// Arithmetic returns the operation for one of the bytecodes that [code.Evaluate] knows, and its Aux.
func Arithmetic(op bc.Op) (Op, int64) {
	switch {
	case op >= bc.Lcmp:
		return Compare, int64(op)
	case op >= bc.I2l:
		return Convert, int64(op)
	}
	found := Xor
	for op < firstBytecodes[found] {
		found--
	}
	return found, 0
}

// simplify returns a cheaper value that equals v, or nil. It may also rewrite v in place.
func (e *Emitter) simplify(v *Value) *Value {
	if v.Op >= Add && v.Op <= Compare {
		if folded := e.fold(v); folded != nil {
			return folded
		}
	}
	if v.Op.is(commutative) {
		if x, y := v.Args[0], v.Args[1]; x.IsConst() && !y.IsConst() || !y.IsConst() && x.ID > y.ID && !v.Kind.IsFloating() {
			v.Args[0], v.Args[1] = y, x
		}
	}
	switch v.Op {
	case Add, Sub, Mul, Div, Rem, And, Or, Xor, Shl, Shr, Ushr:
		if v.Kind.IsFloating() {
			return e.simplifyFloating(v)
		}
		if v.Args[1].IsConst() {
			return e.simplifyByConst(v.Op, v.Args[0], v.Args[1].Integer())
		}
		return e.simplifyIntegers(v.Op, v.Args[0], v.Args[1])
	case Convert:
		return e.simplifyConvert(bc.Op(v.Aux), v.Args[0])
	case Reinterpret, ZeroExtend:
		if x := v.Args[0]; x.IsConst() {
			return e.Const(v.Kind, x.Bits())
		} else if v.Op == Reinterpret && x.Op == Reinterpret {
			return x.Args[0].resolved()
		}
	case Select:
		return e.simplifySelect(v)
	case ClassOf:
		if t := v.Args[0].TypeIn(e.Block); t.Exact && t.NonNull {
			return e.ClassID(t.Class)
		}
	case Length:
		if array := v.Args[0]; array.Op == NewArray {
			return array.Args[1].resolved()
		} else if array.Op == Object {
			return array.Args[0]
		}
	case ClassWord:
		if id := v.Args[0]; id.IsConst() && id.Aux != 0 {
			return e.Int(readWord(e.Memory.Addr(core.Offset(id.Aux+v.Aux)), v.Access))
		}
	}
	return nil
}

func readWord(at core.Addr, kind core.Kind) int32 {
	switch kind {
	case core.Boolean:
		return int32(*core.At[uint8](at))
	case core.Char:
		return int32(*core.At[uint16](at))
	default:
		return *core.At[int32](at)
	}
}

func (e *Emitter) fold(v *Value) *Value {
	x, y := v.Args[0], v.Args[len(v.Args)-1]
	if !x.IsConst() || !y.IsConst() {
		return nil
	}
	op := bc.Op(v.Aux)
	if v.Op < Convert {
		op = firstBytecodes[v.Op] + bytecodeOrder[v.Kind]
	}
	if code.IsDivision(op) && y.Aux == 0 {
		return nil
	}
	return e.Const(v.Kind, code.Evaluate(op, x.Bits(), y.Bits()))
}

// simplifyFloating turns a division by a power of two, which is exact, into a multiplication.
func (e *Emitter) simplifyFloating(v *Value) *Value {
	if y := v.Args[1]; v.Op == Div && v.Kind == core.Double && y.IsConst() {
		if fraction, exponent := math.Frexp(y.Bits().Double()); fraction == 0.5 && exponent > -1000 && exponent < 1000 {
			return e.Binary(Mul, v.Args[0], e.Const(core.Double, core.DoubleSlot(1/y.Bits().Double())))
		}
	}
	return nil
}

func (e *Emitter) simplifyIntegers(op Op, x, y *Value) *Value {
	switch {
	case x == y && (op == Sub || op == Xor):
		return e.integer(x.Kind, 0)
	case x == y && (op == And || op == Or):
		return x
	case op == Sub && x.equals(0):
		return e.Op(Neg, x.Kind, y)
	case op == Sub && x.Op == Add && x.Args[0].resolved() == y:
		return x.Args[1].resolved()
	case op == Or || op == Xor:
		if rotation := e.rotation(op, x, y); rotation != nil {
			return rotation
		}
		return e.rotation(op, y, x)
	}
	return nil
}

// rotation recognises x<<n | x>>>-n.
func (e *Emitter) rotation(op Op, left, right *Value) *Value {
	if left.Op != Shl || right.Op != Ushr || left.Args[0].resolved() != right.Args[0].resolved() {
		return nil
	}
	n, m := left.Args[1].resolved(), right.Args[1].resolved()
	if n.IsConst() && m.IsConst() && n.Aux+m.Aux == int64(8*left.Kind.Size()) ||
		op == Or && (m.Op == Neg && m.Args[0].resolved() == n || n.Op == Neg && n.Args[0].resolved() == m) {
		return e.Binary(RotateLeft, left.Args[0].resolved(), n)
	}
	return nil
}

func (e *Emitter) simplifyByConst(op Op, x *Value, c int64) *Value {
	constant := func(n int64) *Value { return e.integer(x.Kind, n) }
	switch op {
	case Add, Or, Xor:
		if c == 0 {
			return x
		}
		if x.Op == op && x.Args[1].IsConst() {
			return e.Binary(op, x.Args[0].resolved(), e.Binary(op, x.Args[1], constant(c)))
		}
	case Sub:
		return e.Binary(Add, x, constant(-c))
	case Mul:
		if c == 0 {
			return constant(0)
		}
		if c > 0 && c&(c-1) == 0 {
			return e.Binary(Shl, x, e.Int(int32(bits.TrailingZeros64(uint64(c)))))
		}
	case And:
		if r := rangeOf(x, rangeDepth); c == -1 || c&(c+1) == 0 && r.min >= 0 && r.max <= c {
			return x
		}
		if c == 0 {
			return constant(0)
		}
		if c == math.MaxUint32 && x.Op == Convert && bc.Op(x.Aux) == bc.I2l {
			return e.Op(ZeroExtend, core.Long, x.Args[0].resolved())
		}
	case Shl, Shr, Ushr:
		if count := c & int64(8*x.Kind.Size()-1); count == 0 {
			return x
		} else if count != c {
			return e.Binary(op, x, e.Int(int32(count)))
		}
		if r := rangeOf(x, rangeDepth); op != Shl && r.min >= 0 && r.min>>c == r.max>>c {
			return constant(r.max >> c)
		}
	case Div:
		return e.divide(x, c)
	case Rem:
		if c > 0 && c&(c-1) == 0 && rangeOf(x, rangeDepth).min >= 0 {
			return e.Binary(And, x, constant(c-1))
		}
		if width := 8 * x.Kind.Size(); c > 1 && c&(c-1) == 0 {
			bias := e.Binary(Ushr, e.Binary(Shr, x, e.Int(int32(width-1))), e.Int(int32(width-bits.TrailingZeros64(uint64(c)))))
			return e.Binary(Sub, e.Binary(And, e.Binary(Add, x, bias), constant(c-1)), bias)
		}
		if quotient := e.divide(x, c); quotient != nil {
			return e.Binary(Sub, x, e.Binary(Mul, quotient, constant(c)))
		}
	}
	return nil
}

// divide divides by a constant with shifts and a multiplication, after Granlund and Montgomery,
// "Division by invariant integers using multiplication". It declines zero and the least value.
func (e *Emitter) divide(x *Value, divisor int64) *Value {
	width := 8 * x.Kind.Size()
	shift := func(op Op, v *Value, n int) *Value { return e.Binary(op, v, e.Int(int32(n))) }
	switch {
	case divisor == 0 || divisor == kindRanges[x.Kind].min:
		return nil
	case divisor < 0:
		return e.Op(Neg, x.Kind, e.divide(x, -divisor))
	case divisor == 1:
		return x
	}
	sign := e.integer(x.Kind, 0)
	if rangeOf(x, rangeDepth).min < 0 {
		sign = shift(Shr, x, width-1)
	}
	log := bits.Len64(uint64(divisor - 1))
	if divisor&(divisor-1) == 0 {
		return shift(Shr, e.Binary(Add, x, shift(Ushr, sign, width-log)), log)
	}
	var rounded *Value // the quotient, rounded down
	if x.Kind == core.Int {
		magic := int64(1)<<(31+log)/divisor + 1
		product := e.Binary(Mul, e.Widened(x), e.Long(magic))
		rounded = e.Narrowed(shift(Shr, product, 31+log))
	} else {
		magic, _ := bits.Div64(1<<(log-1), 0, uint64(divisor))
		rounded = shift(Shr, e.Binary(Add, x, e.Binary(MulHigh, x, e.Long(int64(magic+1)))), log-1)
	}
	return e.Binary(Sub, rounded, sign)
}

var (
	narrowings    = map[core.Kind]bc.Op{core.Byte: bc.I2b, core.Char: bc.I2c, core.Short: bc.I2s}
	narrowedKinds = [...]core.Kind{core.Byte, core.Char, core.Short} // from i2b on
)

func (e *Emitter) simplifyConvert(op bc.Op, x *Value) *Value {
	if op >= bc.I2b && x.Fits(narrowedKinds[op-bc.I2b]) {
		return x
	}
	if op == bc.L2i && (x.Op == ZeroExtend || x.Op == Convert && bc.Op(x.Aux) == bc.I2l) {
		return x.Args[0].resolved()
	}
	return nil
}

func (e *Emitter) simplifySelect(v *Value) *Value {
	t := e.canonical(test{v.Cond, v.Args[0], v.Args[1]})
	v.Cond, v.Args[0], v.Args[1] = t.cond, t.x, t.y
	switch truth, known := e.decide(t); {
	case known && truth || v.Args[2] == v.Args[3]:
		return v.Args[2]
	case known:
		return v.Args[3]
	default:
		return nil
	}
}

// Narrow cuts an int down to a boolean, byte, char or short. A value of another kind passes unchanged.
func (e *Emitter) Narrow(v *Value, kind core.Kind) *Value {
	if kind == core.Boolean && !v.Fits(kind) {
		return e.Binary(And, v, e.Int(1))
	}
	if op, isNarrow := narrowings[kind]; isNarrow {
		return e.OpWith(Convert, core.Int, int64(op), v)
	}
	return v
}

// Widened converts an int to a long.
func (e *Emitter) Widened(x *Value) *Value { return e.OpWith(Convert, core.Long, int64(bc.I2l), x) }

// Narrowed converts a long to an int.
func (e *Emitter) Narrowed(x *Value) *Value { return e.OpWith(Convert, core.Int, int64(bc.L2i), x) }
