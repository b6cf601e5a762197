package native

import (
	"os"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/flags"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/interp"
	"github.com/weft-jvm/weft/jmm"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/loader/jdk"
	"github.com/weft-jvm/weft/monitor"
	"github.com/weft-jvm/weft/threads"
)

// Parts is the VM as natives see it.
type Parts struct {
	Arena    *core.Arena
	Threads  *threads.Registry
	Heap     *heap.Heap
	Monitors *monitor.Monitors
	Loader   *loader.Loader
	Machine  *interp.Machine
	JDK      *jdk.JDK
	// Observer is nil in an ordinary run. Unlike the rest, it is set before areas register.
	Observer jmm.Observer
	// Flags has the values that tools see, and may change.
	Flags *flags.Live

	// Stdio holds what the program knows as descriptors 0, 1 and 2. The VM does not own them.
	Stdio [3]*os.File
	// Environ is the program's environment, as name=value.
	Environ []string
	// CallSiteChanged discards compiled code that relied on the target of a call site.
	CallSiteChanged func(*threads.Thread)
}

// Env is the first parameter of every native: the calling thread and its VM. The handles that its
// methods return last until the native does; a long loop frees them with ReleaseHandles.
type Env struct {
	*threads.Thread
	*Parts
}

// Hold puts a fresh reference into a handle, as in e.Hold(e.Heap.Clone(e.Thread, this)).
func (e Env) Hold(r core.Ref, err error) (core.Handle, error) {
	if err != nil {
		return core.Handle{}, err
	}
	return e.NewHandle(r), nil
}

// PollIfAsked is for a native that works for long, between two portions. References other than handles die.
func (e Env) PollIfAsked() error {
	if e.PollRequested() {
		return e.Poll()
	}
	return nil
}

// Throw makes a throwable the pending exception, and returns the error that says so.
func (e Env) Throw(throwable core.Handle) error {
	if throwable.IsNull() {
		return core.NullPointerException.New()
	}
	e.Pending = throwable.Ref()
	return core.ErrPending
}

// ThrowNew constructs a throwable and throws it. Where a message is enough, a [core.Exception] is shorter.
func (e Env) ThrowNew(constructor *Method, args ...Argument) error {
	throwable, err := constructor.New(e, args...)
	if err != nil {
		return err
	}
	return e.Throw(throwable)
}

// Class returns a class of the boot loader, initialised.
func (e Env) Class(name string) (*core.Class, error) {
	c, err := e.Loader.BootClass(e.Thread, name)
	if err == nil && !c.IsInitialized() {
		err = e.Loader.Initialize(e.Thread, c)
	}
	return c, err
}

// ClassOf returns the class of an object other than null.
func (e Env) ClassOf(object core.Handle) *core.Class { return e.Arena.ClassOf(object.Ref()) }

// Mirror returns the java.lang.Class of c, or null for nil.
func (e Env) Mirror(c *core.Class) core.Handle {
	if c == nil {
		return core.Handle{}
	}
	return e.Arena.Handle(c.Mirror)
}

// GoString copies a java.lang.String, and throws NullPointerException for null.
func (e Env) GoString(s core.Handle) (string, error) {
	if s.IsNull() {
		return "", core.NullPointerException.New()
	}
	return e.Loader.GoString(s.Ref()), nil
}

// NewString returns a new java.lang.String.
func (e Env) NewString(s string) (core.Handle, error) {
	return e.Hold(e.Loader.NewString(e.Thread, s))
}

// NewObject allocates an instance of a class of the boot loader, and runs no constructor.
func (e Env) NewObject(class string) (core.Handle, error) {
	c, err := e.Class(class)
	if err != nil {
		return core.Handle{}, err
	}
	return e.Hold(e.Heap.NewObject(e.Thread, c))
}

// Length returns the length of an array other than null.
func (e Env) Length(array core.Handle) int { return int(e.Arena.Length(array.Ref())) }

