package code

import (
	"slices"

	"github.com/weft-jvm/weft/core"
	bc "github.com/weft-jvm/weft/core/bytecode"
)

// translate emits one bytecode, and returns the offset at which control goes on, if it does.
func (d *decoder) translate(in *bc.Instruction) (to int, goesOn bool) {
	pops, pushes, _ := in.Op.Effect()
	switch op := in.Op; op {
	case bc.Nop:
	case bc.AconstNull:
		d.constant(core.Reference, 0)
	case bc.Sipush:
		d.constant(core.Int, core.IntSlot(in.Value))
	case bc.Lconst0, bc.Lconst1:
		d.constant(core.Long, core.Slot(op-bc.Lconst0))
	case bc.Fconst0, bc.Fconst1, bc.Fconst2:
		d.constant(core.Float, core.FloatSlot(float32(op-bc.Fconst0)))
	case bc.Dconst0, bc.Dconst1:
		d.constant(core.Double, core.DoubleSlot(float64(op-bc.Dconst0)))
	case bc.Ldc, bc.Ldc2W:
		d.loadConstant(core.PoolIndex(in.Index))
	case bc.Iload, bc.Lload, bc.Fload, bc.Dload, bc.Aload:
		d.push(operand{kind: core.KindOf(pushes[0]), reg: d.local(in.Index)})
	case bc.Istore, bc.Lstore, bc.Fstore, bc.Dstore, bc.Astore:
		d.store(d.local(in.Index), core.KindOf(pops[0]))
	case bc.Iinc:
		local := d.local(in.Index)
		d.release(local)
		d.emit(Insn{Op: AddConst, Kind: core.Int, A: local, B: local, X: in.Value})
	case bc.Pop, bc.Pop2:
		d.discard(1 + int(op-bc.Pop))
	case bc.Dup, bc.DupX1, bc.DupX2, bc.Dup2, bc.Dup2X1, bc.Dup2X2:
		d.duplicate(1+int(op-bc.Dup)/3, int(op-bc.Dup)%3)
	case bc.Swap:
		d.duplicate(1, 1)
		d.discard(1)
	case bc.Goto:
		return in.Target, true
	case bc.Jsr:
		d.call(in.Target, in.Next)
		return in.Target, true
	case bc.Ret:
		return d.leave(int(in.Index)), true
	case bc.Tableswitch, bc.Lookupswitch:
		d.branchByTable(in)
	case bc.Ireturn, bc.Lreturn, bc.Freturn, bc.Dreturn, bc.Areturn, bc.Return:
		d.leaveMethod(pops)
	case bc.Getstatic, bc.Putstatic, bc.Getfield, bc.Putfield:
		d.accessField(in)
	case bc.Invokevirtual, bc.Invokespecial, bc.Invokestatic, bc.Invokeinterface, bc.Invokedynamic:
		d.invoke(in)
	case bc.Multianewarray:
		if d.entry(in.Index, core.TagClass) && in.Value == 0 {
			d.fail("an array of no dimensions")
		}
		d.withArguments(Insn{Op: op, Kind: core.Reference, C: Reg(in.Index)}, slices.Repeat([]core.Kind{core.Int}, int(in.Value)))
	case bc.Checkcast:
		d.entry(in.Index, core.TagClass)
		o := d.take(core.Reference)
		d.emit(Insn{Op: op, B: o.reg, C: Reg(in.Index)})
		d.push(o)
	case bc.New, bc.Anewarray, bc.Instanceof:
		d.entry(in.Index, core.TagClass)
		d.operate(Insn{Op: op, C: Reg(in.Index)}, pops, pushes)
	case bc.Newarray:
		if in.Value < int32(core.Boolean) || in.Value > int32(core.Long) {
			d.fail("illegal primitive array type")
		}
		d.operate(Insn{Op: op, C: Reg(in.Value)}, pops, pushes)
	default:
		if op.IsJump() {
			d.branch(in, pops)
		} else {
			d.operate(Insn{Op: op}, pops, pushes)
		}
	}
	return in.Next, in.Op.FallsThrough()
}

