package vm

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/native"
)

// Methods gives Go functions for Java methods, which are named as for [Object.Call]; a bare name stands for every
// overload with as many parameters as the function has.
//
// A function may take a context first and return an error last. Calls under that context run on the Java thread that is
// waiting for the function, and so hold its locks. An error or a panic becomes a Java exception; see [Exception].
type Methods map[string]any

// callback is a Go function that fits a Java method.
type callback struct {
	function                 reflect.Value
	takesContext, givesError bool
	parameters               []reflect.Type
}

func newCallback(function any) (*callback, error) {
	b := &callback{function: reflect.ValueOf(function)}
	if b.function.Kind() != reflect.Func || b.function.IsNil() || b.function.Type().IsVariadic() {
		return nil, fmt.Errorf("a %T is no function with a fixed number of parameters", function)
	}
	t := b.function.Type()
	b.parameters = slices.Collect(t.Ins())
	if b.takesContext = t.NumIn() > 0 && t.In(0) == reflect.TypeFor[context.Context](); b.takesContext {
		b.parameters = b.parameters[1:]
	}
	b.givesError = t.NumOut() > 0 && t.Out(t.NumOut()-1) == reflect.TypeFor[error]()
	return b, nil
}

// fits counts parameters and results. receivers is one if the function is given this.
func (b *callback) fits(m *core.Method, receivers int) bool {
	results := b.function.Type().NumOut()
	if b.givesError {
		results--
	}
	return len(b.parameters) == receivers+len(slices.Collect(core.Parameters(m.Descriptor.Get().String()))) &&
		results == int(core.BoolSlot(m.Result != core.Void))
}

// match pairs each function with the methods that it is for.
func (functions Methods) match(class *core.Class, candidates func(name string) []*core.Method, receivers func(*core.Method) int) (
	methods []*core.Method, callbacks []*callback, err error,
) {
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		b, err := newCallback(functions[name])
		if err != nil {
			return nil, nil, fmt.Errorf("%v.%s: %w", class, name, err)
		}
		named, before := candidates(name), len(methods)
		for _, m := range named {
			if b.fits(m, receivers(m)) {
				methods, callbacks = append(methods, m), append(callbacks, b)
			}
		}
		if named == nil {
			return nil, nil, fmt.Errorf("%v has no method %s that Go can implement", class, name)
		} else if len(methods) == before {
			return nil, nil, fmt.Errorf("%w: a %v cannot implement %s", ErrMismatch, b.function.Type(), spell(named))
		}
	}
	return methods, callbacks, nil
}

// Bind gives Go bodies to native methods of the class. That of an instance method takes this first, as an *Object.
func (k *Class) Bind(ctx context.Context, functions Methods) error {
	_, err := k.with(ctx, func(c *caller) (any, error) {
		if loader.BelongsToJDK(k.record) {
			return nil, fmt.Errorf("%v belongs to the JDK", k)
		}
		declared := func(name string) (found []*core.Method) {
			for all, i := k.record.Methods.All(), 0; i < len(all); i++ {
				if m := &all[i]; m.Access.Has(core.AccNative) && (name == m.Name.Get().String() || name == spell([]*core.Method{m})) {
					found = append(found, m)
				}
			}
			return found
		}
		methods, callbacks, err := functions.match(k.record, declared, func(m *core.Method) int { return int(core.BoolSlot(!m.IsStatic())) })
		for j, i := c.jvm, 0; i < len(methods); i++ {
			m, b := methods[i], callbacks[i]
			c.Machine.Bind(m, func(t *threads.Thread, args []core.Slot) (core.Slot, error) { return j.serve(t, b, m, args, 0) })
		}
		return nil, err
	})
	return err
}

type implementationKey struct {
	iface   *core.Class
	methods string
}

// Implement returns an instance of the interface whose methods are Go functions. A default method that is not among
// them keeps its code, and an abstract one throws AbstractMethodError.
func (k *Class) Implement(ctx context.Context, functions Methods) (*Object, error) {
	return As[*Object](k.with(ctx, func(c *caller) (any, error) {
		if !k.record.IsInterface() {
			return nil, fmt.Errorf("%v is no interface", k)
		}
		overridable := func(name string) []*core.Method {
			return methodsNamed(k.record, name, func(m *core.Method) bool { return !m.Access.Has(core.AccStatic | core.AccFinal | core.AccPrivate) })
		}
		methods, callbacks, err := functions.match(k.record, overridable, func(*core.Method) int { return 0 })
		if err != nil {
			return nil, err
		}
		shell, err := c.shellFor(k.record, methods)
		if err != nil {
			return nil, err
		}
		object, err := c.host(shell, callbacks)
		if err != nil {
			return nil, err
		}
		return c.newObject(object.Ref()), nil
	}))
}

