package ssa

import (
	"math"
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/interp/code"
)

// runsEveryPass reports whether no pass of the loop is completed without b.
func (l *Loop) runsEveryPass(b *Block) bool {
	return !slices.ContainsFunc(l.Header.Preds[1:], func(latch *Block) bool {
		return !b.Dominates(latch) && latch.Frequency*rareLatch > l.Header.Frequency
	})
}

// rareLatch is how much rarer than its header a back edge must be for hoisting to ignore it.
const rareLatch = 50

// entry is the way into a loop, for the guards that are moved in front of it.
type entry struct {
	// state is nil if moving them has gone wrong before.
	state                 *State
	mayGamble, mayBeShort bool
}

func (l *Loop) entry() entry {
	for _, v := range slices.Backward(l.Preheader().Values) {
		if v.Op != LoopEntry {
			continue
		}
		s := v.State.Activation()
		if failed := code.BodyOf(s.Method).Failed.All()[s.At]; failed&code.FailedSpeculation == 0 {
			return entry{v.State, failed&code.FailedGamble == 0, failed&code.FailedShortness == 0}
		}
		break
	}
	return entry{}
}

// gambleShare is how many of a loop's passes a block must be in, at least, to have its work moved out.
const gambleShare = 0.25

// causeFor gives the cause for a guard that is moved out of a block, unless nothing should be.
func (e entry) causeFor(l *Loop, b *Block) (cause Cause, worthwhile bool) {
	switch {
	case b.Loop != l:
		return 0, false
	case l.runsEveryPass(b):
		return Speculation, true
	default:
		return Gamble, e.mayGamble && b.Frequency >= gambleShare*l.Header.Frequency && l.isLong()
	}
}

// isLong reports whether the loop makes so many passes that two checks in front of it cost less than one within.
func (l *Loop) isLong() bool {
	const fewestPasses = 6
	return l.Header.Frequency >= fewestPasses*l.Preheader().Frequency
}

// hoistInvariants moves what each pass of a loop would compute again into its preheader. A guard
// that moves may fail although the loop would never have reached it, so it becomes a speculation.
func hoistInvariants(f *Func) {
	for _, l := range f.Loops {
		h := hoister{Func: f, loop: l, entry: l.entry()}
		for _, b := range l.Blocks {
			if cause, worthwhile := h.causeFor(l, b); worthwhile {
				h.cause = cause
				b.Values = slices.DeleteFunc(b.Values, h.hoist)
			} else {
				for _, v := range b.Values {
					h.noteTest(v)
				}
			}
			h.noteTest(b.Control)
		}
	}
}

type hoister struct {
	*Func
	entry
	loop  *Loop
	cause Cause
	// tested holds the invariant values on which a test that stays in the loop has been made. What is
	// only safe after that test must stay too.
	tested []*Value
}

func (h *hoister) noteTest(v *Value) {
	if v.Op != Guard && v.Op != If || slices.ContainsFunc(v.Args, h.loop.Defines) && v.Cond >= Lt {
		return
	}
	for _, operand := range v.Args {
		for operand.Op == ClassOf || operand.Op == Length {
			operand = operand.Args[0]
		}
		if !h.loop.Defines(operand) && !operand.IsFloating() {
			h.tested = append(h.tested, operand)
		}
	}
}

func (h *hoister) hoist(v *Value) bool {
	if slices.ContainsFunc(v.Args, h.loop.Defines) || !h.mayMove(v) {
		h.noteTest(v)
		return false
	}
	if v.Op == Guard {
		v.State, v.Aux = h.state, int64(h.cause)
	}
	v.Block = h.loop.Preheader()
	v.Block.Values = append(v.Block.Values, v)
	return true
}

func (h *hoister) mayMove(v *Value) bool {
	switch v.Op {
	case Guard:
		return h.state != nil
	case LoadField, LoadElement:
		if !mayReuse(v.Mode) || h.loop.writes().changes(cellOf(h.Func, v)) {
			return false
		}
	case Div, Rem, ClassWord, SelectInterface:
	default:
		return v.Op.is(pure)
	}
	return h.state != nil && !slices.ContainsFunc(v.Args, func(arg *Value) bool {
		for arg.Op == ClassOf || arg.Op == ClassWord {
			arg = arg.Args[0]
		}
		return slices.Contains(h.tested, arg)
	})
}

// counter is an int that changes by a constant on each pass, and is tested against a limit before it does.
type counter struct {
	phi   *Value
	step  int64
	limit *Value
	// inclusive is set if a pass can begin with the counter equal to the limit.
	inclusive bool
	// body is where the test is known to have passed.
	body *Block
}

