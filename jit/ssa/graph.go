// Package ssa is the compiler's intermediate form, and the passes that improve it.
//
// A function is a graph of blocks, each a list of values in execution order. Memory has no edges of
// its own: accesses keep their order unless a pass shows, by the rules of package jmm, that it does not
// matter. Whatever compiled code does not handle (an exception that the VM throws, a path that has never
// run) is a Guard or Trap that hands its [State] to the interpreter.
//
// Invariants, asserted by [Func.Check] after each pass in tests:
//   - A value's definition dominates its uses, those in states too.
//   - A block with several successors is the only predecessor of each, so no edge is critical.
//   - The graph is reducible, and a loop's header has one predecessor outside the loop, its first.
//   - An int, float or reference is held with the upper half of its register zero.
package ssa

import (
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/interp/code"
	"github.com/weft-jvm/weft/jmm"
)

// Func is a method being compiled, together with all that has been inlined into it.
type Func struct {
	Memory core.Memory
	Method *core.Method
	// Blocks starts with the entry. After [Func.Analyze] it is in reverse postorder.
	Blocks []*Block
	// Loops lists inner loops before the loops around them.
	Loops   []*Loop
	Kernels []*Kernel
	Options
	// LocksRemoved counts the acquisitions that have been elided, merged or found to be nested.
	LocksRemoved int
	// CounterOfRemoved, unless nil, gives the counter for an acquisition that is removed.
	CounterOfRemoved func(at *State, object *Value) int64

	values   ID
	blockIDs int
	spare    []Value
	consts   map[constKey]*Value
}

// Options says what the passes may do.
type Options struct {
	// Thorough asks for the passes that only hot code repays.
	Thorough bool
	// Vectors says that the processor can run a [Kernel].
	Vectors bool
	// RemoveObjects lets an object that does not escape go, with its locks.
	RemoveObjects bool
	// RemoveLocks allows any lock to be removed.
	RemoveLocks bool
}

// removeLock turns a Lock into a Count if that is wanted, and otherwise reports that nothing is left of it.
func (f *Func) removeLock(lock *Value) (isGone bool) {
	if f.LocksRemoved++; f.CounterOfRemoved == nil {
		return true
	}
	*lock = Value{ID: lock.ID, Op: Count, Aux: f.CounterOfRemoved(lock.State, lock.Args[0]), Block: lock.Block}
	return false
}

// ID numbers a function's values.
type ID int32

// Value is an operation and its result.
type Value struct {
	ID     ID
	Op     Op
	Kind   core.Kind // Void, Int, Long, Float, Double or Reference
	Access core.Kind
	Mode   jmm.Mode
	Cond   Cond
	// Fused, unless Invalid, is a Length or ClassOf that a test applies to its first operand.
	Fused Op
	// strided marks a counter that is not negative within its loop's body.
	strided bool
	Aux     int64
	Args    []*Value
	// State is where the interpreter would go on from here, if the operation can deoptimise or collect.
	State *State
	Block *Block
	// Type is what always holds of a reference.
	Type Type

	facts   *fact
	forward *Value // what has replaced this value
	inline  [2]*Value
}

// State describes an activation before one of its instructions.
type State struct {
	// Outer is the caller into which the method was inlined. It stands at that call.
	Outer  *State
	Method *core.Method
	At     code.Index
	// Values has an entry for each register that is live at the instruction, in order. It is nil where
	// the register is only an argument of a call that has begun. Then come the objects of the locks that
	// the activation holds, oldest first, and Locks is their number.
	Values []*Value
	Locks  int

	// A chain of states begins with one for each Virtual that it mentions. Such a state has only Outer,
	// Object, and in Values the contents of the object's Parts: ids of fields, or indexes.
	Object *Value
	Parts  []int64

	stamp ID
}

// Block is a run of values that control enters only at the top.
type Block struct {
	// ID is the block's index in Func.Blocks after [Func.Analyze].
	ID           int
	Phis, Values []*Value
	Control      *Value
	Preds, Succs []*Block
	// Cases maps the index of a Table to a position in Succs.
	Cases []int
	// Frequency estimates the block's executions for each call of the function.
	Frequency float64
	// Loop is the innermost loop around the block, or nil.
	Loop *Loop

	dominator
	memory memory
}

// NewFunc returns a function with an empty entry block.
func NewFunc(method *core.Method) *Func {
	f := &Func{Memory: core.MemoryOf(method), Method: method, consts: map[constKey]*Value{}}
	f.NewBlock(1).setDominator(nil)
	return f
}

// NewBlock adds a block that nothing reaches yet.
func (f *Func) NewBlock(frequency float64) *Block {
	b := &Block{ID: f.blockIDs, Frequency: frequency}
	f.blockIDs++
	f.Blocks = append(f.Blocks, b)
	return b
}

// ValueCount is more than every value's ID.
func (f *Func) ValueCount() int { return int(f.values) }

// NewValue makes a value that is in no block yet.
func (f *Func) NewValue(op Op, kind core.Kind, args ...*Value) *Value {
	if len(f.spare) == 0 {
		f.spare = make([]Value, min(16+f.values, 128))
	}
	v := &f.spare[0]
	f.spare = f.spare[1:]
	v.ID, v.Op, v.Kind = f.values, op, kind.Widened()
	v.Args = append(v.inline[:0], args...)
	f.values++
	return v
}

