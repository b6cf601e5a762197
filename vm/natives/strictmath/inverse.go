package strictmath

import "math"

// halfPiTail is what rounding pi/2 to a double loses.
const halfPiTail = 6.12323399573676603587e-17

var (
	asinNumerator = [...]float64{
		1.66666666666666657415e-01, -3.25565818622400915405e-01, 2.01212532134862925881e-01,
		-4.00555345006794114027e-02, 7.91534994289814532176e-04, 3.47933107596021167570e-05,
	}
	asinDenominator = [...]float64{
		1, -2.40339491173441421878e+00, 2.02094576023350569471e+00,
		-6.88283971605453293030e-01, 7.70381505559019352791e-02,
	}
)

// asinExcess is asin(x)/x - 1, given x^2 of at most 1/4.
func asinExcess(square float64) float64 {
	return square * polynomial(square, asinNumerator[:]) / polynomial(square, asinDenominator[:])
}

// splitRoot writes root, the rounded square root of x, as a short head and a more exact tail.
func splitRoot(x, root float64) (head, tail float64) {
	head = fromHigh(high(root))
	return head, (x - head*head) / (root + head)
}

// Asin is the arc sine.
func Asin(x float64) float64 {
	size := magnitude(x)
	switch {
	case math.Abs(x) == 1:
		return x * (math.Pi / 2)
	case size >= highOne:
		return invalid(x)
	case size < power(-27):
		return x
	case size < highHalf:
		return x + mul(x, asinExcess(x*x))
	}
	// asin x = pi/2 - 2 asin sqrt((1-x)/2)
	half := (1 - math.Abs(x)) / 2
	root, excess := math.Sqrt(half), asinExcess(half)
	if size >= 0x3fef3333 { // 0.975
		return math.Copysign(math.Pi/2-(2*(root+mul(root, excess))-halfPiTail), x)
	}
	head, tail := splitRoot(half, root)
	small := mul(2*root, excess) - (halfPiTail - 2*tail)
	return math.Copysign(math.Pi/4-(small-(math.Pi/4-2*head)), x)
}

// Acos is the arc cosine.
func Acos(x float64) float64 {
	size := magnitude(x)
	switch {
	case x == 1:
		return 0
	case x == -1:
		return math.Pi
	case size >= highOne:
		return invalid(x)
	case size <= power(-57):
		return math.Pi / 2
	case size < highHalf:
		return math.Pi/2 - (x - (halfPiTail - mul(x, asinExcess(x*x))))
	}
	half := (1 - math.Abs(x)) / 2
	root := math.Sqrt(half)
	excess := mul(asinExcess(half), root)
	if x < 0 {
		return math.Pi - 2*(root+(excess-halfPiTail))
	}
	head, tail := splitRoot(half, root)
	return 2 * (head + (excess + tail))
}

// The even and the odd terms of the series of (x - atan x) / x^3 in x^2.
var (
	atanEven = [...]float64{
		3.33333333333329318027e-01, 1.42857142725034663711e-01, 9.09088713343650656196e-02,
		6.66107313738753120669e-02, 4.97687799461593236017e-02, 1.62858201153657823623e-02,
	}
	atanOdd = [...]float64{
		-1.99999999998764832476e-01, -1.11111104054623557880e-01, -7.69187620504482999495e-02,
		-5.83357013379057348645e-02, -3.65315727442169155270e-02,
	}
)

// atanShortfall is x - atan x, for |x| below 7/16.
func atanShortfall(x float64) float64 {
	square := x * x
	fourth := square * square
	return mul(x, mul(square, polynomial(fourth, atanEven[:]))+mul(fourth, polynomial(fourth, atanOdd[:])))
}

// Atan is the arc tangent.
func Atan(x float64) float64 {
	// atan x = atan c + atan (x-c)/(1+cx), for the nearest c of 1/2, 1, 3/2 and infinity.
	var head, tail, rest float64
	switch size, a := magnitude(x), math.Abs(x); {
	case math.IsNaN(x):
		return x + x
	case size >= power(66):
		return math.Copysign(math.Pi/2, x)
	case size < power(-29):
		return x
	case a < 7.0/16:
		return x - atanShortfall(x)
	case a < 11.0/16:
		head, tail, rest = 4.63647609000806093515e-01, 2.26987774529616870924e-17, (2*a-1)/(2+a)
	case a < 19.0/16:
		head, tail, rest = math.Pi/4, halfPiTail/2, (a-1)/(a+1)
	case a < 39.0/16:
		head, tail, rest = 9.82793723247329054082e-01, 1.39033110312309984516e-17, (a-1.5)/(1+mul(1.5, a))
	default:
		head, tail, rest = math.Pi/2, halfPiTail, -1/a
	}
	return math.Copysign(head-((atanShortfall(rest)-tail)-rest), x)
}

// Atan2 is the angle of the point (x, y).
func Atan2(y, x float64) float64 {
	switch {
	case math.IsNaN(x) || math.IsNaN(y):
		return x + y
	case x == 1:
		return Atan(y)
	case x == 0 || y == 0 || math.IsInf(x, 0) || math.IsInf(y, 0):
		return math.Atan2(y, x) // a multiple of pi/4, the same in every library
	}
	var angle float64
	switch gap := (magnitude(y) - magnitude(x)) >> fractionBits; {
	case gap > 60:
		angle = math.Pi / 2
	case x > 0 || gap >= -60:
		angle = Atan(math.Abs(y / x))
	}
	if x < 0 {
		angle = math.Pi - (angle - 2*halfPiTail)
	}
	return math.Copysign(angle, y)
}
