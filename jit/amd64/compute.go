package amd64

import (
	"math"

	"github.com/weft-jvm/weft/core"
	bc "github.com/weft-jvm/weft/core/bytecode"
	"github.com/weft-jvm/weft/jit/layout"
	"github.com/weft-jvm/weft/jit/regalloc"
	"github.com/weft-jvm/weft/jit/ssa"
)

var (
	aluOps   = [...]alu{ssa.Add: aluAdd, ssa.Sub: aluSub, ssa.And: aluAnd, ssa.Or: aluOr, ssa.Xor: aluXor}
	shiftOps = [...]reg{ssa.Shl: shiftShl, ssa.Shr: shiftSar, ssa.Ushr: shiftShr, ssa.RotateLeft: shiftRol}
	floatOps = [...]opcode{ssa.Add: opAddFloat, ssa.Sub: opSubFloat, ssa.Mul: opMulFloat, ssa.Div: opDivFloat}
	countOps = [...]opcode{ssa.BitCount: opPopcnt, ssa.LeadingZeros: opLzcnt, ssa.TrailingZeros: opTzcnt}
)

// scalar gives an operation on floats or doubles its prefix.
func scalar(op opcode, kind core.Kind) opcode {
	if kind == core.Float {
		return withF3 | op
	}
	return withF2 | op
}

// compute emits an operation that touches no memory.
func (g *generator) compute(s *regalloc.Step) {
	v, out := s.Value, s.Out.Reg()
	width := sizeOf(v.Args[0].Kind)
	switch op := v.Op; {
	case op == ssa.Select:
		g.choose(s)
	case op == ssa.Min || op == ssa.Max:
		g.extreme(s)
	case op == ssa.MulAdd:
		g.mulAdd(s)
	case op == ssa.Convert:
		g.convert(s)
	case op == ssa.Compare:
		g.compareToNumber(s)
	case op == ssa.Reinterpret && v.Kind.IsFloating():
		g.encode(opToVector, width, out, input(s, 0))
	case op == ssa.Reinterpret:
		g.encode(opFromVector, width, s.In[0].Reg(), direct(out))
	case v.Kind.IsFloating():
		g.computeFloating(s)
	case op == ssa.ZeroExtend:
		g.load(b32, out, input(s, 0))
	case op == ssa.Div || op == ssa.Rem || op == ssa.MulHigh:
		g.computeInRDX(s)
	case op == ssa.Shl || op == ssa.Shr || op == ssa.Ushr || op == ssa.RotateLeft:
		g.shiftBy(s)
	case op == ssa.BitCount || op == ssa.LeadingZeros || op == ssa.TrailingZeros:
		g.encode(countOps[op], width, out, input(s, 0))
	case op == ssa.Neg:
		g.move(v, s.Out, s.In[0])
		g.unary(unaryNeg, width, direct(out))
	case op == ssa.ReverseBytes:
		g.move(v, s.Out, s.In[0])
		g.short(0x0fc8, width, out)
	case op == ssa.Abs:
		g.toScratch(rax, s, 0)
		g.unary(unaryNeg, width, direct(rax))
		g.cmov(sign, width, rax, input(s, 0))
		g.fromScratch(s)
	default:
		g.combine(s)
	}
}

// destructively emits an instruction that overwrites its first operand, with what it takes to get
// the result into place.
func (g *generator) destructively(s *regalloc.Step, scratch reg, emit func(to reg, from operand)) {
	switch out := s.Out.Reg(); {
	case s.In[1] != s.Out || s.In[0] == s.Out:
		g.move(s.Value, s.Out, s.In[0])
		emit(out, input(s, 1))
	case s.Value.Op.IsCommutative():
		emit(out, input(s, 0))
	default:
		g.move(s.Value, regalloc.RegLoc(scratch), s.In[0])
		emit(scratch, input(s, 1))
		g.move(s.Value, s.Out, regalloc.RegLoc(scratch))
	}
}

