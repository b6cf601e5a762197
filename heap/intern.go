package heap

import (
	"math/bits"
	"sync"

	"github.com/weft-jvm/weft/core"
)

// InternTable is a set of objects, keyed by content, that keeps none of them alive. The caller
// supplies the hash of the content, and a test for it that neither polls nor allocates. Only a
// running Java thread may use the table.
type InternTable struct {
	lock sync.Mutex
	heap *Heap
	// The generations are apart so that a young collection looks only at young entries.
	young, old internSet
	swept      []internEntry
}

// Interned returns the table of interned strings.
func (h *Heap) Interned() *InternTable { return &h.interned }

// Find returns the member with a hash for which equal reports true, or null.
func (t *InternTable) Find(hash uint32, equal func(core.Ref) bool) core.Ref {
	return t.Intern(hash, core.Null, equal)
}

// Intern is like Find, but if there is no such member it adds candidate and returns that.
func (t *InternTable) Intern(hash uint32, candidate core.Ref, equal func(core.Ref) bool) core.Ref {
	t.lock.Lock()
	defer t.lock.Unlock()
	for _, set := range [...]*internSet{&t.old, &t.young} {
		if member := set.find(hash, equal); member != core.Null {
			t.heap.Shade(member)
			return member
		}
	}
	t.add(internEntry{hash, candidate})
	return candidate
}

// Len is the number of members.
func (t *InternTable) Len() int {
	t.lock.Lock()
	defer t.lock.Unlock()
	return t.young.count + t.old.count
}

func (t *InternTable) add(e internEntry) {
	switch {
	case t.heap.isYoung(e.object):
		t.young.add(e)
	case e.object != core.Null:
		t.old.add(e)
	}
}

// sweep follows the young members, and the old ones too if some of those may have moved or died.
func (t *InternTable) sweep(forward func(core.Ref) core.Ref, old bool) {
	t.swept = t.swept[:0]
	for _, e := range t.young.entries {
		if e.object != core.Null {
			t.swept = append(t.swept, internEntry{e.hash, forward(e.object)})
		}
	}
	t.young.reset()
	if old && t.old.forward(forward) {
		t.swept = append(t.swept, t.old.entries...)
		t.old.reset()
	}
	for _, e := range t.swept {
		t.add(e)
	}
}

type internEntry struct {
	hash   uint32
	object core.Ref
}

// internSet is a hash table with linear probing, at most half full.
type internSet struct {
	entries []internEntry
	count   int
}

const smallestInternSet = 1024

// home scatters the hashes, since those of similar strings are close together. It takes the low
// bits of the result, so that refilling a smaller table in order builds no long runs.
func (s *internSet) home(hash uint32) int {
	const goldenRatio = 0x9e3779b97f4a7c15
	return int(uint64(hash)*goldenRatio>>32) & (len(s.entries) - 1)
}

func (s *internSet) after(i int) int { return (i + 1) & (len(s.entries) - 1) }

func (s *internSet) find(hash uint32, equal func(core.Ref) bool) core.Ref {
	if s.count == 0 {
		return core.Null
	}
	for i := s.home(hash); ; i = s.after(i) {
		if e := s.entries[i]; e.object == core.Null || e.hash == hash && equal(e.object) {
			return e.object
		}
	}
}

func (s *internSet) add(e internEntry) {
	if 2*s.count >= len(s.entries) {
		old := s.entries
		*s = internSet{entries: make([]internEntry, max(2*len(old), smallestInternSet))}
		for _, member := range old {
			if member.object != core.Null {
				s.add(member)
			}
		}
	}
	i := s.home(e.hash)
	for s.entries[i].object != core.Null {
		i = s.after(i)
	}
	s.entries[i] = e
	s.count++
}

// forward updates the members in place, and reports whether one has died. That leaves a gap which breaks
// the probing, so the set must then be filled anew.
func (s *internSet) forward(forward func(core.Ref) core.Ref) (anyDied bool) {
	for i := range s.entries {
		if e := &s.entries[i]; e.object != core.Null {
			e.object = forward(e.object)
			anyDied = anyDied || e.object == core.Null
		}
	}
	return anyDied
}

// reset empties the set, and shrinks it to what its last members needed.
func (s *internSet) reset() {
	if needed := max(2<<bits.Len(uint(s.count)), smallestInternSet); needed < len(s.entries) {
		s.entries = make([]internEntry, needed)
	} else {
		clear(s.entries)
	}
	s.count = 0
}
