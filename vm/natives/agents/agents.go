// Package agents starts Java agents, and serves java.lang.instrument and the attach API's side in a tool.
//
// Invariants:
//   - Which transformers there are is read from the heap each time, so a VM that goes back to a checkpoint
//     forgets them with everything else.
//   - An agent never sees a class that its own transformer causes to be loaded.
//   - A VM with no agent pays one test for each class that it defines.
package agents

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/flags"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/loader/jdk"
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/native"
)

const (
	instrumentationClass = "sun/instrument/InstrumentationImpl"
	modulesClass         = "jdk/internal/module/Modules"
)

// Agents holds those of one VM.
type Agents struct {
	parts *native.Parts
	calls func() *transformCalls

	lock sync.Mutex
	// started is in the order in which they transform. The library knows an agent by its index.
	started []*agent
	// busy has the threads that are inside a transformer.
	busy map[visit]bool
}

type agent struct {
	jar            string
	canRetransform bool
	// instrumentation holds null until that has been constructed.
	instrumentation core.Root
}

type visit struct {
	*agent
	thread *threads.Thread
}

// Register adds the natives.
func Register(r *native.Registry) *Agents {
	a := &Agents{parts: r.Parts, calls: sync.OnceValue(newTransformCalls)}
	r.Class(instrumentationClass, a.bindInstrumentation)
	return a
}

func (a *Agents) all() []*agent {
	a.lock.Lock()
	defer a.lock.Unlock()
	return a.started
}

// Occasion is a time at which an agent can start.
type Occasion struct{ attribute, caller string }

// AtStart is before the program's main class is loaded.
func AtStart() Occasion { return Occasion{"Premain-Class", "loadClassAndCallPremain"} }

// OnAttach is when a tool asks.
func OnAttach() Occasion { return Occasion{"Agent-Class", "loadClassAndCallAgentmain"} }

// The failures that come before an agent's own code has run, in HotSpot's words.
var (
	ErrBadJar         = errors.New("Error opening zip file or JAR manifest missing") //nolint:staticcheck
	ErrNoClass        = errors.New("Failed to find a manifest attribute")            //nolint:staticcheck
	ErrNotOnClassPath = errors.New("Unable to add JAR file to system class path")    //nolint:staticcheck
)

// Start loads an agent and runs its premain or agentmain, whose exception it returns.
func (a *Agents) Start(e native.Env, given flags.Agent, when Occasion) error {
	defer e.ReleaseHandles(e.HandleMark())
	m, err := readManifest(e, given.Jar, when.attribute)
	if err != nil {
		return err
	}
	if err := e.LoadModule("java.instrument"); err != nil {
		return err
	}
	for _, path := range m.bootClassPath {
		e.Loader.AppendToBootPath(path)
	}
	// The launcher has put the program's own jar there.
	if when == AtStart() || when == OnAttach() {
		if err := appendToClassPath(e, given.Jar); core.IsJavaException(err) {
			e.Pending = core.Null
			return fmt.Errorf("%w: %s", ErrNotOnClassPath, given.Jar)
		} else if err != nil {
			return err
		}
	}
	instrumentation, err := a.add(e, given.Jar, m, when == OnAttach() && !e.Flags.Current().IsGiven("EnableDynamicAgentLoading"))
	if err != nil {
		return err
	}
	class, err := e.NewString(m.class)
	var options core.Handle
	if err == nil && given.HasOptions {
		options, err = e.NewString(given.Options)
	}
	if err == nil {
		_, err = native.MethodOf(instrumentationClass, when.caller, "(Ljava/lang/String;Ljava/lang/String;)V").
			Call(e, native.Arg(instrumentation), native.Arg(class), native.Arg(options))
	}
	return err
}

func (a *Agents) add(e native.Env, jar string, m manifest, warn bool) (core.Handle, error) {
	added := &agent{jar: jar, canRetransform: m.canRetransform, instrumentation: e.Arena.NewRoot(core.Null)}
	a.lock.Lock()
	earlier := a.started
	a.started = append(slices.Clip(earlier), added)
	a.lock.Unlock()
	e.Arena.OnRewind(func() { a.started = a.started[:min(len(a.started), len(earlier))] })

	const canSetNativePrefix = false
	descriptor, args := "(JZZ)V", []native.Argument{native.Arg(int64(len(earlier))), native.Arg(m.canRedefine), native.Arg(canSetNativePrefix)}
	if e.JDK.Release > jdk.Release17 {
		descriptor, args = "(JZZZ)V", append(args, native.Arg(warn))
	}
	instrumentation, err := native.MethodOf(instrumentationClass, core.ConstructorName, descriptor).New(e, args...)
	if err != nil {
		return instrumentation, err
	}
	// A transformation must not have to load what it needs to be carried out.
	if err := a.calls().resolve(e); err != nil {
		return instrumentation, err
	}
	e.Arena.Handle(added.instrumentation).Set(instrumentation.Ref())
	if !e.Loader.IsTransforming() {
		e.Loader.SetTransformer(a.transform)
	}
	return instrumentation, nil
}

func appendToClassPath(e native.Env, jar string) error {
	system, err := native.MethodOf("java/lang/ClassLoader", "getSystemClassLoader", "()Ljava/lang/ClassLoader;").CallObject(e)
	if err != nil {
		return err
	}
	method := loader.FindMethod(e.ClassOf(system), "appendToClassPathForInstrumentation", "(Ljava/lang/String;)V")
	if method == nil {
		return core.UnsupportedOperationException.Errorf("Not supported")
	}
	path, err := e.NewString(jar)
	if err == nil {
		_, err = e.Invoke(method, native.Arg(system), native.Arg(path))
	}
	return err
}
