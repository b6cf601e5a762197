package code

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft-jvm/weft/core"
	bc "github.com/weft-jvm/weft/core/bytecode"
	"github.com/weft-jvm/weft/internal/seeded"
)

// fixture makes methods of a class that no loader has seen.
type fixture struct {
	*core.Arena
	class *core.Class
}

// The entries of the fixture's constant pool that instructions can name.
const (
	classEntry = 1 + iota
	fieldEntry
	methodEntry
	longEntry
)

const fixtureLocals = 6

func newFixture(t *testing.T) fixture {
	arena, err := core.NewArena(1 << 20)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, arena.Close()) })
	f := fixture{arena, core.New[core.Class](arena)}
	f.class.Name.Set(f.symbol("C"))
	pool, next := f.class.Pool.Make(arena, 9), core.PoolIndex(longEntry+1)
	pool[classEntry].Tag, pool[fieldEntry].Tag, pool[methodEntry].Tag, pool[longEntry].Tag = core.TagClass, core.TagFieldref, core.TagMethodref, core.TagLong
	for i, descriptor := range []string{"I", "(I)LC;"} {
		pool[fieldEntry+i].Second = next
		pool[next].Tag, pool[next].First, pool[next].Second = core.TagNameAndType, next+1, next+1
		pool[next+1].Tag = core.TagUtf8
		pool[next+1].Value.Store(uint64(core.OffsetOf(f.symbol(descriptor))))
		next += 2
	}
	return f
}

func (f fixture) symbol(text string) *core.Symbol {
	header := core.SizeOf[core.Symbol]()
	start := f.Allocate(header + len(text))
	for i := range len(text) {
		*core.At[byte](start + core.Addr(header+i)) = text[i]
	}
	core.At[core.Symbol](start).Len = uint32(len(text))
	return core.At[core.Symbol](start)
}

// method takes operands as opcodes too.
func (f fixture) method(descriptor string, code []Op, handlers ...core.Handler) *core.Method {
	m := core.New[core.Method](f.Arena)
	m.Class.Set(f.class)
	m.Name.Set(f.symbol("m"))
	m.Descriptor.Set(f.symbol(descriptor))
	m.Access, m.Result, m.MaxLocals, m.MaxStack = core.AccStatic, core.KindOf(core.ResultOf(descriptor)[0]), fixtureLocals, 300
	m.Args.Fill(f.Arena, core.AppendArgKinds(nil, descriptor))
	m.Handlers.Fill(f.Arena, handlers)
	bytes := m.Code.Make(f.Arena, len(code))
	for i, op := range code {
		bytes[i] = byte(op)
	}
	return m
}

func (f fixture) decode(t require.TestingT, m *core.Method) *Body {
	body, err := Decode(f.Arena, m, 0)
	require.NoError(t, err)
	return body
}

func TestLoadsAndStoresVanish(t *testing.T) {
	f := newFixture(t)
	body := f.decode(t, f.method("(II)I", []Op{bc.Iload0, bc.Iload1, bc.Imul, bc.Istore2, bc.Iload2, bc.Iconst3, bc.Isub, bc.Ireturn}))
	assert.Equal(t, []Insn{
		{Op: bc.Imul, Kind: core.Int, A: 2, B: 0, C: 1},
		{Op: AddConst, Kind: core.Int, A: fixtureLocals, B: 2, X: -3},
		{Op: bc.Ireturn, B: fixtureLocals},
	}, body.Insns.All())
	assert.Equal(t, []uint16{2, 6, 7}, body.BCIs.All())
}

