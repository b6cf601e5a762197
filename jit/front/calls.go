package front

import (
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/interp/code"
	"github.com/weft-jvm/weft/jit/layout"
	"github.com/weft-jvm/weft/jit/ssa"
	"github.com/weft-jvm/weft/jmm"
)

// arguments has a value for each argument slot, and nil for the second half of a long or double.
type arguments []*ssa.Value

func (a arguments) values() []*ssa.Value {
	return slices.DeleteFunc(slices.Clone(a), func(v *ssa.Value) bool { return v == nil })
}

func (b *builder) invoke(in *code.Insn) *ssa.Value {
	call := b.scope.body.At(b.at).Call()
	target, regs := b.Memory.Method(call.Target), call.Args.All()
	args := make(arguments, len(regs), len(regs)+1)
	for i := 0; i < len(regs); i++ {
		if args[i] = b.reg(regs[i]); args[i].Kind.IsWide() {
			i++
		}
	}
	if call.Appendix != 0 {
		args = append(args, b.operand())
	}
	var result *ssa.Value
	switch {
	case in.Op == code.CallVirtual:
		if b.mayIgnoreFaults() { // otherwise the test of the receiver's class finds null too
			b.requireNonNull(args[0])
		}
		result = b.callVirtual(target, call, args)
	case in.Op == code.CallDirect:
		b.requireNonNull(args[0])
		result = b.callDirect(target, args)
	case b.usable(target.Class.Get()):
		result = b.callDirect(target, args)
	}
	if b.Block != nil && in.Writes() && (result == nil || result.Kind != in.Kind.Widened()) {
		refuse("%v does not give what its caller expects", target)
	}
	return result
}

// callDirect calls exactly one method, whose receiver is not null.
func (b *builder) callDirect(target *core.Method, args arguments) *ssa.Value {
	if target.Linker != core.NoLinker {
		return b.callLinker(target, args)
	}
	if expand := b.intrinsic(target); expand != nil {
		if result, expanded := expand(site{b, target, args.values()}); expanded {
			return result
		}
	}
	if current := target.Current(); b.shouldInline(current, args) {
		return b.inline(current, args)
	}
	return b.call(target, nil, args.values())
}

// call appends a call of target or, given the id of a method with the same signature, of that.
func (b *builder) call(target *core.Method, id *ssa.Value, args []*ssa.Value) *ssa.Value {
	v := b.NewValue(ssa.Call, target.Result, args...)
	if id == nil {
		v.Aux = int64(target.ID())
	} else {
		v.Args = append(v.Args, id)
	}
	v.State = b.stateDuringCall()
	if target.Result == core.Reference && target.Linker == core.NoLinker {
		v.Type = b.declaredType(core.ResultOf(target.Descriptor.Get().String()))
	}
	b.Add(v)
	if b.expectsExceptions() {
		returned, threw := b.NewBlock(b.Block.Frequency), b.NewBlock(b.Block.Frequency*(1-likely))
		b.End(b.NewValue(ssa.Dispatch, core.Void), returned, threw)
		b.Begin(threw)
		b.dispatch(b.pending())
		b.Begin(returned)
	}
	if v.Kind == core.Void {
		return nil
	}
	return v
}

// callVirtual narrows a call to one target by the receiver's type, the class hierarchy or the inline
// cache, in that order. call is nil where there is no profile.
func (b *builder) callVirtual(declared *core.Method, call *code.Call, args arguments) *ssa.Value {
	receiver, required := args[0], declared.Class.Get()
	if call != nil && call.Named != 0 {
		required = b.Memory.Class(call.Named)
	}
	known := receiver.TypeIn(b.Block)
	if known.Class == nil || known.Class.IsInterface() || !known.Class.IsSubtypeOf(required) {
		known = ssa.Type{Class: required}
	}
	if !known.Class.IsInterface() && declared.Failure.Get() == nil {
		// Below an abstract class that leaves an interface method to its subclasses, nothing is known.
		if target := known.Class.Select(declared); known.Exact || target != nil && b.isNeverOverridden(target, known.Class) {
			b.nonNull(receiver)
			return b.callDirect(target, args)
		}
	}
	dispatch := func() *ssa.Value { return b.callSelected(declared, required, args) }
	if call == nil {
		return dispatch()
	}
	return b.callCached(call, 0, args, dispatch)
}

func (b *builder) isNeverOverridden(target *core.Method, receiver *core.Class) bool {
	switch {
	case target.Failure.Get() != nil || target.Access.Has(core.AccAbstract) || !receiver.IsSubtypeOf(target.Class.Get()):
		return false
	case target.Access.Has(core.AccFinal | core.AccPrivate):
		return true
	case target.Overridden.Load():
		return false
	default:
		b.assume(Assumption{Method: target})
		return true
	}
}

