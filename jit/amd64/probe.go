package amd64

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/jit/layout"
	"github.com/weft-jvm/weft/jit/regalloc"
	"github.com/weft-jvm/weft/jmm/race"
)

// probe emits a probe of the race detector. A read or a write that repeats its epoch, and an acquire of
// a cell that nobody has released, end here; a stub tries the rest. Go gets the cell in First, and the
// tag above the object in Second.
func (g *generator) probe(s *regalloc.Step) {
	p, object := race.Probe(s.Value.Aux), s.In[0].Reg()
	if offset, isImmediate := immediateInput(s, 1); isImmediate {
		g.lea(b64, rax, scaled(object, core.RefShift, int64(offset&^3)))
	} else {
		g.lea(b64, rax, indexed(s.In[1].Reg(), object, core.RefShift, 0))
		g.aluImm(aluAnd, b64, direct(rax), ^3)
	}
	g.shiftImm(shiftShl, b64, rax, race.ShadowShift)
	g.alu(aluAdd, b64, rax, at(thread, layout.GaugeShadow))
	toGo := func(label) {
		g.toScratch(rcx, s, 2)
		g.shiftImm(shiftShl, b64, rcx, 32)
		g.alu(aluOr, b64, rcx, direct(object))
		g.leave(s)
	}
	if p > race.Unlock {
		toGo(0)
		return
	}
	slow, done := g.slowPath(toGo)
	switch tag := s.Value.Args[2]; {
	case p == race.Acquire:
		g.aluImm(aluCmp, b64, at(rax, race.ReleaseOffset), 0)
		g.jump(equal, done)
	case p <= race.Write && tag.IsConst() && tag.Aux&race.BytesMask == race.BytesMask:
		g.load(b64, rcx, at(rax, [...]int64{race.Read: race.ReadsOffset, race.Write: race.WriteOffset}[p]))
		g.alu(aluXor, b64, rcx, at(thread, layout.GaugeEpoch))
		g.shiftImm(shiftShr, b64, rcx, race.TimelineShift)
		g.jump(equal, done)
	}
	if p <= race.Write {
		g.toScratch(rcx, s, 2)
	}
	g.callStub(g.stubs.probes[p])
	g.jump(notEqual, slow)
	g.bind(done)
}

// probeStub is the fast path of a probe on the cell at rax, which it keeps. A read or a write has its tag
// in ecx. It sets the zero flag if it has done the job.
//
// A read or a write checks and then records with no lock, so two at the same moment may miss each other.
func (w *stubWriter) probeStub(p race.Probe) {
	const cell, word, scratch = rax, rdx, rbx
	declined, done := w.newLabel(), w.newLabel()
	// unlessCovered jumps if the clock does not cover a word of the cell, and leaves that in word.
	unlessCovered := func(offset int64, to label) {
		w.load(b64, word, at(cell, offset))
		w.load(b32, scratch, direct(word))
		w.shiftImm(shiftShr, b32, scratch, race.TimelineShift)
		w.shiftImm(shiftShl, b32, scratch, 2)
		w.alu(aluAdd, b64, scratch, at(thread, layout.GaugeClock))
		w.load(b32, scratch, at(scratch, 0))
		w.unary(unaryNot, b32, direct(scratch))
		w.shiftImm(shiftShl, b64, scratch, race.TimeShift)
		w.alu(aluAdd, b64, scratch, direct(word)) // carries if the word's time is above the clock's
		w.jump(below, to)
	}
	record := func(offset int64) {
		w.alu(aluOr, b64, rcx, at(thread, layout.GaugeEpoch))
		w.load(b64, scratch, direct(word))
		w.alu(aluXor, b64, scratch, direct(rcx))
		w.shiftImm(shiftShr, b64, scratch, race.TimelineShift)
		w.skipIf(notEqual, func() {
			w.aluImm(aluAnd, b32, direct(word), race.BytesMask)
			w.alu(aluOr, b64, rcx, direct(word))
			w.load(b32, scratch, direct(rcx))
			w.aluImm(aluAnd, b32, direct(scratch), race.BytesMask)
			w.alu(aluCmp, b32, scratch, direct(word))
			w.jump(equal, done) // storing nothing new would only take the line from other readers
		})
		w.store(b64, at(cell, offset), rcx)
	}
	finish := func() {
		w.bind(done)
		w.zero(scratch)
		w.pop(scratch)
		w.pop(word)
		w.ret()
	}
	w.push(word)
	w.push(scratch)
	switch p {
	case race.Read:
		second := w.newLabel()
		unlessCovered(race.WriteOffset, declined)
		unlessCovered(race.ReadsOffset, second)
		record(race.ReadsOffset)
		finish()
		w.bind(second)
		unlessCovered(race.ReadsOffset+8, done)
		record(race.ReadsOffset + 8)
		w.jump(always, done)
	case race.Write:
		unlessCovered(race.ReadsOffset, declined)
		w.aluImm(aluCmp, b64, at(cell, race.ReadsOffset+8), 0)
		w.skipIf(equal, func() { unlessCovered(race.ReadsOffset+8, declined) })
		unlessCovered(race.WriteOffset, declined)
		record(race.WriteOffset)
		finish()
	case race.Acquire:
		unlessCovered(race.ReleaseOffset, declined)
		finish()
	default:
		w.load(b64, rcx, at(thread, layout.GaugeEpoch))
		w.test(b64, rcx, direct(rcx))
		w.jump(lessOrEqual, declined)
		unlessCovered(race.ReleaseOffset, declined)
		if p == race.Unlock {
			w.store(b64, at(cell, race.ReleaseOffset), rcx)
		} else {
			w.load(b64, scratch, direct(cell))
			w.load(b64, rax, direct(word))
			w.locked(opCmpxchg, b64, at(scratch, race.ReleaseOffset), rcx)
			w.load(b64, cell, direct(scratch))
			w.jump(notEqual, declined)
		}
		w.loadImm(scratch, 1<<race.TimeShift)
		w.alu(aluAdd, b64, rcx, direct(scratch))
		w.store(b64, at(thread, layout.GaugeEpoch), rcx)
		finish()
	}
	w.bind(declined)
	w.test(b64, rsp, direct(rsp))
	w.pop(scratch)
	w.pop(word)
	w.ret()
}
