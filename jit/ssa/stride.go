package ssa

import (
	"math"
	"slices"

	"github.com/weft-jvm/weft/core"
)

// A simple counted loop gets a faster one in front of it, which takes several passes at a stride for
// as long as that many remain: by a vector kernel, or by copies of the body. The faster loop leaves only
// into the original, which finishes the work, so nothing after the loop has to change.

const (
	// fewestUnrolledPasses is the average number of passes from which a second loop pays.
	fewestUnrolledPasses = 12
	// unrolledSize is the most values that the copies of a body may have together.
	unrolledSize = 72
	mostCopies   = 4
)

// simpleLoop counts up by a constant to an invariant limit, along one path.
type simpleLoop struct {
	*Loop
	counter
	// leavesEarly is set if it has other exits. They all come before its first store.
	leavesEarly bool
	size        int
}

func strideLoops(f *Func) {
	var e *Emitter
	for _, l := range f.Loops {
		s, isSimple := l.asSimple()
		if !isSimple {
			continue
		}
		if e == nil {
			e = NewEmitter(f)
		}
		e.Block = l.Preheader()
		e.Block.memory = nil
		if s.onlyCounts() {
			s.skipToLastPass(e)
		} else if v := s.vectorize(f); v != nil {
			s.strideWith(e, v.lanes, v.mayRun(e), v.emitStride)
		} else if copies := min(unrolledSize/s.size, mostCopies) &^ 1; copies > 0 {
			s.strideWith(e, copies, nil, func(c *copier) {
				for range copies {
					c.copyPass()
				}
			})
		}
	}
	if e != nil {
		f.Analyze()
		removeTrivialPhis(f)
	}
}

func (l *Loop) asSimple() (s simpleLoop, isSimple bool) {
	if !l.Innermost || len(l.Header.Preds) != 2 || l.Header.Frequency < fewestUnrolledPasses*l.Preheader().Frequency {
		return s, false
	}
	counters := slices.DeleteFunc(l.counters(), func(c counter) bool { return c.step < 0 || c.step > 1<<16 || l.Defines(c.limit) })
	if len(counters) == 0 {
		return s, false
	}
	s = simpleLoop{Loop: l, counter: counters[0], size: 1}
	stored, polls := false, 0
	for _, b := range l.Blocks {
		for _, v := range b.Values {
			switch {
			case v.Op == Poll:
				polls++
			case v.Op == StoreElement || v.Op == StoreField || v.Op == StoreUnsafe:
				stored = true
			case v.Op != Guard && !v.isRemovable():
				return s, false
			}
		}
		s.size += len(b.Values)
		switch {
		case b != l.Header && len(b.Preds) > 1, b.Control.Op != Jump && b.Control.Op != If:
			return s, false
		case b.Control.Op == If && b != s.body.Preds[0]:
			if s.leavesEarly = true; stored {
				return s, false
			}
		}
	}
	return s, polls == 1 && len(l.Header.Values) > 0 && l.Header.Values[0].Op == Poll
}

// copier builds the faster loop.
type copier struct {
	*Emitter
	simpleLoop
	// carried has the value of each of the original's phis at the start of the pass being copied.
	carried []*Value
	copies  map[*Value]*Value
	states  map[*State]*State
	exits   []loopExit
}

// loopExit is a way from the faster loop into the original.
type loopExit struct {
	block   *Block
	carried []*Value
}

