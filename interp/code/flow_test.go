package code

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weft-jvm/weft/core"
	bc "github.com/weft-jvm/weft/core/bytecode"
)

func TestLiveRegistersAndRoots(t *testing.T) {
	f := newFixture(t)
	const stack = fixtureLocals
	for name, c := range map[string]struct {
		descriptor string
		code       []Op
		handlers   []core.Handler
		// live and roots are expected before the method's one invokestatic.
		live, roots []Reg
	}{
		"a dead local is still a root": {
			descriptor: "(ILC;)V", code: []Op{bc.Iload0, bc.Invokestatic, 0, methodEntry, bc.Return},
			live: []Reg{0}, roots: []Reg{1},
		},
		"the second half of a long is no root": {
			descriptor: "(JLC;)V", code: []Op{bc.Iconst0, bc.Invokestatic, 0, methodEntry, bc.Return},
			live: []Reg{stack}, roots: []Reg{2},
		},
		"a stack register is a root only while it lives": {
			descriptor: "(I)LC;",
			code:       []Op{bc.AconstNull, bc.AconstNull, bc.Pop, bc.Iload0, bc.Invokestatic, 0, methodEntry, bc.Pop, bc.Areturn},
			live:       []Reg{0, stack}, roots: []Reg{stack},
		},
		"a local that is an int on one path is no root": {
			descriptor: "(ILC;)V",
			code:       []Op{bc.Iload0, bc.Ifeq, 0, 5, bc.Iconst1, bc.Istore1, bc.Iload0, bc.Invokestatic, 0, methodEntry, bc.Return},
			live:       []Reg{0},
		},
		"a local that only a later pass sets is no root": {
			descriptor: "(I)V", code: []Op{bc.Iload0, bc.Invokestatic, 0, methodEntry, bc.Astore1, bc.Goto, 0xff, 0xfb},
			live: []Reg{0},
		},
		"what a handler reads lives although the instruction would overwrite it": {
			descriptor: "(ILC;)LC;",
			code:       []Op{bc.Iload0, bc.Invokestatic, 0, methodEntry, bc.Astore1, bc.Aload1, bc.Areturn, bc.Aload1, bc.Areturn},
			handlers:   []core.Handler{{Start: 0, End: 5, Target: 7}},
			live:       []Reg{0, 1}, roots: []Reg{1},
		},
		"a handler has the locals from before the instruction that threw": {
			descriptor: "(I)V",
			code:       []Op{bc.New, 0, classEntry, bc.Astore1, bc.Return, bc.Iload0, bc.Invokestatic, 0, methodEntry, bc.Return},
			handlers:   []core.Handler{{Start: 0, End: 4, Target: 5}},
			live:       []Reg{0},
		},
		"a subroutine keeps its caller's references": {
			descriptor: "(I)LC;",
			code: []Op{
				bc.AconstNull, bc.Astore2, bc.Jsr, 0, 5, bc.Aload2, bc.Areturn,
				bc.Astore3, bc.Iload0, bc.Invokestatic, 0, methodEntry, bc.Pop, bc.Ret, 3,
			},
			live: []Reg{0, 2}, roots: []Reg{2},
		},
	} {
		m := f.method(c.descriptor, c.code, c.handlers...)
		at := Index(slices.IndexFunc(f.decode(t, m).Insns.All(), func(in Insn) bool { return in.Op == bc.Invokestatic }))
		flow := FlowOf(f.Arena, m)
		assert.Equal(t, c.live, slices.Collect(flow.Live(at).All()), name)
		assert.Equal(t, c.roots, slices.Collect(flow.Roots(at).All()), name)
	}
}

func TestQuickeningKeepsAnInstructionsRole(t *testing.T) {
	for op, forms := range map[Op][]Op{
		bc.Ldc: {LoadRoot}, bc.Getstatic: {GetStatic}, bc.Putstatic: {PutStatic},
		bc.Getfield: {Get32, Get64, GetAny}, bc.Putfield: {Put32, Put64, PutRef, PutAny},
		bc.Invokestatic: {CallStatic}, bc.Invokedynamic: {CallStatic}, bc.Invokespecial: {CallDirect},
		bc.Invokevirtual: {CallDirect, CallVirtual}, bc.Invokeinterface: {CallDirect, CallVirtual},
		bc.New: {NewObject}, bc.Newarray: {NewArray}, bc.Anewarray: {NewArray}, bc.Checkcast: {Cast}, bc.Instanceof: {InstanceOf},
	} {
		for _, form := range forms {
			assert.Equal(t, roles[op], roles[form], op)
		}
	}
}
