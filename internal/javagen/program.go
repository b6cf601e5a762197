// Package javagen generates random Java programs, as class files, for tests that compare one way of
// running them with another. The classes in testdata run them and report all that they do.
//
// Invariants:
//   - A program passes verification, ends soon, and does nothing that the specification leaves open.
//   - Unless the generator has decided to take a risk, an expression gives an object and not null, an
//     array has at least arrayLength elements, and an index or a divisor is valid. Most runs therefore
//     reach their end.
package javagen

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/weft-jvm/weft/core"
	bc "github.com/weft-jvm/weft/core/bytecode"
	"github.com/weft-jvm/weft/internal/classwriter"
)

// Program is a set of classes, and the arguments with which to run it.
type Program struct {
	classes []*classwriter.Class
	inputs  [][]core.Slot
}

// Bytes encodes the program as Runner reads it.
func (p *Program) Bytes() []byte {
	out := []byte{byte(len(p.classes))}
	for _, c := range p.classes {
		file := c.Bytes()
		out = append(binary.BigEndian.AppendUint16(out, uint16(len(c.Name))), c.Name...)
		out = append(binary.BigEndian.AppendUint32(out, uint32(len(file))), file...)
	}
	out = append(out, byte(len(p.inputs)))
	for _, argument := range slices.Concat(p.inputs...) {
		out = binary.BigEndian.AppendUint64(out, uint64(argument))
	}
	return out
}

// String lists the program's code and inputs.
func (p *Program) String() string {
	var text strings.Builder
	for _, c := range p.classes {
		text.WriteString(c.String())
	}
	for _, in := range p.inputs {
		fmt.Fprintln(&text, "input", in[0].Int(), in[1].Int(), in[2].Long(), in[3].Float(), in[4].Double())
	}
	return text.String()
}

// GoString keeps rapid's log of its draws short.
func (p *Program) GoString() string { return "a program" }

// feature is something that a program may do without. Leaving many out concentrates a program on the
// rest, and leaves loops that are simple enough for the optimiser.
type feature uint

const (
	library feature = 1 << iota
	arrays
	kernels
	objects
	allocation
	statics
	volatiles
	locks
	handlers
	switches
	jumps
	oddities // what javac never emits
	featuresEnd
)

type generator struct {
	chooser
	*method

	features feature
	// numbers and arrayTypes are the types that the program mostly uses.
	numbers, arrayTypes []typ
	// onlyKernels is set in a program that consists of little else.
	onlyKernels bool
	// risk is the percentage of operations that are left free to throw.
	risk int

	main, shape *classwriter.Class
	// family is Base and its subclasses.
	family   []*classwriter.Class
	routines []*routine
}

// hierarchy lists the classes of objects, each with its superclass. The last is loaded only after a while,
// under compiled code which assumes that it does not exist.
var hierarchy = [...]struct{ name, super string }{{"Base", "Cell"}, {"Left", "Base"}, {"Right", "Base"}, {"Late", "Left"}}

// Programs generates programs.
func Programs() *rapid.Generator[*Program] {
	return rapid.Custom(func(t *rapid.T) *Program {
		g := &generator{chooser: chooser{t: t, salt: draws.Draw(t, "salt")}}
		g.chooseStyle()
		g.declareClasses()
		if g.onlyKernels = g.percent(20); !g.onlyKernels && g.percent(85) {
			g.several(1, 8, g.defineRoutine)
		}
		run := routine{name: entryName, parameters: []typ{intType, intType, longType, floatType, doubleType}, result: longType}
		g.define(&run, g.main, core.AccPublic, among(&g.chooser, 60, 150, 400))

		p := &Program{classes: append(g.family, g.main, g.shape)}
		g.several(1, 9, func() {
			var input []core.Slot
			for _, t := range run.parameters {
				input = append(input, g.number(t.kind()))
			}
			p.inputs = append(p.inputs, input)
		})
		return p
	})
}

func (g *generator) has(f feature) bool { return g.features&f == f }

// with is a weight, or zero in a program that lacks any of the features.
func (g *generator) with(f feature, weight int) int { return when(g.has(f), weight) }

func (g *generator) chooseStyle() {
	for f := feature(1); f < featuresEnd; f <<= 1 {
		if g.percent(65) {
			g.features |= f
		}
	}
	g.numbers = []typ{intType, intType}
	for _, t := range []typ{longType, floatType, doubleType} {
		if g.percent(50) {
			g.numbers = append(g.numbers, t)
		}
	}
	for range g.between(1, 3) {
		g.arrayTypes = append(g.arrayTypes, among(&g.chooser, arrayTypes...))
	}
	g.risk = among(&g.chooser, 0, 1, 3, 8)
}

func constructor(class, descriptor string) classwriter.Member {
	return classwriter.Member{Class: class, Name: core.ConstructorName, Descriptor: descriptor}
}

var tagField = classwriter.Member{Class: "Base", Name: "tag", Descriptor: "I"}

func (g *generator) declareClasses() {
	const public = core.AccPublic | core.AccSuper
	g.shape = classwriter.New(core.AccPublic|core.AccInterface|core.AccAbstract, "Shape", "java/lang/Object")
	for _, h := range hierarchy {
		class := classwriter.New(public, h.name, h.super, "Shape")
		if h.name == "Right" {
			class = classwriter.New(public|core.AccFinal, h.name, h.super, "java/io/Serializable")
		}
		g.family = append(g.family, class)
		c := class.Method(core.AccPublic, core.ConstructorName, "(I)V")
		if c.Op(bc.Aload0); h.super == "Cell" {
			class.Field(core.AccPublic|core.AccFinal, tagField.Name, tagField.Descriptor)
			c.Use(bc.Invokespecial, constructor(h.super, "()V"))
			c.Op(bc.Aload0, bc.Iload1)
			c.Use(bc.Putfield, tagField)
		} else {
			c.Op(bc.Iload1)
			c.Use(bc.Invokespecial, constructor(h.super, "(I)V"))
		}
		c.Op(bc.Return)
	}
	late := g.family[len(g.family)-1].Method(core.AccStatic, core.InitializerName, "()V")
	late.Int(77)
	late.Use(bc.Putstatic, field{"i", intType}.in("World"))
	late.Op(bc.Return)

	g.main = classwriter.New(public, "Main", "Program")
	c := g.main.Method(core.AccPublic, core.ConstructorName, "()V")
	c.Op(bc.Aload0)
	c.Use(bc.Invokespecial, constructor("Program", "()V"))
	c.Op(bc.Return)
	g.defineMake(among(&g.chooser, 1, 1, 2, 3))
}

// defineMake decides how many classes the calls on the world's objects see.
func (g *generator) defineMake(variety int) {
	c := g.main.Method(core.AccPublic, "make", "(I)LCell;")
	result := func(class string) {
		c.Type(bc.New, class)
		c.Op(bc.Dup, bc.Iload1)
		c.Use(bc.Invokespecial, constructor(class, "(I)V"))
		c.Op(bc.Areturn)
	}
	for i, h := range hierarchy[:variety] {
		next := c.NewLabel()
		c.Op(bc.Iload1)
		c.Int(variety + 1)
		c.Op(bc.Irem)
		c.Int(i)
		c.Jump(bc.IfIcmpne, next)
		result(h.name)
		c.Bind(next)
	}
	late := c.NewLabel()
	c.Op(bc.Iload1)
	c.Jump(bc.Iflt, late)
	result("Base")
	c.Bind(late)
	result("Late")
}
