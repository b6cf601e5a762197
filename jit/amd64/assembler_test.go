package amd64

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/arch/x86/x86asm"
	"pgregory.net/rapid"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/internal/seeded"
)

// The operands below are spelt as describe spells those that the disassembler finds.

func spellReg(s size, r reg) string {
	switch {
	case r >= xmm0:
		return (x86asm.X0 + x86asm.Reg(r-xmm0)).String()
	case s == b8 && r >= rsp:
		return (x86asm.SPB + x86asm.Reg(r-rsp)).String()
	default:
		return (map[size]x86asm.Reg{b8: x86asm.AL, b16: x86asm.AX, b32: x86asm.EAX, b64: x86asm.RAX}[s] + x86asm.Reg(r)).String()
	}
}

func spellMemory(bytes int, base, index string, scale uint8, disp int32) string {
	if index != "" {
		index = fmt.Sprint(index, "*", scale)
	}
	return fmt.Sprintf("%d[%s+%s%+d]", bytes, base, index, disp)
}

func spell(s size, o operand) string {
	if !o.isMemory {
		return spellReg(s, o.base)
	}
	var base, index string
	if !o.noBase {
		base = spellReg(b64, o.base)
	}
	if o.hasIndex {
		index = spellReg(b64, o.index)
	}
	return spellMemory(int(s), base, index, 1<<o.shift, o.disp)
}

func spellImmediate(s size, n int64) string { return fmt.Sprint(n << (64 - 8*s) >> (64 - 8*s)) }

func describe(in x86asm.Inst, s size) string {
	name := func(r x86asm.Reg) string {
		if r == 0 {
			return ""
		}
		return r.String()
	}
	words := []string{in.Op.String()}
	if slices.Contains(in.Prefix[:], x86asm.PrefixLOCK) {
		words[0] = "LOCK " + words[0]
	}
	for _, arg := range in.Args {
		switch arg := arg.(type) {
		case x86asm.Reg:
			words = append(words, arg.String())
		case x86asm.Mem:
			words = append(words, spellMemory(in.MemBytes, name(arg.Base), name(arg.Index), arg.Scale, int32(arg.Disp)))
		case x86asm.Imm:
			words = append(words, spellImmediate(s, int64(arg)))
		}
	}
	return strings.Join(words, " ")
}

var (
	generalRegs = rapid.SampledFrom([]reg{rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15})
	vectorRegs  = rapid.Map(generalRegs, func(r reg) reg { return xmm0 + r })
	numbers     = rapid.OneOf(rapid.SampledFrom([]int32{0, 127, 128, -128, -129}), rapid.Int32())

	addresses = rapid.Custom(func(t *rapid.T) operand {
		base, index := generalRegs.Draw(t, "base"), generalRegs.Filter(func(r reg) bool { return r != rsp }).Draw(t, "index")
		shift, disp := rapid.Uint8Range(0, 3).Draw(t, "shift"), int64(numbers.Draw(t, "disp"))
		return rapid.SampledFrom([]operand{at(base, disp), indexed(base, index, shift, disp), scaled(index, shift, disp)}).Draw(t, "form")
	})

	conditionNames = strings.Fields("O NO B AE E NE BE A S NS P NP L GE LE G")
	aluNames       = map[alu]string{aluAdd: "ADD", aluOr: "OR", aluAnd: "AND", aluSub: "SUB", aluXor: "XOR", aluCmp: "CMP"}
	shiftNames     = map[reg]string{shiftRol: "ROL", shiftShl: "SHL", shiftShr: "SHR", shiftSar: "SAR"}
	unaryNames     = map[reg]string{unaryNot: "NOT", unaryNeg: "NEG", unaryImul: "IMUL", unaryIdiv: "IDIV"}
)

// encodings checks one instruction at a time.
type encodings struct {
	assembler
	t *rapid.T
}

// expect checks that what has been emitted since the last call is exactly one instruction.
func (e *encodings) expect(immediate size, words ...string) {
	in, err := x86asm.Decode(e.bytes, 64)
	if want := strings.Join(words, " "); err != nil || describe(in, immediate) != want || in.Len != len(e.bytes) {
		e.t.Fatalf("% x is %q (%v, %d bytes), not %q", e.bytes, describe(in, immediate), err, in.Len, want)
	}
	e.bytes = e.bytes[:0]
}

