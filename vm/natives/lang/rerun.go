package lang

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/vm/native"
)

// Adopt makes e's thread carry on as a java.lang.Thread whose own thread is gone, as after a checkpoint.
func (rt *Runtime) Adopt(e native.Env, thread core.Handle) { rt.threads.connect(e, thread) }

// ForgetThreads drops what is known of threads that were abandoned. None is alive.
func (rt *Runtime) ForgetThreads() { rt.threads.table = threadTable{} }
