package strictmath

import "math"

// The high half of the largest arguments that need no reduction.
const highQuarterPi = 0x3fe921fb

// halfPiParts cuts pi/2 into heads of 33 bits, whose products with a small integer are exact. Each
// tail is all that follows its head.
var halfPiParts = [3]struct{ head, tail float64 }{
	{1.57079632673412561417e+00, 6.07710050650619224932e-11},
	{6.07710050630396597660e-11, 2.02226624879595063154e-21},
	{2.02226624871116645580e-21, 8.47842766036889956997e-32},
}

// reduce writes a finite x as n*pi/2 + head + tail, with the sum at most about pi/4.
// Only the low two bits of n are right.
func reduce(x float64) (n int32, head, tail float64) {
	switch size := magnitude(x); {
	case size <= highQuarterPi:
		return 0, x, 0
	case size < 0x4002d97c: // 3*pi/4
		n, head, tail = reduceOnce(math.Abs(x))
	case size <= 0x413921fb: // 2^19 * pi/2
		n, head, tail = reduceMedium(math.Abs(x))
	default:
		n, head, tail = reduceLarge(math.Abs(x))
	}
	if x < 0 {
		return -n, -head, -tail
	}
	return n, head, tail
}

func reduceOnce(x float64) (n int32, head, tail float64) {
	rest, part := x-halfPiParts[0].head, halfPiParts[0]
	if high(x) == high(math.Pi/2) {
		part = halfPiParts[1]
		rest -= part.head
	}
	head = rest - part.tail
	return 1, head, (rest - head) - part.tail
}

// reduceMedium subtracts further parts of pi/2 for as long as cancellation has eaten the precision.
func reduceMedium(x float64) (n int32, head, tail float64) {
	n = int32(mul(x, 2/math.Pi) + 0.5)
	times := float64(n)
	rest := x - mul(times, halfPiParts[0].head)
	correction := mul(times, halfPiParts[0].tail)
	head = rest - correction
	if n >= 32 || high(x) == high(mul(times, math.Pi/2)) {
		for i, tolerated := range [...]int32{16, 49} {
			if high(x)>>fractionBits-magnitude(head)>>fractionBits <= tolerated {
				break
			}
			part, before := halfPiParts[i+1], rest
			correction = mul(times, part.head)
			rest = before - correction
			correction = mul(times, part.tail) - ((before - rest) - correction)
			head = rest - correction
		}
	}
	return n, head, (rest - head) - correction
}

// Large arguments are multiplied by 2/pi in digits of 24 bits, whose products are exact in a double.
const (
	digitBits = 24
	digitBase = 1 << digitBits
	// guardDigits is how many digits of the fraction are computed at first.
	guardDigits = 4
	maxDigits   = 20
)

var twoOverPi = [...]int32{
	0xa2f983, 0x6e4e44, 0x1529fc, 0x2757d1, 0xf534dd, 0xc0db62, 0x95993c, 0x439041, 0xfe5163, 0xabdebb, 0xc561b7,
	0x246e3a, 0x424dd2, 0xe00649, 0x2eea09, 0xd1921c, 0xfe1deb, 0x1cb129, 0xa73ee8, 0x8235f5, 0x2ebb44, 0x84e99c,
	0x7026b4, 0x5f7e41, 0x3991d6, 0x398353, 0x39f49c, 0x845f8b, 0xbdf928, 0x3b1ff8, 0x97ffde, 0x05980f, 0xef2f11,
	0x8b5a0a, 0x6d1f6d, 0x367ecf, 0x27cb09, 0xb74f46, 0x3f669e, 0x5fea2d, 0x7527ba, 0xc7ebe5, 0xf17b3d, 0x0739f7,
	0x8a5292, 0xea6bfb, 0x5fb11f, 0x8d5d08, 0x560330, 0x46fc7b, 0x6babf0, 0xcfbc20, 0x9af436, 0x1da9e3, 0x91615e,
	0xe61b08, 0x659985, 0x5f14a0, 0x68408d, 0xffd880, 0x4d7327, 0x310606, 0x1556ca, 0x73a8c9, 0x60e27b, 0xc08c6b,
}

var halfPiDigits = [guardDigits + 1]float64{
	1.57079625129699707031e+00, 7.54978941586159635335e-08, 5.39030252995776476554e-15,
	3.28200341580791294123e-22, 1.27065575308067607349e-29,
}

