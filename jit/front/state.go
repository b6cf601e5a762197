package front

import (
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/interp/code"
	"github.com/weft-jvm/weft/jit/ssa"
)

// stateAt describes the activation as it would stand before an instruction.
func (b *builder) stateAt(at code.Index) *ssa.State {
	live, locks := b.scope.flow.Live(at), b.locks[b.scope.firstLock:]
	values := make([]*ssa.Value, 0, live.Len()+len(locks))
	for r := range live.All() {
		values = append(values, b.regs[r])
	}
	return &ssa.State{Outer: b.scope.outer, Method: b.scope.method, At: at, Values: append(values, locks...), Locks: len(locks)}
}

// state describes the activation before the current instruction, for the interpreter to run that.
func (b *builder) state() *ssa.State {
	if b.before == nil {
		b.before = b.stateAt(b.at)
	}
	return b.before
}

// stateDuringCall is like state, but keeps only what is needed once the instruction has returned or thrown.
func (b *builder) stateDuringCall() *ssa.State {
	s, flow := b.stateAt(b.at), b.scope.flow
	i := 0
	for r := range flow.Live(b.at).All() {
		if !flow.Outlasts(b.scope.body, b.at, r) {
			s.Values[i] = nil
		}
		i++
	}
	return s
}

func (b *builder) addWithState(v *ssa.Value) *ssa.Value {
	v.State = b.state()
	return b.Add(v)
}

// guard deoptimises before the current instruction unless a test holds.
func (b *builder) guard(cond ssa.Cond, x, y *ssa.Value, cause ssa.Cause) {
	if truth, known := b.Decide(cond, x, y); !known || !truth {
		b.Guard(cond, x, y, cause, b.state())
	}
}

func (b *builder) nonNull(object *ssa.Value) *ssa.Value {
	b.guard(ssa.Ne, object, b.Null(), ssa.Fault)
	return object
}

func (b *builder) trap(cause ssa.Cause, state *ssa.State) {
	v := b.NewValue(ssa.Trap, core.Void)
	v.Aux, v.State = int64(cause), state
	b.End(v)
	b.Block = nil
}

// hasFailed reports whether a speculation at the current instruction has been proved wrong.
func (p *position) hasFailed() bool { return p.scope.hasFailed(p.at) }

func (g *graph) hasFailed(at code.Index) bool { return g.failed[at]&code.FailedSpeculation != 0 }

// expectsExceptions reports whether the current call needs a path for its exceptions. Without one, an
// exception that this frame must handle deoptimises it.
func (b *builder) expectsExceptions() bool {
	for p := &b.position; p.scope != nil; p = &p.scope.caller {
		if p.hasFailed() || slices.ContainsFunc(p.scope.body.Catches.All(), func(c code.Catch) bool {
			return c.Covers(p.at) && p.node.succ(c.Target) != nil
		}) {
			return true
		}
	}
	return false
}

// dispatch ends the current block by finding the handler of the pending exception.
func (b *builder) dispatch(exception *ssa.Value) {
	thrower := b.position
	defer func() { b.position, b.Block = thrower, nil }()
	for ; b.scope != nil; b.position = b.scope.caller {
		for _, c := range b.scope.body.Catches.All() {
			if c.Covers(b.at) && !b.tryHandler(c, exception) {
				return
			}
		}
		switch held := len(b.locks) - b.scope.firstLock; {
		case held == 1 && code.HoldsOwnLock(b.scope.method):
			b.releaseNewest()
		case held != 0:
			b.trap(ssa.Rethrow, b.stateDuringCall())
			return
		}
	}
	b.End(b.NewValue(ssa.Unwind, core.Void))
}

// tryHandler sends the exceptions that a handler catches to it, and reports whether others remain.
func (b *builder) tryHandler(c code.Catch, exception *ssa.Value) bool {
	enter := func() *ssa.Value {
		if b.node.succ(c.Target) == nil {
			b.trap(ssa.Rethrow, b.stateDuringCall())
		} else {
			b.flowTo(c.Target)
		}
		return nil
	}
	if c.Type == 0 {
		enter()
	} else if class := b.resolvedClass(c.Type); class == nil {
		b.trap(ssa.Rethrow, b.stateDuringCall())
	} else {
		b.either(ssa.Instance, exception, b.ClassID(class), even, enter, nothing)
	}
	return b.Block != nil
}

// The probabilities of branches that have no profile.
const (
	even   = 0.5
	likely = 0.999
)

func nothing() *ssa.Value { return nil }
