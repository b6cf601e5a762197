package ssa

import (
	"cmp"
	"math"
	"math/big"
	"math/bits"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft-jvm/weft/core"
	bc "github.com/weft-jvm/weft/core/bytecode"
	"github.com/weft-jvm/weft/internal/seeded"
	"github.com/weft-jvm/weft/interp/code"
)

func newMethod(t *testing.T) *core.Method {
	arena, err := core.NewArena(1 << 20)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, arena.Close()) })
	return core.New[core.Method](arena)
}

// term is a value, and what the interpreter would have computed in its place.
type term struct {
	*Value
	want core.Slot
}

// calculator feeds operations on known numbers through an emitter that does not know them.
type calculator struct {
	*Emitter
	t         *rapid.T
	arguments []core.Slot
}

func (c *calculator) parameter(kind core.Kind, bits core.Slot) term {
	c.arguments = append(c.arguments, bits)
	return term{c.OpWith(Param, kind, int64(len(c.arguments)-1)), bits}
}

func (c *calculator) constant(kind core.Kind, bits core.Slot) term {
	return term{c.Const(kind, bits), bits}
}

// apply emits a bytecode as the front end does.
func (c *calculator) apply(op bc.Op, operands ...term) term {
	_, pushes, _ := op.Effect()
	operation, aux := Arithmetic(op)
	x, y := operands[0], operands[len(operands)-1]
	v := c.OpWith(operation, core.KindOf(pushes[0]), aux, []*Value{x.Value, y.Value}[:len(operands)]...)
	return c.checked(term{v, code.Evaluate(op, x.want, y.want)})
}

// checked checks a value, and the range that is claimed for it.
func (c *calculator) checked(result term) term {
	got := c.compute(result.Value)
	if result.Kind.IsFloating() {
		require.True(c.t, got == result.want || math.IsNaN(asFloat(result.Kind, got)) && math.IsNaN(asFloat(result.Kind, result.want)),
			"%v gives %#x, not %#x", result.Value, got, result.want)
		return result
	}
	require.Equal(c.t, result.want, got, result.Value)
	claimed, n := rangeOf(result.Value, rangeDepth), asInteger(result.Kind, got)
	require.True(c.t, claimed.min <= n && n <= claimed.max, "%v is %d, outside %v", result.Value, n, claimed)
	return result
}

func asInteger(kind core.Kind, s core.Slot) int64 {
	if kind == core.Int {
		return int64(s.Int())
	}
	return s.Long()
}

func asFloat(kind core.Kind, s core.Slot) float64 {
	if kind == core.Float {
		return float64(s.Float())
	}
	return s.Double()
}

func (c *calculator) compute(v *Value) core.Slot {
	var args []core.Slot
	for _, arg := range v.Args {
		args = append(args, c.compute(arg))
	}
	switch v.Op {
	case Const:
		return v.Bits()
	case Param:
		return c.arguments[v.Aux]
	case Convert, Compare:
		return code.Evaluate(bc.Op(v.Aux), args[0], args[len(args)-1])
	case ZeroExtend:
		return args[0]
	case MulHigh:
		product := new(big.Int).Mul(big.NewInt(args[0].Long()), big.NewInt(args[1].Long()))
		return core.LongSlot(product.Rsh(product, 64).Int64())
	case RotateLeft:
		if v.Kind == core.Int {
			return core.Slot(bits.RotateLeft32(uint32(args[0]), int(args[1].Int())))
		}
		return core.Slot(bits.RotateLeft64(uint64(args[0]), int(args[1].Int())))
	case Select:
		if holds(v.Cond, v.Args[0].Kind, args[0], args[1]) {
			return args[2]
		}
		return args[3]
	default:
		return code.Evaluate(firstBytecodes[v.Op]+bytecodeOrder[v.Kind], args[0], args[len(args)-1])
	}
}

func holds(cond Cond, kind core.Kind, x, y core.Slot) bool {
	order := cmp.Compare(asInteger(kind, x), asInteger(kind, y))
	truths := map[Cond]bool{Eq: order == 0, Lt: order < 0, Le: order <= 0, Below: x < y, BelowOrEq: x <= y, Disjoint: x&y == 0}
	if a, b := asFloat(kind, x), asFloat(kind, y); kind.IsFloating() {
		truths = map[Cond]bool{Eq: a == b, FloatLt: a < b, FloatLe: a <= b}
	}
	return truths[cond&^1] == (cond&1 == 0)
}

func numbers(kind core.Kind) *rapid.Generator[core.Slot] {
	nearPowers := rapid.Custom(func(t *rapid.T) int64 {
		return rapid.SampledFrom([]int64{1, -1}).Draw(t, "sign")<<rapid.IntRange(0, 8*kind.Size()-1).Draw(t, "power") + rapid.Int64Range(-1, 1).Draw(t, "offset")
	})
	integers := rapid.OneOf(nearPowers, rapid.Int64Range(-65, 65), rapid.Int64(), rapid.Just[int64](math.MaxUint32))
	floats := rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{math.NaN(), math.Inf(-1), math.Copysign(0, -1), 0, 1, -1}),
		rapid.Map(rapid.IntRange(-1074, 1023), func(n int) float64 { return math.Ldexp(1, n) }))
	switch kind {
	case core.Int:
		return rapid.Map(integers, func(n int64) core.Slot { return core.IntSlot(int32(n)) })
	case core.Long:
		return rapid.Map(integers, core.LongSlot)
	case core.Float:
		return rapid.Map(floats, func(x float64) core.Slot { return core.FloatSlot(float32(x)) })
	default:
		return rapid.Map(floats, core.DoubleSlot)
	}
}