// reduceLarge is the method of Payne and Hanek: digits of 2/pi that would only add multiples of
// eight to the product are skipped.
func reduceLarge(x float64) (n int32, head, tail float64) {
	exponent := int(high(x)>>fractionBits) - exponentBias - (digitBits - 1)
	var factor [3]float64
	rest := math.Ldexp(x, -exponent)
	for i := range factor {
		factor[i] = math.Trunc(rest)
		rest = (rest - factor[i]) * digitBase
	}
	skipped := max((exponent-3)/digitBits, 0)
	scale := exponent - digitBits*(skipped+1)

	var columns [maxDigits]float64
	computed := 0
	for last := guardDigits; ; {
		for ; computed <= last; computed++ {
			for j, digit := range factor {
				if k := skipped + computed - j; k >= 0 {
					columns[computed] += digit * float64(twoOverPi[k])
				}
			}
		}
		q := splitQuotient(columns[:last+1], scale)
		if more := q.missingDigits(); more > 0 {
			last += more
			continue
		}
		head, tail = q.timesHalfPi()
		return q.whole & 7, head, tail
	}
}

// quotient is x / (pi/2), as the nearest integer and the distance to it.
type quotient struct {
	whole int32
	// The distance is top + digits[:count], least significant first; the last digit weighs 2^scale.
	top          float64
	digits       [maxDigits]int32
	count, scale int
	roundedUp    bool
}

func splitQuotient(columns []float64, scale int) (q quotient) {
	q.count, q.scale = len(columns)-1, scale
	sum := columns[q.count]
	for i := range q.count {
		carry := math.Trunc(sum / digitBase)
		q.digits[i] = int32(sum - carry*digitBase)
		sum = columns[q.count-1-i] + carry
	}
	sum = math.Ldexp(sum, scale)
	sum -= 8 * math.Floor(sum/8)
	q.whole = int32(sum)
	q.top = sum - float64(q.whole)

	first := &q.digits[q.count-1]
	if scale >= 0 {
		width := digitBits - scale
		q.whole += *first >> width
		*first &= 1<<width - 1
		q.roundedUp = *first>>(width-1) != 0
	} else {
		q.roundedUp = q.top >= 0.5
	}
	if !q.roundedUp {
		return q
	}

	q.whole++
	var borrow int32
	for i, digit := range q.digits[:q.count] {
		q.digits[i] = (-digit - borrow) & (digitBase - 1)
		if digit != 0 {
			borrow = 1
		}
	}
	if scale >= 0 {
		*first &= 1<<(digitBits-scale) - 1
	} else {
		q.top = (1 - q.top) - math.Ldexp(float64(borrow), scale)
	}
	return q
}

// missingDigits is how many more digits it takes to make up for leading zeros.
func (q *quotient) missingDigits() int {
	if q.top != 0 {
		return 0
	}
	for _, digit := range q.digits[guardDigits:q.count] {
		if digit != 0 {
			return 0
		}
	}
	more := 1
	for q.digits[guardDigits-more] == 0 {
		more++
	}
	return more
}

func (q *quotient) timesHalfPi() (head, tail float64) {
	var storage [maxDigits + 2]float64
	terms := storage[:0]
	if q.top != 0 {
		top := math.Ldexp(q.top, -q.scale)
		upper := math.Trunc(top / digitBase)
		if upper != 0 {
			terms = append(terms, math.Ldexp(upper, q.scale+digitBits))
		}
		terms = append(terms, math.Ldexp(top-upper*digitBase, q.scale))
	}
	weight := math.Ldexp(1, q.scale)
	for i := q.count - 1; i >= 0; i-- {
		weight /= digitBase
		if q.digits[i] != 0 || len(terms) > 0 {
			terms = append(terms, float64(q.digits[i])*weight)
		}
	}

	var products [len(storage)]float64
	for i := len(terms) - 1; i >= 0; i-- {
		for k := range min(i+1, len(halfPiDigits)) {
			products[i] += mul(halfPiDigits[k], terms[i-k])
		}
		head += products[i]
	}
	tail = products[0] - head
	for _, product := range products[1:len(terms)] {
		tail += product
	}
	if q.roundedUp {
		return -head, -tail
	}
	return head, tail
}
