package front

import (
	"slices"

	"github.com/weft-jvm/weft/core"
	bc "github.com/weft-jvm/weft/core/bytecode"
	"github.com/weft-jvm/weft/interp/code"
	"github.com/weft-jvm/weft/jit/ssa"
)

// An exception that an instruction throws is the interpreter's to make. But where it keeps being thrown at a
// handler that never looks at it, none is made, and the check becomes a branch to that handler.

// require makes the current instruction throw unless a test holds.
func (b *builder) require(cond ssa.Cond, x, y *ssa.Value, thrown core.ExceptionClass) {
	cause := ssa.Fault
	switch _, known := b.Decide(cond, x, y); {
	case known || !b.mayIgnoreFaults():
	case !b.hasFailed():
		cause = ssa.Speculation
	default:
		catcher, handler, resolved := b.handlerOf(thrown)
		if ignored := catcher != nil && catcher.scope.ignoresException(handler); ignored && catcher.node.succ(handler) != nil {
			b.branchToHandler(cond, x, y, *catcher, handler)
			return
		} else if ignored || !resolved {
			cause = ssa.Unforeseen
		}
	}
	b.guard(cond, x, y, cause)
}

func (b *builder) requireNonNull(object *ssa.Value) *ssa.Value {
	b.require(ssa.Ne, object, b.Null(), core.NullPointerException)
	return object
}

func (b *builder) branchToHandler(cond ssa.Cond, x, y *ssa.Value, catcher position, handler code.Index) {
	const passing = 0.9
	thrower := b.position
	passed, failed := b.Branch(cond, x, y, passing)
	b.Block, b.position = failed, catcher
	b.flowTo(handler)
	b.Block, b.position = passed, thrower
}

// mayIgnoreFaults reports whether any handler around the current instruction ignores what it catches.
func (b *builder) mayIgnoreFaults() bool {
	for p := &b.position; p.scope != nil; p = &p.scope.caller {
		if slices.ContainsFunc(p.scope.body.Catches.All(), func(c code.Catch) bool { return c.Covers(p.at) && p.scope.ignoresException(c.Target) }) {
			return true
		}
	}
	return false
}

// handlerOf finds where an exception of the current instruction is caught. The catcher is nil if that is not
// in this code, if a lock would be released on the way, or if a handler's class is not resolved.
func (b *builder) handlerOf(thrown core.ExceptionClass) (catcher *position, handler code.Index, resolved bool) {
	for p := &b.position; p.scope != nil && len(p.locks) == len(b.locks); p = &p.scope.caller {
		for _, c := range p.scope.body.Catches.All() {
			if !c.Covers(p.at) {
				continue
			}
			if c.Type == 0 {
				return p, c.Target, true
			}
			if class := b.resolvedClassOf(p.scope.method, c.Type); class == nil {
				return nil, 0, false
			} else if catches(class, thrown) {
				return p, c.Target, true
			}
		}
	}
	return nil, 0, true
}

// catches goes by name, since only the boot loader defines classes of java.lang. Each class that an
// instruction throws extends RuntimeException directly, but for one.
func catches(handler *core.Class, thrown core.ExceptionClass) bool {
	switch name := core.ExceptionClass(handler.Name.Get().String()); name {
	case thrown, "java/lang/RuntimeException", "java/lang/Exception", "java/lang/Throwable":
		return true
	default:
		return name == core.IndexOutOfBoundsException && thrown == core.ArrayIndexOutOfBoundsException
	}
}

// ignoresException reports whether a handler does no more with its exception than store it in a variable
// that is never read.
func (g *graph) ignoresException(handler code.Index) bool {
	const longestPrelude = 4
	holder, at := g.insns[handler].A, handler+1
	for range longestPrelude {
		switch in := &g.insns[at]; {
		case !g.flow.Live(at).Has(holder):
			return true
		case in.Op == bc.Goto:
			at += code.Index(in.X)
		case in.Op == code.Move && in.B == holder && !g.flow.Live(at+1).Has(holder):
			holder, at = in.A, at+1
		default:
			return false
		}
	}
	return false
}
