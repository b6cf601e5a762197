package sim

import (
	"errors"
	"hash/fnv"
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/interp"
	"github.com/weft-jvm/weft/interp/code"
	"github.com/weft-jvm/weft/jmm"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/native"
)

// Linking a lambda costs far more than a small run, so what a run loads, links or has the JDK initialise
// is noted as tasks. Before the next run the VM is rewound, does the tasks, and takes a new checkpoint.

// className names a class that one of the built-in loaders defines.
type className struct {
	loader *core.ClassLoader
	name   string
}

// task is work that a checkpoint can have done.
type task struct {
	kind taskKind
	className
	// method and insn locate an instruction to link.
	method int
	insn   code.Index
}

type taskKind uint8

const (
	loadClass taskKind = iota
	initializeClass
	resolveConstants
	linkInstruction
)

// hoister collects tasks.
type hoister struct {
	pending []task
	tried   map[task]bool
	// newest is the newest class that the checkpoint has, and services how many of the library's threads.
	newest   *core.Class
	services int
	// initialized lists the classes whose initialisation has begun since.
	initialized []*core.Class
	// rewinds is set if the run has changed metadata in a way that only a rewind undoes.
	rewinds bool

	// spoilt is set when the present atomic step does what no other run may inherit.
	spoilt bool
	// roots is the count of roots made when it began.
	roots int
	// properties lists those that the run has set, and configured says that it has changed some other default.
	properties []string
	configured bool
	// transforms says that it has added or removed a transformer.
	transforms bool

	lazyCaches map[*core.Field]bool
}

func (h *hoister) isLazyCache(f *core.Field) bool {
	lazy, known := h.lazyCaches[f]
	if !known {
		lazy = jmm.IsLazyCache(f)
		h.lazyCaches[f] = lazy
	}
	return lazy
}

func (h *hoister) add(t task, c *core.Class) {
	if c.Loader().Builtin && !loader.ElementOf(c).Is(core.HiddenClass) {
		t.className = className{c.Loader(), string([]byte(c.Name.Get().String()))}
		if !h.tried[t] {
			h.tried[t], h.pending = true, append(h.pending, t)
		}
	}
}

func (w *Worker) beginAtomic(a *actor) {
	if a.atomic++; a.atomic == 1 {
		a.hashes, a.thread.HashState = a.thread.HashState, w.atomicHashes
		w.hoister.spoilt, w.hoister.roots = false, w.vm.Arena.RootsMade()
		a.changesBefore = w.changes
	}
}

func (w *Worker) endAtomic(a *actor) {
	if a.atomic--; a.atomic == 0 {
		w.atomicHashes, a.thread.HashState = a.thread.HashState, a.hashes
		if a.changesBefore != hasPaused {
			w.changes = a.changesBefore
		}
	}
}

