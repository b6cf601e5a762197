package sim

import (
	"math"
	"slices"
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/interp"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/stress/schedule"
	"github.com/weft-jvm/weft/threads"
)

func qualifiedName(m *core.Method) string {
	return m.Class.Get().Name.Get().String() + "." + m.Name.Get().String()
}

func hasAnyPrefix(name string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// transparent lists the natives whose results depend only on their arguments and on what the simulation sees.
// A call of any other counts as a change, so no loop that makes one is taken to spin.
var transparent = [...]string{
	"jdk/internal/misc/Unsafe.get", "jdk/internal/misc/Unsafe.put", "jdk/internal/misc/Unsafe.compareAnd",
	"jdk/internal/misc/Unsafe.weakCompareAnd", "jdk/internal/misc/Unsafe.loadFence", "jdk/internal/misc/Unsafe.storeFence",
	"jdk/internal/misc/Unsafe.fullFence", "java/lang/Thread.current", "java/lang/Thread.yield", "java/lang/Thread.holdsLock",
	"java/lang/Object.getClass", "java/lang/Object.hashCode", "java/lang/Object.notify", "java/lang/System.identityHashCode",
	"java/lang/Class.is", "java/lang/Float.", "java/lang/Double.", "java/lang/Math.", "java/lang/StrictMath.",
}

// Intercept implements [vm.Controller].
func (w controller) Intercept(m *core.Method, body interp.Native) interp.Native {
	name := qualifiedName(m)
	switch {
	case name == "java/lang/Thread.onSpinWait":
		return func(t *threads.Thread, _ []core.Slot) (core.Slot, error) { return 0, w.Yield(t) }
	case body == nil || hasAnyPrefix(name, transparent[:]...):
		return body
	case name == "java/lang/System.nanoTime", name == "java/lang/System.currentTimeMillis", name == "jdk/internal/misc/VM.getNanoTimeAdjustment":
		return w.readingClock(body)
	}
	wrap := w.resourceWrapper(m)
	if wrap == nil {
		wrap = w.wrapperOf(name)
	}
	if writes := outsideWrite(name); writes != nil {
		inner := wrap
		wrap = func(t *threads.Thread, args []core.Slot, body interp.Native) (core.Slot, error) {
			writes(w.Worker, args)
			return inner(t, args, body)
		}
	}
	waits := hasAnyPrefix(name, "java/lang/Thread.sleep", "java/lang/Object.wait", "jdk/internal/misc/Unsafe.park")
	return func(t *threads.Thread, args []core.Slot) (core.Slot, error) {
		if w.changes++; !waits {
			w.noteOpaque()
		}
		return wrap(t, args, body)
	}
}

// wrapper runs a native's body, and what the simulation adds to it.
type wrapper func(t *threads.Thread, args []core.Slot, body interp.Native) (core.Slot, error)

func (w *Worker) wrapperOf(name string) wrapper {
	switch name {
	case "java/lang/Thread.start0":
		return w.startThread
	case "java/lang/Thread.interrupt0":
		return w.interrupt
	case "jdk/internal/misc/Unsafe.park":
		return w.park
	case "jdk/internal/misc/Unsafe.unpark":
		return w.unpark
	case "java/lang/Runtime.gc":
		return w.collect
	case "sun/instrument/InstrumentationImpl.setHasTransformers", "sun/instrument/InstrumentationImpl.setHasRetransformableTransformers":
		return func(t *threads.Thread, args []core.Slot, body interp.Native) (core.Slot, error) {
			w.hoister.transforms = true
			return body(t, args)
		}
	case "java/lang/Class.forName0", "jdk/internal/misc/Unsafe.ensureClassInitialized0", "jdk/internal/misc/Unsafe.shouldBeInitialized0":
		return w.usingClasses
	}
	if hasAnyPrefix(name, "java/io/File", "java/io/RandomAccessFile", "java/io/Unix", "java/net/", "sun/nio/", "java/lang/Process") {
		return w.transferring
	}
	return func(t *threads.Thread, args []core.Slot, body interp.Native) (core.Slot, error) { return body(t, args) }
}

func (w *Worker) readingClock(body interp.Native) interp.Native {
	return func(t *threads.Thread, args []core.Slot) (core.Slot, error) {
		if w.noteOpaque(); w.current.atomic > 0 {
			// Whatever an initialiser seeds from the clock must not depend on when it runs.
			defer func(now int64) { w.now = now }(w.now)
			w.now = firstNanos
		} else if err := w.readClock(w.current); err != nil {
			return 0, err
		}
		return body(t, args)
	}
}

// startThread holds back the threads that the library starts for itself, to handle references.
func (w *Worker) startThread(t *threads.Thread, args []core.Slot, body interp.Native) (core.Slot, error) {
	if w.current.atomic == 0 || w.startingServices {
		return body(t, args)
	}
	switch w.vm.Arena.ClassOf(args[0].Ref()).Name.Get().String() {
	case "java/lang/ref/Reference$ReferenceHandler", "java/lang/ref/Finalizer$FinalizerThread", "jdk/internal/misc/InnocuousThread":
		w.services = append(w.services, w.vm.Arena.NewRoot(args[0].Ref()))
		return 0, nil
	}
	w.hoister.spoilt = true
	return body(t, args)
}

// startServices starts the library's own threads, if a collection has left them work.
func (w *Worker) startServices(t *threads.Thread) error {
	if w.collected = false; w.servicesRun || !w.vm.Heap.HasPendingReferences() {
		return nil
	}
	w.servicesRun, w.startingServices = true, true
	defer func() { w.startingServices = false }()
	start := loader.FindMethod(w.vm.Loader.FindLoaded(w.vm.Loader.LoaderOf(core.Null), "java/lang/Thread"), "start0", "()V")
	for _, service := range w.services {
		if _, err := w.vm.Machine.Invoke(t, start, w.vm.Arena.Handle(service).Slot()); err != nil {
			return err
		}
	}
	return nil
}

func (w *Worker) collect(t *threads.Thread, args []core.Slot, body interp.Native) (core.Slot, error) {
	if _, err := body(t, args); err != nil || w.current.atomic > 0 {
		return 0, err
	}
	return 0, w.startServices(t)
}

func (w *Worker) interrupt(t *threads.Thread, args []core.Slot, body interp.Native) (core.Slot, error) {
	if target := w.actorOf(args[0].Ref()); target != nil {
		if w.simulates() {
			w.arrive(w.current, w.here(t))
			w.current.view.Release(&target.unparked)
		}
		// A thread that has cleared the flag since it was set has nothing to wake for.
		target.interruptedInWait = target.thread.Interrupted(false)
		w.tell(w.current, Thread, "interrupts %s", target.name)
	}
	return body(t, args)
}

func (w *Worker) park(t *threads.Thread, args []core.Slot, body interp.Native) (core.Slot, error) {
	a := w.current
	if w.simulates() {
		if err := w.synchronize(a, w.here(t), uint64(a.index+1)); err != nil {
			return 0, err
		}
		if w.calledByApplication(t, "java.util.concurrent.locks.LockSupport.") && w.decide(a, schedule.Spurious, 1) != 0 {
			w.tell(a, Spurious, "returns from park spuriously")
			return 0, nil
		}
	}
	_, err := body(t, args)
	a.view.Acquire(a.unparked)
	return 0, err
}

func (w *Worker) unpark(t *threads.Thread, args []core.Slot, body interp.Native) (core.Slot, error) {
	if target := w.actorOf(args[1].Ref()); target != nil && w.simulates() {
		if err := w.synchronize(w.current, w.here(t), uint64(target.index+1)); err != nil {
			return 0, err
		}
		w.current.view.Release(&target.unparked)
	}
	return body(t, args)
}

// usingClasses is for a native that may find any class initialised.
func (w *Worker) usingClasses(t *threads.Thread, args []core.Slot, body interp.Native) (core.Slot, error) {
	result, err := body(t, args)
	if w.simulates() {
		for _, done := range w.inits {
			w.current.view.Acquire(done)
		}
	}
	return result, err
}

// transferring orders all input and output, through which threads may hand each other data.
func (w *Worker) transferring(t *threads.Thread, args []core.Slot, body interp.Native) (core.Slot, error) {
	if w.simulates() {
		w.current.view.Release(&w.inputOutput)
	}
	result, err := body(t, args)
	if w.simulates() {
		w.current.view.Acquire(w.inputOutput)
	}
	return result, err
}

// hook runs on entry to a method of the library, whose arguments are in args.
type hook func(w *Worker, args []core.Slot) error

func hookOf(m *core.Method) hook {
	if !m.Class.Get().Loader().IsBoot() {
		return nil
	}
	const stampedLock = "java/util/concurrent/locks/StampedLock."
	name := qualifiedName(m)
	if isLazy(name) {
		return (*Worker).linkLazily
	}
	switch name {
	case "java/lang/Thread.dispatchUncaughtException":
		return (*Worker).uncaught
	case "jdk/internal/reflect/ReflectionFactory.inflationThreshold":
		return returning(core.IntSlot(math.MaxInt32))
	case "jdk/internal/reflect/ReflectionFactory.useNativeAccessorOnly":
		return returning(core.BoolSlot(true))
	case "java/lang/ClassLoader.loadClass":
		if m.Descriptor.Get().String() == "(Ljava/lang/String;)Ljava/lang/Class;" {
			return (*Worker).loadLazily
		}
		return nil
	case "java/util/concurrent/ScheduledThreadPoolExecutor.delayedExecute":
		return (*Worker).schedulingTask
	case "java/util/Timer.sched":
		return (*Worker).schedulingTimerTask
	case "java/lang/Shutdown.add":
		return func(w *Worker, _ []core.Slot) error { w.hasHooks = true; return nil }
	case stampedLock + "tryOptimisticRead", stampedLock + "tryConvertToOptimisticRead":
		return func(w *Worker, _ []core.Slot) error { w.current.optimistic = true; return nil }
	case stampedLock + "validate", stampedLock + "readLock", stampedLock + "writeLock":
		return func(w *Worker, _ []core.Slot) error { w.current.optimistic = false; return nil }
	case "java/lang/System.setProperty", "java/lang/System.clearProperty":
		return (*Worker).settingProperty
	case "java/lang/System.getProperty":
		return (*Worker).gettingProperty
	case "java/lang/System.getProperties":
		return func(w *Worker, _ []core.Slot) error {
			w.hoister.spoilt = w.hoister.spoilt || len(w.hoister.properties) > 0
			return nil
		}
	case "java/lang/System.setProperties", "java/util/Locale.setDefault", "java/util/TimeZone.setDefault":
		return func(w *Worker, _ []core.Slot) error {
			w.hoister.configured = w.hoister.configured || w.current.atomic == 0
			return nil
		}
	default:
		return nil
	}
}

// An initialiser that reads a property which the program has set belongs to the run.

func (w *Worker) settingProperty(args []core.Slot) error {
	if key := args[0].Ref(); key != core.Null && w.current.atomic == 0 {
		w.hoister.properties = append(w.hoister.properties, w.vm.Loader.GoString(key))
	}
	return nil
}

func (w *Worker) gettingProperty(args []core.Slot) error {
	h := &w.hoister
	if key := args[0].Ref(); key != core.Null && len(h.properties) > 0 && slices.Contains(h.properties, w.vm.Loader.GoString(key)) {
		h.spoilt = true
	}
	return nil
}
