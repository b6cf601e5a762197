package front

import (
	"slices"
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/interp"
	"github.com/weft-jvm/weft/interp/code"
	"github.com/weft-jvm/weft/jit/ssa"
	"github.com/weft-jvm/weft/jmm"
	"github.com/weft-jvm/weft/loader"
)

// A graph follows from bytecode, from the profile, which is only ever a hint, and from what the builder has
// asked of the running VM. It lists each such question with its answer. The code is right in any other
// process that has the same records and gives the same answers, with objects that correspond one to one.

// Question is something that the builder can ask.
type Question uint8

// The questions, first those whose answers never change once they are there, with what the Subject and the Place of a [Fact] are for each.
const (
	LinkOfInsn    Question = iota // a method, an instruction: [interp.LinkOf]
	ClassOfEntry                  // a class, an index in its pool: the id of the class that it has resolved to
	IsInitialized                 // a class: one
	ObjectOfInsn                  // a method, an instruction: the object that it loads, or passes as its appendix
	MirrorOfClass                 // a class
	ValueInObject                 // the number of a [Constant], an offset in it
)

// Fact is a question and its answer. For a reference, the answer is the number of a [Constant], or zero for null.
type Fact struct {
	Question       Question
	Kind           core.Kind
	Subject, Place uint32
	Answer         core.Slot
}

// Constant is an object that the builder has seen. They are numbered from one, in that order.
type Constant struct {
	Class  core.ClassID
	Length int32
	// Mirrored is the class for which the object stands, if it is a java.lang.Class.
	Mirrored core.ClassID
	// Root is where the code looks for the object. It is zero if it does not, or if that is a class's own root.
	Root core.Root
}

// Premises is all that a graph takes from its process. Records follow from it and hold no pointer.
type Premises struct {
	Facts     []Fact
	Constants []Constant
}

// noteFact lists an answer that is no reference.
func (b *builder) noteFact(f Fact) {
	if p := b.result.Premises; p != nil && !b.noted[f] {
		b.noted[f], p.Facts = true, append(p.Facts, f)
	}
}

// noteObject lists a question whose answer is an object.
func (b *builder) noteObject(question Question, subject, place uint32, answer *ssa.Value) {
	b.noteFact(Fact{Question: question, Kind: core.Reference, Subject: subject, Place: place, Answer: core.Slot(b.numberOf(answer))})
}

func (b *builder) numberOf(object *ssa.Value) uint32 {
	return uint32(slices.Index(b.objects, object) + 1)
}

// noteLink lists what the current instruction, of which in is a copy, has been linked to.
func (b *builder) noteLink(in *code.Insn) {
	method := b.scope.method
	if b.result.Premises == nil || !interp.IsRelinked(method, in) {
		return
	}
	live := b.scope.body.At(b.at)
	link := interp.LinkOf(live)
	switch op := in.Op; {
	case op == code.Const:
		b.keepPrivate() // a bootstrap method has computed it
	case op >= code.Get32 && op <= code.PutStatic:
		b.use(core.Offset(in.Y))
	default:
		b.use(core.Offset(link))
		b.use(core.Offset(link >> 32))
	}
	b.noteFact(Fact{Question: LinkOfInsn, Subject: uint32(method.ID()), Place: uint32(core.OffsetOf(live)), Answer: link})
}

// resolvedClass returns what an entry of the current method's pool has resolved to, or nil.
func (b *builder) resolvedClass(i core.PoolIndex) *core.Class {
	return b.resolvedClassOf(b.scope.method, i)
}

func (b *builder) resolvedClassOf(method *core.Method, i core.PoolIndex) *core.Class {
	from := method.Source()
	class := loader.ResolvedClass(from, i)
	if class != nil {
		b.use(core.OffsetOf(class))
		b.noteFact(Fact{Question: ClassOfEntry, Subject: uint32(from.ID()), Place: uint32(i), Answer: core.Slot(class.ID())})
	}
	return class
}

