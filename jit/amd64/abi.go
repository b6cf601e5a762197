// Package amd64 is the compiler's back end for x86-64: the assembler, the generator, the routines that
// all compiled code shares, and the way in from Go.
//
// Registers: r13 is the heap's base, r14 Go's current goroutine, r15 the thread block and rsp the Java
// stack. rax, rcx and xmm15 are scratch within one operation. A call preserves none of the others; it
// takes the callee's id in ecx and gives a result of any kind in rax.
//
// A frame is its slots and then the return address. Every call that can be seen on a stack is followed
// by an eight-byte no-op, the marker, whose last four bytes are the arena offset of its site. When code
// is invalidated, the first four become a call that leaves for Go.
//
// Generated code holds no absolute address, and faults only on raw memory; see [CatchFaults].
package amd64

import (
	"encoding/binary"

	"golang.org/x/sys/cpu"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/interp"
	"github.com/weft-jvm/weft/jit/layout"
	"github.com/weft-jvm/weft/jit/regalloc"
	"github.com/weft-jvm/weft/jit/ssa"
)

const (
	heapBase  = r13
	goroutine = r14
	thread    = r15
)

// The scratch registers carry the operands of a slow path, and the first also its result.
const (
	First  = rax
	Second = rcx
)

// Target describes the machine to the register allocator.
var Target = &regalloc.Target{
	General:      1<<rdx | 1<<rbx | 1<<rbp | 1<<rsi | 1<<rdi | 1<<r8 | 1<<r9 | 1<<r10 | 1<<r11 | 1<<r12,
	Floating:     1<<xmm15 - 1<<xmm0,
	GeneralArgs:  []reg{rdx, rbx, rbp, rsi, rdi, r8, r9, r10},
	FloatingArgs: []reg{xmm0, xmm1, xmm2, xmm3, xmm0 + 4, xmm0 + 5},
	Callee:       rcx,
	Spare:        xmm15,
	Operand:      operandFreedom,
}

// Features lists the instructions that the generator chooses by processor.
func Features() [6]bool {
	return [...]bool{cpu.X86.HasPOPCNT, cpu.X86.HasBMI1, cpu.X86.HasBMI2, cpu.X86.HasSSE41, cpu.X86.HasAVX2, cpu.X86.HasFMA}
}

// Supports reports whether this processor has the instruction for an operation.
func Supports(op ssa.Op) bool {
	switch op {
	case ssa.BitCount:
		return cpu.X86.HasPOPCNT
	case ssa.LeadingZeros, ssa.TrailingZeros:
		return cpu.X86.HasBMI1 && cpu.X86.HasBMI2 // every processor with these has lzcnt too
	case ssa.Round:
		return cpu.X86.HasSSE41
	case ssa.MulAdd:
		return cpu.X86.HasFMA
	case ssa.Vector:
		return cpu.X86.HasAVX2
	default:
		return true
	}
}

// Saved is the frame that compiled code pushes when it leaves for Go. The return address follows it.
// Method is the callee if the code is calling a method that has no compiled code, and then only the
// arguments are saved.
type Saved struct {
	interp.Frame
	Regs [32]core.Slot
}

// SavedSize is the size of a Saved.
const SavedSize = interp.FrameHeaderSize + 32*8

const (
	markerSize = 8
	siteOffset = 4
)

// SiteAt returns the site of a return address in a compiled method.
func SiteAt(returnAddress core.Addr) core.Offset {
	return *core.At[core.Offset](returnAddress + siteOffset)
}

// SetSite fills in the marker at a return address.
func SetSite(returnAddress core.Addr, site core.Offset) {
	binary.LittleEndian.PutUint32(core.SliceAt[byte](returnAddress+siteOffset, 4), uint32(site))
}

// Invalidate makes a frame that returns to an address leave for Go. No thread may be running.
func Invalidate(returnAddress core.Addr) {
	copy(core.SliceAt[byte](returnAddress, siteOffset), []byte{0x41, 0xff, 0x57, byte(layout.Stub)}) // call [r15+Stub]
}

// record addresses an offset below the heap.
func record(offset int64) operand { return at(heapBase, offset-core.HeapStart) }

// recordField addresses a field of the record whose id is in a register.
func recordField(id reg, offset int64) operand {
	return indexed(heapBase, id, 0, offset-core.HeapStart)
}

// objectField addresses a field of the object whose reference is in a register.
func objectField(ref reg, offset int64) operand { return indexed(heapBase, ref, core.RefShift, offset) }

// card addresses the card whose number is in a register.
func card(number reg) operand { return recordField(number, int64(core.CardsStart)) }
