package classes

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/vm/native"
)

func (r *Reflection) invoke(e native.Env, method, receiver, args core.Handle) (core.Ref, error) {
	m := r.method.method(e, method)
	if err := e.Loader.Initialize(e.Thread, m.Class.Get()); err != nil {
		return core.Null, err
	}
	target := m
	switch {
	case m.IsStatic():
	case receiver.IsNull():
		return core.Null, core.NullPointerException.New()
	case !e.ClassOf(receiver).IsSubtypeOf(m.Class.Get()):
		return core.Null, core.IllegalArgumentException.Errorf("object is not an instance of declaring class")
	default:
		target = e.ClassOf(receiver).Select(m)
	}
	result, err := r.call(e, target, receiver, r.method.parameterTypes.Get(e, method), args)
	if err != nil || m.Result == core.Void {
		return core.Null, err
	}
	return box(e, m.Result, result)
}

func (r *Reflection) newInstance(e native.Env, constructor, args core.Handle) (core.Handle, error) {
	m := r.constructor.method(e, constructor)
	class := m.Class.Get()
	if err := e.Loader.Initialize(e.Thread, class); err != nil {
		return core.Handle{}, err
	}
	if class.Access.Has(core.AccAbstract) || class == e.Loader.Known.Class {
		return core.Handle{}, core.InstantiationException.Errorf("%v", class)
	}
	object, err := e.Hold(e.Heap.NewObject(e.Thread, class))
	if err == nil {
		_, err = r.call(e, m, object, r.constructor.parameterTypes.Get(e, constructor), args)
	}
	return object, err
}

// call checks and unboxes the arguments, and wraps whatever m throws in an InvocationTargetException.
func (r *Reflection) call(e native.Env, m *core.Method, receiver, types, args core.Handle) (core.Slot, error) {
	count := 0
	if !args.IsNull() {
		count = e.Length(args)
	}
	if count != e.Length(types) {
		return 0, core.IllegalArgumentException.Errorf("wrong number of arguments")
	}
	// Nothing allocates in the Java heap from here to the call, so the slots can hold bare references.
	slots := make([]core.Slot, 0, 8)
	if !m.IsStatic() {
		slots = append(slots, receiver.Slot())
	}
	for i := range int32(count) {
		at := heap.ElementOffset(core.Reference, i)
		class := e.Arena.Mirrored(e.Heap.LoadRef(types.Ref(), at))
		value, err := convert(e, e.Heap.LoadRef(args.Ref(), at), class)
		if err != nil {
			return 0, err
		}
		if slots = append(slots, value); isPrimitive(class) && class.Element.IsWide() {
			slots = append(slots, 0)
		}
	}
	result, err := e.Machine.Invoke(e.Thread, m, slots...)
	if err == nil {
		return result, nil
	}
	thrown, err := e.Machine.Throwable(e.Thread, err)
	if err != nil {
		return 0, err
	}
	return 0, e.ThrowNew(r.newTargetError, native.Arg(thrown))
}

func box(e native.Env, kind core.Kind, value core.Slot) (core.Ref, error) {
	if kind == core.Reference {
		return value.Ref(), nil
	}
	return e.Loader.Box(e.Thread, kind, value)
}

func typeMismatch() error { return core.IllegalArgumentException.Errorf("argument type mismatch") }

// convert turns an object into a value of the given type, by unboxing and widening if that is primitive.
func convert(e native.Env, object core.Ref, to *core.Class) (core.Slot, error) {
	switch {
	case isPrimitive(to) && object == core.Null:
		return 0, core.IllegalArgumentException.New()
	case isPrimitive(to):
		kind, value := e.Loader.Unbox(object)
		return widen(value, kind, to.Element)
	case object != core.Null && !e.Arena.ClassOf(object).IsSubtypeOf(to):
		return 0, typeMismatch()
	default:
		return core.RefSlot(object), nil
	}
}

// widen makes an identity or widening primitive conversion (JLS 5.1.2), and refuses any other.
func widen(value core.Slot, from, to core.Kind) (core.Slot, error) {
	rank := [core.KindCount]int{core.Byte: 1, core.Short: 2, core.Char: 2, core.Int: 3, core.Long: 4, core.Float: 5, core.Double: 6}
	switch {
	case from == to:
		return value, nil
	case rank[from] == 0 || rank[from] >= rank[to] || to == core.Char:
		return 0, typeMismatch()
	case from == core.Float:
		return core.DoubleSlot(float64(value.Float())), nil
	}
	whole := int64(value.Int())
	if from == core.Long {
		whole = value.Long()
	}
	switch to {
	case core.Long:
		return core.LongSlot(whole), nil
	case core.Float:
		return core.FloatSlot(float32(whole)), nil
	case core.Double:
		return core.DoubleSlot(float64(whole)), nil
	default:
		return value, nil
	}
}
