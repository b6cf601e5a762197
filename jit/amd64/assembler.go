package amd64

import (
	"encoding/binary"
	"math/bits"

	"github.com/weft-jvm/weft/jit/regalloc"
)

type reg = regalloc.Reg

// The general registers have their hardware numbers, and the vector registers follow.
const (
	rax reg = iota
	rcx
	rdx
	rbx
	rsp
	rbp
	rsi
	rdi
	r8
	r9
	r10
	r11
	r12
	r13
	r14
	r15
	xmm0
	xmm1
	xmm2
	xmm3
	xmm15 = xmm0 + 15
)

// size is an operand's width in bytes.
type size uint8

const (
	b8  size = 1
	b16 size = 2
	b32 size = 4
	b64 size = 8
)

// operand is a register, or the memory at base + index<<shift + disp.
type operand struct {
	isMemory, hasIndex, noBase bool
	base, index                reg
	shift                      uint8
	disp                       int32
}

func direct(r reg) operand { return operand{base: r} }

func at(base reg, disp int64) operand { return operand{isMemory: true, base: base, disp: int32(disp)} }

func indexed(base, index reg, shift uint8, disp int64) operand {
	return operand{isMemory: true, hasIndex: true, base: base, index: index, shift: shift, disp: int32(disp)}
}

func scaled(index reg, shift uint8, disp int64) operand {
	o := indexed(0, index, shift, disp)
	o.noBase = true
	return o
}

// opcode holds up to three opcode bytes, first byte highest, and above them a mandatory prefix.
type opcode uint32

const (
	withF2 opcode = 0xf2 << 24
	withF3 opcode = 0xf3 << 24
	with66 opcode = 0x66 << 24

	opCmpMemory opcode = 0x39 // with the memory first
	opMovsxd    opcode = 0x63
	opImulImm   opcode = 0x69
	opXchg      opcode = 0x87
	opLea       opcode = 0x8d
	opCmov      opcode = 0x0f40
	opSet       opcode = 0x0f90
	opImul      opcode = 0x0faf
	opCmpxchg   opcode = 0x0fb1
	opMovzxb    opcode = 0x0fb6
	opMovzxw    opcode = 0x0fb7
	opBsf       opcode = 0x0fbc
	opMovsxb    opcode = 0x0fbe
	opMovsxw    opcode = 0x0fbf
	opXadd      opcode = 0x0fc1
	opPopcnt           = withF3 | 0x0fb8
	opTzcnt            = withF3 | 0x0fbc
	opLzcnt            = withF3 | 0x0fbd

	// These take withF3 for floats and withF2 for doubles. With neither, the first two move 16 bytes.
	opLoadVector  opcode = 0x0f10
	opStoreVector opcode = 0x0f11
	opFromInteger opcode = 0x0f2a
	opTruncate    opcode = 0x0f2c
	opSqrt        opcode = 0x0f51
	opAddFloat    opcode = 0x0f58
	opMulFloat    opcode = 0x0f59
	opOtherFloat  opcode = 0x0f5a
	opSubFloat    opcode = 0x0f5c
	opDivFloat    opcode = 0x0f5e

	opMovaps     opcode = 0x0f28
	opUcomiss    opcode = 0x0f2e // with66 for doubles
	opAndps      opcode = 0x0f54
	opXorps      opcode = 0x0f57
	opToVector          = with66 | 0x0f6e
	opPshufd            = with66 | 0x0f70
	opPcmpeqb           = with66 | 0x0f74
	opFromVector        = with66 | 0x0f7e
	opPmovmskb          = with66 | 0x0fd7
	opRoundsd           = with66 | 0x0f3a0b
)

// alu is one of the eight operations that share their encodings.
type alu uint8

const (
	aluAdd alu = 0
	aluOr  alu = 1
	aluAnd alu = 4
	aluSub alu = 5
	aluXor alu = 6
	aluCmp alu = 7
)

// The extensions that select a shift, and a one-operand operation.
const (
	shiftRol reg = 0
	shiftShl reg = 4
	shiftShr reg = 5
	shiftSar reg = 7

	unaryNot  reg = 2
	unaryNeg  reg = 3
	unaryImul reg = 5
	unaryIdiv reg = 7
)

// condition is a test of the flags. Each differs from its negation in the lowest bit.
type condition uint8

const (
	overflow condition = iota
	_
	below
	aboveOrEqual
	equal
	notEqual
	belowOrEqual
	above
	sign
	_
	parity
	noParity
	less
	greaterOrEqual
	lessOrEqual
	greater
	always
)

// assembler encodes instructions. Jumps are left out of bytes until the linker has chosen their sizes.
type assembler struct {
	bytes []byte
	linker
}

func (a *assembler) raw(bytes ...byte) { a.bytes = append(a.bytes, bytes...) }

func (a *assembler) u32(n uint32) { a.bytes = binary.LittleEndian.AppendUint32(a.bytes, n) }

