package code

import "github.com/weft-jvm/weft/core"

// operand is an entry of the simulated operand stack. Its value need not be in the entry's home
// register yet: it may still be in a local or a deeper entry's home, or be a known int.
type operand struct {
	kind    core.Kind
	reg     Reg
	isConst bool
	value   int32
}

// returnAddress is the kind of what jsr pushes. It has no value, since each subroutine copy has one caller.
const returnAddress = core.KindCount

// home is the register of the stack entry at a depth.
func (d *decoder) home(depth int) Reg {
	d.deepest = max(d.deepest, depth+1)
	return Reg(int(d.method.MaxLocals) + depth)
}

func (d *decoder) emit(in Insn) {
	d.insns = append(d.insns, in)
	d.bcis = append(d.bcis, uint16(d.bci))
}

func (d *decoder) push(o operand) {
	if len(d.stack) >= int(d.method.MaxStack)+1 { // swap and a return from a constructor borrow an entry
		d.fail("operand stack overflow")
		return
	}
	d.stack = append(d.stack, o)
}

// define emits an instruction whose result, if it has one, goes on the stack.
func (d *decoder) define(in Insn) {
	if in.Kind != core.Void {
		in.A = d.home(len(d.stack))
		d.push(operand{kind: in.Kind.Widened(), reg: in.A})
	}
	d.emit(in)
}

// take pops an entry as it is.
func (d *decoder) take(kind core.Kind) operand {
	top := len(d.stack) - 1
	if top < 0 || d.stack[top].kind != kind.Widened() {
		d.fail("expected %v on the operand stack", kind)
		return operand{}
	}
	o := d.stack[top]
	d.stack = d.stack[:top]
	return o
}

// pop pops an entry and returns a register that holds it.
func (d *decoder) pop(kind core.Kind) Reg {
	o := d.take(kind)
	if o.isConst {
		o.reg = d.home(len(d.stack))
		d.assign(o.reg, o)
	}
	return o.reg
}

// constantOnTop returns the top entry's value if it is a known int.
func (d *decoder) constantOnTop() (int32, bool) {
	if len(d.stack) == 0 {
		return 0, false
	}
	top := d.stack[len(d.stack)-1]
	return top.value, top.isConst
}

func (d *decoder) assign(to Reg, from operand) {
	switch {
	case from.isConst:
		d.emit(Insn{Op: Const, Kind: core.Int, A: to, X: from.value})
	case from.reg != to && from.kind != returnAddress:
		d.emit(Insn{Op: Move, Kind: from.kind, A: to, B: from.reg})
	}
}

// settle moves an entry to its home.
func (d *decoder) settle(depth int) {
	home := d.home(depth)
	d.assign(home, d.stack[depth])
	d.stack[depth] = operand{kind: d.stack[depth].kind, reg: home}
}

// flush settles the whole stack, as the end of a block needs.
func (d *decoder) flush() {
	for depth := range d.stack {
		d.settle(depth)
	}
}

func (d *decoder) local(index uint16) Reg {
	if index >= d.method.MaxLocals {
		d.fail("illegal local variable number")
		return 0
	}
	return Reg(index)
}

// release settles the entries that stand for a local which is about to change.
func (d *decoder) release(local Reg) {
	for depth, o := range d.stack {
		if !o.isConst && o.reg == local {
			d.settle(depth)
		}
	}
}

func (d *decoder) store(local Reg, kind core.Kind) {
	if top := len(d.stack) - 1; top >= 0 && d.stack[top].kind == returnAddress && d.subroutine != nil {
		d.stack = d.stack[:top]
		d.subroutine.keepAddressIn(int(local))
		return
	}
	o := d.take(kind)
	d.release(local)
	if n := len(d.insns); n > d.blockStart && !o.isConst && o.reg == d.home(len(d.stack)) {
		if last := &d.insns[n-1]; last.Writes() && last.A == o.reg {
			last.A = local
			return
		}
	}
	d.assign(local, o)
}

// entriesIn returns how many entries make up a number of slots, below the top skip entries.
func (d *decoder) entriesIn(slots, skip int) int {
	n := 0
	for ; slots > 0 && n+skip < len(d.stack); n++ {
		if slots--; d.stack[len(d.stack)-1-skip-n].kind.IsWide() {
			slots--
		}
	}
	if slots != 0 {
		d.fail("the operand stack does not fit the instruction")
		return 0
	}
	return n
}

// duplicate copies the top slots to beneath the next under slots.
func (d *decoder) duplicate(slots, under int) {
	copied := d.entriesIn(slots, 0)
	passed := d.entriesIn(under, copied)
	top := len(d.stack)
	for i := range copied {
		d.push(d.stack[top-copied+i])
	}
	if passed == 0 || d.err != nil {
		return
	}
	// Going down, each entry is read before a deeper one's move overwrites what it stands for.
	bottom := top - copied - passed
	for depth := len(d.stack) - 1; depth >= bottom; depth-- {
		if depth >= bottom+copied {
			d.stack[depth] = d.stack[depth-copied]
		} else {
			d.stack[depth] = d.stack[depth+copied+passed]
		}
		d.settle(depth)
	}
}

func (d *decoder) discard(slots int) { d.stack = d.stack[:len(d.stack)-d.entriesIn(slots, 0)] }
