// Package classwriter writes class files for tests.
//
// By default they have version 49, which needs no stack maps and allows subroutines. The line number of each
// instruction is its offset plus one, so that a stack trace names the very instruction.
package classwriter

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"

	"github.com/weft-jvm/weft/core"
)

// Class is a class being written.
type Class struct {
	Name    string
	Version uint16

	header     []uint16
	fields     [][]uint16
	methods    []*Code
	pool       []byte
	indexes    map[string]uint16
	poolTitles []string
}

// Member names a field or a method.
type Member struct {
	Class, Name, Descriptor string
}

// New begins a class or an interface.
func New(access core.Access, name, super string, interfaces ...string) *Class {
	c := &Class{Name: name, Version: 49, indexes: map[string]uint16{}, poolTitles: []string{""}}
	c.header = []uint16{uint16(access), c.class(name), c.class(super), uint16(len(interfaces))}
	for _, name := range interfaces {
		c.header = append(c.header, c.class(name))
	}
	return c
}

// Field declares a field.
func (c *Class) Field(access core.Access, name, descriptor string) {
	c.fields = append(c.fields, []uint16{uint16(access), c.utf8(name), c.utf8(descriptor), 0})
}

// Method declares a method. One that is given no instruction gets no Code attribute.
func (c *Class) Method(access core.Access, name, descriptor string) *Code {
	m := &Code{class: c, MaxStack: defaultMaxStack, title: name + descriptor, header: []uint16{uint16(access), c.utf8(name), c.utf8(descriptor)}}
	m.locals = len(core.AppendArgKinds(nil, descriptor))
	if !access.Has(core.AccStatic) {
		m.locals++
	}
	c.methods = append(c.methods, m)
	return m
}

// Bytes returns the class file.
func (c *Class) Bytes() []byte {
	body := u16(u16(nil, c.header...), uint16(len(c.fields)))
	for _, field := range c.fields {
		body = u16(body, field...)
	}
	body = u16(body, uint16(len(c.methods)))
	for _, m := range c.methods {
		body = m.appendTo(body)
	}
	body = c.attribute(u16(body, 1), "SourceFile", u16(nil, c.utf8(c.Name)))
	return append(append(u16(nil, 0xcafe, 0xbabe, 0, c.Version, uint16(len(c.poolTitles))), c.pool...), body...)
}

// String lists the code of each method.
func (c *Class) String() string {
	var text strings.Builder
	for _, m := range c.methods {
		if len(m.bytes) > 0 {
			fmt.Fprintf(&text, "%s.%s, access %#x:%v\n", c.Name, m.title, m.header[0], m)
		}
	}
	return text.String()
}

func (c *Class) attribute(to []byte, name string, contents []byte) []byte {
	return append(binary.BigEndian.AppendUint32(u16(to, c.utf8(name)), uint32(len(contents))), contents...)
}

// entry finds or adds a constant. The title stands for it in listings.
func (c *Class) entry(tag core.Tag, title string, operands []byte) uint16 {
	encoded := string(rune(tag)) + string(operands)
	index, found := c.indexes[encoded]
	if !found {
		index = uint16(len(c.poolTitles))
		c.indexes[encoded], c.pool, c.poolTitles = index, append(c.pool, encoded...), append(c.poolTitles, title)
		if tag == core.TagLong || tag == core.TagDouble {
			c.poolTitles = append(c.poolTitles, "")
		}
	}
	return index
}

// utf8 takes only ASCII text.
func (c *Class) utf8(s string) uint16 {
	return c.entry(core.TagUtf8, s, append(u16(nil, uint16(len(s))), s...))
}

func (c *Class) class(name string) uint16 {
	return c.entry(core.TagClass, name, u16(nil, c.utf8(name)))
}

// ClassIndex returns the pool entry that names a class.
func (c *Class) ClassIndex(name string) uint16 { return c.class(name) }

func (c *Class) member(tag core.Tag, m Member) uint16 {
	pair := c.entry(core.TagNameAndType, "", u16(nil, c.utf8(m.Name), c.utf8(m.Descriptor)))
	return c.entry(tag, m.Class+"."+m.Name, u16(nil, c.class(m.Class), pair))
}

func (c *Class) number(kind core.Kind, bits core.Slot) uint16 {
	operands := binary.BigEndian.AppendUint64(nil, uint64(bits))
	switch kind {
	case core.Long:
		return c.entry(core.TagLong, fmt.Sprint(bits.Long(), "L"), operands)
	case core.Double:
		return c.entry(core.TagDouble, fmt.Sprint(bits.Double(), "D"), operands)
	case core.Float:
		return c.entry(core.TagFloat, fmt.Sprint(bits.Float(), "F"), operands[4:])
	default:
		return c.entry(core.TagInteger, fmt.Sprint(bits.Int()), operands[4:])
	}
}

func u16(to []byte, values ...uint16) []byte {
	for _, v := range values {
		to = binary.BigEndian.AppendUint16(to, v)
	}
	return to
}

func fitsInByte(n int) bool { return n >= math.MinInt8 && n <= math.MaxInt8 }
