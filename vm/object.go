package vm

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"go.uber.org/atomic"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/jmm"
	"github.com/weft-jvm/weft/loader"
)

// Object is a Java object that Go holds. It lives until it is released, or until Go's collector finds it unused.
type Object struct {
	jvm     *JVM
	root    atomic.Uint32
	cleanup runtime.Cleanup
}

// Class is a Java class or interface, which is not unloaded while Go holds it.
type Class struct {
	mirror *Object
	record *core.Class
	name   string
}

var (
	errNilObject = errors.New("the object is nil")
	errReleased  = errors.New("the object has been released")
	errForeign   = errors.New("the object belongs to another JVM")
)

func (c *caller) newObject(ref core.Ref) *Object {
	o, root := &Object{jvm: c.jvm}, c.Arena.NewRoot(ref)
	o.root.Store(uint32(root))
	o.cleanup = runtime.AddCleanup(o, c.jvm.callers.release, root)
	return o
}

func (cs *callers) release(root core.Root) {
	cs.lock.Lock()
	defer cs.lock.Unlock()
	cs.released = append(cs.released, root)
}

// Release lets Java collect the object. Go's collector cannot see how large that is, so it pays for large ones.
func (o *Object) Release() {
	if o == nil {
		return
	}
	if root := core.Root(o.root.Swap(0)); root != 0 {
		o.cleanup.Stop()
		runtime.KeepAlive(o)
		o.jvm.callers.release(root)
	}
}

// hold puts an object into a handle.
func (c *caller) hold(o *Object) (core.Handle, error) {
	if o.jvm != c.jvm {
		return core.Handle{}, errForeign
	}
	held := c.NewHandle(c.Arena.Root(core.Root(o.root.Load())))
	if o.root.Load() == 0 { // asked afterwards, since the root may have gone to another object meanwhile
		return core.Handle{}, errReleased
	}
	return held, nil
}

// with runs work on a thread that holds the object.
func (o *Object) with(ctx context.Context, work func(c *caller, this core.Handle) (any, error)) (result any, err error) {
	if o == nil {
		return nil, errNilObject
	}
	err = o.jvm.do(ctx, func(c *caller) error {
		this, err := c.hold(o)
		if err == nil {
			result, err = work(c, this)
		}
		return err
	})
	return result, err
}

// Call calls an instance method. The method is a name, which stands for the public method that suits the arguments
// best, or a name and a descriptor, such as "remove(Ljava/lang/Object;)Z". [As] gives the result a Go type.
func (o *Object) Call(ctx context.Context, method string, args ...any) (any, error) {
	return o.with(ctx, func(c *caller, this core.Handle) (any, error) {
		s, err := c.choose(overloadKey{c.ClassOf(this), method, false}, args)
		if err != nil {
			return nil, err
		}
		return c.invoke(s, this, args)
	})
}

// Get reads an instance field.
func (o *Object) Get(ctx context.Context, field string) (any, error) {
	return o.with(ctx, func(c *caller, this core.Handle) (any, error) { return c.get(c.ClassOf(this), this, field) })
}

// Set writes an instance field that is not final.
func (o *Object) Set(ctx context.Context, field string, value any) error {
	_, err := o.with(ctx, func(c *caller, this core.Handle) (any, error) { return nil, c.set(c.ClassOf(this), this, field, value) })
	return err
}

// String is the object's toString, or why that failed.
func (o *Object) String() string {
	text, err := As[string](o.Call(context.Background(), "toString()Ljava/lang/String;"))
	if err != nil {
		return "<" + err.Error() + ">"
	}
	return text
}

// Class loads a class, such as "java.util.Map$Entry", with the system class loader. Its first use initialises it.
// For another loader, call its loadClass and take the result [As] a *Class.
func (j *JVM) Class(ctx context.Context, name string) (class *Class, err error) {
	err = j.do(ctx, func(c *caller) error {
		record, err := c.Loader.Load(c.Thread, j.system, strings.ReplaceAll(name, ".", "/"))
		if record != nil {
			class = c.newClass(record)
		} else if err == nil {
			err = core.ClassNotFoundException.Errorf("%s", name)
		}
		return err
	})
	return class, err
}

func (c *caller) newClass(record *core.Class) *Class {
	return &Class{mirror: c.newObject(c.Mirror(record).Ref()), record: record, name: strings.Clone(record.String())}
}

// String is the name of the class.
func (k *Class) String() string { return k.name }

func (k *Class) with(ctx context.Context, work func(*caller) (any, error)) (any, error) {
	if k == nil {
		return nil, errNilObject
	}
	return k.mirror.with(ctx, func(c *caller, _ core.Handle) (any, error) { return work(c) })
}

// Call calls a static method, which is named as for [Object.Call].
func (k *Class) Call(ctx context.Context, method string, args ...any) (any, error) {
	return k.with(ctx, func(c *caller) (any, error) {
		s, err := c.choose(overloadKey{k.record, method, true}, args)
		if err != nil {
			return nil, err
		}
		return c.invoke(s, core.Handle{}, args)
	})
}

// New makes an instance with the public constructor that suits the arguments best.
func (k *Class) New(ctx context.Context, args ...any) (*Object, error) {
	return As[*Object](k.with(ctx, func(c *caller) (any, error) {
		s, err := c.choose(overloadKey{k.record, core.ConstructorName, false}, args)
		if err != nil {
			return nil, err
		}
		return c.construct(s, args)
	}))
}

// Get reads a static field.
func (k *Class) Get(ctx context.Context, field string) (any, error) {
	return k.with(ctx, func(c *caller) (any, error) { return c.get(k.record, core.Handle{}, field) })
}

// Set writes a static field that is not final.
func (k *Class) Set(ctx context.Context, field string, value any) error {
	_, err := k.with(ctx, func(c *caller) (any, error) { return nil, c.set(k.record, core.Handle{}, field, value) })
	return err
}

// findField looks for a static field if this is null. It returns the object in which the field lies.
func (c *caller) findField(class *core.Class, this core.Handle, name string) (*core.Field, core.Handle, error) {
	f := loader.FindField(class, name)
	switch {
	case f == nil || f.Is(core.Injected) || f.IsStatic() != this.IsNull():
		return nil, this, fmt.Errorf("%v has no %s field %s", class, staticOrInstance(this.IsNull()), name)
	case f.IsStatic():
		return f, c.Mirror(f.Class.Get()), c.Loader.Initialize(c.Thread, f.Class.Get())
	default:
		return f, this, nil
	}
}

func staticOrInstance(static bool) string {
	if static {
		return "static"
	}
	return "instance"
}

func (c *caller) get(class *core.Class, this core.Handle, name string) (any, error) {
	f, base, err := c.findField(class, this, name)
	if err != nil {
		return nil, err
	}
	return c.toGo(f.Kind, jmm.Load(c.Heap, base.Ref(), int64(f.Offset), f.Kind, jmm.FieldMode(f))), nil
}

func (c *caller) set(class *core.Class, this core.Handle, name string, value any) error {
	f, base, err := c.findField(class, this, name)
	if err != nil {
		return err
	}
	if f.Access.Has(core.AccFinal) {
		return fmt.Errorf("%v.%s is final", class, name)
	}
	to, err := c.Loader.TypeOf(c.Thread, f.Class.Get(), f.Descriptor.Get().String())
	if err != nil {
		return err
	}
	converted, err := c.toJava(value, to)
	if err == nil {
		jmm.Store(c.Heap, base.Ref(), int64(f.Offset), f.Kind, jmm.FieldMode(f), converted.slot())
	}
	return err
}
