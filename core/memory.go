package core

// Memory is the base of a VM's heap, from which everything else in its reservation is found.
// Generated code keeps it in a register.
//
//	origin (aligned to 4 GB)                        origin + 2 GB = Memory
//	| arena | roots | monitors | cards | code | collector | Java heap, up to 32 GB |
//
// The alignment lets a record find the origin from its own address, which is how [Ptr] and
// [Array] work with no base in hand.
type Memory Addr

// Offset is a position below the heap, counted from the origin. Zero means none, and the bytes at
// offset zero always read as zero.
type Offset uint32

// The regions below the heap.
const (
	ArenaSize = 1 << 30

	RootsStart Offset = ArenaSize
	RootsSize         = 64 << 20

	MonitorsStart = RootsStart + RootsSize
	MonitorsSize  = 512 << 20

	CardsStart = MonitorsStart + MonitorsSize
	CardsSize  = MaxHeapSize >> CardShift

	CodeStart = CardsStart + CardsSize
	CodeSize  = 256 << 20

	// CollectorStart is where package heap keeps what its barriers and tracers share.
	CollectorStart = CodeStart + CodeSize
	CollectorSize  = 2 << 20

	// HeapStart is the distance from the origin to the heap.
	HeapStart = 1 << 31
	// MaxHeapSize is as far as a [Ref] reaches.
	MaxHeapSize = 1 << (32 + RefShift)

	originAlignment = 1 << 32
)

// The layout of an object: a mark word, a class id and, in an array, the length.
const (
	RefShift        = 3
	ObjectAlignment = 1 << RefShift

	MarkOffset   = 0
	ClassOffset  = 8
	FieldsOffset = 12
	LengthOffset = 12
	DataOffset   = 16

	// MirroredClassOffset is where a java.lang.Class keeps the id of the class that it stands for.
	MirroredClassOffset = FieldsOffset
)

// After a reference is stored n bytes into the heap, byte n>>CardShift of the card table is set
// to DirtyCard.
const (
	CardShift = 9
	DirtyCard = 1
)

// Addr locates an offset.
func (m Memory) Addr(o Offset) Addr { return Addr(m) - HeapStart + Addr(o) }

// Offset is the inverse of [Memory.Addr].
func (m Memory) Offset(a Addr) Offset { return Offset(a) }

// Object locates an object.
func (m Memory) Object(r Ref) Addr { return Addr(m) + Addr(r)<<RefShift }

// Ref is the inverse of [Memory.Object].
func (m Memory) Ref(object Addr) Ref { return Ref((object - Addr(m)) >> RefShift) }

// ClassIDOf reads an object's class id.
func (m Memory) ClassIDOf(r Ref) ClassID { return *At[ClassID](m.Object(r) + ClassOffset) }

// ClassOf returns an object's class.
func (m Memory) ClassOf(r Ref) *Class { return m.Class(m.ClassIDOf(r)) }

// Length reads an array's length.
func (m Memory) Length(array Ref) int32 { return *At[int32](m.Object(array) + LengthOffset) }

// Mirrored returns the class that a java.lang.Class object stands for.
func (m Memory) Mirrored(mirror Ref) *Class {
	return m.Class(*At[ClassID](m.Object(mirror) + MirroredClassOffset))
}

// Class returns the record of an id other than zero.
func (m Memory) Class(id ClassID) *Class { return At[Class](Addr(m) - HeapStart + Addr(id)) }

// Method returns the record of an id other than zero.
func (m Memory) Method(id MethodID) *Method { return At[Method](Addr(m) - HeapStart + Addr(id)) }

// Field returns the record of an id other than zero.
func (m Memory) Field(id FieldID) *Field { return At[Field](Addr(m) - HeapStart + Addr(id)) }

// Root reads a root; the zero Root reads as null.
func (m Memory) Root(r Root) Ref { return *At[Ref](Addr(m) - HeapStart + Addr(r)) }

// Handle views a root as a handle.
func (m Memory) Handle(r Root) Handle { return HandleAt(At[Ref](m.Addr(Offset(r)))) }

// MemoryOf returns the Memory that holds a record.
func MemoryOf[T any](record *T) Memory { return Memory(originOf(AddrOf(record)) + HeapStart) }

// OffsetOf returns the position of a record, or zero for nil.
func OffsetOf[T any](record *T) Offset { return Offset(AddrOf(record)) }

func originOf(a Addr) Addr { return a &^ (originAlignment - 1) }
