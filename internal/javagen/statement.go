package javagen

import (
	"math"
	"slices"

	"github.com/weft-jvm/weft/core"
	bc "github.com/weft-jvm/weft/core/bytecode"
	"github.com/weft-jvm/weft/internal/classwriter"
)

const deepestStatement = 4

func (g *generator) block() {
	g.nesting++
	g.several(1, 5, g.statement)
	g.nesting--
}

// statement emits code that starts and ends with an empty stack, and whose end can be reached.
func (g *generator) statement() {
	g.Here()
	t, routines := g.anyType(), g.callable("")
	if g.room--; g.room < -10 {
		return
	}
	virtuals := slices.DeleteFunc(slices.Clone(routines), func(r *routine) bool { return !r.virtual })
	nests := g.room > 0 && g.nesting < deepestStatement
	g.oneOf(
		option{12, func() { g.expression(t); g.consume(t) }},
		option{when(len(g.variables) > 0, 8), g.accumulate},
		option{when(g.hasPlace(t), 12+8*len(g.privates)), func() { g.update(g.anyPlace(t), false) }},
		option{when(len(g.indexes) > 0, g.with(arrays, 8)), func() { g.update(g.element(g.anyArray()), false) }},
		option{when(len(routines) > 0, 12), func() { g.perform(among(&g.chooser, routines...)) }},
		option{when(len(virtuals) > 0, 5), func() { g.introduceLate(among(&g.chooser, virtuals...)) }},
		option{when(g.recursive && g.passes == 1 && g.selfCalls < 2, 12), g.recurse},
		option{when(nests, 4), func() { g.provided(g.block) }},
		option{when(nests, 3), func() { g.either(g.block, g.block) }},
		option{when(nests && g.affords(4*passCost), 12), g.loop},
		option{when(nests && g.affords(kernelCost), g.with(kernels, 8)), g.kernel},
		option{when(nests, g.with(allocation, 6)), g.withPrivate},
		option{when(len(g.privates) > 0, 3), g.publish},
		option{when(nests, g.with(switches, 3)), g.choice},
		option{when(nests, g.with(handlers, 4)), g.tryCatch},
		option{when(nests && !g.inFinally, g.with(handlers, 2)), g.tryFinally},
		option{when(nests, g.with(locks, 3+3*len(g.privates))), g.synchronized},
		option{when(len(g.exits) > 0, g.with(jumps, 4)), func() { g.provided(g.jumpOut) }},
		option{when(!g.inFinally && g.nesting > 0, g.with(jumps, 1)), func() { g.provided(g.leave) }},
		option{when(g.isGuarded(), 5) + when(g.risk > 1 && g.nesting > 0, 1), func() { g.provided(g.throw) }},
		option{when(g.affords(30), g.with(arrays|library, 2)), g.bulk},
		option{when(len(ofType(t, g.variables)) > 1, 2), func() { g.rotate(ofType(t, g.variables)) }},
		option{when(g.affords(200), g.with(allocation, 2)), func() { g.spend(200); g.Use(bc.Invokestatic, world("litter", "()V")) }},
		option{g.with(locks|library, 1), func() {
			g.expression(baseType)
			g.static("System.identityHashCode(Ljava/lang/Object;)I")
			g.Op(bc.Pop)
		}},
	)
}

func (g *generator) perform(r *routine) {
	g.call(r)
	g.consume(r.result)
}

// introduceLate makes a call that sooner or later has a receiver of a class which has only just been loaded.
func (g *generator) introduceLate(r *routine) {
	g.Int(among(&g.chooser, 31, 127))
	g.Use(bc.Invokestatic, world("introduceLate", "(I)V"))
	g.constant(baseType)
	g.callOn(r)
	g.consume(r.result)
}

// consume pops a value into a variable, into the log or into nothing.
func (g *generator) consume(t typ) {
	if t == voidType {
		return
	}
	variables := ofType(t.computed(), g.variables)
	g.oneOf(
		option{when(len(variables) > 0, 10), func() { g.store(among(&g.chooser, variables...)) }},
		option{3, func() { g.note(t) }},
		option{1, func() { g.Op(bc.Pop + bc.Op(when(t.kind().IsWide(), 1))) }},
	)
}

// accumulate changes a variable in a way that depends on its value.
func (g *generator) accumulate() {
	v := among(&g.chooser, g.variables...)
	if v.typ.kind() == core.Reference {
		g.reference(v.typ)
	} else {
		g.load(v)
		g.operate(v.typ)
	}
	g.store(v)
}

// rotate moves values round some variables, which in a loop makes a cycle of phis.
func (g *generator) rotate(variables []variable) {
	variables = variables[g.below(len(variables)-1):]
	for _, v := range variables {
		g.load(v)
	}
	for _, v := range variables {
		g.store(v)
	}
}

func (g *generator) provided(emit func()) {
	otherwise := g.NewLabel()
	g.unless(otherwise)
	emit()
	g.Bind(otherwise)
}

func (g *generator) choice() {
	first := among(&g.chooser, 0, 0, 1, -2, 100, math.MinInt32, math.MaxInt32-7)
	var keys []int32
	stride := among(&g.chooser, 1, 1, 2, 1<<20)
	for i := range g.between(0, 8) {
		keys = append(keys, int32(first+i*stride))
	}
	slices.Sort(keys)
	if g.percent(20) {
		g.expression(intType)
	} else {
		g.masked(among(&g.chooser, 7, 15))
		g.Int(stride)
		g.Op(bc.Imul)
		g.Int(first)
		g.Op(bc.Iadd)
	}
	arms, done := make([]classwriter.Label, g.between(1, 5)), g.NewLabel()
	for i := range arms {
		arms[i] = g.NewLabel()
	}
	targets := make([]classwriter.Label, len(keys))
	for i := range targets {
		targets[i] = arms[(i+g.below(2))%len(arms)]
	}
	g.Switch(keys, targets, among(&g.chooser, done, arms[len(arms)-1]))
	g.nesting++
	for _, arm := range arms {
		g.Bind(arm)
		if g.statement(); !g.percent(25) {
			g.Jump(bc.Goto, done)
		}
	}
	g.nesting--
	g.Bind(done)
}

