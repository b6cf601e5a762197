package loader

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/bytecode"
	"github.com/weft-jvm/weft/internal/classwriter"
	"github.com/weft-jvm/weft/internal/seeded"
	"github.com/weft-jvm/weft/loader/classfile"
)

// node models a class or interface that may declare one method, m, in the words of the JVMS.
type node struct {
	class      *core.Class
	pkg        string
	super      *node
	interfaces []*node
	m          *core.Method
}

func (n *node) isBelow(other *node) bool {
	return n == other || n.super != nil && n.super.isBelow(other) ||
		slices.ContainsFunc(n.interfaces, func(i *node) bool { return i.isBelow(other) })
}

func (n *node) declaresVirtual() bool {
	return n.m != nil && !n.m.Access.Has(core.AccPrivate|core.AccStatic)
}

// canOverride is JVMS 5.4.5.
func (n *node) canOverride(above *node) bool {
	if !n.declaresVirtual() || !above.declaresVirtual() {
		return false
	}
	if above.m.Access.Has(core.AccPublic|core.AccProtected) || n.pkg == above.pkg {
		return true
	}
	for between := n.super; between != above; between = between.super {
		if n.canOverride(between) && between.canOverride(above) {
			return true
		}
	}
	return false
}

// selects is JVMS 5.4.6. It gives the method, or else the error.
func (n *node) selects(resolved *node, all []*node) any {
	for c := n; c != nil; c = c.super {
		switch {
		case c != resolved && !c.canOverride(resolved):
			continue
		case resolved.class.IsInterface() && !c.m.Access.Has(core.AccPublic):
			return core.IllegalAccessError
		case c.m.Access.Has(core.AccAbstract):
			return core.AbstractMethodError
		}
		return c.m.String()
	}
	offers := func(i *node) bool { return i.class.IsInterface() && i.declaresVirtual() && n.isBelow(i) }
	var selected any = core.AbstractMethodError
	for _, i := range all {
		hides := func(j *node) bool { return j != i && offers(j) && j.isBelow(i) }
		if !offers(i) || i.m.Access.Has(core.AccAbstract) || slices.ContainsFunc(all, hides) {
			continue
		}
		if selected != core.AbstractMethodError {
			return core.IncompatibleClassChangeError
		}
		selected = i.m.String()
	}
	return selected
}

func outcomeOfCall(receiver *core.Class, resolved *core.Method) any {
	m := receiver.Select(resolved)
	if m.Access.Has(core.AccAbstract) {
		thrown, _ := errors.AsType[*core.Exception](SelectionError(m, receiver))
		return thrown.Class
	}
	return m.String()
}

// drawHierarchy defines a few interfaces, and then a tree of classes that is often deeper than a display.
func (f *fixture) drawHierarchy(t *rapid.T, serial *int) (all []*node) {
	interfaces := rapid.IntRange(0, 5).Draw(t, "interfaces")
	for i := range interfaces + rapid.IntRange(1, 12).Draw(t, "classes") {
		n := &node{pkg: rapid.SampledFrom([]string{"p", "q", "r"}).Draw(t, "package")}
		access, super, implemented := anInterface, objectName, []string(nil)
		choices := []core.Access{core.AccPublic, core.AccPublic | core.AccAbstract, core.AccPrivate, core.AccPublic | core.AccStatic}
		if i >= interfaces {
			access = rapid.SampledFrom([]core.Access{core.AccPublic, core.AccPublic, core.AccPublic | core.AccAbstract}).Draw(t, "class")
			choices = append(choices, 0, 0, 0, core.AccProtected)
		}
		if i > interfaces {
			n.super = all[i-rapid.IntRange(1, min(2, i-interfaces)).Draw(t, "super")]
			super = n.super.class.Name.Get().String()
		}
		for _, candidate := range all[:min(i, interfaces)] {
			if rapid.IntRange(0, 2).Draw(t, "implements") == 0 {
				n.interfaces, implemented = append(n.interfaces, candidate), append(implemented, candidate.class.Name.Get().String())
			}
		}
		*serial++
		file := classwriter.New(access, fmt.Sprintf("%s/C%d", n.pkg, *serial), super, implemented...)
		if rapid.Bool().Draw(t, "declares") {
			flags := rapid.SampledFrom(choices).Draw(t, "method")
			if code := file.Method(flags, "m", "()V"); !flags.Has(core.AccAbstract) {
				code.Op(bytecode.Return)
			}
		}
		var err error
		n.class, err = f.Define(f.main, Definition{Loader: &f.boot, Bytes: withVersion(file.Bytes(), classfile.Java8)})
		require.NoError(t, err)
		n.m = DeclaredMethod(n.class, "m", "()V")
		all = append(all, n)
	}
	return all
}

func TestSelectionFollowsTheSpecification(t *testing.T) {
	f, serial := newFixture(t), 0
	seeded.Check(t, 1500, func(t *rapid.T) {
		all := f.drawHierarchy(t, &serial)
		for _, above := range all {
			for _, n := range all {
				if !n.isBelow(above) || n.class.Access.Has(core.AccAbstract) {
					continue
				}
				if above.declaresVirtual() {
					require.Equal(t, n.selects(above, all), outcomeOfCall(n.class, above.m), "%v on %v", above.m, n.class)
					require.True(t, n.class.Select(above.m) == above.m || above.m.Overridden.Load(), "%v on %v", above.m, n.class)
				}
			}
		}
	})
}

func TestSubtypesFollowTheSpecification(t *testing.T) {
	f, serial := newFixture(t), 0
	seeded.Check(t, 100, func(t *rapid.T) {
		all := f.drawHierarchy(t, &serial)
		arrayOf := func(c *core.Class, dimensions int) *core.Class {
			for range dimensions {
				var err error
				c, err = f.ArrayOf(f.main, c)
				require.NoError(t, err)
			}
			return c
		}
		m, n := rapid.IntRange(0, 9).Draw(t, "dimensions"), rapid.IntRange(0, 9).Draw(t, "other dimensions")
		for _, a := range all {
			array := arrayOf(a.class, m)
			require.Equal(t, n <= m, array.IsSubtypeOf(arrayOf(f.Known.Object, n)))
			require.Equal(t, n < m, array.IsSubtypeOf(arrayOf(f.Known.Cloneable, n)))
			require.Equal(t, n < m, arrayOf(f.Primitive(core.Int), m).IsSubtypeOf(arrayOf(f.Known.Object, n)))
			for _, b := range all {
				require.Equal(t, a.isBelow(b), array.IsSubtypeOf(arrayOf(b.class, m)))
				require.False(t, m != n && array.IsSubtypeOf(arrayOf(b.class, n)))
			}
		}
	})
}
