package loader

import (
	"errors"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/bytecode"
	"github.com/weft-jvm/weft/loader/classfile"
	"github.com/weft-jvm/weft/threads"
)

// outcome is the Value of a pool entry that has been resolved. It is set once, and zero until then.
//
//	entry                               63 | 62 ... 32     | 31 ... 0
//	Class, Fieldref, Methodref          0  | 0             | the record
//	signature-polymorphic Methodref     0  | appendix root | the method to call, plus one
//	String, MethodType, MethodHandle    0  | 0             | a root
//	Dynamic                             0  | 0             | a Constant record
//	any, after a LinkageError           1  | 0             | the root of the error
type outcome uint64

const (
	failed      outcome = 1 << 63
	polymorphic outcome = 1
)

func outcomeAt(from *core.Class, i core.PoolIndex) outcome {
	return outcome(from.Pool.All()[i].Value.Load())
}

// resolve returns the lasting outcome of a pool entry, and calls attempt if there is none yet.
func (l *Loader) resolve(t *threads.Thread, from *core.Class, i core.PoolIndex, attempt func() (outcome, error)) (outcome, error) {
	defer t.ReleaseHandles(t.HandleMark())
	result := outcomeAt(from, i)
	if result == 0 {
		attempted, err := attempt()
		if err != nil {
			if attempted, err = l.keepLinkageError(t, from, err); err != nil {
				return 0, err
			}
		}
		won := from.Pool.All()[i].Value.CompareAndSwap(0, uint64(attempted))
		if result = outcomeAt(from, i); won && result&failed != 0 {
			return 0, throw(t, l.arena.Handle(core.Root(result)))
		}
	}
	if result&failed != 0 {
		return 0, l.throwAgain(t, l.arena.Handle(core.Root(result)))
	}
	return result, nil
}

// keepLinkageError turns a LinkageError into an outcome. Any other error is passed on, and forgotten.
func (l *Loader) keepLinkageError(t *threads.Thread, from *core.Class, err error) (outcome, error) {
	thrown, err := l.invoker.Throwable(t, err)
	if err != nil {
		return 0, err
	}
	if !extendsBootClass(l.arena.ClassOf(thrown.Ref()), core.LinkageError) {
		return 0, throw(t, thrown)
	}
	return failed | outcome(homeOf(l, from).NewRoot(thrown.Ref())), nil
}

// throwAgain throws an error with the class, message and cause of an earlier one, but a new stack trace.
func (l *Loader) throwAgain(t *threads.Thread, original core.Handle) error {
	class := l.arena.ClassOf(original.Ref())
	if !class.Loader().IsBoot() {
		return throw(t, original)
	}
	cause := l.refField(original.Ref(), l.Offsets.cause)
	if cause == original.Ref() {
		cause = core.Null
	}
	request := &core.Exception{Class: core.ExceptionClass(class.Name.Get().String()), Message: l.messageOf(original.Ref())}
	return l.throwCaused(t, request, t.NewHandle(cause))
}

func (l *Loader) messageOf(throwable core.Ref) string {
	if message := l.refField(throwable, l.Offsets.message); message != core.Null {
		return l.GoString(message)
	}
	return ""
}

// wrongEntry stands in for the verifier's check of an instruction's operand.
func wrongEntry(from *core.Class, i core.PoolIndex) error {
	return core.VerifyError.Errorf("Illegal type at constant pool entry %d in class %v", i, from)
}

// ResolvedClass returns what a Class entry has resolved to, or nil.
func ResolvedClass(from *core.Class, i core.PoolIndex) *core.Class {
	if TagAt(from, i) != core.TagClass {
		return nil
	}
	if result := outcomeAt(from, i); result&failed == 0 {
		return recordAt[core.Class](core.MemoryOf(from), core.Offset(result))
	}
	return nil
}

// ResolveClass resolves a Class entry.
func (l *Loader) ResolveClass(t *threads.Thread, from *core.Class, i core.PoolIndex) (*core.Class, error) {
	if c := ResolvedClass(from, i); c != nil {
		return c, nil
	}
	if TagAt(from, i) != core.TagClass {
		return nil, wrongEntry(from, i)
	}
	result, err := l.resolve(t, from, i, func() (outcome, error) {
		c, err := l.require(t, from.Loader(), from.ClassNameAt(i))
		if err != nil {
			return 0, err
		}
		return outcome(c.ID()), l.checkClassAccess(t, from, c)
	})
	return recordAt[core.Class](l.arena.Memory, core.Offset(result)), err
}

