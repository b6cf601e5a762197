package race

import (
	"bytes"

	"github.com/weft-jvm/weft/core"
)

// Shadow holds the cells of a heap. It implements heap.Shadow.
type Shadow struct {
	mapping core.Mapping
	zeros   [core.PageSize]byte
}

// bulk is the size from which a range of shadow is likely to have pages that were never touched.
const bulk = 1 << 20

// Cell returns the cell at an offset of an object. All memory outside the heap shares one.
func (s *Shadow) Cell(object core.Ref, offset int64) *Cell {
	if object == core.Null {
		offset = 0
	}
	return core.At[Cell](s.start(object) + core.Addr(offset&^(cellSpan-1))<<ShadowShift)
}

// Offset is the inverse of [Shadow.Cell], for the first byte that a tag names.
func (s *Shadow) Offset(object core.Ref, cell *Cell, tag Tag) int64 {
	offset := int64(core.AddrOf(cell)-s.start(object)) >> ShadowShift
	for bit := Tag(1 << BytesShift); tag&bit == 0 && bit&BytesMask != 0; bit <<= 1 {
		offset++
	}
	return offset
}

func (s *Shadow) start(r core.Ref) core.Addr {
	return s.mapping.Start + core.Addr(r)<<(core.RefShift+ShadowShift)
}

func (s *Shadow) of(from, n core.Ref) []byte {
	return core.SliceAt[byte](s.start(from), int(n)<<(core.RefShift+ShadowShift))
}

// Clear forgets the past of n words of the heap.
func (s *Shadow) Clear(from, n core.Ref) {
	cells := s.of(from, n)
	if len(cells) >= bulk {
		pages := core.Mapping{Start: s.start(from), Size: len(cells)}.Release()
		head := int(pages.Start - s.start(from))
		clear(cells[:head])
		cells = cells[head+pages.Size:]
	}
	clear(cells)
}

// Move follows n words of the heap to their new place, which overlaps the old one only from below.
func (s *Shadow) Move(from, to, n core.Ref) {
	source, target := s.of(from, n), s.of(to, n)
	if len(source) < bulk {
		copy(target, source)
		return
	}
	for at := 0; at < len(source); at += core.PageSize {
		end := min(at+core.PageSize, len(source))
		if zeros := s.zeros[:end-at]; !bytes.Equal(source[at:end], zeros) || !bytes.Equal(target[at:end], zeros) {
			copy(target[at:end], source[at:end])
		}
	}
}
