package sim

import (
	"slices"

	"github.com/weft-jvm/weft/core"
	bc "github.com/weft-jvm/weft/core/bytecode"
	"github.com/weft-jvm/weft/interp"
	"github.com/weft-jvm/weft/interp/code"
	"github.com/weft-jvm/weft/jmm"
	"github.com/weft-jvm/weft/jmm/weak"
	"github.com/weft-jvm/weft/stress/schedule"
)

// farthestHoist is how many instructions a store may overtake.
const farthestHoist = 16

// issueEarly may perform, before the plain access x at which a thread stands, a later plain store to a
// field, as a compiler that reorders them would. Nothing is guessed: the store is certain to run, and
// neither its place nor its value depends on what it overtakes.
func (w *Worker) issueEarly(a *actor, x *jmm.Access) error {
	if w.plan.Model != weak.JMM || x.Field == 0 || a.early.Insn != 0 {
		return nil
	}
	nth := w.propose(a, schedule.Hoist, farthestHoist)
	if nth == 0 {
		return nil
	}
	store, value, nth := w.findEarlyStore(a, nth)
	if nth == 0 {
		return nil
	}
	w.record(a, schedule.Hoist, uint32(nth))
	overtaken, s := a.site, w.instructionAt(store.Site).site
	w.store(a, &store, weak.Access{Tag: s.number}, value, s.source)
	a.early = store.Site
	w.arrive(a, overtaken)
	return w.offer(a, a.Target)
}

// findEarlyStore returns the nth store that could be issued now or, if there are fewer, the last. found is
// its number, or zero if there is none.
func (w *Worker) findEarlyStore(a *actor, nth int) (store jmm.Access, value core.Slot, found int) {
	frame := interp.Top(a.thread)
	method := w.vm.Arena.Method(frame.Method)
	w.linkAhead(a, method, frame.Insn())
	// written holds the registers that are written on the way, and constants those whose value is known.
	var written []code.Reg
	constants := map[code.Reg]core.Slot{}
	var passed []core.FieldID
	for i, in := 0, frame.Insn(); i < farthestHoist && found < nth; i, in = i+1, in.Jump(1) {
		if !isPure(in.Op) {
			access, certain := w.certainAccess(a, frame, in, written)
			if !certain {
				break
			}
			stored, known := constants[in.A]
			if !slices.Contains(written, in.A) {
				stored, known = frame.Slots()[in.A], true
			}
			isStore := in.Op == code.ObservedPut || in.Op == code.ObservedPutStatic
			if i > 0 && isStore && known && !slices.Contains(passed, access.Field) {
				store, value, found = access, access.Kind.Narrow(stored), found+1
			}
			passed = append(passed, access.Field)
		}
		if in.Writes() {
			written = append(written, in.A)
			if delete(constants, in.A); in.Op == code.Const {
				constants[in.A] = in.Bits()
			} else if in.Op == code.LoadRoot {
				constants[in.A] = core.RefSlot(w.vm.Arena.Root(core.Root(in.X)))
			}
		}
	}
	return store, value, found
}

// linkAhead quickens the field accesses and strings that follow an instruction, where that loads no class,
// so that what can be issued early does not depend on what earlier runs have executed.
func (w *Worker) linkAhead(a *actor, method *core.Method, in *code.Insn) {
	for range farthestHoist {
		if in.Op == bc.Ldc || in.Op >= bc.Getstatic && in.Op <= bc.Putfield {
			if !w.vm.Loader.ResolvesQuietly(method.Source(), in.Pool()) || w.vm.Machine.Link(a.thread, method, in) != nil {
				a.thread.Pending = core.Null // the instruction fails again when its turn comes
				return
			}
		}
		if !isPure(in.Op) && !isFieldAccess(in.Op) {
			return
		}
		in = in.Jump(1)
	}
}

func isFieldAccess(op code.Op) bool { return op >= code.ObservedGet && op <= code.ObservedPutStatic }

// certainAccess describes a plain access to a field that can neither throw nor synchronise.
func (w *Worker) certainAccess(a *actor, frame *interp.Frame, in *code.Insn, written []code.Reg) (x jmm.Access, certain bool) {
	if !isFieldAccess(in.Op) {
		return x, false
	}
	f := w.vm.Arena.Field(core.FieldID(in.Y))
	x = jmm.Access{Offset: int64(f.Offset), Kind: f.Kind, Field: f.ID(), Site: jmm.Site{Method: frame.Method, Insn: core.OffsetOf(in)}}
	if f.Access.Has(core.AccVolatile|core.AccFinal) || w.hoister.isLazyCache(f) {
		return x, false
	}
	if class := f.Class.Get(); f.IsStatic() {
		x.Object = w.vm.Arena.Handle(class.Mirror)
		return x, class.IsInitialized() && a.view.KnowsClock(w.inits[class])
	}
	x.Object = core.HandleAt(core.RefIn(&frame.Slots()[in.B]))
	return x, !slices.Contains(written, in.B) && !x.Object.IsNull()
}
