// Package native binds Go functions to the native methods of the JDK.
//
// An area of the library registers its classes, and each class its methods:
//
//	r.Class("java/lang/Object", func(c *native.Class) {
//		native.Func1(c, "hashCode", func(e native.Env, this core.Handle) (int32, error) {
//			return e.Monitors.Hash(e.Thread, this.Ref())
//		})
//	})
//
// Invariants:
//   - The Go types of a function say how its arguments are unpacked, receiver first. A function is
//     bound only to a method whose descriptor agrees with them.
//   - A reference arrives as a [core.Handle], which is a root until the native returns.
//   - A Java exception is a returned error. A Go panic is a bug in weft.
//   - A call allocates nothing in Go, and a class costs one map entry until Java first calls it.
package native

//go:generate go run ./internal/arity

import (
	"iter"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/interp"
	"github.com/weft-jvm/weft/threads"
)

// Registry holds the natives of one VM. It implements [interp.Natives].
type Registry struct {
	// Parts is complete before the first native runs, but not yet while areas register.
	*Parts

	lock    sync.Mutex
	classes map[string]classEntry
	closers []func()
	// otherwise finds the bodies of the native methods for which none is registered.
	otherwise func(*core.Method) interp.Native
}

// classEntry holds define until the class is first needed, and bindings from then on.
type classEntry struct {
	define   func(*Class)
	bindings []Binding
}

// NewRegistry returns an empty registry whose natives will be given parts.
func NewRegistry(parts *Parts) *Registry {
	return &Registry{Parts: parts, classes: make(map[string]classEntry, 128)}
}

// Class registers the natives of the class with the given internal name. define runs at most once,
// when the first of them is needed. Several areas may add to one class.
func (r *Registry) Class(name string, define func(*Class)) {
	if earlier, later := r.classes[name].define, define; earlier != nil {
		define = func(c *Class) { earlier(c); later(c) }
	}
	r.classes[name] = classEntry{define: define}
}

// OnClose adds a function that releases an area's resources when the VM is closed.
func (r *Registry) OnClose(release func()) {
	r.closers = append(r.closers, release)
}

// Close runs the functions given to [Registry.OnClose], newest first.
func (r *Registry) Close() {
	for _, release := range slices.Backward(r.closers) {
		release()
	}
}

// Otherwise sets the function that has the last word on a native method.
func (r *Registry) Otherwise(find func(*core.Method) interp.Native) { r.otherwise = find }

// Find returns the implementation of m, or nil if there is none.
func (r *Registry) Find(m *core.Method) interp.Native {
	body := r.registered(m)
	if body == nil && r.otherwise != nil && m.Access.Has(core.AccNative) {
		return r.otherwise(m)
	}
	return body
}

// registered finds nothing for a class that a program's own loader defines, whatever its name.
func (r *Registry) registered(m *core.Method) interp.Native {
	if !m.Class.Get().Loader().Builtin {
		return nil
	}
	var disagreeing *Binding
	class, name := formerly(m.Class.Get().Name.Get().String(), m.Name.Get().String())
	bindings := r.bindingsOf(class)
	for i := range bindings {
		b := &bindings[i]
		if !b.names(name, m) {
			continue
		}
		if p := b.plan(r.Parts, m); p != nil {
			return b.adapt(p)
		}
		disagreeing = b
	}
	if disagreeing == nil || !m.Access.Has(core.AccNative) {
		return nil
	}
	err := core.UnsatisfiedLinkError.Errorf("%v: weft's implementation is a %v", m, disagreeing.signature)
	return func(*threads.Thread, []core.Slot) (core.Slot, error) { return 0, err }
}

// Implements reports whether m, a method of the JDK, has an implementation whose types agree with it.
func (r *Registry) Implements(m *core.Method) bool {
	class, name := formerly(m.Class.Get().Name.Get().String(), m.Name.Get().String())
	return slices.ContainsFunc(r.bindingsOf(class), func(b Binding) bool { return b.names(name, m) && b.plan(r.Parts, m) != nil })
}

// Bindings yields every binding with the name of its class.
func (r *Registry) Bindings() iter.Seq2[string, Binding] {
	return func(yield func(string, Binding) bool) {
		for class := range r.classes {
			for _, b := range r.bindingsOf(class) {
				if !yield(class, b) {
					return
				}
			}
		}
	}
}

func (r *Registry) bindingsOf(class string) []Binding {
	r.lock.Lock()
	defer r.lock.Unlock()
	entry := r.classes[class]
	if entry.define != nil {
		define := entry.define
		entry.define = nil
		define(&Class{bindings: &entry.bindings})
		r.classes[strings.Clone(class)] = entry
	}
	return entry.bindings
}

// Class collects the bindings of one class.
//
// A method is named either in full, as in "wait(J)V", or by its name alone, which stands for
// whichever overload agrees with the function's types. One name may be bound several times.
type Class struct {
	bindings *[]Binding
	optional bool
}

// InSomeReleases returns a view of c for methods that not every supported JDK declares.
func (c *Class) InSomeReleases() *Class { return &Class{bindings: c.bindings, optional: true} }

// Nothing binds void methods that have nothing to do in weft, such as registerNatives and initIDs.
func (c *Class) Nothing(methods ...string) {
	for _, method := range methods {
		c.Constant(method, 0)
	}
}

// Constant binds a method whose result is the same primitive value, or null, whatever its arguments.
func (c *Class) Constant(method string, result core.Slot) {
	c.add(method, nil, func(*plan) interp.Native {
		return func(*threads.Thread, []core.Slot) (core.Slot, error) { return result, nil }
	})
}

// Raw binds a function that unpacks its own frame. It suits families of methods that differ only in
// the kind of a value; method should carry the descriptor, since no Go types vouch for it.
func (c *Class) Raw(method string, f func(e Env, args []core.Slot) (core.Slot, error)) {
	c.add(method, nil, func(p *plan) interp.Native {
		return func(t *threads.Thread, args []core.Slot) (core.Slot, error) { return f(Env{t, p.parts}, args) }
	})
}

func (c *Class) add(method string, signature reflect.Type, adapt func(*plan) interp.Native) {
	*c.bindings = append(*c.bindings, Binding{Method: method, Optional: c.optional, signature: signature, adapt: adapt})
}

// Binding is one Go function offered for a method.
type Binding struct {
	// Method is the name, with the descriptor if one was given.
	Method string
	// Optional says that not every supported JDK declares the method.
	Optional bool

	signature reflect.Type // nil if the function accepts any frame
	adapt     func(*plan) interp.Native
}

// Implements reports whether b would be bound to m, a method of its class.
func (b *Binding) Implements(m *core.Method) bool {
	return b.names(m.Name.Get().String(), m) && b.plan(nil, m) != nil
}

func (b *Binding) names(name string, m *core.Method) bool {
	rest, found := strings.CutPrefix(b.Method, name)
	return found && (rest == "" || rest == m.Descriptor.Get().String())
}
