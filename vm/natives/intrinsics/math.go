package intrinsics

import (
	"math"

	"github.com/weft-jvm/weft/core/elementary"
	"github.com/weft-jvm/weft/vm/native"
)

func bindMath(c *native.Class) {
	native.Func3(c, "fma(DDD)D", func(_ native.Env, x, y, z float64) (float64, error) { return math.FMA(x, y, z), nil })
	native.Func3(c, "fma(FFF)F", func(_ native.Env, x, y, z float32) (float32, error) { return floatFMA(x, y, z), nil })

	// StrictMath has the rare arguments.
	for _, name := range []string{"exp", "log", "sin", "cos"} {
		f, strict := elementary.Named[elementary.Word](name), native.MethodOf("java/lang/StrictMath", name, "(D)D")
		native.Func1(c, name, func(e native.Env, x float64) (float64, error) {
			if result, known := elementary.Evaluate(f, x, 0); known {
				return result, nil
			}
			result, err := strict.Call(e, native.Arg(x))
			return result.Double(), err
		})
	}
	pow, strictPow := elementary.Named[elementary.Word]("pow"), native.MethodOf("java/lang/StrictMath", "pow", "(DD)D")
	native.Func2(c, "pow", func(e native.Env, x, y float64) (float64, error) {
		if y == 2 {
			return x * x, nil
		}
		if y == 0.5 && x > 0 {
			return math.Sqrt(x), nil
		}
		if x > 0 || y == math.Trunc(y) {
			if result, known := elementary.Evaluate(pow, math.Abs(x), y); known && x < 0 && y/2 != math.Trunc(y/2) {
				return -result, nil
			} else if known {
				return result, nil
			}
		}
		result, err := strictPow.Call(e, native.Arg(x), native.Arg(y))
		return result.Double(), err
	})
}

// floatFMA rounds the sum to a double that is odd unless it is exact, so that rounding it again does no harm.
func floatFMA(x, y, z float32) float32 {
	product, addend := float64(float64(x)*float64(y)), float64(z) // exact
	sum := product + addend
	fromAddend := sum - product
	lost := (product - (sum - fromAddend)) + (addend - fromAddend)
	if math.Float64bits(sum)&1 == 0 && math.Abs(lost) > 0 {
		sum = math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
	}
	return float32(sum)
}
