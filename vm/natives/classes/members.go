package classes

import (
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/vm/native"
)

const (
	fieldClass        = "java/lang/reflect/Field"
	executableClass   = "java/lang/reflect/Executable"
	methodClass       = "java/lang/reflect/Method"
	constructorClass  = "java/lang/reflect/Constructor"
	parameterClass    = "java/lang/reflect/Parameter"
	componentClass    = "java/lang/reflect/RecordComponent"
	constantPoolClass = "jdk/internal/reflect/ConstantPool"
)

// Reflection converts between the records of members and their objects in java.lang.reflect.
type Reflection struct {
	field, method, constructor, component *memberLayout

	trustedFinal   *native.Field[bool]
	poolClass      *native.Field[core.Handle]
	newParameter   *native.Method
	newTargetError *native.Method
}

// memberLayout names the fields of one class of java.lang.reflect. No class has them all.
type memberLayout struct {
	class           string
	owner           *native.Field[*core.Class]
	slot, modifiers *native.Field[int32]

	name, signature, fieldType, returnType, parameterTypes, exceptionTypes, accessor *native.Field[core.Handle]
	annotations, parameterAnnotations, typeAnnotations, annotationDefault            *native.Field[core.Handle]
}

func newMemberLayout(class string) *memberLayout {
	object := func(name string) *native.Field[core.Handle] { return native.FieldOf[core.Handle](class, name) }
	return &memberLayout{
		class: class, owner: native.FieldOf[*core.Class](class, "clazz"),
		slot: native.FieldOf[int32](class, "slot"), modifiers: native.FieldOf[int32](class, "modifiers"),
		name: object("name"), signature: object("signature"), fieldType: object("type"), returnType: object("returnType"),
		parameterTypes: object("parameterTypes"), exceptionTypes: object("exceptionTypes"), accessor: object("accessor"),
		annotations: object("annotations"), parameterAnnotations: object("parameterAnnotations"),
		typeAnnotations: object("typeAnnotations"), annotationDefault: object("annotationDefault"),
	}
}

func newReflection() *Reflection {
	return &Reflection{
		field: newMemberLayout(fieldClass), method: newMemberLayout(methodClass),
		constructor: newMemberLayout(constructorClass), component: newMemberLayout(componentClass),
		trustedFinal:   native.FieldOf[bool](fieldClass, "trustedFinal"),
		poolClass:      native.FieldOf[core.Handle](constantPoolClass, "constantPoolOop"),
		newParameter:   native.MethodOf(parameterClass, core.ConstructorName, "(Ljava/lang/String;ILjava/lang/reflect/Executable;I)V"),
		newTargetError: native.MethodOf("java/lang/reflect/InvocationTargetException", core.ConstructorName, "(Ljava/lang/Throwable;)V"),
	}
}

// Field returns the record of a java.lang.reflect.Field, or nil for any other object.
func (r *Reflection) Field(e native.Env, object core.Handle) *core.Field {
	if e.ClassOf(object).Name.Get().String() != fieldClass {
		return nil
	}
	return &r.field.owner.Get(e, object).Fields.All()[r.field.slot.Get(e, object)]
}

// Method returns the record of a java.lang.reflect.Method or Constructor.
func (r *Reflection) Method(e native.Env, object core.Handle) *core.Method {
	if e.ClassOf(object).Name.Get().String() == constructorClass {
		return r.constructor.method(e, object)
	}
	return r.method.method(e, object)
}

func (l *memberLayout) method(e native.Env, object core.Handle) *core.Method {
	return &l.owner.Get(e, object).Methods.All()[l.slot.Get(e, object)]
}

