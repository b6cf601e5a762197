package amd64

import (
	"bytes"
	"io"
	"runtime"
	"runtime/pprof"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/atomic"
	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/internal/seeded"
	"github.com/weft-jvm/weft/interp"
	"github.com/weft-jvm/weft/jit/layout"
	"github.com/weft-jvm/weft/jit/ssa"
	"github.com/weft-jvm/weft/monitor"
)

// bench runs generated code on a Java stack, with no VM around it.
type bench struct {
	*core.Arena
	stubs *Stubs
	block *core.Block
	cache []byte
	used  int
}

func newBench(t *testing.T) *bench {
	b := &bench{Arena: newArena(t)}
	b.cache = core.SliceAt[byte](b.Addr(core.CodeStart), 1<<20)
	require.NoError(t, unix.Mprotect(b.cache, unix.PROT_READ|unix.PROT_WRITE|unix.PROT_EXEC))
	b.stubs, b.used = WriteStubs(b.cache, monitor.Config{}, heap.SnapshotBarrier)
	b.Allocate(core.StackReserve)
	b.block = core.New[core.Block](b.Arena)
	b.block.SP = core.AddrOf(b.block)
	return b
}

func (b *bench) address(position uint32) core.Addr {
	return b.Addr(core.CodeStart) + core.Addr(position)
}

func (b *bench) assemble(emit func(*assembler)) uint32 {
	a, start := new(assembler), uint32(b.used)
	emit(a)
	b.used += a.layOut()
	a.link(b.cache[start:b.used], start)
	return start
}

// call runs the code at a position. Whenever that leaves for Go, serve says whether it is to go on.
func (b *bench) call(position uint32, serve func(*Saved) bool, args ...core.Slot) (result core.Slot, returned bool) {
	b.block.SP -= SavedSize
	saved := core.At[Saved](b.block.SP)
	saved.Regs[First] = core.Slot(b.address(position))
	for i, arg := range args {
		saved.Regs[Target.GeneralArgs[i]] = arg
	}
	returned = Run(b.block, b.Memory, b.address(b.stubs.Call), &Server{Serve: func() core.Addr {
		if serve(core.At[Saved](b.block.SP)) {
			return b.address(b.stubs.Continue)
		}
		return 0
	}})
	return b.block.Args[0], returned
}

func TestLeavingSavesEveryRegister(t *testing.T) {
	b := newBench(t)
	var kept []reg
	for r := range xmm15 {
		if (Target.General | Target.Floating | 1<<First | 1<<Second).Has(r) {
			kept = append(kept, r)
		}
	}
	code := b.assemble(func(a *assembler) {
		for _, r := range slices.Backward(kept) {
			if r < xmm0 {
				a.loadImm(r, 1<<40+int64(r))
			} else {
				a.loadImm(rax, 1<<40+int64(r))
				a.encode(opToVector, b64, r, direct(rax))
			}
		}
		a.callStub(b.stubs.leave)
		a.callStub(b.stubs.leave)
		a.ret()
	})
	exits := core.Slot(0)
	result, returned := b.call(code, func(saved *Saved) bool {
		assert.Equal(t, interp.Compiled, saved.Type)
		assert.EqualValues(t, SavedSize, saved.Size)
		assert.Zero(t, saved.Method)
		for _, r := range kept {
			assert.Equal(t, 1<<40+core.Slot(r)+100*exits, saved.Regs[r], "register %d", r)
			saved.Regs[r] += 100
		}
		exits++
		return true
	})
	assert.True(t, returned)
	assert.Equal(t, core.Slot(1<<40+200), result)
	assert.Equal(t, core.AddrOf(b.block), b.block.SP)
}

func TestCallOfUncompiledMethodNamesIt(t *testing.T) {
	b := newBench(t)
	code := b.assemble(func(a *assembler) {
		a.loadImm(Target.Callee, 4242)
		a.callStub(0)
	})
	var seen Saved
	_, returned := b.call(code, func(saved *Saved) bool { seen = *saved; return false }, 7, 8)
	assert.False(t, returned)
	assert.EqualValues(t, 4242, seen.Method)
	assert.Equal(t, []core.Slot{7, 8}, []core.Slot{seen.Regs[Target.GeneralArgs[0]], seen.Regs[Target.GeneralArgs[1]]})
}

//go:noinline
func useStack(depth int) byte {
	var frame [1024]byte
	if frame[depth%len(frame)] = 1; depth > 0 {
		return useStack(depth-1) + frame[0]
	}
	return frame[1]
}

// The loop leaves only when Go asks for its goroutine. Were layout.GoStackGuard wrong, it would either hang
// the first collection or leave on every pass. Meanwhile its goroutine's stack moves, and signals land in it.
func TestLoopYieldsToGo(t *testing.T) {
	b := newBench(t)
	const passes = rbx
	code := b.assemble(func(a *assembler) {
		a.zero(passes)
		top := a.here()
		a.aluImm(aluAdd, b64, direct(passes), 1)
		a.aluImm(aluCmp, b64, at(goroutine, layout.GoStackGuard), 0)
		a.jump(sign^1, top)
		a.callStub(b.stubs.leave)
		a.test(b32, rdx, direct(rdx))
		a.jump(equal, top)
		a.load(b64, rax, direct(passes))
		a.ret()
	})
	require.NoError(t, pprof.StartCPUProfile(io.Discard))
	defer pprof.StopCPUProfile()

	var exits atomic.Int64
	var collected atomic.Bool
	var collector sync.WaitGroup
	collector.Go(func() {
		for collections := 0; collections < 10 || exits.Load() < 20; collections++ {
			runtime.GC()
			runtime.Stack(make([]byte, 1<<16), true)
		}
		collected.Store(true)
	})
	result, returned := b.call(code, func(saved *Saved) bool {
		useStack(int(exits.Inc()%4) * 100)
		saved.Regs[rdx] = core.BoolSlot(collected.Load())
		return true
	}, 0)
	collector.Wait()
	assert.True(t, returned)
	assert.Greater(t, result.Long(), 10*exits.Load())
}

