package classes

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/loader/classfile"
	"github.com/weft-jvm/weft/vm/native"
)

func bindArray(c *native.Class) {
	native.Func1(c, "getLength", func(e native.Env, array core.Handle) (int32, error) {
		if _, err := arrayClassOf(e, array.Ref()); err != nil {
			return 0, err
		}
		return e.Arena.Length(array.Ref()), nil
	})
	native.Func2(c, "newArray", newArray)
	native.Func2(c, "multiNewArray", newMultiArray)
	native.Func2(c, "get", func(e native.Env, array core.Handle, index int32) (core.Ref, error) {
		class, at, err := locate(e, array.Ref(), index)
		if err != nil {
			return core.Null, err
		}
		return box(e, class.Element, e.Heap.Load(array.Ref(), at, class.Element))
	})
	native.Proc3(c, "set", setElement)
	for kind := core.Boolean; kind <= core.Long; kind++ {
		bindPrimitiveElements(c, kind)
	}
}

func bindPrimitiveElements(c *native.Class, kind core.Kind) {
	name := strings.ToUpper(kind.String()[:1]) + kind.String()[1:]
	c.Raw(fmt.Sprintf("get%s(Ljava/lang/Object;I)%c", name, kind.Letter()), func(e native.Env, args []core.Slot) (core.Slot, error) {
		element, at, err := locatePrimitive(e, args[0].Ref(), args[1].Int())
		if err != nil {
			return 0, err
		}
		return widen(e.Heap.Load(args[0].Ref(), at, element), element, kind)
	})
	c.Raw(fmt.Sprintf("set%s(Ljava/lang/Object;I%c)V", name, kind.Letter()), func(e native.Env, args []core.Slot) (core.Slot, error) {
		element, at, err := locatePrimitive(e, args[0].Ref(), args[1].Int())
		if err != nil {
			return 0, err
		}
		value, err := widen(args[2], kind, element)
		if err == nil {
			e.Heap.Store(args[0].Ref(), at, element, value)
		}
		return 0, err
	})
}

func arrayClassOf(e native.Env, array core.Ref) (*core.Class, error) {
	if array == core.Null {
		return nil, core.NullPointerException.New()
	}
	if class := e.Arena.ClassOf(array); class.IsArray() {
		return class, nil
	}
	return nil, core.IllegalArgumentException.Errorf("Argument is not an array")
}

// locate returns the class of an array and the offset of one of its elements.
func locate(e native.Env, array core.Ref, index int32) (class *core.Class, offset int64, err error) {
	if class, err = arrayClassOf(e, array); err != nil {
		return nil, 0, err
	}
	if index < 0 || index >= e.Arena.Length(array) {
		return nil, 0, core.ArrayIndexOutOfBoundsException.New()
	}
	return class, heap.ElementOffset(class.Element, index), nil
}

func locatePrimitive(e native.Env, array core.Ref, index int32) (element core.Kind, offset int64, err error) {
	if array != core.Null && e.Arena.ClassOf(array).Shape == core.ShapeRefArray {
		return 0, 0, core.IllegalArgumentException.Errorf("Argument is not an array of primitive type")
	}
	class, offset, err := locate(e, array, index)
	if err != nil {
		return 0, 0, err
	}
	return class.Element, offset, nil
}

func setElement(e native.Env, array core.Handle, index int32, object core.Handle) error {
	class, at, err := locate(e, array.Ref(), index)
	if err != nil {
		return err
	}
	value, err := convert(e, object.Ref(), class.Component.Get())
	switch {
	case err == nil:
		e.Heap.Store(array.Ref(), at, class.Element, value)
	case class.Element == core.Reference:
		return core.IllegalArgumentException.Errorf("array element type mismatch")
	}
	return err
}

func newArray(e native.Env, element *core.Class, length int32) (core.Handle, error) {
	switch {
	case element == nil:
		return core.Handle{}, core.NullPointerException.New()
	case length < 0:
		return core.Handle{}, core.NegativeArraySizeException.Errorf("%d", length)
	default:
		return e.NewArray(element, int(length))
	}
}

func newMultiArray(e native.Env, class *core.Class, dimensions core.Handle) (array core.Ref, err error) {
	if class == nil || dimensions.IsNull() {
		return core.Null, core.NullPointerException.New()
	}
	lengths := slices.Clone(heap.Elements[int32](e.Heap, dimensions.Ref()))
	if len(lengths) == 0 || len(lengths) > classfile.MaxDimensions {
		return core.Null, core.IllegalArgumentException.New()
	}
	for range lengths {
		if class, err = e.Loader.ArrayOf(e.Thread, class); err != nil {
			return core.Null, err
		}
	}
	return e.Machine.NewMultiArray(e.Thread, class, lengths)
}
