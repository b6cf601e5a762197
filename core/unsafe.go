package core

import "unsafe"

// Addr is an absolute address outside Go's heap.
type Addr uintptr

// At views the memory at a as a T, which must hold no Go pointers.
func At[T any](a Addr) *T { return (*T)(unsafe.Add(nil, a)) }

// AddrOf is the inverse of [At]. p must not point into Go's heap or stacks.
func AddrOf[T any](p *T) Addr { return Addr(unsafe.Pointer(p)) }

// SliceAt views the memory at a as n values of T.
func SliceAt[T any](a Addr, n int) []T { return unsafe.Slice(At[T](a), n) }

// SizeOf is the number of bytes that a T occupies.
func SizeOf[T any]() int { return int(unsafe.Sizeof(*(*T)(nil))) }

func stringAt(a Addr, n int) string { return unsafe.String(At[byte](a), n) }

// RefIn views a slot as the reference that it holds, for the collector to update.
func RefIn(s *Slot) *Ref { return (*Ref)(unsafe.Pointer(s)) }

// BlockHeaderSize is the size of a [Block] without its Args, which come last.
const BlockHeaderSize = int(unsafe.Offsetof(Block{}.Args))
