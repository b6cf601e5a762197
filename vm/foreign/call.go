package foreign

import "github.com/weft-jvm/weft/core"

// The argument registers of the System V ABI for x86-64.
const (
	IntRegisters   = 6
	FloatRegisters = 8
)

// Result holds the registers in which a C function returns.
type Result struct {
	Ints, Floats [2]uint64
}

// Place is where an argument is passed: an integer register, a floating-point one, or a word of the stack.
type Place uint16

// The first places of the second and third kinds.
const (
	FirstFloat Place = IntRegisters
	FirstStack       = FirstFloat + FloatRegisters
)

// Signature gives out the places of a function's parameters in turn.
type Signature struct {
	ints, floats Place
	StackWords   int
}

// Add returns the place of the next parameter.
func (s *Signature) Add(isFloating bool) Place {
	switch {
	case isFloating && s.floats < FloatRegisters:
		s.floats++
		return FirstFloat + s.floats - 1
	case !isFloating && s.ints < IntRegisters:
		s.ints++
		return s.ints - 1
	default:
		s.StackWords++
		return FirstStack + Place(s.StackWords-1)
	}
}

// Call is a call of a C function. It may be used again, even by a callback of the call in progress: the
// arguments are read before the function starts, and the results are written as it ends.
type Call struct {
	Function  core.Addr
	registers [FirstStack]uint64
	stack     []uint64
	words     int
	Result    Result
	// Errno is what ErrnoAt, unless it is nil, held when the function returned.
	ErrnoAt *int32
	Errno   int32
}

// Begin makes room for the arguments.
func (c *Call) Begin(function core.Addr, stackWords int) {
	if c.Function, c.words = function, stackWords; stackWords > len(c.stack) {
		c.stack = make([]uint64, stackWords)
	}
}

// Set passes an integer, a pointer, or the bits of a float or a double.
func (c *Call) Set(p Place, word uint64) {
	if p < FirstStack {
		c.registers[p] = word
	} else {
		c.stack[p-FirstStack] = word
	}
}

// Frame is a call from C as its callee finds it. It lies on C's stack, and starts with the register save
// area of a variadic function.
type Frame struct {
	Ints   [IntRegisters]uint64
	Floats [FloatRegisters][2]uint64
	// Stack is where the arguments lie that no register holds.
	Stack    core.Addr
	Result   Result
	callback core.Addr //nolint:unused // only the assembly leads to dispatch
}

// Return sets the result, whichever kind of register the caller expects it in.
func (f *Frame) Return(word uint64) { f.Result.Ints[0], f.Result.Floats[0] = word, word }

// After returns the arguments that follow some integers or pointers.
func (f *Frame) After(named int) VaList {
	return VaList{nextInt: uint32(8 * named), nextFloat: intsEnd, stack: f.Stack, registers: core.AddrOf(f)}
}

// VaList is C's va_list.
type VaList struct {
	nextInt, nextFloat uint32 // offsets from registers
	stack, registers   core.Addr
}

const (
	intsEnd   = 8 * IntRegisters
	floatsEnd = intsEnd + 16*FloatRegisters
)

// Int takes an integer or a pointer.
func (v *VaList) Int() uint64 { return v.take(&v.nextInt, 8, intsEnd) }

// Double takes the bits of a double.
func (v *VaList) Double() uint64 { return v.take(&v.nextFloat, 16, floatsEnd) }

func (v *VaList) take(next *uint32, size, end uint32) uint64 {
	if *next < end {
		*next += size
		return *core.At[uint64](v.registers + core.Addr(*next-size))
	}
	v.stack += 8
	return *core.At[uint64](v.stack - 8)
}
