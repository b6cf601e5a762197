package loader

import (
	"slices"

	"github.com/weft-jvm/weft/core"
)

// contendedPadding keeps two objects out of each other's cache line, and of the one prefetched with it.
const contendedPadding = 128

// space hands out aligned room in an object, and reuses what alignment has left empty.
type space struct {
	end  uint32
	gaps []core.Gap
}

func (s *space) place(size uint32) uint32 {
	for i, gap := range s.gaps {
		if at := core.AlignUp(gap.Start, size); at+size <= gap.End {
			s.gaps = slices.Delete(s.gaps, i, i+1)
			s.addGap(gap.Start, at)
			s.addGap(at+size, gap.End)
			return at
		}
	}
	at := core.AlignUp(s.end, size)
	s.addGap(s.end, at)
	s.end = at + size
	return at
}

func (s *space) addGap(start, end uint32) {
	if start < end {
		s.gaps = append(s.gaps, core.Gap{Start: start, End: end})
	}
}

// placeFields gives offsets to the static or the instance fields that have none, largest first.
func (s *space) placeFields(fields []core.Field, static bool) {
	for size := 8; size > 0; size /= 2 {
		for i := range fields {
			if f := &fields[i]; f.Offset == 0 && f.Kind.Size() == size && f.IsStatic() == static {
				f.Offset = s.place(uint32(size))
			}
		}
	}
}

func (b *builder) layOutInstance() {
	c, s := b.class, &b.space
	s.end, s.gaps, b.offsets = core.FieldsOffset, s.gaps[:0], b.offsets[:0]
	if super := c.Super.Get(); super != nil {
		s.end, s.gaps = super.FieldsEnd, append(s.gaps, super.Gaps.All()...)
		b.offsets = append(b.offsets, super.RefOffsets.All()...)
	}
	if c.Shape == core.ShapeMirror {
		FindField(c, recordField).Offset = s.place(4) // core.MirroredClassOffset
	}
	fields := c.Fields.All()
	s.placeFields(fields, false)
	for i := range fields {
		if f := &fields[i]; f.Kind == core.Reference && !f.IsStatic() && !isTracedSpecially(f) {
			b.offsets = append(b.offsets, f.Offset)
		}
	}
	if isContended(c) {
		s.end += contendedPadding
	}
	slices.Sort(b.offsets)
	c.RefOffsets.Fill(b.home, b.offsets)
	c.Gaps.Fill(b.home, s.gaps)
	c.FieldsEnd, c.InstanceSize = s.end, core.AlignUp(s.end, core.ObjectAlignment)
}

// layOutStatics places c's static fields in its mirror from start on, the references first.
func layOutStatics(c *core.Class, start uint32) {
	var gaps [4]core.Gap
	s, fields := space{end: start, gaps: gaps[:0]}, c.Fields.All()
	c.StaticRefStart = start
	for i := range fields {
		if f := &fields[i]; f.Kind == core.Reference && f.IsStatic() {
			f.Offset = s.place(uint32(f.Kind.Size()))
			c.StaticRefCount++
		}
	}
	s.placeFields(fields, true)
	c.MirrorSize = core.AlignUp(s.end, core.ObjectAlignment)
}
