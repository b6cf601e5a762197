package code

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/bytecode"
	"github.com/weft-jvm/weft/jmm"
)

// maxFlowWords bounds instructions times register words, which is the size of a method's Flow. Only
// subroutines copied many times over, or tens of thousands of locals in a huge method, come near it.
const maxFlowWords = 1 << 22

// maxEffort bounds the instructions, edges and stack entries that decoding looks at, and so its time and memory.
const maxEffort = 1 << 23

// decoder turns one method into its register form, a basic block at a time in the order of discovery,
// while it simulates the operand stack.
type decoder struct {
	arena  core.Allocator
	method *core.Method
	class  *core.Class
	bytes  []byte
	events jmm.Events

	marks  []mark
	blocks []block
	// plain finds, by offset, one more than the number of a block outside every subroutine.
	plain    []int32
	inCopies map[copyKey]blockID
	extents  map[int][]bool

	insns   []Insn
	bcis    []uint16
	catches []Catch
	tables  []*Table

	bci        int
	subroutine *subroutine
	stack      []operand
	blockStart int
	// deepest is the highest number of stack registers used.
	deepest int
	effort  int
	err     error
}

type mark uint8

const (
	startsInstruction mark = 1 << iota
	startsBlock
	startsLoop
)

// blockID is an index in decoder.blocks. Jumps and catches hold one until every block has its place.
type blockID int32

