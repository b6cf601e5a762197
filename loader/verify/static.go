package verify

import (
	"slices"

	"github.com/weft-jvm/weft/core"
	bc "github.com/weft-jvm/weft/core/bytecode"
	"github.com/weft-jvm/weft/loader/classfile"
)

// This file has the static constraints of JVMS 4.9.1, which hold for unreachable code too.

func (v *verifier) readInstructions() {
	code := v.method.Code.All()
	v.insns, v.starts = v.insns[:0], zeroed(v.starts, len(code))
	for bci := 0; bci < len(code); {
		in, err := bc.Read(code, bci)
		v.insns = append(v.insns, instruction{Instruction: in, bci: bci})
		if err != nil {
			v.in = &v.insns[len(v.insns)-1]
			v.failBecause(err.Error(), badInstruction, bci)
		}
		v.starts[bci], bci = int32(len(v.insns)), in.Next
	}
}

// at returns the instruction that starts at an offset, or nil.
func (v *verifier) at(bci int) *instruction {
	if bci < 0 || bci >= len(v.starts) || v.starts[bci] == 0 {
		return nil
	}
	return &v.insns[v.starts[bci]-1]
}

// endsRange reports whether a range of instructions can end at an offset.
func (v *verifier) endsRange(bci int) bool { return bci == len(v.starts) || v.at(bci) != nil }

func (v *verifier) checkHandlerTable() {
	for _, h := range v.method.Handlers.All() {
		switch {
		case v.at(int(h.Start)) == nil:
			v.malformed("Illegal exception table start_pc %d", h.Start)
		case !v.endsRange(int(h.End)):
			v.malformed("Illegal exception table end_pc %d", h.End)
		case v.at(int(h.Target)) == nil:
			v.malformed("Illegal exception table handler_pc %d", h.Target)
		case !v.assignable(v.caughtBy(h), throwable):
			v.fail(badCatchType, h.Target)
		}
		v.at(int(h.Start)).guarded = true
	}
}

func (v *verifier) caughtBy(h core.Handler) vtype {
	if h.CatchType == 0 {
		return throwable
	}
	return v.classAt(h.CatchType)
}

func (v *verifier) tagAt(i core.PoolIndex) core.Tag {
	if uint32(i) >= v.class.Pool.Len {
		return 0
	}
	return v.class.Pool.All()[i].Tag
}

func (in *instruction) entry() core.PoolIndex { return core.PoolIndex(in.Index) }

func (v *verifier) requireEntry(tags ...core.Tag) {
	if i := v.in.entry(); i == 0 || uint32(i) >= v.class.Pool.Len {
		v.fail(badPoolIndex, i, v.class)
	} else if !slices.Contains(tags, v.tagAt(i)) {
		v.fail(badPoolEntry, i, v.class)
	}
}

// checkOperands checks all of the current instruction's operands but its jumps.
func (v *verifier) checkOperands() {
	switch in := v.in; in.Op {
	case bc.Iload, bc.Fload, bc.Aload, bc.Istore, bc.Fstore, bc.Astore, bc.Iinc, bc.Ret:
		v.requireLocals(1)
	case bc.Lload, bc.Dload, bc.Lstore, bc.Dstore:
		v.requireLocals(2)
	case bc.Ldc, bc.Ldc2W:
		v.checkConstant()
	case bc.Tableswitch, bc.Lookupswitch:
		v.checkSwitch()
	case bc.Getstatic, bc.Putstatic, bc.Getfield, bc.Putfield:
		v.requireEntry(core.TagFieldref)
	case bc.Invokevirtual, bc.Invokespecial, bc.Invokestatic, bc.Invokeinterface, bc.Invokedynamic:
		v.checkCall()
	case bc.Newarray:
		if in.Value < int32(core.Boolean) || in.Value > int32(core.Long) {
			v.fail("Illegal newarray instruction|Bad type passed to newarray")
		}
	case bc.New, bc.Anewarray, bc.Multianewarray, bc.Checkcast, bc.Instanceof:
		v.requireEntry(core.TagClass)
		switch dimensions := v.classAt(in.entry()).dimensions(); {
		case in.Op == bc.New && dimensions > 0:
			v.fail("Illegal new instruction|Illegal creation of multi-dimensional array")
		case in.Op == bc.Anewarray && dimensions == classfile.MaxDimensions:
			v.fail("Illegal anewarray instruction, array has more than 255 dimensions|Array with too many dimensions")
		case in.Op == bc.Multianewarray && (in.Value == 0 || int(in.Value) > dimensions):
			v.fail("Illegal dimension in multianewarray instruction: %d|Illegal dimension argument", in.Value)
		}
	}
}

