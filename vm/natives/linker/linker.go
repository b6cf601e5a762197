// Package linker supplies the natives under java.lang.foreign.Linker and SymbolLookup.
//
// The class library knows the calling convention: it takes structures apart, and says which register or
// stack slot each primitive value goes to. What is left is to move those values, and to cross to C as package
// jni does. The library sees the address of a plan where HotSpot gives it that of generated code.
package linker

import (
	"sync"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/vm/foreign"
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/jni"
)

const (
	abiPackage      = "jdk/internal/foreign/abi/"
	entryPointClass = abiPackage + "NativeEntryPoint"
	rawLibraries    = "jdk/internal/loader/RawNativeLibraries"
)

// linker is the package's state in one VM.
type linker struct {
	rt *jni.Runtime
	// downcalls has the addresses of the plans, and upcalls the root of each callback's method handle.
	downcalls, upcalls sync.Map
}

// Register adds the package's natives to a VM. JDK 17 has none of them.
func Register(r *native.Registry, rt *jni.Runtime) {
	l := &linker{rt: rt}
	optional := func(class string, bind func(*native.Class)) {
		r.Class(class, func(c *native.Class) { bind(c.InSomeReleases()) })
	}
	optional("jdk/internal/vm/ForeignLinkerSupport", func(c *native.Class) {
		c.Constant("isSupported0", core.BoolSlot(foreign.Unavailable == ""))
	})
	optional(rawLibraries, l.bindLibraries)
	optional(entryPointClass, l.bindEntryPoint)
	optional("java/lang/invoke/MethodHandle", l.bindDowncall)
	optional(abiPackage+"UpcallLinker", func(c *native.Class) {
		c.Nothing("registerNatives")
		native.Func5(c, "makeUpcallStub", l.makeUpcall)
	})
	optional(abiPackage+"UpcallStubs", func(c *native.Class) {
		c.Nothing("registerNatives")
		native.Func1(c, "freeUpcallStub0", l.freeUpcall)
	})
	// C may still have the callbacks, so they stay.
	r.OnClose(func() {
		for address := range l.downcalls.Range {
			foreign.Unshare(address.(core.Addr))
		}
	})
}

func (l *linker) start(e native.Env) error {
	if err := l.rt.Start(e.Thread); err != nil {
		return core.UnsupportedOperationException.Errorf("%v", err)
	}
	return nil
}

func (l *linker) bindLibraries(c *native.Class) {
	handle := native.FieldOf[core.Addr](rawLibraries+"$RawNativeLibraryImpl", "handle")
	native.Func2(c, "load0", func(e native.Env, library, name core.Handle) (bool, error) {
		path, err := e.GoString(name)
		if err == nil {
			err = l.start(e)
		}
		var opened foreign.Library
		if err == nil {
			err = l.rt.Manage(e.Thread, func(*jni.Env) { opened, _ = foreign.Open(path) }) // the library has no use for the reason
		}
		handle.Set(e, library, core.Addr(opened))
		return opened != 0, err
	})
	native.Proc2(c, "unload0", func(e native.Env, _ core.Handle, opened core.Addr) error {
		return l.rt.Manage(e.Thread, func(*jni.Env) { foreign.Library(opened).Close() })
	})
}
