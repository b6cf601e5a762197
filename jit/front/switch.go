package front

import (
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/interp/code"
	"github.com/weft-jvm/weft/jit/ssa"
)

const (
	// fewestTableCases is the size from which an indirect jump beats a search.
	fewestTableCases = 6
	// sparsestTable is how many entries a table may spend on each case.
	sparsestTable = 6
	// dominantShare is the probability from which a case is tested before the others.
	dominantShare = 0.6
)

// switcher translates one switch. Keys that match none of the cases in hand go to fallback, which is
// the default or, if some case has been left out, a trap.
type switcher struct {
	*builder
	key          *ssa.Value
	fallbackHits int
	misses       []outcome
}

func (b *builder) branchByTable(in *code.Insn) {
	table := b.scope.body.At(b.at).Table()
	key := b.reg(in.B)
	if key.IsConst() {
		b.takeCase(table.Find(key.Bits().Int()).Target)
		return
	}
	cases := slices.Clone(table.Cases.All())
	fallback := cases[len(cases)-1]
	s := switcher{builder: b, key: key, fallbackHits: int(fallback.Hits)}
	hasDefault := b.node.succ(fallback.Target) != nil
	s.search(slices.DeleteFunc(cases[:len(cases)-1], func(c code.Case) bool {
		if c.Target == fallback.Target {
			s.fallbackHits += int(c.Hits)
			return true
		}
		return !hasDefault && b.node.succ(c.Target) == nil
	}))
	if b.join(s.misses...); b.Block != nil {
		b.takeCase(fallback.Target)
	}
}

// takeCase lets the interpreter run the switch again for a case that was left out, so that it is counted.
func (b *builder) takeCase(target code.Index) {
	if b.node.succ(target) == nil {
		b.trap(ssa.Unforeseen, b.state())
	} else {
		b.flowTo(target)
	}
}

func (s *switcher) search(cases []code.Case) {
	if len(cases) == 0 {
		s.misses, s.Block = append(s.misses, outcome{block: s.Block}), nil
		return
	}
	total := totalHits(cases) + s.fallbackHits
	best := slices.MaxFunc(cases, func(a, b code.Case) int { return int(a.Hits) - int(b.Hits) })
	searching := func(cases []code.Case) func() *ssa.Value {
		return func() *ssa.Value {
			s.search(cases)
			return nil
		}
	}
	switch span := int(cases[len(cases)-1].Key) - int(cases[0].Key) + 1; {
	case len(cases) <= 3 || share(int(best.Hits), total) > dominantShare:
		take := func() *ssa.Value {
			s.takeCase(best.Target)
			return nil
		}
		rest := slices.DeleteFunc(slices.Clone(cases), func(c code.Case) bool { return c == best })
		s.either(ssa.Eq, s.key, s.Int(best.Key), share(int(best.Hits), total), take, searching(rest))
	case len(cases) >= fewestTableCases && span <= sparsestTable*len(cases):
		index := s.Binary(ssa.Sub, s.key, s.Int(cases[0].Key))
		jump := func() *ssa.Value {
			s.jumpThroughTable(index, cases, span, total)
			return nil
		}
		s.either(ssa.Below, index, s.Int(int32(span)), share(totalHits(cases), total), jump, searching(nil))
	default:
		low, high := cases[:len(cases)/2], cases[len(cases)/2:]
		s.either(ssa.Lt, s.key, s.Int(high[0].Key), share(totalHits(low), totalHits(cases)), searching(low), searching(high))
	}
}

func (s *switcher) jumpThroughTable(index *ssa.Value, cases []code.Case, span, total int) {
	from := s.Block
	from.Cases = make([]int, span)
	succs, targets := []*ssa.Block{s.NewBlock(from.Frequency * share(s.fallbackHits, total))}, []code.Index{-1}
	for _, c := range cases {
		i := slices.Index(targets, c.Target)
		if i < 0 {
			i, succs, targets = len(succs), append(succs, s.NewBlock(0)), append(targets, c.Target)
		}
		succs[i].Frequency += from.Frequency * share(int(c.Hits), total)
		from.Cases[c.Key-cases[0].Key] = i
	}
	s.End(s.NewValue(ssa.Table, core.Void, index), succs...)
	for i, succ := range succs {
		if s.Begin(succ); i == 0 {
			s.search(nil)
		} else {
			s.takeCase(targets[i])
		}
	}
}
