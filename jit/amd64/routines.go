package amd64

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/jit/layout"
)

// The subroutines of package ssa. Each takes its operands as a call would, and may change any register.

// elementShifts holds, two bits for each kind, the logarithm of its size.
func elementShifts() (table int64) {
	for kind := range core.KindCount {
		table |= int64(kind.Shift()) << (2 * kind)
	}
	return table
}

func (w *stubWriter) copyArray(subtype, shade label, barrier heap.Barrier) {
	const source, from, target, to, count, class = rdx, rbx, rbp, rsi, rdi, r8
	const required = r10 // the class that each element must be checked against, or zero
	declined := w.newLabel()
	for _, pair := range [...][2]reg{{source, from}, {target, to}} {
		w.test(b32, pair[0], direct(pair[0]))
		w.jump(equal, declined)
		w.lea(b64, rax, indexed(pair[1], count, 0, 0)) // a negative int is too large here
		w.load(b32, rcx, objectField(pair[0], core.LengthOffset))
		w.alu(aluCmp, b64, rax, direct(rcx))
		w.jump(above, declined)
	}
	w.load(b32, class, objectField(target, core.ClassOffset))
	w.aluImm(aluCmp, b32, recordField(class, layout.ClassComponent), 0)
	w.jump(equal, declined)
	w.load(b32, rax, objectField(source, core.ClassOffset))
	w.zero(required)
	w.alu(aluCmp, b32, rax, direct(class))
	w.skipIf(equal, func() {
		for _, array := range [...]reg{rax, class} {
			w.aluImm(aluCmp, b8, recordField(array, layout.ClassShape), int32(core.ShapeRefArray))
			w.jump(notEqual, declined)
		}
		w.load(b32, rcx, direct(class))
		w.call(subtype)
		w.cmov(notEqual, b32, required, recordField(class, layout.ClassComponent))
	})

	w.encode(opMovzxb, b32, class, recordField(class, layout.ClassElement))
	w.lea(b32, rcx, indexed(class, class, 0, 0))
	w.loadImm(rax, elementShifts())
	w.shift(shiftShr, b32, rax)
	w.aluImm(aluAnd, b32, direct(rax), 3)
	w.load(b32, rcx, direct(rax))
	w.shift(shiftShl, b64, count)
	for _, pair := range [...][2]reg{{source, from}, {target, to}} {
		w.shift(shiftShl, b64, pair[1])
		w.lea(b64, pair[1], indexed(pair[1], pair[0], core.RefShift, core.DataOffset))
	}
	// No safepoint lies between the cards and the copy, so their order does not matter.
	w.aluImm(aluCmp, b32, direct(class), int32(core.Reference))
	w.skipIf(notEqual, func() {
		if barrier == heap.SnapshotBarrier {
			w.shadeElements(shade, to, count, class)
		}
		w.markCards(to, count)
	})
	w.alu(aluAdd, b64, from, direct(heapBase))
	w.alu(aluAdd, b64, to, direct(heapBase))
	w.test(b32, required, direct(required))
	w.skipIf(equal, func() { w.copyChecked(from, to, count, required, subtype, declined) })
	w.loadImm(rax, 1)
	w.copyBytes(from, to, count)

	w.bind(declined)
	w.zero(rax)
	w.ret()
}

// copyChecked copies references between two different arrays, and returns. It declines at one that does not fit,
// which leaves nothing that doing the copy again would not.
func (w *stubWriter) copyChecked(from, to, count, required reg, subtype, declined label) {
	const element, done = rdx, rbp
	w.zero(done)
	test := w.newLabel()
	w.jump(always, test)
	next := w.here()
	w.load(b32, element, indexed(from, done, 0, 0))
	w.load(b32, rax, objectField(element, core.ClassOffset))
	w.alu(aluCmp, b32, rax, direct(required))
	w.skipIf(equal, func() {
		w.test(b32, element, direct(element))
		w.skipIf(equal, func() {
			w.load(b32, rcx, direct(required))
			w.call(subtype)
			w.jump(notEqual, declined)
		})
	})
	w.store(b32, indexed(to, done, 0, 0), element)
	w.aluImm(aluAdd, b64, direct(done), 4)
	w.bind(test)
	w.alu(aluCmp, b64, done, direct(count))
	w.jump(below, next)
	w.loadImm(rax, 1)
	w.ret()
}

// markCards dirties the cards of count bytes that start at an offset into the heap.
func (w *stubWriter) markCards(offset, count reg) {
	w.test(b64, count, direct(count))
	w.skipIf(equal, func() {
		w.load(b64, rax, direct(offset))
		w.lea(b64, rcx, indexed(offset, count, 0, -1))
		w.shiftImm(shiftShr, b64, rax, core.CardShift)
		w.shiftImm(shiftShr, b64, rcx, core.CardShift)
		next := w.here()
		w.storeImm(b8, card(rax), core.DirtyCard)
		w.aluImm(aluAdd, b64, direct(rax), 1)
		w.alu(aluCmp, b64, rax, direct(rcx))
		w.jump(belowOrEqual, next)
	})
}

