package jni

import (
	"errors"
	"fmt"
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/vm/native"
)

func throw(r request) (core.Slot, error) {
	throwable, err := r.instance(1, r.Loader.Known.Throwable)
	if err == nil {
		r.Pending = throwable
	}
	return ok.slot(), err
}

func throwNew(r request) (core.Slot, error) {
	defer r.ReleaseHandles(r.HandleMark())
	r.Pending = core.Null
	c, err := r.class(1)
	if err != nil {
		return 0, err
	}
	if !c.IsSubtypeOf(r.Loader.Known.Throwable) {
		return 0, core.IllegalArgumentException.Errorf("ThrowNew was given %v, which is no Throwable", c)
	}
	descriptor, args := "()V", []core.Handle(nil)
	if r.pointer(2) != 0 {
		message, err := r.NewString(r.text(2))
		if err != nil {
			return 0, err
		}
		descriptor, args = "(Ljava/lang/String;)V", []core.Handle{message}
	}
	throwable, err := r.Machine.Construct(r.Thread, c, descriptor, args...)
	if err == nil {
		r.Pending = throwable.Ref()
	}
	return ok.slot(), err
}

func exceptionOccurred(r request) (core.Slot, error) { return core.RefSlot(r.Pending), nil }

func exceptionClear(r request) (core.Slot, error) {
	r.Pending = core.Null
	return 0, nil
}

// exceptionDescribe clears the exception, and any that printing it throws.
func exceptionDescribe(r request) (core.Slot, error) {
	if r.Pending == core.Null {
		return 0, nil
	}
	defer r.ReleaseHandles(r.HandleMark())
	e, throwable := r.Env.Env, r.NewHandle(r.Pending)
	r.Pending = core.Null
	name := native.FieldOf[core.Ref]("java/lang/Thread", "name").GetIn(e, r.Object)
	_, _ = fmt.Fprintf(r.Stdio[2], "Exception in thread \"%s\" ", r.Loader.GoString(name))
	_, err := native.MethodOf("java/lang/Throwable", "printStackTrace", "()V").Call(e, native.Arg(throwable))
	if err != nil {
		_, err = r.Machine.Throwable(r.Thread, err)
	}
	return 0, err
}

func fatalError(r request) (core.Slot, error) {
	return 0, r.fatal("FATAL ERROR in native method: " + r.text(1))
}

// fatal returns an error that ends the program with a message and the thread's stack.
func (e *Env) fatal(message string) error {
	var stack strings.Builder
	e.rt.Lang.PrintStack(&stack, e.Thread)
	return errors.New(strings.TrimSpace(message + "\n" + stack.String()))
}
