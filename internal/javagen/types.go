package javagen

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/internal/classwriter"
)

// typ is a field descriptor.
type typ string

const (
	voidType   typ = "V"
	intType    typ = "I"
	longType   typ = "J"
	floatType  typ = "F"
	doubleType typ = "D"
	baseType   typ = "LBase;"
	// cellType is how the classes in testdata declare what is always a Base.
	cellType typ = "LCell;"
	// objectType is the one type whose expressions may well give null.
	objectType typ = "Ljava/lang/Object;"
)

// arrayLength is the length of the world's arrays, and longestArray that of any.
const (
	arrayLength  = 24
	longestArray = arrayLength + 7
)

var (
	narrowTypes = []typ{"Z", "B", "C", "S"}
	arrayTypes  = []typ{"[I", "[I", "[Z", "[B", "[C", "[S", "[J", "[F", "[D", "[" + cellType, "[" + objectType, "[[I"}
	// arrayNames has the world's variable for each type of array. Its constant has that name in capitals.
	arrayNames = map[typ]string{
		"[Z": "booleans", "[B": "bytes", "[C": "chars", "[S": "shorts", "[I": "ints", "[J": "longs", "[F": "floats",
		"[D": "doubles", "[" + cellType: "cells", "[" + objectType: "objects", "[[I": "rows",
	}
)

func (t typ) kind() core.Kind { return core.KindOf(t[0]) }

func (t typ) isArray() bool { return t[0] == '[' }

func (t typ) className() string { return classwriter.ClassName(string(t)) }

// computed is the type of the expressions that are stored in, and loaded from, a place of this type.
func (t typ) computed() typ {
	switch {
	case t == cellType:
		return baseType
	case t.kind().Widened() == core.Int:
		return intType
	default:
		return t
	}
}

// field is declared by both Cell and World. The names of the volatile ones begin with v.
type field struct {
	name string
	typ  typ
}

var fields = []field{
	{"i", intType}, {"i", intType}, {"i", intType}, {"i2", intType}, {"z", "Z"}, {"b", "B"}, {"c", "C"}, {"s", "S"},
	{"j", longType}, {"f", floatType}, {"d", doubleType}, {"cell", cellType}, {"any", objectType}, {"ints", "[I"},
	{"vb", "B"}, {"vi", intType}, {"vj", longType}, {"vd", doubleType}, {"vany", objectType},
}

func (f field) in(class string) classwriter.Member {
	return classwriter.Member{Class: class, Name: f.name, Descriptor: string(f.typ)}
}

func (g *generator) anyNumber() typ { return among(&g.chooser, g.numbers...) }

func (g *generator) anyArray() typ { return among(&g.chooser, g.arrayTypes...) }

func (g *generator) anyClass() string { return among(&g.chooser, hierarchy[:len(hierarchy)-1]...).name }

// anyType chooses the type of a variable.
func (g *generator) anyType() (t typ) {
	g.oneOf(
		option{7, func() { t = g.anyNumber() }},
		option{g.with(objects, 3), func() { t = among(&g.chooser, baseType, baseType, baseType, objectType) }},
		option{g.with(arrays, 2), func() { t = g.anyArray() }},
	)
	return t
}

// anyDeclaredType chooses the type of a parameter or a result.
func (g *generator) anyDeclaredType() typ {
	if g.percent(15) {
		return among(&g.chooser, narrowTypes...)
	}
	return g.anyType()
}