// counters finds the loop's counters. Their limits need not be invariant.
func (l *Loop) counters() (found []counter) {
	for _, b := range l.Blocks {
		branch := b.Control
		if branch.Op != If || b.Loop != l || branch.Cond < Lt || branch.Cond > Gt || l.Contains(b.Succs[0]) == l.Contains(b.Succs[1]) {
			continue
		}
		stays, body := test{branch.Cond, branch.Args[0], branch.Args[1]}, b.Succs[0]
		if !l.Contains(body) {
			stays.cond, body = stays.cond.Not(), b.Succs[1]
		}
		if slices.ContainsFunc(l.Header.Preds[1:], func(latch *Block) bool { return !body.Dominates(latch) }) {
			continue
		}
		for _, t := range [...]test{stays, {stays.cond.mirrored(), stays.y, stays.x}} {
			if step := l.stepOf(t.x); step > 0 && (t.cond == Lt || t.cond == Le) || step < 0 && (t.cond == Gt || t.cond == Ge) {
				found = append(found, counter{t.x, step, t.y, t.cond == Le || t.cond == Ge, body})
			}
		}
	}
	return found
}

// stepOf returns what every back edge adds to an int phi of the header, or zero.
func (l *Loop) stepOf(phi *Value) (step int64) {
	if phi.Op != Phi || phi.Block != l.Header || phi.Kind != core.Int {
		return 0
	}
	for _, next := range phi.Args[1:] {
		if next.Op != Add || next.Args[0] != phi || !next.Args[1].IsConst() || step != 0 && step != next.Args[1].Integer() {
			return 0
		}
		step = next.Args[1].Integer()
	}
	return step
}

// furthest is the distance from the limit to the last value with which a pass can begin.
func (c counter) furthest() int64 {
	switch {
	case c.inclusive:
		return 0
	case c.step > 0:
		return -1
	default:
		return 1
	}
}

func (c counter) cannotOverflow() bool {
	limit, overshoot := rangeOf(c.limit, rangeDepth), c.furthest()+c.step
	return limit.max+overshoot <= math.MaxInt32 && limit.min+overshoot >= math.MinInt32
}

func markCounters(f *Func) {
	for _, l := range slices.Backward(f.Loops) {
		for _, c := range l.counters() {
			if c.cannotOverflow() && c.step > 0 {
				c.phi.Aux = countsUp
			} else if c.cannotOverflow() {
				c.phi.Aux = countsDown
			}
		}
	}
}

// predicateRanges replaces the checks on a counter by checks of its first and last value.
func predicateRanges(f *Func) {
	var e *Emitter
	for _, l := range f.Loops {
		entry := l.entry()
		if entry.state == nil || !l.isLong() {
			continue
		}
		for _, c := range l.counters() {
			if l.Defines(c.limit) {
				continue
			}
			for _, b := range l.Blocks {
				cause, worthwhile := entry.causeFor(l, b)
				if !worthwhile || !c.body.Dominates(b) {
					continue
				}
				b.Values = slices.DeleteFunc(b.Values, func(v *Value) bool {
					check, found := c.checkIn(f, l, v)
					// A signed test is the program's own, which may well come to fail within a run of the loop.
					if check.cause = cause; found && check.cond != Below {
						check.cause, found = Gamble, entry.mayGamble
					}
					if !found {
						return false
					}
					if e == nil {
						e = NewEmitter(f)
					}
					e.Block = l.Preheader()
					e.checkExtremes(c, check, entry.state)
					return true
				})
			}
		}
	}
}

// rangeCheck is a guard that compares counter+offset with a bound. Both of those are invariant.
type rangeCheck struct {
	cond          Cond
	offset, bound *Value
	cause         Cause
}

func (c counter) checkIn(f *Func, l *Loop, guard *Value) (check rangeCheck, found bool) {
	if guard.Op != Guard || guard.Cond < Lt || guard.Cond > Above {
		return check, false
	}
	t := test{guard.Cond, guard.Args[0], guard.Args[1]}
	if l.Defines(t.y) {
		t = test{t.cond.mirrored(), t.y, t.x}
	}
	if check.cond, check.bound = t.cond, t.y; !l.Defines(t.y) && t.cond <= Below {
		check.offset = c.offsetOf(f, l, t.x)
	}
	return check, check.offset != nil
}

// checkExtremes computes in longs, where nothing overflows.
func (e *Emitter) checkExtremes(c counter, check rangeCheck, state *State) {
	guard := func(cond Cond, x, y *Value) { e.Guard(cond, x, y, check.cause, state) }
	first, last := e.Widened(c.phi.Args[0]), e.Binary(Add, e.Widened(c.limit), e.Long(c.furthest()))
	if c.step > 1 && c.step&(c.step-1) == 0 {
		last = e.Binary(Add, first, e.Binary(And, e.Binary(Sub, last, first), e.Long(-c.step)))
	}
	if !c.cannotOverflow() {
		after := e.Binary(Add, last, e.Long(c.step))
		guard(Eq, after, e.Widened(e.Narrowed(after)))
	}
	if c.step < 0 {
		first, last = last, first
	}
	least, most := e.Binary(Add, first, e.Widened(check.offset)), e.Binary(Add, last, e.Widened(check.offset))
	switch bound := e.Widened(check.bound); check.cond {
	case Below:
		guard(Ge, least, e.Long(0))
		guard(Lt, most, bound)
	case Lt, Le:
		guard(Ge, least, e.Long(math.MinInt32))
		guard(check.cond, most, bound)
	default:
		guard(check.cond, least, bound)
		guard(Le, most, e.Long(math.MaxInt32))
	}
}
