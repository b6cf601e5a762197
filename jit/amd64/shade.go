package amd64

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/jit/regalloc"
	"github.com/weft-jvm/weft/jit/ssa"
)

// The snapshot barrier of package heap. Under the other collectors none of it is generated.

const (
	opBitTest       opcode = 0x0fa3
	opBitTestAndSet opcode = 0x0fab
)

func (a *assembler) testMarking() { a.aluImm(aluCmp, b8, record(int64(heap.MarkingAt)), 0) }

// needsShade reports whether an access overwrites a reference, or may read a referent.
func (g *generator) needsShade(v *ssa.Value) bool {
	if g.stubs.barrier != heap.SnapshotBarrier || v.Access != core.Reference {
		return false
	}
	switch v.Op {
	case ssa.StoreField, ssa.StoreElement, ssa.StoreUnsafe, ssa.Exchange, ssa.CompareAndSet, ssa.GetAndSet:
		return v.Args[0] != g.fresh
	case ssa.LoadField:
		return heap.IsReferent(g.f.Memory.Field(core.FieldID(v.Aux)))
	default:
		return v.Op == ssa.LoadUnsafe
	}
}

// shadePlace comes before an access, and shades what its place holds if that is called for. It uses rax and rcx.
func (g *generator) shadePlace(s *regalloc.Step) {
	if !g.needsShade(s.Value) {
		return
	}
	slow, done := g.slowPath(func(done label) {
		if s.Value.Op == ssa.LoadUnsafe {
			g.toScratch(rax, s, 1)
			g.alu(aluCmp, b64, rax, record(int64(heap.ReferentAt)))
			g.jump(notEqual, done)
		}
		g.load(b32, rax, g.address(s))
		g.callStub(g.stubs.shade)
	})
	g.testMarking()
	g.jump(notEqual, slow)
	g.bind(done)
}

// shadeObject shades the reference in rax. It changes only rax and rcx.
func (w *stubWriter) shadeObject() {
	const blockShift = 6
	done := w.newLabel()
	w.test(b32, rax, direct(rax))
	w.jump(equal, done)
	w.load(b32, rcx, direct(rax))
	w.shiftImm(shiftShr, b32, rcx, heap.GranuleShift)
	w.aluImm(aluCmp, b8, recordField(rcx, int64(heap.RolesAt)), int32(heap.YoungRole))
	w.jump(aboveOrEqual, done)

	w.load(b32, rcx, direct(rax))
	w.shiftImm(shiftShr, b32, rcx, blockShift)
	w.shiftImm(shiftShl, b32, rcx, 3)
	w.alu(aluAdd, b64, rcx, record(int64(heap.MarksAt)))
	w.load(b64, rcx, at(rcx, 0))
	w.encode(opBitTest, b64, rax, direct(rcx))
	w.jump(below, done)

	w.load(b64, rcx, record(int64(heap.ShadedAt)))
	w.locked(opBitTestAndSet, b64, at(rcx, 0), rax)
	w.shiftImm(shiftShr, b32, rax, heap.ShadedGroupShift)
	w.storeImm(b8, recordField(rax, int64(heap.ShadedGroupsAt)), 1)
	w.bind(done)
	w.ret()
}

// shadeElements shades the references in count bytes at an offset into the heap. It changes rax, rcx and left.
func (w *stubWriter) shadeElements(shade label, offset, count, left reg) {
	w.testMarking()
	w.skipIf(equal, func() {
		done := w.newLabel()
		w.load(b64, left, direct(count))
		next := w.here()
		w.aluImm(aluSub, b64, direct(left), int32(core.Reference.Size()))
		w.jump(below, done)
		w.lea(b64, rax, indexed(offset, left, 0, 0))
		w.load(b32, rax, indexed(heapBase, rax, 0, 0))
		w.call(shade)
		w.jump(always, next)
		w.bind(done)
	})
}
