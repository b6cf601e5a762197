package javagen

import (
	"math"
	"slices"

	bc "github.com/weft-jvm/weft/core/bytecode"
	"github.com/weft-jvm/weft/internal/classwriter"
)

// passCost is what one pass of a loop is expected to cost.
const passCost = 12

// loopControl is what a kind of loop does around its body. Its counters have been set.
type loopControl struct {
	passes int
	// test jumps to a label if the loop is over.
	test    func(over classwriter.Label)
	advance func()
}

func (g *generator) loop() {
	passes, constants, indexes := g.passes, g.constants, g.indexes
	most := min((budget-g.spent)/(passes*passCost), among(&g.chooser, 3, 10, arrayLength, 150))
	var control loopControl
	g.oneOf(
		option{4, func() { control = g.countedLoop(most) }},
		option{when(g.affords(longestArray*passCost), g.with(arrays, 5)), func() { control = g.arrayLoop() }},
		option{2, func() { control = g.limited(g.wildLoop(), most) }},
		option{1, func() { control = g.limited(loopControl{test: g.unless, advance: func() {}}, most) }},
	)
	g.passes *= max(control.passes, 1)
	g.spend(2)

	next, done := g.NewLabel(), g.NewLabel()
	body := func() {
		g.exits = append(g.exits, exit{next, len(g.regions)}, exit{done, len(g.regions)})
		g.block()
		g.exits = g.exits[:len(g.exits)-2]
		g.Bind(next)
		control.advance()
	}
	g.oneOf(
		option{6, func() {
			top := g.Here()
			control.test(done)
			body()
			g.Jump(bc.Goto, top)
		}},
		option{2, func() { // the test stands last, and is also made first
			control.test(done)
			top := g.Here()
			body()
			control.test(done)
			g.Jump(bc.Goto, top)
		}},
		option{g.with(oddities, 1), func() { // there are two ways in
			top, middle := g.NewLabel(), g.NewLabel()
			g.unless(middle)
			g.Bind(top)
			control.test(done)
			g.Bind(middle)
			body()
			g.Jump(bc.Goto, top)
		}},
	)
	g.Bind(done)
	if g.percent(20) && len(g.constants) > len(constants) {
		g.load(g.constants[len(constants)])
		g.consume(g.constants[len(constants)].typ)
	}
	g.passes, g.constants, g.indexes = passes, constants, indexes
}

// The relations, as distances from ifeq.
const (
	equal bc.Op = iota
	notEqual
	less
	greaterOrEqual
	greater
	lessOrEqual
)

// counter pops the first value of a counter that goes on for as long as it has a relation to a limit.
func (g *generator) counter(t typ, step int, relation bc.Op, limit func()) (variable, loopControl) {
	v := g.keep(t)
	g.constants = append(slices.Clip(g.constants), v)
	return v, loopControl{
		test: func(over classwriter.Label) {
			g.load(v)
			if limit(); t == intType {
				g.Jump(bc.IfIcmpeq+(relation^1), over)
			} else {
				g.Op(bc.Lcmp)
				g.Jump(bc.Ifeq+(relation^1), over)
			}
		},
		advance: func() {
			if t == intType {
				g.Increment(v.slot, step)
				return
			}
			g.load(v)
			g.integer(t, step)
			g.Op(bc.Ladd)
			g.store(v)
		},
	}
}

// span counts, one way or the other, through the ints from low up to but not including what high pushes.
func (g *generator) span(low int, high func(), passes int, isIndex bool) loopControl {
	step := among(&g.chooser, 1, 1, 1, 1, 2, 3)
	last := func() { high(); g.Op(bc.Iconst1, bc.Isub) }
	up := func(relation bc.Op, limit func()) (variable, loopControl) {
		g.Int(low)
		return g.counter(intType, step, relation, limit)
	}
	down := func(relation bc.Op, limit int) (variable, loopControl) {
		last()
		return g.counter(intType, -step, relation, func() { g.Int(limit) })
	}
	var v variable
	var control loopControl
	g.oneOf(
		option{5, func() { v, control = up(less, high) }},
		option{1, func() { v, control = up(lessOrEqual, last) }},
		option{2, func() { v, control = down(greaterOrEqual, low) }},
		option{1, func() { v, control = down(greater, low-1) }},
	)
	if control.passes = passes; isIndex {
		g.indexes = append(slices.Clip(g.indexes), v)
	}
	return control
}

func (g *generator) countedLoop(most int) loopControl {
	high := func() { g.Int(most) }
	g.oneOf(
		option{2, func() {}},
		option{2, func() {
			g.masked(math.MaxInt32)
			g.Int(most + 1)
			g.Op(bc.Irem)
			limit := g.keep(intType)
			high = func() { g.load(limit) }
		}},
		option{when(len(g.indexes) > 0 && g.affords(arrayLength*passCost/2), 3), func() {
			outer := among(&g.chooser, g.indexes...)
			most, high = arrayLength, func() { g.load(outer) }
		}},
	)
	return g.span(among(&g.chooser, 0, 0, 0, 1), high, most, most <= arrayLength)
}

// arrayLoop's counter fails as an index only into an array that is shorter than the one it runs over.
func (g *generator) arrayLoop() loopControl {
	t := g.anyArray()
	g.expression(t)
	array := g.keep(t)
	g.constants = append(slices.Clip(g.constants), array)
	return g.span(among(&g.chooser, 0, 0, 1), func() { g.load(array); g.Op(bc.Arraylength) }, longestArray, true)
}

// wildLoop has a counter that may start anywhere, overflow and never meet its limit. It logs the counter's
// sign, which a compiler may believe that it knows.
func (g *generator) wildLoop() loopControl {
	t, direction := among(&g.chooser, intType, intType, intType, longType), among(&g.chooser, 1, 1, -1)
	edge, relation := math.MaxInt32, among(&g.chooser, less, less, lessOrEqual, notEqual, greater)
	if direction < 0 {
		edge, relation = math.MinInt32, among(&g.chooser, greater, greater, greaterOrEqual, notEqual, less)
	}
	edge = among(&g.chooser, edge, edge, 0)
	bound := func(distance int) {
		if g.percent(25) {
			g.expression(t)
		} else {
			g.integer(t, edge-direction*g.below(distance))
		}
	}
	bound(2)
	limit := g.keep(t)
	bound(8)
	v, control := g.counter(t, direction*among(&g.chooser, 1, 2, 3, 7, 30000), relation, func() { g.load(limit) })
	advance := control.advance
	control.advance = func() {
		negative := g.NewLabel()
		g.load(v)
		g.convert(t, intType)
		g.Jump(bc.Iflt, negative)
		g.load(v)
		g.note(t)
		g.Bind(negative)
		advance()
	}
	return control
}

// limited ends a loop after some passes at the latest.
func (g *generator) limited(control loopControl, most int) loopControl {
	g.Int(most)
	fuel := g.keep(intType)
	return loopControl{passes: most, advance: control.advance, test: func(over classwriter.Label) {
		control.test(over)
		g.Increment(fuel.slot, -1)
		g.load(fuel)
		g.Jump(bc.Iflt, over)
	}}
}
