package ssa

import (
	"math"
	"slices"

	"github.com/weft-jvm/weft/core"
)

// The passes of this file take what they can out of the body of an inner counted loop.

// regroupIndexes turns an index such as row + i - 1 into the counter plus one invariant, which is the form
// that predication and the vectoriser know. Sums of ints wrap, so their order does not matter.
func regroupIndexes(f *Func) {
	var e *Emitter
	for _, l := range f.Loops {
		for _, c := range l.counters() {
			for _, b := range l.Blocks {
				for _, v := range b.Values {
					if v.Op != LoadElement && v.Op != StoreElement || b.Loop != l || c.offsetOf(f, l, v.Args[1]) != nil {
						continue
					}
					if addends, found := c.addendsOf(l, v.Args[1]); found {
						if e == nil {
							e = NewEmitter(f)
						}
						e.Block = l.Preheader()
						offset := e.Int(0)
						for _, t := range addends {
							offset = e.Binary(t.op, offset, t.value)
						}
						v.Args[1].Op, v.Args[1].Args = Add, []*Value{c.phi, offset}
					}
				}
			}
		}
	}
}

// addend is an invariant that is added or subtracted.
type addend struct {
	op    Op
	value *Value
}

// addendsOf lists what a sum has besides the counter.
func (c counter) addendsOf(l *Loop, sum *Value) (addends []addend, found bool) {
	const most = 6
	for ; sum != c.phi; found = true {
		switch {
		case sum.Op != Add && sum.Op != Sub || !l.Defines(sum) || len(addends) == most:
			return nil, false
		case !l.Defines(sum.Args[1]):
			addends, sum = append(addends, addend{sum.Op, sum.Args[1]}), sum.Args[0]
		case !l.Defines(sum.Args[0]) && sum.Op == Add:
			addends, sum = append(addends, addend{Add, sum.Args[0]}), sum.Args[1]
		default:
			return nil, false
		}
	}
	return addends, found
}

// offsetOf returns the invariant by which an index exceeds the counter, or nil.
func (c counter) offsetOf(f *Func, l *Loop, index *Value) *Value {
	switch {
	case index == c.phi:
		return f.Int(0)
	case index.Op != Add:
	case index.Args[0] == c.phi && !l.Defines(index.Args[1]):
		return index.Args[1]
	case index.Args[1] == c.phi && !l.Defines(index.Args[0]):
		return index.Args[0]
	}
	return nil
}

const (
	// mostUnpolledPasses is how many passes a loop may make with no poll.
	mostUnpolledPasses = 1 << 14
	// needless, as the Aux of a Poll, marks one that dropPolls removes. Until then the loop keeps its usual form.
	needless = 1
)

// boundLoops checks in front of an inner loop that has always been short that it is again.
func boundLoops(f *Func) {
	const fewestPasses, mostPasses = 4, mostUnpolledPasses / 4
	var e *Emitter
	for _, l := range f.Loops {
		entry, passes := l.entry(), l.Header.Frequency/l.Preheader().Frequency
		if !l.Innermost || !entry.mayBeShort || passes < fewestPasses || passes > mostPasses {
			continue
		}
		counters := slices.DeleteFunc(l.counters(), func(c counter) bool { return l.Defines(c.limit) })
		if len(counters) == 0 || l.has(func(v *Value) bool { return v.Op.IsCall() }) {
			continue
		}
		if e == nil {
			e = NewEmitter(f)
		}
		e.Block = l.Preheader()
		c := counters[0]
		from, to := e.Widened(c.phi.Args[0]), e.Widened(c.limit)
		if overshoot := c.furthest() + c.step; c.step > 0 && !c.cannotOverflow() {
			e.Guard(Le, to, e.Long(math.MaxInt32-overshoot), LongLoop, entry.state)
		} else if !c.cannotOverflow() {
			e.Guard(Ge, to, e.Long(math.MinInt32-overshoot), LongLoop, entry.state)
		}
		if c.step < 0 {
			from, to = to, from
		}
		e.Guard(Le, e.Binary(Sub, to, from), e.Long(mostUnpolledPasses), LongLoop, entry.state)
		for _, v := range l.Header.Values {
			if v.Op == Poll {
				v.Aux = needless
			}
		}
	}
}

func (l *Loop) has(wanted func(*Value) bool) bool {
	return slices.ContainsFunc(l.Blocks, func(b *Block) bool { return slices.ContainsFunc(b.Values, wanted) })
}

func dropPolls(f *Func) {
	for _, l := range f.Loops {
		l.Header.Values = slices.DeleteFunc(l.Header.Values, func(v *Value) bool { return v.Op == Poll && v.Aux == needless })
	}
}

// hoistAddresses finds the elements of a loop's arrays once, if nothing in the loop can move them.
func hoistAddresses(f *Func) {
	const mostArrays = 4 // each takes a register
	for _, l := range f.Loops {
		if !l.Innermost || !l.isLong() || l.has(func(v *Value) bool { return v.State != nil && v.Op != Guard || v.Op.IsCall() }) {
			continue
		}
		starts := map[*Value]*Value{}
		for _, b := range l.Blocks {
			for _, v := range b.Values {
				if v.Op != LoadElement && v.Op != StoreElement && v.Op != ElementAddress || b.Frequency < gambleShare*l.Header.Frequency {
					continue
				}
				array := v.Args[0]
				if array.Kind != core.Reference || l.Defines(array) || v.Args[1].IsConst() || starts[array] == nil && len(starts) == mostArrays {
					continue
				}
				if starts[array] == nil {
					start := f.NewValue(ElementAddress, core.Long, array, f.Int(0))
					start.Access, start.Block = v.Access, l.Preheader()
					starts[array], start.Block.Values = start, append(start.Block.Values, start)
				}
				v.Args[0] = starts[array]
			}
		}
	}
}
