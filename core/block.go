package core

import "sync/atomic"

// ThreadID names a thread for the life of its VM. Ids start at one and are never reused.
type ThreadID uint64

// ArmedGuard is the value of [Block.Guard] while a thread is asked to poll. It is above every stack
// address and negative as a signed number, so that both kinds of test in generated code see it.
const ArmedGuard = ^uint64(0)

// StackReserve is the room below [Block.StackLimit]. It holds the frame that trips the limit, the
// frames that deoptimisation builds and the construction of a StackOverflowError.
const StackReserve = 64 << 10

// MaxArgSlots is the most that a call passes: 255 slots and an appendix.
const MaxArgSlots = 256

// Block is the part of a thread that generated code reads and writes. It lives outside Go's heap,
// between the thread's two stacks:
//
//	| reserve | ... Java stack, growing down | Block | lock stack, growing up ... |
//	          StackLimit             StackBase       LockBase             LockLimit
//
// Others touch only Guard, unless the thread is stopped. While a thread waits, all but Args may be copied
// elsewhere, so nothing keeps a block's address, and only SP and the limits of the stacks point near it.
type Block struct {
	// Guard is StackLimit, or ArmedGuard: one comparison is both the stack check and the poll.
	Guard atomic.Uint64

	// Stub is the address of the routine through which an invalidated compiled frame leaves.
	// A four-byte call must reach it, so it stays within the first 128 bytes.
	Stub Addr

	// The thread allocates from [TLABTop, TLABEnd), which is already zeroed.
	TLABTop, TLABEnd Addr

	// Bias is the mark word of an object that is biased to the thread, with every bit of the age set.
	// It is zero until the thread first takes a bias.
	Bias uint64

	// The records in [LockBase, LockTop) are the locks that the thread holds, oldest first, except for
	// those of biased objects that compiled code holds.
	LockTop, LockLimit, LockBase Addr

	ID ThreadID
	// OwnerBits is ID, shifted to where a mark word holds its owner.
	OwnerBits uint64

	// Current is a copy of the thread's java.lang.Thread, made whenever Go calls Java, and Pending the
	// exception in flight. Both are roots.
	Current, Pending Ref

	// SP is the newest frame whenever the thread is outside the interpreter's loop and compiled
	// code. It equals StackBase when there is none.
	SP, StackLimit, StackBase Addr

	// GoSP, GoBP and GoPC are where generated code comes back to Go.
	GoSP, GoBP, GoPC Addr

	// Lapsed is a biased mark whose owner is known to have given up the biases of all earlier epochs.
	// Inherited counts those of them that this thread has taken.
	Lapsed, Inherited uint64

	// LockCounters is where the core that runs the thread counts acquisitions, if they are observed.
	LockCounters Addr

	// Upcalls counts the calls from Go into Java that are in progress.
	Upcalls uint32
	// Recovering is set while the thread uses its reserve to construct an error.
	Recovering bool

	// Fault is set from a fault in generated code until Go has heard of it.
	Fault Fault

	// Gauge is zero unless races are being detected.
	Gauge Gauge

	// Args carries arguments from a caller to its callee's frame. No safepoint lies in between.
	Args [MaxArgSlots]Slot
}

// Fault is a signal that an access to an address has raised.
type Fault struct {
	Signal  uint32
	Address Addr
}

// Gauge is what generated code needs of the race detector. Package jmm/race has the details.
type Gauge struct {
	// Shadow is where the heap's shadow starts, and Clock where the thread's vector clock does.
	Shadow, Clock Addr
	// Epoch is the thread's current epoch, or zero while only Go may use that.
	Epoch uint64
	// Index finds the rest of the detector's record of the thread.
	Index uint32
}

// LockRecord is one acquisition of an object's lock. Object is a root.
type LockRecord struct {
	Object Ref
	// Site is where the lock was taken. It is written only while acquisitions are observed.
	Site LockSite
	// Displaced says what releasing the record takes: nothing if it is zero, and otherwise giving up an
	// inflated monitor or putting back this mark word. Package monitor has the details.
	Displaced uint64
}

// LockSite is an observer's number for a place at which instances of one class are locked.
type LockSite uint32

// LockRecordSize is the distance between two records on a lock stack.
const LockRecordSize = 16

// Locks views the lock stack.
func (b *Block) Locks() []LockRecord {
	return SliceAt[LockRecord](b.LockBase, int(b.LockTop-b.LockBase)/LockRecordSize)
}

// PollRequested reports whether the thread should answer its mailbox or give up its time slice.
func (b *Block) PollRequested() bool { return b.Guard.Load() == ArmedGuard }
