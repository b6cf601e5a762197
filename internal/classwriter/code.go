package classwriter

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/weft-jvm/weft/core"
	bc "github.com/weft-jvm/weft/core/bytecode"
)

// defaultMaxStack is so high that nothing here need follow the operand stack.
const defaultMaxStack = 512

// Code is the body of a method. It must stay under 32 KB, the reach of a jump.
type Code struct {
	MaxStack uint16
	// StackMaps is the content of the StackMapTable attribute, or nil.
	StackMaps []byte

	class  *Class
	title  string
	header []uint16

	bytes   []byte
	locals  int
	labels  []int
	jumps   []jump
	catches []catch
}

// Label is a position in the code that may not be known yet.
type Label int

// jump asks for the distance from an instruction to a label to be written at an offset.
type jump struct {
	from, at int
	to       Label
	wide     bool
}

type catch struct {
	from, to, target Label
	class            uint16
}

// NewLocal returns a local variable that no other code uses.
func (c *Code) NewLocal(kind core.Kind) int {
	slot := c.locals
	if c.locals++; kind.IsWide() {
		c.locals++
	}
	return slot
}

// NewLabel returns a label that is still to be bound.
func (c *Code) NewLabel() Label {
	c.labels = append(c.labels, -1)
	return Label(len(c.labels) - 1)
}

// Bind puts a label before the next instruction, which also begins a line of the listing.
func (c *Code) Bind(l Label) { c.labels[l] = len(c.bytes) }

// Here returns a label that is bound before the next instruction.
func (c *Code) Here() Label {
	l := c.NewLabel()
	c.Bind(l)
	return l
}

// Offset is where the next instruction will start.
func (c *Code) Offset() int { return len(c.bytes) }

// Op emits instructions that have no operands.
func (c *Code) Op(ops ...bc.Op) {
	for _, op := range ops {
		c.bytes = append(c.bytes, byte(op))
	}
}

func (c *Code) withIndex(op bc.Op, index uint16) { c.bytes = u16(append(c.bytes, byte(op)), index) }

// Int pushes an int by the shortest instruction.
func (c *Code) Int(n int) {
	switch {
	case n >= -1 && n <= 5:
		c.Op(bc.Op(int(bc.Iconst0) + n))
	case fitsInByte(n):
		c.bytes = append(c.bytes, byte(bc.Bipush), byte(n))
	case n == int(int16(n)):
		c.withIndex(bc.Sipush, uint16(n))
	default:
		c.Number(core.Int, core.IntSlot(int32(n)))
	}
}

// Number pushes an int, long, float or double from the constant pool.
func (c *Code) Number(kind core.Kind, bits core.Slot) {
	if kind.IsWide() {
		c.withIndex(bc.Ldc2W, c.class.number(kind, bits))
	} else {
		c.withIndex(bc.LdcW, c.class.number(kind, bits))
	}
}

// Text pushes a string of ASCII characters.
func (c *Code) Text(s string) {
	c.withIndex(bc.LdcW, c.class.entry(core.TagString, `"`+s+`"`, u16(nil, c.class.utf8(s))))
}

var opcodeOrder = [core.KindCount]bc.Op{
	core.Int: 0, core.Long: 1, core.Float: 2, core.Double: 3, core.Reference: 4, core.Boolean: 5, core.Byte: 5, core.Char: 6, core.Short: 7,
}

// For turns the int form of an instruction into that for another kind.
func For(kind core.Kind, op bc.Op) bc.Op {
	if op != bc.Iaload && op != bc.Iastore {
		kind = kind.Widened()
	}
	return op + opcodeOrder[kind]
}

// Local emits a load, a store or a ret.
func (c *Code) Local(op bc.Op, slot int) {
	if slot > math.MaxUint8 {
		c.Op(bc.Wide)
		c.withIndex(op, uint16(slot))
	} else {
		c.bytes = append(c.bytes, byte(op), byte(slot))
	}
}

// Increment emits an iinc.
func (c *Code) Increment(slot, by int) {
	if slot > math.MaxUint8 || !fitsInByte(by) {
		c.bytes = u16(append(c.bytes, byte(bc.Wide), byte(bc.Iinc)), uint16(slot), uint16(by))
	} else {
		c.bytes = append(c.bytes, byte(bc.Iinc), byte(slot), byte(by))
	}
}

// Type emits an instruction that names a class.
func (c *Code) Type(op bc.Op, class string) { c.withIndex(op, c.class.class(class)) }

// NewArray emits the instruction that makes an array class's first dimensions.
func (c *Code) NewArray(descriptor string, dimensions int) {
	switch element := descriptor[1:]; {
	case dimensions > 1:
		c.Type(bc.Multianewarray, descriptor)
		c.bytes = append(c.bytes, byte(dimensions))
	case len(element) == 1:
		c.bytes = append(c.bytes, byte(bc.Newarray), byte(core.KindOf(element[0])))
	default:
		c.Type(bc.Anewarray, ClassName(element))
	}
}

// ClassName turns the descriptor of a reference into the name that the constant pool has for it.
func ClassName(descriptor string) string {
	if descriptor[0] == 'L' {
		return descriptor[1 : len(descriptor)-1]
	}
	return descriptor
}

