package code

import (
	bc "github.com/weft-jvm/weft/core/bytecode"
	"github.com/weft-jvm/weft/jmm"
)

// observe turns the element accesses and freezes of the method just emitted into their observed forms.
// Field accesses get theirs when they are quickened.
func (d *decoder) observe() {
	if d.events&jmm.Accesses == 0 {
		return
	}
	for i := range d.insns {
		switch in := &d.insns[i]; {
		case in.Op >= bc.Iaload && in.Op <= bc.Saload:
			in.Op, in.Y = ObservedLoad, uint32(in.Op)
		case in.Op >= bc.Iastore && in.Op <= bc.Sastore:
			in.Op, in.Y = ObservedStore, uint32(in.Op)
		case in.Op == Freeze:
			in.Op = ObservedFreeze
		}
	}
}

// emitIfWatched emits the instruction that reports an event, if the observer wants it.
func (d *decoder) emitIfWatched(event jmm.Events, op Op) {
	if d.events&event != 0 {
		d.emit(Insn{Op: op})
	}
}

// IsObserved reports whether an instruction calls the observer.
func IsObserved(op Op) bool { return op >= ObservedGet && op <= ObservedLoop }
