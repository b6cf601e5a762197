package bytecode

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft-jvm/weft/internal/seeded"
)

func TestOpcodesHaveTheirNumbers(t *testing.T) {
	for number, name := range map[Op]string{
		0x10: "bipush", 0x2a: "aload_0", 0x35: "saload", 0x4e: "astore_3", 0x5f: "swap", 0x84: "iinc", 0x98: "dcmpg",
		0xa9: "ret", 0xb1: "return", 0xba: "invokedynamic", 0xc4: "wide", 0xc9: "jsr_w", 0xca: "opcode 0xca",
	} {
		assert.Equal(t, name, number.String())
	}
	names := map[string]bool{"": true}
	for op := range OpCount {
		assert.NotContains(t, names, op.String())
		names[op.String()] = true
	}
}

func TestReadGivesTheGeneralForm(t *testing.T) {
	// Each instruction stands at offset 1, after a nop.
	for code, want := range map[string]Instruction{
		"\x02":                     {Op: Sipush, Value: -1},
		"\x10\x80":                 {Op: Sipush, Value: -128},
		"\x11\x80\x00":             {Op: Sipush, Value: math.MinInt16},
		"\x12\xff":                 {Op: Ldc, Index: 255},
		"\x13\xff\xfe":             {Op: Ldc, Index: 0xfffe},
		"\x29":                     {Op: Dload, Index: 3},
		"\x4b":                     {Op: Astore},
		"\x84\xc8\xff":             {Op: Iinc, Index: 200, Value: -1},
		"\xc4\x84\x01\x00\xff\x00": {Op: Iinc, Index: 256, Value: -256},
		"\xc4\xa9\x80\x00":         {Op: Ret, Index: 0x8000},
		"\x99\xff\xff":             {Op: Ifeq},
		"\xc8\x00\x01\x00\x00":     {Op: Goto, Target: 1<<16 + 1},
		"\xc9\xff\xff\xff\xff":     {Op: Jsr},
		"\xb9\x00\x07\x02\x00":     {Op: Invokeinterface, Index: 7},
		"\xc5\x00\x07\xff":         {Op: Multianewarray, Index: 7, Value: 255},

		"\xaa\x00\x00" + "\x00\x00\x00\x09" + "\x7f\xff\xff\xfe\x7f\xff\xff\xff" + "\x00\x00\x00\x01\xff\xff\xff\xff": {
			Op: Tableswitch, Target: 10, Cases: []Case{{math.MaxInt32 - 1, 2}, {math.MaxInt32, 0}},
		},
		"\xab\x00\x00" + "\x00\x00\x00\x09" + "\x00\x00\x00\x01" + "\xff\xff\xff\xfb\x00\x00\x00\x03": {
			Op: Lookupswitch, Target: 10, Cases: []Case{{-5, 4}},
		},
	} {
		want.Next = 1 + len(code)
		got, err := Read([]byte("\x00"+code), 1)
		assert.NoError(t, err)
		assert.Equal(t, want, got)
		for end := 1; end < len(code); end++ {
			_, err = Read([]byte("\x00"+code[:end]), 1)
			assert.ErrorContains(t, err, "at offset 1 runs past the end of the code")
		}
	}
}

func TestReadNamesWhatIsWrong(t *testing.T) {
	const twoCases = "\xab\x00\x00\x00" + "\x00\x00\x00\x00\x00\x00\x00\x02"
	for code, want := range map[string]string{
		"\xfe":                               "bad opcode 0xfe at offset 0",
		"\xc4\x60\x00\x00":                   "wide cannot modify iadd at offset 0",
		twoCases + string(make([]byte, 2*8)): "unsorted lookupswitch at offset 0",
	} {
		_, err := Read([]byte(code), 0)
		assert.EqualError(t, err, want)
	}
}

func TestReadStaysWithinAnyCode(t *testing.T) {
	bytes := rapid.OneOf(rapid.Byte(), rapid.SampledFrom([]byte{0, 0, 0, 0, 0x7f, 0x80, 0xff, byte(Tableswitch), byte(Lookupswitch), byte(Wide)}))
	seeded.Check(t, 3000, func(t *rapid.T) {
		code := rapid.SliceOfN(bytes, rapid.IntRange(1, 40).Draw(t, "least"), 60).Draw(t, "code")
		for bci := range code {
			if in, err := Read(code, bci); err == nil {
				require.True(t, in.Next > bci && in.Next <= len(code) && in.Op < OpCount, "%+v at %d", in, bci)
			}
		}
	})
}
