// Package process supplies the natives that start, watch and end other processes.
//
// Invariants:
//   - A child gets descriptors 0 to 2, in blocking mode, and no other that the VM opened.
//   - A process is named by its id and its start time, since ids are used again.
package process

import (
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/posix"
)

// processes is the state of one VM's dealings with others.
type processes struct{ *posix.Host }

// Register adds the package's natives.
func Register(r *native.Registry, host *posix.Host) {
	s := processes{host}
	r.Class("java/lang/ProcessImpl", func(c *native.Class) {
		c.Nothing("init")
		native.Func11(c, "forkAndExec", s.forkAndExec)
	})
	r.Class("java/lang/ProcessHandleImpl", func(c *native.Class) {
		bindHandles(c)
		native.Func2(c, "waitForProcessExit0", s.awaitExit)
	})
	r.Class("java/lang/ProcessHandleImpl$Info", bindInfo)
	r.Class(unixSystem, bindAccount)
}
