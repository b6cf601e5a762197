package interp

import (
	"github.com/weft-jvm/weft/core"
	bc "github.com/weft-jvm/weft/core/bytecode"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/interp/code"
	"github.com/weft-jvm/weft/jmm"
	"github.com/weft-jvm/weft/threads"
)

// interpret runs the newest frame, and the interpreted frames that it calls and returns to, until
// control leaves them.
//
// It is one flat loop with its state in two locals. A case that cannot finish its instruction jumps to
// slow, which saves the state. Go inlines almost nothing into a function of more than 5,000 nodes, so
// rare instructions stay out of it; TestLoopInlinesItsAccessors guards the limit.
//
//go:norace
//go:nocheckptr
func (m *Machine) interpret(t *threads.Thread) Transfer {
	r := registers(t.SP)
	in := r.frame().Insn()
	var taken bool
	var callee *core.Method
	for {
		switch in.Opcode() {
		case code.Move:
			*r.at(in.A) = *r.at(in.B)
		case code.Const:
			*r.at(in.A) = in.Bits()
		case code.LoadRoot:
			r.set32(in.A, uint32(m.Root(core.Root(in.X))))
		case code.AddConst:
			r.set32(in.A, r.u32(in.B)+uint32(in.X))
		case code.AndConst:
			r.set32(in.A, r.u32(in.B)&uint32(in.X))
		case bc.Iadd:
			r.set32(in.A, r.u32(in.B)+r.u32(in.C))
		case bc.Isub:
			r.set32(in.A, r.u32(in.B)-r.u32(in.C))
		case bc.Imul:
			r.set32(in.A, r.u32(in.B)*r.u32(in.C))
		case bc.Ishl:
			r.set32(in.A, r.u32(in.B)<<(r.u32(in.C)&31))
		case bc.Ishr:
			r.set32(in.A, uint32(r.int(in.B)>>(r.u32(in.C)&31)))
		case bc.Iushr:
			r.set32(in.A, r.u32(in.B)>>(r.u32(in.C)&31))
		case bc.Iand, bc.Land:
			*r.at(in.A) = *r.at(in.B) & *r.at(in.C)
		case bc.Ior, bc.Lor:
			*r.at(in.A) = *r.at(in.B) | *r.at(in.C)
		case bc.Ixor, bc.Lxor:
			*r.at(in.A) = *r.at(in.B) ^ *r.at(in.C)
		case bc.Ladd:
			*r.at(in.A) = *r.at(in.B) + *r.at(in.C)
		case bc.I2l:
			*r.at(in.A) = core.Slot(r.int(in.B))
		case bc.Idiv, bc.Irem, bc.Ldiv, bc.Lrem:
			if *r.at(in.C) == 0 {
				goto slow
			}
			*r.at(in.A) = code.Evaluate(in.Op, *r.at(in.B), *r.at(in.C))

		case bc.Ifeq, bc.Ifnull:
			taken = r.int(in.B) == int32(int16(in.C))
			goto branch
		case bc.Ifne, bc.Ifnonnull:
			taken = r.int(in.B) != int32(int16(in.C))
			goto branch
		case bc.Iflt:
			taken = r.int(in.B) < int32(int16(in.C))
			goto branch
		case bc.Ifge:
			taken = r.int(in.B) >= int32(int16(in.C))
			goto branch
		case bc.Ifgt:
			taken = r.int(in.B) > int32(int16(in.C))
			goto branch
		case bc.Ifle:
			taken = r.int(in.B) <= int32(int16(in.C))
			goto branch
		case bc.IfIcmpeq, bc.IfAcmpeq:
			taken = r.int(in.B) == r.int(in.C)
			goto branch
		case bc.IfIcmpne, bc.IfAcmpne:
			taken = r.int(in.B) != r.int(in.C)
			goto branch
		case bc.IfIcmplt:
			taken = r.int(in.B) < r.int(in.C)
			goto branch
		case bc.IfIcmpge:
			taken = r.int(in.B) >= r.int(in.C)
			goto branch
		case bc.IfIcmpgt:
			taken = r.int(in.B) > r.int(in.C)
			goto branch
		case bc.IfIcmple:
			taken = r.int(in.B) <= r.int(in.C)
			goto branch
		case bc.Goto:
			in = in.Jump(in.X)
			continue
		case code.Switch:
			in = m.switchTarget(r, in)
			continue
		case code.Loop:
			body := m.bodyAt(m.Method(r.frame().Method))
			in.X++
			if body.Fuel -= LoopFuel; body.Fuel < 0 || in.Y != 0 || t.PollRequested() {
				r.frame().pc = core.AddrOf(in)
				if err := m.checkIn(t, m.Method(r.frame().Method), in); err != nil {
					return Throwing(err)
				}
				if in.Y != 0 {
					return m.compiler.EnterLoop(t, r.frame())
				}
			}

		case code.Get32:
			if r.ref(in.B) == core.Null {
				goto slow
			}
			r.set32(in.A, *core.At[uint32](m.field(r, in)))
		case code.Get64:
			if r.ref(in.B) == core.Null {
				goto slow
			}
			*r.at(in.A) = *core.At[core.Slot](m.field(r, in))
		case code.Put32:
			if r.ref(in.B) == core.Null {
				goto slow
			}
			*core.At[uint32](m.field(r, in)) = r.u32(in.A)
		case code.Put64:
			if r.ref(in.B) == core.Null {
				goto slow
			}
			*core.At[core.Slot](m.field(r, in)) = *r.at(in.A)
		case code.PutRef:
			if r.ref(in.B) == core.Null {
				goto slow
			}
			if m.Heap.IsMarking() {
				m.accessField(t, r, in)
				break
			}
			field := m.field(r, in)
			*core.At[uint32](field) = r.u32(in.A)
			heap.MarkCard(m.Memory, field)
		case code.GetAny, code.PutAny, code.GetStatic, code.PutStatic:
			if !m.accessField(t, r, in) {
				goto slow
			}

		case bc.Arraylength:
			if r.ref(in.B) == core.Null {
				goto slow
			}
			r.set32(in.A, uint32(m.Length(r.ref(in.B))))
		case bc.Iaload, bc.Faload, bc.Aaload:
			if m.outOfBounds(r, in) {
				goto slow
			}
			r.set32(in.A, *core.At[uint32](m.element(r, in, 2)))
		case bc.Laload, bc.Daload:
			if m.outOfBounds(r, in) {
				goto slow
			}
			*r.at(in.A) = *core.At[core.Slot](m.element(r, in, 3))
		case bc.Baload:
			if m.outOfBounds(r, in) {
				goto slow
			}
			r.set32(in.A, uint32(*core.At[int8](m.element(r, in, 0))))
		case bc.Caload:
			if m.outOfBounds(r, in) {
				goto slow
			}
			r.set32(in.A, uint32(*core.At[uint16](m.element(r, in, 1))))
		case bc.Saload:
			if m.outOfBounds(r, in) {
				goto slow
			}
			r.set32(in.A, uint32(*core.At[int16](m.element(r, in, 1))))
		case bc.Iastore, bc.Fastore:
			if m.outOfBounds(r, in) {
				goto slow
			}
			*core.At[uint32](m.element(r, in, 2)) = r.u32(in.A)
		case bc.Lastore, bc.Dastore:
			if m.outOfBounds(r, in) {
				goto slow
			}
			*core.At[core.Slot](m.element(r, in, 3)) = *r.at(in.A)
		case bc.Castore, bc.Sastore:
			if m.outOfBounds(r, in) {
				goto slow
			}
			*core.At[uint16](m.element(r, in, 1)) = uint16(r.u32(in.A))
		case bc.Bastore:
			if m.outOfBounds(r, in) {
				goto slow
			}
			*core.At[uint8](m.element(r, in, 0)) = uint8(m.ClassOf(r.ref(in.B)).Element.Narrow(*r.at(in.A)))
		case bc.Aastore:
			if m.outOfBounds(r, in) || !m.storeElement(r, in) {
				goto slow
			}

		case code.Cast:
			if !m.testType(r.ref(in.B), in) && r.ref(in.B) != core.Null {
				goto slow
			}
		case code.InstanceOf:
			*r.at(in.A) = core.BoolSlot(m.testType(r.ref(in.B), in))
		case code.Finalize:
			if m.ClassOf(r.ref(in.B)).Is(core.HasFinalizer) {
				goto slow
			}
		case code.Freeze:
			jmm.Issue(jmm.Freeze)
		case code.Caught:
			r.set32(in.A, uint32(t.Pending))
			t.Pending, in.X = core.Null, 1

		case code.CallStatic:
			if callee = m.Method(in.Call().Target); !Usable(callee.Class.Get(), t.ID) {
				goto slow
			}
			code.Count(&in.Call().Hits[0])
			goto invoke
		case code.CallDirect:
			if callee = m.Method(in.Call().Target); r.ref(in.B) == core.Null {
				goto slow
			}
			code.Count(&in.Call().Hits[0])
			goto invoke
		case code.CallVirtual:
			if r.ref(in.B) == core.Null {
				goto slow
			}
			call, class := in.Call(), m.ClassIDOf(r.ref(in.B))
			if first := code.Selection(call.Seen[0].Load()); first.Class() == class {
				callee = m.Method(first.Method())
				code.Count(&call.Hits[0])
				goto invoke
			}
			var err error
			if callee, err = m.dispatch(call, class); err != nil {
				r.frame().pc = core.AddrOf(in)
				return Throwing(err)
			}
			goto invoke
		case bc.Ireturn, bc.Return:
			if LocksHeld(t) != r.frame().Locks {
				goto slow
			}
			result := *r.at(in.B)
			r += registers(r.frame().Size)
			if t.SP = core.Addr(r); r.frame().Type != Interpreted {
				return Transfer{Action: Return, Value: result}
			}
			if in = r.frame().Insn(); in.Kind != core.Void {
				*r.at(in.A) = result
			}

		default:
			if !code.IsArithmetic(in.Op) {
				goto slow
			}
			*r.at(in.A) = code.Evaluate(in.Op, *r.at(in.B), *r.at(in.C))
		}
		in = in.Jump(1)
		continue

	branch:
		if taken {
			code.Count(&in.Profile()[1])
			in = in.Jump(in.X)
		} else {
			code.Count(&in.Profile()[0])
			in = in.Jump(1)
		}
		continue

	invoke:
		r.frame().pc = core.AddrOf(in)
		if !m.tryEnter(t, r, in.Call(), callee) {
			next := m.call(t, callee)
			if next.Action != Return || t.SP != core.Addr(r) {
				return next
			}
			r.frame().Complete(next.Value)
		}
		goto resume

	slow:
		r.frame().pc = core.AddrOf(in)
		if err := m.step(t, r.frame()); err != nil {
			return Throwing(err)
		}
	resume:
		r = registers(t.SP)
		in = r.frame().Insn()
	}
}