func TestIntegerEncodings(t *testing.T) {
	seeded.Check(t, 3000, func(t *rapid.T) {
		e, r, memory := &encodings{t: t}, generalRegs.Draw(t, "register"), addresses.Draw(t, "address")
		m := rapid.SampledFrom([]operand{memory, direct(generalRegs.Draw(t, "other"))}).Draw(t, "operand")
		n, c := numbers.Draw(t, "immediate"), condition(rapid.IntRange(0, 15).Draw(t, "condition"))
		for _, s := range []size{b8, b16, b32, b64} {
			R, M, N := spellReg(s, r), spell(s, m), spellImmediate(s, int64(n))
			e.store(s, m, r)
			e.expect(s, "MOV", M, R)
			e.storeImm(s, m, n)
			e.expect(s, "MOV", M, N)
			e.test(s, r, m)
			e.expect(s, "TEST", M, R)
			e.testImm(s, m, n)
			e.expect(s, "TEST", M, N)
			for op, name := range aluNames {
				e.alu(op, s, r, m)
				e.expect(s, name, R, M)
				e.aluImm(op, s, m, n)
				e.expect(s, name, M, N)
			}
			if s >= b32 {
				e.checkWordOperations(s, r, m, memory, c, int(n&31))
			}
		}
		e.set(c, r)
		e.expect(b8, "SET"+conditionNames[c], spellReg(b8, r))
		e.encode(opMovzxb, b8, r, m)
		e.expect(b8, "MOVZX", spellReg(b32, r), spell(b8, m))
		e.encode(opMovsxb, b8, r, m)
		e.expect(b8, "MOVSX", spellReg(b32, r), spell(b8, m))
		e.encode(opMovzxw, b32, r, m)
		e.expect(b8, "MOVZX", spellReg(b32, r), spell(b16, m))
		e.encode(opMovsxw, b32, r, m)
		e.expect(b8, "MOVSX", spellReg(b32, r), spell(b16, m))
		e.encode(opMovsxd, b64, r, m)
		e.expect(b8, "MOVSXD", spellReg(b64, r), spell(b32, m))
		e.push(r)
		e.expect(b8, "PUSH", spellReg(b64, r))
		e.pop(r)
		e.expect(b8, "POP", spellReg(b64, r))
		e.callVia(m)
		e.expect(b8, "CALL", spell(b64, m))
		e.jumpVia(m)
		e.expect(b8, "JMP", spell(b64, m))
	})
}

func (e *encodings) checkWordOperations(s size, r reg, m, memory operand, c condition, count int) {
	R, M := spellReg(s, r), spell(s, m)
	e.load(s, r, m)
	e.expect(s, "MOV", R, M)
	e.lea(s, r, memory)
	e.expect(s, "LEA", R, spell(0, memory))
	e.cmov(c, s, r, m)
	e.expect(s, "CMOV"+conditionNames[c], R, M)
	for op, name := range map[opcode]string{opImul: "IMUL", opBsf: "BSF", opPopcnt: "POPCNT", opTzcnt: "TZCNT", opLzcnt: "LZCNT"} {
		e.encode(op, s, r, m)
		e.expect(s, name, R, M)
	}
	for op, name := range map[opcode]string{opCmpxchg: "LOCK CMPXCHG", opXadd: "LOCK XADD", opXchg: "LOCK XCHG"} {
		e.locked(op, s, memory, r)
		e.expect(s, name, spell(s, memory), R)
	}
	for kind, name := range shiftNames {
		e.shift(kind, s, r)
		e.expect(s, name, R, "CL")
		e.shiftImm(kind, s, r, count)
		e.expect(s, name, R, fmt.Sprint(count))
	}
	for kind, name := range unaryNames {
		e.unary(kind, s, m)
		e.expect(s, name, M)
	}
}

func TestLoadImmediateGivesAll64Bits(t *testing.T) {
	seeded.Check(t, 2000, func(t *rapid.T) {
		e, r := &encodings{t: t}, generalRegs.Draw(t, "register")
		n := rapid.OneOf(rapid.Int64(), rapid.SampledFrom([]int64{1 << 31, 1<<32 - 1, 1 << 32, -1 << 31, -1<<31 - 1})).Draw(t, "n")
		s := b64
		if n >= 0 && n < 1<<32 { // writing the lower half clears the upper
			s = b32
		}
		e.loadImm(r, n)
		e.expect(s, "MOV", spellReg(s, r), spellImmediate(s, n))
	})
}

func TestVectorEncodings(t *testing.T) {
	forms := map[opcode]struct {
		name string
		size size
	}{
		opLoadVector: {"MOVUPS", 16}, withF3 | opLoadVector: {"MOVSS", 4}, withF2 | opLoadVector: {"MOVSD_XMM", 8},
		withF3 | opAddFloat: {"ADDSS", 4}, withF2 | opSubFloat: {"SUBSD", 8}, withF3 | opMulFloat: {"MULSS", 4},
		withF2 | opDivFloat: {"DIVSD", 8}, withF2 | opSqrt: {"SQRTSD", 8}, withF3 | opOtherFloat: {"CVTSS2SD", 4},
		opMovaps: {"MOVAPS", 16}, opUcomiss: {"UCOMISS", 4}, with66 | opUcomiss: {"UCOMISD", 8},
		opAndps: {"ANDPS", 16}, opXorps: {"XORPS", 16}, opPcmpeqb: {"PCMPEQB", 16},
	}
	seeded.Check(t, 2000, func(t *rapid.T) {
		e, x, r := &encodings{t: t}, vectorRegs.Draw(t, "vector"), generalRegs.Draw(t, "general")
		m := rapid.OneOf(addresses, rapid.Map(vectorRegs, direct)).Draw(t, "operand")
		X := spellReg(0, x)
		for op, form := range forms {
			e.vector(op, x, m)
			e.expect(b8, form.name, X, spell(form.size, m))
		}
		e.vector(withF2|opStoreVector, x, m)
		e.expect(b8, "MOVSD_XMM", spell(b64, m), X)
		e.vector(opRoundsd, x, m)
		e.raw(2)
		e.expect(b8, "ROUNDSD", X, spell(b64, m), "2")
		e.vector(opPmovmskb, r, direct(x))
		e.expect(b8, "PMOVMSKB", spellReg(b32, r), X)
		for s, move := range map[size]string{b32: "MOVD", b64: "MOVQ"} {
			e.encode(opToVector, s, x, direct(r))
			e.expect(s, move, X, spellReg(s, r))
			e.encode(opFromVector, s, x, direct(r))
			e.expect(s, move, spellReg(s, r), X)
			e.encode(withF2|opFromInteger, s, x, direct(r))
			e.expect(s, "CVTSI2SD", X, spellReg(s, r))
			e.encode(withF3|opTruncate, s, r, m)
			e.expect(s, "CVTTSS2SI", spellReg(s, r), spell(b32, m))
		}
	})
}

