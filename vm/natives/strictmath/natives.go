package strictmath

import (
	"math"

	"github.com/weft-jvm/weft/vm/native"
)

var unary = map[string]func(float64) float64{
	"sin": Sin, "cos": Cos, "tan": Tan, "asin": Asin, "acos": Acos, "atan": Atan, "sqrt": math.Sqrt,
	"log": Log, "log10": Log10, "log1p": Log1p, "expm1": Expm1, "sinh": Sinh, "cosh": Cosh, "tanh": Tanh,
}

var binary = map[string]func(float64, float64) float64{"atan2": Atan2, "IEEEremainder": Remainder}

// Register adds the natives of java.lang.StrictMath.
func Register(r *native.Registry) {
	r.Class("java/lang/StrictMath", func(c *native.Class) {
		c = c.InSomeReleases() // JDK 21 has them in Java
		for name, f := range unary {
			native.Func1(c, name, func(_ native.Env, x float64) (float64, error) { return f(x), nil })
		}
		for name, f := range binary {
			native.Func2(c, name, func(_ native.Env, x, y float64) (float64, error) { return f(x, y), nil })
		}
	})
}
