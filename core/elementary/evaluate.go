package elementary

import "math"

// Word is a double or a long.
type Word struct {
	bits     uint64
	isDouble bool
}

func (w Word) double() float64 { return math.Float64frombits(w.bits) }

// Evaluate returns a function's value, unless it gives up on the arguments.
func Evaluate(f Function[Word], x, y float64) (result float64, known bool) {
	var e evaluator
	return f(&e, e.Double(x), e.Double(y)).double(), !e.gaveUp
}

// evaluator implements [Arithmetic] on this processor. Each result passes through its bits, so Go fuses nothing.
type evaluator struct{ gaveUp bool }

func (*evaluator) Double(x float64) Word { return Word{math.Float64bits(x), true} }

func (*evaluator) Long(x int64) Word { return Word{bits: uint64(x)} }

func (e *evaluator) Add(x, y Word) Word {
	if x.isDouble {
		return e.Double(x.double() + y.double())
	}
	return Word{bits: x.bits + y.bits}
}

func (e *evaluator) Sub(x, y Word) Word {
	if x.isDouble {
		return e.Double(x.double() - y.double())
	}
	return Word{bits: x.bits - y.bits}
}

func (e *evaluator) Mul(x, y Word) Word { return e.Double(x.double() * y.double()) }

func (e *evaluator) MulAdd(x, y, z Word) Word {
	return e.Double(math.FMA(x.double(), y.double(), z.double()))
}

func (e *evaluator) Neg(x Word) Word { return e.Double(-x.double()) }

func (*evaluator) And(x Word, mask int64) Word { return Word{bits: x.bits & uint64(mask)} }

func (e *evaluator) Shift(x Word, count int) Word {
	if count < 0 {
		return e.Long(int64(x.bits) >> -count)
	}
	return Word{bits: x.bits << count}
}

func (*evaluator) Reinterpret(x Word) Word { return Word{x.bits, !x.isDouble} }

func (e *evaluator) ToDouble(x Word) Word { return e.Double(float64(int64(x.bits))) }

func (e *evaluator) Lookup(start int, index Word) Word { return e.Double(Table[start+int(index.bits)]) }

func (e *evaluator) Require(x Word, limit uint64) { e.gaveUp = e.gaveUp || x.bits >= limit }