func TestBrokenCodeIsAVerifyError(t *testing.T) {
	f := newFixture(t)
	for want, code := range map[string][]Op{
		"expected int on the operand stack at offset 1":                     {bc.Fconst0, bc.Ineg, bc.Return},
		"control leaves the code or enters an instruction at offset 0":      {bc.Nop},
		"control leaves the code or enters an instruction at offset 2":      {bc.Iload, 0, bc.Goto, 0xff, 0xff},
		"illegal target of jump or branch at offset 0":                      {bc.Goto, 0, 3},
		"illegal local variable number at offset 0":                         {bc.Iload, fixtureLocals, bc.Return},
		"inconsistent operand stacks meet at offset 1":                      {bc.Iconst0, bc.Goto, 0xff, 0xff},
		"the operand stack does not fit the instruction at offset 1":        {bc.Lconst0, bc.Pop, bc.Return},
		"illegal constant pool index 2 at offset 0":                         {bc.New, 0, fieldEntry, bc.Return},
		"ret without a return address at offset 0":                          {bc.Ret, 0},
		"expected void on the operand stack at offset 1":                    {bc.Iconst0, bc.Ireturn},
		"sipush at offset 0 runs past the end of the code in method C.m()V": {bc.Sipush, 0},
	} {
		_, err := Decode(f.Arena, f.method("()V", code), 0)
		assert.ErrorContains(t, err, "java.lang.VerifyError: "+want)
	}
}

func TestCodeAfterAnAbandonedSubroutineIsNotCopied(t *testing.T) {
	f := newFixture(t)
	for name, m := range map[string]*core.Method{
		"by an exception": f.method("(I)V", []Op{
			bc.Iinc, 0, 1, bc.Jsr, 0, 6, bc.Goto, 0xff, 0xfa,
			bc.Astore1, bc.Iload0, bc.Invokestatic, 0, methodEntry, bc.Pop, bc.Ret, 1,
			bc.Pop, bc.Goto, 0xff, 0xee,
		}, core.Handler{Start: 3, End: 17, Target: 17}),
		"by a jump": f.method("(I)V", []Op{
			bc.Iinc, 0, 1, bc.Jsr, 0, 6, bc.Goto, 0xff, 0xfa,
			bc.Astore1, bc.Iload0, bc.Ifeq, 0xff, 0xf5, bc.Ret, 1,
		}),
		"with the subroutine next to its call": f.method("(I)V", []Op{bc.Iinc, 0, 1, bc.Jsr, 0, 3, bc.Astore1, bc.Goto, 0xff, 0xf9}),
	} {
		insns := slices.Clone(f.decode(t, m).Insns.All())
		assert.Len(t, slices.DeleteFunc(insns, func(in Insn) bool { return in.Op != AddConst }), 1, name)
	}
}

// samples are valid, and are what TestDecodeTakesAnyCode mutates.
var samples = []struct {
	code    []Op
	handler core.Handler
}{
	{ // a loop
		[]Op{bc.Iload0, bc.Ifle, 0, 17, bc.Aload1, bc.Dup, bc.Getfield, 0, fieldEntry, bc.Putfield, 0, fieldEntry, bc.Iinc, 0, 0xff, bc.Goto, 0xff, 0xf1, bc.Return, bc.Athrow},
		core.Handler{Start: 4, End: 12, Target: 19},
	},
	{ // a finally block
		[]Op{bc.Iload0, bc.Invokestatic, 0, methodEntry, bc.Astore1, bc.Jsr, 0, 10, bc.Return, bc.Astore2, bc.Jsr, 0, 5, bc.Aload2, bc.Athrow, bc.Astore3, bc.Ldc2W, 0, longEntry, bc.Pop2, bc.Ret, 3},
		core.Handler{Start: 0, End: 5, Target: 9},
	},
	{ // a switch, and a handler that guards itself
		[]Op{bc.Iload0, bc.Dup, bc.Nop, bc.Lookupswitch, 0, 0, 0, 17, 0, 0, 0, 1, 0, 0, 0, 5, 0, 0, 0, 18, bc.Ineg, bc.Anewarray, 0, classEntry, bc.Monitorexit, bc.Return},
		core.Handler{Start: 21, End: 25, Target: 24},
	},
}

