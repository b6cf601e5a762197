package loader

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
)

// Constant is the value of a loadable pool entry: an object held by Root, or else the Bits of a primitive.
type Constant struct {
	Kind core.Kind
	Root core.Root
	Bits core.Slot
}

// maxConstantDepth bounds how deeply dynamic constants may nest. A cycle among them reaches it.
const maxConstantDepth = 1000

// ResolveConstant resolves the operand of ldc.
func (l *Loader) ResolveConstant(t *threads.Thread, from *core.Class, i core.PoolIndex) (Constant, error) {
	return l.resolveConstant(t, from, i, 0)
}

func (l *Loader) resolveConstant(t *threads.Thread, from *core.Class, i core.PoolIndex, depth int) (Constant, error) {
	switch tag := TagAt(from, i); tag {
	case core.TagInteger, core.TagFloat, core.TagLong, core.TagDouble:
		kind := [...]core.Kind{core.TagInteger: core.Int, core.TagFloat: core.Float, core.TagLong: core.Long, core.TagDouble: core.Double}[tag]
		return Constant{Kind: kind, Bits: core.Slot(from.Pool.All()[i].Value.Load())}, nil
	case core.TagClass:
		c, err := l.ResolveClass(t, from, i)
		if err != nil {
			return Constant{}, err
		}
		return Constant{Kind: core.Reference, Root: c.Mirror}, nil
	case core.TagString, core.TagMethodType, core.TagMethodHandle:
		result, err := l.resolve(t, from, i, func() (outcome, error) {
			object, err := l.makeConstant(t, from, i)
			if err != nil {
				return 0, err
			}
			return outcome(homeOf(l, from).NewRoot(object.Ref())), nil
		})
		return Constant{Kind: core.Reference, Root: core.Root(result)}, err
	case core.TagDynamic:
		if depth == maxConstantDepth {
			return Constant{}, core.StackOverflowError.New()
		}
		result, err := l.resolve(t, from, i, func() (outcome, error) {
			constant, err := l.linkDynamicConstant(t, from, i, depth)
			return outcome(core.OffsetOf(constant)), err
		})
		if err != nil {
			return Constant{}, err
		}
		return *recordAt[Constant](l.arena.Memory, core.Offset(result)), nil
	default:
		return Constant{}, wrongEntry(from, i)
	}
}

func (l *Loader) makeConstant(t *threads.Thread, from *core.Class, i core.PoolIndex) (core.Handle, error) {
	switch entry := &from.Pool.All()[i]; entry.Tag {
	case core.TagString:
		return l.InternText(t, from.Utf8(entry.First).String())
	case core.TagMethodType:
		return l.methodType(t, from, from.Utf8(entry.First).String())
	default:
		return l.methodHandle(t, from, core.RefKind(entry.First), entry.Second)
	}
}

// boxedConstant resolves a loadable entry to an object.
func (l *Loader) boxedConstant(t *threads.Thread, from *core.Class, i core.PoolIndex, depth int) (core.Handle, error) {
	constant, err := l.resolveConstant(t, from, i, depth)
	if err != nil || constant.Kind == core.Reference {
		return l.arena.Handle(constant.Root), err
	}
	box, err := l.Box(t, constant.Kind, constant.Bits)
	return hold(t, box, err)
}

// BoxClass returns the class, initialised, that wraps a primitive.
func (l *Loader) BoxClass(t *threads.Thread, kind core.Kind) (class *core.Class, err error) {
	if class = l.boxes[kind].Load(); class == nil {
		if class, err = l.initializedBootClass(t, boxNames[kind]); err != nil {
			return nil, err
		}
		l.boxes[kind].Store(class)
		l.arena.OnRewind(func() { l.boxes[kind].Store(nil) })
	}
	return class, nil
}

// Box wraps a primitive in a new object.
func (l *Loader) Box(t *threads.Thread, kind core.Kind, value core.Slot) (core.Ref, error) {
	class, err := l.BoxClass(t, kind)
	if err != nil {
		return core.Null, err
	}
	box, err := l.heap.NewObject(t, class)
	if err == nil {
		l.heap.Store(box, boxOffset(kind), kind, value)
	}
	return box, err
}

// Unbox returns the primitive that an object wraps. The kind is Void for null and for all other objects.
func (l *Loader) Unbox(box core.Ref) (core.Kind, core.Slot) {
	if box == core.Null {
		return core.Void, 0
	}
	kind := l.arena.ClassOf(box).Boxed
	if kind == core.Void {
		return core.Void, 0
	}
	return kind, l.heap.Load(box, boxOffset(kind), kind)
}

// boxOffset is where the only instance field of a wrapper class lies.
func boxOffset(kind core.Kind) int64 { return core.AlignUp(core.FieldsOffset, int64(kind.Size())) }
