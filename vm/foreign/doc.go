// Package foreign calls C, and lets C call Go, with no C compiler. It knows nothing of Java.
//
// purego supplies the dynamic loader and, in a build without cgo, the threads that C expects. Its calls and
// callbacks go through reflection and cannot be variadic, so both directions are made here, at the level of
// registers, on the two entries into Go's runtime that purego itself uses.
//
// Invariants:
//   - Nothing happens until the package is first used.
//   - What C can see belongs to the process, so the package has global state: the trampolines, and the set of
//     Go values that C refers to.
//   - C keeps the address of a Go value only between [Share] and [Unshare].
package foreign