func TestDivisionByAConstant(t *testing.T) {
	method := newMethod(t)
	seeded.Check(t, 5000, func(t *rapid.T) {
		c := &calculator{Emitter: NewEmitter(NewFunc(method)), t: t}
		kind := rapid.SampledFrom([]core.Kind{core.Int, core.Long}).Draw(t, "kind")
		op := func(intForm bc.Op) bc.Op { return intForm + bytecodeOrder[kind] }
		divisor := c.constant(kind, max(numbers(kind).Draw(t, "divisor"), 1))
		least, most := c.integer(kind, kindRanges[kind].min).Bits(), c.integer(kind, kindRanges[kind].max).Bits()
		// A multiplier that is not quite right shows on either side of the largest multiples.
		for _, near := range []core.Slot{least, most, numbers(kind).Draw(t, "dividend")} {
			multiple := code.Evaluate(op(bc.Isub), near, code.Evaluate(op(bc.Irem), near, divisor.want))
			for offset := range int64(3) {
				x := c.parameter(kind, code.Evaluate(op(bc.Iadd), multiple, core.LongSlot(offset-1)))
				for _, dividend := range []term{x, c.parameter(kind, near), c.apply(op(bc.Iand), x, c.constant(kind, most))} {
					quotient := c.apply(op(bc.Idiv), dividend, divisor)
					c.apply(op(bc.Irem), dividend, divisor)
					require.Equal(t, divisor.want == least, quotient.Op == Div)
				}
			}
		}
	})
}

func TestSimplifiedValuesEqualWhatTheInterpreterComputes(t *testing.T) {
	method := newMethod(t)
	var ops []bc.Op
	for op := bc.Iadd; op <= bc.Dcmpg; op++ {
		if pops, _, _ := op.Effect(); pops != "" {
			ops = append(ops, op)
		}
	}
	seeded.Check(t, 5000, func(t *rapid.T) {
		c, terms := &calculator{Emitter: NewEmitter(NewFunc(method)), t: t}, map[core.Kind][]term{}
		operand := func(kind core.Kind) term {
			// Small draws are the most frequent, and take the newest terms.
			switch age := rapid.IntRange(0, len(terms[kind])+1).Draw(t, "operand"); {
			case age < len(terms[kind]):
				return terms[kind][age]
			case age == len(terms[kind]):
				return c.parameter(kind, numbers(kind).Draw(t, "argument"))
			default:
				return c.constant(kind, numbers(kind).Draw(t, "constant"))
			}
		}
		// Few operations make it likely that those of a rule meet.
		chosen := rapid.SliceOfN(rapid.Map(rapid.Uint32(), func(n uint32) bc.Op { return ops[int(n)*101%len(ops)] }), 2, 8).Draw(t, "operations")
		for range 30 {
			var result term
			if choice := rapid.IntRange(0, len(chosen)).Draw(t, "operation"); choice == len(chosen) {
				result = c.choose(operand)
			} else if result = c.operate(chosen[choice], operand); result.Value == nil {
				continue
			}
			terms[result.Kind] = slices.Insert(terms[result.Kind], 0, result)
		}
	})
}

func (c *calculator) operate(op bc.Op, operand func(core.Kind) term) term {
	pops, _, _ := op.Effect()
	var operands []term
	for _, letter := range []byte(pops) {
		operands = append(operands, operand(core.KindOf(letter)))
	}
	if code.IsDivision(op) && operands[1].want == 0 {
		return term{}
	}
	return c.apply(op, operands...)
}

// choose emits a Select, and sometimes a guard that tells the emitter the outcome of its test.
func (c *calculator) choose(operand func(core.Kind) term) term {
	cond, x, y := Cond(rapid.IntRange(int(Eq), int(Overlaps)).Draw(c.t, "condition")), operand(core.Int), c.constant(core.Int, 0)
	if rapid.Bool().Draw(c.t, "against another") {
		y = operand(core.Int)
	}
	ifTrue, ifFalse := operand(core.Int), operand(core.Int)
	result := term{c.Choose(cond, x.Value, y.Value, ifTrue.Value, ifFalse.Value), ifTrue.want}
	if !holds(cond, core.Int, x.want, y.want) {
		cond, result.want = cond.Not(), ifFalse.want
	}
	if rapid.Bool().Draw(c.t, "guard") {
		c.Guard(cond, x.Value, y.Value, Fault, nil)
	}
	return c.checked(result)
}

func TestShiftsBecomeARotation(t *testing.T) {
	method := newMethod(t)
	seeded.Check(t, 500, func(t *rapid.T) {
		c := &calculator{Emitter: NewEmitter(NewFunc(method)), t: t}
		kind := rapid.SampledFrom([]core.Kind{core.Int, core.Long}).Draw(t, "kind")
		x, count, form := c.parameter(kind, numbers(kind).Draw(t, "x")), numbers(core.Int).Draw(t, "count"), bytecodeOrder[kind]
		for _, n := range []term{c.parameter(core.Int, count), c.constant(core.Int, count)} {
			left, right := c.apply(bc.Ishl+form, x, n), c.apply(bc.Iushr+form, x, c.apply(bc.Ineg, n))
			c.apply(bc.Ixor+form, left, right)
			require.Contains(t, []Op{RotateLeft, Param}, c.apply(bc.Ior+form, right, left).Op)
		}
	})
}
