package verify

import (
	"slices"

	"github.com/weft-jvm/weft/core"
	bc "github.com/weft-jvm/weft/core/bytecode"
)

// frame is the types of the locals and the operand stack at one point. A long or double is a value only
// while its upper half follows it, so a store over either half need not touch the other.
type frame struct {
	locals, stack []vtype
	// constructing is set while a constructor has yet to call another.
	constructing bool
	// calls lists the subroutines that are active on every path to here, outermost first.
	calls []call
}

// execute applies the current instruction, whose operands have been checked, to the frame. Where control
// goes next is the caller's business.
func (v *verifier) execute() {
	switch in := v.in; in.Op {
	case bc.AconstNull:
		v.push(null)
	case bc.Ldc, bc.Ldc2W:
		v.push(v.constantAt(in.entry()))
	case bc.Iload, bc.Lload, bc.Fload, bc.Dload:
		v.push(v.readLocal(localTypes[in.Op-bc.Iload]))
	case bc.Aload:
		v.push(v.readLocal(reference))
	case bc.Iinc:
		v.readLocal(integer)
	case bc.Istore, bc.Lstore, bc.Fstore, bc.Dstore:
		v.writeLocal(v.pop(localTypes[in.Op-bc.Istore], badOperand))
	case bc.Astore:
		if len(v.stack) > 0 && v.stack[len(v.stack)-1].sort() == returnAddress {
			v.storeReturnAddress(v.popSlot())
		} else {
			v.writeLocal(v.popAnyReference())
		}
	case bc.Iaload, bc.Laload, bc.Faload, bc.Daload, bc.Aaload, bc.Baload, bc.Caload, bc.Saload:
		v.push(v.popElement(elementKinds[in.Op-bc.Iaload]))
	case bc.Iastore, bc.Lastore, bc.Fastore, bc.Dastore, bc.Aastore, bc.Bastore, bc.Castore, bc.Sastore:
		kind := elementKinds[in.Op-bc.Iastore]
		v.pop(kindTypes[kind], badOperand)
		v.popElement(kind)
	case bc.Arraylength:
		if array := v.popAnyReference(); array != null && !array.isArray() {
			v.fail(badArray, in.Op)
		}
		v.push(integer)
	case bc.Pop, bc.Pop2:
		v.stack = v.stack[:v.splitStack(len(v.stack), 1+int(in.Op-bc.Pop))]
	case bc.Dup, bc.DupX1, bc.DupX2, bc.Dup2, bc.Dup2X1, bc.Dup2X2:
		v.duplicate(1+int(in.Op-bc.Dup)/3, int(in.Op-bc.Dup)%3)
	case bc.Swap:
		slices.Reverse(v.stack[v.splitStack(v.splitStack(len(v.stack), 1), 1):])
	case bc.Ifnull, bc.Ifnonnull:
		v.popAnyReference()
	case bc.IfAcmpeq, bc.IfAcmpne:
		v.popIdentity()
		v.popIdentity()
	case bc.Monitorenter, bc.Monitorexit:
		v.popIdentity()
	case bc.Ireturn, bc.Lreturn, bc.Freturn, bc.Dreturn, bc.Areturn, bc.Return:
		v.leaveMethod()
	case bc.Athrow:
		v.pop(throwable, badThrow)
	case bc.Getstatic, bc.Putstatic, bc.Getfield, bc.Putfield:
		v.accessField()
	case bc.Invokevirtual, bc.Invokespecial, bc.Invokestatic, bc.Invokeinterface, bc.Invokedynamic:
		v.invoke()
	case bc.New:
		v.allocate()
	case bc.Newarray:
		v.pop(integer, badOperand)
		v.push(arrayOf(core.Kind(in.Value)))
	case bc.Anewarray:
		v.pop(integer, badOperand)
		v.push(v.classAt(in.entry()) + dimension)
	case bc.Multianewarray:
		for range in.Value {
			v.pop(integer, badOperand)
		}
		v.push(v.classAt(in.entry()))
	case bc.Checkcast:
		v.pop(object, badOperand)
		v.push(v.classAt(in.entry()))
	case bc.Jsr, bc.Ret:
		v.fail(badInstruction, in.bci) // inference never brings them here
	default:
		pops, pushes, _ := in.Op.Effect()
		for i := len(pops) - 1; i >= 0; i-- {
			v.pop(kindTypes[core.KindOf(pops[i])], badOperand)
		}
		if pushes != "" {
			v.push(kindTypes[core.KindOf(pushes[0])])
		}
	}
}

