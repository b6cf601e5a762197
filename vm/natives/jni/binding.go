package jni

import (
	"fmt"
	"strings"

	"go.uber.org/atomic"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/interp"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/loader/classfile"
	"github.com/weft-jvm/weft/loader/jdk"
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/foreign"
	"github.com/weft-jvm/weft/vm/native"
)

// binding connects a native method of the program to a C function.
type binding struct {
	rt     *Runtime
	method *core.Method
	// function is zero until it has been found or registered.
	function atomic.Uintptr
	hasRun   atomic.Bool
	habit    threads.Habit

	// class is the second argument of a static method, and parameters the rest.
	class      jobject
	parameters []parameter
	signature  foreign.Signature
}

// parameter says where a slot of the method's frame is passed.
type parameter struct {
	slot        uint8
	isReference bool
	place       foreign.Place
}

// bind returns the body of a native method that weft does not implement. The function is sought at each
// call until it is found, since its library may yet be loaded.
func (rt *Runtime) bind(m *core.Method) interp.Native {
	if loader.BelongsToJDK(m.Class.Get()) {
		return nil
	}
	b := &binding{rt: rt, method: m}
	b.plan()
	rt.lock.Lock()
	defer rt.lock.Unlock()
	if rt.bindings == nil {
		rt.bindings = map[core.MethodID]*binding{}
	}
	rt.bindings[m.ID()] = b // in place of that of an unloaded method, perhaps
	return b.call
}

func (b *binding) plan() {
	m := b.method
	if b.signature.Add(false); m.IsStatic() {
		b.signature.Add(false)
		b.class = jobject(core.MemoryOf(m).Addr(core.Offset(m.Class.Get().Mirror))) | classTag
	}
	for i, kind := range m.Args.All() {
		if kind != core.Void {
			b.parameters = append(b.parameters, parameter{uint8(i), kind == core.Reference, b.signature.Add(kind.IsFloating())})
		}
	}
}

func (b *binding) call(t *threads.Thread, args []core.Slot) (core.Slot, error) {
	function := core.Addr(b.function.Load())
	if function == 0 {
		var err error
		if function, err = b.link(native.Env{Thread: t, Parts: b.rt.parts}); err != nil {
			return 0, err
		}
	}
	e := b.rt.Enter(t)
	outer, c := e.beginCall(), &e.Call
	c.Begin(function, b.signature.StackWords)
	c.Set(0, uint64(e.address))
	c.Set(1, uint64(b.class))
	for _, p := range b.parameters {
		word := uint64(args[p.slot])
		if p.isReference && uint32(word) != 0 {
			word = uint64(core.AddrOf(&args[p.slot]))
		}
		c.Set(p.place, word)
	}
	err := e.Invoke(&b.habit)
	var result core.Slot
	if kind := b.method.Result; kind.IsFloating() {
		result = e.value(kind, c.Result.Floats[0])
	} else if err == nil && t.Pending == core.Null { // with an exception, the result may be anything
		result = e.value(kind, c.Result.Ints[0])
	}
	err = e.finishCall(outer, err)
	if e.Leave(); !b.hasRun.Load() {
		b.hasRun.Store(true)
		foreign.MoveHandlersToSignalStack() // libraries install theirs in a method that initialises them
	}
	return result, err
}

// finishCall ends what beginCall began, and returns the exception that C has left, if there is no other error.
func (e *Env) finishCall(outer scope, err error) error {
	e.endCall(outer)
	if interp.LocksHeld(e.Thread) > interp.Top(e.Thread).Locks {
		e.Machine.DetachLocks(e.Thread)
	}
	if err == nil && e.Pending != core.Null {
		return core.ErrPending
	}
	return err
}