func (r *Reflection) bindMembers(c *native.Class) {
	native.Func2(c, "getDeclaredFields0", func(e native.Env, this *core.Class, publicOnly bool) (core.Handle, error) {
		return declared(e, this, fieldClass, this.Fields.All(), r.NewField, func(f *core.Field) bool {
			return !f.Is(core.Injected) && (!publicOnly || f.Access.Has(core.AccPublic))
		})
	})
	executables := func(name, class string, constructors bool) {
		native.Func2(c, name, func(e native.Env, this *core.Class, publicOnly bool) (core.Handle, error) {
			return declared(e, this, class, this.Methods.All(), r.NewExecutable, func(m *core.Method) bool {
				return loader.IsConstructor(m) == constructors && m.Name.Get().String() != core.InitializerName &&
					(!publicOnly || m.Access.Has(core.AccPublic))
			})
		})
	}
	executables("getDeclaredMethods0", methodClass, false)
	executables("getDeclaredConstructors0", constructorClass, true)
	native.Func1(c, "getRecordComponents0", func(e native.Env, this *core.Class) (core.Handle, error) {
		if loader.ClassAttribute(this, "Record") == nil {
			return core.Handle{}, nil
		}
		latest := this.Latest()
		return newArrayOf(e, componentClass, loader.RecordComponents(latest), func(e native.Env, component loader.RecordComponent) (core.Handle, error) {
			return r.newComponent(e, latest, component)
		})
	})
	native.Func1(c, "getConstantPool", r.newConstantPool)
}

// declared links a class, and makes an array with the objects of those of its members that are wanted.
func declared[M any](e native.Env, owner *core.Class, class string, members []M,
	make func(native.Env, *M) (core.Handle, error), wanted func(*M) bool) (core.Handle, error) {
	if err := e.Loader.Link(e.Thread, owner); err != nil {
		return core.Handle{}, err
	}
	var chosen []*M
	for i := range members {
		if wanted(&members[i]) {
			chosen = append(chosen, &members[i])
		}
	}
	return newArrayOf(e, class, chosen, make)
}

// draft is a reflection object whose fields are being filled in. After a failure its steps do nothing.
type draft struct {
	e          native.Env
	layout     *memberLayout
	owner      *core.Class // or the edition that has the attributes
	attributes core.Offset
	object     core.Handle
	err        error
}

// newDraft sets what all reflection objects have.
func newDraft(e native.Env, layout *memberLayout, owner *core.Class, attributes core.Offset) draft {
	d := draft{e: e, layout: layout, owner: owner, attributes: attributes}
	if d.object, d.err = e.NewObject(layout.class); d.err == nil {
		layout.owner.Set(e, d.object, owner.Declared())
	}
	d.set(layout.signature, func() (core.Handle, error) { return signatureIn(e, owner, attributes) })
	d.setBytes(layout.annotations, annotations)
	return d
}

func (d *draft) set(field *native.Field[core.Handle], make func() (core.Handle, error)) {
	if d.err != nil {
		return
	}
	var value core.Handle
	if value, d.err = make(); d.err == nil {
		field.Set(d.e, d.object, value)
	}
}

func (d *draft) setSlot(slot int32, access core.Access) {
	if d.err == nil {
		d.layout.slot.Set(d.e, d.object, slot)
		d.layout.modifiers.Set(d.e, d.object, int32(access))
	}
}

func (d *draft) setName(name *core.Symbol) {
	d.set(d.layout.name, func() (core.Handle, error) { return d.e.Loader.InternText(d.e.Thread, name.String()) })
}

func (d *draft) setBytes(field *native.Field[core.Handle], attribute string) {
	d.set(field, func() (core.Handle, error) { return bytesIn(d.e, d.owner, d.attributes, attribute) })
}

func (d *draft) setType(field *native.Field[core.Handle], descriptor string) {
	d.set(field, func() (core.Handle, error) { return d.typeOf(descriptor) })
}

func (d *draft) typeOf(descriptor string) (core.Handle, error) {
	c, err := d.e.Loader.TypeOf(d.e.Thread, d.owner, descriptor)
	return d.e.Mirror(c), err
}

// indexOf returns the position of a record in the array that holds it.
func indexOf[T any](record *T, array *core.Array[T]) int32 {
	return int32(int(core.OffsetOf(record)-array.Start) / core.SizeOf[T]())
}

// latestAttributes finds those of a field in the newest edition of its class.
func latestAttributes(f *core.Field) (*core.Class, core.Offset) {
	source := f.Class.Get().Latest()
	return source, source.Fields.All()[indexOf(f, &f.Class.Get().Fields)].Attributes
}

func latest(m *core.Method) *core.Method { return loader.Counterpart(m, m.Class.Get().Latest()) }

