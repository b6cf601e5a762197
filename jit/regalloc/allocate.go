package regalloc

import (
	"math/bits"
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/jit/ssa"
)

// state says where the values are at a point. A live value is in a register, in its slot, or both.
type state struct {
	regs   [32]*variable
	stored valueSet
}

func (s *state) regOf(v *variable) (Reg, bool) {
	i := slices.Index(s.regs[:], v)
	return Reg(i), i >= 0
}

type allocator struct {
	f      *ssa.Func
	target *Target
	plan   Plan

	variables  []variable
	numbers    []uint32 // by value ID
	blocks     []blockInfo
	words      int
	spareWords []uint64
	// busyUntil has, for each slot, the last position at which one of its values is live.
	busyUntil []position

	block *ssa.Block
	at    position
	state
	steps []Step
	// pinned holds the registers of the current operation's operands.
	pinned RegSet
}

// Allocate plans an analysed function.
func Allocate(f *ssa.Func, target *Target) *Plan {
	a := &allocator{f: f, target: target, blocks: make([]blockInfo, len(f.Blocks))}
	a.plan.Steps = make([][]Step, len(f.Blocks))
	a.numberValues()
	a.findLiveness()
	a.findUses()
	a.steps = make([]Step, 0, a.blocks[len(a.blocks)-1].end*5/4)
	for _, b := range f.Blocks {
		a.allocateBlock(b)
	}
	for _, b := range f.Blocks {
		if b.Control.Op == ssa.Jump {
			a.connect(b, b.Succs[0])
		}
	}
	a.plan.Slots = len(a.busyUntil)
	return &a.plan
}

func (a *allocator) allocateBlock(b *ssa.Block) {
	info := &a.blocks[b.ID]
	a.block, a.at, a.steps = b, info.start, a.steps[len(a.steps):]
	a.eachUse(b, func(v *variable, at position) { v.lastInBlock = max(v.lastInBlock, at) })
	a.state = state{stored: a.newSet()}
	if b.ID == 0 {
		a.receiveArguments()
	} else {
		a.chooseEntryState(b)
	}
	info.entry = state{a.regs, a.newSet()}
	copy(info.entry.stored, a.stored)

	for _, v := range b.Values {
		a.at++
		a.allocateValue(v)
	}
	a.at++
	a.allocateValue(b.Control)
	info.exit, a.plan.Steps[b.ID] = a.state, slices.Clip(a.steps)
}

// receiveArguments puts each parameter where its caller left it. Those in Block.Args are loaded in turn.
func (a *allocator) receiveArguments() {
	locs := make([]Loc, a.f.Method.Args.Len)
	convention := Convention{Target: a.target}
	for _, kind := range a.f.Method.Args.All() {
		if kind != core.Void {
			loc, slot := convention.Next(kind)
			locs[slot] = loc
		}
	}
	for _, v := range a.block.Values {
		if v.Op == ssa.Param && locs[v.Aux].Place == InReg {
			a.regs[locs[v.Aux].Index] = a.variable(v)
			a.variable(v).first = 0
		}
	}
}

// isLiveFrom reports whether the value is used at or after a position of the current block.
func (a *allocator) isLiveFrom(v *variable, at position) bool {
	return v.lastInBlock >= at || a.blocks[a.block.ID].liveOut.has(v)
}

// releaseDead frees the registers of the values that are not used from a position on.
func (a *allocator) releaseDead(at position) {
	for r, v := range &a.regs {
		if v != nil && !a.isLiveFrom(v, at) {
			a.regs[r] = nil
		}
	}
}

