package strictmath

import "math"

// Sin is the sine.
func Sin(x float64) float64 { return sinShifted(x, 0) }

// Cos is the cosine.
func Cos(x float64) float64 { return sinShifted(x, 1) }

// sinShifted is sin(x + quarters*pi/2).
func sinShifted(x float64, quarters int32) float64 {
	if magnitude(x) >= highInfinity {
		return invalid(x)
	}
	n, head, tail := reduce(x)
	n += quarters
	var y float64
	if n&1 == 0 {
		y = sinKernel(head, tail, magnitude(x) > highQuarterPi)
	} else {
		y = cosKernel(head, tail)
	}
	if n&2 != 0 {
		return -y
	}
	return y
}

// Tan is the tangent.
func Tan(x float64) float64 {
	if magnitude(x) >= highInfinity {
		return invalid(x)
	}
	n, head, tail := reduce(x)
	return tanKernel(head, tail, n&1 != 0)
}

var sinSeries = [...]float64{
	-1.66666666666666324348e-01, 8.33333333332248946124e-03, -1.98412698298579493134e-04,
	2.75573137070700676789e-06, -2.50507602534068634195e-08, 1.58969099521155010221e-10,
}

func sinKernel(x, tail float64, reduced bool) float64 {
	if magnitude(x) < power(-27) {
		return x
	}
	square := mul(x, x)
	cube := mul(square, x)
	rest := polynomial(square, sinSeries[1:])
	if !reduced {
		return x + mul(cube, sinSeries[0]+mul(square, rest))
	}
	return x - ((mul(square, 0.5*tail-mul(cube, rest)) - tail) - mul(cube, sinSeries[0]))
}

var cosSeries = [...]float64{
	4.16666666666666019037e-02, -1.38888888888741095749e-03, 2.48015872894767294178e-05,
	-2.75573143513906633035e-07, 2.08757232129817482790e-09, -1.13596475577881948265e-11,
}

func cosKernel(x, tail float64) float64 {
	size := magnitude(x)
	if size < power(-27) {
		return 1
	}
	square := mul(x, x)
	rest := mul(square, mul(square, polynomial(square, cosSeries[:]))) - mul(x, tail)
	// Moving about x/4 from one term to the other makes both subtractions from them exact.
	var moved float64
	switch {
	case size > 0x3fe90000: // 0.78125
		moved = 0.28125
	case size >= 0x3fd33333: // 0.3
		moved = fromHigh(size - 2<<fractionBits)
	}
	return (1 - moved) - ((0.5*square - moved) - rest)
}

// The series of (tan x - x) / x^3 in x^2: its first term, then the odd and the even ones.
const tanFirst = 3.33333333333334091986e-01

var (
	tanOdd = [...]float64{
		1.33333333333201242699e-01, 2.18694882948595424599e-02, 3.59207910759131235356e-03,
		5.88041240820264096874e-04, 7.81794442939557092300e-05, -1.85586374855275456654e-05,
	}
	tanEven = [...]float64{
		5.39682539762260521377e-02, 8.86323982359930005737e-03, 1.45620945432529025516e-03,
		2.46463134818469906812e-04, 7.14072491382608190305e-05, 2.59073051863633712884e-05,
	}
)

// tanKernel is tan(x+tail), or its negative reciprocal.
func tanKernel(x, tail float64, reciprocal bool) float64 {
	size := magnitude(x)
	if size < power(-28) {
		if reciprocal {
			return negativeReciprocal(x, tail)
		}
		return x
	}
	// Close to pi/4 the series is applied to the distance from there.
	mirrored, sign := size >= 0x3fe59428, math.Copysign(1, x)
	if mirrored {
		x, tail = (math.Pi/4-sign*x)+(halfPiTail/2-sign*tail), 0
	}
	square := mul(x, x)
	fourth, cube := mul(square, square), mul(square, x)
	series := polynomial(fourth, tanOdd[:]) + mul(square, polynomial(fourth, tanEven[:]))
	rest := tail + mul(square, mul(cube, series)+tail)
	rest += mul(tanFirst, cube)
	y := x + rest
	switch {
	case mirrored:
		unit := 1.0
		if reciprocal {
			unit = -1
		}
		return sign * (unit - 2*(x-(y*y/(y+unit)-rest)))
	case reciprocal:
		return negativeReciprocal(x, rest)
	default:
		return y
	}
}

// negativeReciprocal is -1/(head+tail), with the rounding of the sum made good.
func negativeReciprocal(head, tail float64) float64 {
	sum := head + tail
	short := fromHigh(high(sum))
	lost := tail - (short - head)
	quotient := -1 / sum
	estimate := fromHigh(high(quotient))
	return estimate + mul(quotient, (1+mul(estimate, short))+mul(estimate, lost))
}
