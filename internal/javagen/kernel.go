package javagen

import (
	"slices"

	"github.com/weft-jvm/weft/core"
	bc "github.com/weft-jvm/weft/core/bytecode"
	"github.com/weft-jvm/weft/internal/classwriter"
)

const (
	// The world's long arrays have room for a kernel's passes at any offset up to furthestOffset.
	kernelPasses   = 159
	furthestOffset = 63
	kernelCost     = kernelPasses * 6
)

// stream is an array that a kernel goes through, at a distance from its counter.
type stream struct {
	array  variable
	offset func()
	// isCopy marks an array that the method has just made, of which the compiler knows more.
	isCopy bool
}

// kernel is a long, tight loop of the kind that compilers unroll and vectorise. Its arrays may be the same.
type kernel struct {
	*generator
	counter    variable
	streams    []stream
	invariants []variable
}

func (g *generator) kernel() {
	g.spend(kernelCost)
	element := among(&g.chooser, slices.Concat(narrowTypes, []typ{intType, intType, intType, longType, floatType, doubleType, doubleType})...)
	t, k, constants := element.computed(), &kernel{generator: g}, g.constants
	for i := range g.between(1, 3) {
		if i > 0 && !t.kind().IsFloating() && g.percent(25) {
			element = among(&g.chooser, intType, "B", "C", "S")
		}
		k.streams = append(k.streams, k.newStream("["+element))
	}
	for range 3 {
		g.expression(t)
		k.invariants = append(k.invariants, g.keep(t))
	}
	accumulator := k.invariants[0]
	k.invariants = k.invariants[1:]

	g.masked(among(&g.chooser, 0, 7, 63, 63))
	g.Int(kernelPasses - 63 + when(g.risky(), 80))
	g.Op(bc.Iadd)
	limit := g.keep(intType)
	g.Int(among(&g.chooser, 0, 0, 1, 5))
	var control loopControl
	k.counter, control = g.counter(intType, among(&g.chooser, 1, 1, 1, 1, 1, 1, 2, 3), among(&g.chooser, less, less, lessOrEqual), func() { g.load(limit) })

	top, done := g.Here(), g.NewLabel()
	if control.test(done); t == intType && g.percent(10) {
		k.term(t, 1)
		k.term(t, 0)
		g.Jump(bc.IfIcmpeq, done)
	}
	g.several(1, 2, func() { k.step(accumulator) })
	control.advance()
	g.Jump(bc.Goto, top)
	g.Bind(done)
	for _, v := range []variable{accumulator, k.counter} {
		g.load(v)
		g.note(v.typ)
	}
	for _, s := range k.streams {
		if s.isCopy {
			g.load(s.array)
			g.Int(0)
			g.Use(bc.Invokestatic, world("inspect", "("+string(objectType)+"I)V"))
		}
	}
	g.constants = constants
}

func (k *kernel) newStream(array typ) stream {
	s := stream{offset: func() { k.Int(0) }}
	if len(k.streams) > 0 && k.streams[0].array.typ == array && k.percent(40) {
		s.array = k.streams[0].array
	} else {
		k.Int(int(array[1:].kind()))
		k.masked(k.below(2))
		k.Use(bc.Invokestatic, world("longArray", "(II)"+string(objectType)))
		k.Type(bc.Checkcast, string(array))
		if s.isCopy = k.percent(35); s.isCopy {
			k.Use(bc.Invokevirtual, classwriter.Member{Class: string(array), Name: "clone", Descriptor: "()" + string(objectType)})
			k.Type(bc.Checkcast, string(array))
		}
		s.array = k.keep(array)
	}
	k.oneOf(
		option{3, func() {}},
		option{2, func() {
			n := among(&k.chooser, 1, 2, 3, 4, 7, 8, 15, 16, 31, 32, 33)
			s.offset = func() { k.Int(n) }
		}},
		option{2, func() {
			k.masked(among(&k.chooser, 3, 15, furthestOffset))
			v := k.keep(intType)
			if s.offset = func() { k.load(v) }; k.percent(40) { // the same index, by way of a longer sum
				s.offset = func() {
					k.load(v)
					k.Op(bc.Iadd)
					k.Int(9)
					k.Op(bc.Iadd)
					k.Int(2)
					k.Op(bc.Isub)
					k.Int(-7)
				}
			}
		}},
	)
	return s
}

func (k *kernel) address(s stream) {
	k.load(s.array)
	k.load(k.counter)
	s.offset()
	k.Op(bc.Iadd)
}

// step stores an element, or adds to the accumulator.
func (k *kernel) step(accumulator variable) {
	k.Here()
	if s, t := among(&k.chooser, k.streams...), accumulator.typ; k.percent(35) {
		k.load(accumulator)
		k.term(t, k.below(3))
		k.combine(t)
		k.store(accumulator)
	} else {
		element := s.array.typ[1:]
		k.address(s)
		k.term(element.computed(), k.below(4))
		k.Op(append(narrowings[element], classwriter.For(element.kind(), bc.Iastore))...)
	}
}

func (k *kernel) term(t typ, depth int) {
	k.oneOf(
		option{6, func() {
			s := among(&k.chooser, k.streams...)
			k.address(s)
			k.Op(classwriter.For(s.array.typ[1:].kind(), bc.Iaload))
			k.convert(s.array.typ[1:].computed(), t)
		}},
		option{2, func() { v := among(&k.chooser, k.invariants...); k.load(v); k.convert(v.typ, t) }},
		option{2, func() { k.constant(t) }},
		option{when(depth == 1, 1), func() { k.load(k.counter); k.convert(intType, t) }},
		option{when(depth > 0, 24), func() { k.term(t, depth-1); k.term(t, depth-1); k.combine(t) }},
		option{when(depth > 0 && !t.kind().IsFloating(), 6), func() {
			k.term(t, depth-1)
			k.constant(intType)
			k.Op(classwriter.For(t.kind(), among(&k.chooser, bc.Ishl, bc.Ishr, bc.Iushr)))
		}},
		option{when(depth > 0 && t == intType, 3), func() { k.term(t, depth-1); k.Op(among(&k.chooser, bc.I2b, bc.I2c, bc.I2s)) }},
		option{when(depth > 0 && t == doubleType, 8), func() { k.term(t, depth-1); k.static("Math.sqrt(D)D") }},
	)
}

func (k *kernel) combine(t typ) {
	emit := func(ops ...bc.Op) func() {
		return func() { k.Op(classwriter.For(t.kind(), among(&k.chooser, ops...))) }
	}
	k.oneOf(
		option{6, emit(bc.Iadd, bc.Iadd, bc.Isub, bc.Imul)},
		option{when(t.kind().IsFloating(), 2), emit(bc.Idiv)},
		option{when(!t.kind().IsFloating(), 4), emit(bc.Iand, bc.Ior, bc.Ixor)},
		option{when(t.kind() == core.Int, 4), func() { k.static(among(&k.chooser, "Math.min(II)I", "Math.max(II)I")) }},
	)
}
