package loader

import (
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/threads"
)

// The class library generates the code of method handles and call sites. This file asks it to, through
// MethodHandleNatives, and reads the answers.

// The flags of a MemberName, above the member's own access flags.
const (
	MemberIsMethod        = 0x10000
	MemberIsConstructor   = 0x20000
	MemberIsField         = 0x40000
	MemberCallerSensitive = 0x100000
	MemberTrustedFinal    = 0x200000
	MemberHidden          = 0x400000
	MemberKindShift       = 24
	MemberKindMask        = 0xf
)

// BasicTarget returns the method that invokeBasic on a method handle runs.
func (l *Loader) BasicTarget(handle core.Ref) *core.Method {
	return l.MemberTarget(l.refField(l.refField(handle, l.Offsets.HandleForm), l.Offsets.FormEntry))
}

// MemberTarget returns the method that a MemberName has been resolved to, or nil.
func (l *Loader) MemberTarget(memberName core.Ref) *core.Method {
	return l.ResolvedTarget(l.refField(memberName, l.Offsets.MemberMethod))
}

// ResolvedTarget returns the method of a ResolvedMethodName, or nil for null.
func (l *Loader) ResolvedTarget(resolved core.Ref) *core.Method {
	if resolved == core.Null {
		return nil
	}
	return l.arena.Method(core.MethodID(l.heap.Load(resolved, int64(l.Offsets.ResolvedTarget), core.Int)))
}

// NewResolvedMethod makes a ResolvedMethodName.
func (l *Loader) NewResolvedMethod(t *threads.Thread, m *core.Method) (core.Ref, error) {
	resolved, err := l.heap.NewObject(t, l.Known.resolvedMethod)
	if err != nil {
		return core.Null, err
	}
	l.heap.Store(resolved, int64(l.Offsets.ResolvedTarget), core.Int, core.Slot(m.ID()))
	if l.Offsets.resolvedHolder != 0 {
		l.setRefField(resolved, l.Offsets.resolvedHolder, l.mirror(m.Class.Get()).Ref())
	}
	return resolved, nil
}

// MemberFlags gives the flags that describe a method, whatever the way in which it is called.
func MemberFlags(m *core.Method) int32 {
	flags := int32(m.Access)
	if m.Is(core.CallerSensitive) {
		flags |= MemberCallerSensitive
	}
	if m.Is(core.HiddenFrame) {
		flags |= MemberHidden
	}
	return flags
}

// CallOf describes an ordinary call of m, as reflection would make it.
func CallOf(m *core.Method) Call { return Call{Method: m, Named: m.Class.Get(), Dispatch: m.Dispatch} }

// SetMemberTarget resolves a MemberName to a call. It fills in all but the name and type.
func (l *Loader) SetMemberTarget(t *threads.Thread, memberName core.Handle, call Call) error {
	m := call.Method
	resolved, err := l.NewResolvedMethod(t, m)
	if err != nil {
		return err
	}
	class, flags, kind := m.Class.Get(), MemberFlags(m)&^MemberHidden|MemberIsMethod, core.RefInvokeSpecial
	switch {
	case m.IsStatic():
		kind = core.RefInvokeStatic
	case IsConstructor(m):
		flags ^= MemberIsMethod | MemberIsConstructor
	case call.Dispatch == core.ByVtable:
		kind = core.RefInvokeVirtual
	case call.Dispatch == core.ByItable && call.Named.IsInterface():
		kind = core.RefInvokeInterface
	case call.Dispatch == core.ByItable:
		class, kind = call.Named, core.RefInvokeVirtual
	}
	l.setRefField(memberName.Ref(), l.Offsets.MemberMethod, resolved)
	l.setRefField(memberName.Ref(), l.Offsets.memberClass, l.mirror(class).Ref())
	l.heap.Store(memberName.Ref(), int64(l.Offsets.memberFlags), core.Int, core.IntSlot(flags|int32(kind)<<MemberKindShift))
	return nil
}

// linkToNative leads to no Java method, so its records are those of ordinary native methods.
const linkToNative = "linkToNative"