// ResolveClassOrNil is [Loader.ResolveClass], but gives nil in place of any exception short of a
// VirtualMachineError.
func (l *Loader) ResolveClassOrNil(t *threads.Thread, from *core.Class, i core.PoolIndex) (*core.Class, error) {
	c, err := l.ResolveClass(t, from, i)
	if errors.Is(err, core.ErrPending) && !extendsBootClass(l.arena.ClassOf(t.Pending), virtualMachineError) {
		t.Pending, err = core.Null, nil
	}
	return c, err
}

// Reference is a symbolic reference to a field or method.
type Reference struct {
	// From is the class whose access and loader constraints are checked, or nil for neither.
	From             *core.Class
	Named            *core.Class
	Name, Descriptor *core.Symbol
}

func (l *Loader) referenceAt(t *threads.Thread, from *core.Class, i core.PoolIndex) (ref Reference, err error) {
	ref.From = from.Declared()
	ref.Name, ref.Descriptor = from.NameAndTypeAt(i)
	ref.Named, err = l.ResolveClass(t, from, from.Pool.All()[i].First)
	return ref, err
}

// ResolveField resolves the operand of a field instruction, and makes the instruction's linking checks.
func (l *Loader) ResolveField(t *threads.Thread, from *core.Method, i core.PoolIndex, op bytecode.Op) (*core.Field, error) {
	class := from.Source()
	if TagAt(class, i) != core.TagFieldref {
		return nil, wrongEntry(class, i)
	}
	ref, err := l.referenceAt(t, class, i)
	if err != nil {
		return nil, err
	}
	result, err := l.resolve(t, class, i, func() (outcome, error) {
		f, err := l.LookUpField(ref)
		if err != nil {
			return 0, err
		}
		allowed, err := l.canAccessMember(t, ref.From, ref.Named, &f.Member)
		if err == nil && !allowed {
			err = core.IllegalAccessError.Errorf("class %v tried to access %sfield %v.%v (%s)",
				class, restrictions(f.Access), f.Class.Get(), f.Name.Get(), whereAre(class, f.Class.Get()))
		}
		return outcome(f.ID()), err
	})
	if err != nil {
		return nil, err
	}
	f := l.arena.Field(core.FieldID(result))
	if static := op == bytecode.Getstatic || op == bytecode.Putstatic; static != f.IsStatic() {
		return nil, core.IncompatibleClassChangeError.Errorf("Expected %s field %v.%v", staticOrNot(static), ref.Named, ref.Name)
	}
	if f.Access.Has(core.AccFinal) && (op == bytecode.Putfield || op == bytecode.Putstatic) {
		if err := checkFinalUpdate(from, ref.Named, f); err != nil {
			return nil, err
		}
	}
	return f, nil
}

// LookUpField finds the field of a reference. It imposes loader constraints, but checks no access.
func (l *Loader) LookUpField(ref Reference) (*core.Field, error) {
	f := lookUpField(ref.Named, ref.Name, ref.Descriptor)
	if f == nil {
		return nil, core.NoSuchFieldError.Errorf("%v", ref.Name)
	}
	if ref.From == nil {
		return f, nil
	}
	return f, l.constrainField(ref.From, f)
}

func checkFinalUpdate(from *core.Method, named *core.Class, f *core.Field) error {
	initializer := core.ConstructorName
	if f.IsStatic() {
		initializer = core.InitializerName
	}
	switch class := from.Class.Get(); {
	case class != f.Class.Get():
		return core.IllegalAccessError.Errorf("Update to %s final field %v.%v attempted from a different class (%v) than the field's declaring class",
			staticOrNot(f.IsStatic()), named, f.Name.Get(), class)
	case class.MajorVersion >= classfile.Java9 && from.Name.Get().String() != initializer:
		return core.IllegalAccessError.Errorf("Update to %s final field %v.%v attempted from a different method (%v) than the initializer method %s ",
			staticOrNot(f.IsStatic()), named, f.Name.Get(), from.Name.Get(), initializer)
	default:
		return nil
	}
}
