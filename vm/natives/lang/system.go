package lang

import (
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/flags"
	"github.com/weft-jvm/weft/vm/native"
)

func arraycopy(e native.Env, args []core.Slot) (core.Slot, error) {
	return 0, e.Heap.ArrayCopy(args[0].Ref(), args[1].Int(), args[2].Ref(), args[3].Int(), args[4].Int())
}

func (rt *Runtime) bindSystem(c *native.Class) {
	c.Nothing("registerNatives")
	native.Proc1(c, "setIn0", native.StaticOf[core.Handle]("java/lang/System", "in").Set)
	native.Proc1(c, "setOut0", native.StaticOf[core.Handle]("java/lang/System", "out").Set)
	native.Proc1(c, "setErr0", native.StaticOf[core.Handle]("java/lang/System", "err").Set)
	native.Func0(c, "currentTimeMillis", func(e native.Env) (int64, error) { return e.Threads.Clock().Now().UnixMilli(), nil })
	native.Func0(c, "nanoTime", func(e native.Env) (int64, error) { return e.Threads.Clock().Nanos(), nil })
	native.Func1(c, "identityHashCode", identityHash)
	copyElements := arraycopy
	if rt.parts.Observer != nil {
		copyElements = observedArraycopy
	}
	c.Raw("arraycopy(Ljava/lang/Object;ILjava/lang/Object;II)V", copyElements)
	native.Func1(c, "mapLibraryName", func(e native.Env, library core.Handle) (string, error) {
		name, err := e.GoString(library)
		return "lib" + name + ".so", err
	})
}

func (rt *Runtime) bindRuntime(c *native.Class) {
	native.Func1(c, "availableProcessors", func(e native.Env, _ core.Handle) (int32, error) { return int32(e.Threads.Cores()), nil })
	native.Func1(c, "freeMemory", func(e native.Env, _ core.Handle) (int64, error) {
		stats := e.Heap.Stats()
		return int64(stats.Committed - stats.Used), nil
	})
	native.Func1(c, "totalMemory", func(e native.Env, _ core.Handle) (int64, error) { return int64(e.Heap.Stats().Committed), nil })
	native.Func1(c, "maxMemory", func(e native.Env, _ core.Handle) (int64, error) { return int64(e.Heap.Stats().Max), nil })
	native.Proc1(c, "gc", func(e native.Env, _ core.Handle) error {
		if rt.options.DisableExplicitGC {
			return nil
		}
		if rt.options.GC.ExplicitIsConcurrent {
			return e.Heap.CollectConcurrently(e.Thread, "System.gc()")
		}
		return e.Heap.Collect(e.Thread, "System.gc()")
	})
}

func (rt *Runtime) bindShutdown(c *native.Class) {
	c.Nothing("beforeHalt")
	native.Proc1(c, "halt0", func(e native.Env, status int32) error {
		rt.host.Halt(int(status))
		for {
			if err := e.AwaitSignal(); err != nil {
				return err
			}
		}
	})
}

func bindEnvironment(c *native.Class) {
	native.Func0(c, "environ", func(e native.Env) (core.Handle, error) {
		var namesAndValues []string
		for _, variable := range e.Environ {
			if name, value, found := strings.Cut(variable, "="); found {
				namesAndValues = append(namesAndValues, name, value)
			}
		}
		return e.NewArrayOf(e.Loader.PrimitiveArray(core.Byte), len(namesAndValues), func(i int) (core.Handle, error) {
			return e.NewBytes([]byte(namesAndValues[i]))
		})
	})
}

func (rt *Runtime) bindAssertionStatus(c *native.Class) {
	native.Func1(c, "desiredAssertionStatus0", func(_ native.Env, class *core.Class) (bool, error) {
		return rt.options.Assertions.Enabled(class.String(), class.Loader().IsBoot()), nil
	})
}

func (rt *Runtime) bindAssertionDirectives(c *native.Class) {
	const class = "java/lang/AssertionStatusDirectives"
	assertions := &rt.options.Assertions
	native.Func0(c, "retrieveDirectives", func(e native.Env) (core.Handle, error) {
		directives, err := e.NewObject(class)
		if err != nil {
			return directives, err
		}
		setRules := func(namesField, statesField string, rules []flags.AssertionRule) error {
			names, err := e.NewArrayOf(e.Loader.Known.String, len(rules), func(i int) (core.Handle, error) {
				return e.NewString(rules[i].Name)
			})
			if err != nil {
				return err
			}
			states, err := e.NewPrimitiveArray(core.Boolean, len(rules))
			if err != nil {
				return err
			}
			for i, rule := range rules {
				e.Bytes(states)[i] = byte(core.BoolSlot(rule.Enabled))
			}
			native.FieldOf[core.Handle](class, namesField).Set(e, directives, names)
			native.FieldOf[core.Handle](class, statesField).Set(e, directives, states)
			return nil
		}
		native.FieldOf[bool](class, "deflt").Set(e, directives, assertions.User)
		if err := setRules("classes", "classEnabled", assertions.Classes); err != nil {
			return directives, err
		}
		return directives, setRules("packages", "packageEnabled", assertions.Packages)
	})
}
