// Package bytecode describes the JVM's instructions and reads them from a method's code.
package bytecode

import (
	"encoding/binary"
	"fmt"
	"strings"
)

// Op is an opcode.
type Op uint8

// format is the layout of an instruction's operands.
type format uint8

const (
	none format = iota
	imm8
	imm16
	local
	localImm8
	pool8
	pool16
	pool16Imm8
	pool16Padded
	jump16
	jump32
	variable
)

var lengths = [...]int{
	none: 1, imm8: 2, imm16: 3, local: 2, localImm8: 3, pool8: 2, pool16: 3, pool16Imm8: 4, pool16Padded: 5,
	jump16: 3, jump32: 5, variable: 1,
}

type facts struct {
	name   string
	format format
	effect string
}

func (op Op) String() string {
	if op >= OpCount {
		return fmt.Sprintf("opcode %#x", uint8(op))
	}
	return ops[op].name
}

// Effect gives the descriptor letters of what op pops, deepest first, and pushes. It is not fixed for
// instructions whose operands or stack decide.
func (op Op) Effect() (pops, pushes string, fixed bool) { return strings.Cut(ops[op].effect, ">") }

// IsJump reports whether op has one branch target.
func (op Op) IsJump() bool { return ops[op].format == jump16 || ops[op].format == jump32 }

// FallsThrough reports whether control can pass from op straight to the next instruction.
func (op Op) FallsThrough() bool { return (op < Goto || op > Return) && op != Athrow }

// Instruction is an instruction in its general form: iload_1 and wide iload read as iload, iconst_2 and
// bipush as sipush, ldc_w as ldc, goto_w as goto and jsr_w as jsr.
type Instruction struct {
	Op     Op
	Index  uint16 // a local variable or a constant-pool entry
	Value  int32  // a constant, an increment, an array type or a number of dimensions
	Target int    // where a jump goes, or a switch by default
	Next   int    // the instruction that follows
	Cases  []Case
}

// Case is one arm of a switch.
type Case struct {
	Key    int32
	Target int
}

// Read decodes the instruction that starts at bci.
func Read(code []byte, bci int) (Instruction, error) {
	op := Op(code[bci])
	if op >= OpCount {
		return Instruction{}, fmt.Errorf("bad %v at offset %d", op, bci)
	}
	in := Instruction{Op: op, Next: bci + lengths[ops[op].format]}
	if in.Next > len(code) {
		return in, truncated(op, bci)
	}
	operands := code[bci+1:]
	switch ops[op].format {
	case none:
	case imm8:
		in.Value = int32(int8(operands[0]))
	case imm16:
		in.Value = s16(operands)
	case local, pool8:
		in.Index = uint16(operands[0])
	case localImm8:
		in.Index, in.Value = uint16(operands[0]), int32(int8(operands[1]))
	case pool16, pool16Padded:
		in.Index = uint16(s16(operands))
	case pool16Imm8:
		in.Index, in.Value = uint16(s16(operands)), int32(operands[2])
	case jump16:
		in.Target = bci + int(s16(operands))
	case jump32:
		in.Target = bci + int(s32(operands))
	case variable:
		if op == Wide {
			return readWide(code, bci)
		}
		return readSwitch(code, bci)
	}
	in.generalize()
	return in, nil
}

func (in *Instruction) generalize() {
	switch op := in.Op; {
	case op >= IconstM1 && op <= Iconst5:
		in.Op, in.Value = Sipush, int32(op)-int32(Iconst0)
	case op >= Iload0 && op <= Aload3:
		in.Op, in.Index = Iload+(op-Iload0)/4, uint16(op-Iload0)%4
	case op >= Istore0 && op <= Astore3:
		in.Op, in.Index = Istore+(op-Istore0)/4, uint16(op-Istore0)%4
	case op == Bipush:
		in.Op = Sipush
	case op == LdcW:
		in.Op = Ldc
	case op == GotoW:
		in.Op = Goto
	case op == JsrW:
		in.Op = Jsr
	}
}

func readWide(code []byte, bci int) (Instruction, error) {
	in := Instruction{Next: bci + 4}
	if in.Next > len(code) {
		return in, truncated(Wide, bci)
	}
	in.Op, in.Index = Op(code[bci+1]), uint16(s16(code[bci+2:]))
	if in.Op == Iinc {
		if in.Next += 2; in.Next > len(code) {
			return in, truncated(Wide, bci)
		}
		in.Value = s16(code[bci+4:])
	} else if in.Op >= OpCount || ops[in.Op].format != local {
		return in, fmt.Errorf("wide cannot modify %v at offset %d", in.Op, bci)
	}
	return in, nil
}

func readSwitch(code []byte, bci int) (Instruction, error) {
	in := Instruction{Op: Op(code[bci])}
	start := (bci + 4) &^ 3
	header, stride := 8, 8
	if in.Op == Tableswitch {
		header, stride = 12, 4
	}
	if start+header > len(code) {
		return in, truncated(in.Op, bci)
	}
	in.Target = bci + int(s32(code[start:]))
	low := s32(code[start+4:])
	count := int(low)
	if in.Op == Tableswitch {
		count = int(s32(code[start+8:])) - int(low) + 1
	}
	if in.Next = start + header + count*stride; count < 0 || in.Next > len(code) {
		return in, truncated(in.Op, bci)
	}
	in.Cases = make([]Case, count)
	for i := range in.Cases {
		entry := code[start+header+i*stride:]
		if in.Op == Tableswitch {
			in.Cases[i] = Case{low + int32(i), bci + int(s32(entry))}
		} else if in.Cases[i] = (Case{s32(entry), bci + int(s32(entry[4:]))}); i > 0 && in.Cases[i-1].Key >= in.Cases[i].Key {
			return in, fmt.Errorf("unsorted lookupswitch at offset %d", bci)
		}
	}
	return in, nil
}

func truncated(op Op, bci int) error {
	return fmt.Errorf("%v at offset %d runs past the end of the code", op, bci)
}

func s16(b []byte) int32 { return int32(int16(binary.BigEndian.Uint16(b))) }
func s32(b []byte) int32 { return int32(binary.BigEndian.Uint32(b)) }
