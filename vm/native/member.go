package native

import (
	"fmt"
	"reflect"

	"go.uber.org/atomic"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/jmm"
	"github.com/weft-jvm/weft/loader"
)

// The values of this file find a member of a JDK class by name when they are first used, and
// remember it. Each therefore belongs to one VM: keep it in the state of an area, never in a global.

// Field is an instance field whose value Go sees as a V. Its accesses are as ordered as the field's
// declaration asks, and never allocate in the Java heap, poll or block.
type Field[V Value] struct {
	class, name string
	form        form
	record      atomic.Pointer[core.Field]
}

// FieldOf names an instance field by the class that declares it.
func FieldOf[V Value](class, name string) *Field[V] {
	return &Field[V]{class: class, name: name, form: formOf[V]()}
}

// Get reads the field of an object other than null.
func (f *Field[V]) Get(e Env, object core.Handle) V { return f.GetIn(e, object.Ref()) }

// Set writes the field of an object other than null.
func (f *Field[V]) Set(e Env, object core.Handle, value V) { f.SetIn(e, object.Ref(), value) }

// GetIn is Get for a reference that has just been read.
func (f *Field[V]) GetIn(e Env, object core.Ref) V {
	return load[V](e, object, f.in(e, object), f.form)
}

// SetIn is Set for a reference that has just been read.
func (f *Field[V]) SetIn(e Env, object core.Ref, value V) {
	store(e, object, f.in(e, object), pack(f.form, value))
}

// Record returns the field, given an object that has it.
func (f *Field[V]) Record(e Env, object core.Handle) *core.Field { return f.in(e, object.Ref()) }

// Exists reports whether this JDK has the field. c is the class that would declare it, or a subclass.
func (f *Field[V]) Exists(c *core.Class) bool { return f.record.Load() != nil || f.find(c) != nil }

func (f *Field[V]) in(e Env, object core.Ref) *core.Field {
	if record := f.record.Load(); record != nil {
		return record
	}
	return f.remember(e, f.mustFind(e.Arena.ClassOf(object)))
}

func (f *Field[V]) remember(e Env, record *core.Field) *core.Field {
	f.record.Store(record)
	e.Arena.OnRewind(func() { f.record.Store(nil) })
	return record
}

func (f *Field[V]) mustFind(c *core.Class) *core.Field {
	record := f.find(c)
	if record == nil {
		panic(fmt.Sprintf("this JDK has no field %s.%s that fits %v", f.class, f.name, reflect.TypeFor[V]()))
	}
	return record
}

// find starts from the declaring class, since a subclass may have a field of the same name.
func (f *Field[V]) find(c *core.Class) *core.Field {
	for c != nil && c.Name.Get().String() != f.class {
		c = c.Super.Get()
	}
	if c == nil {
		return nil
	}
	record := loader.FindField(c, f.name)
	if record == nil {
		return nil
	}
	if _, ok := represents(reflect.TypeFor[V](), record.Descriptor.Get().String()); !ok {
		return nil
	}
	return record
}

// Static is a static field whose value Go sees as a V. Using it initialises its class.
type Static[V Value] struct{ field Field[V] }

// StaticOf names a static field of a class of the boot loader.
func StaticOf[V Value](class, name string) *Static[V] {
	return &Static[V]{Field[V]{class: class, name: name, form: formOf[V]()}}
}

// Get reads the field.
func (s *Static[V]) Get(e Env) (value V, err error) {
	record, err := s.resolve(e)
	if err == nil {
		value = load[V](e, MirrorOf(record.Class.Get()), record, s.field.form)
	}
	return value, err
}

// Set writes the field, even a final one. Pass a reference as a handle.
func (s *Static[V]) Set(e Env, value V) error {
	record, err := s.resolve(e)
	if err == nil {
		store(e, MirrorOf(record.Class.Get()), record, pack(s.field.form, value))
	}
	return err
}

func (s *Static[V]) resolve(e Env) (*core.Field, error) {
	if record := s.field.record.Load(); record != nil && record.Class.Get().IsInitialized() {
		return record, nil
	}
	c, err := e.Class(s.field.class)
	if err != nil {
		return nil, err
	}
	if record := s.field.find(c); record != nil {
		return s.field.remember(e, record), nil
	}
	return nil, core.NoSuchFieldError.Errorf("%s.%s", s.field.class, s.field.name)
}

