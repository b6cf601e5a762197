package ssa

import (
	"slices"

	"github.com/weft-jvm/weft/core"
)

const (
	// leastBalance is the probability that a branch's rarer side needs to be likely to mispredict.
	leastBalance = 0.18
	// mostSpeculated bounds the work that is done although its result may not be chosen.
	mostSpeculated = 4
)

// convertBranches turns a branch that is hard to predict, and only chooses between values, into selects.
func convertBranches(f *Func) {
	changed := false
	for _, b := range slices.Backward(f.Blocks) {
		if b.Control.Op != If || b.Control.Cond >= Instance {
			continue
		}
		yes, no := b.Succs[0], b.Succs[1]
		if !isCheapArm(yes) || !isCheapArm(no) || yes.Succs[0] != no.Succs[0] || yes.Succs[0].IsHeader() ||
			min(yes.Frequency, no.Frequency) < leastBalance*(yes.Frequency+no.Frequency) {
			continue
		}
		join := yes.Succs[0]
		kept, dropped := slices.Index(join.Preds, yes), slices.Index(join.Preds, no)
		differing := slices.DeleteFunc(slices.Clone(join.Phis), func(phi *Value) bool { return phi.Args[kept] == phi.Args[dropped] })
		if len(yes.Values)+len(no.Values)+len(differing) > mostSpeculated ||
			slices.ContainsFunc(differing, func(phi *Value) bool { return phi.Kind.IsFloating() }) {
			continue
		}
		values := slices.Concat(yes.Values, no.Values)
		for _, phi := range differing {
			choice := f.NewValue(Select, phi.Kind, b.Control.Args[0], b.Control.Args[1], phi.Args[kept], phi.Args[dropped])
			choice.Cond, phi.Args[kept] = b.Control.Cond, choice
			values = append(values, choice)
		}
		for _, v := range values {
			v.Block = b
		}
		b.Values, b.Control = append(b.Values, values...), f.NewValue(Jump, core.Void)
		b.Control.Block, b.Succs, join.Preds[kept] = b, []*Block{join}, b
		join.removePred(no)
		yes.Succs, no.Succs, changed = nil, nil, true
	}
	if changed {
		f.Analyze()
		removeTrivialPhis(f)
	}
}

func isCheapArm(b *Block) bool {
	return b.Control.Op == Jump && !slices.ContainsFunc(b.Values, func(v *Value) bool { return !v.Op.is(pure) || v.Op == Sqrt })
}
