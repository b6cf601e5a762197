package regalloc

import (
	"iter"
	"math"
	"math/bits"
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/jit/ssa"
)

// valueSet is a set of variables, by their numbers.
type valueSet []uint64

func (s valueSet) has(v *variable) bool { return s[v.number/64]>>(v.number%64)&1 != 0 }
func (s valueSet) add(v *variable)      { s[v.number/64] |= 1 << (v.number % 64) }
func (s valueSet) remove(v *variable)   { s[v.number/64] &^= 1 << (v.number % 64) }

func (a *allocator) members(s valueSet) iter.Seq[*variable] {
	return func(yield func(*variable) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(&a.variables[i*64+bits.TrailingZeros64(word)]) {
					return
				}
			}
		}
	}
}

// variable is what the allocator knows of a value that has a result.
type variable struct {
	*ssa.Value
	number uint32
	// The value is dead outside the positions [first, last].
	first, last position
	// uses has the positions, in order, at which a path that is not rare wants the value in a register.
	uses []position
	// lastInBlock is its last use in the block being allocated, or an earlier position.
	lastInBlock position

	slot int32 // one more than its slot, or zero
	// feeds is a phi that takes the value, and wants the register in which a call takes it or a loop holds it.
	feeds *variable
	wants RegSet
}

// position orders the values of a function.
type position int32

// blockInfo is what the allocator knows of a block.
type blockInfo struct {
	start, end      position
	liveIn, liveOut valueSet
	entry, exit     state
}

func (a *allocator) variable(v *ssa.Value) *variable { return &a.variables[a.numbers[v.ID]] }

// numberValues makes a variable for each result, and for each constant that is an operand.
func (a *allocator) numberValues() {
	a.numbers = make([]uint32, a.f.ValueCount())
	a.variables = make([]variable, 1, a.f.ValueCount()/2+2) // the first stands for every value that has none
	number := func(v *ssa.Value, at position) {
		if v.Kind != core.Void && a.numbers[v.ID] == 0 {
			a.numbers[v.ID] = uint32(len(a.variables))
			a.variables = append(a.variables, variable{Value: v, number: uint32(len(a.variables)), first: at, last: at})
		}
	}
	at := position(1)
	for _, b := range a.f.Blocks {
		a.blocks[b.ID].start = at
		b.Each(func(v *ssa.Value) {
			if v.Op != ssa.Phi {
				at++
			}
			number(v, at)
			for _, arg := range v.Args {
				if arg.IsFloating() {
					number(arg, at)
				}
			}
		})
		a.blocks[b.ID].end = at
		at++
	}
	a.words = len(a.variables)/64 + 1
}

func (a *allocator) newSet() valueSet {
	if len(a.spareWords) < a.words {
		a.spareWords = make([]uint64, a.words*len(a.blocks))
	}
	set := a.spareWords[:a.words:a.words]
	a.spareWords = a.spareWords[a.words:]
	return set
}

// eachUse visits a block's uses from last to first. The inputs of a successor's phis are used at its end.
func (a *allocator) eachUse(b *ssa.Block, visit func(v *variable, at position)) {
	stamp, at := a.f.NewStamp(), a.blocks[b.ID].end
	use := func(v *ssa.Value) {
		if a.numbers[v.ID] != 0 {
			visit(a.variable(v), at)
		}
	}
	for _, input := range phiInputs(b) {
		use(input)
	}
	b.Control.EachUse(stamp, use)
	for _, v := range slices.Backward(b.Values) {
		at--
		v.EachUse(stamp, use)
	}
}

// phiInputs yields each phi of b's successor with the value that b gives it.
func phiInputs(b *ssa.Block) iter.Seq2[*ssa.Value, *ssa.Value] {
	return func(yield func(phi, input *ssa.Value) bool) {
		if len(b.Succs) != 1 {
			return
		}
		i := slices.Index(b.Succs[0].Preds, b)
		for _, phi := range b.Succs[0].Phis {
			if !yield(phi, phi.Args[i]) {
				return
			}
		}
	}
}

