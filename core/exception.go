package core

import (
	"errors"
	"fmt"
)

// A Java exception travels through Go as an error, in one of two forms: an [Exception] that has no
// object yet, or [ErrPending]. Any other error unwinds the thread without running Java handlers.

// ErrPending says that the thread's [Block.Pending] holds a throwable.
var ErrPending = errors.New("a Java exception is pending")

// ExceptionClass is the internal name of a throwable class of the boot loader.
type ExceptionClass string

// The exceptions that the VM itself throws.
const (
	AbstractMethodError            ExceptionClass = "java/lang/AbstractMethodError"
	ArithmeticException            ExceptionClass = "java/lang/ArithmeticException"
	ArrayIndexOutOfBoundsException ExceptionClass = "java/lang/ArrayIndexOutOfBoundsException"
	ArrayStoreException            ExceptionClass = "java/lang/ArrayStoreException"
	BootstrapMethodError           ExceptionClass = "java/lang/BootstrapMethodError"
	ClassCastException             ExceptionClass = "java/lang/ClassCastException"
	ClassCircularityError          ExceptionClass = "java/lang/ClassCircularityError"
	ClassFormatError               ExceptionClass = "java/lang/ClassFormatError"
	ClassNotFoundException         ExceptionClass = "java/lang/ClassNotFoundException"
	CloneNotSupportedException     ExceptionClass = "java/lang/CloneNotSupportedException"
	ExceptionInInitializerError    ExceptionClass = "java/lang/ExceptionInInitializerError"
	IllegalAccessError             ExceptionClass = "java/lang/IllegalAccessError"
	IllegalArgumentException       ExceptionClass = "java/lang/IllegalArgumentException"
	IllegalMonitorStateException   ExceptionClass = "java/lang/IllegalMonitorStateException"
	IllegalStateException          ExceptionClass = "java/lang/IllegalStateException"
	IncompatibleClassChangeError   ExceptionClass = "java/lang/IncompatibleClassChangeError"
	IndexOutOfBoundsException      ExceptionClass = "java/lang/IndexOutOfBoundsException"
	InstantiationError             ExceptionClass = "java/lang/InstantiationError"
	InstantiationException         ExceptionClass = "java/lang/InstantiationException"
	InternalError                  ExceptionClass = "java/lang/InternalError"
	InterruptedException           ExceptionClass = "java/lang/InterruptedException"
	LinkageError                   ExceptionClass = "java/lang/LinkageError"
	NegativeArraySizeException     ExceptionClass = "java/lang/NegativeArraySizeException"
	NoClassDefFoundError           ExceptionClass = "java/lang/NoClassDefFoundError"
	NoSuchFieldError               ExceptionClass = "java/lang/NoSuchFieldError"
	NoSuchMethodError              ExceptionClass = "java/lang/NoSuchMethodError"
	NullPointerException           ExceptionClass = "java/lang/NullPointerException"
	OutOfMemoryError               ExceptionClass = "java/lang/OutOfMemoryError"
	SecurityException              ExceptionClass = "java/lang/SecurityException"
	StackOverflowError             ExceptionClass = "java/lang/StackOverflowError"
	UnsatisfiedLinkError           ExceptionClass = "java/lang/UnsatisfiedLinkError"
	UnsupportedClassVersionError   ExceptionClass = "java/lang/UnsupportedClassVersionError"
	UnsupportedOperationException  ExceptionClass = "java/lang/UnsupportedOperationException"
	VerifyError                    ExceptionClass = "java/lang/VerifyError"
)

// Exception asks for a Java exception. The interpreter constructs it when the error reaches Java code.
type Exception struct {
	Class   ExceptionClass
	Message string // empty for a null message
}

func (e *Exception) Error() string {
	if e.Message == "" {
		return DottedName(string(e.Class))
	}
	return DottedName(string(e.Class)) + ": " + e.Message
}

// New returns an exception with no message.
func (c ExceptionClass) New() error { return &Exception{Class: c} }

// Errorf returns an exception with a formatted message.
func (c ExceptionClass) Errorf(format string, args ...any) error {
	return &Exception{Class: c, Message: fmt.Sprintf(format, args...)}
}

// IsJavaException reports whether Java code can catch err.
func IsJavaException(err error) bool {
	_, requested := errors.AsType[*Exception](err)
	return requested || errors.Is(err, ErrPending)
}