// These are in the order of the opcodes.
var (
	localTypes   = [...]vtype{integer, long, float, double, object}
	elementKinds = [...]core.Kind{core.Int, core.Long, core.Float, core.Double, core.Reference, core.Byte, core.Char, core.Short}
)

func (v *verifier) push(t vtype) {
	v.stack = appendValue(v.stack, t)
	v.checkDepth()
}

func (v *verifier) checkDepth() {
	if len(v.stack) > int(v.method.MaxStack) {
		v.fail(overflow)
	}
}

func (v *verifier) popSlot() vtype {
	if len(v.stack) == 0 {
		v.fail(underflow)
	}
	t := v.stack[len(v.stack)-1]
	v.stack = v.stack[:len(v.stack)-1]
	return t
}

// pop removes a value that is assignable to a type, and returns its own. The fault is for a reference
// of the wrong class.
func (v *verifier) pop(wanted vtype, f fault) vtype {
	found := v.popSlot()
	if found == upperHalf {
		found = v.popSlot()
	}
	if found != wanted && !v.assignable(found, wanted) {
		if !found.isInitialized() || wanted.sort() != reference {
			f = badOperand
		}
		v.failOnType(found, wanted, f, sortNames[wanted.sort()])
	}
	return found
}

// popAnyReference removes a reference that need not be initialised.
func (v *verifier) popAnyReference() vtype {
	if n := len(v.stack); n > 0 && v.stack[n-1].isUninitialized() {
		return v.popSlot()
	}
	return v.pop(object, badOperand)
}

// popIdentity removes a reference that is to be compared or locked. Only old code must have initialised it.
func (v *verifier) popIdentity() {
	if v.inferring {
		v.pop(object, badOperand)
	} else {
		v.popAnyReference()
	}
}

// popElement removes an index and an array of a kind, and returns the type of its elements.
func (v *verifier) popElement(kind core.Kind) vtype {
	v.pop(integer, badOperand)
	switch array := v.popAnyReference(); {
	case kind == core.Reference && array == null:
		return null
	case kind == core.Reference && array.holdsReferences():
		return array - dimension
	case array != null && array != arrayOf(kind) && (kind != core.Byte || array != arrayOf(core.Boolean)):
		v.fail(badArray, v.in.Op)
	}
	return kindTypes[kind]
}

// splitStack returns the depth that lies some slots below another, if whole values lie between the two.
func (v *verifier) splitStack(depth, slots int) int {
	if slots > depth {
		v.fail(underflow)
	}
	if slots > 0 && v.stack[depth-slots] == upperHalf || slices.Contains(v.stack[depth-slots:depth], top) {
		v.fail(badSplit)
	}
	return depth - slots
}

// duplicate copies the top slots to beneath the next under slots.
func (v *verifier) duplicate(slots, under int) {
	depth := len(v.stack)
	from := v.splitStack(depth, slots)
	to := v.splitStack(from, under)
	v.stack = append(v.stack, v.stack[from:]...)
	copy(v.stack[to+slots:], v.stack[to:depth])
	copy(v.stack[to:], v.stack[depth:])
	v.checkDepth()
}