// array lays out an array at a reference, with a class of its own kind.
func (b *bench) array(r core.Ref, class *core.Class, contents []byte) []byte {
	*core.At[core.ClassID](b.Object(r) + core.ClassOffset) = class.ID()
	*core.At[int32](b.Object(r) + core.LengthOffset) = int32(len(contents) >> class.Element.Shift())
	data := core.SliceAt[byte](b.Object(r)+core.DataOffset, len(contents))
	copy(data, contents)
	return data
}

func (b *bench) arrayClass(element core.Kind) *core.Class {
	class := core.New[core.Class](b.Arena)
	class.Element, class.Display[0] = element, class.ID()
	class.Component.Set(core.New[core.Class](b.Arena))
	return class
}

func (b *bench) routine(which ssa.Subroutine, args ...core.Slot) core.Slot {
	result, _ := b.call(b.stubs.routines[which], nil, args...)
	return result
}

func counting(n int, first byte) []byte {
	data := make([]byte, n)
	for i := range data {
		data[i] = first + byte(i%251)
	}
	return data
}

func TestCopyArrayRoutine(t *testing.T) {
	b := newBench(t)
	const source, other, length = 100, 1000, 150
	seeded.Check(t, 3000, func(t *rapid.T) {
		kind := rapid.SampledFrom([]core.Kind{core.Byte, core.Char, core.Int, core.Double, core.Reference}).Draw(t, "kind")
		target, class, size := rapid.SampledFrom([]core.Ref{source, other}).Draw(t, "target"), b.arrayClass(kind), kind.Size()
		positions := rapid.OneOf(rapid.IntRange(0, 40), rapid.IntRange(-1, length+1))
		from, to, n := positions.Draw(t, "from"), positions.Draw(t, "to"), positions.Draw(t, "count")
		original := slices.Clone(b.array(source, class, counting(length*size, 0)))
		got := b.array(target, class, counting(length*size, byte(target-source)))
		want, cards := slices.Clone(got), core.SliceAt[byte](b.Addr(core.CardsStart), 32)
		clear(cards)
		wantCards := make([]byte, len(cards))

		valid := min(from, to, n) >= 0 && max(from, to)+n <= length
		if valid {
			copy(want[to*size:], original[from*size:][:n*size])
		}
		for i := 0; valid && kind == core.Reference && i < n; i++ {
			wantCards[(int(target)<<core.RefShift+core.DataOffset+(to+i)*size)>>core.CardShift] = core.DirtyCard
		}
		copied := b.routine(ssa.CopyArray, source, core.IntSlot(int32(from)), core.RefSlot(target), core.IntSlot(int32(to)), core.IntSlot(int32(n)))
		require.Equal(t, core.BoolSlot(valid), copied)
		require.Equal(t, want, got)
		require.Equal(t, wantCards, cards)
	})

	b.array(source, b.arrayClass(core.Int), counting(8, 0))
	b.array(other, b.arrayClass(core.Float), counting(8, 0))
	for _, pair := range [][2]core.Slot{{source, other}, {0, other}, {source, 0}} {
		assert.Zero(t, b.routine(ssa.CopyArray, pair[0], 0, pair[1], 0, 0))
	}
}

func TestSearchingRoutines(t *testing.T) {
	b := newBench(t)
	const first, second, length = 100, 1000, 100
	class := b.arrayClass(core.Byte)
	seeded.Check(t, 3000, func(t *rapid.T) {
		zeros := b.array(first, class, make([]byte, length))
		data, wanted := b.array(second, class, zeros), rapid.ByteRange(0x80, 0xff).Draw(t, "wanted")
		for _, at := range rapid.SliceOfN(rapid.IntRange(0, length-1), 0, 3).Draw(t, "places") {
			data[at] = wanted
		}
		from := rapid.IntRange(0, length).Draw(t, "from")
		to := rapid.IntRange(from, length).Draw(t, "to")
		index, distance := -1, to-from
		if i := bytes.IndexByte(data[from:to], wanted); i >= 0 {
			index, distance = from+i, i
		}
		require.Equal(t, core.IntSlot(int32(index)), b.routine(ssa.FindByte, second, core.Slot(from), core.Slot(to), core.Slot(wanted)))
		require.Equal(t, core.IntSlot(int32(index)), b.routine(ssa.FindNegative, second, core.Slot(from), core.Slot(to)))
		offset, count := core.Slot(core.DataOffset+from), core.Slot(to-from)
		require.EqualValues(t, distance, b.routine(ssa.Mismatch, first, offset, second, offset, count))
		require.EqualValues(t, distance, b.routine(ssa.Mismatch, first, offset, 0, core.Slot(b.Object(second))+offset, count))
	})
}
