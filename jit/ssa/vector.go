package ssa

import (
	"slices"

	"github.com/weft-jvm/weft/core"
	bc "github.com/weft-jvm/weft/core/bytecode"
)

// Kernel is the body of a loop over arrays, to be run on [VectorSize] bytes of lanes at a time. A Vector
// runs it. The Vector's first operand is the number of elements, a positive multiple of the lanes; its
// result is the reduction, if there is one.
type Kernel struct {
	// Lane is the size of a lane. Where it is less than that of an int, so is every element.
	Lane  int
	Nodes []KernelNode
	// Reduction, unless Invalid, combines every lane of node Reduced over the whole run.
	Reduction Op
	Reduced   int
}

// KernelNode is a step of a kernel. X and Y are earlier nodes.
//
// A Param has the Vector's operand number Operand in every lane. LoadElement and StoreElement (of X) go
// through the address that is that operand; a load widens an element that is smaller than a lane. A
// shift has its count in Operand, and a Select is the least of X and Y if Cond is Lt, and else the greatest.
type KernelNode struct {
	Op      Op
	Kind    core.Kind
	Cond    Cond
	X, Y    int
	Operand int
}

const (
	// VectorSize is the number of bytes in a vector.
	VectorSize = 32
	// MaxKernelNodes lets every node have a register of its own.
	MaxKernelNodes = 14
	// maxKernelOperands lets every operand be passed in a general register.
	maxKernelOperands = 7
	// kernelRun is the most elements between two polls.
	kernelRun = 1 << 14
)

// vectorizer matches a simple loop.
type vectorizer struct {
	*Func
	simpleLoop
	Kernel
	lanes int
	nodes map[*Value]int
	// operands follow the count. For an access, the operand is the first one through that address.
	operands []*Value
	stored   []*Value
	// accumulator is the phi of the reduction.
	accumulator *Value
}

func (s simpleLoop) vectorize(f *Func) *vectorizer {
	if !f.Vectors || s.step != 1 || s.leavesEarly || len(s.Header.Phis) > 2 {
		return nil
	}
	v := &vectorizer{Func: f, simpleLoop: s, nodes: map[*Value]int{}}
	var values []*Value
	for _, b := range s.Blocks {
		values = append(values, b.Values...)
	}
	// Offsets from the counter serve as indexes only: they get no node, so any other use fails to match.
	values = slices.DeleteFunc(values, func(value *Value) bool { return value.Op == Poll || v.offsetOf(value) != nil })
	if !v.chooseLane(values) || s.Header.Frequency < 2*float64(v.lanes)*s.Preheader().Frequency {
		return nil
	}
	for _, phi := range s.Header.Phis {
		if phi != s.phi {
			v.accumulator = phi
		}
	}
	for _, value := range values {
		if !v.match(value) {
			return nil
		}
	}
	if v.accumulator != nil && v.Reduction == Invalid || len(v.Nodes) > MaxKernelNodes || len(v.operands) > maxKernelOperands {
		return nil
	}
	return v
}

func (v *vectorizer) offsetOf(index *Value) *Value { return v.counter.offsetOf(v.Func, v.Loop, index) }

// chooseLane takes the size of the elements that are stored or, if none is, of the widest value.
func (v *vectorizer) chooseLane(values []*Value) bool {
	for _, value := range values {
		if value.Op == StoreElement {
			v.Lane = value.Access.Size()
			break
		} else if value.Kind != core.Void {
			v.Lane = max(v.Lane, value.Kind.Size())
		}
	}
	v.lanes = VectorSize / max(v.Lane, 1)
	return v.Lane != 0
}

// fills reports whether a value is as wide as a lane, or is an int of which only that much matters.
func (v *vectorizer) fills(value *Value) bool {
	return value.Kind != core.Reference && (value.Kind.Size() == v.Lane || value.Kind == core.Int && v.Lane < 4)
}

func (v *vectorizer) add(value *Value, node KernelNode) bool {
	v.nodes[value], v.Nodes = len(v.Nodes), append(v.Nodes, node)
	return node.X >= 0 && node.Y >= 0
}

// input returns the node of an operand that fills its lanes, or -1.
func (v *vectorizer) input(value *Value) int {
	if _, known := v.nodes[value]; !known && !v.Defines(value) {
		v.operands = append(v.operands, value)
		v.add(value, KernelNode{Op: Param, Operand: len(v.operands)})
	}
	if node, known := v.nodes[value]; known && v.fills(value) {
		return node
	}
	return -1
}

func (v *vectorizer) match(value *Value) bool {
	if v.accumulator != nil && value == v.accumulator.Args[1] {
		return v.matchReduction(value)
	}
	node, isWhole := KernelNode{Op: value.Op, Kind: value.Kind}, v.Lane >= 4
	switch value.Op {
	case LoadElement, StoreElement:
		return v.matchAccess(value)
	case Convert:
		from, op := value.Args[0], bc.Op(value.Aux)
		widens := op == bc.I2l && from.Op == LoadElement && v.Lane == 8
		source, known := v.nodes[from]
		v.nodes[value] = source
		return known && (widens || op >= bc.I2b && narrowedKinds[op-bc.I2b].Size() >= v.Lane)
	case Mul:
		if value.Kind == core.Long || v.Lane == 1 {
			return false
		}
	case Div:
		if !value.Kind.IsFloating() {
			return false
		}
	case Add, Sub, And, Or, Xor:
	case Sqrt:
		node.X = v.input(value.Args[0])
		return v.add(value, node)
	case Shl, Shr, Ushr:
		node.X, node.Operand = v.input(value.Args[0]), int(value.Args[1].Aux)
		return isWhole && value.Args[1].IsConst() && (value.Op != Shr || v.Lane == 4) && v.add(value, node)
	case Select:
		if node.Cond = extremeOf(value); node.Cond == Eq || value.Kind != core.Int || !isWhole {
			return false
		}
	default:
		return false
	}
	node.X, node.Y = v.input(value.Args[0]), v.input(value.Args[1])
	return v.add(value, node)
}

