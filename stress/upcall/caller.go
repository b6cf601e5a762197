// Package upcall lets a harness that is written in Go use the classes of an application: it finds them by
// name, reads their annotations, calls their methods, and runs threads. No harness needs a class file.
package upcall

import (
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/vm/native"
)

// ErrNoClass says that the class path lacks a class.
var ErrNoClass = errors.New("it is not on the class path")

// Load finds a class by the name that Java source or Class.getName gives it, and does not initialise it.
func Load(e native.Env, name string) (*core.Class, error) {
	system, err := native.MethodOf("java/lang/ClassLoader", "getSystemClassLoader", "()Ljava/lang/ClassLoader;").Call(e)
	if err != nil {
		return nil, err
	}
	from := e.Loader.LoaderOf(system.Ref())
	for internal := strings.ReplaceAll(name, ".", "/"); ; {
		class, err := e.Loader.Load(e.Thread, from, internal)
		if class != nil {
			return class, e.Loader.Link(e.Thread, class)
		}
		if err != nil {
			thrown, err := Catch(e, err)
			if err != nil {
				return nil, err
			}
			if e.ClassOf(thrown).String() != "java.lang.ClassNotFoundException" {
				return nil, e.Throw(thrown)
			}
		}
		last := strings.LastIndexByte(internal, '/')
		if last < 0 {
			return nil, fmt.Errorf("cannot find the class %s: %w", name, ErrNoClass)
		}
		internal = internal[:last] + "$" + internal[last+1:]
	}
}

// Catch returns the object of a Java exception, or else the error.
func Catch(e native.Env, err error) (core.Handle, error) {
	if !core.IsJavaException(err) {
		return core.Handle{}, err
	}
	return e.Machine.Throwable(e.Thread, err)
}

// NameOf returns a method's name as a string that outlives the VM.
func NameOf(m *core.Method) string { return strings.Clone(m.Name.Get().String()) }

// Supertypes yields a class, then its superclasses, then their interfaces.
func Supertypes(c *core.Class) iter.Seq[*core.Class] {
	return func(yield func(*core.Class) bool) {
		var classes []*core.Class
		for super := c; super != nil; super = super.Super.Get() {
			classes = append(classes, super)
		}
		for i := 0; i < len(classes) && yield(classes[i]); i++ {
			for _, id := range classes[i].Interfaces.All() {
				classes = append(classes, core.MemoryOf(c).Class(id))
			}
		}
	}
}

// Methods yields the methods of each of [Supertypes].
func Methods(c *core.Class) iter.Seq[*core.Method] {
	return func(yield func(*core.Method) bool) {
		for class := range Supertypes(c) {
			methods := class.Methods.All()
			for i := range methods {
				if !yield(&methods[i]) {
					return
				}
			}
		}
	}
}

// MemberClasses loads the classes that a class declares.
func MemberClasses(e native.Env, c *core.Class) (members []*core.Class, err error) {
	for entry := range loader.InnerClasses(c) {
		if entry.Outer != 0 && c.ClassNameAt(entry.Outer) == c.Name.Get() {
			member, err := e.Loader.ResolveClass(e.Thread, c, entry.Inner)
			if err != nil {
				return nil, err
			}
			members = append(members, member)
		}
	}
	return members, nil
}

// Constructor returns the constructor without parameters.
func Constructor(c *core.Class) (*core.Method, error) {
	if c.Access.Has(core.AccAbstract) {
		return nil, fmt.Errorf("%v is abstract: name a class that can be instantiated", c)
	}
	if m := loader.DeclaredMethod(c, core.ConstructorName, "()V"); m != nil {
		return m, nil
	}
	return nil, fmt.Errorf("%v has no constructor without parameters: write a subclass that has one", c)
}

// New makes an object with a constructor that has no parameters.
func New(e native.Env, constructor *core.Method) (core.Handle, error) {
	class := constructor.Class.Get()
	if err := e.Loader.Initialize(e.Thread, class); err != nil {
		return core.Handle{}, err
	}
	object, err := e.Hold(e.Heap.NewObject(e.Thread, class))
	if err == nil {
		_, err = e.Invoke(constructor, native.Arg(object))
	}
	return object, err
}

// Chain makes calls one after another. After the first error, which it keeps, they do nothing and return null.
// A method is given as its name, and as much of its descriptor as tells it from its overloads.
type Chain struct {
	native.Env
	Err error
}