// defined gives each mirror its identity hash at once, so that no run's own hashes depend on who asks first.
func (w *Worker) defined(c *core.Class, _ string) {
	if mirror := w.vm.Arena.Root(c.Mirror); mirror != core.Null {
		hash := fnv.New32a()
		_, _ = hash.Write([]byte(stableName(c))) // a hash takes any bytes
		mark := heap.MarkOf(w.vm.Arena.Memory, mirror)
		mark.Store(uint64(heap.UnlockedMark.WithHash(int32(hash.Sum32()>>1 | 1))))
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
	w.beginAtomic(a)
	result, err := w.vm.Machine.Invoke(a.thread, method, args[:method.Args.Len]...)
	if w.endAtomic(a); err == nil {
		w.vm.Machine.SkipToReturn(frame, result)
	}
	return err
}

// loadLazily is linkLazily for ClassLoader.loadClass, unless the loader is the program's own.
func (w *Worker) loadLazily(args []core.Slot) error {
	if !strings.HasPrefix(w.vm.Arena.ClassOf(args[0].Ref()).Name.Get().String(), "jdk/internal/loader/ClassLoaders$") {
		return nil
	}
	return w.linkLazily(args)
}

// Linking implements [jmm.Observer].
func (w controller) Linking(*threads.Thread, jmm.Site) { w.beginAtomic(w.current) }

// Linked implements [jmm.Observer].
func (w controller) Linked(_ *threads.Thread, at jmm.Site) {
	w.endAtomic(w.current)
	if h := &w.hoister; w.current.atomic == 0 && at.Insn != 0 && !h.spoilt && h.roots != w.vm.Arena.RootsMade() {
		method := w.vm.Arena.Method(at.Method)
		class := method.Class.Get()
		if class.NewestEdition() != nil {
			return // the checkpoint may have other code
		}
		h.add(task{
			kind: linkInstruction, method: int(core.Offset(at.Method)-class.Methods.Start) / core.SizeOf[core.Method](),
			insn: code.BodyOf(method).IndexOf(core.At[code.Insn](w.vm.Arena.Addr(at.Insn))),
		}, class)
	}
}

// isQuiet reports whether a class is initialised in an atomic step.
func isQuiet(c *core.Class) bool { return jmm.IsJDK(c) || c.Is(core.HiddenClass) && !hasInitializer(c) }

func hasInitializer(c *core.Class) bool {
	return loader.DeclaredMethod(c, core.InitializerName, "()V") != nil
}

// Initializing implements [jmm.Observer].
func (w controller) Initializing(t *threads.Thread, c *core.Class) error {
	a := w.current
	switch {
	case isQuiet(c):
		w.beginAtomic(a)
		w.hoister.spoilt = w.hoister.spoilt || w.hoister.configured && jmm.TierOf(c) != jmm.Trusted
	case !hasInitializer(c):
	case w.simulates():
		if err := w.synchronize(a, w.here(t), uint64(c.ID())); err != nil {
			return err
		}
		if core.ClassState(c.State.Load()) == core.Linked {
			w.tell(a, Class, "initialises %v", c)
		}
	default:
		w.hoister.spoilt = true
	}
	return nil
}

// Initialized implements [jmm.Observer].
func (w controller) Initialized(_ *threads.Thread, c *core.Class, ran bool) {
	a, h := w.current, &w.hoister
	if isQuiet(c) {
		w.endAtomic(a)
		if h.rewinds = h.rewinds || ran; ran && a.atomic == 0 && !h.spoilt && w.verdict == 0 {
			h.add(task{kind: initializeClass}, c)
		}
		return
	}
	if ran {
		h.initialized = append(h.initialized, c)
	}
	if !w.simulates() {
		return
	}
	if w.use(a, c); ran && hasInitializer(c) {
		if w.inits == nil {
			w.inits = make(map[*core.Class]jmm.Clock)
		}
		var done jmm.Clock
		a.view.Release(&done)
		w.inits[c] = done
	}
}

// use orders a thread after the initialisation of a class.
func (w *Worker) use(a *actor, c *core.Class) {
	for ; c != nil && len(w.inits) > 0; c = c.Super.Get() {
		a.view.Acquire(w.inits[c])
		for _, id := range c.Interfaces.All() {
			if iface := w.vm.Arena.Class(id); iface.Is(core.DeclaresDefaults) {
				w.use(a, iface)
			}
		}
	}
}

func (w *Worker) checkpoint() error {
	h := &w.hoister
	for newest := range w.vm.Loader.Classes() {
		h.newest = newest
		break
	}
	h.pending, h.initialized, h.rewinds, h.services = nil, nil, false, len(w.services)
	h.transforms = false
	clear(w.resources)
	return w.vm.Checkpoint()
}

// reset returns to the checkpoint, after moving that on if the last run has left tasks.
func (w *Worker) reset() error {
	if !w.used {
		return nil
	}
	w.used = false
	h := &w.hoister
	if err := errors.Join(w.outside.clean(), w.releaseResources()); err != nil {
		return err
	}
	if !h.rewinds && !w.vm.Grown() {
		for _, c := range h.initialized {
			c.State.Store(uint32(core.Linked))
		}
		w.restore(false)
		return nil
	}
	tasks := w.collectTasks()
	w.restore(true)
	return w.advance(tasks)
}

// advance moves the checkpoint past each of the tasks that does not spoil the VM. Those before a spoiler are
// done again and kept at once, so that many spoilers do not cost many passes over all the rest.
func (w *Worker) advance(tasks []task) error {
	for len(tasks) > 0 {
		spoiler, err := w.perform(tasks)
		if err != nil {
			return err
		}
		if spoiler < 0 {
			return w.checkpoint()
		}
		w.restore(true)
		if err := w.advance(tasks[:spoiler]); err != nil {
			return err
		}
		tasks = tasks[spoiler+1:]
	}
	return nil
}

func (w *Worker) restore(rewind bool) {
	h := &w.hoister
	w.vm.Restore(rewind)
	h.initialized, h.properties, h.rewinds, h.configured = h.initialized[:0], nil, false, false
	if h.transforms = false; rewind {
		w.services = w.services[:h.services]
		w.sites.forgetInstructions()
		clear(h.lazyCaches)
	}
}

func (w *Worker) collectTasks() []task {
	h, transformed := &w.hoister, false
	for _, c := range h.initialized {
		h.add(task{kind: resolveConstants}, c)
	}
	for c := range w.vm.Loader.Classes() {
		if c == h.newest {
			break
		}
		h.add(task{kind: loadClass}, c)
		// Any task might load that class, and the checkpoint lacks the run's transformer.
		transformed = transformed || h.transforms && c.Revision.Get() != nil && c.Revision.Get().AtLoad
	}
	tasks := h.pending
	if h.pending = nil; transformed {
		return nil
	}
	return tasks
}

// perform does tasks until one spoils the VM. It returns the index of that one, or -1.
func (w *Worker) perform(tasks []task) (spoiler int, err error) {
	spoiler = -1
	err = w.chore(func(e native.Env) error {
		w.vm.BecomeMain(e)
		for i, t := range tasks {
			mark := e.HandleMark()
			err := w.performOne(e, t)
			if err != nil && !core.IsJavaException(err) {
				return err
			}
			// A class that cannot be found by its name, such as a proxy, leaves nothing behind.
			if w.hoister.spoilt || err != nil && t.kind != loadClass {
				spoiler = i
				break
			}
			e.Pending = core.Null
			e.ReleaseHandles(mark)
		}
		return nil
	})
	return spoiler, err
}

func (w *Worker) performOne(e native.Env, t task) error {
	class, err := e.Loader.Load(e.Thread, t.loader, t.name)
	if class == nil {
		return err
	}
	switch t.kind {
	case initializeClass:
		return e.Loader.Initialize(e.Thread, class)
	case resolveConstants:
		for i := range class.Fields.All() {
			if index := class.Fields.All()[i].ConstantValue; index != 0 && err == nil {
				_, err = e.Loader.ResolveConstant(e.Thread, class, index)
			}
		}
	case linkInstruction:
		method := &class.Methods.All()[t.method]
		if err = e.Machine.Prepare(method); err == nil {
			err = e.Machine.Link(e.Thread, method, code.BodyOf(method).At(t.insn))
		}
	case loadClass:
	}
	return err
}
