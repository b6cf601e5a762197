package vm

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader"
)

// Method is a method or constructor that has been looked up, which is the fastest way to call one.
type Method struct {
	class *Class
	*signature
}

// signature is a method with the classes of its parameters.
type signature struct {
	method     *core.Method
	parameters []*core.Class
}

// Method looks up a method by its name and descriptor, such as "max(II)I", or by a name that has no overloads. A
// constructor is named "<init>".
func (k *Class) Method(ctx context.Context, method string) (*Method, error) {
	return As[*Method](k.with(ctx, func(c *caller) (any, error) {
		found := methodsNamed(k.record, method, func(*core.Method) bool { return true })
		if len(found) != 1 {
			return nil, noSingleMethod(k.record, method, found)
		}
		s, err := c.signatureOf(found[0])
		return &Method{k, s}, err
	}))
}

func noSingleMethod(class *core.Class, name string, found []*core.Method) error {
	if len(found) == 0 {
		return fmt.Errorf("%v has no method %s", class, name)
	}
	return fmt.Errorf("%v.%s is ambiguous: name one of %s", class, name, spell(found))
}

func spell(methods []*core.Method) string {
	names := make([]string, len(methods))
	for i, m := range methods {
		names[i] = m.Name.Get().String() + m.Descriptor.Get().String()
	}
	return strings.Join(names, ", ")
}

// Call calls the method. An instance method takes its receiver first, and a constructor returns its *Object.
func (m *Method) Call(ctx context.Context, args ...any) (result any, err error) {
	err = m.class.mirror.jvm.do(ctx, func(c *caller) (err error) {
		result, err = c.callMethod(m.signature, args)
		return err
	})
	runtime.KeepAlive(m.class)
	return result, err
}

func (c *caller) callMethod(s *signature, args []any) (any, error) {
	switch {
	case s.method.IsStatic():
		return c.invoke(s, core.Handle{}, args)
	case loader.IsConstructor(s.method):
		return c.construct(s, args)
	case len(args) == 0:
		return nil, fmt.Errorf("%v needs a receiver", s.method)
	}
	this, err := c.toJava(args[0], s.method.Class.Get())
	if err == nil && this.object.IsNull() {
		err = errNilObject
	}
	if err != nil {
		return nil, fmt.Errorf("the receiver of %v: %w", s.method, err)
	}
	return c.invoke(s, this.object, args[1:])
}

// methodsNamed lists what a class declares or inherits, without what that overrides. A bare name stands for the
// methods that a Java program could call by it, and a name with a descriptor for that one.
func methodsNamed(class *core.Class, method string, wanted func(*core.Method) bool) (found []*core.Method) {
	name, descriptor, isExact := strings.Cut(method, "(")
	parametersOf := func(m *core.Method) string {
		parameters, _, _ := strings.Cut(m.Descriptor.Get().String(), ")")
		return parameters
	}
	owners := []*core.Class{class}
	if name != core.ConstructorName {
		for super := class.Super.Get(); super != nil; super = super.Super.Get() {
			owners = append(owners, super)
		}
		for _, id := range class.Secondaries.All() {
			owners = append(owners, core.MemoryOf(class).Class(id))
		}
	}
	var bridges []*core.Method
	for _, owner := range owners {
		for methods, i := owner.Methods.All(), 0; i < len(methods) && name != core.InitializerName; i++ {
			m := &methods[i]
			isSame := func(other *core.Method) bool { return parametersOf(other) == parametersOf(m) }
			switch {
			case m.Name.Get().String() != name || !wanted(m) || m.IsStatic() && owner != class && owner.IsInterface() || loader.IsPolymorphic(m):
			case isExact:
				if m.Descriptor.Get().String()[1:] == descriptor {
					return []*core.Method{m}
				}
			case !m.Access.Has(core.AccPublic) || slices.ContainsFunc(found, isSame):
			case m.Access.Has(core.AccBridge):
				bridges = append(bridges, m)
			case !owner.IsInterface() || !slices.ContainsFunc(bridges, isSame): // such as compareTo(Object)
				found = append(found, m)
			}
		}
	}
	return found
}

func (c *caller) signatureOf(m *core.Method) (*signature, error) {
	s := &signature{method: m}
	for parameter := range core.Parameters(m.Descriptor.Get().String()) {
		class, err := c.Loader.TypeOf(c.Thread, m.Class.Get(), parameter)
		if err != nil {
			return nil, err
		}
		s.parameters = append(s.parameters, class)
	}
	return s, nil
}

type overloadKey struct {
	class  *core.Class
	method string
	static bool
}

