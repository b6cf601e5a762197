package jimage

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math"

	"github.com/klauspost/compress/zlib"
)

// Each layer of compression starts with a magic number, the packed and unpacked sizes, the name and
// the settings of its decompressor, and a flag.
const (
	layerMagic      = 0xCAFEFAFA
	layerHeaderSize = 4 + 8 + 8 + 4 + 4 + 1
	maxLayers       = 8
)

func (im *Image) unpack(content []byte) ([]byte, error) {
	for range maxLayers {
		if len(content) < layerHeaderSize || word(content, 0) != layerMagic {
			return content, nil
		}
		packed, size := content[layerHeaderSize:], binary.NativeEndian.Uint64(content[12:])
		var err error
		switch method := im.stringAt(uint64(word(content, 5))); string(method) {
		case "zip":
			content, err = inflate(packed, size)
		case "compact-cp":
			content, err = im.expandPool(packed)
		default:
			err = fmt.Errorf("unknown compression %q", method)
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, errCorrupt
}

func inflate(packed []byte, size uint64) ([]byte, error) {
	stream, err := zlib.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errCorrupt, err)
	}
	content, err := io.ReadAll(io.LimitReader(stream, int64(min(size, math.MaxInt32))+1))
	if err != nil || uint64(len(content)) != size {
		return nil, errCorrupt
	}
	return content, nil
}

// The constant-pool tags that expandPool treats specially. The last two exist only in images.
const (
	tagUtf8             = 1
	tagLong             = 5
	tagDouble           = 6
	tagSharedString     = 23
	tagSharedDescriptor = 25
)

var operandSizes = [256]uint8{3: 4, 4: 4, 5: 8, 6: 8, 7: 2, 8: 2, 9: 4, 10: 4, 11: 4, 12: 4, 15: 3, 16: 2, 17: 4, 18: 4, 19: 2, 20: 2}

// expandPool restores a class file whose pool strings were moved into the image's string table.
func (im *Image) expandPool(packed []byte) ([]byte, error) {
	in := cursor{rest: packed}
	out := append(make([]byte, 0, 2*len(packed)), in.take(10)...)
	for i, count := 1, int(binary.BigEndian.Uint16(out[8:])); i < count && !in.failed; i++ {
		var text []byte
		switch tag := in.take(1)[0]; tag {
		case tagUtf8:
			text = in.take(int(binary.BigEndian.Uint16(in.take(2))))
		case tagSharedString:
			text = im.stringAt(in.number())
		case tagSharedDescriptor:
			text = im.expandDescriptor(&in)
		case tagLong, tagDouble:
			i++
			fallthrough
		default:
			out = append(append(out, tag), in.take(int(operandSizes[tag]))...)
			continue
		}
		out = append(binary.BigEndian.AppendUint16(append(out, tagUtf8), uint16(len(text))), text...)
	}
	if in.failed {
		return nil, errCorrupt
	}
	return append(out, in.rest...), nil
}

// expandDescriptor puts a package and a class name back after each L of a descriptor's skeleton.
func (im *Image) expandDescriptor(in *cursor) (descriptor []byte) {
	skeleton := im.stringAt(in.number())
	names := cursor{rest: in.take(int(min(in.number(), math.MaxUint16)))}
	if len(names.rest) == 0 {
		return skeleton
	}
	for _, letter := range skeleton {
		if descriptor = append(descriptor, letter); letter != 'L' {
			continue
		}
		if pkg := im.stringAt(names.number()); len(pkg) > 0 {
			descriptor = append(append(descriptor, pkg...), '/')
		}
		descriptor = append(descriptor, im.stringAt(names.number())...)
	}
	in.failed = in.failed || names.failed
	return descriptor
}

// cursor reads zeros once its input has run out, and remembers that it did.
type cursor struct {
	rest   []byte
	failed bool
}

func (c *cursor) take(n int) (taken []byte) {
	if n > len(c.rest) {
		c.rest, c.failed = nil, true
		return make([]byte, n)
	}
	taken, c.rest = c.rest[:n], c.rest[n:]
	return taken
}

// number reads four bytes or, if the top bit is set, as many as the next two bits say.
func (c *cursor) number() uint64 {
	first := c.take(1)[0]
	value, size := uint64(first), 4
	if first&0x80 != 0 {
		value, size = value&0x1f, max(1, int(first>>5&3))
	}
	for _, b := range c.take(size - 1) {
		value = value<<8 | uint64(b)
	}
	return value
}