func TestDecodeTakesAnyCode(t *testing.T) {
	f := newFixture(t)
	const descriptor = "(ILC;)V"
	for _, sample := range samples {
		f.decode(t, f.method(descriptor, sample.code, sample.handler))
	}
	bytes := rapid.OneOf(rapid.ByteRange(0, 30), rapid.ByteRange(0xe0, 0xff), rapid.Map(rapid.Uint64(), func(n uint64) byte { return byte(n * 167) }))
	seeded.Check(t, 20000, func(t *rapid.T) {
		sample := rapid.SampledFrom(samples).Draw(t, "sample")
		code, handler := slices.Clone(sample.code), sample.handler
		positions := rapid.Map(rapid.Uint32(), func(n uint32) uint16 { return uint16(int(n) % len(code)) })
		for range rapid.IntRange(0, len(code)).Draw(t, "mutations")/3 + 1 {
			code[positions.Draw(t, "position")] = Op(bytes.Draw(t, "byte"))
		}
		if rapid.Bool().Draw(t, "other handler") {
			handler = core.Handler{Start: positions.Draw(t, "start"), End: positions.Draw(t, "end") + 1, Target: positions.Draw(t, "target")}
		}
		m := f.method(descriptor, code, handler)
		if body, err := Decode(f.Arena, m, 0); err != nil {
			require.ErrorContains(t, err, "java.lang.VerifyError: ")
		} else {
			checkStructure(t, body)
			FlowOf(f.Arena, m)
		}
	})
}

// checkStructure checks what the interpreter relies on instead of bounds checks, and that every cycle polls.
func checkStructure(t *rapid.T, body *Body) {
	const onPath, finished = 1, 2
	state := make([]uint8, body.Insns.Len)
	var visit func(Index)
	visit = func(at Index) {
		require.True(t, at >= 0 && int(at) < len(state), "control leaves the code")
		require.NotEqual(t, uint8(onPath), state[at], "a cycle through %d has no poll", at)
		if state[at] == finished || body.At(at).Op == Loop {
			return
		}
		state[at] = onPath
		body.Successors(at, visit)
		body.handlerEdges(func(from, to Index) {
			if from == at {
				visit(to)
			}
		})
		state[at] = finished
	}
	for at := range Index(len(state)) {
		in, inFrame := body.At(at), func(r Reg) { require.Less(t, uint32(r), body.Registers) }
		if in.Reads(inFrame); in.Writes() {
			inFrame(in.A)
		}
		body.Successors(at, visit)
	}
}

// stackMachine runs bytecodes as the JVMS describes them, on slots. A long is its value and then a gap.
type stackMachine struct {
	code   []Op
	locals []core.Slot
	stack  []cell
}

type cell struct {
	kind  core.Kind
	value core.Slot
}

// shuffles gives the slots that each instruction pops, and their order when it has pushed them again.
var shuffles = map[Op][2]string{
	bc.Pop: {"a", ""}, bc.Pop2: {"ab", ""}, bc.Swap: {"a|b", "ba"},
	bc.Dup: {"a", "aa"}, bc.DupX1: {"a|b", "bab"}, bc.DupX2: {"ab|c", "cabc"},
	bc.Dup2: {"ab", "abab"}, bc.Dup2X1: {"a|bc", "bcabc"}, bc.Dup2X2: {"ab|cd", "cdabcd"},
}

// shuffle does nothing if that would split a long, at the bottom or at the bar.
func (m *stackMachine) shuffle(op Op) {
	before, after := []byte(shuffles[op][0]), shuffles[op][1]
	bar := max(slices.Index(before, '|'), 0)
	bottom := len(m.stack) - int(before[len(before)-1]-'a') - 1
	if bottom < 0 || m.stack[bottom].kind == core.Void || m.stack[bottom+bar].kind == core.Void {
		return
	}
	popped := slices.Clone(m.stack[bottom:])
	m.code, m.stack = append(m.code, op), m.stack[:bottom]
	for _, letter := range after {
		m.stack = append(m.stack, popped[letter-'a'])
	}
}

func (m *stackMachine) push(kind core.Kind, value core.Slot) {
	if m.stack = append(m.stack, cell{kind, value}); kind == core.Long {
		m.stack = append(m.stack, cell{})
	}
}

func (m *stackMachine) pop() cell {
	top := m.stack[len(m.stack)-1]
	if m.stack = m.stack[:len(m.stack)-1]; top.kind == core.Void {
		return m.pop()
	}
	return top
}

func (m *stackMachine) intsOnTop(n int) bool {
	return len(m.stack) >= n && !slices.ContainsFunc(m.stack[len(m.stack)-n:], func(c cell) bool { return c.kind != core.Int })
}

