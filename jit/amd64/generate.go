package amd64

import (
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/jit/layout"
	"github.com/weft-jvm/weft/jit/regalloc"
	"github.com/weft-jvm/weft/jit/ssa"
)

// Code is a method that has been generated but has no place yet.
type Code struct {
	// Size is its length, and HotSize that without slow paths and traps.
	Size, HotSize int
	// FrameSize is the size of its frame, without the return address.
	FrameSize int
	Exits     []Exit

	assembler *assembler
}

// Exit is a call or a slow path.
type Exit struct {
	Step *regalloc.Step
	// Return is the position of its marker. Landing, unless zero, is where to go on with an exception.
	Return, Landing int

	marker, landing label
}

// Link writes the code to position start of the code cache.
func (c *Code) Link(cache []byte, start uint32) { c.assembler.link(cache[start:][:c.Size], start) }

// Alignment is what the start of a method needs.
const Alignment = 32

type generator struct {
	assembler
	f     *ssa.Func
	plan  *regalloc.Plan
	stubs *Stubs
	code  *Code
	// entry is the method's start if a recursive call may go there, and otherwise zero.
	entry label

	blocks []label
	// block is being generated, and next follows it.
	block, next *ssa.Block
	// fresh is an object that no safepoint has seen, so that stores into it need no card.
	fresh *ssa.Value
	cold  []func()
}

// Generate turns a planned function into code. whole is set unless it is entered in mid-loop.
func Generate(f *ssa.Func, plan *regalloc.Plan, stubs *Stubs, whole bool) *Code {
	g := &generator{f: f, plan: plan, stubs: stubs, code: &Code{FrameSize: 8 * plan.Slots}}
	g.bytes = make([]byte, 0, 8*f.ValueCount())
	g.newLabel() // so that no label in use is zero
	if start := g.here(); whole {
		g.entry = start
	}
	for range f.Blocks {
		g.blocks = append(g.blocks, g.newLabel())
	}
	g.adjustStack(aluSub)
	order := g.orderBlocks()
	for i, b := range order {
		if g.block, g.next = b, nil; i+1 < len(order) {
			g.next = order[i+1]
		}
		if b.Loop != nil && b.Loop.Innermost && !isCold(b) && !b.Loop.Contains(order[i-1]) {
			g.align(Alignment)
		}
		g.bind(g.blocks[b.ID])
		for j := range plan.Steps[b.ID] {
			g.step(&plan.Steps[b.ID][j])
		}
		if g.next == nil || len(g.next.Preds) != 1 || g.next.Preds[0] != b {
			g.fresh = nil
		}
	}
	hotEnd := g.here()
	for _, emit := range g.cold {
		emit()
	}

	c := g.code
	c.assembler, c.Size = &g.assembler, g.layOut()
	c.HotSize = int(g.position(hotEnd))
	for i := range c.Exits {
		e := &c.Exits[i]
		e.Return, e.Landing = int(g.position(e.marker)), int(g.position(e.landing))
	}
	return c
}

func isCold(b *ssa.Block) bool {
	const coldness = 100
	reference := 1.0
	if b.Loop != nil {
		reference = b.Loop.Header.Frequency
	}
	return b.Control.Op == ssa.Trap || b.Frequency*coldness < reference
}

// destination skips the blocks that only jump.
func (g *generator) destination(b *ssa.Block) *ssa.Block {
	for b.ID != 0 && len(g.plan.Steps[b.ID]) == 1 && b.Control.Op == ssa.Jump && !b.IsHeader() {
		b = b.Succs[0]
	}
	return b
}

// orderBlocks puts cold blocks last, and a loop's test after its body, so that a pass takes one jump.
func (g *generator) orderBlocks() []*ssa.Block {
	var hot, cold []*ssa.Block
	for _, b := range g.f.Blocks {
		switch {
		case g.destination(b) != b:
		case b.ID != 0 && isCold(b):
			cold = append(cold, b)
		default:
			hot = append(hot, b)
		}
	}
	for _, l := range g.f.Loops {
		header := l.Header
		first := slices.Index(hot, header)
		if first < 0 || header.Control.Op != ssa.If || l.Contains(header.Succs[0]) == l.Contains(header.Succs[1]) {
			continue
		}
		last := first
		for last+1 < len(hot) && l.Contains(hot[last+1]) {
			last++
		}
		if latch := hot[last]; latch.Control.Op == ssa.Jump && g.destination(latch.Succs[0]) == header {
			copy(hot[first:], hot[first+1:last+1])
			hot[last] = header
		}
	}
	return append(hot, cold...)
}

