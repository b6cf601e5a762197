package ssa

import (
	"cmp"
	"slices"
)

// dominator is a block's place in the dominator tree. skip is a further ancestor, chosen as in a
// skew-binary list, so that a query takes logarithmic time while the tree is still growing.
type dominator struct {
	idom, skip *Block
	depth      int
}

func (b *Block) setDominator(idom *Block) {
	if idom == nil {
		b.dominator = dominator{skip: b}
		return
	}
	b.dominator = dominator{idom: idom, skip: idom, depth: idom.depth + 1}
	if far := idom.skip; idom.depth-far.depth == far.depth-far.skip.depth {
		b.skip = far.skip
	}
}

func (b *Block) ancestorAt(depth int) *Block {
	for b.depth > depth {
		if b.skip.depth >= depth {
			b = b.skip
		} else {
			b = b.idom
		}
	}
	return b
}

// Dominates reports whether every path to other passes through b.
func (b *Block) Dominates(other *Block) bool { return other.ancestorAt(b.depth) == b }

func commonDominator(blocks []*Block) *Block {
	a := blocks[0]
	for _, b := range blocks[1:] {
		for a, b = a.ancestorAt(b.depth), b.ancestorAt(a.depth); a != b; {
			a, b = a.idom, b.idom
		}
	}
	return a
}

// Loop is a natural loop.
type Loop struct {
	Header *Block
	Outer  *Loop
	// Blocks holds the header and the rest of the loop, inner loops included, in the function's order.
	Blocks []*Block
	Depth  int
	// Innermost is set if there is no loop within.
	Innermost bool

	effects *effects
}

// Contains reports whether a block is in the loop.
func (l *Loop) Contains(b *Block) bool {
	for in := b.Loop; in != nil; in = in.Outer {
		if in == l {
			return true
		}
	}
	return false
}

// Defines reports whether a value is computed in the loop.
func (l *Loop) Defines(v *Value) bool { return v.Block != nil && l.Contains(v.Block) }

// Preheader is the block from which the loop is entered.
func (l *Loop) Preheader() *Block { return l.Header.Preds[0] }

// IsHeader reports whether b begins a loop.
func (b *Block) IsHeader() bool { return b.Loop != nil && b.Loop.Header == b }

// LoopDepth is the number of loops around b.
func (b *Block) LoopDepth() int {
	if b.Loop == nil {
		return 0
	}
	return b.Loop.Depth
}

// Analyze drops unreachable blocks, orders the rest, and finds dominators and loops.
func (f *Func) Analyze() {
	f.order()
	f.Loops = f.Loops[:0]
	for _, b := range f.Blocks[1:] {
		b.Loop = nil
		if slices.ContainsFunc(b.Preds, func(p *Block) bool { return p.ID >= b.ID }) {
			b.setDominator(b.Preds[0])
			f.Loops = append(f.Loops, &Loop{Header: b, Innermost: true})
		} else {
			b.setDominator(commonDominator(b.Preds))
		}
	}
	slices.Reverse(f.Loops)
	for _, l := range f.Loops {
		l.claimBlocks()
	}
	for _, l := range slices.Backward(f.Loops) {
		if l.Depth = 1; l.Outer != nil {
			l.Depth = l.Outer.Depth + 1
		}
	}
	for _, b := range f.Blocks {
		for l := b.Loop; l != nil; l = l.Outer {
			l.Blocks = append(l.Blocks, b)
		}
	}
}

// order puts the blocks in reverse postorder. Among successors, the one that stays in the deepest loop
// found by the last analysis comes first, and then the most frequent.
func (f *Func) order() {
	const unseen, seen = -1, -2
	for _, b := range f.Blocks {
		b.ID = unseen
	}
	sorted := make([]*Block, 0, len(f.Blocks))
	var visit func(b *Block)
	visit = func(b *Block) {
		b.ID = seen
		succs := b.Succs
		if len(succs) > 1 {
			succs = append(make([]*Block, 0, 2), succs...)
			slices.SortStableFunc(succs, func(x, y *Block) int {
				return cmp.Or(cmp.Compare(x.LoopDepth(), y.LoopDepth()), cmp.Compare(x.Frequency, y.Frequency))
			})
		}
		for _, s := range succs {
			if s.ID == unseen {
				visit(s)
			}
		}
		sorted = append(sorted, b)
	}
	visit(f.Blocks[0])
	for _, b := range f.Blocks {
		for _, s := range b.Succs {
			if b.ID == unseen && s.ID == seen {
				s.removePred(b)
			}
		}
	}
	slices.Reverse(sorted)
	for i, b := range sorted {
		b.ID = i
	}
	f.Blocks, f.blockIDs = sorted, len(sorted)
}

// claimBlocks walks back from the loop's back edges. Inner loops have claimed theirs already.
func (l *Loop) claimBlocks() {
	l.Header.Loop = l
	work := slices.Clone(l.Header.Preds[1:])
	for len(work) > 0 {
		b := work[len(work)-1]
		work = work[:len(work)-1]
		if b.Loop == nil {
			b.Loop = l
			work = append(work, b.Preds...)
			continue
		}
		inner := b.Loop
		for inner.Outer != nil {
			inner = inner.Outer
		}
		if inner != l {
			inner.Outer, l.Innermost = l, false
			work = append(work, inner.Preheader())
		}
	}
}
