package core

import "sync/atomic"

// Execution is the state that the interpreter and the compiler keep in a [Method]. A method starts
// with all of it zero.
type Execution struct {
	// Entry is where compiled callers go, counted from CodeStart. Zero is the routine that hands the
	// call to the interpreter.
	Entry atomic.Uint32
	// Body is the Offset of the decoded form, once there is one.
	Body atomic.Uint32
	// Replacement, once the class has been redefined, is the method to which calls are passed on.
	Replacement Ptr[Method]
	// Native is one more than the index of the Go function that implements the method, once bound.
	Native atomic.Uint32
}
