package front

import (
	"math"

	"github.com/weft-jvm/weft/core"
	bc "github.com/weft-jvm/weft/core/bytecode"
	"github.com/weft-jvm/weft/core/elementary"
	"github.com/weft-jvm/weft/jit/ssa"
)

// elementaryFunction expands the same description that the method's Go body evaluates, and leaves the
// arguments on which that gives up to the body.
func (s site) elementaryFunction() (*ssa.Value, bool) {
	name, x, y := s.target.Name.Get().String(), s.args[0], s.args[len(s.args)-1]
	if s.target.Class.Get().Name.Get().String() != "java/lang/Math" {
		return nil, false // StrictMath has its own results
	}
	if name == "pow" && y.IsConst() && y.Bits().Double() == 2 {
		return s.Binary(ssa.Mul, x, x), true
	}
	if name == "pow" && y.IsConst() && y.Bits().Double() == 0.5 {
		root := func() *ssa.Value { return s.Op(ssa.Sqrt, core.Double, x) }
		return s.either(ssa.Gt, s.Op(ssa.Reinterpret, core.Long, x), s.Long(0), likely, root, s.callAfterAll), true
	}
	if x.IsConst() && y.IsConst() {
		result, known := elementary.Evaluate(elementary.Named[elementary.Word](name), x.Bits().Double(), y.Bits().Double())
		return s.Const(core.Double, core.DoubleSlot(result)), known
	}
	if !s.Supports(ssa.MulAdd) || !s.Thorough || s.Block.Frequency < rareFrequency {
		return nil, false
	}
	e := &expander{site: s, known: s.Int(1)}
	result := elementary.Named[*ssa.Value](name)(e, x, y)
	return s.either(ssa.Ne, e.known, s.Int(0), likely, func() *ssa.Value { return result }, s.callAfterAll), true
}

// remainder is x % y for floats or doubles. Taking the whole quotient's worth off with one rounding is exact if
// that leaves less than the divisor and not less than zero. Any other case is left to Go.
func (b *builder) remainder(x, y *ssa.Value) *ssa.Value {
	service := ssa.DoubleRemainder
	if x.Kind == core.Float {
		service = ssa.FloatRemainder
	}
	convert := func(v *ssa.Value, to core.Kind, how bc.Op) *ssa.Value {
		if x.Kind == core.Double {
			return v
		}
		return b.OpWith(ssa.Convert, to, int64(how), v)
	}
	inGo := func() *ssa.Value { return b.service(service, x.Kind, x, y) }
	if !b.Supports(ssa.MulAdd) || !b.Supports(ssa.Round) {
		return inGo()
	}
	bits := func(v *ssa.Value) *ssa.Value { return b.Op(ssa.Reinterpret, core.Long, v) }
	wide := convert(x, core.Double, bc.F2d)
	dividend, divisor := b.Op(ssa.Abs, core.Double, wide), b.Op(ssa.Abs, core.Double, convert(y, core.Double, bc.F2d))
	quotient := b.OpWith(ssa.Round, core.Double, int64(ssa.Down), b.Binary(ssa.Div, dividend, divisor))
	rest := bits(b.Op(ssa.MulAdd, core.Double, b.Op(ssa.Neg, core.Double, quotient), divisor, dividend))
	signed := func() *ssa.Value {
		sign := b.Binary(ssa.And, bits(wide), b.Long(math.MinInt64))
		return convert(b.Op(ssa.Reinterpret, core.Double, b.Binary(ssa.Or, rest, sign)), x.Kind, bc.D2f)
	}
	return b.either(ssa.Lt, b.Choose(ssa.Lt, rest, b.Long(0), b.Long(math.MaxInt64), rest), bits(divisor), likely, signed, inGo)
}

// expander implements [elementary.Arithmetic].
type expander struct {
	site site
	// known is zero if the function has given up.
	known *ssa.Value
}

func (e *expander) Double(x float64) *ssa.Value { return e.site.Const(core.Double, core.DoubleSlot(x)) }

func (e *expander) Long(x int64) *ssa.Value { return e.site.Long(x) }

func (e *expander) Add(x, y *ssa.Value) *ssa.Value { return e.site.Binary(ssa.Add, x, y) }

func (e *expander) Sub(x, y *ssa.Value) *ssa.Value { return e.site.Binary(ssa.Sub, x, y) }

func (e *expander) Mul(x, y *ssa.Value) *ssa.Value { return e.site.Binary(ssa.Mul, x, y) }

func (e *expander) MulAdd(x, y, z *ssa.Value) *ssa.Value {
	return e.site.Op(ssa.MulAdd, core.Double, x, y, z)
}

func (e *expander) Neg(x *ssa.Value) *ssa.Value { return e.site.Op(ssa.Neg, core.Double, x) }

func (e *expander) And(x *ssa.Value, mask int64) *ssa.Value {
	return e.site.Binary(ssa.And, x, e.Long(mask))
}

func (e *expander) Shift(x *ssa.Value, count int) *ssa.Value {
	if count < 0 {
		return e.site.Binary(ssa.Shr, x, e.site.Int(int32(-count)))
	}
	return e.site.Binary(ssa.Shl, x, e.site.Int(int32(count)))
}

func (e *expander) Reinterpret(x *ssa.Value) *ssa.Value {
	if x.Kind == core.Double {
		return e.site.Op(ssa.Reinterpret, core.Long, x)
	}
	return e.site.Op(ssa.Reinterpret, core.Double, x)
}

func (e *expander) ToDouble(x *ssa.Value) *ssa.Value {
	return e.site.OpWith(ssa.Convert, core.Double, int64(bc.L2d), x)
}

func (e *expander) Lookup(start int, index *ssa.Value) *ssa.Value {
	s := e.site
	distance := s.Binary(ssa.Shl, s.Narrowed(index), s.Int(3))
	return s.Access(ssa.Access{Op: ssa.LoadRecord, Kind: core.Double, Aux: int64(s.MathTable) + 8*int64(start)}, distance)
}

// Require compares as signed numbers, which is all that the optimiser knows of longs.
func (e *expander) Require(x *ssa.Value, limit uint64) {
	s := e.site
	e.known = s.Choose(ssa.Lt, s.Binary(ssa.Add, x, s.Long(math.MinInt64)), s.Long(int64(limit)+math.MinInt64), e.known, s.Int(0))
}
