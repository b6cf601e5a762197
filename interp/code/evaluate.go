package code

import (
	"cmp"
	"math"

	"github.com/weft-jvm/weft/core"
	bc "github.com/weft-jvm/weft/core/bytecode"
)

// IsArithmetic reports whether [Evaluate] knows op.
func IsArithmetic(op Op) bool { return op >= bc.Iadd && op <= bc.Dcmpg }

// IsDivision reports whether op throws when its second operand is zero.
func IsDivision(op Op) bool { return op == bc.Idiv || op == bc.Irem || op == bc.Ldiv || op == bc.Lrem }

// Evaluate computes an arithmetic, conversion or comparison bytecode. A divisor must not be zero.
// The interpreter and the compiler's constant folding share it.
func Evaluate(op Op, x, y core.Slot) core.Slot {
	switch op {
	case bc.Iadd:
		return core.IntSlot(x.Int() + y.Int())
	case bc.Ladd:
		return x + y
	case bc.Fadd:
		return core.FloatSlot(x.Float() + y.Float())
	case bc.Dadd:
		return core.DoubleSlot(x.Double() + y.Double())
	case bc.Isub:
		return core.IntSlot(x.Int() - y.Int())
	case bc.Lsub:
		return x - y
	case bc.Fsub:
		return core.FloatSlot(x.Float() - y.Float())
	case bc.Dsub:
		return core.DoubleSlot(x.Double() - y.Double())
	case bc.Imul:
		return core.IntSlot(x.Int() * y.Int())
	case bc.Lmul:
		return x * y
	case bc.Fmul:
		return core.FloatSlot(x.Float() * y.Float())
	case bc.Dmul:
		return core.DoubleSlot(x.Double() * y.Double())
	case bc.Idiv:
		return core.IntSlot(x.Int() / y.Int())
	case bc.Ldiv:
		return core.LongSlot(x.Long() / y.Long())
	case bc.Fdiv:
		return core.FloatSlot(x.Float() / y.Float())
	case bc.Ddiv:
		return core.DoubleSlot(x.Double() / y.Double())
	case bc.Irem:
		return core.IntSlot(x.Int() % y.Int())
	case bc.Lrem:
		return core.LongSlot(x.Long() % y.Long())
	case bc.Frem:
		return core.FloatSlot(float32(remainder(float64(x.Float()), float64(y.Float()))))
	case bc.Drem:
		return core.DoubleSlot(remainder(x.Double(), y.Double()))
	case bc.Ineg:
		return core.IntSlot(-x.Int())
	case bc.Lneg:
		return -x
	case bc.Fneg:
		return x ^ 1<<31
	case bc.Dneg:
		return x ^ 1<<63
	case bc.Ishl:
		return core.IntSlot(x.Int() << (y & 31))
	case bc.Lshl:
		return x << (y & 63)
	case bc.Ishr:
		return core.IntSlot(x.Int() >> (y & 31))
	case bc.Lshr:
		return core.LongSlot(x.Long() >> (y & 63))
	case bc.Iushr:
		return x >> (y & 31)
	case bc.Lushr:
		return x >> (y & 63)
	case bc.Iand, bc.Land:
		return x & y
	case bc.Ior, bc.Lor:
		return x | y
	case bc.Ixor, bc.Lxor:
		return x ^ y
	case bc.Lcmp:
		return core.IntSlot(int32(cmp.Compare(x.Long(), y.Long())))
	case bc.Fcmpl, bc.Fcmpg:
		return compare(float64(x.Float()), float64(y.Float()), op == bc.Fcmpg)
	case bc.Dcmpl, bc.Dcmpg:
		return compare(x.Double(), y.Double(), op == bc.Dcmpg)
	default:
		return convert(op, x)
	}
}

func convert(op Op, x core.Slot) core.Slot {
	switch op {
	case bc.I2l:
		return core.LongSlot(int64(x.Int()))
	case bc.I2f:
		return core.FloatSlot(float32(x.Int()))
	case bc.I2d:
		return core.DoubleSlot(float64(x.Int()))
	case bc.L2i:
		return core.IntSlot(x.Int())
	case bc.L2f:
		return core.FloatSlot(float32(x.Long()))
	case bc.L2d:
		return core.DoubleSlot(float64(x.Long()))
	case bc.F2i:
		return core.IntSlot(int32(saturate(float64(x.Float()), math.MaxInt32)))
	case bc.F2l:
		return core.LongSlot(saturate(float64(x.Float()), math.MaxInt64))
	case bc.F2d:
		return core.DoubleSlot(float64(x.Float()))
	case bc.D2i:
		return core.IntSlot(int32(saturate(x.Double(), math.MaxInt32)))
	case bc.D2l:
		return core.LongSlot(saturate(x.Double(), math.MaxInt64))
	case bc.D2f:
		return core.FloatSlot(float32(x.Double()))
	case bc.I2b:
		return core.Byte.Narrow(x)
	case bc.I2c:
		return core.Char.Narrow(x)
	case bc.I2s:
		return core.Short.Narrow(x)
	default:
		panic("not arithmetic: " + op.String())
	}
}

// saturate converts as JLS 5.1.3 says; Go leaves a value out of range undefined.
func saturate(v float64, limit int64) int64 {
	switch {
	case math.IsNaN(v):
		return 0
	case v >= float64(limit):
		return limit
	case v <= float64(-limit-1):
		return -limit - 1
	default:
		return int64(v)
	}
}

func compare(x, y float64, nanIsGreater bool) core.Slot {
	switch {
	case x == y:
		return 0
	case x > y, nanIsGreater && (math.IsNaN(x) || math.IsNaN(y)):
		return 1
	default:
		return core.IntSlot(-1)
	}
}

// remainder is [math.Mod], which takes a step for each bit of the quotient, with a short cut for small quotients.
func remainder(x, y float64) float64 {
	dividend, divisor := math.Abs(x), math.Abs(y)
	quotient := math.Trunc(dividend / divisor)
	if !(quotient < 0x1p52 && divisor <= math.MaxFloat64) {
		return math.Mod(x, y)
	}
	r := math.FMA(-quotient, divisor, dividend)
	if r < 0 { // the division has rounded up to an integer
		r = math.FMA(1-quotient, divisor, dividend)
	}
	return math.Copysign(r, x)
}
