package core

import (
	"iter"
	"strings"
)

// The functions of this file take descriptors that the class-file parser has accepted.

// Parameters yields the descriptor of each parameter of a method descriptor.
func Parameters(descriptor string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := descriptor[1:]; rest[0] != ')'; {
			n := fieldDescriptorLen(rest)
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

// ResultOf returns the descriptor of a method's result.
func ResultOf(descriptor string) string {
	rest := descriptor[1:]
	for rest[0] != ')' {
		rest = rest[fieldDescriptorLen(rest):]
	}
	return rest[1:]
}

// AppendArgKinds appends the kind of each parameter slot, with Void after a long or double.
func AppendArgKinds(slots []Kind, descriptor string) []Kind {
	for parameter := range Parameters(descriptor) {
		kind := KindOf(parameter[0])
		slots = append(slots, kind)
		if kind.IsWide() {
			slots = append(slots, Void)
		}
	}
	return slots
}

// SourceName spells a field descriptor as Java source would, as in java.lang.String[].
func SourceName(descriptor string) string {
	element := strings.TrimLeft(descriptor, "[")
	brackets := strings.Repeat("[]", len(descriptor)-len(element))
	if element[0] == 'L' {
		return DottedName(element[1:len(element)-1]) + brackets
	}
	return KindOf(element[0]).String() + brackets
}

func fieldDescriptorLen(s string) int {
	n := 0
	for s[n] == '[' {
		n++
	}
	if s[n] == 'L' {
		n += strings.IndexByte(s[n:], ';')
	}
	return n + 1
}
