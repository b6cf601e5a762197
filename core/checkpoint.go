package core

import "slices"

// Checkpoint is a copy of an arena's metadata and roots.
type Checkpoint struct {
	arena     *Arena
	metadata  []byte
	roots     []Ref
	freeRoots []Root
	rootsMade int
}

// Checkpoint copies the arena, which has no realm. It replaces any earlier checkpoint. Here and in the methods of the
// result, no other goroutine may be using the arena.
func (a *Arena) Checkpoint() *Checkpoint {
	a.undos, a.canRewind = nil, true
	return &Checkpoint{
		arena: a, metadata: slices.Clone(SliceAt[byte](a.Addr(0), a.Used())), roots: slices.Clone(a.Roots()),
		freeRoots: slices.Clone(a.freeRoots), rootsMade: a.rootsMade,
	}
}

// OnRewind is for Go state that has just come to point into the arena: undo is called if the arena is
// rewound to before now.
func (a *Arena) OnRewind(undo func()) {
	if a.canRewind {
		a.undos = append(a.undos, undo)
	}
}

// RootsMade counts the calls of [Arena.NewRoot]. Metadata comes to hold an object in no other way.
func (a *Arena) RootsMade() int {
	a.rootsLock.Lock()
	defer a.rootsLock.Unlock()
	return a.rootsMade
}

// HasNewRoots reports whether a root has been made since the checkpoint.
func (c *Checkpoint) HasNewRoots() bool { return c.arena.RootsMade() != c.rootsMade }

// RestoreRoots puts back what the roots held, and keeps the metadata. There must be no new roots.
func (c *Checkpoint) RestoreRoots() {
	copy(c.arena.Roots(), c.roots)
	c.arena.freeRoots = append(c.arena.freeRoots[:0], c.freeRoots...)
}

// Rewind puts everything back.
func (c *Checkpoint) Rewind() {
	a := c.arena
	for _, undo := range a.undos {
		undo()
	}
	a.undos, a.rootsMade = nil, c.rootsMade
	clear(a.Roots()[len(c.roots):])
	metadata := SliceAt[byte](a.Addr(0), a.Used())
	clear(metadata[copy(metadata, c.metadata):])
	c.RestoreRoots()
}
