package loader

import (
	"encoding/binary"
	"iter"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader/classfile"
)

// The arena keeps each class file from the end of its pool on, and attributes are read from there when
// they are needed. Most never are.

// Reader consumes the content of an attribute. Past the end it reads zeros. A nil Reader stands for an
// attribute that is absent.
type Reader []byte

// Take consumes n bytes, or as many as are left.
func (r *Reader) Take(n int) (taken Reader) {
	n = min(n, len(*r))
	taken, *r = (*r)[:n], (*r)[n:]
	return taken
}

// U1 consumes a byte.
func (r *Reader) U1() int {
	if b := r.Take(1); len(b) == 1 {
		return int(b[0])
	}
	return 0
}

// U2 consumes a number of two bytes.
func (r *Reader) U2() int {
	if b := r.Take(2); len(b) == 2 {
		return int(binary.BigEndian.Uint16(b))
	}
	return 0
}

// U4 consumes a number of four bytes.
func (r *Reader) U4() int { return r.U2()<<16 | r.U2() }

// Index consumes a pool index.
func (r *Reader) Index() core.PoolIndex { return core.PoolIndex(r.U2()) }

// Indices consumes a count, and that many pool indices.
func (r *Reader) Indices() []core.PoolIndex {
	indices := make([]core.PoolIndex, r.U2())
	for i := range indices {
		indices[i] = r.Index()
	}
	return indices
}

// offset locates the next byte of a Reader that views the arena.
func (r Reader) offset() core.Offset { return core.OffsetOf(&r[0]) }

// readerAt views the arena from an offset on. The parser has made sure that what is there ends in time.
func readerAt(c *core.Class, at core.Offset) Reader {
	return core.SliceAt[byte](core.MemoryOf(c).Addr(at), core.ArenaSize-int(at))
}

// attributes yields the content of each attribute with the given name in one of c's attribute tables.
func attributes(c *core.Class, table core.Offset, name string) iter.Seq[Reader] {
	return func(yield func(Reader) bool) {
		r := readerAt(c, table) // offset zero reads as an empty table
		for range r.U2() {
			index := r.Index()
			if content := r.Take(r.U4()); c.Utf8(index).String() == name && !yield(content) {
				return
			}
		}
	}
}

// Attribute returns the named attribute from one of c's attribute tables, or nil.
func Attribute(c *core.Class, table core.Offset, name string) Reader {
	if c.MajorVersion >= classfile.AttributeSince(name) {
		for content := range attributes(c, table, name) {
			return content
		}
	}
	return nil
}

// ClassAttribute returns an attribute of the class itself, or nil.
func ClassAttribute(c *core.Class, name string) Reader { return Attribute(c, c.Attributes, name) }

// SourceFile returns the name of the file that c was compiled from, or "".
func SourceFile(c *core.Class) string {
	if r := ClassAttribute(c, "SourceFile"); r != nil {
		return c.Utf8(r.Index()).String()
	}
	return ""
}

// handlerSize is the length of an entry of an exception table.
const handlerSize = 8

// codeAttributes locates the table that follows a method's instructions and handlers.
func codeAttributes(m *core.Method) core.Offset {
	if m.Code.Len == 0 {
		return 0
	}
	return m.Code.Start + core.Offset(m.Code.Len+2+handlerSize*m.Handlers.Len)
}

// LineAt returns the source line of the instruction at bci, or -1 if the class does not say.
func LineAt(m *core.Method, bci int) int {
	nearest, line := -1, -1
	for r := range attributes(m.Source(), codeAttributes(m), "LineNumberTable") {
		for range r.U2() {
			switch start, number := r.U2(), r.U2(); {
			case start == bci:
				return number
			case start < bci && start >= nearest:
				nearest, line = start, number
			}
		}
	}
	return line
}

// LocalName returns the name of the local variable in a slot at bci, or "" if the class does not say.
func LocalName(m *core.Method, slot, bci int) string {
	name, _ := LocalAt(m, slot, bci)
	return name
}

// LocalAt is [LocalName] with the variable's descriptor.
func LocalAt(m *core.Method, slot, bci int) (name, descriptor string) {
	c := m.Source()
	for r := range attributes(c, codeAttributes(m), "LocalVariableTable") {
		for range r.U2() {
			start, length, name, descriptor, index := r.U2(), r.U2(), r.Index(), r.Index(), r.U2()
			if index == slot && start <= bci && bci <= start+length {
				return c.Utf8(name).String(), c.Utf8(descriptor).String()
			}
		}
	}
	return "", ""
}