func (a *allocator) findLiveness() {
	defined := make([]valueSet, len(a.blocks))
	for _, b := range a.f.Blocks {
		info := &a.blocks[b.ID]
		info.liveIn, info.liveOut, defined[b.ID] = a.newSet(), a.newSet(), a.newSet()
		b.Each(func(v *ssa.Value) { defined[b.ID].add(a.variable(v)) })
		a.eachUse(b, func(v *variable, at position) {
			if v.last = max(v.last, at); v.Block != b && !v.IsFloating() {
				info.liveIn.add(v)
			}
		})
	}
	for changed := true; changed; {
		changed = false
		for _, b := range slices.Backward(a.f.Blocks) {
			info := &a.blocks[b.ID]
			for _, s := range b.Succs {
				for i, word := range a.blocks[s.ID].liveIn {
					info.liveOut[i] |= word
					if added := word &^ defined[b.ID][i] &^ info.liveIn[i]; added != 0 {
						info.liveIn[i] |= added
						changed = len(a.f.Loops) > 0
					}
				}
			}
		}
	}
	for _, b := range a.f.Blocks {
		info := &a.blocks[b.ID]
		for v := range a.members(info.liveOut) {
			v.last = max(v.last, info.end)
		}
		for phi, input := range phiInputs(b) {
			v := a.variable(phi)
			v.first, v.last = min(v.first, info.end), max(v.last, info.end)
			if input := a.variable(input); input.feeds == nil || b.Succs[0].IsHeader() && b != b.Succs[0].Preds[0] {
				input.feeds = v
			}
		}
	}
}

// rarity is how much less often than its loop's header, or the entry, a block must run to be rare.
const rarity = 25

func isRare(b *ssa.Block) bool {
	if b.Loop != nil {
		return b.Frequency*rarity < b.Loop.Header.Frequency
	}
	return b.Frequency*rarity < 1
}

// findUses lists the uses that decide what stays in a register, and the registers that calls want.
func (a *allocator) findUses() {
	for _, b := range a.f.Blocks {
		if isRare(b) {
			continue
		}
		at := a.blocks[b.ID].start
		use := func(v *ssa.Value) { a.variable(v).uses = append(a.variable(v).uses, at) }
		b.Each(func(v *ssa.Value) {
			if v.Op == ssa.Phi {
				return
			}
			at++
			convention := Convention{Target: a.target}
			for _, arg := range v.Args {
				if use(arg); v.Op.IsCall() {
					if loc, _ := convention.Next(arg.Kind); loc.Place == InReg && a.variable(arg).wants == 0 {
						a.variable(arg).wants = 1 << loc.Reg()
					}
				}
			}
		})
		for _, input := range phiInputs(b) {
			use(input)
		}
	}
}

// never is the distance to a use that does not come.
const never = math.MaxInt32

// beyondLoop is added to the distance of a use that lies after the current loop.
const beyondLoop = 1 << 24

// nextUse is how far ahead the value is next wanted in a register.
func (a *allocator) nextUse(v *variable) position {
	i, _ := slices.BinarySearch(v.uses, a.at)
	ahead := position(never)
	if i < len(v.uses) {
		ahead = v.uses[i] - a.at
	}
	if a.block.Loop == nil {
		return ahead
	}
	start, end := a.extent(a.block.Loop)
	if ahead <= end-a.at {
		return ahead
	}
	if j, _ := slices.BinarySearch(v.uses, start); j < i && !a.block.Loop.Defines(v.Value) && !v.IsFloating() {
		return end - a.at + v.uses[j] - start
	}
	return min(ahead, never-beyondLoop) + beyondLoop
}

func (a *allocator) extent(l *ssa.Loop) (start, end position) {
	return a.blocks[l.Header.ID].start, a.blocks[l.Blocks[len(l.Blocks)-1].ID].end
}
