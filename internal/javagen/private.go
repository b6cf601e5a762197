package javagen

import (
	"slices"

	bc "github.com/weft-jvm/weft/core/bytecode"
)

// A private object or array is one that no expression gives. It is only read, written, locked and stored
// in another, until on some rare occasion it is published. A compiler can do without it until then.

const privateArrayLength = 3

// withPrivate emits a block that has one more private object.
func (g *generator) withPrivate() {
	t, outer := baseType, g.privates
	if g.percent(30) {
		t = g.anyArray()
		g.Int(privateArrayLength)
		g.NewArray(string(t), 1)
	} else {
		g.newObject()
	}
	v := g.keep(t)
	g.privates = append(slices.Clip(outer), v)
	if holders := ofType(baseType, g.privates); len(holders) > 0 && g.percent(40) {
		g.load(among(&g.chooser, holders...))
		g.load(v)
		g.Use(bc.Putfield, field{"any", objectType}.in("Cell"))
	}
	g.block()
	if g.percent(70) {
		g.publish()
	}
	g.privates = outer
}

func (g *generator) publish() {
	otherwise := g.NewLabel()
	g.untilLater(otherwise)
	v := among(&g.chooser, g.privates...)
	g.load(v)
	g.static("Thread.holdsLock(Ljava/lang/Object;)Z")
	g.note(intType)
	g.load(v)
	g.Int(2)
	g.Use(bc.Invokestatic, world("inspect", "(Ljava/lang/Object;I)V"))
	g.Bind(otherwise)
}

// privatesHolding lists the private objects that have a place for a computed type.
func (g *generator) privatesHolding(t typ) []variable {
	return slices.DeleteFunc(slices.Clone(g.privates), func(v variable) bool {
		return v.typ == baseType && len(g.fieldsOf(t)) == 0 || v.typ.isArray() && v.typ[1:].computed() != t
	})
}

func (g *generator) privatePlace(v variable, t typ) place {
	if g.load(v); v.typ == baseType {
		return g.fieldPlace(g.anyField(t), "Cell", bc.Getfield)
	}
	g.Int(g.below(privateArrayLength))
	return g.elementPlace(v.typ)
}
