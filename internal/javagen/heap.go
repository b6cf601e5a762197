package javagen

import (
	"math"
	"slices"

	"github.com/weft-jvm/weft/core"
	bc "github.com/weft-jvm/weft/core/bytecode"
	"github.com/weft-jvm/weft/internal/classwriter"
)

// place is a field or an element whose address, of some slots, is on the stack.
type place struct {
	typ         typ
	slots       int
	load, store func()
}

func (g *generator) fieldsOf(t typ) []field {
	return slices.DeleteFunc(slices.Clone(fields), func(f field) bool {
		return f.typ.computed() != t || f.name[0] == 'v' && !g.has(volatiles)
	})
}

func (g *generator) anyField(t typ) field { return among(&g.chooser, g.fieldsOf(t)...) }

func (g *generator) arraysOf(element typ) []typ {
	return slices.DeleteFunc(slices.Clone(g.arrayTypes), func(t typ) bool { return t[1:].computed() != element || !g.has(arrays) })
}

func (g *generator) hasPlace(t typ) bool {
	return g.has(statics) || g.has(objects) && len(g.fieldsOf(t)) > 0 || len(g.arraysOf(t))+len(g.privatesHolding(t)) > 0
}

// anyPlace pushes the address of a place that holds a computed type.
func (g *generator) anyPlace(t typ) (p place) {
	containers, privates := g.arraysOf(t), g.privatesHolding(t)
	g.oneOf(
		option{g.with(statics, 2), func() {
			if t.isArray() {
				p = g.fieldPlace(field{arrayNames[t], t}, "World", bc.Getstatic)
			} else {
				p = g.fieldPlace(g.anyField(t), "World", bc.Getstatic)
			}
		}},
		option{when(len(g.fieldsOf(t)) > 0, g.with(objects, 4)), func() {
			g.expression(baseType)
			p = g.fieldPlace(g.anyField(t), "Cell", bc.Getfield)
		}},
		option{when(len(containers) > 0, 5+when(len(g.indexes) > 0, 10)), func() { p = g.element(among(&g.chooser, containers...)) }},
		option{when(len(privates) > 0, 25), func() { p = g.privatePlace(among(&g.chooser, privates...), t) }},
	)
	return p
}

func (g *generator) fieldPlace(f field, class string, get bc.Op) place {
	return place{f.typ, when(get == bc.Getfield, 1), func() { g.Use(get, f.in(class)) }, func() { g.Use(get+1, f.in(class)) }}
}

func (g *generator) element(array typ) place {
	g.expression(array)
	g.index()
	return g.elementPlace(array)
}

func (g *generator) elementPlace(array typ) place {
	emit := func(op bc.Op) func() { return func() { g.Op(classwriter.For(array[1:].kind(), op)) } }
	return place{array[1:], 2, emit(bc.Iaload), emit(bc.Iastore)}
}

// index pushes an index into the array on the stack.
func (g *generator) index() {
	counters := ofType(intType, g.constants)
	if g.risky() {
		g.oneOf(
			option{1, func() { g.expression(intType) }},
			option{2, func() { g.masked(31); g.Int(g.below(3)); g.Op(bc.Isub) }},
			option{when(len(counters) > 0, 8), func() {
				g.load(among(&g.chooser, counters...))
				g.oneOf(option{1, func() {}}, option{2, func() { g.Int(g.between(-2, 2)); g.Op(bc.Iadd) }},
					option{1, func() { g.leaf(intType); g.Op(among(&g.chooser, bc.Iadd, bc.Isub)) }})
			}},
		)
		return
	}
	counter := func() { g.load(among(&g.chooser, g.indexes...)) }
	g.oneOf(
		option{3, func() { g.Int(g.below(3)) }},
		option{3, func() { g.masked(among(&g.chooser, 1, 7, 15)) }},
		option{1, func() { g.Op(bc.Dup, bc.Arraylength); g.masked(math.MaxInt32); g.Op(bc.Swap, bc.Irem) }},
		option{1, func() { g.Op(bc.Dup, bc.Arraylength, bc.Iconst1, bc.Isub) }},
		option{when(len(g.indexes) > 0, 16), counter},
		option{when(len(g.indexes) > 0, 2), func() { g.Int(arrayLength - 1); counter(); g.Op(bc.Isub) }},
	)
}

func (g *generator) read(p place) {
	if p.load(); p.typ == cellType {
		g.Type(bc.Checkcast, baseType.className())
	}
	if p.typ.kind() == core.Reference && p.typ != objectType && !g.risky() {
		present := g.NewLabel()
		g.Op(bc.Dup)
		g.Jump(bc.Ifnonnull, present)
		g.Op(bc.Pop)
		g.leaf(p.typ.computed())
		g.Bind(present)
	}
}

