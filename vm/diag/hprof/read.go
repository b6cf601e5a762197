package hprof

import (
	"bufio"
	"errors"
	"io"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/weft-jvm/weft/core"
)

// Header is the start of a dump.
type Header struct {
	IDSize int
	Time   time.Time
}

// SizeOf is the room that a value takes in the dump.
func (h Header) SizeOf(k core.Kind) int {
	if k == core.Reference {
		return h.IDSize
	}
	return k.Size()
}

// RootKind says why an object is a root.
type RootKind byte

// The kinds of root.
const (
	UnknownRoot RootKind = tagUnknownRoot
	GlobalRoot  RootKind = tagGlobalRoot
	LocalRoot   RootKind = tagLocalRoot
	FrameRoot   RootKind = tagFrameRoot
	StackRoot   RootKind = tagStackRoot
	ClassRoot   RootKind = tagClassRoot
	BlockRoot   RootKind = tagBlockRoot
	MonitorRoot RootKind = tagMonitorRoot
	ThreadRoot  RootKind = tagThreadRoot
)

// Serial numbers a thread, a class or a stack trace.
type Serial uint32

// Root is an object that the VM holds.
type Root struct {
	Kind   RootKind
	Object ID
	// Thread is zero for a root of no thread. Depth is a place in its trace, or negative.
	Thread Serial
	Depth  int32
}

// Frame is a place in a method. Line is not positive if it is unknown.
type Frame struct {
	Method, File ID
	Class        Serial
	Line         int32
}

// Variable is a field. Only a static one has a value here.
type Variable struct {
	Name  ID
	Kind  core.Kind
	Value uint64
}

// Class is the dump of a class. Fields lists the instance fields that it declares itself.
type Class struct {
	ID, Super, Loader, Signers, Domain ID
	Statics, Fields                    []Variable
}

// Array is the start of an array. One of primitives has no Class.
type Array struct {
	ID, Class ID
	Element   core.Kind
	Length    uint32
}

// Visitor is told what a dump holds, in the dump's order. A nil function passes over its part. Bytes last only
// for the call, and an error ends the reading.
type Visitor struct {
	Header    func(Header)
	String    func(id ID, text []byte)
	ClassName func(serial Serial, class, name ID)
	Frame     func(ID, Frame)
	Trace     func(thread Serial, frames []ID)
	Root      func(Root)
	Class     func(Class) error
	// Instance gets the values of the fields, those of subclasses first.
	Instance func(id, class ID, fields []byte) error
	// Array may return a function to which the elements are then given, some at a time.
	Array func(Array) (elements func([]byte), err error)
}

// Read reads a whole dump, compressed or not. It checks that every record is complete, and not what ids refer to.
func Read(from io.Reader, v Visitor) (err error) {
	const gzipMagic = "\x1f\x8b"
	buffered := bufio.NewReaderSize(from, 64<<10)
	r := &reader{input: input{from: buffered, buffer: make([]byte, window)}, Visitor: v}
	if start, _ := buffered.Peek(len(gzipMagic)); string(start) == gzipMagic {
		if r.from, err = gzip.NewReader(buffered); err != nil {
			r.fail(err)
		}
	}
	r.header()
	last, hasHeap := byte(0), false
	for !r.atEnd() {
		tag := r.record()
		if tag == tagSegment || tag == tagWholeHeap || tag == tagEnd {
			last, hasHeap = tag, hasHeap || tag != tagEnd
		}
	}
	if r.err == nil && (!hasHeap || last == tagSegment) {
		r.fail(io.EOF)
	}
	return r.err
}

type reader struct {
	input
	Visitor
	format Header
}

func (r *reader) header() {
	const versionAt = len("JAVA PROFILE 1.0.")
	r.end = int64(len(header) + 4 + 8)
	for i := range len(header) {
		if b := r.u1(); r.err == nil && b != header[i] && (i != versionAt || b != '1') {
			r.err = errors.New("this is not a heap dump in the HPROF format of a JVM")
		}
	}
	if r.idSize = int(r.u4()); r.idSize != 4 && r.idSize != 8 {
		r.damaged("an id has %d bytes", r.idSize)
	}
	r.format = Header{IDSize: r.idSize, Time: time.UnixMilli(int64(Number(r.take(8))))}
	if r.err == nil && r.Header != nil {
		r.Header(r.format)
	}
}

