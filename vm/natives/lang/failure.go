package lang

import (
	"fmt"
	"io"
	"runtime/debug"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/diag/snapshot"
)

// Recover is deferred at the bottom of every thread. It turns a full arena into the end of the program.
// Any other panic is a failure of weft's, after which no state can be trusted: it is reported with the
// thread's Java stack, and goes on to end the process.
func (rt *Runtime) Recover(t *threads.Thread) { rt.Panicked(t, recover()) }

// Panicked is [Runtime.Recover] for a caller that has recovered by itself.
func (rt *Runtime) Panicked(t *threads.Thread, cause any) {
	switch cause := cause.(type) {
	case nil:
	case core.ArenaFull:
		rt.host.Fail(cause)
	default:
		rt.reportFailure(rt.parts.Stdio[2], t, cause)
		panic(cause)
	}
}

func (rt *Runtime) reportFailure(w io.Writer, t *threads.Thread, cause any) {
	_, _ = fmt.Fprintf(w, "weft has failed: %v\nUnless the program misused Unsafe or native code, this is a bug in weft.\n", cause)
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if recover() != nil {
			_, _ = fmt.Fprintln(w, "\t(the rest of the stack is damaged)")
		}
		_, _ = fmt.Fprintln(w)
	}()
	rt.PrintStack(w, t)
}

// PrintStack names the running thread and lists its frames, without running Java code.
func (rt *Runtime) PrintStack(w io.Writer, t *threads.Thread) {
	if t.Object != core.Null {
		_, _ = fmt.Fprintf(w, "In thread %s:\n", snapshot.Quoted(threadName(rt.threads.env(t), objectOf(t))))
	}
	depth := 0
	for a := range rt.parts.Machine.Stack(t) {
		if depth++; depth > defaultTraceDepth {
			break
		}
		_, _ = fmt.Fprintf(w, "\tat %v\n", snapshot.Site(a))
	}
}
