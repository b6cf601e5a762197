// Package verify proves that a class's code is safe to run, as JVMS 4.9 and 4.10 describe.
//
// One simulation of the instructions serves two drivers. From version 50 on, a single pass checks the code
// against its stack maps. For older classes, and those of version 50 that fail that check, the types are
// inferred by merging frames until nothing changes.
//
// Invariants:
//   - The class has passed the checks of package classfile. Nothing else about it is assumed.
//   - In accepted code each operand has the kind that its instruction needs, and each reference is an instance
//     of the class that its user names. An interface promises nothing, and nor does an array of one.
//   - Types are compared by name. A class is loaded only when two names differ and the answer depends on it.
//   - Memory is bounded, and time is linear in the size of the class. Code that would need more is refused.
package verify

import (
	"errors"
	"sync"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/bytecode"
	"github.com/weft-jvm/weft/loader/classfile"
)

// Host supplies what the verifier needs of the loader.
type Host interface {
	// Load returns the class that a name means to the code of class from.
	Load(from *core.Class, name string) (*core.Class, error)
	// Field and Method return the member that a reference through class c would resolve to, or nil.
	Field(c *core.Class, name, descriptor *core.Symbol) *core.Field
	Method(c *core.Class, name, descriptor *core.Symbol) *core.Method
	// CodeAttributes returns bytes that begin with the attribute table of m's Code attribute.
	CodeAttributes(m *core.Method) []byte
}

// The bounds on one class. A step is the copy or comparison of one type.
const (
	baseSteps    = 1 << 27
	stepsPerByte = 1 << 10
	maxKeptTypes = 1 << 24
)

// verifier keeps its memory from one class to the next.
type verifier struct {
	host      Host
	class     *core.Class
	inferring bool
	// refused tells a fault in the code from an unreadable stack map, and from a class that would not load.
	refused bool
	steps   int
	typeTable

	method *core.Method
	result vtype
	insns  []instruction
	// starts has, for each offset, one more than the index of the instruction that starts there, or zero.
	starts []int32
	// in is the instruction being looked at, if any, and frame the state before it.
	in *instruction
	frame
	// handlersStale is set when the locals have changed since the handlers last saw them.
	handlersStale bool
	// exception is the stack with which a handler begins.
	exception [1]vtype

	// frames holds the declared or inferred frames, and kept the memory of their types.
	frames      []frame
	kept        []vtype
	subroutines map[int]*subroutine
}

// instruction is an instruction and what is known of its place in the method.
type instruction struct {
	bytecode.Instruction
	bci int
	// frame is one more than an index in verifier.frames, or zero.
	frame int32
	// guarded marks the start of a handler's range.
	guarded bool
	// joins marks an instruction whose frame is inferred, and pending one whose frame has changed.
	joins, pending bool
}

var verifiers = sync.Pool{New: func() any { return new(verifier) }}

// Class verifies the methods of c. It returns a VerifyError, a ClassFormatError, or what the host's Load did.
func Class(c *core.Class, host Host) error {
	v := verifiers.Get().(*verifier)
	defer verifiers.Put(v)
	err := v.run(c, host, c.MajorVersion < classfile.Java6)
	if v.refused && c.MajorVersion == classfile.Java6 {
		second := v.run(c, host, true)
		if v.refused { // HotSpot keeps the words of the first refusal
			first, _ := errors.AsType[*core.Exception](err)
			last, _ := errors.AsType[*core.Exception](second)
			last.Message = first.Message
		}
		return second
	}
	return err
}

func (v *verifier) run(c *core.Class, host Host, inferring bool) (err error) {
	defer func() {
		v.host = nil
		v.forgetNames()
		switch thrown := recover().(type) {
		case nil:
		case rejection:
			err = thrown.error
		default:
			panic(thrown)
		}
	}()
	v.host, v.class, v.inferring, v.refused, v.steps = host, c, inferring, false, baseSteps
	v.startNames()
	methods := c.Methods.All()
	for i := range methods {
		if m := &methods[i]; m.Code.Len != 0 {
			v.verifyMethod(m)
		}
	}
	return nil
}

func (v *verifier) verifyMethod(m *core.Method) {
	v.method, v.in = m, nil
	v.steps += stepsPerByte * int(m.Code.Len)
	v.frames, v.kept = v.frames[:0], v.kept[:0]
	v.readInstructions()
	arguments := v.enterMethod()
	if v.inferring {
		v.infer()
	} else {
		v.check(arguments)
	}
}

// enterMethod sets up the first frame, and returns the number of locals that the arguments take.
func (v *verifier) enterMethod() int {
	m := v.method
	v.spend(int(m.MaxLocals))
	v.frame = frame{locals: v.locals[:0], stack: v.stack[:0]}
	if !m.IsStatic() {
		receiver := v.this
		if v.constructing = v.inConstructor() && v.class.Super.Get() != nil; v.constructing {
			receiver = uninitializedThis
		}
		v.locals = append(v.locals, receiver)
	}
	for parameter := range core.Parameters(m.Descriptor.Get().String()) {
		v.locals = appendValue(v.locals, v.typeOf(parameter))
	}
	v.result = v.typeOf(core.ResultOf(m.Descriptor.Get().String()))
	arguments := len(v.locals)
	v.locals = append(v.locals, make([]vtype, int(m.MaxLocals)-arguments)...)
	return arguments
}

func (v *verifier) inConstructor() bool { return v.method.Name.Get().String() == core.ConstructorName }

func (v *verifier) spend(steps int) {
	if v.steps -= steps; v.steps < 0 {
		v.fail(tooComplex)
	}
}

// keep copies types into memory that lasts until the next method.
func (v *verifier) keep(types []vtype) []vtype {
	start := len(v.kept)
	if v.spend(len(types)); start+len(types) > maxKeptTypes {
		v.fail(tooComplex)
	}
	v.kept = append(v.kept, types...)
	return v.kept[start:len(v.kept):len(v.kept)]
}

// zeroed returns n zeros, in the memory of s if they fit.
func zeroed[T any](s []T, n int) []T { return append(s[:0], make([]T, n)...) }
