package sim

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/vm/native"
)

// uncaught is the hook of Thread.dispatchUncaughtException.
func (w *Worker) uncaught(args []core.Slot) error {
	a := w.current
	e := native.Env{Thread: a.thread, Parts: w.vm.Parts}
	thrown := e.NewHandle(args[1].Ref())
	for c := e.ClassOf(thrown); c != nil; c = c.Super.Get() {
		if slices.Contains(w.allowed, c.String()) {
			w.tell(a, Thread, "dies of %s, which is allowed", simpleName(e.ClassOf(thrown).String()))
			return nil
		}
	}
	headline, frames, _ := strings.Cut(w.vm.Runtime.Describe(e, thrown), "\n\tat ")
	origin, _, _ := strings.Cut(frames, "\n")
	w.tell(a, End, "dies of %s", strings.TrimPrefix(headline, "java.lang."))
	return w.fail(Failure{
		Kind: Exception, Message: fmt.Sprintf("Exception in thread %q %s", w.threadName(a), w.describeChain(e, thrown)),
		Signature: e.ClassOf(thrown).String() + " at " + origin,
	})
}

// describeChain asks an exception for its message and its cause, since many classes compute them. One that
// cannot answer is described by its fields.
func (w *Worker) describeChain(e native.Env, thrown core.Handle) string {
	const mostCauses = 8
	w.beginAtomic(w.current)
	defer w.endAtomic(w.current)
	ask := func(method, descriptor string) core.Handle {
		answer, _ := native.MethodOf("java/lang/Throwable", method, descriptor).CallObject(e, native.Arg(thrown))
		e.Pending = core.Null
		return answer
	}
	var chain []string
	for ; !thrown.IsNull() && len(chain) < mostCauses; thrown = ask("getCause", "()Ljava/lang/Throwable;") {
		text := w.vm.Runtime.DescribeAlone(e, thrown)
		if headline := ask("toString", "()Ljava/lang/String;"); !headline.IsNull() {
			frames := strings.Index(text+"\n\tat ", "\n\tat ")
			text = e.Loader.GoString(headline.Ref()) + text[frames:]
		}
		chain = append(chain, text)
	}
	return strings.Join(chain, "\nCaused by: ")
}
