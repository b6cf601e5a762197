package amd64

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/interp"
	"github.com/weft-jvm/weft/jit/layout"
	"github.com/weft-jvm/weft/jit/regalloc"
	"github.com/weft-jvm/weft/jit/ssa"
	"github.com/weft-jvm/weft/jmm/race"
	"github.com/weft-jvm/weft/monitor"
)

// Server handles the exits of compiled code during one [Run].
type Server struct {
	// Serve finds a [Saved] on top of the stack. It returns [Stubs.Continue] or [Stubs.Deliver], or
	// zero to end the Run.
	Serve func() core.Addr
}

// Stubs has the positions, in the code cache, of the routines that all methods share. The one at
// position zero hands a call to Go.
type Stubs struct {
	// Call pops a Saved and calls the address in its First with its arguments; Returned is the return
	// address that it pushes. Resume pops a Saved and returns to the address after it.
	Call, Returned, Resume uint32
	// Continue is Resume from a Server, and Deliver the same for a frame that needs only First.
	Continue, Deliver uint32
	// Invalidated is what Block.Stub points to.
	Invalidated uint32

	leave, lock, unlock, subtype, selectInterface, shade uint32
	routines                                             [ssa.SubroutineCount]uint32
	probes                                               [race.Unlock + 1]uint32

	locks   monitor.Config
	barrier heap.Barrier
}

type stubWriter struct {
	assembler
	entries map[*uint32]label
}

// WriteStubs generates the routines at the start of the code cache, and returns their size.
func WriteStubs(cache []byte, locks monitor.Config, barrier heap.Barrier) (*Stubs, int) {
	s, w := &Stubs{locks: locks, barrier: barrier}, &stubWriter{entries: map[*uint32]label{}}
	w.transitions(s)
	w.begin(&s.lock)
	w.lockObject(locks)
	w.begin(&s.unlock)
	w.unlockObject(locks)
	subtype := w.begin(&s.subtype)
	w.testSubtype()
	w.begin(&s.selectInterface)
	w.searchItable()
	shade := w.begin(&s.shade)
	w.shadeObject()
	w.begin(&s.routines[ssa.CopyArray])
	w.copyArray(subtype, shade, barrier)
	w.begin(&s.routines[ssa.Mismatch])
	w.mismatch()
	for routine, write := range [ssa.SubroutineCount]func(){
		ssa.FindByte:         func() { w.findUnit(byteUnit, true) },
		ssa.FindChar:         func() { w.findUnit(charUnit, true) },
		ssa.FindNegative:     func() { w.findUnit(byteUnit, false) },
		ssa.FindBytes:        func() { w.findString(byteUnit, byteUnit) },
		ssa.FindChars:        func() { w.findString(charUnit, charUnit) },
		ssa.FindBytesInChars: func() { w.findString(charUnit, byteUnit) },
		ssa.CopyMemory:       w.copyMemory, ssa.CopyBytes: w.copyData, ssa.Widen: w.widen, ssa.Narrow: w.narrow,
	} {
		if write != nil {
			w.begin(&s.routines[routine])
			write()
		}
	}
	for p := race.Read; p <= race.Unlock; p++ {
		w.begin(&s.probes[p])
		w.probeStub(p)
	}

	size := w.layOut()
	w.link(cache[:size], 0)
	for position, l := range w.entries {
		*position = uint32(w.position(l))
	}
	return s, size
}

func (w *stubWriter) begin(position *uint32) label {
	w.align(16)
	return w.mark(position)
}

func (w *stubWriter) mark(position *uint32) label {
	w.entries[position] = w.here()
	return w.entries[position]
}

func savedReg(r reg) operand { return at(rsp, interp.FrameHeaderSize+8*int64(r)) }

func (w *stubWriter) transfer(regs regalloc.RegSet, save bool) {
	for r := range xmm15 {
		switch {
		case !regs.Has(r):
		case r >= xmm0 && save:
			w.vector(withF2|opStoreVector, r, savedReg(r))
		case r >= xmm0:
			w.vector(withF2|opLoadVector, r, savedReg(r))
		case save:
			w.store(b64, savedReg(r), r)
		default:
			w.load(b64, r, savedReg(r))
		}
	}
}

