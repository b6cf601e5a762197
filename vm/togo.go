package vm

import (
	"bytes"
	"context"
	"fmt"
	"reflect"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
)

// toGo gives a primitive or its box as the Go type of the same size, a String as a string, null and void as nil, and
// anything else as an *Object.
func (c *caller) toGo(kind core.Kind, value core.Slot) any {
	switch kind {
	case core.Boolean:
		return value != 0
	case core.Byte:
		return int8(value)
	case core.Short:
		return int16(value)
	case core.Char:
		return uint16(value)
	case core.Int:
		return value.Int()
	case core.Long:
		return value.Long()
	case core.Float:
		return value.Float()
	case core.Double:
		return value.Double()
	}
	if kind == core.Void || value.Ref() == core.Null {
		return nil
	}
	switch class := c.Arena.ClassOf(value.Ref()); {
	case class == c.Loader.Known.String:
		return c.Loader.GoString(value.Ref())
	case class.Boxed != core.Void:
		return c.toGo(c.Loader.Unbox(value.Ref()))
	default:
		return c.newObject(value.Ref())
	}
}

// As gives the result of a call a Go type, as in As[int](list.Call(ctx, "size")). A number becomes any type that holds
// it, an array is copied into a slice, and null suits only a pointer, a slice or an interface.
func As[T any](value any, err error) (T, error) {
	if typed, is := value.(T); is && err == nil {
		return typed, nil
	}
	var result T
	if err != nil {
		return result, err
	}
	return convertTo[T](value)
}

func convertTo[T any](value any) (result T, err error) {
	into := reflect.ValueOf(&result).Elem()
	if o, isObject := value.(*Object); isObject {
		err = o.jvm.do(context.Background(), func(c *caller) error { return assign(c, into, value) })
	} else {
		err = assign(nil, into, value)
	}
	if err != nil {
		into.SetZero()
	}
	return result, err
}

// assign stores what toGo has given. It needs a caller only for an *Object.
func assign(c *caller, into reflect.Value, value any) error {
	from, kind := reflect.ValueOf(value), into.Kind()
	if from.CanUint() && kind != reflect.Interface {
		from = reflect.ValueOf(int32(from.Uint())) // a char
	}
	switch o, isObject := value.(*Object); {
	case value == nil && (kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Interface):
		into.SetZero()
	case value == nil:
		return fmt.Errorf("%w: null cannot be a Go %v", ErrMismatch, into.Type())
	case from.Type().AssignableTo(into.Type()):
		into.Set(from)
	case isObject:
		return c.assignObject(into, o)
	case kind == reflect.Pointer && into.Type() != reflect.TypeFor[*Object]() && into.Type() != reflect.TypeFor[*Class]():
		into.Set(reflect.New(into.Type().Elem()))
		return assign(c, into.Elem(), value)
	case from.Kind() == reflect.Int8 && kind == reflect.Uint8,
		from.CanInt() && into.CanInt() && !into.OverflowInt(from.Int()),
		from.CanInt() && into.CanUint() && from.Int() >= 0 && !into.OverflowUint(uint64(from.Int())),
		(from.CanInt() || from.CanFloat()) && into.CanFloat(),
		from.Kind() == kind:
		into.Set(from.Convert(into.Type()))
	default:
		return fmt.Errorf("%w: the %T %#v cannot be a Go %v", ErrMismatch, value, value, into.Type())
	}
	return nil
}

func (c *caller) assignObject(into reflect.Value, o *Object) error {
	defer c.ReleaseHandles(c.HandleMark())
	object, err := c.hold(o)
	if err != nil {
		return err
	}
	switch class := c.ClassOf(object); {
	case class == c.Loader.Known.Class && into.Type() == reflect.TypeFor[*Class]():
		into.Set(reflect.ValueOf(c.newClass(c.Arena.Mirrored(object.Ref()))))
	case !class.IsArray() || into.Kind() != reflect.Slice:
		return fmt.Errorf("%w: a %v cannot be a Go %v", ErrMismatch, class, into.Type())
	case isBytes(into, class):
		into.SetBytes(bytes.Clone(c.Bytes(object)))
	default:
		kind, length := kindOf(class.Component.Get()), c.Length(object)
		into.Set(reflect.MakeSlice(into.Type(), length, length))
		for i := 0; i < length && err == nil; i++ {
			if err = c.Poll(); err == nil {
				err = assign(c, into.Index(i), c.toGo(kind, c.Heap.Load(object.Ref(), heap.ElementOffset(kind, int32(i)), kind)))
			}
		}
	}
	return err
}
