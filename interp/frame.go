package interp

import (
	"iter"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/interp/code"
	"github.com/weft-jvm/weft/threads"
)

// FrameType says what a frame holds after its header.
type FrameType uint32

// The types of frame.
const (
	Entry       FrameType = iota // nothing: Go called Java here
	Interpreted                  // the registers of a method
	Arguments                    // the arguments of a method that is native, or not decoded yet
	Compiled                     // whatever the compiler keeps; see [Compiler]
)

// Frame is the header of a frame. The stack grows down, so the caller's frame follows it in memory.
type Frame struct {
	Type   FrameType
	Size   uint32
	Method core.MethodID
	// Locks is how far the lock stack reached, in bytes, when the method was called.
	Locks uint32
	pc    core.Addr
}

// FrameHeaderSize is the size of a Frame.
const FrameHeaderSize = 24

// FrameSize is the stack that an interpreted activation of a method takes.
func FrameSize(body *code.Body) uint32 { return FrameHeaderSize + 8*body.Registers }

// Top returns a thread's newest frame.
func Top(t *threads.Thread) *Frame { return core.At[Frame](t.SP) }

// LocksHeld is the current extent of the lock stack, in the unit of [Frame.Locks].
func LocksHeld(t *threads.Thread) uint32 { return uint32(t.LockTop - t.LockBase) }

func push(t *threads.Thread, kind FrameType, size uint32, method core.MethodID) *Frame {
	t.SP -= core.Addr(size)
	f := Top(t)
	*f = Frame{Type: kind, Size: size, Method: method, Locks: LocksHeld(t)}
	return f
}

// PushInterpreted adds a frame that stands at an instruction of a decoded method. The caller fills
// its registers, and has checked the stack.
func PushInterpreted(t *threads.Thread, method *core.Method, at code.Index) *Frame {
	body := code.BodyOf(method)
	f := push(t, Interpreted, FrameSize(body), method.ID())
	f.pc = core.AddrOf(body.At(at))
	return f
}

// Pop removes the newest frame.
func Pop(t *threads.Thread) { t.SP += core.Addr(Top(t).Size) }

// Insn is the instruction that an interpreted frame is executing.
func (f *Frame) Insn() *code.Insn { return core.At[code.Insn](f.pc) }

// Slots views the frame's registers or arguments.
func (f *Frame) Slots() []core.Slot {
	return core.SliceAt[core.Slot](core.AddrOf(f)+FrameHeaderSize, int(f.Size-FrameHeaderSize)/8)
}

func (f *Frame) caller() *Frame { return core.At[Frame](core.AddrOf(f) + core.Addr(f.Size)) }

// Complete ends the frame's instruction with a result.
func (f *Frame) Complete(result core.Slot) {
	if in := f.Insn(); in.Kind != core.Void {
		f.Slots()[in.A] = result
	}
	f.pc += code.InsnSize
}

// Activation is a method in progress, whether it has a frame of its own or was inlined.
type Activation struct {
	Method *core.Method
	BCI    int // -1 in a native method
}

// Stack yields a thread's activations, newest first. The thread is the caller, or is stopped.
func (m *Machine) Stack(t *threads.Thread) iter.Seq[Activation] {
	return func(yield func(Activation) bool) {
		for f := Top(t); f != nil && core.AddrOf(f) != t.StackBase; {
			if f.Type == Compiled {
				f = m.compiler.Activations(f, yield)
			} else if f.Type == Entry || yield(m.activation(f)) {
				f = f.caller()
			} else {
				return
			}
		}
	}
}

func (m *Machine) activation(f *Frame) Activation {
	method := m.Method(f.Method)
	if f.Type == Arguments {
		return Activation{method, -1}
	}
	body := code.BodyOf(method)
	return Activation{method, int(body.BCIs.All()[body.IndexOf(f.Insn())])}
}

// VisitFrames gives the collector every reference in a stopped thread's frames.
func (m *Machine) VisitFrames(t *threads.Thread, visit func(*core.Ref)) {
	above := Entry
	for f := Top(t); core.AddrOf(f) != t.StackBase; {
		hasCallee := above != Entry
		switch above = f.Type; f.Type {
		case Compiled:
			f = m.compiler.VisitRoots(f, visit)
			continue
		case Interpreted:
			m.visitRegisters(f, hasCallee, visit)
		case Arguments:
			slots := f.Slots()
			for i, kind := range m.Method(f.Method).Args.All() {
				if kind == core.Reference {
					visit(core.RefIn(&slots[i]))
				}
			}
		case Entry:
		}
		f = f.caller()
	}
}

// visitRegisters clears the operands that a callee has taken over, so that it can let go of them.
func (m *Machine) visitRegisters(f *Frame, hasCallee bool, visit func(*core.Ref)) {
	method, slots := m.Method(f.Method), f.Slots()
	body, flow := code.BodyOf(method), code.FlowOf(m.Arena, method)
	at := body.IndexOf(f.Insn())
	for r := range flow.Roots(at).All() {
		if hasCallee && r >= code.Reg(body.Locals) && !flow.Outlasts(body, at, r) {
			slots[r] = 0
		} else {
			visit(core.RefIn(&slots[r]))
		}
	}
}
