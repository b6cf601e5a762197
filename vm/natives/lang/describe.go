package lang

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/vm/native"
)

func sourcePosition(method *core.Method, bci int) string {
	switch file, line := loader.SourceFile(method.Class.Get()), lineOf(method, bci); {
	case line == nativeLine:
		return "Native Method"
	case file == "":
		return "Unknown Source"
	case line < 0:
		return file
	default:
		return fmt.Sprintf("%s:%d", file, line)
	}
}

func printFrames(text *bytes.Buffer, memory core.Memory, frames []frame) {
	for _, f := range frames {
		method := f.method(memory)
		fmt.Fprintf(text, "\tat %v.%v(%s)\n", method.Class.Get(), method.Name.Get(), sourcePosition(method, f.bci()))
	}
}

// Describe prints a throwable and its causes without running Java code, for when the library has
// failed to start.
func (rt *Runtime) Describe(e native.Env, throwable core.Handle) string {
	const mostCauses = 8
	var text bytes.Buffer
	for range mostCauses {
		text.WriteString(rt.DescribeAlone(e, throwable) + "\n")
		cause := native.FieldOf[core.Handle](throwableClass, "cause").Get(e, throwable)
		if cause.IsNull() || cause.Ref() == throwable.Ref() {
			break
		}
		text.WriteString("Caused by: ")
		throwable = cause
	}
	return strings.TrimSuffix(text.String(), "\n")
}

// DescribeAlone is [Runtime.Describe] without the causes.
func (rt *Runtime) DescribeAlone(e native.Env, throwable core.Handle) string {
	text := bytes.NewBufferString(e.ClassOf(throwable).String())
	if message := native.FieldOf[core.Ref](throwableClass, "detailMessage").Get(e, throwable); message != core.Null {
		text.WriteString(": " + e.Loader.GoString(message))
	}
	text.WriteByte('\n')
	printFrames(text, e.Arena.Memory, framesIn(e, rt.traces.backtrace.Get(e, throwable)))
	return strings.TrimSuffix(text.String(), "\n")
}