// isInitialized reports whether a class is, which the code may then rely on.
func (b *builder) isInitialized(class *core.Class) bool {
	initialized := class.IsInitialized()
	if initialized {
		b.noteFact(Fact{Question: IsInitialized, Subject: uint32(class.ID()), Answer: 1})
	}
	return initialized
}

// keepPrivate keeps code that holds a number of the program's own making from being cached.
func (b *builder) keepPrivate() { b.result.Premises = nil }

// describesStructure reports whether a field says how the JDK or a class is built, and not what a program
// has computed or been given.
func describesStructure(field *core.Field) bool {
	class := field.Class.Get()
	name := class.Name.Get().String()
	switch {
	case field.Kind == core.Boolean:
		return true
	case field.IsStatic():
		return loader.BelongsToJDK(class)
	case name == "java/lang/String":
		return field.Name.Get().String() == "coder"
	default:
		return name == "java/lang/Enum" || name == "java/lang/Class" || strings.HasPrefix(name, "java/util/concurrent/atomic/") ||
			strings.HasPrefix(name, "java/lang/invoke/") && !strings.Contains(name, "$Species_")
	}
}

// Verifier checks in a later process what a graph took from its own. No collection may be running.
type Verifier struct {
	heap      *heap.Heap
	constants []Constant
	// Objects has the counterpart of each constant that the facts so far have led to.
	Objects []core.Ref
}

// NewVerifier starts on the first fact of some premises.
func NewVerifier(h *heap.Heap, constants []Constant) Verifier {
	return Verifier{heap: h, constants: constants, Objects: make([]core.Ref, 0, len(constants))}
}

// Holds reports whether the next fact is true now.
func (v *Verifier) Holds(f Fact) bool {
	answer, known := v.ask(f)
	object, number := answer.Ref(), int(f.Answer)
	switch {
	case !known:
		return false
	case f.Kind != core.Reference || number == 0:
		return answer == f.Answer
	case number <= len(v.Objects):
		return object == v.Objects[number-1]
	}
	expected := v.constants[len(v.Objects)]
	if number != len(v.Objects)+1 || object == core.Null || v.heap.ClassIDOf(object) != expected.Class || slices.Contains(v.Objects, object) {
		return false
	}
	v.Objects = append(v.Objects, object)
	if expected.Mirrored != 0 {
		return v.heap.Mirrored(object).ID() == expected.Mirrored
	}
	return !v.heap.Class(expected.Class).IsArray() || v.heap.Length(object) == expected.Length
}

func (v *Verifier) ask(f Fact) (answer core.Slot, known bool) {
	switch h := v.heap; f.Question {
	case LinkOfInsn:
		in := f.Insn(h.Memory)
		if interp.IsUnlinked(in.Snapshot().Op) {
			return 0, false
		}
		return interp.LinkOf(in), true
	case ClassOfEntry:
		return core.Slot(loader.ResolvedClass(h.Class(core.ClassID(f.Subject)), core.PoolIndex(f.Place)).ID()), true
	case IsInitialized:
		return core.BoolSlot(h.Class(core.ClassID(f.Subject)).IsInitialized()), true
	case ObjectOfInsn:
		return core.RefSlot(h.Root(rootOf(f.Insn(h.Memory)))), true
	case MirrorOfClass:
		return core.RefSlot(h.Root(h.Class(core.ClassID(f.Subject)).Mirror)), true
	default:
		if int(f.Subject) > len(v.Objects) {
			return 0, false
		}
		return jmm.Load(h, v.Objects[f.Subject-1], int64(f.Place), f.Kind, jmm.Acquire), true
	}
}

// Insn returns the instruction that a fact is about.
func (f Fact) Insn(m core.Memory) *code.Insn { return core.At[code.Insn](m.Addr(core.Offset(f.Place))) }

// rootOf returns the root of a LoadRoot, or of a call's appendix.
func rootOf(in *code.Insn) core.Root {
	if in.Op == code.LoadRoot {
		return core.Root(in.X)
	}
	return in.Call().Appendix
}
