package verify

import (
	"slices"

	"github.com/weft-jvm/weft/core"
	bc "github.com/weft-jvm/weft/core/bytecode"
)

// infer verifies a method that has no stack maps (JVMS 4.10.2). Like HotSpot it sweeps the code in order,
// since the order of merges decides which classes are loaded.
func (v *verifier) infer() {
	clear(v.subroutines)
	v.findJoins()
	v.dropUnusedLocals()
	v.in = &v.insns[0]
	v.merge(v.in, v.frame)
	for changed := true; changed; {
		changed = false
		v.spend(len(v.insns))
		for i := range v.insns {
			if in := &v.insns[i]; in.pending {
				in.pending, changed = false, true
				v.inferFrom(in)
			}
		}
	}
}

// findJoins checks every instruction's operands, and marks those that keep a frame.
func (v *verifier) findJoins() {
	join := func(bci int) {
		if v.at(bci) == nil {
			v.fail(badTarget, bci)
		}
		v.at(bci).joins = true
	}
	join(0)
	for i := range v.insns {
		in := &v.insns[i]
		v.in = in
		if v.checkOperands(); in.jumps() {
			join(in.Target)
		}
		for _, c := range in.Cases {
			join(c.Target)
		}
		if in.Op == bc.Jsr {
			v.addCaller(in)
		}
		in.joins = in.joins || in.Op == bc.Jsr || in.Op == bc.Ret
	}
	v.checkHandlerTable()
	for _, h := range v.method.Handlers.All() {
		join(int(h.Target))
	}
}

// dropUnusedLocals keeps frames small in a method that declares far more locals than it names.
func (v *verifier) dropUnusedLocals() {
	used := core.MaxArgSlots
	for i := range v.insns {
		used = max(used, int(v.insns[i].Index)+2) // the index of a constant only errs on the safe side
	}
	v.locals = v.locals[:min(used, len(v.locals))]
}

// inferFrom follows the code from an instruction that has a frame to the next that keeps one.
func (v *verifier) inferFrom(start *instruction) {
	v.in = start
	v.resume(v.frameAt(start))
	switch start.Op {
	case bc.Jsr:
		v.enterSubroutine()
		return
	case bc.Ret:
		v.leaveSubroutine()
		return
	}
	for {
		v.spend(1 + len(v.calls))
		if v.step((*verifier).inferFlow); !v.in.Op.FallsThrough() {
			return
		}
		next := v.after(v.in)
		if next.joins {
			v.merge(next, v.frame)
			return
		}
		v.in = next
	}
}

func (v *verifier) after(in *instruction) *instruction {
	next := v.at(in.Next)
	if next == nil {
		v.fail(fallsOff)
	}
	return next
}

func (v *verifier) inferFlow(to int, f frame, _ bool) { v.merge(v.at(to), f) }

// merge widens an instruction's frame so that it covers f.
func (v *verifier) merge(to *instruction, f frame) {
	if to.frame == 0 {
		v.frames = append(v.frames, frame{v.keep(f.locals), v.keep(f.stack), f.constructing, v.cloneCalls(f.calls)})
		to.frame, to.pending = int32(len(v.frames)), true
		return
	}
	known := v.frameAt(to)
	if len(known.stack) != len(f.stack) {
		v.fail("Inconsistent stack height %d != %d", len(f.stack), len(known.stack))
	}
	changed := v.mergeTypes(known.stack, f.stack)
	if changed && slices.Contains(known.stack, top) {
		v.fail("Mismatched stack types")
	}
	changed = v.mergeTypes(known.locals, f.locals) || changed
	changed = v.mergeCalls(known, f.calls) || changed
	if f.constructing && !known.constructing {
		known.constructing, changed = true, true
	}
	to.pending = to.pending || changed
}

func (v *verifier) mergeTypes(known, other []vtype) (changed bool) {
	v.spend(1 + len(known))
	for i, t := range known {
		if t != other[i] && t != top {
			known[i] = v.unite(t, other[i])
			changed = changed || known[i] != t
		}
	}
	return changed
}
