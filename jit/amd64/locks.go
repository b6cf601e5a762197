package amd64

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/jit/layout"
	"github.com/weft-jvm/weft/monitor"
)

// The routines of this file are the parts of monitor's fast paths that methods do not have inline.

// monitorWord addresses a word of the monitor whose scaled index is in a register.
func monitorWord(index reg, offset int64) operand {
	return recordField(index, int64(core.MonitorsStart)+offset)
}

func (w *stubWriter) scaleMonitorIndex(mark reg) {
	w.shiftImm(shiftShr, b64, mark, monitor.IndexShift)
	w.shiftImm(shiftShl, b64, mark, monitor.RecordShift)
}

// The registers of the routine that locks. It saves the last two.
const lockedObject, foundMark, wantedMark, lockScratch = rcx, rax, rdx, rbx

// lockWriter writes that routine.
type lockWriter struct {
	*stubWriter
	counter lockCounter
	// declined leaves the routine with the zero flag clear.
	declined label
}

// lockObject locks the object in ecx, and sets the zero flag if it could. It keeps ecx.
func (w *stubWriter) lockObject(locks monitor.Config) {
	l := lockWriter{w, lockCounter{w, locks.Detail == monitor.Acquisitions}, w.newLabel()}
	biased, shared := w.newLabel(), w.newLabel()
	w.push(wantedMark)
	w.push(lockScratch)
	l.counter.start(lockedObject, l.declined)
	w.load(b64, foundMark, objectField(lockedObject, core.MarkOffset))
	if !locks.OmitsRecords() {
		l.needRoom()
	}
	w.testImm(b32, direct(foundMark), heap.BiasedBit)
	w.jump(notEqual, biased)
	l.needRoom()
	l.lockUnbiased(locks, shared)

	w.bind(biased)
	l.takeBias(shared, !locks.OmitsRecords())
	if locks.OmitsRecords() {
		l.leave()
	} else {
		w.jump(notEqual, l.declined)
	}
	w.bind(shared)
	w.zero(foundMark)
	l.record()

	w.bind(l.declined)
	w.test(b64, rsp, direct(rsp))
	l.leave()
}

func (l lockWriter) needRoom() {
	l.load(b64, lockScratch, at(thread, layout.LockTop))
	l.alu(aluCmp, b64, lockScratch, at(thread, layout.LockLimit))
	l.jump(aboveOrEqual, l.declined)
}

func (l lockWriter) leave() {
	l.counter.finish()
	l.pop(lockScratch)
	l.pop(wantedMark)
	l.ret()
}

// record pushes a record whose displaced word is in foundMark, and leaves.
func (l lockWriter) record() {
	const record = lockScratch
	l.load(b64, record, at(thread, layout.LockTop))
	l.counter.count(record)
	l.store(b32, at(record, layout.LockedObject), lockedObject)
	l.store(b64, at(record, layout.Displaced), foundMark)
	l.aluImm(aluAdd, b64, direct(record), core.LockRecordSize)
	l.store(b64, at(thread, layout.LockTop), record)
	l.zero(rax)
	l.leave()
}

// lockUnbiased goes to shared if the thread holds the lock already.
func (l lockWriter) lockUnbiased(locks monitor.Config, shared label) {
	acquire := func(word operand) {
		l.locked(opCmpxchg, b64, word, wantedMark)
		l.jump(notEqual, l.declined)
	}
	l.load(b64, wantedMark, at(thread, layout.OwnerBits))
	l.counter.expect(monitor.Lightweight)
	if !locks.HeavyMonitors {
		l.testImm(b32, direct(foundMark), heap.UnlockedTag)
		l.skipIf(equal, func() {
			acquire(objectField(lockedObject, core.MarkOffset))
			l.record()
		})
	}
	l.alu(aluCmp, b64, foundMark, direct(wantedMark))
	l.jump(equal, shared)
	l.testImm(b32, direct(foundMark), heap.InflatedTag)
	l.jump(equal, l.declined)

	l.counter.expect(monitor.Monitor)
	l.load(b64, lockScratch, direct(foundMark))
	l.scaleMonitorIndex(lockScratch)
	l.load(b64, rax, monitorWord(lockScratch, monitor.OwnerOffset))
	l.alu(aluCmp, b64, rax, direct(wantedMark))
	l.jump(equal, shared)
	l.test(b64, rax, direct(rax))
	l.jump(notEqual, l.declined)
	acquire(monitorWord(lockScratch, monitor.OwnerOffset))
	l.loadImm(foundMark, monitor.OwnsMonitor)
	l.record()
}

