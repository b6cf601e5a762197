package jni

import (
	"bytes"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/vm/foreign"
)

// HotSpot lends the array itself, and libraries rely on that: they share an array among threads, take no care
// over the mode of the release, and ask for a whole array to use a small part of it. So a large array is lent
// here too. A copy holds up no collection; it is followed by a second, and only what C has changed goes back.

// largestCopied is the size of an array whose copies take some microseconds.
const largestCopied = 16 << 10

func getCritical(r request) (core.Slot, error) {
	data, _, err := r.elements()
	if err != nil {
		return 0, err
	}
	tell(r.pointer(2), false)
	if len(data) > largestCopied && r.Heap.TryPin(r.Thread) {
		return core.Slot(core.AddrOf(&data[0])), nil
	}
	block, err := allocate(2 * len(data))
	if err == nil {
		both := core.SliceAt[byte](block, 2*len(data))
		copy(both[copy(both, data):], data)
	}
	return core.Slot(block), err
}

func releaseCritical(r request) (core.Slot, error) {
	data, size, err := r.elements()
	switch block := r.pointer(2); {
	case err != nil || block == 0:
	case len(data) > 0 && block == core.AddrOf(&data[0]):
		r.Heap.Unpin(r.Thread)
	default:
		both := core.SliceAt[byte](block, 2*len(data))
		storeChanges(data, both[:len(data)], both[len(data):], size)
		foreign.Free(block)
	}
	return 0, err
}

// storeChanges copies to an array the elements, of the given size, in which after differs from before.
func storeChanges(array, after, before []byte, size int) {
	const stride = 256
	for start := 0; start < len(array); start += stride {
		end := min(start+stride, len(array))
		if bytes.Equal(after[start:end], before[start:end]) {
			continue
		}
		for at := start; at < end; at += size {
			if element := after[at : at+size]; !bytes.Equal(element, before[at:at+size]) {
				copy(array[at:], element)
			}
		}
	}
}
