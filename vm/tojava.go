package vm

import (
	"errors"
	"fmt"
	"math"
	"reflect"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
)

// ErrMismatch is in the error of a value that cannot become the type that is wanted, in Java or in Go.
var ErrMismatch = errors.New("mismatch")

// operand is a Java value. A reference in it follows its object.
type operand struct {
	bits   core.Slot
	object core.Handle
}

func (o operand) slot() core.Slot { return o.bits | o.object.Slot() }

// cost ranks the ways in which a Go value can become a Java one, much as Java ranks its own conversions. Widening
// a number costs one for each step.
type cost int

const (
	exact     cost = 0
	upcast    cost = 1
	boxing    cost = 10
	narrowing cost = 100
	gathering cost = 10_000
	unfit     cost = 1 << 30
)

func kindOf(class *core.Class) core.Kind {
	if class.Shape == core.ShapePrimitive {
		return class.Element
	}
	return core.Reference
}

// naturalKinds is what each kind of Go value is in Java.
var naturalKinds = [reflect.UnsafePointer + 1]core.Kind{
	reflect.Bool: core.Boolean, reflect.Int8: core.Byte, reflect.Uint8: core.Byte, reflect.Int16: core.Short, reflect.Uint16: core.Char,
	reflect.Int: core.Int, reflect.Int32: core.Int, reflect.Int64: core.Long, reflect.Uint: core.Long, reflect.Uint32: core.Long,
	reflect.Uint64: core.Long, reflect.Float32: core.Float, reflect.Float64: core.Double,
}

// naturalKind gives Void for what is no number or boolean.
func naturalKind(v reflect.Value) core.Kind {
	if v.Kind() == reflect.Int && v.Int() != int64(int32(v.Int())) {
		return core.Long
	}
	return naturalKinds[v.Kind()]
}

var (
	widths = [core.KindCount]cost{core.Byte: 1, core.Short: 2, core.Char: 2, core.Int: 3, core.Long: 4, core.Float: 5, core.Double: 6}
	ranges = [core.KindCount][2]int64{
		core.Byte: {math.MinInt8, math.MaxInt8}, core.Short: {math.MinInt16, math.MaxInt16}, core.Char: {0, math.MaxUint16},
		core.Int: {math.MinInt32, math.MaxInt32}, core.Long: {math.MinInt64, math.MaxInt64},
	}
)

// primitive converts a number or a boolean. An integer must keep its value, except that a Go byte keeps its bits.
func primitive(v reflect.Value, to core.Kind) (core.Slot, cost) {
	from := naturalKind(v)
	price := widths[to] - widths[from]
	if price <= 0 && from != to || to == core.Char && from != to {
		price = narrowing - price
	}
	var whole int64
	switch {
	case from == core.Void || to == core.Void || (from == core.Boolean) != (to == core.Boolean):
		return 0, unfit
	case from == core.Boolean:
		return core.BoolSlot(v.Bool()), exact
	case v.CanInt():
		whole = v.Int()
	case v.CanUint() && from == core.Byte && to == core.Byte:
		whole = int64(int8(v.Uint()))
	case v.CanUint() && v.Uint() <= math.MaxInt64:
		whole = int64(v.Uint())
	case v.CanFloat() && to == core.Float:
		return core.FloatSlot(float32(v.Float())), price
	case v.CanFloat() && to == core.Double:
		return core.DoubleSlot(v.Float()), price
	default:
		return 0, unfit
	}
	switch {
	case to == core.Float:
		return core.FloatSlot(float32(whole)), price
	case to == core.Double:
		return core.DoubleSlot(float64(whole)), price
	case whole < ranges[to][0] || whole > ranges[to][1]:
		return 0, unfit
	case to == core.Long:
		return core.LongSlot(whole), price
	default:
		return core.IntSlot(int32(whole)), price
	}
}

// plainPrimitive is [primitive] for the commonest cases, without reflection.
func plainPrimitive(value any, to core.Kind) (_ core.Slot, done bool) {
	switch v := value.(type) {
	case int:
		if to == core.Long {
			return core.LongSlot(int64(v)), true
		}
		return core.IntSlot(int32(v)), to == core.Int && v == int(int32(v))
	case int32:
		return core.IntSlot(v), to == core.Int
	case int64:
		return core.LongSlot(v), to == core.Long
	case float64:
		return core.DoubleSlot(v), to == core.Double
	default:
		return 0, false
	}
}

// unwrap looks into an interface, and reports whether the value is then null.
func unwrap(v reflect.Value) (_ reflect.Value, isNull bool) {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	return v, !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil()
}

// objectIn returns nil for any value but an *Object or a *Class.
func objectIn(v reflect.Value) *Object {
	if v.Kind() != reflect.Pointer {
		return nil
	}
	if class, isClass := v.Interface().(*Class); isClass {
		return class.mirror
	}
	o, _ := v.Interface().(*Object)
	return o
}

