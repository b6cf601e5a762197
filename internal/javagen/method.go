package javagen

import (
	"fmt"
	"slices"

	"github.com/weft-jvm/weft/core"
	bc "github.com/weft-jvm/weft/core/bytecode"
	"github.com/weft-jvm/weft/internal/classwriter"
)

// routine is a static method of Main, or a method of Base together with its overrides. It calls only
// earlier routines and, if it is recursive, itself with a smaller first argument.
type routine struct {
	name               string
	parameters         []typ
	result             typ
	virtual, recursive bool
	// cost bounds the number of expressions that a call evaluates.
	cost   int
	called bool
}

const (
	// budget is the cost beyond which a method is given no more loops or calls.
	budget = 4000
	// entryName names the method that Runner calls, which calls every routine that no other does.
	entryName = "run"
	// deepestRecursion is a mask.
	deepestRecursion = 3
)

func (r *routine) in(class string) classwriter.Member {
	descriptor := "("
	for _, t := range r.parameters {
		descriptor += string(t)
	}
	return classwriter.Member{Class: class, Name: r.name, Descriptor: descriptor + ")" + string(r.result)}
}

// variable is a local variable, which keeps one type and is assigned before any use.
type variable struct {
	typ  typ
	slot int
}

// method is the state of the method being generated.
type method struct {
	*classwriter.Code
	*routine
	// variables may be assigned at will. Constants, such as counters, may only be read.
	variables, constants []variable
	// indexes are the counters that are known to lie within the bounds of every array.
	indexes  []variable
	privates []variable
	regions  []*region
	exits    []exit
	// inFinally is set where control may not leave by a jump or a return.
	inFinally bool
	// earlier has the draws of each expression so far, by type.
	earlier map[typ][][]uint64

	// room is the number of expressions and statements still to be generated.
	room int
	// passes bounds how often the current statement runs in one call, and spent is the cost so far.
	passes, spent int
	// nesting is the depth of the current statement, and depth that of the current expression.
	nesting, depth int
	selfCalls      int
}

func (g *generator) defineRoutine() {
	r := &routine{name: fmt.Sprint("m", len(g.routines)), result: voidType}
	if !g.percent(20) {
		r.result = g.anyDeclaredType()
	}
	r.virtual = g.has(objects) && g.percent(50)
	if r.recursive = !r.virtual && g.percent(20); r.recursive {
		r.parameters = []typ{intType}
	}
	for range among(&g.chooser, 0, 1, 1, 2, 2, 3, 4, 11, 22) {
		r.parameters = append(r.parameters, g.anyDeclaredType())
	}
	implement := func(class *classwriter.Class, access core.Access) {
		if g.has(locks) && g.percent(25) {
			access |= core.AccSynchronized
		}
		g.define(r, class, access, among(&g.chooser, 3, 8, 8, 25, 25, 80))
	}
	if !r.virtual {
		implement(g.main, core.AccPublic|core.AccStatic)
	} else {
		g.shape.Method(core.AccPublic|core.AccAbstract, r.name, r.in("").Descriptor)
		for i, class := range g.family {
			if i == 0 || g.percent(50) {
				implement(class, core.AccPublic)
			}
		}
	}
	g.routines = append(g.routines, r)
}

// define generates one implementation of a routine.
func (g *generator) define(r *routine, class *classwriter.Class, access core.Access, room int) {
	g.method = &method{
		Code: class.Method(access, r.name, r.in("").Descriptor), routine: r,
		room: room, passes: 1, earlier: map[typ][][]uint64{},
	}
	g.declareParameters(access)
	if room > 10 && !g.onlyKernels {
		g.declareVariables()
	}
	if g.onlyKernels {
		g.several(1, 5, g.kernel)
	} else if room > 5 {
		g.several(1, 1+room/8, g.statement)
	}
	for _, other := range g.routines {
		if g.room = 10; r.name == entryName && !other.called {
			g.Here()
			g.perform(other)
		}
	}
	if room > 10 {
		g.observeVariables()
	}
	g.room = 6
	g.Here()
	g.leave()

	calls := 1
	for range deepestRecursion {
		calls = 1 + calls*g.selfCalls
	}
	r.cost = max(r.cost, calls*(g.spent+1))
}

func (g *generator) declareParameters(access core.Access) {
	slot := when(!access.Has(core.AccStatic), 1)
	if g.virtual {
		g.constants = append(g.constants, variable{baseType, 0})
	}
	for i, t := range g.parameters {
		if v := (variable{t.computed(), slot}); g.recursive && i == 0 {
			g.constants = append(g.constants, v)
		} else {
			g.variables = append(g.variables, v)
		}
		slot += 1 + when(t.kind().IsWide(), 1)
	}
}