// NewField makes the java.lang.reflect.Field of a record.
func (r *Reflection) NewField(e native.Env, f *core.Field) (core.Handle, error) {
	source, attributes := latestAttributes(f)
	d := newDraft(e, r.field, source, attributes)
	d.setSlot(indexOf(f, &f.Class.Get().Fields), f.Access)
	d.setName(f.Name.Get())
	d.setType(r.field.fieldType, f.Descriptor.Get().String())
	if d.err == nil {
		r.trustedFinal.Set(e, d.object, loader.IsTrustedFinal(f))
	}
	return d.object, d.err
}

// NewExecutable makes the java.lang.reflect.Method or Constructor of a record.
func (r *Reflection) NewExecutable(e native.Env, m *core.Method) (core.Handle, error) {
	layout, descriptor := r.method, m.Descriptor.Get().String()
	if loader.IsConstructor(m) {
		layout = r.constructor
	}
	slot, m := indexOf(m, &m.Class.Get().Methods), latest(m)
	d := newDraft(e, layout, m.Source(), m.Attributes)
	d.setSlot(slot, m.Access)
	d.setBytes(layout.parameterAnnotations, parameterAnnotations)
	d.set(layout.parameterTypes, func() (core.Handle, error) {
		parameters := slices.Collect(core.Parameters(descriptor))
		return e.NewArrayOf(e.Loader.Known.Class, len(parameters), func(i int) (core.Handle, error) { return d.typeOf(parameters[i]) })
	})
	if layout == r.method {
		d.setName(m.Name.Get())
		d.setType(layout.returnType, core.ResultOf(descriptor))
		d.setBytes(layout.annotationDefault, "AnnotationDefault")
	}
	d.set(layout.exceptionTypes, func() (core.Handle, error) {
		attribute := loader.Attribute(d.owner, m.Attributes, "Exceptions")
		thrown := attribute.Indices()
		return e.NewArrayOf(e.Loader.Known.Class, len(thrown), func(i int) (core.Handle, error) {
			c, err := e.Loader.ResolveClass(e.Thread, d.owner, thrown[i])
			return e.Mirror(c), err
		})
	})
	return d.object, d.err
}

func (r *Reflection) newComponent(e native.Env, owner *core.Class, component loader.RecordComponent) (core.Handle, error) {
	d := newDraft(e, r.component, owner, component.Attributes)
	d.setName(component.Name)
	d.setType(r.component.fieldType, component.Descriptor.String())
	d.setBytes(r.component.typeAnnotations, typeAnnotations)
	if accessor := loader.FindMethod(owner.Declared(), component.Name.String(), "()"+component.Descriptor.String()); accessor != nil {
		d.set(r.component.accessor, func() (core.Handle, error) { return r.NewExecutable(e, accessor) })
	}
	return d.object, d.err
}

func (r *Reflection) bindField(c *native.Class) {
	native.Func1(c, "getTypeAnnotationBytes0", func(e native.Env, this core.Handle) (core.Handle, error) {
		source, attributes := latestAttributes(r.Field(e, this))
		return bytesIn(e, source, attributes, typeAnnotations)
	})
}

func (r *Reflection) bindExecutable(c *native.Class) {
	native.Func1(c, "getTypeAnnotationBytes0", func(e native.Env, this core.Handle) (core.Handle, error) {
		m := latest(r.Method(e, this))
		return bytesIn(e, m.Source(), m.Attributes, typeAnnotations)
	})
	native.Func1(c, "getParameters0", r.parameters)
}

func (r *Reflection) parameters(e native.Env, this core.Handle) (core.Handle, error) {
	m := latest(r.Method(e, this))
	owner := m.Source()
	attribute := loader.Attribute(owner, m.Attributes, "MethodParameters")
	if attribute == nil {
		return core.Handle{}, nil
	}
	class, err := e.Class(parameterClass)
	if err != nil {
		return core.Handle{}, err
	}
	return e.NewArrayOf(class, attribute.U1(), func(i int) (core.Handle, error) {
		index, flags := attribute.Index(), int32(attribute.U2())
		if index != 0 {
			if _, err := checkEntry(e, owner, int32(index), core.TagUtf8); err != nil {
				return core.Handle{}, err
			}
		}
		name, err := stringAt(e, owner, index)
		if err != nil {
			return core.Handle{}, err
		}
		return r.newParameter.New(e, native.Arg(name), native.Arg(flags), native.Arg(this), native.Arg(int32(i)))
	})
}