// takeBias ends with the flags of the CAS that takes a free bias. If the bias may be the thread's own, which
// methods usually test inline, it goes to isOwn for that.
func (l lockWriter) takeBias(isOwn label, mayBeOwn bool) {
	free := l.newLabel()
	sameOwner := func(as operand) {
		l.load(b64, lockScratch, as)
		l.alu(aluXor, b64, lockScratch, direct(foundMark))
		l.shiftImm(shiftShr, b64, lockScratch, heap.BiasShift)
	}
	l.load(b64, wantedMark, at(thread, layout.Bias))
	l.load(b32, lockScratch, direct(foundMark))
	l.aluImm(aluOr, b64, direct(lockScratch), ^heap.AgeMask)
	l.alu(aluAnd, b64, wantedMark, direct(lockScratch))
	if mayBeOwn {
		l.counter.expect(monitor.OwnBias)
		l.alu(aluCmp, b64, foundMark, direct(wantedMark))
		l.jump(equal, isOwn)
	}
	l.load(b32, lockScratch, objectField(lockedObject, core.ClassOffset))
	l.load(b32, lockScratch, recordField(lockScratch, layout.ClassPrototype))
	l.alu(aluAnd, b32, lockScratch, direct(wantedMark))
	l.testImm(b32, direct(lockScratch), heap.BiasedBit)
	l.jump(equal, l.declined)

	l.counter.expect(monitor.FirstBias)
	l.aluImm(aluCmp, b64, direct(foundMark), 1<<heap.BiasShift)
	l.jump(below, free)
	l.counter.expect(monitor.Rebias)
	sameOwner(direct(wantedMark))
	l.jump(equal, free)
	sameOwner(at(thread, layout.Lapsed))
	l.jump(notEqual, l.declined)
	l.alu(aluCmp, b64, foundMark, at(thread, layout.Lapsed))
	l.jump(aboveOrEqual, l.declined)
	l.aluImm(aluAdd, b64, at(thread, layout.Inherited), 1)
	l.bind(free)
	l.locked(opCmpxchg, b64, objectField(lockedObject, core.MarkOffset), wantedMark)
}

// unlockObject releases the object in eax, which has a record. Unless it sets the zero flag Go must
// finish, with the object still in eax: by waking a successor if rcx is zero, and else by an exit.
func (w *stubWriter) unlockObject(locks monitor.Config) {
	const record, object, displaced = rcx, rdx, rbx
	released, done := w.newLabel(), w.newLabel()
	w.push(object)
	w.push(displaced)
	w.load(b32, object, direct(rax))
	w.load(b64, record, at(thread, layout.LockTop))
	w.aluImm(aluSub, b64, direct(record), core.LockRecordSize)
	w.alu(aluCmp, b32, object, at(record, layout.LockedObject))
	w.jump(notEqual, done) // native code has left a lock of its own
	w.load(b64, displaced, at(record, layout.Displaced))
	w.aluImm(aluCmp, b64, direct(displaced), monitor.OwnsMonitor)
	w.skipIf(notEqual, func() {
		w.store(b64, at(thread, layout.LockTop), record)
		w.load(b64, rax, objectField(object, core.MarkOffset))
		w.scaleMonitorIndex(rax)
		w.zero(displaced)
		w.zero(rcx)
		w.encode(opXchg, b64, displaced, monitorWord(rax, monitor.OwnerOffset))
		w.aluImm(aluCmp, b32, monitorWord(rax, monitor.NeedsWakeOffset), 0)
		w.jump(always, done)
	})
	w.test(b64, displaced, direct(displaced))
	w.jump(equal, released)
	if locks.Detail < monitor.Marks {
		w.load(b64, rax, at(thread, layout.OwnerBits))
		w.locked(opCmpxchg, b64, objectField(object, core.MarkOffset), displaced)
	}
	w.jump(notEqual, done)
	w.bind(released)
	w.store(b64, at(thread, layout.LockTop), record)
	w.bind(done)
	w.load(b32, rax, direct(object))
	w.pop(displaced)
	w.pop(object)
	w.ret()
}
