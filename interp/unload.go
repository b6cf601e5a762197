package interp

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/interp/code"
	"github.com/weft-jvm/weft/threads"
)

// KeepRunning implements [heap.RecordUser]: a class lives while one of its methods is in progress.
func (m *Machine) KeepRunning(w *threads.World, u *heap.Unloading) {
	keep := func(a Activation) bool {
		u.Keep(core.OffsetOf(a.Method))
		return true
	}
	for t := range w.All() {
		for f := Top(t); core.AddrOf(f) != t.StackBase; {
			if f.Type == Compiled {
				f = m.compiler.Activations(f, keep)
			} else {
				u.Keep(core.Offset(f.Method))
				f = f.caller()
			}
		}
	}
}

// Forget implements [heap.RecordUser]: inline caches and profiles keep no class alive.
func (m *Machine) Forget(u *heap.Unloading) {
	if !u.AnyDied {
		return
	}
	forgetIn := func(c *core.Class) {
		for methods, i := c.Methods.All(), 0; i < len(methods); i++ {
			if body := code.BodyOf(&methods[i]); body != nil {
				body.ForgetClasses(func(id core.ClassID) bool { return u.IsDead(core.Offset(id)) })
			}
		}
	}
	for c := range m.Loader.Classes() {
		forgetIn(c)
		for edition := c.NewestEdition(); edition != nil; edition = edition.Previous.Get() {
			forgetIn(edition)
		}
	}
}
