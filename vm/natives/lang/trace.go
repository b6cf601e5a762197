package lang

import (
	"cmp"
	"sync"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/flags"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/interp"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/native"
)

const (
	throwableClass = "java/lang/Throwable"
	elementClass   = "java/lang/StackTraceElement"

	defaultTraceDepth = 1024
	nativeLine        = -2
)

// frame is an activation, as an element of the long[] in Throwable.backtrace.
//
//	63 ... 32 | 17                          | 16-0
//	method id | a hidden frame lay above it | bci + 1, so zero in a native method
type frame int64

const (
	underHidden frame = 1 << 17
	bciMask           = underHidden - 1
)

func frameOf(a interp.Activation) frame { return frame(a.Method.ID())<<32 | frame(a.BCI+1) }

func (f frame) method(m core.Memory) *core.Method { return m.Method(core.MethodID(f >> 32)) }

func (f frame) bci() int { return int(f&bciMask) - 1 }

// traces records stacks and turns them into the library's objects.
type traces struct {
	maxDepth      int
	explainsNulls bool

	backtrace *native.Field[core.Handle]
	depth     *native.Field[int32]
	element   func() *elementFields
}

type elementFields struct {
	class                                                                *native.Field[*core.Class]
	loaderName, moduleName, moduleVersion, className, methodName, source *native.Field[core.Handle]
	line                                                                 *native.Field[int32]
	nameOfLoader                                                         *native.Field[core.Handle]
}

func newTraces(options *flags.Options) *traces {
	text := func(name string) *native.Field[core.Handle] { return native.FieldOf[core.Handle](elementClass, name) }
	return &traces{
		maxDepth:      cmp.Or(options.MaxStackTraceDepth, defaultTraceDepth),
		explainsNulls: !options.NoNullPointerDetails,
		backtrace:     native.FieldOf[core.Handle](throwableClass, "backtrace"),
		depth:         native.FieldOf[int32](throwableClass, "depth"),
		element: sync.OnceValue(func() *elementFields {
			return &elementFields{
				class:      native.FieldOf[*core.Class](elementClass, "declaringClassObject"),
				loaderName: text("classLoaderName"), moduleName: text("moduleName"), moduleVersion: text("moduleVersion"),
				className: text("declaringClass"), methodName: text("methodName"), source: text("fileName"),
				line:         native.FieldOf[int32](elementClass, "lineNumber"),
				nameOfLoader: native.FieldOf[core.Handle]("java/lang/ClassLoader", "name"),
			}
		}),
	}
}

// recorder gathers the visible frames of a stack. It is reused, and keeps its callback, because a
// closure over local variables would cost each throwable five allocations in Go.
type recorder struct {
	frames   []frame
	maxDepth int
	visit    func(interp.Activation) bool

	thrown  *core.Class // nil once past the frames that make the throwable
	skipped string      // the name of those frames
	marks   frame
}

func newRecorder(maxDepth int) *recorder {
	r := &recorder{maxDepth: maxDepth}
	r.visit = r.add
	return r
}

// record reads the stack of a thread that is the caller, or is stopped. If thrown is not nil, the frames
// on top that fill in and construct an instance of it are left out. The result lasts until the next call.
func (r *recorder) record(machine *interp.Machine, t *threads.Thread, thrown *core.Class) []frame {
	r.frames, r.thrown, r.skipped, r.marks = r.frames[:0], thrown, "fillInStackTrace", 0
	machine.Stack(t)(r.visit)
	return r.frames
}

func (r *recorder) add(a interp.Activation) (more bool) {
	if r.thrown != nil {
		name := a.Method.Name.Get().String()
		if name == "<init>" {
			r.skipped = "<init>"
		}
		if name == r.skipped && r.thrown.IsSubtypeOf(a.Method.Class.Get()) {
			return true
		}
		r.thrown = nil
	}
	if a.Method.Is(core.HiddenFrame) {
		r.marks = underHidden
		return true
	}
	r.frames, r.marks = append(r.frames, frameOf(a)|r.marks), 0
	return len(r.frames) < r.maxDepth
}

func (tr *traces) bindThrowable(c *native.Class) {
	recorders := sync.Pool{New: func() any { return newRecorder(tr.maxDepth) }}
	native.Func2(c, "fillInStackTrace", func(e native.Env, this core.Handle, _ int32) (core.Handle, error) {
		r := recorders.Get().(*recorder)
		defer recorders.Put(r)
		frames := r.record(e.Machine, e.Thread, e.ClassOf(this))
		backtrace, err := e.NewPrimitiveArray(core.Long, len(frames))
		depth := 0
		if err == nil {
			depth = copy(framesIn(e, backtrace), frames)
		} else if !core.IsJavaException(err) {
			return this, err
		} // With a full heap the throwable does without a trace, so that the program still sees it.
		tr.backtrace.Set(e, this, backtrace)
		tr.depth.Set(e, this, int32(depth))
		return this, nil
	})
}

