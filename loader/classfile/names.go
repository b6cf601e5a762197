package classfile

import (
	"strings"

	"github.com/weft-jvm/weft/core"
)

const objectName = "java/lang/Object"

// MaxDimensions is the most dimensions that an array type may have.
const MaxDimensions = 255

type text interface{ ~string | ~[]byte }

// ValidClassName reports whether name is a class's name in internal form or an array's descriptor.
func ValidClassName[T text](name T) bool {
	if len(name) > 0 && name[0] == '[' {
		return ValidFieldDescriptor(name)
	}
	return len(name) > 0 && classNameEnd(name, 0) == len(name)
}

// ValidFieldDescriptor reports whether descriptor is one as JVMS 4.3.2 defines them.
func ValidFieldDescriptor[T text](descriptor T) bool {
	return fieldDescriptorEnd(descriptor, 0) == len(descriptor)
}

// ParameterSlots counts the slots that a method descriptor's parameters take. It reports false for
// text that is no method descriptor.
func ParameterSlots[T text](descriptor T) (slots int, valid bool) {
	if len(descriptor) == 0 || descriptor[0] != '(' {
		return 0, false
	}
	at := 1
	for at < len(descriptor) && descriptor[at] != ')' {
		if slots++; core.KindOf(descriptor[at]).IsWide() {
			slots++
		}
		if at = fieldDescriptorEnd(descriptor, at); at < 0 {
			return 0, false
		}
	}
	if at+2 == len(descriptor) && descriptor[at+1] == 'V' {
		return slots, true
	}
	return slots, fieldDescriptorEnd(descriptor, at+1) == len(descriptor)
}

// classNameEnd finds the semicolon or the end of text that closes a class name, or gives -1.
func classNameEnd[T text](s T, at int) int {
	segment := at
	for ; at < len(s) && s[at] != ';'; at++ {
		switch s[at] {
		case '.', '[':
			return -1
		case '/':
			if at == segment {
				return -1
			}
			segment = at + 1
		}
	}
	if at == segment {
		return -1
	}
	return at
}

// fieldDescriptorEnd finds the position after the descriptor that starts at the given one, or gives -1.
func fieldDescriptorEnd[T text](s T, start int) int {
	at := start
	for at < len(s) && s[at] == '[' {
		at++
	}
	switch {
	case at >= len(s) || at-start > MaxDimensions || core.KindOf(s[at]) == core.Void:
		return -1
	case s[at] != 'L':
		return at + 1
	}
	if at = classNameEnd(s, at+1); at < 0 || at == len(s) {
		return -1
	}
	return at + 1
}

func validMemberName(name []byte, isMethod bool) bool {
	for _, b := range name {
		switch b {
		case '.', ';', '[', '/':
			return false
		case '<', '>':
			if isMethod {
				return string(name) == core.ConstructorName || string(name) == core.InitializerName
			}
		}
	}
	return len(name) > 0
}

// suitsVersion reports whether the file may have a name or descriptor. Before Java 5 those were made of Java
// identifiers, and the given punctuation. Any character beyond ASCII passes for a letter.
func (f *File) suitsVersion(s []byte, punctuation string) bool {
	if f.Major >= Java5 || f.options.Lenient || string(s) == core.ConstructorName || string(s) == core.InitializerName {
		return true
	}
	for i, b := range s {
		letter := b >= 0x80 || b|0x20 >= 'a' && b|0x20 <= 'z' || b == '_' || b == '$'
		if !letter && (i == 0 || b < '0' || b > '9') && strings.IndexByte(punctuation, b) < 0 {
			return false
		}
	}
	return true
}

const typePunctuation = "/[;()"

// validUtf8 checks modified UTF-8. Compilers before Java 1.4 spent more bytes than a character needs.
func validUtf8(s []byte, major uint16) bool {
	strict := major >= 48
	continues := func(i int) bool { return i < len(s) && s[i]&0xc0 == 0x80 }
	for i := 0; i < len(s); i++ {
		switch b := s[i]; {
		case b != 0 && b < 0x80:
		case b&0xe0 == 0xc0 && continues(i+1):
			if i++; strict && b < 0xc2 && (b != 0xc0 || s[i] != 0x80) {
				return false
			}
		case b&0xf0 == 0xe0 && continues(i+1) && continues(i+2):
			if strict && b == 0xe0 && s[i+1] < 0xa0 {
				return false
			}
			i += 2
		default:
			return false
		}
	}
	return true
}

func (f *File) checkFieldName(name []byte) {
	if !validMemberName(name, false) || !f.suitsVersion(name, "") {
		f.reject("Illegal field name \"%s\" in class %s", name, f.title())
	}
}

func (f *File) checkField(name, descriptor []byte) {
	if f.checkFieldName(name); !ValidFieldDescriptor(descriptor) || !f.suitsVersion(descriptor, typePunctuation) {
		f.reject("Field \"%s\" in class %s has illegal signature \"%s\"", name, f.title(), descriptor)
	}
}

func (f *File) checkMethod(name, descriptor []byte) (slots int) {
	if !validMemberName(name, true) || !f.suitsVersion(name, "") {
		f.reject("Illegal method name \"%s\" in class %s", name, f.title())
	}
	return f.checkMethodDescriptor(name, descriptor)
}

func (f *File) checkMethodDescriptor(name, descriptor []byte) (slots int) {
	slots, valid := ParameterSlots(descriptor)
	if valid && len(name) > 0 && name[0] == '<' {
		valid = descriptor[len(descriptor)-1] == 'V' && (slots == 0 || f.Major < Java7 || string(name) == core.ConstructorName)
	}
	if !valid || !f.suitsVersion(descriptor, typePunctuation) {
		f.reject("Method \"%s\" in class %s has illegal signature \"%s\"", name, f.title(), descriptor)
	}
	return slots
}