func (g *generator) combine(s *regalloc.Step) {
	op, width, out, x := s.Value.Op, sizeOf(s.Value.Kind), s.Out.Reg(), s.In[0].Reg()
	switch n, isImmediate := immediateInput(s, 1); {
	case op == ssa.Mul && isImmediate && (n == 3 || n == 5 || n == 9):
		g.lea(width, out, indexed(x, x, uint8(n/4+1), 0))
	case op == ssa.Mul && isImmediate && n > 0 && n&(n+1) == 0: // one cycle sooner than a multiplication
		g.load(width, rax, direct(x))
		g.move(s.Value, s.Out, s.In[0])
		g.shiftImm(shiftShl, width, out, int(math.Log2(float64(n)+1)))
		g.alu(aluSub, width, out, direct(rax))
	case op == ssa.Mul && isImmediate:
		g.encode(opImulImm, width, out, direct(x))
		g.u32(uint32(n))
	case op == ssa.Mul:
		g.destructively(s, rax, func(to reg, from operand) { g.encode(opImul, width, to, from) })
	case op == ssa.Add && out != x && isImmediate:
		g.lea(width, out, at(x, int64(n)))
	case op == ssa.Add && out != x && s.In[1].Place == regalloc.InReg && s.In[1] != s.Out:
		g.lea(width, out, indexed(x, s.In[1].Reg(), 0, 0))
	case isImmediate:
		g.move(s.Value, s.Out, s.In[0])
		g.aluImm(aluOps[op], width, direct(out), n)
	default:
		g.destructively(s, rax, func(to reg, from operand) { g.alu(aluOps[op], width, to, from) })
	}
}

func (g *generator) shiftBy(s *regalloc.Step) {
	kind, width := shiftOps[s.Value.Op], sizeOf(s.Value.Kind)
	if n, isImmediate := immediateInput(s, 1); isImmediate {
		g.move(s.Value, s.Out, s.In[0])
		g.shiftImm(kind, width, s.Out.Reg(), int(n))
		return
	}
	g.toScratch(rcx, s, 1)
	g.move(s.Value, s.Out, s.In[0])
	g.shift(kind, width, s.Out.Reg())
}

// computeInRDX emits the operations that use rdx, which is put aside meanwhile.
func (g *generator) computeInRDX(s *regalloc.Step) {
	op, width := s.Value.Op, sizeOf(s.Value.Kind)
	g.toScratch(rax, s, 0)
	g.toScratch(rcx, s, 1)
	if s.Out.Reg() != rdx {
		g.encode(opToVector, b64, xmm15, direct(rdx))
	}
	if op == ssa.MulHigh {
		g.unary(unaryImul, width, direct(rcx))
	} else {
		byMinusOne, done := g.slowPath(func(label) { // the least value would fault
			g.unary(unaryNeg, width, direct(rax))
			g.zero(rdx)
		})
		g.aluImm(aluCmp, width, direct(rcx), -1)
		g.jump(equal, byMinusOne)
		g.short(0x99, width, rax) // extend the sign into rdx
		g.unary(unaryIdiv, width, direct(rcx))
		g.bind(done)
	}
	if op == ssa.Div {
		g.fromScratch(s)
	} else {
		g.move(s.Value, s.Out, regalloc.RegLoc(rdx))
	}
	if s.Out.Reg() != rdx {
		g.encode(opFromVector, b64, xmm15, direct(rdx))
	}
}

func (g *generator) computeFloating(s *regalloc.Step) {
	v, out := s.Value, s.Out.Reg()
	if len(v.Args) == 2 {
		g.destructively(s, xmm15, func(to reg, from operand) { g.vector(scalar(floatOps[v.Op], v.Kind), to, from) })
		return
	}
	g.move(v, s.Out, s.In[0])
	masked := func(op opcode, mask int64) {
		g.loadImm(rax, mask)
		g.encode(opToVector, b64, xmm15, direct(rax))
		g.vector(op, out, direct(xmm15))
	}
	switch signBit := int64(1) << (8*v.Kind.Size() - 1); v.Op {
	case ssa.Neg:
		masked(opXorps, signBit)
	case ssa.Abs:
		masked(opAndps, signBit-1)
	case ssa.Sqrt:
		g.vector(scalar(opSqrt, v.Kind), out, direct(out))
	default:
		const quietly = 8
		g.vector(opRoundsd, out, direct(out))
		g.raw(byte(v.Aux) | quietly)
	}
}

// extreme runs the processor's operation both ways round, since that gives its second operand for two zeros.
// Like Math, it gives the first NaN.
func (g *generator) extreme(s *regalloc.Step) {
	const opMin, opMax, opOrps = 0x0f5d, 0x0f5f, 0x0f56
	v, x, y := s.Value, s.In[0].Reg(), s.In[1].Reg()
	op, merge, compare := scalar(opMin, v.Kind), opcode(opOrps), opUcomiss
	if v.Op == ssa.Max {
		op, merge = scalar(opMax, v.Kind), opAndps
	}
	if v.Kind == core.Double {
		compare |= with66
	}
	unordered, done := g.slowPath(func(done label) {
		g.vector(compare, x, direct(x))
		g.skipIf(parity, func() {
			g.move(v, s.Out, s.In[1])
			g.jump(always, done)
		})
		g.move(v, s.Out, s.In[0])
	})
	g.vector(compare, x, direct(y))
	g.jump(parity, unordered)
	first, second := s.In[0], s.In[1]
	if second == s.Out {
		first, second = second, first
	}
	g.vector(opMovaps, xmm15, direct(second.Reg()))
	g.vector(op, xmm15, direct(first.Reg()))
	g.move(v, s.Out, first)
	g.vector(op, s.Out.Reg(), direct(second.Reg()))
	g.vector(merge, s.Out.Reg(), direct(xmm15))
	g.bind(done)
}

