package interp

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/bytecode"
	"github.com/weft-jvm/weft/loader"
)

// NullMessage explains, in the words of JEP 358, why the instruction at bci threw a
// NullPointerException. It returns "" if that instruction dereferences nothing, as when the program
// constructed the exception itself.
func NullMessage(m *core.Method, bci int) string {
	if bci < 0 || bci >= len(m.Code.All()) {
		return ""
	}
	n := nullExplainer{method: m, class: m.Source(), code: m.Code.All()}
	action, depth := n.failedAction(n.at(bci))
	if action == "" {
		return ""
	}
	n.traceProducers()
	cause, known := n.expression(bci, depth, maxNullDetail)
	switch {
	case !known:
		return action
	case isCall(n.at(n.producer(bci, depth)).Op):
		return action + ` because the return value of "` + cause + `" is null`
	default:
		return action + ` because "` + cause + `" is null`
	}
}

const (
	// maxNullDetail is how many links of a chain such as a.b.c[i].d are spelt out.
	maxNullDetail = 5
	// noProducer marks an operand that more than one instruction may have pushed.
	noProducer = -1
)

// nullExplainer finds, for each operand of each instruction of a method, the instruction that pushed it.
type nullExplainer struct {
	method *core.Method
	class  *core.Class
	code   []byte
	before map[int]*operandProducers
}

type operandProducers struct {
	stack   []int  // a bci for each slot, deepest first
	written uint64 // the locals that no longer hold a parameter
}

// at reads an instruction of code that has already run, and so is well formed.
func (n *nullExplainer) at(bci int) bytecode.Instruction {
	in, _ := bytecode.Read(n.code, bci)
	return in
}

func isCall(op bytecode.Op) bool {
	return op >= bytecode.Invokevirtual && op <= bytecode.Invokeinterface
}

var arrayNouns = [...]string{"int", "long", "float", "double", "object", "byte/boolean", "char", "short"}

// failedAction says what an instruction could not do, and how far below the top of the stack the null was.
func (n *nullExplainer) failedAction(in bytecode.Instruction) (action string, depth int) {
	switch op := in.Op; {
	case op >= bytecode.Iaload && op <= bytecode.Saload:
		action = "Cannot load from " + arrayNouns[op-bytecode.Iaload] + " array"
	case op >= bytecode.Iastore && op <= bytecode.Sastore:
		action = "Cannot store to " + arrayNouns[op-bytecode.Iastore] + " array"
	case op == bytecode.Arraylength:
		action = "Cannot read the array length"
	case op == bytecode.Athrow:
		action = "Cannot throw exception"
	case op == bytecode.Monitorenter:
		action = "Cannot enter synchronized block"
	case op == bytecode.Monitorexit:
		action = "Cannot exit synchronized block"
	case op == bytecode.Getfield:
		action = `Cannot read field "` + n.memberName(in) + `"`
	case op == bytecode.Putfield:
		action = `Cannot assign field "` + n.memberName(in) + `"`
	case isCall(op) && op != bytecode.Invokestatic && n.memberName(in) != "<init>":
		action = `Cannot invoke "` + n.signature(in) + `"`
	default:
		return "", 0
	}
	pops, _ := n.effect(in)
	return action, pops - 1
}

// effect counts the slots that an instruction pops and pushes, unless it only shuffles them.
func (n *nullExplainer) effect(in bytecode.Instruction) (pops, pushes int) {
	if popped, pushed, fixed := in.Op.Effect(); fixed {
		return slotsOfLetters(popped), slotsOfLetters(pushed)
	}
	switch in.Op {
	case bytecode.Ldc, bytecode.Jsr:
		return 0, 1
	case bytecode.Ldc2W:
		return 0, 2
	case bytecode.Multianewarray:
		return int(in.Value), 1
	}
	_, symbol := n.class.NameAndTypeAt(core.PoolIndex(in.Index))
	descriptor := symbol.String()
	switch in.Op {
	case bytecode.Getstatic:
		return 0, slotsOfLetters(descriptor[:1])
	case bytecode.Putstatic:
		return slotsOfLetters(descriptor[:1]), 0
	case bytecode.Getfield:
		return 1, slotsOfLetters(descriptor[:1])
	case bytecode.Putfield:
		return 1 + slotsOfLetters(descriptor[:1]), 0
	}
	pops = len(core.AppendArgKinds(nil, descriptor))
	if in.Op != bytecode.Invokestatic && in.Op != bytecode.Invokedynamic {
		pops++
	}
	return pops, slotsOfLetters(core.ResultOf(descriptor)[:1])
}

func slotsOfLetters(letters string) int {
	return len(letters) + strings.Count(letters, "J") + strings.Count(letters, "D") - strings.Count(letters, "V")
}

// producerShuffles gives the slots that an instruction pops, and which of them it pushes back.
var producerShuffles = [bytecode.OpCount]struct {
	pops   uint8
	pushes string
}{
	bytecode.Pop: {1, ""}, bytecode.Pop2: {2, ""}, bytecode.Swap: {2, "10"}, bytecode.Checkcast: {1, "0"},
	bytecode.Dup: {1, "00"}, bytecode.DupX1: {2, "101"}, bytecode.DupX2: {3, "2012"},
	bytecode.Dup2: {2, "0101"}, bytecode.Dup2X1: {3, "12012"}, bytecode.Dup2X2: {4, "230123"},
}