// Static calls a static method.
func (c *Chain) Static(class, method string, args ...core.Handle) core.Handle {
	owner := c.initialized(class)
	return c.invoke(c.find(owner, method), args)
}

// Call calls an instance method. A primitive result comes back in a box.
func (c *Chain) Call(receiver core.Handle, method string, args ...core.Handle) core.Handle {
	if c.Err != nil {
		return core.Handle{}
	}
	if receiver.IsNull() {
		c.Err = core.NullPointerException.Errorf("cannot call %s on null", method)
		return core.Handle{}
	}
	return c.invoke(c.Method(receiver, method), append([]core.Handle{receiver}, args...))
}

// Method finds the method that a call on an object would run, or sets Err.
func (c *Chain) Method(receiver core.Handle, method string) *core.Method {
	m := c.find(c.ClassOf(receiver), method)
	if m == nil {
		return nil
	}
	return c.ClassOf(receiver).Select(m)
}

// Has reports whether an object has a method.
func (c *Chain) Has(receiver core.Handle, method string) bool {
	probe := Chain{Env: c.Env}
	return probe.Method(receiver, method) != nil
}

// New calls a constructor without parameters.
func (c *Chain) New(class string) (object core.Handle) {
	if constructor := c.find(c.initialized(class), core.ConstructorName+"()"); constructor != nil {
		object, c.Err = New(c.Env, constructor)
	}
	return object
}

// Array returns a new array.
func (c *Chain) Array(element string, values ...core.Handle) (array core.Handle) {
	if class := c.initialized(element); class != nil {
		array, c.Err = c.NewArrayOf(class, len(values), func(i int) (core.Handle, error) { return values[i], nil })
	}
	return array
}

// String returns a new string.
func (c *Chain) String(text string) (s core.Handle) {
	if c.Err == nil {
		s, c.Err = c.NewString(text)
	}
	return s
}

// Text is String.valueOf.
func (c *Chain) Text(object core.Handle) string {
	if object.IsNull() {
		return "null"
	}
	if s := c.Call(object, "toString()"); !s.IsNull() {
		return c.Loader.GoString(s.Ref())
	}
	return "null"
}

// Elements lists a collection.
func (c *Chain) Elements(collection core.Handle) (elements []core.Handle) {
	if array := c.Call(collection, "toArray()"); c.Err == nil {
		for i := range c.Length(array) {
			elements = append(elements, c.Element(array, i))
		}
	}
	return elements
}

// Primitive returns the value in a box, or zero for null.
func (c *Chain) Primitive(box core.Handle) core.Slot {
	_, value := c.Loader.Unbox(box.Ref())
	return value
}

func (c *Chain) initialized(name string) (class *core.Class) {
	if c.Err == nil {
		class, c.Err = Load(c.Env, name)
	}
	if c.Err == nil {
		c.Err = c.Loader.Initialize(c.Thread, class)
	}
	if c.Err != nil {
		return nil
	}
	return class
}

func (c *Chain) find(class *core.Class, method string) *core.Method {
	if c.Err != nil {
		return nil
	}
	name, parameters, _ := strings.Cut(method, "(")
	for m := range Methods(class) {
		if m.Name.Get().String() == name && strings.HasPrefix(m.Descriptor.Get().String()[1:], parameters) {
			return m
		}
	}
	c.Err = core.NoSuchMethodError.Errorf("%v.%s", class, method)
	return nil
}

func (c *Chain) invoke(m *core.Method, args []core.Handle) (object core.Handle) {
	if c.Err != nil {
		return object
	}
	arguments := make([]native.Argument, len(args))
	for i, arg := range args {
		arguments[i] = native.Arg(arg)
	}
	var result core.Slot
	if result, c.Err = c.Invoke(m, arguments...); c.Err != nil {
		return object
	}
	switch kind := ResultKind(m); kind {
	case core.Void:
	case core.Reference:
		object = c.NewHandle(result.Ref())
	default:
		object, c.Err = c.Hold(c.Loader.Box(c.Thread, kind, result))
	}
	return object
}

// ResultKind returns the kind of a method's result.
func ResultKind(m *core.Method) core.Kind {
	return core.KindOf(core.ResultOf(m.Descriptor.Get().String())[0])
}
