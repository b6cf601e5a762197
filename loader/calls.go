package loader

import (
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/bytecode"
	"github.com/weft-jvm/weft/threads"
)

// Call is what a call instruction has been linked to.
type Call struct {
	// Method is the resolved method. For invokedynamic, and for the invoke and accessor methods of handles,
	// it is a static adapter; for invokeBasic and linkTo*, a record with Linker set.
	Method *core.Method
	// Named is the class in the reference, which the receivers of invokeinterface must implement.
	Named *core.Class
	// Dispatch is Direct, or the method's own.
	Dispatch core.Dispatch
	// Appendix, if not zero, is passed after the instruction's arguments.
	Appendix core.Root
}

// ResolveCall resolves the operand of a call instruction, and makes the instruction's linking checks.
// For invokedynamic it links a new call site each time.
func (l *Loader) ResolveCall(t *threads.Thread, from *core.Method, i core.PoolIndex, op bytecode.Op) (Call, error) {
	class := from.Source()
	tag := TagAt(class, i)
	switch {
	case op == bytecode.Invokedynamic && tag == core.TagInvokeDynamic:
		return l.linkCallSite(t, class, i)
	case op == bytecode.Invokedynamic:
		return Call{}, wrongEntry(class, i)
	case tag == core.TagMethodref && op != bytecode.Invokeinterface:
	case tag == core.TagInterfaceMethodref && op != bytecode.Invokevirtual:
	default:
		return Call{}, wrongEntry(class, i)
	}
	ref, err := l.referenceAt(t, class, i)
	if err != nil {
		return Call{}, err
	}
	if err := checkNamed(ref, op, tag == core.TagInterfaceMethodref); err != nil {
		return Call{}, err
	}
	result, err := l.resolve(t, class, i, func() (outcome, error) {
		m, err := l.resolveMethod(t, ref)
		if err != nil || !IsPolymorphic(m) {
			return outcome(m.ID()), err
		}
		call, err := l.linkPolymorphic(t, ref, m)
		return outcome(call.Appendix)<<32 | outcome(call.Method.ID()) | polymorphic, err
	})
	if err != nil {
		return Call{}, err
	}
	m := l.arena.Method(core.MethodID(result &^ polymorphic))
	if result&polymorphic != 0 {
		return Call{Method: m, Named: ref.Named, Appendix: core.Root(result >> 32)}, nil
	}
	return l.callOf(ref, m, op)
}

// LookUpCall links a reference as the given instruction would, for a method handle. Of the
// signature-polymorphic methods, only the linkers can be had this way.
func (l *Loader) LookUpCall(t *threads.Thread, ref Reference, op bytecode.Op) (Call, error) {
	wantsInterface := op == bytecode.Invokeinterface || op != bytecode.Invokevirtual && ref.Named.IsInterface()
	if err := checkNamed(ref, op, wantsInterface); err != nil {
		return Call{}, err
	}
	m, err := l.resolveMethod(t, ref)
	if err != nil {
		return Call{}, err
	}
	if IsPolymorphic(m) {
		if m = l.linkerFor(m, ref.Descriptor); m == nil {
			return Call{}, noSuchMethod(ref)
		}
	}
	call, err := l.callOf(ref, m, op)
	if err == nil && op == bytecode.Invokespecial && m.Access.Has(core.AccAbstract) && call.Method.Access.Has(core.AccAbstract) {
		return Call{}, core.AbstractMethodError.Errorf("'%s'", ref.signature())
	}
	return call, err
}

func checkNamed(ref Reference, op bytecode.Op, wantsInterface bool) error {
	switch {
	case ref.Named.IsInterface() == wantsInterface:
		return nil
	case op == bytecode.Invokevirtual:
		return core.IncompatibleClassChangeError.Errorf("Found interface %v, but class was expected", ref.Named)
	case op == bytecode.Invokeinterface:
		return core.IncompatibleClassChangeError.Errorf("Found class %v, but interface was expected", ref.Named)
	case wantsInterface:
		return core.IncompatibleClassChangeError.Errorf("Method '%s' must be Methodref constant", ref.signature())
	default:
		return core.IncompatibleClassChangeError.Errorf("Method '%s' must be InterfaceMethodref constant", ref.signature())
	}
}

