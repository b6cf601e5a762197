package front

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/interp"
	"github.com/weft-jvm/weft/interp/code"
	"github.com/weft-jvm/weft/jit/ssa"
	"github.com/weft-jvm/weft/loader"
)

// The limits of inlining. Sizes count the instructions that would be translated.
const (
	trivialSize = 6   // cheaper than a call
	smallSize   = 24  // inlined unless the call is rare
	hotSize     = 160 // inlined if the call is frequent

	rareFrequency = 0.02 // executions of the call for each of the compiled method
	hotFrequency  = 0.3

	maxDepth          = 14
	maxForcedDepth    = 64
	maxRecursion      = 1
	maxSmallRecursion = 3 // for a method of smallSize

	// The numbers of values in the graph at which hot, small and any methods stop being inlined.
	hotBudget    = 1200
	smallBudget  = 2500
	forcedBudget = 12000

	// largeCode is the size, in bytes, of a compiled method that is better called than copied.
	largeCode = 1800
)

func (b *builder) shouldInline(target *core.Method, args arguments) bool {
	obstacle := b.obstacleToInlining(target, args)
	if b.Inlining != nil {
		b.Inlining(b.scope.depth, target, obstacle)
	}
	return obstacle == ""
}

func (b *builder) obstacleToInlining(target *core.Method, args arguments) string {
	switch body := code.BodyOf(target); {
	case body == nil:
		return "is native or has not run"
	case target.Is(core.DontInline) || mustStayInterpreted(target) || len(args) != int(target.Args.Len) || body.Uncompilable:
		return "must not be inlined"
	case b.scope.frames+interp.FrameSize(body) > maxRebuiltFrames || b.scope.depth >= maxForcedDepth:
		return "too deep"
	case b.ValueCount() > forcedBudget:
		return "the caller is too large"
	case target.Is(core.ForceInline|core.LambdaForm) && b.recursion(target) < maxDepth:
		return ""
	case b.recursion(target) > maxRecursion && (b.recursion(target) > maxSmallRecursion || body.Insns.Len > smallSize):
		return "recursive"
	case body.Insns.Len > 8*hotSize:
		return "too large"
	default:
		return b.weighInlining(target, body, args)
	}
}

func (b *builder) weighInlining(target *core.Method, body *code.Body, args arguments) string {
	frequency, size := b.Block.Frequency, int(body.Insns.Len)
	if size > trivialSize {
		size = b.graphOf(target).size
	}
	switch {
	case size <= 2 || size <= trivialSize && frequency >= rareFrequency/10:
		return ""
	case frequency < rareFrequency || size > smallSize && frequency < hotFrequency || b.isThrowableConstructor(target):
		return "too rare"
	case b.ownDepth() >= maxDepth:
		return "too deep"
	case size > hotSize || size > smallSize && !b.Thorough:
		return "too large"
	case body.CodeSize > largeCode && !hasFreshArgument(args):
		return "already compiled into large code"
	case b.ValueCount() >= smallBudget || size > smallSize && b.ValueCount() >= hotBudget:
		return "the caller is too large"
	default:
		return ""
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
	result := b.join(callee.returns...)
	if field := boxedField(target); field != nil && result != nil {
		b.Remember(result, field, args[0]) // whether the box is new or comes from the cache
	}
	return result
}

// boxedField returns the field that a method such as Integer.valueOf(int) fills with its argument, or nil.
func boxedField(m *core.Method) *core.Field {
	class := m.Class.Get()
	if !m.Is(core.Intrinsic) || !m.IsStatic() || m.Name.Get().String() != "valueOf" || class.Super.Get().Name.Get().String() != "java/lang/Number" {
		return nil
	}
	if field := loader.FindField(class, "value"); field != nil && field.Kind == m.Args.All()[0] && field.Kind == field.Kind.Widened() {
		return field
	}
	return nil
}
