package jni

import (
	"math"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/jmm"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/vm/foreign"
	"github.com/weft-jvm/weft/vm/native"
)

// A jmethodID is the record's offset in the arena. So is the lower half of a jfieldID; the upper half of that
// of an instance's primitive field is its offset in the instance, for the shortcuts.
const offsetShift = 32

func methodID(m *core.Method) core.Slot { return core.Slot(m.ID()) }

func fieldID(f *core.Field) core.Slot {
	if f.IsStatic() || f.Kind == core.Reference {
		return core.Slot(f.ID())
	}
	return core.Slot(f.ID()) | core.Slot(f.Offset)<<offsetShift
}

func memberAt[M any](r request, i int) (*M, error) {
	if r.pointer(i) == 0 {
		return nil, core.NullPointerException.Errorf("a JNI function was given a null method or field id")
	}
	return core.At[M](r.heap.Addr(core.Offset(r.pointer(i)))), nil
}

func getMethodID(isStatic bool) body {
	return onClass(func(r request, c *core.Class) (core.Slot, error) {
		if err := r.initialize(c); err != nil {
			return 0, err
		}
		name, descriptor := r.text(2), r.text(3)
		m := loader.FindMethod(c, name, descriptor)
		if m != nil && m.IsStatic() == isStatic && (name[0] != '<' || m.Class.Get() == c) {
			return methodID(m), nil
		}
		prefix := ""
		if isStatic {
			prefix = "static "
		}
		return 0, core.NoSuchMethodError.Errorf("%s%s.%s%s", prefix, loader.Descriptor(c), name, descriptor)
	})
}

func getFieldID(isStatic bool) body {
	return onClass(func(r request, c *core.Class) (core.Slot, error) {
		if err := r.initialize(c); err != nil {
			return 0, err
		}
		name, descriptor := r.text(2), r.text(3)
		switch f := loader.FindFieldOfType(c, name, descriptor, isStatic); {
		case f != nil:
			return fieldID(f), nil
		case isStatic:
			return 0, core.NoSuchFieldError.Errorf("%s", name)
		default:
			return 0, core.NoSuchFieldError.Errorf("%v.%s %s", c, name, descriptor)
		}
	})
}

func fromReflectedMethod(r request) (core.Slot, error) {
	if _, err := r.instanceOfNamed(1, "java/lang/reflect/Executable"); err != nil {
		return 0, err
	}
	m := r.rt.Reflection.Method(r.Env.Env, r.handle(1))
	return methodID(m), r.initialize(m.Class.Get())
}

func fromReflectedField(r request) (core.Slot, error) {
	if _, err := r.instanceOfNamed(1, "java/lang/reflect/Field"); err != nil {
		return 0, err
	}
	f := r.rt.Reflection.Field(r.Env.Env, r.handle(1))
	return fieldID(f), r.initialize(f.Class.Get())
}

func (r request) instanceOfNamed(i int, class string) (core.Ref, error) {
	c, err := r.Loader.BootClass(r.Thread, class)
	if err != nil {
		return core.Null, err
	}
	return r.instance(i, c)
}

func toReflectedMethod(r request) (core.Slot, error) {
	m, err := memberAt[core.Method](r, 2)
	if err != nil {
		return 0, err
	}
	return handleSlot(r.rt.Reflection.NewExecutable(r.Env.Env, m))
}

func toReflectedField(r request) (core.Slot, error) {
	f, err := memberAt[core.Field](r, 2)
	if err != nil {
		return 0, err
	}
	return handleSlot(r.rt.Reflection.NewField(r.Env.Env, f))
}

// field returns the second argument, and the object that holds it: the first, or the mirror of its class.
func (r request) field(kind core.Kind) (f *core.Field, holder core.Ref, err error) {
	switch f, err = memberAt[core.Field](r, 2); {
	case err != nil:
	case (f.Kind == core.Reference) != (kind == core.Reference):
		err = core.IllegalArgumentException.Errorf("a JNI function was used on %v, a field of another type", f.Name.Get())
	case f.IsStatic():
		holder = native.MirrorOf(f.Class.Get())
	default:
		holder, err = r.instance(1, f.Class.Get())
	}
	return f, holder, err
}

func getField(kind core.Kind) body {
	return func(r request) (core.Slot, error) {
		f, holder, err := r.field(kind)
		if err != nil {
			return 0, err
		}
		return jmm.Load(r.Heap, holder, int64(f.Offset), f.Kind, jmm.FieldMode(f)), nil
	}
}

func setField(kind core.Kind) body {
	return func(r request) (core.Slot, error) {
		f, holder, err := r.field(kind)
		if err != nil {
			return 0, err
		}
		word := r.frame.Ints[3]
		if kind.IsFloating() {
			word = r.frame.Floats[0][0]
		}
		jmm.Store(r.Heap, holder, int64(f.Offset), f.Kind, jmm.FieldMode(f), r.value(kind, word))
		return 0, nil
	}
}

// form is a way of passing the arguments of a Java method.
type form uint8

const (
	variadic form = iota
	vaList
	jvalues
)

// call runs a method on a receiver, unless it is static, and on the arguments that start at a position.
func (r request) call(m *core.Method, receiver core.Ref, f form, position int) (core.Slot, error) {
	var few [8]core.Slot
	slots, kinds := few[:0], m.Args.All()
	if !m.IsStatic() {
		slots, kinds = append(slots, core.RefSlot(receiver)), kinds[1:]
	}
	var list foreign.VaList
	next := r.pointer(position)
	if f == variadic {
		list = r.frame.After(position)
	} else if f == vaList && len(kinds) > 0 {
		list = *core.At[foreign.VaList](next)
	}
	for _, kind := range kinds {
		var word uint64
		switch {
		case kind == core.Void:
		case f == jvalues:
			word, next = *core.At[uint64](next), next+8
		case kind == core.Float: // which C has promoted
			word = uint64(math.Float32bits(float32(math.Float64frombits(list.Double()))))
		case kind == core.Double:
			word = list.Double()
		default:
			word = list.Int()
		}
		slots = append(slots, r.value(kind, word))
	}
	return r.Machine.Invoke(r.Thread, m, slots...)
}

// method returns the method at a position. If that is no static one, the first argument is its receiver.
func (r request) method(position int, isStatic bool) (m *core.Method, receiver core.Ref, err error) {
	switch m, err = memberAt[core.Method](r, position); {
	case err != nil:
	case m.IsStatic():
		err = r.initialize(m.Class.Get())
	case isStatic:
		err = core.IllegalArgumentException.Errorf("a JNI function for static methods was used on '%s'", loader.SourceSignature(m))
	default:
		receiver, err = r.instance(1, m.Class.Get())
	}
	return m, receiver, err
}

// calling makes the functions of one family, which has the method at a position and its arguments after it.
func calling(position int, isStatic, dispatches bool) func(form) body {
	return func(f form) body {
		return func(r request) (core.Slot, error) {
			m, receiver, err := r.method(position, isStatic)
			if err != nil {
				return 0, err
			}
			if dispatches && receiver != core.Null {
				m = r.Arena.ClassOf(receiver).Select(m)
			}
			return r.call(m, receiver, f, position+1)
		}
	}
}

func newObject(f form) body {
	return onClass(func(r request, c *core.Class) (core.Slot, error) {
		constructor, err := memberAt[core.Method](r, 2)
		if err != nil {
			return 0, err
		}
		fresh, err := allocObject(r, c)
		if err != nil {
			return 0, err
		}
		object := r.NewHandle(fresh.Ref())
		_, err = r.call(constructor, object.Ref(), f, 3)
		return object.Slot(), err
	})
}