// copyBytes copies and returns. The ranges may overlap. Each move covers whole elements, so none tears.
func (w *stubWriter) copyBytes(from, to, count reg) {
	const block = 32
	head := func(base reg, n int64) operand { return at(base, n) }
	tail := func(base reg, n int64) operand { return indexed(base, count, 0, n) }
	loadBlock := func(first reg, address func(reg, int64) operand, n int64) {
		w.vector(opLoadVector, first, address(from, n))
		w.vector(opLoadVector, first+1, address(from, n+16))
	}
	storeBlock := func(first reg, address func(reg, int64) operand, n int64) {
		w.vector(opStoreVector, first, address(to, n))
		w.vector(opStoreVector, first+1, address(to, n+16))
	}
	moving := func(base reg, n int64) operand { return indexed(base, rcx, 0, n) }

	w.aluImm(aluCmp, b64, direct(count), 16)
	w.skipIf(aboveOrEqual, func() {
		for _, s := range [...]size{b64, b32, b16, b8} {
			w.aluImm(aluCmp, b32, direct(count), int32(s))
			w.skipIf(below, func() {
				w.encode(sized(0x8b, s), s, rcx, head(from, 0))
				w.encode(sized(0x8b, s), s, rdx, tail(from, -int64(s)))
				w.store(s, head(to, 0), rcx)
				w.store(s, tail(to, -int64(s)), rdx)
				w.ret()
			})
		}
		w.ret()
	})
	w.aluImm(aluCmp, b64, direct(count), block)
	w.skipIf(above, func() {
		w.vector(opLoadVector, xmm0, head(from, 0))
		w.vector(opLoadVector, xmm1, tail(from, -16))
		w.vector(opStoreVector, xmm0, head(to, 0))
		w.vector(opStoreVector, xmm1, tail(to, -16))
		w.ret()
	})
	w.load(b64, rcx, direct(to))
	w.alu(aluSub, b64, rcx, direct(from))
	w.alu(aluCmp, b64, rcx, direct(count))
	w.skipIf(below, func() { // upwards
		loadBlock(xmm2, tail, -block)
		w.lea(b64, rdx, at(count, -block))
		w.zero(rcx)
		w.align(16)
		next := w.here()
		loadBlock(xmm0, moving, 0)
		storeBlock(xmm0, moving, 0)
		w.aluImm(aluAdd, b64, direct(rcx), block)
		w.alu(aluCmp, b64, rcx, direct(rdx))
		w.jump(below, next)
		storeBlock(xmm2, tail, -block)
		w.ret()
	})
	loadBlock(xmm2, head, 0)
	w.lea(b64, rcx, at(count, -block))
	next := w.here()
	loadBlock(xmm0, moving, 0)
	storeBlock(xmm0, moving, 0)
	w.aluImm(aluSub, b64, direct(rcx), block)
	w.jump(greater, next)
	storeBlock(xmm2, head, 0)
	w.ret()
}

// locate adds to an offset the address of its base, unless that is null.
func (w *stubWriter) locate(base, offset reg) {
	w.test(b32, base, direct(base))
	w.skipIf(equal, func() {
		w.lea(b64, offset, indexed(offset, base, core.RefShift, 0))
		w.alu(aluAdd, b64, offset, direct(heapBase))
	})
}

func (w *stubWriter) copyMemory() {
	w.locate(source, sourceIndex)
	w.locate(target, targetIndex)
	w.copyBytes(sourceIndex, targetIndex, unitCount)
}

// mismatch may read past the end of an object, which is safe, but never past that of raw memory.
func (w *stubWriter) mismatch() {
	const x, y, count, limit = rbx, rsi, rdi, r8
	w.load(b64, limit, direct(count))
	for _, pair := range [...][2]reg{{rdx, x}, {rbp, y}} {
		w.test(b32, pair[0], direct(pair[0]))
		w.skipIf(notEqual, func() { w.lea(b64, limit, at(count, -15)) })
		w.locate(pair[0], pair[1])
	}
	w.zero(rax)
	bytes, done := w.newLabel(), w.newLabel()
	next := w.here()
	w.alu(aluCmp, b64, rax, direct(limit))
	w.jump(greaterOrEqual, bytes)
	w.vector(opLoadVector, xmm0, indexed(x, rax, 0, 0))
	w.vector(opLoadVector, xmm1, indexed(y, rax, 0, 0))
	w.vector(opPcmpeqb, xmm0, direct(xmm1))
	w.vector(opPmovmskb, rcx, direct(xmm0))
	w.aluImm(aluAdd, b64, direct(rax), 16)
	w.aluImm(aluXor, b32, direct(rcx), 0xffff)
	w.jump(equal, next)
	w.encode(opBsf, b32, rcx, direct(rcx))
	w.lea(b64, rax, indexed(rax, rcx, 0, -16))
	w.jump(always, done)

	w.bind(bytes)
	w.alu(aluCmp, b64, rax, direct(count))
	w.jump(greaterOrEqual, done)
	w.encode(opMovzxb, b32, rcx, indexed(x, rax, 0, 0))
	w.alu(aluCmp, b8, rcx, indexed(y, rax, 0, 0))
	w.jump(notEqual, done)
	w.aluImm(aluAdd, b64, direct(rax), 1)
	w.jump(always, bytes)

	w.bind(done)
	w.alu(aluCmp, b64, rax, direct(count))
	w.cmov(greater, b64, rax, direct(count))
	w.ret()
}