// Use emits a field access or a call.
func (c *Code) Use(op bc.Op, m Member) {
	switch {
	case op <= bc.Putfield:
		c.withIndex(op, c.class.member(core.TagFieldref, m))
	case op == bc.Invokeinterface:
		c.withIndex(op, c.class.member(core.TagInterfaceMethodref, m))
		c.bytes = append(c.bytes, byte(1+len(core.AppendArgKinds(nil, m.Descriptor))), 0)
	default:
		c.withIndex(op, c.class.member(core.TagMethodref, m))
	}
}

// Jump emits a branch, a goto or a jsr.
func (c *Code) Jump(op bc.Op, to Label) {
	c.jumps = append(c.jumps, jump{from: len(c.bytes), at: len(c.bytes) + 1, to: to})
	c.withIndex(op, 0)
}

// Switch emits a tableswitch if the keys, which rise, have no gaps, and otherwise a lookupswitch.
func (c *Code) Switch(keys []int32, targets []Label, otherwise Label) {
	from, last := len(c.bytes), len(keys)-1
	word := func(n int32) { c.bytes = binary.BigEndian.AppendUint32(c.bytes, uint32(n)) }
	target := func(l Label) {
		c.jumps = append(c.jumps, jump{from: from, at: len(c.bytes), to: l, wide: true})
		word(0)
	}
	dense := last >= 0 && int(keys[last])-int(keys[0]) == last
	if dense {
		c.Op(bc.Tableswitch)
	} else {
		c.Op(bc.Lookupswitch)
	}
	c.bytes = append(c.bytes, make([]byte, -len(c.bytes)&3)...)
	if target(otherwise); dense {
		word(keys[0])
		word(keys[last])
	} else {
		word(int32(len(keys)))
	}
	for i, l := range targets {
		if !dense {
			word(keys[i])
		}
		target(l)
	}
}

// Catch adds a handler for the code between two bound labels, if there is any. No class means every class.
func (c *Code) Catch(from, to, target Label, class string) {
	handler := catch{from: from, to: to, target: target}
	if class != "" {
		handler.class = c.class.class(class)
	}
	if c.labels[from] < c.labels[to] {
		c.catches = append(c.catches, handler)
	}
}

// each resolves the jumps and visits the instructions.
func (c *Code) each(visit func(bci int, in bc.Instruction)) {
	for _, j := range c.jumps {
		if distance := c.labels[j.to] - j.from; j.wide {
			binary.BigEndian.PutUint32(c.bytes[j.at:], uint32(distance))
		} else {
			binary.BigEndian.PutUint16(c.bytes[j.at:], uint16(distance))
		}
	}
	for bci := 0; bci < len(c.bytes); {
		in, err := bc.Read(c.bytes, bci)
		if err != nil || len(c.bytes) > math.MaxInt16 {
			panic(fmt.Sprintf("%s, of %d bytes, cannot be written: %v", c.title, len(c.bytes), err))
		}
		visit(bci, in)
		bci = in.Next
	}
}

func (c *Code) appendTo(file []byte) []byte {
	if file = u16(file, c.header...); len(c.bytes) == 0 {
		return u16(file, 0)
	}
	lines := []uint16{0}
	c.each(func(bci int, _ bc.Instruction) {
		lines = append(lines, uint16(bci), uint16(bci+1))
		lines[0]++
	})
	code := u16(append(u16(nil, c.MaxStack, uint16(c.locals), 0, uint16(len(c.bytes))), c.bytes...), uint16(len(c.catches)))
	for _, h := range c.catches {
		code = u16(code, uint16(c.labels[h.from]), uint16(c.labels[h.to]), uint16(c.labels[h.target]), h.class)
	}
	if c.StackMaps == nil {
		code = u16(code, 1)
	} else {
		code = c.class.attribute(u16(code, 2), "StackMapTable", c.StackMaps)
	}
	code = c.class.attribute(code, "LineNumberTable", u16(nil, lines...))
	return c.class.attribute(u16(file, 1), "Code", code)
}

// String lists the instructions, with a new line at each label.
func (c *Code) String() string {
	var text strings.Builder
	c.each(func(bci int, in bc.Instruction) {
		if bci == 0 || slices.Contains(c.labels, bci) {
			fmt.Fprintf(&text, "\n%6d:", bci)
		}
		fmt.Fprintf(&text, " %s;", c.describe(in))
	})
	for _, h := range c.catches {
		fmt.Fprintf(&text, "\n  catch %s in [%d, %d) at %d", c.class.poolTitles[h.class], c.labels[h.from], c.labels[h.to], c.labels[h.target])
	}
	return text.String()
}

func (c *Code) describe(in bc.Instruction) string {
	switch op := in.Op; {
	case op == bc.Sipush:
		return fmt.Sprint(in.Value)
	case op == bc.Ldc || op == bc.Ldc2W:
		return c.class.poolTitles[in.Index]
	case op.IsJump():
		return fmt.Sprint(op, in.Target)
	case op == bc.Tableswitch || op == bc.Lookupswitch:
		return fmt.Sprint(op, in.Cases, in.Target)
	case op == bc.Iinc:
		return fmt.Sprint(op, in.Index, in.Value)
	case op == bc.Newarray:
		return fmt.Sprint(op, core.Kind(in.Value))
	case op >= bc.Iload && op <= bc.Aload || op >= bc.Istore && op <= bc.Astore || op == bc.Ret:
		return fmt.Sprint(op, in.Index)
	case in.Index != 0:
		return op.String() + " " + c.class.poolTitles[in.Index]
	default:
		return op.String()
	}
}