func (a *allocator) allocateValue(v *ssa.Value) {
	step := Step{Value: v}
	switch {
	case v.Op == ssa.Param:
		if _, arrived := a.regOf(a.variable(v)); arrived || a.stored.has(a.variable(v)) {
			return
		}
		step.Move, step.In[0] = true, Loc{InArg, int32(v.Aux)}
	case v.Op.IsCall():
		a.passArguments(v)
		step.Site = a.describe(v)
	default:
		for i := range v.Args {
			step.In[i] = a.operand(v, i)
		}
	}
	if v.Kind != core.Void {
		step.Out = a.define(v, &step)
	} else {
		step.Site = a.siteOf(&step)
		if v.Op != ssa.Jump { // the inputs of phis have yet to be moved
			a.releaseDead(a.at + 1)
		}
	}
	a.steps, a.pinned = append(a.steps, step), 0
}

func (a *allocator) siteOf(step *Step) *Site {
	if step.Site != nil {
		return step.Site
	}
	return a.describe(step.Value)
}

// define finds the register for a result. An eviction comes before the operation, so the site is
// described after it, and while the operands are still known.
func (a *allocator) define(v *ssa.Value, step *Step) Loc {
	result := a.variable(v)
	var free RegSet
	for r, holder := range &a.regs {
		if holder == nil || !a.isLiveFrom(holder, a.at+1) {
			free |= 1 << r
		}
	}
	if free &= a.classOf(result); free == 0 {
		a.pinned = 0
		victim := a.victim(a.classOf(result))
		a.store(a.regs[victim])
		free = 1 << victim
	}
	r := a.prefer(result, free, step)
	step.Site = a.siteOf(step)
	a.regs[r] = result
	a.releaseDead(a.at + 1)
	return RegLoc(r)
}

// prefer picks, from free registers, the one that is likeliest to save a move.
func (a *allocator) prefer(v *variable, free RegSet, step *Step) Reg {
	var ofPhi, ofOperand RegSet
	for phi, hops := v.feeds, 0; phi != nil && hops < 3 && ofPhi == 0; phi, hops = phi.feeds, hops+1 {
		ofPhi = phi.wants
	}
	if step != nil && !step.Move {
		if step.In[0].Place == InReg {
			ofOperand = 1 << step.In[0].Reg()
		}
		if step.In[1].Place == InReg && step.Value.Op.IsCommutative() {
			ofOperand |= 1 << step.In[1].Reg()
		}
	}
	for _, wish := range [...]RegSet{ofPhi, v.wants, ofOperand} {
		if free&wish != 0 {
			free &= wish
			break
		}
	}
	// The highest register is the least likely to be wanted for an argument.
	r := Reg(bits.Len32(uint32(free)) - 1)
	if v.feeds != nil && v.feeds.wants == 0 && !v.IsFloating() {
		v.feeds.wants = 1 << r
	}
	return r
}

func (a *allocator) classOf(v *variable) RegSet {
	if v.Kind.IsFloating() {
		return a.target.Floating
	}
	return a.target.General
}

func (a *allocator) freeRegs(class RegSet) (free RegSet) {
	for r, holder := range &a.regs {
		if holder == nil {
			free |= 1 << r
		}
	}
	return free & class
}

// victim chooses the register whose value is missed least.
func (a *allocator) victim(class RegSet) (chosen Reg) {
	furthest := int64(-1)
	for r, v := range &a.regs {
		if v == nil || !class.Has(Reg(r)) || a.pinned.Has(Reg(r)) {
			continue
		}
		a.at++
		distance := int64(a.nextUse(v))
		a.at--
		if v.IsFloating() || a.stored.has(v) {
			distance = 2*distance + 2 // it leaves without a store
		}
		if distance > furthest {
			chosen, furthest = Reg(r), distance
		}
	}
	return chosen
}

// locate returns the best place in which a value is now.
func (a *allocator) locate(v *variable, s *state) Loc {
	if r, held := s.regOf(v); held {
		return RegLoc(r)
	}
	if v.IsFloating() {
		return Loc{Place: InValue}
	}
	if !s.stored.has(v) {
		panic("regalloc: lost " + v.String())
	}
	return a.slotOf(v)
}