func load[V Value](e Env, base core.Ref, f *core.Field, as form) V {
	return unpack[V](e, as, jmm.Load(e.Heap, base, int64(f.Offset), f.Kind, jmm.FieldMode(f)))
}

func store(e Env, base core.Ref, f *core.Field, value core.Slot) {
	jmm.Store(e.Heap, base, int64(f.Offset), f.Kind, jmm.FieldMode(f), value)
}

// Argument is an argument of an upcall. A reference in it follows its object until the call is made.
type Argument struct {
	object core.Handle
	bits   core.Slot
}

// Arg wraps one argument; a long or double is one too.
func Arg[V Param](value V) Argument {
	switch f := formOf[V](); f {
	case asHandle:
		return Argument{object: *as[core.Handle](&value)}
	case asClass:
		if c := *as[*core.Class](&value); c != nil {
			return Argument{object: core.MemoryOf(c).Handle(c.Mirror)}
		}
		return Argument{}
	default:
		return Argument{bits: pack(f, value)}
	}
}

// Method is a method or constructor of a class of the boot loader. Using it initialises its class.
type Method struct {
	class, name, descriptor string
	record                  atomic.Pointer[core.Method]
}

// MethodOf names a method.
func MethodOf(class, name, descriptor string) *Method {
	return &Method{class: class, name: name, descriptor: descriptor}
}

// Resolve returns the method's record, or throws NoSuchMethodError.
func (m *Method) Resolve(e Env) (*core.Method, error) {
	if record := m.record.Load(); record != nil && record.Class.Get().IsInitialized() {
		return record, nil
	}
	c, err := e.Class(m.class)
	if err != nil {
		return nil, err
	}
	record := loader.FindMethod(c, m.name, m.descriptor)
	if record == nil {
		return nil, core.NoSuchMethodError.Errorf("%s.%s%s", m.class, m.name, m.descriptor)
	}
	m.record.Store(record)
	e.Arena.OnRewind(func() { m.record.Store(nil) })
	return record, nil
}

// Call runs the method. An instance method takes its receiver first, and is dispatched on it.
func (m *Method) Call(e Env, args ...Argument) (core.Slot, error) {
	record, err := m.Resolve(e)
	if err != nil {
		return 0, err
	}
	if !record.IsStatic() {
		if args[0].object.IsNull() {
			return 0, core.NullPointerException.New()
		}
		record = e.ClassOf(args[0].object).Select(record)
	}
	return e.Invoke(record, args...)
}

// CallObject is [Method.Call] for a method that returns a reference.
func (m *Method) CallObject(e Env, args ...Argument) (core.Handle, error) {
	result, err := m.Call(e, args...)
	return e.Hold(result.Ref(), err)
}

// New allocates an instance and runs m, a constructor, on it.
func (m *Method) New(e Env, args ...Argument) (core.Handle, error) {
	record, err := m.Resolve(e)
	if err != nil {
		return core.Handle{}, err
	}
	object, err := e.Hold(e.Heap.NewObject(e.Thread, record.Class.Get()))
	if err == nil {
		_, err = e.Invoke(record, append([]Argument{{object: object}}, args...)...)
	}
	return object, err
}

// Invoke runs exactly the given method, with no dispatch and no class initialisation.
func (e Env) Invoke(m *core.Method, args ...Argument) (core.Slot, error) {
	var few [4]core.Slot
	return e.Machine.Invoke(e.Thread, m, AppendSlots(few[:0], m, args)...)
}

// AppendSlots lays out the arguments of a call. Like a [core.Ref], they die at the next safepoint.
func AppendSlots(slots []core.Slot, m *core.Method, args []Argument) []core.Slot {
	for _, kind := range m.Args.All() {
		var slot core.Slot
		if kind != core.Void {
			slot, args = args[0].bits|args[0].object.Slot(), args[1:]
		}
		slots = append(slots, slot)
	}
	if len(args) != 0 {
		panic("too many arguments for " + m.String())
	}
	return slots
}