// readLocal returns the type in the instruction's local, which must be the given primitive or any reference.
func (v *verifier) readLocal(wanted vtype) vtype {
	i := int(v.in.Index)
	found := v.locals[i]
	if found.isWide() && (i+1 == len(v.locals) || v.locals[i+1] != upperHalf) {
		found = top
	}
	if found != wanted && (wanted != reference || !found.isInitialized() && !found.isUninitialized()) {
		f := badLocalType
		if v.locals[i] == top {
			f = unsetLocal
		}
		v.failBecause("Type "+v.describe(found)+" is not assignable to "+sortNames[wanted], f, i)
	}
	if v.touch(i); found.isWide() {
		v.touch(i + 1)
	}
	return found
}

func (v *verifier) writeLocal(t vtype) {
	if v.setLocal(int(v.in.Index), t); t.isWide() {
		v.setLocal(int(v.in.Index)+1, upperHalf)
	}
}

func (v *verifier) setLocal(i int, t vtype) {
	if v.touch(i); v.locals[i] != t {
		v.locals[i], v.handlersStale = t, true
	}
}

// replace changes one type into another throughout the frame.
func (v *verifier) replace(old, t vtype) {
	v.spend(len(v.locals) + len(v.stack))
	for i := range v.locals {
		if v.locals[i] == old {
			v.setLocal(i, t)
		}
	}
	for i := range v.stack {
		if v.stack[i] == old {
			v.stack[i] = t
		}
	}
}

// allocate forgets what an earlier pass through the same instruction left, which one constructor call would
// otherwise seem to initialise too.
func (v *verifier) allocate() {
	fresh := uninitialized.with(v.in.bci)
	v.replace(fresh, top)
	v.push(fresh)
}

func (v *verifier) leaveMethod() {
	if v.in.Op == bc.Return {
		if v.result != top {
			v.fail(missingResult)
		}
		if v.constructing {
			v.fail(unconstructed)
		}
		return
	}
	switch found := v.pop(localTypes[v.in.Op-bc.Ireturn], badOperand); {
	case v.result == top:
		v.fail(unwantedResult)
	case !v.assignable(found, v.result):
		v.failOnType(found, v.result, badReturn)
	}
}

// flow takes a frame to the target of a jump, or to a handler.
type flow func(v *verifier, to int, f frame, catches bool)

// step executes the current instruction, and shows each frame that it leads to, other than by falling through,
// to flow.
func (v *verifier) step(flow flow) {
	in := v.in
	v.offerToHandlers(flow)
	wasConstructing := v.constructing
	v.execute()
	if in.Op == bc.Invokespecial {
		// A constructor may throw after it has initialised the object, which is then good for neither use.
		constructing := v.constructing
		v.constructing = wasConstructing
		v.offerToHandlers(flow)
		v.constructing = constructing
		v.handlersStale = constructing != wasConstructing
	}
	if in.jumps() {
		flow(v, in.Target, v.frame, false)
		for _, c := range in.Cases {
			flow(v, c.Target, v.frame, false)
		}
	}
}

func (in *instruction) jumps() bool {
	return in.Op.IsJump() || in.Op == bc.Tableswitch || in.Op == bc.Lookupswitch
}

func (v *verifier) offerToHandlers(flow flow) {
	if !v.handlersStale && !v.in.guarded {
		return
	}
	v.handlersStale = false
	v.spend(int(v.method.Handlers.Len))
	for _, h := range v.method.Handlers.All() {
		if int(h.Start) <= v.in.bci && v.in.bci < int(h.End) {
			if v.method.MaxStack == 0 {
				v.fail(overflow)
			}
			thrown := v.frame
			v.exception[0] = v.caughtBy(h)
			thrown.stack = v.exception[:]
			flow(v, int(h.Target), thrown, true)
		}
	}
}

// resume makes a copy of f the current frame.
func (v *verifier) resume(f *frame) {
	v.spend(len(v.locals) + len(f.stack))
	clear(v.locals[copy(v.locals, f.locals):])
	v.stack, v.constructing, v.calls = append(v.stack[:0], f.stack...), f.constructing, v.cloneCalls(f.calls)
	v.handlersStale = true
}

func (v *verifier) frameAt(in *instruction) *frame { return &v.frames[in.frame-1] }