// linkerFor returns the record for calls of a linker with one descriptor, or nil if the declaration is of
// some other signature-polymorphic method.
func (l *Loader) linkerFor(declaration *core.Method, descriptor *core.Symbol) *core.Method {
	linker := linkerNamed(declaration.Name.Get().String())
	if linker == core.NoLinker && declaration.Name.Get().String() != linkToNative {
		return nil
	}
	descriptor = l.Intern(descriptor.String()) // the record outlives its first caller
	l.lock.Lock()
	defer l.lock.Unlock()
	m := l.linkers.get(keyOf(declaration, descriptor))
	if m == nil {
		m = derive(l.arena, declaration, descriptor, declaration.Access&^core.AccVarargs|core.AccFinal)
		m.Linker, m.Traits = linker, core.HiddenFrame
		l.linkers.put(l.arena, keyOf(declaration, descriptor), m)
	}
	return m
}

// upcall gathers the arguments of a method of MethodHandleNatives, and remembers the first failure.
type upcall struct {
	*Loader
	thread *threads.Thread
	args   []argument
	err    error
}

// argument is an object or an int.
type argument struct {
	object core.Handle
	number int32
	// optional marks the pool index, which only JDK 17 takes.
	optional bool
}

// object adds the result of make, unless an earlier step has failed.
func (u *upcall) object(make func() (core.Handle, error)) (object core.Handle) {
	if u.err == nil {
		object, u.err = make()
		u.args = append(u.args, argument{object: object})
	}
	return object
}

func (u *upcall) class(c *core.Class) { u.args = append(u.args, argument{object: u.mirror(c)}) }

func (u *upcall) kind(kind core.RefKind) { u.args = append(u.args, argument{number: int32(kind)}) }

func (u *upcall) name(name *core.Symbol) {
	u.object(func() (core.Handle, error) { return u.InternText(u.thread, name.String()) })
}

// typeOf adds a MethodType or a Class, whichever the descriptor describes.
func (u *upcall) typeOf(from *core.Class, descriptor string) {
	u.object(func() (core.Handle, error) {
		if descriptor[0] == '(' {
			return u.methodType(u.thread, from, descriptor)
		}
		return u.accessibleType(u.thread, from, descriptor)
	})
}

func (u *upcall) run(name string) (core.Handle, error) {
	if u.err != nil {
		return core.Handle{}, u.err
	}
	natives, err := u.initializedBootClass(u.thread, "java/lang/invoke/MethodHandleNatives")
	if err != nil {
		return core.Handle{}, err
	}
	methods := natives.Methods.All()
	for i := range methods {
		m := &methods[i]
		if m.Name.Get().String() != name {
			continue
		}
		slots := make([]core.Slot, 0, len(u.args))
		for _, arg := range u.args {
			if !arg.optional || int(m.Args.Len) == len(u.args) {
				slots = append(slots, arg.object.Slot()|core.IntSlot(arg.number))
			}
		}
		result, err := u.invoker.Invoke(u.thread, m, slots...)
		return hold(u.thread, result.Ref(), err)
	}
	return core.Handle{}, core.NoSuchMethodError.Errorf("%v.%s", natives, name)
}

// link runs a method that answers with an adapter for a call in from, and stores an appendix in its last
// argument.
func (u *upcall) link(from *core.Class, name string) (Call, error) {
	box := u.object(func() (core.Handle, error) {
		return u.newArray(u.thread, u.Known.Object, 1, nil)
	})
	adapter, err := u.run(name)
	if err != nil {
		return Call{}, err
	}
	call, home := Call{Method: u.MemberTarget(adapter.Ref())}, homeOf(u.Loader, from)
	home.Need(core.OffsetOf(call.Method))
	if appendix := u.heap.LoadRef(box.Ref(), core.DataOffset); appendix != core.Null {
		call.Appendix = home.NewRoot(appendix)
	}
	return call, nil
}

// newArray makes an array whose elements are what element returns, or null if element is nil.
func (l *Loader) newArray(t *threads.Thread, component *core.Class, n int, element func(i int) (core.Handle, error)) (core.Handle, error) {
	class, err := l.ArrayOf(t, component)
	if err != nil {
		return core.Handle{}, err
	}
	fresh, err := l.heap.NewArray(t, class, int32(n))
	array, err := hold(t, fresh, err)
	for i := 0; i < n && err == nil && element != nil; i++ {
		var value core.Handle
		if value, err = element(i); err == nil {
			l.heap.StoreRef(array.Ref(), heap.ElementOffset(core.Reference, int32(i)), value.Ref())
		}
	}
	return array, err
}

