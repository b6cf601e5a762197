package threads

import (
	"slices"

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

func (s stack) lockBase() core.Addr { return s.home() + core.PageSize - homeLocksSize }

func (s stack) block() *core.Block {
	const cacheLine = 64
	return core.At[core.Block](s.lockBase() - core.Addr(core.AlignUp(core.SizeOf[core.Block](), cacheLine)))
}

// newBlock lays out an empty block, whatever an earlier thread left there.
func (s stack) newBlock() *core.Block {
	b := s.block()
	clear(core.SliceAt[byte](core.AddrOf(b), core.BlockHeaderSize))
	b.SP, b.StackBase, b.StackLimit = core.AddrOf(b), core.AddrOf(b), s.limit()
	b.LockBase, b.LockTop, b.LockLimit = s.lockBase(), s.lockBase(), s.lockLimit()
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
//
// The scheduler's lock guards it.
type stackPool struct {
	sizes    map[int]*stackSupply
	mappings []core.Mapping
}

// stackSupply holds the stacks of one size.
type stackSupply struct {
	freed  []core.Addr
	unused []core.Mapping // what is left of the mappings
	mapped int
}

func roundStackSize(size int) int {
	return core.AlignUp(max(MinStackSize, min(size, MaxStackSize)), 4*core.PageSize)
}

// reserve sees to it that one stack of a rounded size is free, and that there are at least total.
func (p *stackPool) reserve(size, total int) error {
	supply := p.sizes[size]
	if supply == nil {
		supply = new(stackSupply)
		p.sizes[size] = supply
	}
	for span := (stack{size: size}).span(); supply.mapped < total || len(supply.freed)+len(supply.unused) == 0; {
		count := min(max(firstBatch, supply.mapped), maxBatchSize/span)
		mapping, err := core.Map(count * span)
		if err != nil {
			return err
		}
		_ = unix.Madvise(mapping.Bytes(), unix.MADV_NOHUGEPAGE) // which only saves memory
		p.mappings, supply.unused = append(p.mappings, mapping), append(supply.unused, mapping)
		supply.mapped += count
	}
	return nil
}

// take returns a stack that has been reserved.
func (p *stackPool) take(size int) stack {
	s, supply := stack{size: size}, p.sizes[size]
	if last := len(supply.freed) - 1; last >= 0 {
		s.start, supply.freed = supply.freed[last], supply.freed[:last]
		return s
	}
	rest := &supply.unused[0]
	s.start = rest.Start
	if rest.Start, rest.Size = s.end(), rest.Size-s.span(); rest.Size < s.span() {
		supply.unused = supply.unused[1:]
	}
	return s
}

func (p *stackPool) free(s stack) {
	supply := p.sizes[s.size]
	if len(supply.freed) >= keptStacks || s.grewDeep() {
		core.Mapping{Start: s.start, Size: s.span()}.Release()
	}
	supply.freed = append(supply.freed, s.start)
}

func (p *stackPool) close() {
	for _, mapping := range p.mappings {
		_ = mapping.Unmap() // fails only for a range that Map did not return
	}
	p.mappings = nil
	clear(p.sizes)
}
