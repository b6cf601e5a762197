package core

import "strings"

// Symbol is an interned name or descriptor, in the class file's modified UTF-8. Its bytes follow it.
type Symbol struct {
	// Users counts the realms that need the symbol, or is zero if it lasts as long as the VM.
	Users uint32
	Len   uint32
}

// String views the bytes without copying them. The string dies with the symbol.
func (s *Symbol) String() string { return stringAt(AddrOf(s)+Addr(SizeOf[Symbol]()), int(s.Len)) }

// The names of the methods that the VM treats specially.
const (
	ConstructorName = "<init>"
	InitializerName = "<clinit>"
)

// HiddenMark starts the suffix that makes a hidden class's name unique. No other internal name has a dot.
const HiddenMark = ".0x"

// DottedName turns an internal class name into the form that Java programs see.
func DottedName(internal string) string {
	if name, suffix, hidden := strings.Cut(internal, HiddenMark); hidden {
		return strings.ReplaceAll(name, "/", ".") + "/0x" + suffix
	}
	return strings.ReplaceAll(internal, "/", ".")
}
