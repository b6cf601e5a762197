// Package jni loads a program's native libraries, calls their functions and serves theirs. docs/jni.md
// explains the design.
//
// Invariants:
//   - While C runs, its thread is claimable, and C holds no address in the Java heap but of an array that it has pinned.
//   - A thread is locked to its OS thread while it has an [Env], which it does as long as C's frames are on its stack.
//   - A Go error never unwinds through C's frames. A Java exception waits in Block.Pending; after any other
//     error the thread never runs again.
//   - The function tables, and which VM has which library, belong to the process.
package jni

import (
	"sync"

	"go.uber.org/atomic"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/classes"
	"github.com/weft-jvm/weft/vm/natives/lang"
)

// Config is what the package needs of the rest of the VM.
type Config struct {
	Lang       *lang.Runtime
	Host       lang.Host
	Reflection *classes.Reflection
	// Refusal, unless empty, says why this VM loads no library.
	Refusal string
	// Order, unless nil, is told of the synchronisation that C may do unseen.
	Order Order
}

// Order sees threads go to C and come from it.
type Order interface {
	Sending(*threads.Thread)
	Received(*threads.Thread)
}

// Runtime is the package's state in one VM.
type Runtime struct {
	Config
	parts *native.Parts

	// javaVM is zero until a library has been opened.
	javaVM   atomic.Uintptr
	starting sync.Once
	weak     weakReferences

	lock     sync.Mutex
	bindings map[core.MethodID]*binding
	envs     map[osThread]*Env

	buffers bufferAccess
}

// Register adds the package's natives to a VM, and has it look in libraries for those that it lacks.
func Register(r *native.Registry, c Config) *Runtime {
	rt := &Runtime{Config: c, parts: r.Parts}
	r.Class(librariesClass, rt.bindLibraries)
	r.Otherwise(rt.bind)
	r.OnClose(rt.close)
	return rt
}

// status is the result of the functions that can fail without an exception.
type status int32

const (
	ok           status = 0
	failed       status = -1
	detached     status = -2
	wrongVersion status = -3
	noMemory     status = -4
	existing     status = -5
)

func (s status) slot() core.Slot { return core.IntSlot(int32(s)) }
