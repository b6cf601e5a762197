// Package perfdata writes the file of counters that jps and jstat map.
//
//	header  | magic 4 | byte order 1 | version 2 | accessible 1 | used 4 | overflow 4 | changed 8 | first entry 4 | entries 4 |
//	entry   | length 4 | name at 4 | elements 4 | type 1 | supported 1 | unit 1 | variability 1 | value at 4 | name | value |
//
// Invariants:
//   - Every sample starts with the counters of the last, in the same order, so a value never moves under a reader.
//   - The file lies in a folder that only its user can write, and only that user can read it.
//   - The file is locked while its process lives, and only an unlocked file of a dead process is removed.
//     HotSpot keeps the same rule, so the two can share the folder.
package perfdata

import (
	"encoding/binary"
	"strings"

	"github.com/weft-jvm/weft/core"
)

// Unit is what a counter counts.
type Unit uint8

// The units.
const (
	Plain Unit = iota + 1
	Bytes
	Ticks // of sun.os.hrt.frequency
	Events
	characters
	Hertz
)

// Variability is how a counter may change.
type Variability uint8

// The ways to change.
const (
	Constant Variability = iota + 1
	Monotonic
	Variable
)

const (
	// start is the magic number, then little-endian, version 2.0 and accessible.
	start           = "\xca\xfe\xc0\xc0\x01\x02\x00\x01"
	headerSize      = 32
	usedAt          = 8
	firstEntryAt    = 24
	entriesAt       = 28
	entryHeaderSize = 20
	alignment       = 8
)

// Sheet is one sample of all the counters, in the file's format.
type Sheet struct{ data []byte }

// Reset begins a sample.
func (s *Sheet) Reset() {
	s.data = append(append(s.data[:0], start...), make([]byte, headerSize-len(start))...)
	s.put(usedAt, headerSize)
	s.put(firstEntryAt, headerSize)
}

// Number adds a counter.
func (s *Sheet) Number(name string, unit Unit, variability Variability, value int64) {
	binary.LittleEndian.PutUint64(s.add(name, core.Long, 0, unit, variability), uint64(value))
}

// Text adds a string that never changes.
func (s *Sheet) Text(name, value string) {
	copy(s.add(name, core.Byte, len(value)+1, characters, Constant), value)
}

// VariableText adds a string that is cut to fit the room, in bytes, that every sample gives it.
func (s *Sheet) VariableText(name string, room int, value string) {
	if len(value) > room {
		value = strings.ToValidUTF8(value[:room], "")
	}
	copy(s.add(name, core.Byte, room+1, characters, Variable), value)
}

// add appends an entry and returns its zeroed value. A single value has no elements.
func (s *Sheet) add(name string, kind core.Kind, elements int, unit Unit, variability Variability) []byte {
	at, valueAt := len(s.data), core.AlignUp(entryHeaderSize+len(name)+1, alignment)
	length := core.AlignUp(valueAt+max(elements, 1)*kind.Size(), alignment)
	s.data = append(s.data, make([]byte, length)...)
	var supported byte
	if strings.HasPrefix(name, "java.") {
		supported = 1
	}
	s.put(at, length)
	s.put(at+4, entryHeaderSize)
	s.put(at+8, elements)
	copy(s.data[at+12:], []byte{kind.Letter(), supported, byte(unit), byte(variability)})
	s.put(at+16, valueAt)
	copy(s.data[at+entryHeaderSize:], name)

	s.put(usedAt, len(s.data))
	s.put(entriesAt, int(binary.LittleEndian.Uint32(s.data[entriesAt:]))+1)
	return s.data[at+valueAt:]
}

func (s *Sheet) put(at, value int) { binary.LittleEndian.PutUint32(s.data[at:], uint32(value)) }
