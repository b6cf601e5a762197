package sim

import (
	"errors"

	"github.com/weft-jvm/weft/core"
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
	// class is set if the checkpoint has it, and otherwise className.
	class *core.Class
	className
	// method and insn locate an instruction to link, and method and arguments make a call.
	method    int
	insn      code.Index
	arguments lazyArguments
}

type taskKind uint8

const (
	loadClass taskKind = iota
	initializeClass
	resolveConstants
	linkInstruction
	callLazily
)

// hoister collects tasks.
type hoister struct {
	pending []task
	tried   map[task]bool
	// newest is the newest class that the checkpoint has, and services how many of the library's threads.
	newest   *core.Class
	services int
	// size is that of its metadata.
	size core.Offset
	// initialized lists the classes whose initialisation has begun since.
	initialized []*core.Class
	// rewinds is set if the run has changed metadata in a way that only a rewind undoes.
	rewinds bool

	// spoilt is set when the present atomic step does what no other run may inherit.
	spoilt bool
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

// keeps reports whether the checkpoint has a class.
func (h *hoister) keeps(c *core.Class) bool { return core.OffsetOf(c) < h.size }

// add notes a task, and reports whether it is new. One for a class that no name leads to has to wait for a
// checkpoint that has the class.
func (h *hoister) add(t task, c *core.Class) bool {
	switch {
	case !c.Loader().Builtin, t.kind == linkInstruction && c.NewestEdition() != nil: // the checkpoint may have other code
		return false
	case h.keeps(c):
		t.class = c
	case loader.ElementOf(c).Is(core.HiddenClass) || isProxy(c):
		return false
	default:
		t.className = className{c.Loader(), string([]byte(c.Name.Get().String()))}
	}
	if h.tried[t] {
		return false
	}
	h.tried[t], h.pending = true, append(h.pending, t)
	return true
}

func indexOf(m *core.Method) int {
	return int(core.OffsetOf(m)-m.Class.Get().Methods.Start) / core.SizeOf[core.Method]()
}

func (w *Worker) checkpoint() error {
	h := &w.hoister
	for newest := range w.vm.Loader.Classes() {
		h.newest = newest
		break
	}
	h.pending, h.initialized, h.rewinds, h.services = nil, nil, false, len(w.services)
	h.size = core.Offset(w.vm.Arena.Used())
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
		if errors.Is(err, threads.ErrAbandoned) && w.canceled.Load() {
			w.restore(true)
			for _, t := range tasks {
				delete(w.hoister.tried, t)
			}
			return nil
		} else if err != nil {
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
		w.sites.forgetInstructions(h.size)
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

func (w *Worker) performOne(e native.Env, t task) (err error) {
	class := t.class
	if class == nil {
		if class, err = e.Loader.Load(e.Thread, t.loader, t.name); class == nil {
			return err
		}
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
		if err = e.Loader.Link(e.Thread, class); err == nil && code.BodyOf(method) == nil {
			err = e.Machine.Prepare(method)
		}
		if err == nil {
			err = e.Machine.Link(e.Thread, method, code.BodyOf(method).At(t.insn))
		}
	case callLazily:
		return t.arguments.call(e, &class.Methods.All()[t.method])
	case loadClass:
	}
	return err
}
