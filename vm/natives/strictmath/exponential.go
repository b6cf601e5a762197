package strictmath

import "math"

// expLimit is the largest argument whose exponential is finite.
const expLimit = 7.09782712893383973096e+02

// reduceByLn2 writes x as k ln 2 + head - tail.
func reduceByLn2(x float64) (k int32, head, tail float64) {
	switch size := magnitude(x); {
	case size <= 0x3fd62e42: // ln 2 / 2
		return 0, x, 0
	case size < 0x3ff0a2b2: // 3 ln 2 / 2
		k = int32(math.Copysign(1, x))
	default:
		k = int32(mul(math.Log2E, x) + math.Copysign(0.5, x))
	}
	return k, x - float64(k)*ln2Head, mul(float64(k), ln2Tail)
}

var expSeries = [...]float64{
	1.66666666666666019037e-01, -2.77777777770155933842e-03, 6.61375632143793436117e-05,
	-1.65339022054652515390e-06, 4.13813679705723846039e-08,
}

// exp is e^x for x from ln 2 / 2 upwards, which is all that the hyperbolic functions need.
func exp(x float64) float64 {
	if x > expLimit {
		return math.Inf(1)
	}
	k, head, tail := reduceByLn2(x)
	x = head - tail
	square := x * x
	c := x - mul(square, polynomial(square, expSeries[:]))
	return scaled(1-((tail-x*c/(2-c))-head), k)
}

var expm1Series = [...]float64{
	1, -3.33333333333331316428e-02, 1.58730158725481460165e-03,
	-7.93650757867487942473e-05, 4.00821782732936239552e-06, -2.01099218183624371326e-07,
}

// Expm1 is e^x - 1.
func Expm1(x float64) float64 {
	switch size := magnitude(x); {
	case math.IsNaN(x):
		return x + x
	case x > expLimit:
		return math.Inf(1)
	case x < 0 && size >= 0x4043687a: // 56 ln 2
		return -1
	case size < power(-54):
		return x
	}
	k, head, tail := reduceByLn2(x)
	x = head - tail
	lost := (head - x) - tail
	half := 0.5 * x
	halfSquare := mul(x, half)
	r := polynomial(halfSquare, expm1Series[:])
	t := 3 - mul(r, half)
	e := mul(halfSquare, (r-t)/(6-mul(x, t)))
	if k == 0 {
		return x - (mul(x, e) - halfSquare)
	}
	e = (mul(x, e-lost) - lost) - halfSquare
	switch {
	case k == -1:
		return 0.5*(x-e) - 0.5
	case k == 1 && x < -0.25:
		return -2 * (e - (x + 0.5))
	case k == 1:
		return 1 + 2*(x-e)
	case k < 0 || k > 56:
		return scaled(1-(e-x), k) - 1
	case k < 20:
		return scaled((1-fromHigh(power(-k)))-(e-x), k)
	default:
		return scaled((x-(e+fromHigh(power(-k))))+1, k)
	}
}

// From saturation on, e^-x is too small to matter beside e^x.
const saturation = 22

// halfExp is e^x / 2, which is finite a little beyond e^x.
func halfExp(x float64) float64 {
	if high(x) < high(expLimit) {
		return 0.5 * exp(x)
	}
	root := exp(0.5 * x)
	return 0.5 * root * root
}

// Sinh is the hyperbolic sine.
func Sinh(x float64) float64 {
	a := math.Abs(x)
	switch {
	case math.IsNaN(x):
		return x + x
	case a < 0x1p-28:
		return x
	case a >= saturation:
		return math.Copysign(halfExp(a), x)
	}
	t := Expm1(a)
	if a < 1 {
		return math.Copysign(0.5*(2*t-t*t/(t+1)), x)
	}
	return math.Copysign(0.5*(t+t/(t+1)), x)
}

// Cosh is the hyperbolic cosine.
func Cosh(x float64) float64 {
	switch a := math.Abs(x); {
	case math.IsNaN(x):
		return x + x
	case high(a) < 0x3fd62e43: // ln 2 / 2
		t := Expm1(a)
		return 1 + t*t/(2*(1+t))
	case a < saturation:
		t := exp(a)
		return 0.5*t + 0.5/t
	default:
		return halfExp(a)
	}
}

// Tanh is the hyperbolic tangent.
func Tanh(x float64) float64 {
	switch a := math.Abs(x); {
	case math.IsNaN(x):
		return x + x
	case a < 0x1p-55:
		return x
	case a < 1:
		t := Expm1(-2 * a)
		return math.Copysign(t/(t+2), x)
	case a < saturation:
		return math.Copysign(1-2/(Expm1(2*a)+2), x)
	default:
		return math.Copysign(1, x)
	}
}
