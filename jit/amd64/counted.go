package amd64

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/jit/layout"
	"github.com/weft-jvm/weft/jit/regalloc"
	"github.com/weft-jvm/weft/monitor"
)

// lockObserved takes the place of lock while an observer must see every acquisition.
func (g *generator) lockObserved(s *regalloc.Step) {
	if g.stubs.locks.Detail > monitor.Acquisitions {
		g.leaveWithOperands(s)
		return
	}
	slow, done := g.slowPath(func(label) { g.leaveWithOperands(s) })
	g.load(b32, rcx, direct(s.In[0].Reg()))
	g.loadImm(rax, s.Value.Aux*monitor.CounterSize)
	g.callStub(g.stubs.lock)
	g.jump(notEqual, slow)
	g.bind(done)
}

func (g *generator) countRemoved(counter int64) {
	g.load(b64, rax, at(thread, layout.LockCounters))
	g.aluImm(aluAdd, b64, at(rax, counter*monitor.CounterSize+layout.CounterCounts), 1)
}

// lockCounter adds to lockObject the steps that [monitor.Counter] specifies. Unless it is on, it adds none.
// The routine is then also given the offset of the counter, in eax.
type lockCounter struct {
	*stubWriter
	isOn bool
}

const counterReg, formReg = rdi, r8

func (c lockCounter) start(object reg, declined label) {
	if !c.isOn {
		return
	}
	c.push(counterReg)
	c.push(formReg)
	c.load(b64, counterReg, at(thread, layout.LockCounters))
	c.alu(aluAdd, b64, counterReg, direct(rax))
	c.load(b64, rax, objectField(object, core.ClassOffset))
	c.alu(aluOr, b64, rax, at(counterReg, layout.CounterIgnored))
	c.alu(aluCmp, b64, rax, at(counterReg, layout.CounterKey))
	c.jump(notEqual, declined)
}

// expect names the form that the acquisition has if it succeeds before the next call. It keeps the flags.
func (c lockCounter) expect(form monitor.Form) {
	if c.isOn {
		c.loadImm(formReg, int64(form))
	}
}

func (c lockCounter) count(record reg) {
	if c.isOn {
		c.aluImm(aluAdd, b64, indexed(counterReg, formReg, 3, layout.CounterCounts), 1)
		c.load(b32, formReg, at(counterReg, layout.CounterSite))
		c.store(b32, at(record, layout.LockedSite), formReg)
	}
}

func (c lockCounter) finish() {
	if c.isOn {
		c.pop(formReg)
		c.pop(counterReg)
	}
}
