package ssa

// Op is the operation of a [Value].
type Op uint8

// The operations. Unless a comment says otherwise, Kind is the kind of the operands and of the result.
const (
	Invalid Op = iota

	Const  // the bits in Aux; a Reference is null
	Object // the object in root Aux; its operand is its length if it is an array
	// Virtual is an allocation that has been removed. Only states mention it.
	Virtual
	// Nested stands among a state's locks for one that was not taken, because its operand is locked
	// already at depth Aux.
	Nested
	Param // argument slot Aux
	Phi

	Add
	Sub
	Mul
	Div // an integer divisor has been checked against zero
	Rem
	Neg
	Shl
	Shr
	Ushr
	And
	Or
	Xor
	Convert     // by the bytecode in Aux
	Compare     // lcmp, fcmpl or the like, by the bytecode in Aux
	Reinterpret // the operand's bits as the other kind of that size
	ZeroExtend  // int to long
	MulHigh     // the upper half of a signed long product
	RotateLeft
	ReverseBytes
	BitCount // these three give an int
	LeadingZeros
	TrailingZeros
	Abs
	Sqrt
	Min // of floats or doubles, as Math has them
	Max
	MulAdd // (x, y, z): x*y + z, rounded once
	Round  // to an integral double, in the Rounding in Aux
	Select // (x, y, ifTrue, ifFalse) by Cond

	// Null reads as class id zero and length zero, so these three need no check before them.
	ClassOf
	Length
	ClassWord // the unchanging Access at offset Aux of the record whose id is the operand

	// A memory access has the stored kind in Access and its ordering in Mode. Its operands are the
	// address's, then the values.
	LoadField    // (object), field id in Aux
	StoreField   // (object, value)
	LoadElement  // (array, index)
	StoreElement // (array, index, value)
	LoadUnsafe   // (base or null, long offset)
	StoreUnsafe  // (base, offset, value)
	Exchange     // (base, offset, expected, value): compare and exchange, giving the witness
	CompareAndSet
	GetAndAdd // (base, offset, value)
	GetAndSet
	// ElementAddress is (array, index) as a long, which must not outlive a safepoint. It may replace the
	// array of an access.
	ElementAddress
	LoadRecord  // like ClassWord, for a word that changes
	LoadRoot    // the reference in the root whose offset is the operand
	LoadThread  // the word at offset Aux of the thread block
	StoreThread // (value)
	Fence       // the jmm.Fence in Aux
	Count       // add one to the monitor.Counter whose index is Aux
	KeepAlive   // its operand stays reachable up to here

	Guard // (x, y): deoptimise for the Cause in Aux unless Cond holds
	// LoopEntry ends a preheader until guards have been hoisted, and lends them its state.
	LoopEntry
	Enter // check the stack, and poll
	Poll
	New             // (class id)
	NewArray        // (class id, length), with elements of kind Access
	Lock            // (object); Aux is the index of its monitor.Counter, if acquisitions are counted
	Unlock          // (object): releases the newest lock
	SelectInterface // (class id): the id of what it selects for interface method Aux, or zero
	Runtime         // the Service in Aux, on up to two operands
	Probe           // (object, long offset, tag): the race.Probe in Aux. Its state serves only stack traces
	Call            // method Aux or, if that is zero, the method whose id is the last operand
	Routine         // the Subroutine in Aux
	Vector          // runs Func.Kernels[Aux]

	// One of these ends each block.
	Jump
	If       // (x, y) by Cond: to the first successor if it holds
	Table    // (index): to successor Block.Cases[index]
	Dispatch // after a Call: to the first successor if it returned, and the second if it threw
	Return
	Trap   // deoptimise for the Cause in Aux
	Unwind // leave the method with the pending exception

	opCount
)

type traits uint16

const (
	pure traits = 1 << iota // depends on its operands alone, and cannot fail
	commutative
	removable // may be dropped if its result is unused, though it cannot move freely
	floating  // belongs to no block
	clobbers  // may write any memory
	calls     // leaves no register as it was
)

var ops = [opCount]struct {
	name   string
	traits traits
}{
	Invalid: {"invalid", 0},
	Const:   {"const", pure | floating}, Object: {"object", pure | floating},
	Virtual: {"virtual", floating}, Nested: {"nested", floating},
	Param: {"param", removable}, Phi: {"phi", removable},

	Add: {"add", pure | commutative}, Sub: {"sub", pure}, Mul: {"mul", pure | commutative},
	Div: {"div", removable}, Rem: {"rem", removable}, Neg: {"neg", pure},
	Shl: {"shl", pure}, Shr: {"shr", pure}, Ushr: {"ushr", pure},
	And: {"and", pure | commutative}, Or: {"or", pure | commutative}, Xor: {"xor", pure | commutative},
	Convert: {"convert", pure}, Compare: {"compare", pure}, Reinterpret: {"reinterpret", pure},
	ZeroExtend: {"zeroExtend", pure}, MulHigh: {"mulHigh", pure | commutative}, RotateLeft: {"rotateLeft", pure},
	ReverseBytes: {"reverseBytes", pure}, BitCount: {"bitCount", pure}, LeadingZeros: {"leadingZeros", pure},
	TrailingZeros: {"trailingZeros", pure}, Abs: {"abs", pure}, Sqrt: {"sqrt", pure}, Round: {"round", pure},
	Min: {"min", pure}, Max: {"max", pure}, MulAdd: {"mulAdd", pure}, Select: {"select", pure},

	ClassOf: {"classOf", pure}, Length: {"length", pure}, ClassWord: {"classWord", removable},

	LoadField: {"loadField", removable}, StoreField: {"storeField", 0},
	LoadElement: {"loadElement", removable}, StoreElement: {"storeElement", 0},
	LoadUnsafe: {"loadUnsafe", removable}, StoreUnsafe: {"storeUnsafe", clobbers},
	Exchange: {"exchange", clobbers}, CompareAndSet: {"compareAndSet", clobbers},
	GetAndAdd: {"getAndAdd", clobbers}, GetAndSet: {"getAndSet", clobbers},
	ElementAddress: {"elementAddress", removable}, Vector: {"vector", clobbers | calls},
	LoadRecord: {"loadRecord", removable}, LoadRoot: {"loadRoot", removable},
	LoadThread: {"loadThread", removable}, StoreThread: {"storeThread", 0},
	Fence: {"fence", 0}, Count: {"count", 0}, KeepAlive: {"keepAlive", 0},

	Guard: {"guard", 0}, LoopEntry: {"loopEntry", 0}, Enter: {"enter", 0}, Poll: {"poll", 0},
	New: {"new", 0}, NewArray: {"newArray", 0},
	Lock: {"lock", clobbers}, Unlock: {"unlock", 0},
	SelectInterface: {"selectInterface", removable}, Runtime: {"runtime", clobbers},
	Call: {"call", clobbers | calls}, Routine: {"routine", calls},

	Probe: {"probe", 0},

	Jump: {"jump", 0}, If: {"if", 0}, Table: {"table", 0}, Dispatch: {"dispatch", 0},
	Return: {"return", 0}, Trap: {"trap", 0}, Unwind: {"unwind", 0},
}

