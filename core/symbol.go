package core

import "strings"

// Symbol is an interned name or descriptor, in the class file's modified UTF-8. Its bytes follow it.
type Symbol struct {
	Hash uint32
	Len  uint32
}

// String views the bytes without copying them. The string dies with the VM's memory.
func (s *Symbol) String() string { return stringAt(AddrOf(s)+Addr(SizeOf[Symbol]()), int(s.Len)) }

// DottedName turns an internal class name into the form that Java programs see.
func DottedName(internal string) string { return strings.ReplaceAll(internal, "/", ".") }
