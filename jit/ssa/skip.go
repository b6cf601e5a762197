package ssa

import (
	"slices"

	"github.com/weft-jvm/weft/core"
)

// A loop that does nothing but count, as many do once their locks and objects have been removed, is
// started at its last pass.

// onlyCounts reports whether a pass has no effect but to add an invariant to each phi.
func (s simpleLoop) onlyCounts() bool {
	hasEffect := func(v *Value) bool { return v.Op != Poll && !v.isRemovable() }
	return !s.leavesEarly &&
		!slices.ContainsFunc(s.Blocks, func(b *Block) bool { return slices.ContainsFunc(b.Values, hasEffect) }) &&
		!slices.ContainsFunc(s.Header.Phis, func(phi *Value) bool { return s.addendOf(phi) == nil })
}

// addendOf returns the invariant integer that each pass adds to a phi, or nil.
func (s simpleLoop) addendOf(phi *Value) *Value {
	next := phi.Args[1]
	if own := slices.Index(next.Args, phi); next.Op == Add && !phi.Kind.IsFloating() && own >= 0 && !s.Defines(next.Args[1-own]) {
		return next.Args[1-own]
	}
	return nil
}

func (s simpleLoop) skipToLastPass(e *Emitter) {
	distance := e.Binary(Sub, e.Binary(Add, e.Widened(s.limit), e.Long(s.furthest())), e.Widened(s.phi.Args[0]))
	skipped := e.Binary(Div, e.Choose(Lt, distance, e.Long(0), e.Long(0), distance), e.Long(s.step))
	for _, phi := range s.Header.Phis {
		passes := skipped
		if phi.Kind == core.Int {
			passes = e.Narrowed(skipped)
		}
		phi.Args[0] = e.Binary(Add, phi.Args[0], e.Binary(Mul, passes, s.addendOf(phi)))
	}
	s.thinTo(e.Block.Frequency)
}