func (g *generator) labelOf(b *ssa.Block) label { return g.blocks[g.destination(b).ID] }

func (g *generator) goTo(b *ssa.Block) {
	if g.destination(b) != g.next {
		g.jump(always, g.labelOf(b))
	}
}

func (g *generator) adjustStack(op alu) {
	if g.code.FrameSize != 0 {
		g.aluImm(op, b64, direct(rsp), int32(g.code.FrameSize))
	}
}

func (g *generator) step(s *regalloc.Step) {
	v := s.Value
	if s.Move {
		g.move(v, s.Out, s.In[0])
		return
	}
	if v.State != nil && v.Op != ssa.Guard {
		g.fresh = nil
	}
	switch op := v.Op; {
	case op >= ssa.Add && op <= ssa.Select:
		g.compute(s)
	case op >= ssa.ClassOf && op <= ssa.KeepAlive:
		g.access(s)
	case op >= ssa.Jump:
		g.control(s)
	default:
		g.cooperate(s)
	}
}

func (g *generator) control(s *regalloc.Step) {
	succs := g.block.Succs
	switch s.Value.Op {
	case ssa.Jump:
		g.goTo(succs[0])
	case ssa.Dispatch:
		g.code.Exits[len(g.code.Exits)-1].landing = g.labelOf(succs[1])
		g.goTo(succs[0])
	case ssa.If:
		holds, taken, other := g.compare(s), succs[0], succs[1]
		if g.destination(taken) == g.next || g.destination(other) != g.next && other.Frequency > taken.Frequency {
			holds, taken, other = holds^1, other, taken
		}
		g.jump(holds, g.labelOf(taken))
		g.goTo(other)
	case ssa.Table:
		g.jumpThroughTable(s.In[0].Reg(), g.block)
	case ssa.Return:
		if len(s.Value.Args) > 0 {
			g.toScratch(First, s, 0)
		}
		g.adjustStack(aluAdd)
		g.ret()
	default:
		g.leave(s)
	}
}

func (g *generator) jumpThroughTable(index reg, b *ssa.Block) {
	table := g.newLabel()
	g.addressOf(table)
	g.encode(opMovsxd, b64, rcx, indexed(rax, index, 2, 0))
	g.alu(aluAdd, b64, rax, direct(rcx))
	g.jumpVia(direct(rax))
	g.cold = append(g.cold, func() {
		g.align(4)
		g.bind(table)
		for _, succ := range b.Cases {
			g.distance(table, g.labelOf(b.Succs[succ]))
		}
	})
}

// marker follows a call that the stack walker may meet.
func (g *generator) marker(s *regalloc.Step) {
	g.code.Exits = append(g.code.Exits, Exit{Step: s, marker: g.here()})
	g.raw([]byte(nops[markerSize])...)
}

// leave calls Go, which finds what is wanted in the site and the operands in the scratch registers.
func (g *generator) leave(s *regalloc.Step) {
	g.callStub(g.stubs.leave)
	g.marker(s)
}

// outOfLine returns the label of code that is emitted after the method's body.
func (g *generator) outOfLine(emit func()) label {
	start := g.newLabel()
	g.cold = append(g.cold, func() {
		g.bind(start)
		emit()
	})
	return start
}

// slowPath is outOfLine for code that comes back to done, which the caller binds.
func (g *generator) slowPath(emit func(done label)) (start, done label) {
	done = g.newLabel()
	return g.outOfLine(func() {
		emit(done)
		g.jump(always, done)
	}), done
}

func sizeOf(kind core.Kind) size { return size(kind.Size()) }

// place is the operand for a location. For an object that is a constant it is the root.
func place(v *ssa.Value, loc regalloc.Loc) operand {
	switch loc.Place {
	case regalloc.InSlot:
		return at(rsp, 8*int64(loc.Index))
	case regalloc.InArg:
		return at(thread, layout.Args+8*int64(loc.Index))
	case regalloc.InValue:
		return record(v.Aux)
	default:
		return direct(loc.Reg())
	}
}

func input(s *regalloc.Step, i int) operand { return place(s.Value.Args[i], s.In[i]) }

// immediateInput returns an operand that is a number in the instruction.
func immediateInput(s *regalloc.Step, i int) (int32, bool) {
	arg := s.Value.Args[i]
	return int32(arg.Aux), s.In[i].Place == regalloc.InValue && arg.IsConst()
}

