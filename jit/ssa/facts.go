package ssa

import (
	"math"

	"github.com/weft-jvm/weft/core"
	bc "github.com/weft-jvm/weft/core/bytecode"
)

// Type is what is known of a reference.
type Type struct {
	// Class, unless nil, is a supertype of the object if there is one.
	Class   *core.Class
	Exact   bool
	NonNull bool
}

// TypeOf is the type of a reference that is null or an instance of a class.
func TypeOf(class *core.Class) Type {
	element := class
	for element.Shape == core.ShapeRefArray {
		element = element.Component.Get()
	}
	return Type{Class: class, Exact: element.IsArray() || element.Access.Has(core.AccFinal)}
}

// Exactly is the type of an instance of just that class.
func Exactly(class *core.Class) Type { return Type{Class: class, Exact: true, NonNull: true} }

// and combines two things that both hold.
func (t Type) and(u Type) Type {
	t.NonNull = t.NonNull || u.NonNull
	if u.Class != nil && !t.Exact && (t.Class == nil || u.Exact || !t.Class.IsSubtypeOf(u.Class)) {
		t.Class, t.Exact = u.Class, u.Exact
	}
	return t
}

// Or is what holds of a reference that has one type or the other.
func (t Type) Or(u Type) Type {
	t.NonNull, t.Exact = t.NonNull && u.NonNull, t.Exact && u.Exact && t.Class == u.Class
	switch {
	case t.Class == nil || u.Class == nil:
		t.Class = nil
	case t.Class.IsSubtypeOf(u.Class):
		t.Class = u.Class
	case !u.Class.IsSubtypeOf(t.Class):
		t.Class = nil
	}
	return t
}

// fact is a type that a value has in the blocks that a block dominates.
type fact struct {
	Type
	block *Block
	next  *fact
}

// TypeIn returns what is known of a reference at the end of a block.
func (v *Value) TypeIn(b *Block) Type {
	t := v.Type
	for f := v.facts; f != nil; f = f.next {
		if f.block.Dominates(b) {
			t = t.and(f.Type)
		}
	}
	return t
}

func (e *Emitter) refine(v *Value, t Type) {
	if known := v.TypeIn(e.Block); !v.IsFloating() && known.and(t) != known {
		v.facts = &fact{t, e.Block, v.facts}
	}
}

// test is a condition with its operands.
type test struct {
	cond Cond
	x, y *Value
}

// canonical looks through comparisons that were turned into numbers, and puts constants second.
func (e *Emitter) canonical(t test) test {
	if t.cond >= FloatLt || t.x.Kind.IsFloating() {
		return t
	}
	if t.x.IsFloating() && !t.y.IsFloating() || !t.y.IsFloating() && t.x.ID > t.y.ID {
		t = test{t.cond.mirrored(), t.y, t.x}
	}
	switch x := t.x; {
	case !t.y.IsConst():
	case x.Op == Compare && t.y.equals(0) && t.cond <= Gt:
		return e.canonical(fuseCompare(t.cond, bc.Op(x.Aux), x.Args[0].resolved(), x.Args[1].resolved()))
	case x.Op == Select && x.Args[2].IsConst() && x.Args[3].IsConst():
		if ifTrue := evaluate(t.cond, x.Args[2], t.y); ifTrue != evaluate(t.cond, x.Args[3], t.y) {
			inner := test{x.Cond, x.Args[0].resolved(), x.Args[1].resolved()}
			if !ifTrue {
				inner.cond = inner.cond.Not()
			}
			return inner
		}
	case t.y.equals(0) && t.cond <= Ne && dividendOf(x) != nil:
		return test{Disjoint + t.cond, dividendOf(x), x.Args[0].resolved().Args[1]}
	case x.Op == And && t.y.equals(0) && t.cond <= Ne && x.Args[1].IsConst():
		return test{Disjoint + t.cond, x.Args[0].resolved(), x.Args[1]}
	}
	return t
}

// dividendOf returns x for a remainder by a power of two, which has become (x + bias)&mask - bias with a bias
// within the mask. That is zero exactly if x&mask is.
func dividendOf(v *Value) *Value {
	if v.Op != Sub {
		return nil
	}
	masked, bias := v.Args[0].resolved(), v.Args[1].resolved()
	if masked.Op != And || !masked.Args[1].IsConst() || bias.Op != Ushr || !bias.Args[1].IsConst() {
		return nil
	}
	sum, biasBits := masked.Args[0].resolved(), int64(8*v.Kind.Size())-bias.Args[1].Integer()
	switch {
	case sum.Op != Add || biasBits < 1 || biasBits > 62 || masked.Args[1].Integer() != 1<<biasBits-1:
	case sum.Args[0].resolved() == bias:
		return sum.Args[1].resolved()
	case sum.Args[1].resolved() == bias:
		return sum.Args[0].resolved()
	}
	return nil
}

