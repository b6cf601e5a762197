package jni

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/foreign"
	"github.com/weft-jvm/weft/vm/native"
)

// The class library keeps each loader's libraries, and unloads them when that has died.
const (
	librariesClass = "jdk/internal/loader/NativeLibraries"
	libraryClass   = librariesClass + "$NativeLibraryImpl"
)

// builtinLibraries are the JDK's libraries whose natives weft supplies.
var builtinLibraries = [...]string{
	"java", "jimage", "net", "nio", "extnet", "zip", "management", "management_ext", "management_agent", "rmi", "jaas", "instrument", "attach",
}

// builtinHandle is that of each of them.
const builtinHandle = 1

// whyNotLoaded is empty for a library of the program's own. Those of the JDK need HotSpot's insides.
func whyNotLoaded(library string, from *core.Class) string {
	switch {
	case slices.Contains([]string{"libawt.so", "libfontmanager.so", "liblcms.so", "libjavajpeg.so", "libjsound.so"}, library):
		return "weft does not support AWT, Swing, images or sound"
	case library == "libsaproc.so":
		return "weft does not support jhsdb"
	case from != nil && loader.BelongsToJDK(from) && library != "libsyslookup.so": // which only needs the C library
		return "weft does not support this library of the JDK"
	default:
		return ""
	}
}

func (rt *Runtime) bindLibraries(c *native.Class) {
	native.Func1(c, "findBuiltinLib", func(e native.Env, file core.Handle) (core.Handle, error) {
		name, err := e.GoString(file)
		name = strings.TrimSuffix(strings.TrimPrefix(name, "lib"), ".so")
		if err != nil || !slices.Contains(builtinLibraries[:], name) {
			return core.Handle{}, err
		}
		return e.NewString(name)
	})
	// JDK 17 also loads libraries that are not for JNI here, and passes a library where the others pass its handle.
	c = c.InSomeReleases()
	native.Func5(c, "load", func(e native.Env, library, path core.Handle, isBuiltin, isJNI, _ bool) (bool, error) {
		return true, rt.load(e, library, path, isBuiltin, isJNI)
	})
	native.Func4(c, "load", func(e native.Env, library, path core.Handle, isBuiltin, _ bool) (bool, error) {
		return true, rt.load(e, library, path, isBuiltin, true)
	})
	native.Proc4(c, "unload", func(e native.Env, _ core.Handle, _, isJNI bool, handle core.Addr) error {
		return rt.unload(e, foreign.Library(handle), isJNI)
	})
	native.Proc3(c, "unload", func(e native.Env, _ core.Handle, _ bool, handle core.Addr) error {
		return rt.unload(e, foreign.Library(handle), true)
	})
	handleOf := native.FieldOf[core.Addr](libraryClass, "handle")
	native.Func2(c, "findEntry0", func(e native.Env, library, name core.Handle) (core.Addr, error) {
		return findEntry(e, handleOf.Get(e, library), name)
	})
	native.Func2(c, "findEntry0", findEntry)
}

func findEntry(e native.Env, handle core.Addr, name core.Handle) (entry core.Addr, err error) {
	symbol, err := e.GoString(name)
	if err != nil || handle == builtinHandle || strings.Contains(symbol, "\x00") {
		return 0, err
	}
	// The loader's lock may be held by a constructor.
	err = e.Blocking(func() { entry = foreign.Library(handle).Find(symbol) })
	return entry, err
}

func (rt *Runtime) load(e native.Env, library, name core.Handle, isBuiltin, isJNI bool) error {
	path, err := e.GoString(name)
	handle, needs := foreign.Library(builtinHandle), version1_8
	if err == nil && !isBuiltin {
		from := native.FieldOf[*core.Class](libraryClass, "fromClass").Get(e, library)
		if why := whyNotLoaded(filepath.Base(path), from); why != "" {
			return core.UnsatisfiedLinkError.Errorf("%s: %s", path, why)
		}
		handle, needs, err = rt.open(e, path, isJNI)
	}
	if err == nil {
		native.FieldOf[core.Addr](libraryClass, "handle").Set(e, library, core.Addr(handle))
		native.FieldOf[version](libraryClass, "jniVersion").Set(e, library, needs)
	}
	return err
}

func (rt *Runtime) open(caller native.Env, path string, isJNI bool) (l foreign.Library, needs version, err error) {
	if err := rt.Start(caller.Thread); err != nil {
		return 0, 0, core.UnsatisfiedLinkError.Errorf("%s: %v", path, err)
	}
	var openErr error
	needs = version1_1
	err = rt.Manage(caller.Thread, func(e *Env) {
		if l, openErr = shared().open(path, core.Addr(rt.javaVM.Load())); openErr == nil && isJNI && e.callHook(l, "JNI_OnLoad") {
			needs = version(e.Call.Result.Ints[0])
		}
	})
	switch {
	case openErr != nil:
		return 0, 0, core.UnsatisfiedLinkError.Errorf("%s: %v", path, openErr)
	case err == nil && !rt.supports(needs):
		err = core.UnsatisfiedLinkError.Errorf("unsupported JNI version 0x%08X required by %s", uint32(needs), path)
	}
	if l != 0 && core.IsJavaException(err) {
		_ = caller.Blocking(func() { shared().close(l) }) // an abandoned thread is told again
	}
	return l, needs, err
}

func (rt *Runtime) unload(caller native.Env, l foreign.Library, isJNI bool) error {
	if l == builtinHandle {
		return nil
	}
	return rt.Manage(caller.Thread, func(e *Env) {
		if isJNI {
			e.callHook(l, "JNI_OnUnload")
		}
		shared().close(l)
	})
}

// Manage runs what loads or unloads a library as if it were a native method.
func (rt *Runtime) Manage(t *threads.Thread, fn func(*Env)) error {
	e := rt.Enter(t)
	defer e.Leave()
	outer := e.beginCall()
	visit, err := e.depart(threads.WaitingHabit())
	if err == nil {
		fn(e)
		foreign.MoveHandlersToSignalStack()
		err = e.arrive(visit)
	}
	return e.finishCall(outer, err)
}

// callHook calls a library's function with the JavaVM, and reports whether there is one.
func (e *Env) callHook(l foreign.Library, name string) bool {
	hook := l.Find(name)
	if hook != 0 {
		e.Call.Begin(hook, 0)
		e.Call.Set(0, uint64(e.rt.javaVM.Load()))
		e.Call.Set(1, 0)
		e.Call.Invoke()
	}
	return hook != 0
}
