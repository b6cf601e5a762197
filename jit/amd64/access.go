package amd64

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/jit/regalloc"
	"github.com/weft-jvm/weft/jit/ssa"
	"github.com/weft-jvm/weft/jmm"
)

// access emits an operation on memory.
func (g *generator) access(s *regalloc.Step) {
	g.shadePlace(s)
	switch v := s.Value; v.Op {
	case ssa.KeepAlive:
	case ssa.Count:
		g.countRemoved(v.Aux)
	case ssa.Fence:
		g.fence(jmm.Fence(v.Aux))
	case ssa.ClassOf, ssa.Length:
		g.load(b32, s.Out.Reg(), headerWord(v.Op, s.In[0].Reg()))
	case ssa.ElementAddress:
		g.lea(b64, s.Out.Reg(), g.address(s))
	case ssa.LoadRoot:
		g.load(b32, s.Out.Reg(), recordField(s.In[0].Reg(), 0))
	case ssa.StoreField, ssa.StoreElement, ssa.StoreUnsafe, ssa.StoreThread:
		g.fence(v.Mode.Rules().BeforeStore)
		address := g.address(s)
		g.storeValue(s, address)
		g.markCard(s, address)
		g.fence(v.Mode.Rules().AfterStore)
	case ssa.Exchange, ssa.CompareAndSet, ssa.GetAndAdd, ssa.GetAndSet:
		g.update(s) // a locked instruction is a full fence
	default:
		g.fence(v.Mode.Rules().BeforeLoad)
		g.loadValue(v.Access, s.Out.Reg(), g.address(s))
		g.fence(v.Mode.Rules().AfterLoad)
	}
}

func headerWord(op ssa.Op, object reg) operand {
	if op == ssa.Length {
		return objectField(object, core.LengthOffset)
	}
	return objectField(object, core.ClassOffset)
}

func (g *generator) fence(f jmm.Fence) {
	if f.NeedsInstruction() {
		g.raw(0xf0) // a locked update below the stack is cheaper than mfence
		g.aluImm(aluAdd, b32, at(rsp, -64), 0)
	}
}

// address may use rcx.
func (g *generator) address(s *regalloc.Step) operand {
	v, base := s.Value, s.In[0].Reg()
	switch v.Op {
	case ssa.LoadThread, ssa.StoreThread:
		return at(thread, v.Aux)
	case ssa.ClassWord, ssa.LoadRecord:
		return g.classField(s, v.Aux)
	case ssa.LoadField, ssa.StoreField:
		return objectField(base, int64(g.f.Memory.Field(core.FieldID(v.Aux)).Offset))
	case ssa.LoadElement, ssa.StoreElement, ssa.ElementAddress:
		switch index, isImmediate := immediateInput(s, 1); {
		case v.Args[0].Op == ssa.ElementAddress && isImmediate:
			return at(base, int64(index)<<v.Access.Shift())
		case v.Args[0].Op == ssa.ElementAddress:
			return indexed(base, s.In[1].Reg(), v.Access.Shift(), 0)
		case isImmediate:
			return objectField(base, core.DataOffset+int64(index)<<v.Access.Shift())
		}
		g.lea(b64, rcx, objectField(base, 0))
		return indexed(rcx, s.In[1].Reg(), v.Access.Shift(), core.DataOffset)
	}
	offset, isImmediate := immediateInput(s, 1)
	if isImmediate && v.Aux == ssa.InHeap {
		return objectField(base, int64(offset))
	}
	g.lea(b64, rcx, objectField(base, 0))
	if v.Aux != ssa.InHeap {
		g.test(b32, base, direct(base))
		g.cmov(equal, b64, rcx, direct(base))
	}
	if isImmediate {
		return at(rcx, int64(offset))
	}
	return indexed(rcx, s.In[1].Reg(), 0, 0)
}

// classField addresses a field of the class that is a step's first operand.
func (g *generator) classField(s *regalloc.Step, offset int64) operand {
	if id, isImmediate := immediateInput(s, 0); isImmediate {
		return record(int64(id) + offset)
	}
	return recordField(s.In[0].Reg(), offset)
}

var narrowLoads = [core.KindCount]opcode{core.Boolean: opMovzxb, core.Byte: opMovsxb, core.Char: opMovzxw, core.Short: opMovsxw}

func (g *generator) loadValue(kind core.Kind, to reg, from operand) {
	switch {
	case kind.IsFloating():
		g.vector(scalar(opLoadVector, kind), to, from)
	case kind != kind.Widened():
		g.encode(narrowLoads[kind], b32, to, from)
	default:
		g.load(sizeOf(kind), to, from)
	}
}

func (g *generator) storeValue(s *regalloc.Step, to operand) {
	kind, last := s.Value.Access, len(s.Value.Args)-1
	switch n, isImmediate := immediateInput(s, last); {
	case isImmediate:
		g.storeImm(sizeOf(kind), to, n)
	case kind.IsFloating():
		g.vector(scalar(opStoreVector, kind), s.In[last].Reg(), to)
	default:
		g.store(sizeOf(kind), to, s.In[last].Reg())
	}
}

// markCard is the barrier after a store of a reference. It uses rcx. One cache line has the cards of 32 KB, so
// threads that stored blindly would fight over it. Only a pause cleans a card, so the test needs no fence.
func (g *generator) markCard(s *regalloc.Step, address operand) {
	v := s.Value
	if v.Access != core.Reference || v.Op == ssa.StoreThread || v.Args[len(v.Args)-1].IsConst() || v.Args[0] == g.fresh {
		return
	}
	if address.base == heapBase {
		g.lea(b32, rcx, at(address.index, int64(address.disp>>core.RefShift)))
		g.shiftImm(shiftShr, b32, rcx, core.CardShift-core.RefShift)
	} else {
		g.lea(b64, rcx, address)
		g.alu(aluSub, b64, rcx, direct(heapBase))
		g.shiftImm(shiftShr, b64, rcx, core.CardShift)
	}
	slow, done := g.slowPath(func(label) { g.storeImm(b8, card(rcx), core.DirtyCard) })
	g.aluImm(aluCmp, b8, card(rcx), core.DirtyCard)
	g.jump(notEqual, slow)
	g.bind(done)
}

func (g *generator) update(s *regalloc.Step) {
	address, width := g.address(s), sizeOf(s.Value.Access)
	g.toScratch(rax, s, 2)
	switch s.Value.Op {
	case ssa.GetAndAdd:
		g.locked(opXadd, width, address, rax)
	case ssa.GetAndSet:
		g.encode(opXchg, width, rax, address)
	default:
		g.locked(opCmpxchg, width, address, s.In[3].Reg())
	}
	if s.Value.Op == ssa.CompareAndSet {
		g.set(equal, rax)
		g.encode(opMovzxb, b32, rax, direct(rax))
	}
	g.markCard(s, address)
	g.fromScratch(s)
}