// fuseCompare turns "the result of a comparing bytecode, against zero" into one test.
func fuseCompare(cond Cond, op bc.Op, x, y *Value) test {
	if op == bc.Lcmp || cond <= Ne {
		return test{cond, x, y}
	}
	if op == bc.Fcmpl || op == bc.Dcmpl { // the mirror image of fcmpg
		cond, x, y = cond.mirrored(), y, x
	}
	return test{FloatLt + cond - Lt, x, y}
}

// evaluate tests two integer constants.
func evaluate(cond Cond, x, y *Value) bool {
	var truth bool
	switch a, b := x.Integer(), y.Integer(); cond &^ 1 {
	case Eq:
		truth = a == b
	case Lt:
		truth = a < b
	case Le:
		truth = a <= b
	case Below:
		truth = x.Bits() < y.Bits()
	case BelowOrEq:
		truth = x.Bits() <= y.Bits()
	default:
		truth = a&b == 0
	}
	return truth == (cond&1 == 0)
}

// learn records that a canonical test holds from here on.
func (e *Emitter) learn(t test) {
	e.holds[t] = e.Block
	switch {
	case t.cond == Ne && t.y.Kind == core.Reference && t.y.IsConst():
		e.refine(t.x, Type{NonNull: true})
	case t.cond == Eq && t.x.Op == ClassOf && t.y.IsConst() && t.y.Aux != 0:
		e.refine(t.x.Args[0].resolved(), Exactly(e.classIn(t.y)))
	case (t.cond == Instance || t.cond == Castable) && t.y.IsConst():
		learnt := TypeOf(e.classIn(t.y))
		learnt.NonNull = t.cond == Instance
		e.refine(t.x, learnt)
	case t.cond == Below && t.y.Op == Length:
		e.refine(t.y.Args[0].resolved(), Type{NonNull: true})
	case t.cond == Above && t.x.Op == Length:
		e.refine(t.x.Args[0].resolved(), Type{NonNull: true})
	}
}

func (e *Emitter) classIn(id *Value) *core.Class { return e.Memory.Class(core.ClassID(id.Aux)) }

func (e *Emitter) isKnown(cond Cond, x, y *Value) bool {
	b := e.holds[test{cond, x, y}]
	return b != nil && b.Dominates(e.Block)
}

// decide reports whether the result of a canonical test is known here, and what it is.
func (e *Emitter) decide(t test) (truth, known bool) {
	if e.proves(t) {
		return true, true
	}
	return false, e.proves(test{t.cond.Not(), t.x, t.y})
}

func (e *Emitter) proves(t test) bool {
	switch x, y := t.x, t.y; {
	case t.cond >= Instance:
		if y.IsConst() && provesType(t.cond, x, x.TypeIn(e.Block), e.classIn(y)) {
			return true
		}
	case x.Kind.IsFloating():
	case x.IsConst() && y.IsConst():
		return evaluate(t.cond, x, y)
	case x == y && t.cond < Disjoint:
		return evaluate(t.cond, e.Int(0), e.Int(0))
	case x.Kind == core.Reference:
		if t.cond == Ne && (y.IsConst() && x.TypeIn(e.Block).NonNull || x.IsConst() && y.Op == Object || areDistinct(x, y)) {
			return true
		}
	default:
		if e.provesOrder(t) {
			return true
		}
	}
	return e.isKnown(t.cond, t.x, t.y)
}

func provesType(cond Cond, x *Value, known Type, class *core.Class) bool {
	fits := known.Class != nil && known.Class.IsSubtypeOf(class) || isObject(class)
	misfits := known.Exact && !fits
	switch cond {
	case Instance:
		return fits && known.NonNull
	case NotInstance:
		return misfits || x.IsConst()
	case Castable:
		return fits || x.IsConst()
	default:
		return misfits && known.NonNull
	}
}

func isObject(c *core.Class) bool {
	return c.Super.Get() == nil && c.Shape == core.ShapeInstance && !c.IsInterface()
}

// areDistinct reports whether two values cannot be the same object.
func areDistinct(x, y *Value) bool {
	isFresh := func(v *Value) bool { return v.Op == New || v.Op == NewArray }
	isSettled := func(v *Value) bool { return isFresh(v) || v.Op == Object || v.Op == Param }
	return x != y && (x.Op == Object && y.Op == Object || isFresh(x) && isSettled(y) || isFresh(y) && isSettled(x))
}

