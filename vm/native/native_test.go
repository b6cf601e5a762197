package native

import (
	"errors"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft-jvm/weft/core"
)

// fixture makes the records of methods of a class named C, with no loader.
type fixture struct {
	*Registry
	class *core.Class
}

func newFixture(t testing.TB, define func(*Class)) fixture {
	arena, err := core.NewArena(1 << 20)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, arena.Close()) })
	f := fixture{NewRegistry(&Parts{Arena: arena}), core.New[core.Class](arena)}
	f.class.Name.Set(f.symbol("C"))
	definer, pkg := core.New[core.ClassLoader](arena), core.New[core.Package](arena)
	definer.Builtin = true
	definer.Unnamed.Loader.Set(definer)
	pkg.Module.Set(&definer.Unnamed)
	f.class.Package.Set(pkg)
	f.Class("C", define)
	return f
}

func (f fixture) symbol(text string) *core.Symbol {
	header := core.SizeOf[core.Symbol]()
	start := f.Arena.Allocate(header + len(text))
	copy(core.SliceAt[byte](start+core.Addr(header), len(text)), text)
	symbol := core.At[core.Symbol](start)
	symbol.Len = uint32(len(text))
	return symbol
}

func (f fixture) method(access core.Access, name, descriptor string) *core.Method {
	m := core.New[core.Method](f.Arena)
	m.Class.Set(f.class)
	m.Name.Set(f.symbol(name))
	m.Descriptor.Set(f.symbol(descriptor))
	m.Access, m.Result = access, core.KindOf(core.ResultOf(descriptor)[0])
	return m
}

const staticNative = core.AccStatic | core.AccNative

func TestArgumentsArriveInTheirGoTypes(t *testing.T) {
	var got []any
	f := newFixture(t, func(c *Class) {
		Proc11(c, "all", func(_ Env, this core.Handle, z bool, b int8, ch uint16, s int16, i int32, j int64, fl float32, d float64, a core.Addr, class *core.Class) error {
			this.Set(this.Ref() + 1)
			got = []any{z, b, ch, s, i, j, fl, d, a, class}
			return nil
		})
	})
	frame := []core.Slot{
		core.RefSlot(7), 1, core.IntSlot(-2), 0xffff, core.IntSlot(-3), core.IntSlot(-4), core.LongSlot(math.MinInt64), 99,
		core.FloatSlot(1.5), core.DoubleSlot(-2.5), 99, 1 << 40, 99, core.RefSlot(core.Null),
	}
	_, err := f.Find(f.method(core.AccNative, "all", "(ZBCSIJFDJLjava/lang/Class;)V"))(nil, frame)
	require.NoError(t, err)
	assert.Equal(t, []any{true, int8(-2), uint16(0xffff), int16(-3), int32(-4), int64(math.MinInt64), float32(1.5), -2.5, core.Addr(1 << 40), (*core.Class)(nil)}, got)
	assert.Equal(t, core.Ref(8), frame[0].Ref(), "a handle is the frame's own slot")
}

func same[T Param](_ Env, v T) (T, error) { return v, nil }

func TestResultsAreWellFormedSlots(t *testing.T) {
	f := newFixture(t, func(c *Class) {
		Func1(c, "same", same[bool])
		Func1(c, "same", same[int8])
		Func1(c, "same", same[uint16])
		Func1(c, "same", same[int16])
		Func1(c, "same", same[int32])
		Func1(c, "same", same[int64])
		Func1(c, "same", same[float32])
		Func1(c, "same", same[core.Handle])
	})
	for descriptor, value := range map[string]core.Slot{
		"(Z)Z": 1, "(B)B": core.IntSlot(-1), "(C)C": 0xffff, "(S)S": core.IntSlot(-1), "(I)I": core.IntSlot(-1),
		"(J)J": core.LongSlot(-1), "(F)F": core.FloatSlot(-1), "([I)LC;": core.RefSlot(math.MaxUint32),
	} {
		body, frame := f.Find(f.method(staticNative, "same", descriptor)), []core.Slot{value, 0}
		result, err := body(nil, frame)
		require.NoError(t, err, descriptor)
		assert.Equal(t, value, result, descriptor)
		assert.Zero(t, testing.AllocsPerRun(10, func() { _, _ = body(nil, frame) }), descriptor)
	}
}

func TestDisagreementFailsLoudly(t *testing.T) {
	f := newFixture(t, func(c *Class) {
		Func1(c, "same", same[int32])
		Func1(c, "exact(Ljava/lang/String;)LC;", same[core.Handle])
	})
	for _, m := range []*core.Method{
		f.method(staticNative, "same", "(J)I"), f.method(staticNative, "same", "(I)J"), f.method(staticNative, "same", "(I)V"),
		f.method(staticNative, "same", "()I"), f.method(staticNative, "same", "(II)I"), f.method(core.AccNative, "same", "(I)I"),
	} {
		_, err := f.Find(m)(nil, nil)
		exception, _ := errors.AsType[*core.Exception](err)
		require.NotNil(t, exception, m)
		assert.Equal(t, core.UnsatisfiedLinkError, exception.Class)
		assert.Contains(t, exception.Message, m.String())
	}
	assert.Nil(t, f.Find(f.method(core.AccStatic, "same", "(J)J")), "an overload with bytecode runs it")
	assert.Nil(t, f.Find(f.method(staticNative, "sam", "(I)I")))
	assert.Nil(t, f.Find(f.method(staticNative, "exact", "([B)LC;")))
}

func TestAreasShareAClassThatIsDefinedOnceAndLate(t *testing.T) {
	definitions := 0
	f := newFixture(t, func(c *Class) { definitions++; c.Nothing("first") })
	f.Class("C", func(c *Class) { c.Constant("second", 2) })
	assert.Zero(t, definitions)
	assert.NotNil(t, f.Find(f.method(staticNative, "first", "()V")))
	assert.NotNil(t, f.Find(f.method(staticNative, "second", "()I")))
	assert.Equal(t, 1, definitions)
}

func TestNamesakeInAnotherLoaderIsNotBound(t *testing.T) {
	f := newFixture(t, func(c *Class) { c.Nothing("first") })
	f.class.Loader().Builtin = false
	assert.Nil(t, f.Find(f.method(staticNative, "first", "()V")))
}

func BenchmarkCall(b *testing.B) {
	f := newFixture(b, func(c *Class) {
		Func3(c, "add", func(_ Env, _ core.Handle, x int64, y int32) (int64, error) { return x + int64(y), nil })
	})
	body, frame := f.Find(f.method(core.AccNative, "add", "(JI)J")), make([]core.Slot, 4)
	for b.Loop() {
		_, _ = body(nil, frame)
	}
}
