package classfile

import (
	"math"

	"github.com/weft-jvm/weft/core"
)

// parseAttributes walks an attribute table. For each attribute, parse must advance to the given end.
func (f *File) parseAttributes(parse func(name []byte, end int)) {
	for range f.u2() {
		name := f.Utf8(f.index(core.TagUtf8, "Invalid attribute name at constant pool index %d"))
		length := int(f.u4())
		f.take(length)
		end := f.at
		f.at -= length
		if parse(name, end); f.at != end {
			f.rejectIn("Wrong %s attribute length %d", name, length)
		}
	}
}

func (f *File) parseMemberAttribute(m *Member, name []byte, end int) {
	switch string(name) {
	case "RuntimeVisibleAnnotations":
		m.Annotations, f.at = f.at, end
	case "Synthetic":
		m.Access |= core.AccSynthetic
	case "Exceptions":
		f.checkClassList("Exception name has bad type at constant pool %d")
	case "MethodParameters":
		f.take(4 * int(f.u1()))
	default:
		f.parseCommonAttribute(name, end)
	}
}

func (f *File) parseCommonAttribute(name []byte, end int) {
	switch {
	case string(name) == "Signature" && f.Major >= Java5:
		f.index(core.TagUtf8, "Invalid constant pool index %d in Signature attribute")
	case string(name) != "Deprecated":
		f.at = end
	}
}

func (f *File) checkClassList(complaint string) {
	for range f.u2() {
		f.index(core.TagClass, complaint)
	}
}

func (f *File) checkCode(argumentSlots int) {
	f.u2() // max_stack
	locals, length := int(f.u2()), int(f.u4())
	if argumentSlots > locals {
		f.rejectIn("Arguments can't fit into locals")
	}
	if length == 0 || length > math.MaxUint16 {
		f.rejectIn("Invalid method Code length %d", length)
	}
	f.take(length)
	for range f.u2() {
		if start, end := f.u2(), f.u2(); start >= end || int(end) > length {
			f.rejectIn("Illegal exception table range")
		}
		if int(f.u2()) >= length {
			f.rejectIn("Illegal exception table handler")
		}
		f.optionalIndex(core.TagClass, "Catch type in exception table has bad constant type at %d")
	}
	f.parseAttributes(func(name []byte, end int) {
		switch string(name) {
		case "LineNumberTable":
			for range f.u2() {
				if int(f.u4()>>16) >= length {
					f.rejectIn("Invalid pc in LineNumberTable")
				}
			}
		case "LocalVariableTable":
			for range f.u2() {
				f.checkLocal(length, locals)
			}
		default:
			f.at = end
		}
	})
}

func (f *File) checkLocal(codeLength, locals int) {
	if start, length := int(f.u2()), int(f.u2()); start >= codeLength {
		f.rejectIn("Invalid pc %d in LocalVariableTable", start)
	} else if start+length > codeLength {
		f.rejectIn("Invalid length %d in LocalVariableTable", length)
	}
	f.checkField(
		f.Utf8(f.index(core.TagUtf8, "Name index %d in LocalVariableTable has bad constant type")),
		f.Utf8(f.index(core.TagUtf8, "Signature index %d in LocalVariableTable has bad constant type")))
	if slot := int(f.u2()); slot >= locals {
		f.rejectIn("Invalid index %d in LocalVariableTable", slot)
	}
}

// AttributeSince gives the first major version in which an attribute means something. Older files may
// hold anything under its name.
func AttributeSince(name string) uint16 {
	switch name {
	case "Signature", "EnclosingMethod":
		return Java5
	case "BootstrapMethods":
		return Java7
	case "NestHost", "NestMembers":
		return Java11
	case "Record":
		return Java16
	case "PermittedSubclasses":
		return Java17
	default:
		return OldestVersion
	}
}

func (f *File) parseClassAttributes() {
	var seen map[string]bool
	if !f.options.Trusted {
		seen = make(map[string]bool)
	}
	bootstraps := 0
	f.parseAttributes(func(raw []byte, end int) {
		if string(raw) == "Synthetic" {
			f.Access |= core.AccSynthetic
		}
		if f.options.Trusted || f.Major < AttributeSince(string(raw)) {
			f.at = end
			return
		}
		name := string(raw)
		switch name {
		case "SourceFile":
			f.index(core.TagUtf8, "Invalid SourceFile attribute at constant pool index %d")
		case "InnerClasses":
			f.checkInnerClasses()
		case "EnclosingMethod":
			f.index(core.TagClass, "Invalid class index %d in EnclosingMethod attribute")
			f.optionalIndex(core.TagNameAndType, "Invalid method index %d in EnclosingMethod attribute")
		case "NestHost":
			f.index(core.TagClass, "Nest-host class_info_index %d has bad constant type")
		case "NestMembers":
			f.checkClassList("Nest member class_info_index %d has bad constant type")
		case "PermittedSubclasses":
			if f.Access.Has(core.AccFinal) {
				f.rejectIn("PermittedSubclasses attribute in final class")
			}
			f.checkClassList("Permitted subclass class_info_index %d has bad constant type")
		case "Record":
			f.checkRecord()
		case "BootstrapMethods":
			bootstraps = f.checkBootstraps()
		default:
			f.parseCommonAttribute(raw, end)
			return
		}
		if seen[name] {
			f.rejectIn("Multiple %s attributes", name)
		}
		seen[name] = true
	})
	if f.options.Trusted {
		return
	}
	if seen["NestHost"] && seen["NestMembers"] {
		f.rejectIn("Conflicting NestHost and NestMembers attributes")
	}
	for _, entry := range f.Pool {
		if (entry.Tag == core.TagDynamic || entry.Tag == core.TagInvokeDynamic) && int(entry.First) >= bootstraps {
			f.rejectIn("Missing or short BootstrapMethods attribute")
		}
	}
}

func (f *File) checkInnerClasses() {
	for range f.u2() {
		inner := f.index(core.TagClass, "inner_class_info_index %d has bad constant type")
		if f.optionalIndex(core.TagClass, "outer_class_info_index %d has bad constant type") == inner {
			f.rejectIn("Class is both outer and inner class")
		}
		f.optionalIndex(core.TagUtf8, "inner_name_index %d has bad constant type")
		access := core.Access(f.u2()) & InnerClassFlags
		if access.Has(core.AccInterface) && f.Major < Java6 {
			access |= core.AccAbstract
		}
		f.checkClassFlags(access)
	}
}

func (f *File) checkRecord() {
	for range f.u2() {
		f.checkField(
			f.Utf8(f.index(core.TagUtf8, "Invalid constant pool index %d for name in Record attribute")),
			f.Utf8(f.index(core.TagUtf8, "Invalid constant pool index %d for descriptor in Record attribute")))
		f.parseAttributes(f.parseCommonAttribute)
	}
}

func (f *File) checkBootstraps() (count int) {
	count = int(f.u2())
	for range count {
		f.index(core.TagMethodHandle, "bootstrap_method_index %d has bad constant type")
		for range f.u2() {
			if i := core.PoolIndex(f.u2()); !f.tag(i).IsLoadable() {
				f.rejectIn("argument_index %d has bad constant type", i)
			}
		}
	}
	return count
}