// TestJumpsLandOnTheirLabels reads back code that is made of pieces, each of which starts with its own number.
func TestJumpsLandOnTheirLabels(t *testing.T) {
	type piece struct {
		Filler, Target int
		Condition      condition
		Alignment      uint8
		Calls          bool
	}
	seeded.Check(t, 1000, func(t *rapid.T) {
		pieces := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) piece {
			return piece{
				Filler: rapid.IntRange(0, 130).Draw(t, "filler"), Target: rapid.IntRange(0, 40).Draw(t, "target"),
				Condition: condition(rapid.IntRange(0, int(always)).Draw(t, "condition")),
				Alignment: rapid.SampledFrom([]uint8{1, 1, 16, 32}).Draw(t, "alignment"), Calls: rapid.IntRange(0, 9).Draw(t, "calls") == 5,
			}
		}), 2, 40).Draw(t, "pieces")
		a, labels := new(assembler), make([]label, len(pieces))
		for i := range labels {
			labels[i] = a.newLabel()
		}
		for i, p := range pieces {
			a.align(p.Alignment)
			a.bind(labels[i])
			a.loadImm(rax, int64(i))
			for range p.Filler {
				a.ret()
			}
			if to := labels[p.Target%len(labels)]; p.Calls {
				a.call(to)
			} else {
				a.jump(p.Condition, to)
			}
		}
		const start, stub = 4096, 100
		a.callStub(stub)
		code := make([]byte, a.layOut())
		a.link(code, start)

		var starts, targets []int
		var names []string
		for at := 0; at < len(code); {
			in, err := x86asm.Decode(code[at:], 64)
			require.NoError(t, err)
			if in.Op == x86asm.MOV {
				require.EqualValues(t, len(starts), binary.LittleEndian.Uint32(code[at+1:]))
				starts = append(starts, at)
			}
			if distance, jumps := in.Args[0].(x86asm.Rel); jumps {
				targets, names = append(targets, at+in.Len+int(distance)), append(names, in.Op.String())
			}
			at += in.Len
		}
		require.Equal(t, []int{stub - start}, targets[len(pieces):])
		for i, p := range pieces {
			name := "CALL"
			if !p.Calls {
				name = "J" + append(conditionNames[:always:always], "MP")[p.Condition]
			}
			require.Equal(t, name, names[i])
			require.Equal(t, starts[p.Target%len(pieces)], targets[i])
			require.EqualValues(t, starts[i], a.position(labels[i]))
			require.Zero(t, starts[i]%int(p.Alignment))
		}
	})
}

func TestJumpIsShortWheneverItCanBe(t *testing.T) {
	for filler, want := range map[int]int{0: 2, 127: 2, 128: 6} {
		a := new(assembler)
		a.skipIf(equal, func() { a.raw(make([]byte, filler)...) })
		require.Equal(t, filler+want, a.layOut())
	}
	for filler, want := range map[int]int{126: 2, 127: 5} {
		a := new(assembler)
		top := a.here()
		a.raw(make([]byte, filler)...)
		a.jump(always, top)
		require.Equal(t, filler+want, a.layOut())
	}
}

func TestInvalidatedMarkerCallsTheStubAndKeepsItsSite(t *testing.T) {
	page, err := core.Map(core.PageSize)
	require.NoError(t, err)
	defer func() { require.NoError(t, page.Unmap()) }()
	SetSite(page.Start, 0x12345678)
	Invalidate(page.Start)

	in, err := x86asm.Decode(page.Bytes(), 64)
	require.NoError(t, err)
	stub := core.AddrOf(&core.At[core.Block](page.Start).Stub) - page.Start
	require.Equal(t, "CALL "+spell(b64, at(thread, int64(stub))), describe(in, b64), "Block.Stub must be within a one-byte displacement")
	require.Equal(t, siteOffset, in.Len)
	require.EqualValues(t, 0x12345678, SiteAt(page.Start))
}