// mulAdd picks the form that overwrites the operand which is in the result's register.
func (g *generator) mulAdd(s *regalloc.Step) {
	const timesFirst, plusFirst = with66 | 0x0f38a9, with66 | 0x0f38b9
	out, x, y, z := s.Out.Reg(), s.In[0].Reg(), s.In[1].Reg(), s.In[2].Reg()
	emit := func(op opcode, second, third reg) {
		g.vex(op, false, out, second, direct(third))
		if s.Value.Kind == core.Double {
			g.bytes[len(g.bytes)-3] |= 0x80 // VEX.W
		}
	}
	switch out {
	case x:
		emit(timesFirst, y, z)
	case y:
		emit(timesFirst, x, z)
	default:
		g.move(s.Value, s.Out, s.In[2])
		emit(plusFirst, x, y)
	}
}

func (g *generator) convert(s *regalloc.Step) {
	from, to, out := s.Value.Args[0].Kind, s.Value.Kind, s.Out.Reg()
	switch op := bc.Op(s.Value.Aux); {
	case op == bc.I2l:
		g.encode(opMovsxd, b64, out, input(s, 0))
	case op == bc.L2i:
		g.load(b32, out, input(s, 0))
	case op == bc.I2b:
		g.encode(opMovsxb, b8, out, input(s, 0))
	case op == bc.I2c:
		g.encode(opMovzxw, b32, out, input(s, 0))
	case op == bc.I2s:
		g.encode(opMovsxw, b32, out, input(s, 0))
	case !from.IsFloating():
		g.vector(opXorps, out, direct(out)) // or it would wait for the register's last value
		g.encode(scalar(opFromInteger, to), sizeOf(from), out, input(s, 0))
	case to.IsFloating():
		g.move(s.Value, s.Out, s.In[0])
		g.vector(scalar(opOtherFloat, from), out, direct(out))
	default:
		g.truncate(s)
	}
}

// truncate corrects the least integer, which the processor gives for a NaN and for anything out of range.
func (g *generator) truncate(s *regalloc.Step) {
	from, width, x, out := s.Value.Args[0].Kind, sizeOf(s.Value.Kind), s.In[0].Reg(), s.Out.Reg()
	correct, done := g.slowPath(func(done label) {
		g.vector(opXorps, xmm15, direct(xmm15))
		g.compareFloating(from, x, xmm15)
		g.skipIf(noParity, func() { g.loadImm(out, 0) })
		g.jump(below, done)
		g.unary(unaryNot, width, direct(out))
	})
	g.encode(scalar(opTruncate, from), width, out, direct(x))
	g.aluImm(aluCmp, width, direct(out), 1)
	g.jump(overflow, correct)
	g.bind(done)
}

// compareFloating sets the flags as an unsigned comparison would. A NaN gives below, equal and parity.
func (g *generator) compareFloating(kind core.Kind, x, y reg) {
	if kind == core.Float {
		g.vector(opUcomiss, x, direct(y))
	} else {
		g.vector(with66|opUcomiss, x, direct(y))
	}
}

func (g *generator) compareToNumber(s *regalloc.Step) {
	kind, x, y := s.Value.Args[0].Kind, s.In[0].Reg(), s.In[1].Reg()
	positive, negative := above, below
	switch bc.Op(s.Value.Aux) {
	case bc.Lcmp:
		g.alu(aluCmp, b64, x, direct(y))
		positive, negative = greater, less
	case bc.Fcmpl, bc.Dcmpl:
		g.compareFloating(kind, x, y)
	default:
		g.compareFloating(kind, y, x)
		positive, negative = below, above
	}
	g.set(positive, rax)
	g.set(negative, rcx)
	g.alu(aluSub, b8, rax, direct(rcx))
	g.encode(opMovsxb, b32, s.Out.Reg(), direct(rax))
}

// conditions has the flags that show each even ssa.Cond.
var conditions = [...]condition{
	ssa.Eq: equal, ssa.Lt: less, ssa.Le: lessOrEqual, ssa.Below: below, ssa.BelowOrEq: belowOrEqual, ssa.Disjoint: equal,
	ssa.FloatLt: above, ssa.FloatLe: aboveOrEqual, ssa.Instance: equal, ssa.Castable: equal,
}