// framesIn views a backtrace, until the thread next allocates.
func framesIn(e native.Env, backtrace core.Handle) []frame {
	if backtrace.IsNull() {
		return nil
	}
	return heap.Elements[frame](e.Heap, backtrace.Ref())
}

func (tr *traces) bindNullPointer(c *native.Class) {
	native.Func1(c, "getExtendedNPEMessage", func(e native.Env, this core.Handle) (core.Handle, error) {
		frames := framesIn(e, tr.backtrace.Get(e, this))
		if !tr.explainsNulls || len(frames) == 0 || frames[0]&underHidden != 0 {
			return core.Handle{}, nil
		}
		return optionalString(e, interp.NullMessage(frames[0].method(e.Arena.Memory), frames[0].bci()))
	})
}

// optionalString gives null for "".
func optionalString(e native.Env, s string) (core.Handle, error) {
	if s == "" {
		return core.Handle{}, nil
	}
	return e.NewString(s)
}

func (tr *traces) bindElement(c *native.Class) {
	describeAll := func(e native.Env, elements, backtrace core.Handle, _ int32) error {
		if len(framesIn(e, backtrace)) != e.Length(elements) {
			return core.IndexOutOfBoundsException.New()
		}
		for i := range e.Length(elements) {
			mark := e.HandleMark()
			if err := tr.describe(e, e.Element(elements, i), framesIn(e, backtrace)[i]); err != nil {
				return err
			}
			e.ReleaseHandles(mark)
		}
		return nil
	}
	native.Proc3(c.InSomeReleases(), "initStackTraceElements", describeAll)
	native.Proc2(c.InSomeReleases(), "initStackTraceElements", func(e native.Env, elements, throwable core.Handle) error {
		return describeAll(e, elements, tr.backtrace.Get(e, throwable), 0)
	})
	infos := newFrameInfos()
	native.Proc2(c, "initStackTraceElement", func(e native.Env, element, info core.Handle) error {
		return tr.describe(e, element, frameOf(infos.read(e, info)))
	})
}

// NewStackTrace returns a StackTraceElement[].
func (rt *Runtime) NewStackTrace(e native.Env, activations []interp.Activation) (core.Handle, error) {
	frames := make([]frame, len(activations))
	for i, a := range activations {
		frames[i] = frameOf(a)
	}
	return rt.traces.newElements(e, frames)
}

func (tr *traces) newElements(e native.Env, frames []frame) (core.Handle, error) {
	class, err := e.Class(elementClass)
	if err != nil {
		return core.Handle{}, err
	}
	return e.NewArrayOf(class, len(frames), func(i int) (core.Handle, error) {
		element, err := e.Hold(e.Heap.NewObject(e.Thread, class))
		if err != nil {
			return element, err
		}
		return element, tr.describe(e, element, frames[i])
	})
}

// describe fills in a StackTraceElement. Its strings are interned, as libraries that compare them with
// == expect.
func (tr *traces) describe(e native.Env, element core.Handle, f frame) error {
	fields, method := tr.element(), f.method(e.Arena.Memory)
	class := method.Class.Get()
	fields.class.Set(e, element, class)
	fields.line.Set(e, element, int32(lineOf(method, f.bci())))
	if definer := class.Loader(); !definer.IsBoot() {
		fields.loaderName.Set(e, element, fields.nameOfLoader.Get(e, e.Arena.Handle(definer.Object)))
	}
	for _, text := range [...]struct {
		field *native.Field[core.Handle]
		value string
	}{
		{fields.className, class.String()},
		{fields.methodName, textOf(method.Name.Get())},
		{fields.source, loader.SourceFile(method.Source())},
		{fields.moduleName, textOf(class.Module().Name.Get())},
		{fields.moduleVersion, textOf(class.Module().Version.Get())},
	} {
		if text.value == "" {
			continue
		}
		value, err := e.Loader.InternText(e.Thread, text.value)
		if err != nil {
			return err
		}
		text.field.Set(e, element, value)
	}
	return nil
}

func lineOf(method *core.Method, bci int) int {
	if method.Access.Has(core.AccNative) {
		return nativeLine
	}
	return loader.LineAt(method, max(bci, 0))
}

func textOf(s *core.Symbol) string {
	if s == nil {
		return ""
	}
	return s.String()
}
