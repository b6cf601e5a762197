// Package elementary computes Math's exp, log, pow, sin and cos for the arguments that programs mostly pass.
//
// Each function is written once, against [Arithmetic]: the interpreter evaluates it, and the compiler turns it
// into instructions. So a result never depends on the tier or on the processor.
//
// Each reduces its argument by a table until a few terms of Taylor's series are enough, and carries the leading
// terms in two doubles. The error stays below 0.52 ulp (TestErrorIsBarelyAboveHalfAnUlp), so the result is nearly
// always the correctly rounded one, as HotSpot's is.
package elementary

import "math"

// Arithmetic is the operations on values of a type V, each of which is a double or a long.
type Arithmetic[V any] interface {
	Double(float64) V
	Long(int64) V
	// Add and Sub take two doubles or two longs.
	Add(x, y V) V
	Sub(x, y V) V
	Mul(x, y V) V
	// MulAdd is x*y + z, rounded once.
	MulAdd(x, y, z V) V
	Neg(x V) V

	And(x V, mask int64) V
	// Shift is to the left or, by a negative count, signed and to the right.
	Shift(x V, count int) V
	// Reinterpret turns a double into its bits, and back.
	Reinterpret(x V) V
	ToDouble(x V) V
	// Lookup reads entry start+index of [Table].
	Lookup(start int, index V) V
	// Require gives up on the argument unless a long, read as unsigned, is below a limit. What follows is
	// then computed all the same, and must do no harm.
	Require(x V, limit uint64)
}

// Function is one of the functions. It takes y only if it is pow.
type Function[V any] func(a Arithmetic[V], x, y V) V

// Named returns the function with a method's name, or nil.
func Named[V any](name string) Function[V] {
	switch name {
	case "exp":
		return func(a Arithmetic[V], x, _ V) V { return terms[V]{a}.exp(x, nil) }
	case "log":
		return func(a Arithmetic[V], x, _ V) V { return a.Add(terms[V]{a}.log(x, logDegree)) }
	case "pow":
		return func(a Arithmetic[V], x, y V) V { return terms[V]{a}.pow(x, y) }
	case "sin":
		return func(a Arithmetic[V], x, _ V) V { return terms[V]{a}.sine(x, 0) }
	case "cos":
		return func(a Arithmetic[V], x, _ V) V { return terms[V]{a}.sine(x, sineSteps/4) }
	default:
		return nil
	}
}

// The columns of Table.
const (
	// 2^(i/expSteps) is expHigh * (1 + expTail).
	expSteps, expHigh, expTail = 128, 0, expSteps
	// The doubles from logStart to twice that fall into logSteps ranges, and logInverse is a short number near the
	// inverse of each range's middle. Its logarithm is -(logHigh + logLow).
	logSteps, logInverse, logHigh, logLow = 128, expTail + expSteps, logInverse + logSteps, logHigh + logSteps
	// The sine of i steps round the circle is sineHigh + sineLow. They go on for another quarter, for the cosines.
	sineSteps, sineHigh, sineLow = 256, logLow + logSteps, sineHigh + sineRows
	sineRows                     = sineSteps * 5 / 4

	tableSize = sineLow + sineRows
)

const (
	fractionBits = 52
	stepBits     = 7 // of expSteps and logSteps
	logStart     = 0.6875
	// logDegree suffices for a logarithm, and powDegree for one that may be multiplied by 700.
	logDegree, powDegree = 8, 10
	// rounder, added to a small double, leaves the nearest integer in the low bits of the sum.
	rounder = 0x1.8p52

	// ln2High and logHigh are multiples of 2^-42, so that an exponent times the one plus the other is exact.
	ln2High = 0x1.62e42fefa38p-1
	ln2Low  = math.Ln2 - ln2High
)

type terms[V any] struct{ Arithmetic[V] }

// requireMagnitude gives up unless least <= |x| < limit.
func (t terms[V]) requireMagnitude(x V, least, limit float64) {
	t.requireBits(t.And(t.Reinterpret(x), math.MaxInt64), least, limit)
}

func (t terms[V]) requireBits(bits V, least, limit float64) {
	t.Require(t.Sub(bits, t.Long(int64(math.Float64bits(least)))), math.Float64bits(limit)-math.Float64bits(least))
}

// nearest rounds x*factor to an integer, which it gives as a double and in the low bits of a long.
func (t terms[V]) nearest(x V, factor float64) (n, bits V) {
	sum := t.MulAdd(x, t.Double(factor), t.Double(rounder))
	return t.Sub(sum, t.Double(rounder)), t.Reinterpret(sum)
}

// polynomial is c[0] + c[1]*x + ..., in two chains that the processor can overlap.
func (t terms[V]) polynomial(x, square V, c ...float64) V {
	pair := func(i int) V {
		if i+1 == len(c) {
			return t.Double(c[i])
		}
		return t.MulAdd(x, t.Double(c[i+1]), t.Double(c[i]))
	}
	i := (len(c) - 1) &^ 1
	sum := pair(i)
	for ; i > 0; i -= 2 {
		sum = t.MulAdd(sum, square, pair(i-2))
	}
	return sum
}

