package native

import (
	"reflect"
	"unsafe"

	"github.com/weft-jvm/weft/core"
)

// Primitive lists the Go types of Java's primitives: boolean, byte, char, short, int, long, float and
// double. A [core.Addr] is a long.
type Primitive interface {
	~bool | ~int8 | ~uint16 | ~int16 | ~int32 | ~int64 | ~float32 | ~float64 | core.Addr
}

// Param lists the types in which a native takes its arguments. A *core.Class stands for a
// java.lang.Class, and is nil for null.
type Param interface {
	Primitive | core.Handle | *core.Class
}

// Value lists the types of fields and of the arguments of upcalls.
type Value interface{ Param | core.Ref }

// Result lists the types that a native returns. A string becomes a new java.lang.String.
type Result interface{ Value | string }

// form is how a Go type represents a Java value.
type form uint8

const (
	asBits form = iota // the low bytes of the slot
	asChar
	asHandle
	asClass
	asString
)

// place is where an argument lies in a native's frame.
type place struct {
	slot uint8
	form form
}

// maxParams is the highest arity in arity.go.
const maxParams = 12

// plan is what binding learns about one method, so that a call has nothing left to look up.
type plan struct {
	parts  *Parts
	origin uintptr // of the arena
	params [maxParams]place
	result form
}

// plan compares the function's types with m's descriptor, and returns nil if they disagree.
func (b *Binding) plan(parts *Parts, m *core.Method) *plan {
	p := &plan{parts: parts, origin: uintptr(core.MemoryOf(m).Addr(0))}
	if b.signature == nil {
		return p
	}
	count, slot, agrees := 0, 0, true
	take := func(descriptor string) {
		if count++; count >= b.signature.NumIn() {
			agrees = false
			return
		}
		f, ok := represents(b.signature.In(count), descriptor)
		p.params[count-1], agrees = place{uint8(slot), f}, agrees && ok
		if slot++; core.KindOf(descriptor[0]).IsWide() {
			slot++
		}
	}
	if !m.IsStatic() {
		take("L" + m.Class.Get().Name.Get().String() + ";")
	}
	descriptor := m.Descriptor.Get().String()
	for parameter := range core.Parameters(descriptor) {
		take(parameter)
	}
	resultAgrees := m.Result == core.Void
	if b.signature.NumOut() > 1 {
		p.result, resultAgrees = represents(b.signature.Out(0), core.ResultOf(descriptor))
	}
	if !agrees || !resultAgrees || count != b.signature.NumIn()-1 {
		return nil
	}
	return p
}

// represents reports whether, and how, a Go type can stand for the Java type of a descriptor.
func represents(t reflect.Type, descriptor string) (form, bool) {
	letter := descriptor[0]
	switch t.Kind() {
	case reflect.Bool:
		return asBits, letter == 'Z'
	case reflect.Int8:
		return asBits, letter == 'B'
	case reflect.Uint16:
		return asChar, letter == 'C'
	case reflect.Int16:
		return asBits, letter == 'S'
	case reflect.Int32:
		return asBits, letter == 'I'
	case reflect.Int64, reflect.Uintptr:
		return asBits, letter == 'J'
	case reflect.Float32:
		return asBits, letter == 'F'
	case reflect.Float64:
		return asBits, letter == 'D'
	case reflect.Uint32:
		return asBits, core.KindOf(letter) == core.Reference
	case reflect.Struct:
		return asHandle, core.KindOf(letter) == core.Reference
	case reflect.Pointer:
		return asClass, descriptor == "Ljava/lang/Class;"
	default:
		return asString, descriptor == "Ljava/lang/String;"
	}
}

// as views v as a T. The caller knows from a form that the two agree; slots are little-endian.
func as[T, V any](v *V) *T { return (*T)(unsafe.Pointer(v)) }

// word returns a word whose low bytes are the Go value of parameter i. It is kept small enough to inline.
func (p *plan) word(args []core.Slot, i int) uintptr {
	at := p.params[i]
	slot := &args[at.slot]
	if at.form == asHandle {
		return uintptr(unsafe.Pointer(slot))
	}
	if at.form != asClass || *slot == 0 {
		return uintptr(*slot)
	}
	// Memory.Mirrored, spelt out to stay within the budget.
	return p.origin + uintptr(*(*core.ClassID)(unsafe.Add(nil, p.origin+core.HeapStart+uintptr(*slot)<<core.RefShift+core.MirroredClassOffset)))
}

// result packs what a function returned.
func result[R Result](e Env, f form, r R, err error) (core.Slot, error) {
	if err != nil {
		return 0, err
	}
	if unsafe.Sizeof(r) == unsafe.Sizeof("") {
		ref, err := e.Loader.NewString(e.Thread, *as[string](&r))
		return core.RefSlot(ref), err
	}
	return pack(f, r), nil
}

// pack turns any value but a string into a slot. The size is a constant in each instantiation.
func pack[V Result](f form, v V) core.Slot {
	switch size := unsafe.Sizeof(v); {
	case size == 1: // a bool is 0 or 1, so it extends as a byte does
		return core.IntSlot(int32(*as[int8](&v)))
	case size == 2 && f == asChar:
		return core.Slot(*as[uint16](&v))
	case size == 2:
		return core.IntSlot(int32(*as[int16](&v)))
	case size == 4:
		return core.Slot(*as[uint32](&v))
	case f == asHandle:
		return as[core.Handle](&v).Slot()
	case f == asClass:
		return core.RefSlot(MirrorOf(*as[*core.Class](&v)))
	default:
		return *as[core.Slot](&v)
	}
}

// unpack is the inverse of pack. A reference that becomes a handle takes one of the thread's.
func unpack[V Value](e Env, f form, slot core.Slot) V {
	switch f {
	case asHandle:
		handle := e.NewHandle(slot.Ref())
		return *as[V](&handle)
	case asClass:
		class := e.mirrored(slot.Ref())
		return *as[V](&class)
	default:
		return *as[V](&slot)
	}
}

// formOf returns the form of V.
func formOf[V Value]() form {
	f, _ := represents(reflect.TypeFor[V](), "V")
	return f
}

// MirrorOf returns the java.lang.Class of c, or null for nil.
func MirrorOf(c *core.Class) core.Ref {
	if c == nil {
		return core.Null
	}
	return core.MemoryOf(c).Root(c.Mirror)
}

func (p *Parts) mirrored(mirror core.Ref) *core.Class {
	if mirror == core.Null {
		return nil
	}
	return p.Arena.Mirrored(mirror)
}
