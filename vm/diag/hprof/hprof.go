// Package hprof writes and reads heap dumps, in the format that HotSpot, Eclipse MAT and VisualVM share.
//
// A dump is a header and then records, each a tag, a time, a length and a body, all big-endian. Objects
// and roots lie in segments, which are records too.
//
// Invariants of a dump that it writes:
//   - An object's id is its address, and a class's id is that of its mirror.
//   - Every id that the dump mentions is defined in it, and a name before its first use.
//   - It is written in one pass with no seek, so it can be compressed, and takes memory only for names.
package hprof

import (
	"cmp"
	"encoding/binary"
	"io"
	"iter"
	"strings"
	"time"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/interp"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/threads"
)

// Source is a VM whose world is stopped.
type Source struct {
	Arena   *core.Arena
	Machine *interp.Machine
	Loader  *loader.Loader
	Objects iter.Seq[core.Ref]
	Threads iter.Seq[*threads.Thread]
	Time    time.Time
}

const (
	header = "JAVA PROFILE 1.0.2\x00"
	idSize = 8
	// segmentSize is about how much is written at once.
	segmentSize = 1 << 20
	// noTrace is an empty stack trace, which stands for the unknown place of every allocation. A
	// thread's trace has the thread's serial number, and comes after it.
	noTrace = 1
)

// The tags of records.
const (
	tagString    = 0x01
	tagLoadClass = 0x02
	tagFrame     = 0x04
	tagTrace     = 0x05
	tagWholeHeap = 0x0c
	tagSegment   = 0x1c
	tagEnd       = 0x2c
)

// record is the body of a record under construction.
type record []byte

func (r record) u1(n byte) record                 { return append(r, n) }
func (r record) u2(n int) record                  { return binary.BigEndian.AppendUint16(r, uint16(n)) }
func (r record) u4(n int) record                  { return binary.BigEndian.AppendUint32(r, uint32(n)) }
func (r record) u8(n uint64) record               { return binary.BigEndian.AppendUint64(r, n) }
func (r record) head(tag byte, length int) record { return r.u1(tag).u4(0).u4(length) }

type writer struct {
	Source
	out io.Writer
	err error

	// records goes out before segment, so that an object may use a name that is new.
	records, segment record
	names            map[string]uint64
	classes          map[*core.Class]int // to serial numbers
	frames           map[interp.Activation]uint64
}

// Write writes a whole dump.
func Write(out io.Writer, s Source) error {
	w := &writer{Source: s, out: out, names: map[string]uint64{}, classes: map[*core.Class]int{}, frames: map[interp.Activation]uint64{}}
	w.records = record(header).u4(idSize).u8(uint64(s.Time.UnixMilli()))
	w.add(tagTrace, record{}.u4(noTrace).u4(0).u4(0))

	// Readers take the names of classes and the stacks from the records before the first segment.
	var classes []*core.Class
	for c := range s.Loader.Classes() {
		if c.Shape != core.ShapePrimitive {
			classes = append(classes, c)
			w.declareClass(c)
		}
	}
	var running []*threads.Thread
	for t := range s.Threads {
		if t.Object != core.Null {
			running = append(running, t)
			w.declareStack(t, noTrace+len(running))
		}
	}

	for _, c := range classes {
		w.class(c)
		w.flushIfFull()
	}
	for object := range s.Objects {
		if w.err != nil {
			break
		}
		w.object(object)
		w.flushIfFull()
	}
	w.roots(running)
	w.flush()
	w.write(record{}.head(tagEnd, 0))
	return w.err
}

func (w *writer) add(tag byte, body record) {
	w.records = append(w.records.head(tag, len(body)), body...)
}

func (w *writer) write(data []byte) {
	if w.err == nil {
		_, w.err = w.out.Write(data)
	}
}

func (w *writer) flushIfFull() {
	if len(w.segment) >= segmentSize {
		w.flush()
	}
}

func (w *writer) flush() {
	if len(w.segment) > 0 {
		w.records = w.records.head(tagSegment, len(w.segment))
	}
	w.write(w.records)
	w.write(w.segment)
	w.records, w.segment = w.records[:0], w.segment[:0]
}

// name returns the id of a string.
func (w *writer) name(text string) uint64 {
	id, known := w.names[text]
	if !known {
		id = uint64(len(w.names) + 1)
		w.names[text] = id
		w.add(tagString, append(record{}.u8(id), text...))
	}
	return id
}

func (w *writer) id(object core.Ref) uint64 {
	if object == core.Null {
		return 0
	}
	return uint64(w.Arena.Object(object))
}

func (w *writer) classID(c *core.Class) uint64 {
	if c == nil {
		return 0
	}
	return w.id(w.Arena.Root(c.Mirror))
}

func (w *writer) declareClass(c *core.Class) {
	w.classes[c] = len(w.classes) + 1
	name := strings.Replace(c.Name.Get().String(), core.HiddenMark, "+0x", 1)
	w.add(tagLoadClass, record{}.u4(w.classes[c]).u8(w.classID(c)).u4(noTrace).u8(w.name(name)))
	for _, f := range w.fieldsOf(c) {
		w.name(f.name)
	}
}

func (w *writer) declareStack(t *threads.Thread, serial int) {
	var ids record
	for at := range w.Machine.Stack(t) {
		ids = ids.u8(w.frame(at))
	}
	w.add(tagTrace, append(record{}.u4(serial).u4(serial).u4(len(ids)/idSize), ids...))
}

// frame returns the id of a place in a method.
func (w *writer) frame(at interp.Activation) uint64 {
	const nativeLine = -3
	id, known := w.frames[at]
	if known {
		return id
	}
	id = uint64(len(w.frames) + 1)
	w.frames[at] = id
	m, c, line := at.Method, at.Method.Class.Get(), nativeLine
	if at.BCI >= 0 {
		line = loader.LineAt(m, at.BCI)
	}
	w.add(tagFrame, record{}.u8(id).u8(w.name(m.Name.Get().String())).u8(w.name(m.Descriptor.Get().String())).
		u8(w.name(cmp.Or(loader.SourceFile(c), "Unknown Source"))).u4(w.classes[c]).u4(line))
	return id
}