// step runs an instruction if the stack allows it. Locals 0 and 1 are ints, and 2 and 4 longs.
func (m *stackMachine) step(op Op, n Op) {
	local, wide := n%2, 2+n%2*2
	switch {
	case op == bc.Iload:
		m.code = append(m.code, op, local)
		m.push(core.Int, m.locals[local])
	case op == bc.Lload:
		m.code = append(m.code, op, wide)
		m.push(core.Long, m.locals[wide])
	case op == bc.Bipush:
		m.code = append(m.code, op, n)
		m.push(core.Int, core.Slot(n))
	case op == bc.Iinc:
		m.code, m.locals[local] = append(m.code, op, local, 7), core.IntSlot(m.locals[local].Int()+7)
	case op == bc.Goto:
		m.code = append(m.code, op, 0, 3)
	case op == bc.Istore && m.intsOnTop(1):
		m.code, m.locals[local] = append(m.code, op, local), m.pop().value
	case op == bc.Istore && len(m.stack) > 0:
		m.code, m.locals[wide] = append(m.code, bc.Lstore, wide), m.pop().value
	case op == bc.I2l && m.intsOnTop(1):
		m.code = append(m.code, op)
		m.push(core.Long, core.LongSlot(int64(m.pop().value.Int())))
	case op == bc.Isub && m.intsOnTop(2):
		y, x := m.pop(), m.pop()
		m.code = append(m.code, op)
		m.push(core.Int, core.IntSlot(x.value.Int()-y.value.Int()))
	case shuffles[op][0] != "":
		m.shuffle(op)
	}
}

// run executes straight-line register code.
func run(body *Body, locals []core.Slot) []core.Slot {
	r := append(slices.Clone(locals), make([]core.Slot, body.Registers-body.Locals)...)
	for _, in := range body.Insns.All() {
		switch in.Op {
		case Move:
			r[in.A] = r[in.B]
		case Const:
			r[in.A] = in.Bits()
		case AddConst:
			r[in.A] = Evaluate(bc.Iadd, r[in.B], core.IntSlot(in.X))
		case bc.Return:
		default:
			r[in.A] = Evaluate(in.Op, r[in.B], r[in.C])
		}
	}
	return r[:body.Locals]
}

func TestRegisterCodeDoesWhatTheStackCodeDid(t *testing.T) {
	f := newFixture(t)
	ops := []Op{
		bc.Iload, bc.Lload, bc.Bipush, bc.Iload, bc.Iinc, bc.Goto, bc.Istore, bc.Istore, bc.I2l, bc.Isub, bc.Isub,
		bc.Pop, bc.Pop2, bc.Swap, bc.Dup, bc.DupX1, bc.DupX2, bc.Dup2, bc.Dup2X1, bc.Dup2X2,
	}
	seeded.Check(t, 5000, func(t *rapid.T) {
		arguments := []core.Slot{1000, 20000, 3 << 40, 0, 5 << 50, 0}
		m := &stackMachine{locals: slices.Clone(arguments)}
		for _, n := range rapid.SliceOfN(rapid.IntRange(0, 1<<20), 10, 60).Draw(t, "steps") {
			m.step(ops[n%len(ops)], Op(n/len(ops)%100))
		}
		// Each value that is left shows in the locals, should the code end there.
		for range rapid.IntRange(0, len(m.stack)).Draw(t, "stores") {
			m.step(bc.Istore, Op(len(m.stack)%2))
		}
		body := f.decode(t, f.method("(IIJJ)V", append(m.code, bc.Return)))
		require.Equal(t, m.locals, run(body, arguments), "%v", m.code)
	})
}

func TestSwitchFindsItsArm(t *testing.T) {
	f := newFixture(t)
	keys := rapid.OneOf(rapid.Int32Range(-3, 8), rapid.Int32())
	seeded.Check(t, 1000, func(t *rapid.T) {
		present, key := slices.Sorted(slices.Values(rapid.SliceOfDistinct(keys, rapid.ID).Draw(t, "keys"))), keys.Draw(t, "key")
		table := core.New[Table](f.Arena)
		cases, want := table.Cases.Make(f.Arena, len(present)+1), len(present)
		for i, k := range present {
			if cases[i].Key = k; k == key {
				want = i
			}
		}
		require.Same(t, &cases[want], table.Find(key))
	})
}
