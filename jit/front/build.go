// Package front turns a method's register form into SSA, guided by the interpreter's profile.
//
// It inlines, folds constants that it reads from the heap, and leaves out what has never run. All
// that it takes for granted is either guarded in the code or listed as an [Assumption].
//
// It runs beside the Java threads: it runs no Java code, loads no class, and touches the heap only
// inside Heap.Inspect.
package front

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/interp"
	"github.com/weft-jvm/weft/interp/code"
	"github.com/weft-jvm/weft/jit/ssa"
	"github.com/weft-jvm/weft/jmm/race"
	"github.com/weft-jvm/weft/monitor"
)

// Request says what to compile.
type Request struct {
	Method *core.Method
	// Loop, unless nil, is the instruction at which the code is entered, with the live registers in
	// Block.Args, and after them the objects of the Locks locks that are held.
	Loop  *code.Insn
	Locks int
	// Prune leaves out the branches that the profile has not seen taken.
	Prune bool
	// Supports reports whether the back end has an instruction for an operation that not all have.
	Supports func(ssa.Op) bool
	Options  ssa.Options
	// MathTable is where the arena has elementary.Table.
	MathTable core.Offset
	// Portable asks for the premises.
	Portable bool
	// Reading lasts as long as the compilation.
	Reading core.Reading
	// Inlining, unless nil, is told of each call that could have been inlined: at which depth, and why it
	// was not, or "".
	Inlining func(depth int, callee *core.Method, obstacle string)
}

// Result is a graph and what it depends on.
type Result struct {
	Func        *ssa.Func
	Assumptions []Assumption
	// Translated has, and is never nil, the methods that were compiled or weighed for inlining from their start.
	Translated []*core.Method
	// Roots holds the constants for which a root was made. The caller frees those that it does not use.
	Roots []core.Root
	// Realms has the realms whose records and roots the code may use, without those that they need.
	Realms []*core.Realm
	// Premises is nil unless the code may be cached.
	Premises *Premises
}

// ErrOutdated says that something on which the code relies has changed while it was being made.
var ErrOutdated = errors.New("an assumption failed meanwhile")

// ErrUnsuitable marks a method that is left to the interpreter by design.
var ErrUnsuitable = errors.New("left to the interpreter")

// maxRebuiltFrames bounds the interpreted frames that replace one compiled frame. They go into the
// stack's reserve if need be.
const maxRebuiltFrames = core.StackReserve / 4

type builder struct {
	*ssa.Emitter
	Request
	machine *interp.Machine
	result  *Result
	// prober is nil unless races are being detected.
	prober race.Prober

	graphs  map[*core.Method]*graph
	objects []*ssa.Value
	// stable holds the constant arrays whose elements never change once set, with their dimensions.
	stable map[*ssa.Value]int
	// literals holds the strings of class files, and their arrays.
	literals map[*ssa.Value]bool
	noted    map[Fact]bool
	nested   []*ssa.Value

	position
}

// position is the instruction being translated and the state before it.
type position struct {
	scope *scope
	node  *node
	at    code.Index
	regs  []*ssa.Value
	// locks has the object of each lock held by any scope.
	locks []*ssa.Value
	// before caches the state before the instruction, and comparing is that before the scope's latest lcmp or the like.
	before, comparing *ssa.State
}

// scope is one activation: the compiled method or an inlined call.
type scope struct {
	*graph
	// caller is where the call was made, and outer that as a state. Both are empty for the root.
	caller position
	outer  *ssa.State
	depth  int
	// frames is the stack that this activation and its callers would take in the interpreter.
	frames    uint32
	firstLock int

	arrivals [][]arrival
	loops    []*loop
	returns  []outcome
}

// arrival is an open block from which control passes to a node.
type arrival struct {
	block       *ssa.Block
	regs, locks []*ssa.Value
}

// loop is a header that awaits its back edges.
type loop struct {
	header *ssa.Block
	// regs has the register of each of the header's phis.
	regs  []code.Reg
	locks []*ssa.Value
}

// outcome is an open block and the value with which it ends.
type outcome struct {
	block *ssa.Block
	value *ssa.Value
}

// refusal is the value with which the builder panics to give up.
type refusal struct{ error }

func refuse(format string, args ...any) {
	panic(refusal{fmt.Errorf("%w: "+format, append([]any{ErrUnsuitable}, args...)...)})
}

// Build translates a decoded method. The result is there even with an error, for the sake of its roots.
func Build(machine *interp.Machine, request Request) (result *Result, err error) {
	result = &Result{Func: ssa.NewFunc(request.Method)}
	result.Func.Options = request.Options
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case refusal:
			err = failure.error
		default:
			panic(failure)
		}
	}()
	b := &builder{
		Emitter: ssa.NewEmitter(result.Func), Request: request, machine: machine, result: result,
		graphs: map[*core.Method]*graph{}, stable: map[*ssa.Value]int{}, literals: map[*ssa.Value]bool{},
	}
	if request.Portable {
		result.Premises, b.noted = new(Premises), map[Fact]bool{}
	}
	if machine.Monitors.Config().Detail == monitor.Acquisitions {
		b.CounterOfRemoved = b.counterOfRemoved
	}
	b.prober, _ = machine.Observer().(race.Prober)
	b.buildRoot()
	result.Translated = slices.AppendSeq(make([]*core.Method, 0, len(b.graphs)), maps.Keys(b.graphs))
	return result, nil
}

