package classfile

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/weft-jvm/weft/core"
)

// Entry is an entry of the constant pool. First and Second are as in [core.Constant].
type Entry struct {
	Tag           core.Tag
	First, Second core.PoolIndex
	// length and start locate the bytes of a number or of a Utf8 entry.
	length uint16
	start  uint32
}

// Utf8 returns the bytes of a Utf8 entry.
func (f *File) Utf8(i core.PoolIndex) []byte {
	entry := &f.Pool[i]
	return f.Bytes[entry.start:][:entry.length]
}

// ClassName returns the name in a Class entry.
func (f *File) ClassName(i core.PoolIndex) []byte { return f.Utf8(f.Pool[i].First) }

// Bits returns the value of an Integer, Float, Long or Double entry.
func (f *File) Bits(i core.PoolIndex) uint64 {
	entry := &f.Pool[i]
	if entry.length == 4 {
		return uint64(binary.BigEndian.Uint32(f.Bytes[entry.start:]))
	}
	return binary.BigEndian.Uint64(f.Bytes[entry.start:])
}

func (f *File) tag(i core.PoolIndex) core.Tag {
	if int(i) >= len(f.Pool) {
		return 0
	}
	return f.Pool[i].Tag
}

func (f *File) parsePool() {
	count := int(f.u2())
	if count == 0 {
		f.rejectIn("Illegal constant pool size 0")
	}
	f.Pool = slices.Grow(f.Pool[:0], count)[:count]
	clear(f.Pool)
	for i := 1; i < count; i++ {
		entry := &f.Pool[i]
		entry.Tag = core.Tag(f.u1())
		switch entry.Tag {
		case core.TagUtf8:
			entry.length = f.u2()
		case core.TagInteger, core.TagFloat:
			entry.length = 4
		case core.TagLong, core.TagDouble:
			entry.length = 8
			if i++; i == count {
				f.rejectIn("Invalid constant pool entry %d", i-1)
			}
		case core.TagClass, core.TagString, core.TagMethodType, core.TagModule, core.TagPackage:
			entry.First = core.PoolIndex(f.u2())
		case core.TagFieldref, core.TagMethodref, core.TagInterfaceMethodref, core.TagNameAndType,
			core.TagDynamic, core.TagInvokeDynamic:
			operands := f.u4()
			entry.First, entry.Second = core.PoolIndex(operands>>16), core.PoolIndex(operands)
		case core.TagMethodHandle:
			entry.First, entry.Second = core.PoolIndex(f.u1()), core.PoolIndex(f.u2())
		default:
			f.rejectIn("Unknown constant tag %d", entry.Tag)
		}
		entry.start = uint32(f.at)
		if content := f.take(int(entry.length)); entry.Tag == core.TagUtf8 && !f.options.Trusted && !validUtf8(content, f.Major) {
			f.rejectIn("Illegal UTF8 string in constant pool")
		}
	}
	if f.options.Trusted {
		return
	}
	// Each pass may follow the links that the one before has checked.
	for i := range f.Pool {
		f.checkLinks(&f.Pool[i])
	}
	for i := range f.Pool {
		f.checkContent(core.PoolIndex(i))
	}
}

func (f *File) checkLinks(entry *Entry) {
	switch entry.Tag {
	case core.TagClass, core.TagString:
		f.expect(entry.First, core.TagUtf8)
	case core.TagFieldref, core.TagMethodref, core.TagInterfaceMethodref:
		f.expect(entry.First, core.TagClass)
		f.expect(entry.Second, core.TagNameAndType)
	case core.TagNameAndType:
		f.expect(entry.First, core.TagUtf8)
		f.expect(entry.Second, core.TagUtf8)
	case core.TagMethodType:
		f.requireVersion(entry.Tag, Java7)
		f.expect(entry.First, core.TagUtf8)
	case core.TagInvokeDynamic:
		f.requireVersion(entry.Tag, Java7)
		f.expect(entry.Second, core.TagNameAndType)
	case core.TagDynamic:
		f.requireVersion(entry.Tag, Java11)
		f.expect(entry.Second, core.TagNameAndType)
	case core.TagMethodHandle:
		f.requireVersion(entry.Tag, Java7)
		f.checkHandleTarget(core.RefKind(entry.First), entry.Second)
	case core.TagModule, core.TagPackage:
		// Only module-info has these, and its flags will have it refused.
		if f.Major < Java9 || !core.Access(f.u2()).Has(core.AccModule) {
			f.rejectIn("Unknown constant tag %d", entry.Tag)
		}
		f.at -= 2
	}
}

func (f *File) checkHandleTarget(kind core.RefKind, target core.PoolIndex) {
	switch {
	case kind < core.RefGetField || kind > core.RefInvokeInterface:
		f.rejectIn("Bad method handle kind %d", kind)
	case kind.IsField():
		f.expect(target, core.TagFieldref)
	case kind == core.RefInvokeInterface:
		f.expect(target, core.TagInterfaceMethodref)
	case (kind == core.RefInvokeStatic || kind == core.RefInvokeSpecial) && f.Major >= Java8 && f.tag(target) == core.TagInterfaceMethodref:
	default:
		f.expect(target, core.TagMethodref)
	}
}

func (f *File) checkContent(i core.PoolIndex) {
	switch entry := &f.Pool[i]; entry.Tag {
	case core.TagClass:
		if name := f.Utf8(entry.First); !ValidClassName(name) || !f.suitsVersion(name, typePunctuation) {
			f.rejectIn("Illegal class name \"%s\"", name)
		}
	case core.TagMethodType:
		f.checkMethodDescriptor(nil, f.Utf8(entry.First))
	case core.TagNameAndType:
		if name, descriptor := f.Utf8(entry.First), f.Utf8(entry.Second); bytes.HasPrefix(descriptor, []byte("(")) {
			f.checkMethod(name, descriptor)
		} else {
			f.checkField(name, descriptor)
		}
	case core.TagFieldref, core.TagDynamic:
		if name, descriptor := f.nameAndType(i); bytes.HasPrefix(descriptor, []byte("(")) {
			f.checkField(name, descriptor) // fails; any other descriptor is checked with its pair
		}
	case core.TagMethodref, core.TagInterfaceMethodref, core.TagInvokeDynamic:
		name, descriptor := f.nameAndType(i)
		if !bytes.HasPrefix(descriptor, []byte("(")) {
			f.checkMethod(name, descriptor) // fails likewise
		}
		if bytes.HasPrefix(name, []byte("<")) && entry.Tag == core.TagMethodref && string(name) != core.ConstructorName {
			f.rejectIn("Bad method name at constant pool index %d", f.Pool[entry.Second].First)
		}
	case core.TagMethodHandle:
		name, _ := f.nameAndType(entry.Second)
		kind := core.RefKind(entry.First)
		if !kind.IsField() && (string(name) == core.ConstructorName) != (kind == core.RefNewInvokeSpecial) {
			f.rejectIn("Bad method name at constant pool index %d", f.Pool[f.Pool[entry.Second].Second].First)
		}
	}
}

func (f *File) nameAndType(i core.PoolIndex) (name, descriptor []byte) {
	pair := &f.Pool[f.Pool[i].Second]
	return f.Utf8(pair.First), f.Utf8(pair.Second)
}

func (f *File) expect(i core.PoolIndex, tag core.Tag) {
	if f.tag(i) != tag {
		f.rejectIn("Invalid constant pool index %d", i)
	}
}

func (f *File) requireVersion(tag core.Tag, major uint16) {
	if f.Major < major {
		f.rejectIn("Class file version does not support constant tag %d", tag)
	}
}
