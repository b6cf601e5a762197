package amd64

import (
	"math/bits"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/jit/regalloc"
	"github.com/weft-jvm/weft/jit/ssa"
)

// The AVX2 instructions of kernels, in their legacy spelling. Those on integers are listed by the
// logarithm of the lane's size.
var (
	packedOps = [...][4]opcode{
		ssa.Add: {with66 | 0x0ffc, with66 | 0x0ffd, with66 | 0x0ffe, with66 | 0x0fd4},
		ssa.Sub: {with66 | 0x0ff8, with66 | 0x0ff9, with66 | 0x0ffa, with66 | 0x0ffb},
		ssa.Mul: {1: with66 | 0x0fd5, 2: with66 | 0x0f3840},
		ssa.And: {opPand, opPand, opPand, opPand},
		ssa.Or:  {opPor, opPor, opPor, opPor},
		ssa.Xor: {opPxor, opPxor, opPxor, opPxor},
	}
	broadcasts = [4]opcode{with66 | 0x0f3878, with66 | 0x0f3879, with66 | 0x0f3858, with66 | 0x0f3859}
	// widenings has, for each kind of element, the load into lanes of four and of eight bytes.
	widenings = [core.KindCount][2]opcode{
		core.Byte: {with66 | 0x0f3821, with66 | 0x0f3822}, core.Short: {with66 | 0x0f3823, with66 | 0x0f3824},
		core.Char: {with66 | 0x0f3833, with66 | 0x0f3834}, core.Int: {1: with66 | 0x0f3825},
	}
	packedShifts = [...]reg{ssa.Shl: 6, ssa.Shr: 4, ssa.Ushr: 2}
)

const (
	opPand         = with66 | 0x0fdb
	opPor          = with66 | 0x0feb
	opPxor         = with66 | 0x0fef
	opPminsd       = with66 | 0x0f3839
	opPmaxsd       = with66 | 0x0f383d
	opShiftInts    = with66 | 0x0f72 // and one more for longs
	opExtractUpper = with66 | 0x0f3a39
)

// vex emits an instruction in its three-operand form, on 32 bytes if wide. second is xmm0 where it has none.
func (a *assembler) vex(op opcode, wide bool, r, second reg, m operand) {
	table := byte(1)
	if escape := byte(op >> 8); escape == 0x38 {
		table = 2
	} else if escape == 0x3a {
		table = 3
	}
	last := byte(^second&15) << 3
	switch op &^ (1<<24 - 1) {
	case with66:
		last |= 1
	case withF3:
		last |= 2
	case withF2:
		last |= 3
	}
	if wide {
		last |= 4
	}
	a.raw(0xc4, byte(^(r>>3&1<<2|m.index>>3&1<<1|m.base>>3&1))<<5|table, last, byte(op))
	a.modRM(byte(r&7), m)
}

func packed(op opcode, kind core.Kind) opcode {
	if kind == core.Double {
		return with66 | op
	}
	return op
}

// kernel emits a Vector, whose operands lie as a call's do. Each node has a register of its own.
func (g *generator) kernel(s *regalloc.Step) {
	const total = xmm15 - 1
	k := g.f.Kernels[s.Value.Aux]
	lane, convention := bits.TrailingZeros(uint(k.Lane)), regalloc.Convention{Target: Target}
	var operands []reg
	for _, arg := range s.Value.Args {
		loc, _ := convention.Next(arg.Kind)
		operands = append(operands, loc.Reg())
	}
	for i, n := range k.Nodes { // before any upper half is in use, since this is no AVX instruction
		if n.Op == ssa.Param {
			g.encode(opToVector, b64, nodeReg(i), direct(operands[n.Operand]))
		}
	}
	for i, n := range k.Nodes {
		if n.Op == ssa.Param {
			g.vex(broadcasts[lane], true, nodeReg(i), xmm0, direct(nodeReg(i)))
		}
	}
	g.vex(opPxor, true, total, total, direct(total))
	g.zero(rax)
	g.align(Alignment)
	next := g.here()
	for i, n := range k.Nodes {
		g.kernelNode(n, nodeReg(i), lane, operands)
	}
	if k.Reduction != ssa.Invalid {
		g.vex(packedOps[k.Reduction][lane], true, total, total, direct(nodeReg(k.Reduced)))
	}
	g.aluImm(aluAdd, b32, direct(rax), int32(ssa.VectorSize/k.Lane))
	g.alu(aluCmp, b32, rax, direct(operands[0]))
	g.jump(below, next)

	if k.Reduction != ssa.Invalid {
		g.vex(opExtractUpper, true, total, xmm0, direct(xmm15))
		g.raw(1)
		g.vex(packedOps[k.Reduction][lane], false, total, total, direct(xmm15))
		for _, swap := range []byte{0b01_00_11_10, 0b10_11_00_01}[:4-lane] {
			g.vex(opPshufd, false, xmm15, xmm0, direct(total))
			g.raw(swap)
			g.vex(packedOps[k.Reduction][lane], false, total, total, direct(xmm15))
		}
	}
	g.raw(0xc5, 0xf8, 0x77) // vzeroupper
	if k.Reduction != ssa.Invalid {
		g.encode(opFromVector, sizeOf(s.Value.Kind), total, direct(s.Out.Reg()))
	}
}

func nodeReg(i int) reg { return xmm0 + reg(i) }

func (g *generator) kernelNode(n ssa.KernelNode, out reg, lane int, operands []reg) {
	x, y := nodeReg(n.X), direct(nodeReg(n.Y))
	element := func() operand { return indexed(operands[n.Operand], rax, n.Kind.Shift(), 0) }
	switch {
	case n.Op == ssa.Param:
	case n.Op == ssa.StoreElement:
		g.vex(opStoreVector, true, x, xmm0, element())
	case n.Op == ssa.LoadElement && int(n.Kind.Shift()) == lane:
		g.vex(opLoadVector, true, out, xmm0, element())
	case n.Op == ssa.LoadElement:
		g.vex(widenings[n.Kind][lane-2], true, out, xmm0, element())
	case n.Op == ssa.Sqrt:
		g.vex(packed(opSqrt, n.Kind), true, out, xmm0, direct(x))
	case n.Kind.IsFloating():
		g.vex(packed(floatOps[n.Op], n.Kind), true, out, x, y)
	case n.Op == ssa.Shl || n.Op == ssa.Shr || n.Op == ssa.Ushr:
		g.vex(opShiftInts+opcode(lane-2), true, packedShifts[n.Op], out, direct(x))
		g.raw(byte(n.Operand))
	case n.Op == ssa.Select && n.Cond == ssa.Lt:
		g.vex(opPminsd, true, out, x, y)
	case n.Op == ssa.Select:
		g.vex(opPmaxsd, true, out, x, y)
	default:
		g.vex(packedOps[n.Op][lane], true, out, x, y)
	}
}
