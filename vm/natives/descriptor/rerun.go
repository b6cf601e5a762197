package descriptor

import "slices"

// Open returns the descriptors that are open.
func (tb *Table) Open() (open []*Descriptor) {
	slots := *tb.slots.Load()
	for i := range slots {
		if d := slots[i].Load(); d != nil {
			open = append(open, d)
		}
	}
	return open
}

// Revert closes every descriptor but those that [Table.Open] once returned, and opens again the standard
// streams among these. No thread of the VM may be running.
func (tb *Table) Revert(kept []*Descriptor) {
	slots := *tb.slots.Load()
	for i := range slots {
		if d := slots[i].Load(); d != nil && !slices.Contains(kept, d) {
			_ = d.Close() // whoever wrote to it is gone
		}
	}
	for _, d := range kept {
		if d.borrowed && d.closed.Swap(false) {
			tb.put(d)
		}
	}
}