// provesOrder reasons from the ranges of two integers and from the other tests known of the pair.
func (e *Emitter) provesOrder(t test) bool {
	x, y := rangeOf(t.x, rangeDepth), rangeOf(t.y, rangeDepth)
	known := func(cond Cond) bool { return e.isKnown(cond, t.x, t.y) }
	switch t.cond {
	case Ne:
		return x.max < y.min || x.min > y.max
	case Lt:
		return x.max < y.min || y.min >= 0 && known(Below)
	case Le:
		return x.max <= y.min || known(Lt)
	case Gt:
		return x.min > y.max || x.min >= 0 && known(Above)
	case Ge:
		return x.min >= y.max || known(Gt)
	case Below:
		return x.min >= 0 && (x.max < y.min || known(Lt))
	case Above:
		return y.min >= 0 && (y.max < x.min || known(Gt))
	default:
		return false
	}
}

// interval bounds an integer, inclusively.
type interval struct{ min, max int64 }

func (r interval) isWithin(outer interval) bool {
	return outer.min <= r.min && r.min <= r.max && r.max <= outer.max
}

// addable holds the numbers of which any two can be added or subtracted in an int64.
var addable = interval{math.MinInt64 / 4, math.MaxInt64 / 4}

// rangeDepth is how many operations deep a range is traced. Conversions do not count.
const rangeDepth = 4

var kindRanges = [core.KindCount]interval{
	core.Boolean: {0, 1}, core.Byte: {math.MinInt8, math.MaxInt8}, core.Char: {0, math.MaxUint16},
	core.Short: {math.MinInt16, math.MaxInt16}, core.Int: {math.MinInt32, math.MaxInt32},
	core.Long: {math.MinInt64, math.MaxInt64},
}

// Fits reports whether narrowing an int to a kind would leave it as it is.
func (v *Value) Fits(kind core.Kind) bool { return rangeOf(v, rangeDepth).isWithin(kindRanges[kind]) }

func rangeOf(v *Value, depth int) interval {
	v = v.resolved()
	whole := kindRanges[v.Kind]
	if v.Op == Const {
		return interval{v.Integer(), v.Integer()}
	}
	if depth == 0 {
		return whole
	}
	arg := func(i int) interval { return rangeOf(v.Args[i], depth-1) }
	switch v.Op {
	case Length:
		return interval{0, math.MaxInt32}
	case LoadField, LoadElement, LoadUnsafe:
		return kindRanges[v.Access]
	case CompareAndSet:
		return interval{0, 1}
	case Compare:
		return interval{-1, 1}
	case BitCount, LeadingZeros, TrailingZeros:
		return interval{0, 64}
	case ZeroExtend:
		return interval{0, math.MaxUint32}
	case Phi:
		return phiRange(v, depth)
	case Select:
		a, b := arg(2), arg(3)
		return interval{min(a.min, b.min), max(a.max, b.max)}
	case Convert:
		return convertedRange(bc.Op(v.Aux), v, depth)
	case And:
		a, b := arg(0), arg(1)
		if a.min < 0 || b.min >= 0 && b.max < a.max {
			a = b
		}
		if a.min >= 0 {
			return interval{0, a.max}
		}
	case Add, Sub:
		a, b := arg(0), arg(1)
		if v.Op == Sub {
			b = interval{-b.max, -b.min}
		}
		if sum := (interval{a.min + b.min, a.max + b.max}); a.isWithin(addable) && b.isWithin(addable) && sum.isWithin(whole) {
			return sum
		}
	case Shr, Ushr:
		if count := v.Args[1]; count.IsConst() && count.Aux > 0 && count.Aux < int64(8*v.Kind.Size()) {
			if a := arg(0); v.Op == Shr || a.min >= 0 {
				return interval{a.min >> count.Aux, a.max >> count.Aux}
			}
			return interval{0, whole.max >> (count.Aux - 1)}
		}
	}
	return whole
}

// What a phi's Aux says of it.
const (
	merges     = iota
	Carries    // it heads a loop, and may still lack inputs
	countsUp   // no input is less than the first
	countsDown // no input is greater than the first
)

func phiRange(phi *Value, depth int) interval {
	const mostInputs = 6
	whole, r := kindRanges[phi.Kind], rangeOf(phi.Args[0], depth-1)
	switch {
	case phi.Aux == countsUp:
		return interval{r.min, whole.max}
	case phi.Aux == countsDown:
		return interval{whole.min, r.max}
	case phi.Aux != merges || len(phi.Args) > mostInputs:
		return whole
	}
	for _, input := range phi.Args[1:] {
		other := rangeOf(input, depth-1)
		r = interval{min(r.min, other.min), max(r.max, other.max)}
	}
	return r
}

func convertedRange(op bc.Op, v *Value, depth int) interval {
	kept := core.Int
	switch op {
	case bc.I2b:
		kept = core.Byte
	case bc.I2c:
		kept = core.Char
	case bc.I2s:
		kept = core.Short
	case bc.I2l, bc.L2i:
	default:
		return kindRanges[v.Kind]
	}
	if r := rangeOf(v.Args[0], depth); r.isWithin(kindRanges[kept]) {
		return r
	}
	return kindRanges[kept]
}