// compare tests a step's first two operands, and returns the condition that holds if its own does.
func (g *generator) compare(s *regalloc.Step) condition {
	cond, kind, x := s.Value.Cond&^1, s.Value.Args[0].Kind, s.In[0].Reg()
	switch n, isImmediate := immediateInput(s, 1); {
	case s.Value.Fused != ssa.Invalid && isImmediate:
		g.aluImm(aluCmp, b32, headerWord(s.Value.Fused, x), n)
	case s.Value.Fused != ssa.Invalid:
		g.encode(opCmpMemory, b32, s.In[1].Reg(), headerWord(s.Value.Fused, x))
	case cond == ssa.Instance:
		g.testInstance(s)
	case cond == ssa.Castable:
		g.test(b32, x, direct(x))
		g.skipIf(equal, func() { g.testInstance(s) })
	case kind.IsFloating():
		g.compareFloating(kind, s.In[1].Reg(), x)
		if cond == ssa.Eq {
			g.set(parity, rax)
			g.set(notEqual, rcx)
			g.alu(aluOr, b8, rax, direct(rcx))
		}
	case cond == ssa.Disjoint && isImmediate:
		g.testImm(sizeOf(kind), direct(x), n)
	case cond == ssa.Disjoint:
		g.test(sizeOf(kind), x, input(s, 1))
	case isImmediate && n == 0:
		g.test(sizeOf(kind), x, direct(x))
	case isImmediate:
		g.aluImm(aluCmp, sizeOf(kind), direct(x), n)
	default:
		g.alu(aluCmp, sizeOf(kind), x, input(s, 1))
	}
	return conditions[cond] ^ condition(s.Value.Cond&1)
}

// testInstance sets the zero flag for an instance. Null has class zero, whose supertypes read as none.
func (g *generator) testInstance(s *regalloc.Step) {
	classOf := objectField(s.In[0].Reg(), core.ClassOffset)
	search := func() {
		g.load(b32, rax, classOf)
		g.toScratch(rcx, s, 1)
		g.callStub(g.stubs.subtype)
	}
	id, isKnown := immediateInput(s, 1)
	if !isKnown {
		// At depth DisplaySize this reads the word after the display, which is no class's id.
		g.encode(opMovzxb, b32, rcx, recordField(s.In[1].Reg(), layout.ClassDepth))
		g.load(b32, rax, classOf)
		g.lea(b64, rax, indexed(rax, rcx, 2, 0))
		g.alu(aluCmp, b32, s.In[1].Reg(), recordField(rax, layout.ClassDisplay))
		slow, done := g.slowPath(func(label) { search() })
		g.jump(notEqual, slow)
		g.bind(done)
		return
	}
	switch class := g.f.Memory.Class(core.ClassID(id)); {
	case id == 0: // in code that cannot be reached
		g.test(b64, rsp, direct(rsp))
	case ssa.TypeOf(class).Exact:
		g.aluImm(aluCmp, b32, classOf, id)
	case class.Depth < core.DisplaySize:
		g.load(b32, rax, classOf)
		g.aluImm(aluCmp, b32, recordField(rax, layout.ClassDisplay+4*int64(class.Depth)), id)
	default:
		search()
	}
}

func (g *generator) choose(s *regalloc.Step) {
	v, holds := s.Value, g.compare(s)
	isNumber := func(i int, n int64) bool { return v.Args[i].IsConst() && v.Args[i].Aux == n && !v.Kind.IsFloating() }
	chosen, other := 2, 3
	if s.In[chosen] == s.Out || isNumber(chosen, 0) {
		holds, chosen, other = holds^1, other, chosen
	}
	switch {
	case isNumber(chosen, 1) && isNumber(other, 0):
		g.set(holds, rax)
		g.encode(opMovzxb, b32, s.Out.Reg(), direct(rax))
	case v.Kind.IsFloating():
		g.move(v.Args[chosen], regalloc.RegLoc(xmm15), s.In[chosen])
		g.move(v.Args[other], s.Out, s.In[other])
		g.skipIf(holds^1, func() { g.vector(opMovaps, s.Out.Reg(), direct(xmm15)) })
	default:
		source := input(s, chosen)
		if s.In[chosen].Place == regalloc.InValue || s.In[chosen] == s.Out {
			g.toScratch(rcx, s, chosen)
			source = direct(rcx)
		}
		g.move(v.Args[other], s.Out, s.In[other])
		g.cmov(holds, sizeOf(v.Kind), s.Out.Reg(), source)
	}
}
