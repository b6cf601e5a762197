package classfile

import (
	"math"
	"slices"

	"github.com/weft-jvm/weft/core"
)

// The complaints about the name of an attribute, by where its table is.
const (
	inClass  = "Attribute name has bad constant pool index %d"
	inField  = "Invalid field attribute index %d"
	inMethod = "Invalid method attribute name index %d"
	inCode   = "Invalid code attribute name index %d"
	inRecord = "Invalid Record attribute name index %d"
)

// singular lists attributes that are read later, if ever, and that a class or member may have only once.
var singular = [...]string{
	"Signature", "MethodParameters", "AnnotationDefault", "SourceDebugExtension",
	"RuntimeVisibleAnnotations", "RuntimeVisibleParameterAnnotations", "RuntimeVisibleTypeAnnotations",
	"RuntimeInvisibleAnnotations", "RuntimeInvisibleParameterAnnotations", "RuntimeInvisibleTypeAnnotations",
}

// parseAttributes walks an attribute table. For each attribute, parse must advance to the given end.
func (f *File) parseAttributes(where string, parse func(name []byte, end int)) {
	var seen [len(singular)]bool
	for range f.u2() {
		name := f.Utf8(f.index(core.TagUtf8, where))
		length := int(f.u4())
		f.take(length)
		end := f.at
		f.at -= length
		if parse(name, end); f.at != end {
			f.rejectIn("Wrong %s attribute length %d", name, length)
		}
		if f.options.Trusted || where == inCode || f.Major < Java5 {
			continue
		}
		if i := slices.IndexFunc(singular[:], func(s string) bool { return s == string(name) }); i >= 0 {
			if seen[i] {
				f.rejectIn("Multiple %s attributes", name)
			}
			seen[i] = true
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
	case string(name) != "Deprecated" && string(name) != "Synthetic":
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
	hasStackMaps := false
	f.locals, f.genericLocals = f.locals[:0], f.genericLocals[:0]
	f.parseAttributes(inCode, func(name []byte, end int) {
		switch {
		case string(name) == "StackMapTable" && f.Major >= Java6:
			if hasStackMaps {
				f.rejectIn("Multiple StackMapTable attributes")
			}
			hasStackMaps, f.at = true, end
		case string(name) == "LineNumberTable":
			f.checkLines(end, length)
		case string(name) == "LocalVariableTable":
			f.locals = f.parseLocals(f.locals, false, end, length, locals)
		case string(name) == "LocalVariableTypeTable" && f.Major >= Java5:
			f.genericLocals = f.parseLocals(f.genericLocals, true, end, length, locals)
		default:
			f.at = end
		}
	})
	f.matchLocals()
}

func (f *File) checkLines(end, codeLength int) {
	count := int(f.u2())
	if end-f.at != 4*count {
		f.rejectIn("LineNumberTable attribute has wrong length")
	}
	for range count {
		if int(f.u4()>>16) >= codeLength {
			f.rejectIn("Invalid pc in LineNumberTable")
		}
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
	f.parseAttributes(inClass, func(raw []byte, end int) {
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
	seen := make(map[[4]uint16]bool)
	for range f.u2() {
		inner := f.index(core.TagClass, "inner_class_info_index %d has bad constant type")
		outer := f.optionalIndex(core.TagClass, "outer_class_info_index %d has bad constant type")
		if outer == inner {
			f.rejectIn("Class is both outer and inner class")
		}
		if outer != 0 && f.ClassName(outer)[0] == '[' {
			f.rejectIn("Outer class is an array class in InnerClasses attribute")
		}
		name := f.optionalIndex(core.TagUtf8, "inner_name_index %d has bad constant type")
		access := core.Access(f.u2()) & InnerClassFlags
		if access.Has(core.AccInterface) && f.Major < Java6 {
			access |= core.AccAbstract
		}
		f.checkClassFlags(access)
		entry := [...]uint16{uint16(inner), uint16(outer), uint16(name), uint16(access)}
		if seen[entry] && f.Major >= Java5 {
			f.rejectIn("Duplicate entry in InnerClasses attribute")
		}
		seen[entry] = true
	}
}

func (f *File) checkRecord() {
	for range f.u2() {
		f.checkField(
			f.Utf8(f.index(core.TagUtf8, "Invalid constant pool index %d for name in Record attribute")),
			f.Utf8(f.index(core.TagUtf8, "Invalid constant pool index %d for descriptor in Record attribute")))
		f.parseAttributes(inRecord, f.parseCommonAttribute)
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