type block struct {
	bci        int
	subroutine *subroutine
	stack      []core.Kind
	start      Index // negative until the block is emitted
	// catcher is the block that takes an exception and comes here, or zero.
	catcher blockID
	catches bool
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

// Decode returns the register form of a method that has code, making it if need be. Code that breaks
// the structural rules on which the form depends gives a VerifyError.
func Decode(a *core.Arena, m *core.Method, fuel int32) (*Body, error) {
	return DecodeObserved(a, m, fuel, 0)
}

// DecodeObserved is [Decode] with instructions that report events to the VM's observer.
func DecodeObserved(a *core.Arena, m *core.Method, fuel int32, events jmm.Events) (*Body, error) {
	if body := BodyOf(m); body != nil {
		return body, nil
	}
	d, _ := decoders.Get().(*decoder)
	defer decoders.Put(d)
	d.reset(a, m)
	d.events = events
	if d.findBlocks(); d.err == nil {
		d.emitMethod()
	}
	if d.err != nil {
		return nil, core.VerifyError.Errorf("%v in method %v", d.err, m)
	}
	d.observe()
	body := d.finish()
	body.Fuel = fuel
	m.Body.CompareAndSwap(0, uint32(core.OffsetOf(body)))
	return BodyOf(m), nil
}

func (d *decoder) reset(a *core.Arena, m *core.Method) {
	n := int(m.Code.Len) + 1
	*d = decoder{
		arena: a.Of(core.OffsetOf(m)), method: m, class: m.Source(), bytes: m.Code.All(),
		marks: append(d.marks[:0], make([]mark, n)...), plain: append(d.plain[:0], make([]int32, n)...),
		blocks: d.blocks[:0], insns: d.insns[:0], bcis: d.bcis[:0], catches: d.catches[:0], stack: d.stack[:0],
	}
}

func (d *decoder) fail(format string, args ...any) {
	if d.err == nil {
		d.err = fmt.Errorf(format+" at offset %d", append(args, d.bci)...)
	}
}

// spend reports whether decoding can go on after some more work.
func (d *decoder) spend(effort int) bool {
	if d.effort += effort; d.effort > maxEffort {
		d.fail("the method is too large once decoded")
	}
	return d.err == nil
}

func (d *decoder) findBlocks() {
	target := func(to int) {
		if to < 0 || to >= len(d.bytes) {
			d.fail("illegal target of jump or branch")
		} else if d.marks[to] |= startsBlock; to <= d.bci {
			d.marks[to] |= startsLoop
		}
	}
	for d.bci < len(d.bytes) {
		in, err := bytecode.Read(d.bytes, d.bci)
		if err != nil {
			d.err = err
			return
		}
		d.marks[d.bci] |= startsInstruction
		if in.Op.IsJump() || in.Op == bytecode.Tableswitch || in.Op == bytecode.Lookupswitch {
			target(in.Target)
			d.marks[in.Next] |= startsBlock
		}
		for _, c := range in.Cases {
			target(c.Target)
		}
		d.bci = in.Next
	}
	for _, h := range d.method.Handlers.All() {
		d.bci = int(h.End) - 1
		target(int(h.Target))
		d.marks[min(int(h.Start), len(d.bytes))] |= startsBlock
		d.marks[min(int(h.End), len(d.bytes))] |= startsBlock
	}
	d.bci = 0
	if int(d.method.MaxLocals)+int(d.method.MaxStack) >= math.MaxUint16-2 || d.method.Args.Len > uint32(d.method.MaxLocals) {
		d.fail("illegal number of local variables")
	}
}

// reach returns the block at an offset, to which the current stack, already flushed, flows.
func (d *decoder) reach(bci int, s *subroutine) blockID {
	if d.marks[bci]&startsInstruction == 0 {
		d.fail("control leaves the code or enters an instruction")
		return 0
	}
	if !d.spend(4 + len(d.stack)) {
		return 0
	}
	id, known := blockID(d.plain[bci]-1), d.plain[bci] != 0
	if s = d.owner(bci, s); s != nil {
		id, known = d.inCopies[copyKey{bci, s}]
	}
	if known {
		if !slices.EqualFunc(d.blocks[id].stack, d.stack, func(k core.Kind, o operand) bool { return k == o.kind }) {
			d.fail("inconsistent operand stacks meet")
		}
		return id
	}
	id = blockID(len(d.blocks))
	b := block{bci: bci, subroutine: s, start: -1}
	for _, o := range d.stack {
		b.stack = append(b.stack, o.kind)
	}
	d.blocks = append(d.blocks, b)
	if s == nil {
		d.plain[bci] = int32(id) + 1
		return id
	}
	if d.inCopies == nil {
		d.inCopies = map[copyKey]blockID{}
	}
	d.inCopies[copyKey{bci, s}] = id
	return id
}

func (d *decoder) emitMethod() {
	d.emitIfWatched(jmm.Entries, ObservedEntry)
	d.emitPrologue()
	d.reach(0, nil)
	for id := 0; id < len(d.blocks) && d.err == nil; id++ {
		for next, more := blockID(id), d.blocks[id].start < 0; more && d.err == nil; {
			if next, more = d.emitBlock(next); more && d.blocks[next].start >= 0 {
				d.emit(Insn{Op: bytecode.Goto, X: int32(next)})
				more = false
			}
			if len(d.insns)*wordsFor(int(d.method.MaxLocals)+d.deepest) > maxFlowWords {
				d.fail("the method is too large once decoded")
			}
		}
	}
}

// emitBlock emits a block and returns the one into which it falls, if any.
func (d *decoder) emitBlock(id blockID) (next blockID, falls bool) {
	d.blockStart = len(d.insns)
	d.blocks[id].start = Index(d.blockStart)
	b := d.blocks[id]
	d.bci, d.subroutine, d.stack = b.bci, b.subroutine, d.stack[:0]
	if b.catches {
		d.define(Insn{Op: Caught, Kind: core.Reference})
		return d.reach(b.bci, b.subroutine), true
	}
	for _, kind := range b.stack {
		d.push(operand{kind: kind, reg: d.home(len(d.stack))})
	}
	if d.marks[d.bci]&startsLoop != 0 {
		d.emit(Insn{Op: Loop})
		d.emitIfWatched(jmm.Loops, ObservedLoop)
	}
	for d.spend(1 + len(d.stack)/8) {
		in, _ := bytecode.Read(d.bytes, d.bci) // findBlocks has read it
		to, goesOn := d.translate(&in)
		if !goesOn {
			break
		}
		if to != in.Next || d.marks[to]&startsBlock != 0 || to == len(d.bytes) || d.subroutine != b.subroutine {
			d.flush()
			next, falls = d.reach(to, d.subroutine), true
			break
		}
		d.bci = to
	}
	d.guard(b)
	return next, falls
}

// guard records the handlers of the block that has just been emitted.
func (d *decoder) guard(b block) {
	from, to := Index(d.blockStart), Index(len(d.insns))
	if d.method.Handlers.Len == 0 || !slices.ContainsFunc(d.insns[from:], func(in Insn) bool { return in.MayThrow() }) {
		return
	}
	d.spend(int(d.method.Handlers.Len) / 8)
	for _, h := range d.method.Handlers.All() {
		if b.bci < int(h.Start) || b.bci >= int(h.End) {
			continue
		}
		d.stack = append(d.stack[:0], operand{kind: core.Reference})
		handler := d.reach(int(h.Target), b.subroutine)
		if d.blocks[handler].catcher == 0 {
			d.blocks[handler].catcher = blockID(len(d.blocks))
			d.blocks = append(d.blocks, block{bci: int(h.Target), subroutine: b.subroutine, start: -1, catches: true})
		}
		d.catches = append(d.catches, Catch{From: from, To: to, Target: Index(d.blocks[handler].catcher), Type: h.CatchType})
	}
}

// finish resolves block numbers and copies the result into the arena.
func (d *decoder) finish() *Body {
	for i := range d.insns {
		if in := &d.insns[i]; in.Jumps() {
			in.X = int32(d.blocks[in.X].start) - int32(i)
		}
	}
	for _, table := range d.tables {
		cases := table.Cases.All()
		for i := range cases {
			cases[i].Target = d.blocks[cases[i].Target].start
		}
	}
	for i := range d.catches {
		d.catches[i].Target = d.blocks[d.catches[i].Target].start
	}
	body := core.New[Body](d.arena)
	body.Locals = uint32(d.method.MaxLocals)
	body.Registers = body.Locals + uint32(d.deepest)
	body.Insns.Fill(d.arena, d.insns)
	body.BCIs.Fill(d.arena, d.bcis)
	body.Catches.Fill(d.arena, d.catches)
	body.Failed.Make(d.arena, len(d.insns))
	return body
}
