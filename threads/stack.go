package threads

import (
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
)

// Limits on the size of a Java stack. A size outside them is moved to the nearer one.
const (
	MinStackSize = 64 << 10
	MaxStackSize = 1 << 30
)

const (
	defaultStackSize = 1 << 20

	// spareLocks is the number of lock records beyond LockLimit. They serve the construction of a
	// StackOverflowError, which is synchronized.
	spareLocks = 64
	// homeLocks is the number of lock records that share the block's page.
	homeLocks = 8

	// A size's first mapping holds firstBatch stacks, and each later one as many as all before it.
	firstBatch   = 8
	maxBatchSize = 4 << 30

	// A stack that is freed keeps its pages unless it grew past keptDepth or keptStacks are free already.
	keptDepth  = 32 << 10
	keptStacks = 1024
)

// stack is one thread's share of a mapping. The block sits in the home page, with the oldest frames
// below it and the oldest lock records above, so that a shallow thread touches no other page.
//
//	| reserve | Java stack, size bytes | home page | lock stack, size/4 bytes |
type stack struct {
	start core.Addr
	size  int
}

func (s stack) span() int { return core.StackReserve + s.size + core.PageSize + s.size/4 }

func (s stack) limit() core.Addr { return s.start + core.StackReserve }

func (s stack) home() core.Addr { return s.limit() + core.Addr(s.size) }

func (s stack) end() core.Addr { return s.start + core.Addr(s.span()) }

func (s stack) lockLimit() core.Addr { return s.end() - spareLocks*core.LockRecordSize }

// newBlock lays out an empty block, whatever an earlier thread left there.
func (s stack) newBlock() *core.Block {
	const cacheLine = 64
	blockSize := core.Addr(core.AlignUp(core.SizeOf[core.Block](), cacheLine))
	lockBase := s.home() + core.PageSize - homeLocks*core.LockRecordSize
	base := lockBase - blockSize
	b := core.At[core.Block](base)
	clear(core.SliceAt[byte](base, int(core.AddrOf(&b.Args)-base))) // the arguments are written before they are read
	b.SP, b.StackBase, b.StackLimit = base, base, s.limit()
	b.LockBase, b.LockTop, b.LockLimit = lockBase, lockBase, s.lockLimit()
	b.Guard.Store(uint64(b.StackLimit))
	return b
}

// grewDeep looks for traces of frames at keptDepth. Tracking the depth would cost every call a store.
func (s stack) grewDeep() bool {
	const probedWords = 128
	return slices.Max(core.SliceAt[uint64](s.home()-keptDepth, probedWords)) != 0
}

// stackPool carves stacks from a few large mappings, with no guard pages between them: the kernel
// allows a process some 65,000 mappings, and every frame checks its limit anyway.
type stackPool struct {
	lock     sync.Mutex
	sizes    map[int]*stackSupply
	mappings []core.Mapping
}

// stackSupply holds the stacks of one size.
type stackSupply struct {
	freed     []core.Addr
	next, end core.Addr // what is left of the newest mapping
	mapped    int
}

func (p *stackPool) take(size int) (stack, error) {
	s := stack{size: core.AlignUp(max(MinStackSize, min(size, MaxStackSize)), 4*core.PageSize)}
	p.lock.Lock()
	defer p.lock.Unlock()
	supply := p.sizes[s.size]
	if supply == nil {
		supply = new(stackSupply)
		p.sizes[s.size] = supply
	}
	if last := len(supply.freed) - 1; last >= 0 {
		s.start, supply.freed = supply.freed[last], supply.freed[:last]
		return s, nil
	}
	if supply.next == supply.end {
		count := min(max(firstBatch, supply.mapped), maxBatchSize/s.span())
		mapping, err := core.Map(count * s.span())
		if err != nil {
			return stack{}, err
		}
		_ = unix.Madvise(mapping.Bytes(), unix.MADV_NOHUGEPAGE) // which only saves memory
		p.mappings = append(p.mappings, mapping)
		supply.next, supply.end = mapping.Start, mapping.Start+core.Addr(mapping.Size)
		supply.mapped += count
	}
	s.start = supply.next
	supply.next = s.end()
	return s, nil
}

func (p *stackPool) free(s stack) {
	deep := s.grewDeep()
	p.lock.Lock()
	defer p.lock.Unlock()
	supply := p.sizes[s.size]
	if deep || len(supply.freed) >= keptStacks {
		core.Mapping{Start: s.start, Size: s.span()}.Release()
	}
	supply.freed = append(supply.freed, s.start)
}

func (p *stackPool) close() {
	p.lock.Lock()
	defer p.lock.Unlock()
	for _, mapping := range p.mappings {
		_ = mapping.Unmap() // fails only for a range that Map did not return
	}
	p.mappings = nil
	clear(p.sizes)
}
