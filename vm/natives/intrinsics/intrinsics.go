// Package intrinsics gives Go bodies to methods of the JDK that have bytecode too, where the processor or Go's
// library does the work several times as fast.
//
// Invariants:
//   - A body replaces only a method that the JDK marks as an intrinsic candidate, whose caller has checked its
//     arguments.
//   - It gives the bytecode's result, apart from the functions of Math, which the specification leaves free.
//   - One that reads or writes the program's arrays is left out of an observed run, which must see that.
package intrinsics

import "github.com/weft-jvm/weft/vm/native"

// portion is the most bytes that are worked on between two polls.
const portion = 128 << 10

// Register adds the package's bodies.
func Register(r *native.Registry) {
	r.Class("java/lang/Math", bindMath)
	if r.Observer == nil {
		r.Class("java/math/BigInteger", bindBigInteger)
		registerDigests(r)
		registerCiphers(r)
	}
}