func (op Op) String() string { return ops[op].name }

func (op Op) is(t traits) bool { return ops[op].traits&t != 0 }

// IsCommutative reports whether the two operands may change places.
func (op Op) IsCommutative() bool { return op.is(commutative) }

// IsCall reports whether the operation takes its operands, and treats registers, as a call does.
func (op Op) IsCall() bool { return op.is(calls) }

// Cond is a test of two operands. Each differs from its negation in the lowest bit.
type Cond uint8

// The conditions. On floats and doubles only Eq, Ne and the four Float conditions are used; a NaN
// makes Eq, FloatLt and FloatLe false.
const (
	Eq Cond = iota
	Ne
	Lt
	Ge
	Le
	Gt
	Below // unsigned
	AboveOrEq
	BelowOrEq
	Above
	Disjoint // x&y == 0
	Overlaps
	FloatLt
	FloatNotLt
	FloatLe
	FloatNotLe
	Instance // object x is an instance of the class whose id is y
	NotInstance
	Castable // null or an instance
	NotCastable
)

var condNames = [...]string{
	"eq", "ne", "lt", "ge", "le", "gt", "below", "aboveOrEq", "belowOrEq", "above", "disjoint", "overlaps",
	"floatLt", "floatNotLt", "floatLe", "floatNotLe", "instance", "notInstance", "castable", "notCastable",
}

func (c Cond) String() string { return condNames[c] }

// Not returns the negation.
func (c Cond) Not() Cond { return c ^ 1 }

// mirrored is the same test of integers with the operands exchanged.
func (c Cond) mirrored() Cond {
	return [...]Cond{Eq, Ne, Gt, Le, Ge, Lt, Above, BelowOrEq, AboveOrEq, Below, Disjoint, Overlaps}[c]
}

// InHeap, as the Aux of an access by base and offset, says that the base is not null.
const InHeap = 1

// Cause is why compiled code deoptimises.
type Cause int64

// The causes.
const (
	// Unforeseen is a path or a receiver that the profile had not shown. The interpreter will record it.
	Unforeseen Cause = iota
	// Speculation is a guess that no profile records, so its instruction is marked as failed.
	Speculation
	// Gamble is a bolder guess about a loop, whose failure leaves the loop its speculations.
	Gamble
	// LongLoop is a loop with no poll that is about to make too many passes.
	LongLoop
	// Fault is an instruction that throws, which the interpreter will do.
	Fault
	// Rethrow is the pending exception, for the interpreter to find its handler.
	Rethrow
)

// Service is work that compiled code leaves to Go.
type Service int64

// The services.
const (
	FloatRemainder Service = iota
	DoubleRemainder
	RegisterFinalizer
	MultiArray // (class id, dimensions), with the lengths in Block.Args
)

// Subroutine is a piece of generated code that all methods share. It reaches no safepoint.
type Subroutine int64

// The subroutines.
const (
	// CopyArray is System.arraycopy. It gives zero in any case that needs care, and the copy must then be done again.
	CopyArray Subroutine = iota
	// Mismatch takes two (base, offset) pairs and a number of bytes, and gives the distance to the first
	// byte that differs, or that number.
	Mismatch
	// CopyMemory takes the same operands, and copies from the first place to the second.
	CopyMemory
	// FindByte and FindChar take an array, a range of indexes and a value, and give its first index or -1.
	FindByte
	FindChar
	// FindNegative takes a byte array and a range, and gives the index of a negative byte or -1.
	FindNegative
	// These take a text, a range of indexes, a pattern and its length, which is not zero.
	FindBytes
	FindChars
	FindBytesInChars
	// These take a source, an index, a target, an index and a count, which for CopyBytes are longs. Widen turns bytes into chars, and Narrow
	// does the reverse until a char has any bit of a last operand, and gives the number that it has done.
	CopyBytes
	Widen
	Narrow
	SubroutineCount
)

// Rounding is the direction of a Round.
type Rounding int64

// The directions.
const (
	ToNearestEven Rounding = iota
	Down
	Up
)
