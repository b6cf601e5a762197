package code

import (
	"slices"

	"github.com/weft-jvm/weft/core/bytecode"
)

// subroutine is one call of a jsr target. Its code is decoded afresh for each.
type subroutine struct {
	caller          *subroutine
	entry, returnTo int
	local           int // where the return address was stored
}

type copyKey struct {
	bci        int
	subroutine *subroutine
}

// call enters a subroutine. One that is already active was left by a jump or an exception.
func (d *decoder) call(entry, returnTo int) {
	caller := d.subroutine
	for s := caller; s != nil; s = s.caller {
		d.spend(1)
		if s.entry == entry {
			caller = s.caller
		}
	}
	d.subroutine = &subroutine{caller: caller, entry: entry, returnTo: returnTo, local: -1}
	d.push(operand{kind: returnAddress, reg: d.home(len(d.stack))})
}

// keepAddressIn notes where the return address is. An outer call whose own was there has been left for good.
func (s *subroutine) keepAddressIn(local int) {
	s.local = local
	for outer := s.caller; outer != nil; outer = outer.caller {
		if outer.local == local {
			s.caller = outer.caller
		}
	}
}

// leave returns from the subroutine whose return address is in a local.
func (d *decoder) leave(local int) (to int) {
	for s := d.subroutine; s != nil; s = s.caller {
		if s.local == local {
			d.subroutine = s.caller
			return s.returnTo
		}
	}
	d.fail("ret without a return address")
	return 0
}

// owner returns the call, s or one around it, in which control goes on at an offset. A jump or an
// exception leaves a subroutine with no ret, and the code that it comes to must not be copied again.
func (d *decoder) owner(bci int, s *subroutine) *subroutine {
	if s == nil || slices.ContainsFunc(d.stack, func(o operand) bool { return o.kind == returnAddress }) {
		return s
	}
	if d.extent(0)[bci] {
		return nil
	}
	for outer := s.caller; outer != nil && d.spend(1); outer = outer.caller {
		if d.extent(outer.entry)[bci] {
			s = outer
		}
	}
	return s
}

// extent marks the offsets that control can reach from an entry, apart from the subroutines that it calls.
func (d *decoder) extent(entry int) []bool {
	if reached := d.extents[entry]; reached != nil {
		return reached
	}
	reached := make([]bool, len(d.marks))
	d.spend(len(reached) / 8)
	for work := []int{entry}; len(work) > 0 && d.spend(1+int(d.method.Handlers.Len)/8); {
		bci := work[len(work)-1]
		if work = work[:len(work)-1]; reached[bci] || d.marks[bci]&startsInstruction == 0 {
			continue
		}
		reached[bci] = true
		in, _ := bytecode.Read(d.bytes, bci) // findBlocks has read it
		if in.Op.FallsThrough() || in.Op == bytecode.Jsr {
			work = append(work, in.Next)
		}
		if in.Op.IsJump() && in.Op != bytecode.Jsr || in.Cases != nil {
			work = append(work, in.Target)
		}
		for _, c := range in.Cases {
			work = append(work, c.Target)
		}
		for _, h := range d.method.Handlers.All() {
			if int(h.Start) <= bci && bci < int(h.End) {
				work = append(work, int(h.Target))
			}
		}
	}
	if d.extents == nil {
		d.extents = map[int][]bool{}
	}
	d.extents[entry] = reached
	return reached
}