// InnerClass is an entry of the InnerClasses attribute. Outer and SimpleName may be zero.
type InnerClass struct {
	Inner, Outer, SimpleName core.PoolIndex
	Access                   core.Access
}

// InnerClasses yields the entries of c's InnerClasses attribute.
func InnerClasses(c *core.Class) iter.Seq[InnerClass] {
	return func(yield func(InnerClass) bool) {
		r := ClassAttribute(c, "InnerClasses")
		for range r.U2() {
			if !yield(InnerClass{r.Index(), r.Index(), r.Index(), core.Access(r.U2()) & classfile.InnerClassFlags}) {
				return
			}
		}
	}
}

// RecordComponent is an entry of the Record attribute.
type RecordComponent struct {
	Name, Descriptor *core.Symbol
	Attributes       core.Offset
}

// RecordComponents lists the components of a record class.
func RecordComponents(c *core.Class) []RecordComponent {
	r := ClassAttribute(c, "Record")
	components := make([]RecordComponent, r.U2())
	for i := range components {
		components[i] = RecordComponent{Name: c.Utf8(r.Index()), Descriptor: c.Utf8(r.Index())}
		components[i].Attributes = r.offset()
		for range r.U2() {
			r.Index()
			r.Take(r.U4())
		}
	}
	return components
}

// listsClass reports whether an attribute of c that is a list of classes has one with the given name.
func listsClass(c *core.Class, list Reader, name *core.Symbol) bool {
	for range list.U2() {
		if c.ClassNameAt(list.Index()) == name {
			return true
		}
	}
	return false
}

// bootstrapEntry returns entry i of the BootstrapMethods attribute: a handle, and a list of arguments.
func (l *Loader) bootstrapEntry(c *core.Class, i int) Reader {
	index := c.Bootstraps.Get()
	if index == nil {
		r := ClassAttribute(c, "BootstrapMethods")
		index = core.New[core.Array[core.Offset]](homeOf(l, c))
		entries := index.Make(homeOf(l, c), r.U2())
		for n := range entries {
			entries[n] = r.offset()
			r.Index()
			r.Take(2 * r.U2())
		}
		c.Bootstraps.Set(index)
	}
	return readerAt(c, index.All()[i])
}

// annotationTypes yields the descriptor of each annotation in an attribute, whose content nothing has checked.
func annotationTypes(c *core.Class, r Reader) iter.Seq[string] {
	return func(yield func(string) bool) {
		for range r.U2() {
			if i := r.Index(); TagAt(c, i) != core.TagUtf8 || !yield(c.Utf8(i).String()) {
				return
			}
			r.skipElements(true, maxAnnotationDepth)
		}
	}
}

const maxAnnotationDepth = 64

// skipElements consumes a count and that many element values, each after its name if they are named.
func (r *Reader) skipElements(named bool, depth int) {
	for n := r.U2(); n > 0 && len(*r) > 0 && depth > 0; n-- {
		if named {
			r.Index()
		}
		switch r.U1() {
		case 'e':
			r.Take(4)
		case '@':
			r.Index()
			r.skipElements(true, depth-1)
		case '[':
			r.skipElements(false, depth-1)
		default:
			r.Index()
		}
	}
}

// TagAt returns the tag of a pool entry, or zero if the index is out of range.
func TagAt(c *core.Class, i core.PoolIndex) core.Tag {
	if uint32(i) >= c.Pool.Len {
		return 0
	}
	return c.Pool.All()[i].Tag
}

// NestingOf returns the entry of InnerClasses in which c describes itself.
func NestingOf(c *core.Class) (InnerClass, bool) {
	for entry := range InnerClasses(c) {
		if entry.Inner == c.This || entry.Inner != 0 && c.ClassNameAt(entry.Inner) == c.Name.Get() {
			return entry, true
		}
	}
	return InnerClass{}, false
}

// modifiersOf gives the flags that the source declared, which for a nested class are not the class file's.
func modifiersOf(c *core.Class) core.Access {
	if c.IsArray() {
		return modifiersOf(ElementOf(c))&(core.AccPublic|core.AccPrivate|core.AccProtected) | core.AccAbstract | core.AccFinal
	}
	if entry, nested := NestingOf(c); nested {
		return entry.Access &^ core.AccSuper
	}
	return c.Access &^ core.AccSuper
}
