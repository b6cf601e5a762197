package amd64

import "github.com/weft-jvm/weft/core"

// The subroutines on the arrays of strings. They may read up to 15 bytes past the end of one, which is safe.

const (
	opPunpcklbw = with66 | 0x0f60
	opPackuswb  = with66 | 0x0f67
	opPunpckhbw = with66 | 0x0f68
	opPcmpeqw   = with66 | 0x0f75
)

// unit describes the elements of an array by their shift: zero for bytes, and one for chars.
type unit uint8

const (
	byteUnit unit = iota
	charUnit
)

func (u unit) load() opcode { return [...]opcode{opMovzxb, opMovzxw}[u] }

func (u unit) compare() opcode { return [...]opcode{opPcmpeqb, opPcmpeqw}[u] }

func (u unit) at(start, index reg) operand { return indexed(start, index, uint8(u), 0) }

// broadcast fills a vector with the unit in a register, which it changes.
func (w *stubWriter) broadcast(to, from reg, u unit) {
	w.encode(opImulImm, b32, from, direct(from))
	w.u32([...]uint32{0x01010101, 0x00010001}[u])
	w.vector(opToVector, to, direct(from))
	w.vector(opPshufd, to, direct(to))
	w.raw(0)
}

// pointAt turns a reference into the address of one of the array's units.
func (w *stubWriter) pointAt(array, index reg, u unit) {
	w.lea(b64, array, objectField(array, core.DataOffset))
	w.lea(b64, array, u.at(array, index))
}

func (w *stubWriter) returnAbsent(absent label) {
	w.bind(absent)
	w.loadImm(rax, 1<<32-1)
	w.ret()
}

// findUnit searches for a given unit, or else for any negative byte.
func (w *stubWriter) findUnit(u unit, given bool) {
	const array, index, end, wanted = rdx, rbx, rbp, rsi
	w.lea(b64, array, objectField(array, core.DataOffset))
	if given {
		w.broadcast(xmm1, wanted, u)
	}
	absent := w.newLabel()
	next := w.here()
	w.alu(aluCmp, b64, index, direct(end))
	w.jump(aboveOrEqual, absent)
	w.vector(opLoadVector, xmm0, u.at(array, index))
	if given {
		w.vector(u.compare(), xmm0, direct(xmm1))
	}
	w.vector(opPmovmskb, rcx, direct(xmm0))
	w.aluImm(aluAdd, b64, direct(index), 16>>u)
	w.encode(opBsf, b32, rcx, direct(rcx))
	w.jump(equal, next)
	w.unitOfBit(rcx, u)
	w.lea(b64, rax, indexed(index, rcx, 0, -16>>u))
	w.alu(aluCmp, b64, rax, direct(end))
	w.jump(aboveOrEqual, absent)
	w.ret()
	w.returnAbsent(absent)
}

func (w *stubWriter) unitOfBit(bit reg, u unit) {
	if u != byteUnit {
		w.shiftImm(shiftShr, b32, bit, int(u))
	}
}

// findString compares in full only where the pattern's first and last units both match.
func (w *stubWriter) findString(u, patternUnit unit) {
	const text, index, lastStart, pattern, lastIndex, textEnds, matches, candidate, i = rdx, rbx, rbp, rsi, rdi, r8, r9, r10, r11
	absent := w.newLabel()
	w.alu(aluSub, b64, lastStart, direct(lastIndex))
	w.aluImm(aluSub, b64, direct(lastIndex), 1)
	w.lea(b64, text, objectField(text, core.DataOffset))
	w.lea(b64, pattern, objectField(pattern, core.DataOffset))
	w.lea(b64, textEnds, u.at(text, lastIndex))
	for vector, source := range [...]operand{at(pattern, 0), patternUnit.at(pattern, lastIndex)} {
		w.encode(patternUnit.load(), b32, rax, source)
		w.broadcast(xmm2+reg(vector), rax, u)
	}
	w.aluImm(aluSub, b64, direct(index), 16>>u)
	block := w.here()
	w.aluImm(aluAdd, b64, direct(index), 16>>u)
	w.alu(aluCmp, b64, index, direct(lastStart))
	w.jump(greater, absent)
	for vector, start := range [...]reg{text, textEnds} {
		w.vector(opLoadVector, xmm0+reg(vector), u.at(start, index))
		w.vector(u.compare(), xmm0+reg(vector), direct(xmm2+reg(vector)))
	}
	w.vector(opPand, xmm0, direct(xmm1))
	w.vector(opPmovmskb, matches, direct(xmm0))
	w.aluImm(aluAnd, b32, direct(matches), [...]int32{0xffff, 0x5555}[u])

	match := w.here()
	w.encode(opBsf, b32, rax, direct(matches))
	w.jump(equal, block)
	w.unitOfBit(rax, u)
	w.alu(aluAdd, b64, rax, direct(index))
	w.alu(aluCmp, b64, rax, direct(lastStart))
	w.jump(greater, absent)
	w.lea(b32, rcx, at(matches, -1))
	w.alu(aluAnd, b32, matches, direct(rcx))
	w.lea(b64, candidate, u.at(text, rax))
	w.load(b64, i, direct(lastIndex))
	next := w.here()
	w.encode(u.load(), b32, rcx, u.at(candidate, i))
	w.encode(patternUnit.load(), b32, r12, patternUnit.at(pattern, i))
	w.alu(aluCmp, b32, rcx, direct(r12))
	w.jump(notEqual, match)
	w.aluImm(aluSub, b64, direct(i), 1)
	w.jump(greater, next)
	w.ret()
	w.returnAbsent(absent)
}