// classFor returns the class of the object that a value becomes where an instance of to is wanted. It gives nil if
// there is none, and need not give a subtype of to.
func (c *caller) classFor(v reflect.Value, to *core.Class) (*core.Class, error) {
	switch o := objectIn(v); {
	case o != nil:
		held, err := c.hold(o)
		if err != nil {
			return nil, err
		}
		return c.ClassOf(held), nil
	case v.Kind() == reflect.String:
		return c.Loader.Known.String, nil
	case naturalKind(v) != core.Void && to.Boxed != core.Void:
		return to, nil
	case naturalKind(v) != core.Void:
		return c.Loader.BoxClass(c.Thread, naturalKind(v))
	case v.Kind() != reflect.Slice:
		return nil, nil
	case to.IsArray():
		return to, nil
	case naturalKinds[v.Type().Elem().Kind()] != core.Void:
		return c.Loader.PrimitiveArray(naturalKinds[v.Type().Elem().Kind()]), nil
	case v.Type().Elem().Kind() == reflect.String:
		return c.Loader.ArrayOf(c.Thread, c.Loader.Known.String)
	default:
		return c.Loader.ArrayOf(c.Thread, c.Loader.Known.Object)
	}
}

// fit says what converting a value would cost.
func (c *caller) fit(v reflect.Value, to *core.Class, depth int) cost {
	v, isNull := unwrap(v)
	if to.Shape == core.ShapePrimitive {
		_, price := primitive(v, to.Element)
		return price
	} else if isNull {
		return upcast
	}
	defer c.ReleaseHandles(c.HandleMark())
	class, err := c.classFor(v, to)
	if err != nil {
		return upcast // converting it will say what is wrong
	} else if class == nil || !class.IsSubtypeOf(to) || depth < 0 {
		return unfit
	}
	price := exact
	switch {
	case naturalKind(v) != core.Void:
		_, price = primitive(v, class.Boxed)
		price += boxing
	case v.Kind() == reflect.Slice && !isBytes(v, class):
		if v.Len() == 0 && naturalKinds[v.Type().Elem().Kind()] != core.Void {
			price = c.fit(reflect.Zero(v.Type().Elem()), class.Component.Get(), depth-1)
		} else if v.Len() == 0 && class.Shape == core.ShapePrimitiveArray {
			price = narrowing
		}
		for i := 0; i < v.Len() && price < unfit; i++ {
			price = max(price, c.fit(v.Index(i), class.Component.Get(), depth-1))
		}
	}
	if class != to {
		price += upcast
	}
	return min(price, unfit)
}

// maxNesting is the most dimensions that a Java array has. It also ends a slice that holds itself.
const maxNesting = 255

func isBytes(v reflect.Value, array *core.Class) bool {
	return v.Type().Elem().Kind() == reflect.Uint8 && array.Shape == core.ShapePrimitiveArray && array.Element == core.Byte
}

func (c *caller) toJava(value any, to *core.Class) (operand, error) {
	return c.convert(reflect.ValueOf(value), to, maxNesting)
}

func (c *caller) convert(v reflect.Value, to *core.Class, depth int) (o operand, err error) {
	v, isNull := unwrap(v)
	if to.Shape == core.ShapePrimitive {
		if bits, price := primitive(v, to.Element); price != unfit {
			return operand{bits: bits}, nil
		}
		return o, mismatch(v, to)
	} else if isNull {
		return o, nil
	}
	class, err := c.classFor(v, to)
	switch {
	case err != nil:
	case class != nil && objectIn(v) != nil && !class.IsSubtypeOf(to):
		err = fmt.Errorf("%w: a %v is no %v", ErrMismatch, class, to)
	case class == nil || !class.IsSubtypeOf(to) || depth < 0:
		err = mismatch(v, to)
	case objectIn(v) != nil:
		o.object, err = c.hold(objectIn(v))
	case v.Kind() == reflect.String:
		o.object, err = c.NewString(v.String())
	case v.Kind() == reflect.Slice:
		o.object, err = c.newArray(v, class, depth)
	default:
		bits, price := primitive(v, class.Boxed)
		if price == unfit {
			return o, mismatch(v, to)
		}
		o.object, err = c.Hold(c.Loader.Box(c.Thread, class.Boxed, bits))
	}
	return o, err
}

func mismatch(v reflect.Value, to *core.Class) error {
	switch {
	case !v.IsValid():
		return fmt.Errorf("%w: nil cannot be a Java %v", ErrMismatch, to)
	case naturalKind(v) != core.Void:
		return fmt.Errorf("%w: the %v %v cannot be a Java %v", ErrMismatch, v.Type(), v, to)
	default:
		return fmt.Errorf("%w: a %v cannot be a Java %v", ErrMismatch, v.Type(), to)
	}
}

func (c *caller) newArray(v reflect.Value, class *core.Class, depth int) (core.Handle, error) {
	array, err := c.Hold(c.Heap.NewArray(c.Thread, class, int32(min(v.Len(), math.MaxInt32))))
	if err == nil && isBytes(v, class) {
		copy(c.Bytes(array), v.Bytes())
		return array, nil
	}
	component := class.Component.Get()
	for kind, i := kindOf(component), 0; i < v.Len() && err == nil; i++ {
		mark := c.HandleMark()
		var element operand
		if element, err = c.convert(v.Index(i), component, depth-1); err == nil {
			c.Heap.Store(array.Ref(), heap.ElementOffset(kind, int32(i)), kind, element.slot())
		}
		c.ReleaseHandles(mark)
	}
	return array, err
}