func (l *Loader) accessibleType(t *threads.Thread, from *core.Class, descriptor string) (core.Handle, error) {
	c, err := l.TypeOf(t, from, descriptor)
	if err != nil {
		return core.Handle{}, err
	}
	return l.mirror(c), l.checkClassAccess(t, from, c)
}

func (l *Loader) methodType(t *threads.Thread, from *core.Class, descriptor string) (core.Handle, error) {
	parameters := slices.Collect(core.Parameters(descriptor))
	types, err := l.newArray(t, l.Known.Class, len(parameters), func(i int) (core.Handle, error) {
		return l.accessibleType(t, from, parameters[i])
	})
	u := upcall{Loader: l, thread: t, err: err}
	u.typeOf(from, core.ResultOf(descriptor))
	u.args = append(u.args, argument{object: types})
	return u.run("findMethodHandleType")
}

func (l *Loader) methodHandle(t *threads.Thread, from *core.Class, kind core.RefKind, member core.PoolIndex) (core.Handle, error) {
	ref, err := l.referenceAt(t, from, member)
	if err != nil {
		return core.Handle{}, err
	}
	if tag := TagAt(from, member); tag != core.TagFieldref && ref.Named.IsInterface() != (tag == core.TagInterfaceMethodref) {
		return core.Handle{}, core.IncompatibleClassChangeError.Errorf(
			"Inconsistent constant pool data in classfile for class %v. Method '%s' at index %d is in the wrong kind of reference", from, ref.signature(), member)
	}
	return l.memberUpcall(t, ref, kind).run("linkMethodHandleConstant")
}

func (l *Loader) memberUpcall(t *threads.Thread, ref Reference, kind core.RefKind) *upcall {
	u := &upcall{Loader: l, thread: t}
	u.class(ref.From)
	u.kind(kind)
	u.class(ref.Named)
	u.name(ref.Name)
	u.typeOf(ref.From, ref.Descriptor.String())
	return u
}

// linkPolymorphic links a call of a signature-polymorphic method.
func (l *Loader) linkPolymorphic(t *threads.Thread, ref Reference, declaration *core.Method) (Call, error) {
	if linker := l.linkerFor(declaration, ref.Descriptor); linker != nil {
		return Call{Method: linker}, nil
	}
	ref.Named = declaration.Class.Get()
	return l.memberUpcall(t, ref, core.RefInvokeVirtual).link(ref.From, "linkMethod")
}

// bootstrapUpcall gathers what a Dynamic or InvokeDynamic entry gives its bootstrap method.
func (l *Loader) bootstrapUpcall(t *threads.Thread, from *core.Class, i core.PoolIndex, depth int) *upcall {
	entry := l.bootstrapEntry(from, int(from.Pool.All()[i].First))
	method, statics := entry.Index(), entry.Indices()
	name, descriptor := from.NameAndTypeAt(i)
	u := &upcall{Loader: l, thread: t}
	u.class(from)
	u.args = append(u.args, argument{number: int32(i), optional: true})
	u.object(func() (core.Handle, error) { return l.boxedConstant(t, from, method, depth) })
	u.name(name)
	u.typeOf(from, descriptor.String())
	u.object(func() (core.Handle, error) {
		if len(statics) == 0 {
			return core.Handle{}, nil
		}
		return l.newArray(t, l.Known.Object, len(statics), func(n int) (core.Handle, error) {
			return l.boxedConstant(t, from, statics[n], depth+1)
		})
	})
	return u
}

func (l *Loader) linkCallSite(t *threads.Thread, from *core.Class, i core.PoolIndex) (Call, error) {
	defer t.ReleaseHandles(t.HandleMark())
	return l.bootstrapUpcall(t, from, i, 0).link(from, "linkCallSite")
}

func (l *Loader) linkDynamicConstant(t *threads.Thread, from *core.Class, i core.PoolIndex, depth int) (*Constant, error) {
	value, err := l.bootstrapUpcall(t, from, i, depth).run("linkDynamicConstant")
	if err != nil {
		return nil, err
	}
	_, descriptor := from.NameAndTypeAt(i)
	constant := core.New[Constant](homeOf(l, from))
	if constant.Kind = core.KindOf(descriptor.String()[0]); constant.Kind == core.Reference {
		constant.Root = homeOf(l, from).NewRoot(value.Ref())
	} else {
		_, constant.Bits = l.Unbox(value.Ref())
	}
	return constant, nil
}