// worthwhileShare is how many of a call's receivers a class must have to be tested for although
// others will need the full dispatch.
const worthwhileShare = 0.35

// callCached tests for the classes in an inline cache, from an entry on.
func (b *builder) callCached(call *code.Call, entry int, args arguments, dispatch func() *ssa.Value) *ssa.Value {
	if entry == len(call.Seen) || call.Seen[entry].Load() == 0 {
		return dispatch()
	}
	seen, hits := code.Selection(call.Seen[entry].Load()), call.Hits
	if b.Memory.Class(seen.Class()).Dormant.Load() {
		return b.callCached(call, entry+1, args, dispatch)
	}
	b.use(core.Offset(seen.Class()))
	others := 0
	for _, n := range hits[entry+1:] {
		others += int(n)
	}
	class, expected := b.classOf(args[0]), b.Int(int32(seen.Class()))
	direct := func() *ssa.Value { return b.callDirect(b.Memory.Method(seen.Method()), args) }
	rest := func() *ssa.Value { return b.callCached(call, entry+1, args, dispatch) }
	switch probability := share(int(hits[entry]), int(hits[entry])+others); {
	case others == 0 && b.Prune:
		b.guard(ssa.Eq, class, expected, ssa.Unforeseen)
		return direct()
	case hits[len(call.Seen)] == 0 || probability >= worthwhileShare:
		return b.either(ssa.Eq, class, expected, probability, direct, rest)
	default:
		return rest()
	}
}

// callSelected calls through the receiver's vtable or itable.
func (b *builder) callSelected(declared *core.Method, required *core.Class, args arguments) *ssa.Value {
	class := b.classOf(b.nonNull(args[0]))
	if required.IsInterface() && required != declared.Class.Get() || declared.Dispatch == core.Direct {
		b.guard(ssa.Instance, args[0], b.ClassID(required), ssa.Fault)
	}
	var id *ssa.Value
	switch declared.Dispatch {
	case core.Direct:
		return b.callDirect(declared, args)
	case core.ByVtable:
		id = b.classWord(b.classWord(class, layout.ClassVtable, core.Int), 4*int64(declared.Index), core.Int)
	case core.ByItable:
		id = b.OpWith(ssa.SelectInterface, core.Int, int64(declared.ID()), class)
		b.guard(ssa.Ne, id, b.Int(0), ssa.Fault)
	}
	return b.call(declared, id, args.values())
}

// callLinker goes where a method handle or a MemberName leads, and inlines that if it is a constant.
func (b *builder) callLinker(linker *core.Method, args arguments) *ssa.Value {
	offsets, passed, member := b.machine.Loader.Offsets, args[:len(args)-1], args[len(args)-1]
	if linker.Linker == core.InvokeBasic {
		passed, member = args, b.follow(b.follow(args[0], offsets.HandleForm, core.Reference), offsets.FormEntry, core.Reference)
	}
	id := b.follow(b.follow(member, offsets.MemberMethod, core.Reference), offsets.ResolvedTarget, core.Int)
	dispatches := linker.Linker == core.LinkToVirtual || linker.Linker == core.LinkToInterface
	if dispatches && !id.IsConst() {
		return b.call(linker, nil, args.values())
	}
	if linker.Linker == core.LinkToSpecial {
		b.nonNull(args[0])
	}
	if !id.IsConst() {
		return b.call(linker, id, passed.values())
	}
	target := b.Memory.Method(core.MethodID(id.Aux))
	b.use(core.OffsetOf(target))
	if !slices.EqualFunc(passed, target.Args.All(), func(v *ssa.Value, kind core.Kind) bool {
		return v == nil && kind == core.Void || v != nil && v.Kind == kind.Widened()
	}) {
		return b.call(linker, nil, args.values())
	}
	if dispatches {
		return b.callVirtual(target, nil, passed)
	}
	return b.callDirect(target, passed)
}

// follow reads a link on the way from a method handle to its method. Whatever such a link has held
// stays correct, so it is folded once it is set.
func (b *builder) follow(object *ssa.Value, offset uint32, kind core.Kind) *ssa.Value {
	if object.Op == ssa.Object {
		if constant := b.readStable(object, int64(offset), kind, 0); constant != nil {
			return constant
		}
	}
	return b.loadAt(object, int64(offset), kind)
}

// loadAt reads a word, which no field may describe, of an object that is not null.
func (b *builder) loadAt(object *ssa.Value, offset int64, kind core.Kind) *ssa.Value {
	return b.Access(ssa.Access{Op: ssa.LoadUnsafe, Kind: kind, Mode: jmm.Plain, Aux: ssa.InHeap}, object, b.Long(offset))
}
