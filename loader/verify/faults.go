package verify

import (
	"fmt"
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/bytecode"
)

// fault is the first line of a VerifyError. HotSpot's two verifiers word most faults differently: the text
// after a bar is that for inferred types. Each text takes as many of the arguments as it has verbs.
type fault string

const (
	badInstruction    fault = "Bad instruction|Illegal instruction found at offset %d"
	badPoolIndex      fault = "Illegal constant pool index %d in class %v|Illegal constant pool index"
	badPoolEntry      fault = "Illegal type at constant pool entry %d in class %v|Illegal type in constant pool"
	badLocalIndex     fault = "Local variable table overflow|Illegal local variable number"
	badLocalType      fault = "Bad local variable type|Register %d contains wrong type"
	unsetLocal        fault = "Bad local variable type|Accessing value from uninitialized register %d"
	badOperand        fault = "Bad type on operand stack|Expecting to find %s on stack"
	badArgument       fault = "Bad type on operand stack|Incompatible argument to function"
	badReceiver       fault = "Bad type on operand stack|Incompatible object argument for function call"
	badFieldAccess    fault = "Bad type on operand stack|Incompatible type for getting or setting field"
	badThrow          fault = "Bad type on operand stack|Can only throw Throwable objects"
	badArray          fault = "Bad type on operand stack in %v|Expecting to find array on stack"
	badSplit          fault = "Bad type on operand stack|Attempt to split long or double on the stack"
	badReturn         fault = "Bad return type|Wrong return type in function"
	missingResult     fault = "Method expects a return value|Wrong return type in function"
	unwantedResult    fault = "Method does not expect a return value|Wrong return type in function"
	underflow         fault = "Operand stack underflow|Unable to pop operand off an empty stack"
	overflow          fault = "Operand stack overflow|Stack size too large"
	fallsOff          fault = "Control flow falls through code end|Falling off the end of the code"
	badTarget         fault = "Expecting a stackmap frame at branch target %d|Illegal target of jump or branch"
	badCatchType      fault = "Catch type is not a subclass of Throwable in exception handler %d|catch_type not a subclass of Throwable"
	unconstructed     fault = "Constructor must call super() or this() before return|Constructor must call super() or this()"
	notUninitialized  fault = "Bad operand type when invoking <init>|Expecting to find unitialized object on stack"
	badSuperCall      fault = "Bad <init> method call|Call to wrong initialization method"
	wrongConstructor  fault = "Call to wrong <init> method|Call to wrong initialization method"
	badProtectedUse   fault = "Bad access to protected data in %v|Bad access to protected data"
	badProtectedNew   fault = "Bad access to protected <init> method|Bad access to protected data"
	badSpecialClass   fault = "Bad invokespecial instruction: current class isn't assignable to reference class.|Illegal use of nonvirtual function call"
	indirectInterface fault = "Bad invokespecial instruction: interface method reference is in an indirect superinterface."
	tooComplex        fault = "Method is too complex to verify"
)

// rejection carries an error from the depths of the verifier to its entry.
type rejection struct{ error }

func (v *verifier) fail(f fault, args ...any) { v.failBecause("", f, args...) }

// failOnType refuses a value of the wrong type.
func (v *verifier) failOnType(found, wanted vtype, f fault, args ...any) {
	v.failBecause(fmt.Sprintf("Type %s is not assignable to %s", v.describe(found), v.describe(wanted)), f, args...)
}

func (v *verifier) failBecause(reason string, f fault, args ...any) {
	text, inferred, differs := strings.Cut(string(f), "|")
	if differs && v.inferring {
		text = inferred
	}
	text = fmt.Sprintf(text, args[:strings.Count(text, "%")]...)
	switch m := v.method; {
	case v.inferring:
		text = fmt.Sprintf("(class: %v, method: %v signature: %v) %s", v.class.Name.Get(), m.Name.Get(), m.Descriptor.Get(), text)
	case v.in == nil:
		text += fmt.Sprintf("\nException Details:\n  Location:\n    %v\n", m)
	default:
		text += fmt.Sprintf("\nException Details:\n  Location:\n    %v @%d: %v\n", m, v.in.bci, bytecode.Op(m.Code.All()[v.in.bci]))
		if reason != "" {
			text += "  Reason:\n    " + reason + "\n"
		}
	}
	v.refused = true
	panic(rejection{core.VerifyError.Errorf("%s", text)})
}

// malformed refuses a table that does not fit the code.
func (v *verifier) malformed(format string, args ...any) {
	v.refused = true
	panic(rejection{core.ClassFormatError.Errorf("%s in method '%v'", fmt.Sprintf(format, args...), v.method)})
}

func (v *verifier) describe(t vtype) string {
	switch t.sort() {
	case reference:
		return "'" + v.nameOf(t) + "'"
	case uninitialized:
		return fmt.Sprint("uninitialized ", t.payload())
	default:
		return sortNames[t.sort()]
	}
}

var sortNames = [...]string{
	top: "top", integer: "integer", float: "float", double: "double", long: "long", null: "null",
	uninitializedThis: "uninitializedThis", reference: "object/array", uninitialized: "unitialized object",
	upperHalf: "the second half of a long or double", returnAddress: "return address",
}