// traceProducers passes through the code in order until every reachable instruction has been seen.
func (n *nullExplainer) traceProducers() {
	n.before = map[int]*operandProducers{0: {}}
	for _, handler := range n.method.Handlers.All() {
		n.before[int(handler.Target)] = &operandProducers{stack: []int{noProducer}}
	}
	seen := make([]bool, len(n.code))
	for progress := true; progress; {
		progress = false
		for bci := range n.code {
			if !seen[bci] && n.before[bci] != nil {
				seen[bci], progress = true, true
				n.traceInstruction(bci)
			}
		}
	}
}

func (n *nullExplainer) traceInstruction(bci int) {
	in, before := n.at(bci), n.before[bci]
	after := operandProducers{written: before.written}
	if shuffle := producerShuffles[in.Op]; shuffle.pops != 0 {
		base := len(before.stack) - int(shuffle.pops)
		after.stack = slices.Clone(before.stack[:base])
		for _, digit := range shuffle.pushes {
			after.stack = append(after.stack, before.stack[base+int(digit-'0')])
		}
	} else {
		pops, pushes := n.effect(in)
		after.stack = slices.Concat(before.stack[:len(before.stack)-pops], slices.Repeat([]int{bci}, pushes))
		if in.Op >= bytecode.Istore && in.Op <= bytecode.Astore {
			after.written |= (1<<pops - 1) << in.Index
		}
	}
	if in.Op.IsJump() || in.Cases != nil {
		n.flowInto(in.Target, after)
	}
	for _, arm := range in.Cases {
		n.flowInto(arm.Target, after)
	}
	if in.Op == bytecode.Jsr {
		n.flowInto(in.Next, *before)
	} else if in.Op.FallsThrough() {
		n.flowInto(in.Next, after)
	}
}

func (n *nullExplainer) flowInto(bci int, state operandProducers) {
	state.stack = slices.Clone(state.stack)
	if earlier := n.before[bci]; earlier != nil {
		for i := range min(len(earlier.stack), len(state.stack)) {
			if earlier.stack[i] != state.stack[i] {
				state.stack[i] = noProducer
			}
		}
	}
	n.before[bci] = &state
}

func (n *nullExplainer) producer(bci, depth int) int {
	state := n.before[bci]
	if state == nil {
		return noProducer
	}
	return state.stack[len(state.stack)-1-depth]
}

// expression spells, much as source code would, an operand of the instruction at bci.
func (n *nullExplainer) expression(bci, depth, detail int) (text string, known bool) {
	source := n.producer(bci, depth)
	if source == noProducer || detail == 0 {
		return "", false
	}
	switch in := n.at(source); in.Op {
	case bytecode.AconstNull:
		return "null", true
	case bytecode.Sipush:
		return strconv.Itoa(int(in.Value)), true
	case bytecode.Aload, bytecode.Iload:
		return n.local(int(in.Index), source, n.before[bci].written), true
	case bytecode.Aaload, bytecode.Iaload:
		array, _ := n.expression(source, 1, detail-1)
		index, _ := n.expression(source, 0, detail)
		return cmp.Or(array, "<array>") + "[" + cmp.Or(index, "...") + "]", true
	case bytecode.Getstatic:
		return n.ownerName(in) + "." + n.memberName(in), true
	case bytecode.Getfield:
		if object, known := n.expression(source, 0, detail-1); known {
			return object + "." + n.memberName(in), true
		}
		return n.memberName(in), true
	case bytecode.Invokevirtual, bytecode.Invokespecial, bytecode.Invokestatic, bytecode.Invokeinterface:
		return n.signature(in), true
	default:
		return "", false
	}
}

func (n *nullExplainer) local(slot, bci int, written uint64) string {
	if name := loader.LocalName(n.method, slot, bci); name != "" {
		return name
	}
	args := n.method.Args.All()
	if slot >= min(len(args), 64) || written&(1<<slot) != 0 {
		return fmt.Sprintf("<local%d>", slot)
	}
	if !n.method.IsStatic() {
		if slot == 0 {
			return "this"
		}
		args, slot = args[1:], slot-1
	}
	number := 1
	for _, kind := range args[:slot] {
		if kind != core.Void {
			number++
		}
	}
	return fmt.Sprintf("<parameter%d>", number)
}

func (n *nullExplainer) memberName(in bytecode.Instruction) string {
	name, _ := n.class.NameAndTypeAt(core.PoolIndex(in.Index))
	return name.String()
}

func (n *nullExplainer) ownerName(in bytecode.Instruction) string {
	name := core.DottedName(n.class.ClassNameAt(n.class.Pool.All()[in.Index].First).String())
	if name == "java.lang.Object" || name == "java.lang.String" {
		return strings.TrimPrefix(name, "java.lang.")
	}
	return name
}

// signature spells a called method. As in HotSpot, a parameter type loses its package if its name only
// starts like Object's or String's.
func (n *nullExplainer) signature(in bytecode.Instruction) string {
	_, descriptor := n.class.NameAndTypeAt(core.PoolIndex(in.Index))
	var types []string
	for parameter := range core.Parameters(descriptor.String()) {
		name := core.SourceName(parameter)
		if strings.HasPrefix(name, "java.lang.Object") || strings.HasPrefix(name, "java.lang.String") {
			name = strings.TrimPrefix(name, "java.lang.")
		}
		types = append(types, name)
	}
	return n.ownerName(in) + "." + n.memberName(in) + "(" + strings.Join(types, ", ") + ")"
}
