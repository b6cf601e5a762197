package regalloc

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/weft-jvm/weft/jit/ssa"
)

// chooseEntryState decides where the values are when a block begins.
func (a *allocator) chooseEntryState(b *ssa.Block) {
	preds := b.Preds
	if b.IsHeader() {
		preds = preds[:1]
	}
	main := slices.MaxFunc(preds, func(x, y *ssa.Block) int { return cmp.Compare(x.Frequency, y.Frequency) })
	from, liveIn := &a.blocks[main.ID].exit, a.blocks[b.ID].liveIn
	copy(a.stored, liveIn)
	for r, v := range &from.regs {
		if v == nil || !liveIn.has(v) {
			continue
		}
		inRegs, inSlots := true, true
		for _, p := range preds {
			if exit := &a.blocks[p.ID].exit; p.Frequency*minorPath >= main.Frequency {
				_, held := exit.regOf(v)
				inRegs, inSlots = inRegs && held, inSlots && exit.stored.has(v)
			}
		}
		if inRegs || !inSlots {
			a.regs[r] = v
		}
		if !inSlots {
			a.stored.remove(v)
		}
	}
	if b.IsHeader() {
		a.prepareLoop(b.Loop)
	}
	a.placePhis(b, main)
	if b.IsHeader() {
		a.loadInvariants(b.Loop)
	}
	for v := range a.members(a.stored) {
		a.slotOf(v)
	}
	a.releaseDead(a.at)
}

// minorPath is how much less often than the main one a path must be taken to have no say at a merge.
const minorPath = 4

// placePhis gives each phi, if it can, the register in which the main predecessor has its input.
func (a *allocator) placePhis(b, main *ssa.Block) {
	var homeless []*variable
	for phi, input := range phiInputs(main) {
		if r, held := a.blocks[main.ID].exit.regOf(a.variable(input)); held && a.regs[r] == nil {
			a.holdPhi(a.variable(phi), r)
		} else {
			homeless = append(homeless, a.variable(phi))
		}
	}
	slices.SortStableFunc(homeless, func(x, y *variable) int { return cmp.Compare(a.nextUse(x), a.nextUse(y)) })
	for _, phi := range homeless {
		free := a.freeRegs(a.classOf(phi))
		if free == 0 && b.IsHeader() {
			free = a.displaceFor(phi)
		}
		if free == 0 {
			a.stored.add(phi)
		} else {
			a.holdPhi(phi, a.prefer(phi, free, nil))
		}
	}
}

func (a *allocator) holdPhi(phi *variable, r Reg) {
	a.regs[r] = phi
	if a.block.IsHeader() {
		phi.wants = 1 << r
	}
}

// displaceFor frees the register of a value that the loop needs less than it needs v, if there is one.
// The edge into the loop does the storing.
func (a *allocator) displaceFor(v *variable) RegSet {
	r := a.victim(a.classOf(v))
	holder := a.regs[r]
	if isPhi := holder.Block == a.block; a.nextUse(v) >= beyondLoop || (isPhi || v.Block != a.block) && a.nextUse(holder) <= a.nextUse(v) {
		return 0
	}
	a.stored.add(holder)
	a.regs[r] = nil
	return 1 << r
}

// prepareLoop stores, before a loop, the values that would otherwise be stored on each of its passes.
func (a *allocator) prepareLoop(l *ssa.Loop) {
	calls, crowded := a.survey(l)
	for r, v := range &a.regs {
		if v == nil || !calls && !crowded.Has(Reg(r)) {
			continue
		}
		if a.stored.add(v); calls || a.nextUse(v) >= beyondLoop {
			a.regs[r] = nil
		}
	}
}