// update stores in a place, and may leave the value on the stack too. A narrow place cuts down what it is given.
func (g *generator) update(p place, keepValue bool) {
	t := p.typ.computed()
	if t.kind() != core.Reference && g.percent(50) {
		g.Op([][]bc.Op{nil, {bc.Dup}, {bc.Dup2}}[p.slots]...)
		p.load()
		g.operate(t)
	} else {
		g.expression(t)
	}
	if !g.has(oddities) {
		g.Op(narrowings[p.typ]...)
	}
	if keepValue {
		g.duplicate(t, p.slots)
	}
	p.store()
}

// reference pushes an object that comes from neither a variable nor the heap.
func (g *generator) reference(t typ) {
	switch {
	case g.risky():
		g.either(func() { g.expression(t) }, func() { g.Op(bc.AconstNull) })
	case t == objectType:
		g.oneOf(
			option{1, func() { g.Op(bc.AconstNull) }},
			option{4, func() { g.expression(baseType) }},
			option{g.with(arrays, 2), func() { g.expression(g.anyArray()) }},
			option{g.with(allocation, 1), g.box},
		)
	default:
		g.oneOf(
			option{1, func() { g.constant(t) }},
			option{g.with(objects, 2), func() { g.cast(t) }},
			option{when(t == baseType, g.with(allocation, 10)), g.newObject},
			option{when(t.isArray(), g.with(allocation, 6)), func() { g.newArray(t) }},
		)
	}
}

func (g *generator) cast(t typ) {
	class := t.className()
	if t == baseType {
		class = g.anyClass()
	}
	if g.expression(among(&g.chooser, t, objectType)); g.risky() {
		g.Type(bc.Checkcast, class)
		return
	}
	misfits, done := g.NewLabel(), g.NewLabel()
	g.Op(bc.Dup)
	g.Type(bc.Instanceof, class)
	g.Jump(bc.Ifeq, misfits)
	g.Type(bc.Checkcast, class)
	g.Jump(bc.Goto, done)
	g.Bind(misfits)
	g.Op(bc.Pop)
	g.leaf(t)
	g.Bind(done)
}

func (g *generator) newObject() {
	g.spend(5)
	class := g.anyClass()
	g.Type(bc.New, class)
	g.Op(bc.Dup)
	g.expression(intType)
	g.Use(bc.Invokespecial, constructor(class, "(I)V"))
	for range g.below(3) {
		f := g.anyField(among(&g.chooser, g.anyNumber(), intType, baseType))
		g.Op(bc.Dup)
		g.expression(f.typ.computed())
		g.Use(bc.Putfield, f.in("Cell"))
	}
}

func (g *generator) newArray(t typ) {
	g.spend(10)
	length := func() {
		if g.risky() {
			g.masked(longestArray)
			g.Op(bc.Iconst2, bc.Isub)
		} else if g.Int(arrayLength); g.percent(40) {
			g.masked(longestArray - arrayLength)
			g.Op(bc.Iadd)
		}
	}
	g.oneOf(
		option{4, func() { length(); g.NewArray(string(t), 1) }},
		option{1, func() {
			g.expression(t)
			g.Use(bc.Invokevirtual, classwriter.Member{Class: string(t), Name: "clone", Descriptor: "()" + string(objectType)})
			g.Type(bc.Checkcast, string(t))
		}},
		option{when(t == "[[I" && g.affords(100), 3), func() { g.spend(100); length(); length(); g.NewArray(string(t), 2) }},
		option{when(t[1] == 'L' && g.risk > 0, 1), func() { length(); g.NewArray("[LLeft;", 1) }},
	)
}

// readTuple pushes an element of a short array that nothing else sees.
func (g *generator) readTuple() {
	element := among(&g.chooser, intType, "B", "C", "Z")
	g.Int(2)
	g.NewArray("["+string(element), 1)
	for i := range g.between(1, 2) {
		g.Op(bc.Dup)
		g.Int(i)
		g.expression(intType)
		g.Op(classwriter.For(element.kind(), bc.Iastore))
	}
	g.oneOf(option{2, func() { g.Int(g.below(2)) }}, option{1, func() { g.masked(1) }})
	g.Op(classwriter.For(element.kind(), bc.Iaload))
}

// bulk copies, fills or compares arrays.
func (g *generator) bulk() {
	g.spend(30)
	t := g.anyArray()
	part := func(mask int) {
		if g.masked(mask); g.risky() {
			g.Int(among(&g.chooser, -1, 9))
			g.Op(bc.Iadd)
		}
	}
	utility := func(name string, rest typ) {
		g.Use(bc.Invokestatic, classwriter.Member{Class: "java/util/Arrays", Name: name, Descriptor: string("(" + t + rest)})
	}
	g.expression(t)
	g.oneOf(
		option{3, func() {
			part(7)
			g.expression(t)
			part(7)
			part(15)
			g.static("System.arraycopy(Ljava/lang/Object;ILjava/lang/Object;II)V")
		}},
		option{when(len(t) == 2, 1), func() { g.arguments([]typ{t[1:]}); utility("fill", t[1:]+")V") }},
		option{when(len(t) == 2, 2), func() { g.expression(t); utility("mismatch", t+")I"); g.note(intType) }},
	)
}