// operate emits an instruction that has a fixed effect on the stack.
func (d *decoder) operate(in Insn, pops, pushes string) {
	if value, known := d.constantOnTop(); known && (in.Op == bc.Iadd || in.Op == bc.Isub || in.Op == bc.Iand) {
		d.take(core.Int)
		if pops, in.X = "I", value; in.Op == bc.Isub {
			in.X = -value
		}
		if in.Op == bc.Iand {
			in.Op = AndConst
		} else {
			in.Op = AddConst
		}
	}
	regs := [...]Reg{in.B, in.C, in.A}
	for i := len(pops) - 1; i >= 0; i-- {
		regs[i] = d.pop(core.KindOf(pops[i]))
	}
	in.B, in.C, in.A = regs[0], regs[1], regs[2]
	if pushes != "" {
		in.Kind = core.KindOf(pushes[0])
	}
	d.define(in)
}

func (d *decoder) constant(kind core.Kind, bits core.Slot) {
	if kind == core.Int {
		d.push(operand{kind: kind, isConst: true, value: bits.Int()})
		return
	}
	d.define(Insn{Op: Const, Kind: kind, X: int32(bits), Y: uint32(bits >> 32)})
}

// entry checks that a constant-pool entry has one of the tags.
func (d *decoder) entry(index uint16, tags ...core.Tag) bool {
	if pool := d.class.Pool.All(); int(index) < len(pool) && slices.Contains(tags, pool[index].Tag) {
		return true
	}
	d.fail("illegal constant pool index %d", index)
	return false
}

func (d *decoder) loadConstant(index core.PoolIndex) {
	if !d.entry(uint16(index), core.TagString, core.TagClass, core.TagInteger, core.TagFloat, core.TagLong,
		core.TagDouble, core.TagMethodHandle, core.TagMethodType, core.TagDynamic) {
		return
	}
	switch entry := &d.class.Pool.All()[index]; entry.Tag {
	case core.TagInteger:
		d.constant(core.Int, core.Slot(uint32(entry.Value.Load())))
	case core.TagFloat:
		d.constant(core.Float, core.Slot(uint32(entry.Value.Load())))
	case core.TagLong:
		d.constant(core.Long, core.Slot(entry.Value.Load()))
	case core.TagDouble:
		d.constant(core.Double, core.Slot(entry.Value.Load()))
	case core.TagDynamic:
		d.define(Insn{Op: bc.Ldc, Kind: core.KindOf(d.descriptor(uint16(index))[0]).Widened(), C: Reg(index)})
	default:
		d.define(Insn{Op: bc.Ldc, Kind: core.Reference, C: Reg(index)})
	}
}

func (d *decoder) descriptor(index uint16) string {
	_, descriptor := d.class.NameAndTypeAt(core.PoolIndex(index))
	return descriptor.String()
}

func (d *decoder) branch(in *bc.Instruction, pops string) {
	branch := Insn{Op: in.Op}
	if value, known := d.constantOnTop(); known && pops == "II" && value == int32(int16(value)) {
		d.take(core.Int)
		branch.Op, branch.C = in.Op-bc.IfIcmpeq+bc.Ifeq, Reg(value)
	} else if len(pops) == 2 {
		branch.C = d.pop(core.KindOf(pops[1]))
	}
	branch.B = d.pop(core.KindOf(pops[0]))
	d.flush()
	branch.X = int32(d.reach(in.Target, d.subroutine))
	d.emit(branch)
}

func (d *decoder) branchByTable(in *bc.Instruction) {
	key := d.pop(core.Int)
	d.flush()
	table := core.New[Table](d.arena)
	cases := table.Cases.Make(d.arena, len(in.Cases)+1)
	for i, c := range append(in.Cases, bc.Case{Target: in.Target}) {
		cases[i] = Case{Key: c.Key, Target: Index(d.reach(c.Target, d.subroutine))}
	}
	d.tables = append(d.tables, table)
	d.emit(Insn{Op: Switch, B: key, X: int32(core.OffsetOf(table))})
}