// overloads remembers the answer for a class that is never unloaded. It leaves out a method whose parameters cannot
// be loaded, unless that is the only one.
func (c *caller) overloads(key overloadKey) (all []*signature, err error) {
	if known, found := c.jvm.overloads.Load(key); found {
		return known.([]*signature), nil
	}
	for _, m := range methodsNamed(key.class, key.method, func(m *core.Method) bool { return m.IsStatic() == key.static }) {
		var s *signature
		if s, err = c.signatureOf(m); err == nil {
			all = append(all, s)
		} else if !core.IsJavaException(err) {
			return nil, err
		}
	}
	switch {
	case all == nil && err == nil:
		return nil, fmt.Errorf("%v has no public %s method %s", key.class, staticOrInstance(key.static), key.method)
	case all == nil:
		return nil, err
	case c.Arena.RealmOf(core.OffsetOf(key.class)) == nil:
		c.jvm.overloads.Store(key, all)
	}
	c.Pending = core.Null
	return all, nil
}

// choose returns the overload that the arguments fit at the least cost, and among equals the most specific.
func (c *caller) choose(key overloadKey, args []any) (*signature, error) {
	all, err := c.overloads(key)
	if err != nil {
		return nil, err
	} else if len(all) == 1 {
		return all[0], nil
	}
	var best []*signature
	least := unfit
	for _, s := range all {
		if cost, _ := c.fitAll(s, args); cost < least {
			best, least = append(best[:0], s), cost
		} else if cost == least && cost != unfit {
			best = append(best, s)
		}
	}
	for _, s := range best {
		if !slices.ContainsFunc(best, func(other *signature) bool { return !s.isAsSpecificAs(other) }) {
			return s, nil
		}
	}
	methodsOf := func(signatures []*signature) (methods []*core.Method) {
		for _, s := range signatures {
			methods = append(methods, s.method)
		}
		return methods
	}
	if best == nil {
		return nil, fmt.Errorf("the arguments suit no %v.%s: there are %s", key.class, key.method, spell(methodsOf(all)))
	}
	return nil, noSingleMethod(key.class, key.method, methodsOf(best))
}

func (s *signature) isAsSpecificAs(other *signature) bool {
	return slices.EqualFunc(s.parameters, other.parameters, func(a, b *core.Class) bool { return a == b || a.IsSubtypeOf(b) })
}

// fitAll returns the arguments with those of a variable number gathered into one.
func (c *caller) fitAll(s *signature, args []any) (cost, []any) {
	sum := func(args []any) (total cost) {
		if len(args) != len(s.parameters) {
			return unfit
		}
		for i, arg := range args {
			total = min(total+c.fit(reflect.ValueOf(arg), s.parameters[i], maxNesting), unfit)
		}
		return total
	}
	plain, last := sum(args), len(s.parameters)-1
	if plain != unfit || !s.method.Access.Has(core.AccVarargs) || last < 0 || len(args) < last {
		return plain, args
	}
	gathered := append(slices.Clone(args[:last]), append([]any{}, args[last:]...))
	return min(sum(gathered)+gathering, unfit), gathered
}

// invoke dispatches on this, which is null for a static method.
func (c *caller) invoke(s *signature, this core.Handle, args []any) (any, error) {
	m := s.method
	if m.Access.Has(core.AccVarargs) {
		_, args = c.fitAll(s, args)
	}
	if len(args) != len(s.parameters) {
		return nil, fmt.Errorf("%v takes %d arguments, and was given %d", m, len(s.parameters), len(args))
	}
	// Converting an argument may move the objects of those before it, so references go in last.
	type reference struct {
		slot   int
		object core.Handle
	}
	slots, references := make([]core.Slot, 0, 8), make([]reference, 0, 4)
	if !m.IsStatic() {
		m, slots, references = c.ClassOf(this).Select(m), append(slots, 0), append(references, reference{0, this})
	} else if err := c.Loader.Initialize(c.Thread, m.Class.Get()); err != nil {
		return nil, err
	}
	for i, arg := range args {
		kind := kindOf(s.parameters[i])
		bits, isPlain := plainPrimitive(arg, kind)
		if !isPlain {
			converted, err := c.toJava(arg, s.parameters[i])
			if errors.Is(err, ErrMismatch) {
				return nil, fmt.Errorf("argument %d of %v: %w", i+1, s.method, err)
			} else if err != nil {
				return nil, err
			}
			bits, references = converted.bits, append(references, reference{len(slots), converted.object})
		}
		if slots = append(slots, bits); kind.IsWide() {
			slots = append(slots, 0)
		}
	}
	for _, r := range references {
		slots[r.slot] |= r.object.Slot()
	}
	result, err := c.Machine.Invoke(c.Thread, m, slots...)
	if err != nil {
		return nil, err
	}
	return c.toGo(s.method.Result, result), nil
}

func (c *caller) construct(s *signature, args []any) (any, error) {
	class := s.method.Class.Get()
	if class.Access.Has(core.AccAbstract) || class == c.Loader.Known.Class {
		return nil, core.InstantiationException.Errorf("%v", class)
	}
	if err := c.Loader.Initialize(c.Thread, class); err != nil {
		return nil, err
	}
	this, err := c.Hold(c.Heap.NewObject(c.Thread, class))
	if err == nil {
		_, err = c.invoke(s, this, args)
	}
	if err != nil {
		return nil, err
	}
	return c.newObject(this.Ref()), nil
}