// toScratch puts an operand's bits in a general register.
func (g *generator) toScratch(r reg, s *regalloc.Step, i int) {
	if arg := s.Value.Args[i]; arg.Kind == core.Float && s.In[i].Place == regalloc.InReg {
		g.encode(opFromVector, b32, s.In[i].Reg(), direct(r))
	} else {
		g.move(arg, regalloc.RegLoc(r), s.In[i])
	}
}

// fromScratch makes rax the step's result.
func (g *generator) fromScratch(s *regalloc.Step) {
	if s.Value.Kind != core.Void {
		g.move(s.Value, s.Out, regalloc.RegLoc(rax))
	}
}

// move copies a value between any two locations. It changes only rax, and leaves the flags alone.
func (g *generator) move(v *ssa.Value, to, from regalloc.Loc) {
	target, source := place(v, to), place(v, from)
	toVector, fromVector := !target.isMemory && target.base >= xmm0, !source.isMemory && source.base >= xmm0
	switch isConst := from.Place == regalloc.InValue; {
	case to == from:
	case isConst && v.IsConst() && toVector && v.Aux == 0:
		g.vector(opXorps, target.base, target)
	case isConst && (toVector || target.isMemory) || target.isMemory && source.isMemory:
		g.move(v, regalloc.RegLoc(rax), from)
		g.move(v, to, regalloc.RegLoc(rax))
	case isConst && v.IsConst():
		g.loadImm(target.base, v.Aux)
	case isConst:
		g.load(b32, target.base, source)
	case toVector && fromVector:
		g.vector(opMovaps, target.base, source)
	case toVector && source.isMemory:
		g.vector(withF2|opLoadVector, target.base, source)
	case toVector:
		g.encode(opToVector, b64, target.base, source)
	case fromVector:
		g.encode(opFromVector, b64, source.base, target)
	case target.isMemory:
		g.store(b64, target, source.base)
	default:
		g.load(sizeOf(v.Kind), target.base, source)
	}
}

func fitsImmediate(v *ssa.Value) bool {
	return v.IsConst() && !v.Kind.IsFloating() && v.Integer() == int64(int32(v.Integer()))
}

// operandFreedom must agree with what the generator does with each operand.
func operandFreedom(v *ssa.Value, i int) regalloc.Freedom {
	const anywhere = regalloc.MayBeConst | regalloc.MayBeInSlot
	arg := v.Args[i]
	var constant regalloc.Freedom
	if fitsImmediate(arg) {
		constant = regalloc.MayBeConst
	}
	switch v.Op {
	case ssa.Return, ssa.Runtime, ssa.KeepAlive:
		return anywhere
	case ssa.Add, ssa.Sub, ssa.Mul, ssa.And, ssa.Or, ssa.Xor, ssa.Shl, ssa.Shr, ssa.Ushr, ssa.RotateLeft:
		if i == 1 {
			return constant | regalloc.MayBeInSlot
		}
	case ssa.If, ssa.Guard, ssa.Select:
		switch {
		case i == 1 && (v.Cond >= ssa.Instance || v.Fused != ssa.Invalid):
			return constant
		case i == 1 && (arg.Op == ssa.Object), i > 1:
			return anywhere
		case i == 1 && !arg.Kind.IsFloating():
			return constant | regalloc.MayBeInSlot
		}
	case ssa.New, ssa.NewArray, ssa.LoadRecord:
		if arg.Aux >= 0 && (i == 0 || arg.Aux < maxConstantIndex) {
			return constant
		}
	case ssa.LoadElement, ssa.StoreElement, ssa.LoadUnsafe, ssa.StoreUnsafe, ssa.Exchange, ssa.CompareAndSet,
		ssa.GetAndAdd, ssa.GetAndSet:
		if i == 1 && arg.Aux >= 0 && arg.Aux < maxConstantIndex || i == 2 && (v.Op == ssa.StoreElement || v.Op == ssa.StoreUnsafe) {
			return constant
		}
	case ssa.Probe:
		if i == 1 && arg.Aux >= 0 && arg.Aux < maxConstantIndex || i == 2 {
			return constant
		}
	case ssa.StoreField, ssa.StoreThread:
		if i == len(v.Args)-1 {
			return constant
		}
	}
	return 0
}

// maxConstantIndex keeps a scaled index within a displacement.
const maxConstantIndex = 1 << 24
