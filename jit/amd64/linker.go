package amd64

import "encoding/binary"

// label is a position in the code that may not be known yet.
type label int32

// spot is a position among the assembler's bytes, after a number of gaps.
type spot struct{ offset, gaps int32 }

// gap is a jump or an alignment, whose size is decided last.
type gap struct {
	offset    int32
	target    label
	condition condition
	alignment uint8 // zero for a jump
	size      int32
	before    int32 // the total size of the earlier gaps
}

// patch asks for the four bytes that end at a label to hold the distance from one position to another.
type patch struct {
	end, from, to label
	// stub, if toStub is set, stands for to. It is a position in the code cache.
	stub   uint32
	toStub bool
}

type linker struct {
	labels  []spot
	gaps    []gap
	patches []patch
}

const (
	shortJump = 2
	longJump  = 5 // and one more with a condition
)

func (a *assembler) newLabel() label {
	a.labels = append(a.labels, spot{})
	return label(len(a.labels) - 1)
}

func (a *assembler) bind(l label) { a.labels[l] = spot{int32(len(a.bytes)), int32(len(a.gaps))} }

func (a *assembler) here() label {
	l := a.newLabel()
	a.bind(l)
	return l
}

func (a *assembler) jump(c condition, to label) {
	a.gaps = append(a.gaps, gap{offset: int32(len(a.bytes)), target: to, condition: c, size: shortJump})
}

func (a *assembler) align(alignment uint8) {
	a.gaps = append(a.gaps, gap{offset: int32(len(a.bytes)), alignment: alignment})
}

// skipIf emits code that is jumped over under a condition.
func (a *assembler) skipIf(c condition, emit func()) {
	after := a.newLabel()
	a.jump(c, after)
	emit()
	a.bind(after)
}

// distance emits the distance from a label to another.
func (a *assembler) distance(from, to label) {
	a.u32(0)
	a.patches = append(a.patches, patch{end: a.here(), from: from, to: to})
}

// relative emits the distance from its own end to a label.
func (a *assembler) relative(to label) {
	end := a.newLabel()
	a.distance(end, to)
	a.bind(end)
}

func (a *assembler) call(to label) {
	a.raw(0xe8)
	a.relative(to)
}

func (a *assembler) callStub(stub uint32) {
	a.raw(0xe8)
	a.u32(0)
	end := a.here()
	a.patches = append(a.patches, patch{end: end, from: end, stub: stub, toStub: true})
}

// addressOf loads the address of a label into rax.
func (a *assembler) addressOf(l label) {
	a.raw(0x48, 0x8d, 0x05)
	a.relative(l)
}

// position is where a label has ended up, once layOut has run.
func (a *assembler) position(l label) int32 {
	s := a.labels[l]
	if s.gaps == 0 {
		return s.offset
	}
	last := &a.gaps[s.gaps-1]
	return s.offset + last.before + last.size
}

// layOut lengthens the jumps that need it, and returns the size of the code. Jumps only grow, so it ends.
func (a *assembler) layOut() int {
	for {
		total := int32(0)
		for i := range a.gaps {
			g := &a.gaps[i]
			if g.before = total; g.alignment != 0 {
				g.size = -(g.offset + total) & int32(g.alignment-1)
			}
			total += g.size
		}
		var grown []*gap
		for i := range a.gaps {
			if g := &a.gaps[i]; g.alignment == 0 && g.size == shortJump && a.reach(g) != int32(int8(a.reach(g))) {
				grown = append(grown, g)
			}
		}
		if grown == nil {
			return len(a.bytes) + int(total)
		}
		for _, g := range grown {
			if g.size = longJump; g.condition != always {
				g.size++
			}
		}
	}
}

func (a *assembler) reach(g *gap) int32 { return a.position(g.target) - (g.offset + g.before + g.size) }

var nops = [...]string{
	"", "\x90", "\x66\x90", "\x0f\x1f\x00", "\x0f\x1f\x40\x00", "\x0f\x1f\x44\x00\x00", "\x66\x0f\x1f\x44\x00\x00",
	"\x0f\x1f\x80\x00\x00\x00\x00", "\x0f\x1f\x84\x00\x00\x00\x00\x00",
}

// link writes the code, which has been laid out, to where it will run: position start of the code cache.
func (a *assembler) link(code []byte, start uint32) {
	out, copied := code[:0], int32(0)
	for i := range a.gaps {
		g := &a.gaps[i]
		out, copied = append(out, a.bytes[copied:g.offset]...), g.offset
		switch {
		case g.alignment != 0:
			for left := int(g.size); left > 0; left -= len(nops) - 1 {
				out = append(out, nops[min(left, len(nops)-1)]...)
			}
		case g.size == shortJump && g.condition == always:
			out = append(out, 0xeb, byte(a.reach(g)))
		case g.size == shortJump:
			out = append(out, 0x70|byte(g.condition), byte(a.reach(g)))
		case g.condition == always:
			out = binary.LittleEndian.AppendUint32(append(out, 0xe9), uint32(a.reach(g)))
		default:
			out = binary.LittleEndian.AppendUint32(append(out, 0x0f, 0x80|byte(g.condition)), uint32(a.reach(g)))
		}
	}
	copy(code[len(out):], a.bytes[copied:])
	for _, p := range a.patches {
		to := a.position(p.to)
		if p.toStub {
			to = int32(p.stub - start)
		}
		binary.LittleEndian.PutUint32(code[a.position(p.end)-4:], uint32(to-a.position(p.from)))
	}
}
