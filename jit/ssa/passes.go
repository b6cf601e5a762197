package ssa

import (
	"fmt"
	"slices"

	"github.com/weft-jvm/weft/core"
)

// pass is a step of the optimiser. Each finds the graph analysed, with no replaced value still in use,
// and leaves it so.
type pass struct {
	name string
	run  func(*Func)
	// thorough passes are left out of the quick effort.
	thorough bool
}

// passes is the optimiser. The order matters where a comment says why.
var passes = []pass{
	{"remove phis", removeTrivialPhis, false},
	{"thread jumps", threadJumps, false},
	{"mark counters", markCounters, true},      // lets the next pass bound them
	{"simplify", simplifyAll, true},            // knows what each loop writes, as the front end could not
	{"remove dead code", removeDeadCode, true}, // a dead phi would make an object escape
	{"replace scalars", replaceScalars, true},
	{"coarsen locks", coarsenLocks, true},
	{"remove stores", removeOverwrittenStores, true}, // finds more once locks have been merged
	{"hoist", hoistInvariants, true},
	{"regroup indexes", regroupIndexes, true},
	{"predicate", predicateRanges, true}, // needs array lengths hoisted
	{"bound loops", boundLoops, true},
	{"drop scaffolding", dropScaffolding, false},
	{"drop leaf check", dropLeafCheck, false},
	{"remove dead code", removeDeadCode, true},
	{"convert branches", convertBranches, true}, // finds arms emptied by the pass before
	{"stride loops", strideLoops, true},         // needs bodies with no checks and no branches
	{"order blocks", (*Func).Analyze, false},
	{"drop polls", dropPolls, true},
	{"share addresses", shareAddresses, true},
	{"hoist addresses", hoistAddresses, true},
	{"fuse header loads", fuseHeaderLoads, false},
	{"remove dead code", removeDeadCode, false},
}

// Optimize runs the passes on a graph as the front end leaves it. With check set it verifies the graph
// after each.
func (f *Func) Optimize(check bool) error {
	f.Analyze()
	for _, p := range passes {
		if p.thorough && !f.Thorough {
			continue
		}
		p.run(f)
		if !check {
			continue
		}
		if err := f.Check(); err != nil {
			return fmt.Errorf("after %q: %w", p.name, err)
		}
	}
	return nil
}

// replaceIfTrivial replaces a phi that has only one input other than itself.
func replaceIfTrivial(phi *Value) bool {
	var only *Value
	for _, input := range phi.Args {
		if input = input.resolved(); input != phi && input != only {
			if only != nil {
				return false
			}
			only = input
		}
	}
	phi.forward = only
	return true
}

func removeTrivialPhis(f *Func) {
	for changed := true; changed; {
		changed = false
		for _, b := range f.Blocks {
			before := len(b.Phis)
			b.Phis = slices.DeleteFunc(b.Phis, replaceIfTrivial)
			changed = changed || len(b.Phis) != before
		}
	}
	f.resolve()
}

// simplifyAll feeds the graph through an emitter again.
func simplifyAll(f *Func) {
	for _, b := range f.Blocks {
		b.Each(func(v *Value) { v.facts = nil })
	}
	for _, l := range f.Loops {
		l.effects = nil
		l.writes()
	}
	e := NewEmitter(f)
	e.Block.memory = nil
	dead := make([]bool, len(f.Blocks))
	for i, b := range f.Blocks {
		switch {
		case i == 0:
		case len(b.Preds) == 0 || b.Preds[0].ID >= b.ID:
			for _, s := range b.Succs {
				if !dead[s.ID] && s != b {
					s.removePred(b)
				}
			}
			dead[i], b.Succs = true, nil
			continue
		case b.IsHeader():
			e.BeginLoop(b)
		default:
			e.Begin(b)
		}
		e.simplifyBlock(b)
	}
	f.Analyze()
	removeTrivialPhis(f)
}