// loadInvariants fills the free registers with the values that a loop uses.
func (a *allocator) loadInvariants(l *ssa.Loop) {
	if calls, _ := a.survey(l); calls {
		return
	}
	var wanted []*variable
	for v := range a.members(a.blocks[l.Header.ID].liveIn) {
		if _, held := a.regOf(v); !held && a.nextUse(v) < beyondLoop {
			wanted = append(wanted, v)
		}
	}
	slices.SortStableFunc(wanted, func(x, y *variable) int { return cmp.Compare(a.nextUse(x), a.nextUse(y)) })
	const keptFree = 1 // for the loop's own temporaries
	for _, v := range wanted {
		if free := a.freeRegs(a.classOf(v)); bits.OnesCount32(uint32(free)) > keptFree {
			a.regs[a.prefer(v, free, nil)] = v
		}
	}
}

// survey reports whether most passes of a loop make a call, and which classes of register run short in it.
func (a *allocator) survey(l *ssa.Loop) (calls bool, crowded RegSet) {
	var callFrequency float64
	var general, floating int
	count := func(v *variable) {
		if v.Kind.IsFloating() {
			floating++
		} else {
			general++
		}
	}
	const temporaries = 2
	for _, b := range l.Blocks {
		if isRare(b) {
			continue
		}
		if slices.ContainsFunc(b.Values, func(v *ssa.Value) bool { return v.Op.IsCall() }) {
			callFrequency += b.Frequency
		}
		general, floating = temporaries, temporaries
		for v := range a.members(a.blocks[b.ID].liveIn) {
			count(v)
		}
		for _, phi := range b.Phis {
			count(a.variable(phi))
		}
		if general > bits.OnesCount32(uint32(a.target.General)) || len(b.Values) > longBlock {
			crowded |= a.target.General
		}
		if floating > bits.OnesCount32(uint32(a.target.Floating)) || len(b.Values) > longBlock {
			crowded |= a.target.Floating
		}
	}
	if callFrequency > 0 {
		crowded = a.target.General | a.target.Floating
	}
	return callFrequency > l.Header.Frequency/2, crowded
}

// longBlock is the length from which a block is taken to need more registers than its ends show.
const longBlock = 24

// connect adds, before a block's jump, the moves that give its successor the state that it expects.
func (a *allocator) connect(b, to *ssa.Block) {
	exit, entry := &a.blocks[b.ID].exit, &a.blocks[to.ID].entry
	source := func(v *variable) *variable {
		if v.Op == ssa.Phi && v.Block == to {
			return a.variable(v.Args[slices.Index(to.Preds, b)])
		}
		return v
	}
	var moves []transfer
	for r, v := range &entry.regs {
		if v != nil {
			moves = append(moves, transfer{source(v), RegLoc(Reg(r)), a.locate(source(v), exit)})
		}
	}
	for v := range a.members(entry.stored) {
		if input := source(v); input != v || !exit.stored.has(v) {
			moves = append(moves, transfer{input, a.slotOf(v), a.locate(input, exit)})
		}
	}
	steps := a.plan.Steps[b.ID]
	last := len(steps) - 1
	a.steps = steps[:last:last]
	if a.moveAll(moves); len(a.steps) > last {
		a.plan.Steps[b.ID] = append(a.steps, steps[last])
	}
}

// transfer is one of a set of moves that happen as if at once.
type transfer struct {
	value    *variable
	to, from Loc
}

// moveAll orders the moves so that nothing is overwritten before it has been read.
func (a *allocator) moveAll(moves []transfer) {
	moves = slices.DeleteFunc(moves, func(m transfer) bool { return m.to == m.from })
	for len(moves) > 0 {
		ready := slices.IndexFunc(moves, func(m transfer) bool {
			return !slices.ContainsFunc(moves, func(other transfer) bool { return other.from == m.to })
		})
		if ready >= 0 {
			a.move(moves[ready].value, moves[ready].to, moves[ready].from)
			moves = slices.Delete(moves, ready, ready+1)
			continue
		}
		// Only cycles remain, so every location that is written is read exactly once.
		spare := RegLoc(a.target.Spare)
		a.move(moves[0].value, spare, moves[0].from)
		moves[0].from = spare
	}
}
