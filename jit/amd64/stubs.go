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

	leave, lock, unlock, subtype, selectInterface uint32
	routines                                      [ssa.SubroutineCount]uint32
	probes                                        [race.Unlock + 1]uint32

	lockDetail monitor.Detail
}

type stubWriter struct {
	assembler
	entries map[*uint32]label
}

// WriteStubs generates the routines at the start of the code cache, and returns their size.
func WriteStubs(cache []byte, locks monitor.Config) (*Stubs, int) {
	s, w := &Stubs{lockDetail: locks.Detail}, &stubWriter{entries: map[*uint32]label{}}
	w.transitions(s)
	w.begin(&s.lock)
	w.lockObject(locks)
	w.begin(&s.unlock)
	w.unlockObject(locks)
	subtype := w.begin(&s.subtype)
	w.testSubtype()
	w.begin(&s.selectInterface)
	w.searchItable()
	w.begin(&s.routines[ssa.CopyArray])
	w.copyArray(subtype)
	w.begin(&s.routines[ssa.Mismatch])
	w.mismatch()
	w.begin(&s.routines[ssa.FindByte])
	w.findByte(true)
	w.begin(&s.routines[ssa.FindNegative])
	w.findByte(false)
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

// monitorWord addresses a word of the monitor whose scaled index is in a register.
func monitorWord(index reg, offset int64) operand {
	return recordField(index, int64(core.MonitorsStart)+offset)
}

func (w *stubWriter) scaleMonitorIndex(mark reg) {
	w.shiftImm(shiftShr, b64, mark, monitor.IndexShift)
	w.shiftImm(shiftShl, b64, mark, monitor.RecordShift)
}

// ownedMarks is the least biased mark that names a thread.
const ownedMarks = 1 << heap.OwnerShift

// lockObject is the rest of monitor's fast path for the object in ecx. It sets the zero flag if it
// took the lock, and keeps ecx.
func (w *stubWriter) lockObject(locks monitor.Config) {
	const object, mark, wanted, record = rcx, rax, rdx, rbx
	acquired, shared, declined, done := w.newLabel(), w.newLabel(), w.newLabel(), w.newLabel()
	markWord := objectField(object, core.MarkOffset)
	ifTag := func(mask, tag int32, emit func()) {
		w.load(b32, rsi, direct(mark))
		w.aluImm(aluAnd, b32, direct(rsi), mask)
		w.aluImm(aluCmp, b32, direct(rsi), tag)
		w.skipIf(notEqual, emit)
	}
	swap := func(word operand, then label) {
		w.locked(opCmpxchg, b64, word, wanted)
		w.jump(equal, then)
		w.jump(always, declined)
	}
	w.push(wanted)
	w.push(record)
	w.push(rsi)
	counter := lockCounter{w, locks.Detail == monitor.Acquisitions}
	counter.start(object, declined)
	w.load(b64, record, at(thread, layout.LockTop))
	w.alu(aluCmp, b64, record, at(thread, layout.LockLimit))
	w.jump(aboveOrEqual, declined)
	w.load(b64, mark, markWord)
	w.load(b64, wanted, at(thread, layout.OwnerBits))
	counter.expect(monitor.Lightweight)
	if !locks.HeavyMonitors {
		ifTag(heap.StateMask, heap.UnlockedTag, func() { swap(markWord, acquired) })
	}
	w.alu(aluCmp, b64, mark, direct(wanted))
	w.jump(equal, shared)
	ifTag(heap.TagMask, heap.InflatedTag, func() {
		counter.expect(monitor.Monitor)
		w.load(b64, rsi, direct(mark))
		w.scaleMonitorIndex(rsi)
		w.load(b64, rax, monitorWord(rsi, monitor.OwnerOffset))
		w.alu(aluCmp, b64, rax, direct(wanted))
		w.jump(equal, shared)
		w.test(b64, rax, direct(rax))
		w.jump(notEqual, declined)
		w.locked(opCmpxchg, b64, monitorWord(rsi, monitor.OwnerOffset), wanted)
		w.jump(notEqual, declined)
		w.loadImm(mark, monitor.OwnsMonitor)
		w.jump(always, acquired)
	})

	// A bias that is nobody's, or of an earlier epoch.
	w.load(b32, rsi, objectField(object, core.ClassOffset))
	w.alu(aluOr, b64, wanted, recordField(rsi, layout.ClassBiasPattern))
	w.load(b32, rsi, direct(mark))
	w.aluImm(aluAnd, b32, direct(rsi), heap.AgeMask)
	w.alu(aluOr, b64, wanted, direct(rsi))
	w.load(b64, rsi, direct(mark))
	w.alu(aluXor, b64, rsi, direct(wanted))
	counter.sortBias(mark, shared)
	w.testImm(b32, direct(rsi), heap.StateMask)
	w.jump(notEqual, declined)
	w.testImm(b32, direct(rsi), heap.EpochMask)
	w.skipIf(notEqual, func() {
		w.aluImm(aluCmp, b64, direct(mark), ownedMarks)
		w.jump(aboveOrEqual, declined)
	})
	swap(markWord, shared)

	w.bind(declined)
	w.test(b64, rsp, direct(rsp))
	w.jump(always, done)
	w.bind(shared)
	w.zero(mark)
	w.bind(acquired)
	counter.count(record)
	w.pushLockRecord(record, object, mark)
	w.zero(rax)
	w.bind(done)
	counter.finish()
	w.pop(rsi)
	w.pop(record)
	w.pop(wanted)
	w.ret()
}

func (a *assembler) pushLockRecord(record, object, displaced reg) {
	a.store(b32, at(record, layout.LockedObject), object)
	a.store(b64, at(record, layout.Displaced), displaced)
	a.aluImm(aluAdd, b64, direct(record), core.LockRecordSize)
	a.store(b64, at(thread, layout.LockTop), record)
}

// unlockObject releases the lock record at rcx, whose displaced word is not zero. Unless it sets the
// zero flag Go must finish, with the object in eax: by an exit if rcx is as it was, and by waking a
// successor if rcx is zero.
func (w *stubWriter) unlockObject(locks monitor.Config) {
	const record, object, displaced = rcx, rdx, rbx
	done := w.newLabel()
	w.push(object)
	w.push(displaced)
	w.load(b32, object, at(record, layout.LockedObject))
	w.load(b64, displaced, at(record, layout.Displaced))
	w.aluImm(aluCmp, b64, direct(displaced), monitor.OwnsMonitor)
	w.skipIf(equal, func() {
		if locks.Detail >= monitor.Marks {
			w.jump(always, done)
			return
		}
		w.load(b64, rax, at(thread, layout.OwnerBits))
		w.locked(opCmpxchg, b64, objectField(object, core.MarkOffset), displaced)
		w.jump(notEqual, done)
		w.store(b64, at(thread, layout.LockTop), record)
		w.jump(always, done)
	})
	w.store(b64, at(thread, layout.LockTop), record)
	w.load(b64, rax, objectField(object, core.MarkOffset))
	w.scaleMonitorIndex(rax)
	w.zero(displaced)
	w.zero(rcx)
	w.encode(opXchg, b64, displaced, monitorWord(rax, monitor.OwnerOffset))
	w.aluImm(aluCmp, b32, monitorWord(rax, monitor.NeedsWakeOffset), 0)
	w.bind(done)
	w.load(b32, rax, direct(object))
	w.pop(displaced)
	w.pop(object)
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
