package intrinsics

import (
	"math/big"
	"math/bits"
	"slices"
	"sync"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/vm/native"
)

// A magnitude of BigInteger is ints, the most significant first. BigInteger splits large operands itself, so
// none here takes long enough to need a poll, unless the other is tiny and the time is that of a copy.

// multiplier holds the scratch memory of one multiplication.
type multiplier struct{ x, y, product big.Int }

func (m *multiplier) multiply(x, y []int32) []big.Word {
	if load(&m.x, x); &x[0] == &y[0] && len(x) == len(y) {
		return m.product.Mul(&m.x, &m.x).Bits()
	}
	return m.product.Mul(&m.x, load(&m.y, y)).Bits()
}

func load(into *big.Int, magnitude []int32) *big.Int {
	words := into.Bits()[:0]
	for rest := magnitude; len(rest) > 0; {
		word := big.Word(uint32(rest[len(rest)-1]))
		if rest = rest[:len(rest)-1]; len(rest) > 0 {
			word, rest = word|big.Word(uint32(rest[len(rest)-1]))<<32, rest[:len(rest)-1]
		}
		words = append(words, word)
	}
	return into.SetBits(words)
}

// store fills a magnitude that has room for the words.
func store(magnitude []int32, words []big.Word) {
	last := len(magnitude) - 1
	for i := range magnitude {
		if magnitude[last-i] = 0; i/2 < len(words) {
			magnitude[last-i] = int32(words[i/2] >> (i % 2 * 32))
		}
	}
}

// multiplySmall is for operands that are not worth converting. The product is neither of them.
func multiplySmall(x, y, product []int32) {
	clear(product)
	for i, factor := range slices.Backward(x) {
		var carry uint64
		for j, other := range slices.Backward(y) {
			carry += uint64(uint32(factor))*uint64(uint32(other)) + uint64(uint32(product[i+j+1]))
			product[i+j+1], carry = int32(carry), carry>>32
		}
		product[i] = int32(carry)
	}
}

// montgomery is x*y / 2^(32*len(modulus)), modulo that. inverse*modulus is -1 modulo 2^64.
func (m *multiplier) montgomery(x, y, modulus []int32, inverse uint64) []big.Word {
	size, product := len(modulus)/2, m.multiply(x, y)
	product = append(product, make([]big.Word, 2*size+1-len(product))...)
	n := load(&m.y, modulus).Bits()
	var overflow uint64
	for i := range size {
		factor, carry := uint64(product[i])*inverse, uint64(0)
		row := product[i:][:len(n)]
		for j, word := range n {
			high, low := bits.Mul64(factor, uint64(word))
			low, first := bits.Add64(low, uint64(row[j]), 0)
			high, _ = bits.Add64(high, 0, first)
			low, second := bits.Add64(low, carry, 0)
			carry, _ = bits.Add64(high, 0, second)
			row[j] = big.Word(low)
		}
		var sum uint64
		sum, overflow = bits.Add64(uint64(product[i+size]), carry, overflow)
		product[i+size] = big.Word(sum)
	}
	product[2*size] = big.Word(overflow)
	m.product.SetBits(product) // for its room
	for m.x.SetBits(append(m.x.Bits()[:0], product[size:]...)); m.x.Cmp(&m.y) >= 0; {
		m.x.Sub(&m.x, &m.y)
	}
	return m.x.Bits()
}

func bindBigInteger(c *native.Class) {
	multipliers := &sync.Pool{New: func() any { return new(multiplier) }}
	ints := func(e native.Env, array core.Handle, n int32) []int32 {
		return heap.Elements[int32](e.Heap, array.Ref())[:n]
	}
	multiply := func(e native.Env, x core.Handle, xLength int32, y core.Handle, yLength int32, product core.Handle) (_ core.Handle, err error) {
		const smallest = 40
		if product.IsNull() || e.Length(product) < int(xLength+yLength) {
			if product, err = e.NewPrimitiveArray(core.Int, int(xLength+yLength)); err != nil {
				return product, err
			}
		}
		if int(xLength)*int(yLength) < smallest {
			multiplySmall(ints(e, x, xLength), ints(e, y, yLength), ints(e, product, xLength+yLength))
			return product, nil
		}
		m := multipliers.Get().(*multiplier)
		store(ints(e, product, xLength+yLength), m.multiply(ints(e, x, xLength), ints(e, y, yLength)))
		multipliers.Put(m)
		return product, nil
	}
	native.Func5(c, "implMultiplyToLen", multiply)
	native.Func4(c, "implSquareToLen", func(e native.Env, x core.Handle, length int32, product core.Handle, _ int32) (core.Handle, error) {
		return multiply(e, x, length, x, length, product)
	})
	montgomery := func(e native.Env, x, y, modulus core.Handle, length int32, inverse int64, product core.Handle) (core.Handle, error) {
		m := multipliers.Get().(*multiplier)
		store(ints(e, product, length), m.montgomery(ints(e, x, length), ints(e, y, length), ints(e, modulus, length), uint64(inverse)))
		multipliers.Put(m)
		return product, nil
	}
	native.Func6(c, "implMontgomeryMultiply", montgomery)
	native.Func5(c, "implMontgomerySquare", func(e native.Env, x, modulus core.Handle, length int32, inverse int64, product core.Handle) (core.Handle, error) {
		return montgomery(e, x, x, modulus, length, inverse, product)
	})
}