// region is the code under a handler. It has a gap wherever a jump is on its way out.
type region struct {
	bounds []classwriter.Label
	// cleanUp is what any way out must do. It is nil for a catch.
	cleanUp func()
}

func (g *generator) isGuarded() bool {
	return slices.ContainsFunc(g.regions, func(r *region) bool { return r.cleanUp == nil })
}

// guard emits a block in a new region, and returns the function that adds a handler for it here.
func (g *generator) guard(cleanUp func()) (handle func(class string)) {
	r := &region{bounds: []classwriter.Label{g.Here()}, cleanUp: cleanUp}
	g.regions = append(g.regions, r)
	g.block()
	g.regions = g.regions[:len(g.regions)-1]
	r.bounds = append(r.bounds, g.Here())
	return func(class string) {
		for pair := range slices.Chunk(r.bounds, 2) {
			g.Catch(pair[0], pair[1], g.Here(), class)
		}
	}
}

// unwinding leaves all but the outermost regions, and then transfers control.
func (g *generator) unwinding(outermost int, transfer func()) {
	left := g.regions[outermost:]
	for _, r := range slices.Backward(left) {
		if r.bounds = append(r.bounds, g.Here()); r.cleanUp != nil {
			r.cleanUp()
		}
	}
	transfer()
	for _, r := range left {
		r.bounds = append(r.bounds, g.Here())
	}
}

// exit is the target of a break or a continue, and the number of regions around it.
type exit struct {
	target  classwriter.Label
	regions int
}

func (g *generator) jumpOut() {
	e := among(&g.chooser, g.exits...)
	g.unwinding(e.regions, func() { g.Jump(bc.Goto, e.target) })
}

// leave returns from the method, which itself cuts down a narrow result.
func (g *generator) leave() {
	t := g.result.computed()
	if t == voidType {
		g.unwinding(0, func() { g.Op(bc.Return) })
		return
	}
	if g.expression(t); !g.has(oddities) {
		g.Op(narrowings[g.result]...)
	}
	restore := func() {}
	if len(g.regions) > 0 {
		result := g.keep(t)
		restore = func() { g.load(result) }
	}
	g.unwinding(0, func() {
		restore()
		g.Op(classwriter.For(t.kind(), bc.Ireturn))
	})
}

func (g *generator) throw() {
	class := among(&g.chooser, "Failure", "Failure", "java/lang/ArithmeticException")
	g.Type(bc.New, class)
	g.Op(bc.Dup)
	g.Use(bc.Invokespecial, constructor(class, "()V"))
	g.Op(bc.Athrow)
}

var caughtClasses = []string{
	"Failure", "java/lang/ArithmeticException", "java/lang/IndexOutOfBoundsException", "java/lang/NullPointerException",
	"java/lang/ClassCastException",
}

func (g *generator) tryCatch() {
	g.spend(30)
	handle, done := g.guard(nil), g.NewLabel()
	handler := func(class string) {
		g.Jump(bc.Goto, done)
		if handle(class); g.percent(30) {
			g.Op(bc.Pop)
		} else {
			g.Use(bc.Invokestatic, world("caught", "(Ljava/lang/Throwable;)V"))
		}
		if g.percent(50) {
			g.block()
		}
	}
	if g.percent(40) {
		handler(among(&g.chooser, caughtClasses...))
	}
	if !g.percent(10) {
		handler("java/lang/RuntimeException")
	}
	g.Bind(done)
}

// finally emits a block that is followed by cleanUp however it ends.
func (g *generator) finally(cleanUp func(), done classwriter.Label) {
	handle := g.guard(cleanUp)
	cleanUp()
	g.Jump(bc.Goto, done)
	handle("")
	exception := g.keep(objectType)
	cleanUp()
	g.load(exception)
	g.Op(bc.Athrow)
}

func (g *generator) tryFinally() {
	done := g.NewLabel()
	defer g.Bind(done)
	if !g.has(oddities) {
		mark := g.below(100)
		g.finally(func() { g.Int(mark); g.note(intType) }, done)
		return
	}
	subroutine := g.NewLabel()
	g.finally(func() { g.Jump(bc.Jsr, subroutine) }, done)
	g.Bind(subroutine)
	returnAddress, exits := g.keep(objectType), g.exits
	g.exits, g.inFinally = nil, true
	g.block()
	g.exits, g.inFinally = exits, false
	g.Local(bc.Ret, returnAddress.slot)
}

// synchronized sometimes takes its lock twice in a row, which invites a compiler to keep it.
func (g *generator) synchronized() {
	g.spend(3)
	if len(g.privates) > 0 && g.percent(70) {
		g.load(among(&g.chooser, g.privates...))
	} else {
		g.expression(among(&g.chooser, baseType, baseType, baseType, g.anyArray()))
	}
	lock := g.keep(objectType)
	for range among(&g.chooser, 1, 1, 2) {
		done := g.NewLabel()
		g.load(lock)
		g.Op(bc.Monitorenter)
		g.finally(func() { g.load(lock); g.Op(bc.Monitorexit) }, done)
		g.Bind(done)
	}
}