func (ref Reference) signature() string { return signatureIn(ref.Named, ref.Name, ref.Descriptor) }

func noSuchMethod(ref Reference) error { return core.NoSuchMethodError.Errorf("'%s'", ref.signature()) }

func (l *Loader) resolveMethod(t *threads.Thread, ref Reference) (*core.Method, error) {
	m := lookUpMethod(ref.Named, ref.Name, ref.Descriptor)
	if m == nil || m.Name.Get().String() == core.InitializerName {
		return nil, noSuchMethod(ref)
	}
	if ref.From == nil {
		return m, nil
	}
	allowed, err := l.canAccessMember(t, ref.From, ref.Named, &m.Member)
	if err != nil {
		return nil, err
	}
	if !allowed {
		return nil, core.IllegalAccessError.Errorf("class %v tried to access %smethod '%s' (%s)",
			ref.From, restrictions(m.Access), SourceSignature(m), whereAre(ref.From, m.Class.Get()))
	}
	return m, l.constrainMethod(ref.From, m)
}

func (l *Loader) callOf(ref Reference, m *core.Method, op bytecode.Op) (Call, error) {
	switch {
	case op == bytecode.Invokestatic && !m.IsStatic():
		return Call{}, core.IncompatibleClassChangeError.Errorf("Expected static method '%s'", SourceSignature(m))
	case op == bytecode.Invokevirtual && m.IsStatic():
		return Call{}, core.IncompatibleClassChangeError.Errorf("Expecting non-static method '%s'", ref.signature())
	case op != bytecode.Invokestatic && m.IsStatic():
		return Call{}, core.IncompatibleClassChangeError.Errorf("Expected instance not static method '%s'", ref.signature())
	case op == bytecode.Invokespecial:
		selected, err := l.selectSpecial(ref, m)
		return Call{Method: selected, Named: ref.Named}, err
	default:
		return Call{Method: m, Named: ref.Named, Dispatch: m.Dispatch}, nil
	}
}

// selectSpecial picks the method that invokespecial runs, which no receiver can change.
func (l *Loader) selectSpecial(ref Reference, m *core.Method) (*core.Method, error) {
	from, start := ref.From, ref.Named
	switch {
	case IsConstructor(m):
		if m.Class.Get() != ref.Named {
			return nil, core.NoSuchMethodError.Errorf("%v: method '%s' not found", ref.Named, spellMethod(ref.Name.String(), ref.Descriptor.String()))
		}
		return m, nil
	case from == nil || from == start || from.Is(core.MagicAccessor):
	case start.IsInterface():
		if !slices.Contains(from.Interfaces.All(), start.ID()) {
			return nil, core.IncompatibleClassChangeError.Errorf("Interface method reference: '%s', is in an indirect superinterface of %v", ref.signature(), from)
		}
	case from.IsSubtypeOf(start):
		start = from.Super.Get()
		// A static method hides nothing. The search ends at the resolved one, if not before.
		for m = lookUpMethod(start, ref.Name, ref.Descriptor); m.IsStatic(); {
			m = lookUpMethod(m.Class.Get().Super.Get(), ref.Name, ref.Descriptor)
		}
	}
	if m.Dispatch == core.ByItable && m.Class.Get() != start {
		m = l.selectDefault(start, ref.Name, ref.Descriptor)
	}
	if m.Access.Has(core.AccAbstract) && m.Failure.Get() == nil {
		m = l.standIn(start, m, core.AbstractMethodError, "'"+ref.signature()+"'")
	}
	return m, nil
}