func (v *verifier) requireLocals(slots int) {
	if int(v.in.Index)+slots > len(v.locals) {
		v.fail(badLocalIndex)
	}
}

func (v *verifier) checkConstant() {
	wide := v.in.Op == bc.Ldc2W
	switch {
	case wide:
		v.requireEntry(core.TagLong, core.TagDouble, core.TagDynamic)
	case v.class.MajorVersion < classfile.Java5:
		v.requireEntry(core.TagString, core.TagInteger, core.TagFloat)
	default:
		v.requireEntry(core.TagString, core.TagInteger, core.TagFloat, core.TagClass, core.TagMethodHandle, core.TagMethodType, core.TagDynamic)
	}
	if v.constantAt(v.in.entry()).isWide() != wide {
		v.fail("Invalid ldc bytecode at constant pool index %d: the dynamic constant has the wrong size", v.in.Index)
	}
}

var constantTypes = [...]vtype{
	core.TagInteger: integer, core.TagFloat: float, core.TagLong: long, core.TagDouble: double, core.TagClass: classType,
	core.TagString: stringType, core.TagMethodHandle: methodHandle, core.TagMethodType: methodType,
}

func (v *verifier) constantAt(i core.PoolIndex) vtype {
	if tag := v.tagAt(i); tag != core.TagDynamic {
		return constantTypes[tag]
	}
	_, t := v.signatureAt(i)
	return t
}

func (v *verifier) checkSwitch() {
	in := v.in
	if in.Op == bc.Tableswitch && len(in.Cases) == 0 {
		v.fail("low must be less than or equal to high in tableswitch|Illegal tableswitch")
	}
	padding := v.method.Code.All()[in.bci+1 : (in.bci+4)&^3]
	if v.class.MajorVersion < classfile.Java7 && slices.ContainsFunc(padding, func(b byte) bool { return b != 0 }) {
		v.fail("Nonzero padding byte in lookupswitch or tableswitch|Non zero padding bytes in switch")
	}
}

func (v *verifier) checkCall() {
	in := v.in
	switch operands := v.method.Code.All()[in.bci+1 : in.Next]; {
	case in.Op == bc.Invokedynamic:
		if v.requireEntry(core.TagInvokeDynamic); operands[2]|operands[3] != 0 {
			v.fail("Third and fourth operand bytes of invokedynamic must be zero")
		}
	case in.Op == bc.Invokeinterface:
		v.requireEntry(core.TagInterfaceMethodref)
		_, descriptor := v.class.NameAndTypeAt(in.entry())
		v.spend(int(descriptor.Len))
		if slots, _ := classfile.ParameterSlots(descriptor.String()); int(operands[2]) != 1+slots {
			v.fail("Inconsistent args count operand in invokeinterface|Inconsistent args_size for invokeinterface")
		}
		if operands[3] != 0 {
			v.fail("Fourth operand byte of invokeinterface must be zero")
		}
	case in.Op == bc.Invokevirtual || v.class.MajorVersion < classfile.Java8:
		v.requireEntry(core.TagMethodref)
	default:
		v.requireEntry(core.TagMethodref, core.TagInterfaceMethodref)
	}
	switch name, _ := v.class.NameAndTypeAt(in.entry()); {
	case in.Op == bc.Invokespecial && name.String() == core.ConstructorName:
	case name.String()[0] == '<':
		v.fail("Illegal call to internal method")
	case in.Op == bc.Invokespecial:
		v.checkSpecialClass()
	}
}

// checkSpecialClass makes sure that invokespecial names the class itself or a supertype.
func (v *verifier) checkSpecialClass() {
	owner := v.ownerOf(v.in.entry())
	if v.inferring {
		if owner != v.this && !v.isSuperclass(owner) {
			v.fail(badSpecialClass)
		}
		return
	}
	direct := func(id core.ClassID) bool { return v.means(owner, core.MemoryOf(v.class).Class(id)) }
	v.spend(int(v.class.Interfaces.Len))
	switch {
	case owner == v.this || v.means(owner, v.class.Super.Get()) || slices.ContainsFunc(v.class.Interfaces.All(), direct):
	case !v.assignable(v.this, owner):
		v.fail(badSpecialClass)
	case v.tagAt(v.in.entry()) == core.TagInterfaceMethodref:
		v.fail(indirectInterface)
	}
}
