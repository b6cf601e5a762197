package sim

import (
	"hash/fnv"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/interp"
	"github.com/weft-jvm/weft/interp/code"
	"github.com/weft-jvm/weft/jmm"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/threads"
)

func (w *Worker) beginAtomic(a *actor) {
	if a.atomic++; a.atomic == 1 {
		a.hashes, a.thread.HashState = a.thread.HashState, w.atomicHashes
		w.hoister.spoilt = false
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

// Linking implements [jmm.Observer].
func (w controller) Linking(*threads.Thread, jmm.Site) { w.beginAtomic(w.current) }

// Linked implements [jmm.Observer].
func (w controller) Linked(_ *threads.Thread, at jmm.Site) {
	w.endAtomic(w.current)
	if !w.mayHoist() || at.Insn == 0 {
		return
	}
	if method, in := w.vm.Arena.Method(at.Method), core.At[code.Insn](w.vm.Arena.Addr(at.Insn)); !interp.IsUnlinked(in.Op) {
		w.hoister.add(task{kind: linkInstruction, method: indexOf(method), insn: code.BodyOf(method).IndexOf(in)}, method.Class.Get())
	}
}

// mayHoist reports whether the atomic step that has just ended could be done on the checkpoint, and is no
// part of a step that would bring it along.
func (w *Worker) mayHoist() bool {
	a := w.current
	return (a.atomic == 0 || a.atomic == 1 && a.isLazy) && !w.hoister.spoilt && w.verdict == 0
}

// isQuiet reports whether a class is initialised in an atomic step.
func isQuiet(c *core.Class) bool {
	return jmm.IsJDK(c) || c.Is(core.HiddenClass) && !hasInitializer(c) ||
		c.Loader().Builtin && hasAnyPrefix(c.Name.Get().String(), "org/junit/", "junit/", "org/opentest4j/")
}

// isProxy reports whether a class is a dynamic proxy, whose name depends on how many were made before it.
func isProxy(c *core.Class) bool {
	super := loader.ElementOf(c).Super.Get()
	return super != nil && super.Name.Get().String() == "java/lang/reflect/Proxy"
}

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
		if h.rewinds = h.rewinds || ran; ran && w.mayHoist() {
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
