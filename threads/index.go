package threads

import "github.com/weft-jvm/weft/core"

// index finds the live threads by id. Ids are consecutive, so their low bits are the hash, and the
// chains run through the threads: adding and removing one costs a few instructions.
type index struct {
	buckets []*Thread
	count   int
}

func (x *index) bucket(id core.ThreadID) **Thread {
	return &x.buckets[int(id)&(len(x.buckets)-1)]
}

func (x *index) find(id core.ThreadID) (t *Thread) {
	if x.count == 0 {
		return nil
	}
	for t = *x.bucket(id); t != nil && t.ID != id; {
		t = t.sameBucket
	}
	return t
}

func (x *index) add(t *Thread) {
	const fewest = 16
	if old := x.buckets; x.count == len(old) {
		x.buckets = make([]*Thread, max(fewest, 2*len(old)))
		for _, chain := range old {
			for chain != nil {
				moved := chain
				chain = chain.sameBucket
				x.link(moved)
			}
		}
	}
	x.link(t)
	x.count++
}

func (x *index) link(t *Thread) {
	head := x.bucket(t.ID)
	t.sameBucket, *head = *head, t
}

func (x *index) remove(t *Thread) {
	link := x.bucket(t.ID)
	for *link != t {
		link = &(*link).sameBucket
	}
	*link, t.sameBucket = t.sameBucket, nil
	x.count--
}
