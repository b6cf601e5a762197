package invoke

import (
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/bytecode"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/classes"
)

// memberNames reads and writes java.lang.invoke.MemberName.
type memberNames struct {
	reflection *classes.Reflection

	class, result                *native.Field[*core.Class]
	name, memberType, parameters *native.Field[core.Handle]
	flags, offset                *native.Field[int32]
}

func newMemberNames(reflection *classes.Reflection) *memberNames {
	const memberName, methodType = "java/lang/invoke/MemberName", "java/lang/invoke/MethodType"
	return &memberNames{
		reflection: reflection,
		class:      native.FieldOf[*core.Class](memberName, "clazz"),
		name:       native.FieldOf[core.Handle](memberName, "name"),
		memberType: native.FieldOf[core.Handle](memberName, "type"),
		flags:      native.FieldOf[int32](memberName, "flags"),
		offset:     native.FieldOf[int32](memberName, loader.MemberOffsetField),
		result:     native.FieldOf[*core.Class](methodType, "rtype"),
		parameters: native.FieldOf[core.Handle](methodType, "ptypes"),
	}
}

func (n *memberNames) bind(c *native.Class) {
	native.Proc2(c, "init", n.init)
	native.Proc1(c, "expand", n.expand)
	native.Func4(c, "resolve", func(e native.Env, member core.Handle, caller *core.Class, _ int32, speculative bool) (core.Handle, error) {
		err := n.resolve(e, member, caller)
		if speculative && core.IsJavaException(err) {
			e.Pending = core.Null
			return core.Handle{}, nil
		}
		return member, err
	})
	for _, name := range []string{"objectFieldOffset", "staticFieldOffset"} {
		native.Func1(c, name, func(e native.Env, member core.Handle) (int64, error) { return int64(n.offset.Get(e, member)), nil })
	}
	native.Func1(c, "staticFieldBase", func(e native.Env, member core.Handle) (core.Handle, error) {
		return e.Mirror(n.class.Get(e, member)), nil
	})
	native.Func1(c, "getMemberVMInfo", n.describe)
}

// init resolves a MemberName to a reflected member. The library expects a signature-polymorphic method to
// be left unresolved.
func (n *memberNames) init(e native.Env, member, reflected core.Handle) error {
	if f := n.reflection.Field(e, reflected); f != nil {
		n.setField(e, member, f, false)
		return nil
	}
	m := n.reflection.Method(e, reflected)
	if loader.IsPolymorphic(m) {
		return nil
	}
	return e.Loader.SetMemberTarget(e.Thread, member, loader.CallOf(m))
}

func (n *memberNames) setField(e native.Env, member core.Handle, f *core.Field, setter bool) {
	flags, kind := int32(f.Access)|loader.MemberIsField, core.RefGetField
	if f.IsStatic() {
		kind = core.RefGetStatic
	}
	if setter {
		kind += core.RefPutField - core.RefGetField
	}
	if loader.IsTrustedFinal(f) {
		flags |= loader.MemberTrustedFinal
	}
	n.class.Set(e, member, f.Class.Get())
	n.offset.Set(e, member, int32(f.Offset))
	n.flags.Set(e, member, flags|int32(kind)<<loader.MemberKindShift)
}

// expand supplies a method's name and descriptor. The library knows those of a field from the start.
func (n *memberNames) expand(e native.Env, member core.Handle) error {
	m := e.Loader.MemberTarget(member.Ref())
	if m == nil {
		return core.InternalError.Errorf("nothing to expand")
	}
	if err := supply(e, member, n.name, m.Name.Get()); err != nil {
		return err
	}
	return supply(e, member, n.memberType, m.Descriptor.Get())
}

func supply(e native.Env, member core.Handle, field *native.Field[core.Handle], text *core.Symbol) error {
	if !field.Get(e, member).IsNull() {
		return nil
	}
	value, err := e.Loader.InternText(e.Thread, text.String())
	if err == nil {
		field.Set(e, member, value)
	}
	return err
}

func (n *memberNames) referenceKind(e native.Env, member core.Handle) core.RefKind {
	return core.RefKind(n.flags.Get(e, member) >> loader.MemberKindShift & loader.MemberKindMask)
}

func (n *memberNames) resolve(e native.Env, member core.Handle, caller *core.Class) error {
	if e.Loader.MemberTarget(member.Ref()) != nil {
		return nil
	}
	class, name, memberType := n.class.Get(e, member), n.name.Get(e, member), n.memberType.Get(e, member)
	if class == nil || name.IsNull() || memberType.IsNull() {
		return core.IllegalArgumentException.Errorf("nothing to resolve")
	}
	ref := loader.Reference{
		From: caller, Named: class,
		Name:       e.Loader.InternPassing(core.OffsetOf(class), e.Loader.NameString(name.Ref())),
		Descriptor: e.Loader.InternPassing(core.OffsetOf(class), n.descriptor(e, memberType)),
	}
	kind := n.referenceKind(e, member)
	if kind.IsField() {
		f, err := e.Loader.LookUpField(ref)
		if err == nil {
			n.setField(e, member, f, kind >= core.RefPutField)
		}
		return err
	}
	op := bytecode.Invokespecial
	switch kind {
	case core.RefInvokeVirtual:
		op = bytecode.Invokevirtual
	case core.RefInvokeStatic:
		op = bytecode.Invokestatic
	case core.RefInvokeInterface:
		op = bytecode.Invokeinterface
	}
	call, err := e.Loader.LookUpCall(e.Thread, ref, op)
	if err != nil {
		return err
	}
	return e.Loader.SetMemberTarget(e.Thread, member, call)
}

// descriptor spells a member's type, which is a Class, a MethodType or a descriptor already.
func (n *memberNames) descriptor(e native.Env, memberType core.Handle) string {
	switch e.ClassOf(memberType) {
	case e.Loader.Known.String:
		return e.Loader.NameString(memberType.Ref())
	case e.Loader.Known.Class:
		return loader.Descriptor(e.Arena.Mirrored(memberType.Ref()))
	}
	var descriptor strings.Builder
	descriptor.WriteByte('(')
	parameters := n.parameters.Get(e, memberType)
	for i := range e.Length(parameters) {
		descriptor.WriteString(loader.Descriptor(e.Arena.Mirrored(e.Element(parameters, i).Ref())))
	}
	descriptor.WriteByte(')')
	descriptor.WriteString(loader.Descriptor(n.result.Get(e, memberType)))
	return descriptor.String()
}

// describe serves the library's assertions. It gives a field's offset and class, or a method's table
// index, negative if it has none, and the MemberName itself.
func (n *memberNames) describe(e native.Env, member core.Handle) (core.Handle, error) {
	index, target := int64(-1), member
	switch kind := n.referenceKind(e, member); {
	case kind.IsField():
		index, target = int64(n.offset.Get(e, member)), e.Mirror(n.class.Get(e, member))
	case kind == core.RefInvokeVirtual || kind == core.RefInvokeInterface:
		index = int64(e.Loader.MemberTarget(member.Ref()).Index)
	}
	return e.NewArrayOf(e.Loader.Known.Object, 2, func(i int) (core.Handle, error) {
		if i == 0 {
			return e.Hold(e.Loader.Box(e.Thread, core.Long, core.LongSlot(index)))
		}
		return target, nil
	})
}