// NewPhi adds a phi to a block.
func (f *Func) NewPhi(b *Block, kind core.Kind, args ...*Value) *Value {
	phi := f.NewValue(Phi, kind, args...)
	phi.Block = b
	b.Phis = append(b.Phis, phi)
	return phi
}

type constKey struct {
	kind core.Kind
	bits core.Slot
}

// Const returns the one value for a constant.
func (f *Func) Const(kind core.Kind, bits core.Slot) *Value {
	key := constKey{kind.Widened(), bits}
	v := f.consts[key]
	if v == nil {
		v = f.NewValue(Const, kind)
		v.Aux = int64(bits)
		f.consts[key] = v
	}
	return v
}

// Int returns an int constant.
func (f *Func) Int(n int32) *Value { return f.Const(core.Int, core.IntSlot(n)) }

// Long returns a long constant.
func (f *Func) Long(n int64) *Value { return f.Const(core.Long, core.LongSlot(n)) }

// Null returns the null reference.
func (f *Func) Null() *Value { return f.Const(core.Reference, 0) }

// ClassID returns the id of a class as a constant.
func (f *Func) ClassID(c *core.Class) *Value { return f.Int(int32(c.ID())) }

// integer returns a constant of kind Int or Long.
func (f *Func) integer(kind core.Kind, n int64) *Value {
	if kind == core.Long {
		return f.Long(n)
	}
	return f.Int(int32(n))
}

// IsConst reports whether v is a number or null that is known.
func (v *Value) IsConst() bool { return v.Op == Const }

// IsFloating reports whether v belongs to no block, and can be made again wherever it is needed.
func (v *Value) IsFloating() bool { return v.Op.is(floating) }

// Bits is a constant's value.
func (v *Value) Bits() core.Slot { return core.Slot(v.Aux) }

// Integer is the value of an int or long constant.
func (v *Value) Integer() int64 {
	if v.Kind == core.Int {
		return int64(int32(v.Aux))
	}
	return v.Aux
}

func (v *Value) equals(n int64) bool { return v.Op == Const && v.Integer() == n }

// resolved follows replacements.
func (v *Value) resolved() *Value {
	for v.forward != nil {
		v = v.forward
	}
	return v
}

func (v *Value) resolveArgs() { resolveAll(v.Args) }

// AddEdge makes to the next successor of b.
func (b *Block) AddEdge(to *Block) {
	b.Succs = append(b.Succs, to)
	to.Preds = append(to.Preds, b)
}

// removePred drops the edge from a predecessor, with its inputs to the phis.
func (b *Block) removePred(pred *Block) {
	i := slices.Index(b.Preds, pred)
	b.Preds = slices.Delete(b.Preds, i, i+1)
	for _, phi := range b.Phis {
		phi.Args = slices.Delete(phi.Args, i, i+1)
	}
}

// Each calls visit with the block's phis, values and control, in order.
func (b *Block) Each(visit func(*Value)) {
	for _, v := range b.Phis {
		visit(v)
	}
	for _, v := range b.Values {
		visit(v)
	}
	visit(b.Control)
}

// NewStamp returns a mark that no state bears yet.
func (f *Func) NewStamp() ID {
	f.values++
	return f.values
}

// Unvisited calls visit with s and each state around it, up to the first that bears the stamp, and
// stamps them. Inlined code shares its outer states, so this visits each once.
func (s *State) Unvisited(stamp ID, visit func(*State)) {
	for ; s != nil && s.stamp != stamp; s = s.Outer {
		s.stamp = stamp
		visit(s)
	}
}

// resolve makes every operand skip the values that have been replaced.
func (f *Func) resolve() {
	stamp := f.NewStamp()
	for _, b := range f.Blocks {
		b.Each(func(v *Value) {
			v.resolveArgs()
			v.State.Unvisited(stamp, func(s *State) { resolveAll(s.Values) })
		})
	}
}

func resolveAll(values []*Value) {
	for i, v := range values {
		if v != nil {
			values[i] = v.resolved()
		}
	}
}

// Activation returns the innermost state that describes one.
func (s *State) Activation() *State {
	for s.Object != nil {
		s = s.Outer
	}
	return s
}

// UseCounts returns, by ID, how many operands and state entries refer to each value.
func (f *Func) UseCounts() []int32 {
	stamp := f.NewStamp()
	counts := make([]int32, f.values)
	for _, b := range f.Blocks {
		b.Each(func(v *Value) {
			v.EachUse(stamp, func(used *Value) { counts[used.ID]++ })
		})
	}
	return counts
}

// EachUse calls visit with v's operands, and with the values of those of its states that do not bear the stamp.
func (v *Value) EachUse(stamp ID, visit func(*Value)) {
	for _, arg := range v.Args {
		visit(arg)
	}
	v.State.Unvisited(stamp, func(s *State) {
		for _, value := range s.Values {
			if value != nil {
				visit(value)
			}
		}
	})
}
