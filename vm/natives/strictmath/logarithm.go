package strictmath

import "math"

// ln 2 in two parts; the head's product with any exponent is exact.
const (
	ln2Head = 6.93147180369123816490e-01
	ln2Tail = 1.90821492927058770002e-10
)

// logSeries approximates (log((1+s)/(1-s)) - 2s) / s^3 in s^2.
var logSeries = [...]float64{
	6.666666666666735130e-01, 3.999999999940941908e-01, 2.857142874366239149e-01, 2.222219843214978396e-01,
	1.818357216161805012e-01, 1.531383769920937332e-01, 1.479819860511658591e-01,
}

// logOfSpecial answers for the arguments that are not positive and finite.
func logOfSpecial(x float64) (y float64, special bool) {
	switch {
	case x > 0 && x <= math.MaxFloat64:
		return 0, false
	case x == 0:
		return math.Inf(-1), true
	case x < 0:
		return invalid(x), true
	default:
		return x + x, true
	}
}

// normalized makes a subnormal x normal, and returns the exponent that x had.
func normalized(x float64) (float64, int32) {
	var k int32
	if high(x) < 1<<fractionBits {
		x, k = x*0x1p54, -54
	}
	return x, k + high(x)>>fractionBits - exponentBias
}

// Log is the natural logarithm.
func Log(x float64) float64 {
	if y, special := logOfSpecial(x); special {
		return y
	}
	// x = 2^k (1+f), with 1+f between sqrt(1/2) and sqrt(2).
	x, exponent := normalized(x)
	fraction := high(x) & fractionMask
	halved := (fraction + 0x95f64) >> fractionBits
	f := withHigh(x, fraction|power(-halved)) - 1
	k := float64(exponent + halved)

	if (fraction+2)&fractionMask < 3 { // |f| < 2^-20
		return k*ln2Head - ((mul(f*f, 0.5-mul(1.0/3, f)) - mul(k, ln2Tail)) - f)
	}
	s := f / (2 + f)
	z := s * s
	w, c := z*z, &logSeries
	rest := mul(z, c[0]+mul(w, c[2]+mul(w, c[4]+mul(w, c[6])))) + mul(w, c[1]+mul(w, c[3]+mul(w, c[5])))
	if fraction >= 0x6147a && fraction <= 0x6b851 { // far from 1
		return assembleLog(k, f, s, rest, 0)
	}
	return k*ln2Head - ((mul(s, f-rest) - mul(k, ln2Tail)) - f)
}

// assembleLog adds up k ln 2 + log(1+f) + correction, given s = f/(2+f) and the rest of the series.
func assembleLog(k, f, s, rest, correction float64) float64 {
	halfSquare := mul(0.5*f, f)
	return k*ln2Head - ((halfSquare - (mul(s, halfSquare+rest) + (mul(k, ln2Tail) + correction))) - f)
}

// Log10 is the decimal logarithm.
func Log10(x float64) float64 {
	const (
		log2Head = 3.01029995663611771306e-01
		log2Tail = 3.69423907715893078616e-13
	)
	if y, special := logOfSpecial(x); special {
		return y
	}
	x, exponent := normalized(x)
	var halved int32
	if exponent < 0 {
		halved = 1
	}
	k := float64(exponent + halved)
	x = withHigh(x, high(x)&fractionMask|power(-halved))
	return (mul(k, log2Tail) + mul(math.Log10E, Log(x))) + mul(k, log2Head)
}

// Log1p is log(1+x).
func Log1p(x float64) float64 {
	if y, special := logOfSpecial(1 + x); special {
		return y
	}
	switch size := magnitude(x); {
	case size < power(-54):
		return x
	case size < power(-29):
		return x - mul(x*x, 0.5)
	}
	// 1+x = 2^k (1+f), and the correction makes up for the rounding of 1+x.
	var k, correction float64
	f := x
	if h := high(x); h >= 0x3fda827a || h < 0 && magnitude(x) > 0x3fd2bec3 { // outside -0.2929 .. 0.41422
		sum := x
		if h < power(53) {
			sum++
			if sum >= 2 {
				correction = (1 - (sum - x)) / sum
			} else {
				correction = (x - (sum - 1)) / sum
			}
		}
		exponent, fraction := high(sum)>>fractionBits-exponentBias, high(sum)&fractionMask
		var halved int32
		if fraction >= 0x6a09e { // sqrt(2)
			halved = 1
		}
		k, f = float64(exponent+halved), withHigh(sum, fraction|power(-halved))-1
		if k == 0 {
			correction = 0
		}
		if fraction == 0 || fraction > fractionMask-3 { // |f| < 2^-20
			rest := mul(0.5*f*f, 1-mul(2.0/3, f))
			return k*ln2Head - ((rest - (mul(k, ln2Tail) + correction)) - f)
		}
	}
	s := f / (2 + f)
	z := s * s
	return assembleLog(k, f, s, mul(z, polynomial(z, logSeries[:])), correction)
}
