package front

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/interp"
	"github.com/weft-jvm/weft/interp/code"
	"github.com/weft-jvm/weft/jit/ssa"
)

// The limits of inlining. Sizes count the instructions that would be translated.
const (
	trivialSize = 6   // cheaper than a call
	smallSize   = 24  // inlined unless the call is rare
	hotSize     = 160 // inlined if the call is frequent

	rareFrequency = 0.02 // executions of the call for each of the compiled method
	hotFrequency  = 0.3

	maxDepth       = 14
	maxForcedDepth = 64
	maxRecursion   = 1

	// The numbers of values in the graph at which hot, small and any methods stop being inlined.
	hotBudget    = 1200
	smallBudget  = 2500
	forcedBudget = 12000

	// largeCode is the size, in bytes, of a compiled method that is better called than copied.
	largeCode = 1800
)

func (b *builder) shouldInline(target *core.Method, args arguments) bool {
	body := code.BodyOf(target)
	if body == nil || target.Is(core.DontInline) || mustStayInterpreted(target) || len(args) != int(target.Args.Len) ||
		b.scope.frames+interp.FrameSize(body) > maxRebuiltFrames || body.Uncompilable ||
		b.scope.depth >= maxForcedDepth || b.ValueCount() > forcedBudget {
		return false
	}
	if target.Is(core.ForceInline | core.LambdaForm) {
		return b.recursion(target) < maxDepth
	}
	frequency, size := b.Block.Frequency, int(body.Insns.Len)
	if size > 8*hotSize || b.recursion(target) > maxRecursion {
		return false
	}
	if size > trivialSize {
		size = b.graphOf(target).size
	}
	switch {
	case size <= trivialSize:
		return frequency >= rareFrequency/10 || size <= 2
	case b.ownDepth() >= maxDepth || frequency < rareFrequency || b.isThrowableConstructor(target):
		return false
	case body.CodeSize > largeCode && !hasFreshArgument(args):
		return false
	case size <= smallSize:
		return b.ValueCount() < smallBudget
	default:
		return size <= hotSize && frequency >= hotFrequency && b.ValueCount() < hotBudget
	}
}

// hasFreshArgument reports whether the caller knows more of an argument than the callee's own code could.
func hasFreshArgument(args arguments) bool {
	for _, arg := range args {
		if arg != nil && arg.Op == ssa.New {
			return true
		}
	}
	return false
}

func (b *builder) isThrowableConstructor(m *core.Method) bool {
	return m.Name.Get().String() == "<init>" && m.Class.Get().IsSubtypeOf(b.machine.Loader.Known.Throwable)
}

// recursion counts the activations of a method around the current instruction.
func (b *builder) recursion(m *core.Method) (n int) {
	for s := b.scope; s != nil; s = s.caller.scope {
		if s.method == m {
			n++
		}
	}
	return n
}

// ownDepth is the depth of inlining, less the adapters that are always inlined.
func (b *builder) ownDepth() (n int) {
	for s := b.scope; s != nil; s = s.caller.scope {
		if !s.method.Is(core.ForceInline | core.HiddenFrame) {
			n++
		}
	}
	return n
}

func (b *builder) inline(target *core.Method, args arguments) *ssa.Value {
	b.enterScope(b.graphOf(target))
	callee := b.scope
	copy(b.regs, args)
	b.buildScope()
	b.position = callee.caller
	return b.join(callee.returns...)
}