// shellFor returns the class, which lasts as long as the JVM, whose instances pass some methods to their callbacks.
func (c *caller) shellFor(iface *core.Class, methods []*core.Method) (*core.Class, error) {
	j, key := c.jvm, implementationKey{iface, spell(methods)}
	if known, found := j.implementations.Load(key); found {
		return known.(*Class).record, nil
	}
	// Only a class of its own package can implement an interface that is not public.
	d := loader.Definition{Loader: iface.Loader(), Name: iface.Name.Get().String() + "$Go", Hidden: true, Generated: true}
	d.Bytes = shellClass(d.Name, "java/lang/Object", iface.Name.Get().String(), methods)
	shell, err := c.Loader.Define(c.Thread, d)
	if err != nil {
		return nil, err
	}
	for i := range methods {
		m := &shell.Methods.All()[i]
		c.Machine.Bind(m, func(t *threads.Thread, args []core.Slot) (core.Slot, error) {
			callbacks, found := j.hosted.find(native.Env{Thread: t, Parts: j.vm.parts}, core.HandleAt(core.RefIn(&args[0]))).([]*callback)
			if !found {
				return 0, core.IllegalStateException.Errorf("Go has not made this object, or has seen it die")
			}
			return j.serve(t, callbacks[i], m, args, 1)
		})
	}
	known, _ := j.implementations.LoadOrStore(key, c.newClass(shell))
	return known.(*Class).record, nil
}

// serve is the body of a native method. It passes on the arguments from the slot first on.
func (j *JVM) serve(t *threads.Thread, b *callback, m *core.Method, args []core.Slot, first int) (core.Slot, error) {
	c := &caller{Env: native.Env{Thread: t, Parts: j.vm.parts}, jvm: j}
	values := make([]reflect.Value, 1, len(b.parameters)+1) // after the place of the context
	for slot, kind := range m.Args.All()[first:] {
		if kind == core.Void {
			continue
		}
		value := reflect.New(b.parameters[len(values)-1]).Elem()
		if err := assign(c, value, c.toGo(kind, args[first+slot])); errors.Is(err, ErrMismatch) {
			return 0, core.IllegalArgumentException.Errorf("argument %d of the Go function for %v: %v", len(values), m, err)
		} else if err != nil {
			return 0, err
		}
		values = append(values, value)
	}
	o, err := c.callOut(b, values)
	switch {
	case err != nil:
		return 0, err
	case o.failure != nil:
		return 0, c.throw(o.failure, o.message)
	case m.Result == core.Void:
		return 0, nil
	}
	to, err := c.Loader.TypeOf(t, m.Class.Get(), core.ResultOf(m.Descriptor.Get().String()))
	if err != nil {
		return 0, err
	}
	result, err := c.convert(o.result, to, maxNesting)
	if err != nil && !core.IsJavaException(err) && !errors.Is(err, threads.ErrAbandoned) {
		return 0, core.ClassCastException.Errorf("the result of the Go function for %v: %v", m, err)
	}
	return result.slot(), err
}

// answer is what a Go function has done. Even its error's message is asked for while the thread is stepped out.
type answer struct {
	result  reflect.Value
	failure error
	message string
}

// callOut runs a function while the thread holds no run token, and lends the thread to the calls that it makes.
func (c *caller) callOut(b *callback, values []reflect.Value) (a answer, err error) {
	cs := &c.jvm.callers
	cs.lock.Lock()
	if cs.closed {
		cs.lock.Unlock()
		return a, threads.ErrAbandoned
	}
	outer, parent := cs.current[c.Thread], context.Background()
	if cs.current[c.Thread], cs.inProgress = c, cs.inProgress+1; outer != nil && outer.ctx != nil {
		parent = outer.ctx
	}
	cs.lock.Unlock()
	c.StepOut()
	defer func() {
		cs.lock.Lock()
		c.unreserve()
		if cs.current[c.Thread] = outer; outer == nil {
			delete(cs.current, c.Thread)
		}
		cs.lock.Unlock()
		c.stopWatching()
		if err = c.StepIn(); c.jvm.life.Err() != nil { // which may be why the function has returned
			err = threads.ErrAbandoned
		}
		cs.lock.Lock()
		defer cs.lock.Unlock()
		cs.finishCall()
	}()
	if !b.takesContext {
		return b.call(values[1:]), nil
	}
	ctx, cancel := context.WithCancel(c.reserve(parent))
	defer cancel()
	defer context.AfterFunc(c.jvm.life, cancel)()
	values[0] = reflect.ValueOf(ctx)
	return b.call(values), nil
}

func (b *callback) call(values []reflect.Value) (a answer) {
	defer func() {
		if cause := recover(); cause != nil {
			a.failure = fmt.Errorf("a Go function panicked: %v", cause)
			a.message = a.failure.Error()
		}
	}()
	results := b.function.Call(values)
	if len(results) > 0 {
		a.result = results[0]
	}
	if b.givesError && !results[len(results)-1].IsNil() {
		a.failure = results[len(results)-1].Interface().(error)
		a.message = a.failure.Error()
	}
	return a
}
