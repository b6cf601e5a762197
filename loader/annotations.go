package loader

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/weft-jvm/weft/core"
)

// The library parses annotations late, with the pool that their class has then, so an index that reflection has
// once handed out must keep its meaning. The annotations of an edition are therefore renumbered, into entries that
// continue the class's first pool.

// Annotations returns one of the attributes that the library parses itself, or nil.
func (l *Loader) Annotations(source *core.Class, table core.Offset, name string) []byte {
	content := Attribute(source, table, name)
	if content == nil || source == source.Declared() {
		return content
	}
	l.lock.Lock()
	defer l.lock.Unlock()
	content = slices.Clone(content)
	r := renumberer{Loader: l, Reader: content, edition: source}
	switch name {
	case "AnnotationDefault":
		r.value(maxAnnotationDepth)
	case "RuntimeVisibleParameterAnnotations":
		for range r.U1() {
			r.annotations(false)
		}
	default:
		r.annotations(name == "RuntimeVisibleTypeAnnotations")
	}
	return content
}

// ReflectedConstant returns an entry of c's pool or of what continues it, or nil.
func (l *Loader) ReflectedConstant(c *core.Class, i int) *core.Constant {
	if i > 0 && i < int(c.Pool.Len) {
		return &c.Pool.All()[i]
	}
	l.lock.Lock()
	defer l.lock.Unlock()
	if r, beyond := c.Revision.Get(), i-int(c.Pool.Len); r != nil && beyond >= 0 && beyond < int(r.Borrowed.Len) {
		return &r.Borrowed.All()[beyond]
	}
	return nil
}

// renumberer rewrites an attribute as it reads it. It holds the loader's lock.
type renumberer struct {
	*Loader
	Reader
	edition *core.Class
}

func (r *renumberer) annotations(ofTypes bool) {
	for n := r.U2(); n > 0 && len(r.Reader) > 0; n-- {
		if ofTypes {
			r.skipTarget()
		}
		r.annotation(maxAnnotationDepth)
	}
}

// skipTarget knows the targets of JVMS 4.7.20.1 that lie outside code.
func (r *renumberer) skipTarget() {
	switch r.U1() {
	case 0x00, 0x01, 0x16:
		r.Take(1)
	case 0x10, 0x11, 0x12, 0x17:
		r.Take(2)
	}
	r.Take(2 * r.U1())
}

func (r *renumberer) annotation(depth int) {
	r.index()
	for n := r.U2(); n > 0 && len(r.Reader) > 0; n-- {
		r.index()
		r.value(depth)
	}
}

func (r *renumberer) value(depth int) {
	switch tag := r.U1(); {
	case depth == 0:
		r.Reader = nil
	case tag == '@':
		r.annotation(depth - 1)
	case tag == '[':
		for n := r.U2(); n > 0 && len(r.Reader) > 0; n-- {
			r.value(depth - 1)
		}
	case tag == 'e':
		r.index()
		r.index()
	default:
		r.index()
	}
}

func (r *renumberer) index() {
	if place := r.Take(2); len(place) == 2 {
		binary.BigEndian.PutUint16(place, uint16(r.borrow(core.PoolIndex(binary.BigEndian.Uint16(place)))))
	}
}

// borrow returns the index under which reflection finds an entry of the edition, or zero, which the library refuses.
func (r *renumberer) borrow(i core.PoolIndex) core.PoolIndex {
	c, tag := r.edition.Declared(), TagAt(r.edition, i)
	if tag == 0 || tag > core.TagDouble {
		return 0
	}
	value := r.edition.Pool.All()[i].Value.Load()
	if TagAt(c, i) == tag && c.Pool.All()[i].Value.Load() == value {
		return i
	}
	revision := c.Revision.Get()
	borrowed := revision.Borrowed.All()
	for n := range borrowed {
		if borrowed[n].Tag == tag && borrowed[n].Value.Load() == value {
			return core.PoolIndex(int(c.Pool.Len) + n)
		}
	}
	if int(c.Pool.Len)+len(borrowed) > math.MaxUint16 {
		return 0
	}
	if revision.Borrowed.Len == revision.BorrowedRoom {
		revision.BorrowedRoom = 2*revision.BorrowedRoom + 8
		copy(revision.Borrowed.Make(homeOf(r.Loader, c), int(revision.BorrowedRoom)), borrowed)
	}
	revision.Borrowed.Len = uint32(len(borrowed) + 1)
	entry := &revision.Borrowed.All()[len(borrowed)]
	entry.Tag = tag
	entry.Value.Store(value)
	return core.PoolIndex(int(c.Pool.Len) + len(borrowed))
}
