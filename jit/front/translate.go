package front

import (
	"github.com/weft-jvm/weft/core"
	bc "github.com/weft-jvm/weft/core/bytecode"
	"github.com/weft-jvm/weft/interp"
	"github.com/weft-jvm/weft/interp/code"
	"github.com/weft-jvm/weft/jit/layout"
	"github.com/weft-jvm/weft/jit/ssa"
	"github.com/weft-jvm/weft/jmm"
)

// translate appends the current instruction. It leaves no current block if control does not go on.
func (b *builder) translate(in *code.Insn) {
	var result *ssa.Value
	b.noteLink(in)
	switch op := in.Op; {
	case interp.IsUnlinked(op):
		b.trap(ssa.Unforeseen, b.state())
	case code.IsObserved(op):
		result = b.translateObserved(in)
	case code.IsArithmetic(op):
		result = b.arithmetic(in)
	case op >= bc.Iaload && op <= bc.Saload:
		result = b.loadElement(elementKinds[op-bc.Iaload], b.reg(in.B), b.reg(in.C))
	case op >= bc.Iastore && op <= bc.Sastore:
		b.storeElement(elementKinds[op-bc.Iastore], b.reg(in.B), b.reg(in.C), b.reg(in.A))
	case op >= code.Get32 && op <= code.PutStatic:
		result = b.accessField(in)
	case op >= code.CallStatic && op <= code.CallVirtual:
		result = b.invoke(in)
	case op == bc.Goto:
		b.flowTo(b.at + code.Index(in.X))
	case in.Jumps():
		b.branch(in)
	default:
		result = b.translateOther(in)
	}
	if b.Block != nil && in.Writes() {
		b.regs[in.A] = result
	}
}

func (b *builder) translateOther(in *code.Insn) *ssa.Value {
	switch in.Op {
	case code.Move:
		return b.reg(in.B)
	case code.Const:
		return b.Const(in.Kind, in.Bits())
	case code.LoadRoot:
		return b.operand()
	case code.AddConst:
		return b.Binary(ssa.Add, b.reg(in.B), b.Int(in.X))
	case code.AndConst:
		return b.Binary(ssa.And, b.reg(in.B), b.Int(in.X))
	case bc.Arraylength:
		return b.length(b.requireNonNull(b.reg(in.B)))
	case code.NewObject:
		return b.newObject(b.Memory.Class(core.ClassID(in.X)))
	case code.NewArray:
		return b.newArrayOf(b.Memory.Class(core.ClassID(in.X)), b.reg(in.B))
	case bc.Multianewarray:
		return b.newMultiArray(in)
	case code.InstanceOf:
		return b.truthOf(ssa.Instance, b.reg(in.B), b.Int(in.X))
	case code.Cast:
		b.cast(b.reg(in.B), b.Memory.Class(core.ClassID(in.X)), code.TypeProfile(in.Y))
	case code.Finalize:
		b.registerFinalizer(b.reg(in.B))
	case code.Freeze:
		b.OpWith(ssa.Fence, core.Void, int64(jmm.Freeze))
	case code.Loop:
		b.addWithState(b.NewValue(ssa.Poll, core.Void))
	case code.Switch:
		b.branchByTable(in)
	case bc.Monitorenter:
		b.lock(b.nonNull(b.reg(in.B)))
	case bc.Monitorexit, code.Unlock:
		b.unlock(in)
	case code.Caught:
		exception := b.pending()
		b.setPending(b.Null())
		return exception
	case bc.Athrow:
		b.setPending(b.nonNull(b.reg(in.B)))
		b.dispatch(b.reg(in.B))
	case bc.Ireturn:
		b.leave(b.reg(in.B))
	case bc.Return:
		b.leave(nil)
	default:
		refuse("no translation for %v", in.Op)
	}
	return nil
}

func (b *builder) truthOf(cond ssa.Cond, x, y *ssa.Value) *ssa.Value {
	return b.Choose(cond, x, y, b.Int(1), b.Int(0))
}

func (b *builder) arithmetic(in *code.Insn) *ssa.Value {
	op, aux := ssa.Arithmetic(in.Op)
	x := b.reg(in.B)
	if op == ssa.Neg || op == ssa.Convert {
		return b.OpWith(op, in.Kind, aux, x)
	}
	y := b.reg(in.C)
	switch {
	case op == ssa.Compare:
		b.comparing = b.state()
	case in.Op == bc.Frem || in.Op == bc.Drem:
		return b.remainder(x, y)
	case code.IsDivision(in.Op):
		b.require(ssa.Ne, y, b.Const(y.Kind, 0), core.ArithmeticException)
	}
	return b.OpWith(op, in.Kind, aux, x, y)
}

func (b *builder) service(s ssa.Service, result core.Kind, args ...*ssa.Value) *ssa.Value {
	v := b.NewValue(ssa.Runtime, result, args...)
	v.Aux = int64(s)
	return b.addWithState(v)
}

func (b *builder) pending() *ssa.Value {
	exception := b.Access(ssa.Access{Op: ssa.LoadThread, Kind: core.Reference, Aux: layout.Pending})
	exception.Type = ssa.Type{Class: b.machine.Loader.Known.Throwable, NonNull: true}
	return exception
}

func (b *builder) setPending(exception *ssa.Value) {
	b.Access(ssa.Access{Op: ssa.StoreThread, Kind: core.Reference, Aux: layout.Pending}, exception)
}

func argOffset(slot int) int64 { return layout.Args + 8*int64(slot) }

func (b *builder) leave(result *ssa.Value) {
	switch s := b.scope; {
	case len(b.locks) != s.firstLock:
		refuse("unbalanced locks")
	case s.outer != nil:
		s.returns = append(s.returns, outcome{b.Block, result})
	case result == nil:
		b.End(b.NewValue(ssa.Return, core.Void))
	default:
		b.End(b.NewValue(ssa.Return, core.Void, result))
	}
	b.Block = nil
}

// conditions is indexed by a branch's distance from ifeq or if_icmpeq.
var conditions = [...]ssa.Cond{ssa.Eq, ssa.Ne, ssa.Lt, ssa.Ge, ssa.Gt, ssa.Le}

func (b *builder) branch(in *code.Insn) {
	var cond ssa.Cond
	x, y := b.reg(in.B), b.Null()
	switch op := in.Op; {
	case op >= bc.Ifnull:
		cond = conditions[op-bc.Ifnull]
	case op >= bc.IfIcmpeq:
		cond, y = conditions[int(op-bc.IfIcmpeq)%len(conditions)], b.reg(in.C)
	default:
		cond, y = conditions[op-bc.Ifeq], b.Int(int32(int16(in.C)))
	}
	target, next := b.at+code.Index(in.X), b.at+1
	if b.node.succ(target) == nil {
		cond, target, next = cond.Not(), next, target
	}
	if b.node.succ(target) != nil && b.node.succ(next) == nil {
		// Going back to the comparison spares the code from keeping its result as a number.
		if b.at > b.node.start && b.comparing != nil && b.comparing.At == b.at-1 {
			b.before = b.comparing
		}
		b.guard(cond, x, y, ssa.Unforeseen)
		b.flowTo(target)
		return
	}
	fell, taken := branchCounts(in)
	b.either(cond, x, y, share(taken, fell+taken), b.flowingTo(target), b.flowingTo(next))
}

// share estimates a probability that is never quite 0 or 1.
func share(count, total int) float64 { return (float64(count) + 0.25) / (float64(total) + 0.5) }

func (b *builder) flowingTo(target code.Index) func() *ssa.Value {
	return func() *ssa.Value {
		b.flowTo(target)
		return nil
	}
}
