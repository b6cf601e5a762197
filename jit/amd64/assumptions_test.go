package amd64

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/interp"
	"github.com/weft-jvm/weft/interp/code"
	"github.com/weft-jvm/weft/jit/layout"
)

func newArena(t *testing.T) *core.Arena {
	arena, err := core.NewArena(1 << 20)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, arena.Close()) })
	return arena
}

func TestClassOfNullIsASubtypeOfNothing(t *testing.T) {
	arena := newArena(t)
	arena.NewRoot(1)
	first := arena.Allocate(64)
	for i := range core.SliceAt[byte](first, 64) {
		*core.At[byte](first + core.Addr(i)) = 0xff
	}
	none := arena.Class(0)
	assert.Zero(t, none.Display)
	assert.Zero(t, none.Secondaries.Len)
	assert.Less(t, core.AddrOf(&none.Secondaries.Len), first)
}

// A secondary class has the depth DisplaySize, and code that does not know the depth reads there.
func TestWordAfterTheDisplayIsNoClassID(t *testing.T) {
	assert.Equal(t, layout.ClassSecondaries, layout.ClassDisplay+4*core.DisplaySize)
	arena := newArena(t)
	for _, secondaries := range [][]core.ClassID{nil, {8}} {
		class := core.New[core.Class](arena)
		class.Secondaries.Fill(arena, secondaries)
		next := core.New[core.Class](arena)
		word := *core.At[core.ClassID](core.AddrOf(&class.Display) + 4*core.DisplaySize)
		assert.NotContains(t, []core.ClassID{class.ID(), next.ID()}, word, "with secondaries %v", secondaries)
	}
}

func TestSizesThatTheStubsAssume(t *testing.T) {
	assert.EqualValues(t, SavedSize, core.SizeOf[Saved]())
	assert.EqualValues(t, interp.FrameHeaderSize, core.SizeOf[interp.Frame]())
	assert.Equal(t, core.LockRecordSize, core.SizeOf[core.LockRecord]())
	assert.Equal(t, code.InsnSize, core.SizeOf[code.Insn]())
	assert.Less(t, int(xmm15), len(Saved{}.Regs))
}
