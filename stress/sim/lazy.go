package sim

import (
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/interp"
	"github.com/weft-jvm/weft/vm/native"
)

// isLazy reports whether a method of the library fills a cache of reflection, method handles or locale data on first use.
func isLazy(qualifiedName string) bool {
	switch qualifiedName {
	case "java/lang/invoke/VarForm.resolveMemberName", "java/lang/invoke/VarHandle.getMethodHandleUncached",
		"java/lang/invoke/MethodType.makeImpl", "java/lang/invoke/LambdaForm.compileToBytecode",
		"java/lang/Class.privateGetDeclaredMethods", "java/lang/Class.privateGetDeclaredFields", "java/lang/Class.privateGetDeclaredConstructors",
		"java/lang/Class.privateGetPublicMethods", "java/lang/Class.newReflectionData", "java/lang/Class.annotationData",
		"java/lang/reflect/Proxy.getProxyConstructor", "sun/util/locale/provider/LocaleProviderAdapter.getAdapter",
		"sun/util/locale/provider/CalendarDataUtility.retrieveFirstDayOfWeek", "java/text/DecimalFormatSymbols.getInstance",
		"java/text/DateFormatSymbols.getInstanceRef":
		return true
	default:
		return false
	}
}

// linkLazily runs, as one atomic step, a method by which the library links or loads on first use. Its own
// locks and atomic updates would order the threads that happen to come first, and so hide their bugs.
func (w *Worker) linkLazily(args []core.Slot) error {
	a := w.current
	if a.atomic > 0 {
		return nil
	}
	frame := interp.Top(a.thread)
	method := w.vm.Arena.Method(frame.Method)
	arguments, repeatable := w.describeArguments(method, args)
	w.beginAtomic(a)
	a.isLazy = true
	result, err := w.vm.Machine.Invoke(a.thread, method, args[:method.Args.Len]...)
	a.isLazy = false
	if w.endAtomic(a); err != nil {
		return err
	}
	w.vm.Machine.SkipToReturn(frame, result)
	// The checkpoint lacks what the run has configured, and the method may depend on that.
	repeatable = repeatable && len(w.hoister.properties) == 0 && !w.hoister.configured
	if repeatable && w.mayHoist() && w.hoister.add(task{kind: callLazily, method: indexOf(method), arguments: arguments}, method.Class.Get()) {
		w.hoister.rewinds = true
	}
	return nil
}

// loadLazily is linkLazily for ClassLoader.loadClass, unless the loader is the program's own.
func (w *Worker) loadLazily(args []core.Slot) error {
	if !strings.HasPrefix(w.vm.Arena.ClassOf(args[0].Ref()).Name.Get().String(), "jdk/internal/loader/ClassLoaders$") {
		return nil
	}
	return w.linkLazily(args)
}

// returning makes a hook that answers for a method. By such answers reflection keeps to native calls: the
// classes that it would generate for speed take far longer to make than a run takes.
func returning(result core.Slot) hook {
	return func(w *Worker, _ []core.Slot) error {
		w.vm.Machine.SkipToReturn(interp.Top(w.current.thread), result)
		return nil
	}
}

// lazyArguments are those of a lazy method, in a form that outlives the run.
type lazyArguments [3]lazyArgument

// lazyArgument is a loader, a locale, a mirror, an array of mirrors, or else the bits of null or of a boolean.
type lazyArgument struct {
	loader  *core.ClassLoader
	locale  string
	classes [6]core.ClassID
	isArray bool
	bits    core.Slot
}

// describeArguments reports false unless the call can be made again on the checkpoint.
func (w *Worker) describeArguments(m *core.Method, args []core.Slot) (all lazyArguments, repeatable bool) {
	var buffer [8]core.Kind
	kinds := buffer[:0]
	if !m.IsStatic() {
		kinds = append(kinds, core.Reference)
	}
	if kinds = core.AppendArgKinds(kinds, m.Descriptor.Get().String()); len(kinds) > len(all) {
		return all, false
	}
	for i, kind := range kinds {
		if kind != core.Reference || args[i].Ref() == core.Null {
			all[i].bits = args[i]
		} else if all[i], repeatable = w.describeObject(args[i].Ref()); !repeatable {
			return all, false
		}
	}
	return all, true
}

func (w *Worker) describeObject(object core.Ref) (a lazyArgument, repeatable bool) {
	describeClass := func(i int, mirror core.Ref) bool {
		if mirror == core.Null || i >= len(a.classes) {
			return false
		}
		c := w.vm.Arena.Mirrored(mirror)
		a.classes[i] = c.ID()
		return w.hoister.keeps(c) && c.Loader().Builtin
	}
	switch class := w.vm.Arena.ClassOf(object); {
	case class.Shape == core.ShapeMirror:
		repeatable = describeClass(0, object)
	case class.Shape == core.ShapeRefArray && class.Component.Get().Shape == core.ShapeMirror:
		a.isArray, repeatable = true, true
		for i := range int(w.vm.Arena.Length(object)) {
			repeatable = repeatable && describeClass(i, w.vm.Heap.LoadRef(object, core.DataOffset+int64(i)<<core.Reference.Shift()))
		}
	case class.Name.Get().String() == "java/util/Locale" && w.field(object, "localeExtensions") == core.Null:
		part := func(name string) string { return w.vm.Loader.GoString(w.field(w.field(object, "baseLocale"), name)) }
		a.locale, repeatable = part("language")+"_"+part("region"), part("script")+part("variant") == ""
	case class.Name.Get().String() == "jdk/internal/loader/ClassLoaders$AppClassLoader":
		a.loader = w.vm.Loader.LoaderOf(object)
		repeatable = core.OffsetOf(a.loader) < w.hoister.size
	}
	return a, repeatable
}

func (all *lazyArguments) call(e native.Env, m *core.Method) error {
	if err := e.Loader.Initialize(e.Thread, m.Class.Get()); err != nil {
		return err
	}
	var objects [len(all)]core.Handle
	for i := range all {
		var err error
		if objects[i], err = all[i].object(e); err != nil {
			return err
		}
	}
	args := make([]core.Slot, m.Args.Len)
	for i := range args {
		if args[i] = all[i].bits; !objects[i].IsNull() {
			args[i] = objects[i].Slot()
		}
	}
	_, err := e.Machine.Invoke(e.Thread, m, args...)
	return err
}

func (a *lazyArgument) object(e native.Env) (core.Handle, error) {
	mirror := func(i int) (core.Handle, error) { return e.Mirror(e.Arena.Class(a.classes[i])), nil }
	count := 0
	for count < len(a.classes) && a.classes[count] != 0 {
		count++
	}
	switch {
	case a.loader != nil:
		return e.Arena.Handle(a.loader.Object), nil
	case a.locale != "":
		language, region, _ := strings.Cut(a.locale, "_")
		parts, err := e.NewStrings([]string{language, region})
		if err != nil {
			return parts, err
		}
		return native.MethodOf("java/util/Locale", core.ConstructorName, "(Ljava/lang/String;Ljava/lang/String;)V").
			New(e, native.Arg(e.Element(parts, 0)), native.Arg(e.Element(parts, 1)))
	case a.isArray:
		return e.NewArrayOf(e.Loader.Known.Class, count, mirror)
	case count > 0:
		return mirror(0)
	default:
		return core.Handle{}, nil
	}
}