func (e *Emitter) simplifyBlock(b *Block) {
	b.Phis = slices.DeleteFunc(b.Phis, replaceIfTrivial)
	values := b.Values
	b.Values = make([]*Value, 0, len(values))
	for _, v := range values {
		v.resolveArgs()
		if better := e.Add(v); better != v {
			v.forward = better
		}
	}
	branch := b.Control
	if branch.resolveArgs(); branch.Op != If {
		return
	}
	truth, known := e.Decide(branch.Cond, branch.Args[0], branch.Args[1])
	if !known {
		e.End(branch)
		return
	}
	if !truth {
		slices.Reverse(b.Succs)
	}
	b.Succs[1].removePred(b)
	b.Succs = b.Succs[:1]
	b.Succs[0].Frequency = b.Frequency
	e.End(e.NewValue(Jump, core.Void))
}

// threadJumps sends a predecessor that decides a block's only test straight to the outcome. Inlined
// methods that return a boolean leave such blocks.
func threadJumps(f *Func) {
	var uses []int32
	changed := false
	for _, b := range f.Blocks {
		branch := b.Control
		if len(b.Phis) != 1 || len(b.Values) != 0 || branch.Op != If || b.IsHeader() || branch.Cond >= FloatLt {
			continue
		}
		phi, limit := b.Phis[0], branch.Args[1]
		if branch.Args[0] != phi || !limit.IsConst() || phi.Kind.IsFloating() {
			continue
		}
		if uses == nil {
			uses = f.UseCounts()
		}
		if uses[phi.ID] != 1 {
			continue
		}
		outcomes := [2]*Block{f.splitEdge(b, 0), f.splitEdge(b, 1)}
		for i, pred := range slices.Backward(slices.Clone(b.Preds)) {
			if input := phi.Args[i]; input.IsConst() {
				outcome := outcomes[1]
				if evaluate(branch.Cond, input, limit) {
					outcome = outcomes[0]
				}
				b.removePred(pred)
				pred.Succs = pred.Succs[:0]
				pred.AddEdge(outcome)
			}
		}
		changed = true
	}
	if changed {
		f.Analyze()
		removeTrivialPhis(f)
	}
}

// splitEdge puts an empty block on one of b's edges, and returns the block to which that leads.
func (f *Func) splitEdge(b *Block, succ int) *Block {
	to := b.Succs[succ]
	middle := f.NewBlock(to.Frequency)
	middle.Control = f.NewValue(Jump, core.Void)
	middle.Control.Block, middle.Loop = middle, to.Loop
	middle.Preds, middle.Succs = []*Block{b}, []*Block{to}
	b.Succs[succ], to.Preds[slices.Index(to.Preds, b)] = middle, middle
	return to
}

// dropScaffolding removes what only the passes needed.
func dropScaffolding(f *Func) {
	for _, b := range f.Blocks {
		b.Values = slices.DeleteFunc(b.Values, func(v *Value) bool { return v.Op == LoopEntry })
	}
}

// dropLeafCheck spares a function that calls nothing the check on entry. Its frame fits in the stack's
// reserve, and its loops poll or are short.
func dropLeafCheck(f *Func) {
	for _, b := range f.Blocks {
		if slices.ContainsFunc(b.Values, func(v *Value) bool { return v.Op == Call }) {
			return
		}
	}
	entry := f.Blocks[0]
	entry.Values = slices.DeleteFunc(entry.Values, func(v *Value) bool { return v.Op == Enter })
}

// isRemovable reports whether nothing is lost if v is dropped while its result is unused.
func (v *Value) isRemovable() bool { return v.Op.is(pure|removable) && mayReuse(v.Mode) }

func removeDeadCode(f *Func) {
	stamp := f.NewStamp()
	needed := make([]bool, f.values)
	var work []*Value
	need := func(v *Value) {
		if !needed[v.ID] && !v.IsFloating() {
			needed[v.ID] = true
			work = append(work, v)
		}
	}
	for _, b := range f.Blocks {
		b.Each(func(v *Value) {
			if !v.isRemovable() {
				need(v)
			}
		})
	}
	for len(work) > 0 {
		v := work[len(work)-1]
		work = work[:len(work)-1]
		v.EachUse(stamp, need)
	}
	isDead := func(v *Value) bool { return !needed[v.ID] }
	for _, b := range f.Blocks {
		b.Phis, b.Values = slices.DeleteFunc(b.Phis, isDead), slices.DeleteFunc(b.Values, isDead)
	}
}
