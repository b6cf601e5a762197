// Package strictmath computes the native functions of java.lang.StrictMath.
//
// The specification fixes every result to the bits that fdlibm's algorithms give, so the order of
// the operations here is part of the contract: no expression may be simplified or regrouped. Go may
// fuse a product into a sum unless the product is converted, so each one that is inexact goes
// through [mul]. TestMatchesReference pins the results.
package strictmath

import "math"

// mul is a product that is rounded before anything is added to it.
func mul(a, b float64) float64 { return float64(a * b) }

// polynomial evaluates c[0] + x*(c[1] + x*(...)).
func polynomial(x float64, c []float64) float64 {
	sum := c[len(c)-1]
	for i := len(c) - 2; i >= 0; i-- {
		sum = c[i] + mul(x, sum)
	}
	return sum
}

// high is the upper half of x: sign, exponent and 20 bits of fraction. The algorithms choose their
// intervals by it, so the boundaries are written in this form.
func high(x float64) int32 { return int32(math.Float64bits(x) >> 32) }

// magnitude is high(|x|).
func magnitude(x float64) int32 { return high(x) & math.MaxInt32 }

func fromHigh(h int32) float64 { return math.Float64frombits(uint64(h) << 32) }

func withHigh(x float64, h int32) float64 {
	return math.Float64frombits(uint64(h)<<32 | math.Float64bits(x)&math.MaxUint32)
}

// scaled is x * 2^k, where the result is known to be normal.
func scaled(x float64, k int32) float64 { return withHigh(x, high(x)+k<<fractionBits) }

// invalid is the NaN that the processor makes of an argument outside a function's domain.
func invalid(x float64) float64 {
	zero := x - x
	return zero / (x - x)
}

// Layout and landmarks of a high half.
const (
	fractionBits = 20
	fractionMask = 1<<fractionBits - 1
	exponentBias = 1023

	highHalf     = 0x3fe00000
	highOne      = 0x3ff00000
	highInfinity = 0x7ff00000
)

// power is the high half of 2^k.
func power(k int32) int32 { return (exponentBias + k) << fractionBits }

// Remainder is the remainder of IEEE 754, which is exact.
func Remainder(x, y float64) float64 {
	if math.IsNaN(x) || math.IsNaN(y) || math.IsInf(x, 0) || y == 0 {
		return (x * y) / (y * x)
	}
	return math.Remainder(x, y)
}
