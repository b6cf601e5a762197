package core

import (
	"slices"

	"golang.org/x/sys/unix"
)

// Anchor names a record from which a package finds all that it keeps in the arena.
type Anchor uint8

// The anchors.
const (
	LoaderAnchor Anchor = iota
	CompilerAnchor
	anchorCount
)

// Anchored returns an anchor's record, which is zero unless an earlier process has filled it. It is
// called while a VM is assembled.
func Anchored[T any](a *Arena, anchor Anchor) *T {
	place := &a.header.anchors[anchor]
	if *place == 0 {
		*place = OffsetOf(New[T](a))
	}
	return At[T](a.Addr(*place))
}

// Draft is the arena of a VM that has ended for good, while it is being made fit for another process. That
// one gets the lasting metadata and some code, but no realm, no object and only the roots that are kept.
type Draft struct {
	*Arena
	// CodeUsed is how much of the code cache is kept.
	CodeUsed int

	roots []Root
}

// KeepRoot reserves a root's place, which will hold null at first.
func (d *Draft) KeepRoot(root Root) {
	if root != 0 {
		d.roots = append(d.roots, root)
	}
}

// Seal completes the draft, and returns the bytes for [Arena.Contents] to be filled with.
func (d *Draft) Seal() (metadata, code []byte) {
	slices.Sort(d.roots)
	var free []Root
	next := Root(RootsStart)
	for _, kept := range slices.Compact(d.roots) {
		for ; next < kept; next += rootSize {
			free = append(free, next)
		}
		next += rootSize
	}
	slices.Reverse(free) // the last is used first
	d.header.rootsTop.Store(uint32(next))
	d.header.freeRoots.Fill(d, free)
	return SliceAt[byte](d.Addr(0), d.Used()), SliceAt[byte](d.Addr(CodeStart), d.CodeUsed)
}

// Contents views the start of the metadata and of the code cache of a new arena. Once they have been
// filled from a draft, the caller calls [Arena.Resume].
func (a *Arena) Contents(metadataSize, codeSize int) (metadata, code []byte) {
	return a.aboutToFill(0, metadataSize), a.aboutToFill(CodeStart, codeSize)
}

// aboutToFill asks for huge pages, of which one costs as much as some 30 small ones.
func (a *Arena) aboutToFill(start Offset, size int) []byte {
	const hugePage, worthwhile = 2 << 20, 256 << 10
	if huge := (size + hugePage - worthwhile) &^ (hugePage - 1); huge > 0 {
		_ = unix.Madvise(SliceAt[byte](a.Addr(start), huge), unix.MADV_HUGEPAGE) // they are only faster
	}
	return SliceAt[byte](a.Addr(start), size)
}

// Resume makes an arena whose contents have been filled ready for use.
func (a *Arena) Resume() { a.freeRoots = slices.Clone(a.header.freeRoots.All()) }