// extremeOf returns Lt for a Select of the lesser of its operands, Gt for the greater, and otherwise Eq.
func extremeOf(choice *Value) Cond {
	cond, args := choice.Cond, choice.Args
	if args[0] == args[3] && args[1] == args[2] {
		cond = cond.Not()
	} else if args[0] != args[2] || args[1] != args[3] {
		return Eq
	}
	switch cond {
	case Lt, Le:
		return Lt
	case Gt, Ge:
		return Gt
	default:
		return Eq
	}
}

func (v *vectorizer) matchAccess(access *Value) bool {
	array, offset, size := access.Args[0], v.offsetOf(access.Args[1]), access.Access.Size()
	mayWiden := access.Op == LoadElement && v.Lane >= 4 && size < v.Lane && !access.Access.IsFloating()
	if v.Defines(array) || offset == nil || access.Access == core.Reference || size != v.Lane && !mayWiden {
		return false
	}
	stream := slices.IndexFunc(v.operands, func(other *Value) bool {
		return v.Defines(other) && other.Args[0] == array && v.offsetOf(other.Args[1]) == offset
	})
	if stream < 0 {
		stream, v.operands = len(v.operands), append(v.operands, access)
	}
	node := KernelNode{Op: access.Op, Kind: access.Access, Operand: stream + 1}
	if access.Op == StoreElement {
		node.X, v.stored = v.input(access.Args[2]), append(v.stored, v.operands[stream])
	}
	return v.add(access, node)
}

// matchReduction takes integers only: floats must be added in their order.
func (v *vectorizer) matchReduction(next *Value) bool {
	if next.Op != Add && next.Op != Xor && next.Op != Or || next.Kind.IsFloating() || next.Kind.Size() != v.Lane {
		return false
	}
	term := next.Args[0]
	if term == v.accumulator {
		term = next.Args[1]
	}
	v.Reduction, v.Reduced = next.Op, v.input(term)
	return v.Reduced >= 0 && slices.Contains(next.Args, v.accumulator)
}

// address is that of the element which an access touches when the counter has a value.
func (v *vectorizer) address(e *Emitter, access, count *Value) *Value {
	return e.Access(Access{Op: ElementAddress, Kind: access.Access}, access.Args[0], e.Binary(Add, count, v.offsetOf(access.Args[1])))
}

// mayRun tests that no store comes within a vector of another access, other than exactly onto it.
func (v *vectorizer) mayRun(e *Emitter) (required []*Value) {
	for _, store := range v.stored {
		for _, other := range v.operands {
			if !v.Defines(other) || other == store || other.Access != store.Access ||
				v.offsetOf(other.Args[1]) == v.offsetOf(store.Args[1]) || areDistinct(other.Args[0], store.Args[0]) {
				continue
			}
			distance := e.Binary(Sub, v.offsetOf(store.Args[1]), v.offsetOf(other.Args[1]))
			isFar := e.Choose(Above, e.Binary(Add, distance, e.Int(int32(v.lanes-1))), e.Int(int32(2*v.lanes-2)), e.Int(1), e.Int(0))
			required = append(required, e.Choose(Ne, store.Args[0], other.Args[0], e.Int(1), e.Choose(Eq, distance, e.Int(0), e.Int(1), isFar)))
		}
	}
	return required
}

func (v *vectorizer) emitStride(c *copier) {
	count := c.of(v.phi)
	left := c.Binary(Add, c.Binary(Sub, v.limit, count), c.Int(int32(v.furthest()+1)))
	run := c.Binary(And, c.Choose(Lt, left, c.Int(kernelRun), left, c.Int(kernelRun)), c.Int(int32(-v.lanes)))
	args, result := []*Value{run}, core.Void
	for _, operand := range v.operands {
		if v.Defines(operand) {
			operand = v.address(c.Emitter, operand, count)
		} else if operand.Kind == core.Float {
			operand = c.Op(Reinterpret, core.Int, operand)
		} else if operand.Kind == core.Double {
			operand = c.Op(Reinterpret, core.Long, operand)
		}
		args = append(args, operand)
	}
	if v.accumulator != nil {
		result = v.accumulator.Kind
	}
	v.Kernels = append(v.Kernels, &v.Kernel)
	reduced := c.OpWith(Vector, result, int64(len(v.Kernels)-1), args...)
	c.carried = slices.Clone(c.carried)
	for i, phi := range v.Header.Phis {
		if phi == v.phi {
			c.carried[i] = c.Binary(Add, count, run)
		} else {
			c.carried[i] = c.Binary(v.Reduction, c.carried[i], reduced)
		}
	}
}
