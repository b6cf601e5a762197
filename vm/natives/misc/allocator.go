package misc

import (
	"math/bits"
	"sync"

	"github.com/weft-jvm/weft/core"
)

// allocator is malloc without C. A block follows a header that holds its capacity. Small blocks come
// in four sizes to each doubling, are cut from chunks and wait on a list once freed; a large block is
// a mapping of its own, so freeing it returns its pages. The zero allocator is ready for use.
type allocator struct {
	lock      sync.Mutex
	freed     [sizeClasses]core.Addr // each links to the next through its first word
	next, end core.Addr              // what is left of the newest chunk
	mappings  map[core.Addr]core.Mapping
}

const (
	// headerSize is also the alignment of a block, as with glibc.
	headerSize  = 16
	maxSmall    = 256 << 10
	chunkSize   = 4 << 20
	sizeClasses = 52
	// maxBlock is more than any address space holds, and keeps the arithmetic from overflowing.
	maxBlock = 1 << 56
)

// sizeClass rounds a small size up to a capacity, and numbers the capacities from zero.
func sizeClass(size int) (class, capacity int) {
	units := (max(size, 1) - 1) / headerSize
	shift := max(0, bits.Len(uint(units))-3)
	return 4*shift + units>>shift, (units>>shift + 1) << shift * headerSize
}

func capacityOf(block core.Addr) *int { return core.At[int](block - headerSize) }

// allocate returns a block of at least size bytes, which hold anything, or zero if there is no room.
func (a *allocator) allocate(size int64) core.Addr {
	if size > maxBlock {
		return 0
	}
	a.lock.Lock()
	defer a.lock.Unlock()
	if size > maxSmall {
		mapping := a.addMapping(core.AlignUp(int(size)+headerSize, core.PageSize))
		return newBlock(mapping.Start, mapping.Size-headerSize)
	}
	class, capacity := sizeClass(int(size))
	if block := a.freed[class]; block != 0 {
		a.freed[class] = *core.At[core.Addr](block)
		return block
	}
	span := core.Addr(headerSize + capacity)
	if a.end-a.next < span {
		chunk := a.addMapping(chunkSize)
		if chunk.Start == 0 {
			return 0
		}
		a.next, a.end = chunk.Start, chunk.Start+chunkSize
	}
	a.next += span
	return newBlock(a.next-span, capacity)
}

// newBlock writes a header at start, unless that is zero.
func newBlock(start core.Addr, capacity int) core.Addr {
	if start == 0 {
		return 0
	}
	*capacityOf(start + headerSize) = capacity
	return start + headerSize
}

// addMapping returns the zero Mapping if the kernel refuses.
func (a *allocator) addMapping(size int) core.Mapping {
	mapping, err := core.Map(size)
	if err != nil {
		return core.Mapping{}
	}
	if a.mappings == nil {
		a.mappings = make(map[core.Addr]core.Mapping)
	}
	a.mappings[mapping.Start] = mapping
	return mapping
}

// reallocate moves a block's contents to one of the given size. If that fails, the old block stays.
func (a *allocator) reallocate(block core.Addr, size int64) core.Addr {
	capacity := int64(*capacityOf(block))
	if size <= capacity && size > capacity/2 {
		return block
	}
	moved := a.allocate(size)
	if moved != 0 {
		copy(core.SliceAt[byte](moved, int(size)), core.SliceAt[byte](block, int(capacity)))
		a.free(block)
	}
	return moved
}

func (a *allocator) free(block core.Addr) {
	a.lock.Lock()
	defer a.lock.Unlock()
	if capacity := *capacityOf(block); capacity <= maxSmall {
		class, _ := sizeClass(capacity)
		*core.At[core.Addr](block), a.freed[class] = a.freed[class], block
		return
	}
	_ = a.mappings[block-headerSize].Unmap() // fails only for a range that Map did not return
	delete(a.mappings, block-headerSize)
}

func (a *allocator) close() {
	for _, mapping := range a.mappings {
		_ = mapping.Unmap()
	}
}
