package ssa

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft-jvm/weft/core"
)

// Check verifies the package's invariants on an analysed graph.
func (f *Func) Check() error {
	position := make([]int, f.values)
	for _, b := range f.Blocks {
		next := 1
		b.Each(func(v *Value) {
			position[v.ID] = next
			next++
		})
	}
	var problems []string
	for _, b := range f.Blocks {
		complain := func(format string, args ...any) {
			problems = append(problems, fmt.Sprintf("b%d: ", b.ID)+fmt.Sprintf(format, args...))
		}
		checkEdges(b, complain)
		b.Each(func(v *Value) {
			if v.Block != b {
				complain("%v believes that it is elsewhere", v)
			}
			if v.Op == Phi && len(v.Args) != len(b.Preds) {
				complain("%v has the wrong number of inputs", v)
				return
			}
			input := 0
			v.EachUse(f.NewStamp(), func(used *Value) {
				at, before := b, position[v.ID]
				if v.Op == Phi {
					at, before = b.Preds[input], len(position)
					input++
				}
				if !used.IsFloating() && (position[used.ID] == 0 || used.forward != nil || used.Kind == core.Void ||
					!used.Block.Dominates(at) || used.Block == at && position[used.ID] >= before) {
					complain("%v uses v%d, which is not available", v, used.ID)
				}
			})
		})
	}
	if problems != nil {
		return fmt.Errorf("%s\n%v", strings.Join(problems, "\n"), f)
	}
	return nil
}

func checkEdges(b *Block, complain func(string, ...any)) {
	for _, s := range b.Succs {
		if !slices.Contains(s.Preds, b) {
			complain("b%d does not know this predecessor", s.ID)
		}
		if len(b.Succs) > 1 && len(s.Preds) > 1 {
			complain("the edge to b%d is critical", s.ID)
		}
	}
	for i, p := range b.Preds {
		if backward := p.ID >= b.ID; backward != (b.IsHeader() && i > 0) || backward && !b.Dominates(p) {
			complain("the edge from b%d breaks the shape of a loop", p.ID)
		}
	}
}

// String lists the function, for people.
func (f *Func) String() string {
	var out strings.Builder
	fmt.Fprintln(&out, f.Method)
	for _, b := range f.Blocks {
		fmt.Fprintf(&out, "b%d: from%s, frequency %.3g\n", b.ID, blockNames(b.Preds), b.Frequency)
		b.Each(func(v *Value) { fmt.Fprintf(&out, "  %v\n", v) })
		if len(b.Succs) > 0 {
			fmt.Fprintf(&out, "  to%s\n", blockNames(b.Succs))
		}
	}
	return out.String()
}

func blockNames(blocks []*Block) (names string) {
	for _, b := range blocks {
		names += fmt.Sprintf(" b%d", b.ID)
	}
	return names
}

func (v *Value) String() string {
	text := fmt.Sprintf("v%d %c = %v", v.ID, v.Kind.Letter(), v.Op)
	if v.Op == If || v.Op == Guard || v.Op == Select {
		text += " " + v.Cond.String()
	}
	for _, arg := range v.Args {
		if arg.IsConst() {
			text += fmt.Sprintf(" #%d", arg.Integer())
		} else {
			text += fmt.Sprintf(" v%d", arg.ID)
		}
	}
	if v.Aux != 0 {
		text += fmt.Sprintf(" [%d]", v.Aux)
	}
	if v.State != nil {
		text += fmt.Sprintf(" @%v:%d", v.State.Activation().Method.Name.Get(), v.State.Activation().At)
	}
	return text
}
