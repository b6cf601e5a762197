// Package classes holds the natives of classes, class loaders, modules and reflection.
//
// Invariant: the slot of a Field, Method or Constructor object is an index into its class's Fields or
// Methods.
package classes

import (
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/vm/native"
)

// Register binds the package's natives.
func Register(r *native.Registry) *Reflection {
	reflection := newReflection()
	r.Class("java/lang/Class", func(c *native.Class) {
		c.Nothing("registerNatives")
		bindTypeQueries(c)
		bindNesting(c)
		reflection.bindMembers(c)
	})
	r.Class("java/lang/ClassLoader", bindClassLoader)
	r.Class("jdk/internal/loader/BootLoader", bindBootLoader)
	r.Class("jdk/internal/misc/Unsafe", func(c *native.Class) { native.Func7(c, "defineClass0", unsafeDefineClass) })
	r.Class("java/lang/Module", bindModule)

	r.Class("java/lang/reflect/Array", bindArray)
	r.Class(executableClass, reflection.bindExecutable)
	r.Class(fieldClass, reflection.bindField)
	r.Class("jdk/internal/reflect/Reflection", bindReflection)
	r.Class(constantPoolClass, reflection.bindConstantPool)
	r.Class("jdk/internal/reflect/NativeMethodAccessorImpl", func(c *native.Class) {
		native.Func3(c, "invoke0", reflection.invoke)
	})
	r.Class("jdk/internal/reflect/NativeConstructorAccessorImpl", func(c *native.Class) {
		native.Func2(c, "newInstance0", reflection.newInstance)
	})
	return reflection
}

func bindReflection(c *native.Class) {
	native.Func0(c, "getCallerClass", callerClass)
	native.Func1(c, "getClassAccessFlags", func(_ native.Env, class *core.Class) (int32, error) {
		return int32(class.Access), nil
	})
	native.Func2(c, "areNestMates", func(e native.Env, a, b *core.Class) (bool, error) {
		return e.Loader.AreNestmates(e.Thread, a, b)
	})
}

// callerClass skips its own frame and that of the caller-sensitive method that asks.
func callerClass(e native.Env) (*core.Class, error) {
	depth := 0
	for a := range e.Machine.Stack(e.Thread) {
		switch {
		case depth == 1 && !a.Method.Is(core.CallerSensitive):
			return nil, core.InternalError.Errorf("CallerSensitive annotation expected at frame 1")
		case depth > 1 && !loader.IsPlumbing(a.Method):
			return a.Method.Class.Get(), nil
		}
		depth++
	}
	return nil, nil
}

// internalName converts a java.lang.String that names a class or package. Null gives "".
func internalName(e native.Env, name core.Handle) string {
	return strings.ReplaceAll(textOf(e, name), ".", "/")
}

// textOf copies a java.lang.String in the form of symbols. Null gives "".
func textOf(e native.Env, s core.Handle) string {
	if s.IsNull() {
		return ""
	}
	return e.Loader.NameString(s.Ref())
}

// stringAt returns the interned string of a Utf8 entry, or null for index zero.
func stringAt(e native.Env, c *core.Class, i core.PoolIndex) (core.Handle, error) {
	if i == 0 {
		return core.Handle{}, nil
	}
	return e.Loader.InternText(e.Thread, c.Utf8(i).String())
}

// signatureIn returns the generic signature in one of c's attribute tables, or null.
func signatureIn(e native.Env, c *core.Class, table core.Offset) (core.Handle, error) {
	attribute := loader.Attribute(c, table, "Signature")
	return stringAt(e, c, attribute.Index())
}

// bytesIn copies an attribute from one of c's tables into a byte[], or gives null.
func bytesIn(e native.Env, c *core.Class, table core.Offset, name string) (core.Handle, error) {
	if content := e.Loader.Annotations(c, table, name); content != nil {
		return e.NewBytes(content)
	}
	return core.Handle{}, nil
}

// The attributes that the class library parses itself.
const (
	annotations          = "RuntimeVisibleAnnotations"
	parameterAnnotations = "RuntimeVisibleParameterAnnotations"
	typeAnnotations      = "RuntimeVisibleTypeAnnotations"
)

func mirrorsOf(e native.Env, classes []*core.Class) (core.Handle, error) {
	return e.NewArrayOf(e.Loader.Known.Class, len(classes), func(i int) (core.Handle, error) { return e.Mirror(classes[i]), nil })
}

// newArrayOf is [native.Env.NewArrayOf] for an element class of the boot loader, given by name.
func newArrayOf[T any](e native.Env, class string, items []T, make func(native.Env, T) (core.Handle, error)) (core.Handle, error) {
	element, err := e.Class(class)
	if err != nil {
		return core.Handle{}, err
	}
	return e.NewArrayOf(element, len(items), func(i int) (core.Handle, error) { return make(e, items[i]) })
}