// NewPrimitiveArray allocates a zeroed array.
func (e Env) NewPrimitiveArray(element core.Kind, length int) (core.Handle, error) {
	return e.Hold(e.Heap.NewArray(e.Thread, e.Loader.PrimitiveArray(element), int32(length)))
}

// NewArray allocates an array of nulls.
func (e Env) NewArray(element *core.Class, length int) (core.Handle, error) {
	c, err := e.Loader.ArrayOf(e.Thread, element)
	if err != nil {
		return core.Handle{}, err
	}
	return e.Hold(e.Heap.NewArray(e.Thread, c, int32(length)))
}

// NewArrayOf allocates an array whose element i is what make(i) returns. The handles that make takes are
// released as it goes.
func (e Env) NewArrayOf(element *core.Class, length int, make func(i int) (core.Handle, error)) (core.Handle, error) {
	array, err := e.NewArray(element, length)
	for i := 0; i < length && err == nil; i++ {
		mark := e.HandleMark()
		var value core.Handle
		if value, err = make(i); err == nil {
			e.SetElement(array, i, value)
		}
		e.ReleaseHandles(mark)
	}
	return array, err
}

// NewStrings returns a new String[].
func (e Env) NewStrings(values []string) (core.Handle, error) {
	return e.NewArrayOf(e.Loader.Known.String, len(values), func(i int) (core.Handle, error) {
		return e.NewString(values[i])
	})
}

// Element reads an array of references. i must be in range.
func (e Env) Element(array core.Handle, i int) core.Handle {
	return e.NewHandle(e.Heap.LoadRef(array.Ref(), heap.ElementOffset(core.Reference, int32(i))))
}

// SetElement writes an array of references. i must be in range, and value of the element type.
func (e Env) SetElement(array core.Handle, i int, value core.Handle) {
	e.Heap.StoreRef(array.Ref(), heap.ElementOffset(core.Reference, int32(i)), value.Ref())
}

// NewBytes returns a new byte[] that holds a copy of data, which must not lie in the Java heap.
func (e Env) NewBytes(data []byte) (core.Handle, error) {
	array, err := e.NewPrimitiveArray(core.Byte, len(data))
	if err == nil {
		copy(e.Bytes(array), data)
	}
	return array, err
}

// Bytes views a byte[] other than null. Like a [core.Ref], the view dies when the thread next polls,
// blocks, allocates or calls Java.
func (e Env) Bytes(array core.Handle) []byte {
	return core.SliceAt[byte](e.Arena.Object(array.Ref())+core.DataOffset, e.Length(array))
}

// ByteRange is [Env.Bytes] for part of an array. It throws NullPointerException or IndexOutOfBoundsException.
func (e Env) ByteRange(array core.Handle, offset, length int32) ([]byte, error) {
	if array.IsNull() {
		return nil, core.NullPointerException.New()
	}
	if offset < 0 || length < 0 || int(offset)+int(length) > e.Length(array) {
		return nil, core.IndexOutOfBoundsException.New()
	}
	return e.Bytes(array)[offset:][:length], nil
}

// NewDirectBuffer returns a ByteBuffer over memory that the caller keeps.
func (e Env) NewDirectBuffer(start core.Addr, size int32) (core.Handle, error) {
	const class = "java/nio/DirectByteBuffer"
	if e.JDK.Release == jdk.Release17 {
		return MethodOf(class, "<init>", "(JI)V").New(e, Arg(start), Arg(size))
	}
	return MethodOf(class, "<init>", "(JJ)V").New(e, Arg(start), Arg(int64(size)))
}

// LoadModule adds one of the JDK's modules to those of the program, unless it is there.
func (e Env) LoadModule(name string) error {
	text, err := e.NewString(name)
	if err == nil {
		_, err = MethodOf("jdk/internal/module/Modules", "loadModule", "(Ljava/lang/String;)Ljava/lang/Module;").Call(e, Arg(text))
	}
	return err
}
