package jni

import (
	"fmt"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/vm/foreign"
)

// function is an entry of the JNIEnv's table.
type function struct {
	name   string
	run    body // nil if it has only a shortcut
	traits traits
}

// body returns a reference as it is, and the handles that it takes last only until it returns.
type body func(request) (core.Slot, error)

type traits uint8

const (
	givesObject traits = 1 << iota // the result becomes a local reference
	givesStatus                    // which is negative after an exception
	direct                         // it sees the pending exception, and keeps the handles that it takes
)

// serve is the way in from C for every function.
func (fn *function) serve(f *foreign.Frame) {
	e := foreign.Shared[Env](core.Addr(f.Ints[0]))
	if !e.isInC {
		e.rt.Host.Fail(fmt.Errorf("native code called %s with a JNIEnv that is not its thread's", fn.name))
		select {}
	}
	defer e.recover()
	var result core.Slot
	err := e.beginCallback(f)
	if err != nil {
		e.raise(err)
	}
	if fn.traits&direct != 0 {
		result, err = fn.run(request{e, f})
	} else {
		result, err = e.shielded(fn.run, f)
	}
	switch {
	case err != nil && fn.traits&givesStatus != 0:
		result = failed.slot()
	case err != nil:
		result = 0
	case fn.traits&givesObject != 0:
		result = core.Slot(e.newLocal(result.Ref()))
	}
	f.Return(uint64(result))
	e.endCallback(err)
}

// shielded sets a pending exception aside while a function runs. Most must not be called with one, but are.
func (e *Env) shielded(run body, f *foreign.Frame) (core.Slot, error) {
	mark := e.HandleMark()
	var earlier core.Handle
	if e.Pending != core.Null {
		earlier, e.Pending = e.NewHandle(e.Pending), core.Null
	}
	result, err := run(request{e, f})
	if err == nil {
		e.Pending = earlier.Ref()
	}
	e.ReleaseHandles(mark)
	return result, err
}

// recover keeps a panic from unwinding through C. It ends the program.
func (e *Env) recover() {
	if cause := recover(); cause != nil {
		e.rt.Lang.Panicked(e.Thread, cause)
		e.Retire()
	}
}

// request is a call of a function. Its methods read the arguments by position; the JNIEnv is at zero.
type request struct {
	*Env
	frame *foreign.Frame
}

func (r request) pointer(i int) core.Addr { return core.Addr(r.frame.Ints[i]) }

func (r request) int(i int) int32 { return int32(r.frame.Ints[i]) }

func (r request) text(i int) string { return foreign.GoString(r.pointer(i)) }

func (r request) jobject(i int) jobject { return jobject(r.frame.Ints[i]) }

func (r request) ref(i int) core.Ref { return r.resolve(r.jobject(i)) }

func (r request) handle(i int) core.Handle { return r.NewHandle(r.ref(i)) }

// object is ref for an argument that must not be null.
func (r request) object(i int) (core.Ref, error) {
	if object := r.ref(i); object != core.Null {
		return object, nil
	}
	return core.Null, core.NullPointerException.Errorf("argument %d of a JNI function is null", i)
}

// instance is object for an argument that must be of a certain class.
func (r request) instance(i int, class *core.Class) (core.Ref, error) {
	object, err := r.object(i)
	if err == nil && !r.Arena.ClassOf(object).IsSubtypeOf(class) {
		return core.Null, r.mismatch(i, class.String())
	}
	return object, err
}

func (r request) mismatch(i int, wanted string) error {
	return core.IllegalArgumentException.Errorf("argument %d of a JNI function is of %v, not %s", i, r.Arena.ClassOf(r.ref(i)), wanted)
}

func (r request) class(i int) (*core.Class, error) {
	mirror, err := r.instance(i, r.Loader.Known.Class)
	if err != nil {
		return nil, err
	}
	return r.Arena.Mirrored(mirror), nil
}

// onClass adapts a function whose first argument is a class.
func onClass(run func(request, *core.Class) (core.Slot, error)) body {
	return func(r request) (core.Slot, error) {
		c, err := r.class(1)
		if err != nil {
			return 0, err
		}
		return run(r, c)
	}
}

// value converts what C has passed or returned in a register or a jvalue.
func (e *Env) value(kind core.Kind, word uint64) core.Slot {
	switch kind {
	case core.Reference:
		return core.RefSlot(e.resolve(jobject(word)))
	case core.Boolean:
		return core.BoolSlot(uint8(word) != 0)
	case core.Long, core.Double:
		return core.Slot(word)
	default:
		return kind.Narrow(core.Slot(uint32(word)))
	}
}

// tell sets a jboolean through a pointer that may be null.
func tell(flag core.Addr, value bool) {
	if flag != 0 {
		*core.At[bool](flag) = value
	}
}

func handleSlot(h core.Handle, err error) (core.Slot, error) { return h.Slot(), err }

func refSlot(r core.Ref, err error) (core.Slot, error) { return core.RefSlot(r), err }

func allocate(size int) (core.Addr, error) {
	if block := foreign.Malloc(size); block != 0 {
		return block, nil
	}
	return 0, core.OutOfMemoryError.Errorf("no room for a copy of %d bytes for native code", size)
}
