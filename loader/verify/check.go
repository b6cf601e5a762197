package verify

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/weft-jvm/weft/core"
	bc "github.com/weft-jvm/weft/core/bytecode"
)

// check verifies the method against its stack maps (JVMS 4.10.1).
func (v *verifier) check(arguments int) {
	v.checkHandlerTable()
	v.readAttributes(arguments)
	reachable := true
	for i := range v.insns {
		v.in = &v.insns[i]
		if v.in.frame != 0 {
			if reachable {
				v.match(&v.frame, v.in, "Instruction type does not match stack map")
			}
			v.resume(v.frameAt(v.in))
		} else if !reachable {
			v.fail("Expecting a stack map frame")
		}
		v.checkOperands()
		v.step((*verifier).checkFlow)
		reachable = v.in.Op.FallsThrough()
	}
	if v.in = nil; reachable {
		v.fail(fallsOff)
	}
}

func (v *verifier) checkFlow(to int, f frame, catches bool) {
	mismatch := fault("Inconsistent stackmap frames at branch target %d")
	if catches {
		mismatch = "Stack map does not match the one at exception handler %d"
	}
	target := v.at(to)
	if target == nil || target.frame == 0 {
		v.fail(badTarget, to)
	}
	v.match(&f, target, mismatch)
}

// match requires a frame to be assignable to the one that is declared at an instruction.
func (v *verifier) match(from *frame, to *instruction, f fault) {
	if reason := v.mismatch(from, v.frameAt(to)); reason != "" {
		v.failBecause(reason, f, to.bci)
	}
}

// mismatch says why one frame is not assignable to another, or returns "".
func (v *verifier) mismatch(from, to *frame) string {
	v.spend(1 + len(to.locals) + len(to.stack))
	if len(from.stack) != len(to.stack) {
		return "Current frame's stack size doesn't match stackmap."
	}
	if reason := v.slotMismatch("locals", from.locals, to.locals); reason != "" {
		return reason
	}
	if from.constructing && !to.constructing {
		return "Current frame's flags are not assignable to stack map frame's."
	}
	return v.slotMismatch("stack", from.stack, to.stack)
}

func (v *verifier) slotMismatch(part string, from, to []vtype) string {
	for i, wanted := range to {
		if !v.assignable(from[i], wanted) {
			return fmt.Sprintf("Type %s (current frame, %s[%d]) is not assignable to %s (stack map, %[2]s[%[3]d])",
				v.describe(from[i]), part, i, v.describe(wanted))
		}
	}
	return ""
}

// cursor reads an attribute.
type cursor struct {
	*verifier
	rest []byte
}

func (c *cursor) take(n int) (taken []byte) {
	if n > len(c.rest) {
		c.badMap("access beyond the end of attribute")
	}
	taken, c.rest = c.rest[:n], c.rest[n:]
	return taken
}

func (c *cursor) u1() int { return int(c.take(1)[0]) }
func (c *cursor) u2() int { return int(binary.BigEndian.Uint16(c.take(2))) }

// badMap refuses a table that cannot be read, which even a class of version 50 may not have.
func (v *verifier) badMap(problem string) {
	panic(rejection{core.ClassFormatError.Errorf("StackMapTable format error: %s", problem)})
}

func (v *verifier) readAttributes(arguments int) {
	table := cursor{v, v.host.CodeAttributes(v.method)}
	for range table.u2() {
		name := v.class.Utf8(core.PoolIndex(table.u2())).String()
		switch content := (cursor{v, table.take(table.u2()<<16 | table.u2())}); {
		case name == "LocalVariableTable":
			content.checkScopes()
		case name == "StackMapTable" && len(content.rest) > 0:
			content.readFrames(arguments)
		}
	}
}

func (c *cursor) checkScopes() {
	for range c.u2() {
		if start, length := c.u2(), c.u2(); c.at(start) == nil {
			c.malformed("Illegal local variable table start_pc %d", start)
		} else if !c.endsRange(start + length) {
			c.malformed("Illegal local variable table length %d", length)
		}
		c.take(6) // name, descriptor and slot
	}
}

// The first tag of each form of frame (JVMS 4.7.4).
const (
	oneItem         = 64
	reserved        = 128
	oneItemExtended = 247
	sameExtended    = 251 // chops lie below it, and appends above
	fullFrame       = 255
)

// readFrames reads the stack maps. Their locals leave out the trailing tops, and share memory where they can.
func (c *cursor) readFrames(arguments int) {
	v := c.verifier
	f, bci := frame{locals: v.keep(v.locals[:arguments]), constructing: v.constructing}, -1
	for range c.u2() {
		tag := c.u1()
		delta := tag % oneItem
		if tag >= oneItemExtended {
			delta = c.u2()
		} else if tag >= reserved {
			v.badMap("reserved frame type")
		}
		switch f.stack = nil; {
		case tag < oneItem || tag == sameExtended:
		case tag <= oneItemExtended:
			f.stack = c.readTypes(nil, 1, v.method.MaxStack)
		case tag < sameExtended:
			f.locals = v.chop(f.locals, sameExtended-tag)
		case tag < fullFrame:
			f.locals = c.readTypes(f.locals, tag-sameExtended, v.method.MaxLocals)
		default:
			f.locals = c.readTypes(nil, c.u2(), v.method.MaxLocals)
			f.stack = c.readTypes(nil, c.u2(), v.method.MaxStack)
		}
		v.spend(len(f.locals))
		f.constructing = slices.Contains(f.locals, uninitializedThis) || slices.Contains(f.stack, uninitializedThis)
		if bci += delta + 1; v.at(bci) == nil {
			v.fail("StackMapTable error: bad offset")
		}
		v.frames = append(v.frames, f)
		v.at(bci).frame = int32(len(v.frames))
	}
	if len(c.rest) > 0 {
		v.badMap("wrong attribute size")
	}
}

const badFrameSize = "StackMapTable format error: bad type array size"

func (v *verifier) chop(locals []vtype, values int) []vtype {
	for range values {
		if len(locals) == 0 {
			v.malformed(badFrameSize)
		}
		if locals[len(locals)-1] == upperHalf {
			locals = locals[:len(locals)-1]
		}
		locals = locals[:len(locals)-1]
	}
	return locals
}

// readTypes returns the slots of some types, after a prefix.
func (c *cursor) readTypes(prefix []vtype, count int, limit uint16) []vtype {
	v, start := c.verifier, len(c.kept)
	v.keep(prefix)
	for range count {
		v.kept = appendValue(v.kept, c.readType())
	}
	if len(v.kept)-start > int(limit) {
		v.malformed(badFrameSize)
	}
	return v.kept[start:]
}

func (c *cursor) readType() vtype {
	switch sort := vtype(c.u1()); {
	case sort < reference:
		return sort
	case sort == reference:
		i := core.PoolIndex(c.u2())
		if c.tagAt(i) != core.TagClass {
			c.badMap("bad class index")
		}
		return c.classAt(i)
	case sort == uninitialized:
		bci := c.u2()
		if in := c.at(bci); in == nil || in.Op != bc.New {
			c.malformed("StackMapTable format error: bad offset for Uninitialized")
		}
		return sort.with(bci)
	default:
		c.badMap("bad verification type")
		return top
	}
}