// declareVariables sometimes declares more than a processor has registers.
func (g *generator) declareVariables() {
	room := g.room
	g.several(0, among(&g.chooser, 4, 8, 8, 12), func() {
		t := g.anyType()
		for range among(&g.chooser, 1, 1, 1, 1, 1, 1, 2, 2, 9) {
			g.room = 3
			g.Here()
			g.expression(t)
			g.variables = append(g.variables, g.keep(t))
		}
	})
	g.room = room
}

// observeVariables keeps most variables alive to the end, and lets only some objects escape.
func (g *generator) observeVariables() {
	for _, v := range g.variables {
		if !g.percent(70) {
			continue
		}
		g.Here()
		switch g.load(v); {
		case v.typ == baseType && g.percent(70):
			f := g.anyField(g.anyNumber())
			g.Use(bc.Getfield, f.in("Cell"))
			g.note(f.typ)
		case v.typ.kind() == core.Reference && g.affords(inspectionCost):
			g.spend(inspectionCost)
			g.Int(0)
			g.Use(bc.Invokestatic, world("inspect", "(Ljava/lang/Object;I)V"))
		default:
			g.note(v.typ)
		}
	}
}

const inspectionCost = 100

func (g *generator) affords(cost int) bool { return g.spent+g.passes*cost <= budget }

func (g *generator) spend(cost int) { g.spent += g.passes * cost }

// risky decides whether an operation is left free to throw, which is more likely under a handler.
func (g *generator) risky() bool { return g.percent(g.risk + when(g.isGuarded(), 10)) }

func (g *generator) load(v variable) { g.Local(classwriter.For(v.typ.kind(), bc.Iload), v.slot) }

func (g *generator) store(v variable) { g.Local(classwriter.For(v.typ.kind(), bc.Istore), v.slot) }

// keep pops a value into a new variable.
func (g *generator) keep(t typ) variable {
	v := variable{t, g.NewLocal(t.kind())}
	g.store(v)
	return v
}

func ofType(t typ, variables ...[]variable) []variable {
	return slices.DeleteFunc(slices.Concat(variables...), func(v variable) bool { return v.typ != t })
}

func world(name, descriptor string) classwriter.Member {
	return classwriter.Member{Class: "World", Name: name, Descriptor: descriptor}
}

// note pops a value into the log.
func (g *generator) note(t typ) {
	if t = t.computed(); t.kind() == core.Reference {
		t = objectType
	}
	g.Use(bc.Invokestatic, world("note", "("+string(t)+")V"))
}

// callable lists the routines that the current method can afford, and whose result has a type if one is given.
func (g *generator) callable(result typ) []*routine {
	return slices.DeleteFunc(slices.Clone(g.routines), func(r *routine) bool {
		return !g.affords(r.cost) || result != "" && r.result.computed() != result
	})
}

func (g *generator) call(r *routine) {
	if r.virtual {
		g.expression(baseType)
	}
	g.callOn(r)
}

// callOn calls a routine whose receiver, if it has one, is on the stack.
func (g *generator) callOn(r *routine) {
	g.spend(r.cost)
	if r.called = true; r.recursive {
		g.masked(deepestRecursion)
	}
	switch g.arguments(r.parameters[when(r.recursive, 1):]); {
	case !r.virtual:
		g.Use(bc.Invokestatic, r.in("Main"))
	case g.percent(40):
		g.Use(bc.Invokeinterface, r.in("Shape"))
	default:
		g.Use(bc.Invokevirtual, r.in("Base"))
	}
}

var narrowings = map[typ][]bc.Op{"Z": {bc.Iconst1, bc.Iand}, "B": {bc.I2b}, "C": {bc.I2c}, "S": {bc.I2s}}

func (g *generator) arguments(parameters []typ) {
	for _, t := range parameters {
		g.expression(t.computed())
		g.Op(narrowings[t]...)
	}
}

func (g *generator) recurse() {
	g.selfCalls++
	done := g.NewLabel()
	g.Op(bc.Iload0)
	g.Jump(bc.Ifle, done)
	g.Op(bc.Iload0, bc.Iconst1, bc.Isub)
	g.arguments(g.parameters[1:])
	g.Use(bc.Invokestatic, g.in("Main"))
	g.consume(g.result)
	g.Bind(done)
}