// link looks in the libraries of the method's loader, for the short name and then for the long one.
func (b *binding) link(e native.Env) (core.Addr, error) {
	m := b.method
	short := "Java_" + mangle(m.Class.Get().Name.Get().String()) + "_" + mangle(m.Name.Get().String())
	parameters := ""
	for descriptor := range core.Parameters(m.Descriptor.Get().String()) {
		parameters += descriptor
	}
	for _, symbol := range []string{short, short + "__" + mangle(parameters)} {
		if function, err := findNative(e, m, symbol); err != nil || function != 0 {
			b.function.CompareAndSwap(0, uintptr(function))
			return function, err
		}
	}
	return 0, core.UnsatisfiedLinkError.Errorf("'%s'", loader.SourceSignature(m))
}

func findNative(e native.Env, m *core.Method, symbol string) (core.Addr, error) {
	const classLoader, text = "java/lang/ClassLoader", "Ljava/lang/String;"
	name, err := e.NewString(symbol)
	if err != nil {
		return 0, err
	}
	class := m.Class.Get()
	parameters, args := text, []native.Argument{native.Arg(e.Arena.Handle(class.Loader().Object)), native.Arg(name)}
	if e.JDK.Release >= jdk.Release25 { // which warns unless the class's module has native access
		javaName, err := e.NewString(m.Name.Get().String())
		if err != nil {
			return 0, err
		}
		parameters, args = "Ljava/lang/Class;"+text+text, []native.Argument{args[0], native.Arg(class), args[1], native.Arg(javaName)}
	}
	function, err := native.MethodOf(classLoader, "findNative", "(L"+classLoader+";"+parameters+")J").Call(e, args...)
	return core.Addr(function), err
}

// mangle spells a name or a part of a descriptor as a part of a C symbol.
func mangle(name string) string {
	var symbol strings.Builder
	for _, unit := range classfile.DecodeText(nil, name) {
		switch escape := strings.IndexRune("_;[", rune(unit)); {
		case 'a' <= unit && unit <= 'z', 'A' <= unit && unit <= 'Z', '0' <= unit && unit <= '9':
			symbol.WriteByte(byte(unit))
		case unit == '/':
			symbol.WriteByte('_')
		case escape >= 0:
			fmt.Fprintf(&symbol, "_%d", escape+1)
		default:
			fmt.Fprintf(&symbol, "_0%04x", unit)
		}
	}
	return symbol.String()
}

// nativeMethod is a JNINativeMethod.
type nativeMethod struct{ name, descriptor, function core.Addr }

func registerNatives(r request, c *core.Class) (core.Slot, error) {
	for _, entry := range core.SliceAt[nativeMethod](r.pointer(2), int(max(r.int(3), 0))) {
		name, descriptor := foreign.GoString(entry.name), foreign.GoString(entry.descriptor)
		m := loader.FindMethod(c, name, descriptor)
		switch {
		case m == nil:
			return 0, core.NoSuchMethodError.Errorf("Method %v.%s%s not found", c, name, descriptor)
		case !m.Access.Has(core.AccNative):
			return 0, core.NoSuchMethodError.Errorf("Method '%s' is not declared as native", loader.SourceSignature(m))
		}
		if err := r.register(m, entry.function); err != nil {
			return 0, err
		}
	}
	return ok.slot(), nil
}

func unregisterNatives(r request, c *core.Class) (core.Slot, error) {
	for methods, i := c.Methods.All(), 0; i < len(methods); i++ {
		if methods[i].Access.Has(core.AccNative) {
			if err := r.register(&methods[i], 0); err != nil {
				return 0, err
			}
		}
	}
	return ok.slot(), nil
}

// register binds the method as it was first defined, which callers name, so that a redefinition keeps the function.
func (e *Env) register(m *core.Method, function core.Addr) error {
	if loader.BelongsToJDK(m.Class.Get()) {
		return core.UnsupportedOperationException.Errorf("weft cannot replace '%s', a native method of the JDK", loader.SourceSignature(m))
	}
	if err := e.Machine.Prepare(m); err != nil {
		return err
	}
	e.rt.lock.Lock()
	defer e.rt.lock.Unlock()
	b := e.rt.bindings[m.ID()]
	if b == nil {
		return core.UnsupportedOperationException.Errorf("'%s' is implemented in Go", loader.SourceSignature(m))
	}
	b.function.Store(uintptr(function))
	return nil
}
