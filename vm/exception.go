package vm

import (
	"errors"
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/native"
)

// Exception is a Java exception as a Go error. A Go function that Java calls throws one by returning it, and then
// needs to fill in only Object.
type Exception struct {
	// Class is a name such as "java.sql.SQLException", and Message what getMessage returns.
	Class, Message string
	// StackTrace has the frames, and those of the causes.
	StackTrace string
	// Object is the Throwable.
	Object *Object
	// Cause is nil, another *Exception, or the error of the Go function that this exception stands for.
	Cause error
}

func (e *Exception) Error() string {
	if e.Message == "" {
		return e.Class
	}
	return e.Class + ": " + e.Message
}

// Unwrap returns the cause.
func (e *Exception) Unwrap() error { return e.Cause }

const runtimeException = "java/lang/RuntimeException"

// maxCauses also ends a cycle of causes.
const maxCauses = 16

// goError turns the failure of some work into what its caller in Go gets.
func (c *caller) goError(err error) error {
	if !core.IsJavaException(err) {
		return c.foreignError(err)
	}
	thrown, err := c.Machine.Throwable(c.Thread, err)
	if err != nil {
		return c.foreignError(err)
	}
	return c.describe(thrown, maxCauses)
}

func (c *caller) foreignError(err error) error {
	if errors.Is(err, threads.ErrAbandoned) {
		return c.jvm.whyOver()
	}
	return err
}

// describe does without the message or the cause if asking for it throws.
func (c *caller) describe(thrown core.Handle, causes int) *Exception {
	class, calls := c.ClassOf(thrown), &c.jvm.calls
	e := &Exception{Class: strings.Clone(class.String()), Object: c.newObject(thrown.Ref()), StackTrace: c.jvm.vm.runtime.Describe(c.Env, thrown)}
	if message, _ := calls.getMessage.CallObject(c.Env, native.Arg(thrown)); !message.IsNull() {
		e.Message = c.Loader.GoString(message.Ref())
	}
	c.Pending = core.Null
	if class == c.jvm.hosted.errorClass {
		e.Cause, _ = c.jvm.hosted.find(c.Env, thrown).(error)
	} else if cause, _ := calls.getCause.CallObject(c.Env, native.Arg(thrown)); !cause.IsNull() && causes > 0 {
		e.Cause = c.describe(cause, causes-1)
	}
	c.Pending = core.Null
	return e
}

// throw makes a Go error pending in Java: an *Exception as its own object, and any other inside a weft.GoException.
func (c *caller) throw(failure error, message string) error {
	if e, isJava := failure.(*Exception); isJava && e.Object != nil { //nolint:errorlint // a wrapper adds something, and so stays
		if thrown, err := c.hold(e.Object); err == nil && c.ClassOf(thrown).IsSubtypeOf(c.Loader.Known.Throwable) {
			return c.Throw(thrown)
		}
	}
	class := c.jvm.hosted.errorClass
	text, err := c.NewString(message)
	if err != nil {
		return err
	}
	thrown, err := c.host(class, failure)
	if err == nil {
		_, err = c.Invoke(loader.DeclaredMethod(class.Super.Get(), core.ConstructorName, "(Ljava/lang/String;)V"), native.Arg(thrown), native.Arg(text))
	}
	if err != nil {
		return err
	}
	return c.Throw(thrown)
}