func (d *decoder) accessField(in *bc.Instruction) {
	if !d.entry(in.Index, core.TagFieldref) {
		return
	}
	access := Insn{Op: in.Op, Kind: core.KindOf(d.descriptor(in.Index)[0]), C: Reg(in.Index)}
	stores := in.Op == bc.Putfield || in.Op == bc.Putstatic
	if stores {
		access.A = d.pop(access.Kind)
	}
	if in.Op == bc.Getfield || in.Op == bc.Putfield {
		access.B = d.pop(core.Reference)
	}
	if stores {
		d.emit(access)
	} else {
		d.define(access)
	}
}

func (d *decoder) invoke(in *bc.Instruction) {
	tags := []core.Tag{core.TagMethodref, core.TagInterfaceMethodref}
	if in.Op == bc.Invokedynamic {
		tags = []core.Tag{core.TagInvokeDynamic}
	}
	if !d.entry(in.Index, tags...) {
		return
	}
	kinds := make([]core.Kind, 0, 16)
	if in.Op != bc.Invokestatic && in.Op != bc.Invokedynamic {
		kinds = append(kinds, core.Reference)
	}
	descriptor := d.descriptor(in.Index)
	// A call with 255 slots and a receiver can be decoded, though never linked.
	receivers := len(kinds)
	if kinds = core.AppendArgKinds(kinds, descriptor); len(kinds)-receivers >= core.MaxArgSlots {
		d.fail("too many arguments")
	}
	d.withArguments(Insn{Op: in.Op, Kind: core.KindOf(core.ResultOf(descriptor)[0]), C: Reg(in.Index)}, kinds)
}

// withArguments emits an instruction that takes a list of argument slots.
func (d *decoder) withArguments(in Insn, kinds []core.Kind) {
	call := core.New[Call](d.arena)
	args := call.Args.Make(d.arena, len(kinds))
	for i, kind := range slices.Backward(kinds) {
		if kind == core.Void {
			continue
		}
		if args[i] = d.pop(kind); kind.IsWide() {
			args[i+1] = args[i]
		}
		in.B = args[i]
	}
	in.X = int32(core.OffsetOf(call))
	d.define(in)
}

func (d *decoder) emitPrologue() {
	if d.isConstructor() && d.class.Super.Get() == nil {
		d.emit(Insn{Op: Finalize})
	}
	if !d.isSynchronized() {
		return
	}
	var lock Reg
	if d.method.IsStatic() {
		lock = d.home(0)
		d.emit(Insn{Op: LoadRoot, Kind: core.Reference, A: lock, X: int32(d.class.Mirror)})
	}
	d.emit(Insn{Op: bc.Monitorenter, B: lock})
}

func (d *decoder) isConstructor() bool { return d.method.Name.Get().String() == "<init>" }

func (d *decoder) isSynchronized() bool { return HoldsOwnLock(d.method) }

// HoldsOwnLock reports whether a method runs under the lock of its receiver or class.
func HoldsOwnLock(m *core.Method) bool {
	return m.Access.Has(core.AccSynchronized) && m.Name.Get().String() != "<clinit>"
}

var narrowings = [core.KindCount]Insn{
	core.Boolean: {Op: AndConst, X: 1}, core.Byte: {Op: bc.I2b}, core.Char: {Op: bc.I2c}, core.Short: {Op: bc.I2s},
}

// leaveMethod emits Return, or Ireturn for a result of any kind.
func (d *decoder) leaveMethod(pops string) {
	result, exit := d.method.Result, Insn{Op: bc.Return}
	if pops != "" {
		value, known := d.constantOnTop()
		if result != result.Widened() && (!known || result.Narrow(core.IntSlot(value)).Int() != value) {
			d.operate(narrowings[result], "I", "I")
		}
		exit = Insn{Op: bc.Ireturn, B: d.pop(result)}
	} else if result != core.Void {
		d.fail("the method must return a value")
	}
	if d.isConstructor() && d.declaresFinalField() {
		d.emit(Insn{Op: Freeze})
	}
	if d.isSynchronized() {
		d.emit(Insn{Op: Unlock})
	}
	d.emit(exit)
}

func (d *decoder) declaresFinalField() bool {
	fields := d.class.Fields.All()
	for i := range fields {
		if fields[i].Access&(core.AccFinal|core.AccStatic) == core.AccFinal {
			return true
		}
	}
	return false
}
