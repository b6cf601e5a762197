package ssa

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/jmm"
)

// Emitter appends values to blocks, and improves them as it goes: it folds, numbers values, drops tests
// whose result is known and reuses what memory is known to hold. The front end builds through one, and
// the pass that simplifies a finished graph feeds it through another.
//
// Blocks are begun in an order in which every predecessor but a loop's back edges comes first.
type Emitter struct {
	*Func
	Block *Block

	numbered map[signature]*Value
	// holds has, for a test, a block in which it is known to be true.
	holds map[test]*Block
}

// signature is what two values that must give the same result have in common.
type signature struct {
	op      Op
	kind    core.Kind
	access  core.Kind
	cond    Cond
	a, b, c ID
	aux     int64
}

// NewEmitter returns an emitter at the function's entry.
func NewEmitter(f *Func) *Emitter {
	return &Emitter{
		Func: f, Block: f.Blocks[0],
		numbered: make(map[signature]*Value, f.values/2), holds: make(map[test]*Block, f.values/4),
	}
}

// Begin goes on in a new block whose predecessors are complete.
func (e *Emitter) Begin(b *Block) {
	b.setDominator(commonDominator(b.Preds))
	b.memory = mergeMemory(b.Preds)
	e.Block = b
	if branch := b.Preds[0].Control; branch.Op == If {
		t := test{branch.Cond, branch.Args[0], branch.Args[1]}
		if b != b.Preds[0].Succs[0] {
			t.cond = t.cond.Not()
		}
		e.learn(t)
	}
}

// BeginLoop goes on in a loop's header, whose first predecessor is complete.
func (e *Emitter) BeginLoop(header *Block) {
	header.setDominator(header.Preds[0])
	header.memory = header.Preds[0].memory.surviving(header.Loop.writes())
	e.Block = header
}

// Add appends v, or whatever does its work more cheaply, and returns the value that stands for it.
// That is nil for a dropped value with no result.
func (e *Emitter) Add(v *Value) *Value {
	if simpler := e.simplify(v); simpler != nil {
		return simpler
	}
	switch v.Op {
	case Guard:
		return e.addGuard(v)
	case LoadField, LoadElement:
		return e.addLoad(v)
	case Div, Rem, ClassWord, LoadRoot, SelectInterface:
	default:
		if !v.Op.is(pure) {
			e.place(v)
			e.Block.memory.apply(e.Func, v)
			return v
		}
	}
	key := signature{op: v.Op, kind: v.Kind, access: v.Access, cond: v.Cond, aux: v.Aux, a: v.Args[0].ID}
	if len(v.Args) > 1 {
		key.b = v.Args[1].ID
	}
	if len(v.Args) > 2 {
		key.c = v.Args[2].ID
	}
	if v.Op == Select {
		key.aux = int64(v.Args[3].ID)
	}
	if twin := e.numbered[key]; twin != nil && twin.Block.Dominates(e.Block) {
		return twin
	}
	e.numbered[key] = v
	return e.place(v)
}

func (e *Emitter) place(v *Value) *Value {
	v.Block = e.Block
	e.Block.Values = append(e.Block.Values, v)
	return v
}

func (e *Emitter) addGuard(v *Value) *Value {
	t := e.canonical(test{v.Cond, v.Args[0], v.Args[1]})
	if truth, known := e.decide(t); known && truth {
		return nil
	}
	v.Cond, v.Args[0], v.Args[1] = t.cond, t.x, t.y
	e.learn(t)
	return e.place(v)
}

// Op appends an operation that needs no more than its operands.
func (e *Emitter) Op(op Op, kind core.Kind, args ...*Value) *Value {
	return e.Add(e.NewValue(op, kind, args...))
}

// OpWith appends an operation that has an Aux.
func (e *Emitter) OpWith(op Op, kind core.Kind, aux int64, args ...*Value) *Value {
	v := e.NewValue(op, kind, args...)
	v.Aux = aux
	return e.Add(v)
}

// Binary appends an operation whose result has the kind of its first operand.
func (e *Emitter) Binary(op Op, x, y *Value) *Value { return e.Op(op, x.Kind, x, y) }

// Choose appends a Select.
func (e *Emitter) Choose(cond Cond, x, y, ifTrue, ifFalse *Value) *Value {
	v := e.NewValue(Select, ifTrue.Kind, x, y, ifTrue, ifFalse)
	v.Cond = cond
	return e.Add(v)
}

// Access describes a load, a store or an atomic update.
type Access struct {
	Op   Op
	Kind core.Kind
	Mode jmm.Mode
	Aux  int64
}

// Access appends a memory access.
func (e *Emitter) Access(a Access, args ...*Value) *Value {
	result := a.Kind
	switch a.Op {
	case StoreField, StoreElement, StoreUnsafe, StoreThread:
		result = core.Void
	case CompareAndSet:
		result = core.Int
	case ElementAddress:
		result = core.Long
	}
	v := e.NewValue(a.Op, result, args...)
	v.Access, v.Mode, v.Aux = a.Kind, a.Mode, a.Aux
	return e.Add(v)
}

// Decide reports whether the result of a test is known here, and what it is.
func (e *Emitter) Decide(cond Cond, x, y *Value) (truth, known bool) {
	return e.decide(e.canonical(test{cond, x, y}))
}

// End ends the block with a control value that leads to the successors.
func (e *Emitter) End(control *Value, succs ...*Block) {
	if control.Op == If {
		t := e.canonical(test{control.Cond, control.Args[0], control.Args[1]})
		control.Cond, control.Args[0], control.Args[1] = t.cond, t.x, t.y
	}
	control.Block, e.Block.Control = e.Block, control
	for _, s := range succs {
		e.Block.AddEdge(s)
	}
}

// Jump ends the block with a jump.
func (e *Emitter) Jump(to *Block) { e.End(e.NewValue(Jump, core.Void), to) }

// Branch ends the block with an If that holds with the given probability. Both successors are begun;
// the caller chooses in which to go on.
func (e *Emitter) Branch(cond Cond, x, y *Value, probability float64) (ifTrue, ifFalse *Block) {
	frequency := e.Block.Frequency
	ifTrue, ifFalse = e.NewBlock(frequency*probability), e.NewBlock(frequency*(1-probability))
	branch := e.NewValue(If, core.Void, x, y)
	branch.Cond = cond
	e.End(branch, ifTrue, ifFalse)
	e.Begin(ifFalse)
	e.Begin(ifTrue)
	return ifTrue, ifFalse
}

// Guard appends a guard.
func (e *Emitter) Guard(cond Cond, x, y *Value, cause Cause, state *State) {
	v := e.NewValue(Guard, core.Void, x, y)
	v.Cond, v.Aux, v.State = cond, int64(cause), state
	e.Add(v)
}
