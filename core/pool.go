package core

import "sync/atomic"

// PoolIndex is a position in a class's constant pool.
type PoolIndex uint16

// Tag is the kind of a constant-pool entry.
type Tag uint8

// The tags of JVMS 4.4.
const (
	TagUtf8               Tag = 1
	TagInteger            Tag = 3
	TagFloat              Tag = 4
	TagLong               Tag = 5
	TagDouble             Tag = 6
	TagClass              Tag = 7
	TagString             Tag = 8
	TagFieldref           Tag = 9
	TagMethodref          Tag = 10
	TagInterfaceMethodref Tag = 11
	TagNameAndType        Tag = 12
	TagMethodHandle       Tag = 15
	TagMethodType         Tag = 16
	TagDynamic            Tag = 17
	TagInvokeDynamic      Tag = 18
	TagModule             Tag = 19
	TagPackage            Tag = 20
)

// Constant is an entry of a constant pool.
type Constant struct {
	Tag Tag
	// First and Second are the entry's operands, in the order of the class file.
	First, Second PoolIndex
	// Value is the bits of a number, the offset of a Utf8 entry's symbol, or what the loader resolved
	// the entry to.
	Value atomic.Uint64
}

// Utf8 returns the symbol of a Utf8 entry.
func (c *Class) Utf8(i PoolIndex) *Symbol {
	return At[Symbol](MemoryOf(c).Addr(Offset(c.Pool.All()[i].Value.Load())))
}

// ClassNameAt returns the name in a Class entry.
func (c *Class) ClassNameAt(i PoolIndex) *Symbol { return c.Utf8(c.Pool.All()[i].First) }

// NameAndTypeAt returns the name and descriptor in a member reference or a dynamic entry.
func (c *Class) NameAndTypeAt(i PoolIndex) (name, descriptor *Symbol) {
	pool := c.Pool.All()
	pair := &pool[pool[i].Second]
	return c.Utf8(pair.First), c.Utf8(pair.Second)
}

// IsLoadable reports whether ldc or a bootstrap method can take an entry with this tag.
func (t Tag) IsLoadable() bool {
	return t >= TagInteger && t <= TagString || t >= TagMethodHandle && t <= TagDynamic
}

// RefKind is the behaviour of a method handle, and the First operand of a MethodHandle entry.
type RefKind uint8

// The kinds of JVMS 5.4.3.5.
const (
	RefGetField RefKind = iota + 1
	RefGetStatic
	RefPutField
	RefPutStatic
	RefInvokeVirtual
	RefInvokeStatic
	RefInvokeSpecial
	RefNewInvokeSpecial
	RefInvokeInterface
)

// IsField reports whether the handle reads or writes a field.
func (k RefKind) IsField() bool { return k <= RefPutStatic }
