package verify

import "slices"

// A subroutine is analysed once for all its callers (JVMS 4.10.2.5). On return, the locals that it has used
// have the types that it gave them, and the others those of the caller.
//
// The interpreter gives a return address no value: it copies the subroutine into each caller, and knows a ret
// by its local. That is exact under two rules, which compilers keep though the JVMS does not ask it. A subroutine
// stores its address in only one local, and no address is on the stack at a jsr or a ret.

type subroutine struct {
	callers []*instruction
	ret     *instruction // nil until one is reached
	local   int          // where the address is stored, or -1
}

// call is an active subroutine.
type call struct {
	entry int
	used  []bool // by local
}

// callCost makes the steps spent on calls bound their memory too.
const callCost = 32

func (v *verifier) cloneCalls(calls []call) []call {
	if len(calls) == 0 {
		return nil
	}
	v.spend(len(calls) * (callCost + len(v.locals)))
	calls = slices.Clone(calls)
	for i := range calls {
		calls[i].used = slices.Clone(calls[i].used)
	}
	return calls
}

// touch notes that the active subroutines use a local.
func (v *verifier) touch(local int) {
	for _, c := range v.calls {
		if !c.used[local] {
			c.used[local], v.handlersStale = true, true
		}
	}
}

func (v *verifier) findCall(calls []call, entry int) int {
	v.spend(len(calls))
	return slices.IndexFunc(calls, func(c call) bool { return c.entry == entry })
}

// mergeCalls keeps the subroutines that are active in both frames.
func (v *verifier) mergeCalls(known *frame, other []call) (changed bool) {
	both := known.calls[:0]
	for _, c := range known.calls {
		if i := v.findCall(other, c.entry); i >= 0 {
			changed = v.addUses(c, other[i]) || changed
			both = append(both, c)
		}
	}
	changed = changed || len(both) < len(known.calls)
	known.calls = both
	return changed
}

func (v *verifier) addUses(to, from call) (changed bool) {
	v.spend(len(to.used))
	for local, used := range from.used {
		if used && !to.used[local] {
			to.used[local], changed = true, true
		}
	}
	return changed
}

// crossBoundary prepares the frame for a jsr or a ret, which no object under construction survives.
func (v *verifier) crossBoundary() {
	v.offerToHandlers((*verifier).inferFlow)
	for i, t := range v.stack {
		if t.sort() == returnAddress {
			v.fail("Return address left on the stack at %v", v.in.Op)
		} else if t.sort() == uninitialized {
			v.stack[i] = top
		}
	}
	for i, t := range v.locals {
		if t.sort() == uninitialized {
			v.setLocal(i, top)
		}
	}
}

func (v *verifier) addCaller(jsr *instruction) {
	s := v.subroutines[jsr.Target]
	if s == nil {
		if s = (&subroutine{local: -1}); v.subroutines == nil {
			v.subroutines = make(map[int]*subroutine)
		}
		v.subroutines[jsr.Target] = s
	}
	s.callers = append(s.callers, jsr)
}

func (v *verifier) enterSubroutine() {
	jsr := v.in
	if v.crossBoundary(); v.findCall(v.calls, jsr.Target) >= 0 {
		v.fail("Recursive call to jsr entry")
	}
	s := v.subroutines[jsr.Target]
	v.push(returnAddress.with(jsr.Target))
	v.calls = append(v.calls, call{jsr.Target, make([]bool, len(v.locals))})
	v.merge(v.at(jsr.Target), v.frame)
	if s.ret != nil {
		s.ret.pending = true // it has a new frame to return to
	}
}

func (v *verifier) storeReturnAddress(address vtype) {
	s := v.subroutines[address.payload()]
	if s.local >= 0 && s.local != int(v.in.Index) {
		v.fail("Return address stored in two registers")
	}
	s.local = int(v.in.Index)
	v.writeLocal(address)
}

func (v *verifier) leaveSubroutine() {
	address := v.locals[v.in.Index]
	if address.sort() != returnAddress {
		v.fail("Register %d does not contain return address", v.in.Index)
	}
	s, active := v.subroutines[address.payload()], v.findCall(v.calls, address.payload())
	if active < 0 {
		v.fail("Illegal return from subroutine")
	}
	if s.ret != nil && s.ret != v.in {
		v.fail("Multiple returns to single jsr")
	}
	s.ret = v.in
	v.crossBoundary()
	finished, locals := v.calls[active], make([]vtype, len(v.locals))
	v.spend(len(s.callers))
	for _, jsr := range s.callers {
		// Like HotSpot, it returns to a jsr that has been reached even if that has yet to be followed.
		if jsr.frame == 0 {
			continue
		}
		for i, t := range v.frameAt(jsr).locals {
			if locals[i] = t; finished.used[i] || t.sort() == uninitialized {
				locals[i] = v.locals[i]
			}
		}
		v.merge(v.after(jsr), frame{locals, v.stack, v.constructing, v.calls[:active]})
	}
}