// The operands of the subroutines that copy.
const source, sourceIndex, target, targetIndex, unitCount = rdx, rbx, rbp, rsi, rdi

func (w *stubWriter) copyData() {
	w.pointAt(source, sourceIndex, byteUnit)
	w.pointAt(target, targetIndex, byteUnit)
	w.load(b64, sourceIndex, direct(source))
	w.copyBytes(sourceIndex, target, unitCount)
}

// transcode runs block on 16 units at a time and single on each of the rest, with the index in rax, which it
// returns. A block that jumps to its label is done by single, and a single that jumps to its label ends it all.
func (w *stubWriter) transcode(from, to unit, block, single func(label)) {
	const lastBlock = rbx
	w.pointAt(source, sourceIndex, from)
	w.pointAt(target, targetIndex, to)
	w.zero(rax)
	w.lea(b64, lastBlock, at(unitCount, -16))
	singles, done := w.newLabel(), w.newLabel()
	next := w.here()
	w.alu(aluCmp, b64, rax, direct(lastBlock))
	w.jump(greater, singles)
	block(singles)
	w.aluImm(aluAdd, b64, direct(rax), 16)
	w.jump(always, next)
	w.bind(singles)
	w.alu(aluCmp, b64, rax, direct(unitCount))
	w.jump(greaterOrEqual, done)
	w.encode(from.load(), b32, rcx, from.at(source, rax))
	single(done)
	w.store([...]size{b8, b16}[to], to.at(target, rax), rcx)
	w.aluImm(aluAdd, b64, direct(rax), 1)
	w.jump(always, singles)
	w.bind(done)
	w.ret()
}

func (w *stubWriter) widen() {
	w.vector(opPxor, xmm2, direct(xmm2))
	w.transcode(byteUnit, charUnit, func(label) {
		for half, unpack := range [...]opcode{opPunpcklbw, opPunpckhbw} {
			w.vector(opLoadVector, xmm0, byteUnit.at(source, rax))
			w.vector(unpack, xmm0, direct(xmm2))
			w.vector(opStoreVector, xmm0, indexed(target, rax, 1, 16*int64(half)))
		}
	}, func(label) {})
}

func (w *stubWriter) narrow() {
	const forbidden = r8
	w.load(b32, rax, direct(forbidden))
	w.broadcast(xmm3, rax, charUnit)
	w.transcode(charUnit, byteUnit, func(singly label) {
		w.vector(opLoadVector, xmm0, charUnit.at(source, rax))
		w.vector(opLoadVector, xmm1, indexed(source, rax, 1, 16))
		w.vector(opMovaps, xmm2, direct(xmm0))
		w.vector(opPor, xmm2, direct(xmm1))
		w.vector(opPand, xmm2, direct(xmm3))
		w.vector(opPxor, xmm0+4, direct(xmm0+4))
		w.vector(opPcmpeqb, xmm2, direct(xmm0+4))
		w.vector(opPmovmskb, rcx, direct(xmm2))
		w.aluImm(aluCmp, b32, direct(rcx), 0xffff)
		w.jump(notEqual, singly)
		w.vector(opPackuswb, xmm0, direct(xmm1))
		w.vector(opStoreVector, xmm0, byteUnit.at(target, rax))
	}, func(done label) {
		w.test(b32, rcx, direct(forbidden))
		w.jump(notEqual, done)
	})
}
