// Package core is the vocabulary that every other package of weft shares.
//
// A VM owns one address-space reservation, a [Memory]. It holds the metadata arena, the root
// table, the monitors, the card table, the code cache and the Java heap, and Go's collector sees
// none of it.
//
// Invariants:
//   - Nothing in the reservation holds a Go pointer or an absolute address. Records refer to each
//     other by [Offset] and to objects by [Root], so an image of it can be mapped anywhere.
//   - A [Ref] held by Go code is valid until its thread next polls, blocks or allocates. Only a
//     [Handle] or a [Root] lasts longer.
//   - A record never moves, so *Class, *Method, *Field and *Symbol compare by identity.
package core
