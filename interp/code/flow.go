package code

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/weft-jvm/weft/core"
)

// Flow says which registers matter before each instruction.
type Flow struct {
	words uint32
	live  core.Array[uint64]
	roots core.Array[uint64]
}

// RegSet is a set of registers.
type RegSet []uint64

// Has reports whether r is in the set.
func (s RegSet) Has(r Reg) bool { return s[r/64]>>(r%64)&1 != 0 }

// Len is the number of registers in the set.
func (s RegSet) Len() (n int) {
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}

// All yields the registers in rising order.
func (s RegSet) All() iter.Seq[Reg] {
	return func(yield func(Reg) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(Reg(i*64 + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

func (s RegSet) add(r Reg)    { s[r/64] |= 1 << (r % 64) }
func (s RegSet) remove(r Reg) { s[r/64] &^= 1 << (r % 64) }

func (s RegSet) unite(other RegSet) (changed bool) {
	for i, word := range other {
		changed = changed || word&^s[i] != 0
		s[i] |= word
	}
	return changed
}

// Live is the registers that may be read, from an instruction on, before they are written.
func (f *Flow) Live(at Index) RegSet { return f.row(f.live.All(), at) }

// Roots is the registers that the collector must visit while an instruction runs: the live references
// and, because programs rely on it, every local variable that holds a reference on all paths.
func (f *Flow) Roots(at Index) RegSet { return f.row(f.roots.All(), at) }

// Outlasts reports whether a register is needed once an instruction of b has completed or thrown.
func (f *Flow) Outlasts(b *Body, at Index, r Reg) bool {
	in := b.At(at)
	return in.FallsThrough() && f.Live(at+1).Has(r) && (!in.Writes() || r != in.A) ||
		slices.ContainsFunc(b.Catches.All(), func(c Catch) bool { return c.Covers(at) && f.Live(c.Target).Has(r) })
}

func (f *Flow) row(matrix []uint64, at Index) RegSet {
	start := int(at) * int(f.words)
	return matrix[start : start+int(f.words)]
}

func wordsFor(registers int) int { return registers/64 + 1 }

// FlowOf analyses a decoded method when first asked.
func FlowOf(a *core.Arena, m *core.Method) *Flow {
	b := BodyOf(m)
	if f := b.flow.Get(); f != nil {
		return f
	}
	home := a.Of(core.OffsetOf(m))
	f := core.New[Flow](home)
	f.words = uint32(wordsFor(int(b.Registers)))
	f.live.Make(home, int(b.Insns.Len*f.words))
	f.roots.Make(home, int(b.Insns.Len*f.words))
	f.findLive(b)
	f.findRoots(b, m.Args.All())
	return b.flow.SetOnce(f)
}

// Successors calls visit with each instruction that can follow one that completes normally.
func (b *Body) Successors(at Index, visit func(Index)) {
	in := b.At(at)
	if in.FallsThrough() {
		visit(at + 1)
	}
	if in.Jumps() {
		visit(at + Index(in.X))
	} else if in.Op == Switch {
		for _, c := range in.Table().Cases.All() {
			visit(c.Target)
		}
	}
}

// handlerEdges calls visit with each instruction that may throw and each handler that guards it.
func (b *Body) handlerEdges(visit func(from, to Index)) {
	for _, c := range b.Catches.All() {
		for at := c.From; at < c.To; at++ {
			if b.At(at).MayThrow() {
				visit(at, c.Target)
			}
		}
	}
}

func (f *Flow) findLive(b *Body) {
	live := make(RegSet, f.words)
	for changed := true; changed; {
		changed = false
		for at := Index(b.Insns.Len) - 1; at >= 0; at-- {
			clear(live)
			b.Successors(at, func(next Index) { live.unite(f.Live(next)) })
			in := b.At(at)
			if in.Writes() {
				live.remove(in.A)
			}
			in.Reads(live.add)
			changed = f.Live(at).unite(live) || changed
		}
		b.handlerEdges(func(from, to Index) { changed = f.Live(from).unite(f.Live(to)) || changed })
	}
}

// findRoots first fills the rows with the registers that may hold something other than a reference.
func (f *Flow) findRoots(b *Body, args []core.Kind) {
	other := f.Roots
	for i := range other(0) {
		other(0)[i] = ^uint64(0)
	}
	for r, kind := range args {
		if kind == core.Reference {
			other(0).remove(Reg(r))
		}
	}
	after := make(RegSet, f.words)
	for changed := true; changed; {
		changed = false
		for at := range Index(b.Insns.Len) {
			copy(after, other(at))
			if in := b.At(at); in.Writes() && in.Kind == core.Reference {
				after.remove(in.A)
			} else if in.Writes() {
				after.add(in.A)
			}
			b.Successors(at, func(next Index) { changed = other(next).unite(after) || changed })
		}
		b.handlerEdges(func(from, to Index) { changed = other(to).unite(other(from)) || changed })
	}

	locals := make(RegSet, f.words)
	for r := range b.Locals {
		locals.add(Reg(r))
	}
	for at := range Index(b.Insns.Len) {
		row, live := f.Roots(at), f.Live(at)
		for i := range row {
			row[i] = ^row[i] & (locals[i] | live[i])
		}
	}
}