func (b *builder) buildRoot() {
	method := b.Method
	b.use(core.OffsetOf(method))
	body := code.BodyOf(method)
	if interp.FrameSize(body) > maxRebuiltFrames || mustStayInterpreted(method) {
		refuse("its frame is too large, or is read by the class library")
	}
	if b.Loop == nil {
		b.enterScope(b.graphOf(method))
		b.defineParameters()
	} else {
		b.enterScope(newGraph(b.machine.Arena, method, body.IndexOf(b.Loop), b.Prune))
		b.defineLiveRegisters()
	}
	b.addWithState(b.NewValue(ssa.Enter, core.Void))
	b.buildScope()
}

// mustStayInterpreted names the method whose local variable the access controller reads.
func mustStayInterpreted(m *core.Method) bool {
	return m.Name.Get().String() == "executePrivileged" && m.Class.Get().Name.Get().String() == "java/security/AccessController"
}

func (b *builder) graphOf(method *core.Method) *graph {
	b.use(core.OffsetOf(method))
	g := b.graphs[method]
	if g == nil {
		g = newGraph(b.machine.Arena, method, 0, b.Prune)
		b.graphs[method] = g
	}
	return g
}

// enterScope moves to the start of a new activation, whose registers are still to be defined.
func (b *builder) enterScope(g *graph) {
	s := &scope{
		graph: g, frames: interp.FrameSize(g.body), firstLock: len(b.locks),
		arrivals: make([][]arrival, len(g.nodes)), loops: make([]*loop, len(g.nodes)),
	}
	if caller := b.scope; caller != nil {
		s.caller, s.outer, s.depth = b.position, b.stateDuringCall(), caller.depth+1
		s.frames += caller.frames
	}
	b.position = position{scope: s, at: g.nodes[0].start, regs: make([]*ssa.Value, g.body.Registers), locks: b.locks}
}

func (b *builder) defineParameters() {
	method, slot := b.scope.method, 0
	define := func(kind core.Kind, t ssa.Type) {
		b.regs[slot] = b.OpWith(ssa.Param, kind, int64(slot))
		b.regs[slot].Type = t
		if slot++; kind.IsWide() {
			slot++
		}
	}
	if !method.IsStatic() {
		this := ssa.TypeOf(method.Class.Get())
		this.NonNull = true
		define(core.Reference, this)
	}
	for parameter := range core.Parameters(method.Descriptor.Get().String()) {
		define(core.KindOf(parameter[0]), b.declaredType(parameter))
	}
}

// defineLiveRegisters takes the frame of an interpreted activation, packed into Block.Args.
func (b *builder) defineLiveRegisters() {
	kinds, next := b.scope.kindsAt(b.at), 0
	for r := range b.scope.flow.Live(b.at).All() {
		if next == core.MaxArgSlots || kinds[r] == core.Void {
			refuse("too many live registers, or an undefined one")
		}
		b.regs[r] = b.Access(ssa.Access{Op: ssa.LoadThread, Kind: kinds[r].Widened(), Aux: argOffset(next)})
		next++
	}
	if next+b.Locks > core.MaxArgSlots {
		refuse("too many locks")
	}
	b.locks = make([]*ssa.Value, b.Locks)
	for i := range b.locks {
		b.locks[i] = b.Access(ssa.Access{Op: ssa.LoadThread, Kind: core.Reference, Aux: argOffset(next + i)})
	}
}

// declaredType is what a descriptor says without the help of a class loader.
func (b *builder) declaredType(descriptor string) ssa.Type {
	switch {
	case len(descriptor) == 2 && descriptor[0] == '[':
		return ssa.TypeOf(b.machine.Loader.PrimitiveArray(core.KindOf(descriptor[1])))
	case descriptor == "Ljava/lang/String;":
		return ssa.TypeOf(b.machine.Loader.Known.String)
	default:
		return ssa.Type{}
	}
}

// buildScope translates the current activation. Its returns are left open.
func (b *builder) buildScope() {
	s := b.scope
	s.arrivals[0] = []arrival{{b.Block, b.regs, b.locks}}
	for _, n := range s.nodes {
		if len(s.arrivals[n.order]) == 0 {
			continue
		}
		b.node, b.at, b.before = n, n.start, nil
		b.merge(s.arrivals[n.order])
		if n.assigned != nil {
			b.beginLoop()
		}
		for ; b.Block != nil && b.at < n.end; b.at++ {
			b.before = nil
			b.translate(&s.insns[b.at])
		}
		if b.Block != nil {
			b.flowTo(n.end)
		}
	}
}