func (r *reader) record() (tag byte) {
	r.end = r.at + 1 + 4 + 4
	tag, _ = r.u1(), r.u4()
	length := int64(r.u4())
	switch r.end += length; {
	case tag == 0 || tag > tagEnd:
		r.damaged("a record has the unknown tag %#x", tag)
	case tag == tagString && r.String != nil:
		r.String(r.id(), r.take(int(r.end-r.at)))
	case tag == tagLoadClass && r.ClassName != nil:
		serial, class, _, name := Serial(r.u4()), r.id(), r.u4(), r.id()
		r.ClassName(serial, class, name)
	case tag == tagFrame && r.Frame != nil:
		id, method, _, file := r.id(), r.id(), r.id(), r.id()
		r.Frame(id, Frame{method, file, Serial(r.u4()), int32(r.u4())})
	case tag == tagTrace && r.Trace != nil:
		var frames []ID
		_, thread, count := r.u4(), Serial(r.u4()), r.u4()
		for ; count > 0 && r.err == nil; count-- {
			frames = append(frames, r.id())
		}
		r.Trace(thread, frames)
	case tag == tagSegment || tag == tagWholeHeap:
		for r.at < r.end && r.err == nil {
			if err := r.entry(); err != nil {
				r.damaged("%v", err)
			}
		}
	}
	r.skip(r.end - r.at)
	return tag
}

func (r *reader) entry() error {
	switch tag, id := r.u1(), r.id(); tag {
	case tagInstance:
		head := r.take(4 + r.idSize + 4)
		if head == nil {
			return nil
		}
		class := ID(Number(head[4 : 4+r.idSize]))
		if fields := r.take(int(Number(head[4+r.idSize:]))); r.err == nil && r.Instance != nil {
			return r.Instance(id, class, fields)
		}
	case tagObjectArray, tagPrimitiveArray:
		return r.array(id, tag == tagObjectArray)
	case tagClass:
		if c := r.class(id); r.err == nil && r.Class != nil {
			return r.Class(c)
		}
	default:
		r.root(RootKind(tag), id)
	}
	return nil
}

func (r *reader) root(kind RootKind, object ID) {
	root := Root{Kind: kind, Object: object, Depth: -1}
	switch kind {
	case UnknownRoot, ClassRoot, MonitorRoot:
	case GlobalRoot:
		r.id()
	case LocalRoot, FrameRoot:
		root.Thread, root.Depth = Serial(r.u4()), int32(r.u4())
	case StackRoot, BlockRoot:
		root.Thread = Serial(r.u4())
	case ThreadRoot:
		root.Thread, _ = Serial(r.u4()), r.u4()
	default:
		r.damaged("an entry has the unknown tag %#x", byte(kind))
	}
	if r.err == nil && r.Root != nil {
		r.Root(root)
	}
}

func (r *reader) kind() core.Kind {
	switch code := r.u1(); {
	case code == objectType:
	case code >= typeOf(core.Boolean) && code <= typeOf(core.Long):
		return core.Kind(code)
	default:
		r.damaged("a value has the unknown type %d", code)
	}
	return core.Reference
}

func (r *reader) valued(name ID) Variable {
	kind := r.kind()
	return Variable{name, kind, Number(r.take(r.format.SizeOf(kind)))}
}

func (r *reader) class(id ID) Class {
	r.u4()
	c := Class{ID: id, Super: r.id(), Loader: r.id(), Signers: r.id(), Domain: r.id()}
	r.skip(int64(2*r.idSize + 4))
	for range r.u2() {
		r.valued(ID(r.u2())) // a constant
	}
	for range r.u2() {
		c.Statics = append(c.Statics, r.valued(r.id()))
	}
	for range r.u2() {
		c.Fields = append(c.Fields, Variable{Name: r.id(), Kind: r.kind()})
	}
	return c
}

func (r *reader) array(id ID, ofObjects bool) (err error) {
	r.u4()
	a := Array{ID: id, Length: r.u4(), Element: core.Reference}
	if ofObjects {
		a.Class = r.id()
	} else if a.Element = r.kind(); a.Element == core.Reference {
		r.damaged("an array of primitives holds objects")
	}
	size := int64(a.Length) * int64(r.format.SizeOf(a.Element))
	var elements func([]byte)
	if r.has(size) && r.Array != nil {
		elements, err = r.Array(a)
	}
	for ; size > 0 && err == nil && r.err == nil; size -= window / 2 {
		if some := r.take(int(min(size, window/2))); elements != nil {
			elements(some)
		}
	}
	return err
}