// sum is x + y and its rounding error. x is zero, or at least as large as y.
func (t terms[V]) sum(x, y V) (high, low V) {
	high = t.Add(x, y)
	return high, t.Add(t.Sub(x, high), y)
}

// product is x * y and its rounding error.
func (t terms[V]) product(x, y V) (high, low V) {
	high = t.Mul(x, y)
	return high, t.MulAdd(x, y, t.Neg(high))
}

// exp is e to the x, or to the x + tail.
func (t terms[V]) exp(x V, tail *V) V {
	t.requireMagnitude(x, 0, 640) // no term below is then subnormal
	n, bits := t.nearest(x, expSteps/math.Ln2)
	r := t.MulAdd(n, t.Double(-ln2Low/expSteps), t.MulAdd(n, t.Double(-ln2High/expSteps), x))
	if tail != nil {
		r = t.Add(r, *tail)
	}
	step, square := t.And(bits, expSteps-1), t.Mul(r, r)
	exponent := t.Shift(t.Shift(bits, -stepBits), fractionBits)
	scale := t.Reinterpret(t.Add(t.Reinterpret(t.Lookup(expHigh, step)), exponent))
	rest := t.MulAdd(square, t.polynomial(r, square, 1.0/2, 1.0/6, 1.0/24, 1.0/120), t.Add(t.Lookup(expTail, step), r))
	return t.MulAdd(scale, rest, scale)
}

// log gives the logarithm as a sum, of which the second part is small but not normalised.
func (t terms[V]) log(x V, degree int) (high, low V) {
	bits := t.Reinterpret(x)
	t.requireBits(bits, 0x1p-1022, math.Inf(1))
	distance := t.Sub(bits, t.Long(int64(math.Float64bits(logStart))))
	step, exponent := t.And(t.Shift(distance, stepBits-fractionBits), logSteps-1), t.ToDouble(t.Shift(distance, -fractionBits))
	z := t.Reinterpret(t.Sub(bits, t.And(distance, -1<<fractionBits)))
	r := t.MulAdd(z, t.Lookup(logInverse, step), t.Double(-1)) // exact, and below 2^-7

	linear, linearError := t.sum(t.MulAdd(exponent, t.Double(ln2High), t.Lookup(logHigh, step)), r)
	second, secondError := t.product(t.Mul(r, t.Double(-0.5)), r)
	high, highError := t.sum(linear, second)
	errors := t.Add(t.Add(t.MulAdd(exponent, t.Double(ln2Low), t.Lookup(logLow, step)), linearError), t.Add(secondError, highError))
	square := t.Mul(r, r)
	series := [...]float64{1.0 / 3, -1.0 / 4, 1.0 / 5, -1.0 / 6, 1.0 / 7, -1.0 / 8, 1.0 / 9, -1.0 / 10}
	return high, t.MulAdd(t.Mul(square, r), t.polynomial(r, square, series[:degree-2]...), errors)
}

// pow leaves squares and square roots to its caller, for whom they are one instruction, and rounded correctly.
func (t terms[V]) pow(x, y V) V {
	const toTwo = 2 << 52 // from the bits of 0.5
	fromHalf := t.And(t.Sub(t.Reinterpret(y), t.Long(int64(math.Float64bits(0.5)))), ^toTwo)
	t.Require(t.Sub(fromHalf, t.Long(1)), math.MaxUint64)
	high, low := t.sum(t.log(x, powDegree))
	power, tail := t.product(y, high)
	tail = t.MulAdd(y, low, tail)
	return t.exp(power, &tail)
}

// sine is the sine of x plus some steps.
func (t terms[V]) sine(x V, steps int64) V {
	t.requireMagnitude(x, 0x1p-500, 0x1p30)
	n, bits := t.nearest(x, sineSteps/(2*math.Pi))
	// The three parts of a step keep r accurate even where x is very near a multiple of one.
	first := t.MulAdd(n, t.Double(-stepFirst), x)
	second, secondError := t.product(n, t.Double(-stepSecond))
	r := t.Add(first, second)
	fromSecond := t.Sub(r, first)
	rError := t.Add(t.Sub(first, t.Sub(r, fromSecond)), t.Sub(second, fromSecond))
	rError = t.Add(rError, t.MulAdd(n, t.Double(-stepThird), secondError))

	step := t.And(t.Add(bits, t.Long(steps)), sineSteps-1)
	sin, cos := t.Lookup(sineHigh, step), t.Lookup(sineHigh+sineSteps/4, step)
	slope, slopeError := t.product(cos, r)
	high, highError := t.sum(sin, slope)
	errors := t.MulAdd(t.Lookup(sineLow+sineSteps/4, step), r, t.MulAdd(cos, rError, t.Lookup(sineLow, step)))
	square := t.Mul(r, r)
	fourth := t.Mul(square, square)
	curve := t.MulAdd(sin, t.polynomial(square, fourth, -1.0/2, 1.0/24, -1.0/720), t.Mul(slope, t.polynomial(square, fourth, -1.0/6, 1.0/120, -1.0/5040)))
	return t.Add(high, t.MulAdd(square, curve, t.Add(errors, t.Add(highError, slopeError))))
}