// strideWith builds a loop whose body takes at least a number of passes. It runs only if the counter
// starts at zero or more, and each of the required ints is not zero.
func (s simpleLoop) strideWith(e *Emitter, passes int, required []*Value, emitBody func(*copier)) {
	before, frequency := e.Block, s.Header.Frequency/float64(passes)
	// A stride may begin while the counter is below this bound.
	bound := e.Binary(Sub, s.limit, e.Int(int32(int64(passes-1)*s.step-s.furthest()-1)))
	bound = e.Choose(Lt, s.limit, e.Int(0), e.Int(0), bound)
	if s.step > 1 || s.inclusive {
		bound = e.Choose(Gt, s.limit, e.Int(math.MaxInt32-int32(s.step)), e.Int(0), bound)
	}
	bound = e.Choose(Lt, s.phi.Args[0], e.Int(0), e.Int(math.MinInt32), bound)
	for _, requirement := range required {
		bound = e.Choose(Eq, requirement, e.Int(0), e.Int(math.MinInt32), bound)
	}

	header, c := e.NewBlock(frequency), &copier{Emitter: e, simpleLoop: s}
	before.Succs = nil
	e.Jump(header)
	e.BeginLoop(header)
	for _, phi := range s.Header.Phis {
		c.carried = append(c.carried, e.NewPhi(header, phi.Kind, phi.Args[0]))
		c.carried[len(c.carried)-1].Aux, c.carried[len(c.carried)-1].Type = Carries, phi.Type
	}
	c.beginPass()
	c.copyValue(s.Header.Values[0])
	count := c.of(s.phi)
	c.leaveUnless(Lt, count, bound, before.Frequency)
	count.strided = true
	emitBody(c)
	for i, phi := range header.Phis {
		phi.Args = append(phi.Args, c.carried[i])
	}
	e.Jump(header)

	after := e.NewBlock(before.Frequency)
	for _, exit := range c.exits {
		e.Block = exit.block
		e.Jump(after)
	}
	for i, phi := range s.Header.Phis {
		phi.Args[0] = e.NewPhi(after, phi.Kind)
		for _, exit := range c.exits {
			phi.Args[0].Args = append(phi.Args[0].Args, exit.carried[i])
		}
	}
	e.Block = after
	e.End(e.NewValue(Jump, core.Void))
	after.Succs, s.Header.Preds[0] = []*Block{s.Header}, after
	s.thinTo(before.Frequency * float64(passes) / 2)
}

// thinTo lowers the frequency of a loop that has been relieved of most of its passes.
func (s simpleLoop) thinTo(frequency float64) {
	share := min(frequency/s.Header.Frequency, 1)
	for _, b := range s.Blocks {
		b.Frequency *= share
	}
}

func (c *copier) leaveUnless(cond Cond, x, y *Value, frequency float64) {
	stay, leave := c.Branch(cond, x, y, 1-min(frequency/c.Block.Frequency, 0.5))
	c.exits, c.Block = append(c.exits, loopExit{leave, c.carried}), stay
}

func (c *copier) beginPass() {
	c.copies, c.states = map[*Value]*Value{}, map[*State]*State{}
	for i, phi := range c.Header.Phis {
		c.copies[phi] = c.carried[i]
	}
}

// of returns what stands for a value in the pass being copied.
func (c *copier) of(v *Value) *Value {
	if copied := c.copies[v]; copied != nil {
		return copied
	}
	return v
}

func (c *copier) all(values []*Value) []*Value {
	copied := make([]*Value, len(values))
	for i, v := range values {
		copied[i] = c.of(v)
	}
	return copied
}

func (c *copier) state(s *State) *State {
	if s != nil && c.states[s] == nil {
		copied := *s
		copied.Outer, copied.Values, copied.stamp = c.state(s.Outer), c.all(s.Values), 0
		c.states[s] = &copied
	}
	return c.states[s]
}

func (c *copier) copyValue(v *Value) {
	copied := c.NewValue(v.Op, v.Kind, c.all(v.Args)...)
	copied.Access, copied.Mode, copied.Cond, copied.Aux, copied.Type = v.Access, v.Mode, v.Cond, v.Aux, v.Type
	copied.State = c.state(v.State)
	c.copies[v] = c.Add(copied)
}

// copyPass appends one pass. Where the original might leave early, it hands that pass to the original.
func (c *copier) copyPass() {
	c.beginPass()
	for _, b := range c.Loop.Blocks {
		for _, v := range b.Values {
			if v.Op != Poll {
				c.copyValue(v)
			}
		}
		if branch := b.Control; branch.Op == If && b != c.body.Preds[0] {
			stays, exit := branch.Cond, b.Succs[1]
			if !c.Contains(b.Succs[0]) {
				stays, exit = stays.Not(), b.Succs[0]
			}
			c.leaveUnless(stays, c.of(branch.Args[0]), c.of(branch.Args[1]), exit.Frequency/mostCopies)
		}
	}
	c.carried = make([]*Value, len(c.carried))
	for i, phi := range c.Header.Phis {
		c.carried[i] = c.of(phi.Args[1])
	}
}
