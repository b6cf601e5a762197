package interp

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/interp/code"
	"github.com/weft-jvm/weft/jmm"
	"github.com/weft-jvm/weft/threads"
)

// registers is the address of an interpreted frame. Its accessors check no bounds: the decoder has.
type registers core.Addr

func (r registers) frame() *Frame { return core.At[Frame](core.Addr(r)) }

func (r registers) at(i code.Reg) *core.Slot {
	return core.At[core.Slot](core.Addr(r) + FrameHeaderSize + core.Addr(i)*8)
}

func (r registers) u32(i code.Reg) uint32      { return uint32(*r.at(i)) }
func (r registers) int(i code.Reg) int32       { return int32(*r.at(i)) }
func (r registers) ref(i code.Reg) core.Ref    { return core.Ref(*r.at(i)) }
func (r registers) set32(i code.Reg, v uint32) { *r.at(i) = core.Slot(v) }

func (m *Machine) bodyAt(method *core.Method) *code.Body {
	return core.At[code.Body](m.Addr(core.Offset(method.Body.Load())))
}

func (m *Machine) field(r registers, in *code.Insn) core.Addr {
	return m.Object(r.ref(in.B)) + core.Addr(in.X)
}

// outOfBounds is true of null too, whose length reads as zero.
func (m *Machine) outOfBounds(r registers, in *code.Insn) bool {
	return uint32(*r.at(in.C)) >= uint32(m.Length(core.Ref(*r.at(in.B))))
}

func (m *Machine) element(r registers, in *code.Insn, shift uint8) core.Addr {
	return m.Object(core.Ref(*r.at(in.B))) + core.DataOffset + core.Addr(*r.at(in.C))<<shift
}

// storeElement runs an aastore that is within bounds, unless the value has the wrong type.
//
//go:norace
func (m *Machine) storeElement(r registers, in *code.Insn) bool {
	value := r.ref(in.A)
	if value != core.Null && !m.ClassOf(value).IsSubtypeOf(m.ClassOf(r.ref(in.B)).Component.Get()) {
		return false
	}
	element := m.element(r, in, 2)
	m.Heap.BeforeStore(element)
	*core.At[core.Ref](element) = value
	heap.MarkCard(m.Memory, element)
	return true
}

// accessField runs any field access, unless its object is null or its class is not initialised.
//
//go:norace
func (m *Machine) accessField(t *threads.Thread, r registers, in *code.Insn) bool {
	field := m.Field(core.FieldID(in.Y))
	var object core.Ref
	if !field.IsStatic() {
		object = r.ref(in.B)
	} else if class := field.Class.Get(); Usable(class, t.ID) {
		object = m.Root(class.Mirror)
	}
	if object == core.Null {
		return false
	}
	if in.Op == code.GetAny || in.Op == code.GetStatic {
		*r.at(in.A) = jmm.Load(m.Heap, object, int64(in.X), in.Kind, jmm.FieldMode(field))
	} else {
		jmm.Store(m.Heap, object, int64(in.X), in.Kind, jmm.FieldMode(field), in.Kind.Narrow(*r.at(in.A)))
	}
	return true
}

// testType reports whether a reference is an instance of a Cast's or InstanceOf's class, and profiles it.
//
//go:norace
func (m *Machine) testType(object core.Ref, in *code.Insn) bool {
	class := code.ManyTypes
	if object != core.Null {
		class = m.ClassIDOf(object)
	}
	if seen := code.TypeProfile(in.Y); seen == 0 {
		in.Y = uint32(class)
	} else if seen != class && seen != code.ManyTypes {
		in.Y = uint32(code.ManyTypes)
	}
	return object != core.Null && m.Class(class).IsSubtypeOf(m.Class(core.ClassID(in.X)))
}

//go:norace
func (m *Machine) switchTarget(r registers, in *code.Insn) *code.Insn {
	arm := in.Table().Find(r.int(in.B))
	code.Count(&arm.Hits)
	return m.bodyAt(m.Method(r.frame().Method)).At(arm.Target)
}

// tryEnter pushes the frame of a callee that is interpreted and needs no attention. For any other it
// leaves the arguments in Block.Args.
//
//go:norace
//go:nocheckptr
func (m *Machine) tryEnter(t *threads.Thread, r registers, call *code.Call, callee *core.Method) (entered bool) {
	to := registers(core.AddrOf(&t.Args) - FrameHeaderSize)
	if callee.Body.Load() != 0 && callee.Entry.Load() == 0 && callee.Replacement.Get() == nil {
		body := m.bodyAt(callee)
		size := FrameSize(body)
		if frame := r - registers(size); body.Fuel >= CallFuel && uint64(frame) >= t.Guard.Load() {
			body.Fuel -= CallFuel
			body.Calls++
			f := frame.frame()
			f.Type, f.Size, f.Method, f.Locks, f.pc = Interpreted, size, callee.ID(), LocksHeld(t), m.Addr(body.Insns.Start)
			t.SP, to, entered = core.Addr(frame), frame, true
		}
	}
	args := call.Args.All()
	for i, reg := range args {
		*to.at(code.Reg(i)) = *r.at(reg)
	}
	if call.Appendix != 0 {
		to.set32(code.Reg(len(args)), uint32(m.Root(call.Appendix)))
	}
	return entered
}
