package intrinsics

import (
	"crypto/sha256"
	"encoding/binary"
	"math"
	"math/big"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"
)

// The whole bodies are compared with HotSpot by the program Intrinsics of cmd/weft.

func TestDigestsResume(t *testing.T) {
	padded := make([]byte, 64)
	padded[0] = 0x80
	state := []int32{0x6a09e667, -0x4498517b, 0x3c6ef372, -0x5ab00ac6, 0x510e527f, -0x64fa9774, 0x1f83d9ab, 0x5be0cd19}
	newCompressor("", sha256.New).hashes.Get().(*resumable).compress(state, nil, padded)
	sum, err := binary.Append(nil, binary.BigEndian, state)
	assert.NoError(t, err)
	assert.Equal(t, sha256.Sum256(nil), [32]byte(sum))
}

func TestFloatFMARoundsOnce(t *testing.T) {
	exact := func(x float32) *big.Float { return new(big.Float).SetPrec(600).SetFloat64(float64(x)) }
	check := func(t assert.TestingT, x, y, z float32) {
		want, _ := exact(0).Add(exact(0).Mul(exact(x), exact(y)), exact(z)).Float32()
		assert.Equal(t, math.Float32bits(want), math.Float32bits(floatFMA(x, y, z)))
	}
	check(t, 1+0x1p-12, 1+0x1p-12, 0x1p-70) // a double would round this to the middle of two floats
	rapid.Check(t, func(t *rapid.T) {
		check(t, rapid.Float32().Draw(t, "x"), rapid.Float32().Draw(t, "y"), rapid.Float32().Draw(t, "z"))
	})
}

func TestMontgomeryProducts(t *testing.T) {
	var m multiplier
	rapid.Check(t, func(t *rapid.T) {
		length := 2 * rapid.IntRange(1, 6).Draw(t, "words")
		draw := rapid.SliceOfN(rapid.OneOf(rapid.Int32(), rapid.Just[int32](-1)), length, length)
		x, y, modulus := draw.Draw(t, "x"), draw.Draw(t, "y"), draw.Draw(t, "modulus")
		modulus[length-1], modulus[1] = modulus[length-1]|1, modulus[1]|1
		n, radix := load(new(big.Int), modulus), new(big.Int).Lsh(big.NewInt(1), uint(32*length))
		for _, operand := range [][]int32{x, y} {
			value := load(new(big.Int), operand)
			store(operand, value.Mod(value, n).Bits())
		}
		want := new(big.Int).Mul(load(new(big.Int), x), load(new(big.Int), y))
		want.Mod(want.Mul(want, new(big.Int).ModInverse(radix, n)), n)
		inverse := -new(big.Int).ModInverse(n, radix).Uint64()
		assert.Equal(t, want.String(), new(big.Int).SetBits(m.montgomery(x, y, modulus, inverse)).String())
	})
}
