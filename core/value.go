package core

import "math"

// Ref is a reference to a Java object: its distance from the heap's base in units of eight bytes.
type Ref uint32

// Null is Java's null. No object lives at the base of the heap.
const Null Ref = 0

// Root names an entry of the root table, through which metadata and compiled code hold an object.
type Root Offset

// Handle is a place that the collector keeps up to date: a root, an argument of a native method
// or one of a thread's local handles. The zero Handle reads as null.
type Handle struct{ place *Ref }

// HandleAt wraps a place that the collector visits.
func HandleAt(place *Ref) Handle { return Handle{place} }

// Ref returns where the object is now.
func (h Handle) Ref() Ref {
	if h.place == nil {
		return Null
	}
	return *h.place
}

// Set makes the handle refer to another object.
func (h Handle) Set(r Ref) { *h.place = r }

// Addr is the address of the place, for C. It is valid as long as the handle is.
func (h Handle) Addr() Addr { return AddrOf(h.place) }

// IsNull reports whether the handle refers to no object.
func (h Handle) IsNull() bool { return h.Ref() == Null }

// Slot returns the reference as an argument or result.
func (h Handle) Slot() Slot { return RefSlot(h.Ref()) }

// Slot holds one Java value. An int, float or reference fills the low half and leaves the high half
// zero; a boolean, byte, char or short is first widened to int. Among arguments and locals a long or
// double takes two slots, as in the class file, and lives in the first.
type Slot uint64

// IntSlot holds an int.
func IntSlot(v int32) Slot { return Slot(uint32(v)) }

// LongSlot holds a long.
func LongSlot(v int64) Slot { return Slot(v) }

// FloatSlot holds a float.
func FloatSlot(v float32) Slot { return Slot(math.Float32bits(v)) }

// DoubleSlot holds a double.
func DoubleSlot(v float64) Slot { return Slot(math.Float64bits(v)) }

// RefSlot holds a reference.
func RefSlot(r Ref) Slot { return Slot(r) }

// BoolSlot holds a boolean.
func BoolSlot(v bool) Slot {
	if v {
		return 1
	}
	return 0
}

// Int reads an int.
func (s Slot) Int() int32 { return int32(s) }

// Long reads a long.
func (s Slot) Long() int64 { return int64(s) }

// Float reads a float.
func (s Slot) Float() float32 { return math.Float32frombits(uint32(s)) }

// Double reads a double.
func (s Slot) Double() float64 { return math.Float64frombits(uint64(s)) }

// Ref reads a reference.
func (s Slot) Ref() Ref { return Ref(s) }

// Bool reads a boolean.
func (s Slot) Bool() bool { return s != 0 }

// Kind is the type of a value, as far as storage and arithmetic care.
type Kind uint8

// The kinds. Boolean to Long have the numbers that the newarray instruction uses.
const (
	Void Kind = iota
	Reference
	_
	_
	Boolean
	Char
	Float
	Double
	Byte
	Short
	Int
	Long
	KindCount
)

var kinds = [KindCount]struct {
	name   string
	letter byte
	shift  uint8
}{
	Void: {"void", 'V', 0}, Reference: {"object", 'L', 2},
	Boolean: {"boolean", 'Z', 0}, Char: {"char", 'C', 1}, Float: {"float", 'F', 2}, Double: {"double", 'D', 3},
	Byte: {"byte", 'B', 0}, Short: {"short", 'S', 1}, Int: {"int", 'I', 2}, Long: {"long", 'J', 3},
}

var kindsByLetter = func() (table [256]Kind) {
	for kind, facts := range kinds {
		if facts.letter != 0 {
			table[facts.letter] = Kind(kind)
		}
	}
	table['['] = Reference
	return table
}()

// KindOf returns the kind of the descriptor that starts with letter.
func KindOf(letter byte) Kind { return kindsByLetter[letter] }

func (k Kind) String() string { return kinds[k].name }

// Letter is the kind's character in descriptors.
func (k Kind) Letter() byte { return kinds[k].letter }

// Shift is the base-two logarithm of [Kind.Size].
func (k Kind) Shift() uint8 { return kinds[k].shift }

// Size is the number of bytes that a field or element takes.
func (k Kind) Size() int { return 1 << kinds[k].shift }

// IsWide reports whether a value takes two slots.
func (k Kind) IsWide() bool { return k == Long || k == Double }

// IsFloating reports whether the kind is float or double.
func (k Kind) IsFloating() bool { return k == Float || k == Double }

// Widened is the kind that a value has on the operand stack.
func (k Kind) Widened() Kind {
	switch k {
	case Boolean, Byte, Char, Short:
		return Int
	default:
		return k
	}
}

// Narrow cuts an int down to the range of a boolean, byte, char or short. Other kinds pass unchanged.
func (k Kind) Narrow(s Slot) Slot {
	switch k {
	case Boolean:
		return s & 1
	case Byte:
		return IntSlot(int32(int8(s)))
	case Char:
		return Slot(uint16(s))
	case Short:
		return IntSlot(int32(int16(s)))
	default:
		return s
	}
}
