package amd64

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/jit/layout"
	"github.com/weft-jvm/weft/jit/regalloc"
	"github.com/weft-jvm/weft/jit/ssa"
	"github.com/weft-jvm/weft/jmm"
)

// cooperate emits an operation that involves the rest of the VM: its fast path here, the rest out of line.
func (g *generator) cooperate(s *regalloc.Step) {
	switch v := s.Value; v.Op {
	case ssa.Guard:
		g.jump(g.compare(s)^1, g.outOfLine(func() { g.leave(s) }))
	case ssa.Enter, ssa.Poll:
		g.poll(s)
	case ssa.New, ssa.NewArray:
		g.allocate(s)
	case ssa.Lock:
		g.lock(s)
	case ssa.Unlock:
		g.unlock(s)
	case ssa.SelectInterface:
		g.selectInterface(s)
	case ssa.Runtime:
		g.leaveWithOperands(s)
		g.fromScratch(s)
	case ssa.Probe:
		g.probe(s)
	case ssa.Routine:
		g.callStub(g.stubs.routines[v.Aux])
		g.fromScratch(s)
	case ssa.Vector:
		g.kernel(s)
	case ssa.Call:
		g.callMethod(s)
	default:
		panic("amd64: no code for " + v.String())
	}
}

func (g *generator) leaveWithOperands(s *regalloc.Step) {
	for i := range s.Value.Args {
		g.toScratch([...]reg{First, Second}[i], s, i)
	}
	g.leave(s)
}

// poll answers both weft and Go, which cannot preempt generated code in any other way.
func (g *generator) poll(s *regalloc.Step) {
	slow, done := g.slowPath(func(label) { g.leave(s) })
	if s.Value.Op == ssa.Enter {
		g.alu(aluCmp, b64, rsp, at(thread, layout.Guard))
		g.jump(below, slow)
		g.aluImm(aluCmp, b64, at(goroutine, layout.GoStackGuard), 0)
	} else {
		g.load(b64, rax, at(goroutine, layout.GoStackGuard))
		g.alu(aluOr, b64, rax, at(thread, layout.Guard))
	}
	g.jump(sign, slow)
	g.bind(done)
}

func (g *generator) callMethod(s *regalloc.Step) {
	switch id := s.Value.Aux; {
	case id == int64(g.f.Method.ID()) && g.entry != 0:
		g.call(g.entry)
	case id != 0:
		g.loadImm(rcx, id)
		g.callEntry(record(id + layout.MethodEntry))
	default:
		g.callEntry(recordField(rcx, layout.MethodEntry))
	}
	g.marker(s)
	g.fromScratch(s)
}

func (g *generator) callEntry(entry operand) {
	g.load(b32, rax, entry)
	g.lea(b64, rax, recordField(rax, int64(core.CodeStart)))
	g.callVia(direct(rax))
}

// selectInterface tries the first entry of the itable itself.
func (g *generator) selectInterface(s *regalloc.Step) {
	method, class := g.f.Memory.Method(core.MethodID(s.Value.Aux)), s.In[0].Reg()
	iface, selected := int32(method.Class.Get().ID()), g.newLabel()
	search, found := g.slowPath(func(found label) {
		g.load(b32, rax, direct(class))
		g.loadImm(rcx, int64(iface))
		g.callStub(g.stubs.selectInterface)
		g.jump(equal, found)
		g.zero(s.Out.Reg())
		g.jump(always, selected)
	})
	g.load(b32, rax, recordField(class, layout.ClassItable))
	g.aluImm(aluCmp, b32, recordField(class, layout.ClassItable+layout.ArrayLen), 0)
	g.jump(equal, search)
	g.aluImm(aluCmp, b32, recordField(rax, 0), iface)
	g.jump(notEqual, search)
	g.bind(found)
	g.load(b32, rax, recordField(rax, layout.ItableMethods))
	g.load(b32, s.Out.Reg(), recordField(rax, 4*int64(method.Index)))
	g.bind(selected)
}

// allocate bumps the TLAB, which is already zeroed. A negative length, read as unsigned, never fits.
func (g *generator) allocate(s *regalloc.Step) {
	v := s.Value
	slow, done := g.slowPath(func(label) { g.leaveWithOperands(s) })
	g.load(b64, rax, at(thread, layout.TLABTop))
	if v.Op == ssa.New {
		g.lea(b64, rcx, at(rax, int64(g.f.Memory.Class(core.ClassID(v.Args[0].Aux)).InstanceSize)))
	} else if length, isImmediate := immediateInput(s, 1); isImmediate {
		g.lea(b64, rcx, at(rax, core.AlignUp(heap.ElementOffset(v.Access, length), core.ObjectAlignment)))
	} else {
		g.lea(b64, rcx, indexed(rax, s.In[1].Reg(), v.Access.Shift(), core.DataOffset+core.ObjectAlignment-1))
		g.aluImm(aluAnd, b64, direct(rcx), -core.ObjectAlignment)
	}
	g.alu(aluCmp, b64, rcx, at(thread, layout.TLABEnd))
	g.jump(above, slow)
	g.store(b64, at(thread, layout.TLABTop), rcx)
	g.load(b64, rcx, g.classField(s, layout.ClassPrototype))
	g.store(b64, at(rax, core.MarkOffset), rcx)
	for i, offset := range []int64{core.ClassOffset, core.LengthOffset}[:len(v.Args)] {
		if n, isImmediate := immediateInput(s, i); isImmediate {
			g.storeImm(b32, at(rax, offset), n)
		} else {
			g.store(b32, at(rax, offset), s.In[i].Reg())
		}
	}
	g.fence(jmm.Publish)
	g.alu(aluSub, b64, rax, direct(heapBase))
	g.shiftImm(shiftShr, b64, rax, core.RefShift)
	g.bind(done)
	g.fromScratch(s)
	if v.Op == ssa.New {
		g.fresh = v // the slow path marks its cards
	}
}

// lock handles an object that is biased to this thread, which needs no record.
func (g *generator) lock(s *regalloc.Step) {
	if !g.stubs.locks.OmitsRecords() {
		g.lockObserved(s)
		return
	}
	object := s.In[0].Reg()
	slow, done := g.slowPath(func(done label) {
		g.load(b32, rcx, direct(object))
		g.callStub(g.stubs.lock)
		g.jump(equal, done)
		g.leaveWithOperands(s)
	})
	g.load(b64, rax, objectField(object, core.MarkOffset))
	g.aluImm(aluOr, b64, direct(rax), heap.AgeMask)
	g.alu(aluCmp, b64, rax, at(thread, layout.Bias))
	g.jump(notEqual, slow)
	g.bind(done)
}

// unlock has nothing to do for an object that is still biased.
func (g *generator) unlock(s *regalloc.Step) {
	object := s.In[0].Reg()
	slow, done := g.slowPath(func(done label) {
		g.load(b32, rax, direct(object))
		g.callStub(g.stubs.unlock)
		g.jump(equal, done)
		g.leave(s)
	})
	if g.stubs.locks.OmitsRecords() {
		g.testImm(b8, objectField(object, core.MarkOffset), heap.BiasedBit)
		g.jump(equal, slow)
	} else {
		g.jump(always, slow)
	}
	g.bind(done)
}