func (w *stubWriter) transitions(s *Stubs) {
	var args regalloc.RegSet
	for _, r := range append(Target.GeneralArgs[:len(Target.GeneralArgs):len(Target.GeneralArgs)], Target.FloatingArgs...) {
		args |= 1 << r
	}
	all := Target.General | Target.Floating | 1<<First | 1<<Second
	toGoStack := func() {
		w.store(b64, at(thread, layout.SP), rsp)
		w.load(b64, rsp, at(thread, layout.GoSP))
		w.load(b64, rbp, at(thread, layout.GoBP))
	}
	leave := func(regs regalloc.RegSet, isCall bool) {
		w.aluImm(aluSub, b64, direct(rsp), SavedSize)
		w.transfer(regs, true)
		if !isCall {
			w.zero(rcx)
		}
		w.store(b64, at(rsp, 8), rcx)
		w.loadImm(rax, SavedSize<<32|int64(interp.Compiled))
		w.store(b64, at(rsp, 0), rax)
		toGoStack()
		w.jumpVia(at(thread, layout.GoPC))
	}
	toJavaStack := func(regs regalloc.RegSet) {
		w.store(b64, at(thread, layout.GoSP), rsp)
		w.store(b64, at(thread, layout.GoBP), rbp)
		w.load(b64, rsp, at(thread, layout.SP))
		w.transfer(regs, false)
		w.aluImm(aluAdd, b64, direct(rsp), SavedSize)
	}
	noteGoPC := func() { w.encode(0x8f, b32, 0, at(thread, layout.GoPC)) } // pop

	leave(args, true)

	w.begin(&s.Invalidated)
	w.aluImm(aluSub, b64, at(rsp, 0), siteOffset)
	w.mark(&s.leave)
	leave(all, false)

	w.begin(&s.Call)
	noteGoPC()
	toJavaStack(args | 1<<First | 1<<Second)
	w.callVia(direct(First))
	w.mark(&s.Returned)
	w.store(b64, at(thread, layout.Args), rax)
	toGoStack()
	w.zero(rax)
	w.encode(0xff, b32, 6, at(thread, layout.GoPC)) // push
	w.ret()

	w.begin(&s.Resume)
	noteGoPC()
	w.mark(&s.Continue)
	toJavaStack(all)
	w.ret()

	w.begin(&s.Deliver)
	toJavaStack(1 << First)
	w.ret()
}

// search scans the array whose header is at offset in the class in eax, for an element that begins with
// ecx. It leaves the element's offset in eax with the zero flag set, or clears the flag.
func (w *stubWriter) search(offset int64, stride int32) {
	next, done := w.newLabel(), w.newLabel()
	w.push(rdx)
	w.load(b32, rdx, recordField(rax, offset+layout.ArrayLen))
	w.load(b32, rax, recordField(rax, offset))
	w.aluImm(aluSub, b64, direct(rax), stride)
	w.bind(next)
	w.aluImm(aluAdd, b64, direct(rax), stride)
	w.aluImm(aluSub, b32, direct(rdx), 1)
	w.jump(below, done)
	w.alu(aluCmp, b32, rcx, recordField(rax, 0))
	w.jump(notEqual, next)
	w.bind(done)
	w.pop(rdx)
}

// testSubtype sets the zero flag if the class in eax is a subtype of that in ecx.
func (w *stubWriter) testSubtype() {
	w.aluImm(aluCmp, b8, recordField(rcx, layout.ClassDepth), core.DisplaySize)
	w.skipIf(below, func() {
		w.search(layout.ClassSecondaries, 4)
		w.ret()
	})
	w.push(rdx)
	w.encode(opMovzxb, b32, rdx, recordField(rcx, layout.ClassDepth))
	w.lea(b64, rax, indexed(rax, rdx, 2, 0))
	w.pop(rdx)
	w.alu(aluCmp, b32, rcx, recordField(rax, layout.ClassDisplay))
	w.ret()
}

// searchItable finds, for the class in eax, the itable entry of the interface in ecx, as search does.
func (w *stubWriter) searchItable() {
	w.search(layout.ClassItable, int32(layout.ItableEntrySize))
	w.ret()
}