func (a *allocator) slotOf(v *variable) Loc {
	if v.slot == 0 {
		i := slices.IndexFunc(a.busyUntil, func(last position) bool { return last < v.first })
		if i < 0 {
			i, a.busyUntil = len(a.busyUntil), append(a.busyUntil, 0)
		}
		v.slot, a.busyUntil[i] = int32(i)+1, v.last
	}
	return Loc{InSlot, v.slot - 1}
}

func (a *allocator) move(v *variable, to, from Loc) {
	a.steps = append(a.steps, Step{Value: v.Value, Move: true, Out: to, In: [4]Loc{from}})
}

// store makes sure that a value which is in a register can be had without it.
func (a *allocator) store(v *variable) {
	if !v.IsFloating() && !a.stored.has(v) {
		a.move(v, a.slotOf(v), a.locate(v, &a.state))
		a.stored.add(v)
	}
}

func (a *allocator) operand(user *ssa.Value, i int) Loc {
	v, freedom := a.variable(user.Args[i]), a.target.Operand(user, i)
	if v.IsFloating() && freedom&MayBeConst != 0 {
		return Loc{Place: InValue}
	}
	loc := a.locate(v, &a.state)
	if loc.Place != InReg {
		free := a.freeRegs(a.classOf(v))
		if loc.Place == InSlot && freedom&MayBeInSlot != 0 && (free == 0 || !a.isLiveFrom(v, a.at+1)) {
			return loc
		}
		if free == 0 {
			a.pinOperands(user)
			victim := a.victim(a.classOf(v))
			a.store(a.regs[victim])
			free = 1 << victim
		}
		r := a.prefer(v, free, nil)
		a.move(v, RegLoc(r), loc)
		a.regs[r], loc = v, RegLoc(r)
	}
	return loc
}

func (a *allocator) pinOperands(user *ssa.Value) {
	for _, arg := range user.Args {
		if r, held := a.regOf(a.variable(arg)); held {
			a.pinned |= 1 << r
		}
	}
}

// passArguments stores what must survive a call, and moves its arguments into place.
func (a *allocator) passArguments(call *ssa.Value) {
	for _, v := range &a.regs {
		if v != nil && (a.isLiveFrom(v, a.at+1) || isInState(v.Value, call.State)) {
			a.store(v)
		}
	}
	convention := Convention{Target: a.target}
	moves := make([]transfer, len(call.Args))
	for i, arg := range call.Args {
		to, _ := convention.Next(arg.Kind)
		if call.Op == ssa.Call && call.Aux == 0 && i == len(call.Args)-1 {
			to = RegLoc(a.target.Callee)
		}
		moves[i] = transfer{a.variable(arg), to, a.locate(a.variable(arg), &a.state)}
	}
	a.moveAll(moves)
	clear(a.regs[:])
}

func isInState(v *ssa.Value, s *ssa.State) bool {
	for ; s != nil; s = s.Outer {
		if slices.Contains(s.Values, v) {
			return true
		}
	}
	return false
}

// describe records where everything is at an operation that has a state.
func (a *allocator) describe(v *ssa.Value) *Site {
	if v.State == nil {
		return nil
	}
	site, entries := new(Site), 0
	for s := v.State; s != nil; s = s.Outer {
		entries += len(s.Values)
	}
	site.Values = make([]Loc, 0, entries)
	for s := v.State; s != nil; s = s.Outer {
		for _, value := range s.Values {
			var loc Loc
			if value != nil && value.IsFloating() {
				loc.Place = InValue
			} else if value != nil {
				loc = a.locate(a.variable(value), &a.state)
			}
			site.Values = append(site.Values, loc)
		}
	}
	if v.Op == ssa.Guard || v.Op == ssa.Trap {
		return site
	}
	for r, held := range &a.regs {
		if held != nil && held.Kind == core.Reference {
			site.RefRegs |= 1 << r
		}
	}
	for held := range a.members(a.stored) {
		switch {
		case !a.isLiveFrom(held, a.at):
			a.stored.remove(held)
		case held.Kind == core.Reference:
			site.RefSlots = append(site.RefSlots, held.slot-1)
		}
	}
	return site
}