// encode emits an instruction with a ModRM byte. With size b8, a register operand is a low byte.
func (a *assembler) encode(op opcode, s size, r reg, m operand) {
	if s == b16 {
		a.raw(0x66)
	}
	if prefix := byte(op >> 24); prefix != 0 {
		a.raw(prefix)
	}
	rex := byte(r>>3&1<<2 | m.index>>3&1<<1 | m.base>>3&1)
	if s == b64 {
		rex |= 8
	}
	if rex != 0 || s == b8 && (r >= rsp || !m.isMemory && m.base >= rsp) {
		a.raw(0x40 | rex)
	}
	op &= 1<<24 - 1
	for shift := max(bits.Len32(uint32(op))-1, 0) &^ 7; shift >= 0; shift -= 8 {
		a.raw(byte(op >> shift))
	}
	a.modRM(byte(r&7), m)
}

func (a *assembler) modRM(r byte, m operand) {
	const useSIB, noIndex, noBase = 4, 4, 5
	base, mode := byte(m.base&7), byte(2)
	switch {
	case !m.isMemory:
		a.raw(3<<6 | r<<3 | base)
		return
	case m.noBase:
		base, mode = noBase, 0
	case m.disp == 0 && base != noBase:
		mode = 0
	case m.disp == int32(int8(m.disp)):
		mode = 1
	}
	switch {
	case m.hasIndex:
		a.raw(mode<<6|r<<3|useSIB, m.shift<<6|byte(m.index&7)<<3|base)
	case base == useSIB:
		a.raw(mode<<6|r<<3|useSIB, noIndex<<3|base)
	default:
		a.raw(mode<<6 | r<<3 | base)
	}
	if mode == 1 {
		a.raw(byte(m.disp))
	} else if mode == 2 || m.noBase {
		a.u32(uint32(m.disp))
	}
}

// sized turns the opcode of an operation on words into that on bytes, where s asks for it.
func sized(op opcode, s size) opcode {
	if s == b8 {
		return op - 1
	}
	return op
}

func (a *assembler) immediate(s size, n int32) {
	a.u32(uint32(n))
	a.bytes = a.bytes[:len(a.bytes)-4+int(min(s, b32))]
}

func (a *assembler) load(s size, to reg, from operand) { a.encode(0x8b, s, to, from) }

func (a *assembler) store(s size, to operand, from reg) { a.encode(sized(0x89, s), s, from, to) }

func (a *assembler) storeImm(s size, to operand, n int32) {
	a.encode(sized(0xc7, s), s, 0, to)
	a.immediate(s, n)
}

// loadImm leaves the flags alone.
func (a *assembler) loadImm(to reg, n int64) {
	switch {
	case n == int64(uint32(n)):
		a.short(0xb8, b32, to)
		a.u32(uint32(n))
	case n == int64(int32(n)):
		a.storeImm(b64, direct(to), int32(n))
	default:
		a.short(0xb8, b64, to)
		a.bytes = binary.LittleEndian.AppendUint64(a.bytes, uint64(n))
	}
}

// short emits an instruction that has its register in the opcode's last byte.
func (a *assembler) short(op opcode, s size, r reg) {
	if s == b64 {
		a.raw(0x48 | byte(r>>3))
	} else if r >= r8 {
		a.raw(0x41)
	}
	if op > 0xff {
		a.raw(byte(op >> 8))
	}
	a.raw(byte(op) | byte(r&7))
}

func (a *assembler) lea(s size, to reg, address operand) { a.encode(opLea, s, to, address) }

func (a *assembler) alu(op alu, s size, to reg, from operand) {
	a.encode(sized(opcode(op)<<3|3, s), s, to, from)
}

func (a *assembler) aluImm(op alu, s size, to operand, n int32) {
	if s != b8 && n == int32(int8(n)) {
		a.encode(0x83, s, reg(op), to)
		a.immediate(b8, n)
		return
	}
	a.encode(sized(0x81, s), s, reg(op), to)
	a.immediate(s, n)
}

func (a *assembler) test(s size, r reg, m operand) { a.encode(sized(0x85, s), s, r, m) }

func (a *assembler) testImm(s size, m operand, n int32) {
	a.encode(sized(0xf7, s), s, 0, m)
	a.immediate(s, n)
}

func (a *assembler) shiftImm(kind reg, s size, r reg, count int) {
	a.encode(0xc1, s, kind, direct(r))
	a.raw(byte(count))
}

// shift shifts by cl.
func (a *assembler) shift(kind reg, s size, r reg) { a.encode(0xd3, s, kind, direct(r)) }

func (a *assembler) unary(kind reg, s size, m operand) { a.encode(0xf7, s, kind, m) }

func (a *assembler) set(c condition, r reg) { a.encode(opSet+opcode(c), b8, 0, direct(r)) }

func (a *assembler) cmov(c condition, s size, to reg, from operand) {
	a.encode(opCmov+opcode(c), s, to, from)
}

func (a *assembler) zero(r reg) { a.alu(aluXor, b32, r, direct(r)) }

// vector emits an instruction whose width its opcode fixes.
func (a *assembler) vector(op opcode, r reg, m operand) { a.encode(op, b32, r, m) }

func (a *assembler) locked(op opcode, s size, m operand, r reg) {
	a.raw(0xf0)
	a.encode(op, s, r, m)
}

func (a *assembler) push(r reg) { a.short(0x50, b32, r) }
func (a *assembler) pop(r reg)  { a.short(0x58, b32, r) }
func (a *assembler) ret()       { a.raw(0xc3) }

func (a *assembler) callVia(m operand) { a.encode(0xff, b32, 2, m) }
func (a *assembler) jumpVia(m operand) { a.encode(0xff, b32, 4, m) }