// merge goes on where the arrivals meet.
func (b *builder) merge(arrivals []arrival) {
	b.Block, b.regs, b.locks = arrivals[0].block, arrivals[0].regs, arrivals[0].locks
	if len(arrivals) == 1 {
		return
	}
	blocks := make([]*ssa.Block, len(arrivals))
	for i, a := range arrivals {
		if blocks[i] = a.block; len(a.locks) != len(b.locks) {
			refuse("unbalanced locks")
		}
	}
	b.meet(blocks)
	b.mergeLocks(arrivals)
	inputs := make([]*ssa.Value, len(arrivals))
	for r := range b.scope.flow.Live(b.at).All() {
		for i, a := range arrivals {
			inputs[i] = a.regs[r]
		}
		b.regs[r] = b.phi(inputs)
	}
}

// meet begins a block to which all the given ones jump.
func (b *builder) meet(blocks []*ssa.Block) {
	joined := b.NewBlock(0)
	for _, b.Block = range blocks {
		joined.Frequency += b.Block.Frequency
		b.Jump(joined)
	}
	b.Begin(joined)
}

// phi merges one value for each predecessor of the current block.
func (b *builder) phi(inputs []*ssa.Value) *ssa.Value {
	first := inputs[0]
	if !slices.ContainsFunc(inputs, func(v *ssa.Value) bool { return v != first }) {
		return first
	}
	var merged ssa.Type
	sawNull, sawObject := false, false
	for i, v := range inputs {
		switch {
		case v == nil || v.Kind != first.Kind:
			refuse("a register has no single kind")
		case v.Kind != core.Reference:
		case v.IsConst():
			sawNull = true
		case sawObject:
			merged = merged.Or(v.TypeIn(b.Block.Preds[i]))
		default:
			merged, sawObject = v.TypeIn(b.Block.Preds[i]), true
		}
	}
	phi := b.NewPhi(b.Block, first.Kind, inputs...)
	phi.Type, phi.Type.NonNull = merged, merged.NonNull && !sawNull
	return phi
}

// join goes on where the outcomes meet, if there are any, and returns their value.
func (b *builder) join(outcomes ...outcome) *ssa.Value {
	var blocks []*ssa.Block
	var values []*ssa.Value
	for _, o := range outcomes {
		if o.block != nil {
			blocks, values = append(blocks, o.block), append(values, o.value)
		}
	}
	switch len(blocks) {
	case 0:
		b.Block = nil
		return nil
	case 1:
		b.Block = blocks[0]
		return values[0]
	default:
		b.meet(blocks)
		return b.phi(values)
	}
}

// either runs one function where a test holds and the other where it does not, and merges their results.
func (b *builder) either(cond ssa.Cond, x, y *ssa.Value, probability float64, ifTrue, ifFalse func() *ssa.Value) *ssa.Value {
	if truth, known := b.Decide(cond, x, y); known && truth {
		return ifTrue()
	} else if known {
		return ifFalse()
	}
	_, otherwise := b.Branch(cond, x, y, probability)
	value := ifTrue()
	first := outcome{b.Block, value}
	b.Block = otherwise
	value = ifFalse()
	return b.join(first, outcome{b.Block, value})
}

func (b *builder) beginLoop() {
	b.addWithState(b.NewValue(ssa.LoopEntry, core.Void))
	l := &loop{header: b.NewBlock(b.Block.Frequency * b.node.passes), locks: b.locks}
	b.Jump(l.header)
	b.BeginLoop(l.header)
	for r := range b.scope.flow.Live(b.at).All() {
		if b.node.assigned[r] {
			b.regs[r] = b.NewPhi(l.header, b.reg(r).Kind, b.reg(r))
			b.regs[r].Aux = ssa.Carries
			l.regs = append(l.regs, r)
		}
	}
	b.scope.loops[b.node.order] = l
}

// flowTo ends the current block with a jump to an instruction of the current node's method.
func (b *builder) flowTo(target code.Index) {
	s, next := b.scope, b.node.succ(target)
	switch {
	case next == nil:
		b.trap(ssa.Unforeseen, b.stateAt(target))
	case next.order > b.node.order:
		s.arrivals[next.order] = append(s.arrivals[next.order], arrival{b.Block, slices.Clone(b.regs), b.locks})
	default:
		l := s.loops[next.order]
		if !slices.Equal(l.locks, b.locks) {
			refuse("a loop changes the locks held")
		}
		for i, phi := range l.header.Phis {
			if phi.Args = append(phi.Args, b.reg(l.regs[i])); b.reg(l.regs[i]).Kind != phi.Kind {
				refuse("a register changes its kind in a loop")
			}
		}
		b.Jump(l.header)
	}
	b.Block = nil
}

func (b *builder) reg(r code.Reg) *ssa.Value {
	if b.regs[r] == nil {
		refuse("a register is read before it is written")
	}
	return b.regs[r]
}
