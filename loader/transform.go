package loader

import (
	"encoding/binary"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
)

// Transformation is a class file that agents may change.
type Transformation struct {
	Loader *core.ClassLoader
	Module *core.Module
	// Name is "" if only the file knows it, and Redefined nil unless the class exists.
	Name             string
	Redefined        *core.Class
	ProtectionDomain core.Handle
	// Retransforming leaves out the transformers that cannot retransform.
	Retransforming bool

	Bytes []byte
	// Untransformed is set by the first transformer that can retransform and changes Bytes, to what it was given.
	Untransformed []byte
	Changed       bool
}

// Transformer offers a class file to the agents, which runs Java code.
type Transformer func(*threads.Thread, *Transformation) error

// SetTransformer has every class that is not hidden offered to a transformer from now on.
func (l *Loader) SetTransformer(transform Transformer) {
	earlier := l.transformer.Swap(&transform)
	l.arena.OnRewind(func() { l.transformer.Store(earlier) })
}

// IsTransforming reports whether an agent is to see the classes that are loaded.
func (l *Loader) IsTransforming() bool { return l.transformer.Load() != nil }

func (l *Loader) transformDefinition(t *threads.Thread, d *Definition) error {
	change := Transformation{Loader: d.Loader, Module: &d.Loader.Unnamed, Name: d.Name, ProtectionDomain: d.ProtectionDomain, Bytes: d.Bytes}
	if p := l.findPackage(d.Loader, packageName(d.Name)); p != nil {
		change.Module = p.Module.Get()
	}
	err := (*l.transformer.Load())(t, &change)
	if change.Changed {
		d.Bytes, d.transformation, d.fromImage = change.Bytes, &change, false
	}
	return err
}

// revisionOf needs a class that is not published yet, or the world stopped.
func (l *Loader) revisionOf(c *core.Class) *core.Revision {
	if c.Revision.Get() == nil {
		c.Revision.Set(core.New[core.Revision](homeOf(l, c)))
	}
	return c.Revision.Get()
}

// ClassFile returns the bytes from which a class or an edition was made, exactly. The arena has the pool entry by
// entry, and the rest as it was.
func ClassFile(c *core.Class) []byte {
	const magic = 0xCAFEBABE
	order := binary.BigEndian
	file := order.AppendUint32(nil, magic)
	file = order.AppendUint16(order.AppendUint16(order.AppendUint16(file, c.MinorVersion), c.MajorVersion), uint16(c.Pool.Len))
	for pool, i := c.Pool.All(), 1; i < len(pool); i++ {
		entry := &pool[i]
		switch file = append(file, byte(entry.Tag)); entry.Tag {
		case core.TagUtf8:
			text := c.Utf8(core.PoolIndex(i)).String()
			file = append(order.AppendUint16(file, uint16(len(text))), text...)
		case core.TagInteger, core.TagFloat:
			file = order.AppendUint32(file, uint32(entry.Value.Load()))
		case core.TagLong, core.TagDouble:
			file, i = order.AppendUint64(file, entry.Value.Load()), i+1
		case core.TagClass, core.TagString, core.TagMethodType, core.TagModule, core.TagPackage:
			file = order.AppendUint16(file, uint16(entry.First))
		case core.TagMethodHandle:
			file = order.AppendUint16(append(file, byte(entry.First)), uint16(entry.Second))
		default:
			file = order.AppendUint16(order.AppendUint16(file, uint16(entry.First)), uint16(entry.Second))
		}
	}
	return append(file, c.Body.All()...)
}
