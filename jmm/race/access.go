package race

import "sync/atomic"

// Conflict is an earlier access that the current one races with. The zero Conflict is none.
type Conflict struct {
	Word
	IsWrite bool
}

// Repeats reports whether [Thread.Access] would learn nothing, which spares the caller finding the site.
func (t *Thread) Repeats(p Probe, cell *Cell, tag Tag) bool {
	last := &cell.write
	if p == Read {
		last = &cell.reads[0]
	}
	w := Word(last.Load())
	return t.IsSilent() || w.sameEpoch(Word(t.gauge.Epoch)) && Word(tag)&^w&BytesMask == 0
}

// Access records a Read or a Write, and checks it against the earlier ones. It records first, so that of
// two at the same moment one sees the other.
func (t *Thread) Access(p Probe, cell *Cell, tag Tag) (c Conflict) {
	if t.IsSilent() || t.optimistic && p == Read {
		return c
	}
	if p == Read {
		for i := range cell.reads {
			if read := &cell.reads[i]; t.line.covers(Word(read.Load())) {
				t.record(read, tag)
				break
			}
		}
		return t.check(Word(cell.write.Load()), tag, true)
	}
	c = t.check(t.record(&cell.write, tag), tag, true)
	for i := 0; i < len(cell.reads) && c.Word == 0; i++ {
		c = t.check(Word(cell.reads[i].Load()), tag, false)
	}
	return c
}

// record returns what it replaced. Accesses of one epoch to different bytes add up.
func (t *Thread) record(place *atomic.Uint64, tag Tag) Word {
	old := Word(place.Load())
	if t.line.index == unnumbered {
		return old
	}
	w := t.line.now() | Word(tag)
	if w.sameEpoch(old) {
		w |= old & BytesMask
	}
	return Word(place.Swap(uint64(w)))
}

func (t *Thread) check(earlier Word, tag Tag, isWrite bool) Conflict {
	if t.line.covers(earlier) || earlier&Word(tag)&BytesMask == 0 || t.detector.Overwhelmed() {
		return Conflict{}
	}
	return Conflict{earlier, isWrite}
}
