package threads

import (
	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
)

// A stack of its own costs a waiting thread a page, most of a page table, and misses in the TLB whenever it
// runs. So when there are many threads, a loose one with few frames is stowed: its frames, its block and its
// lock records are copied into an image, and its stack serves the next thread. A thread that has yet to run
// has only an image. No frame holds an address of the stack, and an image is laid out like the middle of one,
//
//	| ... frames | Block, without Args | homeLocks lock records |
//
// so whoever walks or changes a stopped thread need not know.

const (
	// crowd is the number of threads above which copying costs less than the stacks' pages.
	crowd = 128

	// An image is a multiple of imageStep long.
	imageStep    = 256
	largestImage = 16 * imageStep

	// Images are carved from mappings that double in size. The larger ones are worth huge pages.
	firstSlab, largestSlab, hugePage = 64 << 10, 32 << 20, 2 << 20

	headerSize    = core.Addr(core.BlockHeaderSize)
	homeLocksSize = homeLocks * core.LockRecordSize
)

// image is a thread's room in a slab.
type image struct {
	start core.Addr
	size  int32
}

func (im image) end() core.Addr { return im.start + core.Addr(im.size) }

func (im image) block() *core.Block {
	return core.At[core.Block](im.end() - homeLocksSize - headerSize)
}

// imagePool is guarded by the scheduler's lock.
type imagePool struct {
	freed     [largestImage/imageStep + 1][]core.Addr
	next, end core.Addr
	slabs     []core.Mapping
	// outgrown is what the latest thread to outgrow its image needed, up to a limit. New ones start with as much.
	outgrown int
}

// take fails if there is no address space left.
func (p *imagePool) take(size int) (image, error) {
	im := image{size: int32(core.AlignUp(size, imageStep))}
	if freed := &p.freed[im.size/imageStep]; len(*freed) > 0 {
		im.start, *freed = (*freed)[len(*freed)-1], (*freed)[:len(*freed)-1]
		return im, nil
	}
	if p.next+core.Addr(im.size) > p.end {
		slab, err := core.Map(min(firstSlab<<min(2*len(p.slabs), 16), largestSlab))
		if err != nil {
			return image{}, err
		}
		if slab.Size > hugePage {
			_ = unix.Madvise(slab.Bytes(), unix.MADV_HUGEPAGE) // which only saves time
		}
		p.slabs, p.next, p.end = append(p.slabs, slab), slab.Start, slab.Start+core.Addr(slab.Size)
	}
	im.start = p.next
	p.next = im.end()
	return im, nil
}

func (p *imagePool) takeFirst() (image, error) {
	return p.take(max(core.BlockHeaderSize+homeLocksSize, p.outgrown))
}

func (p *imagePool) free(im image) {
	if im.size != 0 {
		p.freed[im.size/imageStep] = append(p.freed[im.size/imageStep], im.start)
	}
}

func (p *imagePool) close() {
	for _, slab := range p.slabs {
		_ = slab.Unmap() // fails only for a range that Map did not return
	}
	*p = imagePool{}
}

// beginStowed lays out a new thread's image, with no frames.
func (t *Thread) beginStowed() {
	t.Block, t.isStowed = t.image.block(), true
	clear(core.SliceAt[byte](core.AddrOf(t.Block), core.BlockHeaderSize))
	t.SP, t.StackBase, t.guard = core.AddrOf(t.Block), core.AddrOf(t.Block), &t.Guard
	t.LockBase, t.LockTop, t.LockLimit = t.image.end()-homeLocksSize, t.image.end()-homeLocksSize, t.image.end()
}

// copyToImage is the first half of stowing, and reports whether the thread is to be stowed. It is moving.
func (t *Thread) copyToImage() bool {
	r, size := t.registry, int(t.StackBase-t.SP+headerSize)+homeLocksSize
	if size > largestImage || t.LockTop-t.LockBase > homeLocksSize || t.movedLocks != nil {
		return false
	}
	if size > int(t.image.size) {
		r.lock.Lock()
		r.images.free(t.image)
		r.images.outgrown = min(size, largestImage/4)
		t.image, _ = r.images.take(size) // without one, the thread keeps its stack
		r.lock.Unlock()
	}
	if t.image.size != 0 {
		t.copyTo(t.image.block(), t.image.end()-homeLocksSize, t.image.end())
	}
	return t.image.size != 0
}

// copyTo copies all that the thread has on its stack, or in its image, but for the guard and the limit.
func (t *Thread) copyTo(to *core.Block, lockBase, lockLimit core.Addr) {
	const afterGuard = 8
	depth, base := t.StackBase-t.SP, core.AddrOf(to)
	move(base-depth, t.SP, depth)
	move(base+afterGuard, t.StackBase+afterGuard, headerSize-afterGuard)
	to.SP, to.StackBase = base-depth, base
	if t.movedLocks == nil {
		move(lockBase, t.LockBase, t.LockTop-t.LockBase)
		to.LockBase, to.LockTop, to.LockLimit = lockBase, lockBase+t.LockTop-t.LockBase, lockLimit
	}
}

// move is not inlined because Go 1.26's compiler panics at such a copy if its size is a constant.
//
//go:noinline
func move(to, from, n core.Addr) {
	copy(core.SliceAt[byte](to, int(n)), core.SliceAt[byte](from, int(n)))
}

// The methods from here to unstow need the scheduler's lock.

// stow is the second half, for a thread that is about to give up its token.
func (t *Thread) stow() {
	t.image.block().Guard.Store(t.Guard.Load())
	t.Block, t.isStowed = t.image.block(), true
	t.guard = &t.Guard
	t.registry.takeStack(t)
}

// takeStack keeps the stack of a token's holder for the next that needs one, while it is in the cache.
func (s *scheduler) takeStack(t *Thread) {
	if k := t.token; k.spare.start == 0 && t.stack.size == s.stackSize {
		k.spare = t.stack
	} else {
		s.stacks.free(t.stack)
	}
	t.stack.start = 0
}

// giveStack finds a stack for a stowed thread that is being granted k. From now on it is polled there.
func (s *scheduler) giveStack(k *token, t *Thread) {
	if k.spare.start == 0 {
		k.spare = s.stacks.take(s.stackSize)
	}
	t.stack, k.spare = k.spare, stack{}
	t.guard = &t.stack.block().Guard
	t.guard.Store(uint64(t.stack.limit()))
}

// unstow moves a thread that is moving to the stack that it has been given.
func (t *Thread) unstow() {
	wasArmed, block := t.PollRequested(), t.stack.block()
	t.copyTo(block, t.stack.lockBase(), t.stack.lockLimit())
	block.StackLimit, t.Block, t.isStowed = t.stack.limit(), block, false
	if wasArmed {
		t.arm()
	}
}

// outlook names the threads that were first in line when a token was granted. Among many threads each has
// left the cache by the time its turn comes, so the holder asks for the next one's memory before it runs.
type outlook struct {
	next, afterNext *Thread
	image           image
}

func (o *outlook) warm() {
	if o.next != nil {
		prefetch(o.next, o.afterNext, core.SizeOf[Thread](), o.image.start, int(o.image.size))
	}
}
